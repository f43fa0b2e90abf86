"""The arguments of one call of a compiled function, sorted by what a graph does with them.

The arguments are flattened into leaves, each of which is known by its place among them. A tensor
is an input of the graph. A Python number may be one, through a stand-in. An object is told apart by
what it holds. Any other leaf is a constant, and so a part of the call's key.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Sequence
from typing import Any

import numpy as np

from crosstensor._base import dtypes
from crosstensor._base.dtypes import INEXACT
from crosstensor._base.errors import UnsupportedError, a_type
from crosstensor._base.typing import Tensor
from crosstensor._calls.numbers import number_kind
from crosstensor._functions import asarray
from crosstensor._runtime.owners import adapter_of, find_adapter
from crosstensor._runtime.registry import adapter_named
from crosstensor._runtime.scope import SETTINGS, enclosing, inside, with_adopted
from crosstensor._runtime.selection import get_backend
from crosstensor._runtime.stand_ins import StandIn
from crosstensor._transforms.arguments import argument_name, read_variables
from crosstensor._transforms.compilation.snapshots import (
    Closure,
    Snapshot,
    is_hashable,
    is_plain_object,
)
from crosstensor._transforms.compilation.statics import Statics
from crosstensor._transforms.sites import Site
from crosstensor._transforms.writes import shared_places
from crosstensor._trees.trees import flatten
from crosstensor.capabilities._transforms import UntraceableError


class CompiledCall:
    """One call of a compiled function.

    Attributes:
        compiler: The backend that compiles.
        crosses: Whether that is another than the backend of the tensors.
        leaves: The leaves of `(args, kwargs)`, with the NumPy arrays among them adopted.
        tensors: The places of the tensors that are inputs.
        adopted: The places of those that came as NumPy arrays.
        unrounded: The places of the NumPy arrays that adoption would round to a half. They stay as
            they are, until they meet a tensor.
        numbers: The places of the Python numbers that may be inputs.
        objects: The places of the objects that are told apart by what they hold.
        twins: If a tensor is given twice, for each of `tensors` the index of its first occurrence.
        shared: The Arrays that share elements, to which the function must not write.
    """

    def __init__(
        self, statics: Statics, args: tuple[Any, ...], kwargs: dict[str, Any], backend: str | None
    ) -> None:
        self.arguments = (args, kwargs)
        given, self.tree = flatten(read_variables((args, kwargs)))
        self.shared = shared_places(args, kwargs) if self.tree.has_wrappers() else ()
        self.site = Site("jit", given)
        self.compiler = self.site.adapter if backend is None else adapter_named(backend)
        self.crosses = self.compiler is not self.site.adapter
        if self.crosses and not self.compiler.transforms.traces:
            raise UnsupportedError(
                f"{backend} has no compiler for another backend's tensors; name one that has, such "
                'as backend="jax", or move the tensors with xt.to'
            )
        self.leaves = self.site.adopt_arrays(given)
        self.tensors: list[int] = []
        self.adopted: list[int] = []
        self.unrounded: list[int] = []
        self.numbers: list[int] = []
        self.objects: list[int] = []
        self._has_stand_ins = False
        self._shapes: list[object] = []

        # For each leaf, all that a graph may assume of it.
        self._assumptions: list[object] = []
        static_places = statics.places(self.tree)
        for place, x in enumerate(given):
            if place in static_places:
                self._assumptions.append(self._sort_static(place, x))
            else:
                self._assumptions.append(self._sort(place, x))
        if self.numbers:
            self._choose_input_numbers(given)
        self.twins = self._first_occurrences()

    # Each of the next four methods enters a leaf in its list, and returns what a graph may assume.

    def _sort(self, place: int, given: Any) -> object:
        x = self.leaves[place]
        if x is not given:
            if _is_rounded_to_half(given, x):
                self.leaves[place] = given
                self.unrounded.append(place)
                return np.ndarray, given.shape, given.dtype
            if not isinstance(given, np.generic):
                self.adopted.append(place)
        if _plain_kind(x) is not None:
            self.numbers.append(place)
            return _exactly(x)
        if self.site.owns(x):
            return self._sort_tensor(place, x)
        return self._sort_other(place, x)

    def _sort_static(self, place: int, given: Any) -> object:
        if find_adapter(given) is not None and not isinstance(given, np.generic):
            problem = "a tensor in a static argument; pass Python values, or do not mark it"
            raise self._refusal(place, problem)
        self.leaves[place] = given
        if _plain_kind(given) is not None:
            return _exactly(given)
        return self._sort_other(place, given)

    def _sort_tensor(self, place: int, x: Tensor) -> object:
        adapter = self.site.adapter
        if not adapter.transforms.is_input(x):
            return type(x), id(x)  # The graph keeps it, and so its id, alive.
        self.tensors.append(place)
        self._shapes.append(adapter.static_shape(x))
        sparse_class = type(x) if adapter.is_sparse(x) else None
        device = adapter.device(x) if self.crosses else None
        return adapter.dtype(x).name, sparse_class, device

    def _sort_other(self, place: int, x: Any) -> object:
        if isinstance(x, StandIn):  # An outer `jit` is tracing this call.
            self._has_stand_ins = True
            return None
        if not is_hashable(x):
            problem = f"{a_type(x)}, which is not hashable; pass a tuple or a frozen object"
            raise self._refusal(place, problem)
        # A compiler that interprets Python guards on each attribute that it reads.
        if self.compiler.transforms.traces and is_plain_object(x):
            self.objects.append(place)
            return type(x)
        return type(x), x

    def _refusal(self, place: int, problem: str) -> TypeError:
        name = argument_name(self.tree, place)
        return TypeError(f"jit cannot compile for {name}, as it is {problem}")

    def _choose_input_numbers(self, given: Sequence[Any]) -> None:
        """Keep in `numbers` those that can be inputs, of which a graph assumes only the kind."""
        kinds = self._input_kinds()
        self.numbers = [place for place in self.numbers if _plain_kind(given[place]) in kinds]
        for place in self.numbers:
            self._assumptions[place] = _plain_kind(given[place])

    def _input_kinds(self) -> Collection[str]:
        """Return the kinds of number that can be inputs without changing a result's dtype."""
        if self.compiler.transforms.weak_numbers:
            return "int", "float", "complex"
        if self.compiler.transforms.takes_any_number:
            return "int", "float"
        floats = {dtype for dtype in self.site.dtypes() if dtype.kind in INEXACT}
        if len(floats) > 1 or any(dtype.bits < 32 for dtype in floats):
            return ()
        return ("float",)

    def _first_occurrences(self) -> tuple[int, ...]:
        ids = [id(self.leaves[place]) for place in self.tensors]
        if len(set(ids)) == len(ids):
            return ()
        firsts: dict[int, int] = {}
        return tuple([firsts.setdefault(each, index) for index, each in enumerate(ids)])

    def may_compile(self) -> bool:
        """Tell whether a compiled function could run here, and lose nothing."""
        transforms = self.compiler.transforms
        allowed = ("vjp",) if self.crosses else transforms.compiles_inside
        if self._has_stand_ins or any([name not in ("loop", *allowed) for name in enclosing()]):
            return False
        if self.crosses:
            return not self.site.adapter.tracing.is_compiling() and transforms.can_compile([])
        return transforms.can_compile(self.site.tensors)

    def obstacle(self) -> Exception | None:
        """Say why the call may not compile, unless it has no compiler or joins a larger graph."""
        if not self.compiler.transforms.traces or "jit" in enclosing():
            return None
        if self.site.adapter.transforms.stages_loops():
            return None
        if {"vjp", "vmap"} & {*enclosing()}:
            return UntraceableError("it is called inside a gradient or vmap; put xt.jit outermost")
        return UntraceableError("the compiler cannot take these tensors in this mode or release")

    def key(self, *, tells_lengths: bool = True) -> Hashable:
        """Return what two calls have in common if they differ only in inputs and in objects."""
        adapter = self.site.adapter
        settings = [read() for read in SETTINGS]
        return (
            adapter,
            get_backend(),
            adapter.inventory.default_float(),
            self.tree.signature(),
            self.twins,
            self.shared,
            tuple(self.adopted),
            tuple(self._shapes) if tells_lengths else None,
            self.crosses and self._is_recorded(),
            *settings,
            *self._assumptions,
        )

    def _is_recorded(self) -> bool:
        adapter = self.site.adapter
        dense = [x for x in self.site.tensors if not adapter.is_sparse(x)]
        return adapter.transforms.is_recording(adapter.transforms.floating(dense))

    def snapshot(self, fun: object, logs: Sequence[object], earlier: Snapshot | None) -> Snapshot:
        """Take one of the objects among the arguments, and of those that belong to the function."""
        transforms = self.compiler.transforms
        roots = self.values(self.objects)
        owner = getattr(fun, "__self__", fun)  # A method's `self`, or a callable object.
        if is_plain_object(owner):
            roots.append(owner)
        roots = [x for x in roots if not isinstance(x, transforms.opaque_classes)]
        closure = None
        if transforms.follows_closures:
            closure = Closure([fun, *[x for x in self.leaves if callable(x)]], logs)
        return Snapshot(roots, self.compiler, earlier, closure)

    def inputs(self) -> list[Tensor]:
        """Return the tensors that a graph takes, and then the unrounded arrays as tensors."""
        inputs = self.values(self.tensors)
        for array in self.values(self.unrounded):
            dtype = self.site.adapter.inventory.nearest(dtypes.of_numpy(array.dtype))
            inputs.append(asarray(array, dtype=dtype, like=self.site.tensors[0]))
        return inputs

    def is_whole_argument(self, place: int) -> bool:
        """Tell whether a leaf is an argument itself, and no part of a nest."""
        paths = [path for path, _ in self.tree.paths()]
        return len(paths[place]) == 2  # One key chooses `args` or `kwargs`, and one the argument.

    def values(self, places: Sequence[int]) -> list[Any]:
        return [self.leaves[place] for place in places]

    def run(self, function: Callable[..., Any]) -> Any:
        """Call a function with these arguments."""
        return call_inside_jit(function, self.tree.rebuild(self.leaves), self.values(self.adopted))


def call_inside_jit(function: Callable[..., Any], arguments: Any, adopted: Sequence[Tensor]) -> Any:
    """Call a function with a pair of `args` and `kwargs`, in which some tensors were adopted."""
    args, kwargs = arguments
    return with_adopted(adopted, lambda: inside("jit", function, *args, **kwargs))


def _plain_kind(x: object) -> str | None:
    """Return the kind of a plain number. An enum's member or a run-time length is none."""
    is_plain = type(x) in (bool, int, float, complex) or isinstance(x, np.generic)
    return number_kind(x) if is_plain else None


def _exactly(number: object) -> tuple[type, str]:
    """Return a key for a number. As it is, 0.0 equals -0.0, and NaN not even itself."""
    return type(number), repr(number)


def _is_rounded_to_half(given: object, adopted: object) -> bool:
    if type(given) is not np.ndarray or given.dtype.kind != "f" or given.itemsize == 2:
        return False
    return adapter_of(adopted).dtype(adopted).bits == 16
