"""TensorFlow's SparseTensor, and the IndexedSlices in which it gives some gradients."""

from collections.abc import Sequence

import tensorflow as tf

import crosstensor as xt
from crosstensor.capabilities import Dimension, Dims, HostArray, SparseStorage, Tensor
from crosstensor.capabilities.positions import Positions
from crosstensor_adapters.tensorflow.constants import shape_operand
from crosstensor_adapters.tensorflow.inventory import on, staying_with

_WITH_KERNELS = (tf.float32, tf.float64, tf.complex64, tf.complex128)


class TensorFlowSparse(SparseStorage):
    formats = ("coo",)

    def format(self, x: Tensor) -> str:
        return "coo"

    def positions(self, x: Tensor) -> Positions | None:
        indices = self.adapter.tracing.value(tf.convert_to_tensor(x.indices))
        if indices is None:
            return None
        return list(indices.T) if isinstance(x, tf.SparseTensor) else [indices]

    def values(self, x: Tensor) -> tf.Tensor:
        return x.values

    def coo(self, indices: HostArray, values: tf.Tensor, shape: tuple[int, ...]) -> tf.SparseTensor:
        return tf.SparseTensor(self.index_tensor(indices, values), values, shape)

    def traced_parts(self, x: Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        if isinstance(x, tf.SparseTensor):
            return x.indices, x.values
        # IndexedSlices hold whole rows. List each element, and look up the index of its row.
        within = tf.where(tf.ones_like(x.values, tf.bool))
        rows = tf.gather(tf.cast(x.indices, tf.int64), within[:, :1])
        return tf.concat([rows, within[:, 1:]], 1), tf.reshape(x.values, [-1])

    def traced(
        self, indices: tf.Tensor, values: tf.Tensor, shape: Sequence[Dimension], format: str
    ) -> tf.SparseTensor:
        dense_shape = tf.cast(shape_operand(shape), tf.int64)
        # TensorFlow's own ops expect row-major order.
        return tf.sparse.reorder(tf.SparseTensor(tf.cast(indices, tf.int64), values, dense_shape))

    def traced_nonzero(self, x: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        indices = tf.where(self.adapter.to(x, None, xt.bool))
        return indices, tf.gather_nd(x, indices)

    def traced_unstack(self, x: Tensor, axis: int, count: int) -> list[tf.SparseTensor]:
        indices, values = self.traced_parts(x)
        shape = list(self.adapter.tracing.shape(x))
        del shape[axis]
        labels = tf.cast(indices[:, axis], tf.int32)
        others = tf.concat([indices[:, :axis], indices[:, axis + 1 :]], 1)
        groups = (tf.dynamic_partition(part, labels, count) for part in (others, values))
        return [self.traced(at, held, shape, "coo") for at, held in zip(*groups, strict=True)]

    def densify(self, x: Tensor) -> tf.Tensor:
        if x.dtype == tf.string:
            return tf.sparse.to_dense(tf.sparse.reorder(x))
        if x.dtype not in _WITH_KERNELS and not x.dtype.is_integer:
            return super().densify(x)
        self.checked(x)
        # tf.sparse.to_dense rejects unordered and repeated indices; scatter_nd sums them.
        indices = x.indices if isinstance(x, tf.SparseTensor) else tf.expand_dims(x.indices, 1)
        shape = xt.Shape(self.static_shape(x))
        if shape.size == 0:
            return tf.zeros(tuple(shape), x.dtype)
        dense = tf.scatter_nd(indices, x.values, tf.cast(x.dense_shape, indices.dtype))
        return self.adapter.tracing.annotate(dense, shape)

    def to(self, x: Tensor, device: str | None, dtype: xt.DType | None) -> Tensor:
        scope = staying_with(x.values) if device is None else on(device)
        with scope:
            return self._rebuilt(x, device, dtype)

    def _rebuilt(self, x: Tensor, device: str | None, dtype: xt.DType | None) -> Tensor:
        stays_gradient = dtype is None or (x.dtype.is_floating and dtype.kind == "float")
        if isinstance(x, tf.IndexedSlices) and stays_gradient:
            # Optimisers tell a sparse update by this class.
            values = self.adapter.exchange.copy(self.adapter.to(x.values, device, dtype))
            return tf.IndexedSlices(values, self.adapter.to(x.indices, device, None), x.dense_shape)
        return super().to(x, device, dtype)

    def matmul(self, x: Tensor, dense: tf.Tensor) -> tf.Tensor:
        # The kernel's gradient is missing for complex dtypes.
        if x.dtype not in (tf.float32, tf.float64) or not isinstance(x, tf.SparseTensor):
            return super().matmul(x, dense)
        self.checked(x)
        return tf.sparse.sparse_dense_matmul(x, dense)

    def static_shape(self, x: Tensor) -> Dims | None:
        if x.dense_shape is None:
            raise xt.ShapeError("these IndexedSlices have no dense_shape; make them with one")
        shape = xt.constant_shape(x.dense_shape)
        if isinstance(x, tf.SparseTensor) and x.shape.rank is not None:
            shape = shape.merge(x.shape.as_list())
        return None if shape.rank is None else tuple(shape)
