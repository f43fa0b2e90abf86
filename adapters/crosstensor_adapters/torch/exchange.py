"""Sharing memory with PyTorch."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

import crosstensor as xt
from crosstensor.capabilities import Exchange, HostArray
from crosstensor.capabilities.memory import ALIGNMENT, ExportedIn, is_writable_in_place
from crosstensor_adapters.torch.inventory import is_faking, native_device
from crosstensor_adapters.torch.uploads import upload, upload_aside


def as_array(x: torch.Tensor) -> HostArray:
    # Unlike DLPack, Tensor.numpy locks the storage's size, so resize_ cannot free it under us.
    if x.dtype is torch.bfloat16:
        return x.detach().view(torch.int16).numpy().view(xt.bfloat16.dtype)
    if x.requires_grad:
        x = x.detach()
    return x.numpy()


def as_tensor(array: HostArray) -> torch.Tensor:
    if array.dtype.kind == "V":  # bfloat16 crosses as its bits.
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    # torch knows only one of the two C types that NumPy has for some integers.
    if array.dtype.char in "qQ":
        array = array.view(array.dtype.str)
    return torch.from_numpy(array)


class TorchExchange(Exchange):
    sharing = "mutable"
    has_dlpack = True

    def view(self, x: torch.Tensor) -> HostArray | None:
        if torch.compiler.is_dynamo_compiling():
            return None
        try:
            return as_array(x)
        except (RuntimeError, TypeError):  # Off the CPU, lazily negated, or with no storage.
            return None

    def wrap(self, array: HostArray) -> torch.Tensor | None:
        return as_tensor(array) if is_writable_in_place(array) else None

    def load_all(self, arrays: Sequence[HostArray], device: str) -> list[torch.Tensor]:
        if not device.startswith("gpu") or is_faking():
            return super().load_all(arrays, device)
        return upload(arrays, torch.device(str(native_device(device))))

    def send(self, array: HostArray, device: str) -> Callable[[], torch.Tensor]:
        if not device.startswith("gpu"):
            return super().send(array, device)
        return upload_aside(array, torch.device(str(native_device(device))))

    def copy(self, x: torch.Tensor) -> torch.Tensor:
        if x.is_mkldnn:  # It has no memory format to choose.
            return x.clone()
        return x.clone(memory_format=torch.contiguous_format)

    def is_packed(self, x: torch.Tensor) -> bool:
        is_lazy = x.is_conj() or x.is_neg()  # Its memory then holds other values.
        return not is_lazy and x.is_contiguous() and x.data_ptr() % ALIGNMENT == 0

    def to_dlpack(self, x: torch.Tensor) -> Any:
        if not x.is_cuda:
            return x.detach()
        # An export makes the importer's stream wait for torch's, and needs the GPU to be current.
        return ExportedIn(x.detach(), lambda: torch.cuda.device(x.device))

    def from_dlpack(self, exported: Any, wait: Callable[[], None]) -> torch.Tensor:
        return torch.from_dlpack(exported)  # type: ignore[attr-defined]

    def wait(self, x: torch.Tensor) -> None:
        if x.is_cuda:
            torch.cuda.current_stream(x.device).synchronize()
