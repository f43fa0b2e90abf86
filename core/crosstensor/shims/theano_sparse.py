"""`theano.sparse`, on each backend's own sparse tensors.

>>> from crosstensor.shims import theano_sparse as S
>>> S.dot(S.csr_from_dense(xt.asarray([[0, 2], [7, 0]])), xt.asarray([1, 10]))
array([20,  7])
"""

from typing import TYPE_CHECKING

import crosstensor as xt
from crosstensor._base.compilers import exempt_from_rewriting
from crosstensor._base.typing import Tensor
from crosstensor._runtime.owners import adapter_of
from crosstensor.shims._missing import lookup

__all__ = [
    "csc_from_dense",
    "csr_from_dense",
    "dense_from_sparse",
    "dot",
    "structured_dot",
    "transpose",
]

_SOURCE = "_crosstensor_dense_source"


def dense_from_sparse(x: Tensor) -> Tensor:
    """Return a sparse matrix as a dense one."""
    return xt.to_dense(x)


def csr_from_dense(x: Tensor) -> Tensor:
    """Store a matrix by rows, or in its usual format on a backend without CSR.

    A vector becomes a row, and a scalar a 1 x 1 matrix.
    """
    return _from_dense(x, "csr")


def csc_from_dense(x: Tensor) -> Tensor:
    """As `csr_from_dense`, by columns."""
    return _from_dense(x, "csc")


def transpose(x: Tensor) -> Tensor:
    """Exchange the axes of a sparse matrix."""
    source = _source_of(x)
    result = xt.swapaxes(x, 0, 1)
    if source is None:
        return result
    return _with_source(result, xt.swapaxes(source, 0, 1))


def dot(x: Tensor, y: Tensor) -> Tensor:
    """Multiply two operands, at least one of them sparse. The result is dense.

    Of two sparse operands, the second is densified. A gradient reaches every element of a dense
    matrix that an operand was made from, its zeros too.
    """
    x_source = _source_of(x)
    y_source = _source_of(y)
    if x_source is None and y_source is None:
        return _product(x, y)

    # Only the dense form has zeros for a gradient to reach.
    if x_source is not None:
        x = x_source
    if y_source is not None:
        y = y_source
    if xt.is_sparse(x) or xt.is_sparse(y):
        return _product(x, y)
    return xt.matmul(x, y)


def _product(x: Tensor, y: Tensor) -> Tensor:
    if not xt.is_sparse(x) and not xt.is_sparse(y):
        raise TypeError("neither operand is sparse; multiply dense tensors with xt.matmul")
    if xt.is_sparse(x):
        y = xt.to_dense(y)
    return xt.sparse.matmul(x, y)


def structured_dot(x: Tensor, y: Tensor) -> Tensor:
    """As `dot`, but the product of two sparse matrices is sparse.

    A gradient reaches only the stored entries.
    """
    product = _product(x, y)
    if xt.is_sparse(x) and xt.is_sparse(y):
        return _from_dense(product, "csr")
    return product


def _from_dense(x: Tensor, format: str) -> Tensor:
    if xt.is_sparse(x):
        return x
    dims = xt.shape(x)
    if len(dims) > 2:
        raise TypeError(f"a sparse matrix cannot have rank {len(dims)}; use xt.sparse.from_dense")
    leading_ones = (1,) * (2 - len(dims))
    matrix = xt.reshape(x, (*leading_ones, *dims))
    try:
        result = xt.sparse.from_dense(matrix, format)
    except xt.ConversionError:
        # The backend lacks the format. If the cause is another, this call raises it again.
        result = xt.sparse.from_dense(matrix)
    tensor = xt.unwrap(matrix)
    if adapter_of(tensor).tracing.carries_gradient(tensor):
        return _with_source(result, xt.asarray(matrix, like=matrix, copy=True))
    return result


def _with_source(x: Tensor, dense: Tensor) -> Tensor:
    """Remember the dense form of a sparse matrix, through whose zeros a gradient can flow."""
    setattr(xt.unwrap(x), _SOURCE, dense)
    return x


def _source_of(x: Tensor) -> Tensor | None:
    return getattr(xt.unwrap(x), _SOURCE, None)


if not TYPE_CHECKING:
    __getattr__ = lookup(__name__, __all__)


exempt_from_rewriting(list(globals().values()))
