"""What the names in a list of nodes mean, which depends on where the list stands.

A branch, a body and a function each have values of their own, which hide those of the same names
outside. In a `Graph` no two values share a name, so these get a mark after theirs. A function's
nodes may also refer to the attributes of the node that calls it.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from onnx import AttributeProto, FunctionProto, GraphProto, NodeProto

import crosstensor as xt
from crosstensor._readers.onnx.limits import DEEPEST
from crosstensor._readers.onnx.schemas import opsets_of


class Attribute(NamedTuple):
    """An attribute, with the environment in which it was written. A graph in it is read there."""

    proto: AttributeProto
    environment: Environment


@dataclass(frozen=True)
class Environment:
    """The opsets, the values and the attributes that a list of nodes sees."""

    opsets: Mapping[str, int]
    """The version of each domain."""
    rename: Callable[[str], str] = str
    """Turns a value's name in the file into its name in the `Graph`."""
    attributes: Mapping[str, Attribute] = field(default_factory=dict)
    """The attributes with which the function around the nodes was called."""
    depth: int = 0

    def renamed(self, names: Sequence[str]) -> list[str]:
        """Rename a node's inputs or outputs. The empty name, of one that is left out, stays."""
        return [self.rename(name) if name else "" for name in names]

    def attributes_of(self, node: NodeProto) -> dict[str, Attribute]:
        """Return a node's attributes. One that refers to what the caller left out is left out."""
        found = {}
        for proto in node.attribute:
            if not proto.ref_attr_name:
                found[proto.name] = Attribute(proto, self)
            elif proto.ref_attr_name in self.attributes:
                found[proto.name] = self.attributes[proto.ref_attr_name]
        return found

    def within_graph(self, graph: GraphProto, mark: str) -> Environment:
        """Return the environment of a branch or a body, which also sees the values of this one."""
        own = {each.name for each in (*graph.input, *graph.initializer)}
        own.update(each.values.name for each in graph.sparse_initializer)
        own.update(name for node in graph.node for name in node.output)

        def rename(name: str) -> str:
            return name + mark if name in own else self.rename(name)

        return Environment(self.opsets, rename, self.attributes, self._next_depth())

    def within_function(
        self,
        function: FunctionProto,
        inputs: Sequence[str],
        attributes: Mapping[str, Attribute],
        mark: str,
    ) -> Environment:
        """Return the environment of a function's nodes, in one call of it."""
        arguments = dict.fromkeys(function.input, "")  # A call may leave out the last inputs.
        arguments.update(zip(function.input, inputs, strict=False))

        def rename(name: str) -> str:
            return arguments.get(name, name + mark)

        opsets = {**self.opsets, **opsets_of(function.opset_import)}
        defaults = {proto.name: Attribute(proto, self) for proto in function.attribute_proto}
        return Environment(opsets, rename, {**defaults, **attributes}, self._next_depth())

    def _next_depth(self) -> int:
        if self.depth >= DEEPEST:
            raise xt.ConversionError(
                f"its graphs and functions nest more than {DEEPEST} deep; export it flatter"
            )
        return self.depth + 1
