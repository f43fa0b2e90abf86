"""MXNet's kernels. They are those of `mx.np`, whichever class of array they are given."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

import mxnet as mx
import numpy as np
from mxnet.ndarray import NDArray

from crosstensor import DType
from crosstensor.capabilities import Functions
from crosstensor_adapters.mxnet.inventory import native_device


def numpy_kernel(kernel: Callable[..., Any]) -> Callable[..., Any]:
    """Run a function of `mx.np` arrays, with 0-d and empty arrays allowed.

    The result is an `mx.np` array if any argument is one, and else an `mx.nd` array.
    """

    def run(*args: Any) -> Any:
        flat = [item for arg in args for item in (arg if isinstance(arg, list) else [arg])]
        with mx.util.np_shape(True):
            result = kernel(*[_convert(arg, NDArray.as_np_ndarray) for arg in args])
            if any(isinstance(item, mx.np.ndarray) for item in flat):
                return result
            return _convert(result, mx.np.ndarray.as_nd_ndarray)

    return run


def _convert(value: Any, convert: Callable[[NDArray], NDArray]) -> Any:
    if isinstance(value, list):
        return [_convert(item, convert) for item in value]
    return convert(value) if isinstance(value, NDArray) else value


class MXNetFunctions(Functions):
    gaps = {
        "slice": ("bool",),
        "split": ("bool",),
        "sum": ("float16",),
        "segment_sum": ("bool", "int8", "uint8", "float16"),
    }

    add = staticmethod(numpy_kernel(mx.np.add))
    subtract = staticmethod(numpy_kernel(mx.np.subtract))
    multiply = staticmethod(numpy_kernel(mx.np.multiply))
    exp = staticmethod(numpy_kernel(mx.np.exp))
    concat = staticmethod(numpy_kernel(mx.np.concatenate))
    stack = staticmethod(numpy_kernel(mx.np.stack))

    def conform(self, new: NDArray, like: NDArray) -> NDArray:
        if (
            isinstance(new, mx.np.ndarray) == isinstance(like, mx.np.ndarray)
            or new.stype != "default"
        ):
            return new
        return new.as_np_ndarray() if isinstance(like, mx.np.ndarray) else new.as_nd_ndarray()

    def full(
        self, shape: Sequence[int], value: complex, dtype: DType, device: str | None
    ) -> NDArray:
        # MXNet passes a fill value as a double, which cannot hold every int64.
        scalar = self.adapter.from_numpy(np.asarray(value, dtype.dtype))
        with mx.util.np_shape(True):
            scalar = scalar.as_in_context(native_device(device))
        return self.tile(self.reshape(scalar, [1] * len(shape)), shape) if shape else scalar

    def zeros(self, shape: Sequence[int], dtype: DType, device: str | None) -> NDArray:
        with mx.util.np_shape(True):
            return mx.np.zeros(tuple(shape), dtype.name, ctx=native_device(device)).as_nd_ndarray()

    @staticmethod
    @numpy_kernel
    def reshape(x: NDArray, shape: Sequence[int]) -> NDArray:
        return mx.np.reshape(x, tuple(shape))

    def reshape_in_place(self, x: NDArray, shape: Sequence[int]) -> NDArray:
        if 0 in shape:  # The method that gives a view reads 0 as "keep this axis".
            return self.reshape(x, shape)
        with mx.util.np_shape(True):
            return self.conform(
                x.as_nd_ndarray().reshape(shape=tuple(shape))
                if shape
                else x.as_np_ndarray().reshape_view(()),
                x,
            )

    @staticmethod
    @numpy_kernel
    def slice(x: NDArray, axis: int, start: int, stop: int | None) -> NDArray:
        return mx.np.split(x, [start, stop], axis)[1]

    @staticmethod
    @numpy_kernel
    def split(x: NDArray, sizes: Sequence[int], axis: int) -> list[NDArray]:
        if len(sizes) == 1:
            return [x.copy()]
        return list(mx.np.split(x, list(accumulate(sizes[:-1])), axis))

    @staticmethod
    @numpy_kernel
    def tile(x: NDArray, multiples: Sequence[int]) -> NDArray:
        return mx.np.tile(x, tuple(multiples))

    @staticmethod
    @numpy_kernel
    def take(x: NDArray, indices: NDArray, axis: int) -> NDArray:
        return mx.np.take(x, indices, axis, mode="wrap")

    def from_front(self, indices: NDArray, length: int) -> NDArray:
        return indices

    @staticmethod
    @numpy_kernel
    def sum(x: NDArray, axes: tuple[int, ...] | None, keepdims: bool) -> NDArray:
        if x.size == 0:  # The kernel fails on some empty arrays, later and in another thread.
            return mx.np.zeros(
                np.empty(x.shape).sum(axes, keepdims=keepdims).shape, x.dtype, ctx=x.ctx
            )
        total = mx.np.sum(x, axes, keepdims=keepdims)
        if x.dtype.kind != "f" or not np.isnan(total.asnumpy()).any():
            return total
        # The kernel's compensation for rounding turns an infinity into NaN. So sum the finite
        # elements, scaled down in case they overflow, and add the others apart.
        is_finite, zeros = mx.np.abs(x.detach()) < np.inf, mx.np.zeros_like(x)
        finite = (
            mx.np.sum(mx.np.where(is_finite, x, zeros) / 2**32, axes, keepdims=keepdims) * 2**32
        )
        others = mx.np.where(is_finite, zeros, x).detach()
        others = others.max(axes, keepdims=keepdims) + others.min(axes, keepdims=keepdims)
        return mx.np.where(total == total, total, mx.np.where(others == 0, finite, others))

    def segment_sum(self, x: NDArray, ids: NDArray, count: int) -> NDArray:
        # scatter_nd keeps one of several duplicates. Only this private operator sums them.
        with mx.util.np_shape(True):
            rows = ids.as_nd_ndarray().reshape((1, -1))
            shape = (count, *x.shape[1:])
            sums = mx.nd._internal._backward_gather_nd(x.as_nd_ndarray(), rows, shape=shape)
            return self.conform(sums, x)
