"""Running one of `xt`'s functions on Arrays, so that the result is what NumPy's array would be.

The dispatcher hands `call` each call that has an Array among its operands. The function runs on the
tensors, and its result is wrapped. For ordinary Arrays and most functions, that is all. Otherwise
the result may be a view, have an order of its own in memory, or stand for wider integers.

Throughout, `arguments` are those of the call, and `natives` are the same with a tensor in place of
each Array.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from crosstensor import _functions as xt
from crosstensor._array import orders, view_or_copy, wide
from crosstensor._array.base import ArrayBase
from crosstensor._array.views import VIEWING, getitem
from crosstensor._base import dtypes
from crosstensor._base.compilers import disguises_arrays, is_interpreted
from crosstensor._base.typing import Tensor
from crosstensor._functions.constants import shape
from crosstensor._runtime.owners import adapter_of, find_adapter
from crosstensor._runtime.wrappers import opened

_MAKING_ARRAYS = frozenset(
    ("broadcast_to", "full", "full_like", "ones", "tensordot", "where", "zeros", "zeros_like")
)
"""The functions whose result is an array in NumPy, and no scalar, even without axes."""

SPECIAL = VIEWING | _MAKING_ARRAYS | orders.REORDERING | {"arange", "astype", "broadcast_arrays"}
"""The functions whose result may not be ordinary, though all operands are."""

_CONSTANTS = (int, float, bool, str, type(None))


def call(lead: ArrayBase, name: str, function: Callable[..., Any], arguments: Sequence[Any]) -> Any:
    """Serve as `Array._call`. The results take the class of `lead`."""
    natives = []
    lenders = []
    are_ordinary = True
    for x in arguments:
        if type(x) in _CONSTANTS:
            natives.append(x)
        elif not isinstance(x, ArrayBase):
            natives.append(opened(x))
            if isinstance(x, (np.ndarray, np.integer)):
                are_ordinary = are_ordinary and is_ordinary_tensor(x)
        elif x._is_ordinary:
            natives.append(x._tensor)
        else:
            natives.append(x._borrowed())
            lenders.append(x)
            are_ordinary = are_ordinary and x._gives_ordinary

    may_widen = name in wide.WIDENING and _lacks_int64(natives)
    if are_ordinary and not may_widen and name not in SPECIAL:
        result = lead._rewrapped(function(*natives))
    else:
        result = _call_with_care(lead, name, function, natives, arguments, are_ordinary)
    for x in lenders:
        _take_back(x, result)
    return result


def _take_back(x: ArrayBase, result: Any) -> None:
    """End a loan of an Array's tensor. Only its own views may lie in its buffer afterwards."""
    root = x._root
    if root._is_ordinary or root._buffer is None:
        return
    writing = root._buffer.writing
    for part in result if isinstance(result, (tuple, list)) else [result]:
        if not isinstance(part, ArrayBase):
            continue
        tensor = part._tensor
        if not writing.is_plain(tensor):
            root._buffer = None
        elif writing.shares(tensor, root._tensor) and part._root is not root:
            part._tensor = adapter_of(tensor).exchange.copy(tensor)


def _call_with_care(
    lead: ArrayBase,
    name: str,
    function: Callable[..., Any],
    natives: list[Any],
    arguments: Sequence[Any],
    are_ordinary: bool,
) -> Any:
    """Make a call whose result may be a view, have an order of its own, or be wide."""
    if name in VIEWING and arguments[0] is lead:
        return _call_viewing(lead, name, function, natives, arguments)

    is_wide = _lacks_int64(natives) and wide.gives_wide(name, arguments)
    result = wide.checked(name, function, natives) if is_wide else function(*natives)
    if name == "broadcast_arrays":
        return tuple([_broadcast(lead, x, new) for x, new in zip(arguments, result, strict=True)])
    if name == "astype" and result is natives[0] and is_wide == lead._is_wide:
        asks_for_copy = natives[2]
        if not asks_for_copy:
            return lead

    wrapped = lead._rewrapped(result)
    if is_wide:
        wide.mark_as_wide(wrapped, arguments[0])
    parts = wrapped if isinstance(wrapped, (tuple, list)) else [wrapped]
    for part in parts:
        if isinstance(part, ArrayBase):
            _finish_copy(part, name, arguments, are_ordinary)
    return wrapped


def index(x: ArrayBase, entries: tuple[Any, ...]) -> Any:
    """Return `x[entries]`, for any index and on any backend."""
    picks = _ordinary_picks(x, entries)
    if picks:
        return x._around(xt.getitem(x._tensor, picks))
    natives = [entry if type(entry) is int else opened(entry) for entry in entries]
    result = x._around(xt.getitem(x._borrowed(), tuple(natives)))
    if not _link_if_view(x, result, "getitem", getitem, natives, entries):
        if result._dims() == () and not is_interpreted():
            result = x._element(result._tensor)
        _finish_copy(result, "getitem", (x, *entries), are_ordinary=False)
        if x._is_wide:
            result._mark_as_wide()
    _take_back(x, result)
    return result


def _ordinary_picks(x: ArrayBase, entries: tuple[Any, ...]) -> tuple[Tensor, ...]:
    """Return the tensors of an index that has only Arrays with axes, if all are ordinary."""
    picks = []
    for entry in entries:
        if not (type(entry) is type(x) and x._is_ordinary and entry._is_ordinary and entry._dims()):
            return ()
        picks.append(entry._tensor)
    return tuple(picks)


def is_ordinary_tensor(x: Any) -> bool:
    """Tell whether `x` is a native tensor beside which an Array's result can be ordinary."""
    if not isinstance(x, (np.ndarray, np.generic)):
        return find_adapter(x) is not None
    if disguises_arrays():
        return True
    is_wide = x.itemsize == 8 and x.dtype.kind in "iu"
    is_subclass = type(x) is not np.ndarray and isinstance(x, np.ndarray)
    return x.flags.c_contiguous and not is_wide and not is_subclass


def _lacks_int64(natives: Sequence[Any]) -> bool:
    """Tell whether a call runs on a backend without 64-bit integers."""
    for x in natives:
        owner = None if type(x) in _CONSTANTS else find_adapter(x)
        if owner is not None and not owner.exchange.is_host:
            return not owner.inventory.holds(dtypes.int64)
    return False


# Results that may be views.


def _call_viewing(
    x: ArrayBase,
    name: str,
    function: Callable[..., Any],
    natives: list[Any],
    arguments: Sequence[Any],
) -> Any:
    """Run a function that may give views of its first argument, which is `x`."""
    if name == "real" and adapter_of(natives[0]).dtype(natives[0]).kind != "complex":
        return x
    if name == "einsum":
        is_wide = _lacks_int64(natives) and wide.gives_wide(name, arguments)
    else:
        is_wide = x._is_wide
    if is_wide:
        result = x._rewrapped(wide.checked(name, function, natives))
        wide.mark_as_wide(result, x)
    else:
        result = x._rewrapped(function(*natives))

    if not isinstance(result, ArrayBase):  # `split` and `unstack` give several.
        for number, part in enumerate(result):
            if not part._is_scalar():
                x._add_view(part, name, function, natives[1:], number)
    elif not _link_if_view(x, result, name, function, natives[1:], arguments[1:]):
        _finish_copy(result, name, arguments, are_ordinary=False)
    return result


def _link_if_view(
    x: ArrayBase,
    result: ArrayBase,
    name: str,
    function: Callable[..., Any],
    natives: Sequence[Any],
    arguments: Sequence[Any],
) -> bool:
    """Make a result a view of `x` if NumPy's would be one, and tell whether it is.

    The arguments are those after `x`.
    """
    if x._is_scalar():
        if name != "broadcast_to":
            return False
        x = _as_array(x)
    is_view = view_or_copy.is_view(name, x, arguments, result)
    if is_view is None:
        x._may_share_with(result)
        if name == "reshape":  # If it is a view, it may have gaps.
            result._set_strides(None)
        return False
    if is_view:
        x._add_view(result, name, function, natives)
    return is_view


def _broadcast(lead: ArrayBase, x: Any, new: Tensor) -> ArrayBase:
    """Wrap the tensor that `broadcast_arrays` has made of its argument `x`."""
    if not isinstance(x, ArrayBase):
        made = lead._made_beside(new, x)
        made._set_order(None)
        return made
    if x._is_scalar():
        x = _as_array(x)
    if new is x._tensor:
        return x
    result = x._around(new)
    x._add_view(result, "broadcast_to", xt.broadcast_to, (shape(new),))
    return result


def _as_array(scalar: ArrayBase) -> ArrayBase:
    """Return an array without axes, as NumPy makes one of a scalar before it takes a view."""
    new = scalar._converted(scalar._value())
    new._mark_as_array()
    return new


# Results that are no views.


def _finish_copy(
    result: ArrayBase, name: str, arguments: Sequence[Any], are_ordinary: bool
) -> None:
    """Tell a result whether it is a scalar, or its order in memory."""
    if not result._dims():
        if _gives_array(name, arguments):
            result._mark_as_array()
    elif not are_ordinary or name in orders.REORDERING:
        orders.arrange(result, name, arguments)


def _gives_array(name: str, arguments: Sequence[Any]) -> bool:
    """Tell whether NumPy's result is an array, and no scalar, even without axes."""
    first = arguments[0]
    if name == "getitem":
        return any([entry is ... for entry in arguments[1:]])
    if name in ("astype", "reshape"):
        return isinstance(first, ArrayBase) and not first._is_scalar()
    return name in _MAKING_ARRAYS
