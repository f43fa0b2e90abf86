"""The rules that the elementwise functions share. Each runs the kernel of its function's name."""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import zip_longest
from typing import Any

from crosstensor._base import dtypes
from crosstensor._base.compilers import is_interpreted
from crosstensor._base.dtypes import INTEGRAL, float32
from crosstensor._base.typing import HostArray, Tensor
from crosstensor._calls import doubles
from crosstensor._calls.call import Call, Plan, check_broadcast, check_reach
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.operands import COMPARED, MASK, NUMBER, TENSOR, TRUTH, Operand
from crosstensor._calls.overflow import OVERFLOWING, check_elementwise
from crosstensor._functions.elementwise.mixed import (
    ON_PAIRS,
    needs_more_digits,
    on_pairs,
    with_more_digits,
)
from crosstensor._kernels import terms as t
from crosstensor._kernels.terms import Term

# For each function with a rare right operand, the simpler kernel that serves all the others.
_WITHOUT_RARE_CASES = {
    "floor_divide": "quotient",
    "remainder": "modulo",
    "bitwise_left_shift": "shift_left",
    "bitwise_right_shift": "shift_right",
}
_MIRRORED = {
    "equal": "equal",
    "not_equal": "not_equal",
    "less": "greater",
    "less_equal": "greater_equal",
    "greater": "less",
    "greater_equal": "less_equal",
}
"""The comparison that gives the same answer with its operands exchanged."""

_ARITHMETIC = ("add", "subtract", "multiply", "divide")


@planned(TENSOR)
def unary(call: Call, x: Operand) -> Plan:
    if call.name in ON_PAIRS and call.lacks_digits(x):
        return on_pairs(call, ON_PAIRS[call.name], x)
    dtype = call.promote(call.functions.kinds(call.name), x)
    return call.never_scalar(call.kernel(call.name, dtype), x.rank)


@planned(NUMBER, NUMBER)
def binary(call: Call, x1: Operand, x2: Operand) -> Plan:
    return combining(call, call.name, x1, x2)


@planned(MASK)
def unary_logic(call: Call, x: Operand) -> Plan:
    return call.never_scalar(call.kernel(call.name, call.promote({"bool"}, x)), x.rank)


@planned(TRUTH, TRUTH)
def binary_logic(call: Call, x1: Operand, x2: Operand) -> Plan:
    for x in (x1, x2):
        if x.kind is not None:  # Of a number, only its truth counts.
            x.kind = "bool"
    return combining(call, call.name, x1, x2)


@planned(COMPARED, COMPARED)
def comparison(call: Call, x1: Operand, x2: Operand) -> Plan:
    """Plan a comparison, which is exact even where no dtype holds both operands."""
    name = call.name
    for x, other in ((x1, x2), (x2, x1)):
        holds_integers = x.is_tensor and x.dtype.kind in INTEGRAL
        if holds_integers and other.cls is int:
            return _comparing_with_int(call, x, other, combining(call, name, x1, x2))
        if holds_integers and other.kind == "float" and not (x.is_weak or is_interpreted()):
            return _comparing_with_float(name, is_number_first=other is x1)
        if holds_integers and other.is_tensor and other.owner is not call.adapter:
            check_broadcast(x1, x2)
            return _comparing_with_doubles(name, are_doubles_first=other is x1)
        is_across_signs = x.dtype.kind == "int" and other.dtype.kind == "uint"
        if is_across_signs and other.dtype.bits >= call.functions.index_dtype().bits:
            return call.never_scalar(_across_signs(call, x, other), check_broadcast(x1, x2))
    return combining(call, name, x1, x2)


@planned(NUMBER, NUMBER)
def division(call: Call, x1: Operand, x2: Operand) -> Plan:
    """Plan an integer division. Of the Python ints, only the divisors 0 and -1 need care."""
    return _unless_rare(call, x1, x2, lambda n: n == 0 or n == -1)


@planned(NUMBER, NUMBER)
def shift(call: Call, x1: Operand, x2: Operand) -> Plan:
    """Plan a shift. Of the Python ints, only the counts outside the dtype's width need care."""
    bits = x1.dtype.bits
    return _unless_rare(call, x1, x2, lambda n: not 0 <= n < bits)


def combining(call: Call, name: str, x1: Operand, x2: Operand) -> Plan:
    """Plan a kernel of two operands that broadcast, one of which may be a number."""
    dtype = call.common_dtype(call.functions.kinds(name), x1, x2)
    rank = check_broadcast(x1, x2)
    check_reach(call, x1.static, x2.static)
    if needs_more_digits(name, dtype, x1, x2):
        return call.never_scalar(with_more_digits(call, name, dtype, x1, x2), rank)
    call.cast(dtype, x1, x2)
    if call.is_narrowed and name in OVERFLOWING:
        return _unless_wrapped(name, call.kernel(name, dtype))
    if x1.kind is None and x2.kind is None:
        kernel = call.kernel(name, dtype)
        if name in _ARITHMETIC and dtype is float32:
            kernel = _with_exact_gradients(call, kernel)
        return call.never_scalar(kernel, rank)
    number = x2 if x1.kind is None else x1
    direct = call.number_kernel(name, dtype, number)
    fit = call.fitter(dtype, number)
    kernel = call.kernel(name, dtype)
    scalar = call.functions.scalar
    plan: Plan
    if direct is not None and number is x2:
        plan = lambda x, n: direct(x, fit(n))
    elif direct is not None:
        plan = lambda n, x: direct(fit(n), x)
    elif number is x2:
        plan = lambda x, n: kernel(x, scalar(fit(n), dtype, x))
    else:
        plan = lambda n, x: kernel(scalar(fit(n), dtype, x), x)
    return call.never_scalar(plan, rank)


def _with_exact_gradients(call: Call, kernel: Plan) -> Plan:
    """Broadcast the operands here, if the framework would add up their gradients term by term.

    Over millions of rows, such a sum in float32 loses its digits.
    """
    functions = call.functions
    is_at_risk = functions.sums_gradients_in_sequence
    if is_at_risk is None:
        return kernel
    static_shape = call.shape_reader

    def plan(x1: Tensor, x2: Tensor) -> Tensor:
        if not is_at_risk(x1, x2):
            return kernel(x1, x2)
        first = static_shape(x1)
        second = static_shape(x2)
        if first == second or not first or not second or None in first or None in second:
            return kernel(x1, x2)
        from_the_end = zip_longest(first[::-1], second[::-1], fillvalue=1)
        shape = [n if m == 1 else m for m, n in from_the_end][::-1]
        return kernel(*[functions.spread_for_gradient(x, shape) for x in (x1, x2)])

    return plan


def _unless_wrapped(name: str, kernel: Plan) -> Plan:
    def plan(x1: Tensor, x2: Tensor) -> Tensor:
        result = kernel(x1, x2)
        check_elementwise(name, result, [x1, x2])
        return result

    return plan


def _unless_rare(call: Call, x1: Operand, x2: Operand, is_rare: Callable[[int], bool]) -> Plan:
    careful = combining(call, call.name, x1, x2)
    if x2.cls is not int or x1.dtype.kind not in INTEGRAL:
        return careful
    if call.functions.is_native(call.name, x1.dtype):
        return careful
    quick = combining(call, _WITHOUT_RARE_CASES[call.name], x1, x2)
    return lambda x, n: careful(x, n) if is_rare(n) else quick(x, n)


def _comparing_with_int(call: Call, x: Operand, number: Operand, within_range: Plan) -> Plan:
    """An int beyond the tensor's dtype compares as an infinity does."""
    name = call.name
    least, greatest = dtypes.integer_range(x.dtype)
    is_number_first = number.place == 0

    def plan(x1: Any, x2: Any) -> Tensor:
        n = x1 if is_number_first else x2
        if least <= n <= greatest:
            return within_range(x1, x2)
        infinity = math.inf if n > 0 else -math.inf
        return binary(name, infinity, x2) if is_number_first else binary(name, x1, infinity)

    return plan


def _comparing_with_float(name: str, *, is_number_first: bool) -> Plan:
    """Compare integers with the int that gives the same answers: `x < 2.5` is `x < 3`."""
    if is_number_first:
        mirrored = _comparing_with_float(_MIRRORED[name], is_number_first=False)
        return lambda number, x: mirrored(x, number)
    rounded = math.ceil if name in ("less", "greater_equal") else math.floor
    is_equality = name in ("equal", "not_equal")

    def plan(x: Tensor, number: Any) -> Tensor:
        number = float(number)
        if math.isinf(number):
            return binary(name, x, number)
        if math.isnan(number) or (is_equality and not number.is_integer()):
            return binary(name, x, math.nan)  # No integer equals it, as none equals NaN.
        return comparison(name, x, rounded(number))

    return plan


def _comparing_with_doubles(name: str, *, are_doubles_first: bool) -> Plan:
    """Compare integers with doubles on the host: `x < high + low` is `x - high < low`."""
    if are_doubles_first:
        mirrored = _comparing_with_doubles(_MIRRORED[name], are_doubles_first=False)
        return lambda floats, x: mirrored(x, floats)

    def plan(x: Tensor, floats: HostArray) -> Tensor:
        high, low = doubles.in_two(floats)
        if not low.any():
            return comparison(name, x, high)
        return comparison(name, binary("subtract", x, high), low)

    return plan


def _across_signs(call: Call, signed: Operand, unsigned: Operand) -> Plan:
    """Compare as unsigned. A pair with a negative element is replaced by 0 and 1."""
    functions = call.functions
    dtype = unsigned.dtype
    compare = call.kernel(call.name, dtype)

    def as_unsigned(signed: Tensor, unsigned: Tensor) -> tuple[Tensor, Tensor]:
        a = Term(functions, signed)
        b = Term(functions, unsigned)
        is_negative = a < 0
        return t.where(is_negative, 0, a.cast(dtype)).tensor, t.where(is_negative, 1, b).tensor

    if signed.place == 0:
        return lambda x1, x2: compare(*as_unsigned(x1, x2))
    return lambda x1, x2: compare(*as_unsigned(x2, x1)[::-1])
