"""The layers of object detectors, for the readers and the shims. `xt.nn` has none of them."""

from collections.abc import Sequence

from crosstensor._base import dtypes
from crosstensor._base.errors import UnsupportedError
from crosstensor._base.typing import Tensor
from crosstensor._calls.call import Call, Plan, check_broadcast
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.operands import MASK, OPTIONAL, TENSOR, VALUE, Operand
from crosstensor._calls.options import choice
from crosstensor._calls.signatures import SHAPES
from crosstensor._functions.nn.arguments import check_shape, dims_of, floats, integers, real_number
from crosstensor._kernels.nn.boxes import WhileLoop


def roi_align(
    x: Tensor,
    boxes: Tensor,
    images: Tensor,
    size: int | Sequence[int],
    *,
    samples: int = 0,
    aligned: bool = False,
    mode: str = "avg",
) -> Tensor:
    """Cut each box into bins, and pool bilinear samples over each bin.

    Args:
        x: Images of shape (batch, channels, rows, columns).
        boxes: A row (left, top, right, bottom) for each region, in pixels of `x`.
        images: The index of each region's image. One that is out of range gives zeros.
        size: The number of bins, down and across.
        samples: The number of samples along each side of a bin. With 0 or less, there is one for
            each pixel, rounded up.
        aligned: Whether 0 is the edge of the first pixel. Otherwise it is its centre, and a box is
            at least one pixel wide.
        mode: "avg", or "max" for the greatest weighted neighbour of any sample, as in ONNX.

    Returns:
        A tensor of shape (regions, channels, *size).
    """
    return _roi_align("roi_align", (x, boxes, images), size, samples, aligned, mode)


def roi_pool(x: Tensor, boxes: Tensor, images: Tensor, size: int | Sequence[int]) -> Tensor:
    """Take the greatest pixel in each bin of each box, or 0 where a bin has none.

    The arguments are those of `roi_align`. Corners are rounded to pixels, which the box includes.
    The edges of the bins are found in the dtype of `boxes`, whose rounding can move one.
    """
    return _roi_pool("roi_pool", (x, boxes, images), size)


def box_iou(boxes: Tensor, others: Tensor) -> Tensor:
    """Return the intersection over the union of boxes, whose shapes broadcast and end in 4.

    A box is the two coordinates of its low corner, and then those of its high one.
    """
    return _box_iou("box_iou", boxes, others)


def non_max_suppression(
    boxes: Tensor,
    competes: Tensor,
    threshold: float,
    while_loop: WhileLoop,
    *,
    classes: Tensor | None = None,
    most: int | None = None,
) -> Tensor:
    """Mark each box that overlaps no better box which is marked itself.

    Args:
        boxes: Boxes as for `box_iou`, of shape (rows, count, 4). Each row has its best box first.
        competes: Which boxes take part, of shape (rows, count).
        threshold: Two boxes overlap if their intersection over their union is greater.
        while_loop: `xt.while_loop`, which this layer of the library cannot import.
        classes: A number for each box. If given, only boxes of one class overlap.
        most: How many boxes to mark in a row, at most.

    Returns:
        Bools of shape (rows, count).
    """
    operands = boxes, competes, classes, while_loop
    return _suppress("non_max_suppression", operands, threshold, most)


@planned(TENSOR, TENSOR, TENSOR, reads=SHAPES)
def _roi_align(
    call: Call,
    x: Operand,
    boxes: Operand,
    images: Operand,
    size: int | Sequence[int],
    samples: int,
    aligned: bool,
    mode: str,
) -> Plan:
    dtype = floats(call, x, boxes)
    bins = _read_regions(call, x, boxes, images, size)
    mode = choice("mode", mode, ("avg", "max"))
    if x.is_empty or boxes.is_empty:
        return call.blank(x, [boxes.lengths[0], x.lengths[1], *bins])
    kernel = call.layer("roi_align", dtype)
    options = bins, max(samples, 0), aligned, mode

    def plan(x: Tensor, boxes: Tensor, images: Tensor) -> Tensor:
        return kernel(x, boxes, images, *options)

    # Without a number of samples, the kernel does less if it can read the boxes.
    return call.fused(plan) if samples > 0 else call.quiet(plan)


@planned(TENSOR, TENSOR, TENSOR, reads=SHAPES)
def _roi_pool(
    call: Call, x: Operand, boxes: Operand, images: Operand, size: int | Sequence[int]
) -> Plan:
    dtype = floats(call, x)
    floats(call, boxes)
    bins = _read_regions(call, x, boxes, images, size)
    if None in x.dims[2:]:
        raise UnsupportedError("roi_pool needs the size of the images; compile it for one size")
    if x.is_empty or boxes.is_empty:
        return call.blank(x, [boxes.lengths[0], x.lengths[1], *bins])
    kernel = call.layer("roi_pool", dtype)
    return lambda x, boxes, images: kernel(x, boxes, images, bins)


@planned(TENSOR, TENSOR, reads=SHAPES)
def _box_iou(call: Call, boxes: Operand, others: Operand) -> Plan:
    dtype = floats(call, boxes, others)
    for each in (boxes, others):
        check_shape("boxes", each, (*each.dims[:-1], 4))
    rank = check_broadcast(boxes, others)
    return call.never_scalar(call.fused(call.layer("box_iou", dtype)), (rank or 1) - 1)


@planned(TENSOR, MASK, OPTIONAL, VALUE, reads=SHAPES)
def _suppress(
    call: Call,
    boxes: Operand,
    competes: Operand,
    classes: Operand,
    while_loop: Operand,
    threshold: float,
    most: int | None,
) -> Plan:
    dtype = floats(call, boxes)
    check_shape("boxes", boxes, (None, None, 4))
    check_shape("competes", competes, boxes.dims[:2])
    check_shape("classes", classes, boxes.dims[:2])
    threshold = real_number("threshold", threshold)
    if boxes.is_empty:
        return call.blank(boxes, boxes.lengths[:2], dtypes.bool_)
    kernel = call.layer("non_max_suppression", dtype)

    def plan(boxes: Tensor, competes: Tensor, classes: Tensor, while_loop: WhileLoop) -> Tensor:
        return kernel(boxes, competes, classes, threshold, most, while_loop)

    return call.quiet(plan)


def _read_regions(
    call: Call, x: Operand, boxes: Operand, images: Operand, size: int | Sequence[int]
) -> list[int]:
    """Check the tensors that name regions, and return the number of bins along each axis."""
    dims_of("input", x, "(batch, channels, rows, columns)", 4, 4)
    check_shape("boxes", boxes, (None, 4))
    check_shape("images", images, boxes.dims[:1])
    call.cast(call.functions.index_dtype(), images)
    return integers("size", size, 2, 1)
