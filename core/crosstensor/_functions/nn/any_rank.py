"""Convolutions and pools for the readers of models and the shims. They are not public.

They share the kernels of `xt.nn`, and go beyond torch's arguments: any number of spatial axes,
padding that is uneven or wide, dilated averages, sums, and the places of the maxima. An input
always has the shape (batch, channels, *lengths). A pool's `size` has an entry for each spatial
axis, and its stride is 1 by default.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from crosstensor._base.dtypes import REAL, STANDARD
from crosstensor._base.errors import ShapeError
from crosstensor._base.typing import Dimension, Tensor, TensorT
from crosstensor._calls.call import Call, Plan
from crosstensor._calls.dimensions import static_part
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.operands import OPTIONAL, TENSOR, Operand
from crosstensor._calls.signatures import SHAPES
from crosstensor._functions.nn.arguments import check_shape, dims_of, floats, integers, read_size
from crosstensor._functions.nn.convolution import plan_conv, plan_conv_transpose
from crosstensor._functions.nn.pooling import plan_avg_pool, plan_max_pool
from crosstensor._functions.nn.windows import (
    Padding,
    Rounding,
    Sizes,
    SpatialInput,
    check_fits,
    read_any_padding,
    read_window,
)
from crosstensor._kernels.nn.window import Margins, Window, no_margins


def conv(
    x: TensorT,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Padding = 0,
    dilation: Sizes = 1,
    groups: int = 1,
) -> TensorT:
    """As `xt.nn.conv2d`, along as many axes as the weight has after its first two."""
    return _conv("conv", (x, weight, bias), stride, padding, dilation, groups)


def conv_transpose(
    x: TensorT,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Padding = 0,
    output_padding: Sizes = 0,
    groups: int = 1,
    dilation: Sizes = 1,
) -> TensorT:
    """As `xt.nn.conv_transpose2d`. The padding is cut off, so a negative width adds zeros."""
    options = stride, padding, output_padding, groups, dilation
    return _conv_transpose("conv_transpose", (x, weight, bias), *options)


def max_pool(
    x: TensorT,
    size: Sequence[int],
    stride: Sizes = 1,
    padding: Padding = 0,
    dilation: Sizes = 1,
    rounding: Rounding = "floor",
) -> TensorT:
    """Take each window's greatest element. Padding alone gives -inf, or the least integer."""
    return _max_pool("max_pool", x, rounding, size, stride, padding, dilation)


def argmax_pool(
    x: TensorT,
    size: Sequence[int],
    stride: Sizes = 1,
    padding: Padding = 0,
    dilation: Sizes = 1,
    rounding: Rounding = "floor",
) -> TensorT:
    """Tell where each result of `max_pool` first occurs, as an index into its flattened channel."""
    return _argmax_pool("argmax_pool", x, rounding, size, stride, padding, dilation)


def avg_pool(
    x: TensorT,
    size: Sequence[int],
    stride: Sizes = 1,
    padding: Padding = 0,
    dilation: Sizes = 1,
    rounding: Rounding = "floor",
    count_include_pad: bool = False,
) -> TensorT:
    """Average each window. What overhangs the padding never counts, and nothing at all gives 0."""
    return _avg_pool("avg_pool", x, rounding, count_include_pad, size, stride, padding, dilation)


def sum_pool(
    x: TensorT,
    size: Sequence[int],
    stride: Sizes = 1,
    padding: Padding = 0,
    dilation: Sizes = 1,
    rounding: Rounding = "floor",
) -> TensorT:
    """Sum each window, in floats. An Lp pool is a root of such sums of powers."""
    return _sum_pool("sum_pool", x, rounding, size, stride, padding, dilation)


def fold(
    patches: TensorT,
    lengths: Sequence[Dimension],
    size: Sequence[int],
    stride: Sizes = 1,
    padding: Sizes | Margins = 0,
    dilation: Sizes = 1,
) -> TensorT:
    """Add patches into an input of some spatial lengths, as torch's `fold` does for images.

    The patches have the shape (batch, channels * elements of the window, steps).
    """
    return _fold("fold", patches, lengths, size, stride, padding, dilation)


@planned(TENSOR, TENSOR, OPTIONAL, reads=SHAPES)
def _conv(
    call: Call,
    x: Operand,
    weight: Operand,
    bias: Operand,
    stride: Sizes,
    padding: Padding,
    dilation: Sizes,
    groups: int,
) -> Plan:
    input = _input_for(call, x, weight)
    margins = read_any_padding(call.adapter, padding, input.rank)
    return plan_conv(call, input, weight, bias, stride, margins, dilation, groups)


@planned(TENSOR, TENSOR, OPTIONAL, reads=SHAPES)
def _conv_transpose(
    call: Call,
    x: Operand,
    weight: Operand,
    bias: Operand,
    stride: Sizes,
    padding: Padding,
    output_padding: Sizes,
    groups: int,
    dilation: Sizes,
) -> Plan:
    input = _input_for(call, x, weight)
    margins = read_any_padding(call.adapter, padding, input.rank)
    options = stride, margins, output_padding, groups, dilation
    return plan_conv_transpose(call, input, weight, bias, *options)


@planned(TENSOR, reads=SHAPES)
def _max_pool(call: Call, x: Operand, rounding: Rounding, *geometry: Any) -> Plan:
    input, window = _read_pool(call, x, *geometry)
    return plan_max_pool(call, input, window, rounding)


@planned(TENSOR, reads=SHAPES)
def _argmax_pool(call: Call, x: Operand, rounding: Rounding, *geometry: Any) -> Plan:
    kernel = call.layer("argmax_pool", call.promote(REAL, x))
    input, window = _read_pool(call, x, *geometry)
    window = input.fitted(window, rounding)
    if x.is_empty:
        shape = [input.batch, input.channels, *window.output_lengths(input.lengths)]
        return call.blank(x, shape, call.functions.index_dtype())
    if input.cut is not None:
        raise ShapeError("the indices of maxima allow no negative padding; slice the input first")
    return call.fused(lambda x: kernel(x, window))


@planned(TENSOR, reads=SHAPES)
def _avg_pool(
    call: Call, x: Operand, rounding: Rounding, count_include_pad: bool, *geometry: Any
) -> Plan:
    input, window = _read_pool(call, x, *geometry)
    return plan_avg_pool(call, input, window, rounding, count_include_pad)


@planned(TENSOR, reads=SHAPES)
def _sum_pool(call: Call, x: Operand, rounding: Rounding, *geometry: Any) -> Plan:
    average = call.layer("avg_pool", floats(call, x))
    input, window = _read_pool(call, x, *geometry)
    window = input.fitted(window, rounding)
    layers = call.adapter.layers

    def add_up(x: Tensor) -> Tensor:
        means = layers.term(average(x, window, no_margins(input.rank)))
        return (means * math.prod(window.size)).tensor

    return input.pooled(window.output_lengths(input.lengths), add_up)


@planned(TENSOR, reads=SHAPES)
def _fold(
    call: Call,
    patches: Operand,
    lengths: Sequence[Dimension],
    size: Sequence[int],
    stride: Sizes,
    padding: Sizes | Margins,
    dilation: Sizes,
) -> Plan:
    call.promote(STANDARD, patches)
    lengths = read_size(call.adapter, lengths)
    rank = len(lengths)
    margins = read_any_padding(call.adapter, padding, rank)
    assert not isinstance(margins, str)
    window = read_window(integers("size", size, rank, 1), stride, dilation).with_padding(margins)
    check_fits(window, lengths)

    dims_of("input", patches, "(batch, channels * elements of the window, steps)", 3, 3)
    batch, rows, _ = patches.lengths
    area = math.prod(window.size)
    channels = rows // area
    steps = math.prod(window.output_lengths(lengths))
    check_shape("input", patches, tuple(static_part([batch, channels * area, steps])))
    if patches.is_empty:
        return call.blank(patches, [batch, channels, *lengths])

    functions = call.functions
    layers = call.adapter.layers

    def plan(patches: Tensor) -> Tensor:
        by_channel = functions.reshape(patches, [batch, channels, area * steps])
        return layers.overlap_add(by_channel, window, lengths)

    return call.fused(plan)


def _input_for(call: Call, x: Operand, weight: Operand) -> SpatialInput:
    """Read the input of a convolution, whose weight tells the number of spatial axes."""
    filters = dims_of("weight", weight, "(outputs, channels, length, ...)", 3)
    return SpatialInput(call, x, len(filters) - 2, needs_batch=True)


def _read_pool(
    call: Call, x: Operand, size: Sequence[int], stride: Sizes, padding: Padding, dilation: Sizes
) -> tuple[SpatialInput, Window]:
    """Read the input of a pool, and its window with the padding."""
    rank = len(size)
    if rank == 0:
        raise ShapeError("a window needs an axis to slide along; give a size for each spatial axis")
    input = SpatialInput(call, x, rank, needs_batch=True)
    window = read_window(integers("size", size, rank, 1), stride, dilation)
    return input, input.padded(window, read_any_padding(call.adapter, padding, rank))
