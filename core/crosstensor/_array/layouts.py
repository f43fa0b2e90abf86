"""Where NumPy would put an array's elements in memory, worked out from lengths and strides alone.

An Array has no memory of NumPy's, but the layout decides whether a reshape is a view or a copy.
A stride here counts elements. An order lists the axes, from the one with the longest stride: C
order is (0, 1, 2), and Fortran's (2, 1, 0). A packed array is in C order and has no gaps.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from crosstensor._base.compilers import disguises_arrays
from crosstensor._base.typing import Dims

Strides: TypeAlias = tuple[int, ...]

PACKED: Strides = ()
"""Stands for the strides of any array that is in C order, with no gaps."""


class Layout(NamedTuple):
    """The length and the stride of each axis."""

    dims: tuple[int, ...]
    strides: Strides


def all_known(dims: Dims | None) -> tuple[int, ...] | None:
    """Return a static shape if all its lengths are known, and else None."""
    if dims is None or None in dims:
        return None
    return dims  # type: ignore[return-value]


def strides_in(order: Sequence[int], dims: Sequence[int]) -> Strides:
    """Return the strides of a new array whose axes lie in an order."""
    strides = [0] * len(dims)
    stride = 1
    for axis in reversed(order):
        strides[axis] = stride
        stride *= dims[axis]
    return tuple(strides)


def packed(dims: tuple[int, ...]) -> Layout:
    return Layout(dims, strides_in(range(len(dims)), dims))


def host_strides(x: Any) -> Strides:
    """Return the strides of a NumPy array. Another framework's tensor counts as packed."""
    if not isinstance(x, np.ndarray) or disguises_arrays() or x.flags.c_contiguous:
        return PACKED
    return tuple([stride // x.itemsize for stride in x.strides])


def is_packed(layout: Layout) -> bool:
    """Tell whether NumPy calls a layout C-contiguous."""
    if 0 in layout.dims:
        return True
    expected = 1
    for length, stride in zip(layout.dims[::-1], layout.strides[::-1], strict=True):
        if length != 1 and stride != expected:
            return False
        expected *= length
    return True


def permuted(layout: Layout, axes: Sequence[int]) -> Layout:
    dims = tuple([layout.dims[axis] for axis in axes])
    return Layout(dims, tuple([layout.strides[axis] for axis in axes]))


def transposed(layout: Layout) -> Layout:
    return Layout(layout.dims[::-1], layout.strides[::-1])


# Views.


def indexed(strides: Strides, entries: Sequence[Any]) -> Strides | None:
    """Return the strides after a basic index, or None if the step of a slice is a tensor."""
    named = len([entry for entry in entries if entry is not None and entry is not ...])
    result: list[int] = []
    axis = 0
    for entry in entries:
        if entry is None:
            result.append(0)
        elif entry is ...:
            end = axis + len(strides) - named
            result += strides[axis:end]
            axis = end
        elif type(entry) is slice:
            step = 1 if entry.step is None else entry.step
            if not isinstance(step, (int, np.integer)):
                return None
            result.append(strides[axis] * int(step))
            axis += 1
        else:
            axis += 1
    return (*result, *strides[axis:])


def broadcast(layout: Layout, rank: int) -> Strides:
    """Return the strides among `rank` axes, with 0 for each axis along which nothing changes."""
    if len(layout.dims) == rank and 1 not in layout.dims:
        return layout.strides
    own = [0 if n == 1 else stride for n, stride in zip(layout.dims, layout.strides, strict=True)]
    return (*[0] * (rank - len(own)), *own)


def reshaped(layout: Layout, dims: tuple[int, ...]) -> Strides | None:
    """Return the strides in a new shape, or None if that needs a copy."""
    if 0 in dims:
        return packed(dims).strides

    # Neighbouring axes whose elements are evenly spaced merge into one run.
    runs: list[tuple[int, int]] = []
    for length, stride in zip(layout.dims, layout.strides, strict=True):
        if length == 1:
            continue
        if runs and runs[-1][1] == length * stride:
            length *= runs.pop()[0]
        runs.append((length, stride))

    # Each new axis must lie within one run.
    strides: list[int] = []
    left_in_run = 1
    stride = 1
    for length in reversed(dims):
        if left_in_run == 1 and runs:
            left_in_run, stride = runs.pop()
        if left_in_run % length:
            return None
        strides.append(stride)
        left_in_run //= length
        stride *= length
    return tuple(strides[::-1])


def only_splits(old: tuple[int, ...], new: tuple[int, ...]) -> bool:
    """Tell whether a reshape merges no axes, and so is a view whatever the layout."""
    never_merging = Layout(old, (1,) * len(old))
    return reshaped(never_merging, new) is not None


# New arrays.


def kept_order(layout: Layout) -> list[int]:
    """Return the order that `empty_like` and `astype` give, which NumPy calls "K"."""
    order: list[int] = []
    for axis, stride in enumerate(layout.strides):
        longer = [other for other in order if abs(layout.strides[other]) >= abs(stride)]
        order.insert(len(longer), axis)
    return order


def walking_order(layout: Layout) -> list[int]:
    """Return the order in which NumPy walks through one array. It ignores repeated axes."""
    rank = len(layout.dims)
    return common_order([broadcast(layout, rank)], rank)


def common_order(operands: Sequence[Strides], rank: int) -> list[int]:
    """Return the order of a ufunc's result, from its operands' broadcast strides.

    This is an insertion sort, in which each operand that moves along two axes votes on their order.
    """
    inner_first: list[int] = []
    for axis in reversed(range(rank)):
        place = len(inner_first)
        for i in reversed(range(len(inner_first))):
            other = inner_first[i]
            voters = [strides for strides in operands if strides[axis] and strides[other]]
            votes = [abs(strides[axis]) < abs(strides[other]) for strides in voters]
            if not all(votes):  # Where the operands disagree, C order wins.
                break
            if votes:
                place = i
        inner_first.insert(place, axis)
    return inner_first[::-1]
