"""Activation functions, and losses that are not reduced over the batch."""

import crosstensor as xt
from crosstensor._base.typing import Tensor
from crosstensor.shims._arithmetic import in_dtype, is_integral
from crosstensor.shims._axes import Ints
from crosstensor.shims.keras_backend import _activations as keras
from crosstensor.shims.keras_backend import _losses, _reductions
from crosstensor.shims.keras_backend._operands import tensor
from crosstensor.shims.tensorflow._operation import operation

# The names that are in `tf.nn`.
__all__ = [
    "elu", "gelu", "leaky_relu", "log_softmax", "moments", "relu", "relu6", "sigmoid",
    "sigmoid_cross_entropy_with_logits", "silu", "softmax", "softmax_cross_entropy_with_logits",
    "softplus", "sparse_softmax_cross_entropy_with_logits", "tanh",
]  # fmt: skip

sigmoid = operation(keras.sigmoid)
tanh = operation(keras.tanh)


@operation
def relu(features: Tensor) -> Tensor:
    """Replace negative elements by 0."""
    return keras.relu(features)


@operation
def relu6(features: Tensor) -> Tensor:
    """Limit each element to lie from 0 to 6."""
    return keras.relu(features, max_value=6)


@operation
def leaky_relu(features: Tensor, alpha: float = 0.2) -> Tensor:
    """Multiply negative elements by `alpha`."""
    x = tensor(features)
    if is_integral(x):
        x = in_dtype(x, xt.float32)
    return keras.relu(x, alpha)


@operation
def elu(features: Tensor) -> Tensor:
    """Replace negative elements by `exp(x) - 1`."""
    return keras.elu(features)


@operation
def gelu(features: Tensor, approximate: bool = False) -> Tensor:
    """Multiply by the normal distribution function, or by its approximation with `tanh`."""
    return xt.nn.gelu(tensor(features), "tanh" if approximate else "none")


@operation
def silu(features: Tensor) -> Tensor:
    """Multiply by the sigmoid."""
    return xt.nn.silu(tensor(features))


@operation
def softplus(features: Tensor) -> Tensor:
    """Return `log(1 + exp(x))`."""
    return keras.softplus(features)


@operation
def softmax(logits: Tensor, axis: int | None = None) -> Tensor:
    """Turn logits into probabilities along an axis, by default the last."""
    return keras.softmax(logits, -1 if axis is None else axis)


@operation
def log_softmax(logits: Tensor, axis: int | None = None) -> Tensor:
    """Return the logarithm of `softmax`."""
    return xt.nn.log_softmax(tensor(logits), -1 if axis is None else axis)


@operation
def moments(
    x: Tensor, axes: Ints, shift: None = None, keepdims: bool = False
) -> tuple[Tensor, Tensor]:
    """Return the mean and the variance over some axes."""
    x = tensor(x)
    mean = _reductions.mean(x, axes, keepdims)
    if not is_integral(x):
        return mean, _reductions.var(x, axes, keepdims)
    deviations = xt.subtract(x, _reductions.mean(x, axes, keepdims=True))
    return mean, _reductions.mean(xt.square(deviations), axes, keepdims)


@operation
def sigmoid_cross_entropy_with_logits(labels: Tensor, logits: Tensor) -> Tensor:
    """Return the loss of each logit."""
    return _losses.binary_crossentropy(labels, logits, from_logits=True)


@operation
def softmax_cross_entropy_with_logits(labels: Tensor, logits: Tensor, axis: int = -1) -> Tensor:
    """Return the loss of each distribution along an axis."""
    return _losses.categorical_crossentropy(labels, logits, True, axis)


@operation
def sparse_softmax_cross_entropy_with_logits(labels: Tensor, logits: Tensor) -> Tensor:
    """As `softmax_cross_entropy_with_logits`, for class indices."""
    return _losses.sparse_categorical_crossentropy(labels, logits, from_logits=True)
