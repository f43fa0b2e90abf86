"""The special functions, from elementary ones and `erf`."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from crosstensor._base.dtypes import float64, float_format
from crosstensor._kernels import terms as t
from crosstensor._kernels.terms import Term

Formula = Callable[..., Term]

_ROOT_PI = math.sqrt(math.pi)
_ROOT_HALF = math.sqrt(0.5)
_FRACTION_TERMS = 20
_SHIFT = 10
"""From here on, Stirling's series is exact in doubles with these Bernoulli numbers."""
_BERNOULLI = (1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6)
_EULER = 0.5772156649015329


def _zeta(k: int, start: float) -> float:
    """Sum (start + n) ** -k from n = 0, with the tail by the formula of Euler and Maclaurin."""
    end = start + 18
    tail = end ** (1 - k) / (k - 1) + end**-k / 2
    for j, b in enumerate(_BERNOULLI, 1):
        weight = b / math.factorial(2 * j) * math.perm(k + 2 * j - 2, 2 * j - 1)
        tail += weight * end ** (1 - k - 2 * j)
    return math.fsum([*[(start + n) ** -k for n in range(18)], tail])


_ABOUT_TWO = [1 - _EULER, *[(-1) ** k * _zeta(k, 2) / k for k in range(2, 27)]]
"""The Taylor series of log gamma(2 + d) / d."""

_DIGAMMA_ROOT = 1.4616321325302124
"""The float32 that is nearest to the positive root of digamma."""
_ABOUT_ROOT = [
    -1.2036052549107494e-08,
    *[(-1) ** k * _zeta(k, _DIGAMMA_ROOT) for k in range(2, 18)],
]
"""The Taylor series of digamma about that number."""


def in_doubles(formula: Formula, *operands: Term) -> Term:
    """Work a formula out in float64, where the device has that."""
    lead = operands[0]
    inventory = lead.kernels.adapter.inventory
    if inventory.lacks_doubles(inventory.device_beside(lead.tensor)):
        return formula(*operands)
    return formula(*[x.cast(inventory.nearest(float64)) for x in operands]).cast(lead.dtype)


def polynomial(x: Term, coefficients: Sequence[float]) -> Term:
    """The coefficient of the lowest power comes first."""
    total = x * coefficients[-1] + coefficients[-2]
    for coefficient in coefficients[-3::-1]:
        total = total * x + coefficient
    return total


def piecewise(
    condition: Term, x: Term, then: tuple[Formula, float], otherwise: tuple[Formula, float]
) -> Term:
    """Choose between two formulas, each given with a number on which it is harmless.

    That number takes the place of the elements that are not a formula's own, which could make the
    gradient NaN.
    """
    if_true, harmless_if_true = then
    if_false, harmless_if_false = otherwise
    known = x.kernels.readable_values(condition.tensor)
    if known is not None and known.all():
        return if_true(x)
    if known is not None and not known.any():
        return if_false(x)
    one = t.where(condition, x, harmless_if_true)
    other = t.where(condition, harmless_if_false, x)
    return t.where(condition, if_true(one), if_false(other))


def _constant(x: Term) -> Term:
    return t.call("detach", x)


# The error function's relatives.


def _scaled_tail(x: Term) -> Term:
    """Return erfc(x) * exp(x * x), for x beyond `_tail_start`, by Laplace's continued fraction."""
    x = t.minimum(x, 1e18)
    squares = x * x
    rest = squares + (2 * _FRACTION_TERMS + 0.5)
    for n in range(_FRACTION_TERMS, 0, -1):
        rest = squares + (2 * n - 1.5) - (n * (n - 0.5)) / rest
    return x / (rest * _ROOT_PI)


def _tail_start(x: Term) -> float:
    return 2.0 if x.dtype is float64 else 1.0


def erfc(x: Term) -> Term:
    def tail(x: Term) -> Term:
        return _scaled_tail(x) * t.exp(-(x * x))

    def near(x: Term) -> Term:
        return 1 - t.call("erf", x)

    return piecewise(x > _tail_start(x), x, (tail, 3), (near, 0))


def ndtr(x: Term) -> Term:
    return t.call("erfc", x * -_ROOT_HALF) * 0.5


def log_ndtr(x: Term) -> Term:
    def far(x: Term) -> Term:
        return t.log(_scaled_tail(x * -_ROOT_HALF) * 0.5) - x * 0.5 * x

    def near(x: Term) -> Term:
        is_left = x < 0
        lesser = ndtr(t.where(is_left, x, -x))
        return t.where(is_left, t.log(t.where(is_left, lesser, 1)), t.log1p(-lesser))

    return piecewise(x < -5, x, (far, -6), (near, 0))


def _root_of_erf(inner: Term, outer: Term) -> Term:
    """Solve erf(z) = inner and erfc(z) = outer, of which the smaller has all its digits.

    Newton's steps start from Winitzki's estimate, and they bring the derivatives too.
    """
    is_inside = outer > 0
    inner = t.where(is_inside, inner, 0.0)
    rest = t.where(is_inside, outer, 1.0)
    log_rest = t.log(rest)
    is_central = inner < 0.5
    gap = _constant(log_rest + t.log1p(inner))
    middle = gap * 0.5 + 2 / (math.pi * 0.147)
    z = t.sqrt(abs(t.sqrt(middle * middle - gap / 0.147) - middle))
    for _ in range(3):
        log_tail = log_ndtr(z * -math.sqrt(2)) + math.log(2)
        central = (inner - t.call("erf", z)) * t.exp(t.where(is_central, z * z, 0))
        outlying = (log_tail - log_rest) * t.exp(log_tail + z * z)
        z = z + t.where(is_central, central, outlying) * (_ROOT_PI / 2)
    return t.where(is_inside, z, t.where(outer == 0, math.inf, t.number(math.nan, z)))


def erfinv(x: Term) -> Term:
    def near_zero(x: Term) -> Term:
        w = x * (_ROOT_PI / 2)
        return w * polynomial(w * w, (1, 1 / 3, 7 / 30, 127 / 630))

    def from_tail(x: Term) -> Term:
        root = t.call("ndtri", (1 - abs(x)) * 0.5) * _ROOT_HALF
        return t.where(x < 0, root, -root)

    reach = 0.01 if x.dtype is float64 else 0.125
    return piecewise(abs(x) < reach, x, (near_zero, 0), (from_tail, 0.5))


def ndtri(p: Term) -> Term:
    is_left = p < 0.5
    outer = t.where(is_left, p, 1 - p) * 2
    root = _root_of_erf(1 - outer, outer) * math.sqrt(2)
    return t.where(is_left, -root, root)


# The gamma function's relatives.


def _stirling(x: Term) -> Term:
    series = [b / (2 * n * (2 * n - 1)) for n, b in enumerate(_BERNOULLI, 1)]
    inverse = 1 / x
    rest = inverse * polynomial(inverse * inverse, series) + (math.log(2 * math.pi) - 1) / 2
    return (x - 0.5) * (t.log(x) - 1) + rest


def _log_gamma_of_positive(x: Term) -> Term:
    def small(x: Term) -> Term:
        """Step to the nearest point about 2, by gamma(x + 1) = x * gamma(x)."""
        whole = t.call("round", _constant(x))
        d = x - whole
        product = t.where(whole > 2, x - 1, 1)
        for step in range(2, _SHIFT - 1):
            product = product * t.where(whole > step + 1, x - step, 1)
        below = t.where(whole < 2, t.log1p(d), 0) + t.log(t.where(whole < 1, x, 1))
        terms = 26 if x.dtype is float64 else 13
        return d * polynomial(d, _ABOUT_TWO[:terms]) + t.log(product) - below

    return piecewise(x < _SHIFT, x, (small, 3), (_stirling, _SHIFT))


def _angle(x: Term) -> Term:
    """Return pi * x less its whole half turns, which the product would round badly."""
    return (x - t.call("round", _constant(x))) * math.pi


def gammaln(x: Term) -> Term:
    def reflected(x: Term) -> Term:
        return math.log(math.pi) - t.log(abs(t.sin(_angle(x)))) - _log_gamma_of_positive(1 - x)

    result = piecewise(x < 0, x, (reflected, -0.5), (_log_gamma_of_positive, 3))
    return t.where(t.isinf(x), math.inf, result)


def gamma(x: Term) -> Term:
    size = t.exp(t.call("gammaln", x))
    fixed = _constant(x)
    whole = t.floor(fixed)
    is_whole = whole == fixed
    is_odd = t.floor(whole * 0.5) * 2 != whole
    rounding = _constant(t.call("round", size) - size)
    size = size + t.where(is_whole & (x > 0) & (x < 19), rounding, 0)  # Factorials are exact.
    signed = t.where(t.signbit(x) & (is_odd | (x == 0)), -size, size)
    return t.where(is_whole & (x < 0), math.nan, signed)


def digamma(x: Term) -> Term:
    def of_positive(x: Term) -> Term:
        inverse = 1 / (x + _SHIFT)
        squares = inverse * inverse
        series = [b / (2 * n) for n, b in enumerate(_BERNOULLI, 1)]
        total = t.log(x + _SHIFT) - inverse * 0.5 - squares * polynomial(squares, series)
        for step in range(_SHIFT - 1, 0, -1):
            total = total - 1 / (x + step)
        return total - 1 / x

    def reflected(x: Term) -> Term:
        angle = _angle(x)
        return t.where(angle == 0, math.nan, of_positive(1 - x) - math.pi / t.tan(angle))

    def near_root(x: Term) -> Term:
        """Here the terms of the other formula cancel."""
        terms = 17 if x.dtype is float64 else 9
        return polynomial(x - _DIGAMMA_ROOT, _ABOUT_ROOT[:terms])

    def elsewhere(x: Term) -> Term:
        return piecewise(x < 0, x, (reflected, -0.25), (of_positive, 1))

    return piecewise(abs(x - _DIGAMMA_ROOT) < 0.125, x, (near_root, 1.5), (elsewhere, 1))


# Logarithms of chances.


def logit(p: Term) -> Term:
    """Take the logarithm of whichever odds exceed 1, which keeps its digits near one half."""
    kernels = p.kernels
    if kernels.is_readable(p.tensor) and not kernels.adapter.tracing.carries_gradient(p.tensor):
        return _logit_without_choices(p)
    is_left = p < 0.5
    lesser = t.where(is_left, t.where(p == 0, 0, p), 1 - p)
    size = t.log1p((1 - lesser * 2) / lesser)
    return t.where(is_left, -size, size)


def _logit_without_choices(p: Term) -> Term:
    """Do without `where`, which takes an eager kernel longer than a logarithm does.

    Near one half, the rounding of the odds costs their logarithm its digits. So what it has dropped
    is added afterwards. Elsewhere that term is too small to count.
    """
    one = Term(p.kernels, p.kernels.full_like(p.tensor, 1))  # Some kernels broadcast slowly.
    rest = one - p
    odds = p / rest
    eps, _, _ = float_format(p.dtype)
    finite_odds = Term(p.kernels, p.kernels.clip_between(odds.tensor, 0.0, 4 / eps))
    dropped = (p + p - one) - (finite_odds - one) * rest
    return t.log(odds) + (dropped + dropped)


def xlogy(x: Term, y: Term) -> Term:
    return x * t.log(t.where((x == 0) & ((y <= 0) | (y == math.inf)), 1, y))


def kl_div(x: Term, y: Term) -> Term:
    is_inside = t.invert((x <= 0) | (y <= 0)) | t.isnan(x) | t.isnan(y)
    p = t.where(is_inside, x, 1)
    q = t.where(is_inside, y, 1)
    edge = t.where((x == 0) & (y >= 0), y, math.inf)
    # Where the two are close, the terms cancel, and a series in their relative gap does not.
    is_close = abs(p - q) < (p + q) * 0.25
    gap = t.where(is_close, p - q, 0) / t.where(is_close, p + q, 1)
    series = polynomial(gap * gap, [2 / n for n in range(3, 29, 2)])
    close = gap * (p - q + p * gap * gap * series)
    return t.where(is_inside, t.where(is_close, close, p * t.log(p / q) - p + q), edge)
