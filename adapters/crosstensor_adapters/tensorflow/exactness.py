"""Building a graph so that it gives what its ops would, one by one.

TensorFlow's optimiser, grappler, rewrites arithmetic by the laws of real numbers. It turns
`(1 - p) + 1e-8` into `(1 + 1e-8) - p`, `x * 0` into zeros, and a power of 0.5 into a square root.

`as_written` lets a function build its ops, and then puts a guard before each operand that is at
risk. A guard is an identity that grappler is told to keep, so that no pattern reaches across it.
The runtime drops identities and folds constants afterwards, so a guard costs nothing in a run.
"""

from collections.abc import Callable
from functools import cache
from itertools import count
from typing import Any

import tensorflow as tf
from tensorflow import Operation, Tensor

_ARITHMETIC = frozenset(
    {"Add", "AddV2", "AddN", "Sub", "Mul", "Div", "RealDiv", "Reciprocal", "Pow", "Log"}
)
_MATRIX_PRODUCTS = frozenset({"MatMul", "BatchMatMulV2", "BatchMatMulV3"})
_LAYERS = _MATRIX_PRODUCTS | {"BiasAdd", "Conv2D", "DepthwiseConv2dNative"}
_RECTIFIERS = frozenset({"Relu", "Relu6", "LeakyRelu", "Elu", "Maximum", "Minimum"})
_CONSTANTS = frozenset({"Const", "Fill", "ZerosLike"})
_ORDERINGS = frozenset({"Less", "LessEqual", "Greater", "GreaterEqual"})

_gradient_numbers = count()


def as_written(function: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a function that is about to be traced, so that grappler leaves its arithmetic alone.

    A branch or a loop's body has a graph of its own, and so must be wrapped too.
    """

    def guarded(*args: Any) -> Any:
        if tf.executing_eagerly():
            return function(*args)
        graph = tf.compat.v1.get_default_graph()
        count_before = len(graph.get_operations())
        results = function(*args)
        for op in graph.get_operations()[count_before:]:
            for place, operand in enumerate(op.inputs):
                if _is_at_risk(op, operand):
                    op._update_input(place, _guard(operand))
        return results

    return guarded


def _is_at_risk(op: Operation, operand: Tensor) -> bool:
    source = operand.op.type
    if op.type == "LogicalNot":  # It would take `not x < y` for `x >= y`, which differs at NaN.
        return source in _ORDERINGS
    if not (operand.dtype.is_floating or operand.dtype.is_complex):
        return False
    if op.type in _RECTIFIERS:  # Fused with a layer, they turn NaN into 0.
        return True
    if op.type in _MATRIX_PRODUCTS:
        return source in _CONSTANTS
    # To fuse a layer with the sum that follows it changes no value, and saves a pass.
    return op.type in _ARITHMETIC and source not in _LAYERS


def _guard(x: Tensor) -> Tensor:
    """Guard a tensor, and its gradient: a tape outside the function builds another graph."""
    gradient_name = _gradient_name(tf.TensorSpec(x.shape, x.dtype))
    with x.graph.gradient_override_map({"Identity": gradient_name}):
        return _kept_identity(x)


def _kept_identity(x: Tensor) -> Tensor:
    identity = tf.raw_ops.Identity(input=x)
    identity.op._set_attr("_grappler_do_not_remove", tf.compat.v1.AttrValue(b=True))
    return identity


@cache
def _gradient_name(spec: tf.TensorSpec) -> str:
    """Register the gradient of a guard. A saved model has one shape and dtype for each name."""
    name = f"CrosstensorGuard{next(_gradient_numbers)}"
    tf.RegisterGradient(name)(_guard_gradient)
    return name


def _guard_gradient(op: Operation, gradient: Any) -> Any:
    return _kept_identity(gradient) if tf.is_symbolic_tensor(gradient) else gradient
