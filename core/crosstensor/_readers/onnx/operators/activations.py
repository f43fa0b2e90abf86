"""Activations."""

import crosstensor as xt
from crosstensor import nn
from crosstensor._base.typing import Tensor
from crosstensor._functions import formulas
from crosstensor._functions.notation import formula
from crosstensor._graph.tensors import (
    cast_like,
    widened,
)
from crosstensor._readers.onnx.operators.elementwise import is_float
from crosstensor._readers.onnx.operators.table import (
    Apply,
    operator,
    plain,
    unchecked,
)

plain(Sigmoid=nn.sigmoid)


@operator("Relu")
def relu(x: Tensor) -> Tensor:
    return nn.relu(x) if is_float(x) else xt.maximum(x, 0)


@operator("LeakyRelu")
def leaky_relu(x: Tensor, *, alpha: float = 0.01) -> Tensor:
    return nn.leaky_relu(x, alpha)


@operator("PRelu")
def parametric_relu(x: Tensor, slope: Tensor, *, apply: Apply = unchecked) -> Tensor:
    is_positive = xt.greater(x, 0)
    # The product of a positive integer is not used, and must not count as an overflow.
    rest = x if is_float(x) else xt.minimum(x, 0)
    return xt.where(is_positive, x, apply(xt.multiply, rest, slope))


@operator("ThresholdedRelu")
@formula
def thresholded_relu(x: Tensor, *, alpha: float = 1.0) -> Tensor:
    return xt.where(x > alpha, x, 0)


@operator("Elu")
def elu(x: Tensor, *, alpha: float = 1.0) -> Tensor:
    return nn.elu(x, alpha)


@operator("Selu")
@formula
def selu(x: Tensor, *, alpha: float, gamma: float) -> Tensor:
    return nn.elu(x, alpha) * gamma


@operator("Celu")
def celu(x: Tensor, *, alpha: float) -> Tensor:
    return cast_like(_celu(widened(x), alpha), x)


@formula
def _celu(x: Tensor, alpha: float) -> Tensor:
    is_positive = x > 0
    # An exponential that overflowed where it is not used would still put NaN in the gradient.
    exponent = xt.where(is_positive, 0, x) / alpha
    return xt.where(is_positive, x, xt.expm1(exponent) * alpha)


@operator("Gelu")
def gelu(x: Tensor, *, approximate: str = "none") -> Tensor:
    return nn.gelu(x, approximate)


@operator("Swish")
def swish(x: Tensor, *, alpha: float = 1.0) -> Tensor:
    return nn.silu(x) if alpha == 1 else _scaled_swish(x, alpha)


@formula
def _scaled_swish(x: Tensor, alpha: float) -> Tensor:
    return x * nn.sigmoid(x * alpha)


@operator("HardSigmoid")
def hard_sigmoid(x: Tensor, *, alpha: float = 0.2, beta: float = 0.5) -> Tensor:
    return formulas.hard_sigmoid(x, alpha, beta)


@operator("HardSwish")
def hard_swish(x: Tensor) -> Tensor:
    return xt.multiply(x, hard_sigmoid(x, alpha=1 / 6))


@operator("Softplus")
def softplus(x: Tensor) -> Tensor:
    return nn.softplus(x, threshold=40.0)  # Beyond it, float64 cannot tell the result from x.


@operator("Softsign")
def softsign(x: Tensor) -> Tensor:
    return formulas.softsign(x)


@operator("Mish")
@formula
def mish(x: Tensor) -> Tensor:
    return x * xt.tanh(softplus(x))


@operator("Shrink")
def shrink(x: Tensor, *, bias: float, lambd: float) -> Tensor:
    return cast_like(_shrunk(x, bias, lambd), x)


@formula
def _shrunk(x: Tensor, bias: float, threshold: float) -> Tensor:
    above = xt.where(x > threshold, x - bias, 0)
    return xt.where(x < -threshold, x + bias, above)
