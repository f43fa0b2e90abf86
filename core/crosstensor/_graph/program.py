"""The interpreter.

Much of an exported graph only computes shapes and masks, and need not run in every call. So a
`Program` sorts the values by when they are known:

- `AT_LOAD`: constants, and what follows from them alone. These are computed once, on the host.
- `WITH_SHAPES`: what also follows from the inputs' shapes and dtypes, and the copies of constants
  on a backend. The first call with those shapes computes these, and they are kept.
- `AT_RUN`: what depends on the inputs' values. A later call runs only these instructions, so they
  are all that a backend and its compiler see.

For example, take a graph that reshapes `x` to `[shape(x)[0], -1]`. The -1 is known at load. The
shape, its first length and the joined list are known with shapes. Only the reshape is left to run.

`scheduling` makes the instructions, and `instructions` runs them. Each value has a numbered slot in
one list, and is freed after its last use.
"""

from __future__ import annotations

import threading
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import crosstensor as xt
from crosstensor._base.typing import HostArray
from crosstensor._graph.graph import Graph
from crosstensor._graph.instructions import FIRST_INPUT, PLACE, Instruction, execute, with_frees
from crosstensor._graph.places import Place, is_host
from crosstensor._graph.scheduling import Known, Scheduler
from crosstensor._graph.tensors import dims

_CACHE_SIZE = 16
"""For how many places and shapes of input a program keeps what is known with shapes."""

_cache_lock = threading.Lock()


class Program:
    """A graph that is ready to run.

    Args:
        graph: The graph.
        captured: The names of the values that a call gives after the graph's inputs.
        outer_constants: The constants of the graphs around it.
        is_main: Whether the inputs are on the call's backend, and the outputs must be.

    Attributes:
        ports: The graph's outputs.
        passed_inputs: For each output, the position of the input that it is, or else None.
        fixed_numbers: For each output, its value if that is one constant number, or else None.
    """

    def __init__(
        self,
        graph: Graph,
        captured: Sequence[str] = (),
        outer_constants: Mapping[str, HostArray] | None = None,
        *,
        is_main: bool = False,
    ) -> None:
        input_names = [*(port.name for port in graph.inputs), *captured]
        input_slots = range(FIRST_INPUT, FIRST_INPUT + len(input_names))
        constants = {**(outer_constants or {}), **graph.constants}
        scheduler = Scheduler(input_names, constants, is_main, Program)
        for node in graph.nodes:
            scheduler.add(node)
        slot_of = scheduler.slot_for_caller if is_main else scheduler.slot_of
        self._outputs = [slot_of(port.name) for port in graph.outputs]

        everything = [instruction for instruction, _ in scheduler.instructions]
        at_run = [each for each, known in scheduler.instructions if known is Known.AT_RUN]

        # The cache has the slots that a later call reads, and neither makes nor is given.
        made_at_run = {slot for instruction in at_run for slot in instruction.outputs}
        needed = _slots_read(at_run, self._outputs) - made_at_run
        self._cached_slots = sorted(slot for slot in needed if slot >= input_slots.stop)
        self._cache: dict[str, list[Any]] = {}

        self._first_call = with_frees(everything, [*self._cached_slots, *self._outputs])
        self._later_calls = with_frees(at_run, self._outputs)

        # A constant that only served to compute other constants is let go.
        read = _slots_read(everything, self._outputs)
        self._constants = [x if slot in read else None for slot, x in enumerate(scheduler.values)]

        self.ports = graph.outputs
        self.passed_inputs = [
            slot - FIRST_INPUT if slot in input_slots else None for slot in self._outputs
        ]
        self.fixed_numbers = [_number_in(self._constants[slot]) for slot in self._outputs]

    def run(self, place: Place, inputs: Sequence[Any], shapes: str | None = None) -> list[Any]:
        """Return the outputs.

        `shapes` is any text that tells apart inputs of other shapes or dtypes. A caller that has
        one at hand saves the time of `spell_shapes`.
        """
        if shapes is None:
            shapes = spell_shapes(inputs)
        key = _cache_key(place, shapes)
        cached = self._cache.get(key)
        if cached is None:
            values = _with_inputs(self._constants, place, inputs)
            execute(self._first_call, values)
            self._remember(key, place, values)
        else:
            values = _with_inputs(cached, place, inputs)
            execute(self._later_calls, values)
        return [values[slot] for slot in self._outputs]

    def run_in_full(self, inputs: Sequence[Any]) -> list[Any]:
        """Return the outputs of a graph whose operators are all stateful.

        Nothing is moved or cached, and nothing is asked of the inputs, which need not have a shape
        yet. An operator's error passes as it is, with a note that names the node.
        """
        values = _with_inputs(self._constants, None, inputs)
        execute(self._first_call, values, keeps_errors=True)
        return [values[slot] for slot in self._outputs]

    def is_prepared(self, place: Place, shapes: str) -> bool:
        """Tell whether the cache has what is known with these shapes."""
        return _cache_key(place, shapes) in self._cache

    def _remember(self, key: str, place: Place, values: Sequence[Any]) -> None:
        if not all(place.can_keep(values[slot]) for slot in self._cached_slots):
            return
        cached: list[Any] = [None] * len(values)
        for slot in self._cached_slots:
            cached[slot] = values[slot]
        with _cache_lock:
            self._cache[key] = cached
            if len(self._cache) > _CACHE_SIZE:
                oldest = next(iter(self._cache))
                del self._cache[oldest]


def spell_shapes(values: Iterable[Any]) -> str:
    """Spell the dtypes and shapes of tensors and sequences, as in "float32(2, 3) [int64(4,)] -"."""
    return " ".join([_spelled(x) for x in values])


def _spelled(x: Any) -> str:
    if x is None:
        return "-"
    if isinstance(x, list):
        return f"[{spell_shapes(x)}]"
    return f"{xt.dtype(x).name}{dims(x)}"


def _cache_key(place: Place, shapes: str) -> str:
    return f"{place.name} {shapes}"


def _with_inputs(start: Sequence[Any], place: Place | None, inputs: Sequence[Any]) -> list[Any]:
    """Return the slots for one call."""
    values = list(start)
    values[PLACE] = place
    values[FIRST_INPUT : FIRST_INPUT + len(inputs)] = list(inputs)
    return values


def _slots_read(instructions: Iterable[Instruction], outputs: Iterable[int]) -> set[int]:
    """Return the slots that some instructions read, with those of the outputs."""
    return {slot for instruction in instructions for slot in instruction.inputs} | set(outputs)


def _number_in(value: Any) -> Any:
    return value.item() if is_host(value) and value.size == 1 else None
