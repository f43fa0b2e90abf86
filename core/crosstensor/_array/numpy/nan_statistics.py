"""NumPy's reductions that leave NaN out."""

from __future__ import annotations

import math

import crosstensor as xt
from crosstensor import Array
from crosstensor._array.numpy.arguments import ArrayLike, array, kind, together
from crosstensor._array.numpy.checks import can_check, refuse_if
from crosstensor._array.numpy.precision import doubled, rounded_to
from crosstensor._array.numpy.statistics import at_least_float32, quantile, shares
from crosstensor._array.numpy.table import offered
from crosstensor._array.operands import Axes
from crosstensor._base.dtypes import INEXACT
from crosstensor._base.shape import normalize_axes
from crosstensor._base.typing import DTypeLike


def _with_nan_as(neutral: int, a: ArrayLike) -> Array:
    x = array(a)
    return xt.where(xt.isnan(x), neutral, x) if kind(x) in INEXACT else x


@offered()
def nansum(
    a: ArrayLike, axis: Axes = None, dtype: DTypeLike = None, *, keepdims: bool = False
) -> Array:
    return xt.nansum(array(a), axis, dtype=array(a)._dtype(dtype), keepdims=keepdims)


@offered()
def nanmean(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Array:
    return xt.nanmean(array(a), axis, keepdims=keepdims)


@offered()
def nanmax(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Array:
    return xt.nanmax(array(a), axis, keepdims=keepdims)


@offered()
def nanmin(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Array:
    return xt.nanmin(array(a), axis, keepdims=keepdims)


@offered()
def nanvar(a: ArrayLike, axis: Axes = None, *, ddof: float = 0, keepdims: bool = False) -> Array:
    given = array(a)
    if kind(given) not in INEXACT:
        return given.var(axis, ddof=ddof, keepdims=keepdims)
    x = at_least_float32(given)
    is_given = xt.logical_not(xt.isnan(x))
    # NaN goes before the square is taken, or it would spread through the gradient.
    deviations = xt.where(is_given, x - xt.nanmean(x, axis, keepdims=True), 0)
    total = (abs(deviations) ** 2).sum(axis, keepdims=keepdims)
    count = is_given.sum(axis, keepdims=keepdims).astype(total.dtype) - ddof
    return rounded_to(xt.dtype(given), total / xt.where(count > 0, count, math.nan))


@offered()
def nanstd(a: ArrayLike, axis: Axes = None, *, ddof: float = 0, keepdims: bool = False) -> Array:
    return xt.sqrt(nanvar(a, axis, ddof=ddof, keepdims=keepdims))


@offered(order="C")
def nanargmax(a: ArrayLike, axis: int | None = None) -> Array:
    return _place_of(nanmax(a, axis, keepdims=True), a, axis)


@offered(order="C")
def nanargmin(a: ArrayLike, axis: int | None = None) -> Array:
    return _place_of(nanmin(a, axis, keepdims=True), a, axis)


def _place_of(extreme: Array, a: ArrayLike, axis: int | None) -> Array:
    if kind(extreme) == "float" and can_check(extreme):
        error = ValueError("a slice has only NaN, and so no extreme; leave such slices out")
        refuse_if(xt.isnan(extreme), error)
    return (array(a) == extreme).argmax(axis)


@offered()
def nanprod(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Array:
    return _with_nan_as(1, a).prod(axis, keepdims=keepdims)


@offered()
def nancumsum(a: ArrayLike, axis: int | None = None) -> Array:
    return _with_nan_as(0, a).cumsum(axis)


@offered(order=None)
def nanquantile(a: ArrayLike, q: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Array:
    x = together(a, q)[0]
    if kind(x) != "float" or 0 in xt.static_shape(x):
        return quantile(x, q, axis, keepdims=keepdims)
    wanted = doubled(array(q))
    if can_check(wanted):
        is_share = (wanted >= 0) & (wanted <= 1)
        refuse_if(
            xt.logical_not(is_share), ValueError("q is out of range; give shares from 0 to 1")
        )

    axes = tuple(range(x.ndim)) if axis is None else normalize_axes(axis, x.ndim)
    kept = [i for i in range(x.ndim) if i not in axes]
    rows = x.transpose([*kept, *axes]).reshape(-1, math.prod([x.shape[i] for i in axes]))
    rows = xt.sort(at_least_float32(rows))  # This puts NaN last.
    last = (xt.logical_not(xt.isnan(rows)).sum(1, keepdims=True) - 1).clip(0)
    places = doubled(last) * wanted.ravel()

    def element_at(whole_places: Array) -> Array:
        indices = xt.minimum(whole_places.astype(last.dtype), last)
        return xt.take_along_axis(rows, indices, axis=1)

    below = xt.floor(places)
    share = (places - below).astype(rows.dtype)
    found = _between(element_at(below), element_at(xt.ceil(places)), share)
    dims = [n if i in kept else 1 for i, n in enumerate(x.shape) if keepdims or i in kept]
    return found.T.reshape((*wanted.shape, *dims)).astype(x.dtype)


def _between(low: Array, high: Array, share: Array) -> Array:
    step = high - low
    # Beside an infinity the step is of no use.
    weighted = xt.where(share == 0, low, low * (1 - share) + high * share)
    return xt.where(xt.isfinite(step), low + step * share, weighted)


@offered(order=None)
def nanpercentile(
    a: ArrayLike, q: ArrayLike, axis: Axes = None, *, keepdims: bool = False
) -> Array:
    return nanquantile(a, shares(q), axis, keepdims=keepdims)


@offered(order=None)
def nanmedian(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Array:
    if kind(a) != "float":
        return xt.median(array(a), axis, keepdims=keepdims)
    return nanquantile(a, 0.5, axis, keepdims=keepdims)
