"""The quick tests for rare input, and the kernels that are right once it is ruled out."""

import cmath
import sys

import torch
from torch import Tensor

from crosstensor_adapters.torch.modes import is_recording

PLAIN_CLASSES = (Tensor, torch.nn.Parameter)


def is_readable(x: Tensor) -> bool:
    """Tell whether a tensor holds its values on the CPU, and nothing is recording a graph."""
    if (is_recording() and _is_making_graph()) or type(x) not in PLAIN_CLASSES or not x.is_cpu:
        return False
    try:
        return x.data_ptr() != 0
    except RuntimeError:  # The tensors of torch.func have no memory of their own.
        return False


def _is_making_graph() -> bool:
    """Tell a compiler or a tracer from a mode that only watches."""
    if torch.compiler.is_compiling() or torch.jit.is_tracing():  # type: ignore[attr-defined,no-untyped-call]
        return True
    make_fx = sys.modules.get("torch.fx.experimental.proxy_tensor")
    return make_fx is not None and make_fx.get_proxy_mode() is not None


def is_known_finite(x: Tensor) -> bool:
    """Tell whether a tensor is readable, and its sum is finite."""
    if not is_readable(x):
        return False
    if x.requires_grad:
        x = x.detach()
    if x.element_size() < 4:  # A sum of halves would overflow.
        return cmath.isfinite(x.sum(dtype=torch.float32).item())
    total = torch.sum(x) if x.ndim else x
    return cmath.isfinite(total.item())


def exact_remainder(x1: Tensor, x2: Tensor | float) -> Tensor | None:
    """Return the remainder, unless the kernel may have given NaN for a quotient that overflows."""
    rest = torch.remainder(x1, x2)
    return torch.copysign(rest, x2) if is_known_finite(rest) else None  # A zero has a sign too.


def exact_quotient(x1: Tensor, x2: Tensor | float) -> Tensor | None:
    """Divide by finite numbers and round down, unless the kernel has met an infinity."""
    quotient = torch.div(x1, x2, rounding_mode="floor")
    return quotient if is_known_finite(quotient) else None
