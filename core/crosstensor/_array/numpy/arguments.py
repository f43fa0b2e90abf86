"""Reading the arguments of NumPy's functions, which may be tensors, numbers or lists."""

from __future__ import annotations

from typing import Any, TypeAlias

import crosstensor as xt
from crosstensor import Array
from crosstensor._array.operands import from_lists
from crosstensor._array.results import as_new, as_wide
from crosstensor._array.wide import has_64_bits
from crosstensor._base.compilers import INTERPRETING_BACKEND, disguises_arrays
from crosstensor._calls.numbers import number_kind
from crosstensor._runtime.owners import adapter_of

ArrayLike: TypeAlias = Any
"""An Array, a tensor, a number, or nested lists of such."""


def kind(x: ArrayLike) -> str:
    """Return the kind of an argument's dtype: "bool", "int", "uint", "float" or "complex"."""
    found = number_kind(x)
    if found is not None:
        return found
    tensor = array(x)._value()
    if disguises_arrays() and adapter_of(tensor).exchange.is_host:
        tensor = xt.to(tensor, INTERPRETING_BACKEND)  # Only as a tensor does it show its dtype.
    return adapter_of(tensor).dtype(tensor).kind


def array(x: ArrayLike) -> Array:
    """Return any argument as an Array. Python's data stays on the host until it meets a tensor."""
    if isinstance(x, Array):
        return x
    return Array(x if xt.is_tensor(x) else from_lists(x))


def operand(x: ArrayLike) -> Any:
    """Return an argument as an Array, unless it is a number, which must not widen the result."""
    return x if x is None or number_kind(x) is not None else array(x)


def together(*given: ArrayLike) -> list[Array]:
    """Return arguments as Arrays on one backend: the first among them that is not NumPy."""
    arrays = [array(x) for x in given]
    lead = next((x for x in arrays if xt.backend_of(x) != "numpy"), None)
    if lead is None:
        return arrays
    return [beside(x, lead) if xt.backend_of(x) == "numpy" else x for x in arrays]


def alike(*given: ArrayLike) -> list[Array]:
    """Return arguments as Arrays of one backend and dtype. A number is rounded only once."""
    operands = [operand(x) for x in given]
    arrays = together(*[x for x in operands if isinstance(x, Array)])
    numbers = [x for x in operands if not isinstance(x, Array)]
    dtype = xt.result_type(*arrays, *numbers)
    results = [xt.asarray(x, dtype=dtype, like=arrays[0]) for x in operands]
    # Integers have 64 bits in NumPy if an array has, or if only Python's ints decide.
    numeric = [x for x in arrays if kind(x) != "bool"]
    if not numeric or any([has_64_bits(x) for x in numeric]):
        return [as_wide(as_new(x)) for x in results]
    return results


def beside(x: ArrayLike, lead: Array) -> Array:
    """Move host data to an Array's backend. Floats take its width, as in `xt`'s functions."""
    x = array(x)
    is_narrowed = xt.backend_of(x) == "numpy" and kind(x) == kind(lead) == "float"
    return xt.asarray(x, dtype=xt.dtype(lead) if is_narrowed else None, like=lead)


def floating(x: ArrayLike) -> Array:
    """Return an argument as an Array, with integers and bools in the backend's default float."""
    x = array(x)
    return x if xt.dtype(x).kind in ("float", "complex") else x * 1.0
