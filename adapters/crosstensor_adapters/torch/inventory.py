"""PyTorch's dtypes and devices."""

import torch

from crosstensor import DType
from crosstensor.capabilities import Inventory
from crosstensor.capabilities.dtypes import DTYPES

_NATIVE: dict[str, torch.dtype] = {name: getattr(torch, name) for name in DTYPES}
NEUTRAL = {native: DTYPES[name] for name, native in _NATIVE.items()}


_ACCELERATORS = ("cuda", "xpu", "mps", "npu")
_WITHOUT_DOUBLES = ("mps",) if torch.backends.mps.is_available() else ()


def native_dtype(dtype: DType) -> torch.dtype:
    return _NATIVE[dtype.name]


def native_device(name: str | None) -> str | None:
    return None if name is None else name.replace("gpu", "cuda")


def neutral_device(device: torch.device) -> str:
    kind = "gpu" if device.type == "cuda" else device.type
    if device.index is None or kind == "cpu":
        return kind
    return f"{kind}:{device.index}"


def _accelerators() -> list[str]:
    """Name the kinds of accelerator of which this machine has at least one."""
    built_in = [kind for kind in _ACCELERATORS if hasattr(torch, kind)]
    return [kind for kind in built_in if getattr(torch, kind).device_count()]


def is_faking() -> bool:
    """Tell whether new tensors are fake ones, for which any device will do."""
    return type(torch.empty(0)) is not torch.Tensor


class TorchInventory(Inventory):
    native_dtype = staticmethod(native_dtype)

    def native_device(self, name: str) -> torch.device:
        return torch.device(name.replace("gpu", "cuda"))

    def missing_dtypes(self) -> tuple[str, ...]:
        return ()

    def default_float(self) -> DType:
        return self.lent_float.value or NEUTRAL[torch.get_default_dtype()]

    def devices(self) -> list[str]:
        names = ["cpu"]
        for kind in _accelerators():
            count = getattr(torch, kind).device_count()
            names += [neutral_device(torch.device(kind, index)) for index in range(count)]
        return names

    def current_device(self, kind: str) -> str:
        native = native_device(kind)
        if native not in _accelerators() or native == "mps":
            return kind
        return f"{kind}:{getattr(torch, native).current_device()}"

    def device_scope(self, name: str) -> torch.device:
        return self.native_device(name)

    def devices_without_doubles(self) -> tuple[str, ...]:
        return _WITHOUT_DOUBLES

    def default_device(self) -> str:
        # torch.compile cannot follow torch.get_default_device, and drops this unused tensor.
        return neutral_device(torch.empty(0).device)

    def find_device(self, wanted: str) -> str:
        is_there = wanted in ("cpu", "meta") or (":" in wanted and is_faking())
        return wanted if is_there else super().find_device(wanted)

    def device_name(self, device: object) -> str | None:
        return neutral_device(device) if isinstance(device, torch.device) else None

    def version(self) -> str:
        return str(torch.__version__)
