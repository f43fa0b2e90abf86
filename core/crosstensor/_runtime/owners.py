"""From a tensor to its adapter."""

import sys
from collections.abc import Callable, Sequence
from typing import Any

from crosstensor._base.compilers import forbids_caches
from crosstensor._base.errors import UnsupportedError, type_name
from crosstensor._base.typing import Tensor
from crosstensor._runtime import registry
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.wrappers import Wrapper

# Keyed by the class itself, these would make torch.compile recompile whenever they grow.
_by_type_id: dict[int, Adapter] = {}
_kept_alive: list[type] = []

ON_REGISTER: list[Callable[[], None]] = [_by_type_id.clear]
"""What drops all that has been learnt from the adapters, since a new one may own any class."""

STAND_INS: dict[type, Callable[[Callable[..., Any], Sequence[Any], Sequence[int]], Any]] = {}
"""For each class that stands for a tensor, how to call a function on operands among which it is.

The last argument gives the places of the operands that are indices.
"""

_NEVER_TENSORS = (bool, int, float, complex, str, bytes, list, tuple, dict, type(None))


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
    if adapter is not None or cls in _NEVER_TENSORS:
        return adapter
    for adapter in registry.adapters_in_use():
        if adapter.owns(x):
            # A proxy passes isinstance for its target, and its class says nothing of the next.
            if not forbids_caches() and x.__class__ is cls:
                _kept_alive.append(cls)
                _by_type_id[id(cls)] = adapter
            return adapter
    return None


def not_a_tensor(x: object) -> Exception:
    """Return the error for something that no backend owns, with a note on each broken one."""
    error = TypeError(f"expected a tensor, got {type_name(x)}; make one with xt.asarray")
    if type(x) in _NEVER_TENSORS:
        return error
    for name, reason in registry.failures().items():
        if isinstance(reason, registry.TooOldError) and type(x).__module__.startswith(name):
            return reason
        error.add_note(str(reason))
    refusals = [adapter.tracing.refusal(x) for adapter in registry.adapters_in_use()]
    return next((UnsupportedError(why) for why in refusals if why is not None), error)


def is_variable(x: object) -> bool:
    """Tell whether `x` is a variable of Keras, which holds a tensor of another backend."""
    return isinstance(x, getattr(sys.modules.get("keras"), "Variable", ()))


def unwrapped(x: Any) -> Any:
    """Return the tensor that an Array or a variable holds now, with its gradient, or else `x`."""
    if _by_type_id.get(id(type(x))) is not None:
        return x
    if isinstance(x, Wrapper):
        return x._value()
    return x.value if is_variable(x) else x


def unwrapped_leaves(leaves: Sequence[Any]) -> list[Any]:
    """Return many leaves with a tensor in place of each variable."""
    return (
        [x.value if is_variable(x) else x for x in leaves]
        if "keras" in sys.modules
        else list(leaves)
    )


def unwrapper_among(values: Sequence[Any]) -> Callable[..., Any] | None:
    """If some operand only stands for a tensor, return how to call a function on such operands."""
    for x in values:
        if not forbids_caches() and type(x) in STAND_INS:
            return STAND_INS[type(x)]
        if is_variable(x):
            return lambda function, operands, indices: function(*unwrapped_leaves(operands))
    return None


def backend_of(x: Tensor, /) -> str:
    """Return the name of the backend that a tensor belongs to.

    >>> xt.backend_of(np.ones(3))
    'numpy'
    """
    return adapter_of(unwrapped(x)).name


def register(adapter: Adapter, /) -> None:
    """Add a backend to this process. One registered earlier under the same name is replaced."""
    registry.enroll(adapter)
    for forget in ON_REGISTER:
        forget()
