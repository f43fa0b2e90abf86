"""TensorFlow's elementwise kernels, and its quick ways to look at values."""

import operator
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow import Tensor

from crosstensor import DType
from crosstensor.capabilities import Functions, HostArray, Kernel, native, serves
from crosstensor.capabilities.dtypes import (
    ALL,
    BOOL,
    COMPLEX,
    FLOATS,
    INTS,
    WIDE_FLOATS,
    WIDE_UINTS,
)
from crosstensor.capabilities.terms import Term
from crosstensor_adapters.tensorflow import slopes
from crosstensor_adapters.tensorflow.graphs import absolute, difference, keeping_nan
from crosstensor_adapters.tensorflow.inventory import NEUTRAL
from crosstensor_adapters.tensorflow.private import EagerTensor

_NUMBERS = ALL - BOOL
_SIGNED = _NUMBERS - WIDE_UINTS - {"uint8"}


def _raw(op: Kernel) -> Kernel:
    """Call a raw op, since the function of `tf.math` around it takes longer than the op does."""
    return lambda x1, x2: op(x=x1, y=x2)


def _bits(x: Tensor) -> Tensor:
    """View floats as integers, which are negative where the sign bit is set."""
    return tf.bitcast(x, tf.int32 if x.dtype is tf.float32 else tf.int64)


class TensorFlowElementwise(Functions):
    casts_saturate = True
    copy = staticmethod(tf.identity)
    detach = staticmethod(tf.stop_gradient)
    where = native(tf.where)
    add = native(_raw(tf.raw_ops.AddV2), _NUMBERS)
    subtract = native(difference, _NUMBERS)
    multiply = native(_raw(tf.raw_ops.Mul), _NUMBERS)
    less = native(tf.math.less, _NUMBERS)
    less_equal = native(tf.math.less_equal, _NUMBERS)
    greater = native(tf.math.greater, _NUMBERS)
    greater_equal = native(tf.math.greater_equal, _NUMBERS)
    maximum = native(keeping_nan(tf.math.maximum), _NUMBERS)
    minimum = native(keeping_nan(tf.math.minimum), _NUMBERS)
    equal = native(tf.math.equal)
    not_equal = native(tf.math.not_equal)
    conj = native(tf.math.conj)
    real = native(tf.math.real)
    imag = native(tf.math.imag)
    logical_and = native(tf.math.logical_and)
    logical_or = native(tf.math.logical_or)
    logical_xor = native(tf.math.logical_xor)
    logical_not = native(tf.math.logical_not)
    negative = native(operator.neg, _SIGNED)
    abs = native(absolute, _SIGNED)
    square = native(tf.math.square, _SIGNED)
    sign = native(tf.math.sign, _SIGNED - COMPLEX)
    divide = native(tf.realdiv, FLOATS)
    sqrt = native(tf.math.sqrt, FLOATS)
    exp = native(tf.math.exp, FLOATS)
    expm1 = native(tf.math.expm1, FLOATS)
    log = native(tf.math.log, FLOATS)
    log1p = native(tf.math.log1p, FLOATS)
    sin = native(tf.math.sin, FLOATS)
    cos = native(tf.math.cos, FLOATS)
    tan = native(tf.math.tan, FLOATS)
    sinh = native(tf.math.sinh, FLOATS)
    cosh = native(tf.math.cosh, FLOATS)
    tanh = native(slopes.tanh, FLOATS)
    asin = native(tf.math.asin, FLOATS)
    acos = native(tf.math.acos, FLOATS)
    atan = native(tf.math.atan, FLOATS)
    asinh = native(tf.math.asinh, FLOATS)
    acosh = native(tf.math.acosh, FLOATS)
    atanh = native(tf.math.atanh, FLOATS)
    pow = native(tf.math.pow, FLOATS)
    floor = native(tf.math.floor, FLOATS)
    ceil = native(tf.math.ceil, FLOATS)
    round = native(tf.math.rint, WIDE_FLOATS)
    atan2 = native(tf.math.atan2, FLOATS)
    isnan = native(tf.math.is_nan, FLOATS)
    isinf = native(tf.math.is_inf, FLOATS)
    isfinite = native(tf.math.is_finite, FLOATS)
    nextafter = native(tf.math.nextafter, WIDE_FLOATS)
    quotient = native(tf.math.floordiv)
    modulo = native(tf.math.floormod)
    bitwise_and = native(tf.bitwise.bitwise_and, INTS)
    bitwise_or = native(tf.bitwise.bitwise_or, INTS)
    bitwise_xor = native(tf.bitwise.bitwise_xor, INTS)
    bitwise_invert = native(tf.bitwise.invert, INTS)
    shift_left = native(tf.bitwise.left_shift, INTS)
    shift_right = native(tf.bitwise.right_shift, INTS)
    complex = native(tf.complex)

    def reuses_scalars(self, beside: Tensor | None) -> bool:
        return bool(tf.executing_eagerly())

    def new_scalar(self, value: Any, dtype: DType, beside: Tensor | None) -> Tensor:
        return tf.constant(np.asarray(value, dtype.dtype))

    def is_readable(self, x: Tensor) -> bool:
        return tf.executing_eagerly() and not tf.is_symbolic_tensor(x) and "CPU" in x.device

    def readable_values(self, x: Tensor) -> HostArray | None:
        if not self.is_readable(x):
            return None
        if type(x) is not EagerTensor or x.dtype is tf.bfloat16:
            return self.adapter.to_numpy(x)
        return np.asarray(memoryview(x))

    def host_values(self, x: Tensor) -> HostArray | None:
        if type(x) is EagerTensor and x.dtype in NEUTRAL:
            values = self.readable_values(x)
            if values is not None:
                return values
        return super().host_values(x)

    @serves(WIDE_FLOATS)
    def copysign(self, x1: Tensor, x2: Tensor) -> Tensor:
        signs_differ = (Term(self, _bits(x1)) ^ Term(self, _bits(x2))) < 0
        return tf.where(signs_differ.tensor, tf.math.negative(x1), x1)

    @serves(WIDE_FLOATS)
    def remainder(self, x1: Tensor, x2: Tensor) -> Tensor:
        if not self.is_readable(x1):
            return super().remainder(x1, x2)
        rest = tf.math.floormod(x1, x2)
        values = self.readable_values(rest)
        if values is not None and values.all():
            return rest
        return self.copysign(rest, x2)  # A zero has the divisor's sign too.

    @serves(WIDE_FLOATS)
    def signbit(self, x: Tensor) -> Tensor:
        return (Term(self, _bits(x)) < 0).tensor

    @serves(WIDE_FLOATS)
    def fmod(self, x1: Tensor, x2: Tensor) -> Tensor:
        return self.copysign(tf.math.floormod(tf.abs(x1), tf.abs(x2)), x1)

    @serves(FLOATS)
    def erf(self, x: Tensor) -> Tensor:
        if x.dtype == tf.float64:  # There the kernel gives NaN for huge values.
            x = tf.clip_by_value(x, -10, 10)
        return tf.math.erf(x)

    @serves({"float32"})
    def reciprocal(self, x: Tensor) -> Tensor:
        # A graph turns the division into a kernel that, in older releases, misses the last digit.
        if tf.executing_eagerly():
            return super().reciprocal(x)
        return tf.cast(1 / tf.cast(x, tf.float64), tf.float32)
