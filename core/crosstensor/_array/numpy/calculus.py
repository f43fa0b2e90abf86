"""NumPy's functions of sampled values: differences, integrals, interpolation and convolution."""

from __future__ import annotations

import functools
import math
import operator
from typing import Any

import numpy as np

import crosstensor as xt
from crosstensor import Array
from crosstensor._array.numpy.arguments import (
    ArrayLike,
    alike,
    array,
    beside,
    kind,
    operand,
    together,
)
from crosstensor._array.numpy.checks import (
    can_check,
    check_rank,
    check_same_kind,
    host_values,
    is_known_finite,
    lengths_differ,
    refuse_if,
)
from crosstensor._array.numpy.precision import (
    difference,
    doubled,
    float_type,
    has_doubles,
    is_integral,
    rounded_to,
    unrounded,
)
from crosstensor._array.numpy.shaping import sliced, with_rank
from crosstensor._array.numpy.shortcuts import by_shortcut
from crosstensor._array.numpy.table import OWN, as_fresh, offered
from crosstensor._array.operands import Axes
from crosstensor._array.results import as_new
from crosstensor._base.dtypes import INEXACT
from crosstensor._base.shape import normalize_axes
from crosstensor._calls.options import choice

_LONG_RESULT = 2**12
"""From so many elements on, a convolution is made in blocks."""
_SHORTEST_BLOCK = 16
_LONGEST_BLOCK = 256


@offered()
def interp(
    x: ArrayLike,
    xp: ArrayLike,
    fp: ArrayLike,
    left: Any = None,
    right: Any = None,
    period: float | None = None,
) -> Array:
    points = array(xp)
    if kind(points) == "float" and can_check(points):
        refuse_if(xt.isnan(points), ValueError("xp has NaN, so it does not rise; leave those out"))
    return xt.interp(operand(x), points, array(fp), left, right, period)


@offered(order=OWN)
def diff(
    a: ArrayLike, n: int = 1, axis: int = -1, prepend: ArrayLike = None, append: ArrayLike = None
) -> Array:
    x = array(a)
    if n == 0:
        return x
    # A number counts as an array here, so that prepend=0 widens uint8.
    before = None if prepend is None else array(prepend)
    after = None if append is None else array(append)
    result = xt.diff(x, n=n, axis=axis, prepend=before, append=after)
    return as_fresh(result, [x, before, after])


@offered()
def ediff1d(ary: ArrayLike, to_end: ArrayLike = None, to_begin: ArrayLike = None) -> Array:
    line = array(ary).ravel()
    _check_not_bool("ediff1d", line)
    parts = [array(part) for part in (to_begin, xt.diff(line), to_end) if part is not None]
    for part in parts:
        check_same_kind("ediff1d", part, xt.dtype(line))
    if len(parts) == 1:
        return parts[0]
    return xt.concat(parts, axis=None).astype(line.dtype, copy=False)


def _check_not_bool(name: str, x: Array) -> None:
    if kind(x) == "bool":
        raise TypeError(f"{name} cannot subtract bools; cast them with .astype(int)")


@offered(order=OWN)
def gradient(f: ArrayLike, *varargs: ArrayLike, axis: Axes = None) -> Any:
    y = array(f)
    _check_not_bool("gradient", y)
    axes = range(y.ndim) if axis is None else normalize_axes(axis, y.ndim)
    spacings = varargs or (1.0,)
    if len(spacings) == 1 and not array(spacings[0]).ndim:
        spacings = spacings * len(axes)
    if len(spacings) != len(axes):
        raise TypeError(
            f"gradient got {len(spacings)} spacings for {len(axes)} axes; "
            "give one number, or a spacing for each axis"
        )
    results = []
    for along, spacing in zip(axes, spacings, strict=True):
        slopes = _slopes(y, along, spacing).astype(float_type(y), copy=False)
        results.append(as_new(slopes, "K", [y]))
    return results[0] if len(results) == 1 else tuple(results)


def _slopes(y: Array, axis: int, spacing: ArrayLike) -> Array:
    """Return the slopes along an axis, from one distance or from coordinates."""
    length = y.shape[axis]
    if type(length) is int and length < 2:
        raise xt.ShapeError(f"an axis of length {length} has no gradient; give two points or more")
    if array(spacing).ndim:
        steps = _steps(spacing, length)
        steps = xt.expand_dims(steps, tuple(range(1, y.ndim - axis)))
        first_step = steps[:1]
        last_step = steps[-1:]
        inner = _inner_slopes(y, axis, steps)
    else:
        first_step = last_step = operand(spacing)
        inner = difference(sliced(y, axis, 2, None), sliced(y, axis, None, -2)) / (2.0 * first_step)
    first = difference(sliced(y, axis, 1, 2), sliced(y, axis, None, 1)) / first_step
    last = difference(sliced(y, axis, -1, None), sliced(y, axis, -2, -1)) / last_step
    return xt.concat([first, inner, last], axis=axis)


def _steps(coordinates: ArrayLike, length: Any) -> Array:
    points = array(coordinates)
    check_rank("the coordinates of gradient", points, [1])
    _check_not_bool("gradient", points)
    if lengths_differ(points.shape[0], length):
        raise xt.ShapeError(
            f"gradient got {points.shape[0]} coordinates for {length} points; give one for each"
        )
    return difference(points[1:], points[:-1])


def _inner_slopes(y: Array, axis: int, steps: Array) -> Array:
    """Return the slope of the parabola through each point and its two neighbours."""
    before = steps[:-1]
    after = steps[1:]
    span = before + after
    slopes = difference(sliced(y, axis, 1, None), sliced(y, axis, None, -1)) / steps
    inner = (sliced(slopes, axis, None, -1) * after + sliced(slopes, axis, 1, None) * before) / span
    if is_integral(y) or is_known_finite(inner):
        return inner
    # An infinite value cancels itself in that sum, unless each value occurs in it once.
    from_next = sliced(y, axis, 2, None) * (before / after)
    from_neighbours = (from_next - sliced(y, axis, None, -2) * (after / before)) / span
    from_itself = sliced(y, axis, 1, -1) * ((after - before) / (before * after))
    # Where all steps are equal, NumPy leaves the point itself out, and so a NaN there.
    is_even = (steps == steps[:1]).all()
    weighted = xt.where(is_even, from_neighbours, from_neighbours + from_itself)
    return xt.where(xt.isfinite(inner), inner, weighted)


@offered("trapezoid", "trapz")
def trapezoid(y: ArrayLike, x: ArrayLike = None, dx: Any = 1.0, axis: int = -1) -> Array:
    heights = xt.moveaxis(array(y), axis, -1)
    if x is None:
        widths = operand(dx)
    else:
        points = array(x)
        widths = xt.diff(points if points.ndim == 1 else xt.moveaxis(points, axis, -1))

    if _has_even_steps(heights, widths):  # Each height counts once, and the two ends by half.
        ends = (heights[..., 0] + heights[..., -1]) / 2.0
        return widths * (heights[..., 1:-1].sum(-1) + ends)
    if not is_integral(heights) or xt.dtype(heights).bits < 32:
        return (widths * (heights[..., 1:] + heights[..., :-1]) / 2.0).sum(-1)

    # Neighbours may cancel, so they are added as integers, and in halves, which cannot overflow.
    halves = heights >> 1
    rests = heights & 1
    wholes = halves[..., 1:] + halves[..., :-1]
    odd_ones = rests[..., 1:] + rests[..., :-1]

    def area(wholes: Array, odd_ones: Array, widths: Any = widths) -> Array:
        return (widths * (wholes + odd_ones / 2.0)).sum(-1)

    if isinstance(widths, Array):
        return unrounded(area, wholes, odd_ones, widths)
    return unrounded(area, wholes, odd_ones)


def _has_even_steps(heights: Array, widths: Any) -> bool:
    """Tell whether one number is the width of all steps, between floats that can be summed."""
    length = xt.static_shape(heights)[-1]
    is_wide_float = kind(heights) == "float" and xt.dtype(heights).bits >= 32
    return is_wide_float and type(widths) in (int, float) and length is not None and length > 1


@offered()
def unwrap(
    p: ArrayLike, discont: float | None = None, axis: int = -1, *, period: float = 2 * math.pi
) -> Array:
    x = array(p)
    jumps = xt.diff(x, axis=axis)
    limit = period / 2 if discont is None else discont
    if is_integral(x) and is_integral(period):
        turns = _turns(jumps, period, period // 2, limit, has_ties=period % 2 == 0)
        return x + xt.cumulative_sum(turns, axis=axis, include_initial=True).astype(turns.dtype)
    dtype = float_type(x)
    if kind(x) not in INEXACT:
        x = doubled(x)
        jumps = doubled(jumps)
    turns = _turns(jumps, period, period / 2, limit, has_ties=True)
    return rounded_to(dtype, x + xt.cumulative_sum(turns, axis=axis, include_initial=True))


def _turns(jumps: Array, period: Any, half: Any, limit: Any, *, has_ties: Any) -> Array:
    """Return the whole periods that bring each jump within half a period."""
    wrapped = (jumps + half) % period - half
    # A jump of exactly half a period keeps its sign.
    wrapped = xt.where((wrapped == -half) & (jumps > 0) & has_ties, half, wrapped)
    return xt.where(abs(jumps) < limit, 0, wrapped - jumps)


@offered()
def correlate(a: ArrayLike, v: ArrayLike, mode: str = "valid") -> Array:
    x, y = array(a), array(v)
    if len(x) >= len(y):
        return convolve(x, y[::-1].conj(), mode)
    return convolve(y, x[::-1].conj(), mode)[::-1].conj()


@offered()
def convolve(a: ArrayLike, v: ArrayLike, mode: str = "full") -> Array:
    kernel, signal = sorted([with_rank(v, 1), with_rank(a, 1)], key=len)
    for x in (kernel, signal):
        check_rank("an operand of convolve", x, [1])
    width = len(kernel)
    if not width:
        raise xt.ShapeError("convolve cannot take an empty array; give at least one element")
    margins = {"full": (width - 1,) * 2, "same": (width // 2, (width - 1) // 2), "valid": (0, 0)}
    mode = choice("mode", mode, list(margins))
    found = by_shortcut("convolve", [signal, kernel], mode)
    if found is not None:
        return found
    before, after = margins[mode]
    kinds = {kind(kernel), kind(signal)}
    if "float" not in kinds or "complex" in kinds:
        signal, kernel = together(signal, kernel)
        return _term_by_term(signal, kernel, before, after)
    slide = functools.partial(_of_floats, before=before, after=after)
    if not is_integral(signal) or has_doubles(signal):
        return unrounded(slide, signal, kernel)
    # What float32 drops of the integers is convolved apart.
    rounded = doubled(signal)
    found = slide(rounded, kernel)
    return xt.where(xt.isfinite(found), found + slide(signal - rounded, kernel), found)


def _term_by_term(signal: Array, kernel: Array, before: int, after: int) -> Array:
    width = len(kernel)
    count = before + len(signal) + after - width + 1
    # Zeros are added after the product, as zero times infinity is NaN.
    products = (xt.pad(signal * kernel[width - 1 - i], [(before, after)]) for i in range(width))
    terms = (product[i : i + count] for i, product in enumerate(products))
    return functools.reduce(operator.add, terms)


def _of_floats(signal: Array, kernel: Array, before: int, after: int) -> Array:
    signal, kernel = alike(signal, kernel)
    if not (before or after) or host_values(xt.isfinite(kernel).all()):
        return _slid(signal, kernel, before, after)
    overlap = len(kernel) - 1
    parts = [_overhanging(signal[:overlap], kernel, before, 0), _slid(signal, kernel, 0, 0)]
    if after:
        parts.append(_overhanging(signal[-overlap:], kernel, 0, after))
    return xt.concat(parts)


def _slid(signal: Array, kernel: Array, before: int, after: int) -> Array:
    count = before + len(signal) + after - len(kernel) + 1
    is_long = count >= _LONG_RESULT and xt.dtype(signal).bits >= 32
    if is_long and is_known_finite(kernel) and is_known_finite(signal):
        return _by_blocks(signal, kernel, before, count)
    padded = xt.pad(signal, [(before, after)]) if before or after else signal
    return xt.nn.conv1d(padded[None, None], kernel[None, None, ::-1])[0, 0]


def _by_blocks(signal: Array, kernel: Array, before: int, count: int) -> Array:
    """Convolve by products of matrices. Most layers would copy the signal for each tap instead.

    The signal and the result are cut into rows of one length. A row of the result draws on a few
    neighbouring rows of the signal, on each through a matrix that has the taps on its diagonals.
    The zeros of those matrices would turn an infinity into NaN.
    """
    width = len(kernel)
    block = min(max(width, _SHORTEST_BLOCK), _LONGEST_BLOCK)
    rows = math.ceil(count / block)
    reach = math.ceil((width - 1) / block) + 1
    after = (rows + reach - 1) * block - before - len(signal)
    blocks = xt.pad(signal, [(before, after)]).reshape(-1, block)
    taps = xt.pad(kernel[::-1], [(block, 2 * block)])
    diagonals = beside(block + np.arange(block)[:, None] - np.arange(block), taps)
    products = (blocks[i : i + rows] @ taps[i * block :].take(diagonals) for i in range(reach))
    return functools.reduce(operator.add, products).ravel()[:count]


def _overhanging(end: Array, kernel: Array, before: int, after: int) -> Array:
    """Convolve where the kernel reaches past an end. A NaN or infinity out there does not count."""
    is_finite = xt.isfinite(kernel)
    signs = xt.where(xt.isinf(kernel), xt.sign(kernel), 0)
    found = _slid(end, xt.where(is_finite, kernel, signs), before, after)
    # The terms that are not finite add up to an infinity if all have one sign, and else to NaN.
    not_finite = xt.logical_not(is_finite).astype(end.dtype)
    count = xt.round(_slid(xt.ones_like(end), not_finite, before, after))
    balance = xt.round(_slid(xt.sign(end), signs, before, after))
    beyond = xt.where(abs(balance) == count, balance * math.inf, math.nan)
    return xt.where(count == 0, found, found + xt.stop_gradient(beyond))
