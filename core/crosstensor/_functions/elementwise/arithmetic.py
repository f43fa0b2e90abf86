"""Arithmetic, signs and rounding. Of two operands, one may be a number."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from crosstensor._base import dtypes
from crosstensor._base.dtypes import INTEGRAL, NUMERIC, ORDERED, STANDARD, DType
from crosstensor._base.typing import Tensor, TensorT
from crosstensor._calls.call import Call, Plan, check_broadcast, unchanged
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.operands import BOUND, NUMBER, TENSOR, Operand
from crosstensor._functions.elementwise.rules import binary, combining, division, unary
from crosstensor._kernels.terms import Term


def add(x1: TensorT | complex, x2: TensorT | complex, /) -> TensorT:
    """Add `x1` and `x2`.

    >>> xt.add(xt.asarray([1, 2]), 0.5)
    array([1.5, 2.5])
    """
    return binary("add", x1, x2)


def subtract(x1: TensorT | complex, x2: TensorT | complex, /) -> TensorT:
    """Subtract `x2` from `x1`.

    >>> xt.subtract(10, xt.asarray([1, 2]))
    array([9, 8])
    """
    return binary("subtract", x1, x2)


def multiply(x1: TensorT | complex, x2: TensorT | complex, /) -> TensorT:
    """Multiply `x1` by `x2`.

    >>> xt.multiply(xt.asarray([1, 2], dtype="float32"), np.sqrt(4.0))
    array([2., 4.], dtype=float32)
    """
    return binary("multiply", x1, x2)


def divide(x1: TensorT | complex, x2: TensorT | complex, /) -> TensorT:
    """Divide `x1` by `x2`. Integers give the backend's default float.

    >>> xt.divide(xt.asarray([1, 2]), 4)
    array([0.25, 0.5 ])
    """
    return binary("divide", x1, x2)


def floor_divide(x1: TensorT | complex, x2: TensorT | complex, /) -> TensorT:
    """Divide and round down. An integer divided by zero gives zero.

    >>> xt.floor_divide(xt.asarray([7, -7]), 2)
    array([ 3, -4])
    """
    return division("floor_divide", x1, x2)


def remainder(x1: TensorT | complex, x2: TensorT | complex, /) -> TensorT:
    """Return what `floor_divide` leaves, which has the sign of `x2`.

    >>> xt.remainder(xt.asarray([7, -7]), 3)
    array([1, 2])
    """
    return division("remainder", x1, x2)


def pow(x1: TensorT | complex, x2: TensorT | complex, /) -> TensorT:
    """Raise `x1` to the power `x2`. An integer has no negative integer power.

    >>> xt.pow(xt.asarray([2, 3]), 3)
    array([ 8, 27])
    """
    return _pow("pow", x1, x2)


@planned(NUMBER, NUMBER)
def _pow(call: Call, x1: Operand, x2: Operand) -> Plan:
    functions = call.functions
    is_of_floats = x1.is_tensor and x1.dtype.kind == "float"
    kind = call.common_dtype(NUMERIC, x1, x2).kind
    power = combining(call, "pow", x1, x2)
    if is_of_floats and x2.cls is int:
        square = call.never_scalar(call.kernel("square", x1.dtype), x1.rank)
        return lambda x, n: square(x) if n == 2 else power(x, n)
    if kind != "int":
        return power

    is_signed_tensor = x2.kind is None and x2.dtype.kind == "int"
    message = "an integer has no negative integer power; cast it to a float first"

    def of_integers(base: Any, exponent: Any) -> Tensor:
        least = exponent
        if is_signed_tensor:
            values = functions.host_values(exponent)
            if values is not None:
                least = int(values.min(initial=0))
            elif functions.carries_checks():
                functions.refuse_if((Term(functions, exponent) < 0).tensor, ValueError(message))
        if type(least) is int and least < 0:
            raise ValueError(message)
        return power(base, exponent)

    return of_integers


def positive(x: TensorT, /) -> TensorT:
    """Return the values as they are, in a new tensor.

    >>> xt.positive(xt.asarray([1, -2]))
    array([ 1, -2])
    """
    return unary("positive", x)


def negative(x: TensorT, /) -> TensorT:
    """Negate each element. Unsigned integers wrap around.

    >>> xt.negative(xt.asarray([1, -2]))
    array([-1,  2])
    """
    return unary("negative", x)


def square(x: TensorT, /) -> TensorT:
    """Multiply each element by itself.

    >>> xt.square(xt.asarray([3, -2]))
    array([9, 4])
    """
    return unary("square", x)


def reciprocal(x: TensorT, /) -> TensorT:
    """Divide 1 by each element. Integers give the backend's default float.

    >>> xt.reciprocal(xt.asarray([2, 4]))
    array([0.5 , 0.25])
    """
    return unary("reciprocal", x)


def abs(x: TensorT, /) -> TensorT:
    """Return the magnitude of each element, which for a complex one is real.

    >>> xt.abs(xt.asarray([-1.5, 3 + 4j]))
    array([1.5, 5. ])
    """
    return unary("abs", x)


def sign(x: TensorT, /) -> TensorT:
    """Return -1, 0 or 1, or for a complex element its direction. NaN stays NaN.

    >>> xt.sign(xt.asarray([-2.5, 0, 7]))
    array([-1.,  0.,  1.])
    """
    return unary("sign", x)


def copysign(x1: TensorT | complex, x2: TensorT | complex, /) -> TensorT:
    """Return the magnitude of `x1` with the sign of `x2`.

    >>> xt.copysign(xt.asarray([1.0, -2.0]), -0.0)
    array([-1., -2.])
    """
    return binary("copysign", x1, x2)


def nextafter(x1: TensorT | complex, x2: TensorT | complex, /) -> TensorT:
    """Return the float that is next after `x1`, towards `x2`.

    >>> xt.nextafter(xt.asarray([2048], dtype="float16"), np.inf).tolist()
    [2050.0]
    """
    return binary("nextafter", x1, x2)


def maximum(x1: TensorT | complex, x2: TensorT | complex, /) -> TensorT:
    """Return the greater of each two elements, or NaN if either is NaN.

    >>> xt.maximum(xt.asarray([-1.0, 2.0, np.nan]), 0)
    array([ 0.,  2., nan])
    """
    return binary("maximum", x1, x2)


def minimum(x1: TensorT | complex, x2: TensorT | complex, /) -> TensorT:
    """Return the lesser of each two elements, or NaN if either is NaN.

    >>> xt.minimum(xt.asarray([-1.0, 2.0, np.nan]), 0)
    array([-1.,  0., nan])
    """
    return binary("minimum", x1, x2)


def clip(
    x: TensorT, /, min: Tensor | float | None = None, max: Tensor | float | None = None
) -> TensorT:
    """Limit each element to a range. Where the bounds cross, `max` wins.

    >>> xt.clip(xt.asarray([-2, 0, 5]), -1, 1)
    array([-1,  0,  1])
    """
    return _clip("clip", (x, min, max))


@planned(TENSOR, BOUND, BOUND)
def _clip(call: Call, x: Operand, low: Operand, high: Operand) -> Plan:
    own = call.common_dtype(ORDERED, x)
    if low.is_none and high.is_none:
        copy = call.functions.copy
        return lambda x, low, high: copy(x)
    if own.kind == "float" and low.is_none and high.kind is not None:
        return lambda x, low, high: minimum(x, high)
    if own.kind == "float" and high.is_none and low.kind is not None:
        return lambda x, low, high: maximum(x, low)

    dtype = call.common_dtype(ORDERED, x, low, high)
    rank = check_broadcast(x, low, high)
    call.cast(dtype, x, low, high)
    kernel = call.kernel("clip", dtype)
    lower = _bound(call, own, dtype, low)
    upper = _bound(call, own, dtype, high)

    def general(x: Tensor, low: Any, high: Any) -> Tensor:
        return kernel(x, lower(low, x), upper(high, x))

    if not (own.kind == "float" and low.cls in (int, float) and high.cls in (int, float)):
        return call.never_scalar(general, rank)

    between = call.kernel("clip_between", dtype)
    fit_low = call.fitter(dtype, low)
    fit_high = call.fitter(dtype, high)

    def of_numbers(x: Tensor, low: float, high: float) -> Tensor:
        if low <= high:
            return between(x, fit_low(low), fit_high(high))
        return general(x, low, high)  # The bounds cross, or one is NaN.

    return call.never_scalar(of_numbers, rank)


def _bound(call: Call, own: DType, dtype: DType, bound: Operand) -> Callable[[Any, Tensor], Tensor]:
    """Return the function that makes a bound of `clip` an operand."""
    if bound.kind is None:
        return lambda value, x: value
    scalar = call.scalar_maker(dtype, bound)
    if bound.cls is not int or own.kind not in INTEGRAL:
        return scalar
    least, greatest = dtypes.integer_range(own)  # A bound outside this range limits nothing.
    if bound.place == 1:
        return lambda value, x: scalar(least if value < least else value, x)
    return lambda value, x: scalar(greatest if value > greatest else value, x)


def floor(x: TensorT, /) -> TensorT:
    """Round down. The dtype is kept.

    >>> xt.floor(xt.asarray([-1.5, 1.5]))
    array([-2.,  1.])
    """
    return unary("floor", x)


def ceil(x: TensorT, /) -> TensorT:
    """Round up. The dtype is kept.

    >>> xt.ceil(xt.asarray([-1.5, 1.5]))
    array([-1.,  2.])
    """
    return unary("ceil", x)


def trunc(x: TensorT, /) -> TensorT:
    """Round towards zero. The dtype is kept.

    >>> xt.trunc(xt.asarray([-1.5, 1.5]))
    array([-1.,  1.])
    """
    return unary("trunc", x)


def round(x: TensorT, /) -> TensorT:
    """Round to the nearest whole number, and halves to the even one.

    >>> xt.round(xt.asarray([0.5, 1.5, 2.6]))
    array([0., 2., 3.])
    """
    return unary("round", x)


def real(x: TensorT, /) -> TensorT:
    """Return the real part of each element.

    >>> xt.real(xt.asarray([1 + 2j]))
    array([1.])
    """
    return _of_complex("real", x)


def imag(x: TensorT, /) -> TensorT:
    """Return the imaginary part of each element, which for a real one is zero.

    >>> xt.imag(xt.asarray([1 + 2j]))
    array([2.])
    """
    return _of_complex("imag", x)


def conj(x: TensorT, /) -> TensorT:
    """Negate the imaginary part of each element.

    >>> xt.conj(xt.asarray([1 + 2j]))
    array([1.-2.j])
    """
    return _of_complex("conj", x)


@planned(TENSOR)
def _of_complex(call: Call, x: Operand) -> Plan:
    dtype = call.promote(STANDARD, x)
    if dtype.kind == "complex":
        return call.never_scalar(call.kernel(call.name, dtype), x.rank)
    if call.name == "real":
        return unchanged
    return call.kernel("zeros_like", dtype) if call.name == "imag" else call.functions.copy
