"""Running one of `xt`'s functions on Arrays, so that the result is what NumPy's array would be.

For ordinary Arrays and most functions, that is only the result's tensor in a new Array. Otherwise
the result may be a view, have an order of its own in memory, or stand for wider integers.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from crosstensor import _functions as xt
from crosstensor._array import layouts, orders, wide
from crosstensor._array.holder import Holder
from crosstensor._array.views import VIEWING, is_basic, known, sums_nothing
from crosstensor._base import dtypes
from crosstensor._base.compilers import disguises_arrays
from crosstensor._base.typing import Tensor
from crosstensor._functions.constants import shape
from crosstensor._runtime.owners import adapter_of, find_adapter
from crosstensor._runtime.wrappers import opened

_MAKING_ARRAYS = frozenset(
    ("broadcast_to", "full", "full_like", "ones", "tensordot", "where", "zeros", "zeros_like")
)
"""The functions whose result is an array in NumPy, and no scalar, even without axes."""

_NOT_ORDINARY = frozenset((*VIEWING, *_MAKING_ARRAYS, *orders.NOT_FOLLOWING)) | {
    "arange",
    "astype",
    "broadcast_arrays",
}

_SIMPLE = (int, float, bool, str, type(None))


def call(lead: Holder, name: str, function: Callable[..., Any], arguments: Sequence[Any]) -> Any:
    """Serve as `Array._call`. The results take the class of `lead`."""
    given = []
    is_usual = True
    for x in arguments:
        if type(x) in _SIMPLE:
            given.append(x)
        elif isinstance(x, Holder):
            given.append(x._tensor if x._is_plain else x._value())
            is_usual = is_usual and x._is_usual
        else:
            given.append(opened(x))
            if isinstance(x, (np.ndarray, np.integer)):
                is_usual = is_usual and is_ordinary_tensor(x)
    may_widen = name in wide.WIDENING and _lacks_wide(given)
    if is_usual and not may_widen and name not in _NOT_ORDINARY:
        return lead._rewrapped(function(*given))

    if name in VIEWING and arguments[0] is lead:
        return _viewing(lead, name, function, given, arguments)

    is_wide = _lacks_wide(given) and wide.gives_wide(name, arguments)
    result = wide.checked(name, function, given) if is_wide else function(*given)
    if name == "broadcast_arrays":
        return tuple([_broadcast(lead, x, new) for x, new in zip(arguments, result, strict=True)])
    if name == "astype" and result is given[0] and is_wide == lead._is_wide:
        asks_for_copy = given[2]
        if not asks_for_copy:
            return lead

    wrapped = lead._rewrapped(result)
    if is_wide:
        wide.widen_results(wrapped, arguments[0])
    for each in wrapped if isinstance(wrapped, (tuple, list)) else [wrapped]:
        if isinstance(each, Holder):
            _settle(each, name, arguments, is_usual)
    return wrapped


def _viewing(
    x: Holder, name: str, function: Callable[..., Any], given: list[Any], arguments: Sequence[Any]
) -> Any:
    """Run a function that may give views of its first argument, which is `x`."""
    if name == "real" and adapter_of(given[0]).dtype(given[0]).kind != "complex":
        return x
    if name == "einsum":
        is_wide = _lacks_wide(given) and wide.gives_wide(name, arguments)
    else:
        is_wide = x._is_wide
    result = x._rewrapped(wide.checked(name, function, given) if is_wide else function(*given))
    if is_wide:
        wide.widen_results(result, x)

    if not isinstance(result, Holder):
        for part, each in enumerate(result):
            if not each._is_scalar():
                x._tie(each, name, function, given[1:], part)
    elif not _share(x, result, name, function, given[1:], arguments[1:]):
        _settle(result, name, arguments, is_usual=False)
    return result


def index(x: Holder, entries: tuple[Any, ...]) -> Any:
    """Serve as `Array.__getitem__`."""
    given = [entry if type(entry) is int else opened(entry) for entry in entries]
    result = x._around(xt.getitem(x._value(), tuple(given)))
    if not _share(x, result, "getitem", _indexed, given, entries):
        _settle(result, "getitem", (x, *entries), is_usual=False)
        if x._is_wide:
            result._widen()
    return result


def _indexed(x: Tensor, *entries: Any) -> Tensor:
    return xt.getitem(x, entries)


def is_ordinary_tensor(x: Any) -> bool:
    """Tell whether `x` is a native tensor beside which a usual Array gives an ordinary result."""
    if not isinstance(x, (np.ndarray, np.generic)):
        return find_adapter(x) is not None
    if disguises_arrays():
        return True
    is_wide = x.itemsize == 8 and x.dtype.kind in "iu"
    is_subclass = type(x) is not np.ndarray and isinstance(x, np.ndarray)
    return x.flags.c_contiguous and not is_wide and not is_subclass


def _lacks_wide(given: Sequence[Any]) -> bool:
    """Tell whether a call runs on a backend without 64-bit integers."""
    for x in given:
        owner = None if type(x) in _SIMPLE else find_adapter(x)
        if owner is not None and not owner.exchange.is_host:
            return not owner.inventory.holds(dtypes.int64)
    return False


def _settle(result: Holder, name: str, arguments: Sequence[Any], is_usual: bool) -> None:
    """Finish a result that is no view."""
    if not result._dims():
        if _gives_array(name, arguments):
            result._be_array()
    elif not is_usual or name in orders.NOT_FOLLOWING:
        orders.arrange(result, name, arguments)


def _gives_array(name: str, arguments: Sequence[Any]) -> bool:
    """Tell whether NumPy's result is an array, and no scalar, even without axes."""
    first = arguments[0]
    if name == "getitem":
        return any([entry is ... for entry in arguments[1:]])
    if name in ("astype", "reshape"):
        return isinstance(first, Holder) and not first._is_scalar()
    return name in _MAKING_ARRAYS


def _broadcast(lead: Holder, x: Any, new: Tensor) -> Holder:
    if not isinstance(x, Holder):
        x = lead._made_beside(new, x)
        x._set_order(None)
        return x
    if x._is_scalar():
        x = _as_array(x)
    if new is x._value():
        return x
    result = x._around(new)
    x._tie(result, "broadcast_to", xt.broadcast_to, (shape(new),))
    return result


def _as_array(scalar: Holder) -> Holder:
    """Return an array without axes, as NumPy makes one of a scalar before it takes a view."""
    new = scalar._converted(scalar._value())
    new._be_array()
    return new


def _share(
    x: Holder,
    result: Holder,
    name: str,
    function: Callable[..., Any],
    given: Sequence[Any],
    arguments: Sequence[Any],
) -> bool:
    """Make a result a view of `x` if NumPy's would be one, and tell whether it is.

    `arguments` are those after `x`, and `given` has a tensor in place of each Array among them.
    """
    if x._is_scalar():
        if name != "broadcast_to":
            return False
        x = _as_array(x)
    is_view: bool | None = True
    if name == "getitem":
        is_view = _slices(result, arguments)
    elif name == "einsum":
        is_view = len(given) == 1 and sums_nothing(given[0]) and result._dims() != ()
    elif name == "reshape" and given[1]:  # A copy was asked for.
        is_view = False
    elif name in ("reshape", "ravel"):
        is_view = _reshapes_in_place(x, result, name)

    if is_view is None:
        x._doubt_with(result)
        if name == "reshape":  # A view may have gaps.
            result._set_strides(None)
    elif is_view:
        x._tie(result, name, function, given)
    return bool(is_view)


def _slices(result: Holder, entries: Sequence[Any]) -> bool:
    """Tell whether an index gives a view."""
    has_ellipsis = False
    for entry in entries:
        if entry is ...:
            has_ellipsis = True
        elif isinstance(entry, Holder):
            if not _stands_for_int(entry):
                return False
        elif not is_basic(entry):
            return False
    return has_ellipsis or result._dims() != ()


def _stands_for_int(x: Holder) -> bool:
    """Tell whether an Array is an integer scalar, or what a compiler has made of an int."""
    adapter = adapter_of(x._tensor)
    is_number = x._is_scalar() or adapter.functions.stands_for_number(x._tensor)
    return is_number and adapter.dtype(x._tensor).kind != "bool"


def _reshapes_in_place(x: Holder, result: Holder, name: str) -> bool | None:
    """Tell whether `reshape` or `ravel` gives a view. Return None if that cannot be told."""
    if x._is_packed():
        return True
    old = known(x._dims())
    new = known(result._dims())
    if old is None or new is None:
        return None
    layout = x._layout()
    if name == "ravel":
        return None if layout is None else layouts.is_packed(layout)
    if layout is None:
        return True if layouts.only_splits(old, new) else None
    return layouts.reshaped(layout, new) is not None
