"""Gathering and scattering."""

import math
from functools import partial
from typing import Any

import crosstensor as xt
from crosstensor import nn
from crosstensor._base.typing import Tensor
from crosstensor._graph.tensors import (
    along,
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
    shape, axis = dims(x), axis_in(axis, rank(x))
    taken = xt.take(x, xt.reshape(indices, (-1,)), axis=axis)
    return xt.reshape(taken, (*shape[:axis], *dims(indices), *shape[axis + 1 :]))


@operator(f"{OWN_DOMAIN}.Embedding")
def embedding(table: Tensor, indices: Tensor, *, padding_idx: int | None = None) -> Tensor:
    return nn.embedding(indices, table, padding_idx)


@operator("GatherElements")
def gather_elements(x: Tensor, indices: Tensor, *, axis: int) -> Tensor:
    axis = axis_in(axis, rank(x))
    lengths = enumerate(zip(dims(indices), dims(x), strict=True))
    if any([i != axis and wanted > length for i, (wanted, length) in lengths]):
        raise xt.ShapeError(
            f"indices of shape {dims(indices)} reach beyond a tensor of {dims(x)}; check the inputs"
        )
    index = [slice(None) if i == axis else slice(n) for i, n in enumerate(dims(indices))]
    return xt.take_along_axis(xt.getitem(x, tuple(index)), indices, axis=axis)


@operator("GatherND")
def gather_nd(x: Tensor, indices: Tensor, *, batch_dims: int = 0) -> Tensor:
    shape, count = dims(indices), rank(indices) - 1
    if shape[-1] == 0:
        spread = xt.expand_dims(x, tuple(range(batch_dims, count)))
        return xt.broadcast_to(spread, (*shape[:-1], *dims(x)[batch_dims:]))
    batches = [positions(shape[i], i, count, x) for i in range(batch_dims)]
    return xt.getitem(x, (*batches, *xt.unstack(indices, axis=-1)))


def _scattered(
    x: Tensor, index: tuple[Tensor, ...], updates: Tensor, reduction: str, apply: Apply
) -> Tensor:
    if reduction == "none":
        return xt.set_at(x, index, updates)
    if reduction == "add":
        return apply(xt.add_at, x, index, updates)
    if reduction == "mean":
        counts = xt.add_at(xt.ones_like(x), index, xt.ones_like(updates))
        divide = xt.divide if xt.dtype(x).kind == "float" else xt.floor_divide
        return divide(apply(xt.add_at, x, index, updates), counts)
    size = math.prod(dims(x))
    own = positions(size, 0, 1, x)
    targets = xt.reshape(xt.getitem(xt.reshape(own, dims(x)), index), (-1,))
    values = xt.concat([xt.reshape(x, (-1,)), xt.reshape(updates, (-1,))])
    product = partial(_segment_product, apply=apply)
    options = {"max": xt.segment_max, "min": xt.segment_min, "mul": product}
    combine = chosen("reduction", reduction, options)
    return xt.reshape(combine(values, xt.concat([own, targets]), size), dims(x))


def _segment_product(values: Tensor, segments: Tensor, count: int, apply: Apply) -> Tensor:
    """Multiply within segments, none of them empty, by doubling the reach of a sorted scan."""
    order = xt.argsort(segments)
    values, segments = xt.take(values, order), xt.take(segments, order)
    places, reach = positions(dims(values)[0], 0, 1, values), 1
    while reach <= dims(values)[0] - count:
        is_same = xt.equal(segments, xt.roll(segments, reach))
        joins = xt.logical_and(is_same, xt.greater_equal(places, reach))
        values = apply(xt.multiply, values, xt.where(joins, xt.roll(values, reach), 1))
        reach *= 2
    return xt.take(values, xt.segment_max(places, segments, count))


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
    shape, axis = dims(indices), axis_in(axis, rank(x))
    index = [indices if i == axis else positions(n, i, len(shape), x) for i, n in enumerate(shape)]
    _check_updates(updates, shape)
    return _scattered(x, tuple(index), updates, reduction, apply)


@operator("ScatterND")
def scatter_nd(
    x: Tensor,
    indices: Tensor,
    updates: Tensor,
    *,
    reduction: str = "none",
    apply: Apply = unchecked,
) -> Tensor:
    *places, depth = dims(indices)
    _check_updates(updates, (*places, *dims(x)[depth:]))
    return _scattered(x, tuple(xt.unstack(indices, axis=-1)), updates, reduction, apply)


def _check_updates(updates: Tensor, shape: tuple[int, ...]) -> None:
    if dims(updates) != shape:
        raise xt.ShapeError(f"its updates have the shape {dims(updates)}; give them {shape}")


@operator("TensorScatter")
def write_cache(
    cache: Tensor, update: Tensor, starts: Tensor = None, *, axis: int, mode: str
) -> Tensor:
    axis = axis_in(axis, rank(cache))
    cache, update = xt.moveaxis(cache, axis, 1), xt.moveaxis(update, axis, 1)
    (batch, length), places = dims(cache)[:2], positions(dims(update)[1], 1, 2, cache)
    places = places if starts is None else xt.add(xt.expand_dims(starts, 1), places)
    if chosen("mode", mode, {"linear": False, "circular": True}):
        places = xt.remainder(places, length)
    else:
        check_range("a place in the cache", places, 0, length - 1)
    return xt.moveaxis(xt.set_at(cache, (positions(batch, 0, 2, cache), places), update), 1, axis)


@operator("OneHot", static="depth")
def one_hot(indices: Tensor, depth: Any, values: Tensor, *, axis: int) -> Tensor:
    depth, count = int(scalar(depth)), rank(indices) + 1
    indices = xt.expand_dims(cast(indices, xt.int64), axis)
    indices = xt.where(xt.less(indices, 0), xt.add(indices, depth), indices)
    is_on = xt.equal(indices, positions(depth, axis_in(axis, count), count, indices))
    return xt.where(is_on, along(values, 0, 1), along(values, 0, 0))


@operator("ReverseSequence")
def reverse_sequence(x: Tensor, lengths: Tensor, *, batch_axis: int, time_axis: int) -> Tensor:
    x = xt.moveaxis(x, (time_axis, batch_axis), (0, 1))
    check_range("a sequence's length", lengths, 0, dims(x)[0])
    times, examples = positions(dims(x)[0], 0, 2, x), positions(dims(x)[1], 1, 2, x)
    times = xt.where(xt.less(times, lengths), xt.subtract(xt.subtract(lengths, 1), times), times)
    return xt.moveaxis(xt.getitem(x, (times, examples)), (0, 1), (time_axis, batch_axis))
