"""What an object holds, so that `jit` can tell when it has changed.

A graph has the attributes of an object built in, as they were when it was traced. So each call
checks the object again, down to its numbers, strings and tensors. The walk does not enter what has
no state that a function could read as data: functions, classes, modules, and the machinery of the
standard library, of a framework and of crosstensor.

A generator of random numbers counts by its identity alone. Its state matters only to a function
that draws from it, and so changes it, and such a function is not compiled.
"""

from __future__ import annotations

import dataclasses
import enum
import hashlib
import pickle
import random
import sys
from collections import OrderedDict, deque
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from types import MemberDescriptorType, MethodType, ModuleType
from typing import Any

import numpy as np

from crosstensor._base.identity import ByIdentity, are_identical
from crosstensor._base.typing import HostArray, Tensor
from crosstensor._runtime.owners import adapter_of, find_adapter
from crosstensor._runtime.wrappers import Wrapper

_EXACT = frozenset([type(None), bool, int, str, bytes])
_CONTAINERS = (dict, list, tuple, deque, set, bytearray)
_ALWAYS_ENTERED = frozenset([*_CONTAINERS, MethodType])
_UNSET = object()


def is_hashable(x: object) -> bool:
    try:
        hash(x)
    except (TypeError, ValueError):  # The second is a memoryview's.
        return False
    return True


def is_plain_object(x: object) -> bool:
    """Tell whether `x` has attributes of its own, and no better equality than its identity."""
    cls: Any = type(x)
    if isinstance(x, MethodType):
        return is_plain_object(x.__self__)
    if _is_generator(cls):
        return True
    return cls.__eq__ is object.__eq__ and _has_data(cls) and find_adapter(x) is None


@lru_cache(1024)
def _is_generator(cls: type) -> bool:
    """Tell whether a class draws random numbers from a state that no attribute shows."""
    generators = (random.Random, np.random.RandomState, np.random.Generator)
    return issubclass(cls, generators) and not issubclass(cls, random.SystemRandom)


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


def _slots(x: object) -> list[MemberDescriptorType]:
    cls: Any = type(x)
    return _declared_slots(cls)


@lru_cache(1024)
def _declared_slots(cls: type) -> list[MemberDescriptorType]:
    declaring = [base for base in cls.__mro__ if "__slots__" in vars(base)]
    members = [member for base in declaring for member in vars(base).values()]
    return [member for member in members if isinstance(member, MemberDescriptorType)]


def _read(slot: MemberDescriptorType, x: object) -> object:
    try:
        return slot.__get__(x)
    except AttributeError:
        return _UNSET


class _Walk:
    """One pass over some objects, and over all that they hold."""

    def __init__(self, roots: Sequence[object], opaque: tuple[type, ...]) -> None:
        self.tensors: list[Tensor] = []
        self.objects: list[Any] = []
        self.generators: list[Any] = []
        self._opaque = opaque
        self._places: dict[int, int] = {}
        self._form: list[object] = []
        waiting = [x for root in roots for x in self._entered(root)]
        while waiting:  # No recursion, as a chain of objects may be of any length.
            waiting += self._visited(waiting.pop())
        self.form = tuple(self._form)
        self._links = _Links(self.objects) if self.objects else None

    def is_current(self) -> bool:
        """Tell whether another walk would find the very same things."""
        return self._links is None or self._links.are_intact()

    def _visited(self, x: Any) -> Sequence[Any]:
        """Add one thing to the form, and return what it holds."""
        cls: Any = type(x)
        if cls in _EXACT:
            self._form += cls, x
        elif issubclass(cls, (float, complex, np.generic)):
            self._form += cls, repr(x)  # 0.0 equals -0.0, and NaN not even itself.
        elif cls in _ALWAYS_ENTERED:
            return self._entered(x)
        elif (owner := find_adapter(x)) and not (owner.exchange.is_host and owner.is_sparse(x)):
            self._form.append(cls)
            self.tensors.append(x)
        elif self._is_value(x):
            self._form += cls, x
        elif _is_generator(cls) or (_has_data(cls) and not isinstance(x, self._opaque)):
            return self._entered(x)
        else:
            self._form.append(ByIdentity(x))
        return ()

    def _is_value(self, x: object) -> bool:
        """Tell whether an object's own equality serves."""
        cls: Any = type(x)
        if cls.__eq__ is object.__eq__ or issubclass(cls, (Wrapper, *_CONTAINERS)):
            return False
        return not dataclasses.is_dataclass(cls) and is_hashable(x)

    def _entered(self, x: Any) -> Sequence[Any]:
        """Add an object or a container to the form, and return what it holds."""
        if id(x) in self._places:
            self._form.append(self._places[id(x)])
            return ()
        self._places[id(x)] = len(self.objects)
        self.objects.append(x)
        cls: Any = type(x)
        if cls is MethodType:
            self._form.append(x.__func__)
            return [x.__self__]
        if _is_generator(cls):
            self.generators.append(getattr(x, "bit_generator", x))
        attributes = getattr(x, "__dict__", {})
        held = [*attributes.values(), *[_read(slot, x) for slot in _slots(x)]]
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
            self._form.append(ByIdentity(x))  # It is a marker, or may have state outside Python.
        return held


class _Links:
    """What some objects refer to directly. To check that is many times as quick as a walk."""

    def __init__(self, objects: Sequence[Any]) -> None:
        self._objects = objects
        self._holders = [x for x in objects if hasattr(x, "__dict__")]
        self._dicts = [x for x in objects if isinstance(x, dict)]
        self._others = [x for x in objects if isinstance(x, (list, deque, set, bytearray))]
        self._slots = [(slot, x) for x in objects for slot in _slots(x)]
        self._lengths, self._targets = self._current()

    def _current(self) -> tuple[list[int], list[object]]:
        dicts = [*map(vars, self._holders), *self._dicts]
        containers = [*dicts, *self._others]
        targets = [
            *map(type, self._objects),
            *chain.from_iterable(containers),
            *chain.from_iterable([each.values() for each in dicts]),
            *[_read(slot, x) for slot, x in self._slots],
        ]
        return list(map(len, containers)), targets

    def are_intact(self) -> bool:
        lengths, targets = self._current()
        return lengths == self._lengths and are_identical(targets, self._targets)


class Snapshot:
    """All that some objects hold now.

    Args:
        roots: The objects.
        opaque: The classes whose instances are not entered.
        earlier: A snapshot whose walk is taken over, if that would find the same again.

    Attributes:
        form: Equal for objects that differ in their tensors alone, if at all.
        tensors: Those tensors, in the order of the walk.
        objects: The objects and containers, in the same order.
    """

    def __init__(
        self, roots: Sequence[object], opaque: tuple[type, ...], earlier: Snapshot | None = None
    ) -> None:
        self.roots = roots
        self._opaque = opaque
        self._walk: _Walk
        if (
            earlier is not None
            and are_identical(roots, earlier.roots)
            and earlier._walk.is_current()
        ):
            self._walk = earlier._walk
        else:
            self._walk = _Walk(roots, opaque)
        self.form = self._walk.form
        self.tensors = self._walk.tensors
        self.objects = self._walk.objects
        self._generators = self._walk.generators

    @cached_property
    def marks(self) -> list[Hashable]:
        """For each tensor, what tells it from others: its identity, or values that can change."""
        return [_digest(x) if _is_mutable(x) else ByIdentity(x) for x in self.tensors]

    def identity(self) -> Hashable:
        """Return what is equal for snapshots of the very same objects, whatever they hold."""
        objects = [x.__self__ if isinstance(x, MethodType) else x for x in self.roots]
        return tuple([ByIdentity(x) for x in objects])

    @cached_property
    def _generator_states(self) -> list[bytes]:
        return [pickle.dumps(x.__getstate__()) for x in self._generators]

    def again(self) -> Snapshot:
        """Return a new snapshot of the same objects."""
        return Snapshot(self.roots, self._opaque, self)

    def equals(self, other: Snapshot) -> bool:
        if self.form != other.form or self.marks != other.marks:
            return False
        return self._generator_states == other._generator_states

    def backup(self) -> Callable[[], None]:
        """Copy the objects as they are now, and return the function that puts them back."""
        _ = self.marks, self._generator_states  # Both are read now, before anything can change.
        saved = [_Saved(x) for x in self.objects]
        states = [x.__getstate__() for x in self._generators]
        views = [_memory(x) for x in self.tensors if _is_mutable(x)]
        memory = [(view, view.copy()) for view in views if view is not None]

        def restore() -> None:
            for each in saved:
                each.put_back()
            for generator, state in zip(self._generators, states, strict=True):
                generator.__setstate__(state)
            for view, values in memory:
                if view.flags.writeable:
                    view[...] = values

        return restore


def _is_mutable(x: Tensor) -> bool:
    owner = adapter_of(x)
    is_plain = not (owner.is_sparse(x) or owner.tracing.is_traced(x))
    return is_plain and owner.exchange.sharing != "immutable"


def _memory(x: Tensor) -> HostArray | None:
    return x if isinstance(x, np.ndarray) else adapter_of(x).exchange.view(x)


def _digest(x: Tensor) -> Hashable:
    values: HostArray = x if isinstance(x, np.ndarray) else adapter_of(x).to_numpy(x)
    return values.shape, values.dtype, hashlib.sha256(values.tobytes()).digest()


class _Saved:
    """A shallow copy of an object's attributes, its slots, and what it holds as a container."""

    def __init__(self, x: Any) -> None:
        self._x = x
        self._attributes = dict(getattr(x, "__dict__", {}))
        self._slots = [_read(slot, x) for slot in _slots(x)]
        self._keys = list(x) if isinstance(x, dict) else []
        self._entries = _entries(x)

    def put_back(self) -> None:
        """Undo what has changed, and touch nothing else."""
        x = self._x
        now = _Saved(x)
        if not are_identical([*now._keys, *now._entries], [*self._keys, *self._entries]):
            self._refill()
        has_same_names = list(now._attributes) == list(self._attributes)
        has_same_values = are_identical([*now._attributes.values()], [*self._attributes.values()])
        if not (has_same_names and has_same_values):
            vars(x).clear()
            vars(x).update(self._attributes)
        for slot, before in zip(_slots(x), self._slots, strict=True):
            if _read(slot, x) is before:
                continue
            if before is _UNSET:
                slot.__delete__(x)
            else:
                slot.__set__(x, before)

    def _refill(self) -> None:
        x = self._x
        if not issubclass(type(x), _CONTAINERS):  # TensorFlow puts a module's dicts in proxies.
            x = x.__wrapped__
        # A subclass's own methods may do more, as Keras's do, which register or refuse each entry.
        cls: Any = next(base for base in (OrderedDict, *_CONTAINERS) if isinstance(x, base))
        cls.clear(x)
        if isinstance(x, dict):
            for key, entry in zip(self._keys, self._entries, strict=True):
                cls.__setitem__(x, key, entry)
        elif isinstance(x, set):
            cls.update(x, self._entries)
        else:
            cls.extend(x, self._entries)


def _entries(x: object) -> list[Any]:
    """Return what a container holds, if it can be changed."""
    if isinstance(x, dict):
        return list(x.values())
    return list(x) if isinstance(x, (list, deque, set, bytearray)) else []
