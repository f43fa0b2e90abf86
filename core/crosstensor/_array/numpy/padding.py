"""`np.pad`, whose values may differ from edge to edge, and may be tensors."""

from __future__ import annotations

from typing import Any

import numpy as np

import crosstensor as xt
from crosstensor import Array
from crosstensor._array.numpy.arguments import ArrayLike, together
from crosstensor._array.numpy.checks import as_elements
from crosstensor._array.numpy.shaping import as_numbers
from crosstensor._array.numpy.table import OWN, offered
from crosstensor._array.results import as_new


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
    if not fillings.ndim:
        return xt.pad(x, widths, constant_values=fillings)
    fillings = xt.broadcast_to(fillings, (x.ndim, 2))
    each_width = np.broadcast_to(widths, (x.ndim, 2))
    for edge in np.ndindex(each_width.shape):
        one = np.zeros_like(each_width)
        one[edge] = each_width[edge]
        x = xt.pad(x, one.tolist(), constant_values=fillings[edge])
    return x
