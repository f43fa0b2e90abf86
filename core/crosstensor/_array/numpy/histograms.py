"""NumPy's functions that put values into bins."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

import crosstensor as xt
from crosstensor import Array
from crosstensor._array.numpy.arguments import ArrayLike, array, beside, floating, kind, together
from crosstensor._array.numpy.checks import (
    can_check,
    carries_gradient,
    check_rank,
    check_real,
    host_values,
    many_host_values,
    refuse_if,
    shapes_differ,
)
from crosstensor._array.numpy.precision import (
    as_narrow_as,
    doubled,
    float_type,
    is_integral,
    refuse_rounding,
    unrounded,
)
from crosstensor._array.numpy.spacing import linspace
from crosstensor._array.numpy.table import OWN, missing, offered
from crosstensor._array.operands import holds_tensor
from crosstensor._array.results import as_new, as_wide
from crosstensor._base.typing import HostArray
from crosstensor._runtime.owners import adapter_of


@offered(order="C")
def digitize(x: ArrayLike, bins: ArrayLike, right: bool = False) -> Array:
    values, edges = array(x), array(bins)
    check_rank("the bins of digitize", edges, [1])
    side = "left" if right else "right"
    # NaN sorts last, so bins that begin with it fall.
    leaves_nan = xt.isnan(edges[:-1]) & xt.logical_not(xt.isnan(edges[1:]))
    falls = ((edges[1:] < edges[:-1]) | leaves_nan).any()
    if can_check(edges):
        rises = (edges[1:] > edges[:-1]).any()
        refuse_if(falls & rises, ValueError("the bins must only rise or only fall; sort them"))
    is_falling = host_values(falls)
    if is_falling is not None and not is_falling:
        return _places(edges, values, side)
    from_the_end = len(edges) - _places(edges[::-1], values, side)
    if is_falling:
        return from_the_end
    return xt.where(falls, from_the_end, _places(edges, values, side))


def _places(edges: Array, x: Array, side: str) -> Array:
    """Return `edges.searchsorted(x, side)`, as if edges on the host were never rounded."""
    if kind(x) == "float":
        return as_narrow_as(x, edges, side).searchsorted(x, side)
    return edges.searchsorted(x, side)


@offered()
def bincount(x: ArrayLike, /, weights: ArrayLike = None, minlength: int = 0) -> Array:
    least = operator.index(minlength)
    if weights is None:
        return xt.bincount(array(x), None, least)
    check_real("bincount", weights)
    places, shares = together(x, weights)
    if kind(shares) == "float" and xt.dtype(shares).bits < 32:
        shares = shares.astype(float_type(places))
    return unrounded(lambda shares: xt.bincount(places, floating(shares), least), shares)


@offered(order=OWN)
def histogram(
    a: ArrayLike,
    bins: ArrayLike = 10,
    range: Sequence[Any] | None = None,
    density: bool | None = None,
    weights: ArrayLike = None,
) -> tuple[Array, Array]:
    if isinstance(bins, str):
        raise missing(f"histogram with bins={bins!r}")
    check_real("histogram", a)
    if weights is not None and shapes_differ(array(weights).shape, array(a).shape):
        raise xt.ShapeError("the weights of histogram do not fit its values; give one for each")
    x = together(a, bins, 0 if weights is None else weights)[0].ravel()
    if kind(x) == "bool":
        x = x.astype("uint8")

    if array(bins).ndim:
        edges = _given_edges(bins)
        returned_edges = together(x, edges)[1]
    else:
        edges = _equal_edges(x, operator.index(bins), range)
        returned_edges = xt.asarray(
            edges, dtype=None if kind(x) == "float" else float_type(x), like=x
        )

    shares = None if weights is None else array(weights).ravel()
    counts = _on_host(x, edges, shares)
    if counts is None:
        counts = _by_searching(x, edges, shares)
    if shares is not None:
        is_adopted = xt.backend_of(shares) != xt.backend_of(x)
        counts = counts.astype(beside(shares[:0], x).dtype if is_adopted else shares.dtype)
    if not density:
        return counts, returned_edges
    dtype = float_type(counts, returned_edges, x)
    if dtype.bits < 32:  # NumPy's densities are doubles, and half precision is too coarse for them.
        dtype = xt.result_type(adapter_of(x._value()).inventory.default_float(), "float32")
    amounts = counts.astype(dtype)
    return amounts / beside(floating(xt.diff(edges)), amounts) / amounts.sum(), returned_edges


def _by_searching(x: Array, edges: Array, weights: Array | None) -> Array:
    # The last bin takes in its right edge. What lies outside goes to a bin at either end.
    places = _places(edges[:-1], x, "right") + _places(edges[-1:], x, "left")
    return xt.bincount(places, weights, length=len(edges) + 1)[1:-1].copy()


def _on_host(x: Array, edges: Array, weights: Array | None) -> Array | None:
    """Fill the bins with no search for each value, if many values lie in the host's memory."""
    values = many_host_values(x)
    bounds = None if values is None else host_values(edges)
    if bounds is None or bounds.dtype.kind not in "iuf":
        return None
    shares = None
    if weights is not None:
        shares = None if carries_gradient(weights) else many_host_values(weights)
        if shares is None or shares.dtype.kind != "f":
            return None
        shares = shares.astype("float64", copy=False)

    counts = _in_equal_bins(values, bounds, shares)
    if counts is None and shares is None:  # Between other edges, NumPy's weights lose digits.
        counts = np.histogram(values, bounds)[0]
    return None if counts is None else as_wide(as_new(beside(counts, x)))


def _in_equal_bins(values: HostArray, bounds: HostArray, shares: Any) -> HostArray | None:
    """Have NumPy find each bin by arithmetic, if it would space the edges just as they are."""
    if len(bounds) < 2 or not np.isfinite(bounds).all() or not (np.diff(bounds) > 0).all():
        return None
    count = len(bounds) - 1
    limits = (bounds[0], bounds[-1])
    if not np.array_equal(np.histogram_bin_edges(values[:0], count, limits), bounds):
        return None
    return np.histogram(values, count, limits, weights=shares)[0]


def _given_edges(bins: ArrayLike) -> Array:
    edges = array(bins)
    check_rank("the bins of histogram", edges, [1])
    if can_check(edges):
        refuse_if(edges[1:] < edges[:-1], ValueError("the bins must not fall; sort them"))
    return edges


def _equal_edges(x: Array, count: int, limits: Sequence[Any] | None) -> Array:
    """Return the edges of equal bins. Those for integers are doubles, wherever that can be."""
    if count < 1:
        raise ValueError(f"histogram cannot make {count} bins; give at least one")
    if limits is None:
        limits = (0, 1) if 0 in xt.static_shape(x) else (x.min(), x.max())
    low, high = _ends(x, limits)

    if can_check(low):
        is_finite = xt.isfinite(low) & xt.isfinite(high)
        is_wrong = (low > high) | xt.logical_not(is_finite)
        error = ValueError(
            "the range of a histogram must be finite and must not fall; "
            "leave out NaN and infinities, or give range=(low, high)"
        )
        refuse_if(is_wrong, error)
    margin = (low == high).astype(low.dtype) / 2
    edges = linspace(low - margin, high + margin, count + 1)
    if kind(x) == "float":  # Numbers have no say in the dtype of the edges.
        array_ends = [end for end in limits if isinstance(end, Array)]
        edges = edges.astype(xt.result_type(x, *array_ends), copy=False)
    if can_check(edges):
        error = ValueError(f"the range is too narrow for {count} bins of its dtype; give fewer")
        refuse_if(edges[1:] <= edges[:-1], error)
    return edges


def _ends(x: Array, limits: Sequence[Any]) -> list[Array]:
    """Return the two ends of a range as floats. Numbers and known integers stay on the host."""
    low, high = limits
    ends = [array(low), array(high)]
    if not holds_tensor([low, high]):
        return [doubled(end) for end in ends]
    if kind(x) == "float":
        return together(*[floating(end) for end in ends])
    values = [xt.constant_value(end) for end in ends if is_integral(end)]
    if len(values) == 2 and all([value is not None for value in values]):
        return [array(np.asarray(value, "float64")) for value in values]
    refuse_rounding("histogram", *ends)
    return together(*[doubled(end) for end in ends])
