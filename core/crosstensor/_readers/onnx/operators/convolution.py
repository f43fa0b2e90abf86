"""Convolutions."""

import math
from typing import Any

import numpy as np

import crosstensor as xt
from crosstensor import nn
from crosstensor._base.typing import Tensor
from crosstensor._graph.tensors import Ints, along, constant, dims, padded
from crosstensor._readers.onnx.operators.layers import by_channel
from crosstensor._readers.onnx.operators.table import operator
from crosstensor._readers.onnx.operators.windows import Window, halves

_CONVOLUTIONS: dict[int, Any] = {1: nn.conv1d, 2: nn.conv2d, 3: nn.conv3d}


@operator("Conv")
def convolve(
    x: Tensor,
    weight: Tensor,
    bias: Tensor = None,
    *,
    auto_pad: str = "NOTSET",
    dilations: Ints | None = None,
    group: int = 1,
    kernel_shape: Ints | None = None,
    pads: Ints | None = None,
    strides: Ints | None = None,
) -> Tensor:
    window = Window(dims(x)[2:], dims(weight)[2:], strides, dilations, pads, auto_pad)
    if len(window.kernel) not in _CONVOLUTIONS:
        raise xt.UnsupportedError("xt convolves over one, two or three axes; export it otherwise")
    padding = window.even_padding()
    x = window.extend(x, 0) if padding is None else x
    kernel = _CONVOLUTIONS[len(window.kernel)]
    return kernel(x, weight, bias, window.strides, padding or 0, window.dilations, group)


@operator("ConvTranspose")
def convolve_transposed(
    x: Tensor,
    weight: Tensor,
    bias: Tensor = None,
    *,
    auto_pad: str,
    group: int,
    dilations: Ints | None = None,
    kernel_shape: Ints | None = None,
    output_padding: Ints | None = None,
    output_shape: Ints | None = None,
    pads: Ints | None = None,
    strides: Ints | None = None,
) -> Tensor:
    lengths = dims(x)[2:]
    window, widths = Window(lengths, dims(weight)[2:], strides, dilations, pads), []
    for i, (n, stride) in enumerate(zip(lengths, window.strides, strict=True)):
        more, (low, high) = output_padding[i] if output_padding else 0, window.pads[i]
        if output_shape or auto_pad.startswith("SAME"):
            wanted = output_shape[i - len(lengths)] if output_shape else n * stride
            total = (n - 1) * stride + window.spans[i] + more - wanted
            low, high = halves(total, auto_pad) if total > 0 else (0, total)
        widths.append((-low, more - high))
    return by_channel(padded(_spread(x, weight, window, group), widths), bias)


def _spread(x: Tensor, weight: Tensor, window: Window, group: int) -> Tensor:
    """Return the transposed convolution with nothing cropped."""
    strides, dilations = window.strides, window.dilations
    if len(strides) == 2:
        return nn.conv_transpose2d(x, weight, None, strides, groups=group, dilation=dilations)
    if len(strides) == 1:
        x, weight = xt.expand_dims(x, 2), xt.expand_dims(weight, 2)
        y = nn.conv_transpose2d(x, weight, None, (1, *strides), 0, 0, group, (1, *dilations))
        return xt.squeeze(y, 2)
    for axis, stride in enumerate(strides, 2):
        shape = dims(x)
        x = xt.stack([x, *[xt.zeros_like(x)] * (stride - 1)], axis=axis + 1)
        x = xt.reshape(x, (*shape[:axis], shape[axis] * stride, *shape[axis + 1 :]))
        x = along(x, axis, slice((shape[axis] - 1) * stride + 1))
    inputs, outputs = dims(weight)[:2]
    weight = xt.swapaxes(xt.reshape(weight, (group, inputs // group, outputs, -1)), 1, 2)
    weight = xt.reshape(xt.flip(weight, axis=3), (group * outputs, inputs // group, *window.kernel))
    pads = [span - 1 for span in window.spans] * 2
    return convolve(x, weight, dilations=dilations, group=group, pads=pads)


@operator("Col2Im", static="image_shape block_shape")
def fold(
    x: Tensor,
    image_shape: Ints,
    block_shape: Ints,
    *,
    dilations: Ints | None = None,
    pads: Ints | None = None,
    strides: Ints | None = None,
) -> Tensor:
    window, size = (
        Window(image_shape, block_shape, strides, dilations, pads),
        math.prod(image_shape),
    )
    # What falls on the padding is added to one more pixel, which is then dropped.
    pixels = window.extend(np.arange(size).reshape(image_shape), size)
    targets = constant(np.stack(window.taps(pixels)).reshape(-1), x)
    batch, channels = dims(x)[0], dims(x)[1] // math.prod(block_shape)
    columns = xt.matrix_transpose(xt.reshape(x, (batch * channels, dims(targets)[0])))
    image = along(xt.segment_sum(columns, targets, size + 1), 0, slice(size))
    return xt.reshape(xt.matrix_transpose(image), (batch, channels, *image_shape))
