"""Functions of complex numbers, with the branch cuts and the special values of the standard.

Each maps the real and the imaginary part, x and y, to those of its result. The inverse functions
are those of Kahan's "Branch cuts for complex elementary functions".
"""

import math
from collections.abc import Callable
from typing import TypeAlias

from crosstensor._kernels import terms as t
from crosstensor._kernels.terms import Term, call, where

Parts: TypeAlias = tuple[Term, Term]

_LN2 = math.log(2)
# These bounds are ints, as torch.compile may hold a float as a symbol.
_HUGE = 10**9  # From here on, 1 is nothing beside z * z.
_SATURATED = 20  # From here on, exp(-x) is nothing beside exp(x).


def by_parts(formula: Callable[..., Parts | Term]) -> Callable[..., Term]:
    """Make a function of complex terms from one of their parts."""

    def apply(*operands: Term) -> Term:
        result = formula(*[call(part, z) for z in operands for part in ("real", "imag")])
        return result if isinstance(result, Term) else call("complex", *result)

    return apply


def each_part(name: str) -> Callable[..., Term]:
    """Return the function that applies a real kernel to both parts."""
    return by_parts(lambda x, y: (call(name, x), call(name, y)))


def multiply(x: Term, y: Term, u: Term, v: Term) -> Parts:
    return x * u - y * v, x * v + y * u


def divide(x: Term, y: Term, u: Term, v: Term) -> Parts:
    """Divide by Smith's rule, which squares nothing and so does not overflow on the way."""
    is_flat = abs(u) >= abs(v)
    is_zero = (u == 0) & (v == 0)
    long = where(is_flat, u, v)
    short = where(is_flat, v, u)
    ratio = short / long
    size = long + short * ratio
    real = where(is_flat, x + y * ratio, x * ratio + y) / size
    imag = where(is_flat, y - x * ratio, y * ratio - x) / size
    infinity = where(is_zero, t.number(math.inf, x), 0)
    return where(is_zero, x * infinity, real), where(is_zero, y * infinity, imag)


def power(x: Term, y: Term, u: Term, v: Term) -> Parts:
    is_zero = (x == 0) & (y == 0)
    is_one = (u == 0) & (v == 0)
    real, imag = exp(*multiply(*log(where(is_zero, 1, x), y), u, v))
    of_zero = where(u > 0, 0, t.number(math.nan, x))
    return (
        where(is_one, 1, where(is_zero, of_zero, real)),
        where(is_one, 0, where(is_zero, of_zero, imag)),
    )


def sign(x: Term, y: Term) -> Parts:
    is_nan = t.isnan(x) | t.isnan(y) | (t.isinf(x) & t.isinf(y))
    is_infinite = t.isinf(x) | t.isinf(y)
    scale = where((abs(x) > 1) | (abs(y) > 1), t.number(0.5, x), 1)
    x = where(is_infinite, where(t.isinf(x), t.copysign(1, x), 0), x * scale)
    y = where(is_infinite, where(t.isinf(y), t.copysign(1, y), 0), y * scale)
    size = t.hypot(x, y)
    size = where(is_nan, math.nan, where(size == 0, 1, size))
    is_zero = (x == 0) & (y == 0)
    return where(is_zero, 0, x / size), where(is_zero, 0, y / size)


def sqrt(x: Term, y: Term) -> Parts:
    is_large = (abs(x) > 1) | (abs(y) > 1)
    is_left = x < 0
    scale = where(is_large, t.number(1 / 8, x), 8)
    long = t.sqrt(where(is_left, -x, x) * scale + t.hypot(x * scale, y * scale))
    long = long * where(is_large, t.number(2, x), 1 / 4)
    short = y / where(long == 0, 1, long * 2)
    real = where(is_left, _signed(short, y), long)
    imag = where(is_left, _signed(long, y), short)
    return where(t.isinf(y), math.inf, real), where(t.isinf(y), y, imag)


def exp(x: Term, y: Term) -> Parts:
    root = t.exp(x * 0.5)  # exp(x) may overflow where its product with a cosine does not.
    sine = where((x == -math.inf) & _is_nonfinite(y), 0, t.sin(y))
    return root * _cosine(x, y) * root, _imag_product(_imag_product(root, sine, y), root, y)


def expm1(x: Term, y: Term) -> Parts:
    real, imag = exp(x, y)
    is_small = abs(x) < 1
    half_sine = t.sin(y * 0.5)
    small = t.expm1(where(is_small, x, 0)) * t.cos(y) - 2 * half_sine * half_sine
    real = where(is_small, small, real - 1)
    return where(t.signbit(real) & (real == 0), 0, real), imag


def log(x: Term, y: Term) -> Parts:
    return _log_size(x, y), t.atan2(y, x)


def log1p(x: Term, y: Term) -> Parts:
    real, imag = log(x + 1, y)
    is_small = (abs(x) < 0.5) & (abs(y) < 0.5)
    x = where(is_small, x, 0)
    y = where(is_small, y, 0)
    return where(is_small, t.log1p(x * (x + 2) + y * y) * 0.5, real), imag


def log2(x: Term, y: Term) -> Parts:
    real, imag = log(x, y)
    return real / _LN2, imag / _LN2


def log10(x: Term, y: Term) -> Parts:
    real, imag = log(x, y)
    return real / math.log(10), imag / math.log(10)


def sinh(x: Term, y: Term) -> Parts:
    odd, even, rest = _hyperbolic(x)
    real = where((x == 0) & _is_nonfinite(y), x, odd * _cosine(x, y) * rest)
    return real, _imag_product(_imag_product(even, t.sin(y), y), rest, y)


def cosh(x: Term, y: Term) -> Parts:
    odd, even, rest = _hyperbolic(x)
    imag = _imag_product(_imag_product(odd, t.sin(y), y), rest, y)
    return even * _cosine(x, y) * rest, where((x == 0) & _is_nonfinite(y), x, imag)


def tanh(x: Term, y: Term) -> Parts:
    is_far = (abs(x) > _SATURATED) & (t.isinf(x) | t.isfinite(y))
    near = where(is_far, 0, x)
    slope = t.tan(y)
    odd = t.sinh(near)
    secant2 = 1 + slope * slope
    size = 1 + secant2 * odd * odd
    real = where(is_far, t.copysign(1, x), secant2 * t.cosh(near) * odd / size)
    imag = where(is_far, 4 * slope / secant2 * t.exp(-2 * abs(x)), slope / size)
    imag = where(t.isinf(x) | (t.isnan(x) & (y == 0)), t.copysign(0, y), imag)
    return where((x == 0) & _is_nonfinite(y), x, real), imag


def sin(x: Term, y: Term) -> Parts:
    return _with_parts_swapped(sinh, x, y)


def cos(x: Term, y: Term) -> Parts:
    return cosh(-y, x)


def tan(x: Term, y: Term) -> Parts:
    return _with_parts_swapped(tanh, x, y)


def asin(x: Term, y: Term) -> Parts:
    is_far, (a, b), (c, d), height = _roots(x, y)
    real = where(is_far, t.atan2(x, abs(y)), t.atan2(x, a * c - b * d))
    return where((x == 0) & t.isnan(y), x, real), height


def acos(x: Term, y: Term) -> Parts:
    is_far, (a, _), (c, _), height = _roots(x, y)
    real = where(is_far, t.atan2(abs(y), x), 2 * t.atan2(a, c))
    return where((x == 0) & t.isnan(y), math.pi / 2, real), -height


def asinh(x: Term, y: Term) -> Parts:
    return _with_parts_swapped(asin, x, y)


def acosh(x: Term, y: Term) -> Parts:
    real, imag = acos(x, y)
    return _signed(imag, imag), _signed(real, y)


def atanh(x: Term, y: Term) -> Parts:
    is_far = (abs(x) > _HUGE) | (abs(y) > _HUGE)
    size = t.hypot(where(is_far, x, 1), where(is_far, y, 1))
    far_real = where(t.isinf(size), t.copysign(0, x), x / size / size)
    far_imag = where(t.isnan(y) | t.isnan(size), math.nan, t.copysign(math.pi / 2, y))
    u = where(is_far, 0, _signed(x, x))
    v = where(is_far, 0, y)
    gap = t.hypot(1 - u, v)  # Beside the pole its square may underflow.
    at_pole = (t.log(t.hypot(1 + u, v)) - t.log(gap)) * 0.5
    real = _signed(where(gap < 0.5, at_pole, t.log1p(4 * u / gap / gap) * 0.25), x)
    imag = t.atan2(2 * v, (1 - u) * (1 + u) - v * v) * 0.5
    real = where((x == 0) & t.isnan(y), x, real)
    return where(is_far, far_real, real), where(is_far, far_imag, imag)


def atan(x: Term, y: Term) -> Parts:
    return _with_parts_swapped(atanh, x, y)


def _with_parts_swapped(function: Callable[[Term, Term], Parts], x: Term, y: Term) -> Parts:
    """Turn an odd circular function into its hyperbolic twin, or back."""
    real, imag = function(y, x)
    return imag, real


def _is_nonfinite(x: Term) -> Term:
    return t.invert(t.isfinite(x))


def _signed(value: Term, by: Term) -> Term:
    """Negate `value` where `by` is negative or -0. Unlike `abs`, this has a slope at zero."""
    return where(t.signbit(by), -value, value)


def _cosine(x: Term, y: Term) -> Term:
    """Return the cosine of y. Without one, an infinite x still gives an infinity or a zero."""
    return where(t.isinf(x) & _is_nonfinite(y), 1, t.cos(y))


def _imag_product(a: Term, b: Term, y: Term) -> Term:
    """Multiply factors of an imaginary part, which on the real axis is zero even beside inf."""
    on_axis = y == 0
    a = where(on_axis & _is_nonfinite(a), t.copysign(1, a), a)
    return a * where(on_axis & _is_nonfinite(b), 1, b)


def _log_size(x: Term, y: Term) -> Term:
    is_huge = (abs(x) > _HUGE) | (abs(y) > _HUGE)
    scale = where(is_huge, t.number(0.5, x), 1)
    return t.log(t.hypot(x * scale, y * scale)) - t.log(scale)


def _hyperbolic(x: Term) -> tuple[Term, Term, Term]:
    """Return sinh(x) and cosh(x), both divided by a third factor that keeps them finite."""
    is_far = abs(x) > _SATURATED
    root = t.exp(where(is_far, abs(x), 0) * 0.5)
    near = where(is_far, 0, x)
    half = root * 0.5
    return where(is_far, _signed(half, x), t.sinh(near)), where(is_far, half, t.cosh(near)), root


def _roots(x: Term, y: Term) -> tuple[Term, Parts, Parts, Term]:
    """Return whether z is far out, the roots of 1 - z and 1 + z, and the imaginary part of asin."""
    is_far = (abs(x) > _HUGE) | (abs(y) > _HUGE)
    u, v = where(is_far, 0, x), where(is_far, 0, y)
    a, b = sqrt(1 - u, -v)
    c, d = sqrt(1 + u, v)
    far = _signed(_log_size(where(is_far, x, 1), where(is_far, y, 1)) + _LN2, y)
    return is_far, (a, b), (c, d), where(is_far, far, t.asinh(a * d - b * c))
