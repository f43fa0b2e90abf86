"""Noticing that a function works in memory that all its calls share, without returning it.

Such memory is a tensor or an open file that the function holds: in its closure, its module, or the
object whose method it is. These are sampled before one call, and again after it.
"""

import gc
import io
import threading
from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from crosstensor._base.typing import HostArray
from crosstensor._batching.reuse import Sightings, is_buffer, sightings_in
from crosstensor._runtime.owners import find_adapter

_MOST_OBJECTS = 2000
_MOST_LEVELS = 6
_MOST_BUFFERS = 64
_LONGEST_CONTAINER = 1000
_CLOSED = (ModuleType, type, CodeType, threading.local, str, bytes, int, float)
# Readers of a zip archive take turns at its file, and an epoch writes to its own batches.
_SAFE_CLASSES = (
    "zipfile",
    "crosstensor._batching",
    "crosstensor.types.Batches",
    "crosstensor.types.SizedBatches",
)


class Scratch:
    """The memory that a function holds, as it was at one moment."""

    def __init__(self, fn: Callable[[Any], Any]) -> None:
        self.buffers: Sightings = {}
        self._positions: list[tuple[io.IOBase, int | None]] = []
        for x in islice(_held_by(fn), _MOST_BUFFERS):
            if isinstance(x, io.IOBase):
                self._positions.append((x, _position_in(x)))
            elif not isinstance(x, np.ndarray) or _is_working_memory(x):
                self.buffers.update(sightings_in(x))

    def has_changed(self) -> bool:
        if any([_position_in(file) != position for file, position in self._positions]):
            return True
        return any([sighting.has_changed() for sighting in self.buffers.values()])


def _held_by(fn: Callable[[Any], Any]) -> Iterator[Any]:
    """Yield the tensors and files that a function leads to, the nearest first."""
    waiting: deque[tuple[Any, int]] = deque([(fn, 0)])
    known = {id(fn)}
    while waiting:
        x, level = waiting.popleft()
        cls = type(x)  # `isinstance` would wake a proxy.
        is_tensor_class = hasattr(cls, "__dlpack__") or hasattr(cls, "__array__")
        if issubclass(cls, (bytearray, io.IOBase)):
            yield x
        elif is_tensor_class and find_adapter(x) is not None:
            if is_buffer(x):
                yield x
        elif level < _MOST_LEVELS and _is_worth_opening(x):
            for child in _children_of(x, level):
                is_new = id(child) not in known and not issubclass(type(child), _CLOSED)
                if is_new and len(known) < _MOST_OBJECTS:
                    known.add(id(child))
                    waiting.append((child, level + 1))


def _children_of(x: Any, level: int) -> list[Any]:
    children = gc.get_referents(x)
    if level <= 1:  # This may be the object whose method is called, so its class counts too.
        for cls in type(x).__mro__:
            if cls.__module__ != "builtins":
                children += vars(cls).values()
    return children


def _is_worth_opening(x: Any) -> bool:
    if type(x) in (list, tuple, dict, set):
        return len(x) <= _LONGEST_CONTAINER
    full_name = f"{type(x).__module__}.{type(x).__name__}"
    return not full_name.startswith(_SAFE_CLASSES)


def _is_working_memory(x: HostArray) -> bool:
    return x.flags.writeable and not isinstance(x, np.memmap)


def _position_in(file: io.IOBase) -> int | None:
    try:
        # Of a file that is only written to, such as a log, no call reads anything back.
        return file.tell() if file.readable() and file.seekable() else None
    except (OSError, ValueError):  # It is closed, or is a text file inside a loop.
        return None
