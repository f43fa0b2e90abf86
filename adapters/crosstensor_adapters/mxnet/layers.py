"""MXNet's layers."""

import math
from collections.abc import Sequence

import mxnet as mx
from mxnet.ndarray import NDArray

from crosstensor.capabilities import Window, native, serves
from crosstensor.capabilities.dtypes import WIDE_FLOATS
from crosstensor_adapters.mxnet.operators import operator, shape_of
from crosstensor_adapters.mxnet.sampling import MXNetSampling

# These kernels read an option, or compute, in float32 whatever the dtype.
_SINGLE = frozenset({"float32"})
_MANY = 4096
"""From so many elements on, `log` of `softmax` takes less time than `log_softmax`."""


def _pool(x: NDArray, kind: str, window: Window, padding: list[int]) -> NDArray:
    size = tuple(window.size)
    stride = tuple(window.stride)
    return operator("Pooling", kernel=size, stride=stride, pad=tuple(padding), pool_type=kind)(x)


def _conv_options(window: Window, groups: int) -> dict[str, object]:
    return {
        "kernel": tuple(window.size),
        "stride": tuple(window.stride),
        "dilate": tuple(window.dilation),
        "num_group": groups,
    }


class MXNetLayers(MXNetSampling):
    window_ranks = (1, 2, 3)

    relu = native(operator("relu"), WIDE_FLOATS)
    sigmoid = native(operator("sigmoid"), WIDE_FLOATS)

    @serves(WIDE_FLOATS)
    def softmax(self, x: NDArray, axis: int) -> NDArray:
        chances = operator("softmax", axis=axis)(x)  # Beside a NaN, the kernel gives 0.
        return chances if self.functions.is_known_finite(chances) else super().softmax(x, axis)

    @serves(WIDE_FLOATS)
    def log_softmax(self, x: NDArray, axis: int) -> NDArray:
        if math.prod(shape_of(x)) > _MANY and self.is_narrow(x):
            return self.functions.log(self.softmax(x, axis))
        # A temperature keeps MKL-DNN's kernel away, which has only five digits.
        return operator("log_softmax", axis=axis, temperature=1)(x)

    def log_softmax_at(self, x: NDArray, labels: NDArray) -> NDArray:
        if not self.is_narrow(x) or self.adapter.dtype(x).bits < 32:
            return super().log_softmax_at(x, labels)
        functions = self.functions
        chances = functions.take_along_axis(self.softmax(x, 1), functions.expand_dims(labels, 1), 1)
        return functions.log(chances)

    def _takes_activation(self, x: NDArray) -> bool:
        """Tell whether `LeakyReLU` will do. Its gradients differ, and MKL-DNN's loses NaN."""
        is_plain = 0 < len(shape_of(x)) < 5 and not mx.autograd.is_recording()
        return is_plain and self.functions.is_known_finite(x)

    @serves(_SINGLE)
    def leaky_relu(self, x: NDArray, slope: float) -> NDArray:
        if not (1e-30 < slope < 1e30 and self._takes_activation(x)):
            return super().leaky_relu(x, slope)
        return operator("LeakyReLU", act_type="leaky", slope=slope)(x)

    @serves(_SINGLE)
    def gelu(self, x: NDArray, approximate: bool) -> NDArray:
        if approximate or not self._takes_activation(x):
            return super().gelu(x, approximate)
        return operator("LeakyReLU", act_type="gelu")(x)

    @serves(WIDE_FLOATS)
    def project(self, rows: NDArray, weight: NDArray) -> NDArray:
        multiply = operator("FullyConnected", num_hidden=shape_of(weight)[0], no_bias=True)
        return multiply(rows, weight)

    @serves(WIDE_FLOATS)
    def linear(self, x: NDArray, weight: NDArray, bias: NDArray | None) -> NDArray:
        # MKL-DNN leaves the gradient of a bias unwritten, unless the weight has one too.
        is_plain = len(shape_of(x)) == 2 and self.adapter.dtype(x).bits >= 32
        if bias is None or not is_plain or mx.autograd.is_recording():
            return super().linear(x, weight, bias)
        return operator("FullyConnected", num_hidden=shape_of(weight)[0])(x, weight, bias)

    @serves({"int64"})
    def one_hot(self, indices: NDArray, classes: int) -> NDArray:
        if not shape_of(indices):
            return super().one_hot(indices, classes)
        return operator("one_hot", depth=classes, dtype="int64")(indices)

    @serves(_SINGLE)
    def layer_norm(
        self, x: NDArray, count: int, weight: NDArray | None, bias: NDArray | None, eps: float
    ) -> NDArray:
        if count > 1 or weight is None or bias is None or mx.autograd.is_recording():
            return super().layer_norm(x, count, weight, bias, eps)
        return operator("LayerNorm", eps=eps)(x, weight, bias)

    @serves(_SINGLE)
    def batch_norm(
        self,
        x: NDArray,
        mean: NDArray,
        variance: NDArray,
        weight: NDArray | None,
        bias: NDArray | None,
        eps: float,
    ) -> NDArray:
        if weight is None or bias is None or mx.autograd.is_recording():
            return super().batch_norm(x, mean, variance, weight, bias, eps)
        normalize = operator("BatchNorm", eps=eps, fix_gamma=False, use_global_stats=True)
        return normalize(x, weight, bias, mean, variance)

    @serves(_SINGLE)
    def embedding(self, indices: NDArray, weight: NDArray, frozen: int | None) -> NDArray:
        if frozen is not None or not shape_of(indices):
            return super().embedding(indices, weight, frozen)
        return self.functions.take(weight, indices, 0)

    @serves(WIDE_FLOATS)
    def conv(
        self, x: NDArray, weight: NDArray, bias: NDArray | None, window: Window, groups: int
    ) -> NDArray:
        if bias is not None and mx.autograd.is_recording():  # As in `linear`.
            return self.biased(self.conv(x, weight, None, window, groups), bias)
        x, padding = self.evenly_padded(x, window, 0)
        options = _conv_options(window, groups) | {"pad": tuple(padding), "no_bias": bias is None}
        convolve = operator("Convolution", num_filter=shape_of(weight)[0], **options)
        return convolve(x, weight) if bias is None else convolve(x, weight, bias)

    @serves(WIDE_FLOATS)
    def unpadded_conv_transpose(
        self, x: NDArray, weight: NDArray, window: Window, groups: int
    ) -> NDArray:
        # Only MKL-DNN's kernel dilates rightly, and its gradient fails on some computed weights.
        # The plain kernel takes no volumes.
        if window.is_dilated() or mx.autograd.is_recording() or window.rank() == 3:
            return super().unpadded_conv_transpose(x, weight, window, groups)
        options = _conv_options(window, groups) | {"num_filter": shape_of(weight)[1] * groups}
        # The kernel fails on a weight that a convolution has left in a layout of MKL-DNN's.
        return operator("Deconvolution", no_bias=True, **options)(x, self.functions.copy(weight))

    @serves(WIDE_FLOATS)
    def max_pool(self, x: NDArray, window: Window) -> NDArray:
        # Outside training mode the kernel forgets where the maxima were, and its gradient is zero.
        forgets = mx.autograd.is_recording() and not mx.autograd.is_training()
        if forgets or window.is_dilated() or not self.functions.is_known_finite(x):
            return super().max_pool(x, window)
        x, padding = self.evenly_padded(x, window, -math.inf)
        return _pool(x, "max", window, padding)

    @serves(WIDE_FLOATS)
    def zero_padded_avg_pool(self, x: NDArray, window: Window) -> NDArray:
        x, padding = self.evenly_padded(x, window, 0)
        return _pool(x, "avg", window, padding)

    @serves(WIDE_FLOATS)
    def adaptive_avg_pool(self, x: NDArray, size: Sequence[int]) -> NDArray:
        if len(size) != 2:
            return self.adaptive_avg_pool_by_images(x, size)
        if tuple(size) != (1, 1):
            return super().adaptive_avg_pool(x, size)
        return operator("_contrib_AdaptiveAvgPooling2D", output_size=(1, 1))(x)
