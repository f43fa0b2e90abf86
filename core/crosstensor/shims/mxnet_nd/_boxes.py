"""Operators on bounding boxes, given by two "corner"s or by their "center", width and height."""

# ruff: noqa: N802

import math
from collections.abc import Sequence

import numpy as np

import crosstensor as xt
from crosstensor._base.typing import Tensor
from crosstensor._calls.options import choice
from crosstensor._runtime.reads import check_read
from crosstensor.shims._axes import rank
from crosstensor.shims.mxnet_nd._conventions import never_scalar, operator

MOST_CANDIDATES = 2**15
_FORMATS = ("corner", "center")
_ROWS = 512  # So many boxes are compared with all others at once, which bounds the memory.


@operator
def box_iou(lhs: Tensor, rhs: Tensor, format: str = "corner") -> Tensor:
    """Return the intersection over the union of each box of `lhs` with each of `rhs`."""
    spread = xt.reshape(lhs, (*xt.shape(lhs)[:-1], *[1] * (rank(rhs) - 1), 4))
    overlaps = _iou(_converted(spread, format, "corner"), _converted(rhs, format, "corner"))
    return xt.stop_gradient(never_scalar(overlaps))


@operator
def box_nms(
    data: Tensor,
    overlap_thresh: float = 0.5,
    valid_thresh: float = 0,
    topk: int = -1,
    coord_start: int = 2,
    score_index: int = 1,
    id_index: int = -1,
    background_id: int = -1,
    force_suppress: bool = False,
    in_format: str = "corner",
    out_format: str = "corner",
) -> Tensor:
    """Sort rows by their score, and drop each whose box overlaps a better one of its class.

    Only the `topk` best rows that score above `valid_thresh` compete. Rows of -1 fill the rest.
    """
    *_, count, width = dims = xt.shape(data)
    if topk == 0:
        return data
    rows = xt.reshape(data, (-1, count, width))
    scores = xt.getitem(xt.stop_gradient(rows), (..., score_index))
    is_valid = xt.greater(scores, valid_thresh)
    if id_index >= 0:
        is_object = xt.not_equal(xt.getitem(rows, (..., id_index)), background_id)
        is_valid = xt.logical_and(is_valid, is_object)
    most = count if topk < 0 else min(topk, count)
    known = xt.constant_value(xt.max(xt.count_nonzero(is_valid, axis=1)))
    most = most if known is None else min(most, max(int(known), 1))
    if most > MOST_CANDIDATES:
        raise xt.UnsupportedError(
            f"box_nms compares at most {MOST_CANDIDATES:,} boxes, not {most:,}; give a lower topk"
        )
    order = xt.argsort(xt.where(is_valid, scores, -math.inf), axis=1, descending=True)
    order = xt.getitem(order, (slice(None), slice(most)))
    rows, is_valid = _rows_at(rows, order), xt.take_along_axis(is_valid, order, axis=1)

    coordinates = (..., slice(coord_start, coord_start + 4))
    boxes = xt.getitem(rows, coordinates)
    classes = None if force_suppress or id_index < 0 else xt.getitem(rows, (..., id_index))
    corners = _converted(xt.stop_gradient(boxes), in_format, "corner")
    is_kept = _survivors(_suppressions(corners, classes, overlap_thresh), is_valid)
    if in_format != out_format:
        # MXNet takes a box that starts below 0 for a filler, and leaves it as it is.
        is_filler = xt.less(xt.getitem(boxes, (..., slice(1))), 0)
        boxes = xt.where(is_filler, boxes, _converted(boxes, in_format, out_format))
        rows = xt.set_at(rows, coordinates, boxes)
    rows = xt.where(xt.expand_dims(is_kept, 2), rows, -1)
    rows = _rows_at(rows, xt.argsort(xt.astype(xt.logical_not(is_kept), xt.int32), axis=1))
    return xt.reshape(xt.pad(rows, [(0, 0), (0, count - most), (0, 0)], constant_values=-1), dims)


@operator
def box_decode(
    data: Tensor,
    anchors: Tensor,
    std0: float = 1,
    std1: float = 1,
    std2: float = 1,
    std3: float = 1,
    clip: float = -1,
    format: str = "center",
) -> Tensor:
    """Turn offsets from anchors into corners. A positive `clip` limits the logarithm of a size."""
    check_read([std0, std1, std2, std3, clip], "box_decode", "give it numbers")
    stds = xt.asarray([std0, std1, std2, std3], dtype=xt.dtype(data), like=data)
    shift, growth = xt.split(xt.multiply(data, stds), 2, -1)
    centre, size = xt.split(_converted(anchors, format, "center"), 2, -1)
    growth = xt.minimum(growth, clip) if clip > 0 else growth
    moved = [xt.add(centre, xt.multiply(shift, size)), xt.multiply(xt.exp(growth), size)]
    return xt.stop_gradient(_converted(xt.concat(moved, axis=-1), "center", "corner"))


@operator
def MultiBoxPrior(
    data: Tensor,
    sizes: Sequence[float] = (1,),
    ratios: Sequence[float] = (1,),
    clip: bool = False,
    steps: Sequence[float] = (-1, -1),
    offsets: Sequence[float] = (0.5, 0.5),
) -> Tensor:
    """Make anchors at each pixel: each size at the first ratio, then the first at the others."""
    check_read([sizes, ratios, steps, offsets], "MultiBoxPrior", "give it numbers")
    height, width = xt.shape(data)[2:]
    steps = steps if min(steps) > 0 else (1 / height, 1 / width)
    kinds = [(size, ratios[0]) for size in sizes] + [(sizes[0], ratio) for ratio in ratios[1:]]
    halves = np.array([(s * r**0.5 * height / width, s / r**0.5) for s, r in kinds]) / 2
    y, x = [(np.arange(n) + offsets[i]) * steps[i] for i, n in enumerate((height, width))]
    centres = np.stack(np.meshgrid(x, y), -1)[:, :, None]
    anchors = np.concatenate([centres - halves, centres + halves], -1).reshape(1, -1, 4)
    return xt.asarray(anchors.clip(0, 1) if clip else anchors, dtype=xt.dtype(data), like=data)


@operator
def MultiBoxDetection(
    cls_prob: Tensor,
    loc_pred: Tensor,
    anchor: Tensor,
    clip: bool = True,
    threshold: float = 0.01,
    background_id: int = 0,
    nms_threshold: float = 0.5,
    force_suppress: bool = False,
    variances: Sequence[float] = (0.1, 0.1, 0.2, 0.2),
    nms_topk: int = -1,
) -> Tensor:
    """Decode an SSD's predictions into rows of class, score and corners, the best first.

    A row of the class -1 is no detection. MXNet leaves such rows among the others.
    """
    check_read(variances, "MultiBoxDetection", "give it numbers")
    if background_id != 0:
        raise ValueError("MXNet takes class 0 for the background in any case; leave background_id")
    chances = xt.moveaxis(xt.getitem(cls_prob, (slice(None), slice(1, None))), 1, 2)
    scores = xt.max(chances, axis=2, keepdims=True)
    classes = xt.astype(xt.argmax(chances, axis=2, keepdims=True), xt.dtype(scores))
    offsets = xt.reshape(loc_pred, (xt.shape(loc_pred)[0], -1, 4))
    x, y, w, h = variances
    boxes = box_decode(offsets, anchor, x, y, w, h, format="corner")
    parts = [xt.where(xt.less(scores, threshold), -1, classes), scores]
    rows = xt.concat([*parts, xt.clip(boxes, 0, 1) if clip else boxes], axis=2)
    overlap = nms_threshold if 0 < nms_threshold <= 1 else math.inf
    kept = box_nms(rows, overlap, -1, nms_topk or -1, id_index=0, force_suppress=force_suppress)
    return xt.stop_gradient(kept)


def _converted(boxes: Tensor, given: str, wanted: str) -> Tensor:
    if choice("format", given, _FORMATS) == choice("format", wanted, _FORMATS):
        return boxes
    first, second = xt.split(boxes, 2, -1)
    if wanted == "center":
        parts = [xt.divide(xt.add(first, second), 2), xt.subtract(second, first)]
    else:
        parts = [xt.subtract(first, xt.divide(second, 2)), xt.add(first, xt.divide(second, 2))]
    return xt.concat(parts, axis=-1)


def _iou(lhs: Tensor, rhs: Tensor) -> Tensor:
    a, b = xt.unstack(lhs, axis=-1), xt.unstack(rhs, axis=-1)
    starts = [xt.maximum(a[i], b[i]) for i in (0, 1)]
    shared = _area([*starts, *[xt.minimum(a[i], b[i]) for i in (2, 3)]])
    union = xt.subtract(xt.add(_area(a), _area(b)), shared)
    return xt.divide(shared, xt.where(xt.greater(shared, 0), union, 1))


def _area(corners: Sequence[Tensor]) -> Tensor:
    width, height = [xt.maximum(xt.subtract(corners[i + 2], corners[i]), 0) for i in (0, 1)]
    return xt.multiply(width, height)


def _rows_at(rows: Tensor, order: Tensor) -> Tensor:
    return xt.take_along_axis(rows, xt.expand_dims(order, 2), axis=1)


def _suppressions(corners: Tensor, classes: Tensor, threshold: float) -> Tensor:
    """Mark at [batch, i, j] whether box i, if it is kept, suppresses the later box j."""
    places, blocks = xt.arange(xt.shape(corners)[1], like=corners), []
    for start in range(0, xt.shape(corners)[1], _ROWS):
        span = (slice(None), slice(start, start + _ROWS), None)
        marks = xt.greater(_iou(xt.getitem(corners, span), xt.expand_dims(corners, 1)), threshold)
        if classes is not None:
            own, others = xt.getitem(classes, span), xt.expand_dims(classes, 1)
            marks = xt.logical_and(marks, xt.equal(xt.trunc(own), xt.trunc(others)))
        blocks.append(xt.logical_and(marks, xt.less(xt.getitem(places, span[1:]), places)))
    return xt.concat(blocks, axis=1)


def _survivors(suppressions: Tensor, is_valid: Tensor) -> Tensor:
    """Find what the greedy pass keeps. Each round settles at least one more box, and often all."""

    def refine(state: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
        hits = xt.logical_and(suppressions, xt.expand_dims(state[0], 2))
        return xt.logical_and(is_valid, xt.logical_not(xt.any(hits, axis=1))), state[0]

    is_unsettled = lambda state: xt.any(xt.not_equal(*state))
    return xt.while_loop(is_unsettled, refine, (is_valid, xt.logical_not(is_valid)))[0]
