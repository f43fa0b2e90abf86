"""Reading TensorFlow's graphs, those of tf.function and of TensorFlow 1 alike."""

import weakref
from collections.abc import Callable, Sequence
from typing import Any

import tensorflow as tf

from crosstensor import Shape
from crosstensor.capabilities import Dimension, Tensor, Tracing, steps
from crosstensor.capabilities.steps import Step
from crosstensor_adapters.tensorflow.private import VariableWatcher, may_record

_IDENTITIES = (
    "Identity",
    "StopGradient",
    "PreventGradient",
    "EnsureShape",
    "CheckNumerics",
    "Cast",
)
_WITHOUT_GRADIENT = ("StopGradient", "ZerosLike", "OnesLike")
_ARITHMETIC = {
    "Add": "add",
    "AddV2": "add",
    "AddN": "add",
    "Sub": "subtract",
    "Mul": "multiply",
    "FloorDiv": "floor_divide",
    "FloorMod": "remainder",
    "Maximum": "maximum",
    "Minimum": "minimum",
    "Equal": "equal",
    "GreaterEqual": "greater_equal",
}
_DIRECT: dict[str, Callable[..., Step]] = {
    "Range": steps.arange,
    "Tile": steps.tile,
    "Transpose": steps.transpose,
    "ReverseV2": steps.reverse,
}


class TensorFlowTracing(Tracing):
    def is_traced(self, x: Tensor) -> bool:
        if isinstance(x, tf.Variable):  # A graph reads it anew on every run.
            return not tf.executing_eagerly()
        return tf.is_symbolic_tensor(x)

    def is_compiling(self) -> bool:
        return not tf.executing_eagerly()

    def carries_gradient(self, x: Tensor) -> bool:
        is_inexact = x.dtype.is_floating or x.dtype.is_complex
        return self.is_traced(x) or (is_inexact and may_record() and _is_watched(x))

    def is_recorded(self, x: Tensor) -> bool:
        return not self.is_traced(x) and self.carries_gradient(x)

    def depends_on(self, x: Tensor, sources: Sequence[Tensor]) -> bool:
        if not tf.is_symbolic_tensor(x):
            return self.is_recorded(x)
        ends = {id(source) for source in sources}
        waiting = [x]
        seen = set()
        while waiting:
            y = waiting.pop()
            is_inexact = y.dtype.is_floating or y.dtype.is_complex
            if not is_inexact or y.op.type in _WITHOUT_GRADIENT:
                continue
            if id(y) in ends:
                return True
            if y.op not in seen:
                seen.add(y.op)
                waiting += y.op.inputs
        return False

    def weights_used(
        self, function: Callable[[], Sequence[Tensor]], sources: Sequence[Tensor]
    ) -> list[tuple[Tensor, bool]]:
        made: list[tf.Variable] = []

        def noting(create: Callable[..., tf.Variable], **options: Any) -> tf.Variable:
            variable = create(**options)
            value = options.get("initial_value")
            # A tape also follows the `zeros_like` of a tensor, with which a state often starts.
            if isinstance(value, tf.Tensor) and self.is_recorded(value) and value.numpy().any():
                made.append(variable)
            return variable

        with tf.variable_creator_scope(noting), VariableWatcher() as watcher:
            function()
        # The watcher sees only the variables that train.
        used = [*watcher.watched_variables(), *[x for x in made if not x.trainable]]
        return [(x, any(x is new for new in made)) for x in used]

    def dimension(self, x: Tensor, axis: int) -> Dimension:
        return (x.dense_shape if self.adapter.is_sparse(x) else tf.shape(x))[axis]

    def annotate(self, x: tf.Tensor, shape: Shape) -> tf.Tensor:
        if shape.rank is not None and tf.is_symbolic_tensor(x):
            x.set_shape(tuple(shape))
        return x

    def step(self, node: Tensor) -> Step | None:
        if isinstance(node, tf.Variable):
            return None
        op = node.op
        static_shape = self.adapter.static_shape
        kind = op.type
        inputs = list(op.inputs)
        part = node.value_index
        if kind == "Const":
            return Step(lambda: tf.make_ndarray(op.get_attr("value")))
        if kind == "Placeholder":
            return _capture(node)
        if kind == "Cast" and op.get_attr("Truncate"):
            return None
        if kind in _IDENTITIES:
            return steps.same(inputs[0])
        if kind in _ARITHMETIC:
            return steps.arithmetic(_ARITHMETIC[kind], inputs)
        if kind in _DIRECT:
            return _DIRECT[kind](*inputs)
        match kind:
            case "Shape" | "ShapeN":
                return steps.shape_of(self.identity(inputs[part]), static_shape(inputs[part]))
            case "Size" | "Rank":
                shape = Shape(static_shape(inputs[0]))
                count = shape.size if kind == "Size" else shape.rank
                return None if count is None else steps.constant(count)
            case "Pack":
                return steps.stack(inputs, op.get_attr("axis"))
            case "Unpack":
                return steps.gather(inputs[0], part, op.get_attr("axis"))
            case "ConcatV2":
                return steps.concat(inputs[:-1], inputs[-1])
            case "Split":
                return steps.split(inputs[1], inputs[0], part, len(op.outputs))
            case "SplitV":
                return steps.split(inputs[0], inputs[2], part, inputs[1])
            case "StridedSlice":
                return steps.index(inputs[0], lambda *bounds: _strided_key(op, *bounds), inputs[1:])
            case "Slice":
                return steps.index(inputs[0], _block_key, inputs[1:])
            case "GatherV2" if not op.get_attr("batch_dims"):
                return steps.gather(*inputs)
            case "Reshape":
                return steps.reshape(inputs[0], static_shape(node), inputs[1])
            case "Squeeze" | "ExpandDims":
                return steps.reshape(inputs[0], static_shape(node))
            case "Fill":
                return steps.broadcast(inputs[1], inputs[:1])
            case "BroadcastTo":
                return steps.broadcast(inputs[0], inputs[1:])
            case "Neg":
                return steps.arithmetic("subtract", [0, inputs[0]])
            case "Sum" | "Prod":
                name = "add" if kind == "Sum" else "multiply"
                return steps.total(name, inputs[0], inputs[1], op.get_attr("keep_dims"))
        return None


def _capture(placeholder: tf.Tensor) -> Step | None:
    """Follow a function's placeholder to the tensor that it captures from outside, if any."""
    for outer, inner in getattr(placeholder.graph, "captures", ()):
        if inner is placeholder:
            return steps.same(outer)
    return None


def _block_key(begin: list[int], size: list[int]) -> tuple[slice, ...]:
    """Return the index that a `Slice` op stands for. A size of -1 reaches to the end."""
    pairs = zip(begin, size, strict=True)
    return tuple(slice(start, None if count == -1 else start + count) for start, count in pairs)


def _strided_key(op: tf.Operation, *bounds: list[int]) -> tuple[Any, ...]:
    """Return the index that a `StridedSlice` op stands for. Its masks have a bit for each entry."""

    def is_set(mask: str, bit: int) -> bool:
        return bool(op.get_attr(mask) >> bit & 1)

    key: list[Any] = []
    for i, (start, stop, stride) in enumerate(zip(*bounds, strict=True)):
        if is_set("ellipsis_mask", i):
            key.append(...)
        elif is_set("new_axis_mask", i):
            key.append(None)
        elif is_set("shrink_axis_mask", i):
            key.append(start)
        else:
            begin = None if is_set("begin_mask", i) else start
            end = None if is_set("end_mask", i) else stop
            key.append(slice(begin, end, stride))
    return tuple(key)


def _is_watched(x: Tensor) -> bool:
    """Tell whether a tape or a forward accumulator follows an eager tensor.

    TensorFlow has no public way to ask. But of an op on such a tensor, a tape keeps the backward
    function, and an accumulator calls it.
    """
    was_called = False

    def backward(gradient: Tensor) -> Tensor:
        nonlocal was_called
        was_called = True
        return gradient

    # Nothing here may keep `backward` alive, so the op takes it out of a list.
    kept = weakref.ref(backward)
    handed = [backward]
    del backward
    result = tf.custom_gradient(lambda x: (x, handed.pop()))(tf.convert_to_tensor(x))
    is_watched = kept() is not None or was_called
    del result  # Not before, as a tape forgets an op once its result is gone.
    return is_watched
