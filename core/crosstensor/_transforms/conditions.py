"""The condition of a branch or a loop, and whether Python can tell its value."""

from contextlib import suppress
from typing import Any

from crosstensor._base.errors import ConversionError
from crosstensor._base.typing import Tensor
from crosstensor._functions import astype
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.owners import find_adapter
from crosstensor._transforms.arguments import described
from crosstensor.capabilities._transforms import UntraceableError


def read_condition(name: str, pred: Any) -> Tensor:
    """Check that a condition is a 0-d tensor, and return it as one of bools."""
    owner = find_adapter(pred)
    if owner is None or owner.static_shape(pred) != ():
        raise TypeError(
            f"the condition of {name} cannot be {described(pred)}; give one truth value, "
            "as xt.any and xt.all do"
        )
    return astype(pred, "bool", copy=False)


def known_truth(adapter: Adapter, condition: Tensor) -> bool | None:
    """Return the value of a condition, or None if it is not known until run time."""
    value = adapter.tracing.value(condition)
    return None if value is None else bool(value)


def computed_truth(name: str, adapter: Adapter, condition: Tensor) -> bool:
    """Wait for a condition of a backend that is lazy, and has no branches or loops of its own."""
    if not adapter.tracing.is_compiling():
        with suppress(ConversionError):
            return bool(adapter.to_numpy(condition))
    raise cannot_stage(name, adapter, "the condition")


def cannot_stage(name: str, adapter: Adapter, what: str) -> UntraceableError:
    """Return the error for a branch or a loop that neither a graph nor Python can run."""
    return UntraceableError(
        f"{adapter.name} cannot make this {name} part of a graph, and {what} does not allow a loop "
        "in Python; use xt.jit and xt.vmap, which then do without the graph"
    )
