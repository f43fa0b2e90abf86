"""The standard's constants, and its way to ask what a backend has."""

import math
from collections.abc import Callable
from typing import Any, Final

from crosstensor._base.dtypes import DTYPES, DType
from crosstensor._base.typing import DeviceLike
from crosstensor._functions.data_types import isdtype
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.selection import selected_adapter
from crosstensor._transfer.targets import read_device

__array_api_version__: Final = "2025.12"

e: Final = math.e
inf: Final = math.inf
nan: Final = math.nan
pi: Final = math.pi
newaxis: Final = None


class Info:
    """What one backend has. Its dtypes and devices are the framework's own."""

    def __init__(self, adapter: Adapter) -> None:
        self._inventory = adapter.inventory
        self._functions = adapter.functions
        self._dtype: Callable[[DType], Any] = adapter.inventory.native_dtype
        self._device: Callable[[str], Any] = adapter.inventory.native_device

    def capabilities(self) -> dict[str, Any]:
        """Say what holds outside compiled code. Boolean indexing is that of `getitem`."""
        return {
            "boolean indexing": True,
            "data-dependent shapes": True,
            "max dimensions": self._inventory.max_rank,
        }

    def default_device(self) -> Any:
        """Return the device on which tensors are created."""
        return self._device(self._inventory.default_device())

    def devices(self) -> tuple[Any, ...]:
        """List the devices that are there."""
        return tuple(self._device(name) for name in self._inventory.devices())

    def default_dtypes(self, *, device: DeviceLike = None) -> dict[str, Any]:
        """Return the dtype that each kind of Python number becomes, and that of indices."""
        inventory = self._check(device)
        defaults = {
            "real floating": inventory.default_float(),
            "integral": inventory.default_int(),
            "indexing": self._functions.index_dtype(),
        }
        if inventory.holds(DTYPES["complex64"]):
            defaults["complex floating"] = inventory.default("complex")
        return {kind: self._dtype(dtype) for kind, dtype in defaults.items()}

    def dtypes(
        self, *, device: DeviceLike = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, Any]:
        """Return the dtypes by name. The standard has no 16-bit floats, so they are left out."""
        inventory = self._check(device)
        return {
            name: self._dtype(dtype)
            for name, dtype in DTYPES.items()
            if inventory.holds(dtype)
            and not name.endswith("float16")
            and (kind is None or isdtype(dtype, kind))
        }

    def _check(self, device: DeviceLike) -> Any:
        wanted = read_device(device)
        if wanted is not None:
            self._inventory.find_device(wanted)
        return self._inventory


def __array_namespace_info__() -> Info:  # noqa: N807 (the standard's name)
    """Return the capabilities, devices and dtypes of the selected backend.

    >>> xt.__array_namespace_info__().default_dtypes()["real floating"]
    dtype('float64')
    """
    return Info(selected_adapter())
