"""Operators on two arrays, element by element. Comparisons give 0 and 1 in the operands' dtype."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

import crosstensor as xt
from crosstensor._base.typing import Tensor
from crosstensor.shims._arithmetic import in_dtype, truncated_divide
from crosstensor.shims._axes import leading, rank
from crosstensor.shims.mxnet_nd._conventions import beside, is_number, numeric, operator, same_shape

__all__ = [
    "ElementWiseSum", "add", "add_n", "broadcast_add", "broadcast_div", "broadcast_equal",
    "broadcast_greater", "broadcast_greater_equal", "broadcast_hypot", "broadcast_lesser",
    "broadcast_lesser_equal", "broadcast_logical_and", "broadcast_logical_or",
    "broadcast_logical_xor", "broadcast_maximum", "broadcast_minimum", "broadcast_minus",
    "broadcast_mod", "broadcast_mul", "broadcast_not_equal", "broadcast_plus", "broadcast_power",
    "broadcast_sub", "divide", "elemwise_add", "elemwise_div", "elemwise_mul", "elemwise_sub",
    "equal", "greater", "greater_equal", "lesser", "lesser_equal", "logical_and", "logical_or",
    "logical_xor", "maximum", "minimum", "modulo", "multiply", "not_equal", "power", "subtract",
    "true_divide", "where",
]  # fmt: skip

Binary = Callable[[Any, Any], Tensor]


@operator
def add(lhs: Tensor, rhs: Tensor) -> Tensor:
    """Add arrays that broadcast, or an array and a number."""
    return _compute(xt.add, lhs, rhs)


@operator
def subtract(lhs: Tensor, rhs: Tensor) -> Tensor:
    """Subtract `rhs` from `lhs`."""
    return _compute(xt.subtract, lhs, rhs)


@operator
def multiply(lhs: Tensor, rhs: Tensor) -> Tensor:
    """Multiply `lhs` by `rhs`."""
    return _compute(xt.multiply, lhs, rhs)


@operator
def divide(lhs: Tensor, rhs: Tensor) -> Tensor:
    """Divide `lhs` by `rhs`. Integer arrays are rounded towards zero."""
    if is_number(lhs) and is_number(rhs):
        return lhs / rhs
    return _compute(_quotient, lhs, rhs)


@operator
def power(base: Tensor, exp: Tensor) -> Tensor:
    """Raise `base` to the power `exp`."""
    return _compute(xt.pow, base, exp)


@operator
def broadcast_power(lhs: Tensor, rhs: Tensor) -> Tensor:
    """Raise `lhs` to the power `rhs`."""
    return _compute(xt.pow, lhs, rhs)


@operator
def broadcast_mod(lhs: Tensor, rhs: Tensor) -> Tensor:
    """Return the remainder, with the sign of `rhs`. That of a division by zero is 0."""
    return _compute(_remainder, lhs, rhs)


@operator
def broadcast_hypot(lhs: Tensor, rhs: Tensor) -> Tensor:
    """Return the length of the hypotenuse."""
    return _compute(_hypotenuse, lhs, rhs)


@operator
def maximum(lhs: Tensor, rhs: Tensor) -> Tensor:
    """Return the greater of each two elements."""
    return _compute(xt.maximum, lhs, rhs)


@operator
def minimum(lhs: Tensor, rhs: Tensor) -> Tensor:
    """Return the lesser of each two elements."""
    return _compute(xt.minimum, lhs, rhs)


@operator
def equal(lhs: Tensor, rhs: Tensor) -> Tensor:
    """Return 1 where the operands are equal."""
    return _test(xt.equal, lhs, rhs)


@operator
def not_equal(lhs: Tensor, rhs: Tensor) -> Tensor:
    """Return 1 where the operands differ."""
    return _test(xt.not_equal, lhs, rhs)


@operator
def greater(lhs: Tensor, rhs: Tensor) -> Tensor:
    """Return 1 where `lhs` is greater than `rhs`."""
    return _test(xt.greater, lhs, rhs)


@operator
def greater_equal(lhs: Tensor, rhs: Tensor) -> Tensor:
    """Return 1 where `lhs` is at least `rhs`."""
    return _test(xt.greater_equal, lhs, rhs)


@operator
def lesser(lhs: Tensor, rhs: Tensor) -> Tensor:
    """Return 1 where `lhs` is less than `rhs`."""
    return _test(xt.less, lhs, rhs)


@operator
def lesser_equal(lhs: Tensor, rhs: Tensor) -> Tensor:
    """Return 1 where `lhs` is at most `rhs`."""
    return _test(xt.less_equal, lhs, rhs)


@operator
def logical_and(lhs: Tensor, rhs: Tensor) -> Tensor:
    """Return 1 where both operands are other than zero."""
    return _test(xt.logical_and, lhs, rhs)


@operator
def logical_or(lhs: Tensor, rhs: Tensor) -> Tensor:
    """Return 1 where either operand is other than zero."""
    return _test(xt.logical_or, lhs, rhs)


@operator
def logical_xor(lhs: Tensor, rhs: Tensor) -> Tensor:
    """Return 1 where just one operand is other than zero."""
    return _test(xt.logical_xor, lhs, rhs)


@operator
def elemwise_add(lhs: Tensor, rhs: Tensor) -> Tensor:
    """As `add`, for arrays of one shape."""
    same_shape(lhs, rhs)
    return add(lhs, rhs)


@operator
def elemwise_sub(lhs: Tensor, rhs: Tensor) -> Tensor:
    """As `subtract`, for arrays of one shape."""
    same_shape(lhs, rhs)
    return subtract(lhs, rhs)


@operator
def elemwise_mul(lhs: Tensor, rhs: Tensor) -> Tensor:
    """As `multiply`, for arrays of one shape."""
    same_shape(lhs, rhs)
    return multiply(lhs, rhs)


@operator
def elemwise_div(lhs: Tensor, rhs: Tensor) -> Tensor:
    """As `divide`, for arrays of one shape."""
    same_shape(lhs, rhs)
    return divide(lhs, rhs)


@operator
def add_n(*args: Tensor) -> Tensor:
    """Add any number of arrays of one shape."""
    if not args:
        raise TypeError("there is nothing to add; give at least one array")
    same_shape(*args)
    return functools.reduce(add, args)


@operator
def where(condition: Tensor, x: Tensor, y: Tensor) -> Tensor:
    """Take from `x` where the condition is not zero, and else from `y`. A 1-D one picks rows."""
    x, y = numeric(x), numeric(y)
    same_shape(x, y)
    if rank(condition) == 1:
        xt.static_shape(x)[:1].merge(xt.static_shape(condition))
        return xt.where(leading(condition, rank(x)), x, y)
    same_shape(condition, x)
    return xt.where(condition, x, y)


broadcast_add = broadcast_plus = add
broadcast_sub = broadcast_minus = subtract
broadcast_mul = multiply
broadcast_div = true_divide = divide
modulo = broadcast_mod
broadcast_maximum = maximum
broadcast_minimum = minimum
broadcast_equal = equal
broadcast_not_equal = not_equal
broadcast_greater = greater
broadcast_greater_equal = greater_equal
broadcast_lesser = lesser
broadcast_lesser_equal = lesser_equal
broadcast_logical_and = logical_and
broadcast_logical_or = logical_or
broadcast_logical_xor = logical_xor
ElementWiseSum = add_n


def _compute(function: Binary, lhs: Any, rhs: Any) -> Tensor:
    """Apply a function to operands of which either may be a number. Two numbers give a number."""
    if is_number(lhs) and is_number(rhs):
        return function(np.asarray(lhs), np.asarray(rhs)).item()
    if is_number(lhs):
        return function(beside(rhs, lhs), numeric(rhs))
    if is_number(rhs):
        return function(numeric(lhs), beside(lhs, rhs))
    return function(numeric(lhs), numeric(rhs))


def _test(predicate: Binary, lhs: Any, rhs: Any) -> Tensor:
    def as_numbers(a: Any, b: Any) -> Tensor:
        return xt.astype(predicate(a, b), xt.result_type(a, b))

    return _compute(as_numbers, lhs, rhs)


def _hypotenuse(lhs: Any, rhs: Any) -> Tensor:
    return in_dtype(xt.hypot(lhs, rhs), xt.result_type(lhs, rhs))


def _quotient(lhs: Any, rhs: Any) -> Tensor:
    is_floating = xt.result_type(lhs, rhs).kind == "float"
    return xt.divide(lhs, rhs) if is_floating else truncated_divide(lhs, rhs)


def _remainder(lhs: Tensor, rhs: Tensor) -> Tensor:
    if is_number(rhs):
        return xt.remainder(lhs, rhs) if rhs else xt.zeros_like(lhs)
    is_zero = xt.equal(rhs, 0)
    divisor = xt.where(is_zero, 1, rhs)
    return xt.where(is_zero, 0, xt.remainder(lhs, divisor))
