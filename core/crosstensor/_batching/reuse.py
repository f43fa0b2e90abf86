"""Noticing that one buffer is filled again and again, and copying what it holds.

A buffer is a tensor, a bytearray or a container that can be written to. It is told by its place in
memory, and a change in it by a sample of its contents. A sighting keeps its buffer alive, so that a
new object cannot turn up in the place of an old one.
"""

import dataclasses
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from crosstensor._base.memory import address
from crosstensor._base.typing import HostArray, Tensor
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.owners import adapter_of, find_adapter, unwrapped
from crosstensor._runtime.wrappers import Wrapper
from crosstensor._trees.containers import Container, open_container

SMALL_BYTES = 2**16
"""The size up to which a buffer is its own sample."""

_SAMPLED_ELEMENTS = 256
_SAMPLED_CHILDREN = 1024
_MOST_CHILDREN = 64
_MOST_LEVELS = 4
_CONSTANTS = frozenset([int, float, complex, bool, str, bytes, type(None)])


class Sighting(NamedTuple):
    """A buffer, and what it held at one moment."""

    buffer: Any
    sample: object
    """None if the contents cannot be read at a small cost, as on a GPU."""
    size: int = 0
    """Its bytes of host memory."""

    def has_changed(self) -> bool:
        return sample_of(self.buffer) != self.sample

    def may_have_changed(self) -> bool:
        return self.sample is None or self.has_changed()


Sightings: TypeAlias = dict[int, Sighting]
"""The buffers in one item or result, each under its place in memory."""


def sightings_in(x: Any, levels: int = _MOST_LEVELS) -> Sightings:
    """Find the buffers in a nest."""
    if type(x) is np.ndarray:
        return _sightings_of_memory(x)
    if type(x) in _CONSTANTS:
        return {}
    container = _opened(x)
    if container is None:
        return _sightings_of_leaf(x)
    found = {}
    if not isinstance(x, tuple):
        found[id(x)] = Sighting(x, _sample_of_children(container))
    if levels:
        for child in container.children[:_MOST_CHILDREN]:
            found.update(sightings_in(child, levels - 1))
    return found


def _sightings_of_leaf(x: Any) -> Sightings:
    if isinstance(x, bytearray):  # A view that is kept would stop it from growing.
        return {id(x): Sighting(x, sample_of(x), len(x))}
    if not is_buffer(x):
        return {}
    if isinstance(x, (np.ndarray, memoryview)):
        return _sightings_of_memory(np.asarray(x))
    memory = _memory_of(x)
    if memory is None:
        return {id(x): Sighting(x, None)}
    found = {id(x): Sighting(x, _sample_of_memory(memory), memory.nbytes)}
    if adapter_of(unwrapped(x)).exchange.sharing == "mutable":  # Two tensors may share memory.
        found.update(_sightings_of_memory(memory))
    return found


def is_buffer(x: Any) -> bool:
    """Tell whether a leaf can take other values and stay the same object."""
    if isinstance(x, np.memmap):
        return x.mode != "r"
    if isinstance(x, (np.ndarray, bytearray, memoryview, Wrapper)):
        return True
    owner = find_adapter(unwrapped(x))
    if owner is None or isinstance(x, np.generic):
        return False
    is_variable = hasattr(x, "assign")
    return is_variable or owner.exchange.sharing != "immutable"


def _sightings_of_memory(memory: HostArray) -> Sightings:
    if not memory.size:
        return {}
    return {address(memory): Sighting(memory, _sample_of_memory(memory), memory.nbytes)}


def sample_of(x: Any) -> object:
    """Return something that changes with what a buffer holds, or None if that cannot be read."""
    container = _opened(x)
    if container is not None:
        return _sample_of_children(container)
    memory = _memory_of(x)
    return None if memory is None else _sample_of_memory(memory)


def _sample_of_children(container: Container) -> list[object]:
    children = container.children[:_SAMPLED_CHILDREN]
    return [child if type(child) in _CONSTANTS else id(child) for child in children]


def _sample_of_memory(memory: HostArray) -> bytes:
    if memory.nbytes <= SMALL_BYTES:
        return memory.tobytes()
    step = memory.size // _SAMPLED_ELEMENTS | 1  # An even step might stay in one column.
    return memory.flat[::step].tobytes()


def _memory_of(x: Any) -> HostArray | None:
    if isinstance(x, (np.ndarray, bytearray, memoryview)):
        return np.asarray(x)
    tensor = unwrapped(x)
    try:
        return _host_view(adapter_of(tensor), tensor)
    except (BufferError, RuntimeError, ValueError):  # NumPy lacks its dtype, or it has no memory.
        return None


def _host_view(owner: Adapter, x: Tensor) -> HostArray | None:
    if owner.is_sparse(x) or owner.tracing.is_traced(x):
        return None
    if owner.device(x) != "cpu" or owner.dtype(x).kind == "other":
        return None
    if owner.exchange.sharing == "mutable" and owner.exchange.has_dlpack:
        # After `view`, a torch tensor could not grow any more.
        return np.from_dlpack(owner.exchange.to_dlpack(x))
    return owner.exchange.view(x)


def size_of(seen: Sightings) -> int:
    """Return the bytes of host memory in the largest of some buffers."""
    return max([sighting.size for sighting in seen.values()], default=0)


def own_copy(x: Any, levels: int = _MOST_LEVELS) -> Any:
    """Copy the buffers in a nest. Other objects stay themselves."""
    if type(x) in _CONSTANTS:
        return x
    if type(x) is np.ndarray:
        return x.copy()
    container = _opened(x)
    if container is None:
        return copy_of_leaf(x)
    children = list(container.children)
    if levels:
        children[:_MOST_CHILDREN] = [own_copy(y, levels - 1) for y in children[:_MOST_CHILDREN]]
    return container.rebuild(children)


def copy_of_leaf(x: Any) -> Any:
    """Return what no later write to `x` can change, with the gradient of `x`."""
    if not is_buffer(x):
        return x
    if isinstance(x, (np.ndarray, bytearray)):
        return x.copy()
    if isinstance(x, memoryview):
        return np.array(x).data
    if isinstance(x, Wrapper):
        return x._around(copy_of_leaf(x._value()))
    tensor = unwrapped(x)
    owner = adapter_of(tensor)
    return owner.sparse.copy(tensor) if owner.is_sparse(tensor) else owner.exchange.copy(tensor)


def _opened(x: Any) -> Container | None:
    """Open the containers that hold their children. Another mapping may read them from a file."""
    if isinstance(x, (dict, list, tuple)) or dataclasses.is_dataclass(type(x)):
        return open_container(x)
    return None
