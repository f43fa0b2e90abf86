"""Turning a graph's nodes into instructions, and deciding when and where each one runs.

The scheduler takes the nodes in order. It gives each value a slot, and notes when the value is
known and whether it is on the call's backend. A node runs as early as its inputs allow. Where an
input is not in the form that the operator takes, an instruction that converts it goes in front: a
static input becomes Python numbers, and an array that meets the backend's tensors moves there.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import crosstensor as xt
from crosstensor._base.typing import HostArray
from crosstensor._graph.graph import KEY, Graph, Node, Operator
from crosstensor._graph.instructions import NOTHING, PLACE, Instruction, execute
from crosstensor._graph.places import Place, is_host
from crosstensor._graph.tensors import values_of


class Known(IntEnum):
    """When a value is known."""

    AT_LOAD = 0
    WITH_SHAPES = 1
    AT_RUN = 2


class _Scheduled(NamedTuple):
    """A value's slot, and what can be told about the value before any call."""

    slot: int
    known: Known
    is_placed: bool = False
    """Whether it is surely on the call's backend. Otherwise it may be a NumPy array."""
    is_ragged: bool = False
    """Whether its shape may differ between calls whose inputs have the same shapes."""
    holds_constant: bool = False
    """Whether it is a sequence, or comes from one, that may hold a tensor which calls share."""


class Scheduler:
    """Gives each value a slot, and each node its instructions.

    Args:
        inputs: The names of the values that each call gives.
        constants: The values that are known from the start.
        are_placed: Whether the inputs are on the call's backend.
        make_program: Makes a program from a branch or a body, the names of the values that it is
            given from outside, and the constants that it sees there.

    Attributes:
        values: The slots as each call starts. They hold what is known at load, and None elsewhere.
        instructions: What is left to run, each with when its results are known.
    """

    def __init__(
        self,
        inputs: Sequence[str],
        constants: Mapping[str, HostArray],
        are_placed: bool,
        make_program: Callable[[Graph, Sequence[str], Mapping[str, HostArray]], Any],
    ) -> None:
        self.values: list[Any] = [None, None]  # These are NOTHING and PLACE.
        self.instructions: list[tuple[Instruction, Known]] = []
        self._make_program = make_program
        self._scheduled = {"": _Scheduled(NOTHING, Known.AT_LOAD)}
        # A value is converted once, however many nodes need that.
        self._listed: dict[int, int] = {}
        self._placed: dict[int, int] = {}

        for name in inputs:
            is_placed = are_placed and name != KEY
            self._scheduled[name] = _Scheduled(self._new_slot(), Known.AT_RUN, is_placed)
        for name, array in constants.items():
            if name not in self._scheduled:
                self._scheduled[name] = _Scheduled(self._new_slot(array), Known.AT_LOAD)

    def add(self, node: Node) -> None:
        """Schedule a node, once those that make its inputs have been added."""
        if node.meaning == "identity":
            self._scheduled[node.outputs[0]] = self._scheduled[node.inputs[0]]
            return

        operator = node.operator
        label = str(node)
        function, captured = self._bound(node)
        inputs = [self._scheduled[name] for name in (*node.inputs, *captured)]
        tensor_positions = operator.tensor_positions(len(inputs))
        tensors = [inputs[i] for i in tensor_positions]

        known = _when_known(operator, inputs)
        moves_tensors = not (operator.nested or operator.stateful)
        is_placed = moves_tensors and any(x.is_placed for x in tensors)

        arguments = []
        for position, x in enumerate(inputs):
            if position in operator.static:
                arguments.append(self._as_numbers(x, label))
            elif is_placed and position in tensor_positions:
                arguments.append(self._on_backend(x, label))
            else:
                arguments.append(x.slot)

        if operator.nested:
            arguments.insert(0, PLACE)
        elif moves_tensors and not is_placed and known is Known.AT_RUN and len(tensors) > 1:
            # Only the call can tell which of these tensors are on the host.
            function = partial(_in_one_place, function, tensor_positions)
            arguments.insert(0, PLACE)

        is_ragged = known is Known.AT_RUN and _shapes_may_vary(operator, inputs)
        holds_constant = operator.keeps_tensors and any(
            x.holds_constant or not x.is_placed for x in tensors
        )
        results = [self._new_slot() for _ in node.outputs]
        known = self._emit(function, arguments, results, label, known)
        for name, slot in zip(node.outputs, results, strict=True):
            if name:
                self._scheduled[name] = _Scheduled(
                    slot, known, is_placed, is_ragged, holds_constant
                )

    def slot_of(self, name: str) -> int:
        """Return the slot of a value, which may be on the host or be shared between calls."""
        return self._scheduled[name].slot

    def slot_for_caller(self, name: str) -> int:
        """Return a slot that has a value on the call's backend, in memory that no call shares.

        The caller may write to a result, and that must not change a constant of the model.
        """
        x = self._scheduled[name]
        if x.is_placed and not x.holds_constant:
            return x.slot
        copy = _copied if x.holds_constant else _copied_from_host
        result = self._new_slot()
        self._emit(copy, [PLACE, x.slot], [result], f"output {name!r}", Known.AT_RUN)
        return result

    def _bound(self, node: Node) -> tuple[Callable[..., Any], list[str]]:
        """Return a node's function with its options, and what its graphs need as inputs."""
        function = node.operator.function
        graphs = node.graphs()
        if not graphs:
            return (partial(function, **node.options) if node.options else function), []

        names = dict.fromkeys(name for graph in graphs for name in graph.captures)
        constants = {}
        captured = []
        for name in names:
            x = self._scheduled[name]
            if x.known is Known.AT_LOAD:
                constants[name] = self.values[x.slot]
            elif name != KEY:
                captured.append(name)
        draws = KEY in names
        if draws:
            captured.append(KEY)

        options = dict(node.options)
        for key, option in node.options.items():
            if isinstance(option, Graph):
                options[key] = self._make_program(option, captured, constants)
        return partial(function, **options, captures=len(captured), draws=draws), captured

    def _as_numbers(self, x: _Scheduled, label: str) -> int:
        """Return a slot that has a value as Python numbers."""
        if x.slot == NOTHING:
            return NOTHING
        if x.slot not in self._listed:
            result = self._listed[x.slot] = self._new_slot()
            self._emit(values_of, [x.slot], [result], label, x.known)
        return self._listed[x.slot]

    def _on_backend(self, x: _Scheduled, label: str) -> int:
        """Return a slot that has a value on the call's backend."""
        if x.is_placed or x.slot == NOTHING:
            return x.slot
        if x.slot in self._placed:
            return self._placed[x.slot]

        put: Callable[[Place, Any], Any]
        if x.known is Known.AT_LOAD:
            put = partial(_put_once, {})  # One copy in each place serves all shapes.
        elif x.known is Known.WITH_SHAPES:
            put = Place.put_for_good
        else:
            put = Place.put
        known = max(x.known, Known.WITH_SHAPES)  # The place is not known at load.
        result = self._placed[x.slot] = self._new_slot()
        self._emit(put, [PLACE, x.slot], [result], label, known)
        return result

    def _new_slot(self, value: Any = None) -> int:
        self.values.append(value)
        return len(self.values) - 1

    def _emit(
        self,
        function: Callable[..., Any],
        inputs: Sequence[int],
        outputs: Sequence[int],
        label: str,
        known: Known,
    ) -> Known:
        """Run an instruction now, or keep it for the calls. Tell when its results are known."""
        if known is not Known.AT_RUN:
            function = partial(_quietly, function)
        instruction = Instruction(function, tuple(inputs), tuple(outputs), label)
        if known is Known.AT_LOAD:
            try:
                execute([instruction], self.values)
                return Known.AT_LOAD
            except Exception:  # It may be in a branch that is never taken, so a call reports it.
                known = Known.WITH_SHAPES
        self.instructions.append((instruction, known))
        return known


def _when_known(operator: Operator, inputs: Sequence[_Scheduled]) -> Known:
    """Tell how early an operator can run on some inputs."""
    if operator.nested or operator.stateful:
        return Known.AT_RUN
    known = Known.AT_LOAD
    for position, x in enumerate(inputs):
        if position in operator.described and not x.is_ragged:
            # The shape of a value is known with the inputs' shapes, or earlier.
            known = max(known, min(x.known, Known.WITH_SHAPES))
        else:
            known = max(known, x.known)
    return known


def _shapes_may_vary(operator: Operator, inputs: Sequence[_Scheduled]) -> bool:
    """Tell whether the shapes of an operator's results can depend on a call's values."""
    if operator.dynamic or any(x.is_ragged for x in inputs):
        return True
    return any(inputs[i].known is Known.AT_RUN for i in operator.static if i < len(inputs))


# The functions below run in instructions.


def _quietly(function: Callable[..., Any], *inputs: Any) -> Any:
    """Run a function on the host without NumPy's warnings, which no other backend would give."""
    with np.errstate(all="ignore"):
        return function(*inputs)


def _put_once(copies: dict[str, Any], place: Place, value: Any) -> Any:
    """Move a constant to a place, unless `copies` has it there already."""
    if place.name in copies:
        return copies[place.name]
    moved = place.put_for_good(value)
    if place.can_keep(moved):
        copies[place.name] = moved
    return moved


def _copied_from_host(place: Place, value: Any) -> Any:
    """Copy to a place whatever part of a tensor or a sequence is on the host."""
    if isinstance(value, list):
        return [_copied_from_host(place, each) for each in value]
    return place.put(np.array(value)) if is_host(value) else value


def _copied(place: Place, value: Any) -> Any:
    """Copy all of a tensor or a sequence to a place."""
    if isinstance(value, list):
        return [_copied(place, each) for each in value]
    return xt.asarray(place.put(value), copy=True)


def _in_one_place(
    function: Callable[..., Any], tensor_positions: Sequence[int], place: Place, *inputs: Any
) -> Any:
    """Run an operator on the host if all its tensors are there, and else on the backend."""
    tensors = []
    for position in tensor_positions:
        x = inputs[position]
        tensors += x if type(x) is list else [x]
    if all([x is None or is_host(x) for x in tensors]):
        return function(*inputs)

    moved = list(inputs)
    for position in tensor_positions:
        moved[position] = place.put(inputs[position])
    return function(*moved)
