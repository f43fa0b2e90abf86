"""NumPy's functions that space numbers evenly."""

from __future__ import annotations

import math
import operator
from typing import Any

import numpy as np

import crosstensor as xt
from crosstensor import Array
from crosstensor._array.numpy.arguments import ArrayLike, alike, array, beside, kind, together
from crosstensor._array.numpy.checks import (
    can_check,
    carries_gradient,
    host_values,
    is_known_finite,
    refuse_if,
)
from crosstensor._array.numpy.precision import (
    difference,
    doubled,
    float_type,
    has_doubles,
    is_integral,
    refuse_rounding,
    rounded_to,
    unrounded,
)
from crosstensor._array.numpy.table import OWN, as_fresh, offered
from crosstensor._base.typing import DTypeLike
from crosstensor._functions.narrowed import exactly

_LONG_LINE = 2**12
"""From so many samples on, one kernel saves more time than it takes to read the ends."""


@offered()
def arange(*bounds: Any, dtype: DTypeLike = None, **named: Any) -> Array:
    lead = next(x for x in (*bounds, *named.values()) if xt.is_tensor(x))
    x = array(lead)
    return xt.arange(*bounds, **named, dtype=x._dtype(dtype), like=x)


@offered(order=OWN)
def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DTypeLike = None,
    axis: int = 0,
) -> Any:
    count = operator.index(num)
    if count < 0:
        raise ValueError(f"linspace cannot make {count} samples; give a number from 0 up")
    if count >= _LONG_LINE and dtype is None and not retstep and axis in (0, -1):
        line = _between_numbers(start, stop, count, endpoint)
        if line is not None:
            return line
    parts = count - 1 if endpoint else count
    first, last = xt.broadcast_arrays(*together(start, stop))
    usual = float_type(first, last)
    are_integers = is_integral(first) and is_integral(last)
    wants_integers = dtype is not None and xt.isdtype(dtype, "integral")
    if not are_integers and (dtype is not None or is_integral(first) or is_integral(last)):
        if wants_integers:
            refuse_rounding("linspace", first, last)
        first, last = xt.broadcast_arrays(*together(doubled(array(start)), doubled(array(stop))))

    span = difference(last, first)
    step = span / parts if parts > 0 else span * math.nan
    places = np.arange(count).reshape(count, *[1] * span.ndim)
    if wants_integers and are_integers and not has_doubles(first):
        line = _whole_line(first, last, places, max(parts, 1))
    else:
        distance = step if parts > 0 else span
        line = first.astype(span.dtype) + places * distance
        if endpoint and count > 1:
            line = xt.concat([line[:-1], last.astype(span.dtype)[None]])

    if dtype is None:
        line = rounded_to(usual, line)
    elif wants_integers:
        line = xt.floor(line).astype(dtype)
    else:
        line = line.astype(dtype)
    line = xt.moveaxis(as_fresh(line, [start, stop]), 0, axis)
    return (line, rounded_to(usual, step)) if retstep else line


def _between_numbers(start: ArrayLike, stop: ArrayLike, count: int, endpoint: bool) -> Array | None:
    """Make a line with the backend's own kernel, if its ends are finite floats and no more."""
    ends = together(start, stop)
    for end in ends:
        if end.ndim or kind(end) != "float" or carries_gradient(end) or not is_known_finite(end):
            return None
    first, last = [float(host_values(end)) for end in ends]
    return xt.linspace(first, last, count, dtype=float_type(*ends), like=ends[0], endpoint=endpoint)


def _whole_line(first: Array, last: Array, places: Any, parts: int) -> Array:
    """Return `first + places * (last - first) // parts`, with no float and no large product."""
    first = first.astype("int64")
    last = last.astype("int64")
    whole, rest = divmod(exactly(xt.subtract, last, first), parts)
    return first + places * whole + exactly(xt.multiply, places, rest) // parts


@offered()
def logspace(
    start: ArrayLike, stop: ArrayLike, num: int = 50, endpoint: bool = True, base: Any = 10.0
) -> Array:
    if type(base) in (int, float):
        return base ** linspace(start, stop, num, endpoint)
    first, last, bases = xt.broadcast_arrays(*together(start, stop, base))
    return bases ** linspace(first, last, num, endpoint)


@offered()
def geomspace(start: ArrayLike, stop: ArrayLike, num: int = 50, endpoint: bool = True) -> Array:
    def line(*ends: Array) -> Array:
        first, last = xt.broadcast_arrays(*alike(*ends, 1.0)[:2])
        if can_check(first):
            error = ValueError("a geometric sequence cannot include zero; give other ends")
            refuse_if((first == 0) | (last == 0), error)
        sign = xt.sign(first)
        found = sign * logspace(xt.log10(first / sign), xt.log10(last / sign), num, endpoint)
        places = beside(np.arange(len(found)).reshape(-1, *[1] * first.ndim), found)
        if endpoint:
            found = xt.where(places == len(found) - 1, last, found)
        return xt.where(places == 0, first, found)

    return unrounded(line, start, stop)
