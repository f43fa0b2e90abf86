"""paddle.nn.Layer."""

from typing import Any

import paddle
from paddle import Tensor, nn

from crosstensor.capabilities import Models

_BATCH_NORMS = (nn.BatchNorm, nn.BatchNorm1D, nn.BatchNorm2D, nn.BatchNorm3D, nn.SyncBatchNorm)
_LINEAR_LAYERS = (
    nn.Linear,
    nn.Conv1D,
    nn.Conv2D,
    nn.Conv3D,
    nn.Conv1DTranspose,
    nn.Conv2DTranspose,
    nn.Conv3DTranspose,
)
_WEIGHTS = ("weight", "weight_v", "weight_orig")  # Weight and spectral norms rename it.


class PaddleModels(Models):
    layout = "paddle"

    def linear_weights(self, model: nn.Layer) -> list[str]:
        layers = model.named_sublayers(include_self=True, remove_duplicate=False)
        paths = [path for path, layer in layers if isinstance(layer, _LINEAR_LAYERS)]
        return [f"{path}.{part}".removeprefix(".") for path in paths for part in _WEIGHTS]

    def owns(self, x: object) -> bool:
        return isinstance(x, nn.Layer)

    def variables(self, model: nn.Layer) -> dict[str, Any]:
        # The state dict names a tied weight each time, but leaves out buffers that are not saved.
        return dict(model.state_dict(use_hook=False)) | dict(model.named_buffers())

    def read(self, variable: Tensor) -> Tensor:
        # `detach` would follow a later `replace`, as it shares the holder and not only the memory.
        with paddle.no_grad():
            return variable.reshape(variable.shape).detach() if variable.size else variable.clone()

    def replace(self, variable: Tensor, value: Tensor) -> None:
        gradient = variable.grad
        variable.data = value
        if gradient is not None and not gradient.is_selected_rows():
            gradient.data = gradient.to(value.place, value.dtype)

    def assign(self, variable: Tensor, value: Tensor) -> None:
        with paddle.no_grad():
            variable.copy_(value, True)

    def full_precision(self, model: nn.Layer) -> list[Tensor]:
        layers = model.sublayers(include_self=True)
        norms = [layer for layer in layers if isinstance(layer, _BATCH_NORMS)]
        return [parameter for layer in norms for parameter in layer.parameters()]
