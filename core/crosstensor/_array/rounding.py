"""Rounding to some decimals, with no digit lost and no overflow on the way."""

from __future__ import annotations

import math
from typing import Any

from crosstensor import _functions as xt
from crosstensor._runtime.owners import adapter_of


def rounded_integers(x: Any, decimals: int) -> Any:
    """Round an Array of integers to tens, hundreds or more. A tie goes to the even one."""
    if -decimals >= len(str(xt.iinfo(x.dtype).max)):
        return x * 0
    unit = 10**-decimals
    whole = x // unit
    rest = x % unit
    is_tie_above_odd = (rest == unit // 2) & (whole % 2 == 1)
    goes_up = (rest > unit // 2) | is_tie_above_odd
    return (whole + xt.astype(goes_up, x.dtype)) * unit


def rounded_floats(x: Any, decimals: int) -> Any:
    """Round an Array of floats as NumPy does, by scaling it by a power of ten and back."""
    largest = float(xt.finfo(x.dtype).max)
    most = int(math.log10(largest))
    # A power that the dtype does not hold is applied in two steps. One beyond that changes nothing.
    digits = min(abs(decimals), 2 * most)
    factors = [10.0 ** min(digits, most)]
    if digits > most:
        factors.append(10.0 ** (digits - most))

    if decimals < 0:
        return _multiplied(xt.round(_divided(x, factors)), factors)
    # A number that would overflow has no digits so far to the right.
    limit = _divided(largest / 2, factors)
    if _is_known_below(x, limit):
        return _divided(xt.round(_multiplied(x, factors)), factors)
    has_digits = xt.less(abs(x), limit)
    scaled = _multiplied(xt.where(has_digits, x, 0), factors)
    return xt.where(has_digits, _divided(xt.round(scaled), factors), x)


def _is_known_below(x: Any, limit: float) -> bool:
    tensor = x._borrowed()
    values = adapter_of(tensor).functions.readable_values(tensor)
    if values is None or not values.size or values.dtype.kind != "f":
        return False
    return -limit < float(values.min()) and float(values.max()) < limit


def _multiplied(x: Any, factors: list[float]) -> Any:
    for factor in factors:
        x = x * factor
    return x


def _divided(x: Any, factors: list[float]) -> Any:
    for factor in factors:
        x = x / factor
    return x
