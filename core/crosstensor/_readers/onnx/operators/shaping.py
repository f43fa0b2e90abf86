"""Operators that read shapes, make tensors from them, or rearrange elements."""

import math
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

import crosstensor as xt
from crosstensor._base.memory import check_fits
from crosstensor._base.typing import HostArray, Tensor
from crosstensor._functions.nn.pixels import depth_to_space, space_to_depth
from crosstensor._graph.places import beside, nearest
from crosstensor._graph.tensors import (
    Ints,
    along,
    axis_in,
    cast_like,
    chosen,
    dims,
    on_host,
    padded,
    rank,
    scalar,
)
from crosstensor._readers.onnx.operators.table import operator

_NO_END = (2**31 - 1, 2**63 - 1)
"""onnxruntime reads these as "to the end" in either direction, and exporters rely on that."""

_BLOCKS_FIRST = {"DCR": True, "CRD": False}


@operator("Shape", described="x")
def shape_of(x: Tensor, *, start: int = 0, end: int | None = None) -> HostArray:
    return np.array(dims(x)[start:end], np.int64)


@operator("Size", described="x")
def size_of(x: Tensor) -> HostArray:
    return np.array(math.prod(dims(x)), np.int64)


@operator("ConstantOfShape", static="shape")
def filled(shape: Ints, *, value: HostArray | None = None) -> HostArray:
    fill = np.zeros((), np.float32) if value is None else value.reshape(())
    check_fits(tuple(shape), fill.itemsize)
    return np.full(shape, fill)


@operator("EyeLike", described="x")
def eye_like(x: Tensor, *, dtype: xt.DType | None = None, k: int = 0) -> HostArray:
    rows, columns = dims(x)
    return xt.eye(rows, columns, k=k, dtype=dtype or xt.dtype(x), like=np.zeros(()))


@operator("Range", static="limit", dynamic=True)
def arange(
    start: Tensor, limit: Any, delta: Tensor, *, follows_torch: bool, stash_type: int = 1
) -> Tensor:
    # These two enter the result, so a gradient through them is refused and not dropped.
    first = on_host(start).item()
    delta = on_host(delta).item()
    limit = scalar(limit)
    if delta == 0:
        raise ValueError("its step is zero; give another")
    if isinstance(delta, int):
        count = -((first - limit) // delta)  # This rounds up, and loses no digits.
    elif follows_torch and xt.dtype(start) is not xt.float64:
        # The module counted with Python's numbers, which the export has rounded.
        count = math.ceil(np.float32((limit - first) / delta))
    else:
        count = math.ceil((limit - first) / delta)
    count = max(count, 0)
    check_fits((count,), 8)
    values = first + np.arange(count) * delta
    if values.dtype.kind == "i" and nearest(xt.int64, start) is not xt.int64:
        return cast_like(beside(values, start), start)
    return xt.asarray(values, dtype=xt.dtype(start), like=start)


@operator("Reshape", static="shape")
def reshape(x: Tensor, shape: Ints, *, allowzero: int = 0) -> Tensor:
    shape = [shape] if isinstance(shape, int) else shape
    if not allowzero and 0 in shape:
        # A zero stands for the length that the input has there.
        shape = [n or dims(x)[i] for i, n in enumerate(shape)]
    return xt.reshape(x, tuple(shape))


@operator("Flatten")
def flatten(x: Tensor, *, axis: int) -> Tensor:
    if abs(axis) > rank(x):
        raise IndexError(f"axis {axis} is out of range for {rank(x)} axes; check the input's rank")
    return xt.reshape(x, (math.prod(dims(x)[:axis]), math.prod(dims(x)[axis:])))


@operator("Squeeze", static="axes")
def squeeze(x: Tensor, axes: Ints | None = None) -> Tensor:
    if axes is None:
        axes = [i for i, n in enumerate(dims(x)) if n == 1]
    return xt.squeeze(x, axes if isinstance(axes, int) else tuple(axes))


@operator("Unsqueeze", static="axes")
def unsqueeze(x: Tensor, axes: Ints) -> Tensor:
    return xt.expand_dims(x, axes if isinstance(axes, int) else tuple(axes))


@operator("Transpose")
def transpose(x: Tensor, *, perm: Ints | None = None) -> Tensor:
    if perm is None:
        perm = range(rank(x))[::-1]
    return xt.permute_dims(x, tuple(perm))


@operator("Expand", static="shape")
def expand(x: Tensor, shape: Ints) -> Tensor:
    target = tuple(xt.broadcast_shapes(dims(x), tuple(shape)))
    return x if target == dims(x) else xt.broadcast_to(x, target)


@operator("Tile", static="repeats")
def tile(x: Tensor, repeats: Ints) -> Tensor:
    if len(repeats) != rank(x):
        raise xt.ShapeError(f"it has {len(repeats)} repeats for {rank(x)} axes; give one for each")
    return xt.tile(x, tuple(repeats))


@operator("Concat")
def concat(*xs: Tensor, axis: int) -> Tensor:
    # As in torch, whose empty caches are exported so, a vector of no elements joins any rank.
    parts = [x for x in xs if xt.static_shape(x) != (0,)]
    if not parts or len(xs) == 1:
        return xs[0]
    return xt.concat(parts, axis=axis)


def parts_of(x: Tensor, lengths: Ints, axis: int) -> list[Tensor]:
    """Cut a tensor into parts of given lengths."""
    if sum(lengths) != dims(x)[axis] or min(lengths, default=0) < 0:
        raise xt.ShapeError(
            f"parts of {list(lengths)} do not make up an axis of {dims(x)[axis]}; check the inputs"
        )
    return xt.split(x, list(accumulate(lengths))[:-1], axis) if lengths else []


@operator("Split", static="split")
def split_into(
    x: Tensor, split: Ints | None = None, *, axis: int, outputs: int, num_outputs: int = 0
) -> tuple[Tensor, ...]:
    if not split:
        length = dims(x)[axis]
        count = num_outputs or outputs
        if length % count and not num_outputs:
            raise xt.ShapeError(f"an axis of {length} has no {count} equal parts; check the inputs")
        size = (length + count - 1) // count
        ends = [min(i * size, length) for i in range(count + 1)]
        split = [end - start for start, end in pairwise(ends)]
    if len(split) != outputs:
        raise xt.ShapeError(f"it has {len(split)} parts for {outputs} outputs; give one for each")
    return tuple(parts_of(x, split, axis))


@operator("Slice", static="starts ends axes steps")
def slice_of(
    x: Tensor, starts: Ints, ends: Ints, axes: Ints | None = None, steps: Ints | None = None
) -> Tensor:
    shape = dims(x)
    if axes is None:
        axes = range(len(starts))
    axes = [axis_in(axis, len(shape)) for axis in axes]
    if len(set(axes)) < len(axes):
        raise xt.ShapeError(f"the axes {axes} name one twice; give each once")
    whole = [slice(None)] * len(shape)
    index = list(whole)
    for i, axis in enumerate(axes):
        index[axis] = _span(shape[axis], starts[i], ends[i], steps[i] if steps else 1)
    return x if index == whole else xt.getitem(x, tuple(index))


def _span(length: int, start: int, end: int, step: int) -> slice:
    """Return ONNX's slice of an axis as Python's, with no number beyond the axis's own."""
    is_endless = end in _NO_END
    if start < 0:
        start += length
    if end < 0:
        end += length
    if step > 0:
        start = min(max(start, 0), length)
        end = min(max(end, 0), length)
    else:  # Going backwards, an end of -1 lies before the first element.
        start = max(min(start, length - 1), 0)
        end = -1 if is_endless else min(max(end, -1), length)
    if (start, end, step) == (0, length, 1):
        return slice(None)
    step = max(min(step, length + 1), -length - 1)
    return slice(start, None if end < 0 else end, step)


@operator("Pad", static="pads axes")
def pad(
    x: Tensor,
    pads: Ints,
    constant_value: Tensor = None,
    axes: Ints | None = None,
    *,
    mode: str,
    value: float = 0,
) -> Tensor:
    widths = [(0, 0)] * rank(x)
    count = len(pads) // 2
    for i, axis in enumerate(range(count) if axes is None else axes):
        widths[axis] = pads[i], pads[count + i]
    if mode != "constant" or constant_value is None or 0 in dims(constant_value):
        return padded(x, widths, value or False, mode)
    # The value is a tensor, which a graph does not know and a gradient may reach.
    inside = padded(xt.ones_like(x, dtype=xt.bool), widths, False)
    return xt.where(inside, padded(x, widths, False), xt.reshape(constant_value, ()))


@operator("CenterCropPad", static="shape")
def centre(x: Tensor, shape: Ints, *, axes: Ints | None = None) -> Tensor:
    widths = [(0, 0)] * rank(x)
    for axis, length in zip(range(len(shape)) if axes is None else axes, shape, strict=True):
        change = length - dims(x)[axis]
        before = math.trunc(change / 2)
        widths[axis] = before, change - before
    return padded(x, widths, False)


@operator("Trilu", static="k")
def triangle(x: Tensor, k: Any = None, *, upper: int) -> Tensor:
    k = 0 if k is None else scalar(k)
    return xt.triu(x, k=k) if upper else xt.tril(x, k=k)


@operator("DepthToSpace")
def spread_channels(x: Tensor, *, blocksize: int, mode: str = "DCR") -> Tensor:
    blocks_first = chosen("mode", mode, _BLOCKS_FIRST)
    return depth_to_space(x, (blocksize, blocksize), blocks_first=blocks_first)


@operator("SpaceToDepth")
def gather_blocks(x: Tensor, *, blocksize: int, mode: str = "DCR") -> Tensor:
    blocks_first = chosen("mode", mode, _BLOCKS_FIRST)
    return space_to_depth(x, (blocksize, blocksize), blocks_first=blocks_first)


@operator("Compress", dynamic=True)
def compress(x: Tensor, condition: Tensor, *, axis: int | None = None) -> Tensor:
    if axis is None:
        x = xt.reshape(x, (-1,))
        axis = 0
    return along(x, axis, xt.nonzero(condition)[0])
