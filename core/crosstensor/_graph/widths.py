"""Keeping integers right on a backend that lacks their dtype, as JAX lacks int64 without x64.

Another dtype is then its substitute, and a tensor does not say so. This pass follows the dtypes
that the source declares through a graph. A node that may compute in a substitute is made to check
its result, or to clip it if its operator saturates. A node that only moves integers, or that is
worked out on the host, checks nothing.

Exporters write the ends of int64 for "no bound", and the ends of int32 stand for those. They serve
in a comparison, but must not be computed with or returned. So the pass also follows which values
are unbounded: those that may hold such an end.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import crosstensor as xt
from crosstensor._base.typing import HostArray, Tensor
from crosstensor._calls.overflow import too_narrow
from crosstensor._graph.graph import Graph, Node, Operator
from crosstensor._graph.places import is_unbounded
from crosstensor._graph.tensors import refuse_if
from crosstensor._runtime.owners import adapter_of

_OFTEN_LACKING = ("int16", "uint16", "uint32", "uint64")
"""A signed or wider dtype may stand in for these, and would not wrap around where they do."""


def guard_integers(graph: Graph, weights: Mapping[str, HostArray]) -> list[int]:
    """Give checks to the nodes that need them.

    Returns:
        The positions of the unbounded outputs, which the caller must pass to `refuse_ends`.
    """
    dtypes = {name: xt.dtype(array) for name, array in weights.items()}
    unbounded: set[str] = set()
    _guard(graph, dtypes, unbounded)
    return [i for i, port in enumerate(graph.outputs) if port.name in unbounded]


def _guard(graph: Graph, dtypes: dict[str, xt.DType], unbounded: set[str]) -> None:
    """Go through one graph, and add what is learnt of its values to `dtypes` and `unbounded`."""
    dtypes.update({port.name: port.dtype for port in graph.inputs if port.dtype})
    for name, array in graph.constants.items():
        dtypes[name] = xt.dtype(array)
        if dtypes[name] is xt.int64 and is_unbounded(array).any():
            unbounded.add(name)

    for node in graph.nodes:
        operator = node.operator
        tensors = [node.inputs[i] for i in operator.tensor_positions(len(node.inputs))]
        meets_end = not unbounded.isdisjoint(tensors)
        # An operator that computes will refuse an end. Any other may hand it on.
        passes_end = meets_end and operator.exact is None
        for inner in node.graphs():
            if meets_end:
                unbounded.update(port.name for port in inner.inputs)
            _guard(inner, dtypes, unbounded)
            if any(port.name in unbounded for port in inner.outputs):
                passes_end = True

        dtype = _declared_dtype(node, dtypes)
        if dtype is not None:
            dtypes[node.outputs[0]] = dtype
        if passes_end and dtype in (None, xt.int64):
            unbounded.update(filter(None, node.outputs))
        if operator.exact is not None:
            node.operator = _checked(operator, dtype, meets_end)
        elif operator.saturates and dtype is not None and dtype.name in _OFTEN_LACKING:
            function = partial(_saturated, dtype, operator.function)
            node.operator = replace(operator, function=function)


def _declared_dtype(node: Node, dtypes: Mapping[str, xt.DType]) -> xt.DType | None:
    """Return the dtype that the source gives a node's first output, if that is known."""
    if node.dtype is not None:
        return node.dtype
    return next((dtypes[name] for name in node.typed_like if name in dtypes), None)


def _checked(operator: Operator, dtype: xt.DType | None, meets_end: bool) -> Operator:
    """Return an operator with the checks that a result of some dtype needs."""
    function = operator.function
    if dtype is None or dtype.name in ("int64", "uint64"):
        function = operator.exact or function
    if dtype is not None and dtype.name in _OFTEN_LACKING:
        function = partial(_within, dtype, function)
    if meets_end:
        function = partial(_without_ends, function)
    return operator if function is operator.function else replace(operator, function=function)


def _within(dtype: xt.DType, function: Callable[..., Any], /, *inputs: Any, **options: Any) -> Any:
    """Call a function, and refuse a result in a substitute that `dtype` itself would not hold."""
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


def _saturated(
    dtype: xt.DType, function: Callable[..., Any], /, *inputs: Any, **options: Any
) -> Any:
    """Call a function, and clip a result in a substitute to the range of `dtype` itself."""
    result = function(*inputs, **options)
    found = xt.dtype(result)
    if found is dtype:
        return result
    lowest = max(xt.iinfo(dtype).min, xt.iinfo(found).min)
    highest = min(xt.iinfo(dtype).max, xt.iinfo(found).max)
    return xt.clip(result, lowest, highest)


def _without_ends(function: Callable[..., Any], /, *inputs: Any, **options: Any) -> Any:
    for x in inputs:
        refuse_ends(x)
    return function(*inputs, **options)


def refuse_ends(x: Tensor) -> None:
    """Refuse the ends of int32 where they stand for those of int64."""
    if not xt.is_tensor(x) or xt.dtype(x) is not xt.int32:
        return
    adapter = adapter_of(x)
    if adapter.inventory.holds(xt.int64):
        return
    is_greatest = xt.equal(x, 2**31 - 1)
    is_least = xt.equal(x, -(2**31))
    error = too_narrow(adapter, "a constant at an end of int64", xt.int32)
    refuse_if(xt.logical_or(is_greatest, is_least), error)
