"""The matrices of cupyx.scipy.sparse."""

import cupy as cp
from cupyx.scipy import sparse

from crosstensor import DType, int32
from crosstensor.capabilities import HostArray, SparseStorage, Tensor
from crosstensor.capabilities.dtypes import HALVES, INTS
from crosstensor.capabilities.positions import Offsets, Positions


def _as_coo(x: Tensor) -> Tensor:
    with x.data.device:
        return x.tocoo()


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
            coo = _as_coo(x)
            return coo.row.get(), coo.col.get()
        starts = x.indptr.get()
        indices = x.indices[: starts[-1]].get()
        if x.format == "csr":
            return Offsets(starts), indices
        return indices, Offsets(starts)

    def values(self, x: Tensor) -> cp.ndarray:
        if x.format in ("csr", "csc"):
            return x.data[: int(x.indptr[-1])]
        return _as_coo(x).data

    def coo(self, indices: HostArray, values: cp.ndarray, shape: tuple[int, ...]) -> Tensor:
        with values.device:
            rows, columns = (cp.asarray(column.astype("int32")) for column in indices.T)
            return sparse.coo_matrix((values, (rows, columns)), shape)

    def compressed(
        self,
        format: str,
        starts: HostArray,
        indices: HostArray,
        values: cp.ndarray,
        shape: tuple[int, ...],
    ) -> Tensor:
        with values.device:
            parts = values, cp.asarray(indices, "int32"), cp.asarray(starts, "int32")
            return getattr(sparse, f"{format}_matrix")(parts, shape)
