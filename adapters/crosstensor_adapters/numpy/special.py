"""The error function, which NumPy lacks."""

import math
from functools import cache

import numpy as np

from crosstensor.capabilities import HostArray

_KNOTS_PER_UNIT = 256
_SATURATED = 6  # From here on, erf rounds to 1.


@cache
def _taylor_terms(dtype: str) -> list[HostArray]:
    """Return the coefficients of the Taylor series about each knot, as many as a dtype needs."""
    knots = np.arange(_SATURATED * _KNOTS_PER_UNIT + 1) / _KNOTS_PER_UNIT
    terms = [
        np.array([math.erf(knot) for knot in knots]),
        2 / math.sqrt(math.pi) * np.exp(-(knots**2)),
    ]
    count = 4 if dtype == "float32" else 7
    for n in range(2, count):  # The series solves f'' = -2 x f'.
        terms.append(-2 * (knots * (n - 1) * terms[-1] + (n - 2) * terms[-2]) / (n * (n - 1)))
    return [term.astype(dtype) for term in terms]


def erf(x: HostArray) -> HostArray:
    """Sum the Taylor series about the nearest knot."""
    size = np.minimum(np.abs(x), x.dtype.type(_SATURATED))
    scale = x.dtype.type(_KNOTS_PER_UNIT)
    nearest = np.rint(np.fmax(size, x.dtype.type(0)) * scale)  # For NaN, this is the first knot.
    offset = size - nearest / scale
    knots = nearest.astype(np.intp)
    *rest, total = (term.take(knots) for term in _taylor_terms(x.dtype.name))
    for term in reversed(rest):
        total = total * offset + term
    return np.copysign(total, x)
