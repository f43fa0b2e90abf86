"""PyTensor's kernels of linear algebra, and its Fourier transforms."""

import math
from collections.abc import Sequence
from typing import Any

import pytensor.tensor as pt
from pytensor.gradient import DisconnectedType, ZeroGrad, disconnected_grad
from pytensor.tensor import TensorVariable, fft
from pytensor.tensor.blockwise import Blockwise
from pytensor.tensor.linalg.decomposition.eigen import Eigh

from crosstensor.capabilities import native, serves
from crosstensor.capabilities.dtypes import COMPLEX, WIDE_FLOATS
from crosstensor_adapters.pytensor.scientific import PyTensorScientific

_LAPACK = WIDE_FLOATS | COMPLEX


class _Eigh(Eigh):  # type: ignore[misc]
    """The op's own gradient divides by the zeros on a diagonal, so that its derivative is NaN."""

    def pullback(self, inputs: Any, outputs: Any, cotangents: Any) -> list[TensorVariable]:
        values, vectors = outputs
        by_values, by_vectors = cotangents
        inner = pt.zeros_like(vectors)
        if not isinstance(by_values.type, DisconnectedType):
            inner += pt.diag(by_values)
        if not isinstance(by_vectors.type, DisconnectedType):
            eye = pt.eye(values.shape[0], dtype=values.dtype)
            gaps = values - values[:, None] + eye  # Its diagonal has ones, which the mask drops.
            inner += (vectors.T @ by_vectors) * (1 - eye) / gaps
        whole = vectors @ inner @ vectors.T
        return [pt.tril(whole) + pt.triu(whole, 1).T]  # The kernel reads the lower triangle.


class PyTensorLinalg(PyTensorScientific):
    # Compiled by Numba, the kernel takes integers through floats.
    matmul = native(pt.matmul, _LAPACK)
    cholesky = native(pt.linalg.cholesky, _LAPACK)
    inv = native(pt.linalg.inv, _LAPACK)
    slogdet = native(pt.linalg.slogdet, WIDE_FLOATS)
    eigh = native(Blockwise(_Eigh(lower=True), signature="(m,m)->(m),(m,m)"), WIDE_FLOATS)
    eig = native(pt.linalg.eig, _LAPACK)

    @serves(_LAPACK)
    def det(self, x: TensorVariable) -> TensorVariable:
        # Even a gradient that is then dropped would invert the matrix, and fail on a singular one.
        is_detached = x.owner is not None and isinstance(x.owner.op, ZeroGrad)
        return pt.linalg.det(disconnected_grad(x) if is_detached else x)

    @serves(_LAPACK)
    def solve(self, x1: TensorVariable, x2: TensorVariable) -> TensorVariable:
        return pt.linalg.solve(x1, x2, b_ndim=2)

    @serves(_LAPACK)
    def qr(self, x: TensorVariable, complete: bool) -> Sequence[TensorVariable]:
        return pt.linalg.qr(x, "full" if complete else "economic")

    def real_dft(self, x: TensorVariable) -> TensorVariable:
        # The kernel transforms rows, and gives the two parts along a new last axis.
        *batch, length = self.dims(x)
        parts = fft.rfft(pt.reshape(x, (math.prod(batch), length)))
        return pt.reshape(pt.complex(parts[..., 0], parts[..., 1]), (*batch, length // 2 + 1))

    @serves(_LAPACK)
    def svd(self, x: TensorVariable, full: bool) -> Sequence[TensorVariable]:
        # The factors come with no static shape.
        *batch, rows, columns = x.type.shape
        count = None if None in (rows, columns) else min(rows, columns)
        u, values, vh = pt.linalg.svd(x, full)
        return [
            pt.specify_shape(u, (*batch, rows, rows if full else count)),
            pt.specify_shape(values, (*batch, count)),
            pt.specify_shape(vh, (*batch, columns if full else count, columns)),
        ]
