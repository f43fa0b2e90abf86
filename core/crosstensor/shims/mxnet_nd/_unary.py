"""Operators on each element of one array. A result has its input's dtype: `sqrt` of int 5 is 2."""

import crosstensor as xt
from crosstensor._base.typing import DTypeLike, Tensor
from crosstensor.shims.mxnet_nd._conventions import (
    beside,
    is_number,
    keeping_dtype,
    numeric,
    operator,
)

__all__ = [
    "BlockGrad", "Cast", "abs", "amp_cast", "arccos", "arccosh", "arcsin", "arcsinh", "arctan",
    "arctanh", "cast", "cbrt", "ceil", "clip", "cos", "cosh", "degrees", "erf", "erfinv", "exp",
    "expm1", "fix", "floor", "gamma", "gammaln", "identity", "log", "log1p", "log2", "log10",
    "logical_not", "negative", "radians", "rcbrt", "reciprocal", "rint", "round", "rsqrt", "sign",
    "sin", "sinh", "smooth_l1", "sqrt", "square", "stop_gradient", "tan", "tanh", "trunc",
]  # fmt: skip


@operator
def abs(data: Tensor) -> Tensor:
    """Return the magnitude of each element."""
    return keeping_dtype(xt.abs, data)


@operator
def negative(data: Tensor) -> Tensor:
    """Negate each element."""
    return keeping_dtype(xt.negative, data)


@operator
def square(data: Tensor) -> Tensor:
    """Multiply each element by itself."""
    return keeping_dtype(xt.square, data)


@operator
def sqrt(data: Tensor) -> Tensor:
    """Return the square root."""
    return keeping_dtype(xt.sqrt, data)


@operator
def reciprocal(data: Tensor) -> Tensor:
    """Divide 1 by each element."""
    return keeping_dtype(xt.reciprocal, data)


@operator
def exp(data: Tensor) -> Tensor:
    """Raise e to the power of each element."""
    return keeping_dtype(xt.exp, data)


@operator
def expm1(data: Tensor) -> Tensor:
    """Return `exp(x) - 1`."""
    return keeping_dtype(xt.expm1, data)


@operator
def log(data: Tensor) -> Tensor:
    """Return the natural logarithm."""
    return keeping_dtype(xt.log, data)


@operator
def log2(data: Tensor) -> Tensor:
    """Return the logarithm to base 2."""
    return keeping_dtype(xt.log2, data)


@operator
def log10(data: Tensor) -> Tensor:
    """Return the logarithm to base 10."""
    return keeping_dtype(xt.log10, data)


@operator
def log1p(data: Tensor) -> Tensor:
    """Return `log(1 + x)`."""
    return keeping_dtype(xt.log1p, data)


@operator
def sin(data: Tensor) -> Tensor:
    """Return the sine."""
    return keeping_dtype(xt.sin, data)


@operator
def cos(data: Tensor) -> Tensor:
    """Return the cosine."""
    return keeping_dtype(xt.cos, data)


@operator
def tan(data: Tensor) -> Tensor:
    """Return the tangent."""
    return keeping_dtype(xt.tan, data)


@operator
def arcsin(data: Tensor) -> Tensor:
    """Return the inverse sine."""
    return keeping_dtype(xt.asin, data)


@operator
def arccos(data: Tensor) -> Tensor:
    """Return the inverse cosine."""
    return keeping_dtype(xt.acos, data)


@operator
def arctan(data: Tensor) -> Tensor:
    """Return the inverse tangent."""
    return keeping_dtype(xt.atan, data)


@operator
def tanh(data: Tensor) -> Tensor:
    """Return the hyperbolic tangent."""
    return keeping_dtype(xt.tanh, data)


@operator
def erf(data: Tensor) -> Tensor:
    """Return the error function."""
    return keeping_dtype(xt.erf, data)


@operator
def sinh(data: Tensor) -> Tensor:
    """Return the hyperbolic sine."""
    return keeping_dtype(xt.sinh, data)


@operator
def cosh(data: Tensor) -> Tensor:
    """Return the hyperbolic cosine."""
    return keeping_dtype(xt.cosh, data)


@operator
def arcsinh(data: Tensor) -> Tensor:
    """Return the inverse hyperbolic sine."""
    return keeping_dtype(xt.asinh, data)


@operator
def arccosh(data: Tensor) -> Tensor:
    """Return the inverse hyperbolic cosine."""
    return keeping_dtype(xt.acosh, data)


@operator
def arctanh(data: Tensor) -> Tensor:
    """Return the inverse hyperbolic tangent."""
    return keeping_dtype(xt.atanh, data)


@operator
def erfinv(data: Tensor) -> Tensor:
    """Return the inverse of the error function."""
    return keeping_dtype(xt.special.erfinv, data)


@operator
def gamma(data: Tensor) -> Tensor:
    """Return the gamma function."""
    return keeping_dtype(xt.special.gamma, data)


@operator
def gammaln(data: Tensor) -> Tensor:
    """Return the logarithm of the magnitude of the gamma function."""
    return keeping_dtype(xt.special.gammaln, data)


@operator
def degrees(data: Tensor) -> Tensor:
    """Convert radians to degrees."""
    return keeping_dtype(lambda x: xt.multiply(x, 180 / xt.pi), data)


@operator
def radians(data: Tensor) -> Tensor:
    """Convert degrees to radians."""
    return keeping_dtype(lambda x: xt.multiply(x, xt.pi / 180), data)


@operator
def trunc(data: Tensor) -> Tensor:
    """Round towards zero."""
    return keeping_dtype(xt.trunc, data)


@operator
def rint(data: Tensor) -> Tensor:
    """Round to the nearest whole number, and halves down."""
    data = numeric(data)
    return xt.where(_is_half_away(data, xt.trunc(data)), xt.floor(data), xt.round(data))


@operator
def cbrt(data: Tensor) -> Tensor:
    """Return the cube root."""
    return keeping_dtype(_cube_root, data)


def _cube_root(x: Tensor) -> Tensor:
    magnitude = xt.pow(xt.abs(x), 1 / 3)
    return xt.multiply(xt.sign(x), magnitude)


@operator
def rcbrt(data: Tensor) -> Tensor:
    """Divide 1 by the cube root."""
    return keeping_dtype(lambda x: xt.reciprocal(cbrt(x)), data)


@operator
def floor(data: Tensor) -> Tensor:
    """Round down."""
    return keeping_dtype(xt.floor, data)


@operator
def ceil(data: Tensor) -> Tensor:
    """Round up."""
    return keeping_dtype(xt.ceil, data)


@operator
def logical_not(data: Tensor) -> Tensor:
    """Return 1 for each zero, and 0 for all else."""
    return keeping_dtype(xt.logical_not, data)


@operator
def rsqrt(data: Tensor) -> Tensor:
    """Divide 1 by the square root."""
    return keeping_dtype(lambda x: xt.reciprocal(xt.sqrt(x)), data)


@operator
def sign(data: Tensor) -> Tensor:
    """Return -1, 0 or 1. The sign of NaN is 0."""
    data = numeric(data)
    return xt.where(xt.isnan(data), 0, xt.sign(data))


@operator
def round(data: Tensor) -> Tensor:
    """Round to the nearest whole number, and halves away from zero."""
    data = numeric(data)
    whole = xt.trunc(data)
    next_from_zero = xt.add(whole, xt.sign(data))
    return xt.where(_is_half_away(data, whole), next_from_zero, xt.round(data))


def _is_half_away(x: Tensor, whole: Tensor) -> Tensor:
    distance = xt.abs(xt.subtract(x, whole))
    return xt.equal(distance, 0.5)


@operator
def clip(data: Tensor, a_min: float, a_max: float) -> Tensor:
    """Limit each element to a range. The upper bound is tried first."""
    data = numeric(data)
    low = beside(data, a_min)
    high = beside(data, a_max)
    if is_number(low) and is_number(high) and low <= high:
        return xt.clip(data, low, high)
    return xt.where(xt.greater(data, high), high, xt.maximum(data, low))


@operator
def smooth_l1(data: Tensor, scalar: float = 1.0) -> Tensor:
    """Return the Huber loss, which is quadratic where `abs(x)` is below `1 / scalar**2`."""
    curvature = scalar**2
    size = xt.abs(data)
    quadratic = xt.multiply(xt.square(data), 0.5 * curvature)
    linear = xt.subtract(size, 0.5 / curvature)
    return xt.where(xt.less(size, 1 / curvature), quadratic, linear)


@operator
def cast(data: Tensor, dtype: DTypeLike) -> Tensor:
    """Copy an array into another dtype."""
    return xt.astype(data, dtype)


@operator
def identity(data: Tensor) -> Tensor:
    """Copy an array."""
    return xt.asarray(data, like=data, copy=True)


@operator
def stop_gradient(data: Tensor) -> Tensor:
    """Return the values, through which no gradient flows."""
    return xt.stop_gradient(data)


Cast = amp_cast = cast
fix = trunc
BlockGrad = stop_gradient
