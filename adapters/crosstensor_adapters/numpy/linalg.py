"""NumPy's kernels of linear algebra, and its Fourier transforms."""

import math
from collections.abc import Sequence

import numpy as np

from crosstensor import DType
from crosstensor.capabilities import Axes, HostArray, Kernel, native, serves
from crosstensor.capabilities.dtypes import ALL, BOOL, COMPLEX, HALVES, WIDE_FLOATS
from crosstensor_adapters.numpy.scientific import NumPyScientific

# NumPy accumulates the halves in their own precision, where 2048 + 1 is 2048.
ACCURATE = ALL - HALVES
_LAPACK = WIDE_FLOATS | COMPLEX
_EINSUM_BY_LOOPS = 2**14
"""The most products that NumPy's own loops take sooner than BLAS can be set to work."""
_LONG_PRODUCT = 2**18
"""Above so many terms, the core has `vecdot` add in blocks, which keeps the digits of a sum."""


def _fourier(of_one_axis: Kernel, of_many: Kernel) -> Kernel:
    """Take the transform of one axis where it serves, since it starts sooner."""

    def transform(x: HostArray, sizes: Sequence[int], axes: Sequence[int], norm: str) -> HostArray:
        if len(axes) > 1:
            return of_many(x, sizes, axes, norm)
        return of_one_axis(x, sizes[0], axes[0], norm)

    return transform


class NumPyLinalg(NumPyScientific):
    matmul = native(np.matmul, ACCURATE)
    reads_lower_triangle = True
    cross = native(np.cross, ACCURATE - BOOL)
    cholesky = native(np.linalg.cholesky, _LAPACK)
    solve = native(np.linalg.solve, _LAPACK)
    inv = native(np.linalg.inv, _LAPACK)
    det = native(np.linalg.det, _LAPACK)
    slogdet = native(np.linalg.slogdet, _LAPACK)
    svd = native(np.linalg.svd, _LAPACK)
    eigh = native(np.linalg.eigh, _LAPACK)
    eigvalsh = native(np.linalg.eigvalsh, _LAPACK)
    eig = native(np.linalg.eig, _LAPACK)
    eigvals = native(np.linalg.eigvals, _LAPACK)
    fftn = native(_fourier(np.fft.fft, np.fft.fftn))
    ifftn = native(_fourier(np.fft.ifft, np.fft.ifftn))
    rfftn = native(_fourier(np.fft.rfft, np.fft.rfftn))
    irfftn = native(_fourier(np.fft.irfft, np.fft.irfftn))

    @serves(WIDE_FLOATS)
    def frequencies(
        self, n: int, d: float, is_half: bool, dtype: DType, device: str | None
    ) -> HostArray:
        make = np.fft.rfftfreq if is_half else np.fft.fftfreq
        return self.cast(make(n, d), dtype)

    @serves(_LAPACK)
    def vecdot(self, x1: HostArray, x2: HostArray) -> HostArray:
        if hasattr(np, "vecdot"):  # NumPy 1 lacks it.
            return np.vecdot(x1, x2)
        return super().vecdot(x1, x2)

    @serves(WIDE_FLOATS)
    def vector_norm(self, x: HostArray, axes: Axes, keepdims: bool, order: float) -> HostArray:
        is_whole = axes is None or len(axes) == x.ndim
        if order != 2 or not is_whole or x.size <= _LONG_PRODUCT or not x.flags.forc:
            return super().vector_norm(x, axes, keepdims, order)
        flat = x.ravel("K")
        norm = np.asarray(np.sqrt(self.vecdot(flat, flat)))  # This needs no array of squares.
        return norm.reshape([1] * x.ndim) if keepdims else norm

    @serves(_LAPACK)
    def einsum(self, equation: str, operands: Sequence[HostArray]) -> HostArray:
        if len(operands) <= 2 and math.prod([x.size for x in operands]) <= _EINSUM_BY_LOOPS:
            return np.einsum(equation, *operands)
        return super().einsum(equation, operands)

    @serves(_LAPACK)
    def qr(self, x: HostArray, complete: bool) -> Sequence[HostArray]:
        return np.linalg.qr(x, "complete" if complete else "reduced")

    @serves(_LAPACK)
    def svdvals(self, x: HostArray) -> HostArray:
        return np.linalg.svd(x, compute_uv=False)
