"""NumPy's functions that rearrange one array."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

import crosstensor as xt
from crosstensor import Array
from crosstensor._array.numpy.arguments import ArrayLike, array, together
from crosstensor._array.numpy.table import OWN, offered
from crosstensor._array.operands import Axes
from crosstensor._array.results import view_of
from crosstensor._base.errors import AxisError
from crosstensor._base.shape import normalize_axes, normalize_axis
from crosstensor._base.typing import DTypeLike, Tensor
from crosstensor._runtime.owners import adapter_of


@offered(order=OWN)
def reshape(
    a: ArrayLike,
    shape: Any = None,
    order: str | None = None,
    *,
    newshape: Any = None,
    copy: bool | None = None,
) -> Array:
    return array(a).reshape(newshape if shape is None else shape, order=order, copy=copy)


@offered(order=OWN)
def ravel(a: ArrayLike, order: str | None = None) -> Array:
    return array(a).ravel(order)


@offered("transpose", "permute_dims", order=OWN)
def transpose(a: ArrayLike, axes: Sequence[int] | None = None) -> Array:
    return array(a).transpose(axes)


@offered("matrix_transpose", "linalg.matrix_transpose", order=OWN)
def matrix_transpose(x: ArrayLike, /) -> Array:
    return array(x).mT


@offered(order=OWN)
def swapaxes(a: ArrayLike, axis1: int, axis2: int) -> Array:
    return xt.swapaxes(array(a), axis1, axis2)


@offered(order=OWN)
def moveaxis(a: ArrayLike, source: Any, destination: Any) -> Array:
    return xt.moveaxis(array(a), source, destination)


@offered(order=OWN)
def rollaxis(a: ArrayLike, axis: int, start: int = 0) -> Array:
    x = array(a)
    axis = normalize_axis(axis, x.ndim)
    if not -x.ndim <= start <= x.ndim:
        raise AxisError(f"start cannot be {start}; give one from {-x.ndim} to {x.ndim}")
    if start < 0:
        start += x.ndim
    return xt.moveaxis(x, axis, start - 1 if axis < start else start)


@offered(order=OWN)
def expand_dims(a: ArrayLike, axis: Any) -> Array:
    return xt.expand_dims(array(a), axis)


@offered(order=OWN)
def squeeze(a: ArrayLike, axis: Axes = None) -> Array:
    return array(a).squeeze(axis)


def with_rank(a: ArrayLike, rank: int) -> Array:
    """Add axes where NumPy's `atleast_*` do."""
    x = array(a)
    if x.ndim >= rank:
        return x
    if rank == 3 and x.ndim:
        return xt.expand_dims(with_rank(x, 2), 2)
    return xt.expand_dims(x, tuple(range(rank - x.ndim)))


def sliced(x: Array, axis: int, start: int | None, stop: int | None) -> Array:
    """Slice an axis where it is. To move it last would have later kernels read across rows."""
    return x[(*[slice(None)] * axis, slice(start, stop))]


def _each(arrays: Sequence[ArrayLike], rank: int) -> Any:
    results = tuple([with_rank(x, rank) for x in arrays])
    return results[0] if len(results) == 1 else results


@offered(order=OWN)
def atleast_1d(*arys: ArrayLike) -> Any:
    return _each(arys, 1)


@offered(order=OWN)
def atleast_2d(*arys: ArrayLike) -> Any:
    return _each(arys, 2)


@offered(order=OWN)
def atleast_3d(*arys: ArrayLike) -> Any:
    return _each(arys, 3)


@offered(order=OWN)
def broadcast_to(array: ArrayLike, shape: Any) -> Array:
    return xt.broadcast_to(together(array)[0], shape)


@offered(order=OWN)
def broadcast_arrays(*args: ArrayLike) -> tuple[Array, ...]:
    return xt.broadcast_arrays(*together(*args))


@offered(order=OWN)
def astype(x: ArrayLike, dtype: DTypeLike, /, *, copy: bool = True) -> Array:
    return array(x).astype(dtype, copy=copy)


@offered(order=OWN)
def flip(m: ArrayLike, axis: Axes = None) -> Array:
    x = array(m)
    return x[()] if axis is None and not x.ndim else xt.flip(x, axis=axis)


@offered(order=OWN)
def flipud(m: ArrayLike) -> Array:
    return xt.flip(array(m), axis=0)


@offered(order=OWN)
def fliplr(m: ArrayLike) -> Array:
    return xt.flip(array(m), axis=1)


@offered(order=OWN)
def rot90(m: ArrayLike, k: int = 1, axes: Sequence[int] = (0, 1)) -> Array:
    x = array(m)[...]
    if len(normalize_axes(tuple(axes), x.ndim)) != 2:
        raise ValueError(f"rot90 cannot turn about the axes {axes}; give two")
    for _ in range(k % 4):
        x = xt.flip(x, axis=axes[1]).swapaxes(*axes)
    return x


@offered(has_scalars=False)
def roll(a: ArrayLike, shift: Any, axis: Axes = None) -> Array:
    return xt.roll(array(a), as_numbers(shift), axis=axis)


@offered(has_scalars=False)
def tile(A: ArrayLike, reps: Any) -> Array:  # noqa: N803
    return xt.tile(together(A, reps)[0], as_numbers(reps))


@offered(order="C")
def repeat(a: ArrayLike, repeats: Any, axis: int | None = None) -> Array:
    x = together(a, repeats)[0]
    return x.repeat(repeats if array(repeats).ndim else operator.index(repeats), axis)


@offered(order="C", has_scalars=False)
def resize(a: ArrayLike, new_shape: Any) -> Array:
    x = array(a).ravel()
    dims = np.atleast_1d(as_numbers(new_shape)).tolist()
    if any([n < 0 for n in dims]):
        raise xt.ShapeError(f"cannot resize to {new_shape}; give lengths from 0 up")
    if not x.size:
        return xt.zeros(dims, dtype=xt.dtype(x), like=x)
    size = math.prod(dims)
    copies = (size + x.size - 1) // x.size
    return xt.tile(x, (copies,))[:size].reshape(dims)


@offered("lib.stride_tricks.sliding_window_view", order=OWN)
def sliding_window_view(x: ArrayLike, window_shape: Any, axis: Axes = None) -> Array:
    source = array(x)
    widths = [operator.index(width) for width in np.atleast_1d(as_numbers(window_shape)).tolist()]
    named = range(source.ndim) if axis is None else np.atleast_1d(axis).tolist()
    axes = [normalize_axis(along, source.ndim) for along in named]
    if len(widths) != len(axes):
        raise xt.ShapeError(
            f"a window of {widths} does not fit {len(axes)} axes; give one for each"
        )
    return view_of(source, _windows, tuple(axes), tuple(widths), is_read_only=True)


def _windows(x: Tensor, axes: Sequence[int], widths: Sequence[int]) -> Tensor:
    for along, width in zip(axes, widths, strict=True):
        length = xt.shape(x)[along]
        if not 0 <= width <= length:
            raise xt.ShapeError(
                f"a window of {width} does not fit {length}; give one from 0 to that"
            )
        windows = adapter_of(x).functions.by_shortcut("sliding_window_view", [x], (width, along))
        if windows is None:
            places = np.arange(length - width + 1)[:, None] + np.arange(width)
            windows = xt.moveaxis(xt.take(x, places, axis=along), along + 1, -1)
        x = windows
    return x


def as_numbers(x: Any) -> Any:
    """Read an argument that sets a shape as Python's numbers."""
    if isinstance(x, (list, tuple)):
        return type(x)([as_numbers(each) for each in x])
    return array(x).tolist() if xt.is_tensor(x) else x
