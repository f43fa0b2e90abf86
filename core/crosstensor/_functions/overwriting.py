"""`set_at` and `add_at` in the tensor's own memory, for an Array that has it to itself.

The index is read as for those functions, and all is checked before the one write that follows.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from crosstensor._base.typing import HostArray, Tensor
from crosstensor._calls.results import as_tensor
from crosstensor._functions.creation import asarray
from crosstensor._functions.selections import Selection
from crosstensor._functions.shaping import broadcast_to, permute_dims, reshape
from crosstensor._functions.subscripts import as_value, spread_over
from crosstensor.capabilities import Writing


def overwrite(name: str, writing: Writing, x: Tensor, index: Any, value: Any) -> bool:
    """Make `x` what the function of some name would give. Return False if it must be called."""
    selection = Selection(name, x, index)
    if selection.x is not x:  # The index is of another backend, which has adopted the tensor.
        return False
    functions = selection.functions
    value = as_value(name, selection.adapter, x, value)
    if not writing.is_plain(value):
        return False
    if writing.shares(value, x):
        value = functions.copy(value)
    block = functions.strided(selection.expanded, selection.slices)
    value = spread_over(selection, value, block)
    if selection.is_empty(block):
        return True
    if selection.picks:
        return _overwrite_rows(name, writing, selection, block, value)
    if selection.expanded is not x and not writing.shares(selection.expanded, x):
        return False

    value = reshape(value, functions.dims(block))
    if selection.flipped_after:
        value = functions.flip(value, tuple(selection.flipped_after))
    if name == "add_at":
        value = as_tensor(functions.add(block, value))
    return writing.put(selection.expanded, tuple(selection.slices), value)


def _overwrite_rows(
    name: str, writing: Writing, selection: Selection, block: Tensor, value: Tensor
) -> bool:
    """Write where an index picks, as to the rows of a table with the picked axes in front."""
    functions = selection.functions
    ids = functions.readable_values(selection.row_ids(block))
    order = selection.picks_first()
    target = permute_dims(selection.expanded, order)
    if ids is None or not writing.shares(target, selection.x):
        return False

    rows = selection.to_rows(value, block)
    picks = [functions.flatten(broadcast_to(x, selection.picked)) for x in selection.picks.values()]
    sliced = order[len(picks) :]
    flipped = [1 + sliced.index(axis) for axis in selection.flipped_after]
    if flipped:
        rows = functions.flip(rows, tuple(flipped))

    # Of the rows for one place, the last is written, or else their sum is added.
    _, from_end, groups = np.unique(ids[::-1], return_index=True, return_inverse=True)
    is_repeated = from_end.size < ids.size
    if is_repeated:
        lasts = _beside(picks, ids.size - 1 - from_end)
        picks = [functions.take(each, lasts, 0) for each in picks]
    if name == "add_at":
        old = functions.take_points(permute_dims(block, order), picks)
        places = groups[::-1] if is_repeated else np.arange(ids.size)
        rows = functions.add_rows(old, _beside(picks, places), rows)
    elif is_repeated:
        rows = functions.take(rows, lasts, 0)
    return writing.put(target, (*picks, *[selection.slices[axis] for axis in sliced]), rows)


def _beside(picks: Sequence[Tensor], places: HostArray) -> Tensor:
    return asarray(places, like=picks[0])
