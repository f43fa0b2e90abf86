"""TensorFlow's kernels that make, move, reduce and sort tensors."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import tensorflow as tf
from tensorflow import Tensor

from crosstensor import DType, int64
from crosstensor.capabilities import (
    Axes,
    Dimension,
    FastPath,
    Functions,
    Kernel,
    native,
    serves,
    where_finite,
)
from crosstensor.capabilities.dtypes import ALL, BOOL, COMPLEX, HALVES, INTS, WIDE_FLOATS, WIDE_INTS
from crosstensor.capabilities.terms import Term
from crosstensor_adapters.tensorflow.constants import ints, shape_operand
from crosstensor_adapters.tensorflow.graphs import reducing_to_nan, stack, unstack
from crosstensor_adapters.tensorflow.inventory import on, staying_with
from crosstensor_adapters.tensorflow.linalg import TensorFlowLinalg
from crosstensor_adapters.tensorflow.private import EagerTensor, may_record

_NUMBERS = ALL - BOOL
_ACCURATE = _NUMBERS - HALVES
_WIDE_REAL = WIDE_FLOATS | WIDE_INTS

_SHARED_ROWS = 2**12
"""From this many rows on, a copy of them takes longer than two more ops."""
_MOST_POINT_AXES = 5
"""The most axes that `gather_nd`, and `where` as a search, take."""
_MOST_SLICE_AXES = 8

_max = reducing_to_nan(tf.reduce_max)
_min = reducing_to_nan(tf.reduce_min)


def _are_ints(values: Iterable[Any]) -> bool:
    return all([type(value) is int for value in values])


def _constant_if_int(n: Any) -> Any:
    return ints(n) if type(n) is int else n


def _along(kernel: Kernel) -> Kernel:
    """Have a function take its second argument, an axis or several, as a constant."""
    return lambda x, axes: kernel(x, ints(axes if type(axes) is int else tuple(axes)))


def _reduction(kernel: Kernel) -> Kernel:
    def reduce(x: Tensor, axes: Axes, keepdims: bool) -> Tensor:
        if axes is None and x.shape.rank is not None:
            axes = tuple(range(x.shape.rank))
        return kernel(x, None if axes is None else ints(axes), keepdims)

    return reduce


def _raw_sum(x: Tensor, axes: Tensor, keepdims: bool) -> Tensor:
    return tf.raw_ops.Sum(input=x, axis=axes, keep_dims=keepdims)


def _raw_concat(arrays: Sequence[Tensor], axis: int) -> Tensor:
    if len(arrays) == 1:  # The op takes two or more.
        return arrays[0]
    return tf.raw_ops.ConcatV2(values=arrays, axis=ints(axis))


def _first_extreme(kernel: Callable[..., Tensor], reduce: Callable[..., Tensor]) -> Any:
    """Correct `argmax` or `argmin`.

    The kernel passes over NaN, and takes an infinity for the finite number next to it.
    """

    def search(_: Functions, x: Tensor, axis: int) -> Tensor:
        hits = tf.equal(x, reduce(x, axis, True)) | tf.math.is_nan(x)
        return tf.argmax(hits, axis)

    return where_finite(lambda x, axis: kernel(x, ints(axis)), search, INTS | WIDE_FLOATS)


def _may_be_differentiated(x1: Tensor, x2: Tensor) -> bool:
    return type(x1) is not EagerTensor or type(x2) is not EagerTensor or may_record()


def _roll(x: Tensor, shift: Any, axis: Any) -> Tensor:
    return tf.roll(x, _constant_if_int(shift), _constant_if_int(axis))


def _swapaxes(x: Tensor, axis1: int, axis2: int) -> Tensor:
    order = list(range(x.ndim))
    order[axis1], order[axis2] = order[axis2], order[axis1]
    return tf.transpose(x, ints(tuple(order)))


class TensorFlowFunctions(TensorFlowLinalg):
    broadcast_axes = 5
    adds_in_sequence = {*Functions.adds_in_sequence, "sum", "mean", "cumulative_sum"}
    sums_gradients_in_sequence = staticmethod(_may_be_differentiated)
    failures = (tf.errors.InvalidArgumentError,)

    concat = native(_along(tf.concat))
    stack = native(stack)
    unstack = staticmethod(unstack)
    expand_dims = native(_along(tf.expand_dims))
    squeeze = native(tf.squeeze)
    permute_dims = native(_along(tf.transpose))
    flip = native(_along(tf.reverse))
    roll = native(_roll)
    segment_sum = native(tf.math.unsorted_segment_sum, _ACCURATE)

    sum = native(_reduction(tf.reduce_sum), _ACCURATE)
    prod = native(_reduction(tf.reduce_prod), _ACCURATE)
    cumulative_sum = native(_along(tf.cumsum), _ACCURATE)
    cumulative_prod = native(_along(tf.math.cumprod), _ACCURATE)
    max = native(_reduction(_max), _NUMBERS)
    min = native(_reduction(_min), _NUMBERS)
    any = native(_reduction(tf.reduce_any))
    all = native(_reduction(tf.reduce_all))
    mean = native(_reduction(tf.reduce_mean), WIDE_FLOATS)
    argmax = _first_extreme(tf.argmax, _max)
    argmin = _first_extreme(tf.argmin, _min)

    smooth_orders = {
        **dict.fromkeys(("prod", "eigh", "eigvalsh", "svd", "svdvals", "sigmoid", "tanh"), 1),
        "expm1": 2,
    }

    def fast_path(self, cls: type) -> FastPath | None:
        if not issubclass(cls, EagerTensor):
            return None
        return FastPath(
            traits=("dtype",),
            shape=lambda x: tuple(x.shape),
            kernels={  # The raw ops start in half the time.
                "sum": native(_reduction(_raw_sum), _ACCURATE),
                "concat": _raw_concat,
                "stack": lambda arrays, axis: tf.raw_ops.Pack(values=arrays, axis=axis),
                "swapaxes": _swapaxes,
                "flat_argmax": native(self._flat_argmax, INTS | WIDE_FLOATS),
            },
        )

    def _flat_argmax(self, x: Tensor) -> Tensor:
        return self.argmax(tf.reshape(x, ints((-1,))), 0)

    def terms_in_tree(self, x: Tensor, axes: tuple[int, ...]) -> int:
        are_last = min(axes) + len(axes) == x.shape.rank
        return math.prod([x.shape[axis] or 1 for axis in axes]) if are_last else 1

    def full(
        self, shape: Sequence[Dimension], value: Any, dtype: DType, device: str | None
    ) -> Tensor:
        with on(device):
            return tf.fill(shape_operand(shape), self.scalar(value, dtype, None))

    @serves(ALL)
    def zeros_like(self, x: Tensor) -> Tensor:
        with staying_with(x):
            return tf.zeros_like(x)

    @serves(ALL)
    def full_like(self, x: Tensor, value: complex) -> Tensor:
        with staying_with(x):
            return self.filled(self.dims(x), value, x)

    def arange(self, length: Dimension, dtype: DType, device: str | None) -> Tensor:
        with on(device):
            stop = length if type(length) is int else tf.cast(length, dtype.name)
            return tf.range(stop, dtype=dtype.name)

    def reshape(self, x: Tensor, shape: Sequence[Dimension]) -> Tensor:
        return tf.reshape(x, shape_operand(shape))

    def broadcast_to(self, x: Tensor, shape: Sequence[Dimension]) -> Tensor:
        return tf.broadcast_to(self.spread_for_gradient(x, shape), shape_operand(shape))

    def split(self, x: Tensor, sizes: Sequence[Dimension], axis: int) -> list[Tensor]:
        return list(tf.split(x, shape_operand(sizes), axis, num=len(sizes)))

    @serves(ALL - {"uint16"})
    def tile(self, x: Tensor, multiples: Sequence[Dimension]) -> Tensor:
        return tf.tile(x, shape_operand(multiples))

    def pad(self, x: Tensor, widths: Sequence[Sequence[Dimension]], value: Any) -> Tensor:
        listed = [width for pair in widths for width in pair]
        if _are_ints(listed):
            pairs = ints(tuple(map(tuple, widths)))
        else:
            pairs = tf.reshape(shape_operand(listed), (-1, 2))
        return tf.pad(x, pairs, constant_values=self.scalar(value, self.adapter.dtype(x), x))

    def take(self, x: Tensor, indices: Tensor, axis: int) -> Tensor:
        if type(x) is not EagerTensor:  # A variable has a kernel of its own.
            return tf.gather(x, indices, axis=axis)
        return tf.raw_ops.GatherV2(params=x, indices=indices, axis=ints(axis))

    def strided(self, x: Tensor, slices: Sequence[slice]) -> Tensor:
        shape = x.shape
        if (shape.rank or 0) > _MOST_SLICE_AXES:
            return self.strided_by_axis(x, slices)
        given = [n for each in slices for n in (each.start, each.stop) if n is not None]
        if type(x) is not EagerTensor or not _are_ints(given):
            return x[tuple(slices)]

        # The raw op skips the Python that indexing runs.
        dims = shape[: len(slices)]
        bounds = [each.indices(n) for each, n in zip(slices, dims, strict=True)]
        begin, end, strides = zip(*bounds, strict=True)
        takes_first_rows = begin == (0,) and strides == (1,) and len(shape) > 1
        if takes_first_rows and end[0] >= _SHARED_ROWS:
            # The start of a vector shares its memory, where narrow rows would be copied.
            kept = [end[0], *shape[1:]]
            start_of_vector = self.strided(self.flatten(x), [slice(math.prod(kept))])
            return self.reshape(start_of_vector, kept)
        return tf.raw_ops.StridedSlice(
            input=x, begin=ints(begin), end=ints(end), strides=ints(strides)
        )

    @serves(_WIDE_REAL | COMPLEX)
    def tril(self, x: Tensor, k: int) -> Tensor:
        # The kernel keeps a band that holds the main diagonal, and is no wider than the matrix.
        if k < 0 or (k and x.shape[-1] is None):
            return super().tril(x, k)
        above = min(k, x.shape[-1] or 0)
        return tf.linalg.band_part(x, ints(-1), ints(above))

    @serves(_WIDE_REAL | COMPLEX)
    def triu(self, x: Tensor, k: int) -> Tensor:
        if k > 0 or (k and x.shape[-2] is None):
            return super().triu(x, k)
        below = min(-k, x.shape[-2] or 0)
        return tf.linalg.band_part(x, ints(below), ints(-1))

    @serves(_WIDE_REAL | COMPLEX)
    def diagonal(self, x: Tensor, offset: int) -> Tensor:
        if type(x) is not EagerTensor:
            return super().diagonal(x, offset)
        zero = self.scalar(0, self.adapter.dtype(x), x)
        return tf.raw_ops.MatrixDiagPartV3(input=x, k=ints(offset), padding_value=zero)

    @serves(_WIDE_REAL)
    def take_points(self, x: Tensor, indices: Sequence[Tensor]) -> Tensor:
        if len(indices) > _MOST_POINT_AXES:
            return super().take_points(x, indices)
        return tf.gather_nd(x, stack([self.cast(each, int64) for each in indices], -1))

    @serves(_WIDE_REAL)
    def take_masked(self, x: Tensor, mask: Tensor) -> Tensor:
        if not self.is_readable(mask) or mask.shape.rank > _MOST_POINT_AXES:
            return super().take_masked(x, mask)
        return tf.gather_nd(x, tf.where(mask))

    @serves(_WIDE_REAL)
    def put_rows(self, x: Tensor, ids: Tensor, rows: Tensor) -> Tensor:
        return tf.tensor_scatter_nd_update(x, self.expand_dims(ids, 1), rows)

    @serves(_WIDE_REAL)
    def add_rows(self, x: Tensor, ids: Tensor, rows: Tensor) -> Tensor:
        return tf.tensor_scatter_nd_add(x, self.expand_dims(ids, 1), rows)

    @serves(BOOL)
    def nonzero_indices(self, mask: Tensor) -> Sequence[Tensor]:
        if mask.shape.rank > _MOST_POINT_AXES:
            return super().nonzero_indices(mask)
        return self.unstack(tf.where(mask), 1)

    @serves(WIDE_INTS)
    def unique(
        self, x: Tensor, with_indices: bool, with_inverse: bool, with_counts: bool
    ) -> Sequence[Tensor]:
        # The kernel hashes, so that only the distinct values have to be sorted.
        kernel = tf.unique_with_counts if with_counts else tf.unique
        found, places, *counts = kernel(x)
        order = self.order(found, 0)
        results = [self.take(found, order, 0)]
        if with_indices:
            firsts = tf.math.unsorted_segment_min(tf.range(tf.size(x)), places, tf.size(found))
            results.append(self.take(firsts, order, 0))
        if with_inverse:
            results.append(self.take(tf.math.invert_permutation(order), places, 0))
        return [*results, *[self.take(each, order, 0) for each in counts]]

    def take_along_axis(self, x: Tensor, indices: Tensor, axis: int) -> Tensor:
        x = self.moveaxis(x, axis, -1)
        indices = self.moveaxis(indices, axis, -1)
        taken = tf.gather(x, indices, axis=-1, batch_dims=x.shape.rank - 1)
        return self.moveaxis(taken, -1, axis)

    def nonzero(self, mask: Tensor) -> Tensor:
        return tf.where(mask)[:, 0]

    @serves(WIDE_FLOATS | WIDE_INTS)
    def order(self, x: Tensor, axis: int) -> Tensor:
        # top_k keeps equal elements in order. tf.argsort calls it too, and overflows on integers.
        # Unlike `-x`, `0 - x` gives both zeros one sign.
        opposite = (0 - Term(self, x)).tensor if x.dtype.is_floating else tf.bitwise.invert(x)
        length = self.adapter.tracing.length(x, axis)
        top = tf.math.top_k(self.moveaxis(opposite, axis, -1), _constant_if_int(length))
        return self.moveaxis(top.indices, -1, axis)

    @serves(WIDE_FLOATS | WIDE_INTS)
    def search(self, ordered: Tensor, values: Tensor, right: bool) -> Tensor:
        return tf.searchsorted(ordered, values, "right" if right else "left", tf.int64)
