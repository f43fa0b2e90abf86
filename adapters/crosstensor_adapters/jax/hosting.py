"""A compiled function from NumPy arrays to NumPy arrays, that copies as little as it can.

For a formula on large arrays, to move the data takes longer than to compute. Two things spare that.

JAX reads an array in place only if that starts at a multiple of 64 bytes, which NumPy's seldom do.
So the graph gets a slightly longer block that does start there, and the place of the first element
in it. XLA folds that slice into the loop that reads the array, and the margins are never read.

A result stays in JAX's memory, of which the caller gets a writable view. New memory is slow to
touch at first, so when that view has died, the memory is given to the next call for its result.
"""

import math
import mmap
import weakref
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.extend.core import jaxpr_as_fun

from crosstensor.capabilities import Flat, HostArray
from crosstensor.capabilities.memory import ALIGNMENT, aligned_empty, is_packed, private_copy
from crosstensor_adapters.jax.exactness import as_written

_LEAST_BYTES = 2**20
"""A smaller array is copied, which takes hardly longer."""

_MOST_SPARE_BYTES = 2**28

_UNFUSED = ("reduce", "arg", "cum", "dot", "conv_", "sort", "fft", "scan", "while", "cond")
"""How the names of primitives begin for which XLA would first copy a slice out of its block."""

_spares: deque[jax.Array] = deque(maxlen=8)
"""Results that nobody uses any more, with the latest at the right."""


class HostFunction:
    """A function of arrays of one shape and dtype, and of Python numbers."""

    def __init__(self, function: Flat) -> None:
        self._function = function
        self._compiled: Any = None

    def __call__(self, inputs: Sequence[Any]) -> list[HostArray]:
        if self._compiled is None:
            self._compile(inputs)
        given = list(inputs)
        starts = []
        for place in self._large:
            if self._takes_blocks:
                given[place], start = _block_around(inputs[place])
                starts.append(start)
            elif not is_packed(inputs[place]):
                given[place] = private_copy(inputs[place])
        results = self._compiled([_spare(y) for y in self._large_results], given, starts)
        return _handed_out(results)

    def _compile(self, inputs: Sequence[Any]) -> None:
        # JAX keeps its traces by function, so each needs a new one.
        traced: Any = jax.make_jaxpr(as_written(lambda given: self._function(given)))(list(inputs))
        self._large = [place for place, x in enumerate(traced.in_avals) if _is_large(x)]
        self._large_results = [y for y in traced.out_avals if _is_large(y)]
        self._takes_blocks = _is_one_loop(traced.jaxpr)

        def run(spares: Any, given: list[Any], starts: Sequence[Any]) -> Any:
            for place, start in zip(self._large, starts, strict=False):
                like = traced.in_avals[place]
                elements = lax.dynamic_slice(given[place], [start], [like.size])
                given[place] = elements.reshape(like.shape)
            return jaxpr_as_fun(traced)(*given)

        self._compiled = jax.jit(run, donate_argnums=0, keep_unused=True)


def _is_large(x: Any) -> bool:
    return math.prod(x.shape) * x.dtype.itemsize >= _LEAST_BYTES


def _is_one_loop(jaxpr: Any) -> bool:
    for equation in jaxpr.eqns:
        if equation.primitive.name.startswith(_UNFUSED):
            return False
        inner = [getattr(value, "jaxpr", value) for value in equation.params.values()]
        if not all([_is_one_loop(each) for each in inner if hasattr(each, "eqns")]):
            return False
    return True


class _Memory:
    """Shows NumPy some bytes, and keeps their owner alive."""

    def __init__(self, owner: object, address: int, size: int) -> None:
        self.owner = owner
        data = (address, False)
        self.__array_interface__ = {"data": data, "shape": (size,), "typestr": "|u1", "version": 3}


def _block_around(array: HostArray) -> tuple[HostArray, int]:
    """Return an aligned vector that has an array's elements in C order, and where they start."""
    address = array.ctypes.data
    before = address % ALIGNMENT
    size = array.nbytes + ALIGNMENT
    last_page = (address + array.nbytes - 1) // mmap.PAGESIZE
    is_in_own_pages = (address - before + size - 1) // mmap.PAGESIZE == last_page
    if array.flags.c_contiguous and before % array.itemsize == 0 and is_in_own_pages:
        block = np.asarray(_Memory(array, address - before, size)).view(array.dtype)
        return block, before // array.itemsize
    block = aligned_empty([size // array.itemsize], array.dtype)
    block[: array.size].reshape(array.shape)[...] = array
    return block, 0


def _handed_out(results: Sequence[jax.Array]) -> list[HostArray]:
    """Wait for some results, and return writable arrays, each of which has its memory to itself."""
    arrays = []
    taken = set()
    for y in results:
        view = np.asarray(y)
        if not _is_large(view) or view.ctypes.data in taken:
            arrays.append(view.copy())
            continue
        taken.add(view.ctypes.data)
        memory = _Memory(view, view.ctypes.data, view.nbytes)
        weakref.finalize(memory, _keep, y).atexit = False
        arrays.append(np.asarray(memory).view(view.dtype).reshape(view.shape))
    return arrays


def _keep(y: jax.Array) -> None:
    _spares.append(y)
    with suppress(IndexError):  # Another thread has taken the rest.
        while sum([x.nbytes for x in _spares.copy()]) > _MOST_SPARE_BYTES:
            _spares.popleft()


def _spare(like: Any) -> jax.Array:
    """Return memory for a result: an earlier one's if there is any of that shape and dtype."""
    with suppress(IndexError):
        for _ in range(len(_spares)):
            y = _spares.pop()
            if y.shape == like.shape and y.dtype == like.dtype:
                return y
            _spares.appendleft(y)
    return jnp.empty(like.shape, like.dtype)
