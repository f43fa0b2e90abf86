"""Operators that select elements. Indices may be floats, which are truncated."""

import builtins
from collections.abc import Callable, Mapping, Sequence
from itertools import zip_longest

import crosstensor as xt
from crosstensor._base.shape import normalize_axes, normalize_axis
from crosstensor._base.typing import DTypeLike, Tensor
from crosstensor._calls.options import choice
from crosstensor._functions import coordinates
from crosstensor.shims._axes import Ints, as_tuple, rank
from crosstensor.shims._indices import as_indices, one_hot_mask, strictly
from crosstensor.shims.mxnet_nd._conventions import never_scalar, operator
from crosstensor.shims.mxnet_nd._matrices import linalg_makediag

__all__ = [
    "Crop", "batch_take", "choose_element_0index", "crop", "diag", "gather_nd", "one_hot", "pick",
    "scatter_nd", "slice", "slice_axis", "slice_like", "take",
]  # fmt: skip

Bounds = int | Sequence[int | None]


@operator
def slice(data: Tensor, begin: Bounds, end: Bounds, step: Bounds | None = None) -> Tensor:
    """Slice the leading axes, as Python does."""
    begins, ends, steps = [_listed(bounds) for bounds in (begin, end, step)]
    if len(begins) != len(ends) or len(steps) > len(begins):
        raise xt.ShapeError("begin, end and step differ in length; give each one entry per axis")
    spans = [builtins.slice(*bounds) for bounds in zip_longest(begins, ends, steps)]
    return xt.getitem(data, tuple(spans))


@operator
def slice_axis(data: Tensor, axis: int, begin: int, end: int | None) -> Tensor:
    """Slice one axis. An `end` of None takes the rest."""
    return _sliced(data, {normalize_axis(axis, rank(data)): builtins.slice(begin, end)})


@operator
def slice_like(data: Tensor, shape_like: Tensor, axes: Ints = ()) -> Tensor:
    """Cut some axes, by default all, to the lengths that they have in `shape_like`."""
    dims = xt.shape(shape_like)
    chosen = normalize_axes(as_tuple(axes) or range(rank(data)), rank(data))
    spans = {axis: builtins.slice(dims[normalize_axis(axis, len(dims))]) for axis in chosen}
    cut = _sliced(data, spans)
    wanted = xt.static_shape(shape_like)
    got = xt.static_shape(cut)
    if any([None not in (wanted[i], got[i]) and wanted[i] != got[i] for i in chosen]):
        raise xt.ShapeError(
            f"cannot cut shape {xt.static_shape(data)} to {wanted}; give a shape_like no larger"
        )
    return cut


@operator
def take(a: Tensor, indices: Tensor, axis: int = 0, mode: str = "clip") -> Tensor:
    """Take slices along an axis. `mode` says what becomes of an index out of range, as -1 is."""
    mode = choice("mode", mode, ("clip", "wrap", "raise"))
    return _select(xt.take, a, indices, axis, mode)


@operator
def pick(
    data: Tensor, index: Tensor, axis: int = -1, keepdims: bool = False, mode: str = "clip"
) -> Tensor:
    """Pick one element from each line along an axis, by that line's own index."""
    dims = list(xt.shape(data))
    dims[normalize_axis(axis, len(dims))] = 1
    mode = choice("mode", mode, ("clip", "wrap"))
    picked = _select(xt.take_along_axis, data, xt.reshape(index, dims), axis, mode)
    return picked if keepdims else never_scalar(xt.squeeze(picked, axis))


@operator
def gather_nd(data: Tensor, indices: Tensor) -> Tensor:
    """Index the leading axes, with one row of `indices` for each."""
    return never_scalar(coordinates.gather_nd(data, as_indices(indices), axis=0))


@operator
def scatter_nd(data: Tensor, indices: Tensor, shape: Ints) -> Tensor:
    """Undo `gather_nd`, into zeros of some shape."""
    zeros = xt.zeros(as_tuple(shape), dtype=xt.dtype(data), like=data)
    return coordinates.scatter_nd(zeros, as_indices(indices), data, axis=0)


@operator
def batch_take(a: Tensor, indices: Tensor) -> Tensor:
    """Pick one element from each row of a matrix."""
    return pick(a, indices, 1)


@operator
def Crop(  # noqa: N802
    *data: Tensor, offset: Ints = (0, 0), h_w: Ints = (0, 0), center_crop: bool = False
) -> Tensor:
    """Cut images to the size `h_w`, or to that of a second batch, from `offset` or the middle."""
    images = data[0]
    size = xt.shape(data[1])[2:] if len(data) == 2 else as_tuple(h_w)
    spare = [have - want for have, want in zip(xt.shape(images)[2:], size, strict=True)]
    starts = [n // 2 for n in spare] if center_crop else as_tuple(offset)
    if not all([0 <= starts[i] <= spare[i] and size[i] > 0 for i in (0, 1)]):
        raise xt.ShapeError(f"a crop of {size} does not fit at {starts}; give one that lies inside")
    rows = builtins.slice(starts[0], starts[0] + size[0])
    columns = builtins.slice(starts[1], starts[1] + size[1])
    return _sliced(images, {2: rows, 3: columns})


@operator
def one_hot(
    indices: Tensor,
    depth: int,
    on_value: float = 1,
    off_value: float = 0,
    dtype: DTypeLike = "float32",
) -> Tensor:
    """Mark each index along a new last axis. One that is out of range marks nothing."""
    on = xt.asarray(on_value, dtype=dtype, like=indices)
    off = xt.asarray(off_value, dtype=dtype, like=indices)
    return xt.where(one_hot_mask(indices, depth), on, off)


@operator
def diag(data: Tensor, k: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    """Read diagonal `k` of two axes into a new last axis, or make a matrix of a vector."""
    if rank(data) > 1:
        return xt.linalg.diagonal(xt.moveaxis(data, (axis1, axis2), (-2, -1)), offset=k)
    return linalg_makediag(data, k)


crop = slice
choose_element_0index = pick


def _listed(bounds: Bounds | None) -> Sequence[int | None]:
    if bounds is None:
        return ()
    if isinstance(bounds, (tuple, list)):
        return bounds
    return [bounds]  # type: ignore[list-item]


def _sliced(data: Tensor, spans: Mapping[int, builtins.slice]) -> Tensor:
    whole = builtins.slice(None)
    return xt.getitem(data, tuple([spans.get(axis, whole) for axis in range(rank(data))]))


def _select(
    function: Callable[..., Tensor], data: Tensor, indices: Tensor, axis: int, mode: str
) -> Tensor:
    axis = normalize_axis(axis, rank(data))
    if mode == "raise":
        return strictly(function, data, indices, axis)
    length = xt.shape(data)[axis]
    indices = as_indices(indices)
    if mode == "clip":
        return function(data, xt.clip(indices, 0, length - 1), axis=axis)
    return function(data, xt.remainder(indices, length), axis=axis)
