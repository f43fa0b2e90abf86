"""Kernels that see some axes whole, and are chunked along the others."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from dask.array import Array

import crosstensor as xt
from crosstensor.capabilities import Dimension, native
from crosstensor.capabilities.dtypes import COMPLEX, WIDE_FLOATS
from crosstensor_adapters.dask.tasks import ChunkFunction, Output, over_axes, run, several_over_axes

_LAPACK = WIDE_FLOATS | COMPLEX


def is_known(*shapes: Sequence[Dimension]) -> bool:
    """Tell whether every length is an int, and neither NaN nor an array still to be computed."""
    return all(type(n) is int for shape in shapes for n in shape)


def other_axes(x: Array, *axes: int) -> list[int]:
    return [axis for axis in range(x.ndim) if axis not in axes]


def resized(x: Array, axis: int, length: Dimension) -> Output:
    return Output([*x.shape[:axis], length, *x.shape[axis + 1 :]], x.dtype)


def along_axis(function: ChunkFunction, dtype: np.dtype[Any] | None = None) -> Callable[..., Array]:
    def kernel(x: Array, axis: int) -> Array:
        result = Output(x.shape, dtype or x.dtype)
        return over_axes(partial(function, axis=axis), (x,), other_axes(x, axis), result)

    return kernel


def of_matrices(function: ChunkFunction, ends: Callable[..., Sequence[Sequence[Dimension]]]) -> Any:
    """Make a kernel that sees whole matrices.

    `ends` takes the numbers of rows and columns, and the kernel's other arguments. It gives the
    lengths of each result after those of the stack.
    """

    def kernel(x: Array, *rest: Any) -> Any:
        # A trial on matrices of one element shows the dtypes of the results.
        stand_ins = [np.eye(1, dtype=x.dtype) if isinstance(a, Array) else a for a in (x, *rest)]
        example = run(function, *stand_ins)
        examples = example if isinstance(example, (tuple, list)) else [example]
        results = [
            Output([*x.shape[:-2], *end], part.dtype)
            for end, part in zip(ends(*x.shape[-2:], *rest), examples, strict=True)
        ]
        parts = several_over_axes(function, (x, *rest), range(x.ndim - 2), results)
        return parts if len(parts) > 1 else parts[0]

    return native(kernel, _LAPACK)


def inner_side(own: Dimension, other: Dimension, is_full: bool = False) -> Dimension:
    """Return the length that a factor of a QR or an SVD has beside the matrix's `own` length."""
    if is_full:
        return own
    return min(own, other) if is_known((own, other)) else None


def fourier(function: ChunkFunction) -> Any:
    """Make the kernel of a Fourier fourier."""

    def of_chunk(x: Any, sizes: Sequence[Any], axes: Sequence[int], norm: str) -> Any:
        return function(x, s=[int(n) for n in sizes], axes=axes, norm=norm)

    def kernel(x: Array, sizes: Sequence[Dimension], axes: Sequence[int], norm: str) -> Array:
        shape = list(x.shape)
        shape[axes[-1]] = sizes[-1] // 2 + 1 if function is xt.fft.rfftn else sizes[-1]
        dtype = x.real.dtype if function is xt.fft.irfftn else np.result_type(x.dtype, np.complex64)
        return over_axes(
            of_chunk, (x, sizes, axes, norm), other_axes(x, *axes), Output(shape, dtype)
        )

    return native(kernel)
