"""Paddle's kernels."""

from collections.abc import Callable, Sequence
from typing import Any

import paddle
from paddle import Tensor

from crosstensor import DType
from crosstensor._typing import Dimension
from crosstensor.capabilities import FastPath, Functions
from crosstensor_adapters.paddle.inventory import NEUTRAL

_HALVES = ("float16", "bfloat16")
_SMALL = ("bool", "int8", "int16", "uint8", *_HALVES)


def _dense_only(kernel: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def guarded(first: Any, *rest: Any) -> Tensor:
        for x in (first, *rest) if isinstance(first, Tensor) else first:
            if isinstance(x, Tensor) and not x.is_dense():
                raise TypeError("a sparse tensor takes the slow path")
        return kernel(first, *rest)

    return guarded


class PaddleFunctions(Functions):
    gaps = {
        "add": _HALVES,
        "subtract": _SMALL,
        "multiply": _SMALL,
        "exp": _HALVES,
        "sum": _HALVES,
        "tile": _HALVES,
        "take": _HALVES,
        "segment_sum": _SMALL,
    }

    add = staticmethod(paddle.add)
    subtract = staticmethod(paddle.subtract)
    multiply = staticmethod(paddle.multiply)
    concat = staticmethod(paddle.concat)
    stack = staticmethod(paddle.stack)
    sum_all = staticmethod(paddle.sum)
    take = staticmethod(paddle.gather)

    def fast_path(self, cls: type) -> FastPath | None:
        if not issubclass(cls, Tensor):
            return None
        # Sparse tensors have the class of dense ones, and their `layout` too.
        path = FastPath(self, NEUTRAL)
        path.reshape = _dense_only(path.reshape)
        for kernels in path.kernels.values():
            kernels.update({dtype: _dense_only(kernel) for dtype, kernel in kernels.items()})
        return path

    def full(
        self, shape: Sequence[Dimension], value: complex, dtype: DType, device: str | None
    ) -> Tensor:
        return paddle.full(
            list(shape), value, dtype.name, device=device if paddle.in_dynamic_mode() else None
        )

    def reshape(self, x: Tensor, shape: Sequence[Dimension]) -> Tensor:
        # Paddle reads 0 as "keep this axis". It infers one length of zero, but not several.
        zeros = [type(dim) is int and dim == 0 for dim in shape]
        if sum(zeros) > 1:
            return self.zeros(shape, NEUTRAL[x.dtype], self.adapter.device(x))
        return paddle.reshape(
            x, [-1 if zero else dim for zero, dim in zip(zeros, shape, strict=True)]
        )

    def reshape_in_place(self, x: Tensor, shape: Sequence[Dimension]) -> Tensor | None:
        result = self.reshape(x, shape)
        return (
            result
            if not isinstance(x, Tensor) or not x.size or result.data_ptr() == x.data_ptr()
            else None
        )

    def slice(self, x: Tensor, axis: int, start: int, stop: int | None) -> Tensor:
        return paddle.slice(x, [axis], [start], [2**31 - 1 if stop is None else stop])

    def split(self, x: Tensor, sizes: Sequence[Dimension], axis: int) -> list[Tensor]:
        return list(paddle.split(x, list(sizes), axis))

    def tile(self, x: Tensor, multiples: Sequence[Dimension]) -> Tensor:
        return paddle.tile(x, list(multiples))

    def from_front(self, indices: Tensor, length: Dimension) -> Tensor:
        # While a graph is built, an operator on an eager tensor kills the process.
        indices = indices if paddle.in_dynamic_mode() else paddle.assign(indices)
        return super().from_front(indices, length)

    def exp(self, x: Tensor) -> Tensor:
        if x.dtype != paddle.complex128:
            return paddle.exp(x)
        # Paddle's kernel for this dtype computes in single precision.
        magnitude, angle = paddle.exp(x.real()), x.imag()
        imaginary = paddle.where(angle == 0, angle, magnitude * paddle.sin(angle))
        return paddle.complex(magnitude * paddle.cos(angle), imaginary)

    def sum(self, x: Tensor, axes: tuple[int, ...] | None, keepdims: bool) -> Tensor:
        return paddle.sum(x, axes, keepdim=keepdims)

    def segment_sum(self, x: Tensor, ids: Tensor, count: Dimension) -> Tensor:
        if x.is_complex():
            parts = [self.segment_sum(part, ids, count) for part in (x.real(), x.imag())]
            return paddle.complex(*parts)
        sums = self.zeros([count, *x.shape[1:]], NEUTRAL[x.dtype], self.adapter.device(x))
        return sums if 0 in x.shape else paddle.scatter_nd_add(sums, ids.unsqueeze(1), x)
