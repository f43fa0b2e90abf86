"""What a function and the transforms around it can tell each other.

A function asks which transforms are running it (`enclosing`), and which of its tensors `jit` has
made from NumPy arrays (`came_as_numpy`). In turn it tells `jit` which of the library's own state
it reads (`depend_on` and `SETTINGS`), as no argument shows that.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

from crosstensor._base.compilers import is_interpreted
from crosstensor._base.threads import PerThread
from crosstensor._base.typing import Tensor

SETTINGS: list[Callable[[], Hashable]] = []
"""Readers of the library's modes and settings. `jit` compiles anew when one gives another value."""

_transforms: PerThread[tuple[str, ...]] = PerThread(())
_adopted: PerThread[tuple[Tensor, ...]] = PerThread(())
_state_watcher: PerThread[Callable[[object], None] | None] = PerThread(None)


def enclosing() -> tuple[str, ...]:
    """Return "vjp", "vmap", "jit" or "loop" for each transform around the caller."""
    return _transforms.value


def inside(name: str, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call a function on behalf of a transform."""
    if kwargs:
        return inside(name, lambda: function(*args, **kwargs))
    return _transforms.call_with((*_transforms.value, name), function, *args)


def came_as_numpy(x: object) -> bool:
    """Tell whether a tensor is what `jit` has made of a NumPy array among its arguments."""
    return any([x is tensor for tensor in _adopted.value])


def with_adopted(tensors: Sequence[Tensor], function: Callable[[], Any]) -> Any:
    """Call a function, for which some tensors came as NumPy arrays."""
    return _adopted.call_with((*_adopted.value, *tensors), function)


def depend_on(x: object) -> None:
    """Say that the caller reads one of the library's objects, such as a parameter of a block.

    A function that `jit` is tracing is then compiled anew when the object has changed.
    """
    if not is_interpreted() and _state_watcher.value is not None:
        _state_watcher.value(x)


def watching_state(watcher: Callable[[object], None], function: Callable[[], Any]) -> Any:
    """Call a function, and hand to `watcher` each object that it depends on."""
    return _state_watcher.call_with(watcher, function)
