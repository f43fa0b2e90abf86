"""Keras layers and models, whose variables cannot change dtype."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import keras

import crosstensor as xt
from crosstensor.capabilities import Models, Tensor

_LINEAR_LAYERS = (
    keras.layers.Dense,
    keras.layers.Conv1D,
    keras.layers.Conv2D,
    keras.layers.Conv3D,
    keras.layers.Conv1DTranspose,
    keras.layers.Conv2DTranspose,
    keras.layers.Conv3DTranspose,
)


def _layers(model: Any) -> list[Any]:
    """List a layer and all those within it. Keras has a public way for models alone."""
    return list(model._flatten_layers())


class KerasModels(Models):
    in_place = False
    layout = "keras"

    def linear_weights(self, model: Any) -> list[str]:
        layers = [layer for layer in _layers(model) if isinstance(layer, _LINEAR_LAYERS)]
        own = {id(variable) for layer in layers for variable in layer.weights}
        named = self.variables(model).items()
        return [name for name, x in named if id(x) in own and x.name == "kernel"]

    def variables(self, model: Any) -> dict[str, Any]:
        named: dict[str, Any] = {}
        for variable in model.weights:
            # A path starts with the model's own name only if it was built from within.
            path = variable.path.removeprefix(f"{model.name}/").replace("/", ".")
            name = path
            count = 0
            while name in named:
                count += 1
                name = f"{path}_{count}"
            named[name] = variable
        return named

    def read(self, variable: Any) -> Tensor:
        return keras.ops.copy(keras.ops.stop_gradient(variable))

    def replace(self, variable: Any, value: Tensor) -> None:
        variable.assign(value)

    def rebuilt(self, model: Any, dtype: xt.DType | None, device: str | None) -> Any:
        config = keras.saving.serialize_keras_object(model)
        config.pop("compile_config", None)
        policy = dtype.name if dtype is not None and dtype.kind == "float" else None
        if policy is not None:
            config = _retyped(config, policy)
        classes = {type(layer).__name__: type(layer) for layer in _layers(model)}
        with _on_device(device), _default_policy(policy):
            try:
                # The configuration is of a model that is already running here, so it is trusted.
                new = keras.saving.deserialize_keras_object(config, classes, safe_mode=False)
            except (TypeError, ValueError) as error:
                raise xt.ConversionError(
                    f"cannot rebuild this {type(model).__name__}; give it a get_config that works"
                ) from error
            if [v.shape for v in new.weights] != [v.shape for v in model.weights]:
                raise xt.ConversionError(
                    f"a rebuilt {type(model).__name__} has other weights; give it a build method"
                )
            for old, variable in zip(model.weights, new.weights, strict=True):
                variable.assign(keras.ops.cast(self.read(old), variable.dtype))
                variable.trainable = old.trainable
        return new


def _on_device(device: str | None) -> Any:
    """Return a `with` block in which variables are made on a device, if one is given."""
    if device is None:
        return nullcontext()
    return keras.device(device if ":" in device else f"{device}:0")


@contextmanager
def _default_policy(name: str | None) -> Iterator[None]:
    """Set, for this thread, the dtype of the layers that a model makes in its own code."""
    before = keras.config.dtype_policy()
    keras.config.set_dtype_policy(name or before)
    try:
        yield
    finally:
        keras.config.set_dtype_policy(before)


def _retyped(config: Any, name: str) -> Any:
    """Return a configuration in which every floating dtype, and every policy, is `name`."""
    if isinstance(config, (list, tuple)):
        return type(config)(_retyped(item, name) for item in config)
    if not isinstance(config, dict):
        return config
    return {
        key: name if key == "dtype" and _is_floating(value) else _retyped(value, name)
        for key, value in config.items()
    }


def _is_floating(dtype: Any) -> bool:
    name = dtype.get("config", {}).get("name") if isinstance(dtype, dict) else dtype
    return isinstance(name, str) and name.removeprefix("mixed_").startswith(("float", "bfloat"))
