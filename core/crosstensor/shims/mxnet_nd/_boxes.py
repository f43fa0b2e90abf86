"""Operators on bounding boxes, given by two "corner"s or by their "center", width and height."""

# ruff: noqa: N802

import math
from collections.abc import Sequence

import numpy as np

import crosstensor as xt
from crosstensor._base.typing import Tensor
from crosstensor._calls.options import choice
from crosstensor._functions.nn import detection
from crosstensor._functions.notation import formula, infix, plain
from crosstensor._runtime.reads import check_read
from crosstensor.shims._axes import rank
from crosstensor.shims.mxnet_nd._conventions import never_scalar, operator

_MOST_CANDIDATES = 2**15
_FORMATS = ("corner", "center")


@operator
def box_iou(lhs: Tensor, rhs: Tensor, format: str = "corner") -> Tensor:
    """Return the intersection over the union of each box of `lhs` with each of `rhs`."""
    spread = xt.reshape(lhs, (*xt.shape(lhs)[:-1], *[1] * (rank(rhs) - 1), 4))
    corners = [_converted(each, format, "corner") for each in (spread, rhs)]
    return xt.stop_gradient(never_scalar(detection.box_iou(*corners)))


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
    if topk == 0:
        return data
    dims = xt.shape(data)
    count, width = dims[-2:]
    rows = infix(xt.reshape(data, (-1, count, width)))
    scores = xt.stop_gradient(rows)[..., score_index]
    is_valid = scores > valid_thresh
    if id_index >= 0:
        is_valid = is_valid & (rows[..., id_index] != background_id)

    candidates = _count_candidates(plain(is_valid), count if topk < 0 else min(topk, count))
    order = xt.argsort(xt.where(is_valid, scores, -math.inf), axis=1, descending=True)
    order = order[:, :candidates]
    rows = _rows_at(rows, order)
    is_valid = xt.take_along_axis(is_valid, order, axis=1)

    coordinates = (..., slice(coord_start, coord_start + 4))
    boxes = rows[coordinates]
    classes = None
    if id_index >= 0 and not force_suppress:
        classes = xt.trunc(xt.stop_gradient(rows)[..., id_index])
    corners = _converted(xt.stop_gradient(boxes), in_format, "corner")
    is_kept = detection.non_max_suppression(
        corners, is_valid, overlap_thresh, xt.while_loop, classes=classes
    )
    if in_format != out_format:
        # MXNet takes a box that starts below 0 for a filler, and leaves it as it is.
        boxes = xt.where(boxes[..., :1] < 0, boxes, _converted(boxes, in_format, out_format))
        rows = xt.set_at(rows, coordinates, boxes)

    rows = xt.where(is_kept[..., None], rows, -1)
    kept_first = xt.argsort(xt.astype(xt.logical_not(is_kept), xt.int32), axis=1)
    rows = plain(_rows_at(rows, kept_first))
    rows = xt.pad(rows, [(0, 0), (0, count - candidates), (0, 0)], constant_values=-1)
    return xt.reshape(rows, dims)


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
    shift, growth = xt.split(infix(data) * infix(stds), 2, -1)
    centre, size = xt.split(_converted(infix(anchors), format, "center"), 2, -1)
    if clip > 0:
        growth = xt.minimum(growth, clip)
    moved = xt.concat([centre + shift * size, xt.exp(growth) * size], axis=-1)
    return xt.stop_gradient(_converted(plain(moved), "center", "corner"))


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
    if min(steps) <= 0:
        steps = (1 / height, 1 / width)
    kinds = [(size, ratios[0]) for size in sizes] + [(sizes[0], ratio) for ratio in ratios[1:]]
    sides = [(size * ratio**0.5 * height / width, size / ratio**0.5) for size, ratio in kinds]
    halves = np.array(sides) / 2
    y = (np.arange(height) + offsets[0]) * steps[0]
    x = (np.arange(width) + offsets[1]) * steps[1]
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
    classes = xt.where(xt.less(scores, threshold), -1, classes)
    offsets = xt.reshape(loc_pred, (xt.shape(loc_pred)[0], -1, 4))
    std_x, std_y, std_width, std_height = variances
    boxes = box_decode(offsets, anchor, std_x, std_y, std_width, std_height, format="corner")
    if clip:
        boxes = xt.clip(boxes, 0, 1)
    rows = xt.concat([classes, scores, boxes], axis=2)
    overlap = nms_threshold if 0 < nms_threshold <= 1 else math.inf
    kept = box_nms(rows, overlap, -1, nms_topk or -1, id_index=0, force_suppress=force_suppress)
    return xt.stop_gradient(kept)


def _converted(boxes: Tensor, given: str, wanted: str) -> Tensor:
    given = choice("format", given, _FORMATS)
    if given == choice("format", wanted, _FORMATS):
        return boxes
    return _as_centres(boxes) if given == "corner" else _as_corners(boxes)


@formula
def _as_centres(boxes: Tensor) -> Tensor:
    low, high = xt.split(boxes, 2, -1)
    return xt.concat([(low + high) / 2, high - low], axis=-1)


@formula
def _as_corners(boxes: Tensor) -> Tensor:
    centre, size = xt.split(boxes, 2, -1)
    return xt.concat([centre - size / 2, centre + size / 2], axis=-1)


def _count_candidates(is_valid: Tensor, most: int) -> int:
    """Return how many boxes of each image to compare: fewer, if few are known to be valid."""
    valid = xt.constant_value(xt.max(xt.count_nonzero(is_valid, axis=1)))
    if valid is not None:
        most = min(most, max(int(valid), 1))
    if most > _MOST_CANDIDATES:
        raise xt.UnsupportedError(
            f"box_nms compares at most {_MOST_CANDIDATES:,} boxes, not {most:,}; give a lower topk"
        )
    return most


def _rows_at(rows: Tensor, order: Tensor) -> Tensor:
    return xt.take_along_axis(rows, xt.expand_dims(order, 2), axis=1)
