"""Operators that slide a window over the spatial axes of a batch."""

# ruff: noqa: N802

import functools
import math
from collections.abc import Callable, Sequence

import crosstensor as xt
from crosstensor._base.typing import Tensor
from crosstensor._calls.options import choice
from crosstensor.shims._axes import Ints, as_tuple, enlarged, on_channels_first, rank
from crosstensor.shims.mxnet_nd._conventions import operator
from crosstensor.shims.mxnet_nd._indexing import slice_axis
from crosstensor.shims.mxnet_nd._layers import check_bias

__all__ = ["Convolution", "Convolution_v1", "Deconvolution", "Pooling", "UpSampling"]

Widths = Sequence[tuple[int, int]]
Pools = Sequence[Callable[..., Tensor]]

_MAX_POOLS: Pools = (xt.nn.max_pool1d, xt.nn.max_pool2d, xt.nn.max_pool3d)
_AVG_POOLS: Pools = (xt.nn.avg_pool1d, xt.nn.avg_pool2d, xt.nn.avg_pool3d)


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
    count, are_last = _count_axes(data), _are_channels_last(layout)
    weight = xt.moveaxis(weight, -1, 1) if are_last else weight
    xt.static_shape(weight).merge((num_filter, None, *(as_tuple(kernel) or [None] * count)))
    convolve = (xt.nn.conv1d, xt.nn.conv2d, xt.nn.conv3d)[count - 1]
    options = (
        per_axis(stride, count, 1),
        per_axis(pad, count, 0),
        per_axis(dilate, count, 1),
        num_group,
    )
    return on_channels_first(lambda x: convolve(x, weight, bias, *options), data, are_last)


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
    count, are_last = _count_axes(data), _are_channels_last(layout)
    weight = xt.moveaxis(weight, -1, 1) if are_last else weight
    each_group = None if num_filter is None else num_filter // num_group
    xt.static_shape(weight).merge((None, each_group, *(as_tuple(kernel) or [None] * count)))
    steps, gaps = per_axis(stride, count, 1), per_axis(dilate, count, 1)

    def transposed(x: Tensor) -> Tensor:
        cut, extra = per_axis(pad, count, 0), per_axis(adj, count, 0)
        if any(as_tuple(target_shape)):
            sizes = xt.shape(x)[2:], xt.shape(weight)[2:], steps, gaps, as_tuple(target_shape)
            spare = [
                s * (n - 1) + d * (k - 1) + 1 - t for n, k, s, d, t in zip(*sizes, strict=True)
            ]
            cut, extra = tuple([(n + 1) // 2 for n in spare]), tuple([n % 2 for n in spare])
        if count == 3:
            return _conv_transpose3d(x, weight, bias, steps, cut, extra, num_group, gaps)
        if count == 2:
            return xt.nn.conv_transpose2d(x, weight, bias, steps, cut, extra, num_group, gaps)
        x, taps = xt.expand_dims(x, 2), xt.expand_dims(weight, 2)
        options = (1, steps[0]), (0, cut[0]), (0, extra[0]), num_group, (1, gaps[0])
        return xt.squeeze(xt.nn.conv_transpose2d(x, taps, bias, *options), 2)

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
    is_full = choice("pooling_convention", pooling_convention, ("valid", "full")) == "full"
    if kind == "lp" and p_value not in (1, 2):
        raise ValueError(f"there is no lp pooling with a p_value of {p_value}; give 1 or 2")

    def pool(x: Tensor, kind: str) -> Tensor:
        if kind == "lp":
            return pool(x, "sum") if p_value == 1 else xt.sqrt(pool(xt.square(x), "sum"))
        if global_pool:
            reduce = {"max": xt.max, "avg": xt.mean, "sum": xt.sum}[kind]
            return reduce(x, axis=tuple(range(2, rank(x))), keepdims=True)
        count = _count_axes(x)
        window = _Window(
            as_tuple(kernel), per_axis(stride, count, 1), per_axis(pad, count, 0), is_full
        )
        if kind == "avg":
            return window.mean(x, counts_padding=count_include_pad in (None, True))
        return window.max(x) if kind == "max" else window.sum(x)

    return on_channels_first(lambda x: pool(x, kind), data, _are_channels_last(layout))


@operator
def UpSampling(
    *data: Tensor,
    scale: int,
    sample_type: str,
    num_filter: int = 0,
    multi_input_mode: str = "concat",
    workspace: int = 512,
) -> Tensor:
    """Enlarge images `scale` times.

    "nearest" brings any further images to the same size, and joins or sums them all. "bilinear"
    is a transposed convolution of each of `num_filter` channels, by weights that follow the image.
    """
    mode = choice("multi_input_mode", multi_input_mode, ("concat", "sum"))
    if choice("sample_type", sample_type, ("nearest", "bilinear")) == "bilinear":
        if len(data) != 2:
            raise TypeError('"bilinear" upsampling has weights; give one image batch, then those')
        images, weight = data
        return xt.nn.conv_transpose2d(images, weight, None, scale, scale // 2, groups=num_filter)
    first, *others = data
    height = xt.shape(first)[2] * scale
    factors = [scale, *[height // xt.shape(x)[2] for x in others]]
    parts = [enlarged(x, factor, factor) for x, factor in zip(data, factors, strict=True)]
    return xt.concat(parts, axis=1) if mode == "concat" else functools.reduce(xt.add, parts)


Convolution_v1 = Convolution


def _conv_transpose3d(
    x: Tensor,
    weight: Tensor,
    bias: Tensor,
    stride: Sequence[int],
    cut: Sequence[int],
    extra: Sequence[int],
    groups: int,
    dilation: Sequence[int],
) -> Tensor:
    """Put zeros between the voxels, and convolve with the mirrored kernel."""
    inputs, outputs, *kernel = xt.shape(weight)
    for i, step in enumerate(stride):
        dims, reach = list(xt.shape(x)), dilation[i] * (kernel[i] - 1)
        dims[2 + i] *= step
        zeros = [xt.zeros_like(x)] * (step - 1)
        x = xt.reshape(xt.stack([x, *zeros], axis=3 + i), dims)
        x = _padded(x, [(reach, reach + extra[i]) if j == i else (0, 0) for j in range(3)], 0)
        x = slice_axis(x, 2 + i, cut[i], xt.shape(x)[2 + i] - cut[i] - step + 1)
    grouped = xt.reshape(xt.flip(weight, axis=(2, 3, 4)), (groups, -1, outputs, *kernel))
    mirrored = xt.reshape(xt.swapaxes(grouped, 1, 2), (-1, inputs // groups, *kernel))
    return xt.nn.conv3d(x, mirrored, bias, 1, 0, tuple(dilation), groups)


class _Window:
    """A pooling window. It pads by itself, as MXNet allows wider padding than `xt.nn` does."""

    def __init__(
        self, size: tuple[int, ...], stride: tuple[int, ...], pad: tuple[int, ...], is_full: bool
    ) -> None:
        if len(size) != len(stride):
            raise xt.ShapeError(f"kernel {size} does not fit; give a length per spatial axis")
        self.size, self.stride, self.pad, self.is_full = size, stride, pad, is_full
        self.padding = [(width, width) for width in pad]

    def max(self, x: Tensor) -> Tensor:
        is_narrow = all([2 * self.pad[i] <= size for i, size in enumerate(self.size)])
        if is_narrow and not self.is_full:  # This saves a padded copy.
            return _MAX_POOLS[len(self.size) - 1](x, self.size, self.stride, self.pad)
        least = xt.finfo(x).min
        return self._slide(_MAX_POOLS, _padded(x, self.padding, least), least)

    def sum(self, x: Tensor) -> Tensor:
        means = self._slide(_AVG_POOLS, _padded(x, self.padding, 0), 0)
        return xt.multiply(means, math.prod(self.size))

    def mean(self, x: Tensor, counts_padding: bool) -> Tensor:
        means = self._slide(_AVG_POOLS, _padded(x, self.padding, 0), 0)
        if counts_padding and not self.is_full:
            return means
        plane = xt.ones((1, 1, *xt.shape(x)[2:]), dtype=xt.dtype(x), like=x)
        counted = _padded(plane, self.padding, int(counts_padding))
        shares = self._slide(_AVG_POOLS, counted, 0)
        return xt.divide(means, xt.where(shares, shares, 1))  # A window may hold nothing.

    def _slide(self, pools: Pools, x: Tensor, beyond: float) -> Tensor:
        """Pool a padded batch, with the value `beyond` where the last window hangs over its end."""
        if self.is_full:
            axes = zip(xt.shape(x)[2:], self.size, self.stride, strict=True)
            x = _padded(x, [(0, (size - length) % step) for length, size, step in axes], beyond)
        return pools[len(self.size) - 1](x, self.size, self.stride)


def _padded(x: Tensor, widths: Widths, value: float) -> Tensor:
    if not any([before or after for before, after in widths]):
        return x
    return xt.pad(x, [(0, 0), (0, 0), *widths], constant_values=value)


def per_axis(option: Ints, count: int, default: int) -> tuple[int, ...]:
    """Read an option that has an int for each spatial axis, or none."""
    return as_tuple(option, count) or (default,) * count


def _count_axes(data: Tensor) -> int:
    count = rank(data) - 2
    if count not in (1, 2, 3):
        raise xt.UnsupportedError(
            f"xt.nn slides no window over {count} spatial axes; give a batch of rank 3, 4 or 5"
        )
    return count


def _are_channels_last(layout: str | None) -> bool:
    layouts = ("ncw", "nchw", "ncdhw", "nwc", "nhwc", "ndhwc")
    return layout is not None and choice("layout", layout, layouts).endswith("c")
