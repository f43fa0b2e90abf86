"""Functions of each element. Those that Keras passes on unchanged are Keras's.

On a backend without int64 an int32 tensor may stand for one, so arithmetic refuses to wrap there.
"""

from collections.abc import Sequence

import crosstensor as xt
from crosstensor._base.typing import Tensor
from crosstensor._functions.narrowed import exactly
from crosstensor._runtime.owners import adapter_of
from crosstensor.shims._arithmetic import is_integral
from crosstensor.shims.keras_backend import _elementwise as keras
from crosstensor.shims.keras_backend._operands import pair, tensor, together
from crosstensor.shims.tensorflow._operation import operation
from crosstensor.shims.tensorflow._widths import in_widest

# The names that are in both `tf` and `tf.math`.
__all__ = [
    "abs", "acos", "add", "add_n", "asin", "atan", "atan2", "ceil", "cos", "cosh", "divide",
    "equal", "erf", "exp", "expm1", "floor", "floordiv", "floormod", "greater", "greater_equal",
    "is_finite", "is_inf", "is_nan", "less", "less_equal", "lgamma", "log", "log1p", "logical_and",
    "logical_not", "logical_or", "maximum", "minimum", "multiply", "negative", "not_equal", "pow",
    "reciprocal", "round", "rsqrt", "sign", "sin", "sinh", "sqrt", "square", "squared_difference",
    "subtract", "tan", "truediv",
]  # fmt: skip

abs = operation(keras.abs)
sign = operation(keras.sign)
round = operation(keras.round)
exp = operation(keras.exp)
log = operation(keras.log)
sin = operation(keras.sin)
cos = operation(keras.cos)
maximum = operation(keras.maximum)
minimum = operation(keras.minimum)
equal = operation(keras.equal)
not_equal = operation(keras.not_equal)
greater = operation(keras.greater)
greater_equal = operation(keras.greater_equal)
less = operation(keras.less)
less_equal = operation(keras.less_equal)


@operation
def square(x: Tensor) -> Tensor:
    """Multiply each element by itself."""
    return exactly(xt.square, tensor(x))


@operation
def floor(x: Tensor) -> Tensor:
    """Round down."""
    return xt.floor(tensor(x))


@operation
def ceil(x: Tensor) -> Tensor:
    """Round up."""
    return xt.ceil(tensor(x))


@operation
def negative(x: Tensor) -> Tensor:
    """Change the sign."""
    return xt.negative(tensor(x))


@operation
def reciprocal(x: Tensor) -> Tensor:
    """Return `1 / x`."""
    return xt.reciprocal(tensor(x))


@operation
def sqrt(x: Tensor) -> Tensor:
    """Return the square root, which for a negative element is NaN."""
    return xt.sqrt(tensor(x))


@operation
def rsqrt(x: Tensor) -> Tensor:
    """Return `1 / sqrt(x)`."""
    return xt.reciprocal(xt.sqrt(tensor(x)))


@operation
def log1p(x: Tensor) -> Tensor:
    """Return `log(1 + x)`."""
    return xt.log1p(tensor(x))


@operation
def expm1(x: Tensor) -> Tensor:
    """Return `exp(x) - 1`."""
    return xt.expm1(tensor(x))


@operation
def tan(x: Tensor) -> Tensor:
    """Return the tangent."""
    return xt.tan(tensor(x))


@operation
def asin(x: Tensor) -> Tensor:
    """Return the inverse sine."""
    return xt.asin(tensor(x))


@operation
def acos(x: Tensor) -> Tensor:
    """Return the inverse cosine."""
    return xt.acos(tensor(x))


@operation
def atan(x: Tensor) -> Tensor:
    """Return the inverse tangent."""
    return xt.atan(tensor(x))


@operation
def sinh(x: Tensor) -> Tensor:
    """Return the hyperbolic sine."""
    return xt.sinh(tensor(x))


@operation
def cosh(x: Tensor) -> Tensor:
    """Return the hyperbolic cosine."""
    return xt.cosh(tensor(x))


@operation
def erf(x: Tensor) -> Tensor:
    """Return the error function."""
    return xt.special.erf(tensor(x))


@operation
def lgamma(x: Tensor) -> Tensor:
    """Return the logarithm of the magnitude of the gamma function."""
    return xt.special.gammaln(tensor(x))


@operation
def is_nan(x: Tensor) -> Tensor:
    """Tell where there is a NaN."""
    return xt.isnan(tensor(x))


@operation
def is_inf(x: Tensor) -> Tensor:
    """Tell where there is an infinity."""
    return xt.isinf(tensor(x))


@operation
def is_finite(x: Tensor) -> Tensor:
    """Tell where there is neither a NaN nor an infinity."""
    return xt.isfinite(tensor(x))


@operation
def logical_not(x: Tensor) -> Tensor:
    """Negate bools."""
    return xt.logical_not(tensor(x))


@operation
def add(x: Tensor, y: Tensor) -> Tensor:
    """Return `x + y`."""
    return exactly(xt.add, *pair(x, y))


@operation
def subtract(x: Tensor, y: Tensor) -> Tensor:
    """Return `x - y`."""
    return exactly(xt.subtract, *pair(x, y))


@operation
def multiply(x: Tensor, y: Tensor) -> Tensor:
    """Return `x * y`."""
    return exactly(xt.multiply, *pair(x, y))


@operation
def pow(x: Tensor, y: Tensor) -> Tensor:
    """Return `x ** y`."""
    return exactly(xt.pow, *pair(x, y))


@operation
def floordiv(x: Tensor, y: Tensor) -> Tensor:
    """Return `x // y`. For floats that is the floor of the rounded quotient: 10 for 1 and 0.1."""
    x, y = together(x, y)
    if not _are_integers(x, y):
        return xt.floor(xt.divide(x, y))
    _check_divisor(y)
    return xt.floor_divide(x, y)


@operation
def floormod(x: Tensor, y: Tensor) -> Tensor:
    """Return `x % y`, which has the sign of `y`."""
    x, y = together(x, y)
    if _are_integers(x, y):
        _check_divisor(y)
    return xt.remainder(x, y)


def _are_integers(x: Tensor, y: Tensor) -> bool:
    # An operand that is no tensor is a length that a compiler has left free, and so an integer.
    return all([not xt.is_tensor(each) or is_integral(each) for each in (x, y)])


def _check_divisor(y: Tensor) -> None:
    if not xt.is_tensor(y):
        return
    error = ZeroDivisionError("an integer is divided by zero; give another divisor, or floats")
    adapter_of(y).functions.refuse_if(xt.equal(y, 0), error)


@operation
def squared_difference(x: Tensor, y: Tensor) -> Tensor:
    """Return `(x - y) ** 2`, or for complex numbers the square of the difference's magnitude."""
    difference = exactly(xt.subtract, *pair(x, y))
    if xt.dtype(difference).kind == "complex":
        return xt.multiply(xt.conj(difference), difference)
    return exactly(xt.square, difference)


@operation
def logical_and(x: Tensor, y: Tensor) -> Tensor:
    """Tell where both are true."""
    return xt.logical_and(*pair(x, y))


@operation
def logical_or(x: Tensor, y: Tensor) -> Tensor:
    """Tell where either is true."""
    return xt.logical_or(*pair(x, y))


@operation
def divide(x: Tensor, y: Tensor) -> Tensor:
    """Return `x / y`. Integers give float32, or from 32 bits on the backend's widest float."""
    return xt.divide(*_divisible(x, y))


truediv = divide


def _divisible(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    x, y = together(x, y)
    if is_integral(x):
        x = in_widest(x, xt.float32 if xt.dtype(x).bits < 32 else xt.float64)
    return x, y


@operation
def divide_no_nan(x: Tensor, y: Tensor) -> Tensor:
    """Return `x / y`, and 0 where `y` is 0."""
    x, y = _divisible(x, y)
    is_zero = xt.equal(y, 0)
    divisor = xt.where(is_zero, 1, y)  # A division by 0 would put NaN in the gradient.
    return xt.where(is_zero, 0, xt.divide(x, divisor))


@operation
def atan2(y: Tensor, x: Tensor) -> Tensor:
    """Return the angle of the point (x, y)."""
    return xt.atan2(*together(y, x))


@operation
def add_n(inputs: Sequence[Tensor]) -> Tensor:
    """Add some tensors."""
    total, *others = together(*inputs)
    for x in others:
        total = exactly(xt.add, total, x)
    return total


@operation
def clip_by_value(t: Tensor, clip_value_min: Tensor, clip_value_max: Tensor) -> Tensor:
    """Limit each element to a range."""
    return keras.clip(t, clip_value_min, clip_value_max)
