"""NumPy's functions that sort and search, and those of sets."""

from __future__ import annotations

from typing import Any

import numpy as np

import crosstensor as xt
from crosstensor import Array
from crosstensor._array.numpy.arguments import ArrayLike, array, beside, operand, together
from crosstensor._array.numpy.checks import is_known_finite, many_host_values, shapes_differ
from crosstensor._array.numpy.precision import as_narrow_as
from crosstensor._array.numpy.shaping import as_numbers
from crosstensor._array.numpy.shortcuts import by_shortcut
from crosstensor._array.numpy.table import OWN, offered
from crosstensor._array.results import as_new, as_wide
from crosstensor._base.shape import as_int, normalize_axis
from crosstensor._base.typing import HostArray


@offered(order=OWN)
def sort(
    a: ArrayLike, axis: int | None = -1, kind: str | None = None, *, stable: bool | None = None
) -> Array:
    given = array(a)
    if axis is None:
        x = as_new(given.ravel())
        axis = -1
    else:
        x = as_new(given, "K", [given])
    x.sort(axis, kind, stable=stable)
    return x


@offered(order="C")
def argsort(
    a: ArrayLike, axis: int | None = -1, kind: str | None = None, *, stable: bool | None = None
) -> Array:
    x = array(a)
    if kind is None and not stable and many_host_values(x) is not None:
        lines = x.ravel() if axis is None else x
        along = 0 if axis is None else normalize_axis(axis, x.ndim)
        found = by_shortcut("argsort", [lines], along)
        if found is not None:
            return found
    return x.argsort(axis, kind, stable=stable)


@offered(order=OWN)
def partition(a: ArrayLike, kth: Any, axis: int | None = -1) -> Array:
    x, places, along = _to_partition(a, kth, axis)
    if many_host_values(x) is None:
        return sort(x, along)  # That is a partition at every place.
    found = by_shortcut("partition", [x], places, along)
    if found is None:
        found = xt.take_along_axis(x, argpartition(x, places, along), axis=along)
    return as_new(found, "K", [x])


@offered(order="C")
def argpartition(a: ArrayLike, kth: Any, axis: int | None = -1) -> Array:
    values = many_host_values(array(a))
    if values is None:
        return array(a).argpartition(kth, axis)
    x, places, along = _to_partition(a, kth, axis)
    return as_wide(as_new(beside(np.argpartition(values.reshape(x.shape), places, along), x)))


def _to_partition(a: ArrayLike, kth: Any, axis: int | None) -> tuple[Array, HostArray, int]:
    """Return the array, the places and the axis of a partition."""
    x = array(a).ravel() if axis is None else array(a)
    along = normalize_axis(-1 if axis is None else axis, x.ndim)
    listed = as_numbers(kth)
    length = x.shape[along]
    if not isinstance(listed, (list, tuple, range)):
        listed = [listed]
    places = [as_int(each, "kth") for each in listed]
    for place in places:
        if type(length) is int and length and not -length <= place < length:
            raise ValueError(f"kth cannot be {place}; give one from {-length} to {length - 1}")
    return x, np.array(places, int), along


@offered()
def lexsort(keys: Any, axis: int = -1) -> Array:
    first, *others = together(*keys)
    if any([shapes_differ(key.shape, first.shape) for key in others]):
        raise xt.ShapeError("the keys of lexsort differ in shape; give all the same one")
    order = first.argsort(axis)
    for key in others:
        finer = xt.take_along_axis(key, order, axis=axis).argsort(axis)
        order = xt.take_along_axis(order, finer, axis=axis)
    return order


@offered(order="C")
def searchsorted(a: ArrayLike, v: ArrayLike, side: Any = "left", sorter: ArrayLike = None) -> Array:
    line = array(a)
    if isinstance(v, Array) and xt.dtype(v).kind == "float":
        line = as_narrow_as(v, line, side)
    return line.searchsorted(v, side, operand(sorter))


@offered(order=OWN)
def unique(
    ar: ArrayLike,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
) -> Any:
    x = array(ar)
    if axis is None or (x.ndim == 1 and axis in (0, -1)):
        needs_order = return_index or (return_inverse and return_counts)
        found = None if needs_order else _by_sorting(x, return_inverse, return_counts)
        if found is not None:
            return found
        keys = _with_nans_equal(x)
    else:
        keys = _ranks_of_rows(xt.moveaxis(x, axis, 0))
    _, first, inverse, counts = xt.unique_all(keys)
    if axis is None:
        values = x.take(first)
    else:  # NumPy finds them with that axis first.
        rows = as_new(xt.moveaxis(x, axis, 0).take(first, 0))
        values = xt.moveaxis(rows, 0, axis)

    extras = []
    if return_index:
        extras.append(as_new(first))
    if return_inverse:
        extras.append(as_new(inverse))
    if return_counts:
        extras.append(as_new(counts))
    return (values, *extras) if extras else values


def _by_sorting(x: Array, with_inverse: bool, with_counts: bool) -> Any:
    """Find the values, and at most one of the two extras. Return None if NaN is in the way."""
    is_finite = is_known_finite(x)
    if not is_finite and many_host_values(x) is None:
        return None
    if with_inverse:
        values, extra = xt.unique_inverse(x)
    elif with_counts:
        values, extra = xt.unique_counts(x)
    else:
        values = xt.unique_values(x)

    # Each NaN is among the values, at their end. The first of them stands for all.
    nans = 0 if is_finite else int(xt.count_nonzero(xt.isnan(values)))
    if nans > 1:
        first_nan = len(values) - nans
        values = values[: first_nan + 1]
        if with_inverse:
            extra = xt.minimum(extra, first_nan)
        elif with_counts:
            extra = xt.concat([extra[:first_nan], extra[first_nan:].sum(keepdims=True)])
    return (as_new(values), as_new(extra)) if with_inverse or with_counts else as_new(values)


def _with_nans_equal(x: Array) -> Array:
    """Return keys in the order of `x`. NumPy takes all NaN for one value, unlike the standard."""
    if xt.dtype(x).kind not in ("float", "complex") or is_known_finite(x):
        return x
    is_nan = xt.isnan(x)
    ranks = xt.unique_inverse(xt.where(is_nan, xt.zeros_like(x), x)).inverse_indices
    return xt.where(is_nan, x.size, ranks)


def _ranks_of_rows(x: Array) -> Array:
    """Number the distinct rows in their sorted order."""
    if not x.size:
        return xt.zeros(len(x), dtype="int32", like=x)
    rows = x.reshape(len(x), -1)
    order = lexsort(rows.T[::-1])
    ordered = rows[order]
    is_new: Any = xt.concat([np.zeros(1, bool), (ordered[1:] != ordered[:-1]).any(1)])
    return is_new.cumsum()[order.argsort()]


@offered(order="C", has_scalars=False)
def isin(
    element: ArrayLike, test_elements: ArrayLike, assume_unique: bool = False, invert: bool = False
) -> Array:
    return xt.isin(array(element), array(test_elements), invert=invert)


@offered()
def union1d(ar1: ArrayLike, ar2: ArrayLike) -> Array:
    return unique(xt.concat([array(ar1), array(ar2)], axis=None))


@offered()
def intersect1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> Array:
    x, y = together(ar1, ar2)
    if _sort_together(x, y):
        both = _merged(x, y)
        return both[:-1][both[1:] == both[:-1]]
    values = unique(x)
    return values[isin(values, ar2)].astype(xt.result_type(x, y), copy=False)


@offered()
def setdiff1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> Array:
    x, _ = together(ar1, ar2)
    values = x.ravel() if assume_unique else unique(x)
    return values[isin(values, ar2, invert=True)]


@offered()
def setxor1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> Array:
    x, y = together(ar1, ar2)
    if not _sort_together(x, y):
        return sort(xt.concat([setdiff1d(ar1, ar2), setdiff1d(ar2, ar1)]))
    both = _merged(x, y)
    differs = xt.pad(both[1:] != both[:-1], 1, constant_values=True)
    return both[differs[1:] & differs[:-1]]


def _sort_together(x: Array, y: Array) -> bool:
    """Tell whether two arrays have elements, and one dtype whose values can be sorted."""
    is_real = xt.dtype(x).kind != "complex"
    has_elements = all([xt.static_shape(each).size for each in (x, y)])
    return is_real and has_elements and xt.dtype(x) is xt.dtype(y)


def _merged(x: Array, y: Array) -> Array:
    """Sort the distinct values of each array together. One that is in both comes twice."""
    return xt.sort(xt.concat([unique(x), unique(y)]))
