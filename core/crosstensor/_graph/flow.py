"""Which nodes make and read each value of a model, through all of its graphs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable

from crosstensor._base.typing import HostArray
from crosstensor._graph.graph import KEY, Graph, Node
from crosstensor._graph.meanings import CARRIERS, Meaning


class Flow:
    """The links between a model's values.

    Attributes:
        nodes: The nodes of all its graphs, each graph's in their order.
        outputs: The outputs of all its graphs.
        stored: The constants of all its graphs.
        makers: The node that makes each value.
        readers: The nodes that have each value as an input.
        data: The values that depend on the inputs' values.
    """

    def __init__(self, graph: Graph) -> None:
        graphs = list(graph.walk())
        self.nodes = [node for each in graphs for node in each.nodes]
        self.outputs = [port.name for each in graphs for port in each.outputs]
        self.stored: dict[str, HostArray] = {
            name: array for each in graphs for name, array in each.constants.items()
        }
        self.makers = {name: node for node in self.nodes for name in node.outputs if name}
        self.readers: dict[str, list[Node]] = defaultdict(list)
        self.data = {KEY} | {port.name for each in graphs for port in each.inputs}
        self._origins: dict[str, str] = {}
        for node in self.nodes:
            for name in node.inputs:
                self.readers[name].append(node)
            if node.operator.nested or not self.data.isdisjoint(values_read(node)):
                self.data.update(filter(None, node.outputs))
            if node.meaning in CARRIERS:
                self._origins[node.outputs[0]] = self.origin(node.inputs[0])

    def origin(self, name: str) -> str:
        """Follow a value back through casts and rearrangements, and return where it started."""
        return self._origins.get(name, name)

    def array(self, name: str) -> HostArray | None:
        """Return the stored tensor that is a value's origin, if there is one."""
        return self.stored.get(self.origin(name))

    def is_stored(self, name: str) -> bool:
        """Tell whether a value's origin is a stored tensor."""
        return self.origin(name) in self.stored

    def is_number(self, name: str) -> bool:
        """Tell whether a value's origin is one stored number."""
        array = self.array(name)
        return array is not None and array.size == 1

    def maker(self, name: str, meanings: Collection[Meaning]) -> Node | None:
        """Return the node that makes a value's origin, if it has one of some meanings."""
        node = self.makers.get(self.origin(name))
        if node is None or node.meaning not in meanings:
            return None
        return node

    def upstream(self, names: Iterable[str], follow: Callable[[Node], Iterable[str]]) -> set[str]:
        """Return some values and those that they are made from.

        `follow` is given each node on the way, and picks the inputs to go on with.
        """
        found = set()
        waiting = list(names)
        while waiting:
            name = waiting.pop()
            if name and name not in found:
                found.add(name)
                if name in self.makers:
                    waiting.extend(follow(self.makers[name]))
        return found

    def nodes_of(self, *meanings: Meaning) -> list[Node]:
        """List the nodes that have one of some meanings, in their order."""
        return [node for node in self.nodes if node.operator.meaning in meanings]


def values_read(node: Node) -> list[str]:
    """List the inputs of which a node reads more than the shape."""
    return [name for i, name in enumerate(node.inputs) if i not in node.operator.described]
