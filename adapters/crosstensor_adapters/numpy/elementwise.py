"""NumPy's elementwise kernels, and its quick ways to look at values."""

from typing import Any

import numpy as np

from crosstensor import DType
from crosstensor.capabilities import Functions, HostArray, native, serves
from crosstensor.capabilities.dtypes import ALL, COMPLEX, FLOATS, INTS, WIDE_FLOATS
from crosstensor_adapters.numpy.special import erf

# The kernels of ml_dtypes are fewer than NumPy's, and less exact.
BUILT_IN = ALL - {"bfloat16"}
_REAL = BUILT_IN - COMPLEX


def _power(x1: Any, x2: Any) -> Any:
    # For one exponent of 0.5 NumPy takes a root, which differs from the power at -0 and at -inf.
    takes_root = getattr(x2, "size", 1) == 1 and x2 == 0.5
    if takes_root and not np.min(x1, initial=1) > 0:
        unsigned = np.where(x1 == -np.inf, -x1, x1 + 0)  # To add 0 turns -0 into 0.
        x1 = unsigned.astype(np.result_type(x1, x2))
    return np.power(x1, x2)


class NumPyElementwise(Functions):
    where = native(np.where)
    add = native(np.add)
    quotient = native(np.floor_divide, INTS)
    subtract = native(np.subtract)
    multiply = native(np.multiply)
    positive = native(np.positive, BUILT_IN)
    negative = native(np.negative)
    equal = native(np.equal)
    not_equal = native(np.not_equal)
    less = native(np.less)
    less_equal = native(np.less_equal)
    greater = native(np.greater)
    greater_equal = native(np.greater_equal)
    logical_and = native(np.logical_and)
    logical_or = native(np.logical_or)
    logical_xor = native(np.logical_xor)
    logical_not = native(np.logical_not)
    bitwise_and = native(np.bitwise_and)
    bitwise_or = native(np.bitwise_or)
    bitwise_xor = native(np.bitwise_xor)
    bitwise_invert = native(np.invert)
    bitwise_left_shift = native(np.left_shift)
    bitwise_right_shift = native(np.right_shift)
    conj = native(np.conj)
    real = native(np.real)
    imag = native(np.imag)
    divide = native(np.divide, BUILT_IN)
    square = native(np.square, BUILT_IN)
    abs = native(np.abs, BUILT_IN)
    copysign = native(np.copysign, BUILT_IN)
    nextafter = native(np.nextafter, WIDE_FLOATS)  # In float16 it stays at a zero of either sign.
    maximum = native(np.maximum, BUILT_IN)
    minimum = native(np.minimum, BUILT_IN)
    fmod = native(np.fmod, BUILT_IN)
    hypot = native(np.hypot, BUILT_IN)
    logaddexp = native(np.logaddexp, BUILT_IN)
    atan2 = native(np.arctan2, BUILT_IN)
    isnan = native(np.isnan, BUILT_IN)
    isinf = native(np.isinf, BUILT_IN)
    isfinite = native(np.isfinite, BUILT_IN)
    signbit = native(np.signbit, BUILT_IN)
    sqrt = native(np.sqrt, BUILT_IN)
    exp = native(np.exp, BUILT_IN)
    log = native(np.log, BUILT_IN)
    log2 = native(np.log2, BUILT_IN)
    log10 = native(np.log10, BUILT_IN)
    sin = native(np.sin, BUILT_IN)
    cos = native(np.cos, BUILT_IN)
    sinh = native(np.sinh, BUILT_IN)
    cosh = native(np.cosh, BUILT_IN)
    asin = native(np.arcsin, BUILT_IN)
    acos = native(np.arccos, BUILT_IN)
    atan = native(np.arctan, BUILT_IN)
    asinh = native(np.arcsinh, BUILT_IN)
    atanh = native(np.arctanh, BUILT_IN)
    acosh = native(np.arccosh, _REAL)  # At an imaginary NaN, builds of NumPy differ.
    pow = native(_power, _REAL)
    remainder = native(np.remainder, _REAL)
    reciprocal = native(np.reciprocal, _REAL)
    sign = native(np.sign, _REAL)
    expm1 = native(np.expm1, _REAL)
    log1p = native(np.log1p, _REAL)
    tan = native(np.tan, _REAL)
    tanh = native(np.tanh, _REAL)
    floor = native(np.floor, _REAL & FLOATS)
    ceil = native(np.ceil, _REAL & FLOATS)
    trunc = native(np.trunc, _REAL & FLOATS)
    round = native(np.rint, _REAL & FLOATS)
    erf = native(erf, WIDE_FLOATS)

    def readable_values(self, x: HostArray) -> HostArray | None:
        return self.host_values(x)

    @serves(_REAL)
    def floor_divide(self, x1: HostArray, x2: HostArray) -> HostArray:
        # Of an infinity, NumPy gives Python's quotient and not the standard's.
        if x1.dtype.kind != "f" or (self.is_known_finite(x1) and self.is_known_finite(x2)):
            return np.floor_divide(x1, x2)
        if x1.dtype == np.float16:
            wide = super().floor_divide(x1.astype("float32"), x2.astype("float32"))
            return wide.astype("float16")
        return super().floor_divide(x1, x2)

    def scalar(self, value: Any, dtype: DType, beside: HostArray) -> HostArray:
        return np.asarray(value, dtype.dtype)

    def complex(self, real: HostArray, imag: HostArray) -> HostArray:
        shape = np.broadcast(real, imag).shape
        joined = np.empty(shape, np.promote_types(real.dtype, np.complex64))
        joined.real = real
        joined.imag = imag
        return joined

    @serves(BUILT_IN)
    def clip(self, x: HostArray, low: HostArray | None, high: HostArray | None) -> HostArray:
        # Before 1.25, NumPy takes a bound that is a lone NaN for no bound.
        if any(bound is not None and not bound.ndim and np.isnan(bound) for bound in (low, high)):
            return super().clip(x, low, high)
        return np.clip(x, low, high)

    @serves(WIDE_FLOATS)
    def clip_between(self, x: HostArray, low: float, high: float) -> HostArray:
        number = x.dtype.type
        return x.clip(number(low), number(high))
