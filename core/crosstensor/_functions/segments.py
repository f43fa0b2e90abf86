"""Combining the rows that have the same id."""

from __future__ import annotations

import math

from crosstensor import shapes
from crosstensor._base.dtypes import INEXACT, NUMERIC, REAL, DType, float32, integer_range
from crosstensor._base.errors import ShapeError
from crosstensor._base.shape import Shape, differ
from crosstensor._base.typing import Dimension, Tensor, TensorT
from crosstensor._calls.call import Call, Plan
from crosstensor._calls.dimensions import read_shape
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.operands import INDEX, OPTIONAL, TENSOR, Operand
from crosstensor._calls.results import as_tensor
from crosstensor._calls.signatures import SHAPES
from crosstensor._functions.gathering import check_integers, checked_indices, checking, listed
from crosstensor._kernels import terms as t
from crosstensor._kernels.summation import is_short_by_index
from crosstensor._kernels.terms import Term


def segment_sum(data: TensorT, segment_ids: Tensor, num_segments: Dimension) -> TensorT:
    """Sum the rows of `data` that have the same id. Ids need no order, and the dtype is kept.

    Args:
        data: A tensor whose first axis holds the rows.
        segment_ids: An integer for each row, from 0 up to `num_segments`, which is left out.
        num_segments: The number of rows in the result. One that no id names is zero.

    >>> xt.segment_sum(xt.asarray([1, 2, 3]), [2, 0, 2], 3)
    array([2, 0, 4])
    """
    return _segments("segment_sum", data, segment_ids, num_segments)


def segment_max(data: TensorT, segment_ids: Tensor, num_segments: Dimension) -> TensorT:
    """As `segment_sum`, for the greatest element. Those that tie share the gradient.

    A row that no id names is minus infinity, or the least integer of the dtype.

    >>> xt.segment_max(xt.asarray([1.0, 2.0, 3.0]), [2, 0, 2], 3)
    array([  2., -inf,   3.])
    """
    return _segments("segment_max", data, segment_ids, num_segments)


def segment_min(data: TensorT, segment_ids: Tensor, num_segments: Dimension) -> TensorT:
    """As `segment_max`, for the least element.

    >>> xt.segment_min(xt.asarray([1.0, 2.0, 3.0]), [2, 0, 2], 3)
    array([ 2., inf,  1.])
    """
    return _segments("segment_min", data, segment_ids, num_segments)


@planned(TENSOR, INDEX, reads=SHAPES)
def _segments(call: Call, data: Operand, ids: Operand, num_segments: Dimension) -> Plan:
    if not ids.is_tensor:
        return lambda data, ids: _segments(call.name, data, listed(ids, data), num_segments)
    check_integers(ids)
    is_sum = call.name == "segment_sum"
    if data.dtype.kind not in (NUMERIC if is_sum else REAL):
        raise TypeError(f"{call.name} is not defined for {data.dtype}; cast it with xt.to")
    if ids.rank not in (1, None):
        raise ShapeError(f"segment ids are 1-D, not of shape {ids.static}; flatten them")
    adapter, shape, read = (
        call.adapter,
        Shape(data.static),
        read_shape([num_segments], call.adapter),
    )
    rows, given = shape[0], Shape(ids.static)[0]
    if None not in (rows, given) and rows != given:
        raise ShapeError(f"there are {given} segment ids for {rows} rows; give one for each")
    known = shapes.fill(read.known) + shape[1:]
    (count,) = read.given
    kernel = call.kernel(call.name, data.dtype) if is_sum else _extremes(call, data.dtype)

    def check(data: Tensor, ids: Tensor) -> Tensor:
        return checked_indices(adapter, ids, count, "a result", signed=False)[0]

    if data.is_empty:
        ends = (-math.inf, math.inf) if data.dtype.kind in INEXACT else integer_range(data.dtype)
        value = 0 if is_sum else ends[call.name == "segment_min"]
        zeros = call.blank(data, [count, *data.lengths[1:]], value=value)
        return lambda data, ids: zeros(data, check(data, ids))
    sums: Plan = lambda data, ids: adapter.tracing.annotate(kernel(data, ids, count), known)
    if not is_sum or is_short_by_index(given):
        sums = call.fused(sums)
    return checking(call, call.name, ids, check, sums)


def _extremes(call: Call, dtype: DType) -> Plan:
    functions, greatest = call.functions, call.kernel("segment_max", dtype)
    turn = call.kernel("negative" if dtype.kind == "float" else "bitwise_invert", dtype)
    is_max, carries_gradient = call.name == "segment_max", call.adapter.tracing.carries_gradient

    def plan(x: Tensor, ids: Tensor, count: Dimension) -> Tensor:
        fixed = functions.detach(x)
        found = greatest(fixed, ids, count) if is_max else turn(greatest(turn(fixed), ids, count))
        if dtype.kind != "float" or not carries_gradient(x):
            return found
        values, constants = Term(functions, x), Term(functions, fixed)
        hits = (constants == Term(functions, functions.take(found, ids, 0))) & t.isfinite(constants)
        shares = Term(functions, functions.segment_sum(hits.cast(float32).tensor, ids, count))
        moves = functions.segment_sum(t.where(hits, constants - values, 0).tensor, ids, count)
        move = Term(functions, moves) / t.maximum(shares, 1).cast(dtype)
        return (Term(functions, found) - move).tensor

    return call.quiet(plan)


def bincount(
    x: TensorT,
    /,
    weights: Tensor | None = None,
    minlength: int = 0,
    *,
    length: Dimension | None = None,
) -> TensorT:
    """Count how often each integer from 0 occurs in a 1-D tensor, or sum a weight for each time.

    Args:
        x: Integers, none of them negative.
        weights: A number for each. The result has their dtype.
        minlength: The least length of the result, which else ends at the greatest integer.
        length: The exact length, with which the shape does not depend on the data, as `jit` and
            `vmap` need. Integers past it are left out.

    >>> xt.bincount(xt.asarray([0, 3, 3, 1]))
    array([1, 1, 0, 2])
    """
    return _bincount("bincount", x, weights, minlength, length)


@planned(TENSOR, OPTIONAL, reads=SHAPES)
def _bincount(call: Call, x: Operand, weights: Operand, minlength: int, length: Dimension) -> Plan:
    adapter, functions, index = call.adapter, call.functions, call.functions.index_dtype()
    if x.dtype.kind != "bool":
        check_integers(x)
    given = x.dims if weights.is_none else weights.dims
    if len(x.dims) != 1 or len(given) != 1 or differ(given[0], x.dims[0]):
        found = f"{x.dims}" if weights.is_none else f"{x.dims} and {weights.static}"
        raise ShapeError(f"bincount cannot take shape {found}; give 1-D tensors of one length")
    sizes = read_shape([minlength, 0 if length is None else length], adapter)
    shapes.fill(sizes.known)
    least, fixed = sizes.given
    call.cast(index, x, *[weights] * (weights.dtype.kind == "bool"))
    dtype = index if weights.is_none else weights.dtype
    if x.is_empty:
        return call.blank(x if weights.is_none else weights, [least if length is None else fixed])
    tally, total = call.kernel("tally", index), call.kernel("segment_sum", dtype)

    def plan(x: Tensor, weights: Tensor | None) -> Tensor:
        ids, known = Term(functions, x), functions.host_values(x)
        if known is not None and known.min() < 0:
            raise ValueError(f"bincount cannot count {known.min()}; give integers from 0")
        if known is None and functions.can_check(x):
            error = ValueError("bincount cannot count a negative number; give integers from 0")
            x = functions.unless((ids < 0).tensor, error, x)
            ids = Term(functions, x)
        count: Plan = lambda ids, n: tally(ids, n) if weights is None else total(weights, ids, n)
        if length is not None:  # What lies outside goes to one more bin, which is cut off.
            end = functions.measure(fixed, ids)
            inside = t.where((ids >= 0) & (ids < end), ids, end).tensor
            return functions.slice(count(inside, fixed + 1), 0, 0, fixed)
        if known is not None:
            n = max(int(known.max()) + 1, least)
            adapter.inventory.check_room([n], dtype.bits // 8)
            return count(x, n)
        n = as_tensor(t.maximum(Term(functions, functions.max(x, None, False)) + 1, least).tensor)
        functions.arange(n, index, None)  # This refuses where a graph can hold no such shape.
        return count(x, n)

    return plan
