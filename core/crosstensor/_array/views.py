"""Which results NumPy would make views, and how a write passes between a view and its root.

No memory is shared. A view remembers the calls that lead to it from its root, an Array that is no
view. After a write to the root it repeats them, and a write to the view undoes them one by one.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from crosstensor import _functions as xt
from crosstensor._array import layouts
from crosstensor._array.layouts import Layout, Strides
from crosstensor._base.compilers import disguises_arrays
from crosstensor._base.errors import UnsupportedError
from crosstensor._base.shape import normalize_axes, normalize_axis
from crosstensor._base.typing import Dims, HostArray, Tensor
from crosstensor._functions.constants import shape
from crosstensor._runtime.owners import find_adapter
from crosstensor._trees.trees import flatten

RESHAPING = ("reshape", "ravel", "flat", "squeeze", "expand_dims")
PERMUTING = ("swapaxes", "permute_dims", "moveaxis")
READ_ONLY = ("broadcast_to", "diagonal", "read_only")
_COMPONENTS = ("real", "imag")
_SLICING = ("getitem", "flip", "split", "unstack")

VIEWING = frozenset((*RESHAPING, *PERMUTING, *READ_ONLY, *_COMPONENTS, *_SLICING, "einsum"))
"""The functions that may give a view of their first argument."""

KEEPING_ORDER = frozenset((*RESHAPING, *_COMPONENTS, *_SLICING))
"""Those whose view has its axes in C order, if their argument has."""

_UNCHANGING = {int, bool, str, type(None), type(...)}


class View:
    """The last call on the way from a root. `part` picks one of several results."""

    layout: Layout | None = None
    """Where NumPy would have the view's elements, once that has been asked and is known."""

    def __init__(
        self,
        root: Any,
        earlier: View | None,
        name: str,
        function: Callable[..., Any],
        arguments: Sequence[Any],
        part: int | None,
        dims: Dims | None,
    ) -> None:
        self.root = root
        self.earlier = earlier
        self.name = name
        self.function = function
        self.arguments = [x if type(x) in _UNCHANGING else _frozen(x) for x in arguments]
        self.part = part
        self.dims = dims

    def apply(self, x: Tensor) -> Tensor:
        result = self.function(x, *self.arguments)
        return result if self.part is None else result[self.part]

    def steps(self) -> list[View]:
        steps = [self]
        step = self.earlier
        while step is not None:
            steps.append(step)
            step = step.earlier
        return steps[::-1]

    def read(self, x: Tensor) -> Tensor:
        """Return the view of a root that holds `x`."""
        for step in self.steps():
            x = step.apply(x)
        return x

    def written(self, x: Tensor, new: Tensor) -> Tensor:
        """Return what a root that holds `x` becomes, when the view becomes `new`."""
        steps = self.steps()
        sources = [x]
        for step in steps[:-1]:
            sources.append(step.apply(sources[-1]))
        for step, source in zip(steps[::-1], sources[::-1], strict=True):
            new = step._undone(source, new)
        return new

    def _undone(self, old: Tensor, new: Tensor) -> Tensor:
        name = self.name
        arguments = self.arguments
        if name == "getitem":
            return xt.set_at(old, tuple(arguments), new)
        if name in RESHAPING:
            return xt.reshape(new, shape(old))
        if name in ("swapaxes", "flip"):
            return self.apply(new)
        if name == "moveaxis":
            return xt.moveaxis(new, arguments[1], arguments[0])
        if name == "permute_dims":
            order = normalize_axes(arguments[0], len(arguments[0]))
            return xt.permute_dims(new, [order.index(axis) for axis in range(len(order))])
        if name in READ_ONLY:
            what = "this Array" if name == "read_only" else f"the result of {name}"
            raise ValueError(f"{what} is read-only, as in NumPy; write to a .copy()")
        if name in _COMPONENTS:
            raise UnsupportedError(
                f"a write cannot pass through the {name} part of an Array; write to a .copy()"
            )
        # Any other call shows where its elements come from, when it is given their places.
        dims = shape(old)
        places = self.apply(xt.reshape(xt.arange(math.prod(dims), like=old), dims))
        flat = xt.set_at(xt.reshape(old, (-1,)), xt.reshape(places, (-1,)), xt.reshape(new, (-1,)))
        return xt.reshape(flat, dims)

    def is_packed(self) -> bool:
        """Tell, whatever the lengths, whether the view of a packed root is sure to be packed."""
        return all([step.name in RESHAPING or step._takes_rows() for step in self.steps()])

    def _takes_rows(self) -> bool:
        entries = self.arguments
        if self.name != "getitem" or any([entry is ... for entry in entries]):
            return False
        slices = [i for i, entry in enumerate(entries) if type(entry) is slice]
        return not slices or (slices == [len(entries) - 1] and entries[-1].step is None)

    def laid_out(self, of_root: Layout) -> Layout | None:
        """Return the view's layout, or None if that cannot be told."""
        pending = []
        step: View | None = self
        while step is not None and step.layout is None:
            pending.append(step)
            step = step.earlier
        layout = of_root if step is None else step.layout
        for step in pending[::-1]:
            dims = known(step.dims)
            if layout is None or dims is None:
                return None
            strides = step._strides(layout, dims)
            layout = None if strides is None else Layout(dims, strides)
            step.layout = layout
        return layout

    def _strides(self, source: Layout, dims: tuple[int, ...]) -> Strides | None:
        name = self.name
        arguments = self.arguments
        strides = source.strides
        if name == "getitem":
            return layouts.indexed(strides, arguments)
        if name in RESHAPING:
            return layouts.reshaped(source, dims)
        if name in PERMUTING:
            return layouts.permuted(source, self._axes(len(dims))).strides
        if name == "broadcast_to":
            return layouts.broadcast(source, len(dims))
        if name == "diagonal":
            return (*strides[:-2], strides[-2] + strides[-1])
        if name in _COMPONENTS:
            return tuple([2 * stride for stride in strides])
        if name == "split":
            return strides
        if name == "unstack":
            gone = normalize_axis(arguments[0], len(strides))
            return strides[:gone] + strides[gone + 1 :]
        if name == "flip":
            every = range(len(dims))
            flipped = every if arguments[0] is None else normalize_axes(arguments[0], len(dims))
            return tuple([-strides[i] if i in flipped else strides[i] for i in every])
        return None

    def _axes(self, rank: int) -> Sequence[int]:
        """Return the axis of the source that each axis of a permuted view is."""
        first = normalize_axes(self.arguments[0], rank)
        if self.name == "permute_dims":
            return first
        second = normalize_axes(self.arguments[1], rank)
        if self.name == "swapaxes":
            axes = list(range(rank))
            axes[first[0]] = second[0]
            axes[second[0]] = first[0]
            return axes
        axes = [axis for axis in range(rank) if axis not in first]
        for place, axis in sorted(zip(second, first, strict=True)):
            axes.insert(place, axis)
        return axes


class Doubt:
    """It joins roots of which it cannot be told whether NumPy would let them share memory.

    That makes no difference until one of them is written to. That one then leaves, and the values
    of the others are unknown.
    """

    __slots__ = ("is_written",)  # As in `Holder`, for torch.compile.

    def __init__(self) -> None:
        self.is_written = False

    def check(self) -> None:
        if self.is_written:
            raise UnsupportedError(
                "this Array cannot be used after a write to another that may share its memory, "
                "as it is not known here whether NumPy would have made a view or a copy; take a "
                ".copy() after the reshape or the cast to part them, or before it to join them"
            )


def overlapping(dims: tuple[int, ...] | None, views: Sequence[View | None]) -> list[bool]:
    """Tell for each view of one root whether it may share an element with another of them.

    The views are taken of a NumPy array of the root's shape, whose memory is never touched. None
    stands for the root itself.
    """
    if dims is None or disguises_arrays():
        return [True] * len(views)
    whole = np.empty(dims, bool)
    parts = [_part_of(whole, view) for view in views]
    found = [False] * len(parts)
    for i, j in itertools.combinations(range(len(parts)), 2):
        if np.shares_memory(parts[i], parts[j]):
            found[i] = True
            found[j] = True
    return found


def _part_of(whole: HostArray, view: View | None) -> HostArray:
    """Follow a view's calls for as long as NumPy makes views. What is reached holds the view."""
    part = whole
    for step in [] if view is None else view.steps():
        has_tensor = any([find_adapter(x) is not None for x in flatten(step.arguments)[0]])
        if has_tensor or step.name in (*_COMPONENTS, "einsum"):
            break
        smaller = step.apply(part)
        if smaller.size and smaller.base is not whole:
            break
        part = smaller
    return part


def known(dims: Dims | None) -> tuple[int, ...] | None:
    """Return a static shape if all its lengths are known."""
    if dims is None or None in dims:
        return None
    return dims  # type: ignore[return-value]


def is_basic(entry: Any) -> bool:
    """Tell whether an entry of an index lets NumPy give a view."""
    if entry is None or entry is ... or type(entry) in (int, slice):
        return True
    owner = find_adapter(entry)
    if owner is None:
        return not isinstance(entry, (list, tuple, range, bool))
    # NumPy copies for an index that is an array, even one without axes.
    if isinstance(entry, np.ndarray) and not disguises_arrays():
        return False
    return owner.rank(entry) == 0 and owner.dtype(entry).kind != "bool"


def sums_nothing(subscripts: str) -> bool:
    """Tell whether an `einsum` of one operand only arranges its elements."""
    given, arrow, kept = subscripts.partition("->")
    letters = {c for c in given if c.isalpha()}
    if arrow:
        return letters <= set(kept)
    return all([given.count(c) == 1 for c in letters])


def _frozen(x: Any) -> Any:
    """Return an argument in a form that the caller cannot change before the call is repeated."""
    if type(x) is slice:
        if {type(x.start), type(x.stop), type(x.step)} <= _UNCHANGING:
            return x
        return slice(_frozen(x.start), _frozen(x.stop), _frozen(x.step))
    if isinstance(x, (list, tuple)):
        return tuple([each if type(each) is int else _frozen(each) for each in x])
    owner = find_adapter(x)
    if owner is None or isinstance(x, np.generic) or owner.exchange.sharing == "immutable":
        return x
    return x if owner.tracing.is_traced(x) else owner.exchange.copy(x)
