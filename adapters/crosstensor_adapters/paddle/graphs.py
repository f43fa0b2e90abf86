"""Walking the graph that Paddle's autograd has recorded, or that a static program holds.

Nothing else tells whether a result depends on a trainable tensor that a function closes over.
"""

import ctypes
import sys
from collections.abc import Iterator
from typing import Any

import paddle

from crosstensor.capabilities import Tensor, Tensors


def graph_nodes(results: Tensors, stops: Tensors) -> Iterator[tuple[Any, bool]]:
    """Yield each node behind some results, and whether it is a leaf. The walk ends at `stops`."""
    is_eager = paddle.in_dynamic_mode()

    def nodes_of(tensors: Tensors) -> list[Any]:
        return [_node_of(x) if is_eager else x for x in tensors if not x.stop_gradient]

    def sources(node: Any) -> list[Any]:
        if is_eager:
            return [earlier for earlier in node.next_functions if earlier is not None]
        op = node.get_defining_op()
        return nodes_of(op.operands_source()) if op else []

    def identity(node: Any) -> int:
        return node.node_ptr() if is_eager else node.id

    seen = set(map(identity, nodes_of(stops)))
    waiting = nodes_of(results)
    while waiting:
        node = waiting.pop()
        if node is not None and identity(node) not in seen:
            seen.add(identity(node))
            earlier = sources(node)
            yield node, not earlier
            waiting += earlier


def _node_of(x: Tensor) -> Any:
    """Return `x.grad_fn`, which is the only way from a tensor into the graph.

    Paddle's getter leaks a reference at each read, which would keep the whole graph alive, with
    all that it has saved. A second read shows whether this release does. If so, both are undone.
    """
    node = x.grad_fn
    if node is None:
        return None
    references = sys.getrefcount(node)
    leaks = x.grad_fn is node and sys.getrefcount(node) == references + 1
    if leaks:
        for _ in range(2):
            ctypes.pythonapi.Py_DecRef(ctypes.py_object(node))
    return node
