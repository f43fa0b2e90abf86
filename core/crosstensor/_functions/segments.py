"""Combining the rows that have the same id."""

from __future__ import annotations

import math

from crosstensor import shapes
from crosstensor._base.dtypes import INEXACT, NUMERIC, REAL, DType, float32, int32, integer_range
from crosstensor._base.errors import ShapeError
from crosstensor._base.shape import Shape, differ
from crosstensor._base.typing import Dimension, HostArray, Tensor, TensorT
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
    adapter = call.adapter
    check_integers(ids)
    is_sum = call.name == "segment_sum"
    if data.dtype.kind not in (NUMERIC if is_sum else REAL):
        raise TypeError(f"{call.name} is not defined for {data.dtype}; cast it with xt.to")
    if ids.rank not in (1, None):
        raise ShapeError(f"segment ids are 1-D, not of shape {ids.static}; flatten them")
    shape = Shape(data.static)
    segments = read_shape([num_segments], adapter)
    rows = shape[0]
    id_count = Shape(ids.static)[0]
    if differ(rows, id_count):
        raise ShapeError(f"there are {id_count} segment ids for {rows} rows; give one for each")
    result_shape = shapes.fill(segments.known) + shape[1:]
    (count,) = segments.given
    kernel = call.kernel(call.name, data.dtype) if is_sum else _extremes(call, data.dtype)

    def check(data: Tensor, ids: Tensor) -> Tensor:
        checked, _ = checked_indices(adapter, ids, count, "a result", signed=False)
        return checked

    if data.is_empty:
        value = _of_no_rows(call.name, data.dtype)
        filled = call.blank(data, [count, *data.lengths[1:]], value=value)
        return lambda data, ids: filled(data, check(data, ids))

    def combine(data: Tensor, ids: Tensor) -> Tensor:
        return adapter.tracing.annotate(kernel(data, ids, count), result_shape)

    reads_ids = is_sum and not is_short_by_index(id_count)  # A long sum looks for crowded ids.
    return checking(call, call.name, ids, check, combine if reads_ids else call.fused(combine))


def _of_no_rows(name: str, dtype: DType) -> float:
    """Return what a segment holds if no row has its id."""
    if name == "segment_sum":
        return 0
    least, greatest = (-math.inf, math.inf) if dtype.kind in INEXACT else integer_range(dtype)
    return greatest if name == "segment_min" else least


def _extremes(call: Call, dtype: DType) -> Plan:
    """Plan the greatest or least of each segment. Rows that tie share the gradient equally."""
    functions = call.functions
    segment_max = call.kernel("segment_max", dtype)
    reverse_order = call.kernel("negative" if dtype.kind == "float" else "bitwise_invert", dtype)
    is_max = call.name == "segment_max"
    carries_gradient = call.adapter.tracing.carries_gradient

    def plan(x: Tensor, ids: Tensor, count: Dimension) -> Tensor:
        detached = functions.detach(x)
        if is_max:
            found = segment_max(detached, ids, count)
        else:
            found = reverse_order(segment_max(reverse_order(detached), ids, count))
        if dtype.kind != "float" or not carries_gradient(x):
            return found

        # `constants - values` is zero, but has a derivative, which the result takes over.
        values = Term(functions, x)
        constants = Term(functions, detached)
        extremes = Term(functions, functions.take(found, ids, 0))
        is_extreme = (constants == extremes) & t.isfinite(constants)
        ties = Term(functions, functions.segment_sum(is_extreme.cast(float32).tensor, ids, count))
        zeros = functions.segment_sum(t.where(is_extreme, constants - values, 0).tensor, ids, count)
        shared = Term(functions, zeros) / t.maximum(ties, 1).cast(dtype)
        return (Term(functions, found) - shared).tensor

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
    adapter = call.adapter
    functions = call.functions
    index = functions.index_dtype()
    if x.dtype.kind != "bool":
        check_integers(x)
    given = x.dims if weights.is_none else weights.dims
    if len(x.dims) != 1 or len(given) != 1 or differ(given[0], x.dims[0]):
        found = f"{x.dims}" if weights.is_none else f"{x.dims} and {weights.static}"
        raise ShapeError(f"bincount cannot take shape {found}; give 1-D tensors of one length")
    sizes = read_shape([minlength, 0 if length is None else length], adapter)
    shapes.fill(sizes.known)  # This refuses a negative one.
    least_bins, fixed_bins = sizes.given
    # To widen the integers would take longer than to count them.
    is_plain = weights.is_none and length is None
    stays_narrow = is_plain and x.dtype is int32 and functions.is_native("tally", int32)
    if not stays_narrow:
        call.cast(index, x)
    if weights.dtype.kind == "bool":
        call.cast(index, weights)
    dtype = index if weights.is_none else weights.dtype
    if x.is_empty:
        bins = least_bins if length is None else fixed_bins
        return call.blank(x if weights.is_none else weights, [bins], dtype)
    tally = call.kernel("tally", index)
    narrow_tally = call.kernel("tally", int32)
    segment_sum = call.kernel("segment_sum", dtype)

    def count(ids: Tensor, weights: Tensor | None, bins: Dimension) -> Tensor:
        return tally(ids, bins) if weights is None else segment_sum(weights, ids, bins)

    def plan(x: Tensor, weights: Tensor | None) -> Tensor:
        known = functions.host_values(x)
        known_bins = None if known is None else _bins_for(known)
        if known is None and functions.can_check(x):
            error = ValueError("bincount cannot count a negative number; give integers from 0")
            x = functions.unless((Term(functions, x) < 0).tensor, error, x)

        if length is not None:  # What lies outside goes to one more bin, which is cut off.
            ids = Term(functions, x)
            end = functions.measure(fixed_bins, ids)
            inside = t.where((ids >= 0) & (ids < end), ids, end).tensor
            return functions.slice(count(inside, weights, fixed_bins + 1), 0, 0, fixed_bins)
        if known_bins is not None:
            bins = max(known_bins, least_bins)
            adapter.inventory.check_room([bins], dtype.bits // 8)
            if stays_narrow:
                return functions.cast(narrow_tally(x, bins), index)
            return count(x, weights, bins)
        x = functions.cast(x, index)
        greatest = Term(functions, functions.max(x, None, False))
        bins = as_tensor(t.maximum(greatest + 1, least_bins).tensor)
        functions.arange(bins, index, None)  # This refuses where a graph can hold no such shape.
        return count(x, weights, bins)

    return plan


def _bins_for(ids: HostArray) -> int:
    """Return one more than the greatest of some signed integers, and refuse a negative one."""
    # Read as unsigned, a negative integer is above all the others, so one pass finds either.
    greatest = int(ids.view(f"u{ids.itemsize}").max())
    if greatest >= 2 ** (8 * ids.itemsize - 1):
        raise ValueError(f"bincount cannot count {ids.min()}; give integers from 0")
    return greatest + 1
