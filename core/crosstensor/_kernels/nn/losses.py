"""The kernels of losses."""

from crosstensor._base.typing import Tensor
from crosstensor._kernels import terms as t
from crosstensor._kernels.nn.activations import Activations
from crosstensor._kernels.nn.base import floating
from crosstensor._kernels.terms import Term


class Losses(Activations):
    """Classes lie along axis 1. A reduction is "none", "mean" or "sum"."""

    @floating(0, 2)
    def cross_entropy(
        self,
        x: Tensor,
        labels: Tensor,
        weight: Tensor | None,
        ignored: int,
        reduction: str,
        smoothing: float,
    ) -> Tensor:
        """The labels are of the index dtype."""
        functions, known = self.functions, self.functions.readable_values(labels)
        if weight is None and not smoothing and known is not None and ignored not in known:
            chosen = functions.expand_dims(labels, 1)
            picked = functions.take_along_axis(self.log_softmax(x, 1), chosen, 1)
            picked = functions.squeeze(picked, (1,)) if reduction == "none" else picked
            return functions.negative(self._reduced(self.term(picked), reduction))
        surprises = self._surprises(x, weight)
        counts = self.term(labels) != ignored
        labels = t.where(counts, self.term(labels), 0).tensor
        picked = functions.take_along_axis(surprises.tensor, functions.expand_dims(labels, 1), 1)
        losses = self.term(picked)
        if smoothing:
            losses = losses * (1 - smoothing) + self.mean(surprises, [1]) * smoothing
        losses = t.where(counts, self.term(functions.squeeze(losses.tensor, (1,))), 0)
        if reduction != "mean":
            return self._reduced(losses, reduction)
        shares = counts.cast(losses.dtype)
        if weight is not None:
            weights = functions.take(weight, functions.flatten(labels), 0)
            shares = self.term(functions.flatten(shares.tensor)) * self.term(weights)
        return functions.divide(self._reduced(losses, "sum"), self._reduced(shares, "sum"))

    @floating(0, 1, 2)
    def soft_cross_entropy(
        self, x: Tensor, target: Tensor, weight: Tensor | None, reduction: str, smoothing: float
    ) -> Tensor:
        """The target holds a probability for each class."""
        functions, chances = self.functions, self.term(target)
        if smoothing:
            classes = functions.measure(functions.dims(x)[1], chances)
            chances = chances * (1 - smoothing) + smoothing / classes
        losses = functions.sum((chances * self._surprises(x, weight)).tensor, (1,), False)
        return self._reduced(self.term(losses), reduction)

    @floating(0, 1, 2, 3)
    def binary_cross_entropy(
        self,
        x: Tensor,
        target: Tensor,
        weight: Tensor | None,
        pos_weight: Tensor | None,
        reduction: str,
    ) -> Tensor:
        """`x` holds logits."""
        chances, z = self.term(target), self.term(x)
        is_tame = self.functions.is_known_finite(x)
        if is_tame and pos_weight is None and not self.adapter.tracing.carries_gradient(x):
            losses = t.maximum(z, 0) - z * chances + t.log1p(t.exp(-abs(z)))
            return self._reduced(
                losses if weight is None else losses * self.term(weight), reduction
            )
        if_false = self.term(self.log1p_exp(x))
        if_true = self.term(self.log1p_exp(self.functions.negative(x)))
        if not is_tame:  # An outcome that has no chance costs nothing, even at an infinite logit.
            if_false = t.where(t.isinf(if_false) & (chances == 1), 0, if_false)
            if_true = t.where(t.isinf(if_true) & (chances == 0), 0, if_true)
        if pos_weight is not None:
            if_true = if_true * self.term(pos_weight)
        losses = chances * if_true + (1 - chances) * if_false
        return self._reduced(losses if weight is None else losses * self.term(weight), reduction)

    @floating(0, 1)
    def mse_loss(self, x: Tensor, target: Tensor, reduction: str) -> Tensor:
        return self._reduced(t.call("square", self.term(x) - self.term(target)), reduction)

    def _surprises(self, x: Tensor, weight: Tensor | None) -> Term:
        """Return the loss that each class would have as the label."""
        surprises = -self.term(self.log_softmax(x, 1))
        return surprises if weight is None else surprises * self.along(weight, 1, self.rank(x))

    def _reduced(self, losses: Term, reduction: str) -> Tensor:
        if reduction == "none" or not self.rank(losses.tensor):
            return losses.tensor
        reduce = self.functions.mean if reduction == "mean" else self.functions.sum
        return reduce(losses.tensor, None, False)
