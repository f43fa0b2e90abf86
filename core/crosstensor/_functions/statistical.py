"""Reductions."""

from collections.abc import Sequence

from crosstensor import _dtypes
from crosstensor._dispatch import adapter_of
from crosstensor._dtypes import INEXACT, DType
from crosstensor._functions.operands import unify
from crosstensor._protocol import Adapter
from crosstensor._shape import normalize_axes
from crosstensor._transfer.dense import checked_cast, move_within
from crosstensor._transfer.targets import read_dtype
from crosstensor._typing import DTypeLike, TensorT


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
    result: TensorT
    adapter = adapter_of(x)
    present = adapter.functions.direct_dtype(x)
    if present is None or present.kind not in INEXACT or dtype is not None:
        adapter, (x,) = unify("sum", (x,))
        present = adapter.dtype(x)
        total = read_dtype(dtype) or _accumulator(adapter, present)
        if total.kind == "bool":
            raise TypeError("a sum cannot be of dtype bool; ask for an integer dtype")
    else:
        total = present
    axes = None if axis is None else normalize_axes(axis, adapter.rank(x))
    if axes == () or (axes is None and adapter.rank(x) == 0):
        result = move_within(adapter, x, None, total, copy=True)
    elif total is present:
        result = adapter.functions.sum(x, axes, bool(keepdims))
    else:
        checked_cast(adapter, present, total)
        result = adapter.functions.sum_as(x, axes, bool(keepdims), total)
    return result


def _accumulator(adapter: Adapter, dtype: DType) -> DType:
    """Return the dtype of a sum: integers are at least as wide as the backend's default."""
    if dtype.kind in INEXACT:
        return dtype
    bits = max(dtype.bits, adapter.inventory.default_int().bits)
    return adapter.inventory.nearest(_dtypes.sized("uint" if dtype.kind == "uint" else "int", bits))
