"""PyTensor's elementwise kernels."""

import numpy as np
import pytensor.tensor as pt
from pytensor.gradient import zero_grad
from pytensor.tensor import TensorVariable

from crosstensor import DType
from crosstensor.capabilities import Functions, native, serves
from crosstensor.capabilities.dtypes import ALL, BOOL, HALVES, WIDE_FLOATS, WIDE_UINTS

# PyTensor stores float16, and its compilers have no kernel for it.
NUMBERS = ALL - HALVES - BOOL
NARROW_INTS = frozenset({"int8", "int16", "int32", "uint8", "uint16", "uint32"})


def _power(x1: TensorVariable, x2: TensorVariable) -> TensorVariable:
    """For one exponent of 0.5, NumPy takes a root, which differs from the power at -0 and -inf."""
    is_never_half = isinstance(x2, pt.TensorConstant) and not np.any(x2.data == 0.5)
    if is_never_half:
        return pt.pow(x1, x2)
    unsigned = pt.switch(pt.eq(x1, -np.inf), -x1, x1 + np.zeros((), x1.dtype))
    return pt.pow(pt.switch(pt.eq(x2, 0.5), unsigned, x1), x2)


class PyTensorElementwise(Functions):
    casts_saturate = True

    detach = staticmethod(zero_grad)
    where = native(pt.switch)
    add = native(pt.add, NUMBERS)
    subtract = native(pt.sub, NUMBERS)
    multiply = native(pt.mul, NUMBERS)
    square = native(pt.sqr, NUMBERS)
    negative = native(pt.neg, NUMBERS - WIDE_UINTS - {"uint8"})
    abs = native(pt.abs, NUMBERS)
    equal = native(pt.eq, NUMBERS)
    not_equal = native(pt.neq, NUMBERS)
    less = native(pt.lt, NUMBERS)
    less_equal = native(pt.le, NUMBERS)
    greater = native(pt.gt, NUMBERS)
    greater_equal = native(pt.ge, NUMBERS)
    maximum = native(pt.maximum, NUMBERS)
    minimum = native(pt.minimum, NUMBERS)
    divide = native(pt.true_div, WIDE_FLOATS)
    pow = native(_power, WIDE_FLOATS)
    floor = native(pt.floor, WIDE_FLOATS)
    ceil = native(pt.ceil, WIDE_FLOATS)
    round = native(pt.round_half_to_even, WIDE_FLOATS)
    atan2 = native(pt.arctan2, WIDE_FLOATS)
    erf = native(pt.erf, WIDE_FLOATS)
    isnan = native(pt.isnan, WIDE_FLOATS)
    isinf = native(pt.isinf, WIDE_FLOATS)
    sqrt = native(pt.sqrt, WIDE_FLOATS)
    exp = native(pt.exp, WIDE_FLOATS)
    expm1 = native(pt.expm1, WIDE_FLOATS)
    log = native(pt.log, WIDE_FLOATS)
    log1p = native(pt.log1p, WIDE_FLOATS)
    log2 = native(pt.log2, WIDE_FLOATS)
    log10 = native(pt.log10, WIDE_FLOATS)
    sin = native(pt.sin, WIDE_FLOATS)
    cos = native(pt.cos, WIDE_FLOATS)
    tan = native(pt.tan, WIDE_FLOATS)
    sinh = native(pt.sinh, WIDE_FLOATS)
    cosh = native(pt.cosh, WIDE_FLOATS)
    tanh = native(pt.tanh, WIDE_FLOATS)
    asin = native(pt.arcsin, WIDE_FLOATS)
    acos = native(pt.arccos, WIDE_FLOATS)
    atan = native(pt.arctan, WIDE_FLOATS)
    asinh = native(pt.arcsinh, WIDE_FLOATS)
    acosh = native(pt.arccosh, WIDE_FLOATS)
    atanh = native(pt.arctanh, WIDE_FLOATS)
    quotient = native(pt.int_div)
    modulo = native(pt.mod)
    conj = native(pt.conj)
    real = native(pt.real)
    imag = native(pt.imag)
    complex = native(pt.complex)
    logical_and = native(pt.and_)
    logical_or = native(pt.or_)
    logical_xor = native(pt.xor)
    logical_not = native(pt.invert)
    bitwise_and = native(pt.and_)
    bitwise_or = native(pt.or_)
    bitwise_xor = native(pt.xor)
    bitwise_invert = native(pt.invert)

    def cast(self, x: TensorVariable, dtype: DType) -> TensorVariable:
        is_wider_int = x.dtype.startswith("int") and np.dtype(x.dtype).itemsize * 8 > dtype.bits
        if is_wider_int and dtype.name in NARROW_INTS:
            # Run in Python, the op raises for a value that compiled code wraps around.
            least = np.asarray(np.iinfo(dtype.name).min, x.dtype)
            low_bits = np.asarray(2**dtype.bits - 1, x.dtype)
            x = (((x & low_bits) - least) & low_bits) + least
        return super().cast(x, dtype)

    @serves(WIDE_FLOATS)
    def fmod(self, x1: TensorVariable, x2: TensorVariable) -> TensorVariable:
        return self.copysign(pt.mod(pt.abs(x1), pt.abs(x2)), x1)
