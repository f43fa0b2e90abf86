"""Which transforms are running a function in this thread, and what they must know of it."""

import threading
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from crosstensor._base.compilers import is_interpreted

SETTINGS: list[Callable[[], Hashable]] = []
"""Readers of the library's modes and settings. `jit` compiles anew when one gives another value."""


class _Scope(threading.local):
    def __init__(self) -> None:
        self.names: tuple[str, ...] = ()
        self.note: Callable[[object], None] | None = None
        self.guests: Sequence[Any] = ()


_scope = _Scope()


def enclosing() -> tuple[str, ...]:
    """Return "vjp", "vmap", "jit" or "loop" for each transform around the caller."""
    return _scope.names


def inside(name: str, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call a function on behalf of a transform."""
    before = _scope.names
    _scope.names = (*before, name)
    try:
        return function(*args, **kwargs)
    finally:
        _scope.names = before


def depend_on(x: object) -> None:
    """Say that the caller reads one of the library's objects, such as a parameter of a block.

    A function that `jit` is tracing is then compiled anew when the object has changed.
    """
    if not is_interpreted() and _scope.note is not None:
        _scope.note(x)


def noting_state(
    note: Callable[[object], None], function: Callable[..., Any], /, *args: Any
) -> Any:
    """Call a function, and hand to `note` each object that it depends on."""
    before = _scope.note
    _scope.note = note
    try:
        return function(*args)
    finally:
        _scope.note = before


def came_as_numpy(x: object) -> bool:
    """Tell whether a tensor is what `jit` has made of a NumPy array among its arguments."""
    return any([x is guest for guest in _scope.guests])


def with_guests(guests: Sequence[Any], function: Callable[..., Any], /, *args: Any) -> Any:
    """Call a function, for which some tensors came as NumPy arrays."""
    before = _scope.guests
    _scope.guests = (*before, *guests)
    try:
        return function(*args)
    finally:
        _scope.guests = before
