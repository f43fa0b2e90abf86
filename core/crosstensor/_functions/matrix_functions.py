"""Least squares, triangular systems, and the exponential and the root of a matrix."""

from __future__ import annotations

import math
from typing import Generic, NamedTuple

from crosstensor._base import dtypes
from crosstensor._base.dtypes import INEXACT, real_part
from crosstensor._base.errors import ShapeError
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
from crosstensor._kernels.declarations import HALVES
from crosstensor._kernels.terms import Term

_MOST_SKEW = 1e-3
"""How far from Hermitian a matrix may be. That leaves room for a finite difference."""
_ORDERS = 3
"""Up to which order the derivatives of `sqrtm` are right."""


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
    functions, dtype, is_vector = call.functions, call.promote(INEXACT, a, b), b.rank == 1
    call.cast(dtypes.float32 if dtype.name in HALVES else dtype, a, b)
    matrices(call, a)
    _check_rows(a, b, a.dims[-2])
    rows, columns = a.dims[-2:]
    is_tall, is_empty = rows is None or columns is None or rows > columns, a.is_empty
    significant = significance(call, a)
    rtol = dtypes.float_format(real_part(a.dtype))[0] if rcond is not None and rcond < 0 else rcond

    def plan(a: Tensor, b: Tensor) -> LeastSquares[Tensor]:
        b = functions.expand_dims(b, 1) if is_vector else b
        x, values = matmul(pinv(a, rtol=rtol), b), svdvals(a)
        last = len(functions.dims(x)) - 1
        if is_tall:
            misses = subtract(matmul(a, x), b)
            residuals = statistical.sum(real(multiply(misses, conj(misses))), axis=-2)
            if None in (rows, columns):
                *_, height, width = functions.dims(a)
                above = call.adapter.layers.at_least_zero
                kept = above(height - width) - above(height - width - 1)
                residuals = functions.slice(residuals, last - 1, 0, kept * functions.dims(b)[-1])
        else:
            residuals = blank(call.adapter, x, [*functions.dims(x)[:-2], 0], real_part(dtype))
        rank = count_nonzero(values if is_empty else significant(values, rtol), axis=-1)
        x = functions.cast(functions.squeeze(x, (last,)) if is_vector else x, dtype)
        residuals, values = [functions.cast(each, real_part(dtype)) for each in (residuals, values)]
        return LeastSquares(x, residuals, rank, values)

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
    adapter, functions, dtype = call.adapter, call.functions, call.promote(INEXACT, a, b)
    matrices(call, a, square=True)
    _check_rows(a, b, a.dims[-1])
    form = "ntc"[trans] if trans in (0, 1, 2) else choice("trans", trans, ("n", "t", "c"))
    is_vector, is_lower = b.rank == 1, bool(lower) == (form == "n")
    one, other = a.lengths, [*b.lengths, 1] if is_vector else b.lengths
    batch = common_dims(adapter, [one[:-2], other[:-2]])
    kernel, shape = call.kernel("solve_triangular", dtype), [*batch, *other[-2:]]
    if static_part(shape).size == 0:
        return call.blank(b, shape[:-1] if is_vector else shape)

    @call.fused
    def solved(a: Tensor, b: Tensor) -> Tensor:
        gap = int(bool(unit_diagonal))
        a = functions.tril(a, -gap) if lower else functions.triu(a, gap)
        a = functions.add(a, functions.identity_like(a)) if unit_diagonal else a
        a = a if form == "n" else functions.moveaxis(a, -1, -2)
        a = broadcast_to(functions.conjugated(a) if form == "c" else a, [*batch, *one[-2:]])
        x = kernel(
            a, broadcast_to(functions.expand_dims(b, 1) if is_vector else b, shape), is_lower
        )
        return functions.squeeze(x, (len(batch) + 1,)) if is_vector else x

    def plan(a: Tensor, b: Tensor) -> Tensor:
        known = functions.host_values(a)
        is_regular = unit_diagonal or (known is not None and known.diagonal(0, -2, -1).all())
        if not is_regular and needs_check(adapter, a):
            is_diagonal = Term(functions, functions.identity_like(a)) != 0
            message = "this matrix has a zero on its diagonal; use xt.linalg.lstsq"
            is_wrong = is_diagonal & (Term(functions, a) == 0)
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
    adapter, functions, dtype = call.adapter, call.functions, matrices(call, x, square=True)
    slack = math.sqrt(dtypes.float_format(real_part(dtype))[0])
    working, rows = dtypes.float32 if dtype.name in HALVES else dtype, len(x.dims) - 2
    if x.is_empty:
        return functions.copy
    term: Plan = lambda tensor: Term(functions, tensor)
    product: Plan = lambda *factors: term(matmul(matmul(factors[0], factors[1]), factors[2]))
    greatest: Plan = lambda each: term(functions.max(each.tensor, (rows, rows + 1), True))

    def plan(x: Tensor) -> Tensor:
        check_finite("sqrtm", adapter, x)
        given = term(x).cast(working)
        square = (given + term(functions.adjoint(given.tensor))) * 0.5
        fixed = t.call("detach", square)
        values, vectors = [functions.detach(each) for each in eigh(fixed.tensor)]
        row, inverse = term(functions.expand_dims(values, rows)), functions.adjoint(vectors)
        size, skew = greatest(abs(row)), greatest(abs(t.call("detach", given) - fixed))
        is_unfit = (greatest(-row) > size * slack) | (skew > size * max(slack, _MOST_SKEW))
        message = "this matrix has no Hermitian root; give one that is positive semidefinite"
        row = term(functions.unless(is_unfit.tensor, matrix_error(message), row.tensor))
        roots = t.sqrt(t.maximum(row, 0)).cast(working)
        root = term(matmul((term(vectors) * roots).tensor, inverse))
        sums = roots + term(functions.moveaxis(roots.tensor, -1, -2))
        # Each of Newton's steps adds nothing to the value, and one order to the derivatives.
        for _ in range(_ORDERS if adapter.tracing.carries_gradient(x) else 0):
            miss = square - term(matmul(root.tensor, root.tensor))
            turned = product(inverse, (miss - t.call("detach", miss)).tensor, vectors)
            step = turned / t.where(sums == 0, 1, sums) * (sums != 0).cast(working)
            root = root + product(vectors, step.tensor, inverse)
        return t.where(is_unfit, math.nan, root).cast(dtype).tensor

    return plan
