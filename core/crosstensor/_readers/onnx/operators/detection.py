"""Operators on boxes."""

from typing import Any

import numpy as np

import crosstensor as xt
from crosstensor._base.typing import HostArray, Tensor
from crosstensor._functions.nn import detection
from crosstensor._graph.places import beside
from crosstensor._graph.tensors import Ints, check_range, chosen, dims, scalar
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
    """List the image, the class and the index of each box that stays.

    The values decide the shape of the result, so this is work for the host.
    """
    most = scalar(most) or 0
    threshold = scalar(threshold) or 0
    selected = []
    for image, classes in enumerate(scores):
        corners = _corners(boxes[image], bool(center_point_box))
        for label, listed in enumerate(classes):
            its_scores = np.array(listed)
            order = np.argsort(-its_scores, kind="stable")
            if least is not None:
                order = order[its_scores[order] > scalar(least)]
            if not order.size:
                continue
            competes = np.ones((1, len(order)), bool)
            (stays,) = detection.non_max_suppression(
                corners[None, order], competes, threshold, xt.while_loop, most=most
            )
            selected += [(image, label, index) for index in order[stays]]
    return np.array(selected, np.int64).reshape(-1, 3)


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
    options = {"half_pixel": True, "output_half_pixel": False}
    aligned = chosen("coordinate_transformation_mode", coordinate_transformation_mode, options)
    check_range("the image of a box", images, 0, dims(x)[0] - 1)
    return detection.roi_align(
        x,
        xt.multiply(boxes, spatial_scale),
        images,
        (output_height, output_width),
        samples=sampling_ratio,
        aligned=aligned,
        mode=mode,
    )


@operator("MaxRoiPool", static="boxes")
def roi_pool(x: Tensor, boxes: Any, *, pooled_shape: Ints, spatial_scale: float) -> Tensor:
    rows = np.array(boxes, np.float64).reshape(-1, 5)
    check_range("the image of a box", rows[:, 0], 0, dims(x)[0] - 1)
    images = rows[:, 0].astype(np.int64)
    # onnxruntime finds the bins in float32, whose rounding decides which pixels some get.
    corners = (rows[:, 1:] * spatial_scale).astype(np.float32)
    return detection.roi_pool(x, beside(corners, x), beside(images, x), pooled_shape)


def _corners(boxes: Any, are_centred: bool) -> HostArray:
    """Give the low and the high corner of boxes that have a centre and a size, or any diagonal."""
    first, second = np.split(np.array(boxes, np.float32).reshape(-1, 4), 2, axis=1)
    if are_centred:
        return np.hstack([first - second / 2, first + second / 2])
    return np.hstack([np.minimum(first, second), np.maximum(first, second)])
