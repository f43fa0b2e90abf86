"""Operators that sort. Indices are float32 by default, and an axis of None flattens the array."""

import crosstensor as xt
from crosstensor._base.typing import DTypeLike, Tensor
from crosstensor._calls.options import choice
from crosstensor.shims._axes import flat
from crosstensor.shims.mxnet_nd._conventions import numeric, operator
from crosstensor.shims.mxnet_nd._indexing import slice_axis

__all__ = ["argsort", "sort", "topk"]


@operator
def sort(data: Tensor, axis: int | None = -1, is_ascend: bool = True) -> Tensor:
    """Sort along an axis."""
    lines, axis = _lines(data, axis)
    return xt.sort(lines, axis=axis, descending=not is_ascend)


@operator
def argsort(
    data: Tensor, axis: int | None = -1, is_ascend: bool = True, dtype: DTypeLike = "float32"
) -> Tensor:
    """Return the indices that sort along an axis."""
    lines, axis = _lines(data, axis)
    return xt.astype(xt.argsort(lines, axis=axis, descending=not is_ascend), dtype)


@operator
def topk(
    data: Tensor,
    axis: int | None = -1,
    k: int = 1,
    ret_typ: str = "indices",
    is_ascend: bool = False,
    dtype: DTypeLike = "float32",
) -> Tensor:
    """Find the `k` greatest elements along an axis, or the least; all of them if `k` is below 1.

    `ret_typ` asks for their "indices", their "value", "both" of those, values first, or a "mask".
    """
    ret_typ = choice("ret_typ", ret_typ, ("indices", "value", "both", "mask"))
    lines, axis = _lines(data, axis)
    order = xt.argsort(lines, axis=axis, descending=not is_ascend)
    length = xt.static_shape(lines)[axis]
    if length is not None and k > length:
        raise xt.ShapeError(f"an axis of length {length} has no top {k}; give a smaller k")
    if ret_typ == "mask":
        if k < 1:
            return xt.ones_like(numeric(data))
        ranks = xt.argsort(order, axis=axis)
        is_top = xt.less(ranks, k)
        return xt.reshape(xt.astype(is_top, xt.dtype(lines)), xt.shape(data))
    top = slice_axis(order, axis, 0, k) if k >= 1 else order
    if ret_typ == "indices":
        return xt.astype(top, dtype)
    values = xt.take_along_axis(lines, top, axis=axis)
    return values if ret_typ == "value" else [values, xt.astype(top, dtype)]


def _lines(data: Tensor, axis: int | None) -> tuple[Tensor, int]:
    """Return what is to be sorted, and along which axis."""
    if axis is None:
        return flat(numeric(data)), 0
    return numeric(data), axis
