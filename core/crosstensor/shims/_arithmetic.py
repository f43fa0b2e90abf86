"""Arithmetic on which MXNet and Keras agree, and the array API does not or is silent."""

import crosstensor as xt
from crosstensor._base.typing import Tensor

Axes = tuple[int, ...] | None


def is_integral(x: Tensor) -> bool:
    """Tell whether a tensor holds integers."""
    return xt.dtype(x).kind in ("int", "uint")


def in_dtype(x: Tensor, dtype: xt.DType) -> Tensor:
    """Cast a tensor, at next to no cost if it has that dtype."""
    return x if xt.dtype(x) is dtype else xt.astype(x, dtype)


def in_int64(x: Tensor) -> Tensor:
    """Cast integers to int64, or to the widest integer of a backend that lacks it."""
    return in_dtype(x, xt.result_type(x, xt.int64))


def truncated_divide(x1: Tensor, x2: Tensor) -> Tensor:
    """Divide integers as C does, rounding towards zero."""
    floor = xt.floor_divide(x1, x2)
    was_rounded_away = xt.logical_and(xt.less(floor, 0), xt.remainder(x1, x2))
    return xt.add(floor, was_rounded_away)


def truncated_mean(x: Tensor, *, axis: Axes, keepdims: bool) -> Tensor:
    """Average as `xt.mean` does, but round the mean of integers towards zero."""
    if not is_integral(x):
        return xt.mean(x, axis=axis, keepdims=keepdims)
    count = xt.sum(xt.ones_like(x), axis=axis, keepdims=keepdims)
    return truncated_divide(xt.sum(x, axis=axis, keepdims=keepdims), count)
