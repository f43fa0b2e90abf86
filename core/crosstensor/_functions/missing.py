"""Functions for data in which NaN marks what is missing."""

from __future__ import annotations

import math
from typing import Any

from crosstensor._base import dtypes
from crosstensor._base.dtypes import INEXACT, ORDERED, STANDARD
from crosstensor._base.typing import DTypeLike, Tensor, TensorT
from crosstensor._calls.call import Call, Plan
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.numbers import fitted, is_given_as_tensor
from crosstensor._calls.operands import TENSOR, Operand
from crosstensor._calls.results import as_tensor
from crosstensor._calls.signatures import EMPTINESS
from crosstensor._functions import statistical
from crosstensor._functions.creation import number_beside
from crosstensor._functions.elementwise.arithmetic import imag, real
from crosstensor._functions.elementwise.logic import equal, isnan
from crosstensor._functions.searching import count_nonzero, where
from crosstensor._functions.statistical import AxisLike
from crosstensor._kernels import terms as t
from crosstensor._kernels.terms import Term
from crosstensor._runtime.queries import dtype as dtype_of


def nan_to_num(
    x: TensorT, /, *, nan: float = 0.0, posinf: float | None = None, neginf: float | None = None
) -> TensorT:
    """Replace NaN and the infinities. By default these become the dtype's greatest and least value.

    >>> xt.nan_to_num(xt.asarray([np.nan, np.inf, 1.0]), posinf=9)
    array([0., 9., 1.])
    """
    is_usual = type(nan) is float and posinf is None and neginf is None
    if not is_usual and any([is_given_as_tensor(value) for value in (nan, posinf, neginf)]):
        return _replaced_by_tensors(x, nan, posinf, neginf)
    return _nan_to_num("nan_to_num", x, nan, posinf, neginf)


def _replaced_by_tensors(x: Tensor, nan: Any, posinf: Any, neginf: Any) -> Tensor:
    """As `nan_to_num`, where some replacements are 0-d tensors, which get their gradients."""
    kind = dtype_of(x).kind
    if kind == "complex":
        real_part = _replaced_by_tensors(real(x), nan, posinf, neginf)
        imaginary_part = _replaced_by_tensors(imag(x), nan, posinf, neginf)
        return _joined("nan_to_num", real_part, imaginary_part)
    given = {"nan": nan, "posinf": posinf, "neginf": neginf}
    numbers = {name: value for name, value in given.items() if not is_given_as_tensor(value)}
    result = nan_to_num(x, **numbers)
    if kind != "float":
        return result
    places = {"nan": isnan(x), "posinf": equal(x, math.inf), "neginf": equal(x, -math.inf)}
    for name, value in given.items():
        if name not in numbers:
            result = where(places[name], number_beside(name, value, x), result)
    return result


@planned(TENSOR, TENSOR)
def _joined(call: Call, real_part: Operand, imaginary_part: Operand) -> Plan:
    return lambda *parts: as_tensor(call.functions.complex(*parts))


@planned(TENSOR, reads=EMPTINESS)
def _nan_to_num(
    call: Call, x: Operand, nan: float, posinf: float | None, neginf: float | None
) -> Plan:
    functions = call.functions
    dtype = call.promote(STANDARD, x)
    if dtype.kind not in INEXACT or x.is_empty:
        return functions.copy
    real = dtypes.real_part(dtype)
    _, _, greatest = dtypes.float_format(real)
    posinf = greatest if posinf is None else posinf
    neginf = -greatest if neginf is None else neginf
    numbers = [fitted(number, real) for number in (nan, posinf, neginf)]
    kernel = call.kernel("nan_to_num", real)

    def of_reals(x: Tensor) -> Tensor:
        return kernel(x, *numbers)

    def by_parts(x: Tensor) -> Tensor:
        return functions.complex(of_reals(functions.real(x)), of_reals(functions.imag(x)))

    return call.never_scalar(call.fused(of_reals if dtype is real else by_parts), x.rank)


def nansum(
    x: TensorT, /, axis: AxisLike = None, *, dtype: DTypeLike = None, keepdims: bool = False
) -> TensorT:
    """As `sum`, with NaN counted as zero.

    >>> xt.nansum(xt.asarray([1.0, np.nan, 2.0]))
    array(3.)
    """
    return _nansum("nansum", x, axis, dtype, keepdims)


@planned(TENSOR, reads=EMPTINESS)
def _nansum(call: Call, x: Operand, axis: AxisLike, dtype: DTypeLike, keepdims: bool) -> Plan:
    def total(x: Tensor) -> Tensor:
        return statistical.sum(x, axis=axis, dtype=dtype, keepdims=keepdims)

    if x.dtype.kind not in INEXACT or x.is_empty:
        return total

    def without_nan(x: Tensor) -> Tensor:
        return total(_filled(Term(call.functions, x), 0))

    if dtype is not None:  # A cast to integers would hide a NaN.
        return call.fused(without_nan)
    return call.fused(_if_finite(call, total, without_nan))


def _if_finite(call: Call, plain: Plan, careful: Plan) -> Plan:
    """Try a reduction that passes NaN on. If its result has none, neither has the tensor."""
    functions = call.functions

    def plan(x: Tensor) -> Tensor:
        if functions.is_readable(x):
            result = plain(x)
            if functions.is_known_finite(result):
                return result
        return careful(x)

    return plan


def nanmean(x: TensorT, /, axis: AxisLike = None, *, keepdims: bool = False) -> TensorT:
    """As `mean`, over the elements that are not NaN. With none, the result is NaN.

    >>> xt.nanmean(xt.asarray([1.0, np.nan, 2.0]))
    array(1.5)
    """
    return _nanmean("nanmean", x, axis, keepdims)


@planned(TENSOR, reads=EMPTINESS)
def _nanmean(call: Call, x: Operand, axis: AxisLike, keepdims: bool) -> Plan:
    functions = call.functions
    dtype = x.dtype
    if dtype.kind not in INEXACT or x.is_empty:
        return lambda x: statistical.mean(x, axis=axis, keepdims=keepdims)
    working = dtypes.working_dtype(dtype)

    def plan(x: Tensor) -> Tensor:
        values = Term(functions, x).cast(working)
        total = statistical.sum(_filled(values, 0), axis=axis, keepdims=keepdims)
        count = count_nonzero(as_tensor((values == values).tensor), axis=axis, keepdims=keepdims)
        count = functions.cast(count, dtypes.real_part(working))
        if dtype.kind != "complex":
            return functions.cast(as_tensor(functions.divide(total, count)), dtype)
        parts = functions.real(total), functions.imag(total)
        return functions.complex(*[functions.divide(part, count) for part in parts])

    return call.never_scalar(call.quiet(call.fused(plan)))


def nanmax(x: TensorT, /, axis: AxisLike = None, *, keepdims: bool = False) -> TensorT:
    """As `max`, over the elements that are not NaN. If all are, the result is NaN.

    >>> xt.nanmax(xt.asarray([1.0, np.nan, 2.0]))
    array(2.)
    """
    return _nan_extreme("nanmax", x, axis, keepdims)


def nanmin(x: TensorT, /, axis: AxisLike = None, *, keepdims: bool = False) -> TensorT:
    """As `nanmax`, for the least element.

    >>> xt.nanmin(xt.asarray([1.0, np.nan, 2.0]))
    array(1.)
    """
    return _nan_extreme("nanmin", x, axis, keepdims)


@planned(TENSOR, reads=EMPTINESS)
def _nan_extreme(call: Call, x: Operand, axis: AxisLike, keepdims: bool) -> Plan:
    functions = call.functions
    reduce = statistical.max if call.name == "nanmax" else statistical.min
    never_chosen = -math.inf if call.name == "nanmax" else math.inf

    def extreme(x: Tensor) -> Tensor:
        return reduce(x, axis=axis, keepdims=keepdims)

    if call.promote(ORDERED, x).kind != "float" or x.is_empty:
        return extreme

    def without_nan(x: Tensor) -> Tensor:
        found = functions.by_shortcut(call.name, [x], (axis, keepdims))
        if found is not None:
            return found
        found = extreme(_filled(Term(functions, x), never_chosen))
        if functions.is_known_finite(found):
            return found
        is_all_nan = statistical.all(as_tensor(functions.isnan(x)), axis=axis, keepdims=keepdims)
        return t.where(Term(functions, is_all_nan), math.nan, Term(functions, found)).tensor

    return call.never_scalar(call.fused(_if_finite(call, extreme, without_nan)))


def _filled(x: Term, value: float) -> Tensor:
    if x.dtype.kind == "float" and x.kernels.is_known_finite(x.tensor):
        return x.tensor
    kernels = x.kernels
    is_quick = x.dtype.kind == "float" and kernels.is_native("nan_to_num", x.dtype)
    if is_quick and not kernels.adapter.tracing.carries_gradient(x.tensor):
        return kernels.nan_to_num(x.tensor, value, math.inf, -math.inf)
    return as_tensor(t.where(t.isnan(x), value, x).tensor)
