"""The standard's linear algebra. The last two axes hold the matrices, and the others a stack."""

from typing import TYPE_CHECKING

from crosstensor._loading import on_first_use

if TYPE_CHECKING:
    from crosstensor._functions import *
    from crosstensor._functions.decompositions import *
    from crosstensor._functions.matrix_functions import *
    from crosstensor._functions.norms import *
    from crosstensor._functions.solving import *
else:
    __getattr__, __dir__ = on_first_use(
        __name__,
        [
            "_functions",
            "_functions.decompositions",
            "_functions.matrix_functions",
            "_functions.norms",
            "_functions.solving",
        ],
    )

__all__ = [
    "cholesky",
    "cross",
    "det",
    "diagonal",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "expm",
    "inv",
    "lstsq",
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
    "solve_triangular",
    "sqrtm",
    "svd",
    "svdvals",
    "tensordot",
    "trace",
    "vecdot",
    "vector_norm",
]
