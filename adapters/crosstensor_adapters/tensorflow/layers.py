"""TensorFlow's layers.

Its portable kernels want the channels last. In a graph, it cancels the transposes between them.
"""

import math

import tensorflow as tf
from tensorflow import Tensor

from crosstensor.capabilities import Layers, native, serves
from crosstensor.capabilities._kernels.coverage import FLOATS, WIDE_FLOATS
from crosstensor.capabilities._layers.window import Window, are_ints
from crosstensor_adapters.tensorflow.functions import shape_operand


def _channels_last(x: Tensor) -> Tensor:
    return tf.transpose(x, (0, 2, 3, 1))


def _channels_first(x: Tensor) -> Tensor:
    return tf.transpose(x, (0, 3, 1, 2))


def _filters(weight: Tensor) -> Tensor:
    return tf.transpose(weight, (2, 3, 1, 0))


def _has_gradient(window: Window, groups: int) -> bool:
    """Tell whether a convolution has a backward kernel in every dtype and build."""
    return groups == 1 and not window.is_dilated()


class TensorFlowLayers(Layers):
    relu = native(tf.nn.relu, FLOATS)
    silu = native(tf.nn.silu, WIDE_FLOATS)
    sigmoid = native(tf.math.sigmoid, WIDE_FLOATS)
    log1p_exp = native(tf.math.softplus, WIDE_FLOATS)
    gelu = native(tf.nn.gelu, {"float32"})  # It rounds its constants to float32.
    softmax = native(tf.nn.softmax, WIDE_FLOATS)
    log_softmax = native(tf.nn.log_softmax, WIDE_FLOATS)

    @serves(WIDE_FLOATS)
    def project(self, rows: Tensor, weight: Tensor) -> Tensor:
        return tf.matmul(rows, weight, transpose_b=True)

    @serves(WIDE_FLOATS)
    def conv(
        self, x: Tensor, weight: Tensor, bias: Tensor | None, window: Window, groups: int
    ) -> Tensor:
        if not _has_gradient(window, groups):
            return super().conv(x, weight, bias, window, groups)
        if are_ints(window.padding):
            padding = [[0, 0], *map(list, window.padding), [0, 0]]
        else:
            x, padding = self.padded(x, window.padding, 0), [[0, 0]] * 4
        y = tf.nn.conv2d(_channels_last(x), _filters(weight), window.stride, padding)
        return _channels_first(y if bias is None else tf.nn.bias_add(y, bias))

    @serves(WIDE_FLOATS)
    def spread(self, x: Tensor, weight: Tensor, window: Window, groups: int) -> Tensor:
        if not _has_gradient(window, groups):
            return super().spread(x, weight, window, groups)
        (batch, _, *stops), outputs = self.functions.dims(x), self.functions.dims(weight)[1]
        shape = tf.cast(shape_operand([batch, *window.span(stops), outputs]), tf.int32)
        y = tf.nn.conv2d_transpose(
            _channels_last(x), _filters(weight), shape, window.stride, "VALID"
        )
        return _channels_first(y)

    @serves(WIDE_FLOATS)
    def max_pool(self, x: Tensor, window: Window) -> Tensor:
        def by_kernel() -> Tensor:
            image = _channels_last(self.padded(x, window.padding, -math.inf))
            return _channels_first(tf.nn.max_pool2d(image, window.size, window.stride, "VALID"))

        def derived() -> Tensor:
            return Layers.max_pool(self, x, window)

        return derived() if window.is_dilated() else tf.cond(self.is_tame(x), by_kernel, derived)

    @serves(WIDE_FLOATS)
    def window_mean(self, x: Tensor, window: Window) -> Tensor:
        image = _channels_last(self.padded(x, window.padding, 0))
        return _channels_first(tf.nn.avg_pool2d(image, window.size, window.stride, "VALID"))
