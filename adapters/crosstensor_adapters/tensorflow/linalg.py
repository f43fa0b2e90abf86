"""TensorFlow's kernels of linear algebra, and its Fourier transforms."""

from collections.abc import Sequence
from typing import Any

import tensorflow as tf
from tensorflow import Tensor

from crosstensor.capabilities import Dimension, Functions, Kernel, native, serves, without_gradient
from crosstensor.capabilities.dtypes import COMPLEX, WIDE_FLOATS, WIDE_INTS
from crosstensor_adapters.tensorflow.scientific import TensorFlowScientific

_LAPACK = WIDE_FLOATS | COMPLEX


def _fourier(derived: Kernel, *kernels: Kernel, is_real: bool = False) -> Any:
    """Make one kernel of TensorFlow's transforms of the last one, two and three axes.

    They scale as NumPy's do by default. Any other case is left to `derived`.
    """

    @serves(_LAPACK)
    def transform(
        self: Functions, x: Tensor, sizes: Sequence[Dimension], axes: Sequence[int], norm: str
    ) -> Tensor:
        rank = x.shape.rank
        are_last = list(axes) == list(range(rank - len(axes), rank))
        if not are_last or len(axes) > len(kernels) or norm != "backward":
            return derived(self, x, sizes, axes, norm)
        kernel = kernels[len(axes) - 1]
        if not is_real:
            return kernel(x)
        # The gradients of the real kernels are right for fewer lengths.
        if self.adapter.tracing.carries_gradient(x):
            return derived(self, x, sizes, axes, norm)
        return kernel(x, list(sizes))

    return transform


def _change_of_log_det(x: Tensor) -> Tensor:
    """Return zeros with the derivatives of the logarithm of a determinant, to the third order.

    The kernel's gradient goes through an SVD, whose own is wrong at equal singular values.
    """
    fixed = tf.stop_gradient(x)
    shift = tf.linalg.solve(fixed, x - fixed)
    return tf.linalg.trace(shift - shift @ (shift / 2 - shift @ shift / 3))


class TensorFlowLinalg(TensorFlowScientific):
    blocks_matrices = True

    matmul = native(tf.matmul, _LAPACK | WIDE_INTS)
    reads_lower_triangle = True
    cholesky = native(tf.linalg.cholesky, _LAPACK)
    solve = native(tf.linalg.solve, _LAPACK)
    inv = native(tf.linalg.inv, _LAPACK)
    qr = native(tf.linalg.qr, _LAPACK)
    eigh = native(tf.linalg.eigh, _LAPACK)
    eigvalsh = native(tf.linalg.eigvalsh, _LAPACK)
    eigvals = without_gradient(tf.linalg.eigvals, Functions.eigvals, _LAPACK)
    eig = native(tf.linalg.eig, _LAPACK)
    fftn = _fourier(Functions.fftn, tf.signal.fft, tf.signal.fft2d, tf.signal.fft3d)
    ifftn = _fourier(Functions.ifftn, tf.signal.ifft, tf.signal.ifft2d, tf.signal.ifft3d)
    rfftn = _fourier(Functions.rfftn, tf.signal.rfft, tf.signal.rfft2d, is_real=True)
    irfftn = _fourier(Functions.irfftn, tf.signal.irfft, tf.signal.irfft2d, is_real=True)
    dft = staticmethod(tf.signal.fft)
    real_dft = staticmethod(tf.signal.rfft)

    @serves(WIDE_FLOATS)
    def cross(self, x1: Tensor, x2: Tensor) -> Tensor:
        if x1.shape.is_fully_defined() and x1.shape == x2.shape:  # The kernel does not broadcast.
            return tf.linalg.cross(x1, x2)
        return super().cross(x1, x2)

    @serves(_LAPACK)
    def einsum(self, equation: str, operands: Sequence[Tensor]) -> Tensor:
        return tf.einsum(equation, *operands)

    @serves(_LAPACK)
    def svd(self, x: Tensor, full: bool) -> Sequence[Tensor]:
        values, u, v = tf.linalg.svd(x, full)
        return u, values, tf.linalg.adjoint(v)

    @serves(_LAPACK)
    def det(self, x: Tensor) -> Tensor:
        det = tf.linalg.det(x)
        # The sum is finite only if the determinant is finite and not zero.
        if not (self._is_differentiated_eagerly(x) and self.is_known_finite(1 / det + det)):
            return det
        return tf.stop_gradient(det) * tf.exp(_change_of_log_det(x))

    @serves(_LAPACK)
    def slogdet(self, x: Tensor) -> Sequence[Tensor]:
        sign, log_size = tf.linalg.slogdet(x)
        if not (self._is_differentiated_eagerly(x) and self.is_known_finite(log_size)):
            return sign, log_size
        return sign, tf.stop_gradient(log_size) + _change_of_log_det(x)

    def _is_differentiated_eagerly(self, x: Tensor) -> bool:
        if not x.dtype.is_floating or not self.is_readable(x):
            return False
        return self.adapter.tracing.carries_gradient(x)

    @serves(_LAPACK)
    def svdvals(self, x: Tensor) -> Tensor:
        return tf.linalg.svd(x, compute_uv=False)
