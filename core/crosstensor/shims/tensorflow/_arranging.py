"""Functions that reshape, reorder, join or cut tensors."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import crosstensor as xt
from crosstensor._base.shape import normalize_axis
from crosstensor._base.typing import Dimension, Tensor
from crosstensor._calls.options import choice
from crosstensor.shims._axes import Ints, as_tuple, known_ints, rank
from crosstensor.shims.keras_backend import _arranging as keras
from crosstensor.shims.keras_backend._dimensions import as_shape, shape_vector
from crosstensor.shims.keras_backend._operands import tensor as as_tensor
from crosstensor.shims.keras_backend._operands import together
from crosstensor.shims.tensorflow._operation import operation

__all__ = [
    "broadcast_dynamic_shape", "broadcast_to", "concat", "expand_dims", "meshgrid", "pad", "repeat",
    "reshape", "reverse", "roll", "split", "squeeze", "stack", "tile", "transpose", "unstack",
]  # fmt: skip

Shape = Sequence[Dimension]


@operation
def reshape(tensor: Tensor, shape: Shape) -> Tensor:
    """Give the elements a new shape. One dimension may be -1, to infer it."""
    return keras.reshape(tensor, shape)


@operation
def expand_dims(input: Tensor, axis: int) -> Tensor:
    """Insert an axis of length 1."""
    return keras.expand_dims(input, *as_tuple(axis))


@operation
def squeeze(input: Tensor, axis: Ints | None = None) -> Tensor:
    """Remove some axes of length 1, by default all."""
    x = as_tensor(input)
    named = () if axis is None else as_tuple(axis)
    ones = tuple([i for i, length in enumerate(xt.static_shape(x)) if length == 1])
    distinct = tuple(dict.fromkeys(named))  # TensorFlow lets an axis be named twice.
    return xt.squeeze(x, distinct or ones)


@operation
def transpose(a: Tensor, perm: Sequence[int] | None = None) -> Tensor:
    """Put the axes in a new order, by default the reverse."""
    if perm is None:
        return keras.transpose(a)
    return keras.permute_dimensions(a, known_ints(perm))


@operation
def reverse(tensor: Tensor, axis: Sequence[int]) -> Tensor:
    """Reverse the elements along some axes."""
    return keras.reverse(tensor, axis)


@operation
def roll(input: Tensor, shift: Ints, axis: Ints) -> Tensor:
    """Shift the elements along some axes, with those that drop off coming in at the other end."""
    return xt.roll(as_tensor(input), as_tuple(shift), axis=as_tuple(axis))


@operation
def broadcast_to(input: Tensor, shape: Shape) -> Tensor:
    """Repeat a tensor to fill a shape."""
    return xt.broadcast_to(as_tensor(input), as_shape(shape))


@operation
def broadcast_dynamic_shape(shape_x: Shape, shape_y: Shape) -> Tensor:
    """Return the shape to which two shapes broadcast."""
    like = next((shape for shape in (shape_x, shape_y) if xt.is_tensor(shape)), None)
    dims = [tuple(known_ints(x)) for x in (shape_x, shape_y)]
    return shape_vector(xt.broadcast_shapes(*dims), like)


@operation
def tile(input: Tensor, multiples: Shape) -> Tensor:
    """Repeat a whole tensor along each axis."""
    x = as_tensor(input)
    if isinstance(multiples, (list, tuple)) and len(multiples) != rank(x):
        raise xt.ShapeError(
            f"there are {len(multiples)} multiples for {rank(x)} axes; give one each"
        )
    return keras.tile(x, multiples)


@operation
def repeat(input: Tensor, repeats: Tensor, axis: int | None = None) -> Tensor:
    """Repeat each element along an axis, or with none those of the flattened tensor."""
    x = as_tensor(input)
    if rank(x) == 0:
        x = xt.reshape(x, (1,))
    if not isinstance(repeats, int):
        repeats = as_tensor(repeats, x)
    return xt.repeat(x, repeats, axis=axis)


@operation
def meshgrid(*args: Tensor, indexing: str = "xy") -> list[Tensor]:
    """Make the coordinates of a grid from those along each of its axes."""
    return list(xt.meshgrid(*[keras.flatten(x) for x in args], indexing=indexing))


@operation
def pad(
    tensor: Tensor, paddings: Any, mode: str = "CONSTANT", constant_values: Tensor = 0
) -> Tensor:
    """Add elements before and after each axis: a "CONSTANT", or by "REFLECT" or "SYMMETRIC"."""
    x = as_tensor(tensor)
    widths = [tuple(pair) for pair in known_ints(paddings)]
    mode = choice("mode", mode, ("constant", "reflect", "symmetric"))
    if len(widths) != rank(x):
        raise xt.ShapeError(f"there are {len(widths)} paddings for {rank(x)} axes; give one each")
    if mode != "constant":
        return xt.pad(x, widths, mode=mode)
    if not xt.is_tensor(constant_values):
        return xt.pad(x, widths, constant_values=constant_values)
    # `xt.pad` fills with a number, so a tensor is put in afterwards.
    is_inside = xt.pad(xt.ones_like(x, dtype=xt.bool), widths)
    _, fill = together(x, constant_values)
    return xt.where(is_inside, xt.pad(x, widths), fill)


@operation
def concat(values: Sequence[Tensor], axis: int) -> Tensor:
    """Join tensors along an axis."""
    return keras.concatenate([values] if xt.is_tensor(values) else values, axis)


@operation
def stack(values: Sequence[Tensor], axis: int = 0) -> Tensor:
    """Join tensors along a new axis."""
    if not isinstance(values, (list, tuple)) or not values:  # These are stacked already.
        x = as_tensor(values)
        return xt.moveaxis(x, 0, axis) if axis else x
    return keras.stack(values, axis)


@operation
def unstack(value: Tensor, num: int | None = None, axis: int = 0) -> list[Tensor]:
    """Take a tensor apart along an axis, whose length `num` may state."""
    parts = list(xt.unstack(as_tensor(value), axis=axis))
    if num not in (None, len(parts)):
        raise xt.ShapeError(f"axis {axis} has length {len(parts)}, not {num}; leave num out")
    return parts


@operation
def split(value: Tensor, num_or_size_splits: Ints, axis: int = 0) -> list[Tensor]:
    """Cut a tensor into so many equal parts, or into parts of some sizes. One may be -1."""
    x = as_tensor(value)
    dims = xt.shape(x)
    axis = normalize_axis(axis, len(dims))
    sizes = _sizes_of_parts(known_ints(num_or_size_splits), dims[axis])
    earlier_axes = [slice(None)] * axis
    edges = accumulate(sizes, initial=0)
    return [xt.getitem(x, (*earlier_axes, slice(start, stop))) for start, stop in pairwise(edges)]


def _sizes_of_parts(given: Any, length: Dimension) -> list[Dimension]:
    sizes = list(given) if isinstance(given, (list, tuple)) else [length // given] * given
    for i, size in enumerate(sizes):
        if type(size) is int and size == -1:
            sizes[i] = length - sum(sizes[:i] + sizes[i + 1 :])
            break
    if type(length) is int and (sum(sizes) != length or min(sizes) < 0):
        raise xt.ShapeError(
            f"an axis of length {length} cannot be split by {given}; give sizes that fill it"
        )
    return sizes
