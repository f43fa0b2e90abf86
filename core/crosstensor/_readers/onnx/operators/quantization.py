"""Linear quantisation to integers of 8 and 16 bits."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import crosstensor as xt
from crosstensor._base.typing import Tensor
from crosstensor._graph.graph import Operator
from crosstensor._graph.tensors import along, cast, dims, on_axis, rank
from crosstensor._readers.onnx.element_types import DTYPES
from crosstensor._readers.onnx.operators.convolution import convolve
from crosstensor._readers.onnx.operators.layers import by_channel
from crosstensor._readers.onnx.operators.table import OPERATORS, operator


def _spread(parameter: Tensor, x: Tensor, axis: int, block_size: int = 0) -> Tensor:
    """Shape a scale or a zero point, of a tensor, an axis or blocks, to broadcast with `x`."""
    if block_size:
        return along(xt.repeat(parameter, block_size, axis=axis), axis, slice(dims(x)[axis]))
    if math.prod(dims(parameter)) == 1:
        return xt.reshape(parameter, ())
    return on_axis(parameter, axis, rank(x)) if rank(parameter) == 1 else parameter


def _rounded(x: Tensor, zero: Tensor, dtype: xt.DType) -> Tensor:
    x = cast(xt.round(x), xt.float32)
    x = x if zero is None else xt.add(x, cast(zero, xt.float32))
    return xt.astype(xt.clip(x, xt.iinfo(dtype).min, xt.iinfo(dtype).max), dtype)


def _centred(x: Tensor, zero: Tensor, axis: int, block_size: int = 0) -> Tensor:
    x = cast(x, xt.int32)
    return x if zero is None else xt.subtract(x, _spread(cast(zero, xt.int32), x, axis, block_size))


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
    return _rounded(steps, None if zero is None else _spread(zero, x, axis, block_size), dtype)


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
    low, high = xt.minimum(xt.min(x), 0), xt.maximum(xt.max(x), 0)
    scale = xt.where(xt.equal(high, low), 1, xt.divide(xt.subtract(high, low), 255))
    zero = _rounded(xt.divide(xt.negative(low), scale), None, xt.uint8)
    return _rounded(_steps(x, scale), zero, xt.uint8), scale, zero


def _exactly(product: Callable[..., Tensor], a: Tensor, b: Tensor, terms: int) -> Tensor:
    """Apply a product to integers of 9 bits, through the kernels of float32, which are far faster.

    Those are exact up to 2**24, so `a` goes through them in digits whose sums stay below that.
    """
    bits = max(int(math.log2(2**24 / (255 * max(terms, 1)))), 1)
    floats, sign, rest = cast(b, xt.float32), xt.sign(a), xt.abs(a)
    total = None
    for shift in range(0, 8, bits):
        digit = xt.multiply(sign, xt.bitwise_and(xt.bitwise_right_shift(rest, shift), 2**bits - 1))
        part = cast(xt.round(product(cast(digit, xt.float32), floats)), xt.int32)
        total = part if total is None else xt.add(total, xt.multiply(part, 2**shift))
    return total


@operator("MatMulInteger")
def integer_matmul(a: Tensor, b: Tensor, a_zero: Tensor = None, b_zero: Tensor = None) -> Tensor:
    return _exactly(xt.matmul, _centred(a, a_zero, -2), _centred(b, b_zero, -1), dims(a)[-1])


def _integer_convolve(
    x: Tensor, w: Tensor, x_zero: Tensor = None, w_zero: Tensor = None, **window: Any
) -> Tensor:
    x, w = _centred(x, x_zero, 1), _centred(w, w_zero, 0)
    return _exactly(partial(convolve, **window), x, w, math.prod(dims(w)[1:]))


def _requantized(total: Tensor, scales: list[Tensor], zero: Tensor) -> Tensor:
    a, b, y = [cast(scale, xt.float32) for scale in scales]
    steps = xt.multiply(cast(total, xt.float32), xt.divide(xt.multiply(a, b), y))
    return _rounded(steps, zero, xt.dtype(zero))


@operator("QLinearMatMul")
def quantized_matmul(*inputs: Tensor) -> Tensor:
    a, a_scale, a_zero, b, b_scale, b_zero, scale, zero = inputs
    total = integer_matmul(a, b, a_zero, b_zero)
    return _requantized(total, [_spread(a_scale, a, -2), _spread(b_scale, b, -1), scale], zero)


def _quantized_convolve(*inputs: Tensor, **window: Any) -> Tensor:
    x, x_scale, x_zero, w, w_scale, w_zero, scale, zero, bias = (*inputs, None)[:9]
    total = by_channel(_integer_convolve(x, w, x_zero, w_zero, **window), bias)
    return _requantized(total, [x_scale, _spread(w_scale, total, 1), scale], zero)


OPERATORS["ConvInteger"] = Operator(_integer_convolve, OPERATORS["Conv"].parameters)
OPERATORS["QLinearConv"] = Operator(_quantized_convolve, OPERATORS["Conv"].parameters)
