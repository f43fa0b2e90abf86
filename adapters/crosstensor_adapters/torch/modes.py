"""Following torch's modes and its distributed tensors."""

import sys
import threading
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

from crosstensor.capabilities import Kernel

# torch's own functions choose the precision of these under autocast, from operands of any.
_AUTOCAST = (
    *("matmul", "einsum", "tensordot", "vecdot", "linear", "scaled_dot_product_attention"),
    *("conv", "conv1d", "conv2d", "conv3d"),
    *("conv_transpose", "conv_transpose1d", "conv_transpose2d", "conv_transpose3d"),
    *("layer_norm", "batch_norm", "group_norm"),
)
# torch's functions of these names keep the dtype, so the products in their derivations must too.
_FULL_PRECISION = (
    *("pinv", "det", "eigh", "eigvalsh", "svd", "svdvals", "matrix_norm"),
    *("cov", "lstsq", "expm", "sqrtm"),
)


_SHOWS_TRANSFORMS = hasattr(torch._C, "_are_functorch_transforms_active")
_SHOWS_FORWARD_MODE = hasattr(forward_ad, "_current_level")
_CAN_ASK = _SHOWS_TRANSFORMS and _SHOWS_FORWARD_MODE

_is_dynamo_compiling = torch.compiler.is_dynamo_compiling
_is_tracing = torch._C._is_tracing
_count_modes = torch._C._len_torch_dispatch_stack
_is_included = torch._C._dispatch_tls_is_dispatch_key_included
_BEFORE_DISPATCH = torch._C.DispatchKey.PreDispatch


class _Recording(threading.local):
    recorder: Any = None
    """The `Recorder` that is running a function for `xt.jit`, if one is."""


recording = _Recording()


def is_transformed() -> bool:
    """Tell whether torch.func or forward mode is at work. There is no public way to ask."""
    if not _CAN_ASK:  # Then every gradient goes through torch.func, and nothing is compiled.
        return True
    return torch._C._are_functorch_transforms_active() or forward_ad._current_level >= 0


def is_recording() -> bool:
    """Tell whether a compiler, a tracer or a mode may be making a graph of what is called.

    The public questions take four times as long, and none of them covers every mode.
    """
    if _is_dynamo_compiling():
        return True
    return _is_tracing() or _count_modes() > 0 or _is_included(_BEFORE_DISPATCH)


def _autocast_on(operands: tuple[Any, ...]) -> str | None:
    """Name the kind of the first operand's device, if autocast is on there."""
    kind = operands[0].device.type
    return kind if kind in ("cpu", "cuda", "xpu") and torch.is_autocast_enabled(kind) else None


def under_autocast(name: str, plan: Kernel, uncast: Kernel | None) -> Kernel:
    """Serve as `in_modes`: have a call follow autocast as torch's function of its name does."""
    if name in _AUTOCAST and uncast is not None:
        return _left_to_autocast(plan, uncast)
    if name in _FULL_PRECISION:
        return _without_autocast(plan)
    return plan


def _left_to_autocast(plan: Kernel, uncast: Kernel) -> Kernel:
    def run(*operands: Any) -> Any:
        if _autocast_on(operands):
            return uncast(*operands)
        return plan(*operands)

    return run


def _without_autocast(plan: Kernel) -> Kernel:
    def run(*operands: Any) -> Any:
        kind = _autocast_on(operands)
        if kind is None:
            return plan(*operands)
        with torch.autocast(kind, enabled=False):
            return plan(*operands)

    return run


def is_distributed(x: Any) -> bool:
    return isinstance(x, getattr(sys.modules.get("torch.distributed.tensor"), "DTensor", ()))


def replicated(new: Tensor, beside: Any) -> Tensor:
    """Beside a distributed tensor, make a constant one too. Every process has made the same."""
    if type(beside) is Tensor or not is_distributed(beside) or is_distributed(new):
        return new
    return type(beside).from_local(new, beside.device_mesh, run_check=False)


def spread_as(new: Tensor, like: Any) -> Tensor:
    """Shard a constant as a distributed tensor of its shape, or else replicate it beside that.

    Each process keeps its part of its own copy, so none has to send anything.
    """
    spread: Any = replicated(new, like)
    if spread is new or new.shape != like.shape or any([p.is_partial() for p in like.placements]):
        return spread
    return spread.redistribute(placements=like.placements)
