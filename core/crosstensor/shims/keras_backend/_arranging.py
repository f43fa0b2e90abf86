"""Functions that reshape, reorder, join, repeat or select elements."""

from collections.abc import Sequence

import crosstensor as xt
from crosstensor._base.typing import Dimension, Tensor
from crosstensor.shims._axes import Ints, as_tuple, flat, flat_rows, rank, reversed_axes
from crosstensor.shims._indices import one_hot_mask, strictly
from crosstensor.shims.keras_backend._dimensions import ShapeVector, as_shape, shape_vector
from crosstensor.shims.keras_backend._operands import tensor, together
from crosstensor.shims.keras_backend._settings import are_channels_last


def reshape(x: Tensor, shape: Sequence[Dimension]) -> Tensor:
    """Give the elements a new shape. One dimension may be -1, to infer it."""
    return xt.reshape(tensor(x), as_shape(shape))


def flatten(x: Tensor) -> Tensor:
    """Make a vector of all elements."""
    return flat(tensor(x))


def batch_flatten(x: Tensor) -> Tensor:
    """Merge all axes but the first."""
    return flat_rows(tensor(x))


def expand_dims(x: Tensor, axis: int = -1) -> Tensor:
    """Insert an axis of length 1, by default at the end."""
    return xt.expand_dims(tensor(x), axis)


def squeeze(x: Tensor, axis: int) -> Tensor:
    """Remove an axis of length 1."""
    return xt.squeeze(tensor(x), axis)


def transpose(x: Tensor) -> Tensor:
    """Put the axes in reverse order."""
    return reversed_axes(tensor(x))


def permute_dimensions(x: Tensor, pattern: Sequence[int]) -> Tensor:
    """Put the axes in a new order."""
    return xt.permute_dims(tensor(x), tuple(pattern))


def reverse(x: Tensor, axes: Ints) -> Tensor:
    """Reverse the elements along some axes."""
    return xt.flip(tensor(x), axis=as_tuple(axes))


def concatenate(tensors: Sequence[Tensor], axis: int = -1) -> Tensor:
    """Join tensors along an axis, by default the last. The result is sparse if they all are."""
    are_sequences = all([isinstance(x, (list, tuple)) for x in tensors])
    if are_sequences and any([isinstance(x, ShapeVector) for x in tensors]):
        return ShapeVector([dim for x in tensors for dim in x])
    parts = together(*tensors)
    if axis < 0:  # Keras wraps a negative axis around as often as it takes.
        axis %= max(rank(parts[0]), 1)
    if all([xt.is_sparse(x) for x in parts]):
        return _concatenate_sparse(parts, axis)
    return xt.concat([xt.to_dense(x) for x in parts], axis=axis)


def stack(x: Sequence[Tensor], axis: int = 0) -> Tensor:
    """Join tensors along a new axis."""
    # Old code builds a shape by stacking lengths, and must be able to size a tensor with it.
    if axis in (0, -1) and all([type(item) is int and abs(item) < 2**31 for item in x]):
        return shape_vector(x)
    return xt.stack(together(*x), axis=axis)


def tile(x: Tensor, n: int | Sequence[Dimension]) -> Tensor:
    """Repeat a whole tensor along each axis."""
    return xt.tile(tensor(x), (n,) if isinstance(n, int) else as_shape(n))


def repeat(x: Tensor, n: Dimension) -> Tensor:
    """Repeat each row of a matrix `n` times, along a new second axis."""
    x = tensor(x)
    xt.static_shape(x).with_rank(2)
    return xt.tile(xt.expand_dims(x, 1), (1, n, 1))


def repeat_elements(x: Tensor, rep: int, axis: int) -> Tensor:
    """Repeat each element `rep` times along an axis."""
    return xt.repeat(tensor(x), rep, axis=axis)


def temporal_padding(x: Tensor, padding: tuple[int, int] = (1, 1)) -> Tensor:
    """Put zeros before and after each sequence in a batch of rank 3."""
    return xt.pad(tensor(x), [(0, 0), padding, (0, 0)])


def spatial_2d_padding(
    x: Tensor,
    padding: Sequence[tuple[int, int]] = ((1, 1), (1, 1)),
    data_format: str | None = None,
) -> Tensor:
    """Put zeros around each image in a batch."""
    if are_channels_last(data_format):
        widths = [(0, 0), *padding, (0, 0)]
    else:
        widths = [(0, 0), (0, 0), *padding]
    return xt.pad(tensor(x), widths)


def gather(reference: Tensor, indices: Tensor) -> Tensor:
    """Take rows by their indices, none of which is negative."""
    if isinstance(reference, ShapeVector) and isinstance(indices, int):
        return reference[indices]
    reference = tensor(reference)
    return strictly(xt.take, reference, tensor(indices, reference), 0)


def one_hot(indices: Tensor, num_classes: Dimension) -> Tensor:
    """Mark each index along a new last axis, in float32. One that is out of range marks nothing."""
    return xt.astype(one_hot_mask(tensor(indices), num_classes), xt.float32)


def _concatenate_sparse(tensors: Sequence[Tensor], axis: int) -> Tensor:
    shape = xt.shapes.concat([xt.static_shape(x) for x in tensors], axis)
    places = []
    entries = []
    offset = 0  # Where the next tensor begins along the axis.
    for indices, values, dims in map(xt.sparse.parts, tensors):
        shift = [offset if i == axis else 0 for i in range(len(shape))]
        shifts = xt.asarray(shift, dtype=xt.dtype(indices), like=indices)
        places.append(xt.add(indices, shifts))
        entries.append(values)
        offset = offset + dims[axis]
    joined = xt.concat(entries)
    new_dims = (*dims[:axis], offset, *dims[axis + 1 :])
    return xt.sparse.coo(xt.concat(places), joined, new_dims, like=joined)
