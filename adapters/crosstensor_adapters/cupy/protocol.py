"""The protocol on CuPy. Its sparse tensors are those of cupyx.scipy.sparse."""

import cupy as cp
from cupyx.scipy.sparse import issparse

from crosstensor import Adapter, DType
from crosstensor.capabilities import HostArray, Tensor
from crosstensor.capabilities.dtypes import of_numpy
from crosstensor_adapters.cupy.exchange import CuPyExchange, upload
from crosstensor_adapters.cupy.functions import CuPyFunctions
from crosstensor_adapters.cupy.inventory import CuPyInventory, native_device
from crosstensor_adapters.cupy.sparse import CuPySparse


class CuPyAdapter(Adapter):
    name = "cupy"

    def __init__(self) -> None:
        super().__init__()
        self.inventory = CuPyInventory(self)
        self.functions = CuPyFunctions(self)
        self.exchange = CuPyExchange(self)
        self.sparse = CuPySparse(self)

    def owns(self, x: object) -> bool:
        return isinstance(x, cp.ndarray) or bool(issparse(x))

    def to_dense(self, x: Tensor) -> cp.ndarray:
        return self.sparse.densify(x)

    def swapaxes(self, x: Tensor, axis1: int, axis2: int) -> Tensor:
        if self.is_sparse(x):
            return self.sparse.swapaxes(x, axis1, axis2)
        return x.swapaxes(axis1, axis2)

    def constant_shape(self, x: cp.ndarray) -> list[int | None]:
        return self.tracing.entries(x)

    def to(self, x: Tensor, device: str | None, dtype: DType | None) -> Tensor:
        if self.is_sparse(x):
            return self.sparse.to(x, device, dtype)
        if dtype is not None:
            with x.device:
                x = x.astype(dtype.dtype)
        with native_device(device or self.device(x)):
            return cp.asarray(x)

    def to_numpy(self, x: cp.ndarray) -> HostArray:
        return x.get()

    def from_numpy(self, array: HostArray) -> cp.ndarray:
        return upload(array)

    def dtype(self, x: Tensor) -> DType:
        return of_numpy(x.dtype)

    def device(self, x: Tensor) -> str:
        dense = x.data if self.is_sparse(x) else x
        return f"gpu:{dense.device.id}"

    def is_sparse(self, x: Tensor) -> bool:
        return not isinstance(x, cp.ndarray)
