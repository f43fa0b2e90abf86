"""PyTensor's CSR and CSC variables, which stand for SciPy matrices."""

from collections.abc import Sequence

import numpy as np
import pytensor.sparse as ps
import pytensor.tensor as pt
from pytensor.graph.basic import Constant, Variable
from pytensor.sparse.basic import CSM, Cast, SparseFromDense, Transpose
from pytensor.tensor import TensorVariable

import crosstensor as xt
from crosstensor.capabilities import Dimension, Dims, HostArray, SparseStorage
from crosstensor.capabilities.positions import Offsets, Positions
from crosstensor_adapters.pytensor.evaluation import evaluate


def _properties(x: Variable) -> Sequence[TensorVariable]:
    """Return the values, indices and offsets, straight from the constructor where there is one."""
    if isinstance(x, Constant):
        return [pt.constant(part) for part in (x.data.data, x.data.indices, x.data.indptr)]
    is_built = x.owner is not None and isinstance(x.owner.op, CSM)
    parts: Sequence[TensorVariable] = x.owner.inputs if is_built else ps.csm_properties(x)
    return parts[:3]


class PyTensorSparse(SparseStorage):
    formats = ("csr", "csc")
    ranks = range(2, 3)
    missing_dtypes = ("bool", "float16")

    def format(self, x: Variable) -> str:
        return str(x.format)

    def index_dtype(self) -> xt.DType:
        return xt.int32

    def positions(self, x: Variable) -> Positions | None:
        indices, starts = (self.adapter.tracing.value(part) for part in _properties(x)[1:])
        if indices is None or starts is None:
            return None
        return (Offsets(starts), indices) if x.format == "csr" else (indices, Offsets(starts))

    def values(self, x: Variable) -> TensorVariable:
        return _properties(x)[0]

    def compressed(
        self,
        format: str,
        starts: HostArray,
        indices: HostArray,
        values: TensorVariable,
        shape: tuple[int, ...],
    ) -> Variable:
        parts = [np.asarray(part, "int32") for part in (indices, starts, shape)]
        return CSM(format)(values, *parts)

    def traced_parts(self, x: Variable) -> tuple[TensorVariable, TensorVariable]:
        values, inner, starts = _properties(x)
        outer = pt.searchsorted(starts, pt.arange(inner.shape[0]), side="right") - 1
        pair = [outer, inner.astype("int64")]
        return pt.stack(pair if x.format == "csr" else pair[::-1], axis=1), values

    def traced(
        self,
        indices: TensorVariable,
        values: TensorVariable,
        shape: Sequence[Dimension],
        format: str,
    ) -> Variable:
        axis = 0 if format == "csr" else 1
        outer = indices[:, axis].astype("int64")
        inner = indices[:, 1 - axis]
        order = pt.argsort(outer * shape[1 - axis] + inner)
        starts = pt.searchsorted(outer[order], pt.arange(shape[axis] + 1))
        parts = inner[order], starts, pt.stack([pt.cast(dim, "int64") for dim in shape])
        return CSM(format)(values[order], *[part.astype("int32") for part in parts])

    def traced_nonzero(self, x: TensorVariable) -> tuple[TensorVariable, TensorVariable]:
        columns = pt.nonzero(x)
        return pt.stack(columns, axis=1), x[columns]

    def settled(self, x: Variable) -> Variable:
        value = evaluate(x)
        return x if value is None else ps.as_sparse_variable(value)

    def static_shape(self, x: Variable) -> Dims:
        # A sparse variable seldom knows its shape, so go back to the op that made it.
        is_transposed = False
        while x.owner is not None and isinstance(x.owner.op, (Transpose, Cast)):
            if isinstance(x.owner.op, Transpose):
                is_transposed = not is_transposed
            x = x.owner.inputs[0]
        op = None if x.owner is None else x.owner.op
        if isinstance(x, Constant):
            dims = x.data.shape
        elif isinstance(op, CSM):
            dims = xt.constant_shape(x.owner.inputs[3]).with_rank(2)
        elif isinstance(op, SparseFromDense):
            dims = x.owner.inputs[0].type.shape
        else:
            dims = x.type.shape
        return tuple(dims)[::-1] if is_transposed else tuple(dims)
