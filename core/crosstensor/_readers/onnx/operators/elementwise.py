"""Arithmetic, logic and casts."""

import math
from collections.abc import Callable
from functools import reduce

import numpy as np

import crosstensor as xt
from crosstensor._base.typing import Tensor
from crosstensor._functions.notation import formula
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


def is_float(x: Tensor) -> bool:
    return xt.dtype(x).kind in ("float", "complex")


def _folded(function: Callable[[Tensor, Tensor], Tensor]) -> Callable[..., Tensor]:
    """Extend a function of two tensors to any number."""
    return lambda *xs: reduce(function, xs)


arithmetic(Abs=xt.abs, Neg=xt.negative, Add=xt.add, Sub=xt.subtract, Mul=xt.multiply)
arithmetic(BitwiseNot=xt.bitwise_invert)
plain(Sign=xt.sign, Ceil=xt.ceil, Floor=xt.floor, Round=xt.round)
plain(Reciprocal=xt.reciprocal, Sqrt=xt.sqrt)
plain(Exp=xt.exp, Expm1=xt.expm1, Log=xt.log, Log1p=xt.log1p)
plain(Sin=xt.sin, Cos=xt.cos, Tan=xt.tan, Asin=xt.asin, Acos=xt.acos, Atan=xt.atan)
plain(Sinh=xt.sinh, Cosh=xt.cosh, Tanh=xt.tanh, Asinh=xt.asinh, Acosh=xt.acosh, Atanh=xt.atanh)
plain(Equal=xt.equal, Less=xt.less, Greater=xt.greater, IsNaN=xt.isnan, Where=xt.where)
plain(LessOrEqual=xt.less_equal, GreaterOrEqual=xt.greater_equal)
plain(And=xt.logical_and, Or=xt.logical_or, Xor=xt.logical_xor, Not=xt.logical_not)
plain(BitwiseAnd=xt.bitwise_and, BitwiseOr=xt.bitwise_or, BitwiseXor=xt.bitwise_xor)
plain(Max=_folded(xt.maximum), Min=_folded(xt.minimum), Sum=_folded(xt.add))
operator(f"{OWN_DOMAIN}.StopGradient")(xt.stop_gradient)


@operator("Identity")
def identity(x: Tensor) -> Tensor:
    return x


@operator("Erf")
def error_function(x: Tensor) -> Tensor:
    return cast_like(xt.erf(x), x)


@operator("Mean")
def mean(*xs: Tensor) -> Tensor:
    total = reduce(xt.add, xs)
    return xt.divide(total, len(xs))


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
    array = on_host(x)  # Only the host can read the bits of a float.
    if source.bits != to.bits:  # The source stands for a dtype that its backend lacks.
        if source.kind not in ("int", "uint"):
            raise xt.ConversionError(
                f"{source.name} does not have the {to.bits} bits of the float that it stands for; "
                "use a backend that has that dtype"
            )
        array = array.astype(f"uint{to.bits}")
    return beside(array.view(to.dtype), x)


@operator("Div")
def divide(a: Tensor, b: Tensor, *, apply: Apply = unchecked) -> Tensor:
    if is_float(a):
        return xt.divide(a, b)
    _check_divisor(b)
    # ONNX rounds towards zero. Without its remainder, the dividend needs no rounding.
    multiple = xt.subtract(a, _truncated_remainder(a, b))
    return apply(xt.floor_divide, multiple, b)


@operator("Mod")
def modulo(a: Tensor, b: Tensor, *, fmod: int = 0) -> Tensor:
    if not is_float(a):
        _check_divisor(b)
    return _truncated_remainder(a, b) if fmod else xt.remainder(a, b)


def _check_divisor(divisor: Tensor) -> None:
    error = ZeroDivisionError("an integer is divided by zero; check the model's inputs")
    refuse_if(xt.equal(divisor, 0), error)


@formula
def _truncated_remainder(a: Tensor, b: Tensor) -> Tensor:
    """Return the remainder that has the sign of the dividend, as in C."""
    if is_float(a):
        return xt.copysign(abs(a) % abs(b), a)
    rest = a % b
    signs_differ = (a < 0) != (b < 0)
    return xt.where((rest != 0) & signs_differ, rest - b, rest)


@operator("Pow")
def power(x: Tensor, y: Tensor, *, apply: Apply = unchecked) -> Tensor:
    if is_float(x) and xt.dtype(x) is xt.dtype(y):
        return xt.pow(x, y)
    if is_float(x):
        base = widened(x)  # Half precision would round the exponent.
        result = xt.pow(base, cast_like(y, base))
        if not is_float(y) and xt.dtype(y).bits >= 32:
            result = _with_sign_of_odd_powers(result, base, y)
        return cast_like(result, x)
    if is_float(y):
        return through_floats(xt.pow, x, y)
    exponent, is_fraction = _whole_power(x, y)
    return xt.where(is_fraction, 0, cast_like(apply(xt.pow, x, exponent), x))


@formula
def _with_sign_of_odd_powers(result: Tensor, base: Tensor, exponent: Tensor) -> Tensor:
    """A large odd integer becomes an even float, which loses the sign of the base."""
    is_lost = (exponent % 2 == 1) & (xt.signbit(base) != xt.signbit(result))
    return xt.where(is_lost, -result, result)


@formula
def _whole_power(base: Tensor, exponent: Tensor) -> tuple[Tensor, Tensor]:
    """Return an exponent that is not negative, and where the power is a fraction instead.

    A negative power of 1 or -1 depends only on whether it is odd. Any other is cut to 0.
    """
    is_negative = exponent < 0
    return xt.where(is_negative, exponent % 2, exponent), is_negative & (abs(base) != 1)


@operator("BitShift")
def shift(x: Tensor, y: Tensor, *, direction: str, apply: Apply = unchecked) -> Tensor:
    dtype = xt.dtype(x)
    places, fits = _bounded_shift(y, dtype.bits)
    goes_left = chosen("direction", direction, {"LEFT": True, "RIGHT": False})
    if goes_left:
        # A long shift takes two steps, so that `apply` sees every bit that it pushes out.
        shifted = apply(xt.bitwise_left_shift, x, places)
        last_step = cast_like(xt.logical_not(fits), x)
        return apply(xt.bitwise_left_shift, shifted, last_step)
    shifted = xt.bitwise_right_shift(x, places)
    is_signed = xt.iinfo(dtype).min < 0
    return shifted if is_signed else xt.where(fits, shifted, 0)


@formula
def _bounded_shift(places: Tensor, bits: int) -> tuple[Tensor, Tensor]:
    """Replace each shift that a dtype has no room for by its longest. Also tell which ones fit."""
    fits = (places >= 0) & (places < bits)
    return xt.where(fits, places, bits - 1), fits


@operator("IsInf")
def is_infinite(x: Tensor, *, detect_negative: int = 1, detect_positive: int = 1) -> Tensor:
    if detect_negative and detect_positive:
        return xt.isinf(x)
    if detect_negative or detect_positive:
        return xt.equal(x, math.inf if detect_positive else -math.inf)
    return constant(np.zeros(dims(x), bool), x)


@operator("Clip")
def clip(x: Tensor, min: Tensor = None, max: Tensor = None, *, follows_torch: bool) -> Tensor:
    if is_float(x) and not follows_torch:  # An absent bound is the end of the finite numbers.
        largest = float(xt.finfo(xt.dtype(x)).max)
        min = -largest if min is None else min
        max = largest if max is None else max
    # Where the bounds cross, the upper one counts.
    if min is not None:
        lowest = _bound(min)
        is_below = xt.less(x, lowest)
        x = xt.where(is_below, lowest, x)
    if max is not None:
        highest = _bound(max)
        is_above = xt.greater(x, highest)
        x = xt.where(is_above, highest, x)
    return x


def _bound(bound: Tensor) -> Tensor:
    """Drop the axis of length 1 that exporters often give a bound."""
    return xt.reshape(bound, ()) if xt.is_tensor(bound) and dims(bound) == (1,) else bound
