"""Taking the trainable tensors out of a model whose source does not say which they are.

The weights are the floating constants that the source declares by name, less the settings. Some
exporters keep their layers in literals instead. If no declared constant looks like a layer's, then
the literals that do are the weights.
"""

from __future__ import annotations

from itertools import count

import crosstensor as xt
from crosstensor._base.typing import HostArray
from crosstensor._graph.flow import Flow, values_read
from crosstensor._graph.graph import IDENTITY, Graph, Node, written_name
from crosstensor._graph.meanings import PRODUCTS, Meaning
from crosstensor._graph.ordering import order
from crosstensor._graph.settings import find_settings

_ELEMENTWISE: tuple[Meaning, ...] = (
    "add",
    "subtract",
    "multiply",
    "divide",
    "pow",
    "maximum",
    "minimum",
    "clip",
    "where",
)


def take_weights(graph: Graph) -> dict[str, HostArray]:
    """Remove the weights from the constants of a model's graphs, and return them."""
    flow = Flow(graph)
    chosen = _choose(graph, flow)
    graph.cast_with_weights = [
        name for name in graph.declared if name not in chosen and _only_meets_data(flow, name)
    ]

    names_in_use = {*flow.stored, *flow.makers, *flow.data}
    weights = {}
    has_moved_out = False
    for owner in graph.walk():
        for name in [name for name in owner.constants if name in chosen]:
            public_name = written_name(name)
            if public_name != name:
                # It belongs to a branch, a body or a function, which now reads it from outside.
                public_name = _unused(public_name, names_in_use)
                names_in_use.add(public_name)
                owner.nodes.append(Node("identity", public_name, IDENTITY, [public_name], [name]))
                has_moved_out = True
            weights[public_name] = owner.constants.pop(name)

    if has_moved_out:
        for owner in reversed(list(graph.walk())):  # What a body closes over bears on its owner.
            order(owner)
    return weights


def _choose(graph: Graph, flow: Flow) -> set[str]:
    """Return the names of the constants that are weights."""
    floats = {name for name, array in flow.stored.items() if xt.dtype(array).kind == "float"}
    candidates = floats - find_settings(flow) - graph.untrained

    # Among literals and within branches, a lone number is taken for a part of some formula.
    many_elements = {name for name, array in flow.stored.items() if array.size > 1}
    used_with_data = flow.upstream(flow.data, values_read)
    layer_like = used_with_data & (_in_layers(flow) | many_elements)

    declared_anywhere = {name for each in graph.walk() for name in each.declared}
    declared = candidates & {*graph.declared, *(declared_anywhere & layer_like)}
    if declared & layer_like:
        return declared
    return declared | (candidates & layer_like)


def _only_meets_data(flow: Flow, name: str) -> bool:
    """Tell whether a stored tensor is only combined with the inputs' values, element by element."""
    return all(
        node.meaning in _ELEMENTWISE and node.outputs[0] in flow.data for node in flow.readers[name]
    )


def _in_layers(flow: Flow) -> set[str]:
    """Find the stored tensors that stand where a layer has its weight, its scale or its bias."""
    layers = flow.nodes_of(*PRODUCTS, "normalization", "prelu")
    for node in flow.nodes_of("add"):
        if any(flow.maker(name, PRODUCTS) for name in node.inputs):
            layers.append(node)
    origins = {flow.origin(name) for node in layers for name in node.inputs}
    return {name for name in origins & flow.stored.keys() if flow.stored[name].ndim > 0}


def _unused(name: str, names_in_use: set[str]) -> str:
    """Return a name as it is, or else with the first number that makes it new."""
    if name not in names_in_use:
        return name
    numbered = (f"{name}.{i}" for i in count(1))
    return next(each for each in numbered if each not in names_in_use)
