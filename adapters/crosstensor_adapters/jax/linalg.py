"""JAX's kernels of linear algebra, and its Fourier transforms."""

from collections.abc import Sequence
from functools import partial
from inspect import signature
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from crosstensor.capabilities import Functions, native, serves, without_gradient
from crosstensor.capabilities.dtypes import COMPLEX, FLOATS, WIDE_FLOATS
from crosstensor_adapters.jax.inventory import product_precision
from crosstensor_adapters.jax.scientific import JaxScientific

_LAPACK = WIDE_FLOATS | COMPLEX

# Only newer releases differentiate eigenvectors, and only if they are asked to.
_DERIVES_EIGENVECTORS = "enable_eigvec_derivs" in signature(lax.linalg.eig).parameters
_EIG_OPTIONS: dict[str, Any] = {"enable_eigvec_derivs": True} if _DERIVES_EIGENVECTORS else {}


def _eigvals(functions: Functions, x: Array) -> Array:
    if _DERIVES_EIGENVECTORS:
        return functions.eig(x)[0]
    return jnp.linalg.eigvals(x)


@partial(jax.jit, inline=True)  # The user's choice of precision is part of what JAX compiles for.
def _matmul(x1: Array, x2: Array) -> Array:
    return jnp.matmul(x1, x2, precision=product_precision())


class JaxLinalg(JaxScientific):
    blocks_matrices = True
    matmul = native(_matmul)
    cholesky = native(jnp.linalg.cholesky, _LAPACK)
    solve = native(jnp.linalg.solve, _LAPACK)
    inv = native(jnp.linalg.inv, _LAPACK)
    det = native(jnp.linalg.det, _LAPACK)
    slogdet = native(jnp.linalg.slogdet, _LAPACK)
    svd = native(jnp.linalg.svd, _LAPACK)
    svdvals = native(jnp.linalg.svdvals, _LAPACK)
    eigh = native(jnp.linalg.eigh, _LAPACK)
    eigvalsh = native(jnp.linalg.eigvalsh, _LAPACK)
    # The second derivative needs that of the vectors, which this kernel does not allow.
    eigvals = without_gradient(jnp.linalg.eigvals, _eigvals, _LAPACK)
    fftn = native(jnp.fft.fftn)
    ifftn = native(jnp.fft.ifftn)
    rfftn = native(jnp.fft.rfftn)
    irfftn = native(jnp.fft.irfftn)

    @serves(FLOATS | COMPLEX)
    def einsum(self, equation: str, operands: Sequence[Array]) -> Array:
        return jnp.einsum(equation, *operands, precision=product_precision())

    @serves(_LAPACK)
    def qr(self, x: Array, complete: bool) -> Sequence[Array]:
        return jnp.linalg.qr(x, "complete" if complete else "reduced")

    @serves(_LAPACK)
    def eig(self, x: Array) -> Sequence[Array]:
        return lax.linalg.eig(x, compute_left_eigenvectors=False, **_EIG_OPTIONS)
