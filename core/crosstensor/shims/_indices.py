"""Indices as MXNet and Keras read them: floats are truncated, and none counts from the end."""

from collections.abc import Callable

import crosstensor as xt
from crosstensor._base.typing import Dimension, Tensor


def as_indices(x: Tensor) -> Tensor:
    """Cast to an integer dtype that can hold the length of an axis."""
    return x if xt.dtype(x) in (xt.int32, xt.int64) else xt.astype(x, xt.int32)


def one_hot_mask(indices: Tensor, depth: Dimension) -> Tensor:
    """Mark each index along a new last axis. One that is out of range marks nothing."""
    indices = as_indices(indices)
    classes = xt.arange(depth, dtype=xt.dtype(indices), like=indices)
    return xt.equal(xt.expand_dims(indices, -1), classes)


def strictly(take: Callable[..., Tensor], x: Tensor, indices: Tensor, axis: int) -> Tensor:
    """Call `xt.take` or `xt.take_along_axis`, with a negative index being out of range."""
    length = xt.shape(x)[axis]
    indices = as_indices(indices)
    beyond_if_negative = xt.where(xt.less(indices, 0), length, indices)
    try:
        return take(x, beyond_if_negative, axis=axis)
    except IndexError:
        raise IndexError(
            f"an index is out of range for an axis of length {length}; "
            f"give indices from 0 to {length - 1}"
        ) from None
