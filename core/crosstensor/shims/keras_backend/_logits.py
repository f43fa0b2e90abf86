"""Remembering the logits behind the result of `sigmoid` or `softmax`, for a cross-entropy.

A probability that has been rounded to 0 or 1 has lost its loss and its gradient. So Keras keeps the
logits as an attribute of the result, and its cross-entropies use those. Where they are kept here
depends on the result:

- A node of a graph has them as an attribute, as in Keras.
- Any other tensor either takes no attribute, or would be saved with it. Its logits are in
  `_ENTRIES`, until a weak reference tells that it has died.
- If the tensor takes no weak reference, the Array around it is watched. With no Array, the logits
  are not kept.

Most frameworks' tensors can be written to. There the logits are a copy, and they count only while
they still give the result's values.
"""

import weakref
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import crosstensor as xt
from crosstensor._base.compilers import forbids_caches
from crosstensor._base.typing import Tensor
from crosstensor._runtime.owners import adapter_of, find_adapter
from crosstensor._runtime.wrappers import opened
from crosstensor.shims._axes import Ints
from crosstensor.shims.keras_backend._operands import tensor
from crosstensor.shims.keras_backend._reductions import logsumexp
from crosstensor.shims.keras_backend._wrapping import wrapping

_Origin: TypeAlias = tuple[Tensor, bool, Ints | None]
"""The logits, whether they went into a softmax, and its axes."""


class _Entry(NamedTuple):
    origin: _Origin
    owner: weakref.ref[Any]
    """The result, or the Array around it. Its death removes the entry."""
    held: Tensor | None
    """The result, if its Array is the owner, so that no other tensor gets its `id`."""


_ENTRIES: dict[int, _Entry] = {}
"""By the `id` of a result."""


def activated(x: Any, *, is_softmax: bool, axis: Ints | None = None) -> Tensor:
    """Return the sigmoid, or the softmax over some axes, and remember its logits."""
    logits = tensor(opened(x))
    output = _probabilities(logits, is_softmax, axis)
    result = _wrapped_as_result_of(x, output)
    kept = xt.astype(logits, adapter_of(output).dtype(output), copy=_can_change(output))
    origin = (kept, is_softmax, axis)
    if forbids_caches() or _is_node(output):
        output._crosstensor_logits = origin
    elif type(output).__weakrefoffset__:
        _enter(output, origin, owner=output)
    elif result is not output:
        _enter(output, origin, owner=result)
    return result


def _is_node(x: Tensor) -> bool:
    return adapter_of(x).tracing.is_traced(x) and hasattr(x, "__dict__")


@wrapping
def _wrapped_as_result_of(x: Any, output: Tensor) -> Tensor:
    """Wrap `output` if a function of `K` that was given `x` would wrap its result."""
    return output


def _enter(output: Tensor, origin: _Origin, *, owner: object) -> None:
    key = id(output)
    forget = _ENTRIES.pop  # The module's names may be gone when the last result dies.
    reference = weakref.ref(owner, lambda _: forget(key))
    held = None if owner is output else output
    _ENTRIES[key] = _Entry(origin, reference, held)


def preferring_logits(
    loss: Callable[[Tensor, bool], Tensor], output: Tensor, from_logits: bool
) -> Tensor:
    """Return `loss(logits, True)` if `output` has logits, and else `loss(output, from_logits)`."""
    origin = _origin_of(output)
    if origin is None:
        return loss(output, from_logits)
    logits, is_softmax, axis = origin
    if not _can_change(output):
        return loss(logits, True)

    # The result may have been written to since. Under a compiler, only the run will tell.
    expected = _probabilities(xt.stop_gradient(logits), is_softmax, axis)
    are_nan = xt.logical_and(xt.isnan(expected), xt.isnan(output))
    are_same = xt.logical_or(xt.equal(expected, output), are_nan)
    is_unchanged = xt.all(are_same)
    known = None if forbids_caches() else adapter_of(output).functions.host_values(is_unchanged)
    if known is None:
        return xt.where(is_unchanged, loss(logits, True), loss(output, from_logits))
    if known:
        return loss(logits, True)
    return loss(output, from_logits)


def _probabilities(logits: Tensor, is_softmax: bool, axis: Ints | None) -> Tensor:
    if not is_softmax:
        return xt.nn.sigmoid(logits)
    if isinstance(axis, int):
        return xt.nn.softmax(logits, axis)
    log_total = logsumexp(logits, axis, keepdims=True)
    return xt.exp(xt.subtract(logits, log_total))


def _can_change(x: Tensor) -> bool:
    return adapter_of(x).exchange.sharing != "immutable"


def _origin_of(output: Any) -> _Origin | None:
    adapter = find_adapter(output)
    if adapter is None:
        return None
    origin: _Origin | None = getattr(output, "_crosstensor_logits", None)
    if origin is None and not forbids_caches() and id(output) in _ENTRIES:
        origin = _ENTRIES[id(output)].origin
    if origin is None:
        return None
    logits, _, _ = origin
    if adapter.static_shape(logits) != adapter.static_shape(output):  # It was reshaped in place.
        return None
    if adapter.tracing.is_traced(output):
        return origin
    # A result that was detached in place, or is differentiated on its own, has left its logits.
    if adapter.tracing.carries_gradient(logits) != adapter.tracing.carries_gradient(output):
        return None
    return origin
