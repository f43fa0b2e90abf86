"""Dask's kernels of linear algebra, and its Fourier transforms."""

from typing import Any

import dask.array as da
import numpy as np
from dask.array import Array

import crosstensor as xt
from crosstensor.capabilities import Dimension, serves
from crosstensor.capabilities.dtypes import ALL, BOOL, HALVES
from crosstensor.shapes import broadcast
from crosstensor_adapters.dask.scientific import DaskScientific
from crosstensor_adapters.dask.tasks import Output, Whole, over_axes
from crosstensor_adapters.dask.wholes import fourier, inner_side, is_known, of_matrices, resized

_ACCURATE = ALL - HALVES
_SHORT_PRODUCT = 2**15
"""The longest inner axis of a chunk, along which NumPy's products keep their digits in float32."""


def _qr(x: Any, complete: bool) -> Any:
    return xt.linalg.qr(x, mode="complete" if complete else "reduced")


def _qr_shapes(m: Dimension, n: Dimension, complete: bool) -> list[tuple[Dimension, ...]]:
    inner = inner_side(m, n, complete)
    return [(m, inner), (inner, n)]


def _svd(x: Any, full: bool) -> Any:
    return xt.linalg.svd(x, full_matrices=full)


def _svd_shapes(m: Dimension, n: Dimension, full: bool) -> list[tuple[Dimension, ...]]:
    return [(m, inner_side(m, n, full)), (inner_side(m, n),), (inner_side(n, m, full), n)]


class DaskLinalg(DaskScientific):
    cholesky = of_matrices(xt.linalg.cholesky, lambda m, n: [(m, n)])
    inv = of_matrices(xt.linalg.inv, lambda m, n: [(m, n)])
    solve = of_matrices(xt.linalg.solve, lambda m, n, b: [b.shape[-2:]])
    det = of_matrices(xt.linalg.det, lambda m, n: [()])
    slogdet = of_matrices(xt.linalg.slogdet, lambda m, n: [(), ()])
    eigh = of_matrices(xt.linalg.eigh, lambda m, n: [(n,), (m, n)])
    eig = of_matrices(xt.linalg.eig, lambda m, n: [(n,), (m, n)])
    svdvals = of_matrices(xt.linalg.svdvals, lambda m, n: [(inner_side(m, n),)])
    qr = of_matrices(_qr, _qr_shapes)
    svd = of_matrices(_svd, _svd_shapes)
    fftn = fourier(xt.fft.fftn)
    ifftn = fourier(xt.fft.ifftn)
    rfftn = fourier(xt.fft.rfftn)
    irfftn = fourier(xt.fft.irfftn)

    @serves(_ACCURATE - BOOL)
    def matmul(self, x1: Array, x2: Array) -> Array:
        if is_known(x1.shape, x2.shape):
            if x1.dtype.kind in "fc" and x1.chunksize[-1] > _SHORT_PRODUCT:
                wide = np.promote_types(x1.dtype, "float64")
                return da.matmul(x1.astype(wide), x2.astype(wide)).astype(x1.dtype)
            return da.matmul(x1, x2).astype(x1.dtype)
        if x2.ndim == 2:  # Each chunk of rows meets the whole of the other.
            product = resized(x1, x1.ndim - 1, x2.shape[1])
            return over_axes(xt.matmul, (x1, Whole(x2)), range(x1.ndim - 1), product)
        batch = broadcast(*[xt.Shape(self.adapter.static_shape(x))[:-2] for x in (x1, x2)])
        product = Output([*batch, x1.shape[-2], x2.shape[-1]], x1.dtype)
        return over_axes(xt.matmul, (x1, x2), (), product)
