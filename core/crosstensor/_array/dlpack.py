"""Handing an Array to another library by DLPack.

A tensor on the host leaves as a NumPy array, and one on a GPU by its framework's own export.
"""

from __future__ import annotations

import ctypes
from typing import Any

import numpy as np

from crosstensor._array.values import check_may_leave, read
from crosstensor._base.dtypes import bfloat16
from crosstensor._base.typing import Tensor
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.owners import adapter_of

_HOST = 1, 0  # DLPack's name for the CPU.
_BFLOAT = 4  # Its code for the kind of bfloat16.


def device(x: Tensor) -> tuple[int, int]:
    """Serve as `__dlpack_device__`."""
    adapter = adapter_of(x)
    if _is_on_host(adapter, x) or not adapter.exchange.has_dlpack:
        return _HOST
    return adapter.exchange.to_dlpack(x).__dlpack_device__()


def exported(x: Tensor, options: dict[str, Any]) -> Any:
    """Serve as `__dlpack__`. The options are those that were given, as an old NumPy takes none."""
    adapter = adapter_of(x)
    check_may_leave(x, "DLPack")
    own = tuple(device(x))
    wanted = tuple(options.get("dl_device", own))
    if wanted == _HOST:
        return _from_host(adapter, x, options)
    if wanted != own:
        raise BufferError(
            f"this Array lies on {adapter.device(x)}, and cannot be exported to DLPack's device "
            f"{wanted}; move it there first with xt.to"
        )
    return _from_gpu(adapter, x, options)


def _is_on_host(adapter: Adapter, x: Tensor) -> bool:
    return adapter.device(x).startswith("cpu")


def _from_gpu(adapter: Adapter, x: Tensor, options: dict[str, Any]) -> Any:
    exchange = adapter.exchange
    copy = options.get("copy")
    is_packed = exchange.is_packed(x)
    if copy is False and not is_packed:
        raise _needs_copy("its memory is not in C order, or not aligned")
    if copy or not is_packed:
        x = exchange.copy(x)
    return exchange.to_dlpack(x).__dlpack__(stream=options.get("stream"))


def _from_host(adapter: Adapter, x: Tensor, options: dict[str, Any]) -> Any:
    must_share = options.get("copy") is False
    if must_share and not _is_on_host(adapter, x):
        raise _needs_copy(f"it has to come from {adapter.device(x)} to the host")
    values = read(x)
    can_lend = values.flags.writeable and adapter.exchange.sharing == "mutable"
    if not (can_lend or must_share):
        values = values.copy()
    if adapter.dtype(x) is not bfloat16:
        return values.__dlpack__(**options)
    # NumPy exports only its own dtypes. So the bits leave as integers, under another label.
    capsule = values.view(np.uint16).__dlpack__(**options)
    _described_in(capsule).dtype_code = _BFLOAT
    return capsule


def _needs_copy(reason: str) -> BufferError:
    return BufferError(f"this Array cannot be exported with copy=False, as {reason}; allow a copy")


class _Description(ctypes.Structure):
    """The first fields of DLPack's `DLTensor`."""

    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device", ctypes.c_int32 * 2),
        ("ndim", ctypes.c_int32),
        ("dtype_code", ctypes.c_uint8),
    )


class _Versioned(ctypes.Structure):
    """DLPack's `DLManagedTensorVersioned`. Before version 1, the description came first."""

    _fields_ = (
        ("version", ctypes.c_uint32 * 2),
        ("manager", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
        ("description", _Description),
    )


def _described_in(capsule: object) -> _Description:
    """Return the description inside a capsule that nobody has consumed, to be changed in place."""
    name_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)
    address_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    name = name_of(("PyCapsule_GetName", ctypes.pythonapi))(capsule)
    address = address_of(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, name)
    if name == b"dltensor":
        return _Description.from_address(address)
    description: _Description = _Versioned.from_address(address).description
    return description
