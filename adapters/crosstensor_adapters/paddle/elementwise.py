"""Paddle's elementwise kernels, and its quick ways to look at values."""

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np
import paddle
from paddle import Tensor

from crosstensor import DType, shapes
from crosstensor.capabilities import Functions, HostArray, Kernel, native, serves, without_gradient
from crosstensor.capabilities.dtypes import COMPLEX, WIDE_FLOATS, WIDE_INTS
from crosstensor.capabilities.terms import Term, where
from crosstensor_adapters.paddle.inventory import NATIVE, neutral_dtype

# On the CPU, few kernels have the halves or the narrow integers.
WIDE_REAL = WIDE_FLOATS | WIDE_INTS
WIDE = WIDE_REAL | COMPLEX


_COPIED_BELOW = 4096
"""The number of elements below which a copy to NumPy takes less time than to share memory."""
_SPREAD_FROM = 2**15
"""The number of elements from which it pays to spare a kernel the broadcast of a number."""

# Each is exact: a factor of 1 and a bias of -0.0 change no float, not even a zero's sign.
_BY_SCALE: dict[tuple[str, int], Kernel] = {
    ("add", 0): lambda n, x: paddle.scale(x, 1.0, n),
    ("add", 1): lambda x, n: paddle.scale(x, 1.0, n),
    ("subtract", 0): lambda n, x: paddle.scale(x, -1.0, n),
    ("subtract", 1): lambda x, n: paddle.scale(x, 1.0, -n),
    ("multiply", 0): lambda n, x: paddle.scale(x, n, -0.0),
    ("multiply", 1): lambda x, n: paddle.scale(x, n, -0.0),
}


def with_number(name: str, dtype: DType, place: int) -> Kernel | None:
    """Serve as the `with_number` of Paddle's `FastPath`. To broadcast the number is much slower."""
    return _BY_SCALE.get((name, place)) if dtype.name in WIDE_FLOATS else None


def _spreading_number(kernel: Kernel) -> Kernel:
    """Fill a tensor with a 0-d second operand, which takes a third of the time of a broadcast."""

    def run(x1: Tensor, x2: Tensor) -> Tensor:
        if not x2.ndim and _is_number_beside(x2, x1):
            x2 = paddle.full_like(x1, x2.item())
        return kernel(x1, x2)

    return run


def _divide(x1: Tensor, x2: Tensor) -> Tensor:
    if not x2.ndim and _is_number_beside(x2, x1):
        fraction, exponent = math.frexp(x2.item())
        if abs(fraction) == 0.5 and abs(exponent) < 100:  # A power of two has an exact reciprocal.
            return paddle.scale(x1, 1 / x2.item(), -0.0)
    return paddle.divide(x1, x2)


def _is_number_beside(number: Tensor, x: Tensor) -> bool:
    """Tell whether a 0-d tensor is a constant float that is worth reading, as `x` is long."""
    if math.prod(x.shape) < _SPREAD_FROM:
        return False
    return number.stop_gradient and number.is_floating_point() and _is_readable(number)


def _is_readable(x: Tensor) -> bool:
    return isinstance(x, Tensor) and paddle.in_dynamic_mode() and x.place.is_cpu_place()


class PaddleElementwise(Functions):
    add = native(paddle.add, WIDE)
    subtract = native(paddle.subtract, WIDE)
    multiply = native(paddle.multiply, WIDE)
    abs = native(paddle.abs, WIDE_REAL)
    # Paddle calls floats equal that differ by less than 1e-8.
    equal = native(paddle.equal, WIDE_INTS)
    not_equal = native(paddle.not_equal, WIDE_INTS)
    less = native(paddle.less_than, WIDE_REAL)
    less_equal = native(paddle.less_equal, WIDE_REAL)
    greater = native(paddle.greater_than, WIDE_REAL)
    greater_equal = native(paddle.greater_equal, WIDE_REAL)
    maximum = native(_spreading_number(paddle.maximum), WIDE_REAL)
    minimum = native(_spreading_number(paddle.minimum), WIDE_REAL)
    square = native(paddle.square, WIDE_FLOATS)
    reciprocal = without_gradient(paddle.reciprocal, Functions.reciprocal, WIDE_FLOATS)
    sign = native(paddle.sign, WIDE_FLOATS)
    divide = native(_divide, WIDE_FLOATS)
    floor = native(paddle.floor, WIDE_FLOATS)
    ceil = native(paddle.ceil, WIDE_FLOATS)
    trunc = native(paddle.trunc, WIDE_FLOATS)
    round = native(paddle.round, WIDE_FLOATS)
    nextafter = native(paddle.nextafter, WIDE_FLOATS)
    erf = native(paddle.erf, WIDE_FLOATS)
    isnan = native(paddle.isnan, WIDE_FLOATS)
    isinf = native(paddle.isinf, WIDE_FLOATS)
    isfinite = native(paddle.isfinite, WIDE_FLOATS)
    expm1 = native(paddle.expm1, WIDE_FLOATS)
    log = native(paddle.log, WIDE_FLOATS)
    log1p = native(paddle.log1p, WIDE_FLOATS)
    log2 = native(paddle.log2, WIDE_FLOATS)
    log10 = native(paddle.log10, WIDE_FLOATS)
    sin = native(paddle.sin, WIDE_FLOATS)
    cos = native(paddle.cos, WIDE_FLOATS)
    tan = native(paddle.tan, WIDE_FLOATS)
    sinh = native(paddle.sinh, WIDE_FLOATS)
    cosh = native(paddle.cosh, WIDE_FLOATS)
    tanh = native(paddle.tanh, WIDE_FLOATS)
    asin = native(paddle.asin, WIDE_FLOATS)
    acos = native(paddle.acos, WIDE_FLOATS)
    atan = native(paddle.atan, WIDE_FLOATS)
    asinh = native(paddle.asinh, WIDE_FLOATS)
    acosh = native(paddle.acosh, WIDE_FLOATS)
    atanh = native(paddle.atanh, WIDE_FLOATS)
    quotient = native(paddle.floor_divide, WIDE_INTS)
    modulo = native(paddle.remainder, WIDE_INTS)
    shift_left = native(paddle.bitwise_left_shift, WIDE_INTS)
    shift_right = native(paddle.bitwise_right_shift, WIDE_INTS)
    logical_and = native(paddle.logical_and)
    logical_or = native(paddle.logical_or)
    logical_xor = native(paddle.logical_xor)
    logical_not = native(paddle.logical_not)
    bitwise_and = native(paddle.bitwise_and)
    bitwise_or = native(paddle.bitwise_or)
    bitwise_xor = native(paddle.bitwise_xor)
    bitwise_invert = native(paddle.bitwise_not)
    conj = native(paddle.conj)
    real = native(paddle.real)
    imag = native(paddle.imag)
    complex = native(paddle.complex)

    is_readable = staticmethod(_is_readable)

    def readable_values(self, x: Tensor) -> HostArray | None:
        if not self.is_readable(x):
            return None
        if math.prod(x.shape) >= _COPIED_BELOW:
            return self.adapter.exchange.view(x)
        return self.adapter.to_numpy(x)

    def host_values(self, x: Tensor) -> HostArray | None:
        values = self.readable_values(x)
        return super().host_values(x) if values is None else values

    @serves(WIDE_FLOATS)
    def pow(self, x1: Tensor, x2: Tensor) -> Tensor:
        power = paddle.pow(x1, x2)
        if power.dtype == paddle.float32 or self.is_known_finite(power):
            return power
        # The kernel overflows for the greatest double to the power of 1.
        is_wrong = Term(self, self.isinf(power)) & (Term(self, x2) == 1)
        return where(is_wrong, Term(self, x1), Term(self, power)).tensor

    def cast(self, x: Tensor, dtype: DType) -> Tensor:
        present = neutral_dtype(x.dtype)
        if present is dtype:
            return x
        if present.kind in ("float", "complex") and dtype.kind not in ("float", "complex"):
            x = x if x.stop_gradient else self.detach(x)  # A gradient would pass through integers.
        if present.kind in ("complex", "other") or not isinstance(x, Tensor):
            return super().cast(x, dtype)
        return paddle.cast(x, NATIVE[dtype.name])

    @serves(WIDE_FLOATS)
    def sqrt(self, x: Tensor) -> Tensor:
        if neutral_dtype(x.dtype).bits == 64:
            return paddle.sqrt(x)
        # In float32 the kernel misses the root of one square in five, and gives NaN for infinity.
        values = self.readable_values(x) if x.stop_gradient else None
        if values is None or values.size < _COPIED_BELOW:
            return paddle.cast(paddle.sqrt(paddle.cast(x, paddle.float64)), paddle.float32)
        # NumPy's roots take a fifth of the time of those in doubles.
        roots = paddle.empty_like(x)
        with np.errstate(invalid="ignore"):
            np.sqrt(values, out=self.adapter.exchange.view(roots))
        return roots

    @serves(WIDE_FLOATS)
    def exp(self, x: Tensor) -> Tensor:
        # The kernel gives a subnormal in place of 0, which also slows all that follows.
        least = -88.0 if neutral_dtype(x.dtype).bits == 32 else -709.0
        values = self.readable_values(x)
        if values is not None and not np.count_nonzero(values < least):
            return paddle.exp(x)
        return where(Term(self, x) < least, 0, Term(self, paddle.exp(x))).tensor

    @serves(WIDE_FLOATS)
    def negative(self, x: Tensor) -> Tensor:
        if not paddle.in_dynamic_mode():  # A graph does not tell a bias of -0.0 from one of 0.0.
            return paddle.multiply(x, paddle.full([], -1.0, x.dtype))
        return paddle.scale(x, -1.0, -0.0)  # Any other bias would take the sign from a zero.

    @serves(WIDE_FLOATS)
    def copysign(self, x1: Tensor, x2: Tensor) -> Tensor:
        if x1.shape != x2.shape:
            shape = paddle.broadcast_shape(x1.shape, x2.shape)
            if shape != x1.shape and -1 not in shape:  # Paddle warns if it has to broadcast x1.
                x1 = self.broadcast_to(x1, shape)
        return paddle.copysign(x1, x2)

    @serves(WIDE_FLOATS)
    def remainder(self, x1: Tensor, x2: Tensor) -> Tensor:
        if not self.is_readable(x1):
            return super().remainder(x1, x2)
        return paddle.copysign(paddle.remainder(x1, x2), x2)  # A zero has a sign too.

    @serves(WIDE_FLOATS)
    def fmod(self, x1: Tensor, x2: Tensor) -> Tensor:
        return self.copysign(paddle.remainder(paddle.abs(x1), paddle.abs(x2)), x1)

    @serves(WIDE_FLOATS)
    def clip_between(self, x: Tensor, low: float, high: float) -> Tensor:
        return paddle.clip(x, low, high)

    def detach(self, x: Tensor) -> Tensor:
        if x.stop_gradient and not paddle.in_dynamic_mode():
            return x
        return x.detach()

    @serves(WIDE_REAL)
    def where(self, condition: Tensor, x1: Tensor, x2: Tensor) -> Tensor:
        has_one_number = (x1.ndim == 0) != (x2.ndim == 0)
        if has_one_number and all([self.is_readable(x) for x in (condition, x1, x2)]):
            # The kernel broadcasts by adding tensors of zeros, which takes four more passes.
            x, number = (x1, x2) if x1.ndim else (x2, x1)
            last_dims = x.shape[x.ndim - condition.ndim :]
            if number.stop_gradient and 0 not in x.shape and last_dims == condition.shape:
                takes_number = paddle.logical_not(condition) if x1.ndim else condition
                return paddle.masked_fill(x, takes_number, number)
        return paddle.where(*self._of_one_shape(condition, x1, x2))

    @serves(WIDE_FLOATS)
    def atan2(self, x1: Tensor, x2: Tensor) -> Tensor:
        if 0 in x1.shape or 0 in x2.shape:  # The kernel's gradient fails on no elements.
            return paddle.add(x1, x2)
        return paddle.atan2(*self._of_one_shape(x1, x2))

    def _of_one_shape(self, *operands: Tensor) -> Sequence[Tensor]:
        """Broadcast for a function that, in a graph, loses signs of zero or unknown lengths."""
        if paddle.in_dynamic_mode() and max([x.ndim for x in operands]) <= 8:
            return operands
        known = shapes.broadcast(*map(self.adapter.static_shape, operands))
        if known.is_known:
            return [self.broadcast_to(x, list(known)) for x in operands]
        # The shape at run time is that of a sum of all operands.
        shape = paddle.shape(reduce(paddle.add, [x.astype("int32") for x in operands]))
        return [
            self.adapter.tracing.annotate(paddle.broadcast_to(x, shape), known) for x in operands
        ]

    @serves(WIDE_FLOATS)
    def signbit(self, x: Tensor) -> Tensor:
        return paddle.copysign(paddle.ones_like(x), x) < 0

    reuses_scalars = is_readable
