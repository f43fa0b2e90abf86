"""Letting threads take turns at a function that refills a buffer.

Calls of such a function must not overlap, or one overwrites the result of another. So the first
call in a thread is a trial, which the others wait for. If it writes to memory that the function
holds, or returns the buffer of the first result, every later call runs alone and its result is
copied. If not, calls run at once and their results are only watched. Should two threads then return
one buffer after all, the work that has not been delivered is done again.
"""

import threading
from collections import deque
from collections.abc import Callable
from time import perf_counter
from typing import Any

import numpy as np

from crosstensor._batching.reuse import (
    SMALL_BYTES,
    Sighting,
    Sightings,
    copy_of_leaf,
    is_buffer,
    sightings_in,
    size_of,
)
from crosstensor._batching.scratch import Scratch
from crosstensor._runtime.owners import find_adapter
from crosstensor._trees.trees import flatten

# A call may itself wait for another, so nobody waits longer than this for the trial.
_TRIAL_SECONDS = 0.1
_REMEMBERED_RESULTS = 4
# Looking at every result of a very quick function would take longer than the function does.
_SECONDS_BETWEEN_LOOKS = 1e-4


class Turns:
    """Decides whether the calls of one function may overlap."""

    def __init__(self, first_result: object = None) -> None:
        self.refills = False
        """Whether the function has been seen to use one buffer in several threads."""
        self._known = sightings_in(first_result)
        """The buffers of the first result, and those that the function holds."""
        self._scratch: Scratch | None = None
        self._recent: deque[tuple[int, Sightings]] = deque(maxlen=_REMEMBERED_RESULTS)
        self._condition = threading.Condition()
        self._running: list[object] = []
        """An entry for each call that takes no turns. A list needs no lock to be counted on."""
        self._next_look = 0.0
        self._has_trial_begun = False
        self._has_trial_ended = False
        self._may_have_overlapped = False

    @property
    def has_failed(self) -> bool:
        """Whether calls that should have taken turns have run at once."""
        return self.refills and self._may_have_overlapped

    def wait_for_trial(self) -> None:
        with self._condition:
            self._condition.wait_for(lambda: self._has_trial_ended, _TRIAL_SECONDS)

    def call(self, fn: Callable[[Any], Any], item: Any) -> Any:
        """Apply the function to an item, alone if need be."""
        if not self._has_trial_ended:
            with self._condition:
                is_trial = not self._has_trial_begun
                self._has_trial_begun = True
            if is_trial:
                return self._call_on_trial(fn, item)
            self.wait_for_trial()
        # A call is listed before it reads `refills`, so that one which runs alone cannot miss it.
        self._running.append(item)
        try:
            if not self.refills:
                self._may_have_overlapped = True
                start = perf_counter()
                result = fn(item)
                end = perf_counter()
                if end > self._next_look or end > start + _SECONDS_BETWEEN_LOOKS:
                    self._watch(result, is_trial=False)
                return result
        finally:
            self._running.pop()
            if self.refills:
                self._wake()
        with self._condition:
            self._condition.wait_for(lambda: self._has_trial_ended and not self._running)
            return copy_of_result(fn(item))

    def check_scratch(self) -> None:
        """See whether the memory that the function holds has changed since the trial began."""
        if self._scratch is not None and self._scratch.has_changed():
            self.refills = True

    def _call_on_trial(self, fn: Callable[[Any], Any], item: Any) -> Any:
        try:
            self._scratch = Scratch(fn)
            self._known = self._scratch.buffers | self._known
            result = fn(item)
            self._watch(result, is_trial=True)
            return copy_of_result(result)
        finally:
            self.check_scratch()
            self._has_trial_ended = True
            self._wake()

    def _wake(self) -> None:
        with self._condition:
            self._condition.notify_all()

    def _watch(self, result: object, *, is_trial: bool) -> None:
        self._next_look = perf_counter() + _SECONDS_BETWEEN_LOOKS
        seen = sightings_in(result)
        if not seen:
            return
        thread = threading.get_ident()
        # A buffer that only this thread returns is its own, and is read before the next call.
        others = [theirs for other, theirs in tuple(self._recent) if other != thread]
        if size_of(seen) <= SMALL_BYTES:  # Keeping a large one would slow the next down.
            self._recent.append((thread, seen))
        for earlier in (self._known, *others):
            for place in seen.keys() & earlier.keys():
                # Two items may have equal values, so a buffer need not change in the trial.
                if earlier[place].may_have_changed() or (is_trial and _is_whole(earlier[place])):
                    self.refills = True


def _is_whole(sighting: Sighting) -> bool:
    """Tell whether a buffer is writable memory, and no mere row of a table."""
    memory = sighting.buffer
    if not isinstance(memory, np.ndarray) or not memory.flags.writeable:
        return False
    return not isinstance(memory.base, np.ndarray) or memory.base.nbytes == memory.nbytes


def copy_of_result(result: Any) -> Any:
    """Copy a result's containers and tensors, as `fn` may fill the same ones again."""
    leaves, tree = flatten(result)
    for position, x in enumerate(leaves):
        owner = find_adapter(x)
        if owner is None or is_buffer(x) or owner.is_sparse(x):
            leaves[position] = copy_of_leaf(x)
        elif owner.dtype(x).kind != "other":
            # An immutable tensor may have been made over the memory of a buffer.
            leaves[position] = owner.exchange.copy(x)
    return tree.rebuild(leaves)
