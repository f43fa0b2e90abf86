"""JAX's dtypes, which depend on its x64 setting, and its devices."""

from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import cache
from typing import Any

import jax
import jax.experimental

import crosstensor as xt
from crosstensor.capabilities import Inventory


def has_x64() -> bool:
    return bool(jax.config.jax_enable_x64)  # type: ignore[attr-defined]


def with_x64() -> AbstractContextManager[Any]:
    """Return a `with` block in which this thread has the dtypes of 64 bits."""
    module: Any = jax if hasattr(jax, "enable_x64") else jax.experimental
    return module.enable_x64(True)


def product_precision() -> jax.lax.Precision | None:
    """Ask for all the digits of a dtype, unless the user has chosen. A GPU's default has three."""
    is_chosen = jax.config.jax_default_matmul_precision is not None  # type: ignore[attr-defined]
    return None if is_chosen else jax.lax.Precision.HIGHEST


@cache
def _devices() -> dict[str, Any]:
    platforms = [jax.local_devices()]
    with suppress(RuntimeError):  # JAX_PLATFORMS may leave out the CPU.
        platforms.insert(0, jax.local_devices(backend="cpu"))
    found = {}
    for devices in platforms:
        for index, device in enumerate(devices):
            found[f"{device.platform}:{index}".replace("cpu:0", "cpu")] = device
    return found


@cache
def _neutral_device(device: Any) -> str:
    return next((name for name, known in _devices().items() if known == device), str(device))


def native_device(name: str) -> Any:
    return _devices()[name]


def default_device() -> str:
    chosen = jax.config.jax_default_device  # type: ignore[attr-defined]
    if chosen is None or isinstance(chosen, str):
        chosen = jax.local_devices(backend=chosen)[0]
    return _neutral_device(chosen)


def home() -> str:
    """Name the device of an open scope, or else the CPU if JAX has one."""
    is_scoped = jax.config.jax_default_device is not None  # type: ignore[attr-defined]
    return default_device() if is_scoped or "cpu" not in _devices() else "cpu"


def device_of(x: jax.Array) -> str:
    """Name an array's first device. A tracer has none, and runs where JAX puts it."""
    if isinstance(x, jax.core.Tracer):
        return default_device()
    return min([_neutral_device(device) for device in x.sharding.addressable_devices])


def placement(name: str | None) -> Any:
    """Return a device for a new array, or None for the default, which leaves it free to move."""
    return None if name is None or name == default_device() else native_device(name)


def put(arrays: Any, device: str) -> Any:
    """Hand NumPy arrays to JAX, which keeps their memory where the layout allows."""
    with jax.ensure_compile_time_eval():  # Under jit they stay constants, whose values are known.
        return jax.device_put(arrays, placement(device), may_alias=True)


class JaxInventory(Inventory):
    advice = 'turn on 64-bit dtypes with jax.config.update("jax_enable_x64", True)'

    default_device = staticmethod(default_device)
    native_device = staticmethod(native_device)
    home = staticmethod(home)

    def device_beside(self, x: jax.Array) -> str:
        return default_device()  # An array there is uncommitted, and joins any other.

    def device_scope(self, name: str) -> AbstractContextManager[Any]:
        return jax.default_device(native_device(name))

    def missing_dtypes(self) -> tuple[str, ...]:
        return () if has_x64() else ("int64", "uint64", "float64", "complex128")

    def default_float(self) -> xt.DType:
        if not has_x64():
            return xt.float32
        return self.lent_float.value or xt.float64

    def computing_as(self, other: Inventory, function: Callable[[], Any]) -> Any:
        with with_x64():
            return super().computing_as(other, function)

    def default_int(self) -> xt.DType:
        return xt.int64 if has_x64() else xt.int32

    def devices(self) -> list[str]:
        return list(_devices())

    def device_name(self, device: object) -> str | None:
        return _neutral_device(device) if isinstance(device, jax.Device) else None

    def version(self) -> str:
        return jax.__version__
