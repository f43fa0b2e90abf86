"""Putting objects back as they were before a function was traced.

A function that assigns to an object while it is traced leaves a tensor without values there, or
counts a call that has not happened. `jit` undoes that, and then runs the plain function.
"""

from collections import OrderedDict
from typing import Any

from crosstensor._base.identity import are_identical
from crosstensor._transforms.compilation.snapshots import (
    CONTAINERS,
    MUTABLE_COLLECTIONS,
    Snapshot,
    read_slot,
    slots_of,
)
from crosstensor._transforms.compilation.variables import UNSET


class Backup:
    """A copy of all that a snapshot has found: attributes, entries, generators and memory."""

    def __init__(self, snapshot: Snapshot) -> None:
        snapshot.read_now()
        self.snapshot = snapshot
        self._objects = [_ShallowCopy(x) for x in snapshot.objects]
        self._generators = [(x, x.__getstate__()) for x in snapshot.generators]
        self._memory = [(view, view.copy()) for view in snapshot.mutable_memory()]
        self._variables = [(variable, variable.read()) for variable in snapshot.variables]

    def grown_lists(self) -> list[tuple[list[Any], list[Any]]]:
        """Return each list in a variable that has only been appended to, with its new entries."""
        lists = {id(value) for _, value in self._variables if type(value) is list}
        grown = [(x.original, x.appended()) for x in self._objects if id(x.original) in lists]
        return [(x, entries) for x, entries in grown if entries]

    def restore(self) -> None:
        for variable, value in self._variables:
            if variable.read() is not value:
                variable.write(value)
        for copy in self._objects:
            copy.restore()
        for generator, state in self._generators:
            generator.__setstate__(state)
        for view, values in self._memory:
            if view.flags.writeable:
                view[...] = values


class _ShallowCopy:
    """An object's attributes, its slots, and what it holds as a container."""

    def __init__(self, x: Any) -> None:
        self.original = x
        self._attributes = dict(getattr(x, "__dict__", {}))
        self._slots = [(slot, read_slot(slot, x)) for slot in slots_of(x)]
        self._keys = list(x) if isinstance(x, dict) else []
        self._entries = _mutable_entries(x)

    def appended(self) -> list[Any]:
        """Return what has been appended to a list, if that is all that has happened to it."""
        count = len(self._entries)
        return self.original[count:] if are_identical(self.original[:count], self._entries) else []

    def restore(self) -> None:
        """Undo what has changed, and touch nothing else."""
        now = _ShallowCopy(self.original)
        if not are_identical([*now._keys, *now._entries], [*self._keys, *self._entries]):
            self._restore_entries()
        has_same_names = list(now._attributes) == list(self._attributes)
        has_same_values = are_identical([*now._attributes.values()], [*self._attributes.values()])
        if not (has_same_names and has_same_values):
            vars(self.original).clear()
            vars(self.original).update(self._attributes)
        self._restore_slots()

    def _restore_entries(self) -> None:
        x = self.original
        if not issubclass(type(x), CONTAINERS):  # It is a proxy, as around a tf.Module's dicts.
            x = x.__wrapped__
        # A subclass's own methods may do more, such as register or refuse each entry.
        cls: Any = next(base for base in (OrderedDict, *CONTAINERS) if isinstance(x, base))
        cls.clear(x)
        if isinstance(x, dict):
            for key, entry in zip(self._keys, self._entries, strict=True):
                cls.__setitem__(x, key, entry)
        elif isinstance(x, set):
            cls.update(x, self._entries)
        else:
            cls.extend(x, self._entries)

    def _restore_slots(self) -> None:
        x = self.original
        for slot, before in self._slots:
            if read_slot(slot, x) is before:
                continue
            if before is UNSET:
                slot.__delete__(x)
            else:
                slot.__set__(x, before)


def _mutable_entries(x: object) -> list[Any]:
    if isinstance(x, dict):
        return list(x.values())
    return list(x) if isinstance(x, MUTABLE_COLLECTIONS) else []
