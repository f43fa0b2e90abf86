"""Cross-entropies, which are not reduced over the batch, and the top-k metric."""

from functools import partial

import crosstensor as xt
from crosstensor._base.typing import Tensor
from crosstensor._functions.notation import formula
from crosstensor.shims._indices import as_indices, one_hot_mask, strictly
from crosstensor.shims.keras_backend._logits import preferring_logits
from crosstensor.shims.keras_backend._operands import tensor, together
from crosstensor.shims.keras_backend._settings import epsilon


def binary_crossentropy(target: Tensor, output: Tensor, from_logits: bool = False) -> Tensor:
    """Return the loss of each logit, or of each probability, kept `epsilon` from 0 and 1."""
    return preferring_logits(partial(_binary, target), output, from_logits)


def _binary(target: Tensor, output: Tensor, from_logits: bool) -> Tensor:
    output, target = together(output, target)
    if from_logits:
        return xt.nn.binary_cross_entropy_with_logits(output, target, reduction="none")
    output = _clipped(output)
    # abs keeps a compiler from adding epsilon to the 1 first, where it would be rounded.
    complement = xt.abs(xt.subtract(1, output))
    if_true = xt.log(xt.add(output, epsilon()))
    if_false = xt.log(xt.add(complement, epsilon()))
    return _expected_loss(target, if_true, if_false)


@formula
def _expected_loss(target: Tensor, log_if_true: Tensor, log_if_false: Tensor) -> Tensor:
    return -(target * log_if_true + (1 - target) * log_if_false)


def categorical_crossentropy(
    target: Tensor, output: Tensor, from_logits: bool = False, axis: int = -1
) -> Tensor:
    """Return the loss of each distribution along an axis, which is first scaled to sum to 1."""
    return preferring_logits(partial(_categorical, target, axis), output, from_logits)


def _categorical(target: Tensor, axis: int, output: Tensor, from_logits: bool) -> Tensor:
    output, target = together(output, target)
    xt.static_shape(target).merge(xt.static_shape(output))
    if from_logits:
        logs = xt.nn.log_softmax(output, axis)
    else:
        totals = xt.sum(output, axis=axis, keepdims=True)
        logs = xt.log(_clipped(xt.divide(output, totals)))
    terms = xt.multiply(target, logs)
    return xt.negative(xt.sum(terms, axis=axis))


def sparse_categorical_crossentropy(
    target: Tensor,
    output: Tensor,
    from_logits: bool = False,
    axis: int = -1,
    ignore_class: int | None = None,
) -> Tensor:
    """As `categorical_crossentropy`, for class indices. The loss for `ignore_class` is 0."""
    return preferring_logits(partial(_sparse, target, axis, ignore_class), output, from_logits)


def _sparse(
    target: Tensor, axis: int, ignore_class: int | None, output: Tensor, from_logits: bool
) -> Tensor:
    output = tensor(output)
    logits = output if from_logits else xt.log(_clipped(output))
    logits = xt.moveaxis(logits, axis, -1)
    labels = as_indices(tensor(target, output))
    labels = xt.reshape(labels, xt.shape(logits)[:-1])
    if ignore_class is None:
        return _loss_of_labels(logits, labels)
    is_counted = xt.not_equal(labels, ignore_class)
    labels_in_range = xt.where(is_counted, labels, 0)
    return xt.where(is_counted, _loss_of_labels(logits, labels_in_range), 0)


def in_top_k(predictions: Tensor, targets: Tensor, k: int) -> Tensor:
    """Tell for each row whether it is finite, and fewer than `k` classes beat its target."""
    predictions = tensor(predictions)
    is_target = one_hot_mask(tensor(targets, predictions), xt.shape(predictions)[1])
    score = xt.sum(xt.where(is_target, predictions, 0), axis=1, keepdims=True)
    has_target = xt.any(is_target, axis=1)
    is_finite = xt.all(xt.isfinite(predictions), axis=1)
    better = xt.count_nonzero(xt.greater(predictions, score), axis=1)
    is_valid = xt.logical_and(has_target, is_finite)
    return xt.logical_and(is_valid, xt.less(better, k))


def _clipped(probabilities: Tensor) -> Tensor:
    return xt.clip(probabilities, epsilon(), 1 - epsilon())


def _loss_of_labels(logits: Tensor, labels: Tensor) -> Tensor:
    logs = xt.nn.log_softmax(logits, -1)
    picked = strictly(xt.take_along_axis, logs, xt.expand_dims(labels, -1), -1)
    return xt.negative(xt.squeeze(picked, -1))
