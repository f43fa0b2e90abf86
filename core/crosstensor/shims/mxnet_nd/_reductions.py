"""Operators that reduce axes. A result has its input's dtype, and a scalar the shape (1,)."""

from collections.abc import Callable
from functools import partial

import crosstensor as xt
from crosstensor._base.shape import normalize_axes
from crosstensor._base.typing import DTypeLike, Tensor
from crosstensor.shims._arithmetic import is_integral, truncated_mean
from crosstensor.shims._axes import Ints, as_tuple, flat, rank
from crosstensor.shims.mxnet_nd._conventions import keeping_dtype, never_scalar, operator

__all__ = [
    "argmax", "argmax_channel", "argmin", "cumsum", "max", "max_axis", "mean", "min", "min_axis",
    "moments", "nanprod", "nansum", "norm", "prod", "sum", "sum_axis",
]  # fmt: skip


@operator
def sum(
    data: Tensor, axis: Ints | None = None, keepdims: bool = False, exclude: bool = False
) -> Tensor:
    """Sum over `axis`, or with `exclude` over the other axes. None and () stand for all."""
    return _reduce(xt.sum, data, axis, keepdims, exclude)


@operator
def mean(
    data: Tensor, axis: Ints | None = None, keepdims: bool = False, exclude: bool = False
) -> Tensor:
    """As `sum`, for the mean."""
    return _reduce(truncated_mean, data, axis, keepdims, exclude)


@operator
def prod(
    data: Tensor, axis: Ints | None = None, keepdims: bool = False, exclude: bool = False
) -> Tensor:
    """As `sum`, for the product."""
    return _reduce(xt.prod, data, axis, keepdims, exclude)


@operator
def nansum(
    data: Tensor, axis: Ints | None = None, keepdims: bool = False, exclude: bool = False
) -> Tensor:
    """As `sum`, with 0 for each NaN."""
    return sum(xt.where(xt.isnan(data), 0, data), axis, keepdims, exclude)


@operator
def nanprod(
    data: Tensor, axis: Ints | None = None, keepdims: bool = False, exclude: bool = False
) -> Tensor:
    """As `prod`, with 1 for each NaN."""
    return prod(xt.where(xt.isnan(data), 1, data), axis, keepdims, exclude)


@operator
def moments(data: Tensor, axes: Ints | None = None, keepdims: bool = False) -> Tensor:
    """Return the mean and the variance over some axes."""
    return [_reduce(function, data, axes, keepdims) for function in (xt.mean, xt.var)]


@operator
def argmax_channel(data: Tensor) -> Tensor:
    """Find the greatest element along the second axis."""
    return argmax(data, 1)


@operator
def max(
    data: Tensor, axis: Ints | None = None, keepdims: bool = False, exclude: bool = False
) -> Tensor:
    """As `sum`, for the greatest element."""
    return _reduce(xt.max, data, axis, keepdims, exclude)


@operator
def min(
    data: Tensor, axis: Ints | None = None, keepdims: bool = False, exclude: bool = False
) -> Tensor:
    """As `sum`, for the least element."""
    return _reduce(xt.min, data, axis, keepdims, exclude)


@operator
def norm(
    data: Tensor,
    ord: int = 2,
    axis: Ints | None = None,
    out_dtype: DTypeLike = None,
    keepdims: bool = False,
) -> Tensor:
    """Return the 1-norm or the 2-norm of the elements along some axes, by default all."""
    if ord not in (1, 2):
        raise ValueError(f"MXNet has no norm of order {ord}; give 1 or 2")
    if ord == 2 and is_integral(data):
        raise TypeError("MXNet's 2-norm of integers is not their norm; cast them to a float first")
    result = _reduce(partial(xt.linalg.vector_norm, ord=ord), data, axis, keepdims)
    return result if out_dtype is None else xt.astype(result, out_dtype)


@operator
def argmax(data: Tensor, axis: int | None = None, keepdims: bool = False) -> Tensor:
    """Find the greatest element along an axis, or of all. The index has the dtype of `data`."""
    return never_scalar(keeping_dtype(xt.argmax, data, axis=axis, keepdims=bool(keepdims)))


@operator
def argmin(data: Tensor, axis: int | None = None, keepdims: bool = False) -> Tensor:
    """As `argmax`, for the least element."""
    return never_scalar(keeping_dtype(xt.argmin, data, axis=axis, keepdims=bool(keepdims)))


@operator
def cumsum(a: Tensor, axis: int | None = None, dtype: DTypeLike = None) -> Tensor:
    """Return the running sum along an axis, by default of the flattened array."""
    if dtype is not None:
        a = xt.astype(a, dtype)
    if axis is None:
        a = flat(a)
    return keeping_dtype(xt.cumulative_sum, a, axis=axis)


sum_axis = sum
max_axis = max
min_axis = min


def _reduce(
    function: Callable[..., Tensor],
    data: Tensor,
    axis: Ints | None,
    keepdims: bool,
    exclude: bool = False,
) -> Tensor:
    axes = None if axis is None else as_tuple(axis)
    if not axes:
        axes = None  # To MXNet, () stands for all axes too.
    elif exclude:
        kept = normalize_axes(axes, rank(data))
        axes = tuple([i for i in range(rank(data)) if i not in kept])
    return never_scalar(keeping_dtype(function, data, axis=axes, keepdims=bool(keepdims)))
