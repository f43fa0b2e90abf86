"""Losses."""

from __future__ import annotations

import math
from collections.abc import Sequence

from crosstensor._base.dtypes import INTEGRAL
from crosstensor._base.errors import ShapeError
from crosstensor._base.shape import as_int
from crosstensor._base.typing import Dimension, Tensor, TensorT
from crosstensor._calls.call import Call, Plan
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.numbers import fitted
from crosstensor._calls.operands import OPTIONAL, TENSOR, Operand
from crosstensor._calls.options import choice
from crosstensor._calls.signatures import SHAPES
from crosstensor._functions.gathering import checking
from crosstensor._functions.nn.arguments import (
    check_shape,
    check_spreads,
    dims_of,
    floats,
    range_check,
    real_number,
)

_REDUCTIONS = ("none", "mean", "sum")
_IGNORED = -100


def cross_entropy(
    input: TensorT,
    target: Tensor,
    weight: Tensor | None = None,
    *,
    ignore_index: int = _IGNORED,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> TensorT:
    """Score logits of shape (batch, classes, ...), or (classes,), against labels or probabilities.

    Args:
        input: The logits.
        target: Integer labels, with the shape of the logits without the classes; or floating
            probabilities, with all of it.
        weight: An entry for each class.
        ignore_index: A label that counts for nothing.
        reduction: "none", "sum" or "mean". The mean over labels divides by the sum of their
            weights.
        label_smoothing: The share of each target, from 0 to 1, that is spread evenly over all
            classes.

    >>> xt.nn.cross_entropy(xt.asarray([[1000.0, 0.0], [1000.0, 0.0]]), xt.asarray([0, 1]))
    array(500.)
    """
    options = ignore_index, reduction, label_smoothing
    return _cross_entropy("cross_entropy", (input, target, weight), *options)


@planned(TENSOR, TENSOR, OPTIONAL, reads=SHAPES)
def _cross_entropy(
    call: Call,
    x: Operand,
    target: Operand,
    weight: Operand,
    ignore_index: int,
    reduction: str,
    label_smoothing: float,
) -> Plan:
    functions = call.functions
    reduction = choice("reduction", reduction, _REDUCTIONS)
    ignored = as_int(ignore_index, "ignore_index")
    smoothing = _read_smoothing(label_smoothing)
    has_labels = target.dtype.kind in INTEGRAL
    if not has_labels and ignored != _IGNORED:
        raise ValueError("probabilities have no label to ignore; leave out ignore_index")
    dtype = floats(call, x, weight) if has_labels else floats(call, x, target, weight)

    dims = dims_of("input", x, "(batch, classes, ...) or (classes,)", 1)
    lacks_batch = len(dims) == 1
    axis = 0 if lacks_batch else 1
    if dims[axis] == 0:
        raise ShapeError(f"logits of shape {dims} have no classes; give at least one")
    check_shape("weight", weight, (dims[axis],))
    if has_labels:
        check_shape("a target of labels", target, dims[:axis] + dims[axis + 1 :])
        ignored = fitted(ignored, functions.index_dtype())
    else:
        check_shape("a target of probabilities", target, dims)
    if x.is_empty:
        batch, _, *rest = x.lengths
        return _loss_of_nothing(call, x, [batch, *rest], reduction)

    if lacks_batch and reduction == "none":
        reduction = "sum"  # The kernel gets a batch of one, whose sum is its only loss.
    options: tuple[object, ...]
    if has_labels:
        kernel = call.layer("cross_entropy", dtype)
        options = ignored, reduction, smoothing
    else:
        kernel = call.layer("soft_cross_entropy", dtype)
        options = reduction, smoothing

    def score(x: Tensor, target: Tensor, weight: Tensor | None) -> Tensor:
        if lacks_batch:
            x = functions.expand_dims(x, 0)
            target = functions.expand_dims(target, 0)
        return kernel(x, target, weight, *options)

    plan = call.never_scalar(call.fused(score))
    if not has_labels:
        return plan
    check = range_check(call, dims[axis], "a row of classes", ignored, axis=axis)
    return checking(call, "cross_entropy", target, check, plan)


def binary_cross_entropy_with_logits(
    input: TensorT,
    target: Tensor,
    weight: Tensor | None = None,
    *,
    reduction: str = "mean",
    pos_weight: Tensor | None = None,
) -> TensorT:
    """Score each logit against the probability that its answer is yes.

    `weight` scales the losses, and `pos_weight` the part of them that is for yes. Both broadcast.

    >>> logits, answers = xt.asarray([1000.0, 1000.0]), xt.asarray([1.0, 0.0])
    >>> xt.nn.binary_cross_entropy_with_logits(logits, answers, reduction="none")
    array([   0., 1000.])
    """
    operands = input, target, weight, pos_weight
    return _binary_cross_entropy("binary_cross_entropy_with_logits", operands, reduction)


@planned(TENSOR, TENSOR, OPTIONAL, OPTIONAL, reads=SHAPES)
def _binary_cross_entropy(
    call: Call, x: Operand, target: Operand, weight: Operand, pos_weight: Operand, reduction: str
) -> Plan:
    kernel = call.layer("binary_cross_entropy", floats(call, x, target, weight, pos_weight))
    reduction = choice("reduction", reduction, _REDUCTIONS)
    check_shape("target", target, x.dims)
    check_spreads("weight", weight, x.dims)
    check_spreads("pos_weight", pos_weight, x.dims)
    if x.is_empty:
        return _loss_of_nothing(call, x, x.lengths, reduction)
    return call.never_scalar(call.fused(lambda *operands: kernel(*operands, reduction)))


def mse_loss(input: TensorT, target: Tensor, *, reduction: str = "mean") -> TensorT:
    """Square the differences between two tensors of one shape.

    >>> xt.nn.mse_loss(xt.asarray([1.0, 2.0]), xt.asarray([1.0, 6.0]))
    array(8.)
    """
    return _mse_loss("mse_loss", input, target, reduction)


@planned(TENSOR, TENSOR, reads=SHAPES)
def _mse_loss(call: Call, x: Operand, target: Operand, reduction: str) -> Plan:
    kernel = call.layer("mse_loss", floats(call, x, target))
    reduction = choice("reduction", reduction, _REDUCTIONS)
    check_shape("target", target, x.dims)
    if x.is_empty:
        return _loss_of_nothing(call, x, x.lengths, reduction)
    return call.never_scalar(call.fused(lambda x, target: kernel(x, target, reduction)))


def _read_smoothing(given: float) -> float:
    smoothing = real_number("label_smoothing", given)
    if not 0 <= smoothing <= 1:
        raise ValueError(f"label_smoothing cannot be {smoothing}; give a number from 0 to 1")
    return smoothing


def _loss_of_nothing(call: Call, x: Operand, shape: Sequence[Dimension], reduction: str) -> Plan:
    """Plan the loss of an empty input, whose unreduced losses have a shape."""
    if reduction == "none":
        return call.blank(x, shape)
    return call.blank(x, [], value=math.nan if reduction == "mean" else 0)
