"""PyTorch's elementwise kernels, and its quick ways to look at values."""

from collections.abc import Collection
from typing import Any

import torch
from torch import Tensor

from crosstensor import DType
from crosstensor.capabilities import Functions, HostArray, Kernel, native, serves
from crosstensor.capabilities.dtypes import (
    ALL,
    BOOL,
    COMPLEX,
    FLOATS,
    INTS,
    WIDE_FLOATS,
    WIDE_UINTS,
)
from crosstensor_adapters.torch import extremes
from crosstensor_adapters.torch.corrections import (
    exact_quotient,
    exact_remainder,
    is_known_finite,
    is_readable,
)
from crosstensor_adapters.torch.inventory import native_dtype
from crosstensor_adapters.torch.modes import is_distributed, replicated
from crosstensor_adapters.torch.versions import HAS_LATEST_DERIVATIVES, IS_RECENT

# torch stores the wide unsigned integers, and has hardly a kernel for them.
_MOST = ALL - WIDE_UINTS
_REAL = _MOST - COMPLEX

_COMPLEX_IF_RECENT = _MOST if IS_RECENT else _REAL


def _old_power(x1: Tensor, x2: Tensor) -> Tensor:
    """Correct an older release, in which a huge float64 to the power of 1 is infinite."""
    power = torch.pow(x1, x2)
    if power.dtype is not torch.float64:
        return power
    return torch.where(power.isinf() & (x2 == 1), x1, power)


def _old_log1p(x: Tensor) -> Tensor:
    """Correct an older release, which goes wrong at huge values. There `1 + x` rounds to `x`."""
    is_huge = x > 1e30
    return torch.where(is_huge, torch.log(torch.where(is_huge, x, 1)), torch.log1p(x))


def _complex_on_cpu(name: str, own: Kernel, served: Collection[str] = ALL) -> Any:
    """As `native`, for a function that on a GPU gives NaN for huge or infinite complex numbers."""
    derivation = getattr(Functions, name)

    @serves(served)
    def corrected(self: Functions, x: Tensor) -> Tensor:
        if x.is_cpu or not x.is_complex():
            return own(x)
        return derivation(self, x)

    return corrected


class TorchElementwise(Functions):
    detach = staticmethod(Tensor.detach)
    where = native(torch.where, _MOST)
    multiply = native(torch.mul, _MOST)
    divide = native(torch.div, _COMPLEX_IF_RECENT)
    positive = native(torch.clone)
    negative = native(torch.neg, _MOST)
    square = native(torch.square, _MOST)
    abs = native(torch.abs, _MOST - BOOL)
    equal = native(torch.eq, _MOST)
    not_equal = native(torch.ne, _MOST)
    less = native(torch.lt, _MOST)
    less_equal = native(torch.le, _MOST)
    greater = native(torch.gt, _MOST)
    greater_equal = native(torch.ge, _MOST)
    isnan = native(torch.isnan, _MOST)
    isinf = native(torch.isinf, _MOST)
    isfinite = native(torch.isfinite, _MOST)
    bitwise_and = native(torch.bitwise_and, _MOST)
    bitwise_or = native(torch.bitwise_or, _MOST)
    bitwise_xor = native(torch.bitwise_xor, _MOST)
    bitwise_invert = native(torch.bitwise_not, _MOST)
    bitwise_left_shift = native(torch.bitwise_left_shift, _MOST)
    bitwise_right_shift = native(torch.bitwise_right_shift, _MOST)
    maximum = native(torch.maximum, _MOST)
    minimum = native(torch.minimum, _MOST)
    # These two multiply their second operand by 1, which makes NaN of a complex infinity.
    add = native(torch.add, _REAL)
    subtract = native(torch.sub, _REAL)
    pow = native(torch.pow if IS_RECENT else _old_power, _REAL)
    logical_and = native(torch.logical_and)
    logical_or = native(torch.logical_or)
    logical_xor = native(torch.logical_xor)
    logical_not = native(torch.logical_not)
    copysign = native(torch.copysign)
    logaddexp = native(torch.logaddexp)
    atan2 = native(torch.atan2)
    erf = native(extremes.erf, FLOATS - {"bfloat16"})
    signbit = native(torch.signbit)
    reciprocal = native(torch.reciprocal, _COMPLEX_IF_RECENT)
    conj = native(torch.conj_physical)
    sqrt = native(torch.sqrt)
    exp = native(torch.exp, _COMPLEX_IF_RECENT)
    expm1 = native(extremes.expm1, FLOATS)
    log = native(torch.log)
    log1p = native(torch.log1p if IS_RECENT else _old_log1p, FLOATS)
    log2 = native(torch.log2)
    log10 = native(torch.log10)
    sin = _complex_on_cpu("sin", torch.sin)
    cos = _complex_on_cpu("cos", torch.cos)
    tan = _complex_on_cpu("tan", torch.tan)
    sinh = _complex_on_cpu("sinh", extremes.sinh)
    cosh = _complex_on_cpu("cosh", extremes.cosh)
    tanh = _complex_on_cpu("tanh", torch.tanh)
    asin = native(torch.asin, _COMPLEX_IF_RECENT)
    acos = native(torch.acos, _COMPLEX_IF_RECENT)
    atan = native(torch.atan, _COMPLEX_IF_RECENT)
    asinh = native(torch.asinh)
    acosh = _complex_on_cpu("acosh", extremes.acosh, _COMPLEX_IF_RECENT)
    atanh = native(extremes.atanh)
    floor = native(torch.floor, FLOATS)
    ceil = native(torch.ceil, FLOATS)
    trunc = native(torch.trunc, FLOATS)
    round = native(torch.round, FLOATS)
    quotient = native(torch.floor_divide, INTS & _MOST)
    modulo = native(torch.remainder, INTS & _MOST)
    real = native(torch.real)
    imag = native(torch.imag)
    complex = native(torch.complex)
    clip_between = native(torch.clamp)
    is_readable = staticmethod(is_readable)
    is_known_finite = staticmethod(is_known_finite)

    def readable_values(self, x: Tensor) -> HostArray | None:
        if not is_readable(x):
            return None
        if x.dtype is torch.bfloat16:  # `Tensor.numpy` refuses it.
            return self.adapter.to_numpy(x)
        is_plain = not (x.requires_grad or x.is_conj() or x.is_neg())
        return x.numpy() if is_plain else x.numpy(force=True)  # To force takes four steps more.

    def host_values(self, x: Tensor) -> HostArray | None:
        values = self.readable_values(x)
        if values is None and not is_distributed(x):
            return super().host_values(x)
        return values

    def stored(self, x: Tensor) -> Tensor:
        if not extremes.is_compiled_for_cpu(x):
            return x
        # The compiler drops a clone, and stores what it joins to another tensor.
        return torch.stack([x, torch.zeros_like(x)])[0]

    def cast(self, x: Tensor, dtype: DType) -> Tensor:
        wanted = native_dtype(dtype)
        if x.dtype is wanted:
            return x
        if x.layout is torch.strided:
            return x.to(dtype=wanted)
        return self.adapter.to(x, None, dtype)

    @serves(FLOATS | INTS & _MOST)
    def sign(self, x: Tensor) -> Tensor:
        signs = torch.sign(x)
        if not x.is_floating_point() or is_known_finite(x):
            return signs
        return torch.where(torch.isnan(x), x, signs)  # The kernel gives 0 for NaN.

    def hypot(self, x1: Tensor, x2: Tensor) -> Tensor:
        if x1.is_cpu or x1.dtype is not torch.float64:
            return torch.hypot(x1, x2)
        return super().hypot(x1, x2)  # CUDA's rounds the greatest double up to infinity.

    @serves(FLOATS)
    def nextafter(self, x1: Tensor, x2: Tensor) -> Tensor:
        if not HAS_LATEST_DERIVATIVES and (x1.requires_grad or x2.requires_grad):
            return super().nextafter(x1, x2)
        if x1.element_size() == 2 and torch.compiler.is_compiling():
            return super().nextafter(x1, x2)  # The compiler steps in float32, and rounds back.
        return torch.nextafter(x1, x2)

    @serves(WIDE_FLOATS)
    def remainder(self, x1: Tensor, x2: Tensor) -> Tensor:
        if is_readable(x1):
            rest = exact_remainder(x1, x2)
            if rest is not None:
                return rest
        return super().remainder(x1, x2)

    @serves(WIDE_FLOATS)
    def floor_divide(self, x1: Tensor, x2: Tensor) -> Tensor:
        if is_readable(x1) and is_known_finite(x2):
            quotient = exact_quotient(x1, x2)
            if quotient is not None:
                return quotient
        return super().floor_divide(x1, x2)

    def scalar(self, value: Any, dtype: DType, beside: Tensor) -> Tensor:
        new = torch.full((), value, dtype=native_dtype(dtype), device=beside.device)
        return new if type(beside) is Tensor else replicated(new, beside)

    @serves(WIDE_FLOATS)
    def fmod(self, x1: Tensor, x2: Tensor) -> Tensor:
        # The vectorised kernel gives NaN where the quotient overflows, so go there in two steps.
        exponent = 126 if x2.dtype == torch.float32 else 1022
        huge_multiple = x2 * 2.0**exponent
        return x1.fmod(huge_multiple).fmod(x2)
