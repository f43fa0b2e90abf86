"""Softmax and its kin, and the losses on log-probabilities."""

import math
from collections.abc import Callable

import crosstensor as xt
from crosstensor import nn
from crosstensor._base.typing import Tensor
from crosstensor._calls.options import choice
from crosstensor._functions.notation import formula
from crosstensor._graph.tensors import (
    axis_in,
    cast_like,
    dims,
    positions,
    rank,
    widened,
)
from crosstensor._readers.onnx.operators.table import (
    operator,
)


def _is_first_largest(x: Tensor, axis: int) -> Tensor:
    places = positions(dims(x)[axis], axis_in(axis, rank(x)), rank(x), x)
    first = xt.argmax(x, axis=axis, keepdims=True)
    return xt.equal(first, places)


def _hardmax(x: Tensor, axis: int) -> Tensor:
    return cast_like(_is_first_largest(x, axis), x)


def _log_softmax(x: Tensor, axis: int) -> Tensor:
    """Keep the digits of a log-probability near zero, which `nn.log_softmax` rounds away."""
    wide = widened(x)
    peak = xt.stop_gradient(xt.max(wide, axis=axis, keepdims=True))
    return cast_like(_log_shares(wide, peak, _is_first_largest(wide, axis), axis), x)


@formula
def _log_shares(x: Tensor, peak: Tensor, is_first_largest: Tensor, axis: int) -> Tensor:
    shifted = x - peak
    # The 1 that the first of the largest adds to the sum is left to log1p.
    rest = xt.where(is_first_largest, xt.expm1(shifted), xt.exp(shifted))
    return shifted - xt.log1p(xt.sum(rest, axis=axis, keepdims=True))


def _over_axis(name: str, function: Callable[[Tensor, int], Tensor]) -> None:
    @operator(name)
    def normalize(x: Tensor, *, axis: int, opset: int) -> Tensor:
        axis = axis_in(axis, rank(x))
        if 0 in dims(x):
            return x
        if opset >= 13 or axis == rank(x) - 1:
            return function(x, axis)
        shape = dims(x)  # Before opset 13, the later axes count as one.
        rows = xt.reshape(x, (math.prod(shape[:axis]), math.prod(shape[axis:])))
        return xt.reshape(function(rows, 1), shape)


_over_axis("Softmax", nn.softmax)
_over_axis("LogSoftmax", _log_softmax)
_over_axis("Hardmax", _hardmax)


@operator("NegativeLogLikelihoodLoss")
def likelihood_loss(
    x: Tensor,
    target: Tensor,
    weight: Tensor = None,
    *,
    reduction: str,
    ignore_index: int | None = None,
) -> Tensor:
    is_counted = xt.ones_like(target, dtype=xt.bool)
    if ignore_index is not None:
        is_counted = xt.not_equal(target, ignore_index)
        target = xt.where(is_counted, target, 0)
    picked = xt.take_along_axis(x, xt.expand_dims(target, 1), axis=1)
    shares = cast_like(is_counted, x)
    if weight is not None:
        shares = xt.multiply(shares, xt.getitem(weight, target))
    reduction = choice("reduction", reduction, ("none", "sum", "mean"))
    return _reduced_loss(xt.squeeze(picked, 1), shares, is_counted, reduction)


@formula
def _reduced_loss(logs: Tensor, shares: Tensor, is_counted: Tensor, reduction: str) -> Tensor:
    losses = xt.where(is_counted, -logs * shares, 0)
    if reduction == "none":
        return losses
    if reduction == "sum":
        return xt.sum(losses)
    return xt.sum(losses) / xt.sum(shares)


@operator("SoftmaxCrossEntropyLoss")
def cross_entropy(
    x: Tensor,
    target: Tensor,
    weight: Tensor = None,
    *,
    reduction: str,
    ignore_index: int | None = None,
) -> tuple[Tensor, Tensor]:
    logs = _log_softmax(x, 1)
    loss = likelihood_loss(logs, target, weight, reduction=reduction, ignore_index=ignore_index)
    return loss, logs
