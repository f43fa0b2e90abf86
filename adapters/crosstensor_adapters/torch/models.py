"""torch.nn.Module."""

from typing import Any

import torch
from torch import Tensor

from crosstensor import ConversionError
from crosstensor.capabilities import Models


class TorchModels(Models):
    def owns(self, x: object) -> bool:
        return isinstance(x, torch.nn.Module)

    def variables(self, model: torch.nn.Module) -> dict[str, Any]:
        named = dict(model.named_parameters(remove_duplicate=False))
        return named | dict(model.named_buffers(remove_duplicate=False))

    def read(self, variable: Tensor) -> Tensor:
        if torch.nn.parameter.is_lazy(variable):
            raise ConversionError("this model has lazy weights with no values; call it once first")
        return variable.detach()

    def replace(self, variable: Tensor, value: Tensor) -> None:
        gradient = variable.grad if variable.is_leaf else None
        moved = None if gradient is None else gradient.to(value.device, value.dtype)
        if variable.device.type == value.device.type or not (value.is_meta or variable.is_meta):
            variable.data = value
        else:  # `data` cannot change between real and meta memory.
            new = (
                type(variable)(value, variable.requires_grad)
                if isinstance(variable, torch.nn.Parameter)
                else value
            )
            torch.utils.swap_tensors(variable, new)
        if moved is not None:
            variable.grad = moved

    def assign(self, variable: Tensor, value: Tensor) -> None:
        with torch.no_grad():
            variable.copy_(value)
