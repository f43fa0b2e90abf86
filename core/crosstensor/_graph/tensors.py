"""What the operators of every reader ask of their tensors: shapes, values, dtypes and slices."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import crosstensor as xt
from crosstensor._base.typing import HostArray, Tensor
from crosstensor._graph.places import beside, nearest
from crosstensor._runtime.owners import adapter_of

Ints = Sequence[int]


def dims(x: Tensor) -> tuple[int, ...]:
    """Return a tensor's shape as ints."""
    shape = xt.shape(x)
    if all([type(n) is int for n in shape]):
        return shape
    return tuple([n if isinstance(n, int) else int(values_of(n)) for n in shape])


def rank(x: Tensor) -> int:
    """Return a tensor's number of axes."""
    return len(xt.shape(x))


def on_host(x: Tensor) -> HostArray:
    """Return a tensor's values, or say why they are not known."""
    array = xt.constant_value(x) if xt.is_tensor(x) else None
    if array is None:
        raise xt.UnsupportedError(
            "it needs the values of a tensor, and a compiler or vmap does not know them; "
            "call the model without jit and vmap"
        )
    return array


def values_of(x: Tensor) -> Any:
    """Return a tensor as Python numbers, for an operator whose result's shape depends on them.

    Such a use has no gradient.
    """
    if xt.is_tensor(x):
        x = xt.stop_gradient(x)
    return on_host(x).tolist()


def scalar(value: Any) -> Any:
    """Return the number in a static input, which exporters often give an axis of length 1."""
    return scalar(value[0]) if isinstance(value, list) else value


def axis_in(axis: int, count: int) -> int:
    """Return an axis as a position from the start."""
    if not -count <= axis < count:
        raise IndexError(f"axis {axis} is out of range for {count} axes; check the inputs' ranks")
    return axis % count


def refuse_if(is_wrong: Tensor, error: Exception) -> None:
    """Raise an error if any element is true: at once, or under `xt.jit` after the run."""
    adapter_of(is_wrong).functions.refuse_if(is_wrong, error)


def check_range(what: str, x: Tensor, lowest: int, highest: int) -> None:
    """Refuse integers that lie outside a closed range."""
    if not adapter_of(x).functions.can_check(x):
        return
    is_below = xt.less(x, lowest)
    is_above = xt.greater(x, highest)
    error = IndexError(f"{what} is out of range; give {lowest} to {highest}")
    refuse_if(xt.logical_or(is_below, is_above), error)


def cast(x: Tensor, dtype: xt.DType) -> Tensor:
    """Cast to a dtype, or to the one that the backend has in its stead."""
    return x if xt.dtype(x) is dtype else xt.astype(x, nearest(dtype, x), copy=False)


def through_floats(function: Callable[..., Tensor], x: Tensor, *others: Tensor) -> Tensor:
    """Compute with integers as floats, and cut the result to the dtype of the first."""
    result = function(*[cast(each, xt.float64) for each in (x, *others)])
    if xt.dtype(result) is not xt.float64:
        adapter = adapter_of(result)
        error = xt.ConversionError(
            f"an integer result has more digits than float32, and {adapter.name} lacks float64; "
            f"{adapter.inventory.advice}"
        )
        magnitude = xt.abs(result)
        refuse_if(xt.greater(magnitude, 2**24), error)
    return cast_like(result, x)


def cast_like(x: Tensor, like: Tensor) -> Tensor:
    """Cast to the dtype of another tensor."""
    return cast(x, xt.dtype(like))


def widened(x: Tensor) -> Tensor:
    """Return a tensor in float32, unless it is of a wider float."""
    return x if xt.dtype(x) is xt.float64 else cast(x, xt.float32)


def constant(values: Any, like: Tensor) -> Tensor:
    """Make a tensor beside another. Floats take its dtype."""
    array = np.asarray(values)
    if array.dtype.kind == "f":
        return xt.asarray(array, dtype=xt.dtype(like), like=like)
    return beside(array, like)


def along(x: Tensor, axis: int, index: Any) -> Tensor:
    """Index one axis."""
    earlier_axes = [slice(None)] * axis_in(axis, rank(x))
    return xt.getitem(x, (*earlier_axes, index))


def on_axis(x: Tensor, axis: int, count: int) -> Tensor:
    """Shape a vector so that it broadcasts along one of `count` axes."""
    later_axes = [1] * (count - 1 - axis_in(axis, count))
    return xt.reshape(x, (-1, *later_axes))


def positions(length: int, axis: int, count: int, like: Tensor) -> Tensor:
    """Return the numbers below `length`, along one of `count` axes."""
    numbers = xt.arange(length, dtype=nearest(xt.int64, like), like=like)
    later_axes = [1] * (count - 1 - axis)
    return xt.reshape(numbers, (length, *later_axes))


def padded(
    x: Tensor, widths: Sequence[tuple[int, int]], fill: Any = 0, mode: str = "constant"
) -> Tensor:
    """Pad the last axes. A negative width crops."""
    earlier_axes = [(0, 0)] * (rank(x) - len(widths))
    widths = [*earlier_axes, *widths]
    if any([n + low + high < 0 for n, (low, high) in zip(dims(x), widths, strict=True)]):
        raise xt.ShapeError(f"the pads {widths} crop more than the shape {dims(x)} has; crop less")

    padding = [(max(low, 0), max(high, 0)) for low, high in widths]
    if not any([low or high for low, high in padding]):
        return _cropped(x, widths)
    if mode == "constant":
        # One end may crop more than the tensor has, and so into the other end's padding.
        return _cropped(xt.pad(x, padding, constant_values=fill), widths)
    return xt.pad(_cropped(x, widths), padding, mode)


def _cropped(x: Tensor, widths: Sequence[tuple[int, int]]) -> Tensor:
    """Cut off each end whose width is negative."""
    if all([low >= 0 and high >= 0 for low, high in widths]):
        return x
    kept = [slice(max(-low, 0), high if high < 0 else None) for low, high in widths]
    return xt.getitem(x, tuple(kept))


def extreme(x: Tensor, *, highest: bool) -> Any:
    """Return the least or the greatest value of a tensor's dtype."""
    dtype = xt.dtype(x)
    if dtype.kind == "bool":
        return highest
    if dtype.kind == "float":
        return xt.inf if highest else -xt.inf
    return xt.iinfo(dtype).max if highest else xt.iinfo(dtype).min


def chosen(name: str, value: str, options: dict[str, Any]) -> Any:
    """Return what `options` has for the value of the option `name`, or say what it could be."""
    if value not in options:
        raise ValueError(f"{name} cannot be {value!r}; use one of {', '.join(options)}")
    return options[value]
