"""The kernels that normalise."""

import math
from collections.abc import Sequence

from crosstensor._base.typing import Tensor
from crosstensor._kernels import terms as t
from crosstensor._kernels.nn.base import Derivations, floating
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
        scale = self._scale(variance, weight, eps)
        offset = 0 if bias is None else self.term(bias)
        shift = offset - self.term(mean) * scale
        return self._affine(x, scale.tensor, shift.tensor)

    @floating(0, 2, 3)
    def layer_norm(
        self, x: Tensor, count: int, weight: Tensor | None, bias: Tensor | None, eps: float
    ) -> Tensor:
        """Normalise over the last `count` axes."""
        axes = self._last_axes(x, count)
        deviations = self.term(x) - self.mean(self.term(x), axes)
        y = self._over_root_mean_square(deviations, axes, eps)
        if weight is not None:
            y = y * self.term(weight)
        if bias is not None:
            y = y + self.term(bias)
        return y.tensor

    @floating(0, 2, 3)
    def group_norm(
        self, x: Tensor, groups: int, weight: Tensor | None, bias: Tensor | None, eps: float
    ) -> Tensor:
        functions = self.functions
        dims = functions.dims(x)
        grouped = functions.reshape(x, [dims[0], groups, math.prod(dims[1:]) // groups])
        y = self.layer_norm(grouped, 1, None, None, eps)
        return self._affine(functions.reshape(y, dims), weight, bias)

    @floating(0, 2)
    def rms_norm(self, x: Tensor, count: int, weight: Tensor | None, eps: float) -> Tensor:
        y = self._over_root_mean_square(self.term(x), self._last_axes(x, count), eps)
        if weight is not None:
            y = y * self.term(weight)
        return y.tensor

    @floating(0, 1, 2)
    def batch_norm_training(
        self, x: Tensor, weight: Tensor | None, bias: Tensor | None, eps: float
    ) -> Sequence[Tensor]:
        """Return the output, and the mean and the variance of each channel."""
        axes = (0, *range(2, self.rank(x)))
        mean = self.mean(self.term(x), axes)
        deviations = self.term(x) - mean
        variance = self.mean(deviations * deviations, axes)
        means = self.functions.squeeze(mean.tensor, axes)
        variances = self.functions.squeeze(variance.tensor, axes)
        scale = self._scale(variances, weight, eps)
        return self._affine(deviations.tensor, scale.tensor, bias), means, variances

    def _last_axes(self, x: Tensor, count: int) -> Sequence[int]:
        rank = self.rank(x)
        return range(rank - count, rank)

    def _over_root_mean_square(self, z: Term, axes: Sequence[int], eps: float) -> Term:
        # To multiply every element is quicker than to divide it.
        return z * (1 / t.sqrt(self.mean(z * z, axes) + eps))

    def _scale(self, variance: Tensor, weight: Tensor | None, eps: float) -> Term:
        """Return what multiplies each channel's deviations from its mean."""
        factor = 1 if weight is None else self.term(weight)
        return factor / t.sqrt(self.term(variance) + eps)

    def _affine(self, x: Tensor, weight: Tensor | None, bias: Tensor | None) -> Tensor:
        if weight is not None:
            x = (self.term(x) * self.along(weight, 1, self.rank(x))).tensor
        return self.biased(x, bias)
