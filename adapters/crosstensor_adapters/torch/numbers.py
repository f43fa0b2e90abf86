"""The kernels that take a Python number as it is, and so launch nothing to make it a tensor."""

import math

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
_SERVED = WIDE_FLOATS | (INTS - WIDE_UINTS)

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
    if place != 1 or dtype.kind != "float" or name not in _SHORTCUTS:
        return None
    shortcut = _SHORTCUTS[name]
    general = getattr(functions, name)

    def kernel(x: Tensor, number: float) -> Tensor:
        result = shortcut(x, number)
        if result is None:
            return general(x, functions.scalar(number, dtype, x))
        return result

    return kernel


# Each of these takes a float tensor and a number. It gives None where its result could differ from
# that of the kernel of two tensors, which then has to run.


def _divide(x: Tensor, number: float) -> Tensor | None:
    return torch.div(x, number) if x.is_cpu else None  # A GPU would multiply by the reciprocal.


def _maximum(x: Tensor, number: float) -> Tensor | None:
    # At a tie, a clamp passes on the whole gradient, and a maximum half of it.
    return None if x.requires_grad else torch.clamp_min(x, number)


def _minimum(x: Tensor, number: float) -> Tensor | None:
    return None if x.requires_grad else torch.clamp_max(x, number)


def _remainder(x: Tensor, number: float) -> Tensor | None:
    return exact_remainder(x, number) if is_readable(x) else None


def _floor_divide(x: Tensor, number: float) -> Tensor | None:
    return exact_quotient(x, number) if is_readable(x) and math.isfinite(number) else None


def _power(x: Tensor, exponent: float) -> Tensor | None:
    if abs(exponent) == 0.5:
        # The kernel takes a root, which differs from the power at -0 and at -inf.
        return torch.pow(x + 0.0, exponent) if is_known_finite(x) else None
    if exponent.is_integer() and abs(exponent) <= 3:
        return torch.pow(x, exponent)
    return None


_SHORTCUTS = {
    "divide": _divide,
    "maximum": _maximum,
    "minimum": _minimum,
    "remainder": _remainder,
    "floor_divide": _floor_divide,
    "pow": _power,
}
