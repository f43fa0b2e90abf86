"""PyTorch's kernels that resize and sample images."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from crosstensor.capabilities import Dimension, Layers, serves
from crosstensor.capabilities.dtypes import FLOATS, WIDE_FLOATS
from crosstensor_adapters.torch.corrections import is_known_finite, is_readable
from crosstensor_adapters.torch.extremes import is_compiled_for_cpu
from crosstensor_adapters.torch.modes import is_transformed
from crosstensor_adapters.torch.versions import HAS_LATEST_DERIVATIVES

_LINEAR_MODES = {1: "linear", 2: "bilinear", 3: "trilinear"}
_MODES = {"nearest": "nearest", "linear": "bilinear", "cubic": "bicubic"}


def _are_whole(scales: list[float] | None) -> bool:
    return scales is None or all([scale == int(scale) for scale in scales])


def _is_plainly_eager() -> bool:
    """Tell whether a kernel will do that has no rule for a compiler, `vmap` or forward mode."""
    return not torch.compiler.is_compiling() and not is_transformed()


class TorchSampling(Layers):
    @serves(FLOATS - {"float64"})  # In float64 it rounds the places of its samples otherwise.
    def nearest(self, x: Tensor, size: Sequence[Dimension], scales: list[float] | None) -> Tensor:
        if not _are_whole(scales):  # The kernel's gradient can miss its samples.
            return super().nearest(x, size, scales)
        return functional.interpolate(x, size)

    @serves(FLOATS - {"float64"})
    def nearest_exact(
        self, x: Tensor, size: Sequence[Dimension], scales: list[float] | None
    ) -> Tensor:
        if not (_are_whole(scales) and _is_plainly_eager()):
            return super().nearest_exact(x, size, scales)
        return functional.interpolate(x, size, mode="nearest-exact")

    @serves(WIDE_FLOATS)
    def multilinear(
        self, x: Tensor, size: Sequence[Dimension], scales: list[float] | None, align_corners: bool
    ) -> Tensor:
        # An infinity would become NaN: the compiler subtracts neighbours, and no kernel copies.
        if is_compiled_for_cpu(x) or self.keeps_size(x, size):
            return super().multilinear(x, size, scales, align_corners)
        mode = _LINEAR_MODES[len(size)]
        return functional.interpolate(x, None if scales else size, scales, mode, align_corners)

    @serves(WIDE_FLOATS)
    def bicubic(
        self, x: Tensor, size: Sequence[Dimension], scales: list[float] | None, align_corners: bool
    ) -> Tensor:
        if self.keeps_size(x, size):  # The kernel's gradient then ignores the scales.
            return super().bicubic(x, size, scales, align_corners)
        return functional.interpolate(x, None if scales else size, scales, "bicubic", align_corners)

    @serves(WIDE_FLOATS)
    def antialiased(
        self,
        x: Tensor,
        size: Sequence[Dimension],
        scales: list[float] | None,
        align_corners: bool,
        kind: str,
    ) -> Tensor:
        # To one column, the kernel repeats its first row. Along a length that a fraction leaves as
        # it is, the kernel copies and its gradient does not.
        keeps_a_length = any([old == new for old, new in zip(x.shape[2:], size, strict=True)])
        if not _is_plainly_eager() or size[1] == 1 or (keeps_a_length and not _are_whole(scales)):
            return super().antialiased(x, size, scales, align_corners, kind)
        given = None if scales else size
        return functional.interpolate(x, given, scales, _MODES[kind], align_corners, antialias=True)

    @serves(WIDE_FLOATS)
    def grid_sample(
        self, x: Tensor, grid: Tensor, kind: str, padding: str, align_corners: bool
    ) -> Tensor:
        has_kernel = x.ndim == 4 or (x.ndim == 5 and kind != "cubic")
        is_differentiated = x.requires_grad or grid.requires_grad
        if (
            not (has_kernel and _is_plainly_eager())
            or (is_differentiated and not HAS_LATEST_DERIVATIVES)
            # The kernels disagree on a point that is not finite.
            or (is_readable(grid) and not is_known_finite(grid))
        ):
            return super().grid_sample(x, grid, kind, padding, align_corners)
        return functional.grid_sample(x, grid, _MODES[kind], padding, align_corners)
