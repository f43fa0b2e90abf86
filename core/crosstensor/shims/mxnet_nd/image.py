"""`mxnet.ndarray.image`. An image is (height, width, channels), and may be one of a batch."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

import crosstensor as xt
from crosstensor._base.compilers import exempt_from_rewriting
from crosstensor._base.typing import Tensor
from crosstensor._functions.nn.resizing import resample
from crosstensor._functions.notation import infix, plain
from crosstensor.shims._arithmetic import is_integral
from crosstensor.shims._axes import Ints, as_tuple, rank
from crosstensor.shims._missing import missing
from crosstensor.shims.mxnet_nd._conventions import operator

__all__ = ["normalize", "resize", "to_tensor"]

_NEAREST, _LINEAR, _CUBIC, _AREA, _LANCZOS = range(5)
_FILTERS = {_LINEAR: "linear", _CUBIC: "cubic", _LANCZOS: "lanczos"}


@operator
def to_tensor(data: Tensor) -> Tensor:
    """Put the channels first, and divide by 255, in float32."""
    _check_rank(data)
    return xt.divide(xt.astype(xt.moveaxis(data, -1, -3), xt.float32), 255)


@operator
def normalize(
    data: Tensor, mean: float | Sequence[float] = 0, std: float | Sequence[float] = 1
) -> Tensor:
    """Standardise what `to_tensor` gives, by one mean and deviation or by those of each channel."""
    _check_rank(data)
    shift, scale = [
        xt.reshape(xt.asarray(x, dtype=xt.dtype(data), like=data), (-1, 1, 1)) for x in (mean, std)
    ]
    return plain((infix(data) - infix(shift)) / infix(scale))


@operator
def resize(data: Tensor, size: Ints, keep_ratio: bool = False, interp: int = 1) -> Tensor:
    """Resize to (width, height), or to one length, which with `keep_ratio` is the shorter side's.

    `interp` is OpenCV's: 0 nearest, 1 linear, 2 cubic, 3 by area, 4 Lanczos.
    """
    _check_rank(data)
    if interp not in range(5):
        raise ValueError(f"there is no interpolation {interp}; give 0, 1, 2, 3 or 4")
    old = xt.shape(data)[-3:-1]
    new = as_tuple(size, 2)[::-1]
    if keep_ratio and len(as_tuple(size)) == 1:
        new = tuple([new[0] * length // min(old) for length in old])
    if min(new) < 1:
        raise ValueError(f"an image cannot have the size {size}; give positive lengths")
    x = xt.astype(data, xt.float64 if xt.dtype(data) is xt.float64 else xt.float32)
    is_shrinking = new[0] <= old[0] and new[1] <= old[1]
    for axis, length in zip((-3, -2), new, strict=True):
        x = _resized(x, axis, length, interp, is_shrinking)
    if is_integral(data):
        x = xt.clip(xt.round(x), xt.iinfo(data).min, xt.iinfo(data).max)
    return xt.astype(x, xt.dtype(data))


def _check_rank(data: Tensor) -> None:
    if rank(data) not in (3, 4):
        raise xt.ShapeError(f"shape {xt.static_shape(data)} is no image; give 3 axes, or a batch")


def _resized(x: Tensor, axis: int, new: int, interp: int, is_shrinking: bool) -> Tensor:
    """Resize one axis, with the samples where OpenCV puts them."""
    old = xt.shape(x)[axis]
    scale = new / old
    step = 1 / scale  # This can round otherwise than old / new.
    starts = np.arange(new) * step
    centres = starts + (step - 1) / 2
    if interp in _FILTERS:
        return resample(x, centres, axis, _FILTERS[interp])
    pixels = np.floor(starts)
    if interp == _NEAREST:
        indices = xt.asarray(pixels.clip(0, old - 1).astype(np.int32), dtype=xt.int32, like=x)
        return xt.take(x, indices, axis=axis)
    if is_shrinking:
        return resample(x, centres, axis, "area", stretch=step)
    # Otherwise a new pixel mixes two old ones only if it lies across the edge between them.
    overhang = np.maximum(np.arange(1, new + 1) - (pixels + 1) * scale, 0) % 1
    return resample(x, pixels + overhang, axis, "linear")


if not TYPE_CHECKING:

    def __getattr__(name):
        raise missing(__name__, name, __all__)


exempt_from_rewriting(list(globals().values()))
