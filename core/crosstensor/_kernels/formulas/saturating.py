"""Functions that level off, in forms whose derivatives keep their digits there.

A framework works these derivatives out from the result y, as `y * (1 - y)` for the sigmoid. Once y
has rounded to its limit, that is zero. So near the limit each formula gives the limit plus a small
exponential, and elsewhere it calls the kernel. A branch that is not taken gets a harmless operand.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from crosstensor._base.typing import HostArray
from crosstensor._kernels import terms as t
from crosstensor._kernels.terms import Term

_Function = Callable[[Term], Term]


def _expm1(kernel: _Function, x: Term) -> Term:
    is_level = x < -1
    tail = t.exp(t.where(is_level, x, 0)) - 1
    return t.where(is_level, tail, kernel(x))


def _sigmoid(kernel: _Function, x: Term) -> Term:
    is_level = x > 1
    lesser = kernel(t.where(is_level, -x, x))
    return t.where(is_level, 1 - lesser, lesser)


def _tanh(kernel: _Function, x: Term) -> Term:
    decay = t.exp(abs(x) * -2)
    size = 1 - decay * 2 / (decay + 1)
    return t.where(abs(x) > 1, t.where(x < 0, -size, size), kernel(x))


class Saturating(NamedTuple):
    formula: Callable[[_Function, Term], Term]
    low: float
    high: float
    """Between the two, the result stays so far from a limit that at most three digits are lost."""

    def is_steep_at(self, values: HostArray) -> bool:
        return bool(self.low < values.min(initial=0) and values.max(initial=0) < self.high)


SATURATING = {
    "expm1": Saturating(_expm1, -7, math.inf),
    "sigmoid": Saturating(_sigmoid, -math.inf, 7),
    "tanh": Saturating(_tanh, -4, 4),
}
