"""Convolutions, and their transpose."""

from __future__ import annotations

from collections.abc import Sequence

from crosstensor._base.errors import ShapeError
from crosstensor._base.shape import differ
from crosstensor._base.typing import Dimension, Dims, Tensor, TensorT
from crosstensor._calls.call import Call, Plan
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.operands import OPTIONAL, TENSOR, Operand
from crosstensor._calls.results import blank
from crosstensor._calls.signatures import SHAPES
from crosstensor._functions.nn.arguments import check_shape, dims_of, floats, integer, integers
from crosstensor._functions.nn.windows import (
    Sizes,
    SpatialInput,
    axis_names,
    check_something_is_left,
    read_padding,
    read_window,
    same_padding,
)
from crosstensor._kernels.nn.window import Margins, Window
from crosstensor._runtime.adapter import Adapter


def conv1d(
    input: TensorT,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Sizes | str = 0,
    dilation: Sizes = 1,
    groups: int = 1,
) -> TensorT:
    """As `conv2d`, for signals of shape (batch, channels, length).

    >>> xt.nn.conv1d(xt.asarray([[[1.0, 2.0, 4.0]]]), xt.asarray([[[-1.0, 1.0]]]))
    array([[[1., 2.]]])
    """
    return _conv("conv1d", (input, weight, bias), 1, stride, padding, dilation, groups)


def conv2d(
    input: TensorT,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Sizes | str = 0,
    dilation: Sizes = 1,
    groups: int = 1,
) -> TensorT:
    """Slide filters over images of shape (batch, channels, rows, columns), or over one image.

    Args:
        input: The images.
        weight: Of shape (outputs, channels / groups, rows, columns). It is not flipped.
        bias: A number to add to each output channel.
        stride: The step, as one int or as a pair for the rows and the columns.
        padding: The zeros at both ends of each axis; "valid" for none; or "same" for TensorFlow's
            rule, which gives ceil(length / stride) results and puts any odd zero at the end.
        dilation: The distance between the pixels that a filter reads.
        groups: The number of groups of channels, each with filters of its own.

    >>> x, weight = xt.ones((8, 3, 32, 32)), xt.ones((16, 3, 3, 3))
    >>> xt.nn.conv2d(x, weight, stride=2, padding="same").shape
    (8, 16, 16, 16)
    """
    return _conv("conv2d", (input, weight, bias), 2, stride, padding, dilation, groups)


def conv3d(
    input: TensorT,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Sizes | str = 0,
    dilation: Sizes = 1,
    groups: int = 1,
) -> TensorT:
    """As `conv2d`, for volumes of shape (batch, channels, depth, rows, columns).

    >>> xt.nn.conv3d(xt.ones((8, 3, 9, 9, 9)), xt.ones((16, 3, 3, 3, 3)), stride=2).shape
    (8, 16, 4, 4, 4)
    """
    return _conv("conv3d", (input, weight, bias), 3, stride, padding, dilation, groups)


def conv_transpose1d(
    input: TensorT,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Sizes | str = 0,
    output_padding: Sizes = 0,
    groups: int = 1,
    dilation: Sizes = 1,
) -> TensorT:
    """As `conv_transpose2d`, for signals of shape (batch, channels, length).

    >>> xt.nn.conv_transpose1d(xt.asarray([[1.0, 2.0]]), xt.asarray([[[1.0, 10.0]]]), stride=3)
    array([[ 1., 10.,  0.,  2., 20.]])
    """
    options = stride, padding, output_padding, groups, dilation
    return _conv_transpose("conv_transpose1d", (input, weight, bias), 1, *options)


def conv_transpose2d(
    input: TensorT,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Sizes | str = 0,
    output_padding: Sizes = 0,
    groups: int = 1,
    dilation: Sizes = 1,
) -> TensorT:
    """Apply the transpose of the `conv2d` that has these options.

    Args:
        input: Images of shape (batch, channels, rows, columns), or one image.
        weight: Of shape (channels, outputs / groups, rows, columns).
        bias: As in `conv2d`.
        stride: As in `conv2d`. Here it spreads the pixels apart.
        padding: What is cut from both ends of each axis. With "same", each length is multiplied by
            its stride.
        output_padding: What is added to the end of each axis.
        groups: As in `conv2d`.
        dilation: As in `conv2d`.

    >>> x, weight = xt.ones((8, 16, 5, 5)), xt.ones((16, 3, 3, 3))
    >>> xt.nn.conv_transpose2d(x, weight, stride=2, padding="same").shape
    (8, 3, 10, 10)
    """
    options = stride, padding, output_padding, groups, dilation
    return _conv_transpose("conv_transpose2d", (input, weight, bias), 2, *options)


def conv_transpose3d(
    input: TensorT,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Sizes | str = 0,
    output_padding: Sizes = 0,
    groups: int = 1,
    dilation: Sizes = 1,
) -> TensorT:
    """As `conv_transpose2d`, for volumes of shape (batch, channels, depth, rows, columns).

    >>> x, weight = xt.ones((8, 16, 4, 4, 4)), xt.ones((16, 3, 2, 2, 2))
    >>> xt.nn.conv_transpose3d(x, weight, stride=2).shape
    (8, 3, 8, 8, 8)
    """
    options = stride, padding, output_padding, groups, dilation
    return _conv_transpose("conv_transpose3d", (input, weight, bias), 3, *options)


@planned(TENSOR, TENSOR, OPTIONAL, reads=SHAPES)
def _conv(
    call: Call,
    x: Operand,
    weight: Operand,
    bias: Operand,
    rank: int,
    stride: Sizes,
    padding: Sizes | str,
    dilation: Sizes,
    groups: int,
) -> Plan:
    input = SpatialInput(call, x, rank)
    return plan_conv(
        call, input, weight, bias, stride, read_padding(padding, rank), dilation, groups
    )


@planned(TENSOR, TENSOR, OPTIONAL, reads=SHAPES)
def _conv_transpose(
    call: Call,
    x: Operand,
    weight: Operand,
    bias: Operand,
    rank: int,
    stride: Sizes,
    padding: Sizes | str,
    output_padding: Sizes,
    groups: int,
    dilation: Sizes,
) -> Plan:
    input = SpatialInput(call, x, rank)
    options = stride, read_padding(padding, rank), output_padding, groups, dilation
    return plan_conv_transpose(call, input, weight, bias, *options)


def plan_conv(
    call: Call,
    input: SpatialInput,
    weight: Operand,
    bias: Operand,
    stride: Sizes,
    padding: Margins | str,
    dilation: Sizes,
    groups: int,
) -> Plan:
    """Plan a convolution, whose padding has been read."""
    dtype = floats(call, input.operand, weight, bias)
    groups = integer("groups", groups, 1)
    filters = _filter_dims(weight, "outputs, channels / groups", input.rank, groups)
    channels = _in_all_groups(filters[1], groups)
    if differ(input.static_channels, channels):
        raise ShapeError(
            f"a weight of shape {filters} with groups={groups} takes {channels} channels, not "
            f"{input.static_channels}; give an input of shape "
            f"(batch, {channels}, {axis_names(input.rank)})"
        )
    check_shape("bias", bias, filters[:1])

    outputs, _, *size = weight.lengths
    window = input.fitted(input.padded(read_window(size, stride, dilation), padding))
    if input.operand.is_empty or weight.is_empty:
        shape = [input.batch, outputs, *window.output_lengths(input.lengths)]
        return input.around(_bias_alone(call.adapter, shape))

    layers = call.adapter.layers
    is_native = input.rank in layers.window_ranks
    kernel = call.layer("conv", dtype) if is_native else layers.conv_by_images
    return call.fused(input.around(lambda x, weight, bias: kernel(x, weight, bias, window, groups)))


def plan_conv_transpose(
    call: Call,
    input: SpatialInput,
    weight: Operand,
    bias: Operand,
    stride: Sizes,
    padding: Margins | str,
    output_padding: Sizes,
    groups: int,
    dilation: Sizes,
) -> Plan:
    """Plan a transposed convolution, whose padding has been read."""
    dtype = floats(call, input.operand, weight, bias)
    groups = integer("groups", groups, 1)
    filters = _filter_dims(weight, "channels, outputs / groups", input.rank, groups)
    check_shape("weight", weight, (input.static_channels, *filters[1:]))
    check_shape("bias", bias, (_in_all_groups(filters[1], groups),))

    _, outputs, *size = weight.lengths
    window = read_window(size, stride, dilation)
    window = window.with_padding(_cut_margins(call.adapter, window, padding, output_padding))
    lengths = window.span(input.lengths)
    check_something_is_left(lengths, padding)
    if input.operand.is_empty or weight.is_empty:
        return input.around(_bias_alone(call.adapter, [input.batch, outputs * groups, *lengths]))

    kernel = call.layer("conv_transpose", dtype)
    return call.fused(input.around(lambda x, weight, bias: kernel(x, weight, bias, window, groups)))


def _filter_dims(weight: Operand, leading_axes: str, rank: int, groups: int) -> Dims:
    """Return the static shape of a weight, whose first axis is shared out among the groups."""
    dims = dims_of("weight", weight, f"({leading_axes}, {axis_names(rank)})", rank + 2, rank + 2)
    if 0 in dims[2:]:
        raise ShapeError(f"a weight of shape {dims} covers no pixel; give it at least one")
    if dims[0] is not None and dims[0] % groups:
        raise ShapeError(
            f"a weight of shape {dims} makes no {groups} equal groups; "
            "give a number that divides its first axis"
        )
    return dims


def _in_all_groups(channels: int | None, groups: int) -> int | None:
    return None if channels is None else channels * groups


def _cut_margins(
    adapter: Adapter, window: Window, padding: Margins | str, output_padding: Sizes
) -> Margins:
    """Return what a transposed convolution cuts from each end of its full result."""
    added = integers("output_padding", output_padding, window.rank(), 0)
    if isinstance(padding, str):
        if max(added) > 0:
            raise ShapeError('padding="same" fixes the size of the result; drop output_padding')
        # The result's lengths are multiples of the strides, and all such have the same margins.
        margins = []
        for axis, (before, after) in enumerate(same_padding(adapter, window, window.stride)):
            start = after if padding == "same_lower" else before
            margins.append((start, window.extent(axis) - window.stride[axis] - start))
        return margins

    for axis, width in enumerate(added):
        if width >= max(window.stride[axis], window.dilation[axis]):
            raise ShapeError(
                f"output_padding cannot be {output_padding}; "
                "give less than the stride or the dilation"
            )
    return [(before, after - added[axis]) for axis, (before, after) in enumerate(padding)]


def _bias_alone(adapter: Adapter, shape: Sequence[Dimension]) -> Plan:
    """Plan a convolution whose input or weight is empty. A gradient still reaches both."""

    def plan(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        zeros = adapter.functions.add(blank(adapter, x, shape), blank(adapter, weight, []))
        return adapter.layers.biased(zeros, bias)

    return plan
