"""Who works on the chunks: the consumer's own thread, or a pool of threads."""

import atexit
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, suppress
from contextvars import copy_context
from functools import cache, partial
from time import perf_counter
from typing import TYPE_CHECKING, Any

from crosstensor._batching.chunks import Chunk
from crosstensor._batching.options import BatchOptions
from crosstensor._batching.pace import Pace, default_width
from crosstensor._batching.turns import Turns
from crosstensor._runtime import registry
from crosstensor._runtime.selection import use

if TYPE_CHECKING:
    from concurrent.futures import Executor, ThreadPoolExecutor

_THREAD_NAME = "crosstensor-batching"
_SAMPLE_SECONDS = 0.002

_is_exiting = threading.Event()


class Workers:
    """The workers of one loop over the batches. Here they are the consumer's thread alone."""

    def __init__(self, options: BatchOptions) -> None:
        self.options = options
        self.selection = use(options.selected.name)
        self.lookahead = 0
        """How many chunks to start before they are needed."""

    def start(self, chunk: Chunk) -> None:
        """Have a chunk worked on in the background."""

    def advance(self, chunk: Chunk, until: Callable[[], bool] | None = None) -> None:
        """Return when a chunk is done, or as soon after `until` holds as can be."""
        with self.selection:
            chunk.work(self.options.fn, until)

    def stop(self, chunks: list[Chunk]) -> None:
        """End the work in the background, leaving the chunks fit for other workers to start."""


class Threads(Workers):
    """A pool of threads that write straight into the batches. It is the user's, or made here."""

    def __init__(self, options: BatchOptions, turns: Turns) -> None:
        super().__init__(options)
        self._turns = turns
        self.width = options.num_parallel_batches or default_width()
        self._pool: Executor | None = options.executor
        self._is_stopping = False
        self._has_waited = False
        self._settings: list[Callable[[], AbstractContextManager[Any]]] = []
        # With one chunk in the queue, a thread that finishes out of turn need not wait.
        self.lookahead = self.width if options.executor else self.width + 1

    def start(self, chunk: Chunk) -> None:
        has_items = bool(chunk.read())
        if not self._turns.refills:
            chunk.may_have_overlapped = True
        if not self._settings:
            adapters = registry.adapters_in_use()
            self._settings = [adapter.tracing.thread_settings() for adapter in adapters]
        try:
            pool_class = _stoppable_pools()
            if self._pool is None:
                self._pool = pool_class(self.width, _THREAD_NAME)
            chunk.future = self._pool.submit(copy_context().run, self._work, chunk)
        except RuntimeError:
            # Once the main thread has ended no pool takes work, and `advance` does it instead.
            if self.options.executor:
                raise
            return
        if has_items and not self._has_waited:
            # The consumer must not write to anything while the trial looks for what `fn` writes.
            self._has_waited = True
            self._turns.wait_for_trial()

    def advance(self, chunk: Chunk, until: Callable[[], bool] | None = None) -> None:
        if chunk.future is not None:
            chunk.future.result()
        super().advance(chunk, until)

    def stop(self, chunks: list[Chunk]) -> None:
        self._is_stopping = True
        for chunk in chunks:
            if chunk.future:
                chunk.future.cancel()
            chunk.future = None
        if self._pool and not self.options.executor:
            # The garbage collector can drop an iterator in a worker, which cannot wait for itself.
            is_in_worker = threading.current_thread().name.startswith(_THREAD_NAME)
            self._pool.shutdown(wait=not is_in_worker)

    def _work(self, chunk: Chunk) -> None:
        with ExitStack() as stack:
            for setting in self._settings:
                stack.enter_context(setting())
            with self.selection:
                chunk.work(partial(self._turns.call, self.options.fn), self._should_pause)
            if chunk.rows.is_full:
                with suppress(Exception):  # The consumer tries again, and raises it in its turn.
                    chunk.rows.join()

    def _should_pause(self) -> bool:
        return self._is_stopping or _is_exiting.is_set()


class PacedThreads(Threads):
    """Threads that are used while the timings favour them."""

    def __init__(self, options: BatchOptions, turns: Turns, first: Chunk) -> None:
        super().__init__(options, turns)
        self._pace = Pace(options.batch_size, self.width)
        self._full_lookahead = self.lookahead
        self.lookahead = 0
        # A whole batch alone would leave the other cores idle for too long. The first item, which
        # pays for imports and caches, has been mapped already.
        if first.future is None:
            deadline = perf_counter() + _SAMPLE_SECONDS
            first.seconds_per_item = None
            self.advance(first, lambda: perf_counter() > deadline)

    def advance(self, chunk: Chunk, until: Callable[[], bool] | None = None) -> None:
        super().advance(chunk, until)
        if chunk.seconds_per_item is not None:
            self._pace.record(chunk.seconds_per_item, in_pool=chunk.future is not None)
            uses_threads = self._pace.prefers_threads and not self._turns.refills
            self.lookahead = self._full_lookahead if uses_threads else 0
            chunk.seconds_per_item = None


@cache
def _stoppable_pools() -> "type[ThreadPoolExecutor]":
    """Import the class of thread pools, and arrange for their chunks to pause at exit."""
    from concurrent.futures import ThreadPoolExecutor

    # At exit a pool finishes all that was read ahead, and `atexit` is run only after that.
    getattr(threading, "_register_atexit", atexit.register)(_is_exiting.set)
    return ThreadPoolExecutor
