"""Convolutions."""

from crosstensor._base.typing import Tensor
from crosstensor._functions.nn import any_rank
from crosstensor._graph.tensors import Ints, dims
from crosstensor._readers.onnx.operators.table import operator
from crosstensor._readers.onnx.operators.windows import read_padding, read_pads, read_window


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
    padding = read_padding(auto_pad, pads)
    return any_rank.conv(x, weight, bias, strides or 1, padding, dilations or 1, group)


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
    window = read_window(lengths, dims(weight)[2:], strides, dilations, pads)
    added = output_padding or [0] * len(lengths)
    wanted = None
    if output_shape:  # It may begin with the batch and the channels.
        wanted = output_shape[-len(lengths) :]
    elif auto_pad.startswith("SAME"):
        wanted = [length * window.stride[axis] for axis, length in enumerate(lengths)]

    cut = []
    for axis, uncut in enumerate(window.unpadded().span(lengths)):
        before, after = window.padding[axis]
        if wanted is not None:
            before, after = _shared_out(uncut + added[axis] - wanted[axis], auto_pad)
        cut.append((before, after - added[axis]))
    return any_rank.conv_transpose(x, weight, bias, window.stride, cut, 0, group, window.dilation)


def _shared_out(excess: int, auto_pad: str) -> tuple[int, int]:
    """Share what a result has too much between the ends of its axis. What it lacks goes last."""
    if excess <= 0:
        return 0, excess
    half = excess // 2
    return (half, excess - half) if auto_pad == "SAME_UPPER" else (excess - half, half)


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
    padding = read_pads(pads) or 0
    return any_rank.fold(x, image_shape, block_shape, strides or 1, padding, dilations or 1)
