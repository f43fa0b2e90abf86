"""Dask's kernels: its own algorithms where it has them, and else xt's functions in tasks."""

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
from crosstensor.shapes import broadcast
from crosstensor_adapters.dask.scientific import DaskScientific
from crosstensor_adapters.dask.tasks import (
    ChunkFunction,
    Result,
    Whole,
    nothing,
    over_axes,
    run,
    with_unit_axes,
)
from crosstensor_adapters.dask.wholes import (
    along_axis,
    is_known,
    of_matrices,
    others,
    resized,
    side,
    transform,
)

_ACCURATE = ALL - HALVES
_SHORT_PRODUCT = 2**15
"""The longest inner axis of a chunk, along which NumPy's products keep their digits in float32."""
_INDEX = np.dtype("int64")


def _reduction(function: Callable[..., Array]) -> Callable[..., Array]:
    return lambda x, axes, keepdims: function(x, axes, keepdims=keepdims)


def _sum(x: Array, axes: Axes, keepdims: bool) -> Array:
    if x.dtype.kind not in "fc":
        return da.sum(x, axes, keepdims=keepdims)
    return da.reduction(x, _sum_of_chunk, _sum_of_chunk, axes, keepdims, x.dtype)


def _sum_of_chunk(chunk: Any, axis: Axes, keepdims: bool) -> Any:
    return run(partial(xt.sum, axis=axis, keepdims=keepdims), chunk)


def _ends(dtype: np.dtype[Any]) -> tuple[Any, Any]:
    if dtype.kind in "iu":
        return np.iinfo(dtype).min, np.iinfo(dtype).max
    return (False, True) if dtype.kind == "b" else (-math.inf, math.inf)


def _extreme(function: Callable[..., Any], end: int) -> Callable[..., Array]:
    def kernel(x: Array, axes: Axes, keepdims: bool) -> Array:
        # Dask's own fails on an empty chunk, such as a mask leaves.
        each = partial(function, initial=_ends(x.dtype)[end])
        return da.reduction(x, each, each, axes, keepdims, x.dtype)

    return kernel


def _running(of_chunk: ChunkFunction, function: Callable[..., Array]) -> Callable[..., Array]:
    def kernel(x: Array, axis: int) -> Array:
        if not is_known(x.shape):
            return along_axis(of_chunk)(x, axis)
        return function(x.rechunk({axis: tuple(filter(None, x.chunks[axis]))}), axis)

    return kernel


def _checked(indices: Array, length: Dimension) -> Array:
    """Have the tasks check indices whose values the core could not see."""
    axes, given = range(indices.ndim), None if type(length) is int else ()
    return da.blockwise(
        _in_range, axes, indices, axes, length, given, meta=nothing(indices.ndim, indices.dtype)
    )


def _in_range(indices: Any, length: Any) -> Any:
    check_range(indices, int(length), "an axis")
    return indices


def _is_whole(part: slice) -> bool:
    # A bound may be an array, which `==` would compute.
    return part.start is None and part.stop is None and part.step is None


def _segment_sum(rows: Any, ids: Any, count: int) -> Any:
    return run(xt.segment_sum, rows, ids, count)[None]


def _qr(x: Any, complete: bool) -> Any:
    return xt.linalg.qr(x, mode="complete" if complete else "reduced")


def _svd(x: Any, full: bool) -> Any:
    return xt.linalg.svd(x, full_matrices=full)


class DaskFunctions(DaskScientific):
    adds_in_sequence = ("cumulative_sum",)  # The other long sums are cut up in each chunk's task.

    permute_dims = native(da.transpose)

    sum = native(_sum, _ACCURATE)
    prod = native(_reduction(da.prod), _ACCURATE)
    max = native(_extreme(np.max, 0))
    min = native(_extreme(np.min, 1))
    any = native(_reduction(da.any))
    all = native(_reduction(da.all))
    cumulative_sum = native(_running(xt.cumulative_sum, da.cumsum), _ACCURATE)
    cumulative_prod = native(_running(xt.cumulative_prod, da.cumprod), _ACCURATE)
    sort = native(along_axis(xt.sort))
    argsort = native(along_axis(xt.argsort, _INDEX))

    cholesky = of_matrices(xt.linalg.cholesky, lambda m, n: [(m, n)])
    inv = of_matrices(xt.linalg.inv, lambda m, n: [(m, n)])
    solve = of_matrices(xt.linalg.solve, lambda m, n, b: [b.shape[-2:]])
    det = of_matrices(xt.linalg.det, lambda m, n: [()])
    slogdet = of_matrices(xt.linalg.slogdet, lambda m, n: [(), ()])
    eigh = of_matrices(xt.linalg.eigh, lambda m, n: [(n,), (m, n)])
    eig = of_matrices(xt.linalg.eig, lambda m, n: [(n,), (m, n)])
    svdvals = of_matrices(xt.linalg.svdvals, lambda m, n: [(side(m, n),)])
    qr = of_matrices(_qr, lambda m, n, full: [(m, side(m, n, full)), (side(m, n, full), n)])
    svd = of_matrices(
        _svd, lambda m, n, full: [(m, side(m, n, full)), (side(m, n),), (side(n, m, full), n)]
    )
    fftn = transform(xt.fft.fftn)
    ifftn = transform(xt.fft.ifftn)
    rfftn = transform(xt.fft.rfftn)
    irfftn = transform(xt.fft.irfftn)

    def full(
        self, shape: Sequence[Dimension], value: Any, dtype: xt.DType, device: str | None
    ) -> Array:
        if not is_known(shape):
            fill = partial(xt.full, fill_value=value, dtype=dtype)
            return over_axes(fill, (list(shape),), (), Result(shape, dtype.dtype))[0]
        if not shape:
            return self.adapter.from_numpy(np.asarray(value, dtype.dtype))
        return da.full(
            tuple(shape),
            np.asarray(value, dtype.dtype),
            dtype=dtype.dtype,
            chunks="auto" if all(shape) else -1,
        )

    def arange(self, length: Dimension, dtype: xt.DType, device: str | None) -> Array:
        if type(length) is int:
            return da.arange(length, dtype=dtype.dtype)
        return over_axes(
            partial(xt.arange, dtype=dtype), (length,), (), Result([None], dtype.dtype)
        )[0]

    def reshape(self, x: Array, shape: Sequence[Dimension]) -> Array:
        if not is_known(x.shape, shape):
            if x.ndim == len(shape) == 1 and not (type(shape[0]) is int and shape[0] >= 0):
                return x
            known = [None if type(n) is int and n < 0 else n for n in shape]
            return over_axes(xt.reshape, (x, list(shape)), (), Result(known, x.dtype))[0]
        try:
            return x.reshape(tuple(shape))
        except NotImplementedError:  # Dask only merges axes, or only splits them.
            return x.reshape(-1).reshape(tuple(shape))

    def squeeze(self, x: Array, axes: tuple[int, ...]) -> Array:
        return (
            da.squeeze(x, axes)
            if is_known([x.shape[i] for i in axes])
            else super().squeeze(x, axes)
        )

    def broadcast_to(self, x: Array, shape: Sequence[Dimension]) -> Array:
        if is_known(x.shape, shape):
            return da.broadcast_to(x, tuple(shape))
        return over_axes(xt.broadcast_to, (x, list(shape)), (), Result(shape, x.dtype))[0]

    def strided(self, x: Array, slices: Sequence[slice]) -> Array:
        cut = [axis for axis, each in enumerate(slices) if not _is_whole(each)]
        bounds = [
            n for i in cut for n in (x.shape[i], slices[i].start, slices[i].stop) if n is not None
        ]
        if is_known(bounds):
            return x[tuple(slices)]
        shape = [None if axis in cut else n for axis, n in enumerate(x.shape)]
        return over_axes(xt.getitem, (x, tuple(slices)), others(x, *cut), Result(shape, x.dtype))[0]

    def concat(self, arrays: Sequence[Array], axis: int) -> Array:
        first = arrays[0]
        if is_known(*[x.shape[:axis] + x.shape[axis + 1 :] for x in arrays]):
            return da.concatenate(arrays, axis)
        return over_axes(
            partial(xt.concat, axis=axis),
            (list(arrays),),
            (),
            resized(first, axis, sum(x.shape[axis] for x in arrays)),
        )[0]

    def tile(self, x: Array, multiples: Sequence[Dimension]) -> Array:
        if is_known(x.shape, multiples):
            return da.tile(x, tuple(multiples))
        shape = [
            n * k if is_known((n, k)) else None for n, k in zip(x.shape, multiples, strict=True)
        ]
        return over_axes(xt.tile, (x, list(multiples)), (), Result(shape, x.dtype))[0]

    def flip(self, x: Array, axes: tuple[int, ...]) -> Array:
        if is_known([x.shape[axis] for axis in axes]):
            return da.flip(x, axes)
        return over_axes(
            partial(xt.flip, axis=axes), (x,), others(x, *axes), Result(x.shape, x.dtype)
        )[0]

    def take(self, x: Array, indices: Array, axis: int) -> Array:
        known = self.host_values(indices)
        indices = _checked(indices, self.adapter.tracing.length(x, axis))
        if is_known([x.shape[axis]]):
            return x[(*[slice(None)] * axis, indices if known is None else known)]
        return over_axes(
            partial(xt.take, axis=axis),
            (x, Whole(indices)),
            others(x, axis),
            resized(x, axis, indices.shape[0]),
        )[0]

    def take_along_axis(self, x: Array, indices: Array, axis: int) -> Array:
        indices = _checked(indices, self.adapter.tracing.length(x, axis))
        kept = others(x, axis) if is_known(x.shape, indices.shape) else ()
        return over_axes(
            partial(xt.take_along_axis, axis=axis),
            (x, indices),
            kept,
            Result(indices.shape, x.dtype),
        )[0]

    @serves(_ACCURATE - BOOL)
    def segment_sum(self, x: Array, ids: Array, count: Dimension) -> Array:
        ids = _checked(ids, count)
        if not is_known(x.shape, ids.shape, [count]):
            return over_axes(xt.segment_sum, (x, ids, count), (), resized(x, 0, count))[0]
        # Each chunk of rows is summed by itself, along a new first axis.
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
            meta=nothing(x.ndim + 1, x.dtype),
        )
        return sums.sum(0, x.dtype)

    def nonzero(self, mask: Array) -> Array:
        if is_known(mask.shape):
            return da.flatnonzero(mask)
        return over_axes(xt.nonzero, (mask,), (), Result([None], _INDEX))[0]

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
            meta=nothing(1, _INDEX),
        )

    def expand_dims(self, x: Array, axis: int) -> Array:
        return with_unit_axes(x, [axis])

    @serves(_ACCURATE - BOOL)
    def matmul(self, x1: Array, x2: Array) -> Array:
        if is_known(x1.shape, x2.shape):
            if x1.dtype.kind in "fc" and x1.chunksize[-1] > _SHORT_PRODUCT:
                wide = np.promote_types(x1.dtype, "float64")
                return da.matmul(x1.astype(wide), x2.astype(wide)).astype(x1.dtype)
            return da.matmul(x1, x2).astype(x1.dtype)
        if x2.ndim == 2:  # Each chunk of rows meets the whole of the other.
            product = resized(x1, x1.ndim - 1, x2.shape[1])
            return over_axes(xt.matmul, (x1, Whole(x2)), range(x1.ndim - 1), product)[0]
        batch = broadcast(*[xt.Shape(self.adapter.static_shape(x))[:-2] for x in (x1, x2)])
        product = Result([*batch, x1.shape[-2], x2.shape[-1]], x1.dtype)
        return over_axes(xt.matmul, (x1, x2), (), product)[0]
