"""Computing with integers as NumPy does, which takes them as doubles.

On most backends integers become float32, which has seven digits: 1700000010 is 1700000000 there.
So a function of integers works in doubles, and only its result is rounded to the usual dtype.
Where a backend has no doubles, differences are taken while the integers are still exact, and what
cannot be done so is refused.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import crosstensor as xt
from crosstensor import Array
from crosstensor._array.numpy.arguments import ArrayLike, array, floating, kind, together
from crosstensor._array.numpy.checks import can_check, host_values, refuse_if
from crosstensor._base import dtypes
from crosstensor._base.dtypes import INEXACT, INTEGRAL
from crosstensor._runtime.owners import adapter_of

_EXACT = 2**24
"""float32 holds every integer up to this one."""

_HALF = 2**16
"""What splits an integer of 32 bits into two that float32 holds."""


def is_integral(x: ArrayLike) -> bool:
    return kind(x) in INTEGRAL


def has_doubles(x: Array) -> bool:
    """Tell whether float64 exists on the backend and the device of `x`."""
    inventory = adapter_of(x._value()).inventory
    return inventory.holds(dtypes.float64) and not inventory.lacks_doubles(x.device)


def doubled(x: Array) -> Array:
    """Return `x` in double precision, or else in the widest float that there is."""
    if kind(x) == "complex":
        return x.astype("complex128" if has_doubles(x) else "complex64", copy=False)
    return x.astype("float64" if has_doubles(x) else "float32", copy=False)


def float_type(*arrays: Array) -> xt.DType:
    """Return the dtype of a floating result of these operands."""
    return xt.result_type(*together(*arrays), 1.0)


def rounded_to(dtype: xt.DType, result: Any) -> Any:
    """Give the floats of a result, or of a tuple of results, the precision of a dtype."""
    if isinstance(result, tuple):
        parts = [rounded_to(dtype, part) for part in result]
        return type(result)(*parts) if hasattr(result, "_fields") else tuple(parts)
    if kind(result) not in INEXACT:
        return result
    if kind(result) == "complex":
        return result.astype(dtypes.promote(dtype, dtypes.complex64), copy=False)
    return result.astype(dtypes.real_part(dtype), copy=False)


def in_doubles(function: Callable[..., Any], *given: ArrayLike) -> Any:
    """Call a function on its operands as doubles, and round the result to their usual float."""
    arrays = [array(x) for x in given]
    result = function(*together(*[doubled(x) for x in arrays]))
    return rounded_to(float_type(*arrays), result)


def unrounded(function: Callable[..., Any], *given: ArrayLike) -> Any:
    """Call a function whose result is floating, in doubles if there are integers to keep exact."""
    arrays = [array(x) for x in given]
    if _have_integers_at_stake(arrays):
        return in_doubles(function, *arrays)
    return function(*arrays)


def _have_integers_at_stake(arrays: Sequence[Array]) -> bool:
    integers = [x for x in arrays if is_integral(x)]
    if not integers:
        return False
    backends = {xt.backend_of(x) for x in arrays}
    if len(backends) == 1 or any([xt.backend_of(x) != "numpy" for x in integers]):
        return True
    # A list of small integers, such as the weights [1, 2, 1], is no reason to widen a tensor.
    values = [host_values(x) for x in integers]
    return any([each is not None and (abs(each) > _EXACT).any() for each in values])


def difference(high: Array, low: Array) -> Array:
    """Return `high - low` as floats. Integers neither wrap around nor are rounded beforehand."""
    if not (is_integral(high) and is_integral(low)):
        return floating(high) - floating(low)
    if has_doubles(high) or max(xt.dtype(high).bits, xt.dtype(low).bits) < 32:
        return doubled(high) - doubled(low)
    high_top, high_rest = _halves(high)
    low_top, low_rest = _halves(low)
    return (high_top - low_top) * _HALF + (high_rest - low_rest)


def _halves(x: Array) -> tuple[Array, Array]:
    if xt.dtype(x).bits < 32:
        x = x.astype("int32")
    return doubled(x // _HALF), doubled(x % _HALF)


def as_narrow_as(x: Array, edges: Array, side: str) -> Array:
    """Round floats on the host to the dtype of `x`, so that no element changes sides."""
    dtype = xt.dtype(x)
    is_wider = kind(edges) == "float" and xt.dtype(edges).bits > dtype.bits
    if not is_wider or xt.backend_of(edges) != "numpy" or xt.backend_of(x) == "numpy":
        return edges
    nearest = xt.astype(edges, dtype)
    if side == "right":
        return xt.where(nearest < edges, xt.nextafter(nearest, math.inf), nearest)
    return xt.where(nearest > edges, xt.nextafter(nearest, -math.inf), nearest)


def refuse_rounding(name: str, *arrays: Array) -> None:
    """Refuse integers that `doubled` would round, for a function in which digits cancel."""
    integers = [x for x in arrays if is_integral(x)]
    if not integers or all([has_doubles(x) for x in arrays]):
        return
    for x in integers:
        if xt.dtype(x).bits >= 32 and can_check(x):
            error = xt.ConversionError(
                f"{name} would round these integers, as there is no float64 here; subtract an "
                "offset from them first, or turn on JAX's x64"
            )
            refuse_if((x > _EXACT) | (x < -_EXACT), error)
