"""The protocol on NumPy. Its sparse tensors are those of SciPy and of pydata/sparse."""

import sys
from typing import Any

import numpy as np

from crosstensor import Adapter, ConversionError, DType
from crosstensor.capabilities import Dims, HostArray, Tensor
from crosstensor.capabilities.dtypes import of_numpy
from crosstensor_adapters.numpy.exchange import NumPyExchange
from crosstensor_adapters.numpy.functions import NumPyFunctions
from crosstensor_adapters.numpy.inventory import NumPyInventory
from crosstensor_adapters.numpy.sparse import NumPySparse, is_pydata, is_scipy


class NumPyAdapter(Adapter):
    name = "numpy"

    def __init__(self) -> None:
        super().__init__()
        self.inventory = NumPyInventory(self)
        self.functions = NumPyFunctions(self)
        self.exchange = NumPyExchange(self)
        self.sparse = NumPySparse(self)

    def owns(self, x: object) -> bool:
        if isinstance(x, (np.ndarray, np.generic)):
            return not isinstance(x, (str, bytes))
        return is_scipy(x) or is_pydata(x)

    def to_dense(self, x: Tensor) -> Tensor:
        return self.sparse.densify(x)

    def swapaxes(self, x: Tensor, axis1: int, axis2: int) -> Tensor:
        if isinstance(x, np.ndarray):
            return x.swapaxes(axis1, axis2)
        return self.sparse.swapaxes(x, axis1, axis2)

    def constant_shape(self, x: HostArray) -> list[int | None]:
        return self.tracing.entries(x)

    def to(self, x: Tensor, device: str | None, dtype: DType | None) -> Tensor:
        if dtype is None:
            return x
        if self.is_sparse(x):
            return self.sparse.to(x, None, dtype)
        if x.dtype.kind in "biu" and dtype.bits >= 32:  # Such a cast has nothing to warn of.
            return np.asanyarray(x).astype(dtype.dtype)
        with np.errstate(all="ignore"):
            return np.asanyarray(x).astype(dtype.dtype)

    def to_numpy(self, x: Any) -> HostArray:
        if type(x) is np.ndarray:
            return x
        extra = _beside_values(x)
        if extra:
            raise ConversionError(
                f"this {type(x).__name__} has {extra}, which would be lost; "
                "take its bare values with np.asarray, or with .filled() if it is masked"
            )
        return np.asarray(x)

    def from_numpy(self, array: HostArray) -> HostArray:
        return array

    def dtype(self, x: Tensor) -> DType:
        return of_numpy(x.dtype)

    def device(self, x: Tensor) -> str:
        return "cpu"

    def static_shape(self, x: Tensor) -> Dims:
        dims: Dims = x.shape
        return dims

    def rank(self, x: Tensor) -> int:
        return x.ndim

    def is_sparse(self, x: Tensor) -> bool:
        return not isinstance(x, (np.ndarray, np.generic))


def _beside_values(x: Any) -> str:
    """Name what an instance of an array subclass carries beside its values, such as a unit."""
    masked = sys.modules.get("numpy.ma")
    if masked is not None and isinstance(x, masked.MaskedArray):
        if masked.is_masked(x):
            return "masked elements"
        return _beside_values(x.data)
    if isinstance(x, (np.memmap, np.matrix)):
        return ""
    return ", ".join(f"an attribute {name}" for name in getattr(x, "__dict__", ()))
