"""Operators on boxes."""

import math
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np

import crosstensor as xt
from crosstensor._base.typing import HostArray, Tensor
from crosstensor._graph.tensors import (
    Ints,
    along,
    check_range,
    chosen,
    constant,
    dims,
    scalar,
    values_of,
)
from crosstensor._readers.onnx.operators.sampling import weighted_neighbours
from crosstensor._readers.onnx.operators.table import operator


@operator("NonMaxSuppression", static="boxes scores most threshold least", dynamic=True)
def suppress(
    boxes: Any,
    scores: Any,
    most: Any = None,
    threshold: Any = None,
    least: Any = None,
    *,
    center_point_box: int,
) -> HostArray:
    # Each choice waits for the one before and gives only indices, so this is work for the host.
    most, threshold, kept = scalar(most) or 0, scalar(threshold) or 0, []
    for image, classes in enumerate(scores):
        corners = np.array(boxes[image], np.float32).reshape(-1, 2, 2)
        if center_point_box:
            low = corners[:, 0] - corners[:, 1] / 2
            high = corners[:, 0] + corners[:, 1] / 2
        else:
            low = corners.min(1)
            high = corners.max(1)
        areas = (high - low).prod(1)
        for label, row in enumerate(map(np.array, classes)):
            waiting = np.argsort(-row, kind="stable")
            waiting = waiting if least is None else waiting[row[waiting] > scalar(least)]
            for _ in range(min(most, len(waiting))):
                best, waiting = waiting[0], waiting[1:]
                kept.append((image, label, best))
                sides = np.minimum(high[best], high[waiting]) - np.maximum(low[best], low[waiting])
                shared = sides.clip(0).prod(1)
                union = areas[best] + areas[waiting] - shared
                waiting = waiting[shared / np.where(union > 0, union, 1) <= threshold]
                if not waiting.size:
                    break
    return np.array(kept, np.int64).reshape(-1, 3)


@operator("RoiAlign")
def roi_align(
    x: Tensor,
    boxes: Tensor,
    images: Tensor,
    *,
    mode: str,
    output_height: int,
    output_width: int,
    sampling_ratio: int,
    spatial_scale: float,
    coordinate_transformation_mode: str = "output_half_pixel",
) -> Tensor:
    bins, channels = (output_height, output_width), dims(x)[1]
    origins = {"half_pixel": True, "output_half_pixel": False}
    is_centred = chosen("coordinate_transformation_mode", coordinate_transformation_mode, origins)
    combine, pool = chosen("mode", mode, {"avg": (xt.add, xt.mean), "max": (xt.maximum, xt.max)})
    check_range("the image of a box", images, 0, dims(x)[0] - 1)
    boxes = xt.subtract(xt.multiply(boxes, spatial_scale), 0.5 * is_centred)
    starts = xt.flip(along(boxes, 1, slice(2)), axis=1)
    sides = xt.subtract(xt.flip(along(boxes, 1, slice(2, 4)), axis=1), starts)
    sides = sides if is_centred else xt.maximum(sides, 1)
    pooled = [xt.zeros((0, channels, *bins), dtype=xt.dtype(x), like=x)]
    for i in range(dims(boxes)[0]):
        start, side, counts = along(starts, 0, i), along(sides, 0, i), [sampling_ratio] * 2
        if sampling_ratio <= 0:
            counts = [
                math.ceil(n)
                for n in values_of(xt.divide(side, constant(np.array(bins, float), side)))
            ]
        if min(counts) < 1:  # A box without width or height has no samples.
            pooled.append(xt.zeros((1, channels, *bins), dtype=xt.dtype(x), like=x))
            continue
        image = xt.take(x, along(images, 0, slice(i, i + 1)), axis=0)
        terms = _box_samples(image, start, side, [n * k for n, k in zip(bins, counts, strict=True)])
        shape = (1, channels, bins[0], counts[0], bins[1], counts[1])
        pooled.append(pool(xt.reshape(reduce(combine, terms), shape), axis=(3, 5)))
    return xt.concat(pooled)


def _box_samples(image: Tensor, start: Tensor, side: Tensor, counts: Ints) -> list[Tensor]:
    """Sample a box on a regular grid. What is more than a pixel outside the image is zero."""
    coordinates, insides = [], []
    for axis, steps in enumerate(np.indices(counts)):
        shares = constant((steps.reshape(1, -1) + 0.5) / counts[axis], start)
        at, length = (
            xt.add(along(start, 0, axis), xt.multiply(along(side, 0, axis), shares)),
            dims(image)[2 + axis],
        )
        insides.append(xt.logical_and(xt.greater_equal(at, -1), xt.less_equal(at, length)))
        coordinates.append(xt.clip(at, 0, length - 1))
    is_inside = xt.logical_and(*insides)
    return [xt.where(is_inside, term, 0) for term in weighted_neighbours(image, coordinates)]


@operator("MaxRoiPool", static="boxes")
def roi_pool(x: Tensor, boxes: Any, *, pooled_shape: Ints, spatial_scale: float) -> Tensor:
    channels, cells = dims(x)[1], []
    for image, *corners in boxes:
        check_range("the image of a box", np.array(image), 0, dims(x)[0] - 1)
        left, top, right, bottom = [_nearest_pixel(n * spatial_scale) for n in corners]
        for rows in _bins(top, bottom, pooled_shape[0]):
            for columns in _bins(left, right, pooled_shape[1]):
                cell = xt.getitem(x, (int(image), slice(None), rows, columns))
                cells.append(
                    xt.sum(cell, axis=(1, 2)) if 0 in dims(cell) else xt.max(cell, axis=(1, 2))
                )
    if not cells:
        return xt.zeros((0, channels, *pooled_shape), dtype=xt.dtype(x), like=x)
    return xt.moveaxis(xt.reshape(xt.stack(cells), (len(boxes), *pooled_shape, channels)), 3, 1)


def _nearest_pixel(coordinate: float) -> int:
    """Round halves away from zero."""
    coordinate = float(np.float32(coordinate))
    return math.trunc(coordinate + math.copysign(0.5, coordinate))


def _bins(first: int, last: int, count: int) -> list[slice]:
    # onnxruntime finds the edges in float32, whose rounding decides which pixels some bins get.
    width = np.float32(max(last - first + 1, 1)) / np.float32(count)
    edges = np.arange(count + 1, dtype=np.float32) * width
    return [
        slice(max(first + math.floor(low), 0), max(first + math.ceil(high), 0))
        for low, high in pairwise(edges.tolist())
    ]
