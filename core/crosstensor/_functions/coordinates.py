"""Gathering and scattering by coordinates, for the readers of models and the shims.

A tensor of indices holds a point's coordinates along one of its axes. Taken apart there, it is an
index of NumPy's, so these functions reach a framework's own kernels as `getitem` and `set_at` do.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from crosstensor._base.errors import ShapeError
from crosstensor._base.shape import differ
from crosstensor._base.typing import Tensor, TensorT
from crosstensor._calls.call import Call, Plan
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.operands import TENSOR, Operand
from crosstensor._calls.options import choice
from crosstensor._calls.signatures import SHAPES
from crosstensor._functions.constants import shape
from crosstensor._functions.creation import ones_like
from crosstensor._functions.elementwise.arithmetic import divide, floor_divide, multiply
from crosstensor._functions.elementwise.logic import equal, greater_equal, less, logical_and
from crosstensor._functions.gathering import check_integers
from crosstensor._functions.indexing import take
from crosstensor._functions.joining import concat, unstack
from crosstensor._functions.narrowed import exactly
from crosstensor._functions.ranges import arange
from crosstensor._functions.repeating import roll
from crosstensor._functions.searching import where
from crosstensor._functions.segments import segment_max, segment_min
from crosstensor._functions.shaping import broadcast_to, expand_dims, reshape
from crosstensor._functions.sorting import argsort
from crosstensor._functions.subscripts import add_at, getitem, set_at
from crosstensor._runtime.owners import adapter_of

_REDUCTIONS = ("none", "add", "mean", "mul", "max", "min")


def gather_nd(
    x: TensorT, indices: Tensor, *, axis: int = -1, batch_dims: int = 0, counts_back: bool = True
) -> TensorT:
    """Take the elements or slices of `x` whose leading coordinates are given.

    Args:
        x: What to take from.
        indices: Integers, with a point's coordinates along `axis`.
        axis: 0 or -1. The other axes of `indices` lead the result.
        batch_dims: How many first axes `x` and `indices` share. The coordinates start after them.
        counts_back: Whether a negative coordinate counts from the end, or is out of range.
    """
    return _gather_nd("gather_nd", x, indices, axis, batch_dims, counts_back)


@planned(TENSOR, TENSOR, reads=SHAPES)
def _gather_nd(
    call: Call, x: Operand, indices: Operand, axis: int, batch_dims: int, counts_back: bool
) -> Plan:
    depth = _depth(x, indices, axis, batch_dims)
    points = indices.lengths
    del points[axis]
    shared = zip(x.dims[:batch_dims], indices.dims, strict=False)
    if batch_dims > len(points) or any([n != 1 and differ(m, n) for m, n in shared]):
        raise ShapeError(
            f"shapes {x.dims} and {indices.dims} do not share {batch_dims} axes of a batch; "
            "give indices that start as the tensor does"
        )
    lengths = x.lengths[batch_dims:]
    if depth == 0:  # Every point names the whole.
        new_axes = tuple(range(batch_dims, len(points)))
        return lambda x, indices: broadcast_to(expand_dims(x, new_axes), [*points, *lengths])

    def plan(x: Tensor, indices: Tensor) -> Tensor:
        coordinates = unstack(indices, axis=axis)
        if not counts_back:
            pairs = zip(coordinates, lengths, strict=False)
            coordinates = tuple([where(less(each, 0), length, each) for each, length in pairs])
        examples = [
            reshape(arange(points[i], like=x), [points[i], *[1] * (len(points) - 1 - i)])
            for i in range(batch_dims)
        ]
        return getitem(x, (*examples, *coordinates))

    return plan


def scatter_nd(
    x: TensorT,
    indices: Tensor,
    updates: Tensor,
    *,
    axis: int = -1,
    reduction: str = "none",
    checks_overflow: bool = False,
) -> TensorT:
    """Return `x` with what `gather_nd` would take from it updated, as in `scatter`."""
    operands = (x, indices, updates)
    return _scatter_nd("scatter_nd", operands, axis, reduction, checks_overflow)


@planned(TENSOR, TENSOR, TENSOR, reads=SHAPES)
def _scatter_nd(
    call: Call,
    x: Operand,
    indices: Operand,
    updates: Operand,
    axis: int,
    reduction: str,
    checks_overflow: bool,
) -> Plan:
    _depth(x, indices, axis, 0)
    update = partial(scatter, reduction=reduction, checks_overflow=checks_overflow)
    return lambda x, indices, updates: update(x, unstack(indices, axis=axis), updates)


def _depth(x: Operand, indices: Operand, axis: int, batch_dims: int) -> int:
    """Return how many coordinates each point has."""
    check_integers(indices)
    depth = indices.dims[axis] if indices.dims else None
    if depth is None:
        raise ShapeError(
            f"indices of shape {indices.dims} do not tell how many coordinates a point has; "
            "give them an axis of a known length for those"
        )
    axes = len(x.dims) - batch_dims
    if depth > axes:
        raise ShapeError(f"an index has {depth} entries for {axes} axes; give fewer")
    return depth


def scatter(
    x: TensorT,
    index: tuple[Tensor, ...],
    updates: Tensor,
    *,
    reduction: str = "none",
    checks_overflow: bool = False,
) -> TensorT:
    """Return `x` with `x[index]` updated.

    Args:
        x: The tensor, which is left as it is.
        index: A tensor of integers for each leading axis.
        updates: What broadcasts to the shape of `x[index]`.
        reduction: "add", "mean", "mul", "max" or "min", to combine each element with all its
            updates. With "none", the last update replaces it.
        checks_overflow: Whether int32 stands for int64, as in `exactly`.
    """
    if reduction == "none":
        return set_at(x, index, updates)
    add = partial(exactly, add_at) if checks_overflow else add_at
    if choice("reduction", reduction, _REDUCTIONS) == "add":
        return add(x, index, updates)
    if reduction == "mean":
        counts = add_at(ones_like(x), index, ones_like(updates))
        is_float = adapter_of(x).dtype(x).kind == "float"
        quotient = divide if is_float else floor_divide
        return quotient(add(x, index, updates), counts)

    # Each element forms a segment with its updates.
    size = math.prod(shape(x))
    places = arange(size, like=x)
    targets = getitem(reshape(places, shape(x)), index)
    segments = concat([places, targets], axis=None)
    values = concat([x, broadcast_to(updates, shape(targets))], axis=None)
    if reduction == "max":
        combined = segment_max(values, segments, size)
    elif reduction == "min":
        combined = segment_min(values, segments, size)
    else:
        times = partial(exactly, multiply) if checks_overflow else multiply
        combined = _segment_product(values, segments, size, times)
    return reshape(combined, shape(x))


def _segment_product(
    values: Tensor, segments: Tensor, count: int, times: Callable[..., Any]
) -> Tensor:
    """Multiply within segments, none of which is empty.

    Once the values are sorted by segment, each round doubles how many of its forerunners a value
    has taken in. The last value of a segment ends as the product of all.
    """
    order = argsort(segments)
    values = take(values, order)
    segments = take(segments, order)
    places = arange(shape(values)[0], like=values)
    most_forerunners = shape(values)[0] - count
    reach = 1
    while reach <= most_forerunners:
        is_same_segment = equal(segments, roll(segments, reach))
        joins = logical_and(is_same_segment, greater_equal(places, reach))
        values = times(values, where(joins, roll(values, reach), 1))
        reach *= 2
    return take(values, segment_max(places, segments, count))
