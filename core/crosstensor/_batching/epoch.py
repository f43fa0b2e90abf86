"""An epoch: one pass over the items.

The items are cut into chunks, one for each batch, which wait in a queue. Workers fill the first few
in the background, and the consumer takes them from the front, so the batches keep their order. A
chunk that has skipped items is short. Its rows then wait, and the next chunks fill their batch.
"""

import os
import sys
from collections import deque
from collections.abc import Generator, Iterable
from itertools import islice
from typing import Any

from crosstensor._batching.chunks import Chunk, Ending, Failure, numbered
from crosstensor._batching.intake import Intake
from crosstensor._batching.options import BatchOptions
from crosstensor._batching.remote import Remote
from crosstensor._batching.rows import Rows, Schema
from crosstensor._batching.turns import Turns
from crosstensor._batching.workers import PacedThreads, Threads, Workers


class SkipCount:
    """The number of items that an epoch has skipped. It outlives the epoch and its memory."""

    count = 0


class Epoch:
    """The state of a pass. It outlives a loop that breaks off, so that another can go on."""

    def __init__(self, options: BatchOptions, items: Iterable[Any]) -> None:
        self.skips = SkipCount()
        self._options = options
        self._ending = Ending()
        self._items = numbered(items, self._ending)
        self._intake = Intake(items)
        self._schema = Schema(options)
        self._turns: Turns | None = None
        self._chunks: deque[Chunk] = deque()
        self._waiting = Rows(self._schema)
        """The rows that wait for more to fill their batch."""
        self._expected = 0
        """The number of rows that the chunks so far give, if no further item is skipped."""
        self._failure: Failure | None = None
        self._is_broken = False
        self._process = os.getpid()

    def spec(self) -> Any:
        """Describe the batches. The work that this takes is kept for them."""
        workers = Remote(self._options) if self._is_remote() else Workers(self._options)
        self._fix_schema(workers)
        if self._schema.is_fixed:
            return self._schema.spec()
        self._raise_failure()
        raise ValueError("no item gave a result, so there is nothing to describe; give an item")

    def batches(self) -> Generator[Any, None, None]:
        if self._is_broken:
            raise RuntimeError(
                "an exception ended an earlier loop over these batches, and their items cannot be "
                "read again; call map_and_batch anew"
            )
        workers = Workers(self._options)
        try:
            if os.getpid() != self._process:
                self._recover_from_fork()
            workers = self._choose_workers()
            self._read_ahead(workers)
            while (rows := self._next_rows(workers)) is not None:
                yield rows.batch()
                if os.getpid() != self._process:
                    self._recover_from_fork()
                    workers = self._choose_workers()
        except BaseException as error:
            self._is_broken = not isinstance(error, GeneratorExit)
            raise
        finally:
            workers.stop(list(self._chunks))

    def _choose_workers(self) -> Workers:
        options = self._options
        if self._is_remote():
            return Remote(options)
        alone = Workers(options)
        self._fix_schema(alone)
        if options.num_parallel_batches == 0 or not self._chunks:
            return alone
        # A tape or a trace sees only its own thread, and an optimiser writes what workers read.
        if self._schema.carries_gradient():
            return alone
        if self._turns is None:
            self._turns = Turns(self._schema.first_result)
        if options.num_parallel_batches or options.executor:
            return Threads(options, self._turns)
        return PacedThreads(options, self._turns, self._chunks[0])

    def _recover_from_fork(self) -> None:
        """Go on in a child process, to which no worker has come along."""
        self._process = os.getpid()
        self._options = self._options._replace(executor=None)
        self._turns = None
        for chunk in self._chunks:
            chunk.restart()

    def _is_remote(self) -> bool:
        """Tell whether there is an executor that may not share this process's memory."""
        threads = getattr(sys.modules.get("concurrent.futures.thread"), "ThreadPoolExecutor", None)
        return self._options.executor is not None and type(self._options.executor) is not threads

    def _fix_schema(self, workers: Workers) -> None:
        """Work up to the first result."""
        schema = self._schema
        while not schema.is_fixed and self._has_chunk():
            workers.advance(self._chunks[0], lambda: schema.is_fixed)
            if not schema.is_fixed:
                self._collect_chunk()

    def _next_rows(self, workers: Workers) -> Rows | None:
        """Return the rows of the next batch, or None at the end."""
        while self._has_chunk():
            self._finish(self._chunks[0], workers)
            full = self._collect_chunk()
            if workers.lookahead:
                self._read_ahead(workers)
            if full is not None:
                return full
        self._raise_failure()
        last = self._waiting
        self._waiting = Rows(self._schema)
        return last if last.count and not self._options.drop_remainder else None

    def _finish(self, chunk: Chunk, workers: Workers) -> None:
        """Have a chunk done, and done again if a refilled buffer may have mixed up its rows."""
        workers.advance(chunk)
        has_mixed_results = chunk.may_have_overlapped and self._turns and self._turns.has_failed
        if has_mixed_results or chunk.has_overwritten_items:
            chunk.rewind()
            workers.start(chunk)
            workers.advance(chunk)

    def _read_ahead(self, workers: Workers) -> None:
        """Have the workers begin on as many chunks as they take at once."""
        if self._failure is not None:
            return
        for position in range(workers.lookahead):
            if position == len(self._chunks) and not self._add_chunk():
                break
            if self._chunks[position].is_idle:
                workers.start(self._chunks[position])

    def _has_chunk(self) -> bool:
        """Tell whether there is a chunk to go on with, and queue one if need be."""
        if self._failure is not None:
            return False
        return bool(self._chunks) or self._add_chunk()

    def _add_chunk(self) -> bool:
        if self._ending.is_reached:
            return False
        # After a skip, one short chunk makes those that follow line up with the batches again.
        size = self._options.batch_size - self._expected % self._options.batch_size
        self._expected += size
        self._chunks.append(Chunk(islice(self._items, size), self._schema, self._intake))
        return True

    def _collect_chunk(self) -> Rows | None:
        """Take in the first chunk, which is done. Return the batch that it fills, if any."""
        chunk = self._chunks.popleft()
        self._failure = chunk.failure
        self._expected -= chunk.skipped
        self.skips.count += chunk.skipped
        if not self._waiting.count:
            if chunk.rows.is_full:
                return chunk.rows
            self._waiting = chunk.rows
            return None
        full = None
        for row in chunk.rows:
            self._waiting.append(row)
            if self._waiting.is_full:
                full = self._waiting
                self._waiting = Rows(self._schema)
        return full

    def _raise_failure(self) -> None:
        failure = self._failure or self._ending.failure
        if failure is not None:
            raise failure.exception()
