"""Linear algebra on the matrices in the last two axes."""

# ruff: noqa: N803

import crosstensor as xt
from crosstensor._base.typing import Tensor
from crosstensor.shims.mxnet_nd._conventions import never_scalar, operator
from crosstensor.shims.mxnet_nd._products import linalg_gemm2

__all__ = [
    "linalg_det", "linalg_extractdiag", "linalg_inverse", "linalg_makediag", "linalg_potri",
    "linalg_slogdet", "linalg_sumlogdiag", "linalg_syrk", "linalg_trmm", "linalg_trsm",
]  # fmt: skip


@operator
def linalg_syrk(A: Tensor, transpose: bool = False, alpha: float = 1.0) -> Tensor:
    """Multiply a matrix by its transpose, or with `transpose` the other way round."""
    return linalg_gemm2(A, A, transpose, not transpose, alpha)


@operator
def linalg_trmm(
    A: Tensor,
    B: Tensor,
    transpose: bool = False,
    rightside: bool = False,
    lower: bool = True,
    alpha: float = 1.0,
) -> Tensor:
    """Multiply `B` by a triangle of `A`."""
    triangle = xt.tril(A) if lower else xt.triu(A)
    if rightside:
        return linalg_gemm2(B, triangle, False, transpose, alpha)
    return linalg_gemm2(triangle, B, transpose, False, alpha)


@operator
def linalg_trsm(
    A: Tensor,
    B: Tensor,
    transpose: bool = False,
    rightside: bool = False,
    lower: bool = True,
    alpha: float = 1.0,
) -> Tensor:
    """Multiply `B` by the inverse of a triangle of `A`."""
    if rightside:
        solved = linalg_trsm(A, xt.matrix_transpose(B), not transpose, False, lower, alpha)
        return xt.matrix_transpose(solved)
    return xt.linalg.solve_triangular(A, xt.multiply(B, alpha), int(transpose), bool(lower))


@operator
def linalg_potri(A: Tensor) -> Tensor:
    """Invert a matrix, given its lower Cholesky factor."""
    return linalg_syrk(xt.linalg.inv(xt.tril(A)), True)


@operator
def linalg_inverse(A: Tensor) -> Tensor:
    """Invert a matrix."""
    return xt.linalg.inv(A)


@operator
def linalg_det(A: Tensor) -> Tensor:
    """Return the determinant."""
    return never_scalar(xt.linalg.det(A))


@operator
def linalg_slogdet(A: Tensor) -> list[Tensor]:
    """Return the sign of the determinant, and the logarithm of its magnitude."""
    return [never_scalar(part) for part in xt.linalg.slogdet(A)]


@operator
def linalg_sumlogdiag(A: Tensor) -> Tensor:
    """Sum the logarithms of the diagonal."""
    logs = xt.log(xt.linalg.diagonal(A))
    return never_scalar(xt.sum(logs, axis=-1))


@operator
def linalg_extractdiag(A: Tensor, offset: int = 0) -> Tensor:
    """Read a diagonal."""
    return xt.linalg.diagonal(A, offset=offset)


@operator
def linalg_makediag(A: Tensor, offset: int = 0) -> Tensor:
    """Make matrices that have the last axis on a diagonal, and else zeros."""
    # Padding puts each element in the column that it has in the matrix.
    of_batch = [(0, 0)] * (len(xt.shape(A)) - 1)
    of_last = (offset, 0) if offset > 0 else (0, -offset)
    columns = xt.pad(A, [*of_batch, of_last])
    on_diagonal = xt.eye(xt.shape(columns)[-1], k=offset, dtype=xt.bool, like=A)
    return xt.where(on_diagonal, xt.expand_dims(columns, -2), 0)
