"""MXNet's elementwise kernels."""

import math
from collections.abc import Collection
from typing import Any

import mxnet as mx
import numpy as np
from mxnet.ndarray import NDArray

from crosstensor import DType, uint8
from crosstensor.capabilities import Functions, HostArray, Kernel, native, serves, where_finite
from crosstensor.capabilities import terms as t
from crosstensor.capabilities.dtypes import ALL, BOOL, INTS, WIDE_FLOATS, WIDE_INTS
from crosstensor.capabilities.terms import Term
from crosstensor_adapters.mxnet.numbers import OptionArray, binary, spelled
from crosstensor_adapters.mxnet.operators import alias, host_view, is_on_cpu, operator, shape_of

NUMBERS = ALL - BOOL
_MOST_WHERE_AXES = 5

_LEGACY_WHERE_FROM = 1024
"""From so many elements, the legacy `where` makes up for the operators that it needs before it."""

_modulo = binary("mod")


def _unary(name: str, dtypes: Collection[str] = WIDE_FLOATS) -> Any:
    return native(operator(f"_npi_{name}"), dtypes)


def _step_function(name: str) -> Kernel:
    """Make a kernel of an operator such as `floor`, and cut it off from the backward pass.

    It would send zeros back, on which the gradients of some other operators crash.
    """
    step = operator(f"_npi_{name}")
    return lambda x: step(_detached(x) if mx.autograd.is_recording() else x)


def _detached(x: NDArray) -> NDArray:
    with mx.util.np_shape(True):
        return operator("BlockGrad")(x.detach())  # The operator alone would send zeros back too.


def _has_no_zero(values: HostArray) -> bool:
    return bool(np.abs(values).min(initial=1) > 0)  # Nor a NaN.


class MXNetElementwise(Functions):
    copy = staticmethod(operator("_np_copy"))
    detach = staticmethod(_detached)
    is_readable = staticmethod(is_on_cpu)

    add = native(binary("add", "add"))
    subtract = native(binary("subtract", "rsubtract"))
    multiply = native(binary("multiply", "multiply"))
    divide = native(binary("true_divide", "rtrue_divide"), WIDE_FLOATS)
    pow = native(binary("power", "rpower"), WIDE_FLOATS)
    maximum = native(binary("maximum"), NUMBERS)
    minimum = native(binary("minimum"), NUMBERS)
    equal = native(binary("equal", "equal"))
    not_equal = native(binary("not_equal", "not_equal"))
    less = native(binary("less", "greater"))
    less_equal = native(binary("less_equal", "greater_equal"))
    greater = native(binary("greater", "less"))
    greater_equal = native(binary("greater_equal", "less_equal"))
    bitwise_and = native(binary("bitwise_and", "bitwise_and"), INTS)
    bitwise_or = native(binary("bitwise_or", "bitwise_or"), INTS)
    bitwise_xor = native(binary("bitwise_xor", "bitwise_xor"), INTS)
    logical_and = native(operator("_npi_multiply"))
    logical_or = native(operator("_npi_add"))
    logical_xor = native(operator("_npi_not_equal"))
    atan2 = native(operator("_npi_arctan2"), WIDE_FLOATS)
    hypot = native(operator("_npi_hypot"), WIDE_FLOATS)

    logical_not = _unary("logical_not", ALL)
    bitwise_invert = _unary("bitwise_not", INTS | BOOL)
    negative = _unary("negative", NUMBERS)
    sign = where_finite(_step_function("sign"), Functions.sign, WIDE_FLOATS | INTS)
    abs = _unary("absolute", WIDE_FLOATS | (INTS - {"int64"}))
    square = _unary("square")
    reciprocal = _unary("reciprocal")
    floor = native(_step_function("floor"), WIDE_FLOATS)
    ceil = native(_step_function("ceil"), WIDE_FLOATS)
    trunc = native(_step_function("trunc"), WIDE_FLOATS)
    isnan = _unary("isnan")
    isinf = _unary("isinf")
    isfinite = _unary("isfinite")
    sqrt = _unary("sqrt")
    exp = _unary("exp")
    expm1 = _unary("expm1")
    log = _unary("log")
    log1p = _unary("log1p")
    log2 = _unary("log2")
    log10 = _unary("log10")
    sin = _unary("sin")
    cos = _unary("cos")
    tan = _unary("tan")
    sinh = _unary("sinh")
    cosh = _unary("cosh")
    tanh = _unary("tanh")
    asin = _unary("arcsin")
    acos = _unary("arccos")
    atan = _unary("arctan")
    asinh = _unary("arcsinh")
    acosh = _unary("arccosh")
    atanh = _unary("arctanh")

    def host_values(self, x: NDArray) -> HostArray | None:
        return host_view(x) if is_on_cpu(x) else None

    readable_values = host_values

    def reuses_scalars(self, beside: NDArray) -> bool:
        return is_on_cpu(beside) and not mx.autograd.is_recording()

    def new_scalar(self, value: Any, dtype: DType, beside: NDArray) -> NDArray:
        scalar = super().new_scalar(value, dtype, beside)
        text = spelled(value, dtype)
        if text is None or dtype.name not in WIDE_FLOATS | WIDE_INTS:
            return scalar
        number = alias(scalar, OptionArray)
        number.text = text
        number.is_int = dtype.kind == "int"
        return number

    def cast(self, x: NDArray, dtype: DType) -> NDArray:
        present = self.adapter.dtype(x)
        if present is dtype:
            return x
        stays_float = dtype.kind == present.kind == "float"
        if not stays_float and mx.autograd.is_recording():
            x = self.detach(x)  # A gradient would pass through integers.
        return operator("Cast", dtype=dtype.name)(x)

    def where(self, condition: NDArray, x1: NDArray, x2: NDArray) -> NDArray:
        shape = shape_of(condition)
        others = shape_of(x1), shape_of(x2)
        condition_is_whole = all([other in (shape, ()) for other in others])
        common = shape if condition_is_whole else np.broadcast_shapes(shape, *others)
        if 0 in common:  # The kernel would kill the process.
            return self.conform(self.filled(common, 0, x1), condition)
        if len(common) > _MOST_WHERE_AXES:
            flat = [self._flattened(x, common) for x in (condition, x1, x2)]
            return self.reshape(self.where(*flat), common)
        dtype = self.adapter.dtype(x1)
        if mx.autograd.is_recording():
            condition = _detached(condition)
        if not condition_is_whole or math.prod(shape) < _LEGACY_WHERE_FROM or dtype.kind == "bool":
            return operator("_npi_where")(condition, x1, x2)
        # The legacy operator takes a quarter of the time. It does not broadcast, or take bools.
        mask = self.cast(condition, uint8)
        return operator("where")(mask, self._spread(x1, shape), self._spread(x2, shape))

    def _flattened(self, x: NDArray, shape: tuple[int, ...]) -> NDArray:
        """Make a vector of an operand's broadcast. One without axes broadcasts as it is."""
        return self.flatten(self.broadcast_to(x, shape)) if shape_of(x) else x

    def _spread(self, x: NDArray, shape: tuple[int, ...]) -> NDArray:
        if type(x) is OptionArray:
            number = int(x.text) if x.is_int else float(x.text)
            return self.filled(shape, number, x)
        return x if shape_of(x) else self.broadcast_to(x, shape)

    @serves({"float32"})
    def clip_between(self, x: NDArray, low: float, high: float) -> NDArray:
        # The operator reads its bounds from text as float32, which is exact for few numbers.
        if all([abs(n) < 2**15 and n * 256 % 1 == 0 for n in (low, high)]):
            return operator("clip", a_min=repr(low), a_max=repr(high))(x)
        return super().clip_between(x, low, high)

    @serves(WIDE_FLOATS)
    def round(self, x: NDArray) -> NDArray:
        values = self.readable_values(x)
        # The kernel has no gradient, and gives -0.5 a zero without a sign.
        if values is None or mx.autograd.is_recording() or np.count_nonzero(values == -0.5):
            return super().round(x)
        return operator("_npi_around", decimals=0)(x)

    @serves(WIDE_FLOATS)
    def copysign(self, x1: NDArray, x2: NDArray) -> NDArray:
        signs = None if mx.autograd.is_recording() else self.readable_values(x2)
        if signs is None or not _has_no_zero(signs):  # The kernel takes both zeros for positive.
            return super().copysign(x1, x2)
        return operator("_npi_copysign")(self.abs(x1), x2)

    @serves(WIDE_FLOATS)
    def erf(self, x: NDArray) -> NDArray:
        y = Term(self, operator("erf")(x))
        if y.dtype.bits == 32 or not mx.autograd.is_recording():
            return y.tensor
        # The gradient's kernel divides by a root of pi that has single precision.
        root = math.sqrt(math.pi)
        correction = float(np.float32(root)) / root - 1
        zero_with_gradient = t.call("detach", y) - y
        return (y - zero_with_gradient * correction).tensor

    @serves(WIDE_FLOATS | (INTS - {"int64"}))
    def remainder(self, x1: NDArray, x2: NDArray) -> NDArray:
        # The kernel computes in doubles. Its zeros have no sign, and it gives one for a NaN.
        if self.adapter.dtype(x1).kind != "float":
            return _modulo(x1, x2)
        divisors = self.readable_values(x2)
        if divisors is None or not _has_no_zero(divisors):
            return super().remainder(x1, x2)
        rest = _modulo(x1, x2)
        return rest if host_view(rest).all() else self.copysign(rest, x2)

    @serves(WIDE_INTS)
    def quotient(self, x1: NDArray, x2: NDArray) -> NDArray:
        # Only the legacy operator divides integers as such. It rounds towards zero.
        a, b = Term(self, x1), Term(self, x2)
        truncated = Term(self, operator("broadcast_div")(x1, x2))
        is_inexact = truncated * b != a
        signs_differ = (a ^ b) < 0
        return (truncated - (is_inexact & signs_differ).cast(truncated.dtype)).tensor

    @serves(WIDE_FLOATS)
    def fmod(self, x1: NDArray, x2: NDArray) -> NDArray:
        a, b = Term(self, x1), Term(self, x2)
        rest = Term(self, _modulo(abs(a).tensor, abs(b).tensor))
        return t.where(b == 0, math.nan, t.call("copysign", rest, a)).tensor
