"""Telling whether tensors are equal, or nearly. The answers are tensors, so that they compile."""

from __future__ import annotations

from crosstensor._base import dtypes
from crosstensor._base.dtypes import INEXACT
from crosstensor._base.shape import differ
from crosstensor._base.typing import Tensor, TensorT
from crosstensor._calls.call import Call, Plan, check_broadcast, check_reach
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.operands import NUMBER, TENSOR, Operand
from crosstensor._calls.signatures import SHAPES
from crosstensor._functions import statistical
from crosstensor._functions.elementwise.logic import equal, isnan, logical_and, logical_or
from crosstensor._functions.elementwise.mixed import on_pairs
from crosstensor._kernels import terms as t
from crosstensor._kernels.formulas.pairs import Pair
from crosstensor._kernels.terms import Term


def isclose(
    a: TensorT | complex,
    b: Tensor | complex,
    /,
    rtol: float = 1e-5,
    atol: float = 1e-8,
    equal_nan: bool = False,
) -> TensorT:
    """Tell where `abs(a - b)` is at most `atol + rtol * abs(b)`. An infinity is close to itself.

    >>> xt.isclose(xt.asarray([1.0, 1.1, np.inf]), xt.asarray([1.000001, 1.0, np.inf]))
    array([ True, False,  True])
    """
    return _isclose("isclose", a, b, rtol, atol, equal_nan)


@planned(NUMBER, NUMBER)
def _isclose(call: Call, a: Operand, b: Operand, rtol: float, atol: float, equal_nan: bool) -> Plan:
    functions = call.functions
    rank = check_broadcast(a, b)
    check_reach(call, a.static, b.static)
    rtol, atol = float(rtol), float(atol)
    if call.lacks_digits(a, b):

        def are_close(x: Pair, y: Pair) -> Term:
            return (abs(x - y) <= abs(y.high) * rtol + atol) & t.isfinite(y.high)

        return on_pairs(call, are_close, a, b)

    if any([(x.kind or x.dtype.kind) in INEXACT for x in (a, b)]):
        dtype = call.common_dtype(INEXACT, a, b)
    else:  # Integers need the digits of the widest float.
        dtype = call.adapter.inventory.nearest(dtypes.float64)
    call.cast(dtype, a, b)
    call.numbers_as_tensors(dtype, a, b)
    working = dtypes.working_dtype(dtype)

    def plan(a: Tensor, b: Tensor) -> Tensor:
        x = Term(functions, functions.detach(a)).cast(working)
        y = Term(functions, functions.detach(b)).cast(working)
        is_near = (abs(x - y) <= abs(y) * rtol + atol) & t.isfinite(y)
        is_close = is_near | (x == y)  # An infinity is close to itself alone.
        if equal_nan:
            is_close = is_close | (t.isnan(x) & t.isnan(y))
        return is_close.tensor

    return call.never_scalar(call.quiet(call.fused(plan)), rank)


def allclose(
    a: TensorT | complex,
    b: Tensor | complex,
    /,
    rtol: float = 1e-5,
    atol: float = 1e-8,
    equal_nan: bool = False,
) -> TensorT:
    """Tell whether `isclose` holds everywhere.

    >>> bool(xt.allclose(xt.asarray([1.0, 2.0]), xt.asarray([1.0, 2.000001])))
    True
    """
    return statistical.all(_isclose("allclose", a, b, rtol, atol, equal_nan))


def array_equal(a1: TensorT, a2: Tensor, /, equal_nan: bool = False) -> TensorT:
    """Tell whether two tensors have the same shape and the same elements.

    >>> bool(xt.array_equal(xt.asarray([1, 1]), xt.asarray([1.0])))
    False
    """
    return _array_equal("array_equal", a1, a2, equal_nan)


@planned(TENSOR, TENSOR, reads=SHAPES)
def _array_equal(call: Call, a1: Operand, a2: Operand, equal_nan: bool) -> Plan:
    functions = call.functions
    pairs = list(zip(a1.dims, a2.dims, strict=False))
    if len(a1.dims) != len(a2.dims) or any([differ(m, n) for m, n in pairs]):
        return call.blank(a1, [], dtypes.bool_, False)
    unknown_axes = [axis for axis, pair in enumerate(pairs) if None in pair]

    def plan(x: Tensor, y: Tensor) -> Tensor:
        # Lengths that come at run time are compared then, and so is the part that both have.
        equal_lengths = []
        for axis in unknown_axes:
            m = functions.dims(x)[axis]
            n = functions.dims(y)[axis]
            zero = Term(functions, functions.sum(functions.positions(0, x).tensor, None, False))
            is_equal = functions.measure(m, zero) + zero == functions.measure(n, zero)
            equal_lengths.append(is_equal.tensor)
            x = functions.slice(x, axis, 0, n)
            y = functions.slice(y, axis, 0, m)
        same = equal(x, y)
        if equal_nan:
            same = logical_or(same, logical_and(isnan(x), isnan(y)))
        result = statistical.all(same)
        for each in equal_lengths:
            result = logical_and(result, each)
        return result

    return call.fused(plan)
