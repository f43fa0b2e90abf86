"""Bringing inputs and constants to the dtypes of a call, without losing a value."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

import crosstensor as xt
from crosstensor._base.compilers import is_interpreted
from crosstensor._base.typing import Tensor
from crosstensor._graph.graph import Graph, Port
from crosstensor._graph.places import Place, is_host
from crosstensor._graph.tensors import cast, refuse_if
from crosstensor._runtime.owners import adapter_of

_INTEGERS = {"int", "uint"}


def fitted(port: Port, x: Any, place: Place, recast: Mapping[str, xt.DType]) -> Any:
    """Bring an input to the call's backend, in its port's dtype.

    `recast` replaces a dtype by another, as `{"float32": xt.float16}` does for weights in half.
    """
    if x is None:
        return None
    if isinstance(x, list):
        return [fitted(port, each, place, recast) for each in x]
    found = xt.dtype(x)
    declared = port.dtype or found
    are_integers = found.kind in _INTEGERS and declared.kind in _INTEGERS
    if found.kind != declared.kind and not are_integers:
        raise TypeError(
            f"input {port.name!r} is of {found.name}, and the model takes {declared.name}; "
            "cast it with xt.astype"
        )

    wanted = recast.get(declared.name, declared)
    held = place.adapter.inventory.nearest(wanted)  # This differs where the backend lacks `wanted`.
    if found is held and held is wanted:
        return place.put(x)

    subject = f"input {port.name!r} has a value that does not fit"
    advice = "check the values, or export the model with a wider dtype"
    _check_fit(x, wanted, f"{subject} {wanted.name}, which the model takes; {advice}")
    if held is not wanted:
        lack = f"{place.adapter.name} lacks {wanted.name}; {place.adapter.inventory.advice}"
        _check_fit(x, held, f"{subject} {held.name}, and {lack}")
    if is_host(x) and are_integers and not is_interpreted():
        x = cast(x, held)  # On its way to the backend it would pass through another dtype.
    return cast(place.put(x), held)


def _check_fit(x: Tensor, dtype: xt.DType, message: str) -> None:
    """Refuse an integer that a cast would wrap around, and a float that it would make infinite."""
    found = xt.dtype(x)
    if found is dtype or not adapter_of(x).functions.can_check(x):
        return
    error = xt.ConversionError(message)
    if found.kind in _INTEGERS:
        if xt.iinfo(found).min < xt.iinfo(dtype).min:
            refuse_if(xt.less(x, xt.iinfo(dtype).min), error)
        if xt.iinfo(found).max > xt.iinfo(dtype).max:
            refuse_if(xt.greater(x, xt.iinfo(dtype).max), error)
    elif xt.finfo(found).max > xt.finfo(dtype).max:
        magnitude = xt.abs(x)
        is_beyond = xt.greater(magnitude, float(xt.finfo(dtype).max))
        is_finite = xt.isfinite(x)
        refuse_if(xt.logical_and(is_beyond, is_finite), error)


def for_weights_in(graph: Graph, old: xt.DType, new: xt.DType) -> Graph:
    """Return a graph for weights that were cast from the dtype `old` to `new`.

    Its epsilons and masks are cast too, so that they do not widen the results. A mask's vast
    negative numbers become the least of `new`. A constant that would lose any other value is kept.
    """
    if new.bits >= old.bits:
        return graph
    constants = dict(graph.constants)
    least = float(xt.finfo(new).min)
    for name in graph.cast_with_weights:
        array = constants.get(name)
        if array is None or xt.dtype(array) is not old:
            continue
        bounded = np.where(np.isfinite(array), np.maximum(array, least), array)
        with np.errstate(over="ignore"):
            narrow = xt.astype(bounded, new)
        vanishes = (narrow == 0) & (array != 0)
        overflows = np.isinf(narrow) & np.isfinite(array)
        if not (vanishes.any() or overflows.any()):
            constants[name] = narrow
    return replace(graph, constants=constants)
