"""Paddle's kernels beyond the array standard."""

import math
from collections.abc import Sequence
from itertools import count

import paddle
from paddle import Tensor

from crosstensor.capabilities import Dimension, Functions, native, serves, without_gradient
from crosstensor.capabilities.dtypes import WIDE_FLOATS, WIDE_INTS
from crosstensor.capabilities.terms import Term
from crosstensor_adapters.paddle.elementwise import PaddleElementwise

_marks = count(1)
"""Gives each call of `threefry` a number of its own."""

_ERFINV_SERIES = (1, 1 / 3, 7 / 30, 127 / 630, 4369 / 22680, 34807 / 178200)
"""The Taylor series of erfinv(x) / w in powers of w * w, where w is x * sqrt(pi) / 2."""


def _erfinv(x: Tensor) -> Tensor:
    # The kernel adds 1 to its argument, and so loses the digits of a small one, or of one near 1.
    size = paddle.abs(x)
    w = size * (math.sqrt(math.pi) / 2)
    squares = w * w
    series = paddle.scale(squares, _ERFINV_SERIES[-1], _ERFINV_SERIES[-2])
    for coefficient in _ERFINV_SERIES[-3::-1]:
        series = series * squares + coefficient
    reach = 0.25 if x.dtype == paddle.float32 else 0.04
    inside = paddle.where(size < reach, series * w, paddle.erfinv(-size))
    return paddle.where(size > 1, paddle.full_like(x, math.nan), paddle.copysign(inside, x))


def _digamma(x: Tensor) -> Tensor:
    return paddle.where(x == 0, -paddle.reciprocal(x), paddle.digamma(x))  # It gives NaN there.


def _heaviside(x: Tensor, at_zero: Tensor) -> Tensor | None:
    may_have_nan = math.isnan(paddle.sum(x).item())  # The kernel takes that for a negative number.
    return None if may_have_nan else paddle.heaviside(x, at_zero)


class PaddleScientific(PaddleElementwise):
    shortcuts = {"heaviside": native(_heaviside, WIDE_FLOATS)}

    gammaln = without_gradient(paddle.lgamma, Functions.gammaln, WIDE_FLOATS)
    erfinv = without_gradient(_erfinv, Functions.erfinv, WIDE_FLOATS)
    digamma = without_gradient(_digamma, Functions.digamma, {"float64"})
    diag = without_gradient(paddle.diag, Functions.diag, WIDE_FLOATS | WIDE_INTS)
    largest_places = native(lambda x, k: paddle.topk(x, k)[1], WIDE_FLOATS | WIDE_INTS)

    @serves({"int32"})
    def threefry(self, key: Tensor, counters: Tensor) -> Sequence[Tensor]:
        # To merge two equal chains of rounds, `to_static` takes time exponential in their length.
        # A number of its own, put in and taken out, keeps each apart.
        mark = next(_marks) % 2**20
        return super().threefry((Term(self, key) ^ mark ^ mark).tensor, counters)

    @serves(WIDE_INTS)
    def tally(self, ids: Tensor, count: Dimension) -> Tensor:
        if not self.is_readable(ids):  # The kernel's result has no static length.
            return super().tally(ids, count)
        return paddle.bincount(ids, minlength=count)

    @serves(WIDE_FLOATS)
    def solve_triangular(self, x1: Tensor, x2: Tensor, lower: bool) -> Tensor:
        if self.adapter.transforms.is_recording([x1, x2]):  # The kernel has no second derivative.
            return super().solve_triangular(x1, x2, lower)
        return paddle.linalg.triangular_solve(x1, x2, upper=not lower)
