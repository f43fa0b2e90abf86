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
from crosstensor_adapters.paddle.pixels import PaddlePixels
from crosstensor_adapters.paddle.sampling import PaddleSampling

# These kernels round a constant to float32, whatever the dtype.
_SINGLE = frozenset({"float32"})

_GREATEST_EPS = 0.001
"""The kernels that normalise refuse a greater `eps`."""


class PaddleLayers(PaddlePixels, PaddleSampling):
    """elu and softplus are left to the core, as Paddle's own lose the digits of small results."""

    # Its own layers for signals make images of them too.
    window_ranks = (2, 3)

    sigmoid = native(functional.sigmoid, WIDE_FLOATS)
    # The kernel turns NaN into 0.
    relu = where_finite(functional.relu, Layers.relu, WIDE_FLOATS)
    # The kernel has another gradient at 0.
    leaky_relu = without_gradient(functional.leaky_relu, Layers.leaky_relu, _SINGLE)
    # The gradient of the kernel is NaN far below 0.
    silu = without_gradient(functional.silu, Layers.silu, WIDE_FLOATS)

    @serves(_SINGLE)
    def gelu(self, x: Tensor, approximate: bool) -> Tensor:
        result = functional.gelu(x, approximate)
        if approximate or self.functions.is_known_finite(result):
            return result
        return super().gelu(x, approximate)  # The kernel doubles a large x before it halves it.

    @serves(WIDE_FLOATS)
    def softmax(self, x: Tensor, axis: int) -> Tensor:
        if not self._suits_softmax(x):
            return super().softmax(x, axis)
        return functional.softmax(x, axis)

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
        # The kernel has no gradient for the statistics.
        carries = self.adapter.tracing.carries_gradient
        is_fixed = self.functions.is_readable(x) and not (carries(mean) or carries(variance))
        is_affine = weight is not None and bias is not None
        if not (is_fixed and is_affine) or eps > _GREATEST_EPS or x.ndim > 5:
            return super().batch_norm(x, mean, variance, weight, bias, eps)
        return functional.batch_norm(
            x, mean, variance, weight, bias, epsilon=eps, use_global_stats=True
        )

    @serves(_SINGLE)
    def layer_norm(
        self, x: Tensor, count: int, weight: Tensor | None, bias: Tensor | None, eps: float
    ) -> Tensor:
        lacks_batch = x.ndim == count
        if eps > _GREATEST_EPS or lacks_batch or not is_inference(self, x, weight, bias):
            return super().layer_norm(x, count, weight, bias, eps)
        if math.prod(x.shape[-count:]) > 2**15:  # It adds in sequence, which costs digits.
            return super().layer_norm(x, count, weight, bias, eps)
        if count == 1:
            return functional.layer_norm(x, x.shape[-1:], weight, bias, eps)

        # The kernel takes the weight and the bias as vectors.
        weight = None if weight is None else paddle.flatten(weight)
        bias = None if bias is None else paddle.flatten(bias)
        rows = self.layer_norm(paddle.flatten(x, -count), 1, weight, bias, eps)
        return self.functions.reshape(rows, self.functions.dims(x))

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
        """Tell whether a kernel suits a call. That for volumes has no second derivative."""
        return window.rank() == 2 or is_inference(self, x, weight)
