"""TensorFlow's kernels that resize and sample images."""

from collections.abc import Sequence

import tensorflow as tf
from tensorflow import Tensor

from crosstensor.capabilities import Dimension, Layers, serves
from crosstensor.capabilities.dtypes import WIDE_FLOATS
from crosstensor_adapters.tensorflow.channels import channels_first, channels_last
from crosstensor_adapters.tensorflow.constants import ints


class TensorFlowSampling(Layers):
    @serves(WIDE_FLOATS)
    def nearest(self, x: Tensor, size: Sequence[Dimension], scales: list[float] | None) -> Tensor:
        if not (tf.executing_eagerly() and self.doubles(x, size)):
            return super().nearest(x, size, scales)
        image = tf.raw_ops.ResizeNearestNeighbor(images=channels_last(x), size=ints(tuple(size)))
        return channels_first(image)

    @serves({"float32"})
    def multilinear(
        self, x: Tensor, size: Sequence[Dimension], scales: list[float] | None, align_corners: bool
    ) -> Tensor:
        has_kernel = len(size) == 2 and tf.executing_eagerly()
        if not (has_kernel and self.suits_plain_resize(x, size, scales)):
            return super().multilinear(x, size, scales, align_corners)
        image = tf.raw_ops.ResizeBilinear(
            images=channels_last(x),
            size=ints(tuple(size)),
            align_corners=align_corners,
            half_pixel_centers=not align_corners,
        )
        return channels_first(image)
