"""PyTensor's kernels that make, move, reduce and sort tensors."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pytensor.raise_op import CheckAndRaise
from pytensor.tensor import TensorVariable

from crosstensor import DType
from crosstensor.capabilities import Axes, Dimension, native, serves
from crosstensor.capabilities.dtypes import COMPLEX, WIDE_FLOATS
from crosstensor_adapters.pytensor.control import if_taken
from crosstensor_adapters.pytensor.elementwise import NARROW_INTS, NUMBERS
from crosstensor_adapters.pytensor.evaluation import is_constant
from crosstensor_adapters.pytensor.linalg import PyTensorLinalg

_REAL = NUMBERS - COMPLEX


def _reduction(function: Callable[..., TensorVariable]) -> Callable[..., TensorVariable]:
    return lambda x, axes, keepdims: function(x, axes, keepdims=keepdims)


_check_range = CheckAndRaise(IndexError, "an index is out of range")


def _in_range(indices: TensorVariable, length: Dimension) -> TensorVariable:
    """Have a graph check its indices. Compiled, it would write or read past the end of memory."""
    if is_constant([indices]):  # The core has checked these.
        return indices
    indices = if_taken(indices)
    return _check_range(indices, pt.all((indices >= 0) & (indices < length)))


def _max(x: TensorVariable, axes: Axes, keepdims: bool) -> TensorVariable:
    greatest = pt.max(x, axes, keepdims)
    if x.dtype not in WIDE_FLOATS:
        return greatest
    # Compiled, the kernel passes over NaN.
    return pt.switch(pt.any(pt.isnan(x), axes, keepdims), np.asarray(np.nan, x.dtype), greatest)


def _in_reverse_order(x: TensorVariable) -> TensorVariable:
    """Map the values to others that sort the opposite way. To do so twice gives them back."""
    return -x if x.dtype in WIDE_FLOATS else ~x


class PyTensorFunctions(PyTensorLinalg):
    smooth_orders = {}
    adds_in_sequence = {*PyTensorLinalg.adds_in_sequence, "cumulative_sum"}

    reshape = staticmethod(pt.reshape)
    concat = native(pt.concatenate)
    stack = native(pt.stack)
    tile = native(pt.tile)
    expand_dims = native(pt.expand_dims)
    squeeze = native(pt.squeeze)
    permute_dims = native(pt.transpose)
    broadcast_to = native(pt.broadcast_to)
    flip = native(pt.flip)

    max = native(_max, _REAL)
    any = native(_reduction(pt.any))
    all = native(_reduction(pt.all))
    # Whatever type they declare, these two give 64 bits for any integer.
    cumulative_sum = native(pt.cumsum, NUMBERS - NARROW_INTS)
    cumulative_prod = native(pt.cumprod, NUMBERS - NARROW_INTS)
    argmax = native(pt.argmax, _REAL)
    nonzero = staticmethod(pt.flatnonzero)

    def full(
        self, shape: Sequence[Dimension], value: Any, dtype: DType, device: str | None
    ) -> TensorVariable:
        scalar = pt.constant(np.asarray(value, dtype.dtype))
        if shape and dtype.kind == "float" and repr(value) == "-0.0":  # It would fill in +0.
            return -self.zeros(shape, dtype, device)
        return pt.alloc(scalar, *shape) if shape else scalar

    def take(self, x: TensorVariable, indices: TensorVariable, axis: int) -> TensorVariable:
        return pt.take(x, _in_range(indices, x.shape[axis]), axis)

    def arange(self, length: Dimension, dtype: DType, device: str | None) -> TensorVariable:
        return pt.arange(length, dtype=dtype.name)

    def split(
        self, x: TensorVariable, sizes: Sequence[Dimension], axis: int
    ) -> list[TensorVariable]:
        if all(type(size) is int for size in sizes):
            return list(super().split(x, sizes, axis))  # Slices keep their static shapes.
        parts = pt.split(x, pt.stack(sizes), n_splits=len(sizes), axis=axis)
        return parts if isinstance(parts, list) else [parts]

    @serves(NUMBERS)
    def sum(self, x: TensorVariable, axes: Axes, keepdims: bool) -> TensorVariable:
        return pt.sum(x, axes, x.dtype, keepdims)

    @serves(NUMBERS)
    def prod(self, x: TensorVariable, axes: Axes, keepdims: bool) -> TensorVariable:
        return pt.prod(x, axes, x.dtype, keepdims)

    @serves(NUMBERS)
    def segment_sum(
        self, x: TensorVariable, ids: TensorVariable, count: Dimension
    ) -> TensorVariable:
        sums = pt.zeros((count, *self.dims(x)[1:]), x.dtype)
        return pt.inc_subtensor(sums[_in_range(ids, count)], x)

    def set_strided(
        self, x: TensorVariable, slices: Sequence[slice], block: TensorVariable
    ) -> TensorVariable:
        return pt.set_subtensor(x[tuple(slices)], block)

    @serves(_REAL)
    def argsort(self, x: TensorVariable, axis: int) -> TensorVariable:
        return pt.argsort(x, axis, "mergesort")  # Numba takes "stable" for its unstable default.

    @serves(_REAL)
    def searchsorted(
        self, ordered: TensorVariable, values: TensorVariable, right: bool
    ) -> TensorVariable:
        return pt.searchsorted(ordered, values, "right" if right else "left")

    @serves(_REAL)
    def min(self, x: TensorVariable, axes: Axes, keepdims: bool) -> TensorVariable:
        # PyTensor's own `min` and `argmin` negate the tensor, which overflows on the least integer.
        return _in_reverse_order(_max(_in_reverse_order(x), axes, keepdims))

    @serves(_REAL)
    def argmin(self, x: TensorVariable, axis: int) -> TensorVariable:
        return pt.argmax(_in_reverse_order(x), axis)
