"""`mxnet.context`: a device of whichever backend is in use."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

import crosstensor as xt
from crosstensor._transfer.targets import read_device
from crosstensor.shims._modes import modes

__all__ = ["Context", "cpu", "cpu_pinned", "current_context", "gpu", "num_gpus"]


class Context:
    """A device. Inside a `with` block, new arrays are made on it."""

    def __init__(self, device_type: str | Context, device_id: int = 0) -> None:
        if isinstance(device_type, Context):
            device_id = device_type.device_id
            device_type = device_type.device_type
        self.device_type: str = device_type
        self.device_id: int = device_id
        self._outer: list[str | None] = []

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Context) and repr(self) == repr(other)

    def __hash__(self) -> int:
        return hash(repr(self))

    def __repr__(self) -> str:
        return f"{self.device_type}({self.device_id})"

    def __enter__(self) -> Self:
        self._outer.append(modes.device)
        modes.device = device_of(self)
        return self

    def __exit__(self, *exception: object) -> None:
        modes.device = self._outer.pop()


def cpu(device_id: int = 0) -> Context:
    """Return the CPU."""
    return Context("cpu", device_id)


def gpu(device_id: int = 0) -> Context:
    """Return a GPU."""
    return Context("gpu", device_id)


cpu_pinned = cpu


def num_gpus() -> int:
    """Count the GPUs of the selected backend."""
    info = xt.__array_namespace_info__()  # type: ignore[attr-defined]
    names = [read_device(device) for device in info.devices()]
    return len([name for name in names if str(name).startswith("gpu")])


def current_context() -> Context:
    """Return the device on which new arrays are made."""
    return context_of(modes.device or xt.Array(xt.zeros(1)).device)


def context_of(device: str) -> Context:
    """Turn one of `xt`'s names for a device into a context."""
    kind, _, number = device.partition(":")
    return Context(kind, int(number or 0))


def device_of(ctx: Any) -> str | None:
    """Turn a `ctx` argument, which may be a list of one, into `xt`'s name for the device."""
    if ctx is None:
        return modes.device
    if isinstance(ctx, Context):
        is_cpu = ctx.device_type.startswith("cpu")
        return "cpu" if is_cpu else f"{ctx.device_type}:{ctx.device_id}"
    if isinstance(ctx, str) or not isinstance(ctx, Sequence):
        return ctx
    devices = {device_of(each) for each in ctx}
    if len(devices) != 1:
        raise xt.UnsupportedError(f"a parameter lives on one device, not on {ctx}; give one ctx")
    return devices.pop()
