"""`mxnet.gluon.contrib.nn.basic_layers`: branches side by side, and pixel shuffles."""

# ruff: noqa: N803

from typing import Any

from crosstensor._functions.nn.pixels import depth_to_space
from crosstensor.shims._axes import Ints, as_tuple
from crosstensor.shims._missing import lookup
from crosstensor.shims.mxnet import ndarray as nd
from crosstensor.shims.mxnet.gluon.nn import (
    BatchNorm,
    Embedding,
    HybridBlock,
    HybridSequential,
    Sequential,
)
from crosstensor.shims.mxnet.gluon.nn._basic import OrderedBlocks
from crosstensor.shims.mxnet.ndarray._lifting import lifted

__all__ = [
    "Concurrent",
    "HybridConcurrent",
    "Identity",
    "PixelShuffle1D",
    "PixelShuffle2D",
    "PixelShuffle3D",
    "SparseEmbedding",
    "SyncBatchNorm",
]


class _Branches(OrderedBlocks):
    def __init__(self, axis: int = -1, prefix: str | None = None, params: Any = None) -> None:
        super().__init__(prefix, params)
        self.axis = axis

    def _chained(self, x: Any) -> Any:
        return nd.concat(*[block(x) for block in self._children.values()], dim=self.axis)


class Concurrent(_Branches, Sequential):
    """Gives each of its blocks the input, and joins their outputs along an axis."""


class HybridConcurrent(_Branches, HybridSequential):
    """Gives each of its blocks the input, and joins their outputs along an axis."""


class Identity(HybridBlock):
    """Returns its input."""

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return x


class SparseEmbedding(Embedding):
    """An `Embedding`. Its weight is stored densely."""


class SyncBatchNorm(BatchNorm):
    """A `BatchNorm`: a block runs on one device, so there is nothing to synchronise."""

    def __init__(
        self, in_channels: int = 0, num_devices: int | None = None, *args: Any, **kwargs: Any
    ) -> None:
        super().__init__(1, *args, in_channels=in_channels, **kwargs)  # type: ignore[misc]


class _PixelShuffle(HybridBlock):
    _axes: int

    def __init__(self, factor: Ints) -> None:
        super().__init__()
        self._factors = as_tuple(factor, self._axes)

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return lifted(depth_to_space)(x, self._factors, blocks_first=False)


class PixelShuffle1D(_PixelShuffle):
    """Spreads channels along one axis, which grows by `factor`."""

    _axes = 1


class PixelShuffle2D(_PixelShuffle):
    """Spreads channels over two axes, which grow by `factor`."""

    _axes = 2


class PixelShuffle3D(_PixelShuffle):
    """Spreads channels over three axes, which grow by `factor`."""

    _axes = 3


__getattr__ = lookup(__name__, __all__)
