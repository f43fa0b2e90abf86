"""Operators that reorder, join, cut or repeat arrays."""

from collections.abc import Sequence

import crosstensor as xt
from crosstensor._base.shape import normalize_axis
from crosstensor._base.typing import Dimension, Tensor
from crosstensor._calls.options import choice
from crosstensor._functions.nn import pixels
from crosstensor.shims._axes import Ints, as_tuple, rank, reversed_axes
from crosstensor.shims.mxnet_nd._conventions import beside, numeric, operator

__all__ = [
    "Concat", "Pad", "SliceChannel", "SwapAxis", "broadcast_axes", "broadcast_axis",
    "broadcast_like", "broadcast_to", "concat", "concatenate", "depth_to_space", "flip", "moveaxis",
    "pad", "repeat", "reverse", "space_to_depth", "split", "split_v2", "stack", "swapaxes", "tile",
    "transpose",
]  # fmt: skip


@operator
def transpose(data: Tensor, axes: Sequence[int] | None = None) -> Tensor:
    """Put the axes in a new order, by default the reverse one."""
    return xt.permute_dims(data, tuple(axes)) if axes else reversed_axes(data)


@operator
def swapaxes(data: Tensor, dim1: int = 0, dim2: int = 0) -> Tensor:
    """Exchange two axes."""
    return xt.swapaxes(data, dim1, dim2)


@operator
def moveaxis(tensor: Tensor, source: Ints, destination: Ints) -> Tensor:
    """Move axes to new places."""
    return xt.moveaxis(tensor, as_tuple(source), as_tuple(destination))


@operator
def flip(data: Tensor, axis: Ints) -> Tensor:
    """Reverse the elements along some axes."""
    return xt.flip(data, axis=as_tuple(axis))


@operator
def concat(*data: Tensor, dim: int = 1) -> Tensor:
    """Join arrays along an axis, by default the second."""
    return xt.concat([numeric(x) for x in data], axis=dim)


@operator
def concatenate(arrays: Sequence[Tensor], axis: int = 0, always_copy: bool = True) -> Tensor:
    """Join a list of arrays along an axis, by default the first."""
    if len(arrays) == 1 and not always_copy:
        return arrays[0]
    return concat(*arrays, dim=axis)


@operator
def stack(*data: Tensor, axis: int = 0) -> Tensor:
    """Join arrays along a new axis."""
    return xt.stack([numeric(x) for x in data], axis=axis)


@operator
def split(data: Tensor, num_outputs: int, axis: int = 1, squeeze_axis: bool = False) -> Tensor:
    """Cut an axis, by default the second, into a list of equal parts. A lone part is not listed."""
    return split_v2(data, num_outputs, axis, squeeze_axis)


@operator
def split_v2(
    ary: Tensor, indices_or_sections: Ints, axis: int = 0, squeeze_axis: bool = False
) -> Tensor:
    """As `split`, by default along the first axis, and into equal parts or at given indices."""
    parts = xt.split(ary, indices_or_sections, axis)
    if squeeze_axis:
        parts = [xt.squeeze(part, axis) for part in parts]
    return parts[0] if len(parts) == 1 else parts


@operator
def tile(data: Tensor, reps: Ints) -> Tensor:
    """Repeat a whole array along each axis."""
    return xt.tile(data, as_tuple(reps))


@operator
def repeat(data: Tensor, repeats: int, axis: int | None = None) -> Tensor:
    """Repeat each element along an axis, by default of the flattened array."""
    return xt.repeat(data, repeats, axis=axis)


@operator
def pad(data: Tensor, mode: str, pad_width: Sequence[int], constant_value: float = 0) -> Tensor:
    """Extend each axis. `pad_width` lists the widths before and after each, as one sequence."""
    mode = choice("mode", mode, ("constant", "edge", "reflect"))
    if len(pad_width) != 2 * rank(data):
        raise xt.ShapeError(
            f"{len(pad_width)} widths cannot pad an array of rank {rank(data)}; give two per axis"
        )
    pairs = list(zip(pad_width[::2], pad_width[1::2], strict=True))
    if mode == "constant":
        return xt.pad(numeric(data), pairs, constant_values=beside(data, constant_value))
    return xt.pad(data, pairs, mode)


@operator
def broadcast_to(data: Tensor, shape: Ints) -> Tensor:
    """Repeat axes of length 1 to fill a shape of the same rank, in which 0 keeps a length."""
    lengths = as_tuple(shape)
    xt.static_shape(data).with_rank(len(lengths))
    # A length that is not known until run time cannot be compared with 0.
    axes = [i for i, length in enumerate(lengths) if not isinstance(length, int) or length != 0]
    return _stretch(data, axes, [lengths[i] for i in axes])


@operator
def broadcast_axis(data: Tensor, axis: Ints = (), size: Ints = ()) -> Tensor:
    """Repeat each named axis, of length 1, to its size."""
    return _stretch(data, as_tuple(axis), as_tuple(size))


@operator
def broadcast_like(
    lhs: Tensor, rhs: Tensor, lhs_axes: Ints | None = None, rhs_axes: Ints | None = None
) -> Tensor:
    """Broadcast `lhs` to the shape of `rhs`, or some of its axes to some of those lengths."""
    dims = xt.shape(rhs)
    if lhs_axes is None and rhs_axes is None:
        return xt.broadcast_to(lhs, dims)
    if lhs_axes is None or rhs_axes is None:
        raise TypeError("lhs_axes and rhs_axes are matched in pairs; give both or neither")
    return _stretch(lhs, as_tuple(lhs_axes), [dims[axis] for axis in as_tuple(rhs_axes)])


@operator
def depth_to_space(data: Tensor, block_size: int) -> Tensor:
    """Spread the channels of images over blocks of pixels."""
    return pixels.depth_to_space(data, (block_size, block_size), blocks_first=True)


@operator
def space_to_depth(data: Tensor, block_size: int) -> Tensor:
    """Undo `depth_to_space`."""
    return pixels.space_to_depth(data, (block_size, block_size), blocks_first=True)


SwapAxis = swapaxes
reverse = flip
Concat = concat
SliceChannel = split
Pad = pad
broadcast_axes = broadcast_axis


def _stretch(data: Tensor, axes: Sequence[int], lengths: Sequence[Dimension]) -> Tensor:
    """Broadcast some axes to new lengths."""
    if len(axes) != len(lengths):
        raise xt.ShapeError(f"{len(axes)} axes cannot take {len(lengths)} lengths; give one each")
    dims = list(xt.shape(data))
    for axis, length in zip(axes, lengths, strict=True):
        dims[normalize_axis(axis, len(dims))] = length
    return xt.broadcast_to(data, dims)
