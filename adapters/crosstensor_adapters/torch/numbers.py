"""The kernels that take a Python number as it is, and so launch nothing to make it a tensor."""

import math
from typing import Any

import torch
from torch import Tensor

from crosstensor import DType
from crosstensor.capabilities import Functions, Kernel
from crosstensor.capabilities.dtypes import INTS, WIDE_FLOATS, WIDE_UINTS
from crosstensor_adapters.torch.corrections import (
    exact_quotient,
    exact_remainder,
    is_known_finite,
    is_readable,
)

# Beside a half, torch would keep more of the number's digits than the dtype holds.
_SERVED = WIDE_FLOATS | INTS - WIDE_UINTS

_IN_ANY_PLACE = ("add", "subtract", "multiply", "where", "bitwise_and", "bitwise_or", "bitwise_xor")
_IN_SECOND_PLACE = (
    *("equal", "not_equal", "less", "less_equal", "greater", "greater_equal", "copysign"),
    *("quotient", "modulo", "bitwise_left_shift", "bitwise_right_shift"),
)


def with_number(functions: Functions, name: str, dtype: DType, place: int) -> Kernel | None:
    """Serve as the `with_number` of torch's `FastPath`."""
    if dtype.name not in _SERVED:
        return None
    if name in _IN_ANY_PLACE or (name in _IN_SECOND_PLACE and place == 1):
        return functions.kernel_for(name, dtype)
    quick = _WHERE_RIGHT.get(name) if place == 1 and dtype.kind == "float" else None
    if quick is None:
        return None
    general = getattr(functions, name)

    def kernel(x: Tensor, number: float) -> Tensor:
        result = quick(x, number)
        return general(x, functions.scalar(number, dtype, x)) if result is None else result

    return kernel


def _power(x: Tensor, exponent: float) -> Tensor | None:
    if abs(exponent) != 0.5:
        return torch.pow(x, exponent) if exponent.is_integer() and abs(exponent) <= 3 else None
    # The kernel takes a root, which differs from the power at -0 and at -inf.
    return torch.pow(x + 0.0, exponent) if is_known_finite(x) else None


# Each gives None where the kernel of two tensors has to run.
_WHERE_RIGHT: dict[str, Any] = {
    # A GPU would multiply by the reciprocal.
    "divide": lambda x, n: torch.div(x, n) if x.is_cpu else None,
    # At a tie, the gradient of a clamp is another.
    "maximum": lambda x, n: None if x.requires_grad else torch.clamp_min(x, n),
    "minimum": lambda x, n: None if x.requires_grad else torch.clamp_max(x, n),
    "remainder": lambda x, n: exact_remainder(x, n) if is_readable(x) else None,
    "floor_divide": lambda x, n: (
        exact_quotient(x, n) if is_readable(x) and math.isfinite(n) else None
    ),
    "pow": _power,
}
