"""`map_and_batch`, and the iterable that it returns."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator, Sized
from typing import TYPE_CHECKING, Any, TypeVar

from crosstensor._base.errors import a_type
from crosstensor._base.pickling import in_types
from crosstensor._batching.epoch import Epoch, SkipCount
from crosstensor._batching.options import (
    BatchOptions,
    check_executor,
    read_count,
    read_flag,
    read_policy,
    read_to,
)
from crosstensor._batching.padding import Paddings
from crosstensor._runtime.registry import adapter_named
from crosstensor._runtime.selection import selected_adapter
from crosstensor._transfer.targets import Target

if TYPE_CHECKING:
    from concurrent.futures import Executor

Item = TypeVar("Item")


def map_and_batch(
    fn: Callable[[Item], Any],
    items: Iterable[Item],
    batch_size: int,
    *,
    num_parallel_batches: int | None = None,
    drop_remainder: bool = False,
    padded_shapes: Any = None,
    padding_values: Any = 0,
    to: Any = None,
    on_error: str = "raise",
    executor: "Executor | None" = None,
) -> "Batches":
    """Apply a function to each item, in parallel, and stack the results into batches, in order.

    Args:
        fn: Returns a dense or sparse tensor, a number, or a nest of these. Other objects are
            collected in lists. If it refills a buffer, its calls run one at a time.
        items: Any iterable.
        batch_size: The number of results in a batch.
        num_parallel_batches: How many batches are prepared at once. With 0 all runs in the caller's
            thread, and with None it is measured whether threads pay.
        drop_remainder: Whether to leave out a last batch that is not full.
        padded_shapes: A shape for each leaf, or one for all, with None for the longest in the
            batch.
        padding_values: The number to pad each leaf with, or one for all.
        to: A target of `xt.to`, or a tuple of them. If it names no backend, NumPy results and
            numbers go to the one that is selected at this call, and other tensors stay on theirs.
        on_error: "skip" drops each item on which `fn` raises, and counts it in `.skipped`. Batches
            stay full, and there is no length.
        executor: Where `fn` runs, in place of threads.

    Returns:
        The batches. They can be iterated again, and have a length, whenever `items` can and has.

    >>> batches = xt.map_and_batch(lambda n: np.arange(n), [1, 3, 2], 2, padded_shapes=[None])
    >>> len(batches), batches.element_spec.shape
    (2, Shape([None, None]))
    >>> list(batches)
    [array([[0, 0, 0],
           [0, 1, 2]]), array([[0, 1]])]
    """
    if not callable(fn):
        raise TypeError(f"fn cannot be {a_type(fn)}; give a function first, and then the items")
    if not (isinstance(items, Iterable) or hasattr(items, "__getitem__")):
        raise TypeError(f"items cannot be {a_type(items)}; give an iterable, such as a list")
    if num_parallel_batches is not None:
        num_parallel_batches = read_count(num_parallel_batches, "num_parallel_batches", 0)
    if executor is not None:
        check_executor(executor, fn, num_parallel_batches)
    checked = BatchOptions(
        fn=fn,
        batch_size=read_count(batch_size, "batch_size", 1),
        num_parallel_batches=num_parallel_batches,
        drop_remainder=read_flag(drop_remainder, "drop_remainder"),
        paddings=Paddings(padded_shapes, padding_values),
        target=read_to(to),
        selected=selected_adapter(),
        skips_errors=read_policy(on_error) == "skip",
        executor=executor,
    )
    if _has_length(items) and not checked.skips_errors:
        return SizedBatches(checked, items)
    return Batches(checked, items)


@in_types
class Batches:
    """The batches of `map_and_batch`. No work is done until they, or their spec, are asked for."""

    def __init__(self, options: BatchOptions, items: Any) -> None:
        self._options = options
        self._items = items
        self._begun: Epoch | None = None
        """The epoch that the next loop goes on with."""
        self._skips = SkipCount()
        self._spec: Any = None
        self._process = os.getpid()

    def __iter__(self) -> Generator[Any, None, None]:
        epoch = self._begun or self._new_epoch()
        self._begun = epoch if isinstance(self._items, Iterator) else None
        self._skips = epoch.skips
        return epoch.batches()

    def __getstate__(self) -> dict[str, Any]:
        """Return the items and the options as plain data, with a name for each backend."""
        if self._begun is not None:
            raise TypeError(
                "batches that have begun to read a stream cannot be pickled; pickle them first"
            )
        options = self._options
        adapter, device, dtype = options.target
        backend = None if adapter is None else adapter.name
        plain_options = options._asdict() | {
            "paddings": options.paddings.arguments(),
            "target": (backend, device, dtype),
            "selected": options.selected.name,
        }
        return {"items": self._items, "options": plain_options}

    def __setstate__(self, state: dict[str, Any]) -> None:
        plain_options = state["options"]
        backend, device, dtype = plain_options["target"]
        adapter = None if backend is None else adapter_named(backend)
        options = plain_options | {
            "paddings": Paddings(*plain_options["paddings"]),
            "target": Target(adapter, device, dtype),
            "selected": adapter_named(plain_options["selected"]),
        }
        Batches.__init__(self, BatchOptions(**options), state["items"])

    @property
    def skipped(self) -> int:
        """The number of items that the latest pass has dropped so far."""
        return self._skips.count

    @property
    def element_spec(self) -> Any:
        """A nest like the batches, with the `dtype`, `shape` and `is_sparse` of each leaf."""
        if self._spec is None:
            epoch = self._begun or self._new_epoch()
            # A collection can be read again, and may have been shuffled by then. A stream cannot.
            if isinstance(self._items, Iterator) or not _has_length(self._items):
                self._begun = epoch
            self._spec = epoch.spec()
        return self._spec

    def _new_epoch(self) -> Epoch:
        items = self._items
        if not isinstance(items, Iterable) and _has_length(items):
            # A torch dataset need not raise IndexError past its end.
            items = map(items.__getitem__, range(len(items)))
        options = self._options
        if os.getpid() != self._process:  # In a forked child, an executor has lost its workers.
            options = options._replace(executor=None)
        return Epoch(options, items)


@in_types
class SizedBatches(Batches):
    """Batches whose number is known."""

    def __len__(self) -> int:
        full, rest = divmod(len(self._items), self._options.batch_size)
        if rest and not self._options.drop_remainder:
            return full + 1
        return full


def _unpickled(
    cls: type[Batches], options: BatchOptions, selected: str, target: str | None, items: Any
) -> Batches:
    """Rebuild batches that version 0.1 has pickled, whose files name this function."""
    to = options.target._replace(adapter=None if target is None else adapter_named(target))
    return cls(options._replace(selected=adapter_named(selected), target=to), items)


def _has_length(items: object) -> bool:
    try:
        return isinstance(items, Sized) and len(items) >= 0
    except (TypeError, NotImplementedError, OverflowError):  # Streams say so only when asked.
        return False
