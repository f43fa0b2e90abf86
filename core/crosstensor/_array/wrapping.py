"""Putting the tensors of a nest into Arrays, and taking them out again."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from crosstensor._array.array import Array
from crosstensor._base.compilers import forbids_caches, is_interpreted
from crosstensor._base.dtypes import int64
from crosstensor._base.errors import UnsupportedError, a_type
from crosstensor._base.typing import Tensor
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.owners import find_adapter, known_owner, unwrapped
from crosstensor._runtime.reads import call_as_portable
from crosstensor._runtime.scope import came_as_numpy
from crosstensor._runtime.selection import use
from crosstensor._runtime.stamps import RUNNING
from crosstensor._transforms.arguments import named_after
from crosstensor._transforms.sites import Site
from crosstensor._transforms.writes import ArgumentCopy, Key, by_key, name_of, refuse_lost_writes
from crosstensor._trees.trees import flatten

_CONSTANTS = (int, float, bool, str, type(None))

ClassOf: TypeAlias = "Callable[[Any], type[Array]]"
"""From a tensor or an Array among the arguments to the class that the function gets for it."""


def wrap(nest: Any, /) -> Any:
    """Return a nest with an `Array` in place of each tensor. Nothing is copied.

    >>> xt.wrap({"w": np.ones(2), "name": "first"})["w"].sum()
    Array(2., backend='numpy', dtype=float64, device='cpu')
    """
    return _mapped(nest, _is_native, Array)


def unwrap(nest: Any, /) -> Any:
    """Return a nest with its tensor in place of each `Array`. Nothing is copied.

    >>> xt.unwrap([xt.wrap(np.ones(2)) * 2, "kept"])
    [array([2., 2.]), 'kept']
    """
    return nest._value() if isinstance(nest, Array) else _mapped(nest, _is_array, unwrapped)


def portable(fun: Callable[..., Any], /) -> Callable[..., Any]:
    """Let a function that is written for NumPy's arrays take the tensors of any backend.

    It gets an `Array` for each tensor, with that backend selected, and its result is unwrapped,
    unless it was given Arrays. A write changes no native tensor, so the function must return an
    argument that it writes to, unless that came as an Array.

    >>> @xt.portable
    ... def centered(x):
    ...     x -= x.mean(axis=0)
    ...     return x
    >>> centered(xt.to(np.array([1.0, 3.0]), "torch", "float32"))
    tensor([-1.,  1.])
    """
    return portable_as(_own_class, fun)


def _own_class(x: Any) -> type[Array]:
    return type(x) if isinstance(x, Array) else Array


def portable_as(class_of: ClassOf, fun: Callable[..., Any]) -> Callable[..., Any]:
    """Make a function portable that is written for a shim's subclasses of Array."""
    if not callable(fun):
        raise TypeError(f"portable takes a function, not {a_type(fun)}; put it above a def")

    def call(*args: Any, **kwargs: Any) -> Any:
        adapter = None if kwargs else _sole_owner(args)
        if adapter is not None:
            return _call_on_tensors(class_of, fun, adapter, args)
        arguments = _Arguments(class_of, by_key(args, kwargs))
        positional = [arguments.nests[i] for i in range(len(args))]
        named = {name: arguments.nests[name] for name in kwargs}
        with use(arguments.site.adapter.name):
            result = call_as_portable(fun, positional, named)
        arguments.check_writes(fun, result)
        return wrap(result) if arguments.callers_own else unwrap(result)

    if not is_interpreted() and inspect.isfunction(fun):
        vars(call)["__signature__"] = inspect.signature(fun)  # Paddle's `to_static` reads this.
    return named_after(fun, call)


def _sole_owner(args: Sequence[Any]) -> Adapter | None:
    """Return the backend of an eager call that has only constants and distinct tensors of one."""
    if RUNNING or is_interpreted():
        return None
    found = None
    seen = []
    for x in args:
        if type(x) in _CONSTANTS:
            continue
        owner = known_owner(id(type(x)))
        if owner is None or (found is not None and owner is not found):
            return None
        if id(x) in seen or isinstance(x, np.generic) or owner.dtype(x).kind == "other":
            return None
        found = owner
        seen.append(id(x))
    return found


def _call_on_tensors(
    class_of: ClassOf, fun: Callable[..., Any], adapter: Adapter, args: Sequence[Any]
) -> Any:
    """Make a call that has no nest to take apart. Only after a write is there more to check."""
    arrays = [x if type(x) in _CONSTANTS else class_of(x)(x) for x in args]
    with use(adapter.name):
        result = call_as_portable(fun, arrays, {})
    for x, given in zip(arrays, args):  # noqa: B905 (the keyword would double the time)
        if x is not given and x._tensor is not given:
            copies = [
                ArgumentCopy.of_leaf(i, *pair)
                for i, pair in enumerate(zip(arrays, args, strict=True))
            ]
            objected = [x for x in arrays if isinstance(x, Array) and x._objection_count]
            _refuse_objected_writes(fun, objected, copies)
            refuse_lost_writes("portable", fun, copies, result)
            break
    return unwrap(result)


def _refuse_objected_writes(
    fun: Callable[..., Any], arrays: Sequence[Array], arguments: Sequence[ArgumentCopy]
) -> None:
    """Raise if one of some Arrays, to writes to which a shim has objected, has been written to."""
    for x in arrays:
        for argument in arguments:
            for place in argument.written():
                if argument.leaves[place] is x:
                    name = argument.name(fun, place)
                    raise UnsupportedError(
                        f"{name_of(fun)} wrote to an argument, {name}, {x._root._objection}"
                    )


class _Arguments:
    """The arguments of one call of a portable function, with an Array for each tensor."""

    def __init__(self, class_of: ClassOf, given: dict[Key, Any]) -> None:
        leaves, tree = _flatten(list(given.values()))
        places = [i for i, x in enumerate(leaves) if _is_array(x) or _is_native(x)]
        self.site = Site("portable", [unwrapped(leaves[i]) for i in places])
        self._lacks_int64 = not self.site.adapter.inventory.holds(int64)

        new = list(leaves)
        for i in places:
            new[i] = self._wrapped(class_of(leaves[i]), leaves[i])
        self.callers_own = [new[i] for i in places if _is_array(leaves[i])]
        """The Arrays through which a write reaches the caller."""
        self._objection_counts = [(new[i], new[i]._root._objection_count) for i in places]

        # An argument in which nothing changes is not rebuilt, so it stays the caller's own.
        replaced = {i for i in places if new[i] is not leaves[i]}
        arrays = set(places)
        self.nests = dict(given)
        self._rebuilt: list[ArgumentCopy] = []
        self._passed_on: list[ArgumentCopy] = []
        for key, branch, rebuilt in zip(given, tree.branches, tree.rebuild(new), strict=True):
            used = {i for _, i in branch.paths()}
            if used & replaced:
                self.nests[key] = rebuilt
                self._rebuilt.append(ArgumentCopy(key, rebuilt))
            elif used & arrays:
                self._passed_on.append(ArgumentCopy(key, given[key]))

    def _wrapped(self, cls: type[Array], x: Any) -> Array:
        if _is_array(x):
            return x if type(x) is cls else cls(x)
        tensor: Tensor = unwrapped(x)
        adopted = self.site.adopt(tensor)
        if adopted is not tensor:
            return cls(tensor)._converted(adopted)
        array = cls(tensor)
        if self._lacks_int64 and came_as_numpy(tensor):  # `jit` may have narrowed its integers.
            array._mark_as_wide()
        return array

    def check_writes(self, fun: Callable[..., Any], result: Any) -> None:
        """Raise for a write that is lost, or to which a shim has objected during the call."""
        objected = [x for x, count in self._objection_counts if x._root._objection_count != count]
        _refuse_objected_writes(fun, objected, [*self._rebuilt, *self._passed_on])
        refuse_lost_writes("portable", fun, self._rebuilt, result, self.callers_own)


def _flatten(nest: Any) -> tuple[list[Any], Any]:
    """Take a nest apart, with one leaf for an object however often it occurs."""
    return flatten(nest, keep_ties=not forbids_caches(), keep_wrappers=True)


def _mapped(nest: Any, is_taken: Callable[[Any], bool], change: Callable[[Any], Any]) -> Any:
    """Change some leaves. A nest without any is not rebuilt."""
    leaves, tree = _flatten(nest)
    places = [i for i, x in enumerate(leaves) if is_taken(x)]
    for i in places:
        leaves[i] = change(leaves[i])
    return tree.rebuild(leaves) if places else nest


def _is_array(x: object) -> bool:
    return isinstance(x, Array)


def _is_native(x: Any) -> bool:
    """Tell whether `x` is a tensor to wrap. NumPy's scalars, and arrays of strings, are not."""
    if isinstance(x, (Array, np.generic)):
        return False
    x = unwrapped(x)
    owner = find_adapter(x)
    return owner is not None and (forbids_caches() or owner.dtype(x).kind != "other")
