"""Operators that give the elements of an array a new shape, in the same order."""

from collections.abc import Sequence

import numpy as np

import crosstensor as xt
from crosstensor._base.typing import Dimension, Tensor
from crosstensor.shims._axes import Ints, as_tuple, flat_rows
from crosstensor.shims.mxnet_nd._conventions import never_scalar, operator

__all__ = ["Flatten", "Reshape", "expand_dims", "flatten", "reshape", "reshape_like", "squeeze"]

# The codes of `reshape`.
_KEEP = 0
_INFER = -1
_KEEP_REST = -2
_MERGE = -3
_SPLIT = -4


@operator
def reshape(
    data: Tensor,
    shape: Ints = (),
    reverse: bool = False,
    target_shape: Ints = (),
    keep_highest: bool = False,
) -> Tensor:
    """Give an array a new shape, whose entries are matched to its axes from left to right.

    0 keeps an axis, -1 infers a length, -2 keeps all remaining axes, -3 merges two, and -4 splits
    one into the two lengths that follow it. With `reverse`, both shapes are read from the right.

    The older `target_shape` counts only without `shape`. In it, 0 infers a length, and
    `keep_highest` keeps the first axis whatever its entry says.
    """
    if not as_tuple(shape) and as_tuple(target_shape):
        lengths = [length or -1 for length in as_tuple(target_shape)]
        if keep_highest:
            lengths[0] = xt.shape(data)[0]
        return xt.reshape(data, lengths)
    direction = -1 if reverse else 1
    codes = as_tuple(shape)
    dims = xt.shape(data)
    try:
        decoded = _decode(codes[::direction], dims[::direction])
    except (IndexError, ValueError):
        raise xt.ShapeError(
            f"the codes {codes} do not fit shape {xt.static_shape(data)}; "
            "give 0 and -4 one axis each and -3 two, and put two lengths after -4"
        ) from None
    return xt.reshape(data, decoded[::direction])


@operator
def reshape_like(
    lhs: Tensor,
    rhs: Tensor,
    lhs_begin: int | None = None,
    lhs_end: int | None = None,
    rhs_begin: int | None = None,
    rhs_end: int | None = None,
) -> Tensor:
    """Give `lhs` the shape of `rhs`, or a range of its axes the shape of a range of those."""
    dims = list(xt.shape(lhs))
    dims[lhs_begin:lhs_end] = xt.shape(rhs)[rhs_begin:rhs_end]
    return xt.reshape(lhs, dims)


@operator
def flatten(data: Tensor) -> Tensor:
    """Merge all axes but the first."""
    return flat_rows(data)


@operator
def expand_dims(data: Tensor, axis: int) -> Tensor:
    """Insert an axis of length 1."""
    return xt.expand_dims(data, axis)


@operator
def squeeze(data: Tensor, axis: Ints | None = None) -> Tensor:
    """Remove axes of length 1, by default all. A single element keeps the shape (1,)."""
    if axis is None:
        shape = xt.static_shape(data)
        if not shape.is_known:
            raise xt.ShapeError(f"cannot tell which axes of shape {shape} have length 1; give axis")
        axis = [i for i, length in enumerate(shape) if length == 1]
    return never_scalar(xt.squeeze(data, as_tuple(axis)))


Reshape = reshape
Flatten = flatten


def _decode(codes: Sequence[Dimension], dims: Sequence[Dimension]) -> list[Dimension]:
    """Turn the codes of `reshape` into lengths, of which one may still be -1."""
    pending = list(codes)
    axis = 0
    lengths: list[Dimension] = []
    while pending:
        code = pending.pop(0)
        if _is(code, _KEEP):
            lengths.append(dims[axis])
        elif _is(code, _KEEP_REST):
            lengths += dims[axis:]
            axis = len(dims) - 1
        elif _is(code, _MERGE):
            lengths.append(dims[axis] * dims[axis + 1])
            axis += 1
        elif _is(code, _SPLIT):
            lengths += _factors(dims[axis], pending.pop(0), pending.pop(0))
        else:
            lengths.append(code)
        axis += 1
    return lengths


def _factors(length: Dimension, first: Dimension, second: Dimension) -> list[Dimension]:
    """Split a length in two. `reshape` turns a ValueError into its own message."""
    if _is(first, _KEEP) or _is(second, _KEEP):
        raise ValueError
    if _is(first, _INFER):
        first = length // second
    elif _is(second, _INFER):
        second = length // first
    if isinstance(length, int) and isinstance(first * second, int) and first * second != length:
        raise ValueError
    return [first, second]


def _is(entry: Dimension, code: int) -> bool:
    """Compare an entry, which may be a run-time scalar, with a code."""
    return isinstance(entry, (int, np.integer)) and bool(entry == code)
