"""Products of matrices."""

# ruff: noqa: N803

import crosstensor as xt
from crosstensor._base.shape import normalize_axis
from crosstensor._base.typing import Tensor
from crosstensor._functions.formulas import scaled_and_shifted
from crosstensor.shims._axes import rank
from crosstensor.shims.mxnet_nd._conventions import is_number, never_scalar, numeric, operator

__all__ = ["batch_dot", "dot", "linalg_gemm", "linalg_gemm2", "linalg_potrf"]


@operator
def dot(
    lhs: Tensor,
    rhs: Tensor,
    transpose_a: bool = False,
    transpose_b: bool = False,
    forward_stype: str | None = None,
) -> Tensor:
    """Contract the last axis of `lhs` with the first of `rhs`; the other end of a transposed one.

    One of two matrices may be sparse. The result is dense.
    """
    _check_dense(forward_stype)
    if xt.is_sparse(lhs) or xt.is_sparse(rhs):
        return xt.sparse.matmul(_transposed(lhs, transpose_a), _transposed(rhs, transpose_b))
    lhs_axis = 0 if transpose_a else -1
    rhs_axis = -1 if transpose_b else 0
    return never_scalar(xt.tensordot(numeric(lhs), numeric(rhs), axes=([lhs_axis], [rhs_axis])))


@operator
def batch_dot(
    lhs: Tensor,
    rhs: Tensor,
    transpose_a: bool = False,
    transpose_b: bool = False,
    forward_stype: str | None = None,
) -> Tensor:
    """Multiply the matrices in the last two axes. The leading axes must be the same."""
    _check_dense(forward_stype)
    xt.static_shape(lhs)[:-2].merge(xt.static_shape(rhs)[:-2])
    return xt.matmul(_transposed(numeric(lhs), transpose_a), _transposed(numeric(rhs), transpose_b))


@operator
def linalg_gemm2(
    A: Tensor,
    B: Tensor,
    transpose_a: bool = False,
    transpose_b: bool = False,
    alpha: float = 1.0,
    axis: int = -2,
) -> Tensor:
    """Multiply matrices, whose rows are along `axis`, and scale the product by `alpha`."""
    if normalize_axis(axis, rank(A)) != rank(A) - 2:
        a = xt.moveaxis(A, axis, -2)
        b = xt.moveaxis(B, axis, -2)
        return xt.moveaxis(linalg_gemm2(a, b, transpose_a, transpose_b, alpha), -2, axis)
    product = batch_dot(A, B, transpose_a, transpose_b)
    if is_number(alpha) and alpha == 1:
        return product
    return xt.multiply(product, alpha)


@operator
def linalg_gemm(
    A: Tensor,
    B: Tensor,
    C: Tensor,
    transpose_a: bool = False,
    transpose_b: bool = False,
    alpha: float = 1.0,
    beta: float = 1.0,
    axis: int = -2,
) -> Tensor:
    """As `linalg_gemm2`, plus `beta` times `C`."""
    product = linalg_gemm2(A, B, transpose_a, transpose_b, alpha, axis)
    return scaled_and_shifted(C, beta, product)


@operator
def linalg_potrf(A: Tensor) -> Tensor:
    """Return the lower Cholesky factor of positive definite matrices."""
    return xt.linalg.cholesky(A)


def _transposed(x: Tensor, is_asked: bool) -> Tensor:
    return xt.swapaxes(x, -1, -2) if is_asked and rank(x) > 1 else x


def _check_dense(forward_stype: str | None) -> None:
    if forward_stype not in (None, "default"):
        raise xt.UnsupportedError(
            f"a product cannot have stype {forward_stype!r}; convert it with xt.sparse.from_dense"
        )
