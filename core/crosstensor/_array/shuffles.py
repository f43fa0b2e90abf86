"""Refusing the swap by which `np.random.shuffle` would duplicate rows.

NumPy shuffles what is no ndarray with `x[i], x[j] = x[j], x[i]`, where `i > j`. Rows are views, so
that leaves row `j` in both places. The statement does the same to an ndarray, but the shuffle does
not, and an Array cannot tell which of the two it serves. So the second write raises.
"""

from __future__ import annotations

from typing import NamedTuple

from crosstensor._array.holder import Holder
from crosstensor._base.errors import UnsupportedError


class Move(NamedTuple):
    """The first half of a swap: an earlier row has been written over a later one."""

    source: int
    target: int
    before: int
    """The `id` of the root's tensor before the write. A view of the lost row keeps it in use."""
    after: int


def row_of(x: Holder, value: Holder) -> int | None:
    """Return `i` if `value` is the view `x[i]`."""
    view = value._view
    if view is None or view.root is not x._root or view.earlier is not x._view:
        return None
    is_row = view.name == "getitem" and [type(entry) for entry in view.arguments] == [int]
    return view.arguments[0] if is_row else None


def refuse_second_half(x: Holder, move: Move | None, source: int, target: int, row: Holder) -> None:
    """If writing `row` would complete a swap, put back what the first half overwrote, and raise."""
    if move != Move(target, source, id(row._seen), id(x._root._tensor)):
        return
    row._store(row._tensor)
    raise UnsupportedError(
        f"a[{source}], a[{target}] = a[{target}], a[{source}] would leave one row in both places, "
        f"as rows are views; swap with a[[{source}, {target}]] = a[[{target}, {source}]], and "
        "shuffle with a[...] = a[np.random.permutation(len(a))]"
    )
