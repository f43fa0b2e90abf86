"""Operators that slide a window over the spatial axes of a batch."""

# ruff: noqa: N802

from collections.abc import Callable, Sequence

import crosstensor as xt
from crosstensor._base.typing import Tensor
from crosstensor._calls.options import choice
from crosstensor._functions.nn import any_rank
from crosstensor._functions.nn.windows import Padding, Rounding
from crosstensor._kernels.nn.window import Margins, Window, no_margins
from crosstensor.shims._axes import Ints, as_tuple, on_channels_first, rank
from crosstensor.shims.mxnet_nd._conventions import operator
from crosstensor.shims.mxnet_nd._layers import check_bias

__all__ = ["Convolution", "Convolution_v1", "Deconvolution", "Pooling"]

_CHANNELS_FIRST = ("ncw", "nchw", "ncdhw")
_CHANNELS_LAST = ("nwc", "nhwc", "ndhwc")
_REDUCTIONS: dict[str, Callable[..., Tensor]] = {"max": xt.max, "avg": xt.mean, "sum": xt.sum}


@operator
def Convolution(
    data: Tensor,
    weight: Tensor,
    bias: Tensor = None,
    kernel: Ints = (),
    stride: Ints = (),
    dilate: Ints = (),
    pad: Ints = (),
    num_filter: int | None = None,
    num_group: int = 1,
    workspace: int = 1024,
    no_bias: bool = False,
    cudnn_tune: str | None = None,
    cudnn_off: bool = False,
    layout: str | None = None,
) -> Tensor:
    """Convolve along one axis, two or three.

    `workspace`, `cudnn_tune` and `cudnn_off` are hints that change no result, here as on a CPU.
    """
    check_bias(bias, no_bias)
    count = _count_spatial_axes(data)
    are_last = _are_channels_last(layout)
    if are_last:
        weight = xt.moveaxis(weight, -1, 1)
    _check_weight(weight, (num_filter, None), kernel, count)
    strides = per_axis(stride, count, 1)
    padding = per_axis(pad, count, 0)
    dilations = per_axis(dilate, count, 1)

    def convolve(x: Tensor) -> Tensor:
        return any_rank.conv(x, weight, bias, strides, padding, dilations, num_group)

    return on_channels_first(convolve, data, are_last)


@operator
def Deconvolution(
    data: Tensor,
    weight: Tensor,
    bias: Tensor = None,
    kernel: Ints = (),
    stride: Ints = (),
    dilate: Ints = (),
    pad: Ints = (),
    adj: Ints = (),
    target_shape: Ints = (),
    num_filter: int | None = None,
    num_group: int = 1,
    workspace: int = 512,
    no_bias: bool = True,
    cudnn_tune: str | None = None,
    cudnn_off: bool = False,
    layout: str | None = None,
) -> Tensor:
    """Apply the transpose of `Convolution`, by default without a bias.

    `adj` lengthens each axis at its end. A `target_shape` decides both that and `pad`.
    """
    check_bias(bias, no_bias)
    count = _count_spatial_axes(data)
    are_last = _are_channels_last(layout)
    if are_last:
        weight = xt.moveaxis(weight, -1, 1)
    filters_in_group = None if num_filter is None else num_filter // num_group
    _check_weight(weight, (None, filters_in_group), kernel, count)
    strides = per_axis(stride, count, 1)
    dilations = per_axis(dilate, count, 1)
    target = as_tuple(target_shape)

    def transposed(x: Tensor) -> Tensor:
        cut: Padding = per_axis(pad, count, 0)
        added: Ints = per_axis(adj, count, 0)
        if any(target):
            window = Window(xt.shape(weight)[2:], strides, dilations, no_margins(count))
            cut = _cut_to(target, window.span(xt.shape(x)[2:]))
            added = 0
        return any_rank.conv_transpose(x, weight, bias, strides, cut, added, num_group, dilations)

    return on_channels_first(transposed, data, are_last)


@operator
def Pooling(
    data: Tensor,
    kernel: Ints = (),
    pool_type: str = "max",
    global_pool: bool = False,
    cudnn_off: bool = False,
    pooling_convention: str = "valid",
    stride: Ints = (),
    pad: Ints = (),
    p_value: int | None = None,
    count_include_pad: bool | None = None,
    layout: str | None = None,
) -> Tensor:
    """Take the "max", "avg", "sum" or "lp" norm of each window, or with `global_pool` of a plane.

    The stride is 1 by default. By the "full" convention a last window may hang over the end.
    `cudnn_off` is a hint that changes no result.
    """
    kind = choice("pool_type", pool_type, ("max", "avg", "sum", "lp"))
    convention = choice("pooling_convention", pooling_convention, ("valid", "full"))
    rounding: Rounding = "full" if convention == "full" else "floor"
    if kind == "lp" and p_value not in (1, 2):
        raise ValueError(f"there is no lp pooling with a p_value of {p_value}; give 1 or 2")

    def pool(x: Tensor, kind: str) -> Tensor:
        if kind == "lp" and p_value == 1:
            return pool(x, "sum")
        if kind == "lp":
            return xt.sqrt(pool(xt.square(x), "sum"))
        if global_pool:
            return _REDUCTIONS[kind](x, axis=tuple(range(2, rank(x))), keepdims=True)

        count = _count_spatial_axes(x)
        size = as_tuple(kernel)
        if len(size) != count:
            raise xt.ShapeError(f"kernel {size} does not fit; give a length per spatial axis")
        strides = per_axis(stride, count, 1)
        padding = per_axis(pad, count, 0)
        if kind == "max":
            return _max_pool(x, size, strides, padding, rounding)
        if kind == "sum":
            return any_rank.sum_pool(x, size, strides, padding, 1, rounding)
        counts_padding = count_include_pad in (None, True)
        return any_rank.avg_pool(x, size, strides, padding, 1, rounding, counts_padding)

    return on_channels_first(lambda x: pool(x, kind), data, _are_channels_last(layout))


Convolution_v1 = Convolution


def _max_pool(
    x: Tensor,
    size: Sequence[int],
    strides: Sequence[int],
    padding: Sequence[int],
    rounding: Rounding,
) -> Tensor:
    maxima = any_rank.max_pool(x, size, strides, padding, 1, rounding)
    is_narrow = all([2 * padding[axis] <= length for axis, length in enumerate(size)])
    if is_narrow and rounding == "floor":
        return maxima
    # A window may now hold padding alone. MXNet gives it the least finite number, and not -inf.
    return xt.maximum(maxima, xt.finfo(maxima).min)


def _cut_to(target: Sequence[int], lengths: Sequence[int]) -> Margins:
    """Return what to cut from each end of some lengths to reach others. An odd element is first."""
    excesses = [length - wanted for length, wanted in zip(lengths, target, strict=True)]
    if any([isinstance(excess, int) and excess < 0 for excess in excesses]):
        raise xt.ShapeError(f"target_shape cannot be {target}; give at most {tuple(lengths)}")
    return [(excess - excess // 2, excess // 2) for excess in excesses]


def _check_weight(weight: Tensor, leading: Sequence[int | None], kernel: Ints, count: int) -> None:
    """Refuse a weight whose shape is not what the options say."""
    size = as_tuple(kernel) or [None] * count
    xt.static_shape(weight).merge((*leading, *size))


def per_axis(option: Ints, count: int, default: int) -> tuple[int, ...]:
    """Read an option that has an int for each spatial axis, or none."""
    return as_tuple(option, count) or (default,) * count


def _count_spatial_axes(data: Tensor) -> int:
    count = rank(data) - 2
    if count not in (1, 2, 3):
        raise xt.UnsupportedError(
            f"MXNet slides no window over {count} spatial axes; give a batch of rank 3, 4 or 5"
        )
    return count


def _are_channels_last(layout: str | None) -> bool:
    if layout is None:
        return False
    return choice("layout", layout, (*_CHANNELS_FIRST, *_CHANNELS_LAST)) in _CHANNELS_LAST
