"""TensorFlow's layers.

Its portable kernels want the channels last. In a graph, it cancels the transposes between them.
"""

import math

import tensorflow as tf
from tensorflow import Tensor

from crosstensor import int64
from crosstensor.capabilities import Layers, Window, native, serves
from crosstensor.capabilities.dtypes import FLOATS, WIDE_FLOATS
from crosstensor_adapters.tensorflow import slopes
from crosstensor_adapters.tensorflow.channels import channels_first, channels_last
from crosstensor_adapters.tensorflow.constants import ints, shape_operand
from crosstensor_adapters.tensorflow.private import has_onednn, may_record
from crosstensor_adapters.tensorflow.sampling import TensorFlowSampling


def _filters(weight: Tensor, rank: int = 2) -> Tensor:
    """Give a weight TensorFlow's order of axes, in which the spatial ones come first."""
    return tf.transpose(weight, ints((*range(2, rank + 2), 1, 0)))


def _may_stay_channels_first(x: Tensor) -> bool:
    """Tell whether oneDNN's forward kernels will do. A graph might run where they are absent."""
    is_inference = tf.executing_eagerly() and not may_record()
    return is_inference and x.dtype == tf.float32 and has_onednn()


def _by_groups(image: Tensor, filters: Tensor, window: Window, groups: int) -> Tensor:
    """Convolve with no padding, by the ops that have a gradient for groups and for dilation."""
    if groups > 1 and filters.shape[2] == 1:
        filters = tf.reshape(filters, (*filters.shape[:2], groups, -1))
        stride = (1, *window.stride, 1)
        return tf.nn.depthwise_conv2d(image, filters, stride, "VALID", dilations=window.dilation)
    pairs = zip(tf.split(image, groups, 3), tf.split(filters, groups, 3), strict=True)
    parts = [
        tf.nn.convolution(part, its_filters, window.stride, dilations=window.dilation)
        for part, its_filters in pairs
    ]
    return tf.concat(parts, 3)


def _suits_groups(weight: Tensor, window: Window, groups: int) -> bool:
    """Tell whether the ops of `_by_groups` take a window's stride."""
    if not weight.shape.is_fully_defined():
        return False
    if window.is_dilated() and max(window.stride) > 1:
        return False
    is_depthwise = groups > 1 and weight.shape[1] == 1
    return not is_depthwise or window.stride[0] == window.stride[1]


class TensorFlowLayers(TensorFlowSampling):
    # Its own layers for signals make images of them too.
    window_ranks = (2, 3)

    relu = native(tf.nn.relu, FLOATS)
    silu = native(tf.nn.silu, WIDE_FLOATS)
    sigmoid = native(slopes.sigmoid, WIDE_FLOATS)
    log1p_exp = native(tf.math.softplus, WIDE_FLOATS)
    gelu = native(tf.nn.gelu, {"float32"})  # It rounds its constants to float32.
    leaky_relu = native(tf.nn.leaky_relu, {"float32"})  # So does this.
    log_softmax = native(tf.nn.log_softmax, WIDE_FLOATS)

    @serves(WIDE_FLOATS)
    def softmax(self, x: Tensor, axis: int) -> Tensor:
        chances = tf.nn.softmax(x, axis)
        if self.functions.is_known_finite(chances):
            return chances
        total = tf.stop_gradient(self.functions.sum(chances, (axis,), True))
        return tf.where(tf.math.is_nan(total), total, chances)  # Beside a NaN, the kernel gives 0.

    @serves(WIDE_FLOATS)
    def project(self, rows: Tensor, weight: Tensor) -> Tensor:
        return tf.matmul(rows, weight, transpose_b=True)

    @serves({"int64"})
    def one_hot(self, indices: Tensor, classes: int) -> Tensor:
        on = self.functions.scalar(1, int64, indices)
        off = self.functions.scalar(0, int64, indices)
        return tf.raw_ops.OneHot(indices=indices, depth=ints(classes), on_value=on, off_value=off)

    @serves(WIDE_FLOATS)
    def conv(
        self, x: Tensor, weight: Tensor, bias: Tensor | None, window: Window, groups: int
    ) -> Tensor:
        rank = window.rank()
        is_plain = groups == 1 and not window.is_dilated()
        if is_plain and rank == 3:
            volume = channels_last(self.padded(x, window.padding, 0), rank)
            y = tf.nn.conv3d(volume, _filters(weight, rank), (1, *window.stride, 1), "VALID")
        elif is_plain and window.is_static():
            margins = [list(pair) for pair in window.padding]
            if _may_stay_channels_first(x):
                padding = [[0, 0], [0, 0], *margins]
                y = tf.nn.conv2d(x, _filters(weight), window.stride, padding, "NCHW")
                return self.biased(y, bias)
            padding = [[0, 0], *margins, [0, 0]]
            y = tf.nn.conv2d(channels_last(x), _filters(weight), window.stride, padding)
        elif is_plain or (rank == 2 and _suits_groups(weight, window, groups)):
            image = channels_last(self.padded(x, window.padding, 0))
            y = _by_groups(image, _filters(weight), window, groups)
        else:
            return super().conv(x, weight, bias, window, groups)
        if bias is not None:
            y = tf.nn.bias_add(y, bias)
        return channels_first(y, rank)

    @serves(WIDE_FLOATS)
    def unpadded_conv_transpose(
        self, x: Tensor, weight: Tensor, window: Window, groups: int
    ) -> Tensor:
        if groups > 1 or window.is_dilated():  # Only oneDNN's kernel has these on a CPU.
            return super().unpadded_conv_transpose(x, weight, window, groups)
        rank = window.rank()
        batch, _, *steps = self.functions.dims(x)
        outputs = self.functions.dims(weight)[1]
        shape = tf.cast(shape_operand([batch, *window.span(steps), outputs]), tf.int32)
        transpose = tf.nn.conv2d_transpose if rank == 2 else tf.nn.conv3d_transpose
        y = transpose(channels_last(x, rank), _filters(weight, rank), shape, window.stride, "VALID")
        return channels_first(y, rank)

    @serves(WIDE_FLOATS)
    def max_pool(self, x: Tensor, window: Window) -> Tensor:
        # The kernel for volumes gives the gradient to every element that is near the greatest.
        if window.is_dilated() or window.rank() == 3:
            return super().max_pool(x, window)
        # To choose a branch eagerly would wait for a GPU.
        if tf.executing_eagerly() and not self.functions.is_readable(x):
            return super().max_pool(x, window)
        if _may_stay_channels_first(x) and self.functions.is_known_finite(x):
            padded = self.padded(x, window.padding, -math.inf)
            return tf.nn.max_pool2d(padded, window.size, window.stride, "VALID", "NCHW")

        # The kernel skips NaN and never gives -inf, so a branch keeps such input from it.
        image = channels_last(x)  # Inside a branch, this transpose could not cancel.

        def by_kernel() -> Tensor:
            padded = image
            if window.is_padded():  # XLA's pool takes no explicit padding.
                padded = self.functions.pad(image, [(0, 0), *window.padding, (0, 0)], -math.inf)
            return tf.nn.max_pool2d(padded, window.size, window.stride, "VALID")

        def derived() -> Tensor:
            return channels_last(Layers.max_pool(self, channels_first(image), window))

        return channels_first(tf.cond(self.is_tame(image), by_kernel, derived))

    @serves(WIDE_FLOATS)
    def zero_padded_avg_pool(self, x: Tensor, window: Window) -> Tensor:
        if window.rank() == 3:  # The kernel for volumes takes NaN for padding, and skips it.
            return super().zero_padded_avg_pool(x, window)
        padded = channels_last(self.padded(x, window.padding, 0))
        return channels_first(tf.nn.avg_pool2d(padded, window.size, window.stride, "VALID"))
