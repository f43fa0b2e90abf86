"""The positions of a sparse tensor's entries, on the host: checking, sorting and compressing."""

import math
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from crosstensor._base.memory import check_fits
from crosstensor._base.typing import HostArray

_SHORT = 32
_MARKS_FOR_A_SORT = 32  # So many bools are cleared and counted in the time that one entry sorts.
"""Python goes through a list of this length sooner than NumPy starts a reduction."""


class Offsets(NamedTuple):
    """A compressed axis: where each row's entries start, and where the last one's end."""

    starts: HostArray

    def check(self, length: int, count: int) -> None:
        starts = self.starts
        ends_fit = starts.shape == (length + 1,) and starts[0] == 0 and starts[-1] == count
        if not (ends_fit and (starts[1:] >= starts[:-1]).all()):
            raise IndexError(
                f"the index pointers of a sparse tensor do not rise from 0 to {count} in "
                f"{length} steps; correct them"
            )

    def expand(self) -> HostArray:
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))


Positions: TypeAlias = Sequence["HostArray | Offsets"]
"""One index per entry for each leading axis. Each entry is dense along any axes that remain."""


def are_below(indices: HostArray, length: int) -> bool:
    """Tell, in one pass, whether every index is at least 0 and below `length`."""
    if indices.size <= _SHORT:
        listed = indices.ravel().tolist()
        return not listed or (min(listed) >= 0 and max(listed) < length)
    if indices.dtype.kind == "u" or not indices.dtype.isnative:
        return int(indices.min()) >= 0 and int(indices.max()) < length
    # Read as unsigned, a negative index is a huge one.
    largest = int(np.maximum.reduce(indices.view(f"u{indices.itemsize}"), None))
    return largest < length and largest < 2 ** (8 * indices.itemsize - 1)


def check_range(indices: HostArray, length: int, what: str, least: int = 0) -> None:
    """Raise IndexError unless every index is at least `least` and below `length`."""
    if are_below(indices, length):
        return
    smallest = int(indices.min())
    largest = int(indices.max())
    if smallest < least or largest >= length:
        outside = smallest if smallest < least else largest
        raise IndexError(
            f"index {outside} is out of range for {what} "
            f"of length {length}; give indices that are at least {least} and below {length}"
        )


def last_occurrences(ids: HostArray) -> HostArray | None:
    """Return where each distinct entry of a vector last occurs, or None if none is repeated.

    The entries are taken from the least to the greatest.
    """
    if _are_distinct(ids):
        return None
    _, from_end = np.unique(ids[::-1], return_index=True)
    return ids.size - 1 - from_end


def _are_distinct(ids: HostArray) -> bool:
    if ids.size <= _SHORT:
        return len(set(ids.tolist())) == ids.size
    least, greatest = int(ids.min()), int(ids.max())
    if greatest - least > _MARKS_FOR_A_SORT * ids.size:
        ordered = np.sort(ids)
        return not np.count_nonzero(ordered[1:] == ordered[:-1])
    is_named = np.zeros(greatest - least + 1, bool)
    is_named[ids.astype(np.intp, copy=False) - least] = True
    return np.count_nonzero(is_named) == ids.size


def check(positions: Positions, shape: Sequence[int]) -> None:
    """Raise IndexError for an entry that lies outside `shape`."""
    count = next(len(column) for column in positions if not isinstance(column, Offsets))
    for axis, column in enumerate(positions):
        if isinstance(column, Offsets):
            column.check(shape[axis], count)
        else:
            check_range(column, shape[axis], f"axis {axis}")


def expand(positions: Positions, shape: Sequence[int]) -> list[HostArray]:
    """Return one index per element for every axis, spelling out offsets and dense blocks."""
    columns = [
        c.expand() if isinstance(c, Offsets) else c.astype(np.int64, copy=False) for c in positions
    ]
    block = tuple(shape[len(columns) :])
    if not block:
        return columns
    count = len(columns[0])
    size = math.prod(block)
    inner = np.indices(block).reshape(len(block), size) if count else np.zeros((len(block), 0), int)
    return [np.repeat(column, size) for column in columns] + [np.tile(row, count) for row in inner]


def expand_blocks(columns: Sequence[HostArray], block: Sequence[int]) -> list[HostArray]:
    """Turn the positions of dense blocks, counted in blocks, into those of their elements."""
    within = np.indices(tuple(block)).reshape(len(block), -1)
    return [
        (column.astype(np.int64)[:, None] * length + inner).reshape(-1)
        for column, length, inner in zip(columns, block, within, strict=True)
    ]


def expand_batched(starts: HostArray, indices: HostArray, length: int) -> list[HostArray]:
    """Spell out compressed matrices with leading batch axes: batch indices, rows, then columns."""
    *batch, count = indices.shape
    matrices = []
    if indices.size:
        matrices = [Offsets(row) for row in starts.reshape(math.prod(batch), -1)]
    for offsets in matrices:
        offsets.check(length, count)
    rows = np.concatenate([np.zeros(0, np.int64), *[offsets.expand() for offsets in matrices]])
    batch_indices = np.indices(indices.shape).reshape(indices.ndim, -1)[:-1]
    return [*batch_indices, rows, indices.reshape(-1)]


def flat(columns: Sequence[HostArray], shape: Sequence[int]) -> HostArray:
    """Return each entry's place in row-major order. The shape's size must fit an int64."""
    places = columns[0].astype(np.int64)
    for column, length in zip(columns[1:], shape[1:], strict=False):
        places *= length
        places += column
    return places


def is_ordered(positions: Positions, shape: Sequence[int]) -> bool:
    """Tell whether the entries are in row-major order, with no position given twice."""
    first = positions[0]
    last = positions[-1]
    if isinstance(last, Offsets):
        return False
    if isinstance(first, Offsets):
        rises = np.ones(len(last) + 1, bool)
        np.greater(last[1:], last[:-1], out=rises[1:-1])
        rises[first.starts] = True
        return bool(rises.all())
    keys = _sort_keys(expand(positions, shape[: len(positions)]), shape)
    return bool((keys[1:] > keys[:-1]).all())


def order(
    columns: list[HostArray], shape: Sequence[int]
) -> tuple[list[HostArray], HostArray | None]:
    """Sort positions in row-major order, and merge repeats.

    Also return the new place of each old entry, or None if nothing moved.
    """
    keys = _sort_keys(columns, shape)
    if (keys[1:] > keys[:-1]).all():
        return columns, None
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    return [column[firsts] for column in columns], places


def compress(rows: HostArray, length: int) -> HostArray:
    """Return the offsets of sorted rows."""
    check_fits([length + 1], itemsize=8)
    starts = np.zeros(length + 1, np.int64)
    np.cumsum(np.bincount(rows, minlength=length), out=starts[1:])
    return starts


def _sort_keys(columns: Sequence[HostArray], shape: Sequence[int]) -> HostArray:
    if math.prod(shape) < 2**63:
        return flat(columns, shape)
    _, ranks = np.unique(np.stack(columns, 1), axis=0, return_inverse=True)
    return ranks.reshape(-1)
