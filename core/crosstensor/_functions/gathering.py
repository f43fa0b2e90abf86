"""Checking indices, for the functions that gather or scatter by them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from crosstensor._base import dtypes, positions
from crosstensor._base.dtypes import INTEGRAL
from crosstensor._base.shape import Shape
from crosstensor._base.typing import Dimension, Tensor
from crosstensor._calls.call import Call, Plan
from crosstensor._calls.operands import Operand
from crosstensor._calls.results import as_tensor, is_empty
from crosstensor._functions.creation import asarray
from crosstensor._kernels import terms as t
from crosstensor._kernels.terms import Term
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.owners import adapter_of

Check = Callable[[Tensor, Tensor], Tensor]
"""Takes a tensor and indices into it, and returns the indices as a kernel takes them."""


def check_integers(indices: Operand) -> None:
    """Refuse indices of any other kind."""
    if indices.dtype.kind not in INTEGRAL:
        raise TypeError(f"indices are integers, not {indices.dtype}; cast them with xt.to")


def listed(indices: Any, x: Tensor) -> Tensor:
    """Make Python indices a tensor beside `x`. With no elements, they are still integers."""
    tensor = asarray(indices, like=x)
    return asarray(tensor, dtype="int32", like=x) if is_empty(adapter_of(x), tensor) else tensor


def checked_indices(
    adapter: Adapter, indices: Tensor, length: Dimension | None, what: str, *, signed: bool
) -> tuple[Tensor, bool]:
    """Return indices in a dtype that kernels take, and whether any may be negative.

    They are checked where their values are known on the host, and where a graph carries checks.
    Elsewhere that would stall the device.
    """
    functions = adapter.functions
    values = functions.host_values(indices)
    static = _static(adapter, length)
    may_be_negative = signed
    if values is None:
        if static == 0 and Shape(adapter.static_shape(indices)).size:
            raise IndexError(f"no index is in range for {what} of length 0; give none")
    elif static is None:
        may_be_negative = signed and bool(values.min(initial=0) < 0)
    elif positions.are_below(values, static):
        may_be_negative = False
    else:
        positions.check_range(values, static, what, least=-static if signed else 0)
    if values is None and length is not None and functions.carries_checks():
        indices = checked_when_run(adapter, indices, length, what, signed=signed)
    dtype = adapter.dtype(indices)
    if dtype is not dtypes.int32 and dtype is not dtypes.int64:
        indices = adapter.to(indices, None, functions.index_dtype())
    return indices, may_be_negative


def _static(adapter: Adapter, length: Dimension | None) -> int | None:
    """Return a length if it is known now. Under torch.compile, a run-time one is an int too."""
    return length if type(length) is int and not adapter.tracing.is_dimension(length) else None


def checked_when_run(
    adapter: Adapter,
    indices: Tensor,
    length: Dimension,
    what: str,
    *,
    signed: bool = False,
    ignored: int | None = None,
) -> Tensor:
    """Have a graph check its indices. Return them in the index dtype, and safe for its kernels."""
    functions = adapter.functions
    given = Term(functions, indices).cast(functions.index_dtype())
    if is_empty(adapter, indices):
        return given.tensor
    end = functions.measure(length, given)
    # A huge unsigned index has just become a negative one.
    counts_back = signed and adapter.dtype(indices).kind == "int"
    is_wrong = (given >= end) | (given < (-end if counts_back else 0))
    if ignored is not None:
        is_wrong = is_wrong & (given != ignored)
    if _static(adapter, length) is not None:
        what = f"{what} of length {length}"
    safe = given if adapter.transforms.tolerates_bad_indices else t.where(is_wrong, 0, given)
    error = IndexError(f"an index is out of range for {what}")
    return functions.unless(is_wrong.tensor, error, safe.tensor)


def from_front(adapter: Adapter, indices: Tensor, x: Tensor, axis: int, length: Any) -> Tensor:
    """Check indices into an axis of `x`, given its static length. Count them from the front."""
    if length is None and adapter.functions.carries_checks():
        length = adapter.tracing.length(x, axis)
    indices, may_count_back = checked_indices(adapter, indices, length, f"axis {axis}", signed=True)
    if not may_count_back:
        return indices
    return as_tensor(adapter.functions.from_front(indices, adapter.tracing.length(x, axis)))


def axis_check(call: Call, x: Operand, axis: int) -> Check:
    """Return the check of indices into an axis, among which negative ones count back."""
    adapter = call.adapter
    shape_of = call.shape_reader
    if x.rank is None:
        return lambda x, indices: from_front(adapter, indices, x, axis, None)
    return lambda x, indices: from_front(adapter, indices, x, axis, shape_of(x)[axis])


def checking(call: Call, kernel: str, indices: Operand, check: Check, run: Plan) -> Plan:
    """Plan `run(x, indices, ...)` with the indices checked, by the kernel itself if it can."""

    def careful(x: Tensor, indices: Tensor, *rest: Any) -> Tensor:
        return run(x, check(x, indices), *rest)

    is_trusted = call.path is not None and kernel in call.path.checks_indices
    if not is_trusted or indices.is_empty or indices.dtype is not call.functions.index_dtype():
        return careful
    is_readable = call.functions.is_readable

    def plan(x: Tensor, indices: Tensor, *rest: Any) -> Tensor:
        if not is_readable(indices):
            return careful(x, indices, *rest)
        try:
            return run(x, indices, *rest)
        except (IndexError, RuntimeError) as error:
            failure = error
        corrected = check(x, indices)  # This raises the same error on every backend.
        if corrected is indices:
            raise failure
        return run(x, corrected, *rest)

    return plan
