"""Arithmetic on integers that have more digits than the widest float at hand.

Such an integer is held as a pair of floats: the nearest one, and what is left over. Where two
numbers cancel, their nearest floats do so exactly, and the rests make up the difference.
"""

from __future__ import annotations

import math
from collections.abc import Callable

from crosstensor._base import dtypes
from crosstensor._base.dtypes import INTEGRAL, DType
from crosstensor._base.shape import reduced_shape
from crosstensor._kernels import terms as t
from crosstensor._kernels.terms import Term


class Pair:
    """The sum of two terms, of which the second is below the last digit of the first."""

    def __init__(self, high: Term, low: Term) -> None:
        self.high = high
        self.low = low

    def __add__(self, other: Pair) -> Term:
        return (self.high + other.high) + (self.low + other.low)

    def __sub__(self, other: Pair) -> Term:
        return (self.high - other.high) + (self.low - other.low)

    def each(self, move: Callable[[Term], Term]) -> Pair:
        """Rearrange both halves alike."""
        return Pair(move(self.high), move(self.low))


def split(x: Term, dtype: DType) -> Pair:
    """Turn integers into a pair of a floating dtype. Floats have no rest."""
    high = x.cast(dtype)
    if x.dtype.kind not in INTEGRAL:
        return Pair(high, Term(x.kernels, x.kernels.zeros_like(high.tensor)))
    # The greatest integers round up to a float that their own dtype does not hold.
    limit = dtypes.integer_range(x.dtype)[1] + 1
    eps, _, _ = dtypes.float_format(dtype)
    high = t.minimum(high, limit * (1 - eps / 2))
    rest = (x - high.cast(x.dtype)).cast(dtypes.sized("int", x.dtype.bits))
    return Pair(high, rest.cast(dtype))


def rounded_down(x: Pair) -> Term:
    """Return the greatest float that is not above `x`. It is below a float just where `x` is."""
    return t.where(x.low < 0, t.call("nextafter", x.high, -math.inf), x.high)


def rounded_up(x: Pair) -> Term:
    """Return the least float that is not below `x`. It is above a float just where `x` is."""
    return t.where(x.low > 0, t.call("nextafter", x.high, math.inf), x.high)


def unless_rounded(x: Pair) -> Term:
    """Return the float that equals `x`, or NaN, which equals nothing, if there is none."""
    return t.where(x.low == 0, x.high, math.nan)


def remainder(x: Pair, y: Pair) -> Term:
    _, rest, is_plain = _divided(x, y)
    return t.where(is_plain, rest, t.call("remainder", rest, y.high))


def floor_divide(x: Pair, y: Pair) -> Term:
    quotient, rest, is_plain = _divided(x, y)
    return t.where(is_plain, quotient, quotient + t.call("floor_divide", rest, y.high))


def _divided(x: Pair, y: Pair) -> tuple[Term, Term, Term]:
    """Divide the nearest floats. Return the quotient, the rest, and where both are final."""
    quotient = t.call("floor_divide", x.high, y.high)
    rest = t.call("remainder", x.high, y.high)
    correction = x.low - quotient * y.low
    is_plain = (correction == 0) | t.invert(t.isfinite(correction + rest))
    # The rest of a smaller negative number may round to the divisor, and must not wrap around.
    is_smaller = abs(x.high) < abs(y.high)
    return quotient, rest + t.where(is_plain, 0, correction), is_plain | is_smaller


def sin(x: Pair) -> Term:
    return t.sin(x.high) * t.cos(x.low) + t.cos(x.high) * t.sin(x.low)


def cos(x: Pair) -> Term:
    return t.cos(x.high) * t.cos(x.low) - t.sin(x.high) * t.sin(x.low)


def tan(x: Pair) -> Term:
    return t.where(x.low == 0, t.tan(x.high), sin(x) / cos(x))


def power(x: Pair, y: Pair) -> Term:
    """The rest of a large exponent matters only in that it may be odd."""
    magnitude = t.call("pow", x.high, y.high)
    is_odd = t.call("remainder", y.low, 2) == 1
    return t.where(is_odd & (x.high < 0), -magnitude, magnitude)


def between(lesser: Term, greater: Term, share: Term) -> Term:
    """Return the float that lies a share of the way from one integer to another."""
    x = split(lesser, share.dtype)
    y = split(greater, share.dtype)
    onwards = x.high + ((y - x) * share + x.low)
    # Across zero the step would be rounded, and the ends themselves may cancel.
    weighted = x.each(lambda half: half * (1 - share)) + y.each(lambda half: half * share)
    return t.where((x.high < 0) & (y.high > 0), weighted, onwards)


def from_first(x: Term, axes: tuple[int, ...], dtype: DType) -> Term:
    """Subtract from integers the first one along some axes, and only then round to floats."""

    def first(half: Term) -> Term:
        part = half.tensor
        for axis in axes:
            part = half.kernels.slice(part, axis, 0, 1)
        # A graph broadcasts only an axis that is known to have length 1.
        shape = reduced_shape(half.kernels.dims(half.tensor), axes, keepdims=True)
        return Term(half.kernels, half.kernels.reshape(part, shape))

    pair = split(x, dtype)
    return pair - pair.each(first)


def total(x: Term, add_up: Callable[[Term], Term], dtype: DType) -> Term:
    """Sum integers as floats, the upper and the lower digits apart, so that both can cancel."""
    unit = 2 ** (x.dtype.bits // 2)
    upper = t.call("round", x.cast(dtype) * (1 / unit))
    lower = (x - upper.cast(x.dtype) * unit).cast(dtypes.sized("int", x.dtype.bits))
    return add_up(upper) * unit + add_up(lower.cast(dtype))
