"""Reading PyTensor's graphs."""

from collections.abc import Iterator, Sequence
from typing import Any

import pytensor.scalar as scalar
import pytensor.tensor as pt
from pytensor.compile import SharedVariable
from pytensor.gradient import DisconnectedGrad, ZeroGrad
from pytensor.graph.basic import Constant, Variable
from pytensor.raise_op import CheckAndRaise
from pytensor.tensor import basic, elemwise, math, subtensor
from pytensor.tensor.shape import Reshape, SpecifyShape
from pytensor.tensor.shape import Shape as ShapeOp
from pytensor.tensor.type import discrete_dtypes

from crosstensor import Shape
from crosstensor.capabilities import Dimension, HostArray, Tracing, steps
from crosstensor.capabilities.steps import Step
from crosstensor_adapters.pytensor.evaluation import evaluate

# In later versions of PyTensor, the general op serves for this too.
_VECTOR_INDEXING = getattr(subtensor, "AdvancedSubtensor1", ())

_ARITHMETIC = {
    scalar.Add: "add",
    scalar.Sub: "subtract",
    scalar.Mul: "multiply",
    scalar.IntDiv: "floor_divide",
    scalar.Mod: "remainder",
    type(scalar.maximum): "maximum",
    type(scalar.minimum): "minimum",
}


class PyTensorTracing(Tracing):
    def is_traced(self, x: Variable) -> bool:
        return not isinstance(x, Constant)

    carries_gradient = is_traced

    def is_recorded(self, x: Variable) -> bool:
        # A shared variable is a weight. A graph with a free input has no values to read.
        return any(isinstance(y, SharedVariable) for y in _reached_by_gradient(x))

    def depends_on(self, x: Variable, sources: Sequence[Variable]) -> bool:
        return not set(sources).isdisjoint(_reached_by_gradient(x))

    def dimension(self, x: Variable, axis: int) -> Dimension:
        return x.shape[axis]

    def annotate(self, x: Variable, shape: Shape) -> Variable:
        merged = tuple(shape.merge(x.type.shape))
        return x if merged == x.type.shape else pt.specify_shape(x, merged)

    def partial_value(self, x: Variable) -> HostArray | None:
        value = super().partial_value(x)
        if value is not None and steps.is_known(value):
            return value
        # A graph of constants alone is what the eager frameworks have computed by now.
        computed: HostArray | None = evaluate(x, roots=(Constant,))
        return value if computed is None else computed

    def step(self, node: Variable) -> Step | None:
        if node.owner is None:
            return None
        op = node.owner.op
        inputs = [_as_tensor(x) for x in node.owner.inputs]
        if any(x is None for x in inputs):
            return None
        match op:
            case elemwise.Elemwise():
                return _elementwise(op.scalar_op, inputs)
            case ShapeOp():
                x = inputs[0]
                return steps.shape_of(self.identity(x), self.adapter.static_shape(x))
            case SpecifyShape() | CheckAndRaise() | basic.TensorFromScalar():
                return steps.same(inputs[0])
            case basic.MakeVector():
                return steps.stack(inputs) if inputs else steps.constant([])
            case basic.Join(axis=axis):  # Older versions take the axis as an input.
                return steps.concat(inputs, axis)
            case basic.Split(axis=axis):
                return steps.split(inputs[0], axis, node.index, inputs[1])
            case basic.Join():
                return steps.concat(inputs[1:], inputs[0])
            case basic.Split():
                return steps.split(inputs[0], inputs[1], node.index, inputs[2])
            case basic.Alloc():
                return steps.broadcast(inputs[0], inputs[1:])
            case basic.ARange():
                return steps.arange(*inputs)
            case Reshape():
                return steps.reshape(inputs[0], None, inputs[1])
            case elemwise.DimShuffle():
                return Step(lambda value: _shuffled(value, op), inputs)
            case subtensor.Subtensor():
                return steps.index(
                    inputs[0],
                    lambda *at: subtensor.indices_from_subtensor(at, op.idx_list),
                    inputs[1:],
                )
            case _ if isinstance(op, _VECTOR_INDEXING):
                return steps.gather(inputs[0], inputs[1], 0)
            case subtensor.AdvancedSubtensor() if op.idx_list == (0,) and inputs[1].dtype != "bool":
                return steps.gather(inputs[0], inputs[1], 0)
            case math.Sum() | math.Prod():
                name = "add" if isinstance(op, math.Sum) else "multiply"
                return steps.total(name, inputs[0], None if op.axis is None else list(op.axis))
        return None


def _reached_by_gradient(x: Variable) -> Iterator[Variable]:
    """Yield `x` and each variable to which its gradient would flow."""
    waiting = [x]
    seen = set()
    while waiting:
        y = waiting.pop()
        node = y.owner
        is_stopped = node is not None and isinstance(node.op, (DisconnectedGrad, ZeroGrad))
        if y in seen or is_stopped or getattr(y.type, "dtype", None) in discrete_dtypes:
            continue
        seen.add(y)
        yield y
        if node is None:
            continue
        if hasattr(node.op, "connection_pattern"):
            pattern = zip(node.inputs, node.op.connection_pattern(node), strict=True)
            waiting += [source for source, reaches in pattern if reaches[y.index]]
        else:
            waiting += node.inputs


def _as_tensor(x: Variable) -> Any:
    """Return an input as a step takes it: a tensor or a constant's value, or else None."""
    if isinstance(x, pt.TensorVariable):
        return x
    if isinstance(x, Constant):
        return () if x.data is None else x.data
    is_converted = x.owner is not None and isinstance(x.owner.op, basic.ScalarFromTensor)
    return x.owner.inputs[0] if is_converted else None


def _elementwise(op: scalar.ScalarOp, inputs: list[Variable]) -> Step | None:
    if isinstance(op, (scalar.Cast, scalar.Identity)):
        return steps.same(inputs[0])
    if isinstance(op, scalar.Neg):
        return steps.arithmetic("subtract", [0, inputs[0]])
    name = _ARITHMETIC.get(type(op))
    return None if name is None else steps.arithmetic(name, inputs)


def _shuffled(value: HostArray, op: elemwise.DimShuffle) -> HostArray:
    lengths = [1 if axis == "x" else value.shape[axis] for axis in op.new_order]
    return value.transpose([*op.shuffle, *op.drop]).reshape(lengths)
