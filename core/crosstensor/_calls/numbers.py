"""Python numbers, beside a tensor or on their way into one."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from crosstensor._base import dtypes
from crosstensor._base.dtypes import INTEGRAL, DType
from crosstensor._calls.dimensions import owner_of_dimension
from crosstensor._runtime.owners import find_adapter, unwrapped
from crosstensor._runtime.wrappers import Wrapper

# The least magnitude that rounds to infinity, in each dtype that is narrower than a Python float.
_OVERFLOW = {
    "float16": 2.0**16 - 2.0**4,
    "bfloat16": 2.0**128 - 2.0**119,
    "float32": 2.0**128 - 2.0**103,
}


def kind_of_class(cls: type) -> str | None:
    """Return the kind of dtype that a class of Python numbers calls for, or None for any other.

    NumPy's floating scalars count as Python floats, and its other scalars as 0-d tensors.
    """
    if issubclass(cls, np.generic):
        is_floating = issubclass(cls, np.floating) or cls.__name__ == "bfloat16"
        return "float" if is_floating else None
    if issubclass(cls, int):
        return "bool" if cls is bool else "int"
    if issubclass(cls, (float, complex)):
        return "float" if issubclass(cls, float) else "complex"
    return None


def number_kind(value: object) -> str | None:
    """Return the kind of dtype that a Python number calls for, or None if `value` is none."""
    if isinstance(value, Wrapper):
        return None
    kind = kind_of_class(type(value))
    if kind is None and owner_of_dimension(value) is not None:
        return "int"  # A length from xt.shape under torch.export or jax.export.
    return kind


def is_given_as_tensor(x: object) -> bool:
    """Tell whether a parameter is a tensor or an Array, and no plain number."""
    return find_adapter(unwrapped(x)) is not None and not isinstance(x, np.generic)


def fitted(value: Any, dtype: DType) -> Any:
    """Return a number as the plain Python type that `dtype` holds, refusing an int too large."""
    owner = None if type(value) is float else owner_of_dimension(value)
    if owner is not None:
        if dtype.kind in INTEGRAL and dtype.bits < 64 and owner.functions.carries_checks():
            # Under xt.jit it may be any int. The compiler guards on this comparison.
            check_range(value, value, dtype)
        return value
    if dtype.kind == "float":
        return _overflowed(float(value), dtype.name)
    if dtype.kind == "complex":
        value = complex(value)
        part = dtypes.real_part(dtype).name
        return complex(_overflowed(value.real, part), _overflowed(value.imag, part))
    if dtype.kind == "bool":
        return bool(value)
    value = int(value)
    check_range(value, value, dtype)
    return value


def quick_fitter(cls: type, dtype: DType) -> Callable[[Any], Any] | None:
    """Return `fitted` for one class of numbers and one dtype, where that takes a comparison."""
    if dtype.kind == "float" and cls in (int, float, np.float64):
        limit = _OVERFLOW.get(dtype.name, math.inf)
        return lambda value: float(value) if -limit < value < limit else fitted(value, dtype)
    if dtype.kind in INTEGRAL and cls is int:
        least, greatest = dtypes.integer_range(dtype)
        return lambda value: value if least <= value <= greatest else fitted(value, dtype)
    return None


def check_range(smallest: int, largest: int, dtype: DType) -> None:
    """Raise OverflowError, as NumPy does, for Python ints that an integer dtype cannot hold."""
    least, greatest = dtypes.integer_range(dtype)
    if not least <= smallest <= largest <= greatest:
        outlier = smallest if smallest < least else largest
        raise OverflowError(
            f"Python integer {outlier} is out of range for {dtype}; use a wider dtype"
        )


def _overflowed(value: float, dtype_name: str) -> float:
    # Some frameworks raise on overflow and some warn; all take an infinity.
    limit = _OVERFLOW.get(dtype_name)
    if limit is not None and abs(value) >= limit:
        return math.copysign(math.inf, value)
    return value
