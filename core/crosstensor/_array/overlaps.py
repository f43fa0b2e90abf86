"""Which views of one root have an element in common.

NumPy tells: the same views are taken of a NumPy array of the root's shape, whose memory is never
touched.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np

from crosstensor._array.views import COMPONENTS, ViewCall
from crosstensor._base.compilers import disguises_arrays
from crosstensor._base.typing import HostArray


def overlapping(dims: tuple[int, ...] | None, views: Sequence[ViewCall | None]) -> list[bool]:
    """Tell for each view whether it may share an element with another. None is the root itself."""
    if dims is None or disguises_arrays():
        return [True] * len(views)
    whole = np.empty(dims, bool)
    parts = [whole if view is None else _part_of(whole, view) for view in views]
    overlaps = [False] * len(parts)
    for i, j in itertools.combinations(range(len(parts)), 2):
        if np.shares_memory(parts[i], parts[j]):
            overlaps[i] = True
            overlaps[j] = True
    return overlaps


def _part_of(whole: HostArray, view: ViewCall) -> HostArray:
    """Return a part that contains a view, by following its calls for as long as NumPy can."""
    part = whole
    for call in view.calls():
        if call.takes_tensors() or call.name in (*COMPONENTS, "einsum"):
            break
        smaller = call.apply(part)
        is_copy = smaller.size > 0 and smaller.base is not whole
        if is_copy:
            break
        part = smaller
    return part
