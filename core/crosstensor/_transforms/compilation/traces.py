"""A function as one graph, and all that the graph assumes of a call.

A framework compiles a function from tensors to tensors. `Trace._on_tensors` is that function: it
puts the graph's inputs into the nest of arguments, calls the user's function, and takes the tensors
out of the result. The framework calls it while it builds the graph, and not in later runs.

The graph takes the call's tensors, then its unrounded arrays, and then some lines of the worksheet.
It gives the tensors of the result, and then the verdict of its checks, if it has any.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from crosstensor._kernels.checks import Ledger, raise_for, with_ledger
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.owners import find_adapter
from crosstensor._runtime.scope import depend_on, watching_state
from crosstensor._transforms.compilation.backups import Backup
from crosstensor._transforms.compilation.calls import CompiledCall, call_inside_jit
from crosstensor._transforms.compilation.crossing import CrossingGraph, eager_dtypes
from crosstensor._transforms.compilation.snapshots import Snapshot, is_plain_object
from crosstensor._transforms.compilation.sources import Source, as_tuple, is_plain
from crosstensor._transforms.compilation.stand_ins import (
    ArrayStandIn,
    NumberStandIn,
    as_input,
    introduce_stand_ins,
)
from crosstensor._transforms.compilation.worksheets import (
    Calculation,
    Worksheet,
    have_same_lines,
    replay,
)
from crosstensor._trees.templates import Template
from crosstensor._trees.trees import flatten
from crosstensor.capabilities._transforms import Tensors, UntraceableError

_GLOBAL_GENERATORS = (random.random.__self__, np.random.random.__self__)  # type: ignore[attr-defined]


class ChangesObjectError(UntraceableError):
    """The function changes an object, which a graph would do only once."""

    def __str__(self) -> str:
        return "it changes an object or a variable, or draws from a generator, at each call"


class KeepsLogError(Exception):
    """The function appends notes to lists that it closes over, which need not be watched."""

    def __init__(self, logs: Sequence[object]) -> None:
        super().__init__()
        self.logs = logs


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
        numbers: As given. The worksheet has them on its first lines.
        is_built: Whether the function has been traced to its end.
        runs: How many calls it has served the long way.
        needed: After tracing has failed, the places of the numbers whose values were asked for.
    """

    def __init__(
        self,
        fun: Callable[..., Any],
        call: CompiledCall,
        numbers: Sequence[int],
        snapshot: Snapshot,
        checks: bool,
    ) -> None:
        self.numbers = numbers
        self.is_built = False
        self.runs = 0
        self.needed: list[int] = []
        self._fun = fun
        self._checks = checks
        self._adapter = call.compiler
        self._caller = call.site.adapter
        self._tensor_count = len(call.tensors) + len(call.unrounded)
        self._arguments = _TracedArguments(call, numbers)
        self._snapshot = snapshot

        # Tracing finds out the rest.
        self._calculations: Sequence[Calculation] = ()
        self._input_lines = list(range(len(numbers)))
        self._state: dict[int, Snapshot] = {}
        """The library's own objects that the function has read, such as a block's parameters."""
        self._errors: list[Exception] | None = None
        """The errors of the graph's checks, if it has any."""
        self._dtypes: Sequence[Any] | None = None
        """The dtypes of the plain function's results, if another backend's graph gives others."""

        self._graph = self._compile()
        introduce_stand_ins(self._adapter)

    def serves(self, call: CompiledCall, snapshot: Snapshot) -> bool:
        """Tell whether a call's objects hold the same tensors, and its numbers compare alike."""
        if snapshot.fingerprints != self._snapshot.fingerprints:
            return False
        return self._line_values(call) is not None

    def is_stale(self) -> bool:
        """Tell whether the library's own state has changed since the function was traced."""
        return any(snapshot.has_changed() for snapshot in self._state.values())

    def outdates(self, other: Trace) -> bool:
        """Tell whether another trace was for the same objects, when they held other tensors."""
        mine = self._snapshot
        theirs = other._snapshot
        return mine.identity() == theirs.identity() and mine.fingerprints != theirs.fingerprints

    def run(self, call: CompiledCall, snapshot: Snapshot) -> Any:
        """Give the result of a call that the graph serves. The first one builds it."""
        self._begin(call.values(call.objects), snapshot)
        try:
            outputs = self._run_graph(call)
        except Exception as failure:
            # A kernel may meet a bad value before the verdict can be read, and fail in its
            # framework's own way. The plain function raises the same error on every backend.
            if self.is_built and self._checks and not isinstance(failure, UntraceableError):
                call.run(self._fun)
            if call.crosses and not isinstance(failure, (UntraceableError, KeepsLogError)):
                raise UntraceableError from failure
            raise
        outputs = self._finish(outputs)
        self.runs += 1
        if call.crosses:
            outputs = self._in_eager_dtypes(call, outputs)
        lines = self._line_values(call) if self._result.lines else ()
        return self._result.fill(outputs, lines, snapshot)

    def write_run(
        self, source: Source, numbers: Sequence[str], call: CompiledCall, snapshot: Snapshot
    ) -> None:
        """Write the steps of `run` that this trace needs, for calls like one that it has served.

        The source has such a call's tensors in `tensors`, and its numbers in some variables.
        """
        trace = source.name(self)
        if self._state:
            source.miss_if(f"{trace}.is_stale()")
        if call.objects or self._state or self._result.objects or not snapshot.is_empty:
            objects = source.name(call.values(call.objects))
            source.add(f"{trace}._begin({objects}, {source.name(snapshot)})")
        source.add(f"lines = {as_tuple(numbers)}")
        if self._calculations:
            source.add(f"lines = {source.name(replay)}({source.name(self._calculations)}, lines)")
            source.miss_if("lines is None")
        for line in self._input_lines:
            converted = f"{source.name(as_input)}({source.name(self._adapter)}, lines[{line}])"
            source.add(f"tensors.append({converted})")
        source.add(f"try: outputs = {source.name(self._graph)}(tensors)")
        source.add("except Exception: return MISSED")  # The long way knows what a failure means.
        if self._errors is not None or self._state:
            source.add(f"outputs = {trace}._finish(list(outputs))")

        template = self._result.template
        example = template.fill([None] * len(template.places))
        has_only_tensors = not (self._result.lines or self._result.objects)
        if has_only_tensors and is_plain(example) and not template.tree.has_wrappers():
            leaves = [source.name(x) for x in template.leaves]
            for index, place in enumerate(template.places):
                leaves[place] = f"outputs[{index}]"
            source.add(f"return {source.packed(example, iter(leaves))}")
        else:
            fill = source.name(self._result.fill)
            source.add(f"return {fill}(outputs, lines, {source.name(snapshot)})")

    def _begin(self, objects: Sequence[Any], snapshot: Snapshot) -> None:
        # A framework may trace again at any call, when earlier objects have long changed.
        self._objects = objects
        self._snapshot = snapshot

    def _finish(self, outputs: list[Any]) -> list[Any]:
        """Take the verdict off the outputs of the graph, and raise if a check has failed."""
        for state in self._state.values():  # A graph around this one depends on the same state.
            depend_on(*state.roots)
        if self._errors is not None:
            raise_for(self._caller, outputs.pop(), self._errors)
        return outputs

    def _in_eager_dtypes(self, call: CompiledCall, outputs: Tensors) -> list[Any]:
        caller = self._caller
        if self.runs == 1:

            def run_eagerly() -> Tensors:
                leaves = flatten(call.run(self._fun))[0]
                return [leaves[i] for i in self._result.template.places[: len(outputs)]]

            self._dtypes = eager_dtypes(caller, call.inputs(), outputs, run_eagerly)
        if self._dtypes is None:
            return list(outputs)
        return list(map(caller.functions.cast, outputs, self._dtypes))

    def _line_values(self, call: CompiledCall) -> Any:
        """Return the number on each line of the worksheet, or None if a test fails for the call."""
        return replay(self._calculations, call.values(self.numbers))

    def _compile(self) -> Callable[[Tensors], Tensors]:
        if self._caller is not self._adapter:
            return CrossingGraph(self._caller, self._adapter, self._on_tensors, self._tensor_count)
        # A framework keeps its graphs by function, so each graph needs a new one.
        return self._adapter.transforms.compile(lambda inputs: self._on_tensors(inputs))

    def _run_graph(self, call: CompiledCall) -> list[Any]:
        to_inputs = partial(self._number_inputs, self._line_values(call))
        if call.crosses:
            numbers = self._adapter.inventory.computing_as(self._caller.inventory, to_inputs)
        else:
            numbers = to_inputs()
        try:
            return list(self._graph([*call.inputs(), *numbers]))
        except _MoreInputsError:
            self._graph = self._compile()
            return self._run_graph(call)

    def _number_inputs(self, lines: Sequence[Any]) -> list[Any]:
        return [as_input(self._adapter, lines[line]) for line in self._input_lines]

    def _on_tensors(self, inputs: Tensors) -> Tensors:
        """Run the function on the inputs of the graph that is being built."""
        count = len(inputs) - len(self._input_lines)
        tensors = inputs[:count]
        number_inputs = dict(zip(self._input_lines, inputs[count:], strict=True))
        sheet = Worksheet(self._arguments.first_numbers, number_inputs)
        ledger = Ledger(self._adapter)

        arguments, adopted = self._arguments.fill(tensors, sheet, self._objects)
        call = partial(call_inside_jit, self._fun, arguments, adopted)
        checked_call = partial(with_ledger, ledger if self._checks else None, call)
        try:
            result = self._leaving_objects_unchanged(checked_call)
            outputs, self._result = _split_result(self._adapter, result, self._snapshot)
            for line in self._result.lines:
                sheet.used |= sheet.sources(line)
            # `type(n) is int` calls no method of a stand-in, so `n` seems unused though it chose a
            # branch. An int that seems unused is therefore traced again as the int that it is.
            sheet.needed |= self._arguments.lone_integers - sheet.used
        finally:
            self.needed = [self.numbers[line] for line in sheet.needed]
        self._take_over(sheet)

        verdict = ledger.verdict()
        self.is_built = True
        if verdict is None:
            self._errors = None
            return outputs
        self._errors = ledger.errors
        return [*outputs, verdict]

    def _take_over(self, sheet: Worksheet) -> None:
        """Keep the calculations of a finished worksheet, or raise if the graph lacks something."""
        if self._calculations and not have_same_lines(sheet.calculations, self._calculations):
            self.needed = list(self.numbers)  # The inputs were chosen for another worksheet.
        if self.needed:
            raise _ValuesNeededError
        self._calculations = sheet.calculations
        if sheet.missing_inputs:
            self._input_lines = [*self._input_lines, *sheet.missing_inputs]
            raise _MoreInputsError

    def _leaving_objects_unchanged(self, function: Callable[[], Any]) -> Any:
        """Call a function, and undo what it does to objects, where it may have left tracers."""
        backups = [Backup(self._snapshot)]
        if self._adapter.transforms.follows_closures:
            backups.append(Backup(Snapshot(_GLOBAL_GENERATORS, self._adapter)))
        self._state = {}

        def watch(x: object) -> None:
            if id(x) not in self._state:
                snapshot = Snapshot([x], self._adapter)
                self._state[id(x)] = snapshot
                backups.append(Backup(snapshot))

        try:
            result = watching_state(watch, function)
        finally:
            changed = [backup for backup in backups if backup.snapshot.has_changed()]
            grown = backups[0].grown_lists()
            for backup in reversed(changed):
                backup.restore()
        logs = [x for x, entries in grown if not Snapshot([entries], self._adapter).tensors]
        if logs:
            raise KeepsLogError(logs)
        if changed:
            raise ChangesObjectError
        return result


class _TracedArguments:
    """The arguments of a trace's first call, with a gap for all that a later call may change.

    Attributes:
        first_numbers: The values that the numbers with stand-ins had in that call.
        lone_integers: The lines of the ints that are whole arguments. Such an int may be an
            option, such as an axis, while one in a nest is rather a count of steps.
    """

    def __init__(self, call: CompiledCall, numbers: Sequence[int]) -> None:
        self.first_numbers = call.values(numbers)
        self.lone_integers = {
            line
            for line, place in enumerate(numbers)
            if type(call.leaves[place]) is int and call.is_whole_argument(place)
        }
        gaps = [*call.tensors, *call.unrounded, *numbers, *call.objects]
        self._template = Template(call.tree, call.leaves, gaps)
        self._adapter = call.compiler
        # A tensor that is given twice stays one, as a write through an Array can tell.
        self._tensors = call.twins or range(len(call.tensors))
        self._adopted = [i for i, place in enumerate(call.tensors) if place in call.adopted]

    def fill(
        self, inputs: Tensors, sheet: Worksheet, objects: Sequence[Any]
    ) -> tuple[Any, Tensors]:
        """Return `(args, kwargs)` for the function, and the tensors in it that were adopted."""
        adapter = self._adapter
        tensors = [inputs[i] for i in self._tensors]
        arrays = [ArrayStandIn(adapter, x) for x in inputs[len(tensors) :]]
        numbers = [NumberStandIn(adapter, sheet, line) for line in range(len(self.first_numbers))]
        arguments = self._template.fill([*tensors, *arrays, *numbers, *objects])
        return arguments, [inputs[i] for i in self._adopted]


class _TracedResult(NamedTuple):
    """A function's result, with gaps for its tensors, then its numbers, and then its objects."""

    template: Template
    lines: Sequence[int]
    """Where each number is on the worksheet."""
    objects: Sequence[int]
    """Where each object is in the snapshot."""

    def fill(self, tensors: Tensors, lines: Sequence[Any], snapshot: Snapshot) -> Any:
        """Return the result of one call, with that call's own numbers and objects."""
        numbers = [lines[line] for line in self.lines]
        objects = [snapshot.objects[index] for index in self.objects]
        return self.template.fill([*tensors, *numbers, *objects])


def _split_result(
    adapter: Adapter, result: Any, snapshot: Snapshot
) -> tuple[Tensors, _TracedResult]:
    """Part what a traced function has returned into the outputs of the graph, and the rest."""
    leaves, tree = flatten(result)
    leaves = [x.tensor([]) if type(x) is ArrayStandIn else x for x in leaves]
    given_objects = {id(x): index for index, x in enumerate(snapshot.objects)}

    new_objects = [x for x in leaves if is_plain_object(x) and id(x) not in given_objects]
    held_by_new = Snapshot(new_objects, adapter).tensors
    if any(find_adapter(x) is adapter for x in held_by_new):
        raise UntraceableError("it returns tensors in an object that is no nest")

    tensors = [i for i, x in enumerate(leaves) if find_adapter(x) is adapter]
    numbers = [i for i, x in enumerate(leaves) if type(x) is NumberStandIn]
    objects = [i for i, x in enumerate(leaves) if id(x) in given_objects]
    rest = _TracedResult(
        Template(tree, leaves, [*tensors, *numbers, *objects]),
        lines=[leaves[i].line for i in numbers],
        objects=[given_objects[id(leaves[i])] for i in objects],
    )
    return [leaves[i] for i in tensors], rest
