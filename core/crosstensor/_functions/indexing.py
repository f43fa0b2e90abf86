"""Gathering rows by index, and summing them by index."""

from typing import Any

from crosstensor import _dtypes, _indices, shapes
from crosstensor._compilers import under_dynamo
from crosstensor._dimensions import read_shape
from crosstensor._dispatch import find_adapter
from crosstensor._errors import ShapeError
from crosstensor._functions.creation import asarray
from crosstensor._functions.operands import colocate
from crosstensor._protocol import Adapter
from crosstensor._shape import Shape, normalize_axis
from crosstensor._typing import Dimension, Tensor, TensorT


def take(x: TensorT, indices: Tensor, /, *, axis: int | None = None) -> TensorT:
    """Pick elements along an axis, which a 1-D tensor need not name. Negative indices count back.

    >>> xt.take(xt.asarray([10, 20, 30]), [-1, 0])
    array([30, 10])
    """
    adapter, x, indices = _with_indices("take", x, indices)
    shape = Shape(adapter.static_shape(x))
    if axis is None and shape.rank not in (1, None):
        raise ShapeError(f"take cannot choose an axis of shape {shape}; give axis=")
    axis = normalize_axis(axis or 0, shape.rank)
    indices, may_count_back = _checked(adapter, indices, shape[axis], f"axis {axis}", signed=True)
    if may_count_back:
        indices = adapter.functions.from_front(indices, adapter.tracing.length(x, axis))
    return adapter.functions.take(x, indices, axis)


def segment_sum(data: TensorT, segment_ids: Tensor, num_segments: Dimension) -> TensorT:
    """Sum the rows of `data` that have the same id. Ids need no order, and the dtype is kept.

    >>> xt.segment_sum(xt.asarray([1, 2, 3]), [2, 0, 2], 3)
    array([2, 0, 4])
    """
    adapter, data, ids = _with_indices("segment_sum", data, segment_ids)
    if adapter.dtype(data).kind not in _dtypes.NUMERIC:
        raise TypeError(f"segment_sum is not defined for {adapter.dtype(data)}; cast it with xt.to")
    shape, count = Shape(adapter.static_shape(data)), read_shape([num_segments], adapter)
    rows, given = shape[0], Shape(adapter.static_shape(ids))[0]
    if None not in (rows, given) and rows != given:
        raise ShapeError(f"there are {given} segment ids for {rows} rows; give one for each")
    known = shapes.fill(count.known) + shape[1:]
    ids, _ = _checked(adapter, ids, known[0], "a result", signed=False)
    sums = adapter.functions.segment_sum(data, ids, count.given[0])
    return adapter.tracing.annotate(sums, known)


def _with_indices(function: str, x: Tensor, indices: Any) -> tuple[Adapter, Tensor, Tensor]:
    if find_adapter(indices) is None:
        is_empty = isinstance(indices, (list, tuple)) and not indices
        indices = asarray(indices, dtype="int32" if is_empty else None, like=x)
    adapter, (x, indices) = colocate(function, (x, indices))
    if adapter.dtype(indices).kind not in _dtypes.INTEGRAL:
        raise TypeError(f"indices are integers, not {adapter.dtype(indices)}; cast them with xt.to")
    if adapter.rank(indices) not in (1, None):
        raise ShapeError(
            f"{function} takes 1-D indices, not shape {adapter.static_shape(indices)}; reshape them"
        )
    return adapter, x, indices


def _checked(
    adapter: Adapter, indices: Tensor, length: int | None, what: str, *, signed: bool
) -> tuple[Tensor, bool]:
    """Return indices in a dtype that kernels take, and whether any may be negative.

    Those whose values are known on the host are checked. Elsewhere that would stall the device.
    """
    is_readable = adapter.device(indices) == "cpu" and not under_dynamo()
    values = adapter.tracing.value(indices) if is_readable else None
    if values is not None and length is not None:
        _indices.check_range(values, length, what, least=-length if signed else 0)
    dtype, widest = adapter.dtype(indices), adapter.inventory.nearest(_dtypes.int64)
    if dtype is not _dtypes.int32 and dtype is not widest:
        indices = adapter.to(indices, None, widest)
    return indices, signed and (values is None or bool(values.min(initial=0) < 0))
