"""Telling an Array what NumPy's own function would have given: a view, or a copy in some order.

A function that is composed of several calls ends with one of these, since the steps on the way say
nothing of NumPy's result.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from crosstensor._array import layouts, orders
from crosstensor._array.holder import Holder
from crosstensor._array.wide import names_wide_dtype as names_wide_dtype
from crosstensor._base.typing import Tensor
from crosstensor._calls.options import choice
from crosstensor._functions.constants import static_shape

_ArrayT = TypeVar("_ArrayT", bound=Holder)

follows_c_order = orders.is_in_c_order


def view_of(
    x: _ArrayT, function: Callable[..., Tensor], *arguments: Any, is_read_only: bool = False
) -> _ArrayT:
    """Return `function(tensor, *arguments)`, which only picks and arranges, as a view of `x`."""
    source = as_new(x) if x._is_scalar() else x
    result = source._around(function(source._value(), *arguments))
    source._tie(result, "read_only" if is_read_only else "picked", function, arguments)
    return result


def read_only(x: _ArrayT) -> _ArrayT:
    """Return a view of the whole, to which a write raises."""
    return view_of(x, lambda tensor: tensor, is_read_only=True)


def as_new(result: _ArrayT, order: str | None = "C", like: Sequence[Any] = ()) -> _ArrayT:
    """Return a result as an array that is no view and no scalar. Its tensor is not copied.

    Args:
        result: What a function has computed.
        order: "C" or "F"; "K" or "A", which follow `like[0]` as in NumPy; "elementwise", for the
            order of a ufunc's result; or None, if it is not known.
        like: The operands.
    """
    new = result._around(result._value())
    new._be_array()
    if result._is_wide:
        new._widen()
    if order == "C" or (order not in ("F", None) and all([follows_c_order(x) for x in like])):
        return new
    new._set_order(_axes(order, like, new._dims() or ()))
    return new


def _axes(order: str | None, like: Sequence[Any], dims: Sequence[int | None]) -> orders.Order:
    rank = len(dims)
    if order == "A":
        order = own_order(like[0])
    if order == "elementwise":
        return orders.of_ufunc(like, dims)
    if order == "K":
        axes = orders.like(like[0])
        return axes if axes is None or len(axes) == rank else range(rank)
    if order is None:
        return None
    return range(rank)[::-1] if order == "F" else range(rank)


def as_scalar(result: _ArrayT) -> _ArrayT:
    """Return a result without axes as one of NumPy's scalars, and any other as it is."""
    if result._dims() != ():
        return result
    new = result._around(result._value())
    return as_wide(new) if result._is_wide else new


def is_contiguous(x: Any, order: str) -> bool | None:
    """Tell whether NumPy's array would be contiguous in "C" or "F" order, or None if unknown."""
    if isinstance(x, Holder) and (x._dims() == () or (order == "C" and x._is_packed())):
        return True
    layout = orders.layout_of(x)
    if layout is None:
        return None
    return layouts.is_packed(layout if order == "C" else layouts.transposed(layout))


def own_order(x: Any) -> str | None:
    """Return what NumPy's order "A" means for an array: "F", "C", or None if it is not known."""
    if follows_c_order(x):
        return "C"
    is_by_columns = is_contiguous(x, "F")
    if is_by_columns is None:
        return "C" if len(static_shape(x)) < 2 else None
    return "F" if is_by_columns and not is_contiguous(x, "C") else "C"


def in_order(x: _ArrayT, order: str | None) -> _ArrayT:
    """Return what `np.asarray(x, order=order)` would: the array itself, or else a copy."""
    order = read_order(order, "K")
    if x._is_scalar():
        return as_new(x)
    is_itself = order in ("K", "A") or is_contiguous(x, order)
    if is_itself:
        return x
    new = as_new(x, order)
    if is_itself is None:
        x._doubt_with(new)
    return new


def read_order(order: str | None, default: str) -> str:
    """Check an `order` argument, and return its letter as a capital."""
    return default if order is None else choice("order", order, ("c", "f", "a", "k")).upper()


def as_wide(result: _ArrayT) -> _ArrayT:
    """Let a new Array of 32-bit integers stand for 64-bit ones, if its backend has none."""
    result._widen()
    return result


def is_wide(x: Any) -> bool:
    return isinstance(x, Holder) and x._is_wide
