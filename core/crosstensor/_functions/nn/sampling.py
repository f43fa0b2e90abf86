"""Reading images at places that are tensors: `grid_sample`, and deformable convolution."""

import math
from collections.abc import Sequence

from crosstensor._base.errors import ShapeError
from crosstensor._base.typing import Dimension, Dims, Tensor, TensorT
from crosstensor._calls.call import Call, Plan
from crosstensor._calls.dimensions import static_part
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.operands import OPTIONAL, TENSOR, Operand
from crosstensor._calls.options import choice
from crosstensor._calls.results import blank
from crosstensor._calls.signatures import SHAPES
from crosstensor._functions.nn.arguments import (
    check_shape,
    dims_of,
    flag,
    floats,
    integer,
)
from crosstensor._functions.nn.windows import Sizes, check_fits, read_any_padding, read_window
from crosstensor._kernels.nn.window import Margins

__all__ = ["grid_sample"]

_KINDS = {"bilinear": "linear", "nearest": "nearest", "bicubic": "cubic"}


def grid_sample(
    input: TensorT,
    grid: Tensor,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: bool | None = None,
) -> TensorT:
    """Read images at the points of a grid, whose coordinates run from -1 to 1 across an image.

    Args:
        input: Images of shape (batch, channels, rows, columns), or with more or fewer such axes.
        grid: Points of shape (batch, new rows, new columns, 2). A point has a coordinate for each
            axis, that of the last axis first: (x, y), or (x, y, z) in a volume.
        mode: "bilinear", "nearest" or "bicubic", for any number of axes.
        padding_mode: What lies outside an image: "zeros", its "border", or its "reflection".
        align_corners: Whether -1 and 1 are the centres of the outer pixels. Otherwise they are
            their outer edges.

    Returns:
        The samples, of shape (batch, channels, new rows, new columns).

    >>> image = xt.asarray([[[[0.0, 2.0], [4.0, 6.0]]]])
    >>> xt.nn.grid_sample(image, xt.asarray([[[[0.0, 0.0], [1.0, -1.0]]]]), align_corners=True)
    array([[[[3., 2.]]]])
    """
    return _grid_sample("grid_sample", input, grid, mode, padding_mode, align_corners)


def deform_conv(
    x: Tensor,
    offset: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    mask: Tensor | None = None,
    *,
    stride: Sizes = 1,
    padding: Sizes | Margins = 0,
    dilation: Sizes = 1,
    groups: int = 1,
    offset_groups: int = 1,
    ends_sharply: bool = False,
) -> Tensor:
    """Convolve along any number of axes, with each tap of the window shifted at each stop.

    Args:
        x: Images of shape (batch, channels, *lengths), with zeros around them.
        offset: The shifts in pixels, of shape (batch, offset_groups * taps * axes, *stops).
        weight: The filters, of shape (outputs, channels / groups, *window).
        bias: A number for each output.
        mask: A factor for each sample, of shape (batch, offset_groups * taps, *stops).
        stride: As in a plain convolution.
        padding: The width at both ends of each axis, or a pair of widths for each.
        dilation: As in a plain convolution.
        groups: As in a plain convolution.
        offset_groups: Into how many groups the channels fall that share their offsets.
        ends_sharply: Whether a sample is 0 anywhere before the first pixel, and is the last pixel
            for one pixel after it, as in the layer's first version. Otherwise both fade to 0.
    """
    options = stride, padding, dilation, groups, offset_groups, ends_sharply
    return _deform_conv("deform_conv", (x, offset, weight, bias, mask), *options)


@planned(TENSOR, TENSOR, reads=SHAPES)
def _grid_sample(
    call: Call, x: Operand, grid: Operand, mode: str, padding: str, align_corners: bool | None
) -> Plan:
    dtype = floats(call, x, grid)
    kind = _KINDS[choice("mode", mode, tuple(_KINDS))]
    padding = choice("padding_mode", padding, ("zeros", "border", "reflection"))
    is_aligned = align_corners is not None and flag("align_corners", align_corners)
    count = _spatial_axes(x)
    check_shape("grid", grid, (x.dims[0], *[None] * count, count))
    if x.is_empty or grid.is_empty:
        return _of_nothing(call, [*x.lengths[:2], *grid.lengths[1:-1]])
    kernel = call.layer("grid_sample", dtype)
    return call.fused(lambda x, grid: kernel(x, grid, kind, padding, is_aligned))


@planned(TENSOR, TENSOR, TENSOR, OPTIONAL, OPTIONAL, reads=SHAPES)
def _deform_conv(
    call: Call,
    x: Operand,
    offset: Operand,
    weight: Operand,
    bias: Operand,
    mask: Operand,
    stride: Sizes,
    padding: Sizes | Margins,
    dilation: Sizes,
    groups: int,
    offset_groups: int,
    ends_sharply: bool,
) -> Plan:
    dtype = floats(call, x, offset, weight, bias, mask)
    count = _spatial_axes(x)
    dims_of("weight", weight, "(outputs, channels / groups, *window)", count + 2, count + 2)
    batch, channels, *lengths = x.lengths
    outputs, _, *size = weight.lengths
    _check_groups("groups", groups, channels, outputs)
    _check_groups("offset_groups", offset_groups, channels)

    margins = read_any_padding(call.adapter, padding, count)
    if isinstance(margins, str):
        raise ValueError(f"padding cannot be {padding!r} here; give its widths")
    window = read_window(size, stride, dilation).with_padding(margins)
    check_fits(window, lengths)
    steps = window.output_lengths(lengths)
    taps = offset_groups * math.prod(size)
    check_shape("weight", weight, _known([outputs, channels // groups, *size]))
    check_shape("offset", offset, _known([batch, taps * count, *steps]))
    check_shape("mask", mask, _known([batch, taps, *steps]))
    check_shape("bias", bias, _known([outputs]))

    if x.is_empty or offset.is_empty or weight.is_empty:
        zeros = _of_nothing(call, [batch, outputs, *steps])
        biased = call.adapter.layers.biased
        return lambda x, offset, weight, bias, mask: biased(zeros(x, offset, weight), bias)
    kernel = call.layer("deform_conv", dtype)
    return call.fused(
        lambda *tensors: kernel(*tensors, window, groups, offset_groups, ends_sharply)
    )


def _spatial_axes(x: Operand) -> int:
    """Count the axes of images after the channels, each of which must have a pixel."""
    dims = dims_of("input", x, "(batch, channels, rows, columns)", 3)
    if 0 in dims[2:]:
        raise ShapeError(f"an input of shape {dims} has no pixels; give it at least one")
    return len(dims) - 2


def _check_groups(argument: str, groups: int, *counts: Dimension) -> None:
    integer(argument, groups, 1)
    for count in counts:
        if type(count) is int and count % groups:
            raise ShapeError(f"{argument} cannot be {groups}; give a divisor of {count} channels")


def _known(lengths: Sequence[Dimension]) -> Dims:
    return tuple(static_part(lengths))


def _of_nothing(call: Call, shape: Sequence[Dimension]) -> Plan:
    """Return the plan for zeros, through which a gradient still reaches each operand."""
    adapter = call.adapter

    def plan(first: Tensor, *others: Tensor) -> Tensor:
        zeros = blank(adapter, first, shape)
        for other in others:
            zeros = adapter.functions.add(zeros, blank(adapter, other, []))
        return zeros

    return plan
