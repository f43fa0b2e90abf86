"""Normalisation."""

from __future__ import annotations

import math
from collections.abc import Sequence

from crosstensor._base.dtypes import float_format, working_dtype
from crosstensor._base.errors import ShapeError
from crosstensor._base.shape import normalize_axes
from crosstensor._base.typing import Dimension, Dims, Tensor, TensorT
from crosstensor._calls.call import Call, Plan
from crosstensor._calls.dimensions import read_shape
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.operands import OPTIONAL, TENSOR, Operand
from crosstensor._calls.signatures import SHAPES
from crosstensor._functions.nn.arguments import (
    check_shape,
    dims_of,
    flag,
    floats,
    integer,
    real_number,
)
from crosstensor._functions.norms import vector_norm
from crosstensor._kernels import terms as t
from crosstensor._kernels.terms import Term

_LAYOUT = "(batch, channels, ...)"


def batch_norm(
    input: TensorT,
    running_mean: Tensor,
    running_var: Tensor,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    *,
    eps: float = 1e-5,
) -> TensorT:
    """Normalise each channel with the given statistics, which are left as they are.

    >>> xt.nn.batch_norm(xt.asarray([[1.0], [5.0]]), xt.asarray([3.0]), xt.asarray([4.0])).round(3)
    array([[-1.],
           [ 1.]])
    """
    return _batch_norm("batch_norm", (input, running_mean, running_var, weight, bias), eps)


@planned(TENSOR, TENSOR, TENSOR, OPTIONAL, OPTIONAL, reads=SHAPES)
def _batch_norm(
    call: Call,
    x: Operand,
    mean: Operand,
    variance: Operand,
    weight: Operand,
    bias: Operand,
    eps: float,
) -> Plan:
    kernel = call.layer("batch_norm", floats(call, x, mean, variance, weight, bias))
    channels = dims_of("input", x, _LAYOUT, 2)[1]
    eps = real_number("eps", eps, 0)
    vectors = {"running_mean": mean, "running_var": variance, "weight": weight, "bias": bias}
    for argument, vector in vectors.items():
        check_shape(argument, vector, (channels,))
    if x.is_empty:
        return call.blank(x, x.lengths)
    return call.fused(lambda *operands: kernel(*operands, eps))


def layer_norm(
    input: TensorT,
    normalized_shape: int | Sequence[int],
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> TensorT:
    """Give the last axes, whose shape is named, a mean of 0 and a variance of 1; then rescale.

    Args:
        input: A floating tensor.
        normalized_shape: The shape of its last axes.
        weight: A factor of that shape.
        bias: A term of that shape.
        eps: What is added to the variance before its root is taken.

    >>> xt.nn.layer_norm(xt.asarray([[1.0, 5.0]]), (2,)).round(3)
    array([[-1.,  1.]])
    """
    return _layer_norm("layer_norm", (input, weight, bias), normalized_shape, eps)


@planned(TENSOR, OPTIONAL, OPTIONAL, reads=SHAPES)
def _layer_norm(
    call: Call,
    x: Operand,
    weight: Operand,
    bias: Operand,
    normalized_shape: int | Sequence[int],
    eps: float,
) -> Plan:
    kernel = call.layer("layer_norm", floats(call, x, weight, bias))
    shape = _read_normalized_shape(call, x, normalized_shape)
    eps = real_number("eps", eps, 0)
    check_shape("weight", weight, shape)
    check_shape("bias", bias, shape)
    if x.is_empty:
        return call.blank(x, x.lengths)
    count = len(shape)
    return call.fused(lambda x, weight, bias: kernel(x, count, weight, bias, eps))


def _read_normalized_shape(call: Call, x: Operand, given: int | Sequence[int]) -> Dims:
    shape = tuple(read_shape(given, call.adapter).known)
    if not shape:
        raise ShapeError("normalized_shape names no axis; give the shape of the last ones")
    check_shape("input", x, (*x.dims[: -len(shape)], *shape))
    return shape


def group_norm(
    input: TensorT,
    num_groups: int,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> TensorT:
    """Give each item's groups of channels a mean of 0 and a variance of 1; then rescale by channel.

    >>> xt.nn.group_norm(xt.asarray([[1.0, 5.0, 30.0, 10.0]]), 2).round(3)
    array([[-1.,  1.,  1., -1.]])
    """
    return _group_norm("group_norm", (input, weight, bias), num_groups, eps)


@planned(TENSOR, OPTIONAL, OPTIONAL, reads=SHAPES)
def _group_norm(
    call: Call, x: Operand, weight: Operand, bias: Operand, num_groups: int, eps: float
) -> Plan:
    channels = dims_of("input", x, _LAYOUT, 2)[1]
    groups = integer("num_groups", num_groups, 1)
    if channels is not None and channels % groups:
        raise ShapeError(
            f"{channels} channels make no {groups} equal groups; give a number that divides them"
        )
    return _plan_group_norm(call, x, weight, bias, groups, eps)


def _plan_group_norm(
    call: Call, x: Operand, weight: Operand, bias: Operand, groups: Dimension, eps: float
) -> Plan:
    kernel = call.layer("group_norm", floats(call, x, weight, bias))
    eps = real_number("eps", eps, 0)
    check_shape("weight", weight, x.dims[1:2])
    check_shape("bias", bias, x.dims[1:2])
    if x.is_empty:
        return call.blank(x, x.lengths)
    return call.fused(lambda x, weight, bias: kernel(x, groups, weight, bias, eps))


def rms_norm(
    input: TensorT,
    normalized_shape: int | Sequence[int],
    weight: Tensor | None = None,
    eps: float | None = None,
) -> TensorT:
    """Divide the last axes, whose shape is named, by the root of their mean square; then rescale.

    `eps` is added to the mean square. By default it is that of float32, or of float64 for doubles.

    >>> xt.nn.rms_norm(xt.asarray([[1.0, 7.0]]), (2,))
    array([[0.2, 1.4]])
    """
    return _rms_norm("rms_norm", input, weight, normalized_shape, eps)


@planned(TENSOR, OPTIONAL, reads=SHAPES)
def _rms_norm(
    call: Call,
    x: Operand,
    weight: Operand,
    normalized_shape: int | Sequence[int],
    eps: float | None,
) -> Plan:
    dtype = floats(call, x, weight)
    kernel = call.layer("rms_norm", dtype)
    shape = _read_normalized_shape(call, x, normalized_shape)
    if eps is None:
        eps, *_ = float_format(working_dtype(dtype))
    eps = real_number("eps", eps, 0)
    check_shape("weight", weight, shape)
    if x.is_empty:
        return call.blank(x, x.lengths)
    count = len(shape)
    return call.fused(lambda x, weight: kernel(x, count, weight, eps))


def instance_norm(
    input: TensorT,
    running_mean: Tensor | None = None,
    running_var: Tensor | None = None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    use_input_stats: bool = True,
    *,
    eps: float = 1e-5,
) -> TensorT:
    """Give each channel of each item a mean of 0 and a variance of 1; then rescale by channel.

    Without `use_input_stats`, this is `batch_norm`. The running statistics are never changed.

    >>> xt.nn.instance_norm(xt.asarray([[[1.0, 5.0], [30.0, 10.0]]])).round(3)
    array([[[-1.,  1.],
            [ 1., -1.]]])
    """
    if flag("use_input_stats", use_input_stats):
        return _instance_norm("instance_norm", (input, weight, bias), eps)
    if running_mean is None or running_var is None:
        raise TypeError("instance_norm has no statistics to use; give running_mean and running_var")
    return batch_norm(input, running_mean, running_var, weight, bias, eps=eps)


@planned(TENSOR, OPTIONAL, OPTIONAL, reads=SHAPES)
def _instance_norm(call: Call, x: Operand, weight: Operand, bias: Operand, eps: float) -> Plan:
    dims_of("input", x, "(batch, channels, length, ...)", 3)
    return _plan_group_norm(call, x, weight, bias, x.lengths[1], eps)


def batch_norm_training(
    input: TensorT, weight: Tensor | None = None, bias: Tensor | None = None, eps: float = 1e-5
) -> tuple[TensorT, TensorT, TensorT]:
    """Normalise each channel with the batch's own statistics. Return `(output, mean, variance)`.

    The variance divides by the number of elements. torch's running variance divides by one less.

    >>> output, mean, variance = xt.nn.batch_norm_training(xt.asarray([[1.0], [5.0]]))
    >>> mean, variance
    (array([3.]), array([4.]))
    """
    return _batch_norm_training("batch_norm_training", (input, weight, bias), eps)


@planned(TENSOR, OPTIONAL, OPTIONAL, reads=SHAPES)
def _batch_norm_training(
    call: Call, x: Operand, weight: Operand, bias: Operand, eps: float
) -> Plan:
    kernel = call.layer("batch_norm_training", floats(call, x, weight, bias))
    channels = dims_of("input", x, _LAYOUT, 2)[1]
    eps = real_number("eps", eps, 0)
    check_shape("weight", weight, (channels,))
    check_shape("bias", bias, (channels,))
    if x.is_empty:
        output = call.blank(x, x.lengths)
        moments = call.blank(x, x.lengths[1:2], value=math.nan)
        return lambda *operands: (output(*operands), moments(*operands), moments(*operands))
    return call.fused(lambda x, weight, bias: tuple(kernel(x, weight, bias, eps)))


def normalize(
    input: TensorT, p: float = 2.0, dim: int | Sequence[int] = 1, eps: float = 1e-12
) -> TensorT:
    """Divide the vectors along `dim` by their `p`-norm, or by `eps` if that is greater.

    >>> xt.nn.normalize(xt.asarray([[3.0, 4.0], [0.0, 0.0]]))
    array([[0.6, 0.8],
           [0. , 0. ]])
    """
    return _normalize("normalize", input, p, dim, eps)


@planned(TENSOR, reads=SHAPES)
def _normalize(call: Call, x: Operand, p: float, dim: int | Sequence[int], eps: float) -> Plan:
    functions = call.functions
    dtype = floats(call, x)
    axes = normalize_axes(dim, len(x.dims))
    p = real_number("p", p)
    eps = real_number("eps", eps, 0)
    if x.is_empty:
        return call.blank(x, x.lengths)

    def norm(z: Term) -> Term:
        return Term(functions, vector_norm(z.tensor, axis=axes, keepdims=True, ord=p))

    def plan(x: Tensor) -> Tensor:
        wide = Term(functions, x).cast(working_dtype(dtype))
        size = norm(t.call("detach", wide))
        is_short = size < t.number(eps, size)
        if call.adapter.tracing.carries_gradient(x):  # At zero, a norm has no second derivative.
            size = norm(t.where(is_short, 1, wide))
        return (wide / t.where(is_short, eps, size)).cast(dtype).tensor

    return call.fused(plan)
