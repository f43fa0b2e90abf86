"""A tensor that an Array has to itself, and so may write into.

An Array changes no tensor that it was given or has handed out. So its first write makes a copy,
which nobody else has seen. That copy is its buffer, and later writes go into it. The Array gives
the buffer up when its tensor is handed out, or when a gradient or a graph may have kept it. The
next write then copies again.

The native views of a buffer lie in its memory. So a view of the Array writes to its own tensor,
and the root and the other views see that at once.
"""

from __future__ import annotations

import math
import weakref
from collections.abc import Callable
from typing import Any

from crosstensor._base.dtypes import float32, float64
from crosstensor._base.typing import Tensor
from crosstensor._calls.numbers import quick_fitter
from crosstensor._calls.signatures import tensor_class
from crosstensor._runtime.owners import adapter_of
from crosstensor.capabilities import FastPath, Writing

_VIEWS_BEFORE_PRUNING = 64


def writable_path(x: Tensor) -> FastPath | None:
    """Return the fast path of a tensor's class, if a copy of the tensor can be written into."""
    path = tensor_class(adapter_of(x), type(x)).path
    is_writable = path is not None and path.writing is not None and path.writing.is_plain(x)
    return path if is_writable else None


class Buffer:
    """What a root knows of its tensor, for as long as it has that to itself."""

    def __init__(self, tensor: Tensor, path: FastPath) -> None:
        assert path.writing is not None
        dtype = adapter_of(tensor).dtype(tensor)
        self.writing: Writing = path.writing
        self.size = path.size(tensor)
        self.size_of = path.size
        self.has_own_index = path.own_index is not None
        """Whether `x[index] = value` is NumPy's for a basic index, or else raises."""
        self.fitters = {cls: quick_fitter(cls, dtype) for cls in (int, float)}
        """For each class of numbers, the quick way to check one against the dtype, if any."""
        self.updates = path.writing.updates if dtype in (float32, float64) else {}


class LiveViews:
    """The views that have been read since their root's tensor was last replaced.

    A native view keeps all of its source's memory alive. Without this, a loop that writes to an
    Array and keeps one row would keep a copy of the whole for each.
    """

    def __init__(self) -> None:
        self._views: list[Callable[[], Any]] = []
        self._limit = _VIEWS_BEFORE_PRUNING

    def add(self, view: Any) -> None:
        views = self._views
        views.append(weakref.ref(view))
        if len(views) > self._limit:
            views[:] = [each for each in views if each() is not None]
            self._limit = _VIEWS_BEFORE_PRUNING + 2 * len(views)

    def part_from(self, old: Tensor) -> None:
        """Give memory of its own to each view that is far smaller than the root's old tensor."""
        if not self._views:
            return
        views = [each() for each in self._views]
        self._views.clear()
        for view in views:
            if view is not None and _is_far_smaller(view._tensor, old):
                view._tensor = adapter_of(old).exchange.copy(view._tensor)


def _is_far_smaller(part: Tensor, whole: Tensor) -> bool:
    adapter = adapter_of(whole)
    if adapter.tracing.is_traced(part) or adapter.tracing.is_traced(whole):
        return False
    sizes = [math.prod(adapter.tracing.shape(x)) for x in (part, whole)]
    return 2 * sizes[0] <= sizes[1]
