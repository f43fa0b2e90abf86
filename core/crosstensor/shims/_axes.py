"""Arguments that name axes, and the rearrangements that both MXNet and Keras have."""

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

import crosstensor as xt
from crosstensor._base.typing import Tensor

Ints: TypeAlias = int | Sequence[int]


def as_tuple(ints: Ints, times: int = 1) -> tuple[int, ...]:
    """Read an argument that is a sequence of ints, or one that stands for `times` of them."""
    if isinstance(ints, (int, np.integer)):
        return (int(ints),) * times
    if isinstance(ints, (list, tuple)) or not xt.is_tensor(ints):
        return tuple(ints)
    values = known_ints(ints)
    if isinstance(values, int):
        return (values,) * times
    return tuple(values)


def known_ints(value: Any) -> Any:
    """Turn an integer tensor, or a list that holds some, into Python's ints.

    An element that is not known until run time stays a scalar tensor.
    """
    if isinstance(value, (list, tuple)):
        return [known_ints(item) for item in value]
    if not xt.is_tensor(value):
        return value
    known = xt.constant_value(value)
    if known is not None:
        return known.tolist()
    if rank(value) == 0:
        return value
    return list(xt.unstack(value))


def rank(x: Tensor) -> int:
    """Count a tensor's axes."""
    return len(xt.static_shape(x))


def flat(x: Tensor) -> Tensor:
    """Make a vector of all elements."""
    return xt.reshape(x, (-1,))


def flat_rows(x: Tensor) -> Tensor:
    """Make a matrix, with a row for each item along the first axis."""
    batch, *rest = xt.shape(x)
    return xt.reshape(x, (batch, math.prod(rest)))


def reversed_axes(x: Tensor) -> Tensor:
    """Put the axes in reverse order."""
    return xt.permute_dims(x, tuple(range(rank(x)))[::-1])


def leading(x: Tensor, new_rank: int) -> Tensor:
    """Append axes of length 1, so that `x` broadcasts against the leading axes of another."""
    dims = xt.shape(x)
    return xt.reshape(x, (*dims, *[1] * (new_rank - len(dims))))


def per_channel(x: Tensor, new_rank: int) -> Tensor:
    """Shape a value for each channel so that it broadcasts against axis 1 of another tensor."""
    return leading(flat(x), new_rank - 1)


def on_channels_first(function: Callable[[Tensor], Tensor], x: Tensor, are_last: bool) -> Tensor:
    """Apply a function of `xt.nn`'s layout to a batch whose channels may be on its last axis."""
    if not are_last:
        return function(x)
    result = function(xt.moveaxis(x, -1, 1))
    return xt.moveaxis(result, 1, -1)


def enlarged(images: Tensor, rows: int, columns: int) -> Tensor:
    """Repeat each pixel of a channels-first batch."""
    return xt.repeat(xt.repeat(images, rows, axis=2), columns, axis=3)
