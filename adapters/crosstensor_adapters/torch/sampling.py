"""PyTorch's kernels that resize and sample images."""

from collections.abc import Sequence

from torch import Tensor
from torch.nn import functional

from crosstensor.capabilities import Dimension, Layers, serves
from crosstensor.capabilities.dtypes import FLOATS, WIDE_FLOATS
from crosstensor_adapters.torch.extremes import is_compiled_for_cpu


class TorchSampling(Layers):
    @serves(FLOATS - {"float64"})  # In float64 it rounds the places of its samples otherwise.
    def nearest(self, x: Tensor, size: Sequence[Dimension], scales: list[float] | None) -> Tensor:
        if scales is not None and any([scale != int(scale) for scale in scales]):
            return super().nearest(x, size, scales)  # The kernel's gradient can miss its samples.
        return functional.interpolate(x, size)

    @serves(WIDE_FLOATS)
    def bilinear(
        self, x: Tensor, size: Sequence[Dimension], scales: list[float] | None, align_corners: bool
    ) -> Tensor:
        # An infinity would become NaN: the compiler subtracts neighbours, and no kernel copies.
        if is_compiled_for_cpu(x) or self.keeps_size(x, size):
            return super().bilinear(x, size, scales, align_corners)
        return functional.interpolate(
            x, None if scales else size, scales, "bilinear", align_corners
        )
