"""Handing a recorded block to `torch.compile`.

A block's branches and loops stay calls of Python, so it is cut there into parts of operators alone.

At each call `torch.compile` sets up Dynamo and checks its guards, which takes several times as long
as a small graph. A recording has guards of its own. So the first call of a part notes what Dynamo
has passed to the machine code and got back, and later calls go there directly.
"""

import operator
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any

import torch
import torch._inductor
from torch import Tensor, fx
from torch._C._dynamo.guards import TensorGuards
from torch.fx.passes.split_module import split_module

from crosstensor.capabilities import Tensors
from crosstensor_adapters.torch.recording import Block

OPTIONS: dict[str, Any] = {"emulate_precision_casts": True, "joint_graph_constant_folding": False}
"""By default the compiler drops a cast to a half and back, and takes `inf * 0` for 0."""


def guards_of(tensors: Tensors) -> Any:
    """Return what checks the class, dtype, device, shape, strides and `requires_grad` of each."""
    return TensorGuards(*tensors, dynamic_dims_sizes=None, dynamic_dims_strides=None)


def compiled_block(block: Block) -> Callable[..., Tensors]:
    module = fx.GraphModule({}, block.graph)
    if all(map(_is_operator, _calls(module))):
        return _compiled_part(module, block)

    # Each call of Python, with the nodes that take its result apart, gets an odd number.
    numbers: dict[fx.Node, int] = {}
    number = 0
    for node in _calls(module):
        if node.target is not operator.getitem:
            is_odd = number % 2
            number += is_odd if _is_operator(node) else 1 + is_odd
        numbers[node] = number
    whole = split_module(module, module, numbers.__getitem__, keep_original_order=True)
    for name, part in list(whole.named_children()):
        delattr(whole, name)
        setattr(whole, name, _compiled_part(part, block))
    return whole.forward


def _calls(module: Any) -> list[fx.Node]:
    return [node for node in module.graph.nodes if node.op == "call_function"]


def _is_operator(node: fx.Node) -> bool:
    return not isinstance(node.target, FunctionType)


def _compiled_part(module: Any, block: Block) -> Callable[..., Any]:
    calls = _calls(module)
    if not calls or not all(map(_is_operator, calls)):
        return module.forward
    if block.writes_to_inputs():  # Then it matters which of them share memory, as Dynamo checks.
        return torch.compile(module.forward, fullgraph=True, dynamic=False, options=OPTIONS)
    return _Part(module).run


class _Route:
    """The way from a part's inputs through its machine code to its outputs."""

    def __init__(self, inputs: Tensors, code: Any, taken: list[int], given: list[int]) -> None:
        self.guards = guards_of(inputs)
        self.is_grad_enabled = torch.is_grad_enabled()
        self._code = code
        self._taken = taken
        self._given = given

    def run(self, inputs: Tensors) -> Tensors:
        found = [*self._code(*[inputs[place] for place in self._taken]), *inputs]
        return [found[place] for place in self._given]


class _Part:
    """A graph of operators that does not write to its inputs."""

    def __init__(self, module: Any) -> None:
        self._compiled = torch.compile(
            module.forward, backend=self._backend, fullgraph=True, dynamic=False
        )
        self._gives_one = isinstance(module.graph.output_node().args[0], fx.Node)
        self._routes: list[_Route] = []
        self._noted: list[tuple[Any, Tensors, Tensors]] = []

    def _backend(self, graph: fx.GraphModule, examples: list[Any]) -> Any:
        code = torch._inductor.compile(graph, examples, OPTIONS)

        def noting(*taken: Tensor) -> Any:
            given = code(*taken)
            self._noted.append((code, taken, given))
            return given

        return noting

    def run(self, *inputs: Tensor) -> Any:
        for route in self._routes:
            if route.is_grad_enabled is torch.is_grad_enabled() and route.guards.check(*inputs):
                outputs = route.run(inputs)
                return outputs[0] if self._gives_one else outputs
        try:
            result = self._compiled(*inputs)
            self._learn(inputs, [result] if self._gives_one else result)
        finally:
            self._noted.clear()
        return result

    def _learn(self, inputs: Tensors, outputs: Tensors) -> None:
        # Dynamo passes a tensor only once, so code for twins does not serve other calls.
        if len(self._noted) != 1 or len(set(map(id, inputs))) < len(inputs):
            return
        code, taken, given = self._noted[0]
        taken_places = _places(taken, inputs)
        given_places = _places(outputs, [*given, *inputs])
        if taken_places is not None and given_places is not None:
            self._routes.append(_Route(inputs, code, taken_places, given_places))


def _places(these: Sequence[object], among: Sequence[object]) -> list[int] | None:
    places = {id(x): place for place, x in enumerate(among)}
    return [places[id(x)] for x in these] if all([id(x) in places for x in these]) else None
