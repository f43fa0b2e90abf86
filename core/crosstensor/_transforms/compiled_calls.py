"""The arguments of one call of a compiled function, and which calls can share a graph."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Sequence
from typing import Any

import numpy as np

from crosstensor._base import dtypes
from crosstensor._base.dtypes import INEXACT
from crosstensor._base.errors import a_type
from crosstensor._base.typing import Tensor
from crosstensor._calls.numbers import number_kind
from crosstensor._functions import asarray
from crosstensor._runtime.owners import adapter_of, find_adapter
from crosstensor._runtime.scope import SETTINGS, enclosing, inside, with_adopted
from crosstensor._runtime.selection import get_backend
from crosstensor._runtime.stand_ins import StandIn
from crosstensor._transforms.arguments import Site, argument_name, with_values
from crosstensor._transforms.snapshots import Snapshot, is_hashable, is_plain_object
from crosstensor._transforms.statics import Statics
from crosstensor._transforms.writes import shared_places
from crosstensor._trees.trees import flatten


class CompiledCall:
    """The leaves of a call's arguments, sorted by what a graph does with them.

    Attributes:
        tensors: The places of the tensors that are inputs.
        wide: Those of the NumPy arrays that must not be adopted before they meet a tensor.
        guests: Those of the tensors that came as NumPy arrays.
        numbers: Those of the Python numbers that may be inputs.
        objects: Those of the objects that are told apart by what they hold.
        shared: The Arrays that share elements, to which the function must not write.
    """

    def __init__(self, statics: Statics, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        leaves, self.tree = flatten(with_values((args, kwargs)))
        self.shared = shared_places(args, kwargs) if self.tree.has_wrappers() else ()
        self.site = Site("jit", leaves)
        self.leaves = self.site.adopt_arrays(leaves)
        self.tensors: list[int] = []
        self.wide: list[int] = []
        self.guests: list[int] = []
        self.numbers: list[int] = []
        self.objects: list[int] = []
        self._has_stand_ins = False
        self._described: list[object] = []
        static = statics.places(self.tree)
        for place, x in enumerate(leaves):
            self._described.append(self._sorted(place, x, is_static=place in static))
        kinds = self._variable_kinds() if self.numbers else ()
        self.numbers = [place for place in self.numbers if _kind(leaves[place]) in kinds]
        self.firsts = self._first_occurrences()
        for place in self.numbers:
            self._described[place] = _kind(leaves[place])

    def _sorted(self, place: int, given: Any, *, is_static: bool) -> object:
        """Put a leaf in its list, and return all that a graph may assume of it."""
        adapter = self.site.adapter
        x = self.leaves[place]
        if find_adapter(given) is not None and not isinstance(given, np.generic):
            if is_static:
                problem = "a tensor in a static argument; pass Python values, or do not mark it"
                raise self._refusal(place, problem)
            if x is not given and _is_cut_to_half(given, x):
                self.leaves[place] = given
                self.wide.append(place)
                return np.ndarray, given.shape, given.dtype
            if x is not given:
                self.guests.append(place)
        elif is_static:
            x = self.leaves[place] = given
        if isinstance(x, StandIn):
            self._has_stand_ins = True
            return None
        if _kind(x) is not None:
            if not is_static:
                self.numbers.append(place)
            return type(x), repr(x)  # 0.0 equals -0.0, and NaN not even itself.
        if self.site.owns(x) and not is_static:
            if not adapter.transforms.is_input(x):
                return type(x), id(x)  # The program keeps it, and so its id, alive.
            self.tensors.append(place)
            shape = adapter.static_shape(x) if adapter.transforms.traces else None
            return shape, adapter.dtype(x).name, adapter.is_sparse(x) and type(x)
        if not is_hashable(x):
            problem = f"{a_type(x)}, which is not hashable; pass a tuple or a frozen object"
            raise self._refusal(place, problem)
        # A compiler that interprets Python guards on each attribute that it reads.
        if adapter.transforms.traces and is_plain_object(x):
            self.objects.append(place)
            return type(x)
        return type(x), x

    def _first_occurrences(self) -> tuple[int, ...]:
        """If a tensor is given twice, say for each of `tensors` which is the first that it is."""
        ids = [id(self.leaves[place]) for place in self.tensors]
        if len(set(ids)) == len(ids):
            return ()
        firsts: dict[int, int] = {}
        return tuple([firsts.setdefault(each, i) for i, each in enumerate(ids)])

    def _refusal(self, place: int, problem: str) -> TypeError:
        name = argument_name(self.tree, place)
        return TypeError(f"jit cannot compile for {name}, as it is {problem}")

    def _variable_kinds(self) -> Collection[str]:
        """Return the kinds of number that can be inputs without changing a result's dtype."""
        if self.site.adapter.transforms.weak_numbers:
            return "int", "float", "complex"
        floats = {dtype for dtype in self.site.dtypes() if dtype.kind in INEXACT}
        return ("float",) if len(floats) <= 1 and all(d.bits >= 32 for d in floats) else ()

    def may_compile(self) -> bool:
        """Tell whether a compiled function could run here, and lose nothing."""
        transforms = self.site.adapter.transforms
        is_carried = {*enclosing()} <= {*transforms.compiles_inside, "loop"}
        return is_carried and not self._has_stand_ins and transforms.can_compile(self.site.tensors)

    def key(self) -> Hashable:
        """Return what two calls have in common if they differ only in inputs and in objects."""
        adapter = self.site.adapter
        settings = [adapter.inventory.default_float(), *[read() for read in SETTINGS]]
        return (
            adapter,
            get_backend(),
            self.tree.signature(),
            self.firsts,
            self.shared,
            tuple(self.guests),
            *settings,
            *self._described,
        )

    def snapshot(self, owner: object, earlier: Snapshot | None) -> Snapshot:
        """Take one of the objects among the arguments, and of the one whose method is compiled."""
        roots = [self.leaves[place] for place in self.objects]
        opaque = self.site.adapter.transforms.opaque_classes
        if is_plain_object(owner):
            roots.append(owner)
        return Snapshot([x for x in roots if not isinstance(x, opaque)], opaque, earlier)

    def inputs(self) -> list[Tensor]:
        """Return the tensors that a graph takes, and then the wide arrays as tensors."""
        inputs = [self.leaves[place] for place in self.tensors]
        for place in self.wide:
            array = self.leaves[place]
            dtype = self.site.adapter.inventory.nearest(dtypes.of_numpy(array.dtype))
            inputs.append(asarray(array, dtype=dtype, like=self.site.tensors[0]))
        return inputs

    def is_whole_argument(self, place: int) -> bool:
        """Tell whether a leaf is an argument itself, and no part of a nest."""
        arguments = [tree for group in self.tree.branches for tree in group.branches]
        return [tree.is_leaf for tree in arguments for _ in range(tree.size())][place]

    def values(self, places: Sequence[int]) -> list[Any]:
        return [self.leaves[place] for place in places]

    def run(self, function: Callable[..., Any]) -> Any:
        """Call a function with these arguments."""
        return called(function, self.tree.rebuild(self.leaves), self.values(self.guests))


def called(function: Callable[..., Any], arguments: Any, guests: Sequence[Tensor]) -> Any:
    """Call a function on behalf of `jit`, with a pair of `args` and `kwargs`."""
    args, kwargs = arguments
    return with_adopted(guests, lambda: inside("jit", function, *args, **kwargs))


def _kind(x: object) -> str | None:
    """Return the kind of a plain number. An enum's member or a run-time length is none."""
    is_plain = type(x) in (bool, int, float, complex) or isinstance(x, np.generic)
    return number_kind(x) if is_plain else None


def _is_cut_to_half(given: object, adopted: object) -> bool:
    if type(given) is not np.ndarray or given.dtype.kind != "f" or given.itemsize == 2:
        return False
    return adapter_of(adopted).dtype(adopted).bits == 16
