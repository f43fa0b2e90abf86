"""PyTensor's kernels."""

from collections.abc import Sequence

import numpy as np
import pytensor.tensor as pt
from pytensor.tensor import TensorVariable

from crosstensor import DType
from crosstensor._typing import Dimension
from crosstensor.capabilities import Functions


class PyTensorFunctions(Functions):
    casts_saturate = True
    gaps = {"segment_sum": ("bool", "float16")}

    add = staticmethod(pt.add)
    subtract = staticmethod(pt.sub)
    multiply = staticmethod(pt.mul)
    exp = staticmethod(pt.exp)
    reshape = staticmethod(pt.reshape)
    concat = staticmethod(pt.concatenate)
    stack = staticmethod(pt.stack)
    tile = staticmethod(pt.tile)
    take = staticmethod(pt.take)

    def full(
        self, shape: Sequence[Dimension], value: complex, dtype: DType, device: str | None
    ) -> TensorVariable:
        scalar = pt.constant(np.asarray(value, dtype.dtype))
        return pt.alloc(scalar, *shape) if shape else scalar

    def split(
        self, x: TensorVariable, sizes: Sequence[Dimension], axis: int
    ) -> list[TensorVariable]:
        if all(type(size) is int for size in sizes):
            return list(super().split(x, sizes, axis))  # Slices keep their static shapes.
        parts = pt.split(x, pt.stack(sizes), n_splits=len(sizes), axis=axis)
        return parts if isinstance(parts, list) else [parts]

    def sum(
        self, x: TensorVariable, axes: tuple[int, ...] | None, keepdims: bool
    ) -> TensorVariable:
        return pt.sum(x, axes, x.dtype, keepdims)

    def segment_sum(
        self, x: TensorVariable, ids: TensorVariable, count: Dimension
    ) -> TensorVariable:
        rest = [self.adapter.tracing.length(x, axis) for axis in range(1, x.ndim)]
        return pt.inc_subtensor(pt.zeros((count, *rest), x.dtype)[ids], x)
