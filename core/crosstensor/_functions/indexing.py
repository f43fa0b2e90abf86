"""Gathering by index."""

from __future__ import annotations

from crosstensor._base.errors import ShapeError
from crosstensor._base.shape import normalize_axis
from crosstensor._base.typing import Tensor, TensorT
from crosstensor._calls.call import Call, Plan
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.operands import INDEX, TENSOR, Operand
from crosstensor._calls.results import blank
from crosstensor._calls.signatures import EMPTINESS, SHAPES
from crosstensor._functions.gathering import (
    axis_check,
    check_integers,
    checking,
    listed,
)
from crosstensor._functions.shaping import broadcasting, common_dims
from crosstensor._kernels.manipulation import is_one


def take(x: TensorT, indices: Tensor, /, *, axis: int | None = None) -> TensorT:
    """Pick elements along an axis, which a 1-D tensor need not name. Negative indices count back.

    >>> xt.take(xt.asarray([10, 20, 30]), [-1, 0])
    array([30, 10])
    """
    return _take("take", x, indices, axis)


@planned(TENSOR, INDEX, reads=EMPTINESS)
def _take(call: Call, x: Operand, indices: Operand, axis: int | None) -> Plan:
    if not indices.is_tensor:
        return lambda x, indices: take(x, listed(indices, x), axis=axis)
    check_integers(indices)
    if axis is None and x.rank not in (1, None):
        raise ShapeError(f"take cannot choose an axis of shape {x.static}; give axis=")
    return taking(call, x, indices, normalize_axis(axis or 0, x.rank))


def taking(call: Call, x: Operand, indices: Operand, axis: int) -> Plan:
    """Plan `take`, as a function of the tensor and the indices."""
    adapter = call.adapter
    functions = call.functions
    kernel = call.kernel("take", x.dtype)
    check = axis_check(call, x, axis)
    is_blank = x.is_empty or indices.is_empty
    if indices.rank in (1, None) and not is_blank:
        return checking(call, "take", indices, check, call.fused(lambda x, i: kernel(x, i, axis)))

    def gather(x: Tensor, indices: Tensor) -> Tensor:
        shape = functions.dims(x)
        shape[axis : axis + 1] = functions.dims(indices)
        if is_blank:
            return blank(adapter, x, shape)
        return functions.reshape(kernel(x, functions.flatten(indices), axis), shape)

    if is_blank:
        return lambda x, indices: gather(x, check(x, indices))
    return checking(call, "take", indices, check, call.fused(gather))


def take_along_axis(x: TensorT, indices: Tensor, /, *, axis: int = -1) -> TensorT:
    """Pick from each line along an axis by its own indices, such as those from `argsort`.

    >>> xt.take_along_axis(xt.asarray([[10, 20], [30, 40]]), [[1], [0]])
    array([[20],
           [30]])
    """
    return _take_along_axis("take_along_axis", x, indices, axis)


@planned(TENSOR, INDEX, reads=SHAPES)
def _take_along_axis(call: Call, x: Operand, indices: Operand, axis: int) -> Plan:
    if not indices.is_tensor:
        return lambda x, indices: take_along_axis(x, listed(indices, x), axis=axis)
    check_integers(indices)
    functions = call.functions
    along = normalize_axis(axis, len(x.dims))
    if len(indices.dims) != len(x.dims):
        raise ShapeError(
            f"indices of shape {indices.dims} do not fit {x.dims}; give them as many axes"
        )
    check = axis_check(call, x, along)

    # The other axes of the two operands broadcast with each other.
    others_of_x = x.lengths
    length = others_of_x.pop(along)
    others_of_indices = indices.lengths
    count = others_of_indices.pop(along)
    others = common_dims(call.adapter, [others_of_x, others_of_indices])
    source_shape = [*others[:along], length, *others[along:]]
    result_shape = [*others[:along], count, *others[along:]]
    if x.is_empty or indices.is_empty:
        zeros = call.blank(x, result_shape)
        return lambda x, indices: zeros(x, check(x, indices))

    take_lines = call.kernel("take", x.dtype)

    def from_one_line(x: Tensor, indices: Tensor) -> Tensor:
        taken = take_lines(functions.flatten(x), functions.flatten(indices), 0)
        return functions.reshape(taken, result_shape)

    def alike_from_each_line(x: Tensor, indices: Tensor) -> Tensor:
        return take_lines(x, functions.flatten(indices), along)

    if all([is_one(n) for n in others_of_x]):
        return checking(call, "take", indices, check, call.fused(from_one_line))
    if all([is_one(n) for n in others_of_indices]):
        return checking(call, "take", indices, check, call.fused(alike_from_each_line))

    kernel = call.kernel("take_along_axis", x.dtype)
    index = functions.index_dtype()
    broadcast_x = broadcasting(call, x, source_shape)
    broadcast_indices = broadcasting(call, indices, result_shape, index)

    def gather(x: Tensor, indices: Tensor) -> Tensor:
        return kernel(broadcast_x(x), broadcast_indices(functions.cast(indices, index)), along)

    return checking(call, "take_along_axis", indices, check, call.fused(gather))
