"""A graph as the interpreter holds it, free of the protocol buffers that it came from."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from crosstensor._base.dtypes import DType
from crosstensor._base.typing import HostArray

KEY = "\0key"
"""The name of the random key, which random operators take as a first input."""

MARK = "\0#"
"""A value of a branch, a body or a function has this and a number after its name in the file."""


def written_name(name: str) -> str:
    """Return the name that a value has in the file."""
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
    """A function over tensors, and what the interpreter must know to schedule it."""

    function: Callable[..., Any]
    parameters: tuple[str, ...] = ()
    static: frozenset[int] = frozenset()
    """The inputs that it takes as Python numbers or lists."""
    described: frozenset[int] = frozenset()
    """The inputs of which it reads only the shape and the dtype."""
    dynamic: bool = False
    """Whether the shapes of its results can depend on the values of tensors."""
    random: bool = False
    nested: bool = False
    """Whether it runs graphs, and so takes `place` and leaves its inputs where they are."""
    exact: Callable[..., Any] | None = None
    """If it computes with integers: the function for those that stand in for a wider dtype."""


@dataclass
class Node:
    """One use of an operator. An input or an output that is left out has the empty name."""

    op_type: str
    name: str
    operator: Operator
    inputs: list[str]
    outputs: list[str]
    attributes: dict[str, Any] = field(default_factory=dict)
    typed_like: list[str] = field(default_factory=list)
    """The inputs whose dtype its first output has."""

    def graphs(self) -> Iterator[Graph]:
        """Yield the branches or the body."""
        return (each for each in self.attributes.values() if isinstance(each, Graph))

    def reads(self) -> list[str]:
        """List the values that must exist before it runs, with those that its graphs close over."""
        inner = [name for graph in self.graphs() for name in graph.captures]
        return [name for name in (*self.inputs, *inner) if name]

    def __str__(self) -> str:
        return f"node {self.name!r} ({self.op_type})"


@dataclass
class Graph:
    """Nodes in an order in which they can run."""

    inputs: list[Port]
    outputs: list[Port]
    nodes: list[Node]
    constants: dict[str, HostArray]
    initializers: list[str]
    """Which of the constants were stored as initialisers, and not as nodes."""
    captures: list[str] = field(default_factory=list)
    """The values that it takes from the graphs around it."""
    defaulted: list[Port] = field(default_factory=list)
    """The inputs that an initialiser stands for, unless a call gives them."""
    untrained: set[str] = field(default_factory=set)
    """The initialisers that the exporter's notes show to be no parameters."""
    terms: list[str] = field(default_factory=list)
    """The initialisers that are no weights but are computed with, and so are cast with those."""
    unbounded: list[int] = field(default_factory=list)
    """The positions of the outputs that may hold an end of int64."""

    def walk(self) -> Iterator[Graph]:
        """Yield this graph and all within it."""
        yield self
        for node in self.nodes:
            for graph in node.graphs():
                yield from graph.walk()
