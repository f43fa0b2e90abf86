"""Putting nodes in an order in which they can run, and dropping those that no output needs."""

from __future__ import annotations

import crosstensor as xt
from crosstensor._graph.graph import Graph, Node, written_name


def order(graph: Graph) -> None:
    """Sort a graph's nodes, keeping an order that is right, and find what it closes over."""
    defined = {port.name for port in graph.inputs} | graph.constants.keys()
    makers: dict[str, int] = {}
    for i, node in enumerate(graph.nodes):
        for name in filter(None, node.outputs):
            if name in defined or makers.setdefault(name, i) != i:
                raise xt.ConversionError(
                    f"{node} defines {written_name(name)!r} again; export the model again"
                )
    ordered: list[Node] = []
    is_done: dict[int, bool] = {}
    for first in range(len(graph.nodes)):
        stack = [] if first in is_done else [(first, iter(graph.nodes[first].reads()))]
        while stack:
            i, names = stack[-1]
            is_done[i] = False
            waiting = (makers[name] for name in names if name in makers)
            earlier = next((j for j in waiting if not is_done.get(j)), None)
            if earlier is None:
                is_done[stack.pop()[0]] = True
                ordered.append(graph.nodes[i])
            elif earlier in is_done:
                raise xt.ConversionError(
                    f"its graph has a cycle through {graph.nodes[i]}; export the model again"
                )
            else:
                stack.append((earlier, iter(graph.nodes[earlier].reads())))
    graph.nodes = ordered
    prune(graph)
    read = [name for node in graph.nodes for name in node.reads()]
    read += [port.name for port in graph.outputs if port.name]
    graph.captures = [n for n in dict.fromkeys(read) if n not in defined and n not in makers]


def prune(graph: Graph) -> None:
    """Drop the nodes of a sorted graph that no output needs."""
    needed, kept = {port.name for port in graph.outputs}, []
    for node in reversed(graph.nodes):
        if any(name and name in needed for name in node.outputs):
            needed.update(node.reads())
            kept.append(node)
    graph.nodes = kept[::-1]
