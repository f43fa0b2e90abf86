"""PyTorch's kernels that trade channels for pixels."""

from collections.abc import Sequence

import torch
from torch import Tensor

from crosstensor.capabilities import Layers, serves
from crosstensor.capabilities.dtypes import FLOATS


class TorchPixels(Layers):
    @serves(FLOATS)
    def pixel_shuffle(self, x: Tensor, factors: Sequence[int], blocks_first: bool) -> Tensor:
        if blocks_first or not _is_square(factors):
            return super().pixel_shuffle(x, factors, blocks_first)
        return torch.pixel_shuffle(x, factors[0])

    @serves(FLOATS)
    def pixel_unshuffle(self, x: Tensor, factors: Sequence[int], blocks_first: bool) -> Tensor:
        if blocks_first or not _is_square(factors):
            return super().pixel_unshuffle(x, factors, blocks_first)
        return torch.pixel_unshuffle(x, factors[0])


def _is_square(factors: Sequence[int]) -> bool:
    return len(factors) == 2 and factors[0] == factors[1]
