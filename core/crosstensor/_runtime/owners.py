"""From a tensor to its adapter, and from what holds a tensor to that tensor.

The adapters are asked only about the first object of each class. Their answer is kept in a table,
so that each later tensor costs one look-up.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from types import EllipsisType, NoneType
from typing import Any

from crosstensor._base.compilers import forbids_caches
from crosstensor._base.dtypes import DType
from crosstensor._base.errors import UnsupportedError, type_name
from crosstensor._base.typing import Tensor
from crosstensor._runtime import registry
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.builtin import frontends_in_use
from crosstensor._runtime.wrappers import Wrapper

# Keyed by the class itself, the table would make torch.compile recompile whenever it grows. Each
# class in it is kept alive, so that no other can take its id.
_by_type_id: dict[int, Adapter] = {}
_kept_alive: list[type] = []

ON_REGISTER: list[Callable[[], None]] = [_by_type_id.clear]
"""Functions that each empty a cache. They run when an adapter is added, which may own any class."""

_NEVER_TENSORS = frozenset(
    (bool, int, float, complex, str, bytes, list, tuple, dict, slice, NoneType, EllipsisType, DType)
)

known_owner = _by_type_id.get
"""From `id(type(x))` to the adapter, if that class has been met. A loop over leaves asks this."""


def adapter_of(x: object) -> Adapter:
    """Return the adapter that owns a tensor, or raise TypeError if `x` is none."""
    adapter = _by_type_id.get(id(type(x))) or find_adapter(x)
    if adapter is None:
        raise not_a_tensor(x)
    return adapter


def find_adapter(x: object) -> Adapter | None:
    """Return the adapter that owns `x`, or None if it is no tensor."""
    cls = type(x)
    adapter = _by_type_id.get(id(cls))
    if adapter is not None or cls in _NEVER_TENSORS or isinstance(x, (Wrapper, Adapter)):
        return adapter
    for adapter in registry.adapters_in_use():
        if adapter.owns(x):
            # A proxy passes isinstance for its target, and its class says nothing of the next.
            if not forbids_caches() and x.__class__ is cls:
                _kept_alive.append(cls)
                _by_type_id[id(cls)] = adapter
            return adapter
    return None


@contextmanager
def leaving_table_as_it_is() -> Iterator[None]:
    """Forget the classes that a block of eager code meets while `torch.compile` is at work.

    The compiler has noted which classes the table lacks, and fails if it gains one meanwhile.
    """
    before = set(_by_type_id)
    try:
        yield
    finally:
        for added in set(_by_type_id) - before:
            _by_type_id.pop(added, None)


def not_a_tensor(x: object) -> Exception:
    """Return the error for something that no backend owns, with a note on each broken one."""
    error = TypeError(f"expected a tensor, got {type_name(x)}; make one with xt.asarray")
    if type(x) in _NEVER_TENSORS:
        return error
    for name, reason in registry.failures().items():
        if isinstance(reason, registry.TooOldError) and type(x).__module__.startswith(name):
            return reason
        error.add_note(str(reason))
    for adapter in registry.adapters_in_use():
        advice = adapter.tracing.refusal(x)
        if advice is not None:
            return UnsupportedError(advice)
    return error


def is_variable(x: object) -> bool:
    """Tell whether `x` is a frontend's variable, which holds a tensor of some backend."""
    for frontend in frontends_in_use():  # noqa: SIM110 (a generator would take twice as long)
        if isinstance(x, frontend.variable_classes):
            return True
    return False


def unwrapped(x: Any) -> Any:
    """Return the tensor that an Array or a variable holds now, with its gradient, or else `x`."""
    if _by_type_id.get(id(type(x))) is not None or type(x) in _NEVER_TENSORS:
        return x
    if isinstance(x, Wrapper):
        return x._value()
    for frontend in frontends_in_use():
        if isinstance(x, frontend.variable_classes):
            return frontend.value(x)
    return x


def described(x: Any) -> Any:
    """As `unwrapped`, for a caller that reads only a tensor's dtype, shape, device or backend."""
    if _by_type_id.get(id(type(x))) is not None:
        return x
    return x._borrowed() if isinstance(x, Wrapper) else unwrapped(x)


def unwrapped_leaves(leaves: Sequence[Any]) -> list[Any]:
    """Return many leaves with a tensor in place of each variable."""
    tensors = list(leaves)
    for frontend in frontends_in_use():
        classes = frontend.variable_classes
        tensors = [frontend.value(x) if isinstance(x, classes) else x for x in tensors]
    return tensors


def backend_of(x: Tensor, /) -> str:
    """Return the name of the backend that a tensor belongs to.

    >>> xt.backend_of(np.ones(3))
    'numpy'
    """
    return adapter_of(described(x)).name


def register(adapter: Adapter, /) -> None:
    """Add a backend to this process. One registered earlier under the same name is replaced."""
    registry.enroll(adapter)
    for forget in ON_REGISTER:
        forget()
