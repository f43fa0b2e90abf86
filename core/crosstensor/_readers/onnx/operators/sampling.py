"""Reading an image at positions that are themselves tensors."""

import math
from collections.abc import Callable, Sequence
from functools import reduce
from itertools import product
from typing import Any

import numpy as np

import crosstensor as xt
from crosstensor._base.typing import Tensor
from crosstensor._graph.tensors import (
    Ints,
    along,
    cast,
    cast_like,
    chosen,
    constant,
    dims,
    widened,
)
from crosstensor._readers.onnx.operators.layers import by_channel
from crosstensor._readers.onnx.operators.resizing import cubic
from crosstensor._readers.onnx.operators.table import operator
from crosstensor._readers.onnx.operators.windows import read_window

_OFFSETS = {"nearest": [0], "linear": [0, 1], "bilinear": [0, 1], "cubic": [-1, 0, 1, 2]}
_OFFSETS["bicubic"] = _OFFSETS["cubic"]


def weighted_neighbours(
    x: Tensor,
    coordinates: Sequence[Tensor],
    mode: str = "linear",
    bring_in: Callable[[Tensor, int], Tensor] | None = None,
) -> list[Tensor]:
    """Return the terms whose sum is `x`, of (N, C, ...), at coordinates of (N, P): each (N, C, P).

    A neighbour outside counts as zero, unless `bring_in` maps it into an axis of some length.
    """
    (batch, channels, *lengths), axes = dims(x), []
    offsets = chosen("mode", mode, _OFFSETS)
    for axis, (at, length) in enumerate(zip(coordinates, lengths, strict=True)):
        taps = []
        for offset in offsets:
            tap = xt.stop_gradient(
                xt.round(at) if mode == "nearest" else xt.add(xt.floor(at), offset)
            )
            distance = xt.subtract(tap, at) if offset > 0 else xt.subtract(at, tap)
            share = cubic(distance, -0.75) if len(offsets) == 4 else xt.subtract(1, distance)
            share = xt.ones_like(at) if mode == "nearest" else share
            tap = tap if bring_in is None else bring_in(tap, length)
            is_inside = xt.logical_and(xt.greater_equal(tap, 0), xt.less(tap, length))
            index = cast(xt.where(is_inside, tap, 0), xt.int64)
            stride = math.prod(lengths[axis + 1 :])
            taps.append((xt.multiply(index, stride), xt.where(is_inside, share, 0)))
        axes.append(taps)
    flat, terms = xt.reshape(x, (batch, channels, math.prod(lengths))), []
    for corner in product(*axes):
        index = xt.expand_dims(reduce(xt.add, [index for index, _ in corner]), 1)
        share = xt.expand_dims(reduce(xt.multiply, [share for _, share in corner]), 1)
        terms.append(xt.multiply(xt.take_along_axis(flat, index, axis=2), share))
    return terms


@operator("GridSample")
def grid_sample(
    x: Tensor, grid: Tensor, *, align_corners: int, mode: str, padding_mode: str
) -> Tensor:
    margin = 0.0 if align_corners else 0.5

    def clamp(at: Tensor, length: int) -> Tensor:
        return xt.clip(at, 0, length - 1)

    def reflect(at: Tensor, length: int) -> Tensor:
        span = max(length - 1 + 2 * margin, 1)
        folded = xt.abs(xt.subtract(xt.remainder(xt.add(at, margin), 2 * span), span))
        return clamp(xt.subtract(span - margin, folded), length)

    options = {"zeros": None, "border": clamp, "reflection": reflect}
    bring_in, (batch, channels, *lengths) = chosen("padding_mode", padding_mode, options), dims(x)
    points = xt.reshape(widened(grid), (batch, math.prod(dims(grid)[1:-1]), len(lengths)))
    coordinates = []
    for at, length in zip(xt.unstack(points, axis=2)[::-1], lengths, strict=True):
        at = xt.subtract(xt.multiply(xt.add(at, 1), (length - 1) / 2 + margin), margin)
        coordinates.append(at if bring_in is None or "cubic" in mode else bring_in(at, length))
    y = reduce(xt.add, weighted_neighbours(x, coordinates, mode, bring_in))
    return cast_like(xt.reshape(y, (batch, channels, *dims(grid)[1:-1])), x)


@operator("AffineGrid", static="size")
def affine_grid(theta: Tensor, size: Ints, *, align_corners: int) -> Tensor:
    lines = [np.linspace(-1, 1, n) * (1 if align_corners else (n - 1) / n) for n in size[2:]]
    points = np.stack([*np.meshgrid(*lines, indexing="ij")[::-1], np.ones(size[2:])], axis=-1)
    moved = xt.matmul(constant(points.reshape(-1, len(lines) + 1), theta), xt.swapaxes(theta, 1, 2))
    return xt.reshape(moved, (size[0], *size[2:], len(lines)))


@operator("DeformConv")
def convolve_deformed(
    x: Tensor,
    weight: Tensor,
    offset: Tensor,
    bias: Tensor = None,
    mask: Tensor = None,
    *,
    group: int,
    offset_group: int,
    dilations: Ints | None = None,
    kernel_shape: Ints | None = None,
    pads: Ints | None = None,
    strides: Ints | None = None,
) -> Tensor:
    (batch, channels, *lengths), (filters, _, *kernel) = dims(x), dims(weight)
    window, count, sets = (
        read_window(lengths, kernel, strides, dilations, pads),
        len(kernel),
        batch * offset_group,
    )
    taps, steps = (
        np.indices(kernel).reshape(count, -1, 1),
        np.indices(window.output_lengths(lengths)).reshape(count, 1, -1),
    )
    offset = xt.reshape(offset, (sets, math.prod(kernel), count, -1))
    coordinates: list[Any] = []
    for i in range(count):
        regular = taps[i] * window.dilation[i] + steps[i] * window.stride[i] - window.padding[i][0]
        at = xt.add(along(offset, 2, i), constant(regular.astype(float), offset))
        coordinates.append(xt.reshape(at, (sets, -1)))
    planes = xt.reshape(x, (sets, channels // offset_group, *lengths))
    seen = reduce(xt.add, weighted_neighbours(planes, coordinates))
    seen = seen if mask is None else xt.multiply(seen, xt.reshape(mask, (sets, 1, -1)))
    columns = xt.reshape(seen, (batch, group, -1, math.prod(window.output_lengths(lengths))))
    y = xt.matmul(xt.reshape(weight, (group, filters // group, -1)), columns)
    return by_channel(xt.reshape(y, (batch, filters, *window.output_lengths(lengths))), bias)
