"""Arithmetic, logic, casts and activations."""

import math
from collections.abc import Callable
from functools import reduce

import numpy as np

import crosstensor as xt
from crosstensor import nn
from crosstensor._base.typing import Tensor
from crosstensor._functions import formulas
from crosstensor._graph.places import beside, is_host, nearest
from crosstensor._graph.tensors import (
    cast_like,
    chosen,
    constant,
    dims,
    on_host,
    refuse_if,
    through_floats,
    widened,
)
from crosstensor._readers.onnx.operators.table import (
    OWN_DOMAIN,
    Apply,
    arithmetic,
    operator,
    plain,
    unchecked,
)


def _folded(function: Callable[[Tensor, Tensor], Tensor]) -> Callable[..., Tensor]:
    return lambda *xs: reduce(function, xs)


def _is_float(x: Tensor) -> bool:
    return xt.dtype(x).kind in ("float", "complex")


arithmetic(Abs=xt.abs, Neg=xt.negative, Add=xt.add, Sub=xt.subtract, Mul=xt.multiply)
arithmetic(BitwiseNot=xt.bitwise_invert)
plain(Sign=xt.sign, Ceil=xt.ceil, Floor=xt.floor, Round=xt.round)
plain(Reciprocal=xt.reciprocal, Sqrt=xt.sqrt)
plain(Exp=xt.exp, Expm1=xt.expm1, Log=xt.log, Log1p=xt.log1p, Erf=lambda x: cast_like(xt.erf(x), x))
plain(Sin=xt.sin, Cos=xt.cos, Tan=xt.tan, Asin=xt.asin, Acos=xt.acos, Atan=xt.atan)
plain(Sinh=xt.sinh, Cosh=xt.cosh, Tanh=xt.tanh, Asinh=xt.asinh, Acosh=xt.acosh, Atanh=xt.atanh)
plain(Equal=xt.equal, Less=xt.less, Greater=xt.greater, IsNaN=xt.isnan, Where=xt.where)
plain(LessOrEqual=xt.less_equal, GreaterOrEqual=xt.greater_equal, Identity=lambda x: x)
plain(And=xt.logical_and, Or=xt.logical_or, Xor=xt.logical_xor, Not=xt.logical_not)
plain(BitwiseAnd=xt.bitwise_and, BitwiseOr=xt.bitwise_or, BitwiseXor=xt.bitwise_xor)
plain(Max=_folded(xt.maximum), Min=_folded(xt.minimum), Sum=_folded(xt.add), Sigmoid=nn.sigmoid)
plain(Mean=lambda *xs: xt.divide(reduce(xt.add, xs), len(xs)))
operator(f"{OWN_DOMAIN}.StopGradient")(xt.stop_gradient)


@operator("Cast")
def cast_to(
    x: Tensor, *, to: xt.DType, saturate: int = 1, round_mode: str = "up", apply: Apply = unchecked
) -> Tensor:
    # `saturate` and `round_mode` concern floats of 8 bits.
    return x if xt.dtype(x) is to else apply(xt.astype, x, nearest(to, x), copy=False)


@operator("CastLike", described="like")
def cast_as(
    x: Tensor, like: Tensor, *, saturate: int = 1, round_mode: str = "up", apply: Apply = unchecked
) -> Tensor:
    dtype = xt.dtype(like)
    if apply is not unchecked and is_host(x) and nearest(xt.int64, like) is dtype:
        dtype = xt.int64  # That may be what `like` stands for, and the host has it.
    return cast_to(x, to=dtype, apply=apply)


@operator("BitCast")
def bit_cast(x: Tensor, *, to: xt.DType) -> Tensor:
    source = xt.dtype(x)
    if source is to or {source.kind, to.kind} <= {"bool", "int", "uint"}:
        return xt.astype(x, to)
    # Only the host can read the bits of a float.
    return beside(on_host(x).view(to.dtype), x)


@operator("Div")
def divide(a: Tensor, b: Tensor, *, apply: Apply = unchecked) -> Tensor:
    if _is_float(a):
        return xt.divide(a, b)
    _check_divisor(b)
    return apply(xt.floor_divide, xt.subtract(a, _truncated_remainder(a, b)), b)


@operator("Mod")
def modulo(a: Tensor, b: Tensor, *, fmod: int = 0) -> Tensor:
    if not _is_float(a):
        _check_divisor(b)
    return _truncated_remainder(a, b) if fmod else xt.remainder(a, b)


def _check_divisor(divisor: Tensor) -> None:
    error = ZeroDivisionError("an integer is divided by zero; check the model's inputs")
    refuse_if(xt.equal(divisor, 0), error)


def _truncated_remainder(a: Tensor, b: Tensor) -> Tensor:
    if _is_float(a):
        return xt.copysign(xt.remainder(xt.abs(a), xt.abs(b)), a)
    rest = xt.remainder(a, b)
    differs = xt.logical_and(xt.not_equal(rest, 0), xt.logical_xor(xt.less(a, 0), xt.less(b, 0)))
    return xt.where(differs, xt.subtract(rest, b), rest)


@operator("Pow")
def power(x: Tensor, y: Tensor, *, apply: Apply = unchecked) -> Tensor:
    if _is_float(x) and xt.dtype(x) is xt.dtype(y):
        return xt.pow(x, y)
    if _is_float(x):
        base = widened(x)  # Half precision would round the exponent.
        result = xt.pow(base, cast_like(y, base))
        if not _is_float(y) and xt.dtype(y).bits >= 32:
            # A large odd integer becomes an even float, which loses the sign of the base.
            is_odd = xt.equal(xt.remainder(y, 2), 1)
            is_lost = xt.logical_and(is_odd, xt.not_equal(xt.signbit(base), xt.signbit(result)))
            result = xt.where(is_lost, xt.negative(result), result)
        return cast_like(result, x)
    if _is_float(y):
        return through_floats(xt.pow, x, y)
    # A negative power is a fraction and is cut to 0, unless its base is 1 or -1.
    is_negative = xt.less(y, 0)
    exponent = xt.where(is_negative, xt.remainder(y, 2), y)
    is_fraction = xt.logical_and(is_negative, xt.not_equal(xt.abs(x), 1))
    return xt.where(is_fraction, 0, cast_like(apply(xt.pow, x, exponent), x))


@operator("BitShift")
def shift(x: Tensor, y: Tensor, *, direction: str, apply: Apply = unchecked) -> Tensor:
    dtype = xt.dtype(x)
    fits = xt.logical_and(xt.greater_equal(y, 0), xt.less(y, dtype.bits))
    if chosen("direction", direction, {"LEFT": True, "RIGHT": False}):
        # A long shift takes two steps, so that `apply` sees every bit that it pushes out.
        shifted = apply(xt.bitwise_left_shift, x, xt.where(fits, y, dtype.bits - 1))
        return apply(xt.bitwise_left_shift, shifted, cast_like(xt.logical_not(fits), x))
    shifted = xt.bitwise_right_shift(x, xt.where(fits, y, dtype.bits - 1))
    return shifted if xt.iinfo(dtype).min < 0 else xt.where(fits, shifted, 0)


@operator("IsInf")
def is_infinite(x: Tensor, *, detect_negative: int = 1, detect_positive: int = 1) -> Tensor:
    if detect_negative and detect_positive:
        return xt.isinf(x)
    if detect_negative or detect_positive:
        return xt.equal(x, math.inf if detect_positive else -math.inf)
    return constant(np.zeros(dims(x), bool), x)


@operator("Clip")
def clip(x: Tensor, min: Tensor = None, max: Tensor = None, *, follows_torch: bool) -> Tensor:
    if _is_float(x) and not follows_torch:  # An absent bound is the end of the finite numbers.
        largest = float(xt.finfo(xt.dtype(x)).max)
        min = -largest if min is None else min
        max = largest if max is None else max
    # Where the bounds cross, the upper one counts.
    if min is not None:
        x = xt.where(xt.less(x, _bound(min)), _bound(min), x)
    if max is not None:
        x = xt.where(xt.greater(x, _bound(max)), _bound(max), x)
    return x


def _bound(bound: Tensor) -> Tensor:
    """Drop the axis of length 1 that exporters often give a bound."""
    return xt.reshape(bound, ()) if xt.is_tensor(bound) and dims(bound) == (1,) else bound


@operator("Relu")
def relu(x: Tensor) -> Tensor:
    return nn.relu(x) if _is_float(x) else xt.maximum(x, 0)


@operator("LeakyRelu")
def leaky_relu(x: Tensor, *, alpha: float = 0.01) -> Tensor:
    return nn.leaky_relu(x, alpha)


@operator("PRelu")
def parametric_relu(x: Tensor, slope: Tensor, *, apply: Apply = unchecked) -> Tensor:
    is_positive = xt.greater(x, 0)
    rest = x if _is_float(x) else xt.minimum(x, 0)
    return xt.where(is_positive, x, apply(xt.multiply, rest, slope))


@operator("ThresholdedRelu")
def thresholded_relu(x: Tensor, *, alpha: float = 1.0) -> Tensor:
    return xt.where(xt.greater(x, alpha), x, 0)


@operator("Elu")
def elu(x: Tensor, *, alpha: float = 1.0) -> Tensor:
    return nn.elu(x, alpha)


@operator("Selu")
def selu(x: Tensor, *, alpha: float, gamma: float) -> Tensor:
    return xt.multiply(nn.elu(x, alpha), gamma)


@operator("Celu")
def celu(x: Tensor, *, alpha: float) -> Tensor:
    is_positive = xt.greater(x, 0)
    # An exponential that overflowed where it is not used would still put NaN in the gradient.
    exponent = xt.divide(xt.where(is_positive, 0, widened(x)), alpha)
    curve = cast_like(xt.multiply(xt.expm1(exponent), alpha), x)
    return xt.where(is_positive, x, curve)


@operator("Gelu")
def gelu(x: Tensor, *, approximate: str = "none") -> Tensor:
    return nn.gelu(x, approximate)


@operator("Swish")
def swish(x: Tensor, *, alpha: float = 1.0) -> Tensor:
    return nn.silu(x) if alpha == 1 else xt.multiply(x, nn.sigmoid(xt.multiply(x, alpha)))


@operator("HardSigmoid")
def hard_sigmoid(x: Tensor, *, alpha: float = 0.2, beta: float = 0.5) -> Tensor:
    return formulas.hard_sigmoid(x, alpha, beta)


@operator("HardSwish")
def hard_swish(x: Tensor) -> Tensor:
    return xt.multiply(x, hard_sigmoid(x, alpha=1 / 6))


@operator("Softplus")
def softplus(x: Tensor) -> Tensor:
    return nn.softplus(x, threshold=40.0)  # Beyond it, float64 cannot tell the result from x.


@operator("Softsign")
def softsign(x: Tensor) -> Tensor:
    return formulas.softsign(x)


@operator("Mish")
def mish(x: Tensor) -> Tensor:
    return xt.multiply(x, xt.tanh(softplus(x)))


@operator("Shrink")
def shrink(x: Tensor, *, bias: float, lambd: float) -> Tensor:
    above = xt.where(xt.greater(x, lambd), xt.subtract(x, bias), 0)
    return cast_like(xt.where(xt.less(x, -lambd), xt.add(x, bias), above), x)
