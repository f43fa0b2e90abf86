"""Draws of real numbers."""

from __future__ import annotations

import math

from crosstensor._base.typing import DTypeLike, Tensor, TensorT
from crosstensor._calls.call import Call, Plan
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.operands import TENSOR, Operand
from crosstensor._calls.signatures import SHAPES
from crosstensor._functions.random import stream
from crosstensor._functions.random.drawing import Drawing, ShapeLike
from crosstensor._kernels import terms as t
from crosstensor._kernels.formulas.special import in_doubles
from crosstensor._kernels.terms import Term
from crosstensor._runtime.wrappers import rewrapping

_FLOAT = frozenset({"float"})


@rewrapping
def uniform(
    key: Tensor,
    shape: ShapeLike = (),
    dtype: DTypeLike = None,
    minval: Tensor | float = 0.0,
    maxval: Tensor | float = 1.0,
) -> Tensor:
    """Draw numbers from `minval` up to `maxval`, which is left out.

    Args:
        key: A key, which gives the same numbers each time.
        shape: The shape of the result.
        dtype: A floating dtype, by default float32.
        minval: A number, or a tensor that broadcasts to `shape`.
        maxval: The same.

    >>> xt.random.uniform(xt.random.key(0), (3,))
    array([0.947667  , 0.9785799 , 0.33229148], dtype=float32)
    """
    draw = Drawing("uniform", key, minval, maxval)
    dtype = draw.dtype(dtype, _FLOAT)
    if type(minval) is float and type(maxval) is float and minval == 0 and maxval == 1:
        return draw.result(draw.standard("unit", draw.shape(shape), dtype))
    low = draw.parameter(minval, dtype)
    high = draw.parameter(maxval, dtype)
    unit = draw.standard("unit", draw.shape(shape, low, high), dtype)
    return draw.result(_bounded("uniform", (unit, low, high)))


@rewrapping
def normal(key: TensorT, shape: ShapeLike = (), dtype: DTypeLike = None) -> TensorT:
    """Draw normal numbers, with a mean of 0 and a variance of 1.

    >>> xt.random.normal(xt.random.key(0), (3,)).round(4)
    array([ 1.6226,  2.0253, -0.4336], dtype=float32)
    """
    return _plain("normal", key, shape, dtype)


@rewrapping
def truncated_normal(
    key: Tensor,
    lower: Tensor | float,
    upper: Tensor | float,
    shape: ShapeLike | None = None,
    dtype: DTypeLike = None,
) -> Tensor:
    """Draw normal numbers that lie between two bounds. By default the bounds give the shape.

    >>> xt.random.truncated_normal(xt.random.key(0), -2, 2, (3,)).round(4)
    array([ 1.456 ,  1.7147, -0.4127], dtype=float32)
    """
    draw = Drawing("truncated_normal", key, lower, upper)
    dtype = draw.dtype(dtype, _FLOAT)
    low = draw.parameter(lower, dtype)
    high = draw.parameter(upper, dtype)
    unit = draw.standard("unit", draw.shape(shape, low, high), dtype)
    return draw.result(_bounded("truncated_normal", (unit, low, high)))


@rewrapping
def exponential(key: TensorT, shape: ShapeLike = (), dtype: DTypeLike = None) -> TensorT:
    """Draw from the exponential distribution whose mean is 1.

    >>> xt.random.exponential(xt.random.key(0), (3,)).round(4)
    array([2.9501, 3.8434, 0.4039], dtype=float32)
    """
    return _plain("exponential", key, shape, dtype)


@rewrapping
def gumbel(key: TensorT, shape: ShapeLike = (), dtype: DTypeLike = None) -> TensorT:
    """Draw from the standard Gumbel distribution, which is that of `-log(exponential(...))`.

    >>> xt.random.gumbel(xt.random.key(0), (3,)).round(4)
    array([ 2.9234,  3.8326, -0.0969], dtype=float32)
    """
    return _plain("gumbel", key, shape, dtype)


def _plain(name: str, key: TensorT, shape: ShapeLike, dtype: DTypeLike) -> TensorT:
    draw = Drawing(name, key)
    return draw.result(draw.standard(name, draw.shape(shape), draw.dtype(dtype, _FLOAT)))


@planned(TENSOR, TENSOR, TENSOR, reads=SHAPES)
def _bounded(call: Call, unit: Operand, low: Operand, high: Operand) -> Plan:
    functions = call.functions
    formula = _stretched if call.name == "uniform" else _truncated
    call.promote(_FLOAT, unit, low, high)
    if unit.is_empty:
        return call.blank(unit, unit.lengths)

    def plan(*operands: Tensor) -> Tensor:
        return formula(*[Term(functions, x) for x in operands]).tensor

    # Fused even under vmap, so that JAX rounds as it does for its own draws.
    return call.never_scalar(call.quiet(functions.fused(plan)), unit.rank)


def _stretched(unit: Term, low: Term, high: Term) -> Term:
    def stretch(unit: Term, span: Term, low: Term) -> Term:
        return unit * span + low

    if unit.dtype.bits == 32:
        # XLA rounds a product and a sum once, and near zero a second rounding would show.
        drawn = in_doubles(stretch, unit, high - low, low)
    else:
        drawn = stretch(unit, high - low, low)
    return t.where(drawn < low, low, drawn)


def _truncated(unit: Term, low: Term, high: Term) -> Term:
    ends = [in_doubles(lambda x: t.call("erf", x), x / math.sqrt(2)) for x in (low, high)]
    drawn = stream.erfinv(_stretched(unit, *ends)) * math.sqrt(2)
    least = t.call("nextafter", t.call("detach", low), math.inf)
    greatest = t.call("nextafter", t.call("detach", high), -math.inf)
    return t.minimum(t.maximum(drawn, least), greatest)
