"""TensorFlow's kernels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow import Tensor

from crosstensor import DType
from crosstensor._typing import Dimension
from crosstensor.capabilities import FastPath, Functions
from crosstensor_adapters.tensorflow.inventory import NEUTRAL, on

_HALVES = ("float16", "bfloat16")


def shape_operand(dims: Sequence[Dimension]) -> Any:
    """Return dimensions as one operand. Run-time scalars of different dtypes do not pack."""
    if all(type(dim) is int for dim in dims):
        return dims if dims and max(dims) < 2**31 else tf.constant(dims, tf.int64)
    return tf.stack([dim if type(dim) is int else tf.cast(dim, tf.int64) for dim in dims])


class TensorFlowFunctions(Functions):
    casts_saturate = True
    gaps = {
        "add": ("bool",),
        "multiply": ("bool",),
        "tile": ("uint16",),
        "sum": _HALVES,
        "segment_sum": ("bool", *_HALVES),
    }

    add = staticmethod(tf.add)
    subtract = staticmethod(tf.subtract)
    multiply = staticmethod(tf.multiply)
    exp = staticmethod(tf.exp)
    concat = staticmethod(tf.concat)
    stack = staticmethod(tf.stack)
    sum = sum_all = staticmethod(tf.reduce_sum)
    segment_sum = staticmethod(tf.math.unsorted_segment_sum)

    def fast_path(self, cls: type) -> FastPath | None:
        return FastPath(self, NEUTRAL) if issubclass(cls, (tf.Tensor, tf.Variable)) else None

    def full(
        self, shape: Sequence[Dimension], value: complex, dtype: DType, device: str | None
    ) -> Tensor:
        with on(device):
            return tf.fill(shape_operand(shape), self.scalar(value, dtype, None))

    def scalar(self, value: complex, dtype: DType, beside: Tensor | None) -> Tensor:
        return tf.constant(np.asarray(value, dtype.dtype))

    def reshape(self, x: Tensor, shape: Sequence[Dimension]) -> Tensor:
        return tf.reshape(x, shape_operand(shape))

    def split(self, x: Tensor, sizes: Sequence[Dimension], axis: int) -> list[Tensor]:
        return list(tf.split(x, shape_operand(sizes), axis, num=len(sizes)))

    def tile(self, x: Tensor, multiples: Sequence[Dimension]) -> Tensor:
        return tf.tile(x, shape_operand(multiples))

    def take(self, x: Tensor, indices: Tensor, axis: int) -> Tensor:
        return tf.gather(x, indices, axis=axis)
