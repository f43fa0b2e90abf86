"""Least squares, triangular systems, and the exponential and the root of a matrix."""

from __future__ import annotations

import math
from typing import Generic, NamedTuple

from crosstensor._base import dtypes
from crosstensor._base.dtypes import INEXACT, real_part
from crosstensor._base.errors import ShapeError
from crosstensor._base.pickling import in_types
from crosstensor._base.shape import differ
from crosstensor._base.typing import Tensor, TensorT
from crosstensor._calls.call import Call, Plan
from crosstensor._calls.dimensions import static_part
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.operands import TENSOR, Operand
from crosstensor._calls.options import choice
from crosstensor._calls.results import blank
from crosstensor._calls.signatures import SHAPES
from crosstensor._functions import statistical
from crosstensor._functions.decompositions import eigh, svdvals
from crosstensor._functions.elementwise.arithmetic import conj, multiply, real, subtract
from crosstensor._functions.matrices import check_finite, matrices, matrix_error, needs_check
from crosstensor._functions.products import matmul
from crosstensor._functions.searching import count_nonzero
from crosstensor._functions.shaping import broadcast_to, common_dims
from crosstensor._functions.solving import pinv, significance
from crosstensor._kernels import terms as t
from crosstensor._kernels.terms import Term

_MOST_SKEW = 1e-3
"""How far from Hermitian a matrix may be. That leaves room for a finite difference."""
_FORMS = ("n", "t", "c")
"""A matrix as it is, transposed, or transposed and conjugated. SciPy also numbers them."""

_ORDERS = 3
"""Up to which order the derivatives of `sqrtm` are right."""


@in_types
class LeastSquares(NamedTuple, Generic[TensorT]):
    solution: TensorT
    residuals: TensorT
    rank: TensorT
    singular_values: TensorT


def lstsq(a: TensorT, b: Tensor, /, rcond: float | None = None) -> LeastSquares[TensorT]:
    """Find the shortest x among those that bring `matmul(a, x)` nearest to `b`.

    Args:
        a: Matrices of any shape and rank.
        b: A vector, or matrices whose leading axes broadcast with those of `a`.
        rcond: As `rtol` in `matrix_rank`.

    Returns:
        The solution; for each column of `b`, the squared distance that is left, or nothing if `a`
        has no more rows than columns; the rank of `a`; and its singular values.

    >>> xt.linalg.lstsq(xt.asarray([[0, 1], [1, 1], [2, 1]]), xt.asarray([1, 3, 5])).solution
    array([2., 1.])
    """
    return _lstsq("lstsq", a, b, rcond)


@planned(TENSOR, TENSOR, reads=SHAPES)
def _lstsq(call: Call, a: Operand, b: Operand, rcond: float | None) -> Plan:
    functions = call.functions
    dtype = call.promote(INEXACT, a, b)
    call.cast(dtypes.working_dtype(dtype), a, b)
    matrices(call, a)
    _check_rows(a, b, a.dims[-2])
    rows, columns = a.dims[-2:]
    is_vector = b.rank == 1
    is_empty = a.is_empty
    significant = significance(call, a)
    rtol = rcond
    if rcond is not None and rcond < 0:  # That asks for the precision of the dtype.
        rtol = dtypes.float_format(real_part(a.dtype))[0]

    def residuals_of(a: Tensor, x: Tensor, b: Tensor) -> Tensor:
        """Only a matrix with more rows than columns has any."""
        if rows is not None and columns is not None and rows <= columns:
            return blank(call.adapter, x, [*functions.dims(x)[:-2], 0], real_part(dtype))
        misses = subtract(matmul(a, x), b)
        residuals = statistical.sum(real(multiply(misses, conj(misses))), axis=-2)
        if rows is not None and columns is not None:
            return residuals
        *_, height, width = functions.dims(a)
        at_least_zero = call.adapter.layers.at_least_zero
        one_if_tall = at_least_zero(height - width) - at_least_zero(height - width - 1)
        axis = len(functions.dims(x)) - 2
        return functions.slice(residuals, axis, 0, one_if_tall * functions.dims(b)[-1])

    def plan(a: Tensor, b: Tensor) -> LeastSquares[Tensor]:
        if is_vector:
            b = functions.expand_dims(b, 1)
        x = matmul(pinv(a, rtol=rtol), b)
        values = svdvals(a)
        residuals = residuals_of(a, x, b)
        rank = count_nonzero(values if is_empty else significant(values, rtol), axis=-1)
        if is_vector:
            x = functions.squeeze(x, (len(functions.dims(x)) - 1,))
        return LeastSquares(
            functions.cast(x, dtype),
            functions.cast(residuals, real_part(dtype)),
            rank,
            functions.cast(values, real_part(dtype)),
        )

    return plan


def solve_triangular(
    a: TensorT,
    b: Tensor,
    /,
    trans: int | str = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
) -> TensorT:
    """As `solve`, with one triangle of `a`. A zero on its diagonal raises NumPy's `LinAlgError`.

    Args:
        a: Square matrices, of which the other triangle is not read.
        b: A vector, or matrices whose leading axes broadcast with those of `a`.
        trans: 0 or "N" for `a` itself, 1 or "T" for its transpose, 2 or "C" for its adjoint.
        lower: Whether to read the lower triangle, and not the upper one.
        unit_diagonal: Whether to take the diagonal for ones.

    >>> xt.linalg.solve_triangular(xt.asarray([[2, 0], [1, 4]]), xt.asarray([2, 9]), lower=True)
    array([1., 2.])
    """
    return _solve_triangular("solve_triangular", a, b, trans, lower, unit_diagonal)


@planned(TENSOR, TENSOR, reads=SHAPES)
def _solve_triangular(
    call: Call, a: Operand, b: Operand, trans: int | str, lower: bool, unit_diagonal: bool
) -> Plan:
    adapter = call.adapter
    functions = call.functions
    dtype = call.promote(INEXACT, a, b)
    matrices(call, a, square=True)
    _check_rows(a, b, a.dims[-1])
    form = _FORMS[trans] if trans in (0, 1, 2) else choice("trans", trans, _FORMS)
    is_transposed = form != "n"
    is_lower = not lower if is_transposed else bool(lower)

    is_vector = b.rank == 1
    right_side = [*b.lengths, 1] if is_vector else b.lengths
    batch = common_dims(adapter, [a.lengths[:-2], right_side[:-2]])
    matrix_shape = [*batch, *a.lengths[-2:]]
    shape = [*batch, *right_side[-2:]]
    kernel = call.kernel("solve_triangular", dtype)
    if static_part(shape).size == 0:
        return call.blank(b, shape[:-1] if is_vector else shape)

    @call.fused
    def solved(a: Tensor, b: Tensor) -> Tensor:
        offset = 1 if unit_diagonal else 0
        a = functions.tril(a, -offset) if lower else functions.triu(a, offset)
        if unit_diagonal:
            a = functions.add(a, functions.identity_like(a))
        if is_transposed:
            a = functions.moveaxis(a, -1, -2)
        if form == "c":
            a = functions.conjugated(a)
        if is_vector:
            b = functions.expand_dims(b, 1)
        x = kernel(broadcast_to(a, matrix_shape), broadcast_to(b, shape), is_lower)
        return functions.squeeze(x, (len(batch) + 1,)) if is_vector else x

    def plan(a: Tensor, b: Tensor) -> Tensor:
        known = functions.host_values(a)
        is_regular = unit_diagonal or (known is not None and known.diagonal(0, -2, -1).all())
        if not is_regular and needs_check(adapter, a):
            is_diagonal = Term(functions, functions.identity_like(a)) != 0
            is_wrong = is_diagonal & (Term(functions, a) == 0)
            message = "this matrix has a zero on its diagonal; use xt.linalg.lstsq"
            functions.refuse_if(is_wrong.tensor, matrix_error(message))
        return solved(a, b)

    return plan


def _check_rows(a: Operand, b: Operand, rows: int | None) -> None:
    if not b.dims or differ(rows, b.dims[0 if b.rank == 1 else -2]):
        raise ShapeError(
            f"cannot solve shape {a.dims} for {b.dims}; give one row for each equation"
        )


def expm(x: TensorT, /) -> TensorT:
    """Return the exponential of square matrices. One with NaN or an infinity gives NaN.

    >>> xt.linalg.expm(xt.asarray([[0, 2], [0, 0]]))
    array([[1., 2.],
           [0., 1.]])
    """
    return _expm("expm", x)


@planned(TENSOR, reads=SHAPES)
def _expm(call: Call, x: Operand) -> Plan:
    kernel = call.kernel("expm", matrices(call, x, square=True))
    return call.functions.copy if x.is_empty else call.quiet(kernel)


def sqrtm(x: TensorT, /) -> TensorT:
    """Return the positive semidefinite root of Hermitian matrices, such as covariances.

    A matrix that is clearly not Hermitian, or has a clearly negative eigenvalue, raises NumPy's
    `LinAlgError`. Where its values cannot be seen, it gives NaN.

    >>> xt.linalg.sqrtm(xt.asarray([[5, 4], [4, 5]]))
    array([[2., 1.],
           [1., 2.]])
    """
    return _sqrtm("sqrtm", x)


@planned(TENSOR, reads=SHAPES)
def _sqrtm(call: Call, x: Operand) -> Plan:
    """Take the roots of the eigenvalues.

    The derivatives of eigenvectors fail at equal eigenvalues, so the decomposition is a constant,
    and steps of Newton's method bring the derivatives back.
    """
    adapter = call.adapter
    functions = call.functions
    dtype = matrices(call, x, square=True)
    if x.is_empty:
        return functions.copy
    slack = math.sqrt(dtypes.float_format(real_part(dtype))[0])
    working = dtypes.working_dtype(dtype)
    rows = len(x.dims) - 2

    def term(tensor: Tensor) -> Term:
        return Term(functions, tensor)

    def product(first: Tensor, second: Tensor, third: Tensor) -> Term:
        return term(matmul(matmul(first, second), third))

    def greatest(x: Term) -> Term:
        return term(functions.max(x.tensor, (rows, rows + 1), True))

    def plan(x: Tensor) -> Tensor:
        check_finite("sqrtm", adapter, x)
        given = term(x).cast(working)
        hermitian = (given + term(functions.adjoint(given.tensor))) * 0.5
        constant = t.call("detach", hermitian)
        values, vectors = [functions.detach(each) for each in eigh(constant.tensor)]
        inverse = functions.adjoint(vectors)
        eigenvalues = term(functions.expand_dims(values, rows))

        size = greatest(abs(eigenvalues))
        is_negative = greatest(-eigenvalues) > size * slack
        is_skew = greatest(abs(t.call("detach", given) - constant)) > size * max(slack, _MOST_SKEW)
        is_unfit = is_negative | is_skew
        message = "this matrix has no Hermitian root; give one that is positive semidefinite"
        checked = functions.unless(is_unfit.tensor, matrix_error(message), eigenvalues.tensor)

        roots = t.sqrt(t.maximum(term(checked), 0)).cast(working)
        root = term(matmul((term(vectors) * roots).tensor, inverse))
        sums = roots + term(functions.moveaxis(roots.tensor, -1, -2))
        # Each of Newton's steps adds nothing to the value, and one order to the derivatives.
        for _ in range(_ORDERS if adapter.tracing.carries_gradient(x) else 0):
            miss = hermitian - term(matmul(root.tensor, root.tensor))
            in_eigenbasis = product(inverse, (miss - t.call("detach", miss)).tensor, vectors)
            step = in_eigenbasis / t.where(sums == 0, 1, sums) * (sums != 0).cast(working)
            root = root + product(vectors, step.tensor, inverse)
        return t.where(is_unfit, math.nan, root).cast(dtype).tensor

    return plan
