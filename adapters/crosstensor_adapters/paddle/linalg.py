"""Paddle's kernels of linear algebra, and its Fourier transforms."""

import math
from collections.abc import Callable, Sequence

import paddle
from paddle import Tensor

from crosstensor.capabilities import Axes, Dimension, Functions, native, serves, without_gradient
from crosstensor.capabilities.dtypes import COMPLEX, WIDE_FLOATS
from crosstensor_adapters.paddle.scientific import PaddleScientific

_LAPACK = WIDE_FLOATS | COMPLEX
SHORT_SUM = 2**12
"""The most terms that are left to a function which adds them in sequence."""


def _slogdet(x: Tensor) -> Sequence[Tensor]:
    return paddle.unbind(paddle.linalg.slogdet(x))


def _svdvals(x: Tensor) -> Tensor:
    values = paddle.linalg.svdvals(x)  # It merges the leading axes.
    return values if x.ndim < 4 else paddle.reshape(values, [*x.shape[:-2], -1])


def _fourier(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    return lambda x, sizes, axes, norm: function(x, None, axes, norm)


class PaddleLinalg(PaddleScientific):
    reads_lower_triangle = True
    slogdet = without_gradient(_slogdet, Functions.slogdet, WIDE_FLOATS)
    svdvals = without_gradient(_svdvals, Functions.svdvals, WIDE_FLOATS)
    eigvalsh = without_gradient(paddle.linalg.eigvalsh, Functions.eigvalsh, _LAPACK)
    eigvals = without_gradient(paddle.linalg.eigvals, Functions.eigvals, _LAPACK)
    cholesky = native(paddle.linalg.cholesky, WIDE_FLOATS)
    inv = native(paddle.linalg.inv, _LAPACK)
    det = native(paddle.linalg.det, _LAPACK)
    svd = native(paddle.linalg.svd, _LAPACK)
    fftn = native(_fourier(paddle.fft.fftn))
    ifftn = native(_fourier(paddle.fft.ifftn))
    rfftn = native(_fourier(paddle.fft.rfftn))

    @serves(WIDE_FLOATS)
    def vector_norm(self, x: Tensor, axes: Axes, keepdims: bool, order: float) -> Tensor:
        if order != 2 or self.adapter.tracing.carries_gradient(x):
            return super().vector_norm(x, axes, keepdims, order)
        if math.prod(x.shape) <= SHORT_SUM:
            if len(axes or ()) == 2:
                return paddle.linalg.matrix_norm(x, "fro", axes, keepdims)
        elif axes is None or len(axes) == x.ndim:  # The kernel adds a whole matrix in a tree.
            norm = paddle.linalg.matrix_norm(paddle.reshape(x, [1, -1]))
            return paddle.reshape(norm, [1] * x.ndim) if keepdims else norm
        return super().vector_norm(x, axes, keepdims, order)

    @serves(WIDE_FLOATS)
    def cross(self, x1: Tensor, x2: Tensor) -> Tensor:
        if isinstance(x1, Tensor) and x1.shape == x2.shape and 0 not in x1.shape:
            return paddle.cross(x1, x2, x1.ndim - 1)
        return super().cross(x1, x2)

    @serves(WIDE_FLOATS)
    def solve(self, x1: Tensor, x2: Tensor) -> Tensor:
        # The backward kernel crashes on a constant, so tie that to the other by a sum of no terms.
        if x1.stop_gradient and not x2.stop_gradient:
            x1 = x1 + paddle.sum(x2[..., :0])
        elif x2.stop_gradient and not x1.stop_gradient:
            x2 = x2 + paddle.sum(x1[..., :0])
        return paddle.linalg.solve(x1, x2)

    @serves(_LAPACK)
    def qr(self, x: Tensor, complete: bool) -> Sequence[Tensor]:
        q, r = paddle.linalg.qr(x, "complete" if complete else "reduced")
        if q.stop_gradient:
            return q, r
        # The backward kernel crashes unless both factors have a gradient.
        zero = paddle.sum(q * 0) + paddle.sum(r * 0)
        return q + zero, r + zero

    @serves(_LAPACK)
    def eigh(self, x: Tensor) -> Sequence[Tensor]:
        return self._one_by_one(paddle.linalg.eigh, x)

    @serves(_LAPACK)
    def eig(self, x: Tensor) -> Sequence[Tensor]:
        return self._one_by_one(paddle.linalg.eig, x)

    def _one_by_one(
        self, kernel: Callable[[Tensor], Sequence[Tensor]], x: Tensor
    ) -> Sequence[Tensor]:
        """Run a kernel whose gradient is right only for the first matrix of a stack."""
        if x.ndim == 2 or x.stop_gradient:
            return kernel(x)
        self.known_length(x, 0)  # This raises if the stack cannot be taken apart.
        results = [self._one_by_one(kernel, each) for each in paddle.unbind(x)]
        return [paddle.stack(factors) for factors in zip(*results, strict=True)]

    @serves(_LAPACK)  # The kernel takes integers through floats.
    def matmul(self, x1: Tensor, x2: Tensor) -> Tensor:
        are_stacks = x1.ndim > 2 and x2.ndim > 2
        if are_stacks and x1.shape[:-2] != x2.shape[:-2]:  # The kernel's gradient cannot broadcast.
            x1, x2 = self.stacked_alike(x1, x2)
        return paddle.matmul(x1, x2)

    def irfftn(
        self, x: Tensor, sizes: Sequence[Dimension], axes: Sequence[int], norm: str
    ) -> Tensor:
        if any(type(size) is not int for size in sizes):
            return super().irfftn(x, sizes, axes, norm)
        return paddle.fft.irfftn(x, sizes, axes, norm)
