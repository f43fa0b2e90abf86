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
    def bilinear(
        self, x: NDArray, size: Sequence[int], scales: list[float] | None, align_corners: bool
    ) -> NDArray:
        if mx.autograd.is_recording() or not self.suits_plain_bilinear(x, size, scales):
            return super().bilinear(x, size, scales, align_corners)
        options = {"height": size[0], "width": size[1], "align_corners": align_corners}
        return operator("_contrib_BilinearResize2D", **options)(x)
