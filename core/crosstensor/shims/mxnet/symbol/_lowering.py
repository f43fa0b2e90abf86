"""Turning a symbol into a `Graph`, which the library's interpreter runs.

The operators are those of `nd`. They take `NDArray`s, follow the training mode and the selected
backend, and may update running statistics. So every one is stateful: the interpreter computes
nothing ahead, and only calls them in order and frees each value after its last use.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from crosstensor._graph.graph import MARK, Graph, Node, Operator, Port
from crosstensor.shims.mxnet.symbol._open_lengths import needs_equal_shapes, open_axes, stretched
from crosstensor.shims.mxnet.symbol._operators import OPERATORS
from crosstensor.shims.mxnet.symbol._symbols import Output, Symbol, SymbolNode


def lowered(symbol: Symbol) -> Graph:
    """Return a symbol's graph, whose inputs are the variables in the order of `list_inputs()`."""
    nodes = symbol._nodes()
    positions = {node: position for position, node in enumerate(nodes)}

    def name_of(output: Output) -> str:
        node, index = output
        if node.operator is None:
            return node.name + MARK  # Variables of one name are one variable.
        return f"{node.name}{MARK}{positions[node]}.{index}"  # Operators may share a name.

    used: dict[SymbolNode, set[int]] = defaultdict(set)
    for node, index in symbol._used():
        used[node].add(index)
    open_inputs = _open_inputs(nodes)

    graph = Graph(
        inputs=[Port(name + MARK) for name in symbol.list_inputs()],
        outputs=[Port(name_of(output)) for output in symbol._outputs],
    )
    for node in nodes:
        if node.operator is None:
            continue
        indices = sorted(used[node])
        # The node itself is not bound, as a pickle of the graph would follow all of its inputs.
        function = partial(
            _apply, node.operator, node.keywords, node.options, open_inputs.get(node), indices
        )
        operator = Operator(function, stateful=True)
        inputs = [name_of(output) for output in node.inputs]
        outputs = [name_of((node, index)) for index in indices]
        graph.nodes.append(Node(node.operator, node.name, operator, inputs, outputs))
    return graph


def _open_inputs(nodes: Sequence[SymbolNode]) -> dict[SymbolNode, dict[int, list[int]]]:
    """Find the nodes whose inputs must be `stretched`, each with what that function takes."""
    # The nodes that follow from a constant with an open length, each with its own open axes.
    opened: dict[SymbolNode, list[int]] = {}
    found = {}
    for node in nodes:
        inputs = {i: opened[x] for i, (x, _) in enumerate(node.inputs) if x in opened}
        axes = open_axes(node.operator, node.options)
        if axes or inputs:
            opened[node] = axes
        if inputs and needs_equal_shapes(node.operator):
            found[node] = inputs
    return found


def _apply(
    operator: str,
    keywords: Sequence[str],
    options: Mapping[str, Any],
    open_inputs: Mapping[int, list[int]] | None,
    indices: list[int],
    *arrays: Any,
) -> Any:
    """Call an operator, and return those of its outputs that the graph uses."""
    if open_inputs:
        arrays = tuple(stretched(operator, options, arrays, open_inputs))
    if keywords:
        named = dict(zip(keywords, arrays, strict=False))
        result = OPERATORS[operator](*arrays[len(keywords) :], **named, **options)
    else:
        result = OPERATORS[operator](*arrays, **options)

    if isinstance(result, (list, tuple)):
        return _picked(result, indices)
    return result if indices == [0] else _picked([result], indices)


def _picked(results: Sequence[Any], indices: Sequence[int]) -> tuple[Any, ...]:
    return tuple([results[index] for index in indices])
