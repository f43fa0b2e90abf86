"""The kernels that trade an image's channels for its resolution."""

import math
from collections.abc import Sequence

from crosstensor._base.dtypes import STANDARD
from crosstensor._base.typing import Dimension, Tensor
from crosstensor._kernels.declarations import kernel
from crosstensor._kernels.manipulation import is_one
from crosstensor._kernels.nn.base import Derivations


class Pixels(Derivations):
    """An image has an axis of channels, and after it a spatial axis for each factor.

    A pixel of the coarse image stands for a block of the fine one, and has a channel for each place
    in that block and each fine channel. With `blocks_first` the place changes slowest from channel
    to channel, as in MXNet. Without it the fine channel does, as in torch.
    """

    @kernel(STANDARD, "exact")
    def pixel_shuffle(self, x: Tensor, factors: Sequence[int], blocks_first: bool) -> Tensor:
        """Spread channels over blocks of pixels."""
        leading, depth, coarse = self._image_axes(x, len(factors))
        channels = depth // math.prod(factors)
        fine = [length * factor for length, factor in zip(coarse, factors, strict=True)]
        apart = _fine_axes(math.prod(leading), channels, coarse, factors)
        order = _coarse_order(len(factors), blocks_first)
        back = [order.index(axis) for axis in range(len(order))]
        blocks = self.functions.reshape(x, [apart[axis] for axis in order])
        moved = self.functions.permute_dims(blocks, back)
        return self._merged(moved, [*leading, channels, *fine], apart)

    @kernel(STANDARD, "exact")
    def pixel_unshuffle(self, x: Tensor, factors: Sequence[int], blocks_first: bool) -> Tensor:
        """Undo `pixel_shuffle`."""
        leading, channels, fine = self._image_axes(x, len(factors))
        depth = channels * math.prod(factors)
        coarse = [length // factor for length, factor in zip(fine, factors, strict=True)]
        apart = _fine_axes(math.prod(leading), channels, coarse, factors)
        order = _coarse_order(len(factors), blocks_first)
        moved = self.functions.permute_dims(self.functions.reshape(x, apart), order)
        return self._merged(moved, [*leading, depth, *coarse], apart)

    def _image_axes(
        self, x: Tensor, count: int
    ) -> tuple[list[Dimension], Dimension, list[Dimension]]:
        dims = self.functions.dims(x)
        return dims[: -count - 1], dims[-count - 1], dims[-count:]

    def _merged(
        self, moved: Tensor, shape: Sequence[Dimension], apart: Sequence[Dimension]
    ) -> Tensor:
        """Reshape into new memory. A reshape alone may give a view if a spatial length is 1."""
        merged = self.functions.reshape(moved, shape)
        may_be_view = any([is_one(length) for length in apart[2:]])
        return self.functions.copy(merged) if may_be_view else merged


def _fine_axes(
    batch: Dimension, channels: Dimension, coarse: Sequence[Dimension], factors: Sequence[int]
) -> list[Dimension]:
    """Return the shape of fine images, with each spatial axis cut into blocks and their places."""
    pairs = zip(coarse, factors, strict=True)
    return [batch, channels, *[length for pair in pairs for length in pair]]


def _coarse_order(count: int, blocks_first: bool) -> list[int]:
    """Return the order in which coarse images hold the axes of `_fine_axes`."""
    blocks = [2 + 2 * axis for axis in range(count)]
    places = [3 + 2 * axis for axis in range(count)]
    depth = [*places, 1] if blocks_first else [1, *places]
    return [0, *depth, *blocks]
