"""PyTorch's kernels of linear algebra, and its Fourier transforms."""

from collections.abc import Sequence

import torch
from torch import Tensor

from crosstensor import DType
from crosstensor.capabilities import Axes, native, serves
from crosstensor.capabilities.dtypes import COMPLEX, FLOATS, WIDE_FLOATS, WIDE_INTS
from crosstensor_adapters.torch.corrections import is_readable
from crosstensor_adapters.torch.inventory import native_device, native_dtype
from crosstensor_adapters.torch.scientific import TorchScientific

_LAPACK = WIDE_FLOATS | COMPLEX

_LONG_SUM = 2**15
"""The most terms that are left to a kernel which adds them in sequence."""
_BLOCK = 2**10


class TorchLinalg(TorchScientific):
    einsum = native(torch.einsum, FLOATS | COMPLEX)
    vecdot = native(torch.linalg.vecdot, _LAPACK)
    reads_lower_triangle = True
    cholesky = native(torch.linalg.cholesky, _LAPACK)
    solve = native(torch.linalg.solve, _LAPACK)
    inv = native(torch.linalg.inv, _LAPACK)
    det = native(torch.linalg.det, _LAPACK)
    slogdet = native(torch.linalg.slogdet, _LAPACK)
    svd = native(torch.linalg.svd, _LAPACK)
    svdvals = native(torch.linalg.svdvals, _LAPACK)
    eigh = native(torch.linalg.eigh, _LAPACK)
    eigvalsh = native(torch.linalg.eigvalsh, _LAPACK)
    eig = native(torch.linalg.eig, _LAPACK)
    eigvals = native(torch.linalg.eigvals, _LAPACK)
    fftn = native(torch.fft.fftn)
    ifftn = native(torch.fft.ifftn)
    rfftn = native(torch.fft.rfftn)
    irfftn = native(torch.fft.irfftn)

    @serves(WIDE_FLOATS)
    def frequencies(
        self, n: int, d: float, is_half: bool, dtype: DType, device: str | None
    ) -> Tensor:
        if n > 2**24 or torch.compiler.is_compiling():  # The kernel counts in the dtype.
            return super().frequencies(n, d, is_half, dtype, device)
        make = torch.fft.rfftfreq if is_half else torch.fft.fftfreq
        return make(n, d, dtype=native_dtype(dtype), device=native_device(device))

    @serves(FLOATS | COMPLEX | WIDE_INTS)
    def matmul(self, x1: Tensor, x2: Tensor) -> Tensor:
        if x1.is_cpu or x1.is_floating_point() or x1.is_complex():
            return torch.matmul(x1, x2)
        return super().matmul(x1, x2)  # No accelerator has a kernel for integers.

    @serves(_LAPACK)
    def cross(self, x1: Tensor, x2: Tensor) -> Tensor:
        if x1.ndim != x2.ndim:  # The kernel takes only operands of one rank.
            return super().cross(x1, x2)
        return torch.linalg.cross(x1, x2)

    def vector_norm(self, x: Tensor, axes: Axes, keepdims: bool, order: float) -> Tensor:
        if not (is_readable(x) and x.numel() > _LONG_SUM and self.count(x, axes) > _LONG_SUM):
            return torch.linalg.vector_norm(x, order, axes, keepdims)
        is_whole = self.count(x, axes) == x.numel() and x.is_contiguous()
        is_plain = x.element_size() >= 4 and not self.adapter.tracing.carries_gradient(x)
        if order != 2 or not (is_whole and is_plain):
            return super().vector_norm(x, axes, keepdims, order)

        # The norm of the blocks' norms needs no tensor of squares.
        blocks, rest = x.view(-1).tensor_split([x.numel() - x.numel() % _BLOCK])
        parts = torch.cat([torch.linalg.vector_norm(blocks.view(-1, _BLOCK), dim=1), rest])
        kept = [1] * x.ndim if keepdims else [1] * (0 if axes is None else x.ndim - len(axes))
        return self.vector_norm(parts, None, False, order).view(kept)

    @serves(_LAPACK)
    def qr(self, x: Tensor, complete: bool) -> Sequence[Tensor]:
        return torch.linalg.qr(x, "complete" if complete else "reduced")
