"""Paddle's layers."""

import math
import sys

import paddle
from paddle import Tensor
from paddle.nn import functional

from crosstensor.capabilities import (
    Layers,
    Window,
    native,
    serves,
    where_finite,
    without_gradient,
)
from crosstensor.capabilities.dtypes import WIDE_FLOATS
from crosstensor_adapters.paddle.inference import is_inference
from crosstensor_adapters.paddle.sampling import PaddleSampling

# These kernels round a constant to float32, whatever the dtype.
_SINGLE = frozenset({"float32"})


class PaddleLayers(PaddleSampling):
    """elu and softplus are left to the core, as Paddle's own lose the digits of small results."""

    # Its own layers for signals make images of them too.
    window_ranks = (2, 3)

    sigmoid = native(functional.sigmoid, WIDE_FLOATS)
    # The kernel turns NaN into 0.
    relu = where_finite(functional.relu, Layers.relu, WIDE_FLOATS)
    # The gradient of the first is another at 0, and that of the second is NaN far below it.
    leaky_relu = without_gradient(functional.leaky_relu, Layers.leaky_relu, _SINGLE)
    silu = without_gradient(functional.silu, Layers.silu, WIDE_FLOATS)

    @serves(_SINGLE)
    def gelu(self, x: Tensor, approximate: bool) -> Tensor:
        result = functional.gelu(x, approximate)
        if approximate or self.functions.is_known_finite(result):
            return result
        return super().gelu(x, approximate)  # The kernel doubles a large x before it halves it.

    @serves(WIDE_FLOATS)
    def softmax(self, x: Tensor, axis: int) -> Tensor:
        return functional.softmax(x, axis) if self._suits_softmax(x) else super().softmax(x, axis)

    def _suits_softmax(self, x: Tensor) -> bool:
        # The kernel raises every logit to 64 below the greatest. It also crashes if it binds to the
        # copy of Eigen that some releases of TensorFlow export.
        return "tensorflow" not in sys.modules and is_inference(self, x) and self.is_narrow(x)

    @serves(WIDE_FLOATS)
    def log_softmax(self, x: Tensor, axis: int) -> Tensor:
        if not self._suits_softmax(x):
            return super().log_softmax(x, axis)
        return paddle.log(functional.softmax(x, axis))  # Its own takes thirty times as long.

    @serves({"int64"})
    def one_hot(self, indices: Tensor, classes: int) -> Tensor:
        if not self.functions.is_readable(indices):
            return super().one_hot(indices, classes)
        return paddle.cast(functional.one_hot(indices, classes), paddle.int64)

    @serves(_SINGLE)
    def batch_norm(
        self,
        x: Tensor,
        mean: Tensor,
        variance: Tensor,
        weight: Tensor | None,
        bias: Tensor | None,
        eps: float,
    ) -> Tensor:
        # The kernel has no gradient for the statistics, and refuses a greater eps.
        carries = self.adapter.tracing.carries_gradient
        is_fixed = self.functions.is_readable(x) and not (carries(mean) or carries(variance))
        if not is_fixed or weight is None or bias is None or eps > 0.001 or x.ndim > 5:
            return super().batch_norm(x, mean, variance, weight, bias, eps)
        return functional.batch_norm(
            x, mean, variance, weight, bias, epsilon=eps, use_global_stats=True
        )

    @serves(_SINGLE)
    def layer_norm(
        self, x: Tensor, count: int, weight: Tensor | None, bias: Tensor | None, eps: float
    ) -> Tensor:
        # The kernel refuses a greater eps, and needs a batch.
        if eps > 0.001 or x.ndim == count or not is_inference(self, x, weight, bias):
            return super().layer_norm(x, count, weight, bias, eps)
        if math.prod(x.shape[-count:]) > 2**15:  # It adds in sequence, which costs digits.
            return super().layer_norm(x, count, weight, bias, eps)
        if count > 1:  # It takes the weight and the bias as vectors.
            shape, rows = self.functions.dims(x), paddle.flatten(x, -count)
            vectors = [each if each is None else paddle.flatten(each) for each in (weight, bias)]
            return self.functions.reshape(
                self.layer_norm(rows, 1, vectors[0], vectors[1], eps), shape
            )
        return functional.layer_norm(x, x.shape[-1:], weight, bias, eps)

    @serves(WIDE_FLOATS)
    def project(self, rows: Tensor, weight: Tensor) -> Tensor:
        return paddle.matmul(rows, weight, transpose_y=True)

    @serves(WIDE_FLOATS)
    def conv(
        self, x: Tensor, weight: Tensor, bias: Tensor | None, window: Window, groups: int
    ) -> Tensor:
        x, padding = self.evenly_padded(x, window, 0)
        convolve = functional.conv2d if window.rank() == 2 else functional.conv3d
        return convolve(x, weight, bias, window.stride, padding, window.dilation, groups)

    @serves(WIDE_FLOATS)
    def unpadded_conv_transpose(
        self, x: Tensor, weight: Tensor, window: Window, groups: int
    ) -> Tensor:
        if not self._suits_rank(window, x, weight):
            return super().unpadded_conv_transpose(x, weight, window, groups)
        transpose = (
            functional.conv2d_transpose if window.rank() == 2 else functional.conv3d_transpose
        )
        return transpose(x, weight, stride=window.stride, dilation=window.dilation, groups=groups)

    @serves(WIDE_FLOATS)
    def max_pool(self, x: Tensor, window: Window) -> Tensor:
        # The kernel skips NaN, and a branch in a static graph warns when it is differentiated.
        is_traced = self.adapter.tracing.is_traced(x)
        if window.is_dilated() or is_traced or not self.functions.is_known_finite(x):
            return super().max_pool(x, window)
        x, padding = self.evenly_padded(x, window, -math.inf)
        pool = functional.max_pool2d if window.rank() == 2 else functional.max_pool3d
        return pool(x, window.size, window.stride, padding)

    @serves(_SINGLE)
    def zero_padded_avg_pool(self, x: Tensor, window: Window) -> Tensor:
        if not self._suits_rank(window, x):
            return super().zero_padded_avg_pool(x, window)
        x, padding = self.evenly_padded(x, window, 0)
        pool = functional.avg_pool2d if window.rank() == 2 else functional.avg_pool3d
        return pool(x, window.size, window.stride, padding, exclusive=False)

    def _suits_rank(self, window: Window, x: Tensor, weight: Tensor | None = None) -> bool:
        """Tell whether a kernel will do that has a second derivative for images alone."""
        return window.rank() == 2 or is_inference(self, x, weight)
