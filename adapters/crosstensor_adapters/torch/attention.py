"""Second derivatives of attention, which its fused kernels lack.

The fused kernel always gives the result, which then passes through `_ByFormula` unchanged. An
ordinary backward pass goes on into the fused kernel's own. One that is itself being recorded goes
straight to the operands instead, through the plain formula, which has derivatives of any order.
"""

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
        needs_gradient = ctx.needs_input_grad[2:]
        if not torch.is_grad_enabled():
            return None, gradient, *[None] * len(needs_gradient)

        # One tensor may stand in several places. A view for each gives it a gradient of its own.
        operands = list(ctx.saved_tensors)
        places = [place for place, is_needed in enumerate(needs_gradient) if is_needed]
        for place in places:
            operands[place] = operands[place].view_as(operands[place])
        with sdpa_kernel(SDPBackend.MATH):
            result = ctx.attend(*operands)
        sources = [operands[place] for place in places]
        found = torch.autograd.grad(result, sources, gradient, create_graph=True)
        by_place = dict(zip(places, found, strict=True))
        return None, None, *[by_place.get(place) for place in range(len(operands))]
