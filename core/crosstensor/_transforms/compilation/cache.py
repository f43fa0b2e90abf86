"""Where the traces of one function are kept.

A call finds its trace in three steps, each of which narrows the last:

1. Its key, which holds the structure, shapes, dtypes and constants, leads to a `Family`.
2. The numbers that are no inputs, and the outline of its objects, lead to a `Shelf`.
3. Each trace on the shelf is asked whether it serves the call: whether the objects hold the same
   tensors, and the comparisons of the other numbers come out the same.

The first two steps are look-ups. The third cannot be, as each trace has comparisons of its own.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

from crosstensor._transforms.compilation.calls import CompiledCall
from crosstensor._transforms.compilation.snapshots import Snapshot
from crosstensor._transforms.compilation.traces import Trace

_EntryT = TypeVar("_EntryT")

_MOST_KEPT = 128
"""How many entries a table has at most, and how many traces a shelf."""

_MOST_RETRACES = 3
"""How often objects that change get a new trace at once.

After that they get one only when two calls in a row see the same contents.
"""


def table_of(make: Callable[[], _EntryT]) -> Callable[..., _EntryT]:
    """Return a look-up that makes an entry for each new key, and drops the least recently used."""
    return lru_cache(_MOST_KEPT)(lambda *key: make())


class Family:
    """What has been learnt from the calls with one key.

    Attributes:
        fixed: The places of the numbers whose values the function needs. It gets those as they
            are, and is traced for each value. The other numbers are inputs.
        changes: How many calls in a row have changed an object.
        snapshot: That of the last call's objects, which spares the next call a walk through them.
    """

    def __init__(self) -> None:
        self.fixed: frozenset[int] = frozenset()
        self.changes = 0
        self.snapshot: Snapshot | None = None


class Reading:
    """What a compiler that reads Python has made of the calls that differ only in lengths.

    Attributes:
        is_hopeless: Whether it has given up, or the backend has none.
        variants: How many traces such calls have needed.
    """

    def __init__(self) -> None:
        self.compiled: Callable[..., Any] | None = None
        self.is_hopeless = False
        self.variants = 0


class Shelf:
    """The traces for calls that agree in the first two steps, with the newest in front."""

    def __init__(self) -> None:
        self._traces: list[Trace] = []
        self.obstacle: Exception | None = None
        """Why such calls work only without a trace, if that has been found."""

    def find(self, call: CompiledCall, snapshot: Snapshot) -> Trace | None:
        for trace in self._traces:
            if trace.serves(call, snapshot) and not trace.is_stale():
                return trace
        return None

    def keep(self, trace: Trace) -> None:
        """Add a trace if it is new. Those that are out of date go, as they may hold old weights."""
        if trace in self._traces:
            return
        current = [old for old in self._traces if not (old.is_stale() or trace.outdates(old))]
        self._traces = [trace, *current][:_MOST_KEPT]


class History:
    """How often the same objects have needed a new trace.

    A trainer that counts its steps has changed before every call, and to compile for each call is
    slower than not to compile at all.
    """

    def __init__(self) -> None:
        self._retraces = 0
        self._last_contents: object = None

    def is_worth_a_trace(self, snapshot: Snapshot) -> bool:
        """Note a call that no trace serves, and tell whether to make one for it."""
        contents = (snapshot.outline, snapshot.fingerprints)
        if contents == self._last_contents:  # The objects have come to rest.
            return True
        self._last_contents = contents
        self._retraces += 1
        return self._retraces <= _MOST_RETRACES
