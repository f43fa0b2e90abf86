"""The matrices of cupyx.scipy.sparse."""

import cupy as cp
from cupyx.scipy import sparse

from crosstensor._dtypes import DType, int32
from crosstensor._indices import Offsets, Positions
from crosstensor._typing import Array, Tensor
from crosstensor.capabilities import SparseStorage
from crosstensor.capabilities._kernels.coverage import HALVES, INTS


class CuPySparse(SparseStorage):
    formats = ("coo", "csr", "csc")
    ranks = range(2, 3)
    missing_dtypes = INTS | HALVES

    def format(self, x: Tensor) -> str:
        return str(x.format)

    def index_dtype(self) -> DType:
        return int32

    def positions(self, x: Tensor) -> Positions:
        if x.format not in ("csr", "csc"):
            coo = x.tocoo()
            return coo.row.get(), coo.col.get()
        starts = x.indptr.get()
        return (Offsets(starts), x.indices[: starts[-1]].get())[:: 1 if x.format == "csr" else -1]

    def values(self, x: Tensor) -> cp.ndarray:
        return x.data[: int(x.indptr[-1])] if x.format in ("csr", "csc") else x.tocoo().data

    def coo(self, indices: Array, values: cp.ndarray, shape: tuple[int, ...]) -> Tensor:
        with values.device:
            rows, columns = (cp.asarray(column.astype("int32")) for column in indices.T)
            return sparse.coo_matrix((values, (rows, columns)), shape)

    def compressed(
        self, format: str, starts: Array, indices: Array, values: cp.ndarray, shape: tuple[int, ...]
    ) -> Tensor:
        with values.device:
            parts = values, cp.asarray(indices, "int32"), cp.asarray(starts, "int32")
            return getattr(sparse, f"{format}_matrix")(parts, shape)
