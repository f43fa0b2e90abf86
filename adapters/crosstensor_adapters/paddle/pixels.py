"""Paddle's kernels that trade channels for pixels."""

from collections.abc import Sequence

from paddle import Tensor
from paddle.nn import functional

from crosstensor.capabilities import Layers, serves
from crosstensor.capabilities.dtypes import WIDE_FLOATS


class PaddlePixels(Layers):
    @serves(WIDE_FLOATS)
    def pixel_shuffle(self, x: Tensor, factors: Sequence[int], blocks_first: bool) -> Tensor:
        if blocks_first or not self._fits_pixel_kernels(x, factors):
            return super().pixel_shuffle(x, factors, blocks_first)
        return functional.pixel_shuffle(x, factors[0])

    @serves(WIDE_FLOATS)
    def pixel_unshuffle(self, x: Tensor, factors: Sequence[int], blocks_first: bool) -> Tensor:
        if blocks_first or not self._fits_pixel_kernels(x, factors):
            return super().pixel_unshuffle(x, factors, blocks_first)
        return functional.pixel_unshuffle(x, factors[0])

    def _fits_pixel_kernels(self, x: Tensor, factors: Sequence[int]) -> bool:
        """They take a batch of images and square blocks, and have no second derivative."""
        is_square = len(factors) == 2 and factors[0] == factors[1]
        return is_square and x.ndim == 4 and not self.adapter.tracing.carries_gradient(x)
