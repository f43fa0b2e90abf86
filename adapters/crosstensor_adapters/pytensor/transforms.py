"""PyTensor's symbolic gradients, `pytensor.function` and `vectorize_graph`."""

from collections.abc import Callable, Sequence
from typing import Any

import pytensor
import pytensor.tensor as pt
from pytensor.compile.builders import OpFromGraph
from pytensor.gradient import DisconnectedType, NullTypeGradError
from pytensor.graph.basic import Apply, Variable
from pytensor.graph.replace import vectorize_graph
from pytensor.graph.traversal import ancestors, toposort
from pytensor.tensor.shape import Reshape

from crosstensor import UnsupportedError
from crosstensor.capabilities import (
    FlatWithAux,
    Pullback,
    Tensors,
    Transforms,
    UntraceableError,
)
from crosstensor_adapters.pytensor import control
from crosstensor_adapters.pytensor.compiling import Compiled
from crosstensor_adapters.pytensor.evaluation import is_constant


class PyTensorTransforms(Transforms):
    traces = True

    branch = staticmethod(control.branch)
    repeat_while = staticmethod(control.repeat_while)
    scan = staticmethod(control.scan)

    def stages_loops(self) -> bool:
        return True

    def vjp(
        self, function: FlatWithAux, primals: Tensors, once: bool
    ) -> tuple[Tensors, Tensors, Pullback]:
        inputs = [x.copy() for x in primals]
        outputs, extras = function(inputs)
        # A known gradient replaces what would flow into its variable, so each gets a new one.
        heads = [y.copy() for y in outputs]
        if _has_complex(heads, inputs, primals):
            raise self.unsupported("gradients through complex numbers")

        def pullback(cotangents: Tensors) -> Sequence[Variable | None]:
            try:
                return pytensor.grad(
                    None,
                    inputs,
                    consider_constant=primals,  # This spares a walk through their history.
                    known_grads=dict(zip(heads, cotangents, strict=True)),
                    disconnected_inputs="ignore",
                    return_disconnected="zero",
                )
            except (NullTypeGradError, NotImplementedError) as error:
                if isinstance(error, UnsupportedError):
                    raise
                raise self.unsupported(f"this gradient ({error})") from error

        return outputs, extras, pullback

    def with_backward(self, inputs: Tensors, values: Tensors, backward: Pullback) -> Tensors:
        return _CustomOp(inputs, values, backward)(*inputs, *values, return_list=True)

    def compile(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return Compiled(function)

    def can_compile(self, inputs: Tensors) -> bool:
        # Any other graph stays one, for its owner to differentiate and compile.
        return is_constant(inputs)

    def is_input(self, x: Variable) -> bool:
        return not self.adapter.is_sparse(x)

    def vectorize(self, function: FlatWithAux, batches: Tensors) -> tuple[Tensors, Tensors]:
        static_length = batches[0].type.shape[0]
        if static_length == 0:
            raise UntraceableError  # An op that is batched by `np.vectorize` needs an example.
        example = [pt.tensor(dtype=x.dtype, shape=x.type.shape[1:]) for x in batches]
        outputs, extras = function(example)
        if set(example) & set(ancestors(extras)):
            raise ValueError("an extra depends on the example")
        computed = [x for x in ancestors(outputs, batches) if x.owner]
        if not all(_can_be_batched(x, static_length) for x in computed):
            raise UntraceableError
        length = self.adapter.tracing.length(batches[0], 0)
        results = vectorize_graph(outputs, dict(zip(example, batches, strict=True)))
        batched = []
        for old, new in zip(outputs, results, strict=True):
            if new.ndim == old.ndim:  # It does not depend on the example.
                new = pt.broadcast_to(new, (length, *new.shape))
            # Some batched ops, such as a join, forget lengths that were known for one example.
            batched.append(pt.specify_shape(new, (static_length, *old.type.shape)))
        return batched, extras


def _can_be_batched(x: Variable, static_length: int | None) -> bool:
    """Tell whether the op that computes a variable has a right form for a batch."""
    op = x.owner.op
    if isinstance(op, Reshape) and static_length is not None:
        return 0 not in x.type.shape  # It would work out the batch's length by dividing by zero.
    # A custom rule holds on to the variables of one example, and a loop has no batched form.
    return not isinstance(op, (_CustomOp, *control.OPS))


def _has_complex(heads: Tensors, inputs: Tensors, primals: Tensors) -> bool:
    """Tell whether a gradient would pass a complex value, where PyTensor gives zeros unasked."""
    reached = set(inputs)
    for node in toposort(heads, blockers=primals):
        if not reached.isdisjoint(node.inputs):
            reached.update(node.outputs)
    return any(getattr(x.type, "dtype", "").startswith("complex") for x in reached)


class _CustomOp(OpFromGraph):  # type: ignore[misc]
    """Hands values through. As a graph of its own, it leaves no trace in a compiled function."""

    def __init__(self, inputs: Tensors, values: Tensors, backward: Pullback) -> None:
        given = [x.type() for x in inputs]
        handed = [y.type() for y in values]
        super().__init__(
            [*given, *handed], [y.copy() for y in handed], inline=True, on_unused_input="ignore"
        )
        self._count = len(inputs)
        self._backward = backward

    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def perform(self, node: Apply, inputs: list[Any], outputs: list[list[Any]]) -> None:
        for cell, value in zip(outputs, inputs[self._count :], strict=True):
            cell[0] = value.copy()

    def connection_pattern(self, node: Apply) -> list[list[bool]]:
        return [[True] * len(node.outputs) for _ in node.inputs]

    def pullback(self, inputs: Tensors, outputs: Tensors, cotangents: Tensors) -> Tensors:
        pairs = zip(cotangents, outputs, strict=True)
        given = [y.zeros_like() if isinstance(g.type, DisconnectedType) else g for g, y in pairs]
        gradients = zip(self._backward(given), inputs, strict=True)
        return [x.zeros_like() if g is None else g for g, x in gradients]
