"""Dask's kernels that make, move, reduce and sort tensors.

They are Dask's own algorithms where it has them, and else xt's functions in tasks.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from dask.array import Array

import crosstensor as xt
from crosstensor.capabilities import Axes, Dimension, native, serves
from crosstensor.capabilities.dtypes import ALL, BOOL, HALVES
from crosstensor.capabilities.positions import check_range
from crosstensor_adapters.dask.linalg import DaskLinalg
from crosstensor_adapters.dask.tasks import (
    ChunkFunction,
    Output,
    Whole,
    empty_chunk,
    over_axes,
    run,
    with_unit_axes,
)
from crosstensor_adapters.dask.wholes import along_axis, is_known, other_axes, resized

_ACCURATE = ALL - HALVES
_INDEX = np.dtype("int64")


def _reduction(function: Callable[..., Array]) -> Callable[..., Array]:
    return lambda x, axes, keepdims: function(x, axes, keepdims=keepdims)


def _sum(x: Array, axes: Axes, keepdims: bool) -> Array:
    if x.dtype.kind not in "fc":
        return da.sum(x, axes, keepdims=keepdims)
    return da.reduction(x, _sum_of_chunk, _sum_of_chunk, axes, keepdims, x.dtype)


def _sum_of_chunk(chunk: Any, axis: Axes, keepdims: bool) -> Any:
    return run(partial(xt.sum, axis=axis, keepdims=keepdims), chunk)


def _limits(dtype: np.dtype[Any]) -> tuple[Any, Any]:
    """Return the least and the greatest value of a dtype."""
    if dtype.kind in "iu":
        return np.iinfo(dtype).min, np.iinfo(dtype).max
    if dtype.kind == "b":
        return False, True
    return -math.inf, math.inf


def _max(x: Array, axes: Axes, keepdims: bool) -> Array:
    # Dask's own `max` and `min` fail on an empty chunk, such as a mask leaves.
    least, _ = _limits(x.dtype)
    of_chunk = partial(np.max, initial=least)
    return da.reduction(x, of_chunk, of_chunk, axes, keepdims, x.dtype)


def _min(x: Array, axes: Axes, keepdims: bool) -> Array:
    _, greatest = _limits(x.dtype)
    of_chunk = partial(np.min, initial=greatest)
    return da.reduction(x, of_chunk, of_chunk, axes, keepdims, x.dtype)


def _running(of_chunk: ChunkFunction, function: Callable[..., Array]) -> Callable[..., Array]:
    def kernel(x: Array, axis: int) -> Array:
        if not is_known(x.shape):
            return along_axis(of_chunk)(x, axis)
        sizes = tuple(size for size in x.chunks[axis] if size)  # Leave out the empty chunks.
        return function(x.rechunk({axis: sizes}), axis)

    return kernel


def _checked(indices: Array, length: Dimension) -> Array:
    """Have the tasks check indices whose values the core could not see."""
    axes = range(indices.ndim)
    length_axes = None if type(length) is int else ()  # None marks an argument that is no array.
    return da.blockwise(
        _in_range,
        axes,
        indices,
        axes,
        length,
        length_axes,
        meta=empty_chunk(indices.ndim, indices.dtype),
    )


def _in_range(indices: Any, length: Any) -> Any:
    check_range(indices, int(length), "an axis")
    return indices


def _is_whole(part: slice) -> bool:
    # A bound may be an array, which `==` would compute.
    return part.start is None and part.stop is None and part.step is None


def _segment_sum(rows: Any, ids: Any, count: int) -> Any:
    return run(xt.segment_sum, rows, ids, count)[None]


class DaskFunctions(DaskLinalg):
    adds_in_sequence = ("cumulative_sum",)  # The other long sums are cut up in each chunk's task.

    permute_dims = native(da.transpose)

    sum = native(_sum, _ACCURATE)
    prod = native(_reduction(da.prod), _ACCURATE)
    max = native(_max)
    min = native(_min)
    any = native(_reduction(da.any))
    all = native(_reduction(da.all))
    cumulative_sum = native(_running(xt.cumulative_sum, da.cumsum), _ACCURATE)
    cumulative_prod = native(_running(xt.cumulative_prod, da.cumprod), _ACCURATE)
    sort = native(along_axis(xt.sort))
    argsort = native(along_axis(xt.argsort, _INDEX))

    def full(
        self, shape: Sequence[Dimension], value: Any, dtype: xt.DType, device: str | None
    ) -> Array:
        if not is_known(shape):
            fill = partial(xt.full, fill_value=value, dtype=dtype)
            return over_axes(fill, (list(shape),), (), Output(shape, dtype.dtype))
        if not shape:
            return self.adapter.from_numpy(np.asarray(value, dtype.dtype))
        chunks = "auto" if all(shape) else -1
        return da.full(
            tuple(shape), np.asarray(value, dtype.dtype), dtype=dtype.dtype, chunks=chunks
        )

    def arange(self, length: Dimension, dtype: xt.DType, device: str | None) -> Array:
        if type(length) is int:
            return da.arange(length, dtype=dtype.dtype)
        count_up = partial(xt.arange, dtype=dtype)
        return over_axes(count_up, (length,), (), Output([None], dtype.dtype))

    def reshape(self, x: Array, shape: Sequence[Dimension]) -> Array:
        if not is_known(x.shape, shape):
            if x.ndim == len(shape) == 1 and not (type(shape[0]) is int and shape[0] >= 0):
                return x
            known = [None if type(n) is int and n < 0 else n for n in shape]
            return over_axes(xt.reshape, (x, list(shape)), (), Output(known, x.dtype))
        if not x.size:  # Dask matches axes by the products of their lengths, which 0 defeats.
            return da.from_array(np.empty(x.shape, x.dtype).reshape(shape), chunks=-1)
        try:
            return x.reshape(tuple(shape))
        except NotImplementedError:  # Dask only merges axes, or only splits them.
            return x.reshape(-1).reshape(tuple(shape))

    def squeeze(self, x: Array, axes: tuple[int, ...]) -> Array:
        if is_known([x.shape[axis] for axis in axes]):
            return da.squeeze(x, axes)
        return super().squeeze(x, axes)

    def broadcast_to(self, x: Array, shape: Sequence[Dimension]) -> Array:
        if is_known(x.shape, shape):
            return da.broadcast_to(x, tuple(shape))
        return over_axes(xt.broadcast_to, (x, list(shape)), (), Output(shape, x.dtype))

    def strided(self, x: Array, slices: Sequence[slice]) -> Array:
        cut = [axis for axis, each in enumerate(slices) if not _is_whole(each)]
        numbers = [
            n for axis in cut for n in (x.shape[axis], slices[axis].start, slices[axis].stop)
        ]
        if is_known([n for n in numbers if n is not None]):
            return x[tuple(slices)]
        shape = [None if axis in cut else n for axis, n in enumerate(x.shape)]
        return over_axes(
            xt.getitem, (x, tuple(slices)), other_axes(x, *cut), Output(shape, x.dtype)
        )

    def concat(self, arrays: Sequence[Array], axis: int) -> Array:
        if is_known(*[x.shape[:axis] + x.shape[axis + 1 :] for x in arrays]):
            return da.concatenate(arrays, axis)
        joined = resized(arrays[0], axis, sum(x.shape[axis] for x in arrays))
        return over_axes(partial(xt.concat, axis=axis), (list(arrays),), (), joined)

    def tile(self, x: Array, multiples: Sequence[Dimension]) -> Array:
        if is_known(x.shape, multiples):
            return da.tile(x, tuple(multiples))
        shape = [
            n * k if is_known((n, k)) else None for n, k in zip(x.shape, multiples, strict=True)
        ]
        return over_axes(xt.tile, (x, list(multiples)), (), Output(shape, x.dtype))

    def flip(self, x: Array, axes: tuple[int, ...]) -> Array:
        if is_known([x.shape[axis] for axis in axes]):
            return da.flip(x, axes)
        flip = partial(xt.flip, axis=axes)
        return over_axes(flip, (x,), other_axes(x, *axes), Output(x.shape, x.dtype))

    def take(self, x: Array, indices: Array, axis: int) -> Array:
        known = self.host_values(indices)
        indices = _checked(indices, self.adapter.tracing.length(x, axis))
        if is_known([x.shape[axis]]):
            leading = [slice(None)] * axis
            return x[(*leading, indices if known is None else known)]
        take = partial(xt.take, axis=axis)
        taken = resized(x, axis, indices.shape[0])
        return over_axes(take, (x, Whole(indices)), other_axes(x, axis), taken)

    def take_along_axis(self, x: Array, indices: Array, axis: int) -> Array:
        indices = _checked(indices, self.adapter.tracing.length(x, axis))
        kept = other_axes(x, axis) if is_known(x.shape, indices.shape) else ()
        take = partial(xt.take_along_axis, axis=axis)
        return over_axes(take, (x, indices), kept, Output(indices.shape, x.dtype))

    @serves(_ACCURATE - BOOL)
    def segment_sum(self, x: Array, ids: Array, count: Dimension) -> Array:
        ids = _checked(ids, count)
        if not is_known(x.shape, ids.shape, [count]):
            return over_axes(xt.segment_sum, (x, ids, count), (), resized(x, 0, count))
        # Each chunk of rows is summed by itself, along a new first axis. The label -1 is the
        # axis of the segments.
        axes = list(range(x.ndim))
        sums = da.blockwise(
            _segment_sum,
            [0, -1, *axes[1:]],
            x,
            axes,
            ids,
            [0],
            count,
            None,
            new_axes={-1: count},
            adjust_chunks={0: 1},
            meta=empty_chunk(x.ndim + 1, x.dtype),
        )
        return sums.sum(0, x.dtype)

    def nonzero(self, mask: Array) -> Array:
        if is_known(mask.shape):
            return da.flatnonzero(mask)
        return over_axes(xt.nonzero, (mask,), (), Output([None], _INDEX))

    def searchsorted(self, ordered: Array, values: Array, right: bool) -> Array:
        search = partial(run, partial(xt.searchsorted, side="right" if right else "left"))
        return da.blockwise(
            search,
            "v",
            ordered,
            "o",
            values,
            "v",
            concatenate=True,
            meta=empty_chunk(1, _INDEX),
        )

    def expand_dims(self, x: Array, axis: int) -> Array:
        return with_unit_axes(x, [axis])
