"""The layout that NumPy would give a view, worked out call by call from that of its root."""

from __future__ import annotations

from collections.abc import Sequence

from crosstensor._array import layouts
from crosstensor._array.layouts import Layout, Strides, all_known
from crosstensor._array.views import COMPONENTS, PERMUTING, RESHAPING, ViewCall
from crosstensor._base.shape import normalize_axes, normalize_axis

_KEEPING_ALL = (*RESHAPING, "read_only")
"""The calls that keep every element, in its order."""


def layout_of(view: ViewCall, of_root: Layout) -> Layout | None:
    """Return a view's layout, or None if that cannot be told. Each call keeps its layout."""
    pending = []
    call: ViewCall | None = view
    while call is not None and call.layout is None:
        pending.append(call)
        call = call.parent

    layout = of_root if call is None else call.layout
    for call in pending[::-1]:
        dims = all_known(call.dims)
        if layout is None or dims is None:
            return None
        strides = _strides_after(call, layout, dims)
        layout = None if strides is None else Layout(dims, strides)
        call.layout = layout
    return layout


def _strides_after(call: ViewCall, source: Layout, dims: tuple[int, ...]) -> Strides | None:
    name = call.name
    arguments = call.arguments
    strides = source.strides
    rank = len(dims)
    if name == "getitem":
        return layouts.indexed(strides, arguments)
    if name in RESHAPING:
        return layouts.reshaped(source, dims)
    if name in PERMUTING:
        return layouts.permuted(source, _permutation(call, rank)).strides
    if name == "broadcast_to":
        return layouts.broadcast(source, rank)
    if name == "diagonal":
        return (*strides[:-2], strides[-2] + strides[-1])
    if name in COMPONENTS:  # The other component lies between two elements.
        return tuple([2 * stride for stride in strides])
    if name in ("split", "read_only"):
        return strides
    if name == "unstack":
        axis = normalize_axis(arguments[0], len(strides))
        return strides[:axis] + strides[axis + 1 :]
    if name == "flip":
        flipped = range(rank) if arguments[0] is None else normalize_axes(arguments[0], rank)
        return tuple([-strides[i] if i in flipped else strides[i] for i in range(rank)])
    return None


def _permutation(call: ViewCall, rank: int) -> Sequence[int]:
    """Return, for each axis of a permuted view, the axis of the source that it is."""
    first = normalize_axes(call.arguments[0], rank)
    if call.name == "permute_dims":
        return first
    second = normalize_axes(call.arguments[1], rank)
    if call.name == "swapaxes":
        axes = list(range(rank))
        axes[first[0]] = second[0]
        axes[second[0]] = first[0]
        return axes
    axes = [axis for axis in range(rank) if axis not in first]
    for destination, axis in sorted(zip(second, first, strict=True)):
        axes.insert(destination, axis)
    return axes


def stays_packed(view: ViewCall) -> bool:
    """Tell whether the view of a packed root is sure to be packed, whatever the lengths."""
    pending = []
    call: ViewCall | None = view
    while call is not None and call.stays_packed is None:
        pending.append(call)
        call = call.parent

    is_packed = call is None or bool(call.stays_packed)
    for call in pending[::-1]:
        is_packed = is_packed and (call.name in _KEEPING_ALL or _takes_rows(call))
        call.stays_packed = is_packed
    return is_packed


def _takes_rows(call: ViewCall) -> bool:
    """Tell whether a call is an index like `[i, j]` or `[i, j:k]`, which leaves no gaps."""
    entries = call.arguments
    if call.name != "getitem" or any([entry is ... for entry in entries]):
        return False
    slices = [i for i, entry in enumerate(entries) if type(entry) is slice]
    return not slices or (slices == [len(entries) - 1] and entries[-1].step is None)
