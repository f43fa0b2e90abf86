"""Functions that find elements, or choose between them."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from crosstensor._base import dtypes
from crosstensor._base.compilers import is_interpreted
from crosstensor._base.dtypes import INTEGRAL, ORDERED, STANDARD, DType
from crosstensor._base.errors import ShapeError
from crosstensor._base.shape import Shape, normalize_axis, reduced_shape
from crosstensor._base.typing import HostArray, Tensor, TensorT
from crosstensor._calls import doubles
from crosstensor._calls.call import Call, Plan, check_broadcast, check_reach
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.operands import COMPARED, MASK, NUMBER, SEARCHED, TENSOR, VALUE, Operand
from crosstensor._calls.options import choice
from crosstensor._calls.results import blank
from crosstensor._calls.signatures import EMPTINESS, SHAPES
from crosstensor._functions.creation import asarray
from crosstensor._functions.elementwise.mixed import on_pairs
from crosstensor._functions.indexing import take
from crosstensor._functions.statistical import AxisLike, no_elements, reducing, sum
from crosstensor._kernels.formulas import pairs
from crosstensor._runtime.owners import adapter_of


def where(condition: TensorT, x1: Tensor | complex, x2: Tensor | complex, /) -> TensorT:
    """Take from `x1` where the condition is other than zero, and from `x2` elsewhere.

    >>> xt.where(xt.asarray([True, False]), xt.asarray([1, 2]), -1)
    array([ 1, -1])
    """
    if type(condition) is bool:
        return _where("where", (asarray(condition), x1, x2))
    return _where("where", (condition, x1, x2))


@planned(MASK, NUMBER, NUMBER)
def _where(call: Call, mask: Operand, x1: Operand, x2: Operand) -> Plan:
    call.common_dtype(STANDARD, mask)
    dtype = call.common_dtype(STANDARD, x1, x2)
    rank = check_broadcast(mask, x1, x2)
    check_reach(call, mask.static, x1.static, x2.static)
    numbers = [x for x in (x1, x2) if x.kind is not None]
    direct = call.number_kernel("where", dtype, numbers[0]) if len(numbers) == 1 else None
    if direct is None:
        call.promote(STANDARD, x1, x2)
        return call.never_scalar(call.kernel("where", dtype), rank)
    call.cast(dtype, x1, x2)
    fit = call.fitter(dtype, numbers[0])
    if x1.kind is None:
        return call.never_scalar(lambda mask, x, n: direct(mask, x, fit(n)), rank)
    return call.never_scalar(lambda mask, n, x: direct(mask, fit(n), x), rank)


def argmax(x: TensorT, /, *, axis: int | None = None, keepdims: bool = False) -> TensorT:
    """Find the first NaN, or else the first greatest element, along an axis or in row-major order.

    >>> xt.argmax(xt.asarray([1, np.nan, 3]))
    array(1)
    """
    return _find_extreme("argmax", x, axis, keepdims)


def argmin(x: TensorT, /, *, axis: int | None = None, keepdims: bool = False) -> TensorT:
    """As `argmax`, for the least element.

    >>> xt.argmin(xt.asarray([[3, 1], [0, 2]]), axis=1)
    array([1, 0])
    """
    return _find_extreme("argmin", x, axis, keepdims)


@planned(TENSOR, reads=EMPTINESS)
def _find_extreme(call: Call, x: Operand, axis: int | None, keepdims: bool) -> Plan:
    functions = call.functions
    name = call.name
    dtype = call.promote(ORDERED, x)
    kernel = call.kernel(name, dtype)
    index = functions.index_dtype()
    along = None if axis is None else normalize_axis(axis, len(x.dims))
    if x.is_empty:
        if along is None or x.dims[along] == 0:
            raise no_elements(name, x)
        shape = reduced_shape(x.lengths, [along], keepdims)
        return call.blank(x, shape, index)
    if along is None:
        find = call.never_scalar(call.fused(call.kernel(f"flat_{name}", dtype)))
        if not keepdims:
            return find
        ones = [1] * len(x.dims)
        return lambda x: functions.reshape(find(x), ones)
    find = call.never_scalar(lambda x: functions.cast(kernel(x, along), index), len(x.dims) - 1)
    if not keepdims:
        return call.fused(find)
    return call.fused(lambda x: functions.expand_dims(find(x), along))


def count_nonzero(x: TensorT, /, *, axis: AxisLike = None, keepdims: bool = False) -> TensorT:
    """Count the elements that are other than zero, over some axes, by default all.

    >>> xt.count_nonzero(xt.asarray([0, 2, np.nan]))
    array(2)
    """
    return _count_nonzero("count_nonzero", x, axis, keepdims)


@planned(TENSOR, reads=EMPTINESS)
def _count_nonzero(call: Call, x: Operand, axis: AxisLike, keepdims: bool) -> Plan:
    call.promote(STANDARD, x)
    if x.is_empty:
        call.cast(dtypes.bool_, x)
    count = reducing(call, "count_nonzero", x, axis, keepdims, 0)
    cast = call.functions.cast
    index = call.functions.index_dtype()
    plan: Plan = lambda x: cast(count(x), index)
    if index.bits == 64:
        return plan
    size = call.size_reader

    def checked(x: Tensor) -> Tensor:
        if size(x) < 2**31:
            return plan(x)
        return sum(cast(x, dtypes.bool_), axis=axis, keepdims=keepdims)  # It checks for overflow.

    return checked


def nonzero(x: TensorT, /) -> tuple[TensorT, ...]:
    """Return the indices of the elements that are other than zero, as one tensor per axis.

    >>> xt.nonzero(xt.asarray([[0, 7], [7, 7]]))
    (array([0, 1, 1]), array([1, 0, 1]))
    """
    return _nonzero("nonzero", x)


@planned(MASK, reads=EMPTINESS)
def _nonzero(call: Call, mask: Operand) -> Plan:
    find = call.kernel("nonzero_indices", call.promote(STANDARD, mask))
    rank = len(mask.dims)
    if not rank:
        raise ShapeError("a tensor of shape () has no indices; reshape it to (1,)")
    if mask.is_empty:
        none = call.blank(mask, [0], call.functions.index_dtype())
        return lambda mask: tuple([none(mask) for _ in range(rank)])
    return lambda mask: tuple(find(mask))


def searchsorted(
    x1: TensorT, x2: Tensor | float, /, *, side: str = "left", sorter: Tensor | None = None
) -> TensorT:
    """Find where each element of `x2` would go in the sorted 1-D `x1`: left or right of equals.

    `sorter` holds the indices that sort `x1`, if it is not sorted yet.

    >>> xt.searchsorted(xt.asarray([1, 2, 2, 5]), xt.asarray([2, 3]), side="right")
    array([3, 3])
    """
    if sorter is not None:
        x1 = _in_order("searchsorted", x1, sorter)
    return _searchsorted("searchsorted", x1, x2, side)


@planned(SEARCHED, COMPARED, reads=EMPTINESS)
def _searchsorted(call: Call, ordered: Operand, values: Operand, side: str) -> Plan:
    functions = call.functions
    is_right = choice("side", side, ("left", "right")) == "right"
    _check_vector(call, ordered)
    if ordered.dtype.kind in INTEGRAL and values.kind == "float" and not is_interpreted():
        return _searching_for_float(ordered.dtype, is_right)
    if ordered.owner is not call.adapter:
        return _searching_among_doubles(values.dtype, is_right)
    if values.is_tensor and values.owner is not call.adapter:
        return _searching_for_doubles(ordered.dtype, is_right)
    dtype = call.common_dtype(ORDERED, ordered, values)
    if dtype.kind == "float" and call.lacks_digits(ordered, values):
        return _searching_among_floats(call, ordered, side)
    call.promote(ORDERED, ordered, values)
    index = functions.index_dtype()
    call.numbers_as_tensors(dtype, values)
    adapter = call.adapter
    search = call.kernel("searchsorted", dtype)
    if ordered.is_empty or values.is_empty:
        return lambda ordered, values: blank(adapter, values, functions.dims(values), index)
    if values.rank == 1:
        return lambda ordered, values: functions.cast(search(ordered, values, is_right), index)

    def plan(ordered: Tensor, values: Tensor) -> Tensor:
        found = functions.cast(search(ordered, functions.flatten(values), is_right), index)
        return functions.reshape(found, functions.dims(values))

    return call.fused(plan)


def _searching_for_float(dtype: DType, is_right: bool) -> Plan:
    """Among integers, look for the int that goes to the same place."""
    least, greatest = dtypes.integer_range(dtype)

    def plan(ordered: Tensor, number: Any) -> Tensor:
        value = float(number)
        if value < least:
            return searchsorted(ordered, least)
        if not value <= greatest:  # NaN goes last too.
            return searchsorted(ordered, greatest, side="right")
        if is_right:
            return searchsorted(ordered, math.floor(value), side="right")
        return searchsorted(ordered, math.ceil(value))

    return plan


def _searching_for_doubles(dtype: DType, is_right: bool) -> Plan:
    """Among integers, look for those that go to the same places as some doubles on the host."""
    least, _ = dtypes.integer_range(dtype)

    def plan(ordered: Tensor, floats: HostArray) -> Tensor:
        # A double goes after the integers up to this one.
        last_before = np.floor(floats) if is_right else np.ceil(floats) - 1
        places = searchsorted(ordered, doubles.clipped(last_before, dtype), side="right")
        return where(np.asarray(last_before < least), 0, places)

    return plan


def _searching_among_doubles(dtype: DType, is_right: bool) -> Plan:
    """Put in the place of each double on the host the least integer that goes after it."""
    _, greatest = dtypes.integer_range(dtype)

    def plan(floats: HostArray, values: Tensor) -> Tensor:
        first_after = np.ceil(floats) if is_right else np.floor(floats) + 1
        reachable = first_after[first_after <= greatest]
        return searchsorted(doubles.clipped(reachable, dtype), values, side="right")

    return plan


def _searching_among_floats(call: Call, ordered: Operand, side: str) -> Plan:
    """Round the integers in the direction that changes the answer of no comparison."""
    are_ordered_whole = ordered.dtype.kind in INTEGRAL
    rounding = pairs.rounded_down if are_ordered_whole == (side == "left") else pairs.rounded_up
    as_floats = on_pairs(call, rounding, ordered)
    if are_ordered_whole:
        return lambda ordered, values: searchsorted(as_floats(ordered), values, side=side)
    return lambda ordered, values: searchsorted(ordered, as_floats(values), side=side)


@planned(TENSOR, VALUE, reads=SHAPES)
def _in_order(call: Call, x: Operand, sorter: Operand) -> Plan:
    _check_vector(call, x)
    shape = Shape(x.dims)

    def plan(x: Tensor, sorter: Any) -> Tensor:
        ordered = take(x, sorter)
        shape.merge(adapter_of(ordered).static_shape(ordered))
        return ordered

    return plan


def _check_vector(call: Call, x: Operand) -> None:
    call.common_dtype(ORDERED, x)
    if len(x.dims) != 1:
        raise ShapeError(f"searchsorted looks in a 1-D tensor, not in shape {x.dims}; flatten it")
