"""MXNet's kernels that make, move, reduce and sort tensors.

They take both classes of array, and give an `mx.np` one if any operand is.
"""

import math
from collections.abc import Collection, Sequence
from functools import cached_property, partial
from typing import Any

import mxnet as mx
import numpy as np
from mxnet.ndarray import NDArray

from crosstensor import DType, float32, int64
from crosstensor.capabilities import (
    Axes,
    FastPath,
    Functions,
    HostArray,
    Kernel,
    native,
    serves,
    where_finite,
    without_gradient,
)
from crosstensor.capabilities.dtypes import ALL, HALVES, INTS, WIDE_FLOATS, WIDE_INTS
from crosstensor.capabilities.terms import Term
from crosstensor_adapters.mxnet.elementwise import NUMBERS
from crosstensor_adapters.mxnet.inventory import native_device
from crosstensor_adapters.mxnet.linalg import MXNetLinalg
from crosstensor_adapters.mxnet.numbers import spelled
from crosstensor_adapters.mxnet.operators import dtype_number, operator, shape_of, viewed

_WIDE_REAL = WIDE_FLOATS | WIDE_INTS
_COUNTABLE = 2**24
"""The greatest length along which the kernels that count in float32 find an index."""
_MOST_SLICE_AXES = 5


def _with_options(name: str, *keys: str, **fixed: object) -> Kernel:
    """Make a kernel of an operator. The arguments after its one array are the options in `keys`."""

    def run(x: NDArray, *values: Any) -> Any:
        # Operators are cached by their options, which therefore have to be hashable.
        options = {
            key: tuple(value) if isinstance(value, list) else value
            for key, value in zip(keys, values, strict=True)
        }
        return operator(name, **options, **fixed)(x)

    return run


def _reduction(name: str, dtypes: Collection[str]) -> Any:
    return native(_axis_by_axis(_with_options(name, "axis", "keepdims")), dtypes)


def _axis_by_axis(reduce: Kernel) -> Kernel:
    """Have a reduction take three or more axes one at a time.

    A kernel fails, later and in another thread, if kept and reduced axes alternate too often.
    """

    def run(x: NDArray, axes: Axes, keepdims: bool) -> NDArray:
        if axes is None or len(axes) < 3:
            return reduce(x, axes, keepdims)
        for axis in sorted(axes, reverse=True):
            x = reduce(x, (axis,), keepdims)
        return x

    return run


def _legacy_reduction(name: str, x: NDArray, axes: Axes, keepdims: bool) -> NDArray:
    """Run a legacy reduction. Those of `mx.np` turn an infinity into NaN."""
    total = operator(name, axis=axes, keepdims=keepdims)(x)
    is_scalar = not keepdims and (axes is None or len(axes) == len(shape_of(x)))
    return viewed(total, ()) if is_scalar else total


_sum = _axis_by_axis(partial(_legacy_reduction, "sum"))
_mean = _axis_by_axis(partial(_legacy_reduction, "mean"))


def _first_extreme(name: str, derived: Kernel) -> Any:
    find = where_finite(_with_options(name, "axis"), derived, WIDE_FLOATS)

    @serves(WIDE_FLOATS)
    def find_exactly(self: Functions, x: NDArray, axis: int) -> NDArray:
        if shape_of(x)[axis] > _COUNTABLE:
            return derived(self, x, axis)
        return find(self, x, axis)

    return find_exactly


def _has_ties(ordered: HostArray, axis: int) -> bool:
    lines = ordered.swapaxes(0, axis)
    return bool(np.count_nonzero(lines[1:] == lines[:-1]))


def _new(name: str, dtype: DType, device: str | None, **options: object) -> NDArray:
    return operator(name, dtype=dtype.name, ctx=native_device(device), **options)()


_transpose = _with_options("transpose", "axes")


class MXNetFunctions(MXNetLinalg):
    failures = (mx.MXNetError,)
    broadcast_axes = 5

    reshape = staticmethod(_with_options("_np_reshape", "newshape"))
    expand_dims = native(_with_options("expand_dims", "axis"))
    squeeze = native(_with_options("_np_squeeze", "axis"))
    flip = native(_with_options("_npi_flip", "axis"), NUMBERS)
    broadcast_to = native(_with_options("_npi_broadcast_to", "shape"), NUMBERS)
    repeat = native(_with_options("repeat", "repeats", "axis"), NUMBERS)
    tril = native(_with_options("_npi_tril", "k"), NUMBERS)
    diagonal = native(_with_options("_np_diagonal", "offset", axis1=-2, axis2=-1), NUMBERS)
    zeros_like = native(operator("zeros_like"), NUMBERS)

    mean = native(_mean, WIDE_FLOATS)
    max = _reduction("_np_max", _WIDE_REAL)
    min = _reduction("_np_min", _WIDE_REAL)
    any = _reduction("_np_any", ALL)
    all = _reduction("_np_all", ALL)
    # Its gradient divides by each element.
    prod = without_gradient(
        _axis_by_axis(_with_options("_np_prod", "axis", "keepdims")), Functions.prod, WIDE_FLOATS
    )
    argmax = _first_extreme("_npi_argmax", Functions.argmax)
    argmin = _first_extreme("_npi_argmin", Functions.argmin)
    cumulative_sum = native(_with_options("_np_cumsum", "axis"), _WIDE_REAL)

    smooth_orders = {}
    adds_in_sequence = {*MXNetLinalg.adds_in_sequence, "cumulative_sum"}

    @serves(NUMBERS)
    def permute_dims(self, x: NDArray, axes: Sequence[int]) -> NDArray:
        if len(axes) > 6:  # The kernel takes no more axes.
            return super().permute_dims(x, axes)
        return _transpose(x, axes)

    def fast_path(self, cls: type) -> FastPath | None:
        return None if issubclass(cls, mx.nd.sparse.BaseSparseNDArray) else self._path

    @cached_property
    def _path(self) -> FastPath:
        # A shape that does not fit may be found later, in another thread, or kill the process.
        return FastPath(
            traits=dtype_number,
            shape=shape_of,
            size=lambda x: math.prod(shape_of(x)),
            checks_shapes=False,
        )

    def conform(self, new: NDArray, like: NDArray) -> NDArray:
        wants_np = isinstance(like, mx.np.ndarray)
        if isinstance(new, mx.np.ndarray) == wants_np or new.stype != "default":
            return new
        return new.as_np_ndarray() if wants_np else new.as_nd_ndarray()

    # Making tensors.

    def full(
        self, shape: Sequence[int], value: complex, dtype: DType, device: str | None
    ) -> NDArray:
        text = spelled(value, dtype)
        if text is not None:
            return _new("_npi_full", dtype, device, shape=tuple(shape), value=text)
        # MXNet would misread this number as an option, so it comes as an array.
        scalar = self.adapter.from_numpy(np.asarray(value, dtype.dtype))
        with mx.util.np_shape(True):
            scalar = scalar.as_in_context(native_device(device))
        if not shape:
            return scalar
        return self.tile(self.reshape(scalar, [1] * len(shape)), shape)

    def zeros(self, shape: Sequence[int], dtype: DType, device: str | None) -> NDArray:
        return _new("_npi_zeros", dtype, device, shape=tuple(shape))

    def arange(self, length: int, dtype: DType, device: str | None) -> NDArray:
        if not 0 < length <= _COUNTABLE:
            return super().arange(length, dtype, device)
        return _new("_npi_arange", dtype, device, start=0, stop=length)

    @serves(NUMBERS)
    def eye(self, shape: Sequence[int], k: int, dtype: DType, device: str | None) -> NDArray:
        return _new("_npi_eye", dtype, device, N=shape[0], M=shape[1], k=k)

    @serves({"float32"})
    def linspace(
        self, start: float, stop: float, num: int, dtype: DType, device: str | None
    ) -> NDArray:
        if not all([n == 0 or 1e-30 < abs(n) < 1e30 for n in (start, stop)]):
            return super().linspace(start, stop, num, dtype, device)
        return _new("_npi_linspace", dtype, device, start=repr(start), stop=repr(stop), num=num)

    # Moving elements.

    def reshape_in_place(self, x: NDArray, shape: Sequence[int]) -> NDArray:
        if 0 in shape:  # The method that gives a view reads 0 as "keep this axis".
            return self.reshape(x, shape)
        with mx.util.np_shape(True):
            if shape:
                view = x.as_nd_ndarray().reshape(shape=tuple(shape))
            else:
                view = x.as_np_ndarray().reshape_view(())
            return self.conform(view, x)

    def concat(self, arrays: Sequence[NDArray], axis: int) -> NDArray:
        # MKL-DNN's kernel joins columns six times as fast. With more axes it corrupts memory.
        joins_columns = axis == 1 and all(
            [len(dims) == 2 and min(dims) > 1 for dims in map(shape_of, arrays)]
        )
        if joins_columns and self.adapter.dtype(arrays[0]) is float32:
            return operator("Concat", dim=axis, num_args=len(arrays))(*arrays)
        return operator("_npi_concatenate", axis=axis, num_args=len(arrays))(*arrays)

    def stack(self, arrays: Sequence[NDArray], axis: int) -> NDArray:
        return operator("_npi_stack", axis=axis, num_args=len(arrays))(*arrays)

    @serves(NUMBERS)
    def strided(self, x: NDArray, slices: Sequence[slice]) -> NDArray:
        dims = shape_of(x)
        spans = [range(n)[each] for n, each in zip(dims, slices, strict=False)]
        if 0 in dims or not all(spans):
            return self.filled([*map(len, spans), *dims[len(spans) :]], 0, x)
        if len(dims) > _MOST_SLICE_AXES:
            return self.strided_by_axis(x, slices)
        begin, end, step = zip(*[(span.start, span.stop, span.step) for span in spans], strict=True)
        return operator("slice", begin=begin, end=end, step=step)(x)

    @serves(NUMBERS)
    def unstack(self, x: NDArray, axis: int) -> Sequence[NDArray]:
        dims = shape_of(x)
        if len(dims) == 1 or 0 in dims:
            return super().unstack(x, axis)
        parts = operator("SliceChannel", num_outputs=dims[axis], axis=axis, squeeze_axis=True)(x)
        return parts if dims[axis] > 1 else [parts]

    def tile(self, x: NDArray, multiples: Sequence[int]) -> NDArray:
        # The kernel broadcasts over at most five axes, and takes two for each that it repeats.
        rank = len(multiples)
        if rank < 3 or math.prod(shape_of(x)) == 1:
            return operator("tile", reps=tuple(multiples))(x)
        repeated = [axis for axis, count in enumerate(multiples) if count != 1]
        for axis in repeated or [0]:  # With nothing to repeat, one pass makes the copy.
            counts = [1] * rank
            counts[axis] = multiples[axis]
            x = operator("tile", reps=tuple(counts))(x)
        return x

    def take(self, x: NDArray, indices: NDArray, axis: int) -> NDArray:
        return operator("_npi_take", axis=axis, mode="wrap")(x, indices)

    @serves(NUMBERS)
    def take_along_axis(self, x: NDArray, indices: NDArray, axis: int) -> NDArray:
        if shape_of(indices)[axis] == 1:
            return operator("pick", axis=axis, keepdims=True)(x, indices)
        return super().take_along_axis(x, indices, axis)

    @serves(_WIDE_REAL)
    def take_points(self, x: NDArray, indices: Sequence[NDArray]) -> NDArray:
        if not shape_of(indices[0]):
            return super().take_points(x, indices)
        return operator("gather_nd")(x, self.stack([self.cast(i, int64) for i in indices], 0))

    @serves(_WIDE_REAL)
    def put_rows(self, x: NDArray, ids: NDArray, rows: NDArray) -> NDArray:
        if shape_of(ids)[0] > shape_of(x)[0]:  # Equal rows may repeat, and the kernel counts them.
            return self.set_rows(x, ids, rows)
        return operator("_contrib_index_copy")(x, ids, rows)

    @serves(_WIDE_REAL)
    def segment_sum(self, x: NDArray, ids: NDArray, count: int) -> NDArray:
        # scatter_nd keeps one of several duplicates.
        sums = operator("_backward_gather_nd", shape=(count, *shape_of(x)[1:]))
        return sums(x, self.reshape(ids, (1, -1)))

    # Reducing, searching and sorting.

    @serves(NUMBERS - HALVES)
    def sum(self, x: NDArray, axes: Axes, keepdims: bool) -> NDArray:
        if 0 in shape_of(x):  # The kernel fails on some empty arrays, later and in another thread.
            shape = np.empty(shape_of(x)).sum(axes, keepdims=keepdims).shape
            return self.filled(shape, 0, x)
        return _sum(x, axes, keepdims)

    @serves({"bool"})
    def nonzero_indices(self, mask: NDArray) -> Sequence[NDArray]:
        points = operator("_npx_nonzero")(mask)
        if 0 in shape_of(points):
            return [self.flatten(points) for _ in shape_of(mask)]
        return self.unstack(self.permute_dims(points, (1, 0)), 0)

    def nonzero(self, mask: NDArray) -> NDArray:
        return self.flatten(operator("_npx_nonzero")(mask))

    @serves(_WIDE_REAL)
    def order(self, x: NDArray, axis: int) -> NDArray:
        if mx.autograd.is_recording():
            x = self.detach(x)
        sort = operator("topk", axis=axis, k=0, ret_typ="both", is_ascend=True, dtype="int64")
        ordered, indices = sort(x)
        values = self.readable_values(ordered)
        if values is not None and not _has_ties(values, axis):
            return indices

        # The kernel is not stable. So sort again, by the run of equal elements and then the index.
        starts_run = self.not_equal(ordered, self.roll(ordered, 1, axis))
        runs = Term(self, self.cumulative_sum(self.cast(starts_run, int64), axis))
        offsets = runs * shape_of(x)[axis]
        keys = operator("sort", axis=axis)((offsets + Term(self, indices)).tensor)
        return (Term(self, keys) - offsets).tensor

    @serves(_WIDE_REAL)
    def sort(self, x: NDArray, axis: int) -> NDArray:
        is_float = self.adapter.dtype(x).kind == "float"
        if is_float and (mx.autograd.is_recording() or not self.is_known_finite(x)):
            return super().sort(x, axis)
        return operator("sort", axis=axis)(x)

    @serves(INTS)
    def unique(
        self, x: NDArray, with_indices: bool, with_inverse: bool, with_counts: bool
    ) -> Sequence[NDArray]:
        results = operator(
            "_npi_unique",
            return_index=with_indices,
            return_inverse=with_inverse,
            return_counts=with_counts,
        )(x)
        return results if isinstance(results, list) else [results]
