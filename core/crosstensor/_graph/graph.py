"""A graph as plain data: what a reader makes, the passes change, and a `Program` runs.

Values are linked by name. No two values of a model share a name, even if one of them is inside a
branch or the body of a loop.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from crosstensor._base.dtypes import DType
from crosstensor._base.typing import HostArray
from crosstensor._graph.meanings import Meaning

KEY = "\0key"
"""The name of the random key, which random operators take as a first input."""

MARK = "\0#"
"""A reader makes a name unique by adding this mark and a number, which no user ever sees."""


def written_name(name: str) -> str:
    """Return the name that a value has in its source, without a mark."""
    return name.partition(MARK)[0]


class Port(NamedTuple):
    """An input or an output of a model.

    Attributes:
        name: Its name.
        dtype: Its dtype, or None if the graph does not say.
        shape: An int for each fixed length, and a name or None for each free one. It is None if
            the graph does not give the rank.
        kind: "tensor", "sequence" for a list of tensors, or "optional" for what may be None.
    """

    name: str
    dtype: DType | None = None
    shape: tuple[int | str | None, ...] | None = None
    kind: str = "tensor"


@dataclass(frozen=True)
class Operator:
    """A function over tensors, and all that the interpreter and the passes know about it.

    The function takes a node's inputs by position and its options by name. It returns a tensor, a
    list for a sequence of tensors, or a tuple of several results.
    """

    function: Callable[..., Any]
    parameters: tuple[str, ...] = ()
    """The names that the function takes, by which a reader chooses the options to pass."""

    # These traits tell the interpreter when and where to run it.

    static: frozenset[int] = frozenset()
    """The positions of the inputs that it takes as Python numbers or lists."""
    described: frozenset[int] = frozenset()
    """The positions of the inputs of which it reads only the shape and the dtype."""
    dynamic: bool = False
    """Whether the shapes of its results can depend on the values of tensors."""
    random: bool = False
    """Whether its first input is the value `KEY`."""
    nested: bool = False
    """Whether it runs graphs. It then gets the call's `Place` first, and its inputs where they are.

    Each option that is a `Graph` comes as a `Program`. The values that those close over follow the
    node's own inputs, and the option `captures` counts them. The option `draws` tells whether the
    last of them is the random key.
    """
    stateful: bool = False
    """Whether it reads or changes more than its inputs' values, such as a training mode.

    It then runs in every call, and gets its inputs just as they are.
    """
    keeps_tensors: bool = False
    """Whether a result may hold the very tensors that it was given, as a sequence does."""

    # These traits serve the passes.

    exact: Callable[..., Any] | None = None
    """If its integers can overflow: a function like `function` that raises when they do."""
    saturates: bool = False
    """Whether it clips integer results to the range of their dtype, in place of wrapping around."""
    meaning: Meaning | None = None
    """What it computes, if the passes have a name for that."""
    fits_patterns: Callable[[Node, Mapping[str, HostArray]], bool] | None = None
    """If only some of its nodes have the form that fusion looks for: the test for those.

    The test is given a node and the graph's constants.
    """
    configuring: frozenset[int] = frozenset()
    """The positions of the inputs that only configure it, or through which no gradient flows."""

    def tensor_positions(self, count: int) -> list[int]:
        """List the positions, among `count` inputs, of those that it computes with as tensors."""
        return [i for i in range(count) if i not in self.static and i not in self.described]


def _identity(x: Any) -> Any:
    return x


IDENTITY = Operator(_identity, meaning="identity")
"""Gives a value a second name, at no cost when the graph runs."""


@dataclass
class Node:
    """One use of an operator. An input or an output that is left out has the empty name."""

    operator_name: str
    """What the source calls the operator. It serves only in messages."""
    name: str
    operator: Operator
    inputs: list[str]
    outputs: list[str]
    options: dict[str, Any] = field(default_factory=dict)
    dtype: DType | None = None
    """The dtype of its first output, if the source states it."""
    typed_like: list[str] = field(default_factory=list)
    """Otherwise, the inputs whose dtype its first output has."""

    @property
    def meaning(self) -> Meaning | None:
        return self.operator.meaning

    def graphs(self) -> list[Graph]:
        """List its branches or its body."""
        return [option for option in self.options.values() if isinstance(option, Graph)]

    def reads(self) -> list[str]:
        """List the values that must exist before it runs, with those that its graphs close over."""
        captured = [name for graph in self.graphs() for name in graph.captures]
        return [name for name in (*self.inputs, *captured) if name]

    def __str__(self) -> str:
        return f"node {self.name!r} ({self.operator_name})"


@dataclass
class Graph:
    """Nodes in an order in which they can run."""

    inputs: list[Port]
    outputs: list[Port]
    nodes: list[Node] = field(default_factory=list)
    constants: dict[str, HostArray] = field(default_factory=dict)
    captures: list[str] = field(default_factory=list)
    """The values that it takes from outside: from the graphs around it, or weights and the key."""
    defaulted: list[Port] = field(default_factory=list)
    """The inputs that a constant or a weight stands for, unless a call gives them."""

    # These serve a source that does not say which of its tensors are weights.

    declared: list[str] = field(default_factory=list)
    """The constants that the source lists by name, as opposed to literals among its nodes."""
    untrained: set[str] = field(default_factory=set)
    """The declared constants that the source shows to be no weights."""
    cast_with_weights: list[str] = field(default_factory=list)
    """The declared constants that are no weights but take their dtype, as an epsilon does."""

    def walk(self) -> Iterator[Graph]:
        """Yield this graph and all within it."""
        yield self
        for node in self.nodes:
            for graph in node.graphs():
                yield from graph.walk()
