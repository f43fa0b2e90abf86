"""Products, normalisations, softmax and losses."""

import math
from collections.abc import Callable
from typing import Any

import crosstensor as xt
from crosstensor import nn
from crosstensor._base.typing import Tensor
from crosstensor._functions.formulas import local_response
from crosstensor._graph.tensors import (
    Ints,
    axis_in,
    cast,
    cast_like,
    chosen,
    dims,
    on_axis,
    positions,
    rank,
    widened,
)
from crosstensor._readers.onnx.operators.table import (
    OWN_DOMAIN,
    Apply,
    arithmetic,
    operator,
    plain,
    unchecked,
)

arithmetic(MatMul=xt.matmul)
plain(Det=xt.linalg.det)


@operator(f"{OWN_DOMAIN}.Linear")
def linear(x: Tensor, weight: Tensor, bias: Tensor = None, *, by_rows: bool) -> Tensor:
    return nn.linear(x, weight if by_rows else xt.matrix_transpose(weight), bias)


@operator("Gemm")
def gemm(
    a: Tensor,
    b: Tensor,
    c: Tensor = None,
    *,
    alpha: float,
    beta: float,
    transA: int,  # noqa: N803
    transB: int,  # noqa: N803
    apply: Apply = unchecked,
) -> Tensor:
    a = xt.matrix_transpose(a) if transA else a
    is_bias = c is None or (beta == 1 and dims(c) == (dims(b)[0 if transB else 1],))
    if alpha == 1 and is_bias and xt.dtype(a).kind == "float":
        return linear(a, b, c, by_rows=bool(transB))
    if xt.dtype(a).kind != "float":  # Whole factors keep integers from being rounded to floats.
        alpha = int(alpha) if alpha.is_integer() else alpha
        beta = int(beta) if beta.is_integer() else beta
    y = apply(xt.matmul, a, xt.matrix_transpose(b) if transB else b)
    y = y if alpha == 1 else apply(xt.multiply, y, alpha)
    if c is not None and beta != 0:
        y = apply(xt.add, y, c if beta == 1 else apply(xt.multiply, c, beta))
    return cast_like(y, a)


@operator("Einsum")
def einsum(*xs: Tensor, equation: str, apply: Apply = unchecked) -> Tensor:
    return cast_like(apply(xt.einsum, equation.replace(" ", ""), *xs), xs[0])


def _is_first_largest(x: Tensor, axis: int) -> Tensor:
    places = positions(dims(x)[axis], axis_in(axis, rank(x)), rank(x), x)
    return xt.equal(xt.argmax(x, axis=axis, keepdims=True), places)


def _log_softmax(x: Tensor, axis: int) -> Tensor:
    """Keep the digits of a log-probability near zero, which the frameworks' kernels round away."""
    wide = widened(x)
    shifted = xt.subtract(wide, xt.stop_gradient(xt.max(wide, axis=axis, keepdims=True)))
    # The 1 that the first of the largest adds to the sum is left to log1p.
    is_first = _is_first_largest(wide, axis)
    rest = xt.where(is_first, xt.expm1(shifted), xt.exp(shifted))
    return cast_like(xt.subtract(shifted, xt.log1p(xt.sum(rest, axis=axis, keepdims=True))), x)


def _over_axis(name: str, function: Callable[[Tensor, int], Tensor]) -> None:
    @operator(name)
    def normalize(x: Tensor, *, axis: int, opset: int) -> Tensor:
        axis = axis_in(axis, rank(x))
        if 0 in dims(x):
            return x
        if opset >= 13 or axis == rank(x) - 1:
            return function(x, axis)
        shape = dims(x)  # Until then, it took the later axes as one.
        rows = xt.reshape(x, (math.prod(shape[:axis]), math.prod(shape[axis:])))
        return xt.reshape(function(rows, 1), shape)


_over_axis("Softmax", nn.softmax)
_over_axis("LogSoftmax", _log_softmax)
_over_axis("Hardmax", lambda x, axis: cast_like(_is_first_largest(x, axis), x))


def _affine(x: Tensor, scale: Tensor, bias: Tensor) -> Tensor:
    x = xt.multiply(x, scale)
    return x if bias is None else xt.add(x, bias)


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
        y = _affine(nn.layer_norm(x, shape, eps=epsilon), scale, bias)
    if outputs == 1:
        return y
    x, axes = widened(x), tuple(range(-len(shape), 0))
    inverse = xt.reciprocal(xt.sqrt(xt.add(xt.var(x, axis=axes, keepdims=True), epsilon)))
    return y, cast(xt.mean(x, axis=axes, keepdims=True), xt.float32), cast(inverse, xt.float32)


@operator("RMSNormalization")
def rms_norm(x: Tensor, scale: Tensor, *, axis: int, epsilon: float, stash_type: int) -> Tensor:
    shape = dims(x)[axis_in(axis, rank(x)) :]
    if dims(scale) == shape and xt.dtype(scale) is xt.dtype(x):
        return nn.rms_norm(x, shape, scale, epsilon)
    return xt.multiply(cast_like(nn.rms_norm(x, shape, eps=epsilon), scale), scale)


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
    if not training_mode and (not spatial or rank(x) == 1):  # The statistics broadcast as they are.
        normal = xt.divide(xt.subtract(x, mean), xt.sqrt(xt.add(variance, epsilon)))
        return cast_like(_affine(normal, scale, bias), x)
    if not training_mode:
        return cast_like(nn.batch_norm(x, mean, variance, scale, bias, eps=epsilon), x)
    axes = (0, *range(2, rank(x)))
    found = xt.mean(widened(x), axis=axes), xt.var(widened(x), axis=axes)
    running = [
        cast_like(xt.add(xt.multiply(old, momentum), xt.multiply(new, 1 - momentum)), old)
        for old, new in zip((mean, variance), found, strict=True)
    ]
    return cast_like(nn.batch_norm_training(x, scale, bias, epsilon)[0], x), *running


@operator("InstanceNormalization")
def instance_norm(x: Tensor, scale: Tensor, bias: Tensor, *, epsilon: float) -> Tensor:
    return nn.group_norm(x, dims(x)[1], scale, bias, epsilon)


@operator("GroupNormalization")
def group_norm(
    x: Tensor, scale: Tensor, bias: Tensor, *, epsilon: float, num_groups: int, stash_type: int = 1
) -> Tensor:
    if dims(scale) != dims(x)[1:2]:  # Opset 18 has one for each group.
        scale, bias = [xt.repeat(each, dims(x)[1] // num_groups) for each in (scale, bias)]
    return nn.group_norm(x, num_groups, scale, bias, epsilon)


@operator("MeanVarianceNormalization")
def standardize(x: Tensor, *, axes: Ints, epsilon: float = 1e-9) -> Tensor:
    wide, over = widened(x), tuple(axes) or None
    centred = xt.subtract(wide, xt.mean(wide, axis=over, keepdims=True))
    return cast_like(xt.divide(centred, xt.add(xt.std(wide, axis=over, keepdims=True), epsilon)), x)


@operator("LpNormalization")
def lp_normalize(x: Tensor, *, axis: int, p: int) -> Tensor:
    norm = xt.linalg.vector_norm(x, axis=axis, keepdims=True, ord=p)
    return xt.divide(x, xt.where(xt.equal(norm, 0), 1, norm))


@operator("LRN")
def local_response_norm(x: Tensor, *, alpha: float, beta: float, bias: float, size: int) -> Tensor:
    divisor = xt.pow(local_response(widened(x), size, alpha, bias), beta)
    return cast_like(xt.divide(x, divisor), x)


@operator("NegativeLogLikelihoodLoss")
def likelihood_loss(
    x: Tensor,
    target: Tensor,
    weight: Tensor = None,
    *,
    reduction: str,
    ignore_index: int | None = None,
) -> Tensor:
    counts = xt.ones_like(target, dtype=xt.bool)
    if ignore_index is not None:
        counts = xt.not_equal(target, ignore_index)
        target = xt.where(counts, target, 0)
    picked = xt.squeeze(xt.take_along_axis(x, xt.expand_dims(target, 1), axis=1), 1)
    shares = cast_like(counts, x)
    shares = shares if weight is None else xt.multiply(shares, xt.getitem(weight, target))
    losses = xt.where(counts, xt.multiply(xt.negative(picked), shares), 0)
    if chosen("reduction", reduction, {"none": True, "sum": False, "mean": False}):
        return losses
    return xt.sum(losses) if reduction == "sum" else xt.divide(xt.sum(losses), xt.sum(shares))


@operator("SoftmaxCrossEntropyLoss")
def cross_entropy(
    x: Tensor,
    target: Tensor,
    weight: Tensor = None,
    *,
    reduction: str,
    ignore_index: int | None = None,
) -> tuple[Tensor, Tensor]:
    logs = _log_softmax(x, 1)
    loss = likelihood_loss(logs, target, weight, reduction=reduction, ignore_index=ignore_index)
    return loss, logs


def by_channel(x: Tensor, bias: Tensor) -> Tensor:
    """Add a bias, if there is one, to each channel."""
    return x if bias is None else xt.add(x, on_axis(bias, 1, rank(x)))
