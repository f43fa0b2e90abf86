"""Dask's kernels: its own algorithms where it has them, and else NumPy's kernels in tasks."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from dask.array import Array

from crosstensor import DType, Shape
from crosstensor._typing import Dimension
from crosstensor.capabilities import Functions, native, serves
from crosstensor.capabilities._kernels.arranging import WHOLE
from crosstensor.capabilities._kernels.coverage import ALL, BOOL, COMPLEX, HALVES, WIDE_FLOATS
from crosstensor.capabilities._kernels.elementwise import Elementwise
from crosstensor.shapes import broadcast
from crosstensor_adapters.dask.tasks import (
    Result,
    Whole,
    elementwise,
    nothing,
    over_axes,
    run_kernel,
)

_ACCURATE = ALL - HALVES
_LAPACK = WIDE_FLOATS | COMPLEX
_INDEX = np.dtype("int64")


def _is_known(*shapes: Sequence[Dimension]) -> bool:
    return all(type(n) is int for shape in shapes for n in shape)


def _others(x: Array, *axes: int) -> list[int]:
    return [axis for axis in range(x.ndim) if axis not in axes]


def _with(x: Array, axis: int, length: Dimension) -> Result:
    return Result([*x.shape[:axis], length, *x.shape[axis + 1 :]], x.dtype)


def _reduction(function: Callable[..., Array]) -> Callable[..., Array]:
    return lambda x, axes, keepdims: function(x, axes, keepdims=keepdims)


def _along_axis(name: str, dtype: np.dtype[Any] | None = None) -> Callable[..., Array]:
    def kernel(x: Array, axis: int) -> Array:
        return over_axes(name, (x, axis), _others(x, axis), Result(x.shape, dtype or x.dtype))[0]

    return kernel


def _running(name: str, function: Callable[..., Array]) -> Callable[..., Array]:
    return lambda x, axis: (function if _is_known(x.shape) else _along_axis(name))(x, axis)


def _of_matrices(name: str, ends: Callable[..., Sequence[Sequence[Dimension]]]) -> Any:
    """Make a kernel that sees whole matrices. `ends` gives the last axes of each result."""

    def kernel(x: Array, *rest: Any) -> Any:
        stand_ins = [np.eye(1, dtype=x.dtype) if isinstance(a, Array) else a for a in (x, *rest)]
        example = run_kernel(name, *stand_ins)
        examples = example if isinstance(example, (tuple, list)) else [example]
        shapes = ends(*x.shape[-2:], *rest)
        results = [
            Result(
                [*x.shape[:-2], *end],
                np.result_type(part, *[np.complex64] * name.endswith(("eig", "eigvals"))),
            )
            for end, part in zip(shapes, examples, strict=True)
        ]
        parts = over_axes(name, (x, *rest), range(x.ndim - 2), *results)
        return parts if len(parts) > 1 else parts[0]

    return native(kernel, _LAPACK)


def _side(own: Dimension, other: Dimension, is_full: bool = False) -> Dimension:
    """Return the inner side of a factor."""
    return own if is_full else min(own, other) if _is_known((own, other)) else None


def _transform(name: str) -> Any:
    def kernel(x: Array, sizes: Sequence[Dimension], axes: Sequence[int], norm: str) -> Array:
        shape = list(x.shape)
        shape[axes[-1]] = sizes[-1] // 2 + 1 if name == "rfftn" else sizes[-1]
        dtype = x.real.dtype if name == "irfftn" else np.result_type(x.dtype, np.complex64)
        return over_axes(name, (x, sizes, axes, norm), _others(x, *axes), Result(shape, dtype))[0]

    return native(kernel)


class DaskFunctions(Functions):
    permute_dims = native(da.transpose)

    sum = native(_reduction(da.sum), _ACCURATE)
    prod = native(_reduction(da.prod), _ACCURATE)
    max = native(_reduction(da.max))
    min = native(_reduction(da.min))
    any = native(_reduction(da.any))
    all = native(_reduction(da.all))
    cumulative_sum = native(_running("cumulative_sum", da.cumsum), _ACCURATE)
    cumulative_prod = native(_running("cumulative_prod", da.cumprod), _ACCURATE)
    sort = native(_along_axis("sort"))
    argsort = native(_along_axis("argsort", _INDEX))

    cholesky = _of_matrices("cholesky", lambda m, n: [(m, n)])
    inv = _of_matrices("inv", lambda m, n: [(m, n)])
    solve = _of_matrices("solve", lambda m, n, b: [b.shape[-2:]])
    det = _of_matrices("det", lambda m, n: [()])
    slogdet = _of_matrices("slogdet", lambda m, n: [(), ()])
    eigh = _of_matrices("eigh", lambda m, n: [(n,), (m, n)])
    eig = _of_matrices("eig", lambda m, n: [(n,), (m, n)])
    svdvals = _of_matrices("svdvals", lambda m, n: [(_side(m, n),)])
    qr = _of_matrices("qr", lambda m, n, full: [(m, _side(m, n, full)), (_side(m, n, full), n)])
    svd = _of_matrices(
        "svd", lambda m, n, full: [(m, _side(m, n, full)), (_side(m, n),), (_side(n, m, full), n)]
    )
    fftn, ifftn, rfftn, irfftn = map(_transform, ("fftn", "ifftn", "rfftn", "irfftn"))

    def full(
        self, shape: Sequence[Dimension], value: Any, dtype: DType, device: str | None
    ) -> Array:
        if not _is_known(shape):
            return over_axes(
                "full", (list(shape), value, dtype, None), (), Result(shape, dtype.dtype)
            )[0]
        if not shape:
            return self.adapter.from_numpy(np.asarray(value, dtype.dtype))
        return da.full(
            tuple(shape),
            np.asarray(value, dtype.dtype),
            dtype=dtype.dtype,
            chunks="auto" if all(shape) else -1,
        )

    def arange(self, length: Dimension, dtype: DType, device: str | None) -> Array:
        if type(length) is int:
            return da.arange(length, dtype=dtype.dtype)
        return over_axes("arange", (length, dtype, None), (), Result([None], dtype.dtype))[0]

    def reshape(self, x: Array, shape: Sequence[Dimension]) -> Array:
        if not _is_known(x.shape, shape):
            if x.ndim == len(shape) == 1 and not (type(shape[0]) is int and shape[0] >= 0):
                return x
            known = [None if type(n) is int and n < 0 else n for n in shape]
            return over_axes("reshape", (x, list(shape)), (), Result(known, x.dtype))[0]
        try:
            return x.reshape(tuple(shape))
        except NotImplementedError:  # Dask only merges axes, or only splits them.
            return x.reshape(-1).reshape(tuple(shape))

    def squeeze(self, x: Array, axes: tuple[int, ...]) -> Array:
        return (
            da.squeeze(x, axes)
            if _is_known([x.shape[i] for i in axes])
            else super().squeeze(x, axes)
        )

    def broadcast_to(self, x: Array, shape: Sequence[Dimension]) -> Array:
        if _is_known(x.shape, shape):
            return da.broadcast_to(x, tuple(shape))
        return over_axes("broadcast_to", (x, list(shape)), (), Result(shape, x.dtype))[0]

    def strided(self, x: Array, slices: Sequence[slice]) -> Array:
        cut = [axis for axis, each in enumerate(slices) if each is not WHOLE]
        bounds = [
            n for i in cut for n in (x.shape[i], slices[i].start, slices[i].stop) if n is not None
        ]
        if _is_known(bounds):
            return x[tuple(slices)]
        shape = [None if axis in cut else n for axis, n in enumerate(x.shape)]
        return over_axes("strided", (x, list(slices)), _others(x, *cut), Result(shape, x.dtype))[0]

    def concat(self, arrays: Sequence[Array], axis: int) -> Array:
        first = arrays[0]
        if _is_known(*[x.shape[:axis] + x.shape[axis + 1 :] for x in arrays]):
            return da.concatenate(arrays, axis)
        return over_axes(
            "concat",
            (list(arrays), axis),
            (),
            _with(first, axis, sum(x.shape[axis] for x in arrays)),
        )[0]

    def tile(self, x: Array, multiples: Sequence[Dimension]) -> Array:
        if _is_known(x.shape, multiples):
            return da.tile(x, tuple(multiples))
        shape = [
            n * k if _is_known((n, k)) else None for n, k in zip(x.shape, multiples, strict=True)
        ]
        return over_axes("tile", (x, list(multiples)), (), Result(shape, x.dtype))[0]

    def flip(self, x: Array, axes: tuple[int, ...]) -> Array:
        if _is_known([x.shape[axis] for axis in axes]):
            return da.flip(x, axes)
        return over_axes("flip", (x, axes), _others(x, *axes), Result(x.shape, x.dtype))[0]

    def take(self, x: Array, indices: Array, axis: int) -> Array:
        if _is_known([x.shape[axis]]):
            known = self.host_values(indices)
            return x[(*[slice(None)] * axis, indices if known is None else known)]
        return over_axes(
            "take", (x, Whole(indices), axis), _others(x, axis), _with(x, axis, indices.shape[0])
        )[0]

    def take_along_axis(self, x: Array, indices: Array, axis: int) -> Array:
        kept = _others(x, axis) if _is_known(x.shape, indices.shape) else ()
        return over_axes(
            "take_along_axis", (x, indices, axis), kept, Result(indices.shape, x.dtype)
        )[0]

    @serves(_ACCURATE)
    def segment_sum(self, x: Array, ids: Array, count: Dimension) -> Array:
        if not _is_known(x.shape, ids.shape, [count]):
            return over_axes("segment_sum", (x, ids, count), (), _with(x, 0, count))[0]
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
        if _is_known(mask.shape):
            return da.flatnonzero(mask)
        return over_axes("nonzero", (mask,), (), Result([None], _INDEX))[0]

    def searchsorted(self, ordered: Array, values: Array, right: bool) -> Array:
        search = partial(run_kernel, "searchsorted")
        return da.blockwise(
            search,
            "v",
            ordered,
            "o",
            values,
            "v",
            right,
            None,
            concatenate=True,
            meta=nothing(1, _INDEX),
        )

    def expand_dims(self, x: Array, axis: int) -> Array:
        axes, meta = list(range(x.ndim)), nothing(x.ndim + 1, x.dtype)
        result = [*axes[:axis], -1, *axes[axis:]]
        return da.blockwise(
            np.expand_dims, result, x, axes, axis, None, new_axes={-1: 1}, meta=meta
        )

    @serves(_ACCURATE - BOOL)
    def matmul(self, x1: Array, x2: Array) -> Array:
        if _is_known(x1.shape, x2.shape):
            return da.matmul(x1, x2).astype(x1.dtype)
        if x2.ndim == 2:  # Each chunk of rows meets the whole of the other.
            product = _with(x1, x1.ndim - 1, x2.shape[1])
            return over_axes("matmul", (x1, Whole(x2)), range(x1.ndim - 1), product)[0]
        batch = broadcast(*[Shape(self.adapter.static_shape(x))[:-2] for x in (x1, x2)])
        product = Result([*batch, x1.shape[-2], x2.shape[-1]], x1.dtype)
        return over_axes("matmul", (x1, x2), (), product)[0]


def _segment_sum(rows: Any, ids: Any, count: int) -> Any:
    return run_kernel("segment_sum", rows, ids, count)[None]


for _name, _member in vars(Elementwise).items():
    if hasattr(_member, "rule") and _name != "clip_between":
        setattr(DaskFunctions, _name, native(partial(elementwise, _name)))
