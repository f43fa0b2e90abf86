"""MXNet's kernels that resize and sample images."""

from collections.abc import Sequence

import mxnet as mx
from mxnet.ndarray import NDArray

from crosstensor.capabilities import Layers, serves
from crosstensor.capabilities.dtypes import WIDE_FLOATS
from crosstensor_adapters.mxnet.operators import operator


class MXNetSampling(Layers):
    @serves(WIDE_FLOATS)
    def nearest(self, x: NDArray, size: Sequence[int], scales: list[float] | None) -> NDArray:
        if self.doubles(x, size):
            return operator("UpSampling", scale=2, sample_type="nearest", num_args=1)(x)
        return super().nearest(x, size, scales)

    @serves({"float32"})
    def multilinear(
        self, x: NDArray, size: Sequence[int], scales: list[float] | None, align_corners: bool
    ) -> NDArray:
        has_kernel = len(size) == 2 and not mx.autograd.is_recording()
        if not (has_kernel and self.suits_plain_resize(x, size, scales)):
            return super().multilinear(x, size, scales, align_corners)
        options = {"height": size[0], "width": size[1], "align_corners": align_corners}
        return operator("_contrib_BilinearResize2D", **options)(x)

    @serves({"float32"})
    def grid_sample(
        self, x: NDArray, grid: NDArray, kind: str, padding: str, align_corners: bool
    ) -> NDArray:
        has_kernel = self.rank(x) == 4 and kind == "linear" and padding == "zeros" and align_corners
        is_inference = not mx.autograd.is_recording()
        if not (has_kernel and is_inference and self.functions.is_known_finite(grid)):
            return super().grid_sample(x, grid, kind, padding, align_corners)
        return operator("BilinearSampler")(x, self.functions.moveaxis(grid, 3, 1))
