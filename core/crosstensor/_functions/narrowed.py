"""Integers of 32 bits that stand in for a wider dtype, which their backend lacks.

A caller that was asked for int64, and had to take int32, runs its functions through `exactly`.
Each function that can overflow has a check here, which looks at the result once it is there.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

from crosstensor._base import dtypes
from crosstensor._base.dtypes import INTEGRAL
from crosstensor._base.shape import Shape, normalize_axes
from crosstensor._base.typing import Tensor
from crosstensor._calls.dispatcher import as_defined
from crosstensor._calls.overflow import (
    check_by_estimate,
    check_cast,
    check_elementwise,
    check_sums,
    too_narrow,
)
from crosstensor._calls.results import known_dims
from crosstensor._functions import statistical
from crosstensor._functions.composing import dot, kron
from crosstensor._functions.data_types import astype
from crosstensor._functions.differences import diff
from crosstensor._functions.einsum import einsum, terms_in_each_sum
from crosstensor._functions.elementwise import arithmetic
from crosstensor._functions.elementwise.logic import bitwise_left_shift
from crosstensor._functions.missing import nansum
from crosstensor._functions.norms import trace
from crosstensor._functions.products import cross, matmul, outer, tensordot, vecdot
from crosstensor._functions.segments import bincount, segment_sum
from crosstensor._functions.shaping import reshape
from crosstensor._functions.solving import matrix_power
from crosstensor._functions.subscripts import add_at, getitem
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.owners import adapter_of, find_adapter
from crosstensor._runtime.wrappers import rewrapping
from crosstensor._transfer.targets import read_dtype

Function: TypeAlias = Callable[..., Any]


def exactly(function: Function, /, *args: Any, **options: Any) -> Any:
    """Run one of `xt`'s functions, and refuse an integer result that needs more than 32 bits.

    A `dtype` among the arguments is the stand-in, such as int32. Nothing is checked on a backend
    that has 64-bit integers, nor for a result of another dtype, nor for a function that cannot
    overflow. The error is a `ConversionError` and an `OverflowError`.
    """
    function = as_defined(function)
    if function in _CHECKS or function in _TOTALS or function is astype:
        return _checked(function, *args, **options)
    return function(*args, **options)


@rewrapping
def _checked(function: Function, /, *args: Any, **options: Any) -> Any:
    adapter = _narrow_backend(args)
    if adapter is None:
        return function(*args, **options)
    if function in _TOTALS:
        return _total(function, *args, **options)
    try:
        result = function(*args, **options)
    except OverflowError as error:
        number = next((x for x in args if type(x) is int and abs(x) >= 2**31), None)
        if number is None:
            raise
        raise too_narrow(adapter, f"the integer {number}", dtypes.int32) from error
    dtype = adapter.dtype(result)
    if not _is_stand_in(dtype) or 0 in (adapter.static_shape(result) or ()):
        return result
    if function is astype:
        check_cast(adapter, args[0], dtype, "astype")
    else:
        _CHECKS[function](function, result, *args, **options)
    return result


def _narrow_backend(args: tuple[Any, ...]) -> Adapter | None:
    """Return the backend of the first tensor that cannot have 64-bit integers."""
    for x in args:
        owner = find_adapter(x)
        if owner is not None and not owner.inventory.holds(dtypes.int64):
            return owner
    return None


def _is_stand_in(dtype: dtypes.DType | None) -> bool:
    return dtype is not None and dtype.kind in INTEGRAL and dtype.bits == 32


def _total(function: Function, x: Tensor, *args: Any, dtype: Any = None, **options: Any) -> Tensor:
    """A total checks itself, unless it is told its dtype."""
    if _is_stand_in(read_dtype(dtype)):
        return function(_checked(astype, x, dtype, copy=False), *args, **options)
    return function(x, *args, dtype=dtype, **options)


# Functions in which no digits cancel.


def _check_elementwise(function: Function, result: Tensor, *operands: Any) -> None:
    check_elementwise(function.__name__, result, operands)


def _check_pairs(function: Function, result: Tensor, a: Tensor, b: Tensor) -> None:
    check_by_estimate(function.__name__, result, function, [a, b])


def _check_diff(function: Function, result: Tensor, x: Tensor, **options: Any) -> None:
    edges = {name: options[name] for name in ("prepend", "append") if options.get(name) is not None}

    def differences(x: Tensor, *ends: Any) -> Tensor:
        return diff(x, **{**options, **dict(zip(edges, ends, strict=True))})

    check_by_estimate("diff", result, differences, [x, *edges.values()])


# Sums of products.


def _check_product(function: Function, result: Tensor, a: Any, b: Any, **options: Any) -> None:
    factors = [_beside(result, a), _beside(result, b)]
    dims = known_dims(adapter_of(result), factors[0])
    if function is tensordot:
        axes = options.get("axes", 2)
        summed = axes[0] if isinstance(axes, (tuple, list)) else tuple(range(-axes, 0))
    else:
        summed = options.get("axis", -1)
    count = Shape([dims[i] for i in normalize_axes(summed, len(dims))]).size if dims else 1
    check_sums(function.__name__, result, lambda *x: function(*x, **options), factors, count)


def _check_cross(function: Function, result: Tensor, a: Tensor, b: Tensor, **options: Any) -> None:
    adapter = adapter_of(result)
    factors = [_beside(result, a), _beside(result, b)]
    if adapter.dtype(result).kind == "uint":  # A small difference may still be negative.
        check_by_estimate("cross", result, lambda *x: cross(*x, **options), factors)
    check_sums("cross", result, lambda *x: cross(*x, **options), factors, 2)


def _check_einsum(function: Function, result: Tensor, subscripts: str, *operands: Tensor) -> None:
    factors = [_beside(result, x) for x in operands]
    shapes = [known_dims(adapter_of(result), x) for x in factors]
    count = terms_in_each_sum(subscripts, shapes)
    check_sums("einsum", result, lambda *x: einsum(subscripts, *x), factors, count)


def _check_matrix_power(function: Function, result: Tensor, x: Tensor, n: int) -> None:
    if n > 1:  # The power before this one is checked in its turn.
        half = exactly(matrix_power, x, n // 2)
        square = exactly(matmul, half, half)
        if n % 2:
            exactly(matmul, square, x)


# Sums by index.


def _check_segments(
    function: Function, result: Tensor, data: Tensor, *rest: Any, **options: Any
) -> None:
    data = _beside(result, data)
    rows = known_dims(adapter_of(result), data)[0]
    check_sums("segment_sum", result, lambda x: segment_sum(x, *rest, **options), [data], rows)


def _check_bincount(
    function: Function, result: Tensor, x: Tensor, weights: Any = None, *rest: Any, **options: Any
) -> None:
    if weights is not None:
        weights = _beside(result, weights)
        count = known_dims(adapter_of(result), weights)[0]

        def add_up(weights: Tensor) -> Tensor:
            return bincount(x, weights, *rest, **options)

        check_sums("bincount", result, add_up, [weights], count)


def _check_add_at(function: Function, result: Tensor, x: Tensor, index: Any, value: Any) -> None:
    """The tensor and the values are terms of the same sums, so they are joined as one factor."""
    adapter = adapter_of(result)
    functions = adapter.functions
    x = _beside(result, x)
    value = _beside(result, value)
    size = functions.count(x, None)

    def add_up(terms: Tensor) -> Tensor:
        start = reshape(functions.slice(terms, 0, 0, size), functions.dims(x))
        added = reshape(functions.slice(terms, 0, size, None), functions.dims(value))
        return add_at(start, index, added)

    terms = functions.concat([functions.flatten(x), functions.flatten(value)], 0)
    count = Shape(adapter.static_shape(getitem(x, index))).size
    check_sums("add_at", result, add_up, [terms], None if count is None else count + 1)


def _beside(result: Tensor, x: Any) -> Tensor:
    """Return a tensor, a NumPy array or a number with the result's backend and dtype."""
    adapter = adapter_of(result)
    if adapter.owns(x):
        return adapter.functions.cast(x, adapter.dtype(result))
    return arithmetic.add(adapter.functions.filled((), 0, result), x)


_TOTALS = {
    statistical.sum,
    statistical.prod,
    statistical.cumulative_sum,
    statistical.cumulative_prod,
    nansum,
    trace,
}
_CHECKS: dict[Function, Callable[..., None]] = {
    arithmetic.add: _check_elementwise,
    arithmetic.subtract: _check_elementwise,
    arithmetic.multiply: _check_elementwise,
    arithmetic.floor_divide: _check_elementwise,
    arithmetic.pow: _check_elementwise,
    arithmetic.negative: _check_elementwise,
    arithmetic.abs: _check_elementwise,
    arithmetic.square: _check_elementwise,
    bitwise_left_shift: _check_elementwise,
    outer: _check_pairs,
    kron: _check_pairs,
    diff: _check_diff,
    matmul: _check_product,
    dot: _check_product,
    vecdot: _check_product,
    tensordot: _check_product,
    cross: _check_cross,
    einsum: _check_einsum,
    matrix_power: _check_matrix_power,
    segment_sum: _check_segments,
    bincount: _check_bincount,
    add_at: _check_add_at,
}
