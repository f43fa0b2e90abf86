"""One pass over the items: reading ahead, keeping the order, and keeping batches full."""

import os
import sys
from collections import deque
from collections.abc import Generator, Iterable
from itertools import islice
from typing import Any

from crosstensor._batching.chunks import Chunk, Ending, Failure, numbered
from crosstensor._batching.intake import Intake
from crosstensor._batching.plan import Plan
from crosstensor._batching.remote import Remote
from crosstensor._batching.rows import Layout, Rows
from crosstensor._batching.turns import Turns
from crosstensor._batching.workers import PacedThreads, Threads, Workers


class Tally:
    """What is remembered of a pass after its memory is given up."""

    skipped = 0


class Run:
    """The state of a pass. It outlives a loop that breaks off, so that another can go on."""

    def __init__(self, plan: Plan, items: Iterable[Any]) -> None:
        self.tally = Tally()
        self._plan, self._ending = plan, Ending()
        self._items = numbered(items, self._ending)
        self._intake = Intake(items)
        self._layout = Layout(plan)
        self._turns: Turns | None = None
        self._chunks: deque[Chunk] = deque()
        self._rest = Rows(self._layout)
        """The rows that wait for more to fill their batch."""
        self._expected = 0
        """The number of rows that the chunks so far give, if no further item is skipped."""
        self._failure: Failure | None = None
        self._is_broken = False
        self._process = os.getpid()

    def spec(self) -> Any:
        """Describe the batches. The work that this takes is kept for them."""
        self._fix_layout(Remote(self._plan) if self._is_remote() else Workers(self._plan))
        if self._layout.is_fixed:
            return self._layout.spec()
        self._raise_failure()
        raise ValueError("no item gave a result, so there is nothing to describe; give an item")

    def batches(self) -> Generator[Any, None, None]:
        if self._is_broken:
            raise RuntimeError(
                "an exception ended an earlier loop over these batches, and their items cannot be "
                "read again; call map_and_batch anew"
            )
        workers = Workers(self._plan)
        try:
            workers = self._hire() if os.getpid() == self._process else self._after_fork()
            self._read_ahead(workers)
            while (rows := self._next_rows(workers)) is not None:
                yield rows.batch()
                workers = self._after_fork() if os.getpid() != self._process else workers
        except BaseException as error:
            self._is_broken = not isinstance(error, GeneratorExit)
            raise
        finally:
            workers.stop(list(self._chunks))

    def _hire(self) -> Workers:
        plan = self._plan
        if self._is_remote():
            return Remote(plan)
        alone = Workers(plan)
        self._fix_layout(alone)
        # A tape or a trace sees only its own thread, and an optimiser writes what workers read.
        if plan.num_parallel_batches == 0 or not self._chunks or self._layout.carries_gradient():
            return alone
        self._turns = self._turns or Turns(self._layout.first_result)
        if plan.num_parallel_batches or plan.executor:
            return Threads(plan, self._turns)
        return PacedThreads(plan, self._turns, self._chunks[0])

    def _after_fork(self) -> Workers:
        """Go on in a child process, to which no worker has come along."""
        self._process, self._plan = os.getpid(), self._plan._replace(executor=None)
        self._turns = None
        for chunk in self._chunks:
            chunk.restart()
        return self._hire()

    def _is_remote(self) -> bool:
        threads = getattr(sys.modules.get("concurrent.futures.thread"), "ThreadPoolExecutor", None)
        return self._plan.executor is not None and type(self._plan.executor) is not threads

    def _fix_layout(self, workers: Workers) -> None:
        """Work up to the first result."""
        layout = self._layout
        while not layout.is_fixed and self._has_chunk():
            workers.advance(self._chunks[0], lambda: layout.is_fixed)
            if not layout.is_fixed:
                self._retire()

    def _next_rows(self, workers: Workers) -> Rows | None:
        while self._has_chunk():
            self._finish(self._chunks[0], workers)
            full = self._retire()
            if workers.window:
                self._read_ahead(workers)
            if full is not None:
                return full
        self._raise_failure()
        last, self._rest = self._rest, Rows(self._layout)
        return last if last.count and not self._plan.drop_remainder else None

    def _finish(self, chunk: Chunk, workers: Workers) -> None:
        """Have a chunk done, and done again if a refilled buffer may have mixed up its rows."""
        workers.advance(chunk)
        has_mixed_results = chunk.may_have_overlapped and self._turns and self._turns.has_failed
        if has_mixed_results or chunk.has_overwritten_items:
            chunk.rewind()
            workers.start(chunk)
            workers.advance(chunk)

    def _read_ahead(self, workers: Workers) -> None:
        for position in range(workers.window if self._failure is None else 0):
            if position == len(self._chunks) and not self._add_chunk():
                break
            if self._chunks[position].is_idle:
                workers.start(self._chunks[position])

    def _has_chunk(self) -> bool:
        return self._failure is None and (bool(self._chunks) or self._add_chunk())

    def _add_chunk(self) -> bool:
        if self._ending.is_reached:
            return False
        # After a skip, one short chunk makes those that follow line up with the batches again.
        size = self._plan.batch_size - self._expected % self._plan.batch_size
        self._expected += size
        self._chunks.append(Chunk(islice(self._items, size), self._layout, self._intake))
        return True

    def _retire(self) -> Rows | None:
        """Take in the first chunk, which is done. Return the batch that it fills, if any."""
        chunk, full = self._chunks.popleft(), None
        self._failure = chunk.failure
        self._expected -= chunk.skipped
        self.tally.skipped += chunk.skipped
        if not self._rest.count:
            if chunk.rows.is_full:
                return chunk.rows
            self._rest = chunk.rows
            return None
        for row in chunk.rows:
            self._rest.append(row)
            if self._rest.is_full:
                full, self._rest = self._rest, Rows(self._layout)
        return full

    def _raise_failure(self) -> None:
        failure = self._failure or self._ending.failure
        if failure is not None:
            raise failure.exception()
