"""What an object holds, so that `jit` can tell when it has changed.

A graph has the attributes of an object built in, as they were when it was traced. So each call
walks the object again, down to its numbers, strings and tensors. The walk does not enter what has
no state that a function could read as data: functions, classes, modules, and the machinery of the
standard library, of a framework and of crosstensor.
"""

from __future__ import annotations

import contextlib
import dataclasses
import enum
import hashlib
import sys
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property, lru_cache
from types import MemberDescriptorType, MethodType, ModuleType
from typing import Any

import numpy as np

from crosstensor._base.typing import HostArray, Tensor
from crosstensor._runtime.owners import adapter_of, find_adapter
from crosstensor._runtime.wrappers import Wrapper

_EXACT = frozenset([type(None), bool, int, str, bytes])
_CONTAINERS = (dict, list, tuple, deque, set, bytearray)
_UNSET = object()


class _Same:
    """Stands for an object in a key, where it equals only that very object."""

    def __init__(self, x: object) -> None:
        self.x = x

    def __hash__(self) -> int:
        return id(self.x)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other.x is self.x


def is_hashable(x: object) -> bool:
    try:
        hash(x)
    except TypeError:
        return False
    return True


def is_plain_object(x: object) -> bool:
    """Tell whether `x` has attributes of its own, and no better equality than its identity."""
    cls = type(x)
    return cls.__eq__ is object.__eq__ and _has_data(cls) and find_adapter(x) is None


@lru_cache(1024)
def _has_data(cls: type) -> bool:
    if issubclass(cls, (Wrapper, *_CONTAINERS)):
        return True
    if issubclass(cls, (type, ModuleType, enum.Enum)) or hasattr(cls, "__get__"):
        return False
    package = cls.__module__.partition(".")[0]
    if package in sys.stdlib_module_names:
        return cls.__hash__ is None  # As a namespace is, and unlike a logger or a queue.
    return package != "crosstensor"


@lru_cache(1024)
def _slots(cls: type) -> list[MemberDescriptorType]:
    declaring = [base for base in cls.__mro__ if "__slots__" in vars(base)]
    members = [member for base in declaring for member in vars(base).values()]
    return [member for member in members if isinstance(member, MemberDescriptorType)]


def _read(slot: MemberDescriptorType, x: object) -> object:
    try:
        return slot.__get__(x)
    except AttributeError:
        return _UNSET


class Snapshot:
    """All that some objects hold now.

    Attributes:
        form: Equal for objects that differ in their tensors alone, if at all.
        tensors: Those tensors, in the order of the walk.
        objects: The objects and containers, in the same order.
    """

    def __init__(self, roots: Sequence[object], opaque: tuple[type, ...]) -> None:
        self.tensors: list[Tensor] = []
        self.objects: list[Any] = []
        self.roots = roots
        self._opaque = opaque
        self._places: dict[int, int] = {}
        self._form: list[Hashable] = []
        waiting = [x for root in roots for x in self._entered(root)]
        while waiting:  # No recursion, as a chain of objects may be of any length.
            waiting += self._visited(waiting.pop())
        self.form = tuple(self._form)

    def _visited(self, x: Any) -> Sequence[Any]:
        """Add one thing to the form, and return what it holds."""
        cls = type(x)
        if cls in _EXACT:
            self._form += cls, x
        elif issubclass(cls, (float, complex, np.generic)):
            self._form += cls, repr(x)  # 0.0 equals -0.0, and NaN not even itself.
        elif cls is MethodType:
            self._form.append(x.__func__)
            return [x.__self__]
        elif (owner := find_adapter(x)) and not (owner.exchange.is_host and owner.is_sparse(x)):
            self._form.append(cls)
            self.tensors.append(x)
        elif self._is_value(x):
            self._form += cls, x
        elif _has_data(cls) and not isinstance(x, self._opaque):
            return self._entered(x)
        else:
            self._form.append(_Same(x))
        return ()

    def _is_value(self, x: object) -> bool:
        """Tell whether an object's own equality serves."""
        cls = type(x)
        if cls.__eq__ is object.__eq__ or issubclass(cls, (Wrapper, *_CONTAINERS)):
            return False
        return not dataclasses.is_dataclass(cls) and is_hashable(x)

    def _entered(self, x: Any) -> Sequence[Any]:
        if id(x) in self._places:
            self._form.append(self._places[id(x)])
            return ()
        self._places[id(x)] = len(self.objects)
        self.objects.append(x)
        cls = type(x)
        attributes = getattr(x, "__dict__", {})
        held = [*attributes.values(), *[_read(slot, x) for slot in _slots(cls)]]
        self._form += cls, tuple(attributes)
        if isinstance(x, dict):
            self._form.append(tuple(x))
            held += x.values()
        elif isinstance(x, (set, bytearray)):
            self._form.append(tuple(x))
        elif isinstance(x, _CONTAINERS):
            self._form.append(len(x))
            held += x
        elif not held or cls.__new__ is not object.__new__:
            self._form.append(_Same(x))  # It is a marker, or may have state outside Python.
        return held

    @cached_property
    def marks(self) -> list[Hashable]:
        """For each tensor, what tells it from others: its identity, or values that can change."""
        return [_digest(x) if _is_mutable(x) else _Same(x) for x in self.tensors]

    def again(self) -> Snapshot:
        """Return a new snapshot of the same objects."""
        return Snapshot(self.roots, self._opaque)

    def equals(self, other: Snapshot) -> bool:
        return self.form == other.form and self.marks == other.marks

    def backup(self) -> Callable[[], None]:
        """Copy the objects as they are now, and return the function that puts them back."""
        _ = self.marks  # Later, the tensors may have changed.
        saved = [_saved(x) for x in self.objects]
        views = [adapter_of(x).exchange.view(x) for x in self.tensors if _is_mutable(x)]
        memory = [(view, view.copy()) for view in views if view is not None]

        def restore() -> None:
            for x, state in zip(self.objects, saved, strict=True):
                _put_back(x, *state)
            for view, values in memory:
                if view.flags.writeable:
                    view[...] = values

        return restore


def _is_mutable(x: Tensor) -> bool:
    owner = adapter_of(x)
    is_plain = not (owner.is_sparse(x) or owner.tracing.is_traced(x))
    return is_plain and owner.exchange.sharing != "immutable"


def _digest(x: Tensor) -> Hashable:
    values: HostArray = x if isinstance(x, np.ndarray) else adapter_of(x).to_numpy(x)
    return values.shape, values.dtype, hashlib.sha256(values.tobytes()).digest()


def _saved(x: Any) -> tuple[dict[str, Any], list[Any], list[Any]]:
    """Copy an object's attributes, its slots, and what it holds as a container."""
    entries = x.items() if isinstance(x, dict) else x if isinstance(x, _CONTAINERS) else ()
    slots = [_read(slot, x) for slot in _slots(type(x))]
    return dict(getattr(x, "__dict__", {})), slots, list(entries)


def _put_back(x: Any, attributes: dict[str, Any], slots: list[Any], entries: list[Any]) -> None:
    if isinstance(x, (dict, set)):
        x.clear()
        x.update(dict(entries) if isinstance(x, dict) else entries)
    elif isinstance(x, (list, deque, bytearray)):
        x.clear()
        x.extend(entries)
    if hasattr(x, "__dict__"):
        vars(x).clear()
        vars(x).update(attributes)
    for slot, value in zip(_slots(type(x)), slots, strict=True):
        if value is not _UNSET:
            slot.__set__(x, value)
        else:
            with contextlib.suppress(AttributeError):
                slot.__delete__(x)
