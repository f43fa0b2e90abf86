"""Lending a tensor's memory to another framework, for the length of one compiled call.

`xt.to` copies a tensor that can be written to, as the other framework could otherwise see it
change. Here nobody writes before the call has ended, so a large tensor on the CPU need not be
copied.

JAX takes over only memory that starts at a multiple of 64 bytes, which NumPy's seldom does. So the
graph gets a slightly longer block that does start there, and the place of the first element in it.
The compiler folds that slice into whatever reads the tensor, and the margins are never used.
"""

import math
import mmap
from typing import Any, NamedTuple

import numpy as np

from crosstensor._base.memory import ALIGNMENT, address, private_copy, unlocked
from crosstensor._base.typing import HostArray, Tensor
from crosstensor._functions import dynamic_slice, reshape
from crosstensor._runtime.adapter import Adapter
from crosstensor._transfer.targets import Target
from crosstensor._transfer.to import move

_LEAST_BYTES = 2**18
"""A smaller tensor is copied, which takes no longer."""


class Loan(NamedTuple):
    """A tensor's elements in C order, from the place `start` of a block."""

    block: Tensor
    start: Tensor

    def tensor(self, shape: Any) -> Tensor:
        """Cut the tensor out, inside the graph."""
        return reshape(dynamic_slice(self.block, [self.start], [math.prod(shape)]), shape)


def can_lend(near: Adapter, x: Tensor, far: Adapter) -> bool:
    """Tell whether a tensor crosses as a loan. Its shape, dtype and device decide that."""
    if not far.transforms.borrows_memory or near.device(x) != "cpu":
        return False
    shape: Any = near.static_shape(x)
    return math.prod(shape) * near.dtype(x).bits >= 8 * _LEAST_BYTES


def lend(near: Adapter, x: Tensor, far: Adapter) -> Loan:
    """Show a tensor to the far framework. The caller must wait until that has finished with it."""
    view = near.exchange.view(x)
    array = near.to_numpy(x) if view is None else view
    dtype = near.dtype(x).dtype
    length = array.size + ALIGNMENT // dtype.itemsize
    if _has_margins(array) and array.dtype == dtype:
        start = address(array) % ALIGNMENT // dtype.itemsize
        block = np.asarray(_Block(array, length * dtype.itemsize)).view(dtype)
    else:
        start = 0
        block = private_copy(np.broadcast_to(np.zeros((), dtype), length))
        block[: array.size].reshape(array.shape)[...] = array
    return Loan(far.exchange.wrap(block), far.exchange.load(np.array(start, "int32")))


def _has_margins(array: HostArray) -> bool:
    """Tell whether the block around an array lies in the pages that hold the array itself."""
    first = address(array)
    if not array.flags.c_contiguous or first % array.itemsize:
        return False
    last = first + array.nbytes - 1
    last_of_block = last + ALIGNMENT - first % ALIGNMENT
    return last_of_block // mmap.PAGESIZE == last // mmap.PAGESIZE


class _Block:
    """Presents the bytes from the last aligned address in front of an array, which it keeps."""

    def __init__(self, array: HostArray, size: int) -> None:
        self.array = array
        data = (address(array) // ALIGNMENT * ALIGNMENT, True)
        self.__array_interface__ = {"data": data, "shape": (size,), "typestr": "|u1", "version": 3}


def take_back(far: Adapter, results: list[Tensor], near: Adapter, device: str) -> list[Tensor]:
    """Return a graph's results as near tensors, each of which has its memory to itself."""
    taken: set[int] = set()
    tensors = []
    for y in results:
        far.exchange.wait(y)
        tensor = None
        if device == "cpu" and near.inventory.holds(far.dtype(y)) and can_lend(far, y, far):
            view: Any = far.exchange.view(y)
            if address(view) not in taken:
                taken.add(address(view))
                tensor = near.exchange.wrap(unlocked(view).view(view.dtype))
        tensors.append(move(far, y, Target(near, device), True) if tensor is None else tensor)
    return tensors
