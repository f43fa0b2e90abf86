"""Pooling."""

from collections.abc import Sequence

from crosstensor._base.dtypes import REAL
from crosstensor._base.errors import ShapeError
from crosstensor._base.typing import Dimension, TensorT
from crosstensor._calls.call import Call, Plan
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.operands import TENSOR, Operand
from crosstensor._calls.signatures import SHAPES
from crosstensor._functions.nn.arguments import flag, floats, integers, per_axis, read_size
from crosstensor._functions.nn.windows import (
    Images,
    Sizes,
    check_fits,
    read_padding,
    read_window,
    same_padding,
    within_reach,
)
from crosstensor._kernels.nn.window import Margins, Window
from crosstensor._runtime.adapter import Adapter


def max_pool2d(
    input: TensorT,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes | str = 0,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
) -> TensorT:
    """Take the greatest element of each window. Of several, the first gets the gradient.

    Args:
        input: Images of shape (batch, channels, rows, columns), or one image.
        kernel_size: The window, as one int or as a pair for the rows and the columns.
        stride: The step, which is by default the window's size.
        padding: As in `conv2d`, but it never wins.
        dilation: The distance between the pixels of a window.
        ceil_mode: Whether a last window may hang over the end.

    >>> xt.nn.max_pool2d(xt.asarray([[[1, 5, 2, 3], [4, 0, 9, 8]]]), 2)
    array([[[5, 9]]])
    """
    return _max_pool("max_pool2d", input, kernel_size, stride, padding, dilation, ceil_mode)


@planned(TENSOR, reads=SHAPES)
def _max_pool(
    call: Call,
    x: Operand,
    kernel_size: Sizes,
    stride: Sizes | None,
    padding: Sizes | str,
    dilation: Sizes,
    ceil_mode: bool,
) -> Plan:
    kernel, images = call.layer("max_pool", call.promote(REAL, x)), Images(call, x)
    margins = read_padding(padding)
    window = _window(call.adapter, images.size, kernel_size, stride, margins, dilation, ceil_mode)
    if x.is_empty:
        return images.around(call.blank(x, [*images.leading, *window.output_lengths(images.size)]))
    return call.fused(images.around(lambda x: kernel(x, window)))


def avg_pool2d(
    input: TensorT,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes | str = 0,
    ceil_mode: bool = False,
    count_include_pad: bool | None = None,
) -> TensorT:
    """Average each window, placed as in `max_pool2d`.

    Padding that is given as a number counts as zeros, unless `count_include_pad` is False. That
    of "same" never counts.

    >>> xt.nn.avg_pool2d(xt.asarray([[[2.0, 4.0, 6.0, 20.0]]]), (1, 3), 2, "same")
    array([[[ 4., 13.]]])
    """
    return _avg_pool(
        "avg_pool2d", input, kernel_size, stride, padding, ceil_mode, count_include_pad
    )


@planned(TENSOR, reads=SHAPES)
def _avg_pool(
    call: Call,
    x: Operand,
    kernel_size: Sizes,
    stride: Sizes | None,
    padding: Sizes | str,
    ceil_mode: bool,
    count_include_pad: bool | None,
) -> Plan:
    kernel, images = call.layer("avg_pool", floats(call, x)), Images(call, x)
    margins = read_padding(padding)
    window = _window(call.adapter, images.size, kernel_size, stride, margins, 1, ceil_mode)
    uncounted = window.padding
    if count_include_pad is None or flag("count_include_pad", count_include_pad):
        if margins is not None:
            uncounted = [(0, window.padding[i][1] - margins[i][1]) for i in (0, 1)]
        elif count_include_pad:
            raise ValueError('padding="same" is never counted; leave out count_include_pad')
    if x.is_empty:
        return images.around(call.blank(x, [*images.leading, *window.output_lengths(images.size)]))
    return call.fused(images.around(lambda x: kernel(x, window, uncounted)))


def adaptive_avg_pool2d(input: TensorT, output_size: int | Sequence[int | None]) -> TensorT:
    """Average over as many windows as give a size. None keeps the length of an axis.

    >>> xt.nn.adaptive_avg_pool2d(xt.asarray([[[1.0, 3.0, 9.0]]]), (None, 2))
    array([[[2., 6.]]])
    """
    return _adaptive_avg_pool("adaptive_avg_pool2d", input, output_size)


@planned(TENSOR, reads=SHAPES)
def _adaptive_avg_pool(call: Call, x: Operand, output_size: int | Sequence[int | None]) -> Plan:
    kernel, images = call.layer("adaptive_avg_pool", floats(call, x)), Images(call, x)
    asked = enumerate(per_axis("size", output_size, 2))
    size = read_size(call.adapter, [images.size[i] if n is None else n for i, n in asked])
    if x.is_empty:
        return images.around(call.blank(x, [*images.leading, *size]))
    return call.fused(images.around(lambda x: kernel(x, size)))


def _window(
    adapter: Adapter,
    lengths: Sequence[Dimension],
    kernel_size: Sizes,
    stride: Sizes | None,
    margins: Margins | None,
    dilation: Sizes,
    ceil_mode: bool,
) -> Window:
    size, ceil_mode = integers("kernel_size", kernel_size, 2, 1), flag("ceil_mode", ceil_mode)
    window = read_window(size, size if stride is None else stride, dilation, 2)
    if margins is None:
        if ceil_mode:
            raise ShapeError('padding="same" fixes the size of the result; drop ceil_mode')
        return within_reach(window.with_padding(same_padding(adapter, window, lengths)), lengths)
    if any([2 * margins[i][0] > size[i] for i in (0, 1)]):
        raise ShapeError(
            f"padding {tuple([a for a, _ in margins])} is too wide for a window of {tuple(size)}; "
            "give at most half of it"
        )
    window = window.with_padding(margins)
    if ceil_mode:
        window = window.with_padding([_overhung(adapter, window, i, lengths[i]) for i in (0, 1)])
    check_fits(window, lengths)
    return within_reach(window, lengths)


def _overhung(
    adapter: Adapter, window: Window, axis: int, length: Dimension
) -> tuple[Dimension, Dimension]:
    """Widen an axis's padding for one more window, if that has elements left and starts inside."""
    (before, after), stride = window.padding[axis], window.stride[axis]
    extent, at_least_zero = window.extent(axis), adapter.layers.at_least_zero
    covering = (before + length + after - extent + stride - 1) // stride
    inside = (before + length - 1) // stride
    last = covering - at_least_zero(covering - inside)
    return before, after + at_least_zero(last * stride + extent - (before + length + after))
