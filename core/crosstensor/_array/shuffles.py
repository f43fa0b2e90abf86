"""Refusing the swap by which `np.random.shuffle` would duplicate rows.

NumPy shuffles what is no ndarray with `x[i], x[j] = x[j], x[i]`, where `i > j`. Rows are views, so
that leaves row `j` in both places. The statement does the same to an ndarray, but the shuffle does
not, and an Array cannot tell which of the two it serves. So the second write raises.
"""

from __future__ import annotations

from typing import NamedTuple

from crosstensor._array.base import ArrayBase
from crosstensor._base.errors import UnsupportedError


class RowCopy(NamedTuple):
    """The first half of a swap: an earlier row has been written over a later one."""

    source: int
    target: int
    before: int
    """The `id` of the root's tensor before the write. A view of the lost row keeps it in use."""
    after: int


def row_of(x: ArrayBase, value: ArrayBase) -> int | None:
    """Return `i` if `value` is the view `x[i]`."""
    view = value._view
    if view is None or view.root is not x._root or view.parent is not x._view:
        return None
    is_row = view.name == "getitem" and [type(entry) for entry in view.arguments] == [int]
    return view.arguments[0] if is_row else None


def refuse_second_half(
    x: ArrayBase, last_copy: RowCopy | None, source: int, target: int, row: ArrayBase
) -> None:
    """If writing `row` would complete a swap, put back what the first half overwrote, and raise."""
    first_half = RowCopy(target, source, id(row._made_from), id(x._root._tensor))
    if last_copy != first_half:
        return
    row._store(row._tensor)  # The view has not been read since, so it still holds the lost row.
    raise UnsupportedError(
        f"a[{source}], a[{target}] = a[{target}], a[{source}] would leave one row in both places, "
        f"as rows are views; swap with a[[{source}, {target}]] = a[[{target}, {source}]], and "
        "shuffle with a[...] = a[np.random.permutation(len(a))]"
    )
