"""MXNet's kernels of linear algebra."""

from collections.abc import Sequence

import mxnet as mx
from mxnet.ndarray import NDArray

from crosstensor.capabilities import Axes, Functions, native, serves, without_gradient
from crosstensor.capabilities.dtypes import WIDE_FLOATS
from crosstensor_adapters.mxnet.operators import operator, shape_of
from crosstensor_adapters.mxnet.scientific import MXNetScientific

_SHORT_SUM = 2**12
"""The most terms that are left to a function which adds them in sequence."""


class MXNetLinalg(MXNetScientific):
    reads_lower_triangle = True
    cholesky = native(operator("_linalg_potrf"), WIDE_FLOATS)
    solve = native(operator("_npi_solve"), WIDE_FLOATS)
    inv = native(operator("_linalg_inverse"), WIDE_FLOATS)
    det = without_gradient(operator("_linalg_det"), Functions.det, WIDE_FLOATS)
    slogdet = without_gradient(operator("_linalg_slogdet"), Functions.slogdet, WIDE_FLOATS)

    @serves(WIDE_FLOATS)
    def matmul(self, x1: NDArray, x2: NDArray) -> NDArray:
        batch1, batch2 = shape_of(x1)[:-2], shape_of(x2)[:-2]
        if batch1 and batch2 and batch1 != batch2:  # The kernel's gradient cannot broadcast.
            x1, x2 = self.stacked_alike(x1, x2)
        return operator("_npi_matmul")(x1, x2)

    @serves(WIDE_FLOATS)
    def vector_norm(self, x: NDArray, axes: Axes, keepdims: bool, order: float) -> NDArray:
        *batch, length = shape_of(x)
        is_of_rows = bool(batch) and axes == (len(batch),) and length <= _SHORT_SUM
        if order != 2 or not is_of_rows or mx.autograd.is_recording():
            return super().vector_norm(x, axes, keepdims, order)
        # A product with ones takes a tenth of the time of `sum`.
        norms = self.sqrt(self.matmul(self.square(x), self.filled((length, 1), 1, x)))
        return norms if keepdims else self.squeeze(norms, (len(batch),))

    @serves(WIDE_FLOATS)
    def qr(self, x: NDArray, complete: bool) -> Sequence[NDArray]:
        rows, columns = shape_of(x)[-2:]
        # The kernel factors wide matrices the other way round, and its gradient needs full rank.
        if rows < columns or (complete and rows > columns) or mx.autograd.is_recording():
            return super().qr(x, complete)
        return [self.adjoint(factor) for factor in operator("_linalg_gelqf")(self.adjoint(x))]

    @serves(WIDE_FLOATS)
    def eigh(self, x: NDArray) -> Sequence[NDArray]:
        rows, values = operator("_linalg_syevd")(x)
        return values, self.adjoint(rows)

    @serves(WIDE_FLOATS)
    def eigvalsh(self, x: NDArray) -> NDArray:
        if mx.autograd.is_recording():
            return super().eigvalsh(x)
        return operator("_npi_eigvalsh", UPLO="L")(x)

    @serves(WIDE_FLOATS)
    def svd(self, x: NDArray, full: bool) -> Sequence[NDArray]:
        *batch, rows, columns = shape_of(x)
        if rows > columns:  # The kernel takes only wide matrices, and gives a reduced Vh.
            v, values, uh = self.svd(self.adjoint(x), full)
            return self.adjoint(uh), values, self.adjoint(v)
        u, values, vh = operator("_npi_svd")(x)
        if full and rows < columns:
            # Complete the rows of Vh to an orthonormal basis.
            basis = self.adjoint(self.qr(self.adjoint(vh), True)[0])
            row_axis = len(batch)
            vh = self.concat([vh, self.slice(basis, row_axis, rows, None)], row_axis)
        return u, values, vh
