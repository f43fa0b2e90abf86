"""Functions that reduce axes, by default all, and those that sort or search along one."""

from collections.abc import Callable
from typing import NamedTuple

import crosstensor as xt
from crosstensor._base.typing import DTypeLike, Tensor
from crosstensor._calls.options import choice
from crosstensor.shims._arithmetic import in_dtype, in_int64
from crosstensor.shims._axes import Ints, known_ints
from crosstensor.shims.keras_backend import _reductions as keras
from crosstensor.shims.keras_backend._operands import tensor
from crosstensor.shims.tensorflow._creation import cast
from crosstensor.shims.tensorflow._operation import operation

# The names that are in both `tf` and `tf.math`.
__all__ = [
    "argmax", "argmin", "count_nonzero", "cumprod", "cumsum", "reduce_all", "reduce_any",
    "reduce_logsumexp", "reduce_max", "reduce_mean", "reduce_min", "reduce_prod", "reduce_sum",
]  # fmt: skip


class TopK(NamedTuple):
    """What `top_k` returns."""

    values: Tensor
    indices: Tensor


@operation
def reduce_sum(input_tensor: Tensor, axis: Ints | None = None, keepdims: bool = False) -> Tensor:
    """Sum over some axes."""
    return keras.sum(input_tensor, axis, keepdims)


@operation
def reduce_prod(input_tensor: Tensor, axis: Ints | None = None, keepdims: bool = False) -> Tensor:
    """Multiply over some axes."""
    return keras.prod(input_tensor, axis, keepdims)


@operation
def reduce_mean(input_tensor: Tensor, axis: Ints | None = None, keepdims: bool = False) -> Tensor:
    """Average over some axes. The mean of integers is an integer."""
    return keras.mean(input_tensor, axis, keepdims)


@operation
def reduce_max(input_tensor: Tensor, axis: Ints | None = None, keepdims: bool = False) -> Tensor:
    """Return the greatest element over some axes."""
    return keras.max(input_tensor, axis, keepdims)


@operation
def reduce_min(input_tensor: Tensor, axis: Ints | None = None, keepdims: bool = False) -> Tensor:
    """Return the least element over some axes."""
    return keras.min(input_tensor, axis, keepdims)


@operation
def reduce_variance(
    input_tensor: Tensor, axis: Ints | None = None, keepdims: bool = False
) -> Tensor:
    """Return the variance over some axes, without correction."""
    return keras.var(input_tensor, axis, keepdims)


@operation
def reduce_std(input_tensor: Tensor, axis: Ints | None = None, keepdims: bool = False) -> Tensor:
    """Return the square root of `reduce_variance`."""
    return keras.std(input_tensor, axis, keepdims)


@operation
def reduce_any(input_tensor: Tensor, axis: Ints | None = None, keepdims: bool = False) -> Tensor:
    """Tell whether some element is true, over some axes."""
    return keras.any(input_tensor, axis, keepdims)


@operation
def reduce_all(input_tensor: Tensor, axis: Ints | None = None, keepdims: bool = False) -> Tensor:
    """Tell whether every element is true, over some axes."""
    return keras.all(input_tensor, axis, keepdims)


@operation
def reduce_logsumexp(
    input_tensor: Tensor, axis: Ints | None = None, keepdims: bool = False
) -> Tensor:
    """Return `log(sum(exp(x)))` over some axes, without overflow on the way."""
    return keras.logsumexp(input_tensor, axis, keepdims)


@operation
def count_nonzero(
    input: Tensor, axis: Ints | None = None, keepdims: bool = False, dtype: DTypeLike = None
) -> Tensor:
    """Count the elements other than zero over some axes, by default in int64."""
    counts = xt.count_nonzero(tensor(input), axis=keras.axes(axis), keepdims=bool(keepdims))
    return _counted_in(counts, dtype)


@operation
def argmax(input: Tensor, axis: int | None = None, output_type: DTypeLike = None) -> Tensor:
    """Find the greatest element along an axis, by default the first, and by default in int64."""
    return _counted_in(keras.argmax(input, axis), output_type)


@operation
def argmin(input: Tensor, axis: int | None = None, output_type: DTypeLike = None) -> Tensor:
    """As `argmax`, for the least element."""
    return _counted_in(keras.argmin(input, axis), output_type)


@operation
def cumsum(x: Tensor, axis: int = 0, exclusive: bool = False, reverse: bool = False) -> Tensor:
    """Return the running sum along an axis, perhaps without each element, or from the end."""
    return _running(xt.cumulative_sum, tensor(x), axis, exclusive, reverse)


@operation
def cumprod(x: Tensor, axis: int = 0, exclusive: bool = False, reverse: bool = False) -> Tensor:
    """As `cumsum`, for the product."""
    return _running(xt.cumulative_prod, tensor(x), axis, exclusive, reverse)


@operation
def sort(values: Tensor, axis: int = -1, direction: str = "ASCENDING") -> Tensor:
    """Sort along an axis."""
    return xt.sort(tensor(values), axis=axis, descending=_descends(direction))


@operation
def argsort(
    values: Tensor, axis: int = -1, direction: str = "ASCENDING", stable: bool = False
) -> Tensor:
    """Return the int32 indices that sort along an axis. Equal elements keep their order."""
    order = xt.argsort(tensor(values), axis=axis, descending=_descends(direction))
    return in_dtype(order, xt.int32)


@operation
def top_k(input: Tensor, k: int = 1, sorted: bool = True) -> TopK:
    """Return the `k` greatest elements along the last axis, and their int32 indices."""
    values, indices = xt.top_k(tensor(input), int(known_ints(k)))
    return TopK(values, in_dtype(indices, xt.int32))


def _counted_in(x: Tensor, dtype: DTypeLike) -> Tensor:
    return in_int64(x) if dtype is None else cast(x, dtype)


def _descends(direction: str) -> bool:
    return choice("direction", direction, ("ascending", "descending")) == "descending"


def _running(
    function: Callable[..., Tensor], x: Tensor, axis: int, is_exclusive: bool, is_reversed: bool
) -> Tensor:
    if is_reversed:
        x = xt.flip(x, axis=axis)
    line = xt.moveaxis(x, axis, 0)
    totals = function(line, axis=0, include_initial=bool(is_exclusive))
    totals = in_dtype(totals, xt.dtype(x))
    if is_exclusive:
        totals = xt.getitem(totals, slice(-1))
    totals = xt.moveaxis(totals, 0, axis)
    return xt.flip(totals, axis=axis) if is_reversed else totals
