"""Activation functions and normalisations."""

import crosstensor as xt
from crosstensor._base.shape import normalize_axis
from crosstensor._base.typing import Tensor
from crosstensor._functions import formulas
from crosstensor.shims._axes import Ints, flat, leading, rank
from crosstensor.shims.keras_backend._elementwise import clip
from crosstensor.shims.keras_backend._logits import activated
from crosstensor.shims.keras_backend._operands import tensor, together
from crosstensor.shims.keras_backend._reductions import sum


def relu(
    x: Tensor, alpha: float = 0.0, max_value: float | None = None, threshold: float = 0.0
) -> Tensor:
    """Keep what is above `threshold`, up to `max_value`. Below it, the slope is `alpha`."""
    x = tensor(x)
    # An option that is a tensor counts even if it is 0, so that it gets its gradient.
    has_slope = xt.is_tensor(alpha) or alpha != 0
    has_threshold = xt.is_tensor(threshold) or threshold != 0
    is_leaky = has_slope and max_value is None and not has_threshold
    if is_leaky and not xt.is_tensor(alpha):
        return xt.nn.leaky_relu(x, alpha)

    above = xt.multiply(x, xt.greater(x, threshold)) if has_threshold else xt.nn.relu(x)
    if max_value is not None:
        above = clip(above, 0, max_value)
    if not has_slope:
        return above
    shortfall = xt.nn.relu(xt.subtract(threshold, x))
    below = xt.multiply(shortfall, alpha)
    return xt.subtract(above, below)


def elu(x: Tensor, alpha: float = 1.0) -> Tensor:
    """Keep positive elements, and replace the others by `alpha * (exp(x) - 1)`."""
    return xt.nn.elu(tensor(x), alpha)


def sigmoid(x: Tensor) -> Tensor:
    """Return `1 / (1 + exp(-x))`."""
    return activated(x, is_softmax=False)


def hard_sigmoid(x: Tensor) -> Tensor:
    """Return `0.2 * x + 0.5`, limited to lie from 0 to 1."""
    return formulas.hard_sigmoid(tensor(x), 0.2, 0.5)


def tanh(x: Tensor) -> Tensor:
    """Return the hyperbolic tangent."""
    return xt.tanh(tensor(x))


def softplus(x: Tensor) -> Tensor:
    """Return `log(1 + exp(x))`."""
    return xt.nn.softplus(tensor(x))


def softsign(x: Tensor) -> Tensor:
    """Return `x / (1 + abs(x))`."""
    return formulas.softsign(tensor(x))


def softmax(x: Tensor, axis: Ints = -1) -> Tensor:
    """Turn logits into probabilities along an axis, or over several."""
    return activated(x, is_softmax=True, axis=axis)


def l2_normalize(x: Tensor, axis: Ints | None = None) -> Tensor:
    """Divide by the norm over some axes, by default all, or by 1e-6 if that is greater."""
    return normalised(tensor(x), axis, 1e-12)


def normalised(x: Tensor, axis: Ints | None, least_square: float) -> Tensor:
    """Divide by the norm over some axes, whose square has a lower bound."""
    squares = sum(xt.square(x), axis, keepdims=True)
    norms = xt.sqrt(xt.maximum(squares, least_square))
    return xt.divide(x, norms)


def batch_normalization(
    x: Tensor,
    mean: Tensor,
    var: Tensor,
    beta: Tensor,
    gamma: Tensor,
    axis: int = -1,
    epsilon: float = 1e-3,
) -> Tensor:
    """Standardise by given statistics, then scale by `gamma` and shift by `beta`, if not None.

    For a batch of images, `axis` names the channels, and no gradient reaches the statistics. At any
    other rank, the operands broadcast.
    """
    if beta is None:
        beta = 0
    if gamma is None:
        gamma = 1
    x, mean, var, beta, gamma = together(x, mean, var, beta, gamma)
    if rank(x) == 4:
        axes_from_channels = 4 - normalize_axis(axis, 4)
        vectors = xt.stop_gradient(mean), xt.stop_gradient(var), beta, gamma
        mean, var, beta, gamma = [leading(flat(each), axes_from_channels) for each in vectors]
    deviation = xt.sqrt(xt.add(var, epsilon))
    scale = xt.divide(gamma, deviation)
    centred = xt.subtract(x, mean)
    return formulas.scaled_and_shifted(centred, scale, beta)
