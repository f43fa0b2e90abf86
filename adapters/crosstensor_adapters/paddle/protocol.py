"""The protocol on Paddle."""

import math

import numpy as np
import paddle
from paddle import Tensor

import crosstensor as xt
from crosstensor import Adapter, DType
from crosstensor.capabilities import Dims, HostArray
from crosstensor.capabilities.dtypes import of_numpy
from crosstensor_adapters.paddle.exchange import PaddleExchange
from crosstensor_adapters.paddle.functions import PaddleFunctions
from crosstensor_adapters.paddle.inventory import PaddleInventory, neutral_device, neutral_dtype
from crosstensor_adapters.paddle.layers import PaddleLayers
from crosstensor_adapters.paddle.models import PaddleModels
from crosstensor_adapters.paddle.sparse import PaddleSparse
from crosstensor_adapters.paddle.tracing import PaddleTracing
from crosstensor_adapters.paddle.transforms import PaddleTransforms


class PaddleAdapter(Adapter):
    name = "paddle"

    def __init__(self) -> None:
        super().__init__()
        self.inventory = PaddleInventory(self)
        self.functions = PaddleFunctions(self)
        self.exchange = PaddleExchange(self)
        self.sparse = PaddleSparse(self)
        self.models = PaddleModels(self)
        self.layers = PaddleLayers(self)
        self.transforms = PaddleTransforms(self)
        self.tracing = PaddleTracing(self)

    def owns(self, x: object) -> bool:
        return isinstance(x, (Tensor, paddle.pir.Value))

    def to_dense(self, x: Tensor) -> Tensor:
        return self.sparse.densify(x)

    def swapaxes(self, x: Tensor, axis1: int, axis2: int) -> Tensor:
        if self.is_sparse(x):
            return self.sparse.swapaxes(x, axis1, axis2)
        order = list(range(x.ndim))
        order[axis1], order[axis2] = axis2, axis1
        return paddle.transpose(x, order)

    def constant_shape(self, x: Tensor) -> list[int | None]:
        return self.tracing.entries(x)

    def to(self, x: Tensor, device: str | None, dtype: DType | None) -> Tensor:
        if self.is_sparse(x):
            return self.sparse.to(x, device, dtype)
        if dtype is not None:
            if dtype.kind not in ("float", "complex"):
                x = self.functions.detach(x)  # A gradient would pass through integers.
            if dtype.kind == "bool" and self.dtype(x).kind == "complex":
                x = paddle.abs(x)  # A cast would look at the real part alone.
            x = x.astype(dtype.name)
        return x if device is None else x.to(device)

    def to_numpy(self, x: Tensor) -> HostArray:
        if not isinstance(x, Tensor):
            raise self.tracing.no_value()
        size = math.prod(x.shape)  # `x.size` takes as long as three kernels.
        is_small_part = x.is_dense() and 0 < 2 * size * x.element_size() < x._holder_size()
        if is_small_part and paddle.in_dynamic_mode():
            x = self.exchange.copy(x.detach())  # `numpy` would copy all that it is a view of.
        array: HostArray = x.numpy()
        # Paddle gives the bits of bfloat16 as uint16.
        return array.view(xt.bfloat16.dtype) if array.dtype.char == "H" else array

    def from_numpy(self, array: HostArray) -> Tensor:
        shared = self.exchange.wrap(array)
        if shared is not None:
            return shared
        if not paddle.in_dynamic_mode() and array.size:
            return _graph_constant(array)
        is_bfloat16 = array.dtype.kind == "V"
        bits = array.view("uint16") if is_bfloat16 else array
        return paddle.to_tensor(bits, place=paddle.CPUPlace())

    def dtype(self, x: Tensor) -> DType:
        return neutral_dtype(x.dtype)

    def device(self, x: Tensor) -> str:
        return neutral_device(x.place) if isinstance(x, Tensor) else self.inventory.default_device()

    def static_shape(self, x: Tensor) -> Dims:
        return tuple([None if n < 0 else n for n in x.shape])

    def rank(self, x: Tensor) -> int:
        return int(x.ndim)

    def is_sparse(self, x: Tensor) -> bool:
        if isinstance(x, Tensor):
            return bool(x.is_sparse())
        return bool(x.is_sparse_coo_tensor_type() or x.is_sparse_csr_tensor_type())


def _graph_constant(array: HostArray) -> Tensor:
    """A graph keeps the values of a constant as doubles, and has none of under 32 bits."""
    dtype = of_numpy(array.dtype)
    if dtype.name == "int64" and (array.min() < -(2**53) or array.max() > 2**53):
        high, low = [paddle.assign(np.asarray(part)) for part in divmod(array, 2**32)]
        return high * paddle.full([], 2**32, "int64") + low
    if dtype.bits >= 32 or dtype.kind == "bool":
        return paddle.assign(array)
    return paddle.assign(array.astype("float32")).astype(dtype.name)
