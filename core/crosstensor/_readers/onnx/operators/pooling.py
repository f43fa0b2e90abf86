"""Pooling."""

import math
from functools import reduce
from typing import Any

import numpy as np

import crosstensor as xt
from crosstensor import nn
from crosstensor._base.typing import Tensor
from crosstensor._graph.tensors import Ints, constant, dims, extreme, padded, rank
from crosstensor._readers.onnx.operators.table import operator
from crosstensor._readers.onnx.operators.windows import Window

_MAXIMA: dict[int, Any] = {1: nn.max_pool1d, 2: nn.max_pool2d, 3: nn.max_pool3d}
_MEANS: dict[int, Any] = {1: nn.avg_pool1d, 2: nn.avg_pool2d, 3: nn.avg_pool3d}


def _native_padding(window: Window) -> tuple[int, ...] | None:
    """Return the padding, if `xt.nn`'s pools can apply it themselves."""
    padding = window.even_padding()
    if padding is None or any(window.overhangs):
        return None
    return (
        padding if all([2 * p <= k for p, k in zip(padding, window.kernel, strict=True)]) else None
    )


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
    shape = dims(x)
    window = Window(shape[2:], kernel_shape, strides, dilations, pads, auto_pad, ceil_mode)
    if outputs == 1 and len(kernel_shape) in _MAXIMA and xt.dtype(x).kind == "float":
        padding = _native_padding(window)
        x = window.extend(x, -math.inf) if padding is None else x
        pool = _MAXIMA[len(kernel_shape)]
        return pool(x, window.kernel, window.strides, padding or 0, window.dilations)
    seen = xt.stack(window.taps(window.extend(x, extreme(x, highest=False))))
    best, size = xt.max(seen, axis=0), math.prod(shape[2:])
    if outputs == 1:
        return best
    pixels = np.arange(size).reshape(shape[2:], order="F" if storage_order else "C")
    places = constant(np.stack(window.taps(window.extend(pixels, -1)))[:, None, None], x)
    is_best = xt.logical_or(xt.equal(seen, best), xt.isnan(seen))
    first = xt.argmax(xt.logical_and(is_best, xt.greater_equal(places, 0)), axis=0, keepdims=True)
    found = xt.take_along_axis(xt.broadcast_to(places, dims(seen)), first, axis=0)
    planes = size * np.arange(shape[0] * shape[1]).reshape(*shape[:2], *[1] * len(kernel_shape))
    return best, xt.add(xt.squeeze(found, 0), constant(planes, x))


def _means(extended: Tensor, window: Window) -> Tensor:
    if len(window.kernel) in _MEANS and max(window.dilations) == 1:
        return _MEANS[len(window.kernel)](extended, window.kernel, window.strides)
    return xt.divide(reduce(xt.add, window.taps(extended)), math.prod(window.kernel))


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
    lengths = dims(x)[2:]
    window = Window(lengths, kernel_shape, strides, dilations, pads, auto_pad, ceil_mode)
    padding = _native_padding(window)
    if padding is not None and len(lengths) in _MEANS and max(window.dilations) == 1:
        pool = _MEANS[len(lengths)]
        return pool(x, window.kernel, window.strides, padding, False, bool(count_include_pad))
    counted = padded(np.ones((1, 1, *lengths)), window.pads, bool(count_include_pad))
    shares = _means(padded(counted, [(0, more) for more in window.overhangs]), window)
    return xt.divide(_means(window.extend(x, 0), window), constant(shares, x))


@operator("LpPool")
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
    window = Window(dims(x)[2:], kernel_shape, strides, dilations, pads, auto_pad, ceil_mode)
    means = _means(window.extend(xt.pow(xt.abs(x), p), 0), window)
    return xt.pow(xt.multiply(means, math.prod(kernel_shape)), 1 / p)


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
    window = Window(dims(x)[2:], kernel_shape, strides, None, pads)
    axes = zip(dims(x)[2:], window.strides, kernel_shape, window.pads, strict=True)
    shape = tuple(
        output_shape or (*dims(x)[:2], *[(n - 1) * s + k - sum(p) for n, s, k, p in axes])
    )
    flat = xt.zeros((math.prod(shape),), dtype=xt.dtype(x), like=x)
    return xt.reshape(xt.set_at(flat, xt.reshape(indices, (-1,)), xt.reshape(x, (-1,))), shape)
