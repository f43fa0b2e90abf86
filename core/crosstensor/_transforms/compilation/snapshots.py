"""What an object holds, so that `jit` can tell when it has changed.

A graph has the attributes of an object built in, as they were when it was traced. So each call
checks the object again, down to its numbers, strings and tensors. The walk does not enter what has
no state that a function could read as data: functions, classes, modules, and the machinery of the
standard library, of a framework and of crosstensor.

For a backend that follows closures, the walk then goes on through the variables that the user's
functions and classes read, and through what those hold.

A generator of random numbers counts by its identity alone. Its state matters only to a function
that draws from it, and so changes it, and such a function is not compiled.
"""

from __future__ import annotations

import dataclasses
import enum
import hashlib
import operator
import pickle
import random
import sys
from collections import OrderedDict, deque
from collections.abc import Hashable, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import chain
from types import MemberDescriptorType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from crosstensor._base.errors import UnsupportedError
from crosstensor._base.identity import ByIdentity, are_identical
from crosstensor._base.typing import HostArray, Tensor
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.owners import adapter_of, find_adapter
from crosstensor._runtime.wrappers import Bookkeeping, Wrapper
from crosstensor._transforms.compilation.authors import home_of
from crosstensor._transforms.compilation.variables import CODE, UNSET, Variable, reached_from

_EXACT = frozenset([type(None), bool, int, str, bytes])
"""The classes whose equal values cannot be told apart."""

MUTABLE_COLLECTIONS = (list, deque, set, bytearray)
CONTAINERS = (dict, tuple, *MUTABLE_COLLECTIONS)
_PLAIN_CONTAINERS = frozenset([*CONTAINERS, OrderedDict])
_ALWAYS_ENTERED = frozenset([*CONTAINERS, MethodType])


class Closure(NamedTuple):
    """Where the search for the variables that a function reads begins, and what it leaves out."""

    functions: Sequence[object]
    """The compiled function, and then those among its arguments."""
    logs: Sequence[object]


class Snapshot:
    """All that some objects hold now.

    Args:
        roots: The objects.
        compiler: The backend whose graph is to hold them.
        earlier: A snapshot whose walk is taken over, if that would find the same again.
        closure: The functions whose variables count too, if any do.

    Attributes:
        outline: A value that is equal for objects that differ in their tensors alone, if at all.
        tensors: Those tensors, in the order of the walk.
        objects: The objects and containers, in the same order.
        generators: The generators of random numbers among them.
        variables: The variables that the functions read.
    """

    def __init__(
        self,
        roots: Sequence[object],
        compiler: Adapter,
        earlier: Snapshot | None = None,
        closure: Closure | None = None,
    ) -> None:
        self.roots = roots
        self._compiler = compiler
        self._closure = closure
        self._walk: _ObjectWalk
        if earlier is not None and earlier._would_walk_alike(roots):
            self._walk = earlier._walk
        else:
            self._walk = _ObjectWalk(roots, compiler.transforms.opaque_classes, closure)
        self.variables = self._walk.variables
        self.outline = self._walk.outline
        self.tensors = self._walk.tensors
        self.objects = self._walk.objects
        self.generators = self._walk.generators

    def _would_walk_alike(self, roots: Sequence[object]) -> bool:
        links = self._walk.links
        return are_identical(roots, self.roots) and (links is None or links.are_intact())

    @cached_property
    def fingerprints(self) -> list[Hashable]:
        """For each tensor its identity, or a digest of its values if those can change in place."""
        compared = {id(x) for x in self._compared}
        return [_digest(x) if id(x) in compared else ByIdentity(x) for x in self.tensors]

    @cached_property
    def _compared(self) -> list[Tensor]:
        """The tensors whose values a graph has built in, and which may change in place."""
        given = self.tensors[: self._walk.given_count]
        closed_over = self.tensors[self._walk.given_count :]
        arrays = [x for x in closed_over if isinstance(x, np.ndarray)]
        if self._compiler.transforms.follows_closures:
            given = [x for x in given if find_adapter(x) is not self._compiler]
        return [x for x in [*given, *arrays] if _is_mutable(x)]

    @property
    def is_empty(self) -> bool:
        return self._walk.links is None

    def is_current(self) -> bool:
        """Tell quickly whether the objects hold the very same things, with the same values."""
        links = self._walk.links
        if links is not None and not links.are_intact():
            return False
        return not self._compared or self._retaken().fingerprints == self.fingerprints

    def _retaken(self) -> Snapshot:
        now = Snapshot(self.roots, self._compiler, self, self._closure)
        if are_identical(now.tensors, self.tensors):
            # While Paddle builds a graph, all its tensors count as traced, and so as immutable.
            now._compared = self._compared
        return now

    @cached_property
    def _generator_states(self) -> list[bytes]:
        return [pickle.dumps(x.__getstate__()) for x in self.generators]

    def read_now(self) -> None:
        """Read what is otherwise read at its first use, before a function can change it."""
        _ = self.fingerprints, self._generator_states

    def has_changed(self) -> bool:
        """Tell whether the objects hold anything else by now."""
        now = self._retaken()
        if now.outline != self.outline or now.fingerprints != self.fingerprints:
            return True
        return now._generator_states != self._generator_states

    def identity(self) -> Hashable:
        """Return what is equal for snapshots of the very same objects, whatever they hold."""
        objects = [x.__self__ if isinstance(x, MethodType) else x for x in self.roots]
        return tuple([ByIdentity(x) for x in objects])

    def mutable_memory(self) -> list[HostArray]:
        """Return a view of each tensor that can be written in place, where the host has one."""
        views = [_view(x) for x in self._compared]
        return [view for view in views if view is not None]


class _ObjectWalk:
    """One pass over some objects, and over all that they hold."""

    def __init__(
        self, roots: Sequence[object], opaque: tuple[type, ...], closure: Closure | None
    ) -> None:
        self.variables: list[Variable] = []
        self.tensors: list[Tensor] = []
        self.objects: list[Any] = []
        self.generators: list[Any] = []
        self._opaque = opaque
        self._indices: dict[int, int] = {}
        self._outline: list[object] = []
        self._code: list[object] = []
        """The functions and classes that have been met, and not yet followed."""
        self._closure: Closure | None = None
        """The closure, once the walk has gone on to it."""
        self._visit_all([x for root in roots for x in self._enter(root)])
        self.given_count = len(self.tensors)
        """How many of the tensors the objects hold. The others are closed over."""
        if closure is not None:
            self._closure = closure
            self._visit_all(list(closure.functions))
            self._follow_code(home_of(closure.functions[0]))
        self.outline = tuple(self._outline)
        has_links = self.objects or self.variables
        self.links = _Links(self.objects, self.variables) if has_links else None

    def _visit_all(self, waiting: list[Any]) -> None:
        while waiting:  # No recursion, as a chain of objects may be of any length.
            waiting += self._visit(waiting.pop())

    def _follow_code(self, home: str | None) -> None:
        followed = set()
        while self._code:
            code = self._code.pop()
            if id(code) not in followed:
                followed.add(id(code))
                variables, held = reached_from(code, home)
                self.variables += variables
                self._visit_all([*held, *[variable.read() for variable in variables]])

    def _visit(self, x: Any) -> Sequence[Any]:
        """Add one thing to the outline, and return what it holds."""
        cls: Any = type(x)
        if cls in _EXACT:
            self._outline += cls, x
        elif issubclass(cls, (float, complex, np.generic)):
            self._outline += cls, repr(x)  # 0.0 equals -0.0, and NaN not even itself.
        elif self._is_log(x):
            self._outline.append(ByIdentity(x))
        elif cls in _ALWAYS_ENTERED:
            return self._enter(x)
        elif _counts_as_tensor(x):
            self._outline.append(cls)
            self.tensors.append(x)
        elif self._is_value(x):
            self._outline += cls, x
        elif _is_generator(cls) or (_has_data(cls) and not isinstance(x, self._opaque)):
            return self._enter(x)
        else:
            self._outline.append(ByIdentity(x))
            if issubclass(cls, CODE):
                self._code.append(x)
            elif "__wrapped__" in getattr(x, "__dict__", ()):
                self._code.append(x.__wrapped__)
        return ()

    def _is_log(self, x: Any) -> bool:
        """Tell whether something that is closed over is a log."""
        if type(x) not in CONTAINERS or self._closure is None:
            return False
        return any([x is log for log in self._closure.logs])

    def _is_value(self, x: object) -> bool:
        """Tell whether an object's own equality serves."""
        cls: Any = type(x)
        if cls.__eq__ is object.__eq__ or issubclass(cls, (Wrapper, *CONTAINERS)):
            return False
        return not dataclasses.is_dataclass(cls) and is_hashable(x)

    def _enter(self, x: Any) -> Sequence[Any]:
        """Add an object or a container to the outline, and return what it holds."""
        if id(x) in self._indices:  # It has been met before.
            self._outline.append(self._indices[id(x)])
            return ()
        self._indices[id(x)] = len(self.objects)
        self.objects.append(x)
        cls: Any = type(x)
        if cls is MethodType:
            return [x.__func__, x.__self__]
        self._code.append(cls)
        if issubclass(cls, Wrapper):
            with suppress(UnsupportedError):  # It matters only if the function reads the Array.
                x._value()  # The first read after a write changes what an Array holds.
        if _is_generator(cls):
            self.generators.append(getattr(x, "bit_generator", x))
        if isinstance(x, Wrapper):
            x._settle()
        attributes = getattr(x, "__dict__", {})
        held = [*attributes.values(), *[read_slot(slot, x) for slot in slots_of(x)]]
        if isinstance(x, Wrapper):
            held = [each for each in held if not isinstance(each, Bookkeeping)]
            if x._root is not x:  # A write to the root changes the view, at its next read.
                self.objects.append(x._root)
        self._outline += cls, tuple(attributes)
        if isinstance(x, dict):
            self._outline.append(tuple(x))
            held += x.values()
        elif isinstance(x, (set, bytearray)):
            self._outline.append(tuple(x))
        elif isinstance(x, CONTAINERS):
            self._outline.append(len(x))
            held += x
        elif not held or cls.__new__ is not object.__new__:
            self._outline.append(ByIdentity(x))  # It is a marker, or may have state outside Python.
        return held


class _Links:
    """What some objects refer to directly.

    While that stays the same, another walk would find the very same things. To check it is many
    times as quick as that walk.
    """

    def __init__(self, objects: Sequence[Any], variables: Sequence[Variable]) -> None:
        self._readers = [variable.read for variable in variables]
        self._values = [read() for read in self._readers]
        self._has_objects = len(objects) > 0
        # Most of what a torch module holds is empty dicts, for which one test is enough.
        plain = [x for x in objects if type(x) in _PLAIN_CONTAINERS]
        self._empty = [x for x in plain if not x] + [vars(x) for x in plain if _has_no_names(x)]
        self._objects = [x for x in objects if type(x) not in _PLAIN_CONTAINERS]
        others = [x for x in objects if type(x) not in _PLAIN_CONTAINERS or x]
        self._holders = [x for x in self._objects if hasattr(x, "__dict__")]
        self._holders += [x for x in plain if getattr(x, "__dict__", None)]
        self._dicts = [x for x in others if isinstance(x, dict)]
        self._collections = [x for x in others if isinstance(x, MUTABLE_COLLECTIONS)]
        self._slots = [(slot, x) for x in objects for slot in slots_of(x)]
        self._lengths, self._targets = self._current()

    def _current(self) -> tuple[list[int], list[object]]:
        dicts = [*map(vars, self._holders), *self._dicts]
        containers = [*dicts, *self._collections]
        targets = [
            *map(type, self._objects),
            *chain.from_iterable(containers),
            *chain.from_iterable([each.values() for each in dicts]),
            *[read_slot(slot, x) for slot, x in self._slots],
        ]
        return list(map(len, containers)), targets

    def are_intact(self) -> bool:
        if not all(map(operator.is_, map(operator.call, self._readers), self._values)):
            return False
        if not self._has_objects:
            return True
        if any(self._empty):
            return False
        lengths, targets = self._current()
        return lengths == self._lengths and are_identical(targets, self._targets)


def _has_no_names(x: object) -> bool:
    """Tell whether an object could have attributes of its own, and has none."""
    return getattr(x, "__dict__", None) == {}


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
    """Tell whether the instances of a class hold state that a function could read as data."""
    if issubclass(cls, (Wrapper, *CONTAINERS)):
        return True
    if issubclass(cls, (type, ModuleType, enum.Enum)) or hasattr(cls, "__get__"):
        return False
    package = cls.__module__.partition(".")[0]
    if package in sys.stdlib_module_names:
        return cls.__hash__ is None  # As a namespace is, and unlike a logger or a queue.
    return package != "crosstensor"


def slots_of(x: object) -> list[MemberDescriptorType]:
    cls: Any = type(x)
    return _declared_slots(cls)


@lru_cache(1024)
def _declared_slots(cls: type) -> list[MemberDescriptorType]:
    declaring = [base for base in cls.__mro__ if "__slots__" in vars(base)]
    members = [member for base in declaring for member in vars(base).values()]
    return [member for member in members if isinstance(member, MemberDescriptorType)]


def read_slot(slot: MemberDescriptorType, x: object) -> object:
    try:
        return slot.__get__(x)
    except AttributeError:
        return UNSET


def _counts_as_tensor(x: object) -> bool:
    """SciPy's sparse arrays do not, as they are objects that hold NumPy arrays."""
    owner = find_adapter(x)
    return owner is not None and not (owner.exchange.is_host and owner.is_sparse(x))


def _is_mutable(x: Tensor) -> bool:
    owner = adapter_of(x)
    if owner.is_sparse(x) or owner.tracing.is_traced(x):
        return False
    return owner.exchange.sharing != "immutable"


def _view(x: Tensor) -> HostArray | None:
    return x if isinstance(x, np.ndarray) else adapter_of(x).exchange.view(x)


def _digest(x: Tensor) -> Hashable:
    values: HostArray = x if isinstance(x, np.ndarray) else adapter_of(x).to_numpy(x)
    return values.shape, values.dtype, hashlib.sha256(values.tobytes()).digest()
