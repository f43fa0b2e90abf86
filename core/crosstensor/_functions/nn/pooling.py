"""Pools whose window has a given size."""

from __future__ import annotations

from crosstensor._base.dtypes import REAL
from crosstensor._base.errors import ShapeError
from crosstensor._base.typing import Tensor, TensorT
from crosstensor._calls.call import Call, Plan
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.operands import TENSOR, Operand
from crosstensor._calls.signatures import SHAPES
from crosstensor._functions.nn.arguments import flag, floats, integers
from crosstensor._functions.nn.windows import (
    Rounding,
    Sizes,
    SpatialInput,
    read_padding,
    read_window,
)
from crosstensor._kernels.nn.window import Margins, Window, no_margins


def max_pool1d(
    input: TensorT,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes | str = 0,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
) -> TensorT:
    """As `max_pool2d`, for signals of shape (batch, channels, length).

    >>> xt.nn.max_pool1d(xt.asarray([[1.0, 5.0, 2.0, 4.0]]), 2)
    array([[5., 4.]])
    """
    return _max_pool("max_pool1d", input, 1, kernel_size, stride, padding, dilation, ceil_mode)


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
    return _max_pool("max_pool2d", input, 2, kernel_size, stride, padding, dilation, ceil_mode)


def max_pool3d(
    input: TensorT,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes | str = 0,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
) -> TensorT:
    """As `max_pool2d`, for volumes of shape (batch, channels, depth, rows, columns).

    >>> xt.nn.max_pool3d(xt.reshape(xt.arange(8.0), (1, 2, 2, 2)), 2)
    array([[[[7.]]]])
    """
    return _max_pool("max_pool3d", input, 3, kernel_size, stride, padding, dilation, ceil_mode)


def avg_pool1d(
    input: TensorT,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes | str = 0,
    ceil_mode: bool = False,
    count_include_pad: bool | None = None,
) -> TensorT:
    """As `avg_pool2d`, for signals of shape (batch, channels, length).

    >>> xt.nn.avg_pool1d(xt.asarray([[1.0, 5.0, 2.0, 4.0]]), 2)
    array([[3., 3.]])
    """
    return _avg_pool(
        "avg_pool1d", input, 1, kernel_size, stride, padding, ceil_mode, count_include_pad
    )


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
        "avg_pool2d", input, 2, kernel_size, stride, padding, ceil_mode, count_include_pad
    )


def avg_pool3d(
    input: TensorT,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes | str = 0,
    ceil_mode: bool = False,
    count_include_pad: bool | None = None,
) -> TensorT:
    """As `avg_pool2d`, for volumes of shape (batch, channels, depth, rows, columns).

    >>> xt.nn.avg_pool3d(xt.reshape(xt.arange(8.0), (1, 2, 2, 2)), 2)
    array([[[[3.5]]]])
    """
    return _avg_pool(
        "avg_pool3d", input, 3, kernel_size, stride, padding, ceil_mode, count_include_pad
    )


@planned(TENSOR, reads=SHAPES)
def _max_pool(
    call: Call,
    x: Operand,
    rank: int,
    kernel_size: Sizes,
    stride: Sizes | None,
    padding: Sizes | str,
    dilation: Sizes,
    ceil_mode: bool,
) -> Plan:
    input = SpatialInput(call, x, rank)
    margins = read_padding(padding, rank)
    window = _read_window(input, kernel_size, stride, margins, dilation)
    return plan_max_pool(call, input, window, _read_rounding(ceil_mode, margins))


@planned(TENSOR, reads=SHAPES)
def _avg_pool(
    call: Call,
    x: Operand,
    rank: int,
    kernel_size: Sizes,
    stride: Sizes | None,
    padding: Sizes | str,
    ceil_mode: bool,
    count_include_pad: bool | None,
) -> Plan:
    input = SpatialInput(call, x, rank)
    margins = read_padding(padding, rank)
    window = _read_window(input, kernel_size, stride, margins, 1)
    rounding = _read_rounding(ceil_mode, margins)
    is_same = isinstance(margins, str)
    if count_include_pad is None:
        count_include_pad = not is_same
    elif flag("count_include_pad", count_include_pad) and is_same:
        raise ValueError('padding="same" is never counted; leave out count_include_pad')
    return plan_avg_pool(call, input, window, rounding, count_include_pad)


def plan_max_pool(call: Call, input: SpatialInput, window: Window, rounding: Rounding) -> Plan:
    """Plan the maxima of a window that has its padding."""
    kernel = call.layer("max_pool", call.promote(REAL, input.operand))
    layers = call.adapter.layers
    pool = layers.pool_for_rank(kernel, input.rank)
    window = input.fitted(window, rounding)
    steps = window.output_lengths(input.lengths)
    if not window.is_widely_padded():
        return input.pooled(steps, lambda x: pool(x, window))

    def pad_first(x: Tensor) -> Tensor:
        # For a window in their own padding, some kernels give a finite number in place of -inf.
        return pool(layers.padded(x, window.padding, layers.least(x)), window.unpadded())

    return input.pooled(steps, pad_first)


def plan_avg_pool(
    call: Call, input: SpatialInput, window: Window, rounding: Rounding, count_include_pad: bool
) -> Plan:
    """Plan the averages of a window that has its padding. What overhangs that never counts."""
    kernel = call.layer("avg_pool", floats(call, input.operand))
    fitted = input.fitted(window, rounding)
    uncounted = fitted.padding
    if count_include_pad and rounding == "floor":
        uncounted = no_margins(input.rank)
    elif count_include_pad:
        pairs = zip(window.padding, fitted.padding, strict=True)
        uncounted = [(0, widened[1] - given[1]) for given, widened in pairs]
    steps = fitted.output_lengths(input.lengths)
    return input.pooled(steps, lambda x: kernel(x, fitted, uncounted))


def _read_window(
    input: SpatialInput,
    kernel_size: Sizes,
    stride: Sizes | None,
    padding: Margins | str,
    dilation: Sizes,
) -> Window:
    size = integers("kernel_size", kernel_size, input.rank, 1)
    window = read_window(size, size if stride is None else stride, dilation)
    if not isinstance(padding, str):
        widths = tuple([before for before, _ in padding])
        if any([2 * width > length for width, length in zip(widths, size, strict=True)]):
            raise ShapeError(
                f"padding {widths} is too wide for a window of {tuple(size)}; "
                "give at most half of it"
            )
    return input.padded(window, padding)


def _read_rounding(ceil_mode: bool, padding: Margins | str) -> Rounding:
    if not flag("ceil_mode", ceil_mode):
        return "floor"
    if isinstance(padding, str):
        raise ShapeError('padding="same" fixes the size of the result; drop ceil_mode')
    return "ceil"
