"""Python numbers as operands. An operator takes one as an option faster than it broadcasts."""

import math
from typing import Any

import numpy as np
from mxnet.ndarray import NDArray

from crosstensor import DType
from crosstensor.capabilities import Kernel
from crosstensor_adapters.mxnet.operators import operator


class OptionArray(NDArray):  # type: ignore[misc]
    """A 0-d array that can also be given as an option."""

    __slots__ = ("is_int", "text")


def spelled(value: Any, dtype: DType) -> str | None:
    """Write a number as an option, if MXNet will read it back exactly.

    It reads every number as a double, and may miss that by a few units in the last place.
    """
    if dtype.kind != "float":
        return str(int(value)) if abs(value) < 2**53 else None
    if value == 0 and math.copysign(1, value) < 0:  # An array is filled with the other zero.
        return None
    if dtype.bits == 32:
        return repr(float(np.float32(value)))
    has_few_digits = abs(value) < 2**31 and value * 256 % 1 == 0
    return repr(float(value)) if has_few_digits else None


def binary(name: str, reflected: str | None = None) -> Kernel:
    """Return an operator of `mx.np` that has a form for a number.

    `reflected` names the one that takes the number first.
    """
    of_arrays = operator(f"_npi_{name}")
    number_second = f"_npi_{name}_scalar"
    number_first = None if reflected is None else f"_npi_{reflected}_scalar"

    def run(x1: NDArray, x2: NDArray) -> NDArray:
        if type(x2) is OptionArray:
            return operator(number_second, scalar=x2.text, is_int=x2.is_int)(x1)
        if type(x1) is OptionArray and number_first:
            return operator(number_first, scalar=x1.text, is_int=x1.is_int)(x2)
        return of_arrays(x1, x2)

    return run
