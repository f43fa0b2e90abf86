"""Reading the tensors and the options that layers take."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from crosstensor._base import positions
from crosstensor._base.dtypes import DType
from crosstensor._base.errors import ShapeError, a_type
from crosstensor._base.shape import as_int, differ
from crosstensor._base.typing import Dimension, Dims, Tensor
from crosstensor._calls.call import Call
from crosstensor._calls.dimensions import read_shape
from crosstensor._calls.numbers import number_kind
from crosstensor._calls.operands import Operand
from crosstensor._functions.gathering import Check, checked_when_run
from crosstensor._kernels.nn.base import FLOAT
from crosstensor._runtime.adapter import Adapter


def floats(call: Call, *operands: Operand) -> DType:
    """Bring tensors to one floating dtype. An optional one may stay None."""
    return call.promote(FLOAT, *operands)


def dims_of(argument: str, x: Operand, layout: str, least: int, most: int | None = None) -> Dims:
    """Return the static shape of a tensor that must have from `least` to `most` axes."""
    if len(x.dims) < least or (most is not None and len(x.dims) > most):
        raise ShapeError(f"{argument} cannot have shape {x.dims}; give one of shape {layout}")
    return x.dims


def check_shape(argument: str, x: Operand, wanted: Dims) -> None:
    """Refuse a tensor that is known to have another shape. An optional one may be None."""
    if x.is_none:
        return
    dims = x.dims
    if len(dims) != len(wanted) or any([differ(a, b) for a, b in zip(dims, wanted, strict=True)]):
        raise ShapeError(f"{argument} cannot have shape {dims} here; give one of shape {wanted}")


def check_spreads(argument: str, x: Operand, over: Dims) -> None:
    """Refuse a tensor that is known not to broadcast to a shape."""
    pairs = zip(x.dims[::-1], over[::-1], strict=False)
    if len(x.dims) > len(over) or any([a != 1 and differ(a, b) for a, b in pairs]):
        raise ShapeError(
            f"{argument} cannot have shape {x.dims} here; give one that broadcasts to {over}"
        )


def range_check(
    call: Call, length: int | None, what: str, ignored: int | None = None, *, axis: int = 0
) -> Check:
    """Return the check that indices lie below a length, which also gives them the index dtype.

    If the length is None, it is that of `axis` in the tensor that the check gets beside them.
    """
    adapter = call.adapter
    functions = call.functions
    index = functions.index_dtype()

    def check(x: Tensor, indices: Tensor) -> Tensor:
        values = None if length is None else functions.host_values(indices)
        if values is None and (functions.is_lazy or functions.carries_checks()):
            end = adapter.tracing.length(x, axis) if length is None else length
            return checked_when_run(adapter, indices, end, what, ignored=ignored)
        if length is not None and values is not None and not positions.are_below(values, length):
            if ignored is not None:
                values = values[values != ignored]
            positions.check_range(values, length, what)
        return functions.cast(indices, index)

    return check


def integer(argument: str, given: object, least: int) -> int:
    """Read an int, which must be at least `least`."""
    value = as_int(given, argument)
    if value < least:
        raise ShapeError(f"{argument} cannot be {value}; give at least {least}")
    return value


def per_axis(argument: str, given: Any, count: int) -> list[Any]:
    """Read one value for all of `count` axes, or a sequence with a value for each."""
    # Under torch.compile an int may be a symbol, which `hasattr` fails on.
    has_length = not isinstance(given, int) and hasattr(given, "__len__")
    is_sequence = has_length and getattr(given, "ndim", None) != 0
    listed = list(given) if is_sequence else [given]
    if len(listed) == count:
        return listed
    if len(listed) == 1:
        return listed * count
    axes = "axis" if count == 1 else "axes"
    raise ShapeError(
        f"{argument} cannot be {given!r:.64} for {count} spatial {axes}; "
        "give one number, or one for each axis"
    )


def integers(argument: str, given: Any, count: int, least: int) -> list[int]:
    """Read one int for all of `count` axes, or one for each."""
    return [integer(argument, value, least) for value in per_axis(argument, given, count)]


def read_size(adapter: Adapter, size: Sequence[Dimension]) -> list[Dimension]:
    """Read the lengths to which an image is brought. They may be run-time scalars."""
    read = read_shape(size, adapter)
    if any([n is not None and n < 1 for n in read.known]):
        raise ShapeError(f"a size of {tuple(read.known)} has no pixels; ask for at least one")
    return read.given


def real_number(argument: str, given: Any, least: float | None = None) -> float:
    """Read a real number that is no tensor."""
    if number_kind(given) not in ("int", "float") and not isinstance(given, np.integer):
        raise TypeError(f"{argument} cannot be {a_type(given)}; give a Python number")
    value = float(given)
    is_nan = value != value
    if is_nan or (least is not None and value < least):
        wanted = "a number" if least is None else f"at least {least}"
        raise ValueError(f"{argument} cannot be {value}; give {wanted}")
    return value


def flag(argument: str, given: object) -> bool:
    """Read True or False."""
    if not isinstance(given, (bool, np.bool_)):
        raise TypeError(f"{argument} cannot be {a_type(given)}; give True or False")
    return bool(given)
