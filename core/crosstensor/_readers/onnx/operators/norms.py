"""Normalisations."""

from typing import Any

import crosstensor as xt
from crosstensor import nn
from crosstensor._base.typing import Tensor
from crosstensor._functions.formulas import local_response
from crosstensor._functions.notation import formula
from crosstensor._graph.tensors import (
    Ints,
    axis_in,
    cast,
    cast_like,
    dims,
    rank,
    widened,
)
from crosstensor._readers.onnx.operators.table import (
    operator,
)


@operator("LayerNormalization")
def layer_norm(
    x: Tensor,
    scale: Tensor,
    bias: Tensor = None,
    *,
    epsilon: float,
    axis: int = -1,
    stash_type: int = 1,
    outputs: int = 1,
) -> Any:
    shape = dims(x)[axis_in(axis, rank(x)) :]
    if dims(scale) == shape and (bias is None or dims(bias) == shape):
        y = nn.layer_norm(x, shape, scale, bias, epsilon)
    else:
        y = xt.multiply(nn.layer_norm(x, shape, eps=epsilon), scale)
        y = y if bias is None else xt.add(y, bias)
    if outputs == 1:
        return y
    mean, inverse = _mean_and_inverse_deviation(widened(x), tuple(range(-len(shape), 0)), epsilon)
    return y, cast(mean, xt.float32), cast(inverse, xt.float32)


@formula
def _mean_and_inverse_deviation(x: Tensor, axes: Ints, epsilon: float) -> tuple[Tensor, Tensor]:
    variance = xt.var(x, axis=axes, keepdims=True)
    return xt.mean(x, axis=axes, keepdims=True), xt.reciprocal(xt.sqrt(variance + epsilon))


@operator("RMSNormalization")
def rms_norm(x: Tensor, scale: Tensor, *, axis: int, epsilon: float, stash_type: int) -> Tensor:
    shape = dims(x)[axis_in(axis, rank(x)) :]
    if dims(scale) == shape and xt.dtype(scale) is xt.dtype(x):
        return nn.rms_norm(x, shape, scale, epsilon)
    normal = cast_like(nn.rms_norm(x, shape, eps=epsilon), scale)
    return xt.multiply(normal, scale)


@operator("BatchNormalization")
def batch_norm(
    x: Tensor,
    scale: Tensor,
    bias: Tensor,
    mean: Tensor,
    variance: Tensor,
    *,
    epsilon: float,
    momentum: float,
    outputs: int,
    training_mode: int = 0,
    spatial: int = 1,
) -> Any:
    if outputs > 3 or (outputs > 1 and not training_mode):
        raise xt.UnsupportedError("this form ended with opset 13; export the model at a later one")
    if training_mode:
        y, batch_mean, batch_variance = nn.batch_norm_training(widened(x), scale, bias, epsilon)
        next_mean = cast_like(_moved(mean, batch_mean, momentum), mean)
        next_variance = cast_like(_moved(variance, batch_variance, momentum), variance)
        return cast_like(y, x), next_mean, next_variance
    if not spatial or rank(x) == 1:
        return cast_like(_by_element(x, mean, variance, scale, bias, epsilon), x)
    return cast_like(nn.batch_norm(x, mean, variance, scale, bias, eps=epsilon), x)


@formula
def _moved(running: Tensor, latest: Tensor, momentum: float) -> Tensor:
    return running * momentum + latest * (1 - momentum)


@formula
def _by_element(
    x: Tensor, mean: Tensor, variance: Tensor, scale: Tensor, bias: Tensor, epsilon: float
) -> Tensor:
    """Normalise with statistics that broadcast as they are, and not along the channels."""
    return (x - mean) / xt.sqrt(variance + epsilon) * scale + bias


@operator("InstanceNormalization")
def instance_norm(x: Tensor, scale: Tensor, bias: Tensor, *, epsilon: float) -> Tensor:
    return nn.group_norm(x, dims(x)[1], scale, bias, epsilon)


@operator("GroupNormalization")
def group_norm(
    x: Tensor, scale: Tensor, bias: Tensor, *, epsilon: float, num_groups: int, stash_type: int = 1
) -> Tensor:
    if dims(scale) != dims(x)[1:2]:  # Opset 18 has one for each group.
        group_size = dims(x)[1] // num_groups
        scale = xt.repeat(scale, group_size)
        bias = xt.repeat(bias, group_size)
    return nn.group_norm(x, num_groups, scale, bias, epsilon)


@operator("MeanVarianceNormalization")
def standardize(x: Tensor, *, axes: Ints, epsilon: float = 1e-9) -> Tensor:
    return cast_like(_standardized(widened(x), tuple(axes) or None, epsilon), x)


@formula
def _standardized(x: Tensor, axes: Ints | None, epsilon: float) -> Tensor:
    centred = x - xt.mean(x, axis=axes, keepdims=True)
    return centred / (xt.std(x, axis=axes, keepdims=True) + epsilon)


@operator("LpNormalization")
@formula
def lp_normalize(x: Tensor, *, axis: int, p: int) -> Tensor:
    # `nn.normalize` would put a floor under every small norm, where ONNX spares only zero.
    norm = xt.linalg.vector_norm(x, axis=axis, keepdims=True, ord=p)
    return x / xt.where(norm == 0, 1, norm)


@operator("LRN")
def local_response_norm(x: Tensor, *, alpha: float, beta: float, bias: float, size: int) -> Tensor:
    divisor = xt.pow(local_response(widened(x), size, alpha, bias), beta)
    return cast_like(xt.divide(x, divisor), x)
