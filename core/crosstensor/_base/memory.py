"""Host memory: copies that every framework can take over, and sizes that none can."""

import math
import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from crosstensor._base.typing import HostArray

ALIGNMENT = 64
"""JAX copies a buffer that does not start at a multiple of this, and TensorFlow aborts on it."""

_PAGE = 4096
_CPU = 1
_CUDA = 2
_ROCM = 10
"""DLPack's codes for the kinds of device."""


def address(array: HostArray) -> int:
    """Return where the first element of an array lies."""
    return array.ctypes.data


def is_packed(array: HostArray) -> bool:
    """Tell whether an array has the one layout that every framework can share."""
    return array.flags.c_contiguous and array.size > 0 and address(array) % ALIGNMENT == 0


def is_writable_in_place(array: HostArray) -> bool:
    """Tell whether a framework with strided, mutable tensors can share an array's memory."""
    flags = array.flags
    if not (flags.aligned and flags.writeable):
        return False
    # A complex kernel may load whole elements, which NumPy aligns only by their parts.
    whole = array.dtype.kind != "c" or address(array) % array.itemsize == 0
    for step in array.strides:
        if step <= 0 or step % array.itemsize:
            return False
    return whole


def aligned_empty(
    shape: Sequence[int], dtype: np.dtype[Any], period: int = ALIGNMENT, start: int = 0
) -> HostArray:
    """Allocate an array whose address lies a multiple of `period` from `start`."""
    block = np.empty(math.prod(shape) * dtype.itemsize + period, np.uint8)
    return np.ndarray(shape, dtype, block, (start - address(block)) % period)


def private_copy(array: HostArray, dtype: np.dtype[Any] | None = None) -> HostArray:
    """Copy an array, and cast it if asked, into new memory that is aligned and in C order."""
    dtype = array.dtype if dtype is None else dtype
    size = array.size * dtype.itemsize
    period = ALIGNMENT
    start = 0
    if size >= 2**20:
        # A copy runs at a third of its speed if it writes a little further into each page than it
        # reads, as the processor then takes the loads to depend on the stores.
        period = _PAGE
        start = address(array) // ALIGNMENT * ALIGNMENT
    copy = aligned_empty(array.shape, dtype, period, start)
    copy[...] = array
    return copy


class _Alias:
    """Presents an array's memory as writable, and keeps it alive."""

    def __init__(self, array: HostArray) -> None:
        self.array = array
        self.__array_interface__ = array.__array_interface__ | {"data": (address(array), False)}


def unlocked(array: HostArray) -> HostArray:
    """Return a writable view. NumPy exports no other by DLPack, even to those who never write."""
    return array if array.flags.writeable else np.asarray(_Alias(array))


class Exported:
    """A DLPack capsule whose memory is ready, with the methods by which importers ask for one."""

    def __init__(self, capsule: object, device: str, *, is_rocm: bool = False) -> None:
        kind, _, index = device.partition(":")
        gpu_code = _ROCM if is_rocm else _CUDA
        code = _CPU if kind == "cpu" else gpu_code
        self._capsule = capsule
        self._device = (code, int(index or 0))

    def __dlpack__(self, **options: object) -> Any:
        return self._capsule

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._device


class ExportedIn:
    """A tensor that exports itself inside a `with` block, in which its GPU is current."""

    def __init__(self, x: Any, block: Callable[[], AbstractContextManager[Any]]) -> None:
        self._x = x
        self._block = block

    def __dlpack__(self, **options: object) -> Any:
        with self._block():
            return self._x.__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._x.__dlpack_device__()


def check_fits(shape: Sequence[int], itemsize: int) -> None:
    """Raise MemoryError for a dense tensor that is larger than the machine's memory."""
    needed = math.prod(shape) * itemsize
    if needed < 2**30 or not hasattr(os, "sysconf"):
        return
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    if needed > installed:
        raise MemoryError(
            f"a dense tensor of shape {tuple(shape)} takes {needed // 2**30:,} GiB "
            f"({needed:,} bytes), and this machine has {installed / 2**30:,.1f} GiB; "
            "keep it sparse, or take a part of it"
        )
