"""Reductions."""

from collections.abc import Sequence

from crosstensor import _dtypes
from crosstensor._dispatch import FAST_PATHS
from crosstensor._dtypes import INEXACT, DType
from crosstensor._functions.operands import unify
from crosstensor._protocol import Adapter
from crosstensor._shape import normalize_axes, normalize_axis
from crosstensor._transfer.dense import checked_cast, move_within
from crosstensor._transfer.targets import read_dtype
from crosstensor._typing import DTypeLike, Tensor, TensorT


def sum(
    x: TensorT,
    /,
    *,
    axis: int | Sequence[int] | None = None,
    dtype: DTypeLike = None,
    keepdims: bool = False,
) -> TensorT:
    """Sum over some axes, by default all. Small integers are summed in the default width.

    >>> xt.sum(xt.asarray([200, 100], dtype="uint8"))
    array(300, dtype=uint64)
    >>> xt.sum(xt.asarray([[1.0, 2.0], [3.0, 4.0]]), axis=-1, keepdims=True)
    array([[3.],
           [7.]])
    """
    tensor: Tensor = x
    try:
        path = FAST_PATHS[id(type(x))]
        if dtype is None and (path.layout is None or tensor.layout is path.layout):
            if axis is None and not keepdims:
                return path.kernels["sum_all"][tensor.dtype](x)
            if type(axis) is int:
                only = normalize_axis(axis, path.functions.adapter.rank(x))
                return path.kernels["sum"][tensor.dtype](x, (only,), bool(keepdims))
    except Exception:
        pass
    adapter, (x,) = unify("sum", (x,))
    present = adapter.dtype(x)
    total = checked_cast(adapter, present, read_dtype(dtype) or _accumulator(adapter, present))
    if total.kind == "bool":
        raise TypeError("a sum cannot be of dtype bool; ask for an integer dtype")
    axes = None if axis is None else normalize_axes(axis, adapter.rank(x))
    if axes == () or adapter.rank(x) == 0:
        return move_within(adapter, x, None, total, copy=True)
    if total is present:
        return move_within(adapter, adapter.functions.sum(x, axes, bool(keepdims)), None, total)
    return move_within(
        adapter, adapter.functions.sum_as(x, axes, bool(keepdims), total), None, total
    )


def _accumulator(adapter: Adapter, dtype: DType) -> DType:
    """Return the dtype of a sum: integers are at least as wide as the backend's default."""
    if dtype.kind in INEXACT:
        return dtype
    bits = max(dtype.bits, adapter.inventory.default_int().bits)
    return adapter.inventory.nearest(_dtypes.sized("uint" if dtype.kind == "uint" else "int", bits))
