"""Chunks on an executor that may not share this process's memory."""

import copy
import os
import pickle
import threading
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from crosstensor._batching.chunks import Chunk, Failure, is_skipped
from crosstensor._batching.options import BatchOptions, is_process_pool
from crosstensor._batching.pace import default_width
from crosstensor._batching.turns import Turns, copy_of_result
from crosstensor._batching.workers import Workers
from crosstensor._runtime.selection import use

_turns: "WeakValueDictionary[bytes, Turns]" = WeakValueDictionary()
"""For each loop over batches, what its tasks in this process share. A worker may have threads."""
_lock = threading.Lock()


class Remote(Workers):
    """An executor applies `fn`, and the consumer's thread writes the results into the batches."""

    def __init__(self, options: BatchOptions) -> None:
        super().__init__(options)
        self.lookahead = options.num_parallel_batches or 2 * default_width()
        # A process of the standard pool has one thread, which needs to take no turns.
        self._loop = None if is_process_pool(options.executor) else os.urandom(16)

    def start(self, chunk: Chunk) -> None:
        assert self.options.executor is not None
        items = [item for _, item in chunk.read()]
        if not items:
            chunk.is_done = True
            return
        try:
            chunk.future = self.options.executor.submit(
                _RemoteChunk(self.options, items, self._loop)
            )
        except Exception as error:
            _fail(chunk, error)

    def advance(self, chunk: Chunk, until: Callable[[], bool] | None = None) -> None:
        if chunk.is_idle:
            self.start(chunk)
        if chunk.is_done or chunk.future is None:
            return
        try:
            outcomes = iter(chunk.future.result())
        except Exception as error:
            _fail(chunk, error)
        else:
            chunk.work(lambda _: _unwrapped(next(outcomes)))

    def stop(self, chunks: list[Chunk]) -> None:
        for chunk in chunks:
            if chunk.future and chunk.future.cancel():
                chunk.future = None


def _fail(chunk: Chunk, error: Exception) -> None:
    """Record an error of the executor itself, which is no item's fault and is never skipped."""
    items = chunk.read()
    first, _ = items[0]
    last, _ = items[-1]
    note = f"raised by the executor on items {first} to {last}"
    chunk.failure = Failure(error, note)
    chunk.is_done = True


class _Raised(NamedTuple):
    """An exception in `fn`, with the traceback that pickling takes from it."""

    error: BaseException
    traceback: str


class _RemoteChunk:
    """Applies `fn` to some items. It takes no arguments, which Dask would search for tasks."""

    def __init__(self, options: BatchOptions, items: list[Any], loop: bytes | None) -> None:
        self._fn = options.fn
        self._items = items
        self._backend = options.selected.name
        self._skips_errors = options.skips_errors
        self._loop = loop
        # Dask takes equal chunks for one, and `fn` may be random.
        self._identity = os.urandom(16)

    def __call__(self) -> list[Any]:
        if self._loop is None:
            return self._outcomes(self._fn)
        with _lock:
            turns = _turns.setdefault(self._loop, Turns())
        may_overlap = not turns.refills
        outcomes = self._outcomes(partial(turns.call, self._fn))
        turns.check_scratch()  # The trial may have written what the memory already held.
        if may_overlap and turns.has_failed:
            return self._outcomes(partial(turns.call, self._fn))
        return outcomes

    def _outcomes(self, fn: Callable[[Any], Any]) -> list[Any]:
        outcomes = []
        with use(self._backend):
            for item in self._items:
                try:
                    outcomes.append(copy_of_result(fn(item)))
                except BaseException as error:
                    outcomes.append(_packed(error))
                    if not is_skipped(error, self._skips_errors):
                        break
        return outcomes


def _packed(error: BaseException) -> _Raised:
    from traceback import format_exception

    traceback = "".join(format_exception(error)).rstrip()
    try:
        # One that cannot be rebuilt from its arguments would break a whole process pool.
        pickle.dumps((copy.copy(error).args, vars(error)))
    except Exception:
        error = RuntimeError(f"{type(error).__name__}: {error}")
    return _Raised(error, traceback)


def _unwrapped(outcome: Any) -> Any:
    if type(outcome) is not _Raised:
        return outcome
    if outcome.error.__traceback__ is None:
        outcome.error.add_note(f"in the worker: {outcome.traceback}")
    raise outcome.error
