"""Operators that run as the graph with which the specification defines them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from crosstensor._graph.graph import Graph, Operator
from crosstensor._graph.places import Place
from crosstensor._graph.program import Program, signature

_MOST_FORMS = 16


def typed_function(expand: Callable[[Sequence[Any]], Graph]) -> Operator:
    """Make an operator from a function that gives its graph for some inputs."""
    programs: dict[str, Program] = {}

    def call(place: Place, *inputs: Any) -> tuple[Any, ...]:
        key = signature(inputs)
        program = programs.get(key)
        if program is None:
            if len(programs) >= _MOST_FORMS:
                programs.clear()
            program = programs[key] = Program(expand(inputs), (), {})
        return tuple(program.run(place, inputs, key))

    return Operator(call, dynamic=True, nested=True)
