"""Host memory for batches, which is used again once nothing refers to it.

Fresh memory costs a page fault for every page, which takes about as long as filling it.
"""

import math
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from crosstensor._base.memory import ALIGNMENT, address
from crosstensor._base.typing import HostArray, Tensor

_SPARE_BLOCKS = 4
_SHORT_VECTOR = 4096
_MEMORYVIEW_FORMATS = "?bBhHiIlLqQfd"

# A batch size may stand for "all that there is", and be more than any machine could hold.
_FIRST_RESERVATION = 2**30


class Buffers:
    """A source of aligned arrays of one dtype, for use from any thread."""

    def __init__(self, dtype: np.dtype[Any]) -> None:
        self.dtype = dtype
        self.spare: deque[_Memory] = deque(maxlen=_SPARE_BLOCKS)

    def empty(self, shape: tuple[int, ...]) -> HostArray:
        lease = _Lease(self._block(math.prod(shape) * self.dtype.itemsize), self)
        return np.ndarray(shape, self.dtype, np.asarray(lease))

    def _block(self, size: int) -> "_Memory":
        try:
            block = self.spare.pop()
        except IndexError:
            return _Memory(size)
        return block if size <= block.size <= 2 * size else _Memory(size)


class _Memory:
    """An aligned block of bytes."""

    def __init__(self, size: int) -> None:
        memory = np.empty(size + ALIGNMENT, np.uint8)
        self.size = size
        self._memory = memory
        self.interface = memory[-address(memory) % ALIGNMENT :].__array_interface__


class _Lease:
    """Owns a block on behalf of every array and tensor over it, and returns it after the last."""

    def __init__(self, block: _Memory, buffers: Buffers) -> None:
        self._block = block
        self._buffers = weakref.ref(buffers)
        self.__array_interface__ = block.interface

    def __del__(self) -> None:
        buffers = self._buffers()
        if buffers is not None:
            buffers.spare.append(self._block)


class Slab:
    """A list of arrays that are written side by side into one, each padded to the same shape.

    A framework's tensor is not written. It keeps its place in the list, and is held apart.
    """

    def __init__(
        self, buffers: Buffers, most: int, row_shape: tuple[int, ...], filler: complex
    ) -> None:
        self._buffers = buffers
        self._dtype = buffers.dtype
        self._most = most
        self._row_shape = row_shape
        self._filler = filler
        affordable = _FIRST_RESERVATION // (math.prod(row_shape) * self._dtype.itemsize + 1)
        self._count = 0
        self._room = min(most, affordable + 1)
        self._rows = buffers.empty((self._room, *row_shape))
        self._apart: dict[int, Tensor] = {}

    def shortcut(self) -> Callable[[Any], bool]:
        """Return a quick way to append an array that is exactly like a row. It tells if it was."""
        is_short_vector = len(self._row_shape) == 1 and 0 < self._row_shape[0] <= _SHORT_VECTOR
        is_final = self._room == self._most
        if not (is_short_vector and is_final and self._dtype.char in _MEMORYVIEW_FORMATS):
            return self._append_array
        memory: Any = self._rows.ravel().data
        (length,) = self._row_shape
        ndarray = np.ndarray

        def append_vector(x: Any) -> bool:
            if type(x) is not ndarray:
                return False
            start = self._count * length
            try:
                # This compares dtypes and shapes, and copies, in less time than NumPy copies.
                memory[start : start + length] = x
            except ValueError:
                return False
            self._count += 1
            return True

        return append_vector

    def _append_array(self, x: Any) -> bool:
        is_exact = type(x) is np.ndarray and x.dtype is self._dtype and x.shape == self._row_shape
        if is_exact:
            self.append(x)
        return is_exact

    def append(self, x: Tensor) -> None:
        row = self._count
        if row == self._room:
            self._grow()
        if type(x) is not np.ndarray:
            self._apart[row] = x
        elif x.shape == self._row_shape:
            self._rows[row] = x
        else:
            self._rows[row] = self._filler
            self._rows[row][tuple(map(slice, x.shape))] = x
        self._count = row + 1

    def truncate(self, count: int) -> None:
        """Keep only the first rows."""
        if count == self._count:
            return
        # A tensor may share the rows already, so the next ones go into other memory.
        old = self._rows
        self._rows = self._buffers.empty(old.shape)
        self._rows[:count] = old[:count]
        self._apart = {row: x for row, x in self._apart.items() if row < count}
        self._count = count

    def __iter__(self) -> Iterator[Tensor]:
        return (self._apart.get(row, self._rows[row, ...]) for row in range(self._count))

    def array(self) -> HostArray | None:
        """Return the rows as one array, or None if any is held apart."""
        if self._apart:
            return None
        return self._rows if self._count == self._room else self._rows[: self._count]

    def _grow(self) -> None:
        old = self._rows
        self._room = min(2 * self._room, self._most)
        self._rows = self._buffers.empty((self._room, *self._row_shape))
        self._rows[: len(old)] = old
