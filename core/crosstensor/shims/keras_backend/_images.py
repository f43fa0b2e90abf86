"""Functions on batches of images or sequences, whose channels are by default on the last axis."""

import crosstensor as xt
from crosstensor._base.typing import Tensor
from crosstensor._calls.options import choice
from crosstensor._functions.nn import any_rank
from crosstensor._functions.nn.windows import Padding
from crosstensor.shims._arithmetic import in_dtype
from crosstensor.shims._axes import Ints, as_tuple, enlarged, on_channels_first, per_channel, rank
from crosstensor.shims.keras_backend._operands import tensor, together
from crosstensor.shims.keras_backend._settings import are_channels_last

_PADDINGS = ("valid", "same")


def conv1d(
    x: Tensor,
    kernel: Tensor,
    strides: Ints = 1,
    padding: str = "valid",
    data_format: str | None = None,
    dilation_rate: Ints = 1,
) -> Tensor:
    """Convolve sequences with a kernel of shape (width, in, out). "causal" pads their start."""
    x, kernel = together(x, kernel)
    if choice("padding", padding, (*_PADDINGS, "causal")) == "causal":
        reach = as_tuple(dilation_rate)[0] * (xt.shape(kernel)[0] - 1)
        return _convolve(1, x, kernel, strides, [(reach, 0)], data_format, dilation_rate)
    return _convolve(1, x, kernel, strides, _padding(padding), data_format, dilation_rate)


def conv2d(
    x: Tensor,
    kernel: Tensor,
    strides: Ints = (1, 1),
    padding: str = "valid",
    data_format: str | None = None,
    dilation_rate: Ints = (1, 1),
) -> Tensor:
    """Convolve images with a kernel of shape (height, width, in, out)."""
    x, kernel = together(x, kernel)
    return _convolve(2, x, kernel, strides, _padding(padding), data_format, dilation_rate)


def depthwise_conv2d(
    x: Tensor,
    depthwise_kernel: Tensor,
    strides: Ints = (1, 1),
    padding: str = "valid",
    data_format: str | None = None,
    dilation_rate: Ints = (1, 1),
) -> Tensor:
    """Convolve each channel apart, with a kernel of shape (height, width, in, multiplier)."""
    x, kernel = together(x, depthwise_kernel)
    channels = xt.static_shape(x)[-1 if are_channels_last(data_format) else 1]
    xt.static_shape(kernel).merge((None, None, channels, None))
    grouped = xt.reshape(kernel, (*xt.shape(kernel)[:2], 1, -1))
    return _convolve(2, x, grouped, strides, _padding(padding), data_format, dilation_rate)


def pool2d(
    x: Tensor,
    pool_size: Ints,
    strides: Ints = (1, 1),
    padding: str = "valid",
    data_format: str | None = None,
    pool_mode: str = "max",
) -> Tensor:
    """Take the "max" or the "avg" of each window. The stride is 1 by default."""
    is_max = choice("pool_mode", pool_mode, ("max", "avg")) == "max"
    pool = xt.nn.max_pool2d if is_max else xt.nn.avg_pool2d
    options = as_tuple(pool_size, 2), as_tuple(strides, 2), _padding(padding)
    return on_channels_first(lambda x: pool(x, *options), tensor(x), are_channels_last(data_format))


def resize_images(
    x: Tensor,
    height_factor: int,
    width_factor: int,
    data_format: str,
    interpolation: str = "nearest",
) -> Tensor:
    """Enlarge images by whole factors, "nearest" or "bilinear". The latter gives float32."""
    is_nearest = choice("interpolation", interpolation, ("nearest", "bilinear")) == "nearest"

    def resize(images: Tensor) -> Tensor:
        if is_nearest:
            return enlarged(images, height_factor, width_factor)
        *_, height, width = xt.shape(images)
        size = (height * height_factor, width * width_factor)
        return xt.nn.interpolate(in_dtype(images, xt.float32), size, mode="bilinear")

    return on_channels_first(resize, tensor(x), are_channels_last(data_format))


def bias_add(x: Tensor, bias: Tensor, data_format: str | None = None) -> Tensor:
    """Add a bias for each channel, or one for each element of an item, with its channels last."""
    x, bias = together(x, bias)
    dims = xt.shape(bias)
    if len(dims) not in (1, rank(x) - 1):
        raise xt.ShapeError(f"a bias cannot have rank {len(dims)}; give rank 1 or {rank(x) - 1}")
    if are_channels_last(data_format):
        return xt.add(x, bias)
    if len(dims) == 1:
        return xt.add(x, per_channel(bias, rank(x)))
    # Keras reshapes such a bias, where a transposition would keep each value with its channel.
    return xt.add(x, xt.reshape(bias, (dims[-1], *dims[:-1])))


def _convolve(
    count: int,
    x: Tensor,
    kernel: Tensor,
    strides: Ints,
    padding: Padding,
    data_format: str | None,
    dilation_rate: Ints,
) -> Tensor:
    """Convolve along `count` axes, in as many groups as the kernel's channels make of x's."""
    if rank(kernel) != count + 2:
        raise xt.ShapeError(f"this kernel cannot have rank {rank(kernel)}; give rank {count + 2}")
    weight = xt.moveaxis(kernel, (-1, -2), (0, 1))
    strides = as_tuple(strides, count)
    dilations = as_tuple(dilation_rate, count)

    def convolve(x: Tensor) -> Tensor:
        groups = max(xt.shape(x)[1] // xt.shape(weight)[1], 1)
        return any_rank.conv(x, weight, None, strides, padding, dilations, groups)

    return on_channels_first(convolve, x, are_channels_last(data_format))


def _padding(padding: str) -> str:
    return choice("padding", padding, _PADDINGS)
