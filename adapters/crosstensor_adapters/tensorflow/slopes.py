"""Functions that level off, with gradients that keep their digits in a graph.

TensorFlow takes these gradients from the result, which may have rounded to its limit. Eagerly, the
core looks for such values. A graph gets another gradient instead, and keeps its one forward op.
"""

from collections.abc import Callable

import tensorflow as tf
from tensorflow import Tensor

_Function = Callable[[Tensor], Tensor]


def _with_slope(kernel: _Function, slope: _Function) -> _Function:
    @tf.custom_gradient  # type: ignore[untyped-decorator]
    def in_graph(x: Tensor) -> tuple[Tensor, _Function]:
        return kernel(x), lambda gradient: gradient * slope(x)

    def run(x: Tensor) -> Tensor:
        return kernel(x) if tf.executing_eagerly() else in_graph(tf.convert_to_tensor(x))

    return run


def _sigmoid_slope(x: Tensor) -> Tensor:
    return tf.math.sigmoid(x) * tf.math.sigmoid(-x)


def _tanh_slope(x: Tensor) -> Tensor:
    return _sigmoid_slope(x * 2) * 4


sigmoid = _with_slope(tf.math.sigmoid, _sigmoid_slope)
tanh = _with_slope(tf.math.tanh, _tanh_slope)
