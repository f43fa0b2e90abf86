"""The protocol on JAX."""

import jax
import jax.export
import jax.numpy as jnp
import numpy as np
from jax.experimental.sparse import BCOO, BCSR, COO, CSC, CSR

from crosstensor import Adapter, DType
from crosstensor.capabilities import Dims, HostArray, Tensor
from crosstensor.capabilities.dtypes import of_numpy
from crosstensor_adapters.jax.exchange import JaxExchange
from crosstensor_adapters.jax.functions import JaxFunctions
from crosstensor_adapters.jax.inventory import JaxInventory, device_of, native_device, put
from crosstensor_adapters.jax.layers import JaxLayers
from crosstensor_adapters.jax.models import JaxModels
from crosstensor_adapters.jax.sparse import JaxSparse
from crosstensor_adapters.jax.tracing import JaxTracing
from crosstensor_adapters.jax.transforms import JaxTransforms

_SPARSE = (BCOO, BCSR, COO, CSR, CSC)


class JaxAdapter(Adapter):
    name = "jax"

    def __init__(self) -> None:
        super().__init__()
        self.inventory = JaxInventory(self)
        self.functions = JaxFunctions(self)
        self.exchange = JaxExchange(self)
        self.sparse = JaxSparse(self)
        self.models = JaxModels(self)
        self.layers = JaxLayers(self)
        self.transforms = JaxTransforms(self)
        self.tracing = JaxTracing(self)

    def owns(self, x: object) -> bool:
        return isinstance(x, (jax.Array, *_SPARSE))

    def to_dense(self, x: Tensor) -> Tensor:
        return self.sparse.densify(x)

    def swapaxes(self, x: Tensor, axis1: int, axis2: int) -> Tensor:
        if self.is_sparse(x):
            return self.sparse.swapaxes(x, axis1, axis2)
        return jnp.swapaxes(x, axis1, axis2)

    def constant_shape(self, x: jax.Array) -> list[int | None]:
        return self.tracing.entries(x)

    def to(self, x: Tensor, device: str | None, dtype: DType | None) -> Tensor:
        if dtype is not None:
            if self.is_sparse(x):
                return self.sparse.to(x, device, dtype)
            x = x != 0 if dtype.kind == "bool" else x.astype(dtype.dtype)
        return x if device is None else jax.device_put(x, native_device(device))

    def to_numpy(self, x: jax.Array) -> HostArray:
        if isinstance(x, jax.core.Tracer):
            raise self.tracing.no_value()
        return np.asarray(x)

    def from_numpy(self, array: HostArray) -> Tensor:
        return put(array, self.inventory.home())

    def dtype(self, x: Tensor) -> DType:
        if isinstance(x.dtype, np.dtype):
            return of_numpy(x.dtype)
        return DType(str(x.dtype))  # A dtype of JAX's own, such as that of a random key.

    def device(self, x: Tensor) -> str:
        return device_of(x.data if self.is_sparse(x) else x)

    def static_shape(self, x: Tensor) -> Dims:
        return tuple([None if jax.export.is_symbolic_dim(n) else n for n in x.shape])

    def rank(self, x: Tensor) -> int:
        return len(x.shape)

    def is_sparse(self, x: Tensor) -> bool:
        return isinstance(x, _SPARSE)
