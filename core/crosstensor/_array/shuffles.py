"""Refusing the swap by which `np.random.shuffle` would duplicate rows.

NumPy shuffles what is no ndarray with `x[i], x[j] = x[j], x[i]`, where `i > j`. Rows are views, so
that leaves row `j` in both places. The statement does the same to an ndarray, but the shuffle does
not, and an Array cannot tell which of the two it serves. So the second write raises.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from crosstensor import _functions as xt
from crosstensor._array.base import ArrayBase
from crosstensor._base.errors import UnsupportedError
from crosstensor._base.typing import Tensor


class RowCopy(NamedTuple):
    """The first half of a swap: an earlier row has been written over a later one."""

    source: int
    target: int
    before: object
    """The root's state before the write."""
    after: object
    lost: Tensor
    """The row that was overwritten."""


def row_of(x: ArrayBase, value: ArrayBase) -> int | None:
    """Return `i` if `value` is the view `x[i]`."""
    view = value._view
    if view is None or view.root is not x._root or view.parent is not x._view:
        return None
    is_row = view.name == "getitem" and [type(entry) for entry in view.arguments] == [int]
    return view.arguments[0] if is_row else None


def copy_row(x: Any, source: int, target: int, row: ArrayBase, write: Callable[..., None]) -> None:
    """Write one of an Array's rows over another, unless that completes a shuffle's swap."""
    _refuse_second_half(x, source, target, row, write)
    if not 0 <= source < target:
        write(x, target, row)
        return
    before = x._root._state
    lost = xt.asarray(xt.getitem(x._borrowed(), target), copy=True, like=x._tensor)
    write(x, target, row)
    x._last_row_copy = RowCopy(source, target, before, x._root._state, lost)


def _refuse_second_half(
    x: Any, source: int, target: int, row: ArrayBase, write: Callable[..., None]
) -> None:
    """If writing `row` would complete a swap, put back what the first half overwrote, and raise."""
    last: RowCopy | None = x._last_row_copy
    if last is None or (last.source, last.target) != (target, source):
        return
    # The view was made before the first half, and has not been read since.
    if row._state is not last.before or x._root._state is not last.after:
        return
    write(x, source, last.lost)
    raise UnsupportedError(
        f"a[{source}], a[{target}] = a[{target}], a[{source}] would leave one row in both places, "
        f"as rows are views; swap with a[[{source}, {target}]] = a[[{target}, {source}]], and "
        "shuffle with a[...] = a[np.random.permutation(len(a))]"
    )
