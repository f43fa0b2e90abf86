"""Gathering and scattering."""

from typing import Any

import crosstensor as xt
from crosstensor import nn
from crosstensor._base.typing import Tensor
from crosstensor._functions import coordinates
from crosstensor._functions.notation import formula
from crosstensor._graph.tensors import (
    axis_in,
    cast,
    check_range,
    chosen,
    dims,
    positions,
    rank,
    scalar,
)
from crosstensor._readers.onnx.operators.table import OWN_DOMAIN, Apply, operator, unchecked


@operator("Gather")
def gather(x: Tensor, indices: Tensor, *, axis: int = 0) -> Tensor:
    shape = dims(x)
    axis = axis_in(axis, len(shape))
    taken = xt.take(x, xt.reshape(indices, (-1,)), axis=axis)
    return xt.reshape(taken, (*shape[:axis], *dims(indices), *shape[axis + 1 :]))


@operator(f"{OWN_DOMAIN}.Embedding")
def embedding(table: Tensor, indices: Tensor, *, padding_idx: int | None = None) -> Tensor:
    return nn.embedding(indices, table, padding_idx)


@operator("GatherElements")
def gather_elements(x: Tensor, indices: Tensor, *, axis: int) -> Tensor:
    axis = axis_in(axis, rank(x))
    # Along the other axes, the indices may cover only the start of `x`.
    covered = []
    for i, (wanted, length) in enumerate(zip(dims(indices), dims(x), strict=True)):
        if i != axis and wanted > length:
            raise xt.ShapeError(
                f"indices of shape {dims(indices)} reach beyond a tensor of {dims(x)}; "
                "check the inputs"
            )
        covered.append(slice(None) if i == axis else slice(wanted))
    return xt.take_along_axis(xt.getitem(x, tuple(covered)), indices, axis=axis)


@operator("GatherND")
def gather_nd(x: Tensor, indices: Tensor, *, batch_dims: int = 0) -> Tensor:
    return coordinates.gather_nd(x, indices, batch_dims=batch_dims)


@operator("Scatter")
@operator("ScatterElements")
def scatter_elements(
    x: Tensor,
    indices: Tensor,
    updates: Tensor,
    *,
    axis: int,
    reduction: str = "none",
    apply: Apply = unchecked,
) -> Tensor:
    shape = dims(indices)
    axis = axis_in(axis, rank(x))
    _check_updates(updates, shape)
    index = [indices if i == axis else positions(n, i, len(shape), x) for i, n in enumerate(shape)]
    return coordinates.scatter(
        x, tuple(index), updates, reduction=reduction, checks_overflow=apply is not unchecked
    )


@operator("ScatterND")
def scatter_nd(
    x: Tensor,
    indices: Tensor,
    updates: Tensor,
    *,
    reduction: str = "none",
    apply: Apply = unchecked,
) -> Tensor:
    *points, depth = dims(indices)
    _check_updates(updates, (*points, *dims(x)[depth:]))
    return coordinates.scatter_nd(
        x, indices, updates, reduction=reduction, checks_overflow=apply is not unchecked
    )


def _check_updates(updates: Tensor, shape: tuple[int, ...]) -> None:
    if dims(updates) != shape:
        raise xt.ShapeError(f"its updates have the shape {dims(updates)}; give them {shape}")


@operator("TensorScatter")
def write_cache(
    cache: Tensor, update: Tensor, starts: Tensor = None, *, axis: int, mode: str
) -> Tensor:
    """Write each example's update into its cache, from that example's own start along an axis."""
    axis = axis_in(axis, rank(cache))
    cache = xt.moveaxis(cache, axis, 1)
    update = xt.moveaxis(update, axis, 1)
    batch, length = dims(cache)[:2]
    places = positions(dims(update)[1], 1, 2, cache)
    if starts is not None:
        places = xt.add(xt.expand_dims(starts, 1), places)
    wraps_around = chosen("mode", mode, {"linear": False, "circular": True})
    if wraps_around:
        places = xt.remainder(places, length)
    else:
        check_range("a place in the cache", places, 0, length - 1)
    examples = positions(batch, 0, 2, cache)
    return xt.moveaxis(xt.set_at(cache, (examples, places), update), 1, axis)


@operator("OneHot", static="depth")
def one_hot(indices: Tensor, depth: Any, values: Tensor, *, axis: int) -> Tensor:
    depth = int(scalar(depth))
    count = rank(indices) + 1
    indices = xt.expand_dims(cast(indices, xt.int64), axis)
    classes = positions(depth, axis_in(axis, count), count, indices)
    return _marked(indices, classes, depth, values)


@formula
def _marked(indices: Tensor, classes: Tensor, depth: int, values: Tensor) -> Tensor:
    """Unlike in `nn.one_hot`, an index may count from the end, or mark nothing."""
    from_front = xt.where(indices < 0, indices + depth, indices)
    return xt.where(from_front == classes, values[1], values[0])


@operator("ReverseSequence")
def reverse_sequence(x: Tensor, lengths: Tensor, *, batch_axis: int, time_axis: int) -> Tensor:
    x = xt.moveaxis(x, (time_axis, batch_axis), (0, 1))
    steps, batch = dims(x)[:2]
    check_range("a sequence's length", lengths, 0, steps)
    times = _mirrored(positions(steps, 0, 2, x), lengths)
    examples = positions(batch, 1, 2, x)
    return xt.moveaxis(xt.getitem(x, (times, examples)), (0, 1), (time_axis, batch_axis))


@formula
def _mirrored(times: Tensor, lengths: Tensor) -> Tensor:
    return xt.where(times < lengths, lengths - 1 - times, times)
