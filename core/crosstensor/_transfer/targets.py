"""Reading what a caller asks for: a backend, a device, a dtype, or another tensor's."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from crosstensor._base import devices, dtypes
from crosstensor._base.compilers import forbids_caches
from crosstensor._base.dtypes import DType
from crosstensor._base.errors import (
    BackendError,
    ConversionError,
    DeviceError,
    suggestion,
    type_name,
)
from crosstensor._base.typing import DeviceLike, DTypeLike, Tensor
from crosstensor._runtime import registry
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.owners import ON_REGISTER, adapter_of, find_adapter, unwrapped

_ERRORS = {"backend": BackendError, "device": DeviceError, "dtype": ConversionError}


class Target(NamedTuple):
    """Where a tensor should be, and as what. None leaves that part to the tensor."""

    adapter: Adapter | None = None
    device: str | None = None
    dtype: DType | None = None

    def for_leaf(self, owner: Adapter, x: Tensor) -> "Target":
        """Return the target of a tensor in a nest or model, where a dtype is for its own kind."""
        if self.dtype is None:
            return self
        kinds = {self.dtype.kind, owner.dtype(x).kind}
        is_own_kind = len(kinds) == 1 or kinds == dtypes.INTEGRAL
        return self if is_own_kind else Target(self.adapter, self.device, None)


def read_targets(
    targets: Sequence[object], backend: str | None, device: DeviceLike, dtype: DTypeLike
) -> Target:
    """Combine the positional targets and the keywords of `xt.to`.

    A part is asked for by name, or implied by a tensor. Only a keyword overrides an implied one.
    """
    is_one_word = len(targets) == 1 and type(targets[0]) is str
    if is_one_word and backend is device is dtype is None and not forbids_caches():
        return _word_as_target(targets[0])
    return _combined(targets, backend, device, dtype)


@lru_cache(256)
def _word_as_target(word: str) -> Target:
    return _combined([word], None, None, None)


ON_REGISTER.append(_word_as_target.cache_clear)


def _combined(
    targets: Sequence[object], backend: str | None, device: DeviceLike, dtype: DTypeLike
) -> Target:
    asked: dict[str, Any] = {}
    implied: dict[str, Any] = {}
    for target in targets:
        if target is None:
            continue
        kind, value = _classify(unwrapped(target))
        parts = _describe(value) if kind == "tensor" else {kind: value}
        for key in parts:
            if key in asked or key in implied:
                raise _given_twice(key)
        if kind == "tensor":
            implied |= parts
        else:
            asked |= parts
    keywords = {
        "backend": None if backend is None else registry.adapter_named(backend),
        "device": read_device(device),
        "dtype": read_dtype(dtype),
    }
    for key, part in keywords.items():
        if part is not None:
            if key in asked:
                raise _given_twice(key)
            asked[key] = part
    merged = {**implied, **asked}
    return Target(merged.get("backend"), merged.get("device"), merged.get("dtype"))


def read_dtype(dtype: DTypeLike) -> DType | None:
    """Return the neutral form of a dtype argument."""
    if dtype is None:
        return None
    if type(dtype) is DType and dtype.kind != "other":
        return dtype
    name = dtype if type(dtype) is str and dtype in dtypes.DTYPES else dtypes.name_of(dtype)
    if name is None:
        raise TypeError(f"{type_name(dtype)} is no dtype; give a name such as 'float32'")
    if name not in dtypes.DTYPES:
        raise ConversionError(
            f"unknown dtype {name[:64]!r}{suggestion(name, dtypes.DTYPES)}; "
            f"use one of: {', '.join(dtypes.DTYPES)}"
        )
    return dtypes.DTYPES[name]


def read_device(device: DeviceLike) -> str | None:
    """Return the neutral form of a device argument."""
    if device is None:
        return None
    name = _device_name(device)
    if name is None:
        given = repr(device[:64]) if isinstance(device, str) else f"of type {type_name(device)}"
        raise DeviceError(f"unknown device {given}; give one such as 'cpu', 'gpu' or 'gpu:1'")
    return name


def _device_name(device: object) -> str | None:
    if isinstance(device, str):
        return devices.neutral_name(device)
    for adapter in registry.adapters_in_use():
        name = adapter.inventory.device_name(device)
        if name is not None:
            return devices.neutral_name(name) or name
    return None


def _classify(target: object) -> tuple[str, Any]:
    if isinstance(target, str):
        return _classify_word(target)
    if dtypes.name_of(target) is not None:
        return "dtype", read_dtype(target)
    if find_adapter(target) is not None:
        return "tensor", target
    device = _device_name(target)
    if device is None:
        raise TypeError(
            f"this {type_name(target)} is no target; give a backend, device, dtype or tensor"
        )
    return "device", device


def _classify_word(word: str) -> tuple[str, Any]:
    if dtypes.name_of(word) in dtypes.DTYPES:
        return "dtype", read_dtype(word)
    if devices.neutral_name(word) is not None:
        return "device", read_device(word)
    if registry.known_name(word) is not None:
        return "backend", registry.adapter_named(word)
    raise _unknown_word(word)


def _unknown_word(word: str) -> Exception:
    """Return an error of the class that suits the name which the word comes nearest to."""
    typed = word.strip().lower()
    meanings = dict.fromkeys(registry.all_names(), "backend")
    meanings |= dict.fromkeys(devices.KINDS, "device")
    meanings |= dict.fromkeys(dtypes.DTYPES, "dtype")
    hint = suggestion(typed, meanings)
    kind = next((kind for name, kind in meanings.items() if repr(name) in hint), "backend")
    return _ERRORS[kind](
        f"{word[:64]!r} is no backend, device or dtype{hint}; "
        "give one such as 'torch', 'gpu:0' or 'float32'"
    )


def _describe(x: Tensor) -> dict[str, Any]:
    adapter = adapter_of(x)
    return {"backend": adapter, "device": adapter.device(x), "dtype": adapter.dtype(x)}


def _given_twice(kind: str) -> Exception:
    return _ERRORS[kind](
        f"the {kind} is given twice; give one, or override a tensor's with {kind}=..."
    )
