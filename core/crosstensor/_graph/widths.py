"""Keeping integers right on a backend that lacks their dtype, as JAX lacks int64 without x64.

Another dtype then stands in, and a tensor does not say so. This pass follows the declared dtypes
through a graph, and has those nodes check their results that may compute in such a stand-in. A node
that only moves integers, or that is worked out on the host, checks nothing.

Exporters write the ends of int64 for "no bound", and the ends of int32 stand for those. They serve
in a comparison, but must not be computed with or returned.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import crosstensor as xt
from crosstensor._base.typing import HostArray, Tensor
from crosstensor._calls.overflow import too_narrow
from crosstensor._graph.graph import Graph, Node
from crosstensor._graph.places import is_unbounded
from crosstensor._graph.tensors import refuse_if
from crosstensor._runtime.owners import adapter_of

_OFTEN_LACKING = ("int16", "uint16", "uint32", "uint64")
"""A signed or wider dtype may stand in for these, and would not wrap around where they do."""


def guard_integers(graph: Graph, weights: Mapping[str, HostArray]) -> None:
    """Give the nodes that need them their checks, and note the outputs that need one."""
    dtypes = {name: xt.dtype(array) for name, array in weights.items()}
    unbounded: set[str] = set()
    _guard(graph, dtypes, unbounded)
    graph.unbounded = [i for i, port in enumerate(graph.outputs) if port.name in unbounded]


def _guard(graph: Graph, dtypes: dict[str, xt.DType], unbounded: set[str]) -> None:
    """Go through one graph. `unbounded` gathers the values that may hold an end of int64."""
    dtypes.update({port.name: port.dtype for port in graph.inputs if port.dtype})
    for name, array in graph.constants.items():
        dtypes[name] = xt.dtype(array)
        if dtypes[name] is xt.int64 and is_unbounded(array).any():
            unbounded.add(name)

    for node in graph.nodes:
        no_tensors = node.operator.static | node.operator.described
        tensors = [name for i, name in enumerate(node.inputs) if i not in no_tensors]
        meets_end = not unbounded.isdisjoint(tensors)
        passes_end = meets_end and node.operator.exact is None
        for inner in node.graphs():
            if meets_end:
                unbounded.update(port.name for port in inner.inputs)
            _guard(inner, dtypes, unbounded)
            passes_end = passes_end or any(port.name in unbounded for port in inner.outputs)

        dtype = _declared(node, dtypes)
        if dtype is not None:
            dtypes[node.outputs[0]] = dtype
        if passes_end and dtype in (None, xt.int64):
            unbounded.update(filter(None, node.outputs))
        if node.operator.exact is not None:
            node.operator = replace(node.operator, function=_checked(node, dtype, meets_end))


def _declared(node: Node, dtypes: Mapping[str, xt.DType]) -> xt.DType | None:
    """Return the dtype that the specification gives a node's first output, if that is known."""
    if "to" in node.attributes:
        target: xt.DType | None = node.attributes["to"]
        return target
    return next((dtypes[name] for name in node.typed_like if name in dtypes), None)


def _checked(node: Node, dtype: xt.DType | None, meets_end: bool) -> Callable[..., Any]:
    """Return a node's function, with the checks that a result of some dtype needs."""
    function = node.operator.function
    if dtype is None or dtype.name in ("int64", "uint64"):
        function = node.operator.exact or function
    if dtype is not None and dtype.name in _OFTEN_LACKING:
        function = partial(_within, dtype, function)
    if meets_end:
        function = partial(_without_ends, function)
    return function


def _within(dtype: xt.DType, function: Callable[..., Any], /, *inputs: Any, **options: Any) -> Any:
    result = function(*inputs, **options)
    found = xt.dtype(result)
    if found is dtype:
        return result
    adapter = adapter_of(result)
    error = xt.ConversionError(
        f"a result would wrap around in {dtype.name}, which {adapter.name} lacks; "
        f"{adapter.inventory.advice}"
    )
    refuse_if(xt.less(result, xt.iinfo(dtype).min), error)
    if found.bits > dtype.bits:
        refuse_if(xt.greater(result, xt.iinfo(dtype).max), error)
    return result


def _without_ends(function: Callable[..., Any], /, *inputs: Any, **options: Any) -> Any:
    for x in inputs:
        refuse_ends(x)
    return function(*inputs, **options)


def refuse_ends(x: Tensor) -> None:
    """Refuse the ends of int32 where they stand for those of int64."""
    if not xt.is_tensor(x) or xt.dtype(x) is not xt.int32:
        return
    adapter = adapter_of(x)
    if not adapter.inventory.holds(xt.int64):
        is_end = xt.logical_or(xt.equal(x, 2**31 - 1), xt.equal(x, -(2**31)))
        refuse_if(is_end, too_narrow(adapter, "a constant at an end of int64", xt.int32))
