"""`np.pad`, whose values may differ from edge to edge, and may be tensors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

import crosstensor as xt
from crosstensor import Array
from crosstensor._array.numpy.arguments import ArrayLike, together
from crosstensor._array.numpy.checks import as_elements, host_values, many_host_values
from crosstensor._array.numpy.shaping import as_numbers
from crosstensor._array.numpy.table import OWN, offered
from crosstensor._array.results import as_new
from crosstensor._runtime.owners import adapter_of


@offered(order=OWN)
def pad(
    array: ArrayLike, pad_width: Any, mode: Any = "constant", *, constant_values: ArrayLike = None
) -> Array:
    widths = as_numbers(pad_width)
    if constant_values is None:
        (x,) = together(array)
        result = xt.pad(x, widths, mode)
    elif mode != "constant":
        raise ValueError(f"mode {mode!r} has no use for constant_values; leave it out")
    else:
        x = together(array, constant_values)[0]
        result = padded(x, widths, constant_values)
    return as_new(result, "A", [x])


def padded(x: Array, widths: Any, values: ArrayLike) -> Array:
    """Pad with one value, or with one for each edge. A corner takes that of the later axis."""
    if type(values) in (bool, int, float):
        return xt.pad(x, widths, constant_values=values)
    fillings = as_elements(values, x)
    is_in_place = _may_fill_in_place(x, fillings)
    if not (fillings.ndim or is_in_place):
        return xt.pad(x, widths, constant_values=fillings)
    fillings = xt.broadcast_to(fillings, (x.ndim, 2))
    each_width = np.broadcast_to(widths, (x.ndim, 2)).tolist()
    if is_in_place:
        return _filled_in_place(x, each_width, fillings)
    for axis, (before, after) in enumerate(each_width):
        head = _margin(x, axis, before, fillings[axis, 0])
        tail = _margin(x, axis, after, fillings[axis, 1])
        if before or after:
            x = xt.concat([head, x, tail], axis=axis)
    return x


def _margin(x: Array, axis: int, width: int, value: Array) -> Array:
    return xt.broadcast_to(value, (*x.shape[:axis], width, *x.shape[axis + 1 :]))


def _may_fill_in_place(x: Array, fillings: Array) -> bool:
    """Tell whether the host can write to a padded tensor, and nothing records it."""
    adapter = adapter_of(x._value())
    if adapter.exchange.sharing != "mutable":
        return False
    for tensor in (x._value(), fillings._value()):
        if not adapter.functions.is_readable(tensor) or adapter.tracing.carries_gradient(tensor):
            return False
    return many_host_values(x) is not None


def _filled_in_place(x: Array, widths: Sequence[Sequence[int]], fillings: Array) -> Array:
    """Pad with zeros in one pass, and write over them before anything else sees the new tensor."""
    tensor = xt.pad(x._value(), widths)
    memory: Any = adapter_of(tensor).exchange.view(tensor)
    values = host_values(fillings)
    for axis, (before, after) in enumerate(widths):
        lines = memory.swapaxes(0, axis)
        lines[:before] = values[axis, 0]
        lines[len(lines) - after :] = values[axis, 1]
    return as_new(Array(tensor))
