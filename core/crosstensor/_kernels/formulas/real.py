"""Functions of real floats.

A branch that `where` drops still reaches the gradient, as zero times its own. So such a branch is
given harmless operands. Some formulas first try a shorter one, whose result shows if it is right.
"""

import math

import numpy as np

from crosstensor._base.dtypes import float32, float64, float_format
from crosstensor._base.typing import HostArray
from crosstensor._kernels import terms as t
from crosstensor._kernels.corrections import are_finite, patched
from crosstensor._kernels.terms import Term, call, where

_RARE = 1024
"""Up to one element in so many is computed again on its own, and not with the whole tensor."""


def absolute(x: Term) -> Term:
    return where(x <= 0, 0 - x, x)  # Unlike -x, 0 - x is +0.0 for either zero.


def sign(x: Term) -> Term:
    return where(x > 0, 1, where(x < 0, -1, abs(x)))


def signbit(x: Term) -> Term:
    return (x < 0) | (1 / x < 0)  # The reciprocal of -0.0 is -inf.


def copysign(x: Term, y: Term) -> Term:
    return where(t.signbit(x) ^ t.signbit(y), -x, x)


def maximum(x: Term, y: Term) -> Term:
    return where((x > y) | t.isnan(x), x, y)


def minimum(x: Term, y: Term) -> Term:
    return where((x < y) | t.isnan(x), x, y)


def trunc(x: Term) -> Term:
    return where(x < 0, t.ceil(x), t.floor(x))


def round_half_even(x: Term) -> Term:
    below = t.floor(x)
    is_odd = t.floor(below * 0.5) * 2 != below
    excess = x - below
    goes_up = (excess > 0.5) | ((excess == 0.5) & is_odd)
    return t.copysign(where(goes_up, below + 1, below), x)


def hypot(x: Term, y: Term) -> Term:
    if _is_readable(x):  # The plain formula is right unless a square has left the dtype's range.
        length = t.sqrt(x * x + y * y)
        eps, least_normal, _ = float_format(x.dtype)
        values = _values(length)
        least = math.sqrt(least_normal / eps)
        if values is not None and values.min(initial=1) > least and are_finite(values):
            return length
    is_x_longer = abs(x) > abs(y)
    long = abs(where(is_x_longer, x, y))
    short = where(is_x_longer, y, x)  # Through `abs`, its second derivative at 0 would be lost.
    ratio = short / where(long == 0, 1, long)
    return where(t.isinf(x) | t.isinf(y), math.inf, long * t.sqrt(1 + ratio * ratio))


def atan2(y: Term, x: Term) -> Term:
    # Two zeros lie on an axis, and two infinities on a diagonal.
    both_infinite = t.isinf(x) & t.isinf(y)
    rise = where(both_infinite, 1, where(t.signbit(y), -y, y))
    run = where(both_infinite | ((x == 0) & (y == 0)), 1, where(t.signbit(x), -x, x))
    is_steep = rise > run
    angle = t.atan(where(is_steep, run, rise) / where(is_steep, rise, run))
    angle = where(is_steep, math.pi / 2 - angle, angle)
    angle = where(t.signbit(x), math.pi - angle, angle)
    return where(t.signbit(y), -angle, angle)


def logaddexp(x: Term, y: Term) -> Term:
    # At a tie, the frameworks' gradients of `maximum` differ.
    if _is_readable(x) and not (_carries_gradient(x) or _carries_gradient(y)):
        high = t.maximum(x, y)
        total = high + t.log1p(t.exp(t.minimum(x, y) - high))
        if x.kernels.is_known_finite(total.tensor):
            return total
    high = where(x > y, x, y)
    low = where(x > y, y, x)
    gap = where(t.isinf(high) & (high == low), 0, low - high)
    return high + t.log1p(t.exp(gap))


def log2(x: Term) -> Term:
    return _log(x, 2)


def log10(x: Term) -> Term:
    return _log(x, 10)


def _log(x: Term, base: int) -> Term:
    """Take a logarithm that is whole at each power of the base."""
    if _may_widen(x):
        return (t.log(x.cast(float64)) * (1 / math.log(base))).cast(float32)
    rough = t.log(x) / math.log(base)
    whole = call("round", rough)
    is_power = (call("pow", base, whole) == x) & t.isfinite(whole)
    return rough + call("detach", where(is_power, whole - rough, 0))


def remainder(x: Term, y: Term) -> Term:
    rest = call("fmod", x, y)
    return t.copysign(where(_differs_in_sign(rest, y), rest + y, rest), y)


def floor_divide(x: Term, y: Term) -> Term:
    # As in Python, 1 // 0.1 is 9, though 1 / 0.1 rounds to 10. So a whole quotient may be wrong.
    if not _is_readable(x):
        return _exact_floor_divide(x, y)
    quotient = x / y
    rough = t.floor(quotient)
    values = _values(quotient)
    if values is not None:
        doubtful = np.flatnonzero(values == _values(rough))
        if not doubtful.size:
            return rough
        if doubtful.size * _RARE < values.size:
            return patched(rough, doubtful, _exact_floor_divide, x, y)
    return _exact_floor_divide(x, y)


def _exact_floor_divide(x: Term, y: Term) -> Term:
    if _may_widen(x):
        return t.floor(x.cast(float64) / y.cast(float64)).cast(float32)
    rough = t.floor(x / y)  # The standard rules on infinities.
    x, y = call("detach", x), call("detach", y)
    rest = call("fmod", x, y)
    whole = (x - rest) / y
    whole = call("round", where(_differs_in_sign(rest, y), whole - 1, whole))
    return where(t.isfinite(rough) & t.isfinite(y), t.copysign(whole, rough), rough)


def _differs_in_sign(rest: Term, y: Term) -> Term:
    return (rest != 0) & ((rest < 0) ^ (y < 0))


def nextafter(x: Term, y: Term) -> Term:
    """Add a little more than half a unit in the last place, which rounds to a whole one."""
    eps, least_normal, greatest = float_format(x.dtype)
    size = abs(x)
    # Near the subnormals that little more would be rounded away, so work higher up.
    scale = where(size < least_normal * 4 / eps, t.number(4 / eps, x), 1)
    step = size * scale * (eps / 2 * (1 + eps))
    step = where(size < 2 * least_normal, least_normal * 4, step)
    moved = (x * scale + where(y > x, step, -step)) / scale
    moved = where(t.isinf(x), t.copysign(greatest, x), where(moved == 0, x * 0, moved))
    return where(t.isnan(y) | (x == y), y, where(t.isnan(x), x, moved))


def _is_readable(x: Term) -> bool:
    return bool(x.kernels.is_readable(x.tensor))


def _values(x: Term) -> HostArray | None:
    return x.kernels.readable_values(x.tensor)


def _carries_gradient(x: Term) -> bool:
    return bool(x.kernels.adapter.tracing.carries_gradient(x.tensor))


def _may_widen(x: Term) -> bool:
    """Tell whether float64 may stand in. An accelerator may lack it, or be slow in it."""
    return x.dtype is float32 and _is_readable(x) and x.kernels.adapter.inventory.holds(float64)
