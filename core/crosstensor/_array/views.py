"""How a write passes between a view and its root, though they share no memory.

A view records the calls that lead to it from its root. For `a.T[0]` these are `permute_dims` and
then `getitem`. To read the view after the root has changed, the calls are made again. To write to
it, they are undone from the last to the first: `set_at` puts the new row into `a.T`, and the
opposite permutation turns that into the new `a`.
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
from crosstensor._base.typing import Dims, Tensor
from crosstensor._functions.constants import shape
from crosstensor._runtime.owners import find_adapter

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

_IMMUTABLE = {int, bool, str, type(None), type(...)}


class ViewCall:
    """The call that made a view: `function(source, *arguments)`.

    Args:
        root: The Array at the start of the calls, which is no view.
        parent: The call that made the source, or None if the source is the root.
        name: The kind of call, which tells how to undo it.
        function: Makes the call on a tensor.
        arguments: Those after the source.
        part: Which of several results the view is, as of `split`, or None if there is one.
        dims: The shape of the view.
    """

    layout: Layout | None = None
    """Where NumPy would have the view's elements, once that has been asked and is known."""

    def __init__(
        self,
        root: Any,
        parent: ViewCall | None,
        name: str,
        function: Callable[..., Any],
        arguments: Sequence[Any],
        part: int | None,
        dims: Dims | None,
    ) -> None:
        self.root = root
        self.parent = parent
        self.name = name
        self.function = function
        self.arguments = [x if type(x) in _IMMUTABLE else _frozen(x) for x in arguments]
        self.part = part
        self.dims = dims

    def read(self, root_tensor: Tensor) -> Tensor:
        """Return the view's tensor, given the root's."""
        x = root_tensor
        for call in self.calls():
            x = call.apply(x)
        return x

    def write(self, root_tensor: Tensor, new: Tensor) -> Tensor:
        """Return the root's new tensor, given its old one and the view's new one."""
        calls = self.calls()
        sources = [root_tensor]
        for call in calls[:-1]:
            sources.append(call.apply(sources[-1]))
        for call, source in zip(calls[::-1], sources[::-1], strict=True):
            new = call.undo(source, new)
        return new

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
            return xt.set_at(source, tuple(arguments), new)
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


def _line(x: Tensor) -> Tensor:
    return xt.reshape(x, (-1,))


def _frozen(x: Any) -> Any:
    """Return an argument in a form that the caller cannot change before the call is repeated."""
    if type(x) is slice:
        if {type(x.start), type(x.stop), type(x.step)} <= _IMMUTABLE:
            return x
        return slice(_frozen(x.start), _frozen(x.stop), _frozen(x.step))
    if isinstance(x, (list, tuple)):
        return tuple([each if type(each) is int else _frozen(each) for each in x])
    owner = find_adapter(x)
    if owner is None or isinstance(x, np.generic) or owner.exchange.sharing == "immutable":
        return x
    return x if owner.tracing.is_traced(x) else owner.exchange.copy(x)
