"""Pooling."""

import math
from typing import Any

import numpy as np

import crosstensor as xt
from crosstensor._base.typing import Tensor
from crosstensor._functions.nn import any_rank
from crosstensor._functions.nn.windows import Padding, Rounding, Sizes
from crosstensor._functions.notation import formula
from crosstensor._graph.tensors import Ints, constant, dims, rank
from crosstensor._readers.onnx.operators.table import operator
from crosstensor._readers.onnx.operators.windows import read_padding, read_window


def _placement(
    strides: Ints | None, auto_pad: str, pads: Ints | None, dilations: Ints | None, ceil_mode: int
) -> tuple[Sizes, Padding, Sizes, Rounding]:
    """Return the arguments that follow the size of a pool's window."""
    rounding: Rounding = "ceil" if ceil_mode else "floor"
    return strides or 1, read_padding(auto_pad, pads), dilations or 1, rounding


@operator("MaxPool")
def max_pool(
    x: Tensor,
    *,
    kernel_shape: Ints,
    auto_pad: str,
    outputs: int,
    ceil_mode: int = 0,
    dilations: Ints | None = None,
    pads: Ints | None = None,
    storage_order: int = 0,
    strides: Ints | None = None,
) -> Any:
    placement = _placement(strides, auto_pad, pads, dilations, ceil_mode)
    maxima = any_rank.max_pool(x, kernel_shape, *placement)
    if outputs == 1:
        return maxima

    indices = any_rank.argmax_pool(x, kernel_shape, *placement)
    batch, channels, *lengths = dims(x)
    size = math.prod(lengths)
    if storage_order:
        column_major = np.arange(size).reshape(lengths, order="F").ravel()
        indices = xt.take(constant(column_major, x), indices, axis=0)
    # ONNX's indices count through the whole tensor, and not through one channel.
    starts = size * np.arange(batch * channels).reshape(batch, channels, *[1] * len(lengths))
    return maxima, xt.add(indices, constant(starts, x))


@operator("AveragePool")
def average_pool(
    x: Tensor,
    *,
    kernel_shape: Ints,
    auto_pad: str,
    ceil_mode: int = 0,
    count_include_pad: int = 0,
    dilations: Ints | None = None,
    pads: Ints | None = None,
    strides: Ints | None = None,
) -> Tensor:
    placement = _placement(strides, auto_pad, pads, dilations, ceil_mode)
    return any_rank.avg_pool(x, kernel_shape, *placement, bool(count_include_pad))


@operator("LpPool")
@formula
def lp_pool(
    x: Tensor,
    *,
    kernel_shape: Ints,
    auto_pad: str,
    p: int,
    ceil_mode: int = 0,
    dilations: Ints | None = None,
    pads: Ints | None = None,
    strides: Ints | None = None,
) -> Tensor:
    placement = _placement(strides, auto_pad, pads, dilations, ceil_mode)
    return any_rank.sum_pool(abs(x) ** p, kernel_shape, *placement) ** (1 / p)


@operator("GlobalAveragePool")
def global_average_pool(x: Tensor) -> Tensor:
    return xt.mean(x, axis=tuple(range(2, rank(x))), keepdims=True)


@operator("GlobalMaxPool")
def global_max_pool(x: Tensor) -> Tensor:
    return xt.max(x, axis=tuple(range(2, rank(x))), keepdims=True)


@operator("GlobalLpPool")
def global_lp_pool(x: Tensor, *, p: int) -> Tensor:
    return xt.linalg.vector_norm(x, axis=tuple(range(2, rank(x))), keepdims=True, ord=p)


@operator("MaxUnpool", static="output_shape")
def unpool(
    x: Tensor,
    indices: Tensor,
    output_shape: Ints | None = None,
    *,
    kernel_shape: Ints,
    pads: Ints | None = None,
    strides: Ints | None = None,
) -> Tensor:
    batch, channels, *steps = dims(x)
    window = read_window(steps, kernel_shape, strides, None, pads)
    shape = tuple(output_shape or (batch, channels, *window.span(steps)))
    zeros = xt.zeros((math.prod(shape),), dtype=xt.dtype(x), like=x)
    flat = xt.set_at(zeros, xt.reshape(indices, (-1,)), xt.reshape(x, (-1,)))
    return xt.reshape(flat, shape)
