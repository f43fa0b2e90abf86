"""Compiling a function with whichever compiler its arguments' framework has."""

from __future__ import annotations  # torch.compile fails on those of inner functions.

import inspect
from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from typing import Any, ParamSpec, TypeVar

import numpy as np

from crosstensor._compilers import under_dynamo
from crosstensor._dispatch import find_adapter
from crosstensor._dtypes import INEXACT
from crosstensor._errors import a_type, suggestion
from crosstensor._functions.numbers import number_kind
from crosstensor._transforms.arguments import (
    Site,
    adopted,
    check_callable,
    named_after,
    positions,
    read_numbers,
)
from crosstensor._transforms.scope import enclosing, inside
from crosstensor._transforms.trees import Tree, flatten, replaced
from crosstensor.capabilities._transforms import Tensors, UntraceableError

_P = ParamSpec("_P")
_ResultT = TypeVar("_ResultT")

_MAX_PROGRAMS = 128
"""How many compiled forms of one function are kept. The least recently used one goes first."""


def jit(
    fun: Callable[_P, _ResultT],
    /,
    *,
    static_argnums: int | Sequence[int] = (),
    static_argnames: str | Sequence[str] = (),
) -> Callable[_P, _ResultT]:
    """Compile a pure function, on the backend of each call's tensors.

    It is compiled anew for each structure, shape and dtype of its arguments, and for each value of
    a static argument. Where a framework has no compiler, the function runs as it is.

    >>> total = xt.jit(lambda x, axis: xt.sum(x, axis=axis), static_argnames="axis")
    >>> total(np.ones((2, 3)), 1)
    array([3., 3.])
    """
    check_callable("jit", fun)
    statics = _Statics(fun, static_argnums, static_argnames)

    @lru_cache(_MAX_PROGRAMS)
    def slot(key: Hashable) -> list[Any]:
        return []

    def cached(key: Hashable, make: Callable[[], Any]) -> Any:
        held = slot(key)
        if not held:
            held.append(make())
        return held[0]

    def compiled(*args: _P.args, **kwargs: _P.kwargs) -> _ResultT:
        if under_dynamo():
            return fun(*args, **kwargs)
        return _Call(fun, cached, statics, args, kwargs).run()

    return named_after(fun, compiled)


class _Statics:
    """The static arguments, each known by position and by name if the signature allows."""

    def __init__(
        self, fun: Callable[..., Any], numbers: int | Sequence[int], names: str | Sequence[str]
    ) -> None:
        self.numbers = set(read_numbers("static_argnums", numbers))
        self.names = set(names) if isinstance(names, (tuple, list, set)) else {names}
        if not all(isinstance(name, str) for name in self.names):
            raise TypeError(f"static_argnames cannot be {names!r}; give a name or a tuple of names")
        if self.numbers or self.names:
            try:
                parameters = inspect.signature(fun).parameters
            except ValueError:  # A built-in that does not tell.
                return
            self._complete(list(parameters.values()))

    def _complete(self, parameters: list[inspect.Parameter]) -> None:
        kinds, known = {p.kind for p in parameters}, [p.name for p in parameters]
        ordered = [p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]
        if inspect.Parameter.VAR_POSITIONAL not in kinds:
            self.numbers = set(positions("static_argnums", list(self.numbers), len(ordered)))
        for name in self.names:
            if name not in known and inspect.Parameter.VAR_KEYWORD not in kinds:
                raise ValueError(
                    f"static_argnames has {name!r}{suggestion(str(name), known)}, which is no "
                    f"parameter of the function; use one of: {', '.join(known)}"
                )
        for number, name in enumerate(ordered):
            if number in self.numbers or name in self.names:
                self.numbers.add(number)
                self.names.add(name)

    def flags(self, tree: Tree, count: int, keywords: Sequence[str]) -> list[bool]:
        """Tell for each leaf of `(args, kwargs)` whether it is static."""
        by_position = [i in self.numbers or i - count in self.numbers for i in range(count)]
        return tree.spread((by_position, {k: k in self.names for k in keywords}), "static")


class _Call:
    """One call of a compiled function, with its arguments taken apart."""

    def __init__(
        self,
        fun: Callable[..., Any],
        cached: Callable[[Hashable, Callable[[], Any]], Any],
        statics: _Statics,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
    ) -> None:
        self.fun, self.cached = fun, cached
        leaves, self.tree = flatten((args, kwargs))
        self.is_static = [False] * len(leaves)
        if statics.numbers or statics.names:
            self.is_static = statics.flags(self.tree, len(args), list(kwargs))
        self._check(leaves)
        self.site = Site("jit", leaves)
        self.leaves = leaves
        if self.site.has_guests:
            pairs = zip(self.is_static, leaves, adopted(self.site, leaves), strict=True)
            self.leaves = [old if is_static else new for is_static, old, new in pairs]

    def run(self) -> Any:
        adapter, around = self.site.adapter, enclosing()
        transforms = adapter.transforms
        is_free = all(name in transforms.compiles_inside for name in around)
        if not (is_free and transforms.can_compile(self.site.tensors)):
            return self._run(self.fun)
        if not transforms.traces:
            return self._run(self.cached(adapter, lambda: transforms.compile(self.fun)))
        tensors = [i for i in self.site.own(self.leaves) if transforms.is_input(self.leaves[i])]
        numbers = self._variable_numbers()
        for places in [tensors + numbers, tensors] if numbers else [tensors]:
            program = self.cached(self._key(places), lambda: _Program(self, places))  # noqa: B023
            if program.is_hopeless:
                continue
            try:
                return program([self._input(i) for i in places])
            except UntraceableError:
                program.is_hopeless = True
            except Exception:
                # The function may need the value of a number, which it has on eager backends.
                if program.is_traced or places is tensors:
                    raise
                program.is_hopeless = True
        return self._run(self.fun)

    def _run(self, function: Callable[..., Any]) -> Any:
        args, kwargs = self.tree.rebuild(self.leaves)
        return inside("jit", function, *args, **kwargs)

    def _check(self, leaves: Sequence[Any]) -> None:
        for i, x in enumerate(leaves):
            if find_adapter(x) is None:
                if isinstance(x, Hashable):
                    continue
                problem = f"{a_type(x)}, which is not hashable; pass a tuple or a frozen object"
            elif self.is_static[i] and not isinstance(x, np.generic):
                problem = "a tensor in a static argument; pass Python values, or do not mark it"
            else:
                continue
            places = self.tree.branches[0].places("args") + self.tree.branches[1].places("kwargs")
            raise TypeError(f"jit cannot compile for {places[i]}, as it is {problem}")

    def _variable_numbers(self) -> list[int]:
        """Find the Python numbers that can become inputs without changing a result's dtype."""
        if self.site.adapter.transforms.weak_numbers:
            kinds = {"int", "float", "complex"}
        else:
            floats = {dtype for dtype in self.site.dtypes() if dtype.kind in INEXACT}
            kinds = {"float"} if [d.bits >= 32 for d in floats] in ([], [True]) else set()
        return [
            i
            for i, x in enumerate(self.leaves)
            if not self.is_static[i] and type(x) is not bool and _kind(x) in kinds
        ]

    def _input(self, place: int) -> Any:
        x = self.leaves[place]
        if _kind(x) is None:
            return x
        x = float(x) if _kind(x) == "float" else x
        return x if self.site.adapter.transforms.weak_numbers else self.site.adopt(x)

    def _key(self, places: Sequence[int]) -> Hashable:
        adapter, inputs = self.site.adapter, set(places)
        parts: list[Hashable] = [adapter, self.tree.signature()]
        for i, x in enumerate(self.leaves):
            kind = _kind(x)
            if kind is not None:  # 0.0 equals -0.0, and NaN not even itself.
                parts.append(kind if i in inputs else (type(x), repr(x)))
            elif i in inputs:
                layout = type(x) if adapter.is_sparse(x) else None
                parts.append((adapter.static_shape(x), adapter.dtype(x).name, layout))
            else:  # The program keeps a tensor that is built into it, and so its id, alive.
                parts.append((type(x), id(x) if find_adapter(x) is adapter else x))
        return tuple(parts)


class _Program:
    """A function traced for one structure of arguments, whose inputs are some of the leaves."""

    def __init__(self, call: _Call, places: Sequence[int]) -> None:
        self.is_traced = self.is_hopeless = False
        self._fun, self._tree, self._places = call.fun, call.tree, places
        self._constants = replaced(call.leaves, places, [None] * len(places))
        self._adapter = call.site.adapter
        self._native = self._adapter.transforms.compile(self._flat)

    def __call__(self, inputs: Tensors) -> Any:
        outputs = self._native(inputs)
        self.is_traced = True
        return self._output_tree.rebuild(replaced(self._rest, self._found, outputs))

    def _flat(self, inputs: Tensors) -> Tensors:
        args, kwargs = self._tree.rebuild(replaced(self._constants, self._places, inputs))
        results, self._output_tree = flatten(inside("jit", self._fun, *args, **kwargs))
        self._found = [i for i, x in enumerate(results) if find_adapter(x) is self._adapter]
        self._rest = replaced(results, self._found, [None] * len(self._found))
        return [results[i] for i in self._found]


def _kind(x: object) -> str | None:
    """Return the kind of a plain number. An enum's member or a run-time length is none."""
    return (
        number_kind(x)
        if type(x) in (bool, int, float, complex) or isinstance(x, np.generic)
        else None
    )
