"""The protocol on MXNet."""

import mxnet as mx
from mxnet.ndarray import NDArray

from crosstensor import Adapter, DType, uint8
from crosstensor.capabilities import Dims, HostArray
from crosstensor.capabilities.dtypes import of_numpy
from crosstensor_adapters.mxnet.exchange import MXNetExchange
from crosstensor_adapters.mxnet.functions import MXNetFunctions
from crosstensor_adapters.mxnet.inventory import MXNetInventory, native_device, neutral_device
from crosstensor_adapters.mxnet.layers import MXNetLayers
from crosstensor_adapters.mxnet.models import MXNetModels
from crosstensor_adapters.mxnet.operators import (
    NUMPY_DTYPES,
    dtype_number,
    is_on_cpu,
    operator,
    shape_of,
)
from crosstensor_adapters.mxnet.sparse import MXNetSparse
from crosstensor_adapters.mxnet.tracing import MXNetTracing
from crosstensor_adapters.mxnet.transforms import MXNetTransforms

_NEUTRAL = {number: of_numpy(dtype) for number, dtype in NUMPY_DTYPES.items()}


class MXNetAdapter(Adapter):
    name = "mxnet"

    def __init__(self) -> None:
        super().__init__()
        self.inventory = MXNetInventory(self)
        self.functions = MXNetFunctions(self)
        self.exchange = MXNetExchange(self)
        self.sparse = MXNetSparse(self)
        self.models = MXNetModels(self)
        self.layers = MXNetLayers(self)
        self.transforms = MXNetTransforms(self)
        self.tracing = MXNetTracing(self)

    def owns(self, x: object) -> bool:
        return isinstance(x, NDArray)

    def to_dense(self, x: NDArray) -> NDArray:
        return self.sparse.densify(x)

    def swapaxes(self, x: NDArray, axis1: int, axis2: int) -> NDArray:
        if self.is_sparse(x):
            return self.sparse.swapaxes(x, axis1, axis2)
        order = list(range(len(shape_of(x))))
        if len(order) <= 6:  # The quicker operator takes no more axes.
            order[axis1], order[axis2] = axis2, axis1
            return self.functions.permute_dims(x, order)
        dtype = self.dtype(x)
        swap = operator("SwapAxis", dim1=axis1, dim2=axis2)
        if dtype.kind != "bool":
            return swap(x)
        as_bytes = self.functions.cast(x, uint8)
        return self.functions.cast(swap(as_bytes), dtype)

    def constant_shape(self, x: NDArray) -> list[int | None]:
        return self.tracing.entries(x)

    def to(self, x: NDArray, device: str | None, dtype: DType | None) -> NDArray:
        if dtype is not None and self.is_sparse(x):
            return self.sparse.to(x, device, dtype)
        with mx.util.np_shape(True):
            if device is not None:
                move = x.as_in_ctx if isinstance(x, mx.np.ndarray) else x.as_in_context
                x = move(native_device(device))
            return x if dtype is None else self.functions.cast(x, dtype)

    def to_numpy(self, x: NDArray) -> HostArray:
        with mx.util.np_shape(True):
            array: HostArray = x.asnumpy()
        return array

    def from_numpy(self, array: HostArray) -> NDArray:
        return self.exchange.load(array)

    def dtype(self, x: NDArray) -> DType:
        return _NEUTRAL.get(dtype_number(x)) or DType("MXNet's MKL-DNN bfloat16")

    def device(self, x: NDArray) -> str:
        return "cpu" if is_on_cpu(x) else neutral_device(x.ctx)

    def static_shape(self, x: NDArray) -> Dims:
        return shape_of(x)

    def is_sparse(self, x: NDArray) -> bool:
        return isinstance(x, mx.nd.sparse.BaseSparseNDArray)
