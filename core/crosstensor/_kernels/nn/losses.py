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
        """The labels are of the index dtype. The one that equals `ignored` counts for nothing."""
        functions = self.functions
        if weight is None and not smoothing and self._ignores_none(labels, ignored):
            return self._plain_cross_entropy(x, labels, reduction)

        is_counted = self.term(labels) != ignored
        labels = t.where(is_counted, self.term(labels), 0).tensor
        surprises = self._surprises(x, weight)
        losses = self.term(self._at_labels(surprises.tensor, labels))
        if smoothing:
            losses = losses * (1 - smoothing) + self.mean(surprises, [1]) * smoothing
        losses = t.where(is_counted, self.term(functions.squeeze(losses.tensor, (1,))), 0)
        if reduction != "mean":
            return self._reduced(losses, reduction)

        # The mean divides by the weights of the labels that count.
        shares = is_counted.cast(losses.dtype)
        if weight is not None:
            weights = functions.take(weight, functions.flatten(labels), 0)
            shares = self.term(functions.flatten(shares.tensor)) * self.term(weights)
        return functions.divide(self._reduced(losses, "sum"), self._reduced(shares, "sum"))

    def _ignores_none(self, labels: Tensor, ignored: int) -> bool:
        known = self.functions.readable_values(labels)
        return known is not None and ignored not in known

    def _plain_cross_entropy(self, x: Tensor, labels: Tensor, reduction: str) -> Tensor:
        """Take the fewest steps, where all labels count alike."""
        log_chances = self.log_softmax_at(x, labels)
        if reduction == "none":
            log_chances = self.functions.squeeze(log_chances, (1,))
        return self.functions.negative(self._reduced(self.term(log_chances), reduction))

    def log_softmax_at(self, x: Tensor, labels: Tensor) -> Tensor:
        """Return the logarithm of each label's chance, and keep the axis of classes."""
        return self._at_labels(self.log_softmax(x, 1), labels)

    def _at_labels(self, x: Tensor, labels: Tensor) -> Tensor:
        """Pick the entry of each label's class, and keep the axis of classes."""
        return self.functions.take_along_axis(x, self.functions.expand_dims(labels, 1), 1)

    @floating(0, 1, 2)
    def soft_cross_entropy(
        self, x: Tensor, target: Tensor, weight: Tensor | None, reduction: str, smoothing: float
    ) -> Tensor:
        """The target holds a probability for each class."""
        functions = self.functions
        chances = self.term(target)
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
        losses = self._binary_losses(x, self.term(target), pos_weight)
        if weight is not None:
            losses = losses * self.term(weight)
        return self._reduced(losses, reduction)

    def _binary_losses(self, x: Tensor, chances: Term, pos_weight: Tensor | None) -> Term:
        is_finite = self.functions.is_known_finite(x)
        if is_finite and pos_weight is None and not self.adapter.tracing.carries_gradient(x):
            # This form is quicker, but its gradient is wrong at 0.
            z = self.term(x)
            return t.maximum(z, 0) - z * chances + t.log1p(t.exp(-abs(z)))

        if_false = self.term(self.log1p_exp(x))
        if_true = self.term(self.log1p_exp(self.functions.negative(x)))
        if not is_finite:  # An outcome that has no chance costs nothing, even at an infinite logit.
            if_false = t.where(t.isinf(if_false) & (chances == 1), 0, if_false)
            if_true = t.where(t.isinf(if_true) & (chances == 0), 0, if_true)
        if pos_weight is not None:
            if_true = if_true * self.term(pos_weight)
        return chances * if_true + (1 - chances) * if_false

    @floating(0, 1)
    def mse_loss(self, x: Tensor, target: Tensor, reduction: str) -> Tensor:
        return self._reduced(t.call("square", self.term(x) - self.term(target)), reduction)

    def _surprises(self, x: Tensor, weight: Tensor | None) -> Term:
        """Return the loss that each class would have as the label."""
        surprises = -self.term(self.log_softmax(x, 1))
        if weight is None:
            return surprises
        return surprises * self.along(weight, 1, self.rank(x))

    def _reduced(self, losses: Term, reduction: str) -> Tensor:
        if reduction == "none" or not self.rank(losses.tensor):
            return losses.tensor
        reduce = self.functions.mean if reduction == "mean" else self.functions.sum
        return reduce(losses.tensor, None, False)
