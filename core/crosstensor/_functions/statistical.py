"""Reductions and running totals."""

from __future__ import annotations

import builtins
import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from crosstensor._base import dtypes
from crosstensor._base.dtypes import INEXACT, INTEGRAL, ORDERED, STANDARD, DType
from crosstensor._base.errors import ShapeError, a_type
from crosstensor._base.shape import Shape, normalize_axes, normalize_axis, reduced_shape
from crosstensor._base.typing import DTypeLike, Tensor, TensorT
from crosstensor._calls.call import Call, Plan, check_reach
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.numbers import number_kind
from crosstensor._calls.operands import MASK, TENSOR, Operand
from crosstensor._calls.overflow import check_by_estimate, check_sums, largest_element, largest_size
from crosstensor._calls.signatures import EMPTINESS, RANKS, SHAPES
from crosstensor._kernels.declarations import Kernel
from crosstensor._kernels.formulas import pairs
from crosstensor._kernels.statistical import Axes
from crosstensor._kernels.terms import Term
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.owners import adapter_of
from crosstensor._transfer.dense import checked_cast
from crosstensor._transfer.targets import read_dtype

AxisLike: TypeAlias = int | Sequence[int] | None


def sum(
    x: TensorT, /, *, axis: AxisLike = None, dtype: DTypeLike = None, keepdims: bool = False
) -> TensorT:
    """Sum over some axes, by default all. Small integers are summed in the default width.

    >>> xt.sum(xt.asarray([200, 100], dtype="uint8"))
    array(300, dtype=uint64)
    >>> xt.sum(xt.asarray([[1.0, 2.0], [3.0, 4.0]]), axis=-1, keepdims=True)
    array([[3.],
           [7.]])
    """
    return _sum("sum", x, axis, dtype, keepdims)


@planned(TENSOR, reads=RANKS)
def _sum(call: Call, x: Operand, axis: AxisLike, asked: DTypeLike, keepdims: bool) -> Plan:
    functions = call.functions
    dtype = call.promote(STANDARD, x)
    total = accumulator(call.adapter, dtype, asked)
    axes = None if axis is None else normalize_axes(axis, x.rank)
    keepdims = bool(keepdims)
    if axes == () or x.rank == 0:  # There is nothing to add.
        return lambda x: functions.copy(functions.cast(x, total))
    rank = _rank_left(x, axes, keepdims)
    if total is dtype and dtype.kind in INEXACT:
        return _reduction(call, call.kernel("sum", dtype), axes, keepdims, rank)

    def in_total_dtype(x: Tensor) -> Tensor:
        # The kernel may widen integers further than `total`.
        return functions.cast(functions.sum_as(x, axes, keepdims, total), total)

    plan = call.never_scalar(call.fused(in_total_dtype), rank)
    if not _is_narrow(total, asked):
        return plan
    return _checking_sums(call, plan, lambda x: functions.summed(x, axes, keepdims), axes, dtype)


def _is_narrow(total: DType, asked: DTypeLike) -> bool:
    """Tell whether a total is left with fewer bits than NumPy's, though nobody asked for that."""
    return asked is None and total.kind in INTEGRAL and total.bits < 64


def _checking_sums(
    call: Call, plan: Plan, add_up: Plan, axes: tuple[int, ...] | None, dtype: DType
) -> Plan:
    """Have a plan refuse sums that wrap around. `add_up` gives them in its operand's dtype."""
    name = call.name
    static_shape = call.shape_reader
    harmless = (2**31 - 1) // largest_size(dtype)  # So many terms fit, whatever their values.

    def checked(x: Tensor) -> Tensor:
        result = plan(x)
        dims = static_shape(x)
        if dims is not None and axes is not None:
            dims = [dims[axis] for axis in axes]
        count = None if dims is None or None in dims else math.prod(dims)
        if count is None or count > harmless:
            check_sums(name, result, add_up, [x], count)
        return result

    return checked


def _checking_products(call: Call, plan: Plan, multiply_up: Plan) -> Plan:
    """Have a plan refuse products that wrap around. `multiply_up` gives them for floats."""
    name = call.name

    def checked(x: Tensor) -> Tensor:
        result = plan(x)
        check_by_estimate(name, result, multiply_up, [x])
        return result

    return checked


def prod(
    x: TensorT, /, *, axis: AxisLike = None, dtype: DTypeLike = None, keepdims: bool = False
) -> TensorT:
    """Multiply over some axes, by default all. The dtype is that of `sum`.

    >>> xt.prod(xt.asarray([100, 3], dtype="int8"))
    array(300)
    """
    return _prod("prod", x, axis, dtype, keepdims)


@planned(TENSOR, reads=EMPTINESS)
def _prod(call: Call, x: Operand, axis: AxisLike, asked: DTypeLike, keepdims: bool) -> Plan:
    dtype = call.promote(STANDARD, x)
    total = accumulator(call.adapter, dtype, asked)
    call.cast(total, x)
    product = reducing(call, "prod", x, axis, keepdims, 1)
    if total.kind in INEXACT:
        return product
    cast = call.functions.cast

    def plan(x: Tensor) -> Tensor:
        return cast(product(x), total)  # The kernel may widen integers further.

    if dtype.kind == "bool" or not _is_narrow(total, asked):
        return plan
    return _checking_products(call, plan, lambda x: prod(x, axis=axis, keepdims=keepdims))


def max(x: TensorT, /, *, axis: AxisLike = None, keepdims: bool = False) -> TensorT:
    """Return the greatest element over some axes, by default all, or NaN if there is one.

    >>> xt.max(xt.asarray([[1, 5], [7, 3]]), axis=0)
    array([7, 5])
    """
    return _extreme("max", x, axis, keepdims)


def min(x: TensorT, /, *, axis: AxisLike = None, keepdims: bool = False) -> TensorT:
    """Return the least element over some axes, by default all, or NaN if there is one.

    >>> xt.min(xt.asarray([[1, 5], [7, 3]]), axis=0)
    array([1, 3])
    """
    return _extreme("min", x, axis, keepdims)


@planned(TENSOR, reads=EMPTINESS)
def _extreme(call: Call, x: Operand, axis: AxisLike, keepdims: bool) -> Plan:
    call.promote(ORDERED, x)
    return reducing(call, call.name, x, axis, keepdims)


def mean(x: TensorT, /, *, axis: AxisLike = None, keepdims: bool = False) -> TensorT:
    """Average over some axes, by default all. Integers give the backend's default float.

    >>> xt.mean(xt.asarray([1, 2]))
    array(1.5)
    """
    return _mean("mean", x, axis, keepdims)


@planned(TENSOR, reads=EMPTINESS)
def _mean(call: Call, x: Operand, axis: AxisLike, keepdims: bool) -> Plan:
    if call.lacks_digits(x) and x.rank and not x.is_empty:
        return _mean_of_integers(call, x, axis, bool(keepdims))
    is_complex = call.promote(INEXACT, x).kind == "complex"
    nothing = complex(math.nan, math.nan) if is_complex else math.nan
    return reducing(call, "mean", x, axis, keepdims, nothing)


def _mean_of_integers(call: Call, x: Operand, axis: AxisLike, keepdims: bool) -> Plan:
    functions = call.functions
    axes = None if axis is None else normalize_axes(axis, x.rank)

    def add_up(part: Term) -> Term:
        return Term(functions, sum(part.tensor, axis=axes, keepdims=keepdims))

    def plan(x: Tensor) -> Tensor:
        total = pairs.total(Term(functions, x), add_up, dtypes.float32)
        return functions.scaled_down(total, functions.count(x, axes)).tensor

    return call.fused(plan)


def var(
    x: TensorT, /, *, axis: AxisLike = None, correction: float = 0.0, keepdims: bool = False
) -> TensorT:
    """Return the variance: the squared deviations, summed and divided by `n - correction`.

    >>> xt.var(xt.asarray([1, 2, 3]), correction=1)
    array(1.)
    """
    return _deviation("var", x, axis, correction, keepdims)


def std(
    x: TensorT, /, *, axis: AxisLike = None, correction: float = 0.0, keepdims: bool = False
) -> TensorT:
    """Return the standard deviation, which is the root of `var`.

    >>> xt.std(xt.asarray([1.0, 2.0, 3.0, 4.0]))
    array(1.11803399)
    """
    return _deviation("std", x, axis, correction, keepdims)


@planned(TENSOR, reads=SHAPES)
def _deviation(call: Call, x: Operand, axis: AxisLike, correction: float, keepdims: bool) -> Plan:
    """A deviation is the same about any origin, so large integers are moved towards zero first."""
    dtype = call.common_dtype(INEXACT, x)
    if not call.rounds(dtype, x) or x.is_empty or x.rank == 0:
        return _deviation_of_floats(call, x, axis, correction, keepdims)
    axes = tuple(range(len(x.dims))) if axis is None else normalize_axes(axis, x.rank)
    to_floats = near_zero(call, axes, dtype)
    x.dtype = dtype  # `to_floats` makes the cast, so the call must not note one.
    deviation = _deviation_of_floats(call, x, axis, correction, keepdims)
    return lambda x: deviation(to_floats(x))


def near_zero(call: Call, axes: tuple[int, ...], dtype: DType) -> Plan:
    """Plan to make floats of integers, whose differences along some axes are as exact as can be."""
    adapter = call.adapter
    functions = call.functions
    shifted = call.fused(lambda x: pairs.from_first(Term(functions, x), axes, dtype).tensor)
    if dtype is not dtypes.float64:
        return shifted

    def plan(x: Tensor) -> Tensor:
        is_small = largest_element(adapter, x) <= 2**32
        return functions.cast(x, dtype) if is_small else shifted(x)

    return plan


def _deviation_of_floats(
    call: Call, x: Operand, axis: AxisLike, correction: float, keepdims: bool
) -> Plan:
    functions = call.functions
    dtype = call.promote(INEXACT, x)
    is_root = call.name == "std"
    if number_kind(correction) not in ("int", "float"):
        raise TypeError(f"a correction cannot be {a_type(correction)}; give a number")
    lengths = x.dims if axis is None else [x.dims[i] for i in normalize_axes(axis, x.rank)]
    if dtype.kind == "complex":

        def by_parts(x: Tensor) -> Tensor:
            of_real = _deviation("var", functions.real(x), axis, correction, keepdims)
            of_imag = _deviation("var", functions.imag(x), axis, correction, keepdims)
            total = functions.add(of_real, of_imag)
            return functions.sqrt(total) if is_root else total

        return call.never_scalar(by_parts)
    _check_reach_back(call, x, axis)
    count = Shape(lengths).size
    if count is None or not count <= correction:
        return reducing(call, call.name, x, axis, keepdims, math.nan, float(correction))
    # No degree of freedom is left. The means give the NaNs their shape, and a gradient.
    means = reducing(call, "mean", x, axis, keepdims, math.nan)
    return call.never_scalar(lambda x: (Term(functions, means(x)) + math.nan).tensor)


def logsumexp(x: TensorT, /, axis: AxisLike = None, *, keepdims: bool = False) -> TensorT:
    """Return `log(sum(exp(x)))` over some axes, by default all, with no overflow.

    >>> xt.logsumexp(xt.asarray([1000.0, 1000.0]))
    array(1000.69314718)
    """
    return _logsumexp("logsumexp", x, axis, keepdims)


@planned(TENSOR, reads=EMPTINESS)
def _logsumexp(call: Call, x: Operand, axis: AxisLike, keepdims: bool) -> Plan:
    call.promote({"float"}, x)
    _check_reach_back(call, x, axis)
    return call.quiet(reducing(call, "logsumexp", x, axis, keepdims, -math.inf))


def all(x: TensorT, /, *, axis: AxisLike = None, keepdims: bool = False) -> TensorT:
    """Tell whether every element is other than zero, over some axes, by default all.

    >>> xt.all(xt.asarray([[1, 0], [2, 3]]), axis=1)
    array([False,  True])
    """
    return _truth("all", x, axis, keepdims)


def any(x: TensorT, /, *, axis: AxisLike = None, keepdims: bool = False) -> TensorT:
    """Tell whether some element is other than zero, over some axes, by default all.

    >>> xt.any(xt.asarray([[0, 0], [2, 0]]), axis=1)
    array([False,  True])
    """
    return _truth("any", x, axis, keepdims)


@planned(MASK, reads=EMPTINESS)
def _truth(call: Call, x: Operand, axis: AxisLike, keepdims: bool) -> Plan:
    call.promote(STANDARD, x)
    return reducing(call, call.name, x, axis, keepdims, call.name == "all")


def cumulative_sum(
    x: TensorT,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike = None,
    include_initial: bool = False,
) -> TensorT:
    """Return the running sum along an axis, which a 1-D tensor need not name.

    The dtype is that of `sum`. `include_initial` puts a zero in front.

    >>> xt.cumulative_sum(xt.asarray([1, 2, 3]), include_initial=True)
    array([0, 1, 3, 6])
    """
    return _running("cumulative_sum", x, axis, dtype, include_initial)


def cumulative_prod(
    x: TensorT,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike = None,
    include_initial: bool = False,
) -> TensorT:
    """As `cumulative_sum`, for the running product. `include_initial` puts a one in front.

    >>> xt.cumulative_prod(xt.asarray([1, 2, 3]))
    array([1, 2, 6])
    """
    return _running("cumulative_prod", x, axis, dtype, include_initial)


@planned(TENSOR, reads=EMPTINESS)
def _running(
    call: Call, x: Operand, axis: int | None, asked: DTypeLike, include_initial: bool
) -> Plan:
    functions = call.functions
    dtype = call.promote(STANDARD, x)
    total = accumulator(call.adapter, dtype, asked)
    if not _is_narrow(total, asked) or x.is_empty or x.rank == 0:
        call.cast(total, x)
        return _accumulating(call, x, total, axis, include_initial)

    # The check reads the dtype that was given, which may prove that all is well.
    accumulate = _accumulating(call, x, total, axis, include_initial)
    name = call.name

    def plan(x: Tensor) -> Tensor:
        return accumulate(functions.cast(x, total))

    def in_own_dtype(x: Tensor) -> Tensor:
        return _running(name, x, axis, adapter_of(x).dtype(x), include_initial)

    if name == "cumulative_sum":
        along = normalize_axis(axis or 0, len(x.dims))
        return _checking_sums(call, plan, in_own_dtype, (along,), dtype)
    if dtype.kind == "bool":
        return plan
    return _checking_products(call, plan, in_own_dtype)


def _accumulating(
    call: Call, x: Operand, total: DType, axis: int | None, include_initial: bool
) -> Plan:
    functions = call.functions
    if axis is None and len(x.dims) > 1:
        raise ShapeError(f"{call.name} cannot choose an axis of shape {x.dims}; give axis=")
    along = normalize_axis(axis or 0, len(x.dims) or 1)
    kernel = call.kernel(call.name, total)
    if x.rank and not (x.is_empty or include_initial) and total.kind in INEXACT:
        return call.fused(lambda x: kernel(x, along))
    is_scalar = x.rank == 0
    is_empty = x.is_empty
    first = 1 if call.name == "cumulative_prod" else 0

    def plan(x: Tensor) -> Tensor:
        if is_scalar:
            x = functions.flatten(x)
        x = functions.copy(x) if is_empty else functions.cast(kernel(x, along), total)
        if not include_initial:
            return x
        shape = functions.dims(x)
        shape[along] = 1
        return functions.concat([functions.filled(shape, first, x), x], along)

    return call.fused(plan)


def reducing(
    call: Call,
    name: str,
    x: Operand,
    axis: AxisLike,
    keepdims: bool,
    of_nothing: complex | None = None,
    *options: Any,
) -> Plan:
    """Plan a reducing kernel. `of_nothing` is its value over no elements, if it has one."""
    axes = None if axis is None else normalize_axes(axis, x.rank)
    keepdims = bool(keepdims)
    kernel = call.kernel(name, x.dtype)
    if x.is_empty:
        gone = range(len(x.dims)) if axes is None else axes
        if of_nothing is None and 0 in [x.dims[i] for i in gone]:
            raise no_elements(name, x)
        shape = reduced_shape(x.lengths, gone, keepdims)
        return call.blank(x, shape, value=0 if of_nothing is None else of_nothing)
    if axes == () or x.rank == 0:  # Each element is reduced alone, along a new axis of length 1.
        expand_dims = call.functions.expand_dims
        last = len(x.dims)
        return call.never_scalar(lambda x: kernel(expand_dims(x, last), (last,), False, *options))
    rank = _rank_left(x, axes, keepdims)
    if options:
        return call.never_scalar(call.fused(lambda x: kernel(x, axes, keepdims, *options)), rank)
    return _reduction(call, kernel, axes, keepdims, rank)


def _reduction(call: Call, kernel: Kernel, axes: Axes, keepdims: bool, rank: int | None) -> Plan:
    """Return the plan that runs a kernel over some axes. `rank` is that of the result."""
    if call.may_give_scalar(rank):  # This does what `call.never_scalar` would, in one call less.
        return lambda x: np.asarray(kernel(x, axes, keepdims))
    return call.fused(lambda x: kernel(x, axes, keepdims))


def _check_reach_back(call: Call, x: Operand, axis: AxisLike) -> None:
    """Refuse a reduction whose result the backend could not broadcast against its input."""
    if axis is not None:
        axes = normalize_axes(axis, x.rank)
        check_reach(call, x.dims, tuple(reduced_shape(x.dims, axes, keepdims=True)))


def no_elements(name: str, x: Operand) -> ShapeError:
    """Return the error for an extreme of an empty axis."""
    return ShapeError(f"there is no {name} of no elements, in shape {x.dims}; give at least one")


def _rank_left(x: Operand, axes: tuple[int, ...] | None, keepdims: bool) -> int | None:
    if keepdims or x.rank is None:
        return x.rank
    return 0 if axes is None else x.rank - len(axes)


def accumulator(adapter: Adapter, present: DType, asked: DTypeLike) -> DType:
    """Return the dtype of a total: integers are at least as wide as the backend's default."""
    dtype = read_dtype(asked)
    if dtype is dtypes.bool_:
        raise TypeError("a total cannot be of dtype bool; ask for an integer dtype")
    if dtype is not None:
        return checked_cast(adapter, present, dtype)
    if present.kind in INEXACT:
        return present
    bits = builtins.max(present.bits, adapter.inventory.default_int().bits)
    kind = "uint" if present.kind == "uint" else "int"
    return adapter.inventory.nearest(dtypes.sized(kind, bits))
