"""`mxnet.image`: resizing and cropping images of (height, width, channels). Sizes are (w, h)."""

import random
from collections.abc import Callable
from typing import Any

from crosstensor.shims._missing import lookup
from crosstensor.shims.mxnet import ndarray as nd
from crosstensor.shims.mxnet._left_out import TO_LOAD_DATA, left_out

__all__ = [
    "center_crop",
    "color_normalize",
    "fixed_crop",
    "imresize",
    "random_crop",
    "resize_short",
    "scale_down",
]

Size = tuple[int, int]
Crop = tuple[Any, tuple[int, int, int, int]]

_LINEAR = 1
_CUBIC = 2
_AREA = 3
_BY_SIZE = 9
_AT_RANDOM = 10


def imresize(src: Any, w: int, h: int, interp: int = 1) -> Any:
    """As `nd.image.resize`. `interp` may also be 9, to go by the sizes, or 10, by lot."""
    if interp == _AT_RANDOM:
        interp = random.randint(0, 4)
    elif interp == _BY_SIZE:
        interp = _suited_to(src, w, h)
    return nd.image.resize(src, (w, h), interp=interp)


def resize_short(src: Any, size: int, interp: int = 2) -> Any:
    """Resize so that the shorter side has some length."""
    height, width, _ = src.shape
    shorter = min(height, width)
    return imresize(src, size * width // shorter, size * height // shorter, interp)


def scale_down(src_size: Size, size: Size) -> Size:
    """Shrink a size until it fits into another."""
    width: float = size[0]
    height: float = size[1]
    if height > src_size[1]:
        width = width * src_size[1] / height
        height = src_size[1]
    if width > src_size[0]:
        height = height * src_size[0] / width
        width = src_size[0]
    return int(width), int(height)


def fixed_crop(
    src: Any, x0: int, y0: int, w: int, h: int, size: Size | None = None, interp: int = 2
) -> Any:
    """Cut out a rectangle, and resize it if a `size` is given."""
    part = src[y0 : y0 + h, x0 : x0 + w]
    return part if size in (None, (w, h)) else imresize(part, *size, interp)


def center_crop(src: Any, size: Size, interp: int = 2) -> Crop:
    """Return the middle of an image in some size, and its rectangle (x, y, w, h)."""
    return _crop(src, size, interp, lambda spare: spare // 2)


def random_crop(src: Any, size: Size, interp: int = 2) -> Crop:
    """As `center_crop`, at a place that Python's `random` picks."""
    return _crop(src, size, interp, lambda spare: random.randint(0, spare))


def color_normalize(src: Any, mean: Any, std: Any = None) -> Any:
    """Subtract a mean and divide by a deviation, in place."""
    src -= 0 if mean is None else mean
    src /= 1 if std is None else std
    return src


def _suited_to(src: Any, w: int, h: int) -> int:
    """Choose an interpolation by whether an image grows or shrinks."""
    height, width = src.shape[:2]
    if h > height and w > width:
        return _CUBIC
    if h < height and w < width:
        return _AREA
    return _LINEAR


def _crop(src: Any, size: Size, interp: int, start: Callable[[int], int]) -> Crop:
    height, width, _ = src.shape
    w, h = scale_down((width, height), size)
    rectangle = start(width - w), start(height - h), w, h
    return fixed_crop(src, *rectangle, size, interp), rectangle


imdecode, imread = [left_out(f"{__name__}.{name}", TO_LOAD_DATA) for name in ("imdecode", "imread")]
__getattr__ = lookup(__name__, __all__)
