"""TensorFlow's dtypes and devices."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache

import tensorflow as tf

import crosstensor as xt
from crosstensor.capabilities import Inventory, device_name
from crosstensor.capabilities.dtypes import DTYPES

NEUTRAL = {tf.as_dtype(name): dtype for name, dtype in DTYPES.items()}

neutral_device = cache(device_name)


@cache
def _devices() -> tuple[str, ...]:
    # Listing logical devices freezes TensorFlow's configuration, so it waits for a second one.
    first, *others = tf.config.get_visible_devices()
    if not others and len(tf.config.get_logical_device_configuration(first) or ()) < 2:
        return ("cpu",)
    names = [device_name(device.name) for device in tf.config.list_logical_devices()]
    return tuple(name for name in names if name is not None)


def _usual_device() -> str:
    """Name the device on which an op runs if no scope is open."""
    return "gpu:0" if "gpu:0" in _devices() else "cpu"


def _default_device() -> str:
    usual = _usual_device()
    if len(_devices()) == 1:
        return usual
    return neutral_device(tf.identity(0.0).device) or usual  # Only an op shows an open scope.


def on(device: str | None) -> AbstractContextManager[object]:
    """Return a context in which ops run on a device, or where TensorFlow puts them for None."""
    return nullcontext() if device is None or device == _default_device() else _scope(device)


def staying_with(x: tf.Tensor) -> AbstractContextManager[object]:
    """Return a context in which ops run on the device of a tensor, unless a scope is open.

    By itself TensorFlow runs an op on its first device, wherever the operands lie.
    """
    if len(_devices()) == 1 or not tf.executing_eagerly() or _default_device() != _usual_device():
        return nullcontext()
    return on(neutral_device(x.device))


def _scope(name: str) -> AbstractContextManager[object]:
    return tf.device("CPU:0" if name == "cpu" else name.upper())


def _is_scoped() -> bool:
    """Tell whether an accelerator's scope is open. Else an eager constant stays on the host."""
    return neutral_device(tf.constant(0.0).device) not in (None, "cpu")


class TensorFlowInventory(Inventory):
    devices = staticmethod(_devices)
    default_device = staticmethod(_default_device)

    device_scope = staticmethod(_scope)

    def home(self) -> str:
        device = _default_device()
        return "cpu" if device == "gpu:0" and not _is_scoped() else device

    def device_beside(self, x: tf.Tensor) -> str:
        return _default_device()  # An op runs there, wherever its operands lie.

    def native_device(self, name: str) -> str:
        with on(name):
            return str(tf.zeros(()).device)

    def missing_dtypes(self) -> tuple[str, ...]:
        return ()

    def native_dtype(self, dtype: xt.DType) -> tf.DType:
        return tf.as_dtype(dtype.name)

    def default_float(self) -> xt.DType:
        return self.lent_float.value or xt.float32

    def default_int(self) -> xt.DType:
        return xt.int32

    def device_name(self, device: object) -> str | None:
        if isinstance(device, tf.DeviceSpec):
            return str(device.to_string())
        if isinstance(device, (tf.config.LogicalDevice, tf.config.PhysicalDevice)):
            return str(device.name.replace("physical_", ""))
        return None

    def version(self) -> str:
        return str(tf.__version__)
