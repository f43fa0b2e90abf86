"""Whether NumPy would give a view or a copy, for the functions that can give either."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from crosstensor._array import layouts
from crosstensor._array.base import ArrayBase
from crosstensor._array.layouts import all_known
from crosstensor._base.compilers import disguises_arrays
from crosstensor._runtime.owners import adapter_of, find_adapter


def is_view(name: str, x: ArrayBase, arguments: Sequence[Any], result: ArrayBase) -> bool | None:
    """Tell whether a function among `VIEWING` has made a view of `x`, or None if that is unknown.

    The arguments are those after `x`.
    """
    if name == "getitem":
        return _is_sliced(result, arguments)
    if name == "einsum":
        return len(arguments) == 1 and _sums_nothing(arguments[0]) and result._dims() != ()
    if name == "reshape":
        _, asks_for_copy = arguments
        return False if asks_for_copy else _reshapes_in_place(x, result, name)
    if name == "ravel":
        return _reshapes_in_place(x, result, name)
    return True


def _is_sliced(result: ArrayBase, entries: Sequence[Any]) -> bool:
    """A basic index gives a view, but for one element, which is a scalar unless there is `...`."""
    has_ellipsis = False
    for entry in entries:
        if entry is ...:
            has_ellipsis = True
        elif not _is_basic(entry):
            return False
    return has_ellipsis or result._dims() != ()


def _is_basic(entry: Any) -> bool:
    """Tell whether an entry of an index is a slice, a new axis, or one integer."""
    if entry is None or type(entry) in (int, slice):
        return True
    if isinstance(entry, ArrayBase):
        return _stands_for_int(entry)
    owner = find_adapter(entry)
    if owner is None:
        return not isinstance(entry, (list, tuple, range, bool))
    # NumPy copies for an index that is an array, even one without axes.
    if isinstance(entry, np.ndarray) and not disguises_arrays():
        return False
    return owner.rank(entry) == 0 and owner.dtype(entry).kind != "bool"


def _stands_for_int(x: ArrayBase) -> bool:
    """Tell whether an Array is an integer scalar, or what a compiler has made of an int."""
    adapter = adapter_of(x._tensor)
    is_number = x._is_scalar() or adapter.functions.stands_for_number(x._tensor)
    return is_number and adapter.dtype(x._tensor).kind != "bool"


def _sums_nothing(subscripts: str) -> bool:
    """Tell whether an `einsum` of one operand only arranges its elements."""
    given, arrow, kept = subscripts.partition("->")
    letters = {letter for letter in given if letter.isalpha()}
    if arrow:
        return letters <= set(kept)
    return all([given.count(letter) == 1 for letter in letters])


def _reshapes_in_place(x: ArrayBase, result: ArrayBase, name: str) -> bool | None:
    if x._is_packed():
        return True
    old = all_known(x._dims())
    new = all_known(result._dims())
    if old is None or new is None:
        return None
    layout = x._layout()
    if name == "ravel":  # Unlike a reshape, it copies whatever has gaps.
        return None if layout is None else layouts.is_packed(layout)
    if layout is None:
        return True if layouts.only_splits(old, new) else None
    return layouts.reshaped(layout, new) is not None
