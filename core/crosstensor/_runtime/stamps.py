"""Telling a write to an Array that a transformed function closes over from a write to its own.

A loop, a branch or `vmap` may run its function once for a graph, or again for a dtype, so such a
write would be made too often or too seldom. Each of them therefore opens a level, and each Array
is stamped with the number of levels that were open when it was made. An Array whose stamp is
below the present number comes from outside.

A stamp counts the levels of all threads, which is quick to read. That can only make it too high,
so another thread never causes a write to be refused.
"""

from collections.abc import Callable
from typing import Any

from crosstensor._base.compilers import is_interpreted
from crosstensor._base.errors import UnsupportedError
from crosstensor._base.threads import PerThread
from crosstensor._runtime.scope import depend_on

RUNNING: list[None] = []
"""An entry for each level that is open, in any thread. Its length is a new Array's stamp."""

_levels: PerThread[tuple[str, ...]] = PerThread(())
"""The name of the transform that opened each level of this thread, with the outermost first."""


def in_new_level(name: str, function: Callable[[], Any]) -> Any:
    """Call a function as the work of a transform, to which all earlier Arrays are outer ones."""
    RUNNING.append(None)
    try:
        return _levels.call_with((*_levels.value, name), function)
    finally:
        RUNNING.pop()


def check_write(root: object, stamp: int) -> None:
    """Prepare for a write to an Array, or raise if a loop or a branch around it is in the way."""
    if is_interpreted():  # That compiler follows each write itself.
        return
    opened_since = _levels.value[stamp:]
    for name in reversed(opened_since):
        if name != "jit":
            raise UnsupportedError(
                f"the function of xt.{name} writes to an Array from outside, but need not run "
                "once for each step or example; pass the Array in and return it, or work on a "
                ".copy()"
            )
    if opened_since:
        # A graph would write only once. So `jit` is shown the change, and does without a graph.
        depend_on(root)
