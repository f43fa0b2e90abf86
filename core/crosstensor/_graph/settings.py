"""Finding the settings of a model: the floating tensors that nobody would train.

A file stores an epsilon just as it stores a bias, so only its use tells them apart. Some inputs of
operators are settings by definition. The rest are found in the formulas that exporters spell out,
by one function for each kind of formula. A tensor whose use is not recognised stays a weight.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

import numpy as np

from crosstensor._base.typing import HostArray
from crosstensor._graph.flow import Flow, values_read
from crosstensor._graph.graph import Node, written_name
from crosstensor._graph.meanings import CARRIERS, PRODUCTS, Meaning

_SCALINGS: tuple[Meaning, ...] = ("multiply", "divide", "sqrt", "reciprocal")
_ARITHMETIC: tuple[Meaning, ...] = (*_SCALINGS, "add", "subtract", "negative", "pow")
_CURVES: tuple[Meaning, ...] = ("erf", "tanh", "sigmoid", "softplus", "relu", "clip")

_NAME_OF_A_STATISTIC = re.compile(r"(running|moving)_(mean|var)")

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


def _static_inputs(flow: Flow) -> set[str]:
    """Find what decides a shape, such as the scales of a resize. A compiler must see its values."""
    names = [name for node in flow.nodes for name in _inputs_at(node, node.operator.static)]
    return _not_from_data(flow, names)


def _only_configuring(flow: Flow) -> set[str]:
    """Find the numbers that configure some operator, and the tensors that do nothing else."""

    def differentiated(node: Node) -> list[str]:
        skipped = node.operator.configuring | node.operator.described
        return [name for i, name in enumerate(node.inputs) if i not in skipped]

    names = [name for node in flow.nodes for name in _inputs_at(node, node.operator.configuring)]
    configuring = _not_from_data(flow, names)
    has_gradient = flow.upstream(flow.outputs, differentiated)
    return {name for name in configuring if flow.is_number(name) or name not in has_gradient}


def _bounds(flow: Flow) -> Iterator[str]:
    """Find the numbers that limit values, fill in for them, or are the base of a power."""
    for node in flow.nodes_of("maximum", "minimum", "where", "pow"):
        yield from filter(flow.is_number, node.inputs)


def _epsilons(flow: Flow) -> Iterator[str]:
    """Find the numbers that keep a root, a logarithm or a divisor away from zero."""
    guarded = [node.inputs[0] for node in flow.nodes_of("log", "reciprocal")]
    guarded += [node.inputs[0] for node in flow.nodes if _is_square_root(flow, node)]
    guarded += [node.inputs[1] for node in flow.nodes_of("divide")]
    guarded_origins = {flow.origin(name) for name in guarded}

    for node in flow.nodes_of("add", "add_n", "subtract"):
        if any(flow.maker(name, PRODUCTS) for name in node.inputs):
            continue  # What is added to a product is a bias, however small.
        for name in filter(flow.is_number, node.inputs):
            if node.outputs[0] in guarded_origins or 0 < _magnitude(flow, name) <= _TINY:
                yield name


def _statistics(flow: Flow) -> Iterator[str]:
    """Find the stored means and spreads by which something is standardised."""
    yield from (name for name in flow.stored if _NAME_OF_A_STATISTIC.search(written_name(name)))

    # A spread is the root of a stored variance, or something that is scaled by such a root.
    spreads: set[str] = set()

    def has_spread(node: Node) -> bool:
        return any(flow.origin(name) in spreads for name in node.inputs)

    to_variance = _through("add", "identity", "reshape", "expand_dims")
    for node in flow.nodes:
        if node.outputs[0] in flow.data:
            continue
        if _is_square_root(flow, node):
            yield from flow.upstream(node.inputs[:1], to_variance)
            spreads.add(node.outputs[0])
        elif node.meaning in ("multiply", "divide", "reciprocal") and has_spread(node):
            spreads.add(node.outputs[0])

    # A mean is what is subtracted before that scaling, as in (x - mean) / deviation.
    for node in flow.nodes_of("multiply", "divide"):
        for name in node.inputs:
            centring = flow.maker(name, ["subtract"])
            if centring is None or not flow.is_stored(centring.inputs[1]):
                continue
            mean = centring.inputs[1]
            if node.meaning == "divide" and flow.is_stored(node.inputs[1]):
                yield mean
                yield node.inputs[1]
            elif has_spread(node):
                yield mean


def _numbers_in_activations(flow: Flow) -> set[str]:
    """Find the numbers in a formula such as GELU's, which multiplies x by a curve of x."""
    variables: dict[str, str] = {}  # For each result of a formula, the x that it is a function of.
    curved: set[str] = set()  # The results that have been through a curve.
    products = []  # The results that multiply two functions of x, of which one is curved.
    for node in flow.nodes_of(*_ARITHMETIC, *_CURVES, "identity", "astype"):
        operands = [name for name in node.inputs if name in flow.data]
        others = [name for name in node.inputs if name and name not in flow.data]
        sources = {variables.get(name, name) for name in operands}
        if len(sources) != 1 or not all(map(flow.is_number, others)):
            continue
        # A formula reads its x twice, but a layer's product is read only to add its bias.
        if _adds_bias(flow, node) and all(len(flow.readers[name]) == 1 for name in operands):
            continue

        result = node.outputs[0]
        variables[result] = sources.pop()
        has_curved_operand = not curved.isdisjoint(operands)
        if has_curved_operand or node.meaning in _CURVES:
            curved.add(result)
        if has_curved_operand and node.meaning == "multiply" and len(operands) == 2:
            products.append(result)

    # The last factor, such as GELU's half, may come after the product.
    readers = [node for product in products for node in flow.readers[product]]
    scaled = [node.outputs[0] for node in readers if node.meaning in ("multiply", "divide")]

    def within_formula(node: Node) -> list[str]:
        return node.inputs if node.outputs[0] in variables else []

    return set(filter(flow.is_number, flow.upstream([*products, *scaled], within_formula)))


def _scales_and_masks_of_attention(flow: Flow) -> Iterator[str]:
    """Find the numbers and the masks on the way from queries and keys to a softmax."""

    def multiplies_data(node: Node) -> bool:
        """Tell whether a node multiplies queries by keys, or a softmax's result by values."""
        is_product = node.meaning in ("matmul", "contraction")
        return is_product and flow.data.issuperset(node.inputs[:2])

    to_scores = _through(*_ARITHMETIC, *CARRIERS, "where", "tanh", "triangle")
    to_scales = _through(*_SCALINGS, *CARRIERS)
    multiplied = {
        flow.origin(name) for node in filter(multiplies_data, flow.nodes) for name in node.inputs
    }
    for softmax in flow.nodes_of("softmax"):
        on_the_way = flow.upstream(softmax.inputs, to_scores)
        makers = [flow.makers[name] for name in on_the_way if name in flow.makers]
        queries_and_keys = [x for node in filter(multiplies_data, makers) for x in node.inputs]
        if not queries_and_keys and softmax.outputs[0] not in multiplied:
            continue  # This softmax is no attention, and its temperature may be learnt.

        biases = {name for node in makers if _adds_bias(flow, node) for name in node.inputs}
        yield from filter(flow.is_number, on_the_way - biases)
        yield from filter(flow.is_number, flow.upstream(queries_and_keys, to_scales))
        yield from (name for name in on_the_way if _is_zeros_and_ones(flow, name))


def _masks(flow: Flow) -> Iterator[str]:
    """Find the tensors that hide elements: as a factor of zero, or as a vast negative term."""
    for node in flow.nodes_of("multiply"):
        yield from (name for name in node.inputs if _is_zeros_and_ones(flow, name))

    for node in flow.nodes_of("add", "add_n", "multiply", "where", "triangle"):
        for name in filter(flow.is_stored, node.inputs):
            values = _floats(flow, name)
            hides = values <= -_HUGE
            is_mask = hides.any() and (hides | (values == 0)).all()
            is_lone_bias = flow.is_number(name) and _adds_bias(flow, node)
            if np.isinf(values).any() or (is_mask and not is_lone_bias):
                yield name


def _rotations(flow: Flow) -> Iterator[str]:
    """Find the tables of rotary positions, in `x * cos + turned * sin`."""
    for node in flow.nodes_of("add", "subtract"):
        products = filter(None, [flow.maker(name, ["multiply"]) for name in node.inputs])
        tables = [name for product in products for name in product.inputs if flow.is_stored(name)]
        if len(tables) != 2:
            continue
        cos, sin = [_floats(flow, name) for name in tables]
        is_pair = cos.shape == sin.shape and cos.size > 1 and cos.any() and sin.any()
        if is_pair and np.allclose(cos * cos + sin * sin, 1, atol=0.01):
            yield from tables


def _through(*meanings: Meaning) -> Callable[[Node], list[str]]:
    """Return a way for `Flow.upstream` to pass only through the nodes of some meanings."""

    def follow(node: Node) -> list[str]:
        return values_read(node) if node.meaning in meanings else []

    return follow


def _inputs_at(node: Node, positions: frozenset[int]) -> list[str]:
    return [name for i, name in enumerate(node.inputs) if i in positions]


def _not_from_data(flow: Flow, names: list[str]) -> set[str]:
    """Return those of some values that no input bears on, and all that they are made of."""

    def follow(node: Node) -> list[str]:
        return [name for name in values_read(node) if name not in flow.data]

    return flow.upstream([name for name in names if name not in flow.data], follow)


def _is_square_root(flow: Flow, node: Node) -> bool:
    """Tell whether a node takes a square root, or the reciprocal of one."""
    if node.meaning == "pow" and flow.is_number(node.inputs[1]):
        return bool(_magnitude(flow, node.inputs[1]) == 0.5)
    return node.meaning == "sqrt"


def _adds_bias(flow: Flow, node: Node) -> bool:
    """Tell whether a node adds something to a product with a stored matrix."""
    if node.meaning != "add":
        return False
    products = filter(None, [flow.maker(name, PRODUCTS) for name in node.inputs])
    return any(not flow.data.issuperset(product.inputs[:2]) for product in products)


def _is_zeros_and_ones(flow: Flow, name: str) -> bool:
    """Tell whether a value is stored, and has zeros, ones and nothing else."""
    if not flow.is_stored(name):
        return False
    values = _floats(flow, name)
    is_one = values == 1
    is_zero = values == 0
    return bool(is_one.any() and is_zero.any() and (is_one | is_zero).all())


def _magnitude(flow: Flow, name: str) -> np.floating:
    """Return the absolute value of one stored number."""
    magnitude: np.floating = abs(_floats(flow, name).sum())
    return magnitude


def _floats(flow: Flow, name: str) -> HostArray:
    """Return a value's stored numbers as floats. A computed or complex value has none."""
    array = flow.array(name)
    if array is None or array.dtype.kind == "c":
        return np.zeros(0)
    return array if array.dtype.kind == "f" else array.astype(np.float32)
