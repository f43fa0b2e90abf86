"""Functions that change a tensor's axes, and keep its elements."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from crosstensor import shapes
from crosstensor._base.dtypes import DType
from crosstensor._base.errors import ConversionError, ShapeError
from crosstensor._base.graphs.steps import Length
from crosstensor._base.shape import Shape, check_rank, differ, normalize_axes, normalize_axis
from crosstensor._base.typing import Dimension, Dims, Tensor, TensorT
from crosstensor._calls.call import Call, Plan, unchanged
from crosstensor._calls.dimensions import Dimensions, are_lengths, read_shape, static_part
from crosstensor._calls.dispatcher import planned, remembered
from crosstensor._calls.operands import ANY_TENSOR, TENSOR, VALUE, Operand
from crosstensor._calls.results import blank, known_dims
from crosstensor._calls.signatures import RANKS, SHAPES
from crosstensor._kernels.manipulation import is_one
from crosstensor._runtime.adapter import Adapter
from crosstensor.shapes import broadcast


def swapaxes(x: TensorT, axis1: int, axis2: int, /) -> TensorT:
    """Exchange two axes. A sparse tensor stays sparse.

    >>> xt.swapaxes(xt.zeros((2, 3, 4)), 0, -1).shape
    (4, 3, 2)
    """
    return _swapaxes("swapaxes", x, axis1, axis2)


@planned(ANY_TENSOR, reads=RANKS)
def _swapaxes(call: Call, x: Operand, axis1: int, axis2: int) -> Plan:
    axis1 = normalize_axis(axis1, x.rank)
    axis2 = normalize_axis(axis2, x.rank)
    is_plain = x.rank and not x.is_sparse
    swap = call.kernel("swapaxes", x.dtype) if is_plain else call.adapter.swapaxes
    return lambda x: swap(x, axis1, axis2)


def reshape(
    x: TensorT, /, shape: Dimension | Sequence[Dimension], *, copy: bool | None = None
) -> TensorT:
    """Give the elements, in row-major order, a new shape. One dimension may be -1, to infer it.

    With `copy=True` the result has memory of its own; with `copy=False` it must not need any.

    >>> xt.reshape(xt.zeros((2, 3, 4)), (-1, 4)).shape
    (6, 4)
    """
    return _reshape("reshape", x, shape, copy)


@planned(TENSOR, VALUE)
def _reshape(call: Call, x: Operand, shape: Operand, copy: bool | None) -> Plan:
    adapter = call.adapter

    def careful(x: Tensor, shape: Any) -> Tensor:
        return _reshape_carefully(adapter, x, shape, copy)

    if copy is not None or call.path is None or not issubclass(shape.cls, (tuple, list)):
        return careful
    kernel = call.kernel("reshape", x.dtype)
    max_rank = adapter.inventory.max_rank
    size = None if call.path.checks_shapes else Shape(x.static).size

    def plan(x: Tensor, shape: Sequence[Dimension]) -> Tensor:
        for length in shape:  # Some frameworks give 0 and -2 meanings of their own.
            if type(length) is not int or (length < 1 and length != -1):
                return careful(x, shape)
        if len(shape) > max_rank or not (size is None or _holds(shape, size)):
            return careful(x, shape)
        try:
            return kernel(x, shape)
        except Exception:
            shapes.reshape(adapter.static_shape(x), shape)  # This raises if the shape misfits.
            raise

    return plan if call.path.checks_shapes or size else careful


def _holds(shape: Sequence[int], size: int) -> bool:
    """Tell whether so many elements fill a shape that has no 0, and may have a -1."""
    given = math.prod(shape)
    if -1 not in shape:
        return size == given
    return shape.count(-1) == 1 and size % given == 0


def _reshape_carefully(adapter: Adapter, x: Tensor, shape: Any, copy: bool | None) -> Tensor:
    functions = adapter.functions
    new = read_shape(shape, adapter)
    known = _reshaped(adapter, x, new)
    if len(new.given) > adapter.inventory.max_rank:
        raise ShapeError(
            f"a {adapter.name} tensor has at most {adapter.inventory.max_rank} axes; merge some"
        )
    # A run-time scalar stays, even where its value follows, so that a wrong one still fails.
    dims = [
        static if asked == -1 and static is not None else dim
        for dim, asked, static in zip(new.given, new.known, known, strict=True)
    ]
    if copy is False:
        result = functions.reshape_in_place(x, dims)
        if result is None:
            raise ConversionError(
                f"this {adapter.name} tensor cannot take shape {known} without a copy; "
                "pass copy=None to allow one"
            )
        return result
    result = functions.reshape(adapter.exchange.copy(x) if copy else x, dims)
    return adapter.tracing.annotate(result, known)


def _reshaped(adapter: Adapter, x: Tensor, new: Dimensions) -> Shape:
    """Return the shape after a reshape. A dimension that is one of the input's own cancels out."""
    old = adapter.static_shape(x)
    result = shapes.reshape(old, new.known)
    if old is None or not any(new.lengths):
        return result

    # In `reshape(x, (n, -1))`, where n is the first length of x, both n become 1.
    node = adapter.tracing.identity(x)
    old_without = list(old)
    new_without = list(new.known)
    cancelled = []
    for i, length in enumerate(new.lengths):
        if isinstance(length, Length) and length.node == node and old_without[length.axis] is None:
            old_without[length.axis] = 1
            new_without[i] = 1
            cancelled.append(i)
    # With a length of 0 anything fits, so only a -1, which needs a length above 0, may be inferred.
    if -1 not in new_without or None in new_without or None in old_without:
        return result
    inferred = shapes.reshape(old_without, new_without)
    return Shape([None if i in cancelled else dim for i, dim in enumerate(inferred)])


def permute_dims(x: TensorT, /, axes: Sequence[int]) -> TensorT:
    """Put the axes in a new order.

    >>> xt.permute_dims(xt.zeros((2, 3, 4)), (2, 0, 1)).shape
    (4, 2, 3)
    """
    return _permute_dims("permute_dims", x, axes)


@planned(TENSOR, reads=RANKS)
def _permute_dims(call: Call, x: Operand, axes: Sequence[int]) -> Plan:
    order = normalize_axes(axes, len(axes) if x.rank is None else x.rank)
    if x.rank not in (None, len(order)):
        raise ShapeError(f"axes {axes} are no order of {x.rank} axes; name each once")
    return permuting(call, x, order)


def permuting(call: Call, x: Operand, order: Sequence[int]) -> Plan:
    """Plan to put the axes in an order."""
    kernel = call.kernel("permute_dims", x.dtype)
    order = tuple(order)
    if len(order) < 2:
        return unchanged
    return lambda x: kernel(x, order)


def moveaxis(
    x: TensorT, source: int | Sequence[int], destination: int | Sequence[int], /
) -> TensorT:
    """Move axes to new places. The others keep their order.

    >>> xt.moveaxis(xt.zeros((2, 3, 4)), 0, -1).shape
    (3, 4, 2)
    """
    return _moveaxis("moveaxis", x, source, destination)


@planned(TENSOR, reads=RANKS)
def _moveaxis(
    call: Call, x: Operand, source: int | Sequence[int], destination: int | Sequence[int]
) -> Plan:
    rank = len(x.dims)
    moved = normalize_axes(source, rank)
    places = normalize_axes(destination, rank)
    if len(moved) != len(places):
        raise ShapeError(f"cannot move axes {source} to {destination}; give one place for each")
    order = [axis for axis in range(rank) if axis not in moved]
    for place, axis in sorted(zip(places, moved, strict=True)):
        order.insert(place, axis)
    return permuting(call, x, order)


def expand_dims(x: TensorT, /, axis: int | Sequence[int] = 0) -> TensorT:
    """Insert axes of length 1. Their places count in the result.

    >>> xt.expand_dims(xt.zeros((2, 3)), (0, -1)).shape
    (1, 2, 3, 1)
    """
    return _expand_dims("expand_dims", x, axis)


@planned(TENSOR, reads=RANKS)
def _expand_dims(call: Call, x: Operand, axis: int | Sequence[int]) -> Plan:
    rank = x.rank
    kernel = call.kernel("expand_dims", x.dtype)
    if rank is not None:
        rank += len(axis) if isinstance(axis, (tuple, list, range)) else 1
        check_rank(rank)
    places = sorted(normalize_axes(axis, rank))

    def plan(x: Tensor) -> Tensor:
        for place in places:
            x = kernel(x, place)
        return x

    return plan


def squeeze(x: TensorT, /, axis: int | Sequence[int]) -> TensorT:
    """Remove axes of length 1. Any other length is an error.

    >>> xt.squeeze(xt.zeros((1, 3, 1)), 0).shape
    (3, 1)
    """
    return _squeeze("squeeze", x, axis)


@planned(TENSOR, reads=SHAPES)
def _squeeze(call: Call, x: Operand, axis: int | Sequence[int]) -> Plan:
    shape = Shape(x.static)
    axes = normalize_axes(axis, x.rank)
    kernel = call.kernel("squeeze", x.dtype)
    if any([shape[i] not in (1, None) for i in axes]):
        raise ShapeError(f"cannot squeeze axis {axis} of shape {shape}; name axes of length 1")
    if not axes:
        return unchanged
    return lambda x: kernel(x, axes)


def broadcast_to(x: TensorT, /, shape: Dimension | Sequence[Dimension]) -> TensorT:
    """Repeat a tensor along new axes in front, and along its own of length 1.

    >>> xt.broadcast_to(xt.asarray([1, 2]), (2, 2))
    array([[1, 2],
           [1, 2]])
    """
    return _broadcast_to("broadcast_to", x, shape)


@planned(TENSOR, VALUE, reads=SHAPES)
def _broadcast_to(call: Call, x: Operand, shape: Operand) -> Plan:
    adapter = call.adapter

    def careful(x: Tensor, shape: Any) -> Tensor:
        return _broadcast_carefully(adapter, x, shape)

    if call.path is None or None in x.dims:
        return careful
    old = x.dims
    kernel = call.kernel("broadcast_to", x.dtype)
    kept = [(axis - len(old), length) for axis, length in enumerate(old) if length != 1]

    def plan(x: Tensor, shape: Any) -> Tensor:
        if not are_lengths(shape, least=1) or len(shape) < len(old):
            return careful(x, shape)
        for axis, length in kept:
            if shape[axis] != length:
                return careful(x, shape)
        shape = tuple(shape)
        return x if shape == old else kernel(x, shape)

    return plan


def _broadcast_carefully(adapter: Adapter, x: Tensor, shape: Any) -> Tensor:
    old = known_dims(adapter, x)
    new = read_shape(shape, adapter)
    known = shapes.fill(new.known)
    pairs = zip(old[::-1], new.known[::-1], strict=False)
    if len(old) > len(known) or any([differ(a, b) and a != 1 for a, b in pairs]):
        raise ShapeError(
            f"cannot broadcast shape {old} to {known}; "
            "counted from the last axis, each dimension must be equal or 1"
        )
    if known == old and known.is_known:
        return x
    if known.size == 0:
        return blank(adapter, x, new.given)
    return adapter.tracing.annotate(adapter.functions.broadcast_to(x, new.given), known)


def broadcast_arrays(*arrays: TensorT) -> tuple[TensorT, ...]:
    """Broadcast tensors to one shape. Each keeps its dtype.

    >>> [x.shape for x in xt.broadcast_arrays(xt.zeros((2, 1)), xt.zeros(3))]
    [(2, 3), (2, 3)]
    """
    return _broadcast_arrays("broadcast_arrays", arrays) if arrays else ()


@planned(TENSOR, reads=SHAPES, variadic=True)
def _broadcast_arrays(call: Call, arrays: list[Operand]) -> Plan:
    shape = common_dims(call.adapter, [x.lengths for x in arrays])
    plans = [broadcasting(call, x, shape) for x in arrays]
    return lambda *arrays: tuple([plans[i](x) for i, x in enumerate(arrays)])


def broadcasting(
    call: Call, x: Operand, shape: Sequence[Dimension], dtype: DType | None = None
) -> Plan:
    """Plan to broadcast an operand, which by then may have another dtype, to a fitting shape."""
    if not are_lengths(shape, least=1) or None in x.dims:
        return lambda x: broadcast_to(x, shape)
    kernel = call.kernel("broadcast_to", dtype or x.dtype)
    shape = tuple(shape)
    if x.static == shape:
        return unchanged
    return lambda x: kernel(x, shape)


def broadcast_shapes(*shapes: Sequence[int | None]) -> Dims:
    """Return the shape to which all of `shapes` broadcast. A dimension may be None.

    >>> xt.broadcast_shapes((None, 1, 3), (5, 1))
    (None, 5, 3)
    """
    return _broadcast_shapes(*shapes)


@remembered
def _broadcast_shapes(*given: Sequence[int | None]) -> Dims:
    return tuple(broadcast(*given))


def common_dims(adapter: Adapter, given: Sequence[Sequence[Dimension]]) -> list[Dimension]:
    """Broadcast shapes in which a run-time scalar stands for each length that is not known."""
    known = shapes.broadcast(*[static_part(dims) for dims in given])
    common: list[Dimension] = list(known)
    for back in range(1, len(common) + 1):
        if common[-back] is None:
            lengths = [dims[-back] for dims in given if len(dims) >= back]
            common[-back] = adapter.tracing.broadcast([n for n in lengths if not is_one(n)])
    return common
