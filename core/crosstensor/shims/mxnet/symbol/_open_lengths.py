"""Constants with a length that a graph leaves open, such as the batch size of a first state.

MXNet infers such a length from the constant's use. Here it is 1, and so is that of each array which
follows from the constant, until an operator that needs equal shapes gives it the others' length.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import crosstensor as xt
from crosstensor._base.shape import normalize_axis
from crosstensor.shims._axes import as_tuple
from crosstensor.shims.mxnet import ndarray as nd

FILLS = ("zeros", "ones", "full", "_zeros", "_ones", "_full", "_zeros_without_dtype")
OPEN = -1
_JOINS = ("concat", "Concat", "_rnn_param_concat")
_OF_ONE_SHAPE = ("where", "add_n", "ElementWiseSum")


def with_open_lengths(options: Mapping[str, Any]) -> dict[str, Any]:
    """Read the options of a fill outside MXNet's NumPy mode, where 0 is an open length."""
    shape = options.get("shape")
    if not isinstance(shape, (int, tuple, list)):
        return dict(options)
    return {**options, "shape": tuple([length or OPEN for length in as_tuple(shape)])}


def open_axes(operator: str | None, options: Mapping[str, Any]) -> list[int]:
    """List the axes that a node itself leaves open."""
    shape = options.get("shape")
    if operator not in FILLS or not isinstance(shape, tuple):
        return []
    return [axis for axis, length in enumerate(shape) if length == OPEN]


def needs_equal_shapes(operator: str | None) -> bool:
    return operator in _JOINS or operator in _OF_ONE_SHAPE


def stretched(
    operator: str,
    options: Mapping[str, Any],
    arrays: Sequence[Any],
    open_inputs: Mapping[int, Collection[int]],
) -> list[Any]:
    """Give the inputs that follow from an open constant the lengths of the other inputs.

    `open_inputs` has the position of each such input, with its open axes if it is the constant.
    """
    result = list(arrays)
    for position, axes in open_inputs.items():
        shape = list(arrays[position].shape)
        joined = None
        if operator in _JOINS:
            joined = normalize_axis(options.get("dim", 1), len(shape))
        if joined in axes:
            raise xt.UnsupportedError(
                "a constant is joined along an axis whose length is left open, so that length is "
                "unknown here; export the model with the constant's whole shape"
            )
        for other in [x.shape for x in arrays if x.ndim == len(shape)]:
            for axis, length in enumerate(other):
                if axis != joined and shape[axis] == 1:
                    shape[axis] = length
        result[position] = nd.broadcast_to(arrays[position], shape)
    return result
