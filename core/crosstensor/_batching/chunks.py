"""The unit of work: the consecutive items that are meant to fill one batch."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from time import perf_counter
from typing import TYPE_CHECKING, Any, NamedTuple

from crosstensor._batching.intake import Drawn, Intake, restored
from crosstensor._batching.rows import Rows, Schema

if TYPE_CHECKING:
    from concurrent.futures import Future


class Failure(NamedTuple):
    """An exception that waits for its place in the order."""

    error: BaseException
    note: str = ""

    def exception(self) -> BaseException:
        """Return the exception to raise. It may be raised more than once."""
        error = self.error
        if isinstance(error, StopIteration):  # It would pass for the end of the batches.
            error = RuntimeError("fn raised StopIteration; catch it in fn, or give next a default")
            error.__cause__ = self.error
        if self.note and self.note not in getattr(error, "__notes__", ()):
            # Not add_note, which an exception that is a frozen dataclass refuses.
            vars(error).setdefault("__notes__", []).append(self.note)
        return error


class Ending:
    """Whether the items of a pass have run out, and with which exception."""

    is_reached = False
    failure: Failure | None = None


def numbered(items: Iterable[Any], ending: Ending) -> Iterator[tuple[int, Any]]:
    """Enumerate the items, holding back an exception until those before it have been batched."""
    try:
        yield from enumerate(items)
    except Exception as error:
        ending.failure = Failure(error)
    finally:
        ending.is_reached = True


class Chunk:
    """Items on their way into rows. The work can pause after any item, and go on in any thread."""

    def __init__(self, items: Iterator[tuple[int, Any]], schema: Schema, intake: Intake) -> None:
        self.rows = Rows(schema)
        self.skipped = 0
        self.failure: Failure | None = None
        self.is_done = False
        self.future: Future[Any] | None = None
        self.seconds_per_item: float | None = None
        """How the last stretch of work went."""
        self.may_have_overlapped = False
        """Whether it was given to threads that were not known to have to take turns."""
        self._items = items
        self._schema = schema
        self._intake = intake
        self._drawn: list[Drawn] | None = None
        self._progress_when_drawn = (0, 0)
        """The numbers of rows and of skipped items."""
        self._lock = threading.Lock()

    @property
    def is_idle(self) -> bool:
        """Whether there is work left that nobody has been given."""
        return self.future is None and not self.is_done

    def read(self) -> list[tuple[int, Any]]:
        """Draw the remaining items from their source, so that other chunks can draw theirs."""
        if self._drawn is None:
            self._drawn = [self._intake.draw(*pair) for pair in self._items]
            self._progress_when_drawn = self.rows.count, self.skipped
            self.rewind()
        items = list(self._items)
        self._items = iter(items)
        return items

    @property
    def has_overwritten_items(self) -> bool:
        """Whether the iterator may have written to items after they were drawn."""
        return self._intake.refills and any([drawn.seen for drawn in self._drawn or ()])

    def rewind(self) -> None:
        """Forget all work on the items that `read` has drawn. Nobody may be at work on them."""
        assert self._drawn is not None
        if self.has_overwritten_items:
            self._drawn = [restored(drawn) if drawn.seen else drawn for drawn in self._drawn]
        count, self.skipped = self._progress_when_drawn
        self.rows.truncate(count)
        self._items = iter([(drawn.number, drawn.item) for drawn in self._drawn])
        self.future = None
        self.failure = None
        self.is_done = False
        self.may_have_overlapped = False

    def restart(self) -> None:
        """Forget what a worker, which is gone, may have left half done."""
        if self._lock.locked():
            if self._drawn is None:
                raise RuntimeError(
                    "this process was forked in the middle of an item; call map_and_batch anew"
                )
            self._lock = threading.Lock()
            self.rewind()
        self.future = None

    def work(self, fn: Callable[[Any], Any], until: Callable[[], bool] | None = None) -> None:
        """Apply a function to the remaining items, and write each result into its row."""
        with self._lock:
            if self.is_done:
                return
            start = perf_counter()
            before = self.rows.count + self.skipped
            self.is_done = self._fill(fn, until)
            count = self.rows.count + self.skipped - before
            if count:
                self.seconds_per_item = (perf_counter() - start) / count

    def _fill(self, fn: Callable[[Any], Any], until: Callable[[], bool] | None) -> bool:
        """Return whether the work has ended, and not only paused."""
        schema = self._schema
        rows = self.rows
        shortcut = self.rows.shortcut()
        for index, item in self._items:
            try:
                result = fn(item)
            except BaseException as error:
                if not is_skipped(error, schema.options.skips_errors):
                    self.failure = Failure(error, f"raised by fn on item {_name(index, item)}")
                    break
                self.skipped += 1
            else:
                try:
                    if shortcut is not None and shortcut(result):
                        rows.count += 1
                    else:
                        rows.append(schema.take_apart(result, index))
                except Exception as error:
                    self.failure = Failure(error, f"while batching item {_name(index, item)}")
                    break
            if until is not None and until():
                return False
        return True


def is_skipped(error: BaseException, skips_errors: bool) -> bool:
    """Tell whether an error in `fn` only drops its item. Ctrl-C and `sys.exit` always get out."""
    return skips_errors and isinstance(error, Exception)


def _name(index: int, item: object) -> str:
    return f"{index}, {str(item)[:200]!r}" if isinstance(item, (str, os.PathLike)) else str(index)
