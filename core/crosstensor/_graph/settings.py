"""Finding the floating tensors of a file that nobody would train.

A file stores an epsilon just as it stores a bias, so only its use tells them apart. Some inputs of
operators are settings by definition. The rest are found in the formulas that exporters spell out.
A tensor whose use is not recognised stays a weight.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np

from crosstensor._base.typing import HostArray
from crosstensor._graph.flow import CARRIERS, PRODUCTS, Flow, values_read
from crosstensor._graph.graph import Node, written_name

_SETTING_INPUTS = {
    "Attention": (3,),
    "BatchNormalization": (3, 4),
    "Clip": (1, 2),
    "DequantizeLinear": (1,),
    "GridSample": (1,),
    "Mod": (1,),
    "NegativeLogLikelihoodLoss": (2,),
    "OneHot": (0, 2),
    "Pad": (2,),
    "Pow": (1,),
    "QLinearConv": (1, 4, 6),
    "QLinearMatMul": (1, 4, 6),
    "QuantizeLinear": (1,),
    "Range": (0, 2),
    "RoiAlign": (1,),
    "RotaryEmbedding": (1, 2),
    "STFT": (2,),
    "SoftmaxCrossEntropyLoss": (2,),
    **dict.fromkeys(("Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual"), (0, 1)),
}
"""The positions of the inputs that configure an operator, or through which no gradient flows."""

_ARITHMETIC = frozenset({"Add", "Sub", "Mul", "Div", "Neg", "Pow", "Sqrt", "Reciprocal"})
_CURVES = frozenset({"Erf", "Tanh", "Sigmoid", "Softplus", "Relu", "Clip"})
_STATISTIC = re.compile(r"(running|moving)_(mean|var)")

_TINY = 1e-4
"""A lone number that is added, and is no greater than this, is an epsilon wherever it stands."""
_HUGE = 1e4
"""A mask hides a score by taking at least this much from it."""


def find_settings(flow: Flow) -> set[str]:
    """Return the names of the values that are not to be trained, all stored ones among them."""
    uses = [
        *_static_inputs(flow),
        *_bounds(flow),
        *_epsilons(flow),
        *_statistics(flow),
        *_numbers_in_activations(flow),
        *_scales_and_masks_of_attention(flow),
        *_masks(flow),
        *_rotations(flow),
    ]
    return {flow.origin(name) for name in uses} | _only_configuring(flow)


def _not_from_data(flow: Flow, names: list[str]) -> set[str]:
    """Return those of some values that no input bears on, and all that they are made of."""

    def follow(node: Node) -> list[str]:
        return [name for name in values_read(node) if name not in flow.data]

    return flow.upstream([name for name in names if name not in flow.data], follow)


def _static_inputs(flow: Flow) -> set[str]:
    """Find what decides a shape, such as the scales of Resize. A compiler must see its values."""
    names = [
        name
        for node in flow.nodes
        for i, name in enumerate(node.inputs)
        if i in node.operator.static
    ]
    return _not_from_data(flow, names)


def _only_configuring(flow: Flow) -> set[str]:
    """Find the numbers that configure some operator, and the tensors that do nothing else."""

    def differentiated(node: Node) -> list[str]:
        skipped = {*_SETTING_INPUTS.get(node.op_type, ()), *node.operator.described}
        return [name for i, name in enumerate(node.inputs) if i not in skipped]

    names = [
        name
        for node in flow.nodes
        for i, name in enumerate(node.inputs)
        if i in _SETTING_INPUTS.get(node.op_type, ())
    ]
    has_gradient = flow.upstream(flow.outputs, differentiated)
    configuring = _not_from_data(flow, names)
    return {name for name in configuring if flow.is_number(name) or name not in has_gradient}


def _bounds(flow: Flow) -> Iterator[str]:
    """Find the numbers that limit values, fill in for them, or are the base of a power."""
    for node in flow.of_type("Max", "Min", "Where", "Pow"):
        yield from filter(flow.is_number, node.inputs)


def _epsilons(flow: Flow) -> Iterator[str]:
    """Find the numbers that keep a root, a logarithm or a divisor away from zero."""
    guarded = [node.inputs[0] for node in flow.of_type("Log", "Reciprocal")]
    guarded += [node.inputs[0] for node in flow.nodes if _is_root(flow, node)]
    guarded += [node.inputs[1] for node in flow.of_type("Div")]
    origins = {flow.origin(name) for name in guarded}
    for node in flow.of_type("Add", "Sub", "Sum"):
        is_bias = any(flow.maker(name, PRODUCTS) for name in node.inputs)
        for name in filter(flow.is_number, node.inputs):
            size = abs(_floats(flow, name).sum())
            if not is_bias and (node.outputs[0] in origins or 0 < size <= _TINY):
                yield name


def _statistics(flow: Flow) -> Iterator[str]:
    """Find the stored means and spreads by which something is standardised."""
    yield from (name for name in flow.stored if _STATISTIC.search(written_name(name)))

    def terms(node: Node) -> list[str]:
        return node.inputs if node.op_type in ("Add", "Identity", "Reshape", "Unsqueeze") else []

    spreads = set()
    for node in flow.nodes:
        if node.outputs[0] in flow.data:
            continue
        has_spread = any(flow.origin(name) in spreads for name in node.inputs)
        if _is_root(flow, node):
            yield from flow.upstream(node.inputs[:1], terms)
            spreads.add(node.outputs[0])
        elif has_spread and node.op_type in ("Mul", "Div", "Reciprocal"):
            spreads.add(node.outputs[0])

    for node in flow.of_type("Mul", "Div"):
        has_spread = any(flow.origin(name) in spreads for name in node.inputs)
        divides_by_stored = node.op_type == "Div" and flow.array(node.inputs[1]) is not None
        for name in node.inputs:
            centring = flow.maker(name, ["Sub"])
            if centring is None or flow.array(centring.inputs[1]) is None:
                continue
            if has_spread or divides_by_stored:
                yield centring.inputs[1]
            if divides_by_stored:
                yield node.inputs[1]


def _is_root(flow: Flow, node: Node) -> bool:
    if node.op_type == "Pow" and flow.is_number(node.inputs[1]):
        return bool(abs(_floats(flow, node.inputs[1]).sum()) == 0.5)
    return node.op_type == "Sqrt"


def _numbers_in_activations(flow: Flow) -> set[str]:
    """Find the numbers in a formula such as GELU's, which multiplies x by a curve of x."""
    variables: dict[str, str] = {}  # For each result of a formula, the x that it is a function of.
    curved: set[str] = set()
    ends = []
    for node in flow.of_type(*_ARITHMETIC, *_CURVES, "Identity", "Cast"):
        operands = [name for name in node.inputs if name in flow.data]
        others = [name for name in node.inputs if name and name not in flow.data]
        sources = {variables.get(name, name) for name in operands}
        # A formula reads its x twice, but a product is read only to add its bias.
        is_bias = _adds_bias(flow, node) and all(len(flow.readers[x]) == 1 for x in operands)
        if len(sources) != 1 or is_bias or not all(map(flow.is_number, others)):
            continue
        result = node.outputs[0]
        variables[result] = sources.pop()
        has_curve = not curved.isdisjoint(operands)
        if has_curve or node.op_type in _CURVES:
            curved.add(result)
        if node.op_type == "Mul" and len(operands) == 2 and has_curve:
            ends.append(result)

    def within(node: Node) -> list[str]:
        return node.inputs if node.outputs[0] in variables else []

    # The last factor, such as GELU's half, may come after the product.
    scalings = [
        node for end in ends for node in flow.readers[end] if node.op_type in ("Mul", "Div")
    ]
    ends += [node.outputs[0] for node in scalings]
    return set(filter(flow.is_number, flow.upstream(ends, within)))


def _scales_and_masks_of_attention(flow: Flow) -> Iterator[str]:
    """Find the numbers and the masks on the way from queries and keys to a softmax."""

    def is_comparison(node: Node) -> bool:
        return node.op_type in ("MatMul", "Einsum", "Gemm") and flow.data.issuperset(
            node.inputs[:2]
        )

    def to_scores(node: Node) -> list[str]:
        is_passed = node.op_type in {*_ARITHMETIC, *CARRIERS, "Where", "Tanh", "Trilu"}
        return values_read(node) if is_passed else []

    def through_scaling(node: Node) -> list[str]:
        is_passed = node.op_type in {*CARRIERS, "Mul", "Div", "Sqrt", "Reciprocal"}
        return values_read(node) if is_passed else []

    mixed = {flow.origin(x) for node in filter(is_comparison, flow.nodes) for x in node.inputs}
    for softmax in flow.of_type("Softmax"):
        names = flow.upstream(softmax.inputs, to_scores)
        makers = [flow.makers[name] for name in names if name in flow.makers]
        operands = [name for node in filter(is_comparison, makers) for name in node.inputs]
        if not operands and softmax.outputs[0] not in mixed:
            continue
        biases = {x for node in makers if _adds_bias(flow, node) for x in node.inputs}
        yield from filter(
            flow.is_number, (names - biases) | flow.upstream(operands, through_scaling)
        )
        yield from (name for name in names if _is_zeros_and_ones(flow, name))


def _adds_bias(flow: Flow, node: Node) -> bool:
    """Tell whether a node adds something to a product with a stored matrix."""
    products = [flow.maker(name, PRODUCTS) for name in node.inputs]
    is_layer = any(each and not flow.data.issuperset(each.inputs[:2]) for each in products)
    return node.op_type == "Add" and is_layer


def _masks(flow: Flow) -> Iterator[str]:
    """Find the tensors that hide elements: as a factor of zero, or as a vast negative term."""
    for node in flow.of_type("Mul"):
        yield from (name for name in node.inputs if _is_zeros_and_ones(flow, name))
    for node in flow.of_type("Add", "Sum", "Mul", "Where", "Trilu"):
        for name in node.inputs:
            values = _floats(flow, name)
            hides = values <= -_HUGE
            is_mask = hides.any() and (hides | (values == 0)).all()
            is_lone_bias = flow.is_number(name) and _adds_bias(flow, node)
            if np.isinf(values).any() or (is_mask and not is_lone_bias):
                yield name


def _rotations(flow: Flow) -> Iterator[str]:
    """Find the tables of rotary positions, in `x * cos + turned * sin`."""
    for node in flow.of_type("Add", "Sub"):
        products = filter(None, [flow.maker(name, ["Mul"]) for name in node.inputs])
        names = [x for each in products for x in each.inputs if flow.array(x) is not None]
        if len(names) == 2:
            cos, sin = [_floats(flow, name) for name in names]
            is_pair = cos.shape == sin.shape and cos.size > 1 and cos.any() and sin.any()
            if is_pair and np.allclose(cos * cos + sin * sin, 1, atol=0.01):
                yield from names


def _is_zeros_and_ones(flow: Flow, name: str) -> bool:
    values = _floats(flow, name)
    is_one = values == 1
    return bool(is_one.any() and not is_one.all() and (is_one | (values == 0)).all())


def _floats(flow: Flow, name: str) -> HostArray:
    """Return a value's stored numbers, which are none if it is computed."""
    array = flow.array(name)
    if array is None or array.dtype.kind == "c":
        return np.zeros(0)
    return array if array.dtype.kind == "f" else array.astype(np.float32)
