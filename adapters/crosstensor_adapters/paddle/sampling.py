"""Paddle's kernels that resize and sample images."""

from collections.abc import Sequence

from paddle import Tensor
from paddle.nn import functional

from crosstensor.capabilities import Dimension, Layers, serves
from crosstensor.capabilities.dtypes import WIDE_FLOATS
from crosstensor_adapters.paddle.inference import is_inference


class PaddleSampling(Layers):
    @serves(WIDE_FLOATS)
    def nearest(self, x: Tensor, size: Sequence[Dimension], scales: list[float] | None) -> Tensor:
        if is_inference(self, x) and self.doubles(x, size):
            return functional.interpolate(x, list(size))
        return super().nearest(x, size, scales)

    @serves({"float32"})
    def bilinear(
        self, x: Tensor, size: Sequence[Dimension], scales: list[float] | None, align_corners: bool
    ) -> Tensor:
        if not (is_inference(self, x) and self.suits_plain_bilinear(x, size, scales)):
            return super().bilinear(x, size, scales, align_corners)
        return functional.interpolate(x, list(size), mode="bilinear", align_corners=align_corners)
