"""Operators that resize a batch of images whose channels come first."""

# ruff: noqa: N802

import functools

import numpy as np

import crosstensor as xt
from crosstensor._base.typing import Tensor
from crosstensor._calls.options import choice
from crosstensor.shims._axes import enlarged
from crosstensor.shims.mxnet_nd._conventions import operator

__all__ = ["UpSampling"]

# For each mode, the parity that a length keeps, and the step that it takes if it has the other.
_PARITIES = {
    "to_even_down": (0, -1),
    "to_even_up": (0, 1),
    "to_odd_down": (1, -1),
    "to_odd_up": (1, 1),
}


@operator
def UpSampling(
    *data: Tensor,
    scale: int,
    sample_type: str,
    num_filter: int = 0,
    multi_input_mode: str = "concat",
    workspace: int = 512,
) -> Tensor:
    """Enlarge images `scale` times.

    "nearest" brings any further images to the same size, and joins or sums them all. "bilinear"
    is a transposed convolution of each of `num_filter` channels, by weights that follow the image.
    """
    mode = choice("multi_input_mode", multi_input_mode, ("concat", "sum"))
    if choice("sample_type", sample_type, ("nearest", "bilinear")) == "bilinear":
        if len(data) != 2:
            raise TypeError('"bilinear" upsampling has weights; give one image batch, then those')
        images, weight = data
        return xt.nn.conv_transpose2d(images, weight, None, scale, scale // 2, groups=num_filter)
    first, *others = data
    height = xt.shape(first)[2] * scale
    factors = [scale, *[height // xt.shape(x)[2] for x in others]]
    parts = [enlarged(x, factor, factor) for x, factor in zip(data, factors, strict=True)]
    return xt.concat(parts, axis=1) if mode == "concat" else functools.reduce(xt.add, parts)


@operator
def BilinearResize2D(
    data: Tensor,
    like: Tensor = None,
    height: int = 1,
    width: int = 1,
    scale_height: float | None = None,
    scale_width: float | None = None,
    mode: str = "size",
    align_corners: bool = True,
) -> Tensor:
    """Resize images, by default with their corners aligned.

    The mode "size" takes the scales if they are given, and else `height` and `width`. "like" takes
    the size of `like`, "odd_scale" scales the gaps between an odd number of pixels, and
    "to_even_down" and its three relatives change each length by at most 1.
    """
    mode = choice("mode", mode, ("size", "like", "odd_scale", *_PARITIES))
    if (mode == "like") != (like is not None):
        raise TypeError('like goes with mode="like"; give both or neither')
    lengths = xt.shape(data)[2:]
    if mode == "like":
        size = list(xt.shape(like)[2:])
    elif mode in _PARITIES:
        parity, step = _PARITIES[mode]
        size = [length if length % 2 == parity else length + step for length in lengths]
    elif scale_height is not None and scale_width is not None:
        pairs = zip(lengths, (scale_height, scale_width), strict=True)
        size = [_scaled(length, scale, mode == "odd_scale") for length, scale in pairs]
    elif mode == "size" and scale_height is None and scale_width is None:
        size = [height, width]
    else:
        raise TypeError("images are scaled along both axes; give scale_height and scale_width")
    # MXNet takes a lone row or column from the start, even where corners are not aligned.
    spans = [slice(1 if isinstance(length, int) and length == 1 else None) for length in size]
    data = xt.getitem(data, (..., *spans))
    return xt.nn.interpolate(data, tuple(size), mode="bilinear", align_corners=bool(align_corners))


def _scaled(length: int, scale: float, scales_gaps: bool) -> int:
    odd = length % 2 if scales_gaps else 0
    # MXNet multiplies in float32, where 10 * 0.7 is 7.
    return int(np.float32(length - odd) * np.float32(scale)) + odd
