"""Whether threads pay, which depends on how much of its time `fn` holds the GIL."""

import os
from collections import deque

_MOST_THREADS = 8
_LIGHT_BATCH_SECONDS = 0.001
_SAMPLES = 5
_BATCHES_BETWEEN_TRIALS = 200

# Even at a small loss, threads let the consumer work while the next batch is prepared.
_TOLERATED_LOSS = 1.15


def default_width() -> int:
    """Return how many batches to prepare at once. Each takes a core, and a batch of memory."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(max(cores or 1, 2), _MOST_THREADS)


class Pace:
    """Chooses between the consumer's thread and a pool, by the latest timings of each."""

    def __init__(self, batch_size: int, threads: int) -> None:
        self.prefers_threads = False
        self._batch_size = batch_size
        self._threads = threads
        self._alone: deque[float] = deque(maxlen=_SAMPLES)
        self._pooled: deque[float] = deque(maxlen=_SAMPLES)
        self._batches_alone = 0

    def record(self, seconds_per_item: float, *, in_pool: bool) -> None:
        """Take note of how long a thread took for each item of a batch."""
        (self._pooled if in_pool else self._alone).append(seconds_per_item)
        self._batches_alone = 0 if in_pool else self._batches_alone + 1
        if self._batches_alone == _BATCHES_BETWEEN_TRIALS:
            self._pooled.clear()  # The items may have changed since, or the machine's load.
        if self.prefers_threads or seconds_per_item * self._batch_size >= _LIGHT_BATCH_SECONDS:
            self.prefers_threads = bool(self._alone) and self._do_threads_pay()

    def _do_threads_pay(self) -> bool:
        alone = _median(self._alone)
        pooled = _median(self._pooled) if len(self._pooled) == _SAMPLES else None
        # An item is no faster in a pool, so that timing corrects one that was taken cold.
        if min(alone, pooled or alone) * self._batch_size < _LIGHT_BATCH_SECONDS:
            return False
        return pooled is None or pooled / self._threads < alone * _TOLERATED_LOSS


def _median(samples: deque[float]) -> float:
    return sorted(samples)[len(samples) // 2]
