"""NumPy's functions that write into an array.

Each writes by indexing, which a NumPy array refuses where it would lose something.
"""

from __future__ import annotations

from typing import Any

import numpy as np

import crosstensor as xt
from crosstensor import Array
from crosstensor._array.numpy.arguments import ArrayLike, array, kind
from crosstensor._array.numpy.checks import (
    as_elements,
    can_check,
    check_integers,
    check_same_kind,
    lengths_differ,
    mask,
    refuse_if,
)
from crosstensor._array.numpy.indexing import check_cube, flatnonzero
from crosstensor._array.numpy.table import OWN, offered
from crosstensor._base.shape import normalize_axis


def _target(a: Any) -> Any:
    if not isinstance(a, (Array, np.ndarray)):
        raise TypeError("only an Array can be written to, and never a native tensor; use xt.wrap")
    return a


def _line(values: ArrayLike, a: Any) -> Array:
    """Return the values to write into `a`, in one line."""
    if isinstance(a, np.ndarray):  # They stay on their backend, for the write to judge.
        return array(values).ravel()
    return as_elements(values, a).ravel()


def _cycled(line: Array, count: int) -> Array:
    """Repeat or cut a line to a length."""
    if line.size == 1:
        return xt.broadcast_to(line, (count,))
    if line.size >= count:
        return line[:count]
    return xt.tile(line, (-(-count // line.size),))[:count]


def _mask_of(name: str, chosen: ArrayLike, a: Any) -> Array:
    flags = array(chosen)
    if lengths_differ(flags.size, a.size):
        raise xt.ShapeError(
            f"{name} got a mask of {flags.size} elements for {a.size}; give one for each"
        )
    return flags.astype(bool, copy=False).reshape(a.shape)


@offered(order=OWN)
def copyto(dst: Array, src: ArrayLike, *, where: ArrayLike = True) -> None:
    target = array(_target(dst))
    is_number_that_fits = type(src) is int and kind(target) != "bool"
    if not is_number_that_fits:
        check_same_kind("copyto", array(src), xt.dtype(target))
    if where is True:
        dst[...] = src
    else:
        values = _line(src, dst).reshape(array(src).shape)
        dst[...] = xt.where(mask(where, dst.shape), values, target)


@offered(order=OWN)
def put(a: Array, ind: ArrayLike, v: ArrayLike) -> None:
    places = array(ind).ravel()
    line = _line(v, _target(a))
    if not places.size or not line.size:
        return
    check_integers("the indices of put", places)
    if kind(places) == "bool":  # They are the indices 0 and 1, and no mask.
        places = places.astype("int32")
    a.flat[places] = _cycled(line, places.size)


@offered(order=OWN)
def putmask(a: Array, /, mask: ArrayLike, values: ArrayLike) -> None:
    flags = _mask_of("putmask", mask, _target(a))
    if xt.is_tensor(values):
        check_same_kind("putmask", array(values), xt.dtype(a))
    line = _line(values, a)
    if line.size:
        a[...] = xt.where(flags, _cycled(line, a.size).reshape(a.shape), array(a))


@offered(order=OWN)
def place(arr: Array, mask: ArrayLike, vals: ArrayLike) -> None:
    flags = _mask_of("place", mask, _target(arr))
    if xt.is_tensor(vals):
        check_same_kind("place", array(vals), xt.dtype(arr))
    if not array(vals).size and can_check(flags):
        refuse_if(flags, ValueError("place has no values to write; give at least one"))
    put(arr, flatnonzero(flags), vals)


@offered(order=OWN)
def put_along_axis(arr: Array, indices: ArrayLike, values: ArrayLike, axis: int) -> None:
    places = array(indices)
    along = normalize_axis(axis, _target(arr).ndim)
    if kind(places) not in ("int", "uint"):
        raise IndexError(
            f"the indices of put_along_axis cannot be of {places.dtype}; give integers"
        )
    if places.ndim != arr.ndim:
        raise xt.ShapeError(
            f"indices of shape {places.shape} do not fit {arr.shape}; give them as many axes"
        )
    index: list[Any] = list(np.ix_(*[np.arange(n) for n in arr.shape]))
    index[along] = indices
    arr[tuple(index)] = values


@offered(order=OWN)
def fill_diagonal(a: Array, val: ArrayLike) -> None:
    if _target(a).ndim != 2:
        check_cube("fill_diagonal", a.shape)
    count = min(a.shape)
    line = _line(val, a)
    if line.size:
        a[(np.arange(count),) * a.ndim] = _cycled(line, count)
