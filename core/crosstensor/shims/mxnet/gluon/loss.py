"""`mxnet.gluon.loss`. A loss has one value for each item along `batch_axis`, unless it says so.

It is scaled by the number `weight`, and by an array `sample_weight` that broadcasts against it.
"""

# ruff: noqa: N803

import math
from typing import Any

from crosstensor._calls.options import choice
from crosstensor.shims._missing import lookup
from crosstensor.shims.mxnet import ndarray as nd
from crosstensor.shims.mxnet.gluon._blocks import HybridBlock

__all__ = [
    "CTCLoss",
    "CosineEmbeddingLoss",
    "HingeLoss",
    "HuberLoss",
    "KLDivLoss",
    "L1Loss",
    "L2Loss",
    "LogisticLoss",
    "Loss",
    "PoissonNLLLoss",
    "SDMLLoss",
    "SigmoidBCELoss",
    "SigmoidBinaryCrossEntropyLoss",
    "SoftmaxCELoss",
    "SoftmaxCrossEntropyLoss",
    "SquaredHingeLoss",
    "TripletLoss",
]

_TINY = 1e-12


# Other projects' losses import these two helpers, so they keep Gluon's names and arguments.
def _apply_weighting(
    F: Any, loss: Any, weight: float | None = None, sample_weight: Any = None
) -> Any:
    for factor in (sample_weight, weight):
        if factor is not None:
            loss = loss * factor
    return loss


def _reshape_like(F: Any, x: Any, y: Any) -> Any:
    return F.reshape_like(x, y)


def _softplus(x: Any) -> Any:
    return nd.Activation(x, "softrelu")


class Loss(HybridBlock):
    """The base of losses."""

    def __init__(self, weight: float | None, batch_axis: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._weight = weight
        self._batch_axis = batch_axis

    def _weighted(self, loss: Any, sample_weight: Any) -> Any:
        return _apply_weighting(nd, loss, self._weight, sample_weight)

    def _mean(self, loss: Any, sample_weight: Any) -> Any:
        return nd.mean(self._weighted(loss, sample_weight), self._batch_axis, exclude=True)


class _Elementwise(Loss):
    """A loss that is the mean of a function of each prediction and its label."""

    def hybrid_forward(self, F: Any, pred: Any, label: Any, sample_weight: Any = None) -> Any:
        return self._mean(self._each(pred, F.reshape_like(label, pred)), sample_weight)

    def _each(self, pred: Any, label: Any) -> Any:
        raise NotImplementedError


class L2Loss(_Elementwise):
    """Half the squared error."""

    def __init__(self, weight: float = 1.0, batch_axis: int = 0, **kwargs: Any) -> None:
        super().__init__(weight, batch_axis, **kwargs)

    def _each(self, pred: Any, label: Any) -> Any:
        return (pred - label).square() / 2


class L1Loss(_Elementwise):
    """The absolute error."""

    def __init__(self, weight: float | None = None, batch_axis: int = 0, **kwargs: Any) -> None:
        super().__init__(weight, batch_axis, **kwargs)

    def _each(self, pred: Any, label: Any) -> Any:
        return (pred - label).abs()


class HuberLoss(_Elementwise):
    """The absolute error, smoothed where it is below `rho`."""

    def __init__(
        self, rho: float = 1, weight: float | None = None, batch_axis: int = 0, **kwargs: Any
    ) -> None:
        super().__init__(weight, batch_axis, **kwargs)
        self._rho = rho

    def _each(self, pred: Any, label: Any) -> Any:
        return nd.smooth_l1(pred - label, self._rho**-0.5)


class HingeLoss(_Elementwise):
    """How far a prediction is from the margin on the side of its label, -1 or 1."""

    def __init__(
        self, margin: float = 1, weight: float | None = None, batch_axis: int = 0, **kwargs: Any
    ) -> None:
        super().__init__(weight, batch_axis, **kwargs)
        self._margin = margin

    def _each(self, pred: Any, label: Any) -> Any:
        return (self._margin - label * pred).relu()


class SquaredHingeLoss(HingeLoss):
    """The square of `HingeLoss`."""

    def _each(self, pred: Any, label: Any) -> Any:
        return super()._each(pred, label).square()


class LogisticLoss(_Elementwise):
    """The cross-entropy of logits with labels that are "signed", -1 or 1, or "binary"."""

    def __init__(
        self,
        weight: float | None = None,
        batch_axis: int = 0,
        label_format: str = "signed",
        **kwargs: Any,
    ) -> None:
        super().__init__(weight, batch_axis, **kwargs)
        self._label_format = choice("label_format", label_format, ("signed", "binary"))

    def _each(self, pred: Any, label: Any) -> Any:
        if self._label_format == "signed":
            label = (label + 1) / 2
        return _softplus(pred) - pred * label


class SigmoidBinaryCrossEntropyLoss(Loss):
    """The cross-entropy of logits, or with `from_sigmoid` of chances, with labels from 0 to 1."""

    def __init__(
        self,
        from_sigmoid: bool = False,
        weight: float | None = None,
        batch_axis: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(weight, batch_axis, **kwargs)
        self._from_sigmoid = from_sigmoid

    def hybrid_forward(
        self, F: Any, pred: Any, label: Any, sample_weight: Any = None, pos_weight: Any = None
    ) -> Any:
        label = F.reshape_like(label, pred)
        if self._from_sigmoid:
            if_true = -(pred + _TINY).log()
            if_false = -(1 - pred + _TINY).log()
        else:
            if_true = _softplus(-pred)
            if_false = _softplus(pred)
        if pos_weight is not None:
            if_true = if_true * pos_weight
        return self._mean(label * if_true + (1 - label) * if_false, sample_weight)


class SoftmaxCrossEntropyLoss(Loss):
    """The cross-entropy with classes or distributions. `from_logits` means from log-chances."""

    def __init__(
        self,
        axis: int = -1,
        sparse_label: bool = True,
        from_logits: bool = False,
        weight: float | None = None,
        batch_axis: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(weight, batch_axis, **kwargs)
        self._axis = axis
        self._sparse_label = sparse_label
        self._from_logits = from_logits

    def hybrid_forward(self, F: Any, pred: Any, label: Any, sample_weight: Any = None) -> Any:
        logs = pred if self._from_logits else F.log_softmax(pred, self._axis)
        surprise = -logs
        if self._sparse_label:
            return self._mean(F.pick(surprise, label, self._axis, keepdims=True), sample_weight)
        expected = F.sum(surprise * F.reshape_like(label, pred), self._axis, keepdims=True)
        return self._mean(expected, sample_weight)


SigmoidBCELoss = SigmoidBinaryCrossEntropyLoss
SoftmaxCELoss = SoftmaxCrossEntropyLoss


class KLDivLoss(Loss):
    """The Kullback-Leibler divergence from the label. `from_logits` means from log-chances."""

    def __init__(
        self,
        from_logits: bool = True,
        axis: int = -1,
        weight: float | None = None,
        batch_axis: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(weight, batch_axis, **kwargs)
        self._from_logits = from_logits
        self._axis = axis

    def hybrid_forward(self, F: Any, pred: Any, label: Any, sample_weight: Any = None) -> Any:
        logs = pred if self._from_logits else F.log_softmax(pred, self._axis)
        terms = self._weighted(((label + _TINY).log() - logs) * label, sample_weight)
        return F.sum(terms, self._batch_axis, exclude=True)


class CTCLoss(Loss):
    """The connectionist temporal loss. The last class is the blank, and -1 pads the labels."""

    def __init__(
        self,
        layout: str = "NTC",
        label_layout: str = "NT",
        weight: float | None = None,
        **kwargs: Any,
    ) -> None:
        batch_axis = choice("label_layout", label_layout, ("nt", "tn")).index("n")
        super().__init__(weight, batch_axis, **kwargs)
        self._time_axis = choice("layout", layout, ("ntc", "tnc")).index("t")

    def hybrid_forward(
        self,
        F: Any,
        pred: Any,
        label: Any,
        pred_lengths: Any = None,
        label_lengths: Any = None,
        sample_weight: Any = None,
    ) -> Any:
        pred = F.swapaxes(pred, 0, self._time_axis)
        label = F.swapaxes(label, 0, self._batch_axis)
        are_given = pred_lengths is not None, label_lengths is not None
        loss = F.CTCLoss(pred, label, pred_lengths, label_lengths, *are_given, "last")
        return self._weighted(loss, sample_weight)


class TripletLoss(Loss):
    """How far an item is from being nearer to its positive than to its negative, by a margin."""

    def __init__(
        self, margin: float = 1, weight: float | None = None, batch_axis: int = 0, **kwargs: Any
    ) -> None:
        super().__init__(weight, batch_axis, **kwargs)
        self._margin = margin

    def hybrid_forward(self, F: Any, pred: Any, positive: Any, negative: Any) -> Any:
        near, far = [(pred - F.reshape_like(x, pred)).square() for x in (positive, negative)]
        excess = F.sum(near - far, self._batch_axis, exclude=True)
        return self._weighted((excess + self._margin).relu(), None)


class PoissonNLLLoss(Loss):
    """The negative log-likelihood of counts, as one mean over the whole batch."""

    def __init__(
        self,
        weight: float | None = None,
        from_logits: bool = True,
        batch_axis: int = 0,
        compute_full: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(weight, batch_axis, **kwargs)
        self._from_logits = from_logits
        self._compute_full = compute_full

    def hybrid_forward(
        self, F: Any, pred: Any, target: Any, sample_weight: Any = None, epsilon: float = 1e-8
    ) -> Any:
        counts = F.reshape_like(target, pred)
        if self._from_logits:
            rate = pred.exp()
            log_rate = pred
        else:
            rate = pred
            log_rate = (pred + epsilon).log()
        loss = rate - counts * log_rate
        if self._compute_full:
            stirling = (counts + 0.5) * counts.log() - counts + math.log(2 * math.pi) / 2
            loss = loss + stirling * (counts > 1)
        return F.mean(self._weighted(loss, sample_weight))


class CosineEmbeddingLoss(Loss):
    """`1 - cosine` of two vectors whose label is 1, and `relu(cosine - margin)` if it is -1."""

    def __init__(
        self, weight: float | None = None, batch_axis: int = 0, margin: float = 0, **kwargs: Any
    ) -> None:
        super().__init__(weight, batch_axis, **kwargs)
        self._margin = margin

    def hybrid_forward(
        self, F: Any, input1: Any, input2: Any, label: Any, sample_weight: Any = None
    ) -> Any:
        input1 = F.reshape_like(input1, input2)
        label = F.reshape(label, (-1, 1))
        lengths = F.maximum(input1.norm(axis=-1) * input2.norm(axis=-1), _TINY)
        cosine = F.reshape(F.sum(input1 * input2, -1) / lengths, (-1, 1))
        loss = (label == 1) * (1 - cosine) + (label == -1) * (cosine - self._margin).relu()
        return self._weighted(loss, sample_weight)


class SDMLLoss(Loss):
    """The smoothed deep metric loss: each row of `x1` is to be nearest to that row of `x2`."""

    def __init__(
        self,
        smoothing_parameter: float = 0.3,
        weight: float = 1.0,
        batch_axis: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(weight, batch_axis, **kwargs)
        self.kl_loss = KLDivLoss(from_logits=False)
        self.smoothing_parameter = smoothing_parameter

    def hybrid_forward(self, F: Any, x1: Any, x2: Any) -> Any:
        count = x1.shape[0]
        spread = self.smoothing_parameter
        closeness = -F.sum((x1.expand_dims(1) - x2.expand_dims(0)).square(), 2)
        own = F.arange(count, ctx=x1.context)
        return self.kl_loss(closeness, F.one_hot(own, count, 1 - spread, spread / (count - 1)))


__getattr__ = lookup(__name__, __all__)
