"""NumPy's polynomials, whose coefficients are listed from the highest power down."""

from __future__ import annotations

import operator

import numpy as np

import crosstensor as xt
from crosstensor import Array
from crosstensor._array.numpy.arguments import ArrayLike, array, floating, kind, together
from crosstensor._array.numpy.checks import check_rank, lengths_differ
from crosstensor._array.numpy.precision import (
    difference,
    float_type,
    has_doubles,
    in_doubles,
    is_integral,
    refuse_rounding,
    rounded_to,
    unrounded,
)
from crosstensor._array.numpy.table import OWN, offered
from crosstensor._base.dtypes import INEXACT


@offered()
def vander(x: ArrayLike, N: int | None = None, increasing: bool = False) -> Array:  # noqa: N803
    points = array(x)
    check_rank("the points of vander", points, [1])
    count = len(points) if N is None else operator.index(N)
    if count < 0:
        raise xt.ShapeError(f"vander cannot make {count} columns; give a number from 0 up")
    powers = np.arange(count)
    return points[:, None] ** (powers if increasing else powers[::-1])


@offered()
def polyval(p: ArrayLike, x: ArrayLike) -> Array:
    coefficients, at = array(p), array(x)
    if kind(coefficients) not in INEXACT and kind(at) not in INEXACT:
        return _by_horner(coefficients, at)
    refuse_rounding("polyval", coefficients, at)
    return unrounded(_by_horner, coefficients, at)


def _by_horner(coefficients: Array, at: Array) -> Array:
    coefficients, at = together(coefficients, at)
    result = xt.zeros_like(at)
    for coefficient in coefficients:
        result = result * at + coefficient
    return result


@offered(order=OWN)
def polyder(p: ArrayLike, m: int = 1) -> Array:
    if m < 0:
        raise ValueError(f"there is no derivative of order {m}; give one from 0 up")
    coefficients = array(p)
    for _ in range(m):
        coefficients = coefficients[:-1] * np.arange(len(coefficients) - 1, 0, -1)
    return coefficients


@offered(order=None)
def polyfit(x: ArrayLike, y: ArrayLike, deg: int) -> Array:
    points, values = together(x, y)
    count = int(deg) + 1
    if count < 1:
        raise ValueError(f"there is no polynomial of degree {deg}; give one from 0 up")
    check_rank("x of polyfit", points, [1])
    check_rank("y of polyfit", values, [1, 2])
    length = xt.static_shape(points)[0]
    if length == 0 or lengths_differ(length, values.shape[0]):
        raise TypeError(
            f"polyfit got {length} points and {values.shape[0]} values; give as many, at least one"
        )
    if not has_doubles(points):
        return rounded_to(float_type(points, values), _fit_in_singles(points, values, count))
    given = array(x)
    rounding = xt.finfo(given.dtype if kind(given) in INEXACT else "float64").eps
    rcond = rounding * (count if length is None else length)
    return in_doubles(lambda x, y: _fit(x, y, count, rcond)[0], x, y)


def _fit(points: Array, values: Array, count: int, rcond: float | None) -> tuple[Array, Array]:
    """Return the coefficients, and the rank of the problem."""
    powers = vander(points, count)
    scale = xt.linalg.vector_norm(powers, axis=0)
    solution, _, rank, _ = xt.linalg.lstsq(powers / scale, values, rcond)
    return (solution.T / scale).T, rank


def _fit_in_singles(points: Array, values: Array, count: int) -> Array:
    """Fit about a point of the data. The powers of years are too alike for float32 to tell."""
    ordered = points if kind(points) == "complex" else xt.sort(points)
    origin = xt.stop_gradient(ordered[points.shape[0] // 2])
    level = values[0] if is_integral(values) else xt.zeros_like(values[0])
    about_origin, rank = _fit(difference(points, origin), difference(values, level), count, None)

    # Horner's rule on polynomials: each step multiplies by (x - origin), and adds a coefficient.
    zero = xt.zeros_like(about_origin[:1])
    expanded = about_origin[:1]
    for i in range(1, count):
        shifted = xt.concat([expanded, about_origin[i : i + 1]])
        expanded = shifted - floating(origin) * xt.concat([zero, expanded])
    expanded = xt.concat([expanded[:-1], expanded[-1:] + floating(level)])

    # Too few distinct points have many fits, and which is NumPy's depends on the origin.
    plain, _ = _fit(floating(points), floating(values), count, None)
    return xt.where(rank == count, expanded, plain)
