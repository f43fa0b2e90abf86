"""Declaring what NumPy's own function would have given: a view, a scalar, or a copy in some order.

A function that is composed of several calls ends with one of these, since the calls on the way say
nothing of NumPy's result. Our `np.resize` ends with a slice, for one, and NumPy's is no view.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from crosstensor._array import orders
from crosstensor._array.base import ArrayBase
from crosstensor._base.typing import Tensor

_ArrayT = TypeVar("_ArrayT", bound=ArrayBase)


def view_of(
    x: _ArrayT, function: Callable[..., Tensor], *arguments: Any, is_read_only: bool = False
) -> _ArrayT:
    """Return `function(tensor, *arguments)`, which only picks and arranges, as a view of `x`."""
    source = as_new(x) if x._is_scalar() else x
    result = source._around(function(source._value(), *arguments))
    source._add_view(result, "picked_read_only" if is_read_only else "picked", function, arguments)
    return result


def read_only(x: _ArrayT) -> _ArrayT:
    """Return a view of the whole of an array, to which a write raises."""
    result = x._around(x._value())
    x._add_view(result, "read_only", lambda tensor: tensor, ())
    return result


def as_new(result: _ArrayT, order: str | None = "C", like: Sequence[Any] = ()) -> _ArrayT:
    """Return a result as an array that is no view and no scalar. Its tensor is not copied.

    Args:
        result: What a function has computed.
        order: "C" or "F"; "K" or "A", which follow `like[0]` as in NumPy; "elementwise", for the
            order of a ufunc's result; or None, if it is not known.
        like: The operands.
    """
    new = result._around(result._value())
    new._mark_as_array()
    if result._is_wide:
        new._mark_as_wide()
    if order == "C":
        return new
    follows_operands = order not in ("F", None)
    if follows_operands and all([orders.is_in_c_order(x) for x in like]):
        return new
    new._set_order(_axes(order, like, new._dims() or ()))
    return new


def _axes(order: str | None, like: Sequence[Any], dims: Sequence[int | None]) -> orders.Order:
    """List the axes of a result in the order that `as_new` was given by name."""
    rank = len(dims)
    if order == "A":
        order = orders.own_order(like[0])
    if order == "elementwise":
        return orders.of_ufunc(like, dims)
    if order == "K":
        axes = orders.of_copy(like[0])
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


def in_order(x: _ArrayT, order: str | None) -> _ArrayT:
    """Return what `np.asarray(x, order=order)` would: the array itself, or else a copy."""
    order = orders.read_order(order, "K")
    if x._is_scalar():
        return as_new(x)
    if order in ("K", "A"):
        return x
    is_contiguous = orders.is_contiguous(x, order)
    if is_contiguous:
        return x
    new = as_new(x, order)
    if is_contiguous is None:
        x._may_share_with(new)
    return new


def cast_in_order(x: _ArrayT, cast: _ArrayT, letter: str | None) -> _ArrayT:
    """Give the result of `x.astype`, which may be `x` itself, the order that a letter names."""
    if letter == "K" or x._is_scalar():
        return cast
    if letter == "A":
        letter = orders.own_order(x)
    if cast is x and letter is not None:
        return in_order(x, letter)
    new = as_new(cast, letter)
    if cast is x:
        x._may_share_with(new)
    return new


def as_wide(result: _ArrayT) -> _ArrayT:
    """Let a new Array of 32-bit integers stand for 64-bit ones, if its backend has none."""
    result._mark_as_wide()
    return result
