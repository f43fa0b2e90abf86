"""Activations."""

from __future__ import annotations

from collections.abc import Collection

from crosstensor._base.dtypes import REAL
from crosstensor._base.shape import normalize_axis
from crosstensor._base.typing import Tensor, TensorT
from crosstensor._calls.call import Call, Plan
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.operands import TENSOR, Operand
from crosstensor._calls.options import choice
from crosstensor._calls.signatures import EMPTINESS
from crosstensor._functions.nn.arguments import real_number
from crosstensor._kernels.nn.base import FLOAT


def relu(input: TensorT) -> TensorT:
    """Replace negative elements by 0. The gradient at 0 is 0, and integers keep their dtype.

    >>> xt.nn.relu(xt.asarray([-1.0, 2.0]))
    array([0., 2.])
    """
    return _relu("relu", input)


def leaky_relu(input: TensorT, negative_slope: float = 0.01) -> TensorT:
    """Multiply the elements that are not positive by a slope.

    >>> xt.nn.leaky_relu(xt.asarray([-1.0, 2.0]), 0.1)
    array([-0.1,  2. ])
    """
    return _leaky_relu("leaky_relu", input, negative_slope)


def elu(input: TensorT, alpha: float = 1.0) -> TensorT:
    """Return x where it is positive, and else `alpha * (exp(x) - 1)`.

    >>> xt.nn.elu(xt.asarray([-1.0, 2.0])).round(3)
    array([-0.632,  2.   ])
    """
    return _elu("elu", input, alpha)


def gelu(input: TensorT, approximate: str = "none") -> TensorT:
    """Weigh x by the normal distribution's function: exactly, or in the "tanh" form.

    >>> xt.nn.gelu(xt.asarray([-2.0])).round(6)
    array([-0.0455])
    >>> xt.nn.gelu(xt.asarray([-2.0]), approximate="tanh").round(6)
    array([-0.045402])
    """
    return _gelu("gelu", input, approximate)


def silu(input: TensorT) -> TensorT:
    """Return `x * sigmoid(x)`.

    >>> xt.nn.silu(xt.asarray([0.0, 1.0])).round(3)
    array([0.   , 0.731])
    """
    return _activation("silu", input)


def sigmoid(input: TensorT) -> TensorT:
    """Return `1 / (1 + exp(-x))`.

    >>> xt.nn.sigmoid(xt.asarray([-1000.0, 0.0, 1000.0]))
    array([0. , 0.5, 1. ])
    """
    return _activation("sigmoid", input)


def softplus(input: TensorT, beta: float = 1.0, threshold: float = 20.0) -> TensorT:
    """Return `log(1 + exp(beta * x)) / beta`, and x itself where `beta * x` exceeds a threshold.

    >>> xt.nn.softplus(xt.asarray([0.0, 50.0])).round(3)
    array([ 0.693, 50.   ])
    """
    return _softplus("softplus", input, beta, threshold)


def softmax(input: TensorT, dim: int) -> TensorT:
    """Turn logits into probabilities along an axis.

    >>> xt.nn.softmax(xt.asarray([1000.0, 1000.0, 0.0]), dim=0)
    array([0.5, 0.5, 0. ])
    """
    return _softmax("softmax", input, dim)


def log_softmax(input: TensorT, dim: int) -> TensorT:
    """Return the logarithm of `softmax`, exact even where that underflows.

    >>> xt.nn.log_softmax(xt.asarray([1000.0, 0.0]), dim=0)
    array([    0., -1000.])
    """
    return _softmax("log_softmax", input, dim)


@planned(TENSOR, reads=EMPTINESS)
def _relu(call: Call, x: Operand) -> Plan:
    return _plan_activation(call, x, kinds=REAL)


@planned(TENSOR, reads=EMPTINESS)
def _activation(call: Call, x: Operand) -> Plan:
    return _plan_activation(call, x)


@planned(TENSOR, reads=EMPTINESS)
def _leaky_relu(call: Call, x: Operand, negative_slope: float) -> Plan:
    return _plan_activation(call, x, real_number("negative_slope", negative_slope))


@planned(TENSOR, reads=EMPTINESS)
def _elu(call: Call, x: Operand, alpha: float) -> Plan:
    return _plan_activation(call, x, real_number("alpha", alpha))


@planned(TENSOR, reads=EMPTINESS)
def _gelu(call: Call, x: Operand, approximate: str) -> Plan:
    is_approximate = choice("approximate", approximate, ("none", "tanh")) == "tanh"
    return _plan_activation(call, x, is_approximate)


@planned(TENSOR, reads=EMPTINESS)
def _softplus(call: Call, x: Operand, beta: float, threshold: float) -> Plan:
    if real_number("beta", beta) == 0:
        raise ValueError("beta cannot be 0, as softplus divides by it; give another number")
    return _plan_activation(call, x, float(beta), real_number("threshold", threshold))


@planned(TENSOR, reads=EMPTINESS)
def _softmax(call: Call, x: Operand, dim: int) -> Plan:
    return _plan_activation(call, x, normalize_axis(dim, len(x.dims)))


def _plan_activation(
    call: Call, x: Operand, *options: object, kinds: Collection[str] = FLOAT
) -> Plan:
    """Plan the kernel that has the function's name, whose result has the shape of its input."""
    kernel = call.layer(call.name, call.promote(kinds, x))
    if x.is_empty:
        return call.blank(x, x.lengths)

    def with_options(x: Tensor) -> Tensor:
        return kernel(x, *options)

    return call.never_scalar(call.fused(with_options if options else kernel), x.rank)
