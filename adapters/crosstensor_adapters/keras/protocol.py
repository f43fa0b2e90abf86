"""What a variable, a symbolic tensor and a model of Keras are."""

from typing import Any

import keras

from crosstensor import Adapter
from crosstensor.capabilities import Dims, Models, Tensor
from crosstensor_adapters.keras.models import KerasModels


def _classes(name: str) -> tuple[type, ...]:
    """Keras 2 lacks these classes, as it uses TensorFlow's own."""
    return (getattr(keras, name),) if hasattr(keras, name) else ()


_SYMBOLIC_CLASSES: Any = _classes("KerasTensor")


class KerasFrontend:
    variable_classes = _classes("Variable")
    layout = "keras"

    def value(self, variable: Any) -> Tensor:
        return variable.value

    def symbolic_shape(self, x: Any) -> Dims | None:
        return x.shape if isinstance(x, _SYMBOLIC_CLASSES) else None

    def model_backend(self, x: object) -> str | None:
        return keras.backend.backend() if isinstance(x, keras.layers.Layer) else None

    def models(self, adapter: Adapter) -> Models:
        return KerasModels(adapter)
