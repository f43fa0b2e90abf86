"""Second derivatives of attention, which its fused kernels lack."""

from typing import Any

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from crosstensor.capabilities import Kernel
from crosstensor_adapters.torch.modes import is_transformed


def twice_differentiable(attend: Kernel, *operands: Tensor | None) -> Tensor:
    """Run the fused kernel, and the plain formula only for a gradient that is itself recorded."""
    if torch.compiler.is_compiling():
        return attend(*operands)
    if is_transformed():
        with sdpa_kernel(SDPBackend.MATH):
            return attend(*operands)
    result = attend(*operands)
    if not result.requires_grad or torch.jit.is_tracing():  # type: ignore[attr-defined,no-untyped-call]
        return result
    return _ByFormula.apply(attend, result, *operands)  # type: ignore[no-untyped-call]


class _ByFormula(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, attend: Kernel, result: Tensor, *operands: Tensor | None) -> Tensor:
        ctx.attend = attend
        ctx.save_for_backward(*operands)
        return result.detach()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        wanted = ctx.needs_input_grad[2:]
        if not torch.is_grad_enabled():
            return None, gradient, *[None] * len(wanted)
        # One tensor may stand in several places, and each has a gradient of its own.
        operands = [
            x.view_as(x) if w else x for x, w in zip(ctx.saved_tensors, wanted, strict=True)
        ]
        with sdpa_kernel(SDPBackend.MATH):
            result = ctx.attend(*operands)
        sources = [x for x, w in zip(operands, wanted, strict=True) if w]
        found = iter(torch.autograd.grad(result, sources, gradient, create_graph=True))
        return None, None, *[next(found) if w else None for w in wanted]
