"""Finding layers that a source took apart, so that each runs as one of `xt.nn`'s kernels.

A layer is described by a pattern, which is matched backwards from the node that gives its result.
A pattern is one of three things:

- A tuple is an operator's meaning, followed by the patterns of its inputs.
- A string matches any value, and names it. Where it stands twice, both must be the same value.
- A float matches a constant of that value, without axes.

In a pattern, "mean" is taken along the last axis and keeps it, and "transpose" swaps a matrix's
axes. An operator that can do more than that has a `fits_patterns` to tell its nodes apart.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import crosstensor as xt
from crosstensor import nn
from crosstensor._base.typing import Tensor
from crosstensor._graph.graph import Graph, Node, Operator
from crosstensor._graph.ordering import prune
from crosstensor._graph.tensors import dims

Pattern = str | float | tuple[Any, ...]
Shapes = Mapping[str, tuple[int, ...]]

_CENTRED = ("subtract", "x", ("mean", "x"))
_DEVIATION = ("sqrt", ("add", ("mean", ("pow", _CENTRED, 2.0)), "epsilon"))
_LAYER_NORM = ("add", ("multiply", ("divide", _CENTRED, _DEVIATION), "scale"), "bias")

_ONE_PLUS_ERF = ("add", ("erf", ("divide", "x", math.sqrt(2))), 1.0)
_ACTIVATIONS = (
    (("multiply", ("multiply", "x", _ONE_PLUS_ERF), 0.5), nn.gelu),
    (("multiply", ("multiply", "x", 0.5), _ONE_PLUS_ERF), nn.gelu),
    (("multiply", "x", ("sigmoid", "x")), nn.silu),
)

# Each pattern comes with the axis of the weight that runs over the layer's outputs.
_TRANSPOSED_PRODUCT = ("matmul", "x", ("transpose", "weight"))
_LINEAR_LAYERS = (
    (("add", _TRANSPOSED_PRODUCT, "bias"), 0),
    (_TRANSPOSED_PRODUCT, 0),
    (("add", ("matmul", "x", "weight"), "bias"), 1),
)

_LAST_OPERATORS = ("add", "multiply", "matmul")
_COMMUTATIVE = ("add", "multiply")


def fused(graph: Graph, weight_shapes: Shapes) -> Graph:
    """Return a graph with one node for each layer, where nothing else reads the layer's parts.

    `weight_shapes` has the shape of each floating weight.
    """
    fuser = _Fuser(graph, weight_shapes)
    # From the end, so that a linear layer is found with its bias before its product is found alone.
    nodes = [fuser.replacement(node) for node in reversed(graph.nodes)]
    result = replace(graph, nodes=nodes[::-1])
    prune(result)
    return result


def layer_norm(x: Tensor, scale: Tensor, bias: Tensor, *, epsilon: float) -> Tensor:
    shape = (dims(x)[-1],)
    if dims(scale) == shape:
        return nn.layer_norm(x, shape, scale, bias, epsilon)
    scaled = xt.multiply(nn.layer_norm(x, shape, eps=epsilon), scale)  # This broadcasts.
    return xt.add(scaled, bias)


def linear(x: Tensor, weight: Tensor, bias: Tensor = None, *, output_axis: int) -> Tensor:
    if output_axis == 1:
        weight = xt.matrix_transpose(weight)
    return nn.linear(x, weight, bias)


class _Match(NamedTuple):
    """What a pattern has matched so far."""

    values: dict[str, str]
    """The value that each of the pattern's strings stands for."""
    parts: tuple[Node, ...]
    """The nodes that its tuples stand for. The one that gives the result is the last."""


class _Fuser:
    def __init__(self, graph: Graph, weight_shapes: Shapes) -> None:
        self._constants = graph.constants
        self._weight_shapes = weight_shapes
        self._makers = {name: node for node in graph.nodes for name in node.outputs}
        self._uses = Counter(name for node in graph.nodes for name in node.reads())
        self._uses.update(port.name for port in graph.outputs)
        self._absorbed: set[int] = set()  # The ids of the nodes that are parts of a fused layer.

    def replacement(self, node: Node) -> Node:
        """Return one node for the layer that ends in `node`, or else `node` itself."""
        if node.meaning not in _LAST_OPERATORS or id(node) in self._absorbed:
            return node
        return (
            self._as_layer_norm(node) or self._as_activation(node) or self._as_linear(node) or node
        )

    def _as_layer_norm(self, node: Node) -> Node | None:
        match = self._find(_LAYER_NORM, node)
        if match is None:
            return None
        epsilon = self._number(match.values["epsilon"])
        shape = self._stored_shape(match.values["scale"])
        if epsilon is None or shape is None or len(shape) != 1:
            return None
        if self._stored_shape(match.values["bias"]) != shape:
            return None
        return self._absorb(match, layer_norm, ["x", "scale", "bias"], epsilon=epsilon)

    def _as_activation(self, node: Node) -> Node | None:
        for pattern, function in _ACTIVATIONS:
            match = self._find(pattern, node)
            if match is not None:
                return self._absorb(match, function, ["x"])
        return None

    def _as_linear(self, node: Node) -> Node | None:
        for pattern, output_axis in _LINEAR_LAYERS:
            match = self._find(pattern, node)
            if match is None:
                continue
            shape = self._stored_shape(match.values["weight"])
            if shape is None or len(shape) != 2:
                continue
            if "bias" not in match.values:
                return self._absorb(match, linear, ["x", "weight"], output_axis=output_axis)
            if self._stored_shape(match.values["bias"]) == (shape[output_axis],):
                return self._absorb(match, linear, ["x", "weight", "bias"], output_axis=output_axis)
        return None

    def _absorb(
        self, match: _Match, function: Callable[..., Any], arguments: Sequence[str], **options: Any
    ) -> Node:
        """Return a node that calls `function` in the place of all the nodes that were matched."""
        self._absorbed.update(map(id, match.parts))
        last = match.parts[-1]
        inputs = [match.values[argument] for argument in arguments]
        return Node(function.__name__, last.name, Operator(function), inputs, last.outputs, options)

    def _find(self, pattern: tuple[Any, ...], node: Node) -> _Match | None:
        """Match a whole layer, unless a value within it is also used outside."""
        match = self._match_node(pattern, node, _Match({}, ()))
        if match is None:
            return None
        parts = {id(part): part for part in match.parts}.values()  # A part may be matched twice.
        inner_uses = Counter(name for part in parts for name in part.inputs)
        inner_values = [part.outputs[0] for part in parts if part is not node]
        if any(inner_uses[name] != self._uses[name] for name in inner_values):
            return None
        return match

    def _match_value(self, pattern: Pattern, name: str, match: _Match) -> _Match | None:
        """Return `match` extended by one more value, or None if that does not fit its pattern."""
        if isinstance(pattern, str):
            if match.values.get(pattern, name) != name:
                return None
            return _Match({**match.values, pattern: name}, match.parts)
        if isinstance(pattern, float):
            number = self._number(name)
            is_equal = number is not None and math.isclose(number, pattern, rel_tol=1e-7)
            return match if is_equal else None
        if name not in self._makers:
            return None
        return self._match_node(pattern, self._makers[name], match)

    def _match_node(self, pattern: tuple[Any, ...], node: Node, match: _Match) -> _Match | None:
        operator = node.operator
        if operator.meaning != pattern[0]:
            return None
        if operator.fits_patterns and not operator.fits_patterns(node, self._constants):
            return None
        extended = self._match_inputs(pattern[1:], node.inputs, match)
        if extended is None and operator.meaning in _COMMUTATIVE:
            extended = self._match_inputs(pattern[1:], node.inputs[::-1], match)
        if extended is None:
            return None
        return _Match(extended.values, (*extended.parts, node))

    def _match_inputs(
        self, patterns: Sequence[Pattern], inputs: Sequence[str], match: _Match
    ) -> _Match | None:
        # A node may have further inputs, such as the axes of a mean.
        for pattern, name in zip(patterns, inputs, strict=False):
            extended = self._match_value(pattern, name, match)
            if extended is None:
                return None
            match = extended
        return match

    def _number(self, name: str) -> float | None:
        """Return the value of a constant without axes."""
        array = self._constants.get(name)
        if array is None or array.ndim != 0:
            return None
        return float(array)

    def _stored_shape(self, name: str) -> tuple[int, ...] | None:
        """Return the shape of a floating weight or constant."""
        if name in self._weight_shapes:
            return self._weight_shapes[name]
        array = self._constants.get(name)
        if array is None or xt.dtype(array).kind != "float":
            return None
        return array.shape
