"""Taking a file's trainable tensors out of its graphs."""

from __future__ import annotations

from itertools import count

import crosstensor as xt
from crosstensor._base.typing import HostArray
from crosstensor._graph.flow import PRODUCTS, Flow, values_read
from crosstensor._graph.graph import Graph, Node, written_name
from crosstensor._graph.ordering import order
from crosstensor._graph.settings import find_settings
from crosstensor._readers.onnx.operators import OPERATORS

_NORMALIZATIONS = [
    f"{kind}Normalization" for kind in ("Batch", "Group", "Instance", "Layer", "RMS")
]
_ELEMENTWISE = ("Add", "Sub", "Mul", "Div", "Pow", "Max", "Min", "Clip", "Where")


def take_weights(graph: Graph) -> dict[str, HostArray]:
    """Remove the weights from the constants of a model's graphs, and return them."""
    flow = Flow(graph)
    chosen = _choose(graph, flow)
    graph.terms = [
        name for name in graph.initializers if name not in chosen and _is_term(flow, name)
    ]
    taken = {*flow.stored, *flow.makers, *flow.data}
    weights = {}
    for each in graph.walk():
        for name in [name for name in each.constants if name in chosen]:
            key = written_name(name)
            if key != name:  # It belongs to a branch, a body or a function, and moves to the top.
                key = _unused(key, taken)
                taken.add(key)
                each.nodes.append(Node("Identity", key, OPERATORS["Identity"], [key], [name]))
            weights[key] = each.constants.pop(name)
    if weights.keys() != chosen:
        for each in reversed(list(graph.walk())):
            order(each)
    return weights


def _choose(graph: Graph, flow: Flow) -> set[str]:
    """Choose the floating initialisers that are no settings, or in their absence such constants."""
    untrained = find_settings(flow) | graph.untrained
    floats = {name for name, array in flow.stored.items() if xt.dtype(array).kind == "float"}
    candidates = floats - untrained
    # Among constants and within branches, a lone number is a part of some formula.
    substantial = _meeting_data(flow) & (_in_layers(flow) | _of_many_elements(flow))

    inner = {name for each in graph.walk() for name in each.initializers}
    chosen = candidates & {*graph.initializers, *(inner & substantial)}
    if chosen & substantial:
        return chosen
    return chosen | (candidates & substantial)


def _is_term(flow: Flow, name: str) -> bool:
    """Tell whether a stored tensor only meets values of the inputs, element by element."""
    return all(
        node.op_type in _ELEMENTWISE and node.outputs[0] in flow.data for node in flow.readers[name]
    )


def _of_many_elements(flow: Flow) -> set[str]:
    return {name for name, array in flow.stored.items() if array.size > 1}


def _meeting_data(flow: Flow) -> set[str]:
    """Find the values that bear on something which the inputs bear on too."""
    return flow.upstream(flow.data, values_read)


def _in_layers(flow: Flow) -> set[str]:
    """Find the stored tensors that stand where a layer has its kernel, its scale or its bias."""
    layers = list(flow.of_type(*PRODUCTS, *_NORMALIZATIONS, "PRelu"))
    layers += [
        node for node in flow.of_type("Add") if any(flow.maker(x, PRODUCTS) for x in node.inputs)
    ]
    origins = {flow.origin(name) for node in layers for name in node.inputs}
    return {name for name in origins & flow.stored.keys() if flow.stored[name].ndim}


def _unused(name: str, taken: set[str]) -> str:
    """Return a name as it is, or else with the first number that makes it new."""
    if name not in taken:
        return name
    return next(f"{name}.{i}" for i in count(1) if f"{name}.{i}" not in taken)
