"""Adaptive pools, whose result has a given size."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal, TypeAlias, overload

from crosstensor._base.dtypes import REAL, DType
from crosstensor._base.typing import Dimension, Tensor, TensorT
from crosstensor._calls.call import Call, Plan
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.operands import TENSOR, Operand
from crosstensor._calls.signatures import SHAPES
from crosstensor._functions.nn.arguments import flag, floats, per_axis, read_size
from crosstensor._functions.nn.windows import SpatialInput
from crosstensor._kernels.declarations import Kernel

OutputSize: TypeAlias = int | Sequence[int | None]
"""One length for all spatial axes, or one for each. None keeps the length of an axis."""


def adaptive_avg_pool1d(input: TensorT, output_size: OutputSize) -> TensorT:
    """As `adaptive_avg_pool2d`, for signals of shape (batch, channels, length).

    >>> xt.nn.adaptive_avg_pool1d(xt.asarray([[1.0, 5.0, 2.0, 4.0]]), 1)
    array([[3.]])
    """
    return _adaptive_avg_pool("adaptive_avg_pool1d", input, 1, output_size)


def adaptive_avg_pool2d(input: TensorT, output_size: OutputSize) -> TensorT:
    """Average over as many windows as give a size. None keeps the length of an axis.

    >>> xt.nn.adaptive_avg_pool2d(xt.asarray([[[1.0, 3.0, 9.0]]]), (None, 2))
    array([[[2., 6.]]])
    """
    return _adaptive_avg_pool("adaptive_avg_pool2d", input, 2, output_size)


def adaptive_avg_pool3d(input: TensorT, output_size: OutputSize) -> TensorT:
    """As `adaptive_avg_pool2d`, for volumes of shape (batch, channels, depth, rows, columns).

    >>> xt.nn.adaptive_avg_pool3d(xt.reshape(xt.arange(8.0), (1, 2, 2, 2)), 1)
    array([[[[3.5]]]])
    """
    return _adaptive_avg_pool("adaptive_avg_pool3d", input, 3, output_size)


@overload
def adaptive_max_pool1d(
    input: TensorT, output_size: OutputSize, return_indices: Literal[False] = False
) -> TensorT: ...
@overload
def adaptive_max_pool1d(
    input: TensorT, output_size: OutputSize, return_indices: Literal[True]
) -> tuple[TensorT, TensorT]: ...
def adaptive_max_pool1d(
    input: TensorT, output_size: OutputSize, return_indices: bool = False
) -> TensorT | tuple[TensorT, TensorT]:
    """As `adaptive_max_pool2d`, for signals of shape (batch, channels, length).

    >>> xt.nn.adaptive_max_pool1d(xt.asarray([[1.0, 5.0, 2.0, 4.0]]), 2)
    array([[5., 4.]])
    """
    return _adaptive_max_pool("adaptive_max_pool1d", input, 1, output_size, return_indices)


@overload
def adaptive_max_pool2d(
    input: TensorT, output_size: OutputSize, return_indices: Literal[False] = False
) -> TensorT: ...
@overload
def adaptive_max_pool2d(
    input: TensorT, output_size: OutputSize, return_indices: Literal[True]
) -> tuple[TensorT, TensorT]: ...
def adaptive_max_pool2d(
    input: TensorT, output_size: OutputSize, return_indices: bool = False
) -> TensorT | tuple[TensorT, TensorT]:
    """Take the greatest element of as many windows as give a size. The first gets the gradient.

    Args:
        input: Images of shape (batch, channels, rows, columns), or one image.
        output_size: One length for both axes, or one for each. None keeps the length of an axis.
        return_indices: Whether to return a pair, of the maxima and of where each lies in its
            flattened channel.

    >>> x = xt.asarray([[[1, 5, 2], [4, 0, 9]]])
    >>> xt.nn.adaptive_max_pool2d(x, (1, 2), return_indices=True)
    (array([[[5, 9]]]), array([[[1, 5]]]))
    """
    return _adaptive_max_pool("adaptive_max_pool2d", input, 2, output_size, return_indices)


@overload
def adaptive_max_pool3d(
    input: TensorT, output_size: OutputSize, return_indices: Literal[False] = False
) -> TensorT: ...
@overload
def adaptive_max_pool3d(
    input: TensorT, output_size: OutputSize, return_indices: Literal[True]
) -> tuple[TensorT, TensorT]: ...
def adaptive_max_pool3d(
    input: TensorT, output_size: OutputSize, return_indices: bool = False
) -> TensorT | tuple[TensorT, TensorT]:
    """As `adaptive_max_pool2d`, for volumes of shape (batch, channels, depth, rows, columns).

    >>> xt.nn.adaptive_max_pool3d(xt.reshape(xt.arange(8.0), (1, 2, 2, 2)), 1)
    array([[[[7.]]]])
    """
    return _adaptive_max_pool("adaptive_max_pool3d", input, 3, output_size, return_indices)


@planned(TENSOR, reads=SHAPES)
def _adaptive_avg_pool(call: Call, x: Operand, rank: int, output_size: OutputSize) -> Plan:
    dtype = floats(call, x)
    input = SpatialInput(call, x, rank)
    size = _read_size(call, input, output_size)
    kernel = adaptive_avg_kernel(call, dtype, rank)
    return input.pooled(size, lambda x: kernel(x, size))


@planned(TENSOR, reads=SHAPES)
def _adaptive_max_pool(
    call: Call, x: Operand, rank: int, output_size: OutputSize, return_indices: bool
) -> Plan:
    dtype = call.promote(REAL, x)
    input = SpatialInput(call, x, rank)
    size = _read_size(call, input, output_size)
    if not flag("return_indices", return_indices):
        kernel = call.layer("adaptive_max_pool", dtype)
        return input.pooled(size, lambda x: kernel(x, size))

    functions = call.functions
    shape = [input.batch, input.channels, *size]
    if x.is_empty:
        no_maxima = call.blank(x, shape)
        no_indices = call.blank(x, shape, functions.index_dtype())
        return input.around(lambda x: (no_maxima(x), no_indices(x)))

    find = call.layer("adaptive_argmax_pool", dtype)

    def with_indices(x: Tensor) -> tuple[Tensor, Tensor]:
        indices = find(x, size)
        flat_x = functions.reshape(x, [*shape[:2], math.prod(input.lengths)])
        flat_indices = functions.reshape(indices, [*shape[:2], math.prod(size)])
        maxima = functions.take_along_axis(flat_x, flat_indices, 2)
        return functions.reshape(maxima, shape), indices

    return call.fused(input.around(with_indices))


def adaptive_avg_kernel(call: Call, dtype: DType, rank: int) -> Kernel:
    """Return the backend's adaptive average, for a batch with some number of spatial axes."""
    layers = call.adapter.layers
    if rank in layers.window_ranks:
        return call.layer("adaptive_avg_pool", dtype)
    return layers.adaptive_avg_pool_by_images


def _read_size(call: Call, input: SpatialInput, output_size: OutputSize) -> list[Dimension]:
    pairs = zip(per_axis("size", output_size, input.rank), input.lengths, strict=True)
    return read_size(call.adapter, [old if new is None else new for new, old in pairs])
