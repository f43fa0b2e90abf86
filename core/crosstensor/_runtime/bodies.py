"""Telling a write to an Array that a transformed function closes over from a write to its own.

A loop, a branch or `vmap` may run its function once for a graph, or again for a dtype, so such a
write would be made too often or too seldom. Each Array is therefore stamped with the number of
transforms that were running when it was made. One with a lower stamp comes from outside.

The stamp counts the transforms of all threads, which is quick to read. That can only make it too
high, so another thread never causes a write to be refused.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any

from crosstensor._base.compilers import is_interpreted
from crosstensor._base.errors import UnsupportedError
from crosstensor._runtime.scope import depend_on

RUNNING: list[None] = []
"""An entry for each transform that is running, in any thread."""


class _Stack(threading.local):
    def __init__(self) -> None:
        self.names: tuple[str, ...] = ()


_stack = _Stack()


def counted(name: str, function: Callable[[], Any]) -> Any:
    """Call a function as the work of a transform, to which all earlier Arrays are outer ones."""
    before = _stack.names
    _stack.names = (*before, name)
    RUNNING.append(None)
    try:
        return function()
    finally:
        RUNNING.pop()
        _stack.names = before


def check_write(root: object, stamp: int) -> None:
    """Prepare for a write to an Array, or raise if a loop or a branch around it is in the way."""
    if is_interpreted():  # That compiler follows each write itself.
        return
    crossed = _stack.names[stamp:]
    for name in reversed(crossed):
        if name != "jit":
            raise UnsupportedError(
                f"the function of xt.{name} writes to an Array from outside, but need not run "
                "once for each step or example; pass the Array in and return it, or work on a "
                ".copy()"
            )
    if crossed:  # A graph would write only once, so `jit` sees the change and does without one.
        depend_on(root)
