"""Integers on their way to a floating result.

float32 holds the integers up to 2**24. To round a greater one costs most functions no more than the
rounding of their result. Those named here can magnify it without bound, as a difference does. They
compute in float64 where the backend has it, and the result then gets the dtype that it is due.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from crosstensor._base import dtypes
from crosstensor._base.dtypes import INEXACT, INTEGRAL, DType
from crosstensor._base.errors import ConversionError
from crosstensor._base.typing import Tensor
from crosstensor._calls.operands import Operand
from crosstensor._kernels.formulas import pairs
from crosstensor._kernels.terms import Term
from crosstensor._runtime.adapter import Adapter

ELIMINATING = frozenset(
    {"det", "slogdet", "inv", "solve", "lstsq", "pinv", "matrix_rank", "cholesky"}
)
"""The functions that subtract rows of a matrix, and have no other way where there is no float64."""

MAGNIFYING = ELIMINATING | {
    *("sin", "cos", "tan", "isin", "isclose", "allclose", "searchsorted", "interp", "diff"),
    *("mean", "var", "std", "cov", "median", "quantile"),
    *("matmul", "vecdot", "tensordot", "einsum", "cross"),
}
"""The functions for which promotion itself chooses float64. Those of two operands that broadcast
choose in their rule, which can do without it for small integers."""


def exact_up_to(dtype: DType) -> int:
    """Return the magnitude up to which a floating dtype holds every integer."""
    eps, _, _ = dtypes.float_format(dtypes.real_part(dtype))
    return round(2 / eps)


def is_rounded(x: Operand, dtype: DType) -> bool:
    """Tell whether an operand is a tensor of integers that a floating dtype may not hold."""
    if not x.is_tensor or x.is_weak or x.dtype.kind not in INTEGRAL or dtype.kind not in INEXACT:
        return False
    _, greatest = dtypes.integer_range(x.dtype)
    return greatest > exact_up_to(dtype)


def has_doubles(adapter: Adapter) -> bool:
    """Tell whether a backend has float64 on every device, as a plan serves them all."""
    inventory = adapter.inventory
    return inventory.holds(dtypes.float64) and not inventory.devices_without_doubles()


def widest(adapter: Adapter, dtype: DType) -> DType:
    """Return the floating dtype of the same kind that has the most digits on a backend."""
    return dtypes.promote(dtype, dtypes.float64 if has_doubles(adapter) else dtypes.float32)


def check_held(adapter: Adapter, x: Tensor, dtype: DType, name: str) -> None:
    """Refuse integers that a cast to a floating dtype would change."""
    functions = adapter.functions
    if functions.can_check(x):
        rest = pairs.split(Term(functions, x), dtypes.real_part(dtype)).low
        error = ConversionError(
            f"{name} got integers that {dtype} would round; cast them to it yourself if that does "
            f"no harm, or {adapter.inventory.advice}"
        )
        functions.refuse_if((rest != 0).tensor, error)


def rounding_to(adapter: Adapter, dtype: DType, plan: Callable[..., Any]) -> Callable[..., Any]:
    """Have a plan round its floating results, which may come in a named tuple, to a width."""
    real = dtypes.real_part(dtype)
    by_kind = {"float": real, "complex": dtypes.promote(real, dtypes.complex64)}

    def rounded(x: Tensor) -> Tensor:
        present = adapter.dtype(x)
        return adapter.functions.cast(x, by_kind.get(present.kind, present))

    def run(*operands: Any) -> Any:
        result = plan(*operands)
        if isinstance(result, tuple):
            return type(result)(*[rounded(x) for x in result])
        return rounded(result)

    return run
