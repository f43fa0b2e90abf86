"""Paddle's kernels that make, move, reduce and sort tensors."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import paddle
from paddle import Tensor

from crosstensor import DType, finfo, int64
from crosstensor.capabilities import (
    Axes,
    Dimension,
    FastPath,
    Functions,
    native,
    serves,
    where_finite,
    without_gradient,
)
from crosstensor.capabilities.dtypes import ALL, BOOL, COMPLEX, HALVES, WIDE_FLOATS, WIDE_INTS
from crosstensor_adapters.paddle.elementwise import WIDE, WIDE_REAL, with_number
from crosstensor_adapters.paddle.inventory import NATIVE, NEUTRAL
from crosstensor_adapters.paddle.linalg import SHORT_SUM, PaddleLinalg
from crosstensor_adapters.paddle.transforms import alike
from crosstensor_adapters.paddle.writing import PaddleWriting


def _reduction(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    return lambda x, axes, keepdims: function(x, axes, keepdim=keepdims)


def _extreme(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def extreme(x: Tensor, axes: Axes, keepdims: bool) -> Tensor:
        if x.ndim not in (5, 6) or axes is None or len(axes) < 2:
            return function(x, axes, keepdim=keepdims)
        # Over several of five or six axes, the kernel's gradient can be whatever the memory held.
        kept = [axis for axis in range(x.ndim) if axis not in axes]
        rows = paddle.flatten(paddle.transpose(x, [*kept, *axes]), len(kept))
        result = function(rows, -1)
        return paddle.unsqueeze(result, sorted(axes)) if keepdims else result

    return extreme


def _stable(sort: Callable[..., Tensor], *, descending: bool = False) -> Callable[..., Tensor]:
    return lambda x, axis: sort(x, axis, descending=descending, stable=True)


def _index_of_extreme(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def search(x: Tensor, axis: int) -> Tensor:
        if x.ndim <= 6:  # The kernels take no more axes.
            return function(x, axis)
        rows = paddle.flatten(paddle.moveaxis(x, axis, -1), 0, -2)
        # In a graph, a length that is not known is -1.
        lengths = [paddle.shape(x)[i] if n < 0 else n for i, n in enumerate(x.shape) if i != axis]
        return paddle.reshape(function(rows, 1), lengths)

    return search


def _running_product(functions: Functions, x: Tensor, axis: int) -> Tensor:
    if x.shape[axis] < 64:  # An unknown length, which is -1, counts as short.
        return paddle.cumprod(x, axis)
    return Functions.cumulative_prod(functions, x, axis)


def _may_be_differentiated(x1: Tensor, x2: Tensor) -> bool:
    return not (x1.stop_gradient and x2.stop_gradient)


def _placement(device: str | None) -> str | None:
    """Name a device only if it is not the default, since that takes Paddle long to read."""
    if not paddle.in_dynamic_mode() or device == paddle.get_device():
        return None
    return device


class PaddleFunctions(PaddleLinalg):
    failures = (ValueError, RuntimeError)
    adds_in_sequence = {*Functions.adds_in_sequence, "sum", "mean", "cumulative_sum"}
    sums_by_product = True
    sums_gradients_in_sequence = staticmethod(_may_be_differentiated)

    zeros_like = native(paddle.zeros_like, WIDE_REAL)
    stack = native(lambda arrays, axis: paddle.stack(alike(arrays), axis))
    expand_dims = native(paddle.unsqueeze, ALL - HALVES)
    squeeze = native(paddle.squeeze, ALL - HALVES)
    permute_dims = native(paddle.transpose)
    flip = native(paddle.flip, WIDE)
    roll = native(paddle.roll, WIDE)
    tril = native(paddle.tril, WIDE)
    triu = native(paddle.triu, WIDE)
    take = native(paddle.gather, ALL - HALVES)

    sum = native(_reduction(paddle.sum), ALL - HALVES)
    prod = native(_reduction(paddle.prod), WIDE_REAL)
    max = native(_extreme(paddle.amax), WIDE_REAL)
    min = native(_extreme(paddle.amin), WIDE_REAL)
    any = native(_reduction(paddle.any))
    all = native(_reduction(paddle.all))
    cumulative_sum = native(paddle.cumsum, WIDE_REAL)
    # The time of its gradient grows with the square of the length.
    cumulative_prod = without_gradient(paddle.cumprod, _running_product, WIDE)
    # These pass over NaN, and take an infinity for the finite number next to it.
    argmax = where_finite(_index_of_extreme(paddle.argmax), Functions.argmax, WIDE_REAL)
    argmin = where_finite(_index_of_extreme(paddle.argmin), Functions.argmin, WIDE_REAL)

    sort = where_finite(_stable(paddle.sort), Functions.sort, WIDE_REAL)
    argsort_descending = where_finite(
        _stable(paddle.argsort, descending=True), Functions.argsort_descending, WIDE_REAL
    )

    smooth_orders = {}

    def fast_path(self, cls: type) -> FastPath | None:
        return self._path if issubclass(cls, Tensor) else None

    @cached_property
    def _path(self) -> FastPath:
        return FastPath(
            # Sparse tensors have the class of dense ones, and their `layout` too.
            traits=lambda x: (x.dtype.value, x.is_dense()),
            shape=lambda x: tuple(x.shape),
            kernels={
                "reshape": paddle.reshape,
                "dot": native(paddle.matmul, WIDE_FLOATS | COMPLEX),
            },
            with_number=with_number,
            basic_indexing=True,
            writing=PaddleWriting(),
        )

    def terms_in_tree(self, x: Tensor, axes: tuple[int, ...]) -> int:
        if len(axes) != x.ndim:
            return 1
        return math.prod([abs(n) for n in x.shape])  # An unknown length is -1.

    @serves(WIDE_FLOATS)
    def mean(self, x: Tensor, axes: Axes, keepdims: bool) -> Tensor:
        if math.prod(x.shape) > SHORT_SUM:  # Unlike the sum, it adds a whole tensor in sequence.
            return super().mean(x, axes, keepdims)
        return paddle.mean(x, axes, keepdim=keepdims)

    def reshape(self, x: Tensor, shape: Sequence[Dimension]) -> Tensor:
        # Paddle reads 0 as "keep this axis". It infers one length of zero, but not several.
        are_zero = [type(dim) is int and dim == 0 for dim in shape]
        if are_zero.count(True) > 1:
            empty = self.zeros(shape, NEUTRAL[x.dtype], self.adapter.device(x))
            if x.stop_gradient:
                return empty
            return self.add(empty, self.sum(x, None, False))  # This keeps x in the graph.
        lengths = [-1 if is_zero else dim for is_zero, dim in zip(are_zero, shape, strict=True)]
        return paddle.reshape(x, lengths)

    def reshape_in_place(self, x: Tensor, shape: Sequence[Dimension]) -> Tensor | None:
        result = self.reshape(x, shape)
        has_memory = isinstance(x, Tensor) and x.size
        if has_memory and result.data_ptr() != x.data_ptr():
            return None
        return result

    def arange(self, length: Dimension, dtype: DType, device: str | None) -> Tensor:
        return paddle.arange(length, dtype=dtype.name, device=_placement(device))

    @serves({"float32"})
    def linspace(
        self, start: float, stop: float, num: int, dtype: DType, device: str | None
    ) -> Tensor:
        if not paddle.in_dynamic_mode():
            return super().linspace(start, stop, num, dtype, device)
        # The kernel rounds the ends to its dtype, and then computes in doubles.
        is_exact = float(np.float32(start)) == start and float(np.float32(stop)) == stop
        wide = paddle.float32 if is_exact else paddle.float64
        return self.cast(paddle.linspace(start, stop, num, wide, device=_placement(device)), dtype)

    def strided(self, x: Tensor, slices: Sequence[slice]) -> Tensor:
        if x.ndim > 6:  # The kernel takes no more axes.
            return self.strided_by_axis(x, slices)
        axes = [axis for axis, each in enumerate(slices) if each != slice(None)]
        starts = [0 if slices[axis].start is None else slices[axis].start for axis in axes]
        stops = [2**31 - 1 if slices[axis].stop is None else slices[axis].stop for axis in axes]
        steps = [slices[axis].step or 1 for axis in axes]
        if set(steps) == {1}:
            return paddle.slice(x, axes, starts, stops)
        return paddle.strided_slice(x, axes, starts, stops, steps)

    @serves(WIDE_REAL)
    def repeat(self, x: Tensor, count: Dimension, axis: int) -> Tensor:
        if type(count) is not int or not isinstance(x, Tensor):
            return super().repeat(x, count, axis)
        return paddle.repeat_interleave(x, count, axis)

    @serves(WIDE_REAL)
    def unstack(self, x: Tensor, axis: int) -> Sequence[Tensor]:
        # The backward kernel crashes unless every part has a gradient.
        is_plain = x.stop_gradient and 0 not in x.shape
        return paddle.unstack(x, axis) if is_plain else super().unstack(x, axis)

    @serves(WIDE_REAL)
    def diagonal(self, x: Tensor, offset: int) -> Tensor:
        if not isinstance(x, Tensor):
            return super().diagonal(x, offset)
        return paddle.diagonal(x, offset, -2, -1)

    @serves(WIDE_FLOATS)
    def pad(self, x: Tensor, widths: Sequence[Sequence[Dimension]], value: Any) -> Tensor:
        listed = [width for pair in widths for width in pair]
        # The kernel takes up to six axes, and reads its value as a float32.
        if not (isinstance(x, Tensor) and x.ndim <= 6 and value in (0, -math.inf, math.inf)):
            return super().pad(x, widths, value)
        if any([type(width) is not int for width in listed]):
            return super().pad(x, widths, value)
        return paddle.nn.functional.pad(x, listed, value=value)

    @serves(WIDE_REAL)
    def take_along_axis(self, x: Tensor, indices: Tensor, axis: int) -> Tensor:
        if not isinstance(x, Tensor) or not isinstance(indices, Tensor):
            return super().take_along_axis(x, indices, axis)
        return paddle.take_along_axis(x, indices, axis, broadcast=False)

    @serves(WIDE_REAL)
    def take_points(self, x: Tensor, indices: Sequence[Tensor]) -> Tensor:
        if not (self.is_readable(x) and indices[0].ndim):
            return super().take_points(x, indices)
        return paddle.gather_nd(x, paddle.stack([self.cast(each, int64) for each in indices], -1))

    @serves(WIDE_REAL)
    def take_masked(self, x: Tensor, mask: Tensor) -> Tensor:
        if not (self.is_readable(x) and x.ndim == mask.ndim):
            return super().take_masked(x, mask)
        return paddle.masked_select(x, mask)

    @serves(WIDE_REAL)
    def put_rows(self, x: Tensor, ids: Tensor, rows: Tensor) -> Tensor:
        if not self.is_readable(x):
            return super().put_rows(x, ids, rows)
        return paddle.scatter(x, ids, rows)

    @serves(WIDE_REAL)
    def add_rows(self, x: Tensor, ids: Tensor, rows: Tensor) -> Tensor:
        if not self.is_readable(x):
            return super().add_rows(x, ids, rows)
        return paddle.index_add(x, ids, 0, rows)

    @serves(BOOL)
    def nonzero_indices(self, mask: Tensor) -> Sequence[Tensor]:
        if not self.is_readable(mask):
            return super().nonzero_indices(mask)
        return self.unstack(paddle.nonzero(mask), 1)

    @serves(WIDE_INTS)
    def unique(
        self, x: Tensor, with_indices: bool, with_inverse: bool, with_counts: bool
    ) -> Sequence[Tensor]:
        if not self.is_readable(x):
            return super().unique(x, with_indices, with_inverse, with_counts)
        if with_indices or with_inverse or with_counts:
            return paddle.unique(x, with_indices, with_inverse, with_counts)
        return [paddle.unique(x)]

    @serves(WIDE_REAL)
    def eye(self, shape: Sequence[Dimension], k: int, dtype: DType, device: str | None) -> Tensor:
        if k or not paddle.in_dynamic_mode():
            return super().eye(shape, k, dtype, device)
        return paddle.eye(*shape, dtype=NATIVE[dtype.name], device=_placement(device))

    def split(self, x: Tensor, sizes: Sequence[Dimension], axis: int) -> list[Tensor]:
        return list(paddle.split(x, list(sizes), axis))

    @serves(ALL - HALVES)
    def tile(self, x: Tensor, multiples: Sequence[Dimension]) -> Tensor:
        return paddle.tile(x, list(multiples))

    @serves(WIDE | BOOL)
    def broadcast_to(self, x: Tensor, shape: Sequence[Dimension]) -> Tensor:
        if len(shape) <= 8:  # The kernel takes no more axes, and arithmetic takes nine.
            return paddle.broadcast_to(self.spread_for_gradient(x, shape), list(shape))
        return self.multiply(x, self.filled(shape, 1, x))

    @serves(WIDE_REAL)
    def segment_sum(self, x: Tensor, ids: Tensor, count: Dimension) -> Tensor:
        sums = self.zeros([count, *self.dims(x)[1:]], self.adapter.dtype(x), self.adapter.device(x))
        if 0 in x.shape:  # The kernel's result would be empty too.
            return sums + paddle.sum(x).astype(x.dtype)
        return paddle.scatter_nd_add(sums, paddle.unsqueeze(ids, 1), x)

    def nonzero(self, mask: Tensor) -> Tensor:
        return self.flatten(paddle.nonzero(mask))

    @serves(WIDE_REAL)
    def order(self, x: Tensor, axis: int) -> Tensor:
        return paddle.argsort(x, axis, stable=True)

    @serves(WIDE_REAL)
    def search(self, ordered: Tensor, values: Tensor, right: bool) -> Tensor:
        found = paddle.searchsorted(ordered, values, right=right)
        # The kernel puts either infinity at the end.
        if self.adapter.dtype(values).kind == "float" and not self.is_known_finite(values):
            for infinity in (-math.inf, math.inf):
                end = self.filled((), infinity, values)
                are_before = ordered <= end if right else ordered < end
                found = paddle.where(self.equal(values, end), paddle.sum(are_before), found)
        return found

    def concat(self, arrays: Sequence[Tensor], axis: int) -> Tensor:
        dtype = self.adapter.dtype(arrays[0])
        if dtype.name == "bfloat16" and self.adapter.transforms.is_recording(arrays):
            return self.cast(self.concat([x.astype("float32") for x in arrays], axis), dtype)
        if dtype.name == "uint8" and not paddle.in_dynamic_mode():
            return paddle.concat([x.astype("int16") for x in arrays], axis).astype("uint8")
        return paddle.concat(alike(arrays), axis)

    def full(
        self, shape: Sequence[Dimension], value: Any, dtype: DType, device: str | None
    ) -> Tensor:
        if paddle.in_dynamic_mode():
            return paddle.full(list(shape), value, NATIVE[dtype.name], device=_placement(device))
        return self._full_in_graph(shape, value, dtype, device)

    def _full_in_graph(
        self, shape: Sequence[Dimension], value: Any, dtype: DType, device: str | None
    ) -> Tensor:
        """A graph keeps a value as one double, or beside run-time dimensions as a float."""
        if any(type(dim) is not int for dim in shape):
            return self.broadcast_to(self.full((), value, dtype, device), shape)
        if dtype.kind == "complex":
            part_dtype = finfo(dtype).dtype
            real = self.full(shape, value.real, part_dtype, device)
            imag = self.full(shape, value.imag, part_dtype, device)
            return paddle.complex(real, imag)
        if type(value) is int and dtype.kind == "int" and abs(value) > 2**53:
            high, low = (self.full(shape, part, dtype, device) for part in divmod(value, 2**32))
            return high * self.full((), 2**32, dtype, device) + low
        if dtype.kind == "float" and value == 0:
            # All graphs of a process share one constant for the two zeros: whichever came first.
            zeros = paddle.cast(paddle.full(list(shape), 0, "int32"), "float32")
            is_negative = math.copysign(1, value) < 0
            return paddle.cast(self.negative(zeros) if is_negative else zeros, dtype.name)
        return paddle.full(list(shape), value, dtype.name)
