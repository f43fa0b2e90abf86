"""torch.nn.Module."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor

from crosstensor import ConversionError
from crosstensor.capabilities import Export, Models
from crosstensor_adapters.torch.modes import is_distributed

_LINEAR_LAYERS = (
    torch.nn.Linear,
    torch.nn.Conv1d,
    torch.nn.Conv2d,
    torch.nn.Conv3d,
    torch.nn.ConvTranspose1d,
    torch.nn.ConvTranspose2d,
    torch.nn.ConvTranspose3d,
)
_WEIGHTS = ("weight", "weight_v", "weight_orig")  # Weight and spectral norms rename it.


class TorchModels(Models):
    layout = "torch"

    def linear_weights(self, model: torch.nn.Module) -> list[str]:
        layers = model.named_modules(remove_duplicate=False)
        paths = [path for path, layer in layers if isinstance(layer, _LINEAR_LAYERS)]
        return [f"{path}.{part}".removeprefix(".") for path in paths for part in _WEIGHTS]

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
        if gradient is not None:
            gradient = gradient.to(value.device, value.dtype)
        _set(variable, value, gradient)

    def restorer(self, variable: Tensor) -> Callable[[], None]:
        gradient = variable.grad if variable.is_leaf else None
        return partial(_set, variable, variable.detach(), gradient)

    def assign(self, variable: Tensor, value: Tensor) -> None:
        with torch.no_grad():
            variable.copy_(value)

    def refresh(self, model: torch.nn.Module) -> None:
        for module in model.modules():
            if isinstance(module, torch.nn.RNNBase):
                module.flatten_parameters()

    def export(
        self,
        model: torch.nn.Module,
        call: Callable[[Any, Sequence[Any]], Sequence[Any]],
        example: Sequence[Any],
        free: Sequence[Mapping[int, Any]],
    ) -> Export:
        from crosstensor_adapters.torch.exporting import export  # It registers an operator.

        return export(model, call, example, free)


def _set(variable: Tensor, value: Tensor, gradient: Tensor | None) -> None:
    if variable.is_meta == value.is_meta and not is_distributed(variable):
        variable.data = value
    else:  # `data` cannot change between real memory and none, nor reach a shard.
        is_parameter = isinstance(variable, torch.nn.Parameter)
        new = torch.nn.Parameter(value, variable.requires_grad) if is_parameter else value
        torch.utils.swap_tensors(variable, new)  # type: ignore[no-untyped-call]
    if gradient is not None:
        variable.grad = gradient
