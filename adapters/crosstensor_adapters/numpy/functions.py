"""NumPy's kernels. Methods and ufuncs reach them faster than the module's functions do."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from crosstensor import DType
from crosstensor._dtypes import BY_NUMPY_DTYPE
from crosstensor._typing import Array
from crosstensor.capabilities import FastPath, Functions

_HALVES = ("float16", "bfloat16")
_reduce_sum: Callable[..., Any] = np.add.reduce


class NumPyFunctions(Functions):
    # NumPy accumulates these in their own precision, where 2048 + 1 is 2048.
    gaps = {"sum": _HALVES, "segment_sum": _HALVES}

    add = staticmethod(np.add)
    subtract = staticmethod(np.subtract)
    multiply = staticmethod(np.multiply)
    exp = staticmethod(np.exp)
    concat = staticmethod(np.concatenate)
    stack = staticmethod(np.stack)
    reshape = staticmethod(np.ndarray.reshape)
    take = staticmethod(np.ndarray.take)

    def fast_path(self, cls: type) -> FastPath | None:
        if cls is not np.ndarray:  # A subclass may carry a mask or a unit.
            return None
        return FastPath(self, BY_NUMPY_DTYPE, swapaxes=np.ndarray.swapaxes)

    def full(self, shape: Sequence[int], value: complex, dtype: DType, device: str | None) -> Array:
        return np.full(shape, value, dtype.dtype)

    def zeros(self, shape: Sequence[int], dtype: DType, device: str | None) -> Array:
        return np.zeros(shape, dtype.dtype)

    def scalar(self, value: complex, dtype: DType, beside: Array) -> Array:
        return np.asarray(value, dtype.dtype)

    def reshape_in_place(self, x: Array, shape: Sequence[int]) -> Array | None:
        result = x.reshape(shape)
        return result if x.size == 0 or np.may_share_memory(result, x) else None

    def tile(self, x: Array, multiples: Sequence[int]) -> Array:
        return np.tile(x, multiples)

    def sum(self, x: Array, axes: tuple[int, ...] | None, keepdims: bool) -> Array:
        return np.asarray(_reduce_sum(x, axes, None, None, keepdims))

    def sum_all(self, x: Array) -> Array:
        return np.asarray(_reduce_sum(x, None))

    def sum_as(self, x: Array, axes: tuple[int, ...] | None, keepdims: bool, dtype: DType) -> Any:
        if dtype.name in _HALVES:
            return super().sum_as(x, axes, keepdims, dtype)
        return np.asarray(_reduce_sum(x, axes, dtype.dtype, None, keepdims))

    def segment_sum(self, x: Array, ids: Array, count: int) -> Array:
        sums = np.zeros((count, *x.shape[1:]), x.dtype)
        np.add.at(sums, ids, x)
        return sums
