"""How a write passes between a view and its root, though they share no memory.

A view records the calls that lead to it from its root. For `a.T[0]` these are `permute_dims` and
then `getitem`. To read the view after the root has changed, the calls are made again. To write to
it, they are undone from the last to the first: `set_at` puts the new row into `a.T`, and the
opposite permutation turns that into the new `a`. A view that lies in its root's buffer needs
neither: see `buffers`.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from crosstensor import _functions as xt
from crosstensor._array.layouts import Layout
from crosstensor._base.errors import UnsupportedError
from crosstensor._base.shape import normalize_axes
from crosstensor._base.typing import Dims, HostArray, Tensor
from crosstensor._functions.constants import shape
from crosstensor._runtime.owners import find_adapter
from crosstensor._trees.trees import flatten

# The names of the calls that give views. "ravel" and "flat" are reshapes. "read_only" gives its
# source as it is, and "picked" or "picked_read_only" is any other call that only picks elements.
RESHAPING = ("reshape", "ravel", "flat", "squeeze", "expand_dims")
PERMUTING = ("swapaxes", "permute_dims", "moveaxis")
COMPONENTS = ("real", "imag")
_SLICING = ("getitem", "flip", "split", "unstack")
_READ_ONLY = ("broadcast_to", "diagonal", "read_only", "picked_read_only")

VIEWING = frozenset((*RESHAPING, *PERMUTING, *COMPONENTS, *_SLICING, *_READ_ONLY, "einsum"))
"""The functions that may give a view of their first argument."""

KEEPING_ORDER = frozenset((*RESHAPING, *COMPONENTS, *_SLICING, "read_only"))
"""The functions whose view has its axes in C order, if their argument has."""

_UNWRITABLE = frozenset((*_READ_ONLY, *COMPONENTS))

LONGEST = 12
"""A longer chain of calls is replaced by one call, before it is repeated or undone."""

_IMMUTABLE = {int, bool, str, type(None), type(...)}


class ViewCall:
    """The call that made a view: `function(source, *arguments)`.

    Args:
        source: The Array of which it is a view.
        name: The kind of call, which tells how to undo it.
        function: Makes the call on a tensor.
        arguments: Those after the source, which must never change.
        part: Which of several results the view is, as of `split`, or None if there is one.
        dims: The shape of the view.

    Attributes:
        root: The Array at the start of the calls, which is no view.
        parent: The call that made the source, or None if the source is the root.
        count: The number of calls from the root to the view.
        is_writable: Whether a write can pass through all of them.
    """

    layout: Layout | None = None
    """Where NumPy would have the view's elements, once that has been asked and is known."""
    stays_packed: bool | None = None
    """Whether it is packed if its root is, whatever the lengths, once that has been asked."""

    def __init__(
        self,
        source: Any,
        name: str,
        function: Callable[..., Any],
        arguments: tuple[Any, ...],
        part: int | None,
        dims: Dims | None,
    ) -> None:
        parent: ViewCall | None = source._view
        self.parent = parent
        self.root: Any = source if parent is None else parent.root
        self.count: int = 1 if parent is None else parent.count + 1
        self.is_writable: bool = name not in _UNWRITABLE and (parent is None or parent.is_writable)
        self.name = name
        self.function = function
        self.arguments = arguments
        self.part = part
        self.dims = dims

    def read(self, root_tensor: Tensor) -> Tensor:
        """Return the view's tensor, given the root's."""
        x = root_tensor
        for call in self.calls():
            x = call.apply(x)
        return x

    def written_back(self, root_tensor: Tensor, new: Tensor) -> tuple[ViewCall, Tensor]:
        """Undo all calls but the first. Return that, and what its result becomes."""
        first, *later = self.calls()
        sources = [root_tensor]
        for call in [first, *later][:-1]:
            sources.append(call.apply(sources[-1]))
        for call, source in zip(later[::-1], sources[:0:-1], strict=True):
            new = call.undo(source, new)
        return first, new

    def in_one_call(self, root_dims: tuple[int, ...]) -> ViewCall:
        """Return one call that picks the same elements from the root, or else this one."""
        calls = self.calls()
        if not self.is_writable or any([call.takes_tensors() for call in calls]):
            return self
        positions = self.read(np.arange(math.prod(root_dims)).reshape(root_dims))
        single = ViewCall(
            self.root, "picked", _at_positions, (np.array(positions),), None, self.dims
        )
        single.layout = self.layout
        single.stays_packed = self.stays_packed
        return single

    def takes_tensors(self) -> bool:
        """Tell whether an argument is a tensor of another backend than NumPy."""
        leaves, _ = flatten(self.arguments)
        owners = [owner for owner in map(find_adapter, leaves) if owner is not None]
        return any([not owner.exchange.is_host for owner in owners])

    def calls(self) -> list[ViewCall]:
        """List the calls from the root to this view, in order."""
        calls = [self]
        call = self.parent
        while call is not None:
            calls.append(call)
            call = call.parent
        return calls[::-1]

    def apply(self, source: Tensor) -> Tensor:
        """Make this one call."""
        result = self.function(source, *self.arguments)
        return result if self.part is None else result[self.part]

    def undo(self, source: Tensor, new: Tensor) -> Tensor:
        """Return what the source of this one call becomes, when its result becomes `new`."""
        name = self.name
        arguments = self.arguments
        if name == "getitem":
            return xt.set_at(source, arguments, new)
        if name in RESHAPING:
            return xt.reshape(new, shape(source))
        if name in ("swapaxes", "flip"):  # Each is its own inverse.
            return self.apply(new)
        if name == "moveaxis":
            return xt.moveaxis(new, arguments[1], arguments[0])
        if name == "permute_dims":
            order = normalize_axes(arguments[0], len(arguments[0]))
            return xt.permute_dims(new, [order.index(axis) for axis in range(len(order))])
        if name in _READ_ONLY:
            what = f"the result of {name}" if name in ("broadcast_to", "diagonal") else "this Array"
            raise ValueError(f"{what} is read-only, as in NumPy; write to a .copy()")
        if name in COMPONENTS:
            raise UnsupportedError(
                f"a write cannot pass through the {name} part of an Array; write to a .copy()"
            )
        return self._undo_by_positions(source, new)

    def _undo_by_positions(self, source: Tensor, new: Tensor) -> Tensor:
        """Undo any call that only picks elements. Made on their positions, it shows which."""
        dims = shape(source)
        positions = xt.reshape(xt.arange(math.prod(dims), like=source), dims)
        picked = self.apply(positions)
        return xt.reshape(xt.set_at(_line(source), _line(picked), _line(new)), dims)


def getitem(x: Tensor, *entries: Any) -> Tensor:
    return xt.getitem(x, entries)


def _at_positions(x: Tensor, positions: HostArray) -> Tensor:
    return xt.reshape(xt.take(_line(x), positions.reshape(-1)), positions.shape)


def _line(x: Tensor) -> Tensor:
    return xt.reshape(x, (-1,))


def frozen(arguments: Sequence[Any]) -> tuple[Any, ...]:
    """Return arguments in a form that the caller cannot change before the call is repeated."""
    return tuple([x if type(x) in _IMMUTABLE else _frozen(x) for x in arguments])


def _frozen(x: Any) -> Any:
    if type(x) is slice:
        if {type(x.start), type(x.stop), type(x.step)} <= _IMMUTABLE:
            return x
        return slice(_frozen(x.start), _frozen(x.stop), _frozen(x.step))
    if isinstance(x, (list, tuple)):
        return frozen(x)
    owner = find_adapter(x)
    if owner is None or isinstance(x, np.generic) or owner.exchange.sharing == "immutable":
        return x
    return x if owner.tracing.is_traced(x) else owner.exchange.copy(x)
