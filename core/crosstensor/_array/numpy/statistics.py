"""NumPy's reductions and statistics."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import crosstensor as xt
from crosstensor import Array
from crosstensor._array.ddof import with_ddof
from crosstensor._array.numpy.arguments import ArrayLike, array, floating, kind, operand, together
from crosstensor._array.numpy.checks import (
    as_elements,
    can_check,
    check_rank,
    mask,
    refuse_if,
    shapes_differ,
)
from crosstensor._array.numpy.padding import padded
from crosstensor._array.numpy.precision import doubled, float_type, unrounded
from crosstensor._array.numpy.table import OWN, as_fresh, missing, offered
from crosstensor._array.operands import Axes
from crosstensor._base.dtypes import INEXACT
from crosstensor._base.shape import normalize_axes
from crosstensor._base.typing import DTypeLike


def _masked(a: ArrayLike, where: ArrayLike, neutral: Any) -> Array:
    x = array(a)
    return x if where is True else xt.where(mask(where, x.shape), x, neutral)


def at_least_float32(x: Array) -> Array:
    """Return floats to add up. Those of half precision would overflow on the way to a mean."""
    x = floating(x)
    return x.astype("float32") if xt.dtype(x).bits < 32 else x


@offered(order=OWN)
def sum(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    *,
    keepdims: bool = False,
    where: Any = True,
) -> Array:
    return _masked(a, where, 0).sum(axis, dtype, keepdims=keepdims)


@offered("prod", "product", order=OWN)
def prod(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    *,
    keepdims: bool = False,
    where: Any = True,
) -> Array:
    return _masked(a, where, 1).prod(axis, dtype, keepdims=keepdims)


@offered(order=OWN)
def mean(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    *,
    keepdims: bool = False,
    where: Any = True,
) -> Array:
    if where is True:
        return array(a).mean(axis, dtype, keepdims=keepdims)
    x = floating(a) if dtype is None else array(a).astype(dtype, copy=False)
    if kind(x) not in INEXACT:
        raise missing(f"a mean of dtype {x.dtype}")
    x, is_taken = xt.broadcast_arrays(*together(x, mask(where, x.shape)))
    total = xt.where(is_taken, at_least_float32(x), 0).sum(axis, keepdims=keepdims)
    result = total / is_taken.sum(axis, keepdims=keepdims)
    return as_fresh(result.astype(x.dtype, copy=False), [a, where])


@offered(order=OWN)
def var(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    *,
    ddof: float = 0,
    keepdims: bool = False,
) -> Array:
    return array(a).var(axis, dtype, ddof=ddof, keepdims=keepdims)


@offered(order=OWN)
def std(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    *,
    ddof: float = 0,
    keepdims: bool = False,
) -> Array:
    return array(a).std(axis, dtype, ddof=ddof, keepdims=keepdims)


def _extreme(
    reduce: Callable[..., Array],
    combine: Callable[[Array, Array], Array],
    a: ArrayLike,
    axis: Axes,
    keepdims: bool,
    initial: Any,
    where: ArrayLike,
) -> Array:
    """Reduce with the initial value beside the elements, and in place of those left out."""
    if initial is None:
        if where is not True:
            raise ValueError("the max or min of the elements `where` needs an `initial` value too")
        return reduce(array(a), axis, keepdims=keepdims)
    x = together(a, initial)[0] if xt.is_tensor(initial) else array(a)
    first = as_elements(initial, x)
    check_rank("initial", first, [0])
    axes = range(x.ndim) if axis is None else normalize_axes(axis, x.ndim)
    lengths = xt.static_shape(x)
    reduced = [lengths[i] for i in axes]
    if 0 not in reduced and None not in reduced:
        extreme = reduce(_masked(x, where, first), axis, keepdims=keepdims)
        return as_fresh(combine(extreme, first), [a, where])

    # An axis is empty, or may turn out to be, and then has no extreme of its own.
    widths = [(1, 0) if i in axes else (0, 0) for i in range(x.ndim)]
    result = reduce(padded(_masked(x, where, first), widths, first), axis, keepdims=keepdims)
    return as_fresh(result, [a, where])


@offered("max", "amax", order=OWN)
def max(
    a: ArrayLike,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Array:
    return _extreme(Array.max, xt.maximum, a, axis, keepdims, initial, where)


@offered("min", "amin", order=OWN)
def min(
    a: ArrayLike,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Array:
    return _extreme(Array.min, xt.minimum, a, axis, keepdims, initial, where)


@offered(order=OWN)
def ptp(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Array:
    return max(a, axis, keepdims=keepdims) - min(a, axis, keepdims=keepdims)


@offered(order=OWN)
def argmax(a: ArrayLike, axis: int | None = None, *, keepdims: bool = False) -> Array:
    return array(a).argmax(axis, keepdims=keepdims)


@offered(order=OWN)
def argmin(a: ArrayLike, axis: int | None = None, *, keepdims: bool = False) -> Array:
    return array(a).argmin(axis, keepdims=keepdims)


@offered(order=OWN)
def any(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Array:
    return array(a).any(axis, keepdims=keepdims)


@offered(order=OWN)
def all(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Array:
    return array(a).all(axis, keepdims=keepdims)


@offered(order=OWN)
def count_nonzero(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Array:
    return xt.count_nonzero(array(a), axis=axis, keepdims=keepdims)


@offered(order=OWN)
def cumsum(a: ArrayLike, axis: int | None = None, dtype: DTypeLike = None) -> Array:
    return array(a).cumsum(axis, dtype)


@offered(order=OWN)
def cumprod(a: ArrayLike, axis: int | None = None, dtype: DTypeLike = None) -> Array:
    return array(a).cumprod(axis, dtype)


@offered()
def average(
    a: ArrayLike,
    axis: Axes = None,
    weights: ArrayLike = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
) -> Any:
    x = array(a)
    axes = tuple(range(x.ndim)) if axis is None else normalize_axes(axis, x.ndim)
    if weights is None:
        result = x.mean(axes, keepdims=keepdims)
        if not returned:
            return result
        return result, xt.zeros_like(result) + math.prod([x.shape[i] for i in axes])

    def weighted(x: Array, w: Array) -> tuple[Array, Array]:
        x, w = together(x, w)
        dtype = float_type(x, w)
        w = _spread(w.astype(dtype, copy=False), x.shape, None if axis is None else axes)
        total = w.sum(axes, keepdims=keepdims)
        if can_check(total):
            refuse_if(total == 0, ZeroDivisionError("the weights sum to zero; give others"))
        return (x * w).sum(axes, keepdims=keepdims) / total, total

    result, total = unrounded(weighted, x, weights)
    return (result, total) if returned else result


def _spread(weights: Array, shape: Sequence[Any], axes: Sequence[int] | None) -> Array:
    """Return a weight for each element, from those for all or those along some axes."""
    if not shapes_differ(weights.shape, shape):
        return weights
    if axes is None or shapes_differ(weights.shape, [shape[i] for i in axes]):
        raise xt.ShapeError(
            f"weights of shape {weights.shape} do not fit {shape}; give the axes that they are for"
        )
    others = tuple(range(len(axes), len(shape)))
    lined_up = xt.moveaxis(xt.expand_dims(weights, others), tuple(range(len(axes))), axes)
    return xt.broadcast_to(lined_up, shape)


@offered()
def median(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Array:
    return xt.median(array(a), axis, keepdims=keepdims)


@offered()
def quantile(
    a: ArrayLike, q: ArrayLike, axis: Axes = None, *, method: Any = "linear", keepdims: bool = False
) -> Array:
    x = array(a)
    if method == "linear" and kind(q) not in INEXACT:
        method = "lower"  # The least or the greatest element keeps its dtype.
    if kind(x) == "bool" and method in ("linear", "midpoint"):
        raise TypeError("there is nothing between two bools; cast them with .astype(float)")
    lengths = xt.static_shape(x)
    axes = range(x.ndim) if axis is None else normalize_axes(axis, x.ndim)
    if 0 in [lengths[i] for i in axes]:
        raise IndexError("there is no quantile of no elements; give at least one")
    return xt.quantile(x, operand(q), axis, method=method, keepdims=keepdims)


def shares(percentages: ArrayLike) -> Any:
    """Divide in doubles. In float32, 30% of ten steps is more than three."""
    q = operand(percentages)
    if isinstance(q, Array):
        q = doubled(q)
    return q / 100


@offered()
def percentile(
    a: ArrayLike, q: ArrayLike, axis: Axes = None, *, method: Any = "linear", keepdims: bool = False
) -> Array:
    return quantile(a, shares(q), axis, method=method, keepdims=keepdims)


@offered(order="C", has_scalars=False)
def cov(
    m: ArrayLike,
    y: ArrayLike = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: ArrayLike = None,
    aweights: ArrayLike = None,
) -> Array:
    weights = operand(fweights), operand(aweights)
    for each in weights:
        if isinstance(each, Array) and can_check(each):
            refuse_if(each < 0, ValueError("a weight of cov is negative; give them from 0 up"))
    counts = weights[0]
    if isinstance(counts, Array) and kind(counts) == "float" and can_check(counts):
        error = TypeError("fweights are counts; give whole numbers, or use aweights")
        refuse_if(counts != xt.round(counts), error)
    operands = (array(m), operand(y), bool(rowvar), bool(bias))
    if ddof is None:
        return xt.cov(*operands, None, *weights)
    return with_ddof(lambda taken: xt.cov(*operands, taken, *weights), ddof)


@offered()
def corrcoef(x: ArrayLike, y: ArrayLike = None, rowvar: bool = True) -> Array:
    covariance = cov(x, y, rowvar)
    if not covariance.ndim:
        return covariance / covariance
    deviations = xt.sqrt(covariance.diagonal().real)
    result = covariance / deviations[:, None] / deviations
    return result if xt.dtype(result).kind == "complex" else result.clip(-1, 1)
