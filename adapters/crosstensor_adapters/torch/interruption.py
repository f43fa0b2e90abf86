"""An operator that stops a compiled graph when a check of values has failed.

torch's own assertions are compiled into its kernels, where a failure can end the process, or leave
a GPU unusable. This one stays a call of Python between two kernels.
"""

from typing import Any

import torch
from torch import Tensor

_NAME = "crosstensor::interrupt_if"


def _interrupt_if(is_wrong: Tensor) -> None:
    if is_wrong.item():
        raise ValueError("a check of values has failed; run the function uncompiled to see which")


def _of_batch(info: Any, in_dims: tuple[int | None], is_wrong: Tensor) -> tuple[None, None]:
    interrupt_if(is_wrong.any())
    return None, None


torch.library.define(_NAME, "(Tensor is_wrong) -> ()")
torch.library.impl(_NAME, "default", _interrupt_if)
torch.library.register_fake(_NAME, lambda is_wrong: None)
torch.library.register_vmap(_NAME, _of_batch)

interrupt_if = torch.ops.crosstensor.interrupt_if.default
torch.fx.has_side_effect(interrupt_if)  # It has no result, so it would be dropped as dead code.
