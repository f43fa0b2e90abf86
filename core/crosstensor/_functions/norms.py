"""Norms, diagonals and traces."""

import math

from crosstensor._base.dtypes import INEXACT
from crosstensor._base.errors import a_type
from crosstensor._base.typing import DTypeLike, Tensor, TensorT
from crosstensor._calls.call import Call, Plan
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.numbers import number_kind
from crosstensor._calls.operands import TENSOR, Operand
from crosstensor._calls.options import choice
from crosstensor._calls.results import as_tensor
from crosstensor._calls.signatures import EMPTINESS
from crosstensor._functions.composing import diagonal
from crosstensor._functions.decompositions import svdvals
from crosstensor._functions.matrices import matrices
from crosstensor._functions.shaping import expand_dims
from crosstensor._functions.statistical import AxisLike, reducing, sum


def vector_norm(
    x: TensorT, /, *, axis: AxisLike = None, keepdims: bool = False, ord: float = 2
) -> TensorT:
    """Return `sum(abs(x) ** ord) ** (1 / ord)` over some axes, by default all.

    An order of inf or -inf gives the greatest or least magnitude, and 0 the count of non-zeros.

    >>> xt.linalg.vector_norm(xt.asarray([3, -4]))
    array(5.)
    """
    return _vector_norm("vector_norm", x, axis, keepdims, ord)


@planned(TENSOR, reads=EMPTINESS)
def _vector_norm(call: Call, x: Operand, axis: AxisLike, keepdims: bool, order: float) -> Plan:
    return _norm_over(call, x, axis, keepdims, order)


def _norm_over(call: Call, x: Operand, axis: AxisLike, keepdims: bool, order: float) -> Plan:
    dtype = call.promote(INEXACT, x)
    if number_kind(order) not in ("int", "float"):
        raise TypeError(f"the order of a vector norm cannot be {a_type(order)}; give a number")
    if dtype.kind == "complex":
        size = call.functions.abs
        return lambda x: vector_norm(as_tensor(size(x)), axis=axis, keepdims=keepdims, ord=order)
    of_nothing = math.inf if order < 0 else 0
    return reducing(call, "vector_norm", x, axis, keepdims, of_nothing, float(order))


def matrix_norm(
    x: TensorT, /, *, keepdims: bool = False, ord: float | str | None = "fro"
) -> TensorT:
    """Return a norm of each matrix.

    "fro" is that of all elements, and "nuc" the sum of the singular values. 1, 2 and inf are the
    greatest column sum, singular value and row sum; -1, -2 and -inf are the least.

    >>> xt.linalg.matrix_norm(xt.asarray([[1, -2], [3, 4]]), ord=1)
    array(6.)
    """
    return _matrix_norm("matrix_norm", x, keepdims, ord)


@planned(TENSOR, reads=EMPTINESS)
def _matrix_norm(call: Call, x: Operand, keepdims: bool, order: float | str | None) -> Plan:
    matrices(call, x)
    if order is None or isinstance(order, str):
        order = choice("ord", "fro" if order is None else order, ("fro", "nuc"))
    elif order not in (1, -1, 2, -2, math.inf, -math.inf):
        raise ValueError(
            f"matrices have no norm of order {order!r:.64}; "
            'use "fro", "nuc", or 1, 2 or inf of either sign'
        )
    if order == "fro":
        return _norm_over(call, x, (-2, -1), keepdims, 2)
    if keepdims:
        return lambda x: expand_dims(_norm_of_matrices(x, order), (-2, -1))
    return lambda x: _norm_of_matrices(x, order)


def _norm_of_matrices(x: Tensor, order: float | str) -> Tensor:
    if isinstance(order, str):  # The nuclear norm.
        return sum(svdvals(x), axis=-1)
    if abs(order) == 2:
        sizes = svdvals(x)
    elif abs(order) == 1:
        sizes = vector_norm(x, axis=-2, ord=1)
    else:
        sizes = vector_norm(x, axis=-1, ord=1)
    # A positive order takes the greatest size, and a negative one the least.
    return vector_norm(sizes, axis=-1, ord=math.copysign(math.inf, order))


def trace(x: TensorT, /, *, offset: int = 0, dtype: DTypeLike = None) -> TensorT:
    """Sum a diagonal of each matrix. The dtype is that of `sum`.

    >>> xt.linalg.trace(xt.asarray([[1, 2], [3, 4]]))
    array(5)
    """
    return sum(diagonal(x, offset=offset), axis=-1, dtype=dtype)
