"""`mxnet.gluon.data.vision.transforms`: the blocks that prepare an image for a network."""

# ruff: noqa: N803

from collections.abc import Iterable, Sequence
from typing import Any

from crosstensor._base.typing import DTypeLike
from crosstensor.shims._axes import Ints, as_tuple
from crosstensor.shims._missing import lookup
from crosstensor.shims.mxnet import image
from crosstensor.shims.mxnet.gluon.nn import Block, HybridBlock, Sequential

__all__ = ["Cast", "CenterCrop", "Compose", "Normalize", "Resize", "ToTensor"]


class Compose(Sequential):
    """Runs transforms one after another."""

    def __init__(self, transforms: Iterable[Block]) -> None:
        super().__init__()
        self.add(*transforms)


class Cast(HybridBlock):
    """Changes the dtype."""

    def __init__(self, dtype: DTypeLike = "float32") -> None:
        super().__init__()
        self._dtype = dtype

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return F.cast(x, self._dtype)


class ToTensor(HybridBlock):
    """Puts the channels first, and divides by 255."""

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return F.image.to_tensor(x)


class Normalize(HybridBlock):
    """Standardises each channel of what `ToTensor` gives."""

    def __init__(
        self, mean: float | Sequence[float] = 0.0, std: float | Sequence[float] = 1.0
    ) -> None:
        super().__init__()
        self._mean = mean
        self._std = std

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return F.image.normalize(x, self._mean, self._std)


class Resize(HybridBlock):
    """Resizes as `nd.image.resize` does."""

    def __init__(self, size: Ints, keep_ratio: bool = False, interpolation: int = 1) -> None:
        super().__init__()
        self._options = size, keep_ratio, interpolation

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return F.image.resize(x, *self._options)


class CenterCrop(Block):
    """Cuts out the middle, in a size (w, h). A smaller image is enlarged."""

    def __init__(self, size: Ints, interpolation: int = 1) -> None:
        super().__init__()
        width, height = as_tuple(size, 2)
        self._size = (width, height)
        self._interpolation = interpolation

    def forward(self, x: Any) -> Any:
        return image.center_crop(x, self._size, self._interpolation)[0]


__getattr__ = lookup(__name__, __all__)
