"""Which nodes make and read each value of a model, through all of its graphs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from crosstensor._base.typing import HostArray
from crosstensor._graph.graph import KEY, Graph, Node

CARRIERS = frozenset(
    {"Identity", "Cast", "CastLike", "Reshape", "Squeeze", "Unsqueeze", "Expand", "Transpose"}
    | {"Flatten", "Tile", "Slice"}
)
"""The operators that pass on the values of their first input."""

PRODUCTS = frozenset({"MatMul", "Gemm", "Einsum", "Conv", "ConvTranspose"})


class Flow:
    """The links between a model's values. It relies on no two of them sharing a name."""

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
        """The values that depend on the inputs' values."""
        self._origins: dict[str, str] = {}
        for node in self.nodes:
            for name in node.inputs:
                self.readers[name].append(node)
            if node.operator.nested or not self.data.isdisjoint(values_read(node)):
                self.data.update(filter(None, node.outputs))
            if node.op_type in CARRIERS:
                self._origins[node.outputs[0]] = self.origin(node.inputs[0])

    def origin(self, name: str) -> str:
        """Return the value that another one only casts or rearranges."""
        return self._origins.get(name, name)

    def array(self, name: str) -> HostArray | None:
        """Return the stored tensor that is a value's origin, if there is one."""
        return self.stored.get(self.origin(name))

    def is_number(self, name: str) -> bool:
        """Tell whether a value is one stored number."""
        array = self.array(name)
        return array is not None and array.size == 1

    def maker(self, name: str, op_types: Iterable[str]) -> Node | None:
        """Return the node that makes a value's origin, if it is of one of some operators."""
        node = self.makers.get(self.origin(name))
        return node if node is not None and node.op_type in op_types else None

    def upstream(self, names: Iterable[str], follow: Callable[[Node], Iterable[str]]) -> set[str]:
        """Return some values and those behind them. `follow` picks the inputs to go on with."""
        found = set()
        waiting = list(names)
        while waiting:
            name = waiting.pop()
            if name and name not in found:
                found.add(name)
                if name in self.makers:
                    waiting.extend(follow(self.makers[name]))
        return found

    def of_type(self, *op_types: str) -> Iterator[Node]:
        """Yield the nodes of some operators."""
        return (node for node in self.nodes if node.op_type in op_types)


def values_read(node: Node) -> list[str]:
    """List the inputs of which a node reads more than the shape."""
    return [name for i, name in enumerate(node.inputs) if i not in node.operator.described]
