"""Putting nodes in an order in which they can run, and dropping those that no output needs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import crosstensor as xt
from crosstensor._graph.graph import Graph, Node, written_name


def order(graph: Graph) -> None:
    """Sort a graph's nodes, drop the unused ones, and find the values that it closes over."""
    given = {port.name for port in graph.inputs} | graph.constants.keys()
    makers = _makers(graph.nodes, given)
    graph.nodes = _sorted(graph.nodes, makers)
    prune(graph)

    read = [name for node in graph.nodes for name in node.reads()]
    read += [port.name for port in graph.outputs if port.name]
    graph.captures = [
        name for name in dict.fromkeys(read) if name not in given and name not in makers
    ]


def prune(graph: Graph) -> None:
    """Drop the nodes of a sorted graph that no output needs."""
    needed = {port.name for port in graph.outputs if port.name}
    kept = []
    for node in reversed(graph.nodes):
        if not needed.isdisjoint(node.outputs):
            needed.update(node.reads())
            kept.append(node)
    graph.nodes = kept[::-1]


def _makers(nodes: Sequence[Node], given: set[str]) -> dict[str, int]:
    """Return the position of the node that makes each value."""
    makers: dict[str, int] = {}
    for position, node in enumerate(nodes):
        for name in filter(None, node.outputs):
            if name in given or makers.get(name, position) != position:
                raise xt.ConversionError(
                    f"{node} defines {written_name(name)!r} again; export the model again"
                )
            makers[name] = position
    return makers


def _sorted(nodes: Sequence[Node], makers: Mapping[str, int]) -> list[Node]:
    """Put each node after those that make its inputs.

    An order that is right already stays, as it decides how long each value lives. The search goes
    depth first, on a stack of its own, since a graph can be deeper than Python's.
    """
    ordered: list[Node] = []
    started: set[int] = set()
    finished: set[int] = set()
    for first in range(len(nodes)):
        if first in started:
            continue
        started.add(first)
        # Each entry has a node's position, and those of its inputs that are still to be looked at.
        stack = [(first, iter(nodes[first].reads()))]
        while stack:
            position, unseen = stack[-1]
            name = next(unseen, None)
            if name is None:
                stack.pop()
                finished.add(position)
                ordered.append(nodes[position])
                continue

            maker = makers.get(name)
            if maker is None or maker in finished:
                continue
            if maker in started:
                raise xt.ConversionError(
                    f"its graph has a cycle through {nodes[position]}; export the model again"
                )
            started.add(maker)
            stack.append((maker, iter(nodes[maker].reads())))
    return ordered
