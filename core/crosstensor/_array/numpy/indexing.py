"""NumPy's functions that pick elements, and tell their places."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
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
    check_integers,
    check_rank,
    lengths_differ,
    refuse_if,
)
from crosstensor._array.numpy.shaping import as_numbers
from crosstensor._array.numpy.table import OWN, offered
from crosstensor._array.operands import holds_tensor
from crosstensor._array.results import as_new
from crosstensor._base.shape import as_int, normalize_axis


@offered(order="C")
def take(a: ArrayLike, indices: Any, axis: int | None = None) -> Array:
    return array(a).take(indices, axis)


@offered()
def take_along_axis(arr: ArrayLike, indices: ArrayLike, axis: int | None = -1) -> Array:
    if axis is None:
        check_rank("the indices of take_along_axis, without an axis,", array(indices), [1])
        return array(arr).take(indices)
    return xt.take_along_axis(array(arr), array(indices), axis=axis)


@offered(order=OWN)
def diagonal(a: ArrayLike, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    return array(a).diagonal(offset, axis1, axis2)


@offered(order="C")
def compress(condition: ArrayLike, a: ArrayLike, axis: int | None = None) -> Array:
    check_rank("the condition of compress", array(condition), [1])
    return array(a).take(flatnonzero(array(condition)), axis)


@offered()
def extract(condition: ArrayLike, arr: ArrayLike) -> Array:
    return compress(array(condition).ravel(), arr)


@offered()
def choose(a: ArrayLike, choices: Any) -> Array:
    picks = array(a)
    check_integers("the indices of choose", picks)
    # A bool widens nothing, and brings numbers to the backend.
    options = alike(xt.zeros((), dtype=bool, like=picks), *choices)[1:]
    picks, *options = xt.broadcast_arrays(*together(picks.astype(int, copy=False), *options))
    if can_check(picks):
        error = ValueError(f"choose has {len(options)} choices; give indices from 0 to one less")
        refuse_if((picks < 0) | (picks >= len(options)), error)
    return xt.take_along_axis(xt.stack(options), picks[None], axis=0)[0]


@offered(order=OWN)
def where(condition: ArrayLike, x: ArrayLike = None, y: ArrayLike = None, /) -> Any:
    if x is None and y is None:
        return array(condition).nonzero()
    if x is None or y is None:
        raise ValueError("where got only one of x and y; give both, or neither")
    result = xt.where(array(condition), operand(x), operand(y))
    return as_new(result) if result._is_scalar() else result


@offered(order="C", has_scalars=False)
def select(condlist: Any, choicelist: Any, default: ArrayLike = 0) -> Array:
    conditions = together(*condlist)
    if not conditions or len(conditions) != len(choicelist):
        raise ValueError("select needs as many choices as conditions; give at least one of each")
    if any([kind(condition) != "bool" for condition in conditions]):
        raise TypeError("the conditions of select must be bools; compare them, as in x != 0")
    _, *choices, result = alike(conditions[0], *choicelist, default)
    for condition, choice in zip(conditions[::-1], choices[::-1], strict=True):
        result = xt.where(condition, choice, result)
    return result


@offered()
def nonzero(a: ArrayLike) -> tuple[Array, ...]:
    return array(a).nonzero()


@offered()
def flatnonzero(a: ArrayLike) -> Array:
    return array(a).ravel().nonzero()[0]


@offered(order="F")
def argwhere(a: ArrayLike) -> Array:
    x = array(a)
    if not x.ndim:
        return flatnonzero(x)[:, None][:, :0]
    return xt.stack(x.nonzero(), axis=1)


@offered(order=None)
def unravel_index(indices: ArrayLike, shape: Sequence[int]) -> tuple[Array, ...]:
    dims = _lengths(shape)
    places = together(indices, shape)[0] if holds_tensor(shape) else array(indices)
    x = _within(places, math.prod(dims))
    coordinates = []
    for length in dims[::-1]:
        wholes = x // length
        coordinates.append(x - wholes * length)  # A remainder would take a second division.
        x = wholes
    return tuple(coordinates[::-1])


def _lengths(shape: Any) -> list[Any]:
    listed = as_numbers(shape) if xt.is_tensor(shape) else shape
    dims = list(listed) if isinstance(listed, (list, tuple, range)) else [listed]
    for n in dims:
        if not isinstance(n, Array) and as_int(n, "a shape") < 0:
            raise xt.ShapeError(f"there is no shape {shape}; give lengths from 0 up")
    return [n if isinstance(n, Array) else int(n) for n in dims]


def _within(indices: Array, count: Any) -> Array:
    """Return indices as NumPy's own integers, refusing any that is not from 0 to below a count."""
    check_integers("indices", indices)
    x = indices.astype(int, copy=False)
    if can_check(x):
        error = ValueError(
            f"an index is out of range for {count} elements; give one from 0 below it"
        )
        refuse_if((x < 0) | (x >= count), error)
    return x


@offered()
def ravel_multi_index(multi_index: Any, dims: Sequence[int]) -> Array:
    lengths = _lengths(dims)
    coordinates = together(*multi_index)
    if len(coordinates) != len(lengths) or not lengths:
        raise xt.ShapeError(f"{len(coordinates)} indices do not fit {dims}; give one for each axis")
    if all([type(n) is int for n in lengths]) and math.prod(lengths) >= 2**63:
        raise xt.ShapeError(f"the places in shape {dims} do not fit 64 bits; give a smaller one")
    place = _within(coordinates[0], lengths[0]).copy()
    for x, length in zip(coordinates[1:], lengths[1:], strict=True):
        place = place * length + _within(x, length)
    return place


@offered(order=OWN)
def ix_(*args: ArrayLike) -> tuple[Array, ...]:
    grids = []
    for axis, (given, line) in enumerate(zip(args, together(*args), strict=True)):
        check_rank("an index of ix_", line, [1])
        if kind(line) == "bool":
            line = line.nonzero()[0]
        elif not xt.is_tensor(given) and not line.size:
            line = line.astype(int)
        grids.append(xt.expand_dims(line, [i for i in range(len(args)) if i != axis]))
    return tuple(grids)


def check_cube(name: str, shape: Sequence[Any]) -> None:
    if len(shape) < 2 or any([lengths_differ(n, shape[0]) for n in shape]):
        raise xt.ShapeError(f"{name} cannot take shape {shape}; give two or more equal axes")


@offered(order=OWN)
def diag_indices_from(arr: ArrayLike) -> tuple[Array, ...]:
    x = array(arr)
    check_cube("diag_indices_from", x.shape)
    return (xt.arange(len(x), like=x),) * x.ndim


@offered()
def tril_indices_from(arr: ArrayLike, k: int = 0) -> tuple[Array, ...]:
    x = array(arr)
    check_rank("the matrix of tril_indices_from", x, [2])
    return tuple([beside(line, x) for line in np.tril_indices(x.shape[0], k, x.shape[1])])


@offered()
def triu_indices_from(arr: ArrayLike, k: int = 0) -> tuple[Array, ...]:
    x = array(arr)
    check_rank("the matrix of triu_indices_from", x, [2])
    return tuple([beside(line, x) for line in np.triu_indices(x.shape[0], k, x.shape[1])])


@offered(order=None, has_scalars=False)
def apply_along_axis(
    func1d: Callable[..., Any], axis: int, arr: ArrayLike, *args: Any, **kwargs: Any
) -> Array:
    axis = normalize_axis(axis, array(arr).ndim)
    lines = xt.moveaxis(array(arr), axis, -1)
    # Each result is copied at once, as the function may fill one buffer again and again.
    rows = [array(func1d(lines[i], *args, **kwargs)).copy() for i in np.ndindex(lines.shape[:-1])]
    if not rows:
        raise ValueError(
            f"shape {lines.shape} has no line to apply a function to; give at least one"
        )
    rows = [xt.broadcast_to(row.astype(rows[0].dtype, copy=False), rows[0].shape) for row in rows]
    results = beside(xt.stack(rows), lines).reshape((*lines.shape[:-1], *rows[0].shape))
    own = range(lines.ndim - 1, results.ndim)
    return xt.moveaxis(results, list(own), [axis + i for i in range(len(own))])
