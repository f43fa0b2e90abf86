"""Operators that run as the graph with which the specification defines them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from crosstensor._graph.graph import Graph, Operator
from crosstensor._graph.places import Place
from crosstensor._graph.program import Program, spell_shapes

_CACHE_SIZE = 16
"""For how many dtypes and shapes of input a node keeps its programs."""


def typed_function(expand: Callable[[Sequence[Any]], Graph]) -> Operator:
    """Make an operator from a function that gives its graph for some inputs."""
    programs: dict[str, Program] = {}

    def call(place: Place, *inputs: Any) -> tuple[Any, ...]:
        shapes = spell_shapes(inputs)
        program = programs.get(shapes)
        if program is None:
            if len(programs) >= _CACHE_SIZE:
                programs.clear()
            program = programs[shapes] = Program(expand(inputs))
        return tuple(program.run(place, inputs, shapes))

    return Operator(call, dynamic=True, nested=True)
