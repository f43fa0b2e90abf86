"""Sharing a GPU's memory with CuPy."""

from collections.abc import Callable, Sequence
from typing import Any

import cupy as cp

from crosstensor.capabilities import Exchange, HostArray
from crosstensor.capabilities.memory import ALIGNMENT, ExportedIn
from crosstensor_adapters.cupy.inventory import native_device


def upload(array: HostArray) -> cp.ndarray:
    """Copy an array to the current GPU."""
    if array.ndim:
        return cp.array(array, order="C")
    return cp.array(array.reshape(1)).reshape(())  # CuPy would fill it with 0.0 for -0.0.


class CuPyExchange(Exchange):
    sharing = "mutable"
    has_dlpack = True

    def load_all(self, arrays: Sequence[HostArray], device: str) -> list[cp.ndarray]:
        with native_device(device):
            return list(map(upload, arrays))

    def copy(self, x: cp.ndarray) -> cp.ndarray:
        with x.device:
            return x.copy("C")

    def is_packed(self, x: cp.ndarray) -> bool:
        return bool(x.flags.c_contiguous and x.data.ptr % ALIGNMENT == 0)

    def to_dlpack(self, x: cp.ndarray) -> ExportedIn:
        return ExportedIn(x, lambda: x.device)  # An export waits for the current GPU's stream.

    def from_dlpack(self, exported: Any, wait: Callable[[], None]) -> cp.ndarray:
        wait()
        return cp.from_dlpack(exported)

    def wait(self, x: cp.ndarray) -> None:
        cp.cuda.get_current_stream(x.device.id).synchronize()
