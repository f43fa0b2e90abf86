"""How much a pixel counts in a sample that lies near it.

A *place* is a coordinate along one axis, in pixels, where the first pixel's centre is 0. Resizing
and sampling both read an image at places, as a weighted sum of the pixels around each.
"""

import math
from typing import NamedTuple

from crosstensor._kernels import terms as t
from crosstensor._kernels.terms import Term

RADII = {"linear": 1, "cubic": 2, "lanczos": 4, "area": 1}
"""The distance from which each kind of filter gives no weight, before it is stretched."""


class Filter(NamedTuple):
    """A way to interpolate."""

    kind: str
    """One of `RADII`. "area" weighs a pixel by how much of it the sample covers."""
    cubic_a: float = -0.75
    """The free parameter of Keys's cubic."""
    excludes_outside: bool = False
    """Whether pixels beyond the edges have no weight. Otherwise they repeat the edge."""


def neighbour_weights(filter: Filter, fraction: Term) -> dict[int, Term]:
    """Weigh the pixels around places that lie a `fraction` past a pixel, linearly or cubically.

    Each key is an offset from that pixel.
    """
    rest = 1 - fraction
    if filter.kind == "linear":
        return {0: rest, 1: fraction}
    a = filter.cubic_a
    return {
        -1: _outer_cubic(fraction + 1, a),
        0: _inner_cubic(fraction, a),
        1: _inner_cubic(rest, a),
        2: _outer_cubic(rest + 1, a),
    }


def weight_at(filter: Filter, distance: Term, stretch: t.Operand = 1) -> Term:
    """Weigh pixels by their distance from a place, with a filter that is `stretch` times as wide.

    The weights around a place need not add up to 1.
    """
    if filter.kind == "area":
        overlap = (stretch + 1) / 2 - distance
        return t.minimum(t.maximum(overlap, 0), 1)
    distance = distance / stretch
    if filter.kind == "linear":
        weight = 1 - distance
    elif filter.kind == "cubic":
        a = filter.cubic_a
        weight = t.where(distance < 1, _inner_cubic(distance, a), _outer_cubic(distance, a))
    else:
        weight = _sinc(distance) * _sinc(distance / RADII["lanczos"])
    return t.where(distance < RADII[filter.kind], weight, 0)


def clamped(x: Term, low: t.Operand, high: t.Operand) -> Term:
    """Clip to a range. NaN becomes `low`, and the gradient is 0 at both ends, as in torch."""
    inside = t.where(x > low, t.where(x < high, x, high), low)
    # This reads `x` three times, so clamps of clamps would take a compiler minutes to write out.
    return t.call("stored", inside)


def _inner_cubic(distance: Term, a: float) -> Term:
    """Keys's cubic, at distances up to 1."""
    return ((a + 2) * distance - (a + 3)) * distance * distance + 1


def _outer_cubic(distance: Term, a: float) -> Term:
    """Keys's cubic, at distances from 1 to 2."""
    to_end = 2 - distance
    return a * (distance - 1) * to_end * to_end


def _sinc(x: Term) -> Term:
    angle = math.pi * t.where(x == 0, 1, x)
    return t.where(x == 0, 1, t.sin(angle) / angle)
