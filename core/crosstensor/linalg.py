"""The standard's linear algebra. The last two axes hold the matrices, and the others a stack."""

from crosstensor._compilers import exempt_from_rewriting
from crosstensor._functions.decompositions import (
    cholesky,
    eig,
    eigh,
    eigvals,
    eigvalsh,
    qr,
    svd,
    svdvals,
)
from crosstensor._functions.norms import diagonal, matrix_norm, trace, vector_norm
from crosstensor._functions.products import (
    cross,
    matmul,
    matrix_transpose,
    outer,
    tensordot,
    vecdot,
)
from crosstensor._functions.solving import det, inv, matrix_power, matrix_rank, pinv, slogdet, solve

__all__ = [
    "cholesky",
    "cross",
    "det",
    "diagonal",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "inv",
    "matmul",
    "matrix_norm",
    "matrix_power",
    "matrix_rank",
    "matrix_transpose",
    "outer",
    "pinv",
    "qr",
    "slogdet",
    "solve",
    "svd",
    "svdvals",
    "tensordot",
    "trace",
    "vecdot",
    "vector_norm",
]


exempt_from_rewriting(globals().values())
