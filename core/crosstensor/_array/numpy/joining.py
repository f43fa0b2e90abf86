"""NumPy's functions that join arrays, cut them, and add or drop elements."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

import crosstensor as xt
from crosstensor import Array
from crosstensor._array.numpy.arguments import ArrayLike, array, kind, together
from crosstensor._array.numpy.checks import as_elements, check_same_kind, host_values
from crosstensor._array.numpy.shaping import as_numbers, sliced, with_rank
from crosstensor._array.numpy.table import OWN, offered
from crosstensor._array.results import as_new
from crosstensor._base.shape import normalize_axis
from crosstensor._base.typing import DTypeLike, HostArray
from crosstensor._calls.options import choice
from crosstensor._transfer.targets import read_dtype

_FEW_CUTS = 16
"""Up to so many cuts, it is quicker to join slices than to pick every element."""


def _listed(arrays: Iterable[ArrayLike], dtype: DTypeLike = None, rank: int = 0) -> list[Array]:
    listed = [with_rank(x, rank) for x in arrays]
    wanted = read_dtype(dtype)
    if wanted is None:
        return listed
    for x in listed:
        check_same_kind("joining", x, wanted)
    return [x.astype(dtype, copy=False) for x in listed]


@offered("concatenate", "concat", order=OWN)
def concatenate(arrays: Any, /, axis: int | None = 0, *, dtype: DTypeLike = None) -> Array:
    return xt.concat(_listed(arrays, dtype), axis=axis)


@offered(order=OWN)
def stack(arrays: Any, axis: int = 0, *, dtype: DTypeLike = None) -> Array:
    return xt.stack(_listed(arrays, dtype), axis=axis)


@offered(order=OWN)
def hstack(tup: Any, *, dtype: DTypeLike = None) -> Array:
    arrays = _listed(tup, dtype, 1)
    return xt.concat(arrays, axis=0 if arrays[0].ndim == 1 else 1)


@offered("vstack", "row_stack", order=OWN)
def vstack(tup: Any, *, dtype: DTypeLike = None) -> Array:
    return xt.concat(_listed(tup, dtype, 2))


@offered(order=OWN)
def dstack(tup: Any) -> Array:
    return xt.concat(_listed(tup, rank=3), axis=2)


@offered()
def column_stack(tup: Any) -> Array:
    return xt.concat([x if x.ndim > 1 else x.reshape(-1, 1) for x in _listed(tup)], axis=1)


@offered(has_scalars=False)
def block(arrays: Any) -> Array:
    def rank(x: Any) -> int:
        return max(map(rank, x)) if isinstance(x, list) else array(x).ndim

    def joined(x: Any) -> Array:
        if isinstance(x, list):
            return xt.concat([joined(part) for part in x], axis=-_depth(x))
        return xt.expand_dims(array(x), tuple(range(axes - array(x).ndim)))

    axes = max(_depth(arrays), rank(arrays))
    return joined(arrays) if isinstance(arrays, list) else joined(arrays).copy()


def _depth(blocks: Any) -> int:
    if isinstance(blocks, tuple):
        raise TypeError("a tuple cannot arrange blocks; use a list")
    if not isinstance(blocks, list):
        return 0
    depths = {_depth(part) for part in blocks}
    if len(depths) != 1:
        raise ValueError("the lists of block are empty or unevenly nested; put all at one depth")
    return 1 + depths.pop()


@offered(order=OWN)
def append(arr: ArrayLike, values: ArrayLike, axis: int | None = None) -> Array:
    return xt.concat([array(arr), array(values)], axis=axis)


@offered(order=OWN)
def insert(arr: ArrayLike, obj: Any, values: ArrayLike, axis: int | None = None) -> Array:
    source = together(arr, values, obj if xt.is_tensor(obj) else 0)[0]
    x = source.ravel() if axis is None else source
    axis = normalize_axis(axis or 0, x.ndim)
    length = x.shape[axis]
    places = _places_to_insert(obj, length)
    new = as_elements(values, x)
    new = xt.expand_dims(new, tuple(range(x.ndim - new.ndim)))
    if places.size == 1:  # Any number of values may go to one place.
        if not places.ndim:
            new = xt.moveaxis(new, 0, axis)
        places = np.repeat(places, new.shape[axis])
    new = xt.broadcast_to(new, (*x.shape[:axis], len(places), *x.shape[axis + 1 :]))
    places = np.where(places < 0, places + length, places)
    cuts, counts = np.unique(places, return_counts=True)
    if len(cuts) > _FEW_CUTS:
        order = np.insert(np.arange(length), places, np.arange(length, length + len(places)))
        return as_new(xt.take(xt.concat([x, new], axis=axis), order, axis=axis), "A", [source])

    if len(cuts) > 1:
        new = xt.take(new, np.argsort(places, kind="stable"), axis=axis)
    parts = []
    kept = inserted = 0
    for cut, count in zip(cuts.tolist(), counts.tolist(), strict=True):
        parts.append(sliced(x, axis, kept, cut))
        parts.append(sliced(new, axis, inserted, inserted + count))
        kept = cut
        inserted += count
    parts.append(sliced(x, axis, kept, None))
    return as_new(xt.concat(parts, axis=axis), "A", [source])


def _places_to_insert(obj: Any, length: int) -> HostArray:
    if isinstance(obj, slice):
        return np.arange(length)[obj]
    places = _indices(obj)
    if places.ndim > 1 or (places.dtype == bool and not places.ndim):
        raise ValueError(f"cannot insert at places of shape {places.shape}; give a 1-D array")
    if places.dtype == bool:
        places = np.flatnonzero(places)
    if ((places < -length) | (places > length)).any():
        raise IndexError(f"cannot insert at {places!s:.64}; give places from {-length} to {length}")
    return places.astype(int)


def _indices(obj: Any) -> HostArray:
    """Read integers or bools, which set the shape of a result."""
    given = array(obj)
    if not given.size and not xt.is_tensor(obj):
        return np.zeros(given.shape, int)
    if kind(given) not in ("bool", "int", "uint"):
        raise IndexError(f"indices cannot be of {given.dtype}; give integers or bools")
    values = host_values(given)
    if values is not None:
        return values
    return np.array(given.tolist(), given.dtype).reshape(given.shape)


@offered(order=OWN)
def delete(arr: ArrayLike, obj: Any, axis: int | None = None) -> Array:
    x = together(arr, obj)[0] if xt.is_tensor(obj) else array(arr)
    if axis is None:
        x = x.ravel()
    axis = normalize_axis(axis or 0, x.ndim)
    dropped = obj if isinstance(obj, slice) else _indices(obj)
    length = x.shape[axis]
    # NumPy copies around a slice or one index, and picks by an index array otherwise.
    is_copied = isinstance(dropped, slice) or (dropped.size == 1 and dropped.dtype != bool)
    gaps = _few_gaps(dropped, length) if is_copied or x.ndim == 1 else None
    if gaps is None:
        result = x[(*[slice(None)] * axis, np.delete(np.arange(length), dropped))]
    else:
        starts = [0, *[gap.stop for gap in gaps]]
        stops = [*[gap.start for gap in gaps], length]
        parts = [sliced(x, axis, start, stop) for start, stop in zip(starts, stops, strict=True)]
        result = xt.concat(parts, axis=axis)
    return as_new(result, "A", [x]) if is_copied else result


def _few_gaps(dropped: slice | HostArray, length: int) -> list[range] | None:
    """List the runs of dropped elements in order. Return None if they are many, or out of range."""
    if isinstance(dropped, slice):
        run = range(length)[dropped]
        return [run] if run.step == 1 and run else None
    if dropped.dtype == bool or dropped.size > _FEW_CUTS:
        return None
    places = dropped.ravel().tolist()
    if not all([-length <= place < length for place in places]):
        return None
    return [range(place, place + 1) for place in sorted({place % length for place in places})]


@offered(order=OWN)
def trim_zeros(filt: ArrayLike, trim: str = "fb") -> Array:
    x = array(filt)
    sides = choice("trim", trim, ("fb", "bf", "f", "b"))
    if not x.ndim:
        return x
    cuts = []
    for places in xt.nonzero(x):
        if not len(places):
            cuts.append(slice(0))
            continue
        start = int(places.min()) if "f" in sides else None
        stop = int(places.max()) + 1 if "b" in sides else None
        cuts.append(slice(start, stop))
    return x[tuple(cuts)]


@offered(order=OWN)
def split(ary: ArrayLike, indices_or_sections: Any, axis: int = 0) -> list[Array]:
    return xt.split(array(ary), as_numbers(indices_or_sections), axis)


@offered(order=OWN)
def array_split(ary: ArrayLike, indices_or_sections: Any, axis: int = 0) -> list[Array]:
    x = array(ary)
    cuts = as_numbers(indices_or_sections)
    if not isinstance(cuts, (list, tuple, range)):
        if int(cuts) < 1:
            raise ValueError(f"cannot split into {cuts} parts; give at least one")
        size, longer = divmod(x.shape[axis], int(cuts))
        cuts = [i * size + min(i, longer) for i in range(1, int(cuts))]
    return xt.split(x, cuts, axis)


@offered(order=OWN)
def hsplit(ary: ArrayLike, indices_or_sections: Any) -> list[Array]:
    return split(ary, indices_or_sections, min(array(ary).ndim - 1, 1))


@offered(order=OWN)
def vsplit(ary: ArrayLike, indices_or_sections: Any) -> list[Array]:
    if array(ary).ndim < 2:
        raise xt.ShapeError("vsplit cuts between rows; give two axes or more, or use split")
    return split(ary, indices_or_sections)


@offered(order=OWN)
def dsplit(ary: ArrayLike, indices_or_sections: Any) -> list[Array]:
    return split(ary, indices_or_sections, 2)


@offered(order=OWN)
def unstack(x: ArrayLike, /, *, axis: int = 0) -> tuple[Array, ...]:
    return xt.unstack(array(x), axis=axis)
