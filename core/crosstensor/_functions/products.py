"""Products of vectors, matrices and tensors."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from crosstensor import shapes
from crosstensor._base.dtypes import NUMERIC, STANDARD
from crosstensor._base.errors import ShapeError
from crosstensor._base.shape import Shape, as_int, differ, normalize_axes, normalize_axis
from crosstensor._base.typing import Dimension, Dims, Tensor, TensorT
from crosstensor._calls.call import Call, Plan, unchanged
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.operands import TENSOR, Operand
from crosstensor._calls.results import as_tensor, blank, known_dims
from crosstensor._calls.signatures import EMPTINESS, RANKS, SHAPES
from crosstensor._functions.shaping import common_dims, permuting, reshape, swapaxes
from crosstensor._runtime.adapter import Adapter


def matmul(x1: TensorT, x2: Tensor, /) -> TensorT:
    """Multiply matrices, whose leading axes broadcast. A vector stands for a row or a column.

    >>> xt.matmul(xt.asarray([[1, 2], [3, 4]]), xt.asarray([1, 10]))
    array([21, 43])
    """
    return _matmul("matmul", x1, x2)


@planned(TENSOR, TENSOR, reads=EMPTINESS)
def _matmul(call: Call, a: Operand, b: Operand) -> Plan:
    return call.unless_wrapped(_multiplying(call, a, b), lambda left, right: left[-1])


def _multiplying(call: Call, a: Operand, b: Operand) -> Plan:
    adapter = call.adapter
    functions = call.functions
    dtype = call.promote(STANDARD, a, b)
    left = a.dims
    right = b.dims
    kernel = call.kernel("matmul", dtype)
    _check_product(left, right)
    last = max(len(left), len(right), 2) - 1
    is_blank = a.is_empty or b.is_empty
    added = tuple([axis for axis, dims in ((last - 1, left), (last, right)) if len(dims) == 1])
    if not (added or is_blank):
        return kernel

    def plan(a: Tensor, b: Tensor) -> Tensor:
        one = functions.expand_dims(a, 0) if len(left) == 1 else a
        other = functions.expand_dims(b, 1) if len(right) == 1 else b
        if is_blank:
            _check_product(known_dims(adapter, a), known_dims(adapter, b))  # No kernel will.
            *ours, rows, _ = functions.dims(one)
            *theirs, _, columns = functions.dims(other)
            product = _of_nothing(
                adapter, one, other, [*common_dims(adapter, [ours, theirs]), rows, columns]
            )
        else:
            product = kernel(one, other)
        return functions.squeeze(product, added) if added else product

    rank = last + 1 - len(added)
    if is_blank:
        return call.never_scalar(plan, rank)
    has_stack = last > 1
    if not has_stack and call.functions.is_native("dot", dtype, call.path):
        return call.never_scalar(call.kernel("dot", dtype), rank)
    return call.never_scalar(call.fused(plan), rank)


def _check_product(left: Dims, right: Dims) -> None:
    if not (left and right):
        raise ShapeError(f"shapes {left} and {right} are no matrices or vectors; use xt.multiply")
    _check_lengths("matmul", left, right, [left[-1]], [right[-2 if len(right) > 1 else 0]])
    shapes.broadcast(left[:-2], right[:-2])


def matrix_transpose(x: TensorT, /) -> TensorT:
    """Exchange the last two axes.

    >>> xt.matrix_transpose(xt.zeros((2, 3, 4))).shape
    (2, 4, 3)
    """
    return swapaxes(x, -2, -1)


def tensordot(
    x1: TensorT, x2: Tensor, /, *, axes: int | tuple[Sequence[int], Sequence[int]] = 2
) -> TensorT:
    """Contract two lists of axes, or the last `axes` of `x1` with the first of `x2`.

    >>> xt.tensordot(xt.ones((2, 3, 4)), xt.ones((3, 5)), axes=([1], [0])).shape
    (2, 4, 5)
    """
    return _tensordot("tensordot", x1, x2, axes)


@planned(TENSOR, TENSOR, reads=SHAPES)
def _tensordot(call: Call, a: Operand, b: Operand, axes: Any) -> Plan:
    """Turn both tensors into matrices, so that the contraction is one `matmul`."""
    dtype = call.promote(STANDARD, a, b)
    left, right = a.dims, b.dims
    summed_in_a, summed_in_b = _read_contraction(axes, left, right)
    summed_lengths = [left[i] for i in summed_in_a]
    _check_lengths("tensordot", left, right, summed_lengths, [right[i] for i in summed_in_b])

    row_axes = [axis for axis in range(len(left)) if axis not in summed_in_a]
    column_axes = [axis for axis in range(len(right)) if axis not in summed_in_b]
    lengths_of_a = a.lengths
    lengths_of_b = b.lengths
    rows = [lengths_of_a[i] for i in row_axes]
    columns = [lengths_of_b[i] for i in column_axes]
    inner = math.prod([lengths_of_a[i] for i in summed_in_a])
    matrix_of_a = _as_matrix(call, a, row_axes, summed_in_a, [math.prod(rows), inner])
    matrix_of_b = _as_matrix(call, b, summed_in_b, column_axes, [inner, math.prod(columns)])
    multiply = matmul if a.is_empty or b.is_empty else call.kernel("matmul", dtype)
    is_matrix = len(rows) == len(columns) == 1
    shape = rows + columns

    def plan(a: Tensor, b: Tensor) -> Tensor:
        product = multiply(matrix_of_a(a), matrix_of_b(b))
        return product if is_matrix else reshape(product, shape)

    return call.unless_wrapped(call.fused(plan), lambda *_: Shape(summed_lengths).size)


def _read_contraction(axes: Any, left: Dims, right: Dims) -> tuple[Sequence[int], Sequence[int]]:
    """Return the axes of each tensor that `tensordot` sums over."""
    if not isinstance(axes, (tuple, list)):
        count = as_int(axes, "a number of axes")
        if not 0 <= count <= min(len(left), len(right)):
            raise ShapeError(
                f"shapes {left} and {right} have no {count} axes to contract; give fewer"
            )
        axes = range(-count, 0), range(count)
    if len(axes) != 2:
        raise ShapeError(f"axes {axes} are no pair; give the axes of each tensor")
    return normalize_axes(axes[0], len(left)), normalize_axes(axes[1], len(right))


def _as_matrix(
    call: Call, x: Operand, rows: Sequence[int], columns: Sequence[int], shape: list[Dimension]
) -> Plan:
    order = [*rows, *columns]
    permuted = unchanged if order == sorted(order) else permuting(call, x, order)
    if len(rows) == len(columns) == 1:
        return permuted
    return lambda x: reshape(permuted(x), shape)


def vecdot(x1: TensorT, x2: Tensor, /, *, axis: int = -1) -> TensorT:
    """Return the dot product along an axis, with `x1` conjugated. The other axes broadcast.

    >>> xt.vecdot(xt.asarray([[1, 2], [3, 4]]), xt.asarray([1, 10]))
    array([21, 43])
    """
    return _vecdot("vecdot", x1, x2, axis)


@planned(TENSOR, TENSOR, reads=SHAPES)
def _vecdot(call: Call, a: Operand, b: Operand, axis: int) -> Plan:
    adapter = call.adapter
    kernel = call.kernel("vecdot", call.promote(STANDARD, a, b))
    of_a, of_b, rank = _vectors(call, a, b, axis)
    if not (a.is_empty or b.is_empty):
        plan = call.never_scalar(call.fused(lambda a, b: kernel(of_a(a), of_b(b))), rank)
        return call.unless_wrapped(plan, lambda left, right: left[axis])
    others = [[n for i, n in enumerate(x.lengths) if i != axis % len(x.dims)] for x in (a, b)]
    shape = common_dims(adapter, others)
    return lambda a, b: _of_nothing(adapter, a, b, shape)


def outer(x1: TensorT, x2: Tensor, /) -> TensorT:
    """Multiply each element of one vector by each of another.

    >>> xt.linalg.outer(xt.asarray([1, 2]), xt.asarray([1, 10]))
    array([[ 1, 10],
           [ 2, 20]])
    """
    return _outer("outer", x1, x2)


@planned(TENSOR, TENSOR, reads=RANKS)
def _outer(call: Call, a: Operand, b: Operand) -> Plan:
    dtype = call.promote(STANDARD, a, b)
    if len(a.dims) != 1 or len(b.dims) != 1:
        raise ShapeError(f"outer takes vectors, not shapes {a.dims} and {b.dims}; flatten them")
    multiply = call.kernel("multiply", dtype)
    expand_dims = call.kernel("expand_dims", dtype)
    plan = call.fused(lambda a, b: multiply(expand_dims(a, 1), b))
    return call.unless_wrapped(plan, lambda *_: 1)


def cross(x1: TensorT, x2: Tensor, /, *, axis: int = -1) -> TensorT:
    """Return the cross product of vectors of length 3 along an axis. The other axes broadcast.

    >>> xt.linalg.cross(xt.asarray([1, 0, 0]), xt.asarray([0, 1, 0]))
    array([0, 0, 1])
    """
    return _cross("cross", x1, x2, axis)


@planned(TENSOR, TENSOR, reads=SHAPES)
def _cross(call: Call, a: Operand, b: Operand, axis: int) -> Plan:
    functions = call.functions
    kernel = call.kernel("cross", call.promote(NUMERIC, a, b))
    vectors_of_a, vectors_of_b, _ = _vectors(call, a, b, axis)
    if a.dims[axis] not in (3, None) or b.dims[axis] not in (3, None):
        raise ShapeError(f"cross takes vectors of length 3, not {a.dims[axis]}; pad them")

    def plan(a: Tensor, b: Tensor) -> Tensor:
        product = kernel(vectors_of_a(a), vectors_of_b(b))
        return product if axis == -1 else functions.moveaxis(product, -1, axis)

    return call.unless_wrapped(call.fused(plan), lambda *_: 2)


def _vectors(call: Call, a: Operand, b: Operand, axis: int) -> tuple[Plan, Plan, int | None]:
    """Plan to move an axis of two tensors to the end. Also return the rank of the other axes."""
    plans: list[Plan] = []
    others = []
    for x in (a, b):
        along = normalize_axis(axis, len(x.dims))
        rest = [i for i in range(len(x.dims)) if i != along]
        plans.append(unchanged if along == len(rest) else permuting(call, x, [*rest, along]))
        others.append([x.dims[i] for i in rest])
    _check_lengths(call.name, a.dims, b.dims, [a.dims[axis]], [b.dims[axis]])
    return plans[0], plans[1], shapes.broadcast(*others).rank


def _check_lengths(
    name: str, left: Dims, right: Dims, ours: Sequence[int | None], theirs: Sequence[int | None]
) -> None:
    if len(ours) != len(theirs) or any([differ(a, b) for a, b in zip(ours, theirs, strict=True)]):
        raise ShapeError(
            f"{name} of shapes {left} and {right} pairs lengths {list(ours)} with {list(theirs)}; "
            "make them equal"
        )


def _of_nothing(adapter: Adapter, a: Tensor, b: Tensor, shape: Sequence[Tensor]) -> Tensor:
    """Return the zeros that are a product of empty tensors. Both stay part of the graph."""
    return as_tensor(adapter.functions.add(blank(adapter, a, shape), blank(adapter, b, shape)))
