"""The protocol on TensorFlow."""

import numpy as np
import tensorflow as tf

from crosstensor import Adapter, ConversionError, DType
from crosstensor.capabilities import Dims, HostArray, Tensor
from crosstensor.capabilities.dtypes import named
from crosstensor_adapters.tensorflow.exchange import TensorFlowExchange
from crosstensor_adapters.tensorflow.functions import TensorFlowFunctions
from crosstensor_adapters.tensorflow.inventory import (
    NEUTRAL,
    TensorFlowInventory,
    neutral_device,
    on,
    staying_with,
)
from crosstensor_adapters.tensorflow.layers import TensorFlowLayers
from crosstensor_adapters.tensorflow.models import TensorFlowModels
from crosstensor_adapters.tensorflow.sparse import TensorFlowSparse
from crosstensor_adapters.tensorflow.tracing import TensorFlowTracing
from crosstensor_adapters.tensorflow.transforms import TensorFlowTransforms

_SPARSE = (tf.SparseTensor, tf.IndexedSlices)


class TensorFlowAdapter(Adapter):
    name = "tensorflow"

    def __init__(self) -> None:
        super().__init__()
        self.inventory = TensorFlowInventory(self)
        self.functions = TensorFlowFunctions(self)
        self.exchange = TensorFlowExchange(self)
        self.sparse = TensorFlowSparse(self)
        self.models = TensorFlowModels(self)
        self.layers = TensorFlowLayers(self)
        self.transforms = TensorFlowTransforms(self)
        self.tracing = TensorFlowTracing(self)

    def owns(self, x: object) -> bool:
        return isinstance(x, (tf.Tensor, tf.Variable, tf.RaggedTensor, *_SPARSE))

    def to_dense(self, x: Tensor) -> tf.Tensor:
        with staying_with(x.values):
            return self.sparse.densify(x)

    def swapaxes(self, x: Tensor, axis1: int, axis2: int) -> Tensor:
        if self.is_sparse(x):
            return self.sparse.swapaxes(x, axis1, axis2)
        rank = x.shape.rank
        if rank is None:
            axes = tf.stack([axis1, axis2]) % tf.rank(x)
            order = tf.tensor_scatter_nd_update(tf.range(tf.rank(x)), axes[:, None], axes[::-1])
        else:
            order = list(range(rank))
            order[axis1], order[axis2] = axis2, axis1
        return tf.transpose(x, order)

    def constant_shape(self, x: tf.Tensor) -> list[int | None]:
        return self.tracing.entries(x)

    def to(self, x: Tensor, device: str | None, dtype: DType | None) -> Tensor:
        if self.is_sparse(x):
            return self.sparse.to(x, device, dtype)
        if dtype is not None:
            with staying_with(x):
                if dtype.kind == "bool" and x.dtype.is_complex:
                    x = tf.not_equal(x, 0)  # tf.cast would look at the real part alone.
                else:
                    x = tf.cast(x, dtype.name)
        if device is None:
            return x
        with self.inventory.device_scope(device):
            return tf.identity(x)

    def to_numpy(self, x: Tensor) -> HostArray:
        if self.tracing.is_traced(x):
            raise self.tracing.no_value()
        return np.asarray(x.numpy())

    def from_numpy(self, array: HostArray) -> tf.Tensor:
        shared = self.exchange.wrap(array)
        if shared is not None:
            return shared
        with on("cpu" if tf.executing_eagerly() else None):
            return tf.constant(array)

    def dtype(self, x: Tensor) -> DType:
        return NEUTRAL.get(x.dtype) or named(x.dtype.base_dtype.name)

    def device(self, x: Tensor) -> str:
        dense = x.values if self.is_sparse(x) else x
        return neutral_device(dense.device) or self.inventory.default_device()

    def static_shape(self, x: Tensor) -> Dims | None:
        if self.is_sparse(x):
            return self.sparse.static_shape(x)
        return None if x.shape.rank is None else tuple(x.shape.as_list())

    def is_sparse(self, x: Tensor) -> bool:
        if isinstance(x, tf.RaggedTensor):
            raise ConversionError("a RaggedTensor has no single shape; pad it with .to_tensor()")
        return isinstance(x, _SPARSE)
