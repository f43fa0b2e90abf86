"""The kernels that normalise."""

import math
from collections.abc import Sequence

from crosstensor._base.typing import Tensor
from crosstensor._kernels import terms as t
from crosstensor._kernels.declarations import kernel
from crosstensor._kernels.nn.base import FLOAT, Derivations, floating
from crosstensor._kernels.terms import Term


class Norms(Derivations):
    """Channels lie along axis 1. A variance divides by the number of elements."""

    @floating(0, 1, 2, 3, 4)
    def batch_norm(
        self,
        x: Tensor,
        mean: Tensor,
        variance: Tensor,
        weight: Tensor | None,
        bias: Tensor | None,
        eps: float,
    ) -> Tensor:
        # The four vectors fold into two, which leaves two passes over the input.
        scale = (1 if weight is None else self.term(weight)) / t.sqrt(self.term(variance) + eps)
        shift = (0 if bias is None else self.term(bias)) - self.term(mean) * scale
        return self._affine(x, scale.tensor, shift.tensor)

    @floating(0, 2, 3)
    def layer_norm(
        self, x: Tensor, count: int, weight: Tensor | None, bias: Tensor | None, eps: float
    ) -> Tensor:
        """Normalise over the last `count` axes."""
        y = self._standardised(x, range(self.rank(x) - count, self.rank(x)), eps)
        y = y if weight is None else y * self.term(weight)
        return (y if bias is None else y + self.term(bias)).tensor

    @floating(0, 2, 3)
    def group_norm(
        self, x: Tensor, groups: int, weight: Tensor | None, bias: Tensor | None, eps: float
    ) -> Tensor:
        functions, dims = self.functions, self.functions.dims(x)
        grouped = functions.reshape(x, [dims[0], groups, math.prod(dims[1:]) // groups])
        y = self.layer_norm(grouped, 1, None, None, eps)
        return self._affine(functions.reshape(y, dims), weight, bias)

    @kernel(FLOAT, None, (0, 2))
    def rms_norm(self, x: Tensor, count: int, weight: Tensor | None, eps: float) -> Tensor:
        z, axes = self.term(x), range(self.rank(x) - count, self.rank(x))
        y = z * (1 / t.sqrt(self.mean(z * z, axes) + eps))  # Products are quicker.
        return (y if weight is None else y * self.term(weight)).tensor

    @kernel(FLOAT, None, (0, 1, 2))
    def batch_norm_training(
        self, x: Tensor, weight: Tensor | None, bias: Tensor | None, eps: float
    ) -> Sequence[Tensor]:
        """Return the output, and the mean and the variance of each channel."""
        axes = (0, *range(2, self.rank(x)))
        mean = self.mean(self.term(x), axes)
        deviations = self.term(x) - mean
        moments = mean, self.mean(deviations * deviations, axes)
        mean_of, variance = [self.functions.squeeze(each.tensor, axes) for each in moments]
        scale = (1 if weight is None else self.term(weight)) / t.sqrt(self.term(variance) + eps)
        return self._affine(deviations.tensor, scale.tensor, bias), mean_of, variance

    def _standardised(self, x: Tensor, axes: Sequence[int], eps: float) -> Term:
        deviations = self.term(x) - self.mean(self.term(x), axes)
        return deviations * (1 / t.sqrt(self.mean(deviations * deviations, axes) + eps))

    def _affine(self, x: Tensor, weight: Tensor | None, bias: Tensor | None) -> Tensor:
        if weight is not None:
            x = (self.term(x) * self.along(weight, 1, self.rank(x))).tensor
        return self.biased(x, bias)
