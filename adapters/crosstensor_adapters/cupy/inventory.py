"""CuPy's dtypes and devices. It has no CPU."""

from collections.abc import Callable
from functools import cache
from typing import Any

import cupy as cp
import numpy as np

from crosstensor.capabilities import Inventory


@cache
def _gpu_count() -> int:
    try:
        return cp.cuda.runtime.getDeviceCount()
    except cp.cuda.runtime.CUDARuntimeError:  # There is no GPU, or no driver.
        return 0


def native_device(name: str | None) -> cp.cuda.Device:
    return cp.cuda.Device(None if name is None else int(name.partition(":")[2]))


def on_operands_device(function: Callable[..., Any]) -> Callable[..., Any]:
    """Run a function on the GPU of its first array. CuPy itself would take the current one."""
    if _gpu_count() == 1:
        return function

    def call(*args: Any) -> Any:
        for arg in args:
            first = arg[0] if isinstance(arg, (list, tuple)) and arg else arg
            if isinstance(first, cp.ndarray):
                with first.device:
                    return function(*args)
        return function(*args)

    return call


class CuPyInventory(Inventory):
    native_device = device_scope = staticmethod(native_device)

    def missing_dtypes(self) -> tuple[str, ...]:
        return () if np.lib.NumpyVersion(np.__version__) >= "2.1.2" else ("bfloat16",)

    def devices(self) -> list[str]:
        return [f"gpu:{i}" for i in range(_gpu_count())]

    def default_device(self) -> str:
        return f"gpu:{cp.cuda.runtime.getDevice()}"

    home = default_device

    def device_name(self, device: object) -> str | None:
        return f"gpu:{device.id}" if isinstance(device, cp.cuda.Device) else None

    def version(self) -> str:
        return str(cp.__version__)
