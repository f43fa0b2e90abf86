"""Layers with weights, and normalisations."""

# ruff: noqa: N802

import crosstensor as xt
from crosstensor._base.typing import DTypeLike, Tensor
from crosstensor._calls.options import choice
from crosstensor.shims._axes import flat_rows, rank
from crosstensor.shims.mxnet_nd._conventions import operator
from crosstensor.shims.mxnet_nd._indexing import take

__all__ = ["Embedding", "FullyConnected", "InstanceNorm", "L2Normalization", "LayerNorm"]


@operator
def FullyConnected(
    data: Tensor,
    weight: Tensor,
    bias: Tensor = None,
    num_hidden: int | None = None,
    no_bias: bool = False,
    flatten: bool = True,
) -> Tensor:
    """Apply a linear map to each flattened item, or without `flatten` to the last axis."""
    check_bias(bias, no_bias)
    xt.static_shape(weight).merge((num_hidden, None))
    return xt.nn.linear(flat_rows(data) if flatten else data, weight, bias)


@operator
def Embedding(
    data: Tensor,
    weight: Tensor,
    input_dim: int | None = None,
    output_dim: int | None = None,
    dtype: DTypeLike = None,
    sparse_grad: bool = False,
) -> Tensor:
    """Look up rows of `weight`, whose dtype they keep. An index out of range is clipped.

    `sparse_grad` changes no value: the backend picks the format of a gradient.
    """
    if dtype is not None and xt.dtype(weight) != xt.result_type(dtype):
        raise TypeError(f"the weight is of {xt.dtype(weight)}, not {dtype}; cast it with xt.to")
    xt.static_shape(weight).merge((input_dim, output_dim))
    return take(weight, data)


@operator
def L2Normalization(data: Tensor, eps: float = 1e-10, mode: str = "instance") -> Tensor:
    """Divide by the norm of each "instance", of each "channel" line, or of each "spatial" plane."""
    others = tuple(range(1, rank(data)))
    axes_by_mode = {"instance": others, "channel": (1,), "spatial": others[1:]}
    axes = axes_by_mode[choice("mode", mode, list(axes_by_mode))]
    squares = xt.sum(xt.square(data), axis=axes, keepdims=True)
    norms = xt.sqrt(xt.add(squares, eps))
    return xt.divide(data, norms)


@operator
def LayerNorm(
    data: Tensor, gamma: Tensor, beta: Tensor, axis: int = -1, eps: float = 1e-5
) -> Tensor:
    """Standardise along an axis, then scale and shift along it."""
    lines = xt.moveaxis(data, axis, -1)
    normalised = xt.nn.layer_norm(lines, xt.shape(lines)[-1:], gamma, beta, eps)
    return xt.moveaxis(normalised, -1, axis)


@operator
def InstanceNorm(data: Tensor, gamma: Tensor, beta: Tensor, eps: float = 1e-3) -> Tensor:
    """Standardise each channel of each item of a batch, then scale and shift it."""
    return xt.nn.group_norm(data, xt.shape(data)[1], gamma, beta, eps)


def check_bias(bias: Tensor, no_bias: bool) -> None:
    """Refuse a bias that `no_bias` denies, and its absence otherwise."""
    if bool(no_bias) != (bias is None):
        raise TypeError("a layer takes either a bias or no_bias=True; give one of them")
