"""A function as one graph, and all that the graph assumes of a call."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from crosstensor._kernels.checks import Ledger, raise_for, with_ledger
from crosstensor._runtime.owners import find_adapter
from crosstensor._runtime.scope import depend_on, watching_state
from crosstensor._transforms.compiled_calls import CompiledCall, called
from crosstensor._transforms.snapshots import Snapshot, is_plain_object
from crosstensor._transforms.stand_ins import (
    Calculation,
    Number,
    Tape,
    WideArray,
    as_input,
    introduce_numbers,
    replayed,
)
from crosstensor._trees.templates import Template
from crosstensor._trees.trees import flatten
from crosstensor.capabilities._transforms import Tensors, UntraceableError


class ChangesObjectError(UntraceableError):
    """The function changes an object, which a graph would do only once."""


class _MoreInputsError(Exception):
    """Numbers that are computed from the arguments have met tensors too."""


class _ValuesNeededError(Exception):
    """The function has asked for the values of some numbers."""


class Trace:
    """The graph of a function, for calls like the first one that it runs.

    Args:
        fun: The function.
        call: That first call.
        numbers: The places of the numbers for which the function gets stand-ins.
        snapshot: The call's objects.
        checks: Whether the graph carries checks of values.

    Attributes:
        is_built: Whether the function has been traced to its end.
        needed: After a trace has failed, the places of the numbers whose values it asked for.
    """

    def __init__(
        self,
        fun: Callable[..., Any],
        call: CompiledCall,
        numbers: Sequence[int],
        snapshot: Snapshot,
        checks: bool,
    ) -> None:
        self.is_built = False
        self.needed: list[int] = []
        self._fun = fun
        self._checks = checks
        self._adapter = call.site.adapter
        places = [*call.tensors, *call.wide, *numbers, *call.objects]
        self._arguments = Template(call.tree, call.leaves, places)
        self._tensor_count = len(call.tensors)
        self._firsts = call.firsts or range(len(call.tensors))
        """A tensor that is given twice stays one, as a write through an Array can tell."""
        self._guests = [i for i, place in enumerate(call.tensors) if place in call.guests]
        self._snapshot = snapshot
        self._state: dict[int, Snapshot] = {}
        """The library's own objects that the function has read, such as a block's parameters."""
        self._numbers = numbers
        self._first_values = call.values(numbers)
        self._lone_integers = {
            i
            for i, place in enumerate(numbers)
            if type(call.leaves[place]) is int and call.is_whole_argument(place)
        }
        """Those that may be options, such as an axis. One in a nest is rather a count of steps."""
        self._calculations: Sequence[Calculation] = ()
        self._given = list(range(len(numbers)))
        """Which places of the tape are inputs of the graph."""
        self._errors: list[Exception] | None = None
        """The errors of the graph's checks. If it has any, its last result is their verdict."""
        self._native = self._compiled()
        introduce_numbers(self._adapter)

    def _compiled(self) -> Callable[[Tensors], Tensors]:
        return self._adapter.transforms.compile(lambda inputs: self._flat(inputs))

    def is_stale(self) -> bool:
        """Tell whether the library's own state has changed since the trace."""
        return not all(each.equals(each.again()) for each in self._state.values())

    def serves(self, call: CompiledCall, snapshot: Snapshot) -> bool:
        """Tell whether a call's objects hold the same tensors, and its numbers compare alike."""
        return snapshot.marks == self._snapshot.marks and self._tape(call) is not None

    def outdates(self, other: Trace) -> bool:
        """Tell whether another trace was for the same objects, when they held other tensors."""
        mine = self._snapshot
        theirs = other._snapshot
        return mine.identity() == theirs.identity() and mine.marks != theirs.marks

    def _tape(self, call: CompiledCall) -> Any:
        return replayed(self._calculations, call.values(self._numbers))

    def run(self, call: CompiledCall, snapshot: Snapshot) -> Any:
        """Give the result of a call that the graph serves. The first one builds it."""
        adapter = self._adapter
        # A framework may trace again at any call, when earlier objects have long changed.
        self._objects = call.values(call.objects)
        self._snapshot = snapshot
        tape = self._tape(call)
        numbers = [as_input(adapter, tape[place]) for place in self._given]
        try:
            outputs = list(self._native([*call.inputs(), *numbers]))
        except _MoreInputsError:
            self._native = self._compiled()
            return self.run(call, snapshot)
        except Exception as failure:
            # A kernel has met a bad value before the verdict could be read.
            if self.is_built and self._checks and not isinstance(failure, UntraceableError):
                call.run(self._fun)  # This raises the same error on every backend.
            raise
        for each in self._state.values():  # A graph around this one depends on the same state.
            depend_on(*each.roots)
        if self._errors is not None:
            raise_for(adapter, outputs.pop(), self._errors)
        # The call's own numbers and objects come back, and not those of the first call.
        if self._returned_numbers:
            tape = self._tape(call)  # A first call has made it longer.
            outputs += [tape[place] for place in self._returned_numbers]
        outputs += [snapshot.objects[place] for place in self._returned_objects]
        return self._results.fill(outputs)

    def _flat(self, inputs: Tensors) -> Tensors:
        """Run the function on the tensors of the graph that is being built."""
        adapter = self._adapter
        arrays = len(inputs) - len(self._given)
        tape = Tape(
            adapter, self._first_values, dict(zip(self._given, inputs[arrays:], strict=True))
        )
        arguments = self._arguments.fill(
            [
                *[inputs[first] for first in self._firsts],
                *[WideArray(adapter, x) for x in inputs[self._tensor_count : arrays]],
                *[Number(tape, place) for place in range(len(self._numbers))],
                *self._objects,
            ]
        )
        ledger = Ledger(adapter)
        guests = [inputs[i] for i in self._guests]
        call = partial(called, self._fun, arguments, guests)
        try:
            result = self._leaving_objects(with_ledger, ledger if self._checks else None, call)
            outputs = self._outputs(result, tape)
            # An int that seems unused may have been asked for its `type`, which no stand-in sees.
            tape.needed |= self._lone_integers - tape.used
        finally:
            self.needed = [self._numbers[i] for i in tape.needed]
        if self._calculations and _arithmetic(tape.calculations) != _arithmetic(self._calculations):
            self.needed = list(self._numbers)  # The inputs were chosen for another tape.
        if self.needed:
            raise _ValuesNeededError
        self._calculations = tape.calculations
        if tape.missing:
            self._given = [*self._given, *tape.missing]
            raise _MoreInputsError
        verdict = ledger.verdict()
        self._errors = None if verdict is None else ledger.errors
        self.is_built = True
        return outputs if verdict is None else [*outputs, verdict]

    def _leaving_objects(self, function: Callable[..., Any], *args: Any) -> Any:
        """Call a function, and undo what it does to objects, where it may have left tracers."""
        backups = [(self._snapshot, self._snapshot.backup())]
        self._state = {}

        def note(x: object) -> None:
            if id(x) not in self._state:
                snapshot = Snapshot([x], self._adapter.transforms.opaque_classes)
                self._state[id(x)] = snapshot
                backups.append((snapshot, snapshot.backup()))

        try:
            result = watching_state(note, partial(function, *args))
        finally:
            changed = [restore for old, restore in backups if not old.equals(old.again())]
            for restore in reversed(changed):
                restore()
        if changed:
            raise ChangesObjectError
        return result

    def _outputs(self, result: Any, tape: Tape) -> Tensors:
        """Take the tensors out of a result, and keep the rest."""
        leaves, tree = flatten(result)
        leaves = [x.tensor([]) if type(x) is WideArray else x for x in leaves]
        held = {id(x): place for place, x in enumerate(self._snapshot.objects)}
        made = [x for x in leaves if is_plain_object(x) and id(x) not in held]
        inside = Snapshot(made, self._adapter.transforms.opaque_classes).tensors
        if any(find_adapter(x) is self._adapter for x in inside):
            raise UntraceableError  # A graph cannot put its results into an object that is no nest.
        tensors = [i for i, x in enumerate(leaves) if find_adapter(x) is self._adapter]
        numbers = [i for i, x in enumerate(leaves) if type(x) is Number]
        objects = [i for i, x in enumerate(leaves) if id(x) in held]
        self._results = Template(tree, leaves, [*tensors, *numbers, *objects])
        self._returned_numbers = [leaves[i].place for i in numbers]
        self._returned_objects = [held[id(leaves[i])] for i in objects]
        tape.used.update(*[tape.sources[place] for place in self._returned_numbers])
        return [leaves[i] for i in tensors]


def _arithmetic(calculations: Sequence[Calculation]) -> list[Calculation]:
    return [each for each in calculations if not each.is_test]
