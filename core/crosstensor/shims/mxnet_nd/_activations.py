"""Activation functions."""

# ruff: noqa: N802

from collections.abc import Callable

import crosstensor as xt
from crosstensor._base.typing import DTypeLike, Tensor
from crosstensor._calls.options import choice
from crosstensor._functions import formulas
from crosstensor.shims._axes import per_channel, rank
from crosstensor.shims._indices import as_indices
from crosstensor.shims.mxnet_nd._conventions import keeping_dtype, operator

__all__ = [
    "Activation", "LeakyReLU", "SoftmaxActivation", "hard_sigmoid", "log_softmax", "relu",
    "sigmoid", "softmax", "softmin", "softsign",
]  # fmt: skip

_ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": xt.nn.relu,
    "sigmoid": xt.nn.sigmoid,
    "softrelu": xt.nn.softplus,
    "softsign": formulas.softsign,
    "tanh": xt.tanh,
}
_SELU_ALPHA = 1.6732632423543772
_SELU_SCALE = 1.0507009873554805


@operator
def relu(data: Tensor) -> Tensor:
    """Replace negative elements by zero."""
    return keeping_dtype(xt.nn.relu, data)


@operator
def sigmoid(data: Tensor) -> Tensor:
    """Return `1 / (1 + exp(-x))`."""
    return keeping_dtype(xt.nn.sigmoid, data)


@operator
def hard_sigmoid(data: Tensor, alpha: float = 0.2, beta: float = 0.5) -> Tensor:
    """Return `alpha * x + beta`, limited to lie from 0 to 1."""
    return formulas.hard_sigmoid(data, alpha, beta)


@operator
def softsign(data: Tensor) -> Tensor:
    """Return `x / (1 + abs(x))`."""
    return keeping_dtype(formulas.softsign, data)


@operator
def Activation(data: Tensor, act_type: str) -> Tensor:
    """Apply "relu", "sigmoid", "softrelu" (that is softplus), "softsign" or "tanh"."""
    function = _ACTIVATIONS[choice("act_type", act_type, list(_ACTIVATIONS))]
    return keeping_dtype(function, data)


@operator
def LeakyReLU(
    data: Tensor, gamma: Tensor = None, act_type: str = "leaky", slope: float = 0.25
) -> Tensor:
    """Apply "leaky" or "elu" with `slope`, "prelu" with `gamma` per channel, "selu" or "gelu"."""
    act_type = choice("act_type", act_type, ("leaky", "elu", "prelu", "selu", "gelu"))
    if (act_type == "prelu") != (gamma is not None):
        raise TypeError('gamma goes with act_type="prelu"; give both or neither')
    if act_type == "leaky":
        return xt.nn.leaky_relu(data, slope)
    if act_type == "elu":
        return xt.nn.elu(data, slope)
    if act_type == "selu":
        return xt.multiply(xt.nn.elu(data, _SELU_ALPHA), _SELU_SCALE)
    if act_type == "gelu":
        return xt.nn.gelu(data)
    slopes = per_channel(gamma, rank(data)) if rank(gamma) == 1 else gamma
    return xt.where(xt.greater(data, 0), data, xt.multiply(data, slopes))


@operator
def softmax(
    data: Tensor,
    length: Tensor = None,
    axis: int = -1,
    temperature: float | None = None,
    dtype: DTypeLike = None,
    use_length: bool = False,
) -> Tensor:
    """Turn logits into probabilities along an axis, which are 0 beyond each line's `length`."""
    if bool(use_length) != (length is not None):
        raise TypeError("length goes with use_length=True; give both or neither")
    logits = _logits(data, temperature, dtype)
    if length is None:
        return xt.nn.softmax(logits, axis)
    places = xt.arange(xt.shape(data)[axis], like=data)
    lengths = xt.expand_dims(as_indices(length), -1)
    is_within = xt.moveaxis(xt.less(places, lengths), -1, axis)
    masked = xt.where(is_within, logits, xt.finfo(logits).min)
    return xt.where(is_within, xt.nn.softmax(masked, axis), 0)


@operator
def log_softmax(
    data: Tensor, axis: int = -1, temperature: float | None = None, dtype: DTypeLike = None
) -> Tensor:
    """Return the logarithm of `softmax`."""
    return xt.nn.log_softmax(_logits(data, temperature, dtype), axis)


@operator
def softmin(
    data: Tensor, axis: int = -1, temperature: float | None = None, dtype: DTypeLike = None
) -> Tensor:
    """Return the `softmax` of the negated input."""
    logits = _logits(data, temperature, dtype)
    return xt.nn.softmax(xt.negative(logits), axis)


@operator
def SoftmaxActivation(data: Tensor, mode: str = "instance") -> Tensor:
    """Apply `softmax` to each "instance", a row of a matrix, or along the "channel" axis."""
    if choice("mode", mode, ("instance", "channel")) == "instance" and rank(data) != 2:
        raise xt.ShapeError(
            f"MXNet's builds disagree on what an instance of rank {rank(data)} is; "
            "use softmax with an axis"
        )
    return xt.nn.softmax(data, 1)


def _logits(data: Tensor, temperature: float | None, dtype: DTypeLike) -> Tensor:
    if dtype is not None:
        data = xt.astype(data, dtype, copy=False)
    return data if temperature is None else xt.divide(data, temperature)
