"""The kernels of activations."""

import math

from crosstensor._base.dtypes import REAL
from crosstensor._base.typing import Tensor
from crosstensor._kernels import terms as t
from crosstensor._kernels.declarations import kernel
from crosstensor._kernels.nn.base import Derivations, floating
from crosstensor._kernels.terms import Term

_FAR_FROM_OVERFLOW = 80
"""The exponential of this number fits a float32."""

_NARROW = 64
"""The exponential of minus this number is still a normal float32."""


class Activations(Derivations):
    """These choose with `where`: at a tie, the frameworks' gradients of `maximum` differ."""

    @kernel(REAL)
    def relu(self, x: Tensor) -> Tensor:
        z = self.term(x)
        return t.where(z <= 0, 0, z).tensor

    @floating(0)
    def leaky_relu(self, x: Tensor, slope: float) -> Tensor:
        z = self.term(x)
        return t.where(z > 0, z, z * slope).tensor

    @floating(0)
    def elu(self, x: Tensor, alpha: float) -> Tensor:
        z = self.term(x)
        if not self.adapter.tracing.carries_gradient(x):
            below = t.expm1(t.minimum(z, 0))
            if alpha == 1:
                return t.maximum(z, below).tensor
            return (t.maximum(z, 0) + below * alpha).tensor
        is_positive = z > 0
        # An overflow in the branch that is not taken would still make the gradient NaN.
        below = t.expm1(t.where(is_positive, 0, z))
        return t.where(is_positive, z, below * alpha).tensor

    @floating(0)
    def gelu(self, x: Tensor, approximate: bool) -> Tensor:
        z = self.term(x)
        if approximate:
            step = t.call("tanh", (z + z * z * z * 0.044715) * math.sqrt(2 / math.pi))
        else:
            step = t.call("erf", z * math.sqrt(0.5))
        return (z * 0.5 * (step + 1)).tensor

    @floating(0)
    def silu(self, x: Tensor) -> Tensor:
        return self.functions.multiply(x, self.sigmoid(x))

    @floating(0)
    def sigmoid(self, x: Tensor) -> Tensor:
        is_negative, decay = _decay(self.term(x))
        return (t.where(is_negative, decay, 1) / (decay + 1)).tensor

    @floating(0)
    def log1p_exp(self, x: Tensor) -> Tensor:
        """Return log(1 + exp(x)), with no overflow."""
        z = self.term(x)
        if self._is_at_most(z, _FAR_FROM_OVERFLOW):
            return t.log1p(t.exp(z)).tensor
        is_negative, decay = _decay(z)
        return (t.where(is_negative, 0, z) + t.log1p(decay)).tensor

    @floating(0)
    def softplus(self, x: Tensor, beta: float, threshold: float) -> Tensor:
        z = self.term(x)
        scaled = z if beta == 1 else z * beta
        smooth = self.term(self.log1p_exp(scaled.tensor))
        if beta != 1:
            smooth = smooth / beta
        if self._is_at_most(scaled, threshold):
            return smooth.tensor
        return t.where(scaled > t.number(threshold, z), z, smooth).tensor

    def _is_at_most(self, z: Term, limit: float) -> bool:
        """Tell whether a term is readable, and has no element above a limit."""
        values = self.functions.readable_values(z.tensor)
        return values is not None and float(values.max()) <= limit

    @floating(0)
    def softmax(self, x: Tensor, axis: int) -> Tensor:
        powers = t.exp(self.term(x) - self.peak(x, axis)).tensor
        return self.functions.divide(powers, self.functions.sum(powers, (axis,), True))

    @floating(0)
    def log_softmax(self, x: Tensor, axis: int) -> Tensor:
        shifted = self.term(x) - self.peak(x, axis)
        total = self.functions.sum(t.exp(shifted).tensor, (axis,), True)
        return (shifted - t.log(self.term(total))).tensor

    def is_narrow(self, logits: Tensor) -> bool:
        """Tell whether all logits are readable, and so close that no chance underflows."""
        values = self.functions.readable_values(logits)
        return values is not None and float(values.max()) - float(values.min()) < _NARROW

    def peak(self, x: Tensor, axis: int) -> Term:
        """Return the greatest element along an axis, as a constant."""
        functions = self.functions
        return self.term(functions.detach(functions.max(x, (axis,), True)))


def _decay(z: Term) -> tuple[Term, Term]:
    """Return where `z` is negative, and exp(-|z|). At 0, that has the gradient of exp(-z)."""
    is_negative = z < 0
    return is_negative, t.exp(t.where(is_negative, z, -z))
