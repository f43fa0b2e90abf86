"""The functions whose vectorised forms, on the CPU, go wrong for tiny or huge values.

The eager kernels overflow early, in `sinh` and `cosh`. The compiler's own forms of other functions
overflow early too, or lose the digits of small results.
"""

import math

import torch
from torch import Tensor

from crosstensor.capabilities import Kernel
from crosstensor_adapters.torch.corrections import is_known_finite

_NEAR_ZERO = 0.25
_ONE_EXPONENTIAL = 40
"""Beyond this, `sinh` and `cosh` round to half of `exp(abs(x))`."""
_ONE_LOGARITHM = 1e10
"""Beyond this, `acosh` rounds to `log(2 * x)`."""


def is_compiled_for_cpu(x: Tensor) -> bool:
    return torch.compiler.is_compiling() and x.is_cpu and x.is_floating_point()


def erf(x: Tensor) -> Tensor:
    return _exact_near_zero(torch.erf, _erf_series, x)


def expm1(x: Tensor) -> Tensor:
    return _exact_near_zero(torch.expm1, _expm1_series, x)


def atanh(x: Tensor) -> Tensor:
    return _exact_near_zero(torch.atanh, _atanh_by_log1p, x)


def acosh(x: Tensor) -> Tensor:
    if not is_compiled_for_cpu(x):
        return torch.acosh(x)
    is_huge = x > _ONE_LOGARITHM  # The compiler's form squares x.
    of_huge = torch.log(torch.where(is_huge, x, 1)) + math.log(2)
    return torch.where(is_huge, of_huge, torch.acosh(torch.where(is_huge, 2, x)))


def sinh(x: Tensor) -> Tensor:
    result = torch.sinh(x)
    if not _may_have_overflowed(result):
        return result
    is_large, size = _half_exponential(x)
    of_large = torch.where(x < 0, -size, size)
    return torch.where(is_large, of_large, torch.sinh(torch.where(is_large, 0, x)))


def cosh(x: Tensor) -> Tensor:
    result = torch.cosh(x)
    if not _may_have_overflowed(result):
        return result
    is_large, size = _half_exponential(x)
    return torch.where(is_large, size, torch.cosh(torch.where(is_large, 0, x)))


def _may_have_overflowed(result: Tensor) -> bool:
    return not is_known_finite(result) and result.is_cpu and result.is_floating_point()


def _half_exponential(x: Tensor) -> tuple[Tensor, Tensor]:
    """Return a mask of the large values, and their `exp(abs(x)) / 2`, with no early overflow."""
    is_large = x.abs() > _ONE_EXPONENTIAL
    exp_over_e = torch.exp(torch.where(is_large, x.abs(), 0) - 1)
    return is_large, exp_over_e * (math.e / 2)


def _exact_near_zero(kernel: Kernel, formula: Kernel, x: Tensor) -> Tensor:
    """Under the compiler, take a formula that keeps the digits of small results."""
    if not is_compiled_for_cpu(x):
        return kernel(x)
    is_small = x.abs() < _NEAR_ZERO
    return torch.where(is_small, formula(torch.where(is_small, x, 0)), kernel(x))


def _erf_series(x: Tensor) -> Tensor:
    total = torch.zeros_like(x)
    for n in range(9, -1, -1):
        total = total * -(x * x) + 2 / (math.sqrt(math.pi) * math.factorial(n) * (2 * n + 1))
    return total * x


def _expm1_series(x: Tensor) -> Tensor:
    total = torch.zeros_like(x)
    for n in range(13, 0, -1):
        total = total * x + 1 / math.factorial(n)
    return total * x


def _atanh_by_log1p(x: Tensor) -> Tensor:
    return torch.log1p(2 * x / (1 - x)) / 2
