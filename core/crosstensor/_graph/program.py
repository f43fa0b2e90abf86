"""The interpreter: it splits a graph into what the shapes alone decide, and the rest.

Constants are folded at once. What follows from them and from the inputs' shapes is worked out on
the host, in the first call with those shapes, and kept. Later calls run only the remaining steps.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import crosstensor as xt
from crosstensor._base.typing import HostArray
from crosstensor._graph.graph import KEY, Graph, Node
from crosstensor._graph.places import Place, is_host
from crosstensor._graph.tensors import dims, values_of

_MOST_SHAPES = 16
"""For how many shapes of input, and places, the host's results are kept."""

_NOTHING, _PLACE = 0, 1
"""The slots that hold None, for an input that is left out, and the call's `Place`."""

_HOLDERS = ("SequenceConstruct", "SequenceInsert", "SequenceErase", "SequenceAt")
"""The operators that hand on some of their tensors as they are."""

_lock = threading.Lock()


class _Known(IntEnum):
    """When a value is known."""

    AT_LOAD = 0
    WITH_SHAPES = 1
    AT_RUN = 2


@dataclass(frozen=True)
class _Value:
    slot: int
    known: _Known
    is_placed: bool = False
    """Whether it is surely on the call's backend. Otherwise it may be a NumPy array."""
    is_ragged: bool = False
    """Whether its shape may differ between calls whose inputs have the same shapes."""
    holds_constant: bool = False
    """Whether it is a sequence, or comes from one, that may hold a tensor which calls share."""


class _Step(NamedTuple):
    function: Callable[..., Any]
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    label: str
    frees: tuple[int, ...] = ()


class Program:
    """A graph that is ready to run.

    Args:
        graph: The graph.
        extra: The values that `run` takes after the graph's inputs.
        outer: The constants of the graphs around it.
        is_main: Whether the inputs are on the call's backend, and the outputs must be.
    """

    def __init__(
        self,
        graph: Graph,
        extra: Sequence[str],
        outer: Mapping[str, HostArray],
        *,
        is_main: bool = False,
    ) -> None:
        names = [*(port.name for port in graph.inputs), *extra]
        planner = _Planner(names, {**outer, **graph.constants}, is_main)
        for node in graph.nodes:
            planner.add(node)
        self._outputs = [planner.result(port.name, is_main) for port in graph.outputs]
        later = [step for step, known in planner.steps if known is _Known.AT_RUN]
        made = {slot for step in later for slot in step.outputs}
        read = {slot for step in later for slot in step.inputs} | {*self._outputs}
        self._kept = sorted(slot for slot in read - made if slot > _PLACE + len(names))
        every = [step for step, _ in planner.steps]
        self._first = _freeing(every, [*self._kept, *self._outputs])
        self._later = _freeing(later, self._outputs)
        read.update(slot for step in every for slot in step.inputs)
        self._start = [x if slot in read else None for slot, x in enumerate(planner.start)]
        self._starts: dict[str, list[Any]] = {}
        self.ports = graph.outputs
        self.keeps_condition = self._outputs[:1] == [_PLACE + 2] or (
            planner.start[self._outputs[0]] is not None and np.all(planner.start[self._outputs[0]])
        )
        """Whether, as the body of a loop, it never ends that loop."""

    def is_prepared(self, place: Place, key: str) -> bool:
        """Tell whether the host's results for inputs with this key are at hand."""
        return f"{place.name} {key}" in self._starts

    def run(self, place: Place, inputs: Sequence[Any], key: str | None = None) -> list[Any]:
        """Return the outputs. `key` must tell apart inputs of other shapes or dtypes."""
        key = f"{place.name} {signature(inputs) if key is None else key}"
        start = self._starts.get(key)
        values = list(self._start if start is None else start)
        values[_PLACE : _PLACE + 1 + len(inputs)] = [place, *inputs]
        _execute(self._first if start is None else self._later, values)
        if start is None and all(place.can_keep(values[slot]) for slot in self._kept):
            start = [None] * len(values)
            for slot in self._kept:
                start[slot] = values[slot]
            with _lock:
                self._starts[key] = start
                if len(self._starts) > _MOST_SHAPES:
                    del self._starts[next(iter(self._starts))]
        return [values[slot] for slot in self._outputs]


def signature(values: Iterable[Any]) -> str:
    """Spell the shapes and dtypes of tensors and sequences."""
    return " ".join([_described(x) for x in values])


def _described(x: Any) -> str:
    if isinstance(x, list):
        return f"[{signature(x)}]"
    return "-" if x is None else f"{xt.dtype(x).name}{dims(x)}"


def _execute(steps: Sequence[_Step], values: list[Any]) -> None:
    for function, inputs, outputs, label, frees in steps:
        try:
            result = function(*[values[slot] for slot in inputs])
        except Exception as error:
            raise _blamed(label, error) from error
        if type(result) is tuple:
            for i, slot in enumerate(outputs):
                values[slot] = result[i]
        else:
            values[outputs[0]] = result
        result = None
        for slot in frees:
            values[slot] = None


def _blamed(label: str, error: Exception) -> Exception:
    """Name the node in an error. A framework's own classes cannot be made from a message."""
    cls = type(error)
    is_plain = issubclass(cls, xt.Error) or cls.__module__ == "builtins"
    return (cls if is_plain else xt.Error)(f"{label}: {error}")


def _freeing(steps: Sequence[_Step], kept: Iterable[int]) -> list[_Step]:
    """Have each step let go of the values that no later one reads."""
    needed, result = {_NOTHING, _PLACE, *kept}, []
    for step in reversed(steps):
        last = tuple({*step.inputs, *step.outputs} - needed)
        needed.update(last)
        result.append(step._replace(frees=last))
    return result[::-1]


class _Planner:
    """Gives each value a slot, and each node its steps."""

    def __init__(self, inputs: Sequence[str], constants: Mapping[str, HostArray], placed: bool):
        self.start: list[Any] = [None, None]
        self.steps: list[tuple[_Step, _Known]] = []
        self._values = {"": _Value(_NOTHING, _Known.AT_LOAD)}
        self._derived: dict[tuple[str, int], _Value] = {}
        for name in inputs:
            self._values[name] = self._new(_Known.AT_RUN, is_placed=placed and name != KEY)
        for name, array in constants.items():
            if name not in self._values:
                self._values[name] = self._new(_Known.AT_LOAD)
                self.start[-1] = array

    def result(self, name: str, is_placed: bool) -> int:
        """Return the slot of an output."""
        value, label = self._values[name], f"output {name!r}"
        if not is_placed or (value.is_placed and not value.holds_constant):
            return value.slot
        # The caller may write to a result, so it must not be a constant that later calls use.
        result = self._new(_Known.AT_RUN)
        copy = _copied if value.holds_constant else _fresh
        self.steps.append((_Step(copy, (_PLACE, value.slot), (result.slot,), label), result.known))
        return result.slot

    def add(self, node: Node) -> None:
        if node.op_type == "Identity":
            self._values[node.outputs[0]] = self._values[node.inputs[0]]
            return
        operator, label = node.operator, str(node)
        attributes, captured = self._with_programs(node)
        function = partial(operator.function, **attributes) if attributes else operator.function
        inputs = [self._values[name] for name in (*node.inputs, *captured)]
        static = [x for i, x in enumerate(inputs) if i in operator.static]
        read = [x for i, x in enumerate(inputs) if i not in operator.described]
        tensors = [i for i in range(len(inputs)) if i not in operator.static | operator.described]
        is_ragged = any(x.is_ragged for x in inputs)
        known = max([x.known for x in read], default=_Known.AT_LOAD)
        if is_ragged or operator.nested:
            known = _Known.AT_RUN
        elif any(x.known > known for x in inputs):
            known = _Known.WITH_SHAPES
        is_placed = not operator.nested and any(inputs[i].is_placed for i in tensors)
        is_ragged = known is _Known.AT_RUN and (
            is_ragged or operator.dynamic or any(x.known is _Known.AT_RUN for x in static)
        )
        holds_constant = node.op_type in _HOLDERS and any(
            inputs[i].holds_constant or not inputs[i].is_placed for i in tensors
        )
        for i, x in enumerate(inputs):
            if x.slot != _NOTHING and i in operator.static:
                inputs[i] = self._listed(x, label)
            elif x.slot != _NOTHING and is_placed and i in tensors and not x.is_placed:
                inputs[i] = self._placed(x, label)
        slots = [x.slot for x in inputs]
        if operator.nested:
            slots.insert(0, _PLACE)
        elif known is _Known.AT_RUN and not is_placed and len(tensors) > 1:
            function, slots = partial(_together, function, tensors), [_PLACE, *slots]
        outputs = self._emit(function, slots, len(node.outputs), label, known)
        for name, value in zip(node.outputs, outputs, strict=True):
            if name:
                self._values[name] = replace(
                    value, is_placed=is_placed, is_ragged=is_ragged, holds_constant=holds_constant
                )

    def _with_programs(self, node: Node) -> tuple[dict[str, Any], list[str]]:
        """Return the attributes with a program for each graph, and what those close over."""
        names = dict.fromkeys(name for graph in node.graphs() for name in graph.captures)
        if not (names or any(node.graphs())):
            return node.attributes, []
        fixed = {n: self._values[n].slot for n in names if self._values[n].known is _Known.AT_LOAD}
        constants = {name: self.start[slot] for name, slot in fixed.items()}
        captured = sorted([name for name in names if name not in fixed], key=lambda n: n == KEY)
        attributes = {
            key: Program(each, captured, constants) if isinstance(each, Graph) else each
            for key, each in node.attributes.items()
        }
        return attributes | {"captures": len(captured), "draws": KEY in captured}, captured

    def _new(self, known: _Known, *, is_placed: bool = False) -> _Value:
        self.start.append(None)
        return _Value(len(self.start) - 1, known, is_placed)

    def _emit(
        self, function: Any, inputs: Sequence[int], count: int, label: str, known: _Known
    ) -> list[_Value]:
        outputs = [self._new(known) for _ in range(count)]
        step = _Step(function, tuple(inputs), tuple([x.slot for x in outputs]), label)
        if known is not _Known.AT_RUN:
            step = step._replace(function=partial(_quietly, function))
        if known is _Known.AT_LOAD:
            try:
                _execute([step], self.start)
                return outputs
            except Exception:  # It may be in a branch that is never taken, so a call reports it.
                known = _Known.WITH_SHAPES
        self.steps.append((step, known))
        return [replace(x, known=known) for x in outputs]

    def _listed(self, x: _Value, label: str) -> _Value:
        if ("listed", x.slot) not in self._derived:
            self._derived["listed", x.slot] = self._emit(values_of, [x.slot], 1, label, x.known)[0]
        return self._derived["listed", x.slot]

    def _placed(self, x: _Value, label: str) -> _Value:
        if ("placed", x.slot) not in self._derived:
            put = [partial(_put_once, {}), Place.put_for_good, Place.put][x.known]
            known = max(x.known, _Known.WITH_SHAPES)
            self._derived["placed", x.slot] = self._emit(put, [_PLACE, x.slot], 1, label, known)[0]
        return self._derived["placed", x.slot]


def _quietly(function: Callable[..., Any], *inputs: Any) -> Any:
    """Run a step on the host without NumPy's warnings, which no other backend would give."""
    with np.errstate(all="ignore"):
        return function(*inputs)


def _put_once(copies: dict[str, Any], place: Place, value: Any) -> Any:
    if place.name in copies:
        return copies[place.name]
    moved = place.put_for_good(value)
    if place.can_keep(moved):
        copies[place.name] = moved
    return moved


def _fresh(place: Place, value: Any) -> Any:
    if isinstance(value, list):
        return [_fresh(place, each) for each in value]
    return place.put(np.array(value)) if is_host(value) else value


def _copied(place: Place, value: Any) -> Any:
    if isinstance(value, list):
        return [_copied(place, each) for each in value]
    return xt.asarray(place.put(value), copy=True)


def _together(
    function: Callable[..., Any], tensors: Sequence[int], place: Place, *inputs: Any
) -> Any:
    """Run an operator on the host if all its tensors are there, and else on the backend."""
    leaves = [x for i in tensors for x in (inputs[i] if type(inputs[i]) is list else [inputs[i]])]
    if all([x is None or is_host(x) for x in leaves]):
        return function(*inputs)
    return function(*[place.put(x) if i in tensors else x for i, x in enumerate(inputs)])
