"""Operators that make an array: float32 by default, on the selected backend, on device `ctx`."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

import crosstensor as xt
from crosstensor._base.typing import DeviceLike, Dimension, DTypeLike, Tensor
from crosstensor._functions.formulas import scaled_and_shifted
from crosstensor.shims._arithmetic import in_int64
from crosstensor.shims.mxnet_nd._conventions import beside, numeric, operator

__all__ = [
    "arange", "array", "empty", "eye", "full", "linspace", "ones", "ones_like", "shape_array",
    "size_array", "waitall", "zeros", "zeros_like",
]  # fmt: skip

ShapeLike = Dimension | Sequence[Dimension]


@operator
def array(source_array: Any, ctx: DeviceLike = None, dtype: DTypeLike = None) -> Tensor:
    """Copy data into a new array. Lists and NumPy arrays become float32, whatever they hold."""
    is_data = not xt.is_tensor(source_array) or isinstance(source_array, (np.ndarray, np.generic))
    if is_data:
        dtype = _dtype(dtype)
    return xt.asarray(source_array, dtype=dtype, device=ctx, copy=True)


@operator
def zeros(
    shape: ShapeLike, ctx: DeviceLike = None, dtype: DTypeLike = None, stype: str | None = None
) -> Tensor:
    """Make a dense array of zeros."""
    if stype not in (None, "default"):
        raise xt.UnsupportedError(f"cannot make an array of stype {stype!r}; use xt.sparse.coo")
    return xt.zeros(shape, dtype=_dtype(dtype), device=ctx)


@operator
def empty(
    shape: ShapeLike, ctx: DeviceLike = None, dtype: DTypeLike = None, stype: str | None = None
) -> Tensor:
    """Make a dense array whose values do not matter."""
    return zeros(shape, ctx, dtype, stype)


@operator
def ones(shape: ShapeLike, ctx: DeviceLike = None, dtype: DTypeLike = None) -> Tensor:
    """Make an array of ones."""
    return xt.ones(shape, dtype=_dtype(dtype), device=ctx)


@operator
def full(shape: ShapeLike, val: float, ctx: DeviceLike = None, dtype: DTypeLike = None) -> Tensor:
    """Make an array filled with a number, or with an array that broadcasts to `shape`."""
    value = xt.asarray(val, dtype=_dtype(dtype), device=ctx)
    return xt.asarray(xt.broadcast_to(value, shape), like=value, copy=True)


@operator
def eye(
    N: int,  # noqa: N803
    M: int = 0,  # noqa: N803
    k: int = 0,
    ctx: DeviceLike = None,
    dtype: DTypeLike = None,
) -> Tensor:
    """Make a matrix with ones on diagonal `k`. With `M` at 0 it is square."""
    return xt.eye(N, M or N, k=k, dtype=_dtype(dtype), device=ctx)


@operator
def arange(
    start: float,
    stop: float | None = None,
    step: float = 1.0,
    repeat: int = 1,
    infer_range: bool | None = None,
    ctx: DeviceLike = None,
    dtype: DTypeLike = None,
) -> Tensor:
    """Count from `start` towards `stop`, or from 0 to a lone `start`, each `repeat` times."""
    if infer_range:
        raise xt.UnsupportedError("only a symbol can infer its range; give arange a stop")
    if not step:
        raise ValueError("a range cannot have a step of 0; give another")
    if stop is None:
        start, stop = 0, start
    count = max(math.ceil((stop - start) / step), 0) * repeat
    return ramp(xt.arange(count, device=ctx), start, step, repeat, _dtype(dtype))


@operator
def linspace(
    start: float,
    stop: float,
    num: int,
    endpoint: bool = True,
    ctx: DeviceLike = None,
    dtype: DTypeLike = None,
) -> Tensor:
    """Make `num` equally spaced numbers."""
    return xt.linspace(start, stop, num, endpoint=endpoint, dtype=_dtype(dtype), device=ctx)


@operator
def zeros_like(data: Tensor) -> Tensor:
    """Make zeros of the shape and dtype of another array."""
    return xt.zeros_like(numeric(data))


@operator
def ones_like(data: Tensor) -> Tensor:
    """Make ones of the shape and dtype of another array."""
    return xt.ones_like(numeric(data))


@operator
def shape_array(data: Tensor) -> Tensor:
    """Return the shape of an array, as an array of int64."""
    return in_int64(xt.asarray(xt.shape(data), like=data))


@operator
def size_array(data: Tensor) -> Tensor:
    """Count the elements, in an array of int64."""
    return in_int64(xt.asarray([math.prod(xt.shape(data))], like=data))


def waitall() -> None:
    """Return at once: on every backend, reading a tensor waits for it. Do not time code by this."""


def ramp(places: Tensor, start: float, step: float, repeat: int, dtype: DTypeLike) -> Tensor:
    """Return the values of a range at the places 0, 1, 2 and so on, computed in `dtype`."""
    if repeat < 1:
        raise ValueError(f"a number cannot be repeated {repeat} times; give 1 or more")
    steps = xt.astype(xt.floor_divide(places, repeat), dtype)
    return scaled_and_shifted(steps, beside(steps, step), beside(steps, start))


def _dtype(dtype: DTypeLike) -> DTypeLike:
    return xt.float32 if dtype is None else dtype
