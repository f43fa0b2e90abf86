"""Paddle's COO and CSR tensors."""

from collections.abc import Sequence

import numpy as np
import paddle
from paddle import Tensor

from crosstensor.capabilities import HostArray, SparseStorage
from crosstensor.capabilities.positions import Offsets, Positions, is_ordered

_WITH_KERNELS = (paddle.float32, paddle.float64, paddle.int32, paddle.int64)


class PaddleSparse(SparseStorage):
    formats = ("coo", "csr")
    missing_dtypes = ("bfloat16",)  # No kernel reads the values of such a tensor.

    def format(self, x: Tensor) -> str:
        return "coo" if x.is_sparse_coo() else "csr"

    def choose_format(self, shape: Sequence[int | None], wanted: str | None) -> str:
        fits_csr = all((dim or 0) < 2**31 for dim in shape)
        return super().choose_format(shape, wanted if fits_csr else None)

    def positions(self, x: Tensor) -> Positions | None:
        if not (isinstance(x, Tensor) and paddle.in_dynamic_mode()):
            return None
        if x.is_sparse_coo():
            return list(self._host(x.indices()))
        starts, columns = self._host(x.crows()), self._host(x.cols())
        if not columns.size:  # The offsets of such a tensor are never written.
            return [columns] * x.ndim
        if x.ndim == 2:
            return Offsets(starts), columns
        # In a batch, each matrix has offsets of its own, and its own number of entries.
        matrices = [Offsets(row) for row in starts.reshape(x.shape[0], -1)]
        counts = Offsets(np.cumsum([0, *[offsets.starts[-1] for offsets in matrices]]))
        counts.check(x.shape[0], len(columns))
        for offsets in matrices:
            offsets.check(x.shape[1], offsets.starts[-1])
        return counts.expand(), np.concatenate([m.expand() for m in matrices]), columns

    def values(self, x: Tensor) -> Tensor:
        if x.is_sparse_csr() and not x.stop_gradient and not self.is_linked(x):
            # The backward pass of `values` knows only COO. Both formats store them in one order.
            return x.to_sparse_coo(x.ndim).values()
        return x.values()

    def coo(self, indices: HostArray, values: Tensor, shape: tuple[int, ...]) -> Tensor:
        rows = self.index_tensor(indices.T, values)
        if not paddle.in_dynamic_mode():
            raise self.unsupported("sparse tensors in a static graph")
        if not values.size or values.dtype in (paddle.bool, paddle.int8):
            # The public constructor fails on these.
            return paddle.base.core.eager.sparse_coo_tensor(rows, values, list(shape), True)
        return paddle.sparse.sparse_coo_tensor(
            rows, values, shape, place=values.place, stop_gradient=values.stop_gradient
        )

    def compressed(
        self,
        format: str,
        starts: HostArray,
        indices: HostArray,
        values: Tensor,
        shape: tuple[int, ...],
    ) -> Tensor:
        offsets = self.index_tensor(starts, values)
        columns = self.index_tensor(indices, values)
        parts = offsets, columns, values.detach()
        x = paddle.sparse.sparse_csr_tensor(*parts, list(shape), place=values.place)
        return x if values.stop_gradient else self.link(x, values)

    def densify(self, x: Tensor) -> Tensor:
        positions = self.checked(x)
        is_plain = x.dtype in _WITH_KERNELS and x.stop_gradient and not self.is_linked(x)
        # Paddle's kernel keeps the last of several duplicates.
        if positions is not None and is_plain and x.nnz() and is_ordered(positions, x.shape):
            return x.to_dense()
        return super().densify(x)

    def _host(self, indices: Tensor) -> HostArray:
        view = self.adapter.exchange.view(indices)
        return indices.numpy() if view is None else view
