"""Paddle's layers."""

import math

import paddle
from paddle import Tensor
from paddle.nn import functional

from crosstensor.capabilities import Layers, native, serves
from crosstensor.capabilities._kernels.coverage import WIDE_FLOATS
from crosstensor.capabilities._layers.window import Window


class PaddleLayers(Layers):
    # Its relu turns NaN into 0, its leaky_relu has another gradient at 0, its softmax raises every
    # logit to 64 below the greatest, and its softplus rounds small results to 0.
    gelu = native(functional.gelu, WIDE_FLOATS)
    silu = native(functional.silu, WIDE_FLOATS)
    sigmoid = native(functional.sigmoid, WIDE_FLOATS)
    elu = native(functional.elu, WIDE_FLOATS)

    @serves(WIDE_FLOATS)
    def project(self, rows: Tensor, weight: Tensor) -> Tensor:
        return paddle.matmul(rows, weight, transpose_y=True)

    @serves(WIDE_FLOATS)
    def conv(
        self, x: Tensor, weight: Tensor, bias: Tensor | None, window: Window, groups: int
    ) -> Tensor:
        x, padding = self.evenly_padded(x, window, 0)
        return functional.conv2d(x, weight, bias, window.stride, padding, window.dilation, groups)

    @serves(WIDE_FLOATS)
    def spread(self, x: Tensor, weight: Tensor, window: Window, groups: int) -> Tensor:
        return functional.conv2d_transpose(
            x, weight, stride=window.stride, dilation=window.dilation, groups=groups
        )

    @serves(WIDE_FLOATS)
    def max_pool(self, x: Tensor, window: Window) -> Tensor:
        def by_kernel() -> Tensor:
            image, padding = self.evenly_padded(x, window, -math.inf)
            return functional.max_pool2d(image, window.size, window.stride, padding)

        def derived() -> Tensor:
            return Layers.max_pool(self, x, window)

        if window.is_dilated():
            return derived()
        return paddle.static.nn.cond(self.is_tame(x), by_kernel, derived)

    @serves(WIDE_FLOATS)
    def window_mean(self, x: Tensor, window: Window) -> Tensor:
        x, padding = self.evenly_padded(x, window, 0)
        return functional.avg_pool2d(x, window.size, window.stride, padding, exclusive=False)

    @serves(WIDE_FLOATS)
    def layer_norm(
        self, x: Tensor, count: int, weight: Tensor | None, bias: Tensor | None, eps: float
    ) -> Tensor:
        if x.ndim == count or -1 in x.shape[-count:]:  # The kernel needs a batch of known items.
            return super().layer_norm(x, count, weight, bias, eps)
        weight, bias = [None if v is None else paddle.flatten(v) for v in (weight, bias)]
        return functional.layer_norm(x, x.shape[-count:], weight, bias, eps)
