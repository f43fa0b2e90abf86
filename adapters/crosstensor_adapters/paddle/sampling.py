"""Paddle's kernels that resize and sample images."""

from collections.abc import Sequence

from paddle import Tensor
from paddle.nn import functional

from crosstensor.capabilities import Dimension, Layers, serves
from crosstensor.capabilities.dtypes import WIDE_FLOATS
from crosstensor_adapters.paddle.inference import is_inference

# The mode and the layout for each number of axes.
_LINEAR = {1: ("linear", "NCW"), 2: ("bilinear", "NCHW"), 3: ("trilinear", "NCDHW")}


class PaddleSampling(Layers):
    @serves(WIDE_FLOATS)
    def nearest(self, x: Tensor, size: Sequence[Dimension], scales: list[float] | None) -> Tensor:
        if is_inference(self, x) and self.doubles(x, size):
            return functional.interpolate(x, list(size))
        return super().nearest(x, size, scales)

    @serves({"float32"})
    def multilinear(
        self, x: Tensor, size: Sequence[Dimension], scales: list[float] | None, align_corners: bool
    ) -> Tensor:
        if not (is_inference(self, x) and self.suits_plain_resize(x, size, scales)):
            return super().multilinear(x, size, scales, align_corners)
        mode, layout = _LINEAR[len(size)]
        return functional.interpolate(
            x, list(size), mode=mode, align_corners=align_corners, data_format=layout
        )

    @serves({"float32"})
    def bicubic(
        self, x: Tensor, size: Sequence[Dimension], scales: list[float] | None, align_corners: bool
    ) -> Tensor:
        if not (is_inference(self, x) and self.suits_plain_resize(x, size, scales)):
            return super().bicubic(x, size, scales, align_corners)
        return functional.interpolate(x, list(size), mode="bicubic", align_corners=align_corners)

    @serves(WIDE_FLOATS)
    def grid_sample(
        self, x: Tensor, grid: Tensor, kind: str, padding: str, align_corners: bool
    ) -> Tensor:
        has_kernel = kind == "linear" and x.ndim in (4, 5) and is_inference(self, x, grid)
        if not (has_kernel and self.functions.is_known_finite(grid)):
            return super().grid_sample(x, grid, kind, padding, align_corners)
        return functional.grid_sample(x, grid, "bilinear", padding, align_corners)
