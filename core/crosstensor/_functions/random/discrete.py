"""Draws of integers, of truth values, and from a tensor's elements."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from crosstensor._base import dtypes
from crosstensor._base.dtypes import INTEGRAL, DType, float32, int32, int64
from crosstensor._base.errors import ShapeError
from crosstensor._base.shape import as_int, differ, normalize_axis
from crosstensor._base.typing import Dimension, DTypeLike, Tensor
from crosstensor._calls.call import Call, Plan
from crosstensor._calls.dimensions import static_part
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.numbers import number_kind
from crosstensor._calls.operands import TENSOR, Operand
from crosstensor._calls.signatures import SHAPES
from crosstensor._functions.constants import constant_value
from crosstensor._functions.constants import shape as shape_of
from crosstensor._functions.creation import asarray, full, zeros
from crosstensor._functions.data_types import astype
from crosstensor._functions.elementwise.arithmetic import add, clip, multiply, subtract
from crosstensor._functions.elementwise.logic import greater, less
from crosstensor._functions.elementwise.transcendental import log
from crosstensor._functions.indexing import take, take_along_axis
from crosstensor._functions.order_statistics import top_k
from crosstensor._functions.random import stream
from crosstensor._functions.random.drawing import Drawing, ShapeLike, is_operand, noise_dtype
from crosstensor._functions.searching import argmax, searchsorted, where
from crosstensor._functions.shaping import moveaxis, reshape
from crosstensor._functions.sorting import argsort
from crosstensor._functions.statistical import cumulative_sum
from crosstensor._functions.subscripts import getitem
from crosstensor._kernels import terms as t
from crosstensor._kernels.terms import Term
from crosstensor._runtime.owners import adapter_of, unwrapped
from crosstensor._runtime.wrappers import rewrapping

_LEAST_SIZES = (0, 1626, 2_642_246)
"""From how many elements on a shuffle takes each round: the cube roots of powers of 2**32."""


@rewrapping
def randint(
    key: Tensor,
    shape: ShapeLike,
    minval: Tensor | int,
    maxval: Tensor | int,
    dtype: DTypeLike = None,
) -> Tensor:
    """Draw integers from `minval` up to `maxval`, which is left out. They are int32 by default.

    The bounds broadcast to `shape`, and are clipped to what the dtype holds. Where the range is
    empty, the result is `minval`.

    >>> xt.random.randint(xt.random.key(0), (5,), 1, 7)
    array([2, 1, 3, 2, 6], dtype=int32)
    """
    draw = Drawing("randint", key, minval, maxval)
    return draw.result(_integers(draw, shape, minval, maxval, draw.dtype(dtype, INTEGRAL)))


def _integers(draw: Drawing, shape: ShapeLike, minval: Any, maxval: Any, dtype: DType) -> Tensor:
    word = int64 if dtype.bits == 64 else int32
    least, greatest = dtypes.integer_range(dtype)
    first = _clipped(draw, minval, least, greatest)
    last = _clipped(draw, maxval, least, greatest, less_by=1)
    is_range = last > first if type(first) is type(last) is int else greater(last, first)
    low = _as_word(draw, first, word)
    high = _as_word(draw, last, word)
    dims = draw.shape(shape, low, high)
    words = [draw.standard("bits", dims, word, key) for key in draw.split()]
    operands = *words, low, high, draw.parameter(is_range, dtypes.bool_)
    return astype(_between("randint", operands), dtype, copy=False)


def _clipped(draw: Drawing, bound: Any, least: int, greatest: int, less_by: int = 0) -> Any:
    """Return a bound, or the integer before it, within a range."""
    if number_kind(bound) in ("bool", "int", "float"):
        return min(max(int(bound) - less_by, least), greatest)
    x = unwrapped(bound) if is_operand(bound) else asarray(bound, like=draw.key)
    owner = adapter_of(x)
    if owner.dtype(x).kind not in INTEGRAL:
        x = astype(x, owner.inventory.default_int())
    own_least, own_greatest = dtypes.integer_range(owner.dtype(x))
    if less_by:  # The least integer stays, where it would wrap around.
        x = where(greater(x, own_least), subtract(x, less_by), x)
    return clip(x, max(least, own_least), min(greatest, own_greatest))


def _as_word(draw: Drawing, x: Any, word: DType) -> Tensor:
    return draw.parameter(dtypes.wrapped_around(x, word) if type(x) is int else x, word)


@planned(TENSOR, TENSOR, TENSOR, TENSOR, TENSOR, reads=SHAPES)
def _between(call: Call, high_word: Operand, *others: Operand) -> Plan:
    functions = call.functions
    if high_word.is_empty:
        return call.blank(high_word, high_word.lengths)

    def plan(*operands: Tensor) -> Tensor:
        high_word, low_word, first, last, is_range = [Term(functions, x) for x in operands]
        span = t.where(is_range, last - first + 1, 1)
        return (first + stream.below(high_word, low_word, span)).tensor

    return call.never_scalar(call.quiet(call.fused(plan)), high_word.rank)


@rewrapping
def bernoulli(key: Tensor, p: Tensor | float = 0.5, shape: ShapeLike | None = None) -> Tensor:
    """Draw True with the chance `p`, and else False. By default `p` gives the shape.

    >>> xt.random.bernoulli(xt.random.key(0), 0.5, (4,))
    array([False, False,  True,  True])
    """
    draw = Drawing("bernoulli", key, p)
    dtype = noise_dtype(p) if is_operand(p) else float32
    chance = draw.parameter(p, dtype)
    return draw.result(less(draw.standard("unit", draw.shape(shape, chance), dtype), chance))


@rewrapping
def categorical(
    key: Tensor,
    logits: Tensor,
    axis: int = -1,
    shape: ShapeLike | None = None,
    replace: bool = True,
) -> Tensor:
    """Draw int32 indices into an axis, with the chances `softmax(logits, axis)`.

    Args:
        key: A key.
        logits: The logarithms of the chances, which need not sum to 1.
        axis: The axis of the categories. The other axes hold separate distributions.
        shape: The shape of the result. It ends in that of the other axes, which is the default.
        replace: Whether one distribution may give an index twice.

    >>> xt.random.categorical(xt.random.key(0), xt.log(xt.asarray([0.1, 0.1, 0.8])), shape=(6,))
    array([1, 2, 2, 1, 2, 2], dtype=int32)
    """
    draw = Drawing("categorical", key, logits)
    dtype = noise_dtype(logits) if is_operand(logits) else float32
    logits = draw.parameter(logits, dtype)
    batch = list(shape_of(logits))
    axis = normalize_axis(axis, len(batch))
    axis_from_the_end = axis - len(batch)
    classes = batch.pop(axis)
    dims = list(batch if shape is None else draw.shape(shape, zeros(batch, like=logits)))
    added_axes = len(dims) - len(batch)

    # With Gumbel noise added to the logits, each class is the greatest with its own chance.
    if replace:
        dims.insert(added_axes + axis, classes)
        if added_axes:  # JAX has a mode in which `add` refuses operands of two ranks.
            logits = reshape(logits, [*[1] * added_axes, *shape_of(logits)])
        scores = add(logits, draw.standard("gumbel", dims, dtype))
        return draw.result(astype(argmax(scores, axis=axis_from_the_end), int32))
    scores = add(logits, draw.standard("gumbel", shape_of(logits), dtype))
    _, best = top_k(scores, _distinct(draw, dims[:added_axes], classes), axis=axis)
    return draw.result(astype(reshape(moveaxis(best, axis, 0), dims), int32))


@rewrapping
def choice(
    key: Tensor,
    a: Tensor | int,
    shape: ShapeLike = (),
    replace: bool = True,
    p: Tensor | Sequence[float] | None = None,
    axis: int = 0,
) -> Tensor:
    """Draw from the slices of a tensor along an axis, or from `arange(a)` if `a` is an int.

    Args:
        key: A key.
        a: What to draw from.
        shape: The shape that takes the place of the axis.
        replace: Whether a slice may be drawn twice.
        p: A weight for each slice. By default they are equal.
        axis: The axis of `a`.

    >>> xt.random.choice(xt.random.key(0), xt.asarray([10, 20, 30, 40]), (3,), replace=False)
    array([10, 20, 40])
    """
    draw = Drawing("choice", key, a, p)
    source, axis, count = _population(draw, a, axis)
    dims = draw.shape(shape)
    if static_part(dims).size == 0:
        places = zeros(dims, dtype=int32, like=draw.key)
    elif static_part([count]).size == 0:
        raise ValueError("choice has nothing to draw from; give at least one element")
    elif p is not None:
        places = _weighted(draw, p, count, dims, replace)
    elif replace:
        places = _integers(draw, dims, 0, count, int32)
    else:
        wanted = _distinct(draw, dims, count)
        places = reshape(getitem(_shuffled(draw, [count], 0), slice(wanted)), dims)
    places = draw.result(astype(places, int32, copy=False))
    return places if source is None else take(source, places, axis=axis)


def _weighted(
    draw: Drawing, p: Any, count: Dimension, dims: Sequence[Dimension], replace: bool
) -> Tensor:
    dtype = noise_dtype(p) if is_operand(p) else float32
    weights = draw.parameter(p, dtype)
    given = static_part(shape_of(weights))
    if len(given) != 1 or differ(given[0], static_part([count])[0]):
        raise ShapeError(f"p cannot have shape {tuple(given)}; give a weight for each of {count}")
    weights = _checked_chances(weights)
    if replace:
        totals = cumulative_sum(weights)
        reach = multiply(getitem(totals, -1), subtract(1, draw.standard("unit", dims, dtype)))
        return searchsorted(totals, reach)
    scores = _scores("choice", draw.standard("gumbel", [count], dtype), weights)
    return reshape(top_k(scores, _distinct(draw, dims, count))[1], dims)


def _checked_chances(weights: Tensor) -> Tensor:
    functions = adapter_of(weights).functions
    message = "p holds no chances; give finite weights, none negative and not all zero"
    known = functions.readable_values(weights)
    if known is not None and not (known.min() >= 0 and 0 < known.max() < math.inf):
        raise ValueError(message)
    if known is not None or not functions.can_check(weights):
        return weights
    least = Term(functions, functions.min(weights, None, False))
    greatest = Term(functions, functions.max(weights, None, False))
    are_chances = (least >= 0) & (greatest > 0) & (greatest < math.inf)
    return functions.unless(t.invert(are_chances).tensor, ValueError(message), weights)


@planned(TENSOR, TENSOR, reads=SHAPES)
def _scores(call: Call, noise: Operand, weights: Operand) -> Plan:
    return call.quiet(lambda noise, weights: add(noise, log(weights)))


@rewrapping
def permutation(key: Tensor, x: Tensor | int, axis: int = 0, independent: bool = False) -> Tensor:
    """Shuffle a tensor along an axis, or `arange(x)` if `x` is an int.

    With `independent`, each line along the axis gets an order of its own.

    >>> xt.random.permutation(xt.random.key(0), 5)
    array([0, 1, 4, 3, 2], dtype=int32)
    """
    draw = Drawing("permutation", key, x)
    source, axis, count = _population(draw, x, axis)
    if source is not None and independent:
        order = _shuffled(draw, shape_of(source), axis)
        return take_along_axis(source, draw.result(order), axis=axis)
    order = draw.result(astype(_shuffled(draw, [count], 0), int32, copy=False))
    return order if source is None else take(source, order, axis=axis)


def _shuffled(draw: Drawing, dims: Sequence[Dimension], axis: int) -> Tensor:
    """Sort by random bits, again and again until ties are unlikely to have left a trace."""
    size = static_part(dims).size
    key = draw.key
    order = None
    for least in _LEAST_SIZES:
        if size is not None and size < least:
            break
        key, subkey = draw.split(key)
        places = argsort(draw.standard("ranks", dims, int32, subkey), axis=axis)
        if order is not None:
            places = take_along_axis(order, places, axis=axis)
        if order is not None and size is None:
            count = full((), math.prod(dims), dtype=int32, like=order)
            places = where(less(count, least), order, places)
        order = places
    return order


def _population(draw: Drawing, x: Any, axis: int) -> tuple[Tensor | None, int, Dimension]:
    """Return what is drawn from, unless that is a range; its axis; and the length of that."""
    x = unwrapped(x)
    if isinstance(x, (list, tuple, range)):
        x = draw.result(x)
    if is_operand(x) and shape_of(x):
        x = draw.result(x)
        axis = normalize_axis(axis, len(shape_of(x)))
        return x, axis, shape_of(x)[axis]
    count = as_int(constant_value(x) if is_operand(x) else x, f"the range of {draw.name}")
    return None, 0, draw.shape([count])[0]


def _distinct(draw: Drawing, dims: Sequence[Dimension], count: Dimension) -> Dimension:
    wanted = math.prod(dims)
    if static_part([wanted, count]).is_known and wanted > count:
        raise ValueError(
            f"{draw.name} cannot draw {wanted} of {count} without repeats; give replace=True"
        )
    return wanted
