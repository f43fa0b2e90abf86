"""How far a file may make the reader go. A few bytes can call for a vast graph."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from onnx import FunctionProto, NodeProto

import crosstensor as xt

MOST_NODES = 1_000_000
"""To how many nodes a model's functions may expand."""

DEEPEST = 32
"""How deep its graphs and functions may be within each other."""

FunctionKey = tuple[str, str, str]
"""The domain, the name and the overload by which a node calls a function."""


def function_key(node: NodeProto) -> FunctionKey:
    return node.domain, node.op_type, node.overload


def check_expansion(
    nodes: Iterable[NodeProto], functions: Mapping[FunctionKey, FunctionProto]
) -> None:
    """Refuse functions that call themselves or expand too far, before any of them is inlined."""
    sizes: dict[FunctionKey, int] = {}  # Each function is counted once, however often it is called.

    def count(nodes: Iterable[NodeProto], callers: tuple[FunctionKey, ...]) -> int:
        total = 0
        for node in nodes:
            key = function_key(node)
            if key in callers or len(callers) > DEEPEST:
                raise xt.ConversionError(
                    f"function {node.op_type!r} is in a cycle of calls, or over {DEEPEST} calls "
                    "deep; export the model without local functions"
                )
            if key in functions and key not in sizes:
                sizes[key] = count(functions[key].node, (*callers, key))
            total += 1 + sizes.get(key, 0)
            for attribute in node.attribute:
                total += count(attribute.g.node, callers)
        if total > MOST_NODES:
            raise xt.ConversionError(
                f"its functions expand to over {MOST_NODES:,} nodes; export it with loops instead"
            )
        return total

    count(nodes, ())
