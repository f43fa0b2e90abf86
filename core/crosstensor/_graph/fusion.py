"""Finding layers that an exporter took apart, so that each runs as one of `xt.nn`'s kernels."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from crosstensor._graph.graph import Graph, Node
from crosstensor._graph.ordering import prune
from crosstensor._readers.onnx.operators import OPERATORS, OWN_DOMAIN

# A pattern is a name to bind, a number that a scalar constant must equal, or an operator followed
# by the patterns of its inputs.
Pattern = str | float | tuple[Any, ...]
Shapes = Mapping[str, tuple[int, ...]]

_CENTRED = ("Sub", "x", ("ReduceMean", "x"))
_DEVIATION = ("Sqrt", ("Add", ("ReduceMean", ("Pow", _CENTRED, 2.0)), "epsilon"))
_LAYER_NORM = ("Add", ("Mul", ("Div", _CENTRED, _DEVIATION), "scale"), "bias")
_ONE_PLUS_ERF = ("Add", ("Erf", ("Div", "x", math.sqrt(2))), 1.0)
_GELUS = (("Mul", ("Mul", "x", _ONE_PLUS_ERF), 0.5), ("Mul", ("Mul", "x", 0.5), _ONE_PLUS_ERF))
_SILU = ("Mul", "x", ("Sigmoid", "x"))
_PRODUCTS = {True: ("MatMul", "x", ("Transpose", "w")), False: ("MatMul", "x", "w")}


def fused(whole: Graph, weights: Shapes) -> Graph:
    """Return a graph with one node for each layer, where nothing else reads the layer's parts.

    `weights` has the shape of each floating weight.
    """
    graph = replace(whole, nodes=list(whole.nodes))
    fuser = _Fuser(graph, weights)
    for i in reversed(range(len(graph.nodes))):
        node = graph.nodes[i]
        if node.op_type in ("Add", "Mul", "MatMul") and id(node) not in fuser.absorbed:
            graph.nodes[i] = fuser.fused(node) or node
    prune(graph)
    return graph


class _Fuser:
    def __init__(self, graph: Graph, weights: Shapes) -> None:
        self.absorbed: set[int] = set()
        self._constants = graph.constants
        self._weights = weights
        self._makers = {name: node for node in graph.nodes for name in node.outputs}
        self._readers = Counter(name for node in graph.nodes for name in node.reads())
        self._readers.update(port.name for port in graph.outputs)
        self._parts: dict[int, Node] = {}

    def fused(self, node: Node) -> Node | None:
        found = self._find(_LAYER_NORM, node)
        if found and (epsilon := self._scalar(found["epsilon"])) is not None:
            scale, bias = self._shape(found["scale"]), self._shape(found["bias"])
            if scale is not None and len(scale) == 1 and scale == bias:
                inputs = [found["x"], found["scale"], found["bias"]]
                return self._replace(node, "LayerNormalization", inputs, epsilon=epsilon)
        for pattern in _GELUS:
            if found := self._find(pattern, node):
                return self._replace(node, "Gelu", [found["x"]])
        if found := self._find(_SILU, node):
            return self._replace(node, "Swish", [found["x"]])
        for is_transposed, product in _PRODUCTS.items():
            found = self._find(("Add", product, "b"), node)
            found = found or (self._find(product, node) if is_transposed else None)
            shape = self._shape(found["w"]) if found else None
            if found is None or shape is None or len(shape) != 2:
                continue
            if "b" not in found or self._shape(found["b"]) == (shape[0 if is_transposed else 1],):
                inputs = [found[name] for name in "xwb" if name in found]
                return self._replace(node, f"{OWN_DOMAIN}.Linear", inputs, by_rows=is_transposed)
        return None

    def _replace(self, node: Node, op_type: str, inputs: list[str], **attributes: Any) -> Node:
        self.absorbed.update(self._parts)
        label = op_type.rpartition(".")[2]
        return Node(label, node.name, OPERATORS[op_type], inputs, node.outputs, attributes)

    def _find(self, pattern: Pattern, node: Node) -> dict[str, str] | None:
        self._parts = {}
        found = self._match(pattern, node.outputs[0], {})
        if found is None:
            return None
        inside = Counter(name for part in self._parts.values() for name in part.inputs)
        results = [part.outputs[0] for part in self._parts.values() if part is not node]
        return found if all(inside[name] == self._readers[name] for name in results) else None

    def _match(self, pattern: Pattern, name: str, found: dict[str, str]) -> dict[str, str] | None:
        if isinstance(pattern, str):
            return found | {pattern: name} if found.get(pattern, name) == name else None
        if isinstance(pattern, float):
            value = self._scalar(name)
            return found if value and math.isclose(value, pattern, rel_tol=1e-7) else None
        node = self._makers.get(name)
        if node is None or node.op_type != pattern[0] or not self._is_plain(node):
            return None
        for inputs in [node.inputs, *([node.inputs[::-1]] * (node.op_type in ("Add", "Mul")))]:
            result: dict[str, str] | None = found
            before = dict(self._parts)
            for part, each in zip(pattern[1:], inputs, strict=False):
                result = None if result is None else self._match(part, each, result)
            if result is not None:
                self._parts[id(node)] = node
                return result
            self._parts = before
        return None

    def _is_plain(self, node: Node) -> bool:
        """Tell whether a node has the attributes that the patterns mean."""
        if node.op_type == "Transpose":
            return node.attributes.get("perm", [1, 0]) == [1, 0]
        if node.op_type != "ReduceMean":
            return True
        axes = node.attributes.get("axes")
        if len(node.inputs) > 1 and node.inputs[1] in self._constants:
            axes = self._constants[node.inputs[1]].tolist()
        return axes == [-1] and bool(node.attributes["keepdims"])

    def _scalar(self, name: str) -> float | None:
        array = self._constants.get(name)
        return float(array) if array is not None and array.ndim == 0 else None

    def _shape(self, name: str) -> tuple[int, ...] | None:
        if name in self._weights:
            return self._weights[name]
        array = self._constants.get(name)
        return array.shape if array is not None and array.dtype.kind in "fV" else None
