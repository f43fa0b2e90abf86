"""Linear quantisation to integers of 8 and 16 bits."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import crosstensor as xt
from crosstensor._base.typing import Tensor
from crosstensor._functions.notation import formula
from crosstensor._graph.graph import Operator
from crosstensor._graph.tensors import along, cast, dims, on_axis, rank
from crosstensor._readers.onnx.element_types import DTYPES
from crosstensor._readers.onnx.operators.convolution import convolve
from crosstensor._readers.onnx.operators.table import OPERATORS, operator


def _spread(parameter: Tensor, x: Tensor, axis: int, block_size: int = 0) -> Tensor:
    """Shape a scale or a zero point, of a tensor, an axis or blocks, to broadcast with `x`."""
    if block_size:
        return along(xt.repeat(parameter, block_size, axis=axis), axis, slice(dims(x)[axis]))
    if math.prod(dims(parameter)) == 1:
        return xt.reshape(parameter, ())
    return on_axis(parameter, axis, rank(x)) if rank(parameter) == 1 else parameter


def _rounded(steps: Tensor, zero: Tensor, dtype: xt.DType) -> Tensor:
    """Round a number of steps, count it from the zero point, and saturate it in a dtype."""
    levels = cast(xt.round(steps), xt.float32)
    if zero is not None:
        levels = xt.add(levels, cast(zero, xt.float32))
    # An int64 stands for a narrower dtype, to which the graph clips. A float at its end would wrap.
    bounds = xt.iinfo(xt.int32 if dtype is xt.int64 else dtype)
    return cast(xt.clip(levels, bounds.min, bounds.max), dtype)


def _centred(x: Tensor, zero: Tensor, axis: int, block_size: int = 0) -> Tensor:
    """Return the steps from the zero point, in int32."""
    x = cast(x, xt.int32)
    if zero is None:
        return x
    return xt.subtract(x, _spread(cast(zero, xt.int32), x, axis, block_size))


@operator("QuantizeLinear")
def quantize(
    x: Tensor,
    scale: Tensor,
    zero: Tensor = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: xt.DType | None = None,
    precision: int = 0,
    saturate: int = 1,
) -> Tensor:
    dtype = output_dtype or (xt.uint8 if zero is None else xt.dtype(zero))
    working = DTYPES.get(precision, xt.dtype(scale))
    steps = _steps(cast(x, working), _spread(cast(scale, working), x, axis, block_size))
    if zero is not None:
        zero = _spread(zero, x, axis, block_size)
    return _rounded(steps, zero, dtype)


@operator("DequantizeLinear")
def dequantize(
    x: Tensor,
    scale: Tensor,
    zero: Tensor = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: xt.DType | None = None,
) -> Tensor:
    steps = cast(_centred(x, zero, axis, block_size), xt.float32)
    y = xt.multiply(steps, _spread(cast(scale, xt.float32), x, axis, block_size))
    return cast(y, output_dtype or xt.dtype(scale))


def _steps(x: Tensor, scale: Tensor) -> Tensor:
    """Divide exactly. JAX multiplies by the reciprocal of a divisor that it has to broadcast."""
    return xt.divide(x, xt.broadcast_to(scale, dims(x)))


@operator("DynamicQuantizeLinear")
def quantize_by_range(x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    scale, steps_below_zero = _scale_for_bytes(x)
    zero = _rounded(steps_below_zero, None, xt.uint8)
    return _rounded(_steps(x, scale), zero, xt.uint8), scale, zero


@formula
def _scale_for_bytes(x: Tensor) -> tuple[Tensor, Tensor]:
    """Return the step of which 255 cover `x` and zero, and how many of them lie below zero."""
    low = xt.minimum(xt.min(x), 0)
    high = xt.maximum(xt.max(x), 0)
    scale = xt.where(high == low, 1, (high - low) / 255)
    return scale, -low / scale


def _exactly(product: Callable[..., Tensor], a: Tensor, b: Tensor, terms: int) -> Tensor:
    """Apply a product to integers of 9 bits, through the kernels of float32, which are far faster.

    Those are exact up to 2**24, so `a` goes through them in digits whose sums stay below that.
    """
    largest_digit = 2**24 / (255 * max(terms, 1))
    bits = max(int(math.log2(largest_digit)), 1)
    shifts = range(0, 8, bits)
    floats = cast(b, xt.float32)
    total = None
    for shift, digit in zip(shifts, _digits(a, shifts, bits), strict=True):
        part = cast(xt.round(product(cast(digit, xt.float32), floats)), xt.int32)
        if shift:
            part = xt.multiply(part, 2**shift)
        total = part if total is None else xt.add(total, part)
    return total


@formula
def _digits(x: Tensor, shifts: range, bits: int) -> list[Tensor]:
    """Cut integers into digits of some bits, each with the sign of its integer."""
    sign = xt.sign(x)
    size = abs(x)
    return [sign * (xt.bitwise_right_shift(size, shift) & (2**bits - 1)) for shift in shifts]


@operator("MatMulInteger")
def integer_matmul(a: Tensor, b: Tensor, a_zero: Tensor = None, b_zero: Tensor = None) -> Tensor:
    return _exactly(xt.matmul, _centred(a, a_zero, -2), _centred(b, b_zero, -1), dims(a)[-1])


def _integer_convolve(
    x: Tensor, w: Tensor, x_zero: Tensor = None, w_zero: Tensor = None, **window: Any
) -> Tensor:
    x = _centred(x, x_zero, 1)
    w = _centred(w, w_zero, 0)
    return _exactly(partial(convolve, **window), x, w, math.prod(dims(w)[1:]))


def _requantized(
    total: Tensor, a_scale: Tensor, b_scale: Tensor, scale: Tensor, zero: Tensor
) -> Tensor:
    """Quantise the product of two quantised tensors with a scale and a zero point of its own."""
    floats = [cast(each, xt.float32) for each in (total, a_scale, b_scale, scale)]
    return _rounded(_rescaled(*floats), zero, xt.dtype(zero))


@formula
def _rescaled(total: Tensor, a_scale: Tensor, b_scale: Tensor, scale: Tensor) -> Tensor:
    return total * (a_scale * b_scale / scale)


@operator("QLinearMatMul")
def quantized_matmul(
    a: Tensor,
    a_scale: Tensor,
    a_zero: Tensor,
    b: Tensor,
    b_scale: Tensor,
    b_zero: Tensor,
    scale: Tensor,
    zero: Tensor,
) -> Tensor:
    total = integer_matmul(a, b, a_zero, b_zero)
    return _requantized(total, _spread(a_scale, a, -2), _spread(b_scale, b, -1), scale, zero)


def _quantized_convolve(
    x: Tensor,
    x_scale: Tensor,
    x_zero: Tensor,
    w: Tensor,
    w_scale: Tensor,
    w_zero: Tensor,
    scale: Tensor,
    zero: Tensor,
    bias: Tensor = None,
    **window: Any,
) -> Tensor:
    total = _integer_convolve(x, w, x_zero, w_zero, **window)
    if bias is not None:
        total = xt.add(total, on_axis(bias, 1, rank(total)))
    return _requantized(total, x_scale, _spread(w_scale, total, 1), scale, zero)


OPERATORS["ConvInteger"] = Operator(_integer_convolve, OPERATORS["Conv"].parameters)
OPERATORS["QLinearConv"] = Operator(_quantized_convolve, OPERATORS["Conv"].parameters)
