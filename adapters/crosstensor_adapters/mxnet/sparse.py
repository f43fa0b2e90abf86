"""MXNet's CSR and row-sparse arrays."""

import math
from collections.abc import Sequence

import mxnet as mx
import numpy as np
from mxnet.ndarray import NDArray

from crosstensor import ConversionError, DType
from crosstensor.capabilities import HostArray, SparseStorage
from crosstensor.capabilities.positions import Offsets, Positions, expand, is_ordered


class MXNetSparse(SparseStorage):
    formats = ("csr",)
    ranks = range(2, 3)

    def format(self, x: NDArray) -> str:
        return str(x.stype)

    def choose_format(self, shape: Sequence[int | None], wanted: str | None) -> str:
        too_large = math.prod(dim or 0 for dim in shape) >= 2**31 - 1
        if too_large and not mx.runtime.Features().is_enabled("INT64_TENSOR_SIZE"):
            raise ConversionError(
                f"this build of MXNet stops at 2**31 elements, stored or not, and shape "
                f"{tuple(shape)} has more; take a part of the tensor"
            )
        return super().choose_format(shape, wanted)

    def positions(self, x: NDArray) -> Positions:
        with mx.util.np_shape(True):
            indices = x.indices.asnumpy()
            if x.stype != "csr":
                return [indices]
            # An array that has never been written has no offsets either.
            starts = x.indptr.asnumpy() if indices.size else np.zeros(x.shape[0] + 1, int)
            return Offsets(starts), indices

    def values(self, x: NDArray) -> NDArray:
        with mx.util.np_shape(True):
            if mx.autograd.is_recording() and not self.is_linked(x) and x.data.size:
                return _Values(expand(self.positions(x), x.shape), x.shape)(x)
            return x.data

    def needs_gradient(self, x: NDArray) -> bool:
        with mx.util.np_shape(True):
            return mx.autograd.is_recording() and (self.is_linked(x) or x.grad is not None)

    def compressed(
        self,
        format: str,
        starts: HostArray,
        indices: HostArray,
        values: NDArray,
        shape: tuple[int, ...],
    ) -> NDArray:
        with mx.util.np_shape(True):
            values = values.as_nd_ndarray()
            if values.size == 0:
                return mx.nd.sparse.zeros("csr", shape, values.ctx, values.dtype)
            parts = values, self.index_tensor(indices, values), self.index_tensor(starts, values)
            x = mx.nd.sparse.csr_matrix(parts, shape, values.ctx, values.dtype)
        return self.link(x, values) if mx.autograd.is_recording() else x

    def densify(self, x: NDArray) -> NDArray:
        positions = self.checked(x)
        # MXNet's kernel keeps the last of several duplicates.
        if self.is_linked(x) or x.dtype == np.bool_ or not is_ordered(positions or (), x.shape):
            return super().densify(x)
        with mx.util.np_shape(True):
            return x.tostype("default")

    def to(self, x: NDArray, device: str | None, dtype: DType | None) -> NDArray:
        if x.stype == "csr":
            return super().to(x, device, dtype)
        # A row-sparse array keeps its class, by which optimisers tell a sparse update.
        with mx.util.np_shape(True):
            indexed_shape = x.shape[:1]
            columns = expand(self.checked(x) or (), indexed_shape)
            (rows,), values = self.ordered(columns, x.data, indexed_shape)
            values = self.adapter.to(values, device, dtype)
            parts = values, self.index_tensor(rows, values)
            return mx.nd.sparse.row_sparse_array(parts, x.shape, values.ctx, values.dtype)


class _Values(mx.autograd.Function):  # type: ignore[misc]
    """The values of a sparse array, whose `data` attribute passes no gradient."""

    def __init__(self, columns: list[HostArray], shape: tuple[int, ...]) -> None:
        super().__init__()
        self._indices = np.stack(columns)
        self._shape = shape

    def forward(self, x: NDArray) -> NDArray:
        return x.data

    def backward(self, gradient: NDArray) -> NDArray:
        # MXNet takes only a dense gradient from here, and stores it in the format of `x.grad`.
        indices = mx.nd.array(self._indices, gradient.ctx, "int64")
        return mx.nd.scatter_nd(gradient.reshape((-1,)), indices, shape=self._shape)
