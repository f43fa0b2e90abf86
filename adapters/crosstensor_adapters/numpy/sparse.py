"""SciPy's sparse arrays and matrices, and those of pydata/sparse. New ones are SciPy arrays."""

import sys
from types import ModuleType
from typing import Any

import numpy as np

from crosstensor import BackendError, ConversionError, DType
from crosstensor.capabilities import HostArray, SparseStorage, Tensor
from crosstensor.capabilities.positions import Offsets, Positions, expand_blocks


def is_scipy(x: object) -> bool:
    module = sys.modules.get("scipy.sparse")
    return module is not None and bool(module.issparse(x))


def is_pydata(x: object) -> bool:
    return isinstance(x, getattr(sys.modules.get("sparse"), "SparseArray", ()))


def _scipy() -> ModuleType:
    try:
        import scipy.sparse
    except ImportError as error:
        raise BackendError(
            "sparse tensors on NumPy need SciPy; install crosstensor's [scipy] extra, "
            "or run: pip install scipy"
        ) from error
    module: ModuleType = scipy.sparse
    return module


class NumPySparse(SparseStorage):
    formats = ("coo", "csr", "csc")
    missing_dtypes = ("float16", "bfloat16")

    def format(self, x: Tensor) -> str:
        return str(x.format) if is_scipy(x) else "coo"

    def positions(self, x: Tensor) -> Positions:
        if is_pydata(x):
            if _has_fill(x):
                raise ConversionError(
                    f"the absent entries of this tensor are {x.fill_value}, not 0; "
                    "densify it with xt.to_dense"
                )
            return list(x.asformat("coo").coords)
        if x.format == "csr" and x.ndim == 2:
            return Offsets(x.indptr), x.indices[: x.indptr[-1]]
        if x.format == "csc":
            return x.indices[: x.indptr[-1]], Offsets(x.indptr)
        if x.format == "bsr":
            rows = Offsets(x.indptr)
            rows.check(x.shape[0] // x.blocksize[0], len(x.indices))
            return expand_blocks([rows.expand(), x.indices], x.blocksize)
        coo = x.tocoo(copy=False)
        if hasattr(coo, "coords"):  # Older releases of SciPy have only matrices.
            return list(coo.coords)
        return coo.row, coo.col

    def values(self, x: Tensor) -> Any:
        if is_pydata(x):
            return x.asformat("coo").data
        if x.format in ("csr", "csc"):
            return x.data[: x.indptr[-1]]
        if x.format == "bsr":
            return x.data.reshape(-1)
        return x.tocoo(copy=False).data

    def coo(self, indices: HostArray, values: HostArray, shape: tuple[int, ...]) -> Tensor:
        return _scipy().coo_array((values, tuple(np.ascontiguousarray(indices.T))), shape=shape)

    def compressed(
        self,
        format: str,
        starts: HostArray,
        indices: HostArray,
        values: HostArray,
        shape: tuple[int, ...],
    ) -> Tensor:
        return getattr(_scipy(), f"{format}_array")((values, indices, starts), shape=shape)

    def densify(self, x: Tensor) -> Any:
        if is_scipy(x):
            self.checked(x)
            return x.toarray()
        return x.todense() if _has_fill(x) else super().densify(x)

    def swapaxes(self, x: Tensor, axis1: int, axis2: int) -> Tensor:
        if not _has_fill(x):
            return _in_family_of(super().swapaxes(x, axis1, axis2), x)
        axes = list(range(x.ndim))
        axes[axis1], axes[axis2] = axis2, axis1
        return x.asformat("coo").transpose(axes).asformat(x.format)

    def to(self, x: Tensor, device: str | None, dtype: DType | None) -> Tensor:
        if not _has_fill(x):
            return _in_family_of(super().to(x, device, dtype), x)
        return x.copy() if dtype is None else x.astype(dtype.dtype)

    def matmul(self, x: Tensor, dense: HostArray) -> Any:
        if not is_scipy(x):
            return super().matmul(x, dense)
        self.checked(x)
        return np.asarray(x @ dense, dense.dtype)


def _has_fill(x: Tensor) -> bool:
    """Tell whether the absent entries of a tensor stand for something other than zero."""
    return is_pydata(x) and bool(x.fill_value != 0)


def _in_family_of(new: Tensor, old: Tensor) -> Tensor:
    """Give a new SciPy array the family of an old tensor: to a matrix, `*` means another thing."""
    if is_pydata(old):
        coo = sys.modules["sparse"].COO(np.stack(new.coords), new.data, new.shape)
        return coo.asformat(old.format)
    is_matrix = type(old).__name__.endswith("_matrix")
    return getattr(_scipy(), f"{new.format}_matrix")(new) if is_matrix else new
