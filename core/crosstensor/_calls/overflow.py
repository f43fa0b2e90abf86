"""Telling whether an integer result has wrapped around, where a wider dtype would have held it.

A kernel gives the true result modulo 2**32, so a result that has wrapped is off by at least 2**32.
Where no terms cancel, the same function of floats shows that, though it has only seven digits.
A sum may cancel more digits than that, so it is compared with the truth modulo some odd primes.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from crosstensor._base import dtypes
from crosstensor._base.dtypes import DType
from crosstensor._base.errors import ConversionError
from crosstensor._base.pickling import in_types
from crosstensor._base.typing import Tensor
from crosstensor._calls.adoption import adopted
from crosstensor._calls.results import as_tensor
from crosstensor._kernels import terms as t
from crosstensor._kernels.terms import Term
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.owners import adapter_of, find_adapter

_SHORT = 64
"""Python goes through a list of this length sooner than NumPy starts two reductions."""
_PERIOD = 2**32
_GREATEST = 2**31 - 1
_PRIMES = (32749, 32719, 8191, 8179, 2039, 2029, 509, 503, 499, 127, 113, 109, 107)
_SMALL_PRIMES = (61, 59, 53, 47, 43, 41, 37, 31, 29, 23, 19, 17, 13, 11, 7, 5, 3)


OVERFLOWING: dict[str, Callable[..., Term]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "negative": operator.neg,
    "abs": operator.abs,
    "square": lambda x: x * x,
    "pow": lambda x, y: t.call("pow", x, y),
    "floor_divide": lambda x, y: x / t.where(y == 0, math.inf, y),
    "bitwise_left_shift": lambda x, count: x * t.call("pow", 2, count),
}
"""The elementwise functions whose integer results can overflow, as functions of floats."""


@in_types
class TooNarrowError(ConversionError, OverflowError):
    """A result needs a wider integer dtype than the one that the backend gives it."""


def too_narrow(adapter: Adapter, what: str, dtype: DType) -> TooNarrowError:
    """Return the error for a value that has no room, such as "the result of sum"."""
    if adapter.inventory.holds(dtypes.int64):
        return TooNarrowError(
            f"{what} does not fit {dtype}, the default width of {adapter.name}; "
            'cast the tensor to "int64" first'
        )
    return TooNarrowError(
        f"{what} does not fit {dtype}, and {adapter.name} has no wider integer dtype; "
        f"{adapter.inventory.advice}"
    )


def largest_size(dtype: DType) -> int:
    """Return the greatest magnitude that an integer or bool dtype holds."""
    if dtype.kind == "bool":
        return 1
    least, greatest = dtypes.integer_range(dtype)
    return max(-least, greatest)


def check_by_estimate(
    name: str, result: Tensor, function: Callable[..., Tensor], operands: Sequence[Any]
) -> None:
    """Refuse a result that is far from what a function gives for the same operands as floats."""
    adapter = adapter_of(result)
    functions = adapter.functions
    if not functions.can_check(result):
        return
    error = too_narrow(adapter, f"the result of {name}", adapter.dtype(result))
    if functions.is_readable(result):  # NumPy starts soonest, and compiles nothing.
        if any([adapter.owns(x) and adapter.tracing.is_traced(x) for x in operands]):
            return  # A traced operand gives a known result only if it is empty.
        result = adapter.to_numpy(result)
        operands = [_on_host(x) for x in operands]
    with np.errstate(all="ignore"):
        kernels = adapter_of(result).functions
        truth = Term(kernels, function(*[_as_float(x, result) for x in operands]))
        gap = abs(truth - Term(kernels, result).cast(truth.dtype))
        # An estimate is NaN where an infinity met a zero, and zero is then right.
        kernels.refuse_if(as_tensor((gap > _PERIOD / 2).tensor), error)


def check_elementwise(name: str, result: Tensor, operands: Sequence[Any]) -> None:
    """As `check_by_estimate`, for one of `OVERFLOWING`. An operand may be a number."""

    def estimate(*floats: Any) -> Tensor:
        lead = next(x for x in floats if type(x) is not float)
        kernels = adapter_of(lead).functions
        beside = Term(kernels, lead)
        terms = [t.number(x, beside) if type(x) is float else Term(kernels, x) for x in floats]
        return as_tensor(OVERFLOWING[name](*terms).tensor)

    check_by_estimate(name, result, estimate, operands)


def _on_host(x: Any) -> Any:
    owner = find_adapter(x)
    return x if owner is None else owner.to_numpy(x)


def _as_float(x: Any, beside: Tensor) -> Any:
    """Return a number as a float, and a tensor as one of float32 on the backend of another."""
    owner = find_adapter(x)
    if owner is None:
        return float(x)
    floats = as_tensor(owner.functions.cast(x, dtypes.float32))
    return adopted(owner, floats, adapter_of(beside), beside)


def check_sums(
    name: str,
    result: Tensor,
    add_up: Callable[..., Tensor],
    factors: Sequence[Tensor],
    count: int | None,
) -> None:
    """Refuse sums that have wrapped around.

    Args:
        name: The public function.
        result: The sums, in 32 bits.
        add_up: The function that gives them from the factors, in whatever dtype those have.
        factors: Tensors of the result's backend. A term is a product of one element of each.
        count: The most terms in one sum, if that is known.
    """
    adapter = adapter_of(result)
    functions = adapter.functions
    dtype = adapter.dtype(result)
    _, greatest = dtypes.integer_range(dtype)
    if count is not None:  # The dtypes alone may prove that all is well, or else the values.
        bound = count * math.prod([largest_size(adapter.dtype(x)) for x in factors])
        if bound > greatest:
            bound = count * math.prod([largest_element(adapter, x) for x in factors])
        if bound <= greatest:
            return
    if not functions.can_check(result):
        return

    error = too_narrow(adapter, f"the result of {name}", dtype)
    given = Term(functions, result)
    if adapter.inventory.holds(dtypes.int64):
        truth = add_up(*[functions.cast(x, dtypes.int64) for x in factors])
        functions.refuse_if((Term(functions, truth) != given.cast(dtypes.int64)).tensor, error)
        return

    primes = None if count is None else _primes_for(bound, count, len(factors))
    if primes is None:  # There are so many terms that even their remainders might wrap around.
        check_by_estimate(name, result, add_up, factors)
        return
    for prime in primes:
        remainders = [_remainder(Term(functions, x).cast(dtype), prime).tensor for x in factors]
        expected = _remainder(Term(functions, add_up(*remainders)), prime)
        functions.refuse_if((expected != _remainder(given, prime)).tensor, error)


def largest_element(adapter: Adapter, x: Tensor) -> int:
    """Return a bound on the magnitudes in a tensor, which is tight if they can be read."""
    values = adapter.functions.readable_values(x)
    if values is None:
        return largest_size(adapter.dtype(x))
    if values.size <= _SHORT:
        return max(map(abs, values.ravel().tolist()), default=0)
    return max(-int(values.min()), int(values.max()))


def _primes_for(bound: int, count: int, degree: int) -> list[int] | None:
    """Choose primes that tell all sums up to a bound apart, or return None if too few will do.

    Numbers that agree modulo 2**32 and modulo each prime differ by a multiple of their product.
    """
    chosen = []
    reach = _PERIOD
    for prime in (*_PRIMES, *_SMALL_PRIMES):
        if count * (prime - 1) ** degree <= _GREATEST:
            chosen.append(prime)
            reach *= prime
        if reach > bound + _PERIOD:
            return chosen
    return None


def _remainder(x: Term, prime: int) -> Term:
    return t.call("modulo", x, prime).cast(dtypes.int32)


def check_cast(adapter: Adapter, x: Tensor, dtype: DType, name: str) -> None:
    """Refuse a tensor whose elements, rounded towards zero, an integer dtype does not hold."""
    functions = adapter.functions
    present = adapter.dtype(x)
    if present.kind == "bool" or not functions.can_check(x):
        return
    least, greatest = dtypes.integer_range(dtype)
    error = too_narrow(adapter, f"a value given to {name}", dtype)
    values = Term(functions, x)
    if present.kind == "float":
        whole = t.call("trunc", values.cast(dtypes.promote(present, dtypes.float32)))
        is_outside = (whole < least) | (whole >= greatest + 1)  # A float holds both exactly.
        functions.refuse_if(is_outside.tensor, error)
        return
    lowest, highest = dtypes.integer_range(present)
    if lowest < least:
        functions.refuse_if((values < least).tensor, error)
    if highest > greatest:
        functions.refuse_if((values > greatest).tensor, error)
