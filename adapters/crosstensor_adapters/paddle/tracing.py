"""Reading the PIR graphs of Paddle's `to_static` and static mode."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

import numpy as np
import paddle
from paddle.pir import Value

from crosstensor import Shape
from crosstensor.capabilities import Dimension, HostArray, Tensor, Tracing, steps
from crosstensor.capabilities.steps import Step, UnknownError
from crosstensor_adapters.paddle.graphs import graph_nodes

_IDENTITIES = ("assign", "cast", "share_data")
_ARITHMETIC = ("add", "subtract", "multiply", "floor_divide", "remainder", "maximum", "minimum")
_RESHAPES = ("reshape", "squeeze", "unsqueeze", "flatten")


class PaddleTracing(Tracing):
    def is_traced(self, x: Tensor) -> bool:
        # A graph reads a tensor that it captures anew on every run, and the tensor is mutable.
        return isinstance(x, Value) or not paddle.in_dynamic_mode()

    def is_compiling(self) -> bool:
        return not paddle.in_dynamic_mode()

    def carries_gradient(self, x: Tensor) -> bool:
        return self.is_traced(x) or not x.stop_gradient

    def is_recorded(self, x: Tensor) -> bool:
        return self.adapter.transforms.is_recording([x])

    def depends_on(self, x: Tensor, sources: Sequence[Tensor]) -> bool:
        if not self.is_recorded(x):
            return False
        # A walk through the graph is shorter if it meets a source at which to stop.
        return len(list(graph_nodes([x], sources))) < len(list(graph_nodes([x], [])))

    def thread_settings(self) -> Callable[[], AbstractContextManager[Any]]:
        return partial(paddle.set_grad_enabled, paddle.is_grad_enabled())

    def dimension(self, x: Tensor, axis: int) -> Dimension:
        has_kernel = x.dtype not in (paddle.int8, paddle.int16)
        return paddle.shape(x if has_kernel else x.astype("int32"))[axis]

    def identity(self, node: Tensor) -> Hashable:
        # Each look at an op's operand makes a new Python object for the same value.
        return ("value", node.id) if isinstance(node, Value) else id(node)

    def annotate(self, x: Tensor, shape: Shape) -> Tensor:
        if isinstance(x, Value) and shape.rank is not None:
            merged = shape.merge(self.adapter.static_shape(x))
            if merged != self.adapter.static_shape(x):
                x.set_shape([-1 if dim is None else dim for dim in merged])
        return x

    def step(self, node: Tensor) -> Step | None:
        op = node.get_defining_op() if isinstance(node, Value) else None
        if op is None or any(user.name().endswith("_") for user in node.all_used_ops()):
            return None  # An op whose name ends so writes into an operand.
        part = 0
        if op.name() == "builtin.split":  # This picks from the list that another op gives.
            part = node.index()
            op = op.operand_source(0).get_defining_op()
        kind = op.name().removeprefix("pd_op.")
        inputs = op.operands_source()
        attrs = op.attrs()
        if kind in _IDENTITIES:
            return steps.same(inputs[0])
        if kind in _ARITHMETIC:
            return steps.arithmetic(kind, inputs)
        if kind in _RESHAPES:
            new_shape = inputs[1] if kind == "reshape" and _is_tensor(inputs[1]) else None
            return steps.reshape(inputs[0], self.adapter.static_shape(node), new_shape)
        match kind:
            case "full" | "full_int_array" | "assign_value" | "assign_value_":
                return _constant(attrs.get("value", attrs.get("values")), node.shape)
            case "shape" | "shape64":
                return steps.shape_of(
                    self.identity(inputs[0]), self.adapter.static_shape(inputs[0])
                )
            case "numel":
                size = Shape(self.adapter.static_shape(inputs[0])).size
                return None if size is None else steps.constant(size)
            case "stack":
                return steps.stack(_members(inputs[0]), attrs["axis"])
            case "concat":
                return steps.concat(_members(inputs[0]), inputs[1])
            case "unstack" | "unbind":
                return steps.gather(inputs[0], part, attrs["axis"])
            case "split" if _is_tensor(inputs[1]):
                return steps.split(inputs[0], inputs[2], part, inputs[1])
            case "split_with_num":
                return steps.split(inputs[0], inputs[1], part, attrs["num"])
            case "slice" | "strided_slice" if all(map(_is_tensor, inputs)):
                rank = inputs[0].ndim
                dropped = attrs.get("decrease_axis", ())
                key = partial(_slice_key, rank, attrs["axes"], dropped)
                return steps.index(inputs[0], key, inputs[1:])
            case "gather" if inputs[1].ndim < 2:
                return steps.gather(*inputs)
            case "index_select":
                return steps.gather(inputs[0], inputs[1], attrs["axis"])
            case "flip":
                return steps.reverse(inputs[0], attrs["axis"])
            case "transpose":
                return steps.transpose(inputs[0], attrs["perm"])
            case "tile" if _is_tensor(inputs[1]):
                return steps.tile(*inputs)
            case "arange":
                return steps.arange(*inputs)
            case "scale" if attrs["bias_after_scale"]:
                return Step(lambda x, scale: _scaled(x, scale, attrs["bias"]), inputs)
            case "sum" | "prod":
                is_total = attrs.get("reduce_all") or inputs[1].shape == [0]
                name = "add" if kind == "sum" else "multiply"
                axes = None if is_total else inputs[1]
                return steps.total(name, inputs[0], axes, attrs["keepdim"])
        return None


def _is_tensor(value: Value) -> bool:
    return bool(value.is_dense_tensor_type())


def _members(values: Value) -> Sequence[Value]:
    """List the tensors that an op takes as one operand."""
    members: Sequence[Value] = values.get_defining_op().operands_source()
    return members


def _constant(numbers: Any, shape: Sequence[int]) -> Step | None:
    value = np.asarray(numbers)
    # Attributes come back as doubles, which may have rounded a large integer.
    if value.dtype.kind == "f" and np.any(np.isfinite(value) & (np.abs(value) >= 2**53)):
        return None
    if value.ndim:
        return steps.constant(value.reshape(shape))
    return steps.broadcast(value.item(), [list(shape)] if shape else [])


def _scaled(x: HostArray, scale: HostArray, bias: float) -> Any:
    """Compute `x * scale + bias`, which is how Paddle combines a tensor with a Python number."""
    factor, offset = (np.asarray(steps.whole(np.asarray(number))) for number in (scale, bias))
    return steps.combine("add", steps.combine("multiply", x, factor), offset)


def _slice_key(
    rank: int, axes: list[int], dropped: Sequence[int], *bounds: list[int]
) -> tuple[Any, ...]:
    key: list[Any] = [slice(None)] * rank
    for axis, *span in zip(axes, *bounds, strict=True):
        if len(span) == 3 and span[2] < 0 and span[1] == -1:
            raise UnknownError  # Paddle and Python read this end differently.
        key[axis] = span[0] if axis in dropped else slice(*span)
    return tuple(key)
