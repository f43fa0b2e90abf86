"""Host memory for batches, which is used again once nothing refers to it.

Fresh memory costs a page fault for every page, which takes about as long as filling it.
"""

import math
import weakref
from collections import deque
from collections.abc import Iterator
from typing import Any

import numpy as np

from crosstensor._memory import ALIGNMENT, address
from crosstensor._typing import Array, Tensor

_SPARE_BLOCKS = 4
_FIRST_RESERVATION = 2**30


class Buffers:
    """A source of aligned arrays, for use from any thread."""

    def __init__(self) -> None:
        self.spare: deque[Array] = deque(maxlen=_SPARE_BLOCKS)

    def empty(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
        size = math.prod(shape) * dtype.itemsize
        return np.ndarray(shape, dtype, np.asarray(_Lease(self._block(size), self)))

    def _block(self, size: int) -> Array:
        try:
            block = self.spare.pop()
            if size <= len(block) <= 2 * size:
                return block
        except IndexError:
            pass
        block = np.empty(size + ALIGNMENT, np.uint8)
        return block[-address(block) % ALIGNMENT :][:size]


class _Lease:
    """Owns a block on behalf of every array and tensor over it, and returns it after the last."""

    def __init__(self, block: Array, buffers: Buffers) -> None:
        self._block, self._buffers = block, weakref.ref(buffers)
        self.__array_interface__ = block.__array_interface__

    def __del__(self) -> None:
        buffers = self._buffers()
        if buffers is not None:
            buffers.spare.append(self._block)


class Slab:
    """A list of arrays that are written side by side into one, each padded to the same shape.

    A framework's tensor is not written. It keeps its place in the list, and is held apart.
    """

    def __init__(
        self, buffers: Buffers, shape: tuple[int, ...], dtype: np.dtype[Any], filler: complex
    ) -> None:
        self._buffers, self._filler = buffers, filler
        self._most, self._row_shape = shape[0], shape[1:]
        # A batch size may stand for "all that there is", and be more than any machine could hold.
        affordable = _FIRST_RESERVATION // max(math.prod(shape[1:]) * dtype.itemsize, 1)
        self._rows = buffers.empty((min(shape[0], affordable + 1), *shape[1:]), dtype)
        self._dtype, self._room, self._count = dtype, len(self._rows), 0
        self._apart: dict[int, Tensor] = {}

    def append_exact(self, x: Any) -> bool:
        """Append an object if it is an array exactly like a row, and tell whether it was."""
        row = self._count
        if (
            type(x) is np.ndarray
            and x.dtype is self._dtype
            and x.shape == self._row_shape
            and row < self._room
        ):
            self._rows[row] = x
            self._count = row + 1
            return True
        return False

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
            self._rows[(row, *map(slice, x.shape))] = x
        self._count += 1

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Tensor]:
        return (self._apart.get(row, self._rows[row, ...]) for row in range(self._count))

    def array(self) -> Array | None:
        """Return the rows as one array, or None if any is held apart."""
        return None if self._apart else self._rows[: self._count]

    def _grow(self) -> None:
        old, self._room = self._rows, min(2 * self._room, self._most)
        self._rows = self._buffers.empty((self._room, *self._row_shape), self._dtype)
        self._rows[: len(old)] = old
