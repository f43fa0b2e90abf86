"""Arrays of 32-bit integers that stand for 64-bit ones, on a backend that has none.

NumPy code asks for int64 by habit, mostly to index with it. So JAX without x64 gives int32, and
the Array is marked as wide. So is whatever is computed from it, and each function that could
overflow is checked. An Array that is int32 by its own right wraps around, as NumPy's does.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from crosstensor import _functions as xt
from crosstensor._array.base import ArrayBase, has_64_bit_ints
from crosstensor._array.orders import ELEMENTWISE
from crosstensor._base.dtypes import INTEGRAL, int32, int64
from crosstensor._base.typing import DTypeLike
from crosstensor._calls.overflow import too_narrow
from crosstensor._functions.narrowed import exactly
from crosstensor._runtime.owners import find_adapter
from crosstensor._transfer.targets import read_dtype

_MARK = "stands_for_64_bits"

_COMBINING = frozenset(
    (*ELEMENTWISE, "concat", "cross", "dot", "einsum", "kron", "matmul", "outer", "stack")
) | {"tensordot", "vecdot"}
"""The functions whose dtype follows all their operands. That of any other follows the first."""

_TOTALS = ("cumulative_prod", "cumulative_sum", "nansum", "prod", "sum")
_COUNTING = (
    *("argmax", "argmin", "argsort", "bincount", "count_nonzero", "nonzero", "searchsorted"),
    *("top_k", "unique_all", "unique_counts", "unique_inverse"),
)
WIDENING = frozenset((*_TOTALS, *_COUNTING, "where"))
"""The functions that may give int64 in NumPy, though no operand has it."""

_PLACE_OF_DTYPE = {
    **dict.fromkeys(_TOTALS, 2),
    **dict.fromkeys(("astype", "zeros_like"), 1),
    **dict.fromkeys(("arange", "full", "full_like", "ones", "zeros"), -2),
}
"""Where the dispatcher has the `dtype` among a function's arguments."""

_MAY_OVERFLOW = (
    *("abs", "add", "bitwise_left_shift", "dot", "floor_divide", "kron", "matmul", "matrix_power"),
    *("multiply", "negative", "outer", "pow", "segment_sum", "square", "subtract"),
)
"""The functions to check whose arguments the dispatcher has as the public function takes them."""

_MAY_OVERFLOW_WITH_OPTIONS: dict[str, Callable[..., Any]] = {
    "add_at": lambda x, value, *index: exactly(xt.add_at, x, index, value),
    "bincount": lambda x, weights, minlength, length: exactly(
        xt.bincount, x, weights, minlength=minlength, length=length
    ),
    "cross": lambda a, b, axis: exactly(xt.cross, a, b, axis=axis),
    "diff": lambda x, *natives: exactly(xt.diff, x, **_options_of_diff(*natives)),
    "einsum": lambda *natives: exactly(xt.einsum, natives[-1], *natives[:-1]),
    "tensordot": lambda a, b, axes: exactly(xt.tensordot, a, b, axes=axes),
    "vecdot": lambda a, b, axis: exactly(xt.vecdot, a, b, axis=axis),
}
"""The others, each with a checked call of the public function from the dispatcher's arguments."""


def _options_of_diff(*natives: Any) -> dict[str, Any]:
    """Name the arguments after the first. The dispatcher has the edges only if there are any."""
    names = ("prepend", "append", "axis", "n")
    return dict(zip(names[-len(natives) :], natives, strict=True))


def has_64_bits(x: Any) -> bool:
    """Tell whether an argument has 64-bit integers, or stands for them."""
    if isinstance(x, ArrayBase):
        return x._is_wide or has_64_bit_ints(x._tensor)
    return has_64_bit_ints(x)


def marked(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """Return an equal dtype by which `np.zeros(n, a.dtype)` can tell that `a` is wide."""
    return np.dtype(dtype, metadata={_MARK: True})


def names_wide_dtype(dtype: DTypeLike) -> bool:
    """Tell whether a `dtype` argument asks for 64-bit integers."""
    read = read_dtype(dtype)
    if read is None or read.kind not in INTEGRAL:
        return False
    return read.bits == 64 or _MARK in (getattr(dtype, "metadata", None) or ())


def gives_wide(name: str, arguments: Sequence[Any]) -> bool:
    """Tell whether the integers that a function gives, if any, would have 64 bits in NumPy."""
    if name in _PLACE_OF_DTYPE:
        dtype = arguments[_PLACE_OF_DTYPE[name]]
        if dtype is not None:
            return names_wide_dtype(dtype)
        if name in ("zeros_like", "full_like"):
            return has_64_bits(arguments[0])
        return True
    if name == "where":
        choices = arguments[1:]
        return any([has_64_bits(x) for x in choices]) or all([type(x) is int for x in choices])
    if name in _COMBINING:
        return any([has_64_bits(x) for x in arguments])
    return name in _COUNTING or has_64_bits(arguments[0])


def checked(name: str, function: Callable[..., Any], natives: Sequence[Any]) -> Any:
    """Run a function that gives wide integers, and raise where they overflow their 32 bits."""
    if name in _MAY_OVERFLOW_WITH_OPTIONS:
        return _MAY_OVERFLOW_WITH_OPTIONS[name](*natives)
    if name in _MAY_OVERFLOW:
        public = getattr(xt, name)
        return exactly(public, *natives)
    try:
        return function(*natives)
    except OverflowError:
        check_numbers(natives)
        raise


def check_numbers(natives: Sequence[Any]) -> None:
    """Raise, naming the way to wider integers, if an int among some operands needs over 32 bits."""
    owners = [owner for owner in map(find_adapter, natives) if owner is not None]
    narrow = [owner for owner in owners if not owner.inventory.holds(int64)]
    for x in natives:
        if narrow and type(x) is int and not -(2**31) <= x < 2**31:
            raise too_narrow(narrow[0], f"the integer {x}", int32)


def mark_as_wide(results: Any, first: Any) -> None:
    """Mark a function's results as wide. The `values` of `top_k` or `unique_*` follow `first`."""
    if isinstance(results, ArrayBase):
        results._mark_as_wide()
    elif isinstance(results, (tuple, list)):
        values = getattr(results, "values", None)
        for each in results:
            if each is not values or has_64_bits(first):
                mark_as_wide(each, first)
