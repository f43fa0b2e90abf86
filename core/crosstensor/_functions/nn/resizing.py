"""Resizing images."""

import math
from collections.abc import Sequence
from typing import Any

from crosstensor._base import dtypes
from crosstensor._base.dtypes import STANDARD
from crosstensor._base.errors import ShapeError
from crosstensor._base.typing import Dimension, TensorT
from crosstensor._calls.call import Call, Plan
from crosstensor._calls.dimensions import read_shape
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.operands import TENSOR, Operand
from crosstensor._calls.options import choice
from crosstensor._calls.signatures import SHAPES
from crosstensor._functions.nn.arguments import (
    dims_of,
    flag,
    floats,
    per_axis,
    read_size,
    real_number,
)
from crosstensor._kernels import terms as t
from crosstensor._runtime.adapter import Adapter


def interpolate(
    input: TensorT,
    size: Dimension | Sequence[Dimension] | None = None,
    scale_factor: float | Sequence[float] | None = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
) -> TensorT:
    """Resize the axes after (batch, channels), to a size or by a factor, with no antialiasing.

    Args:
        input: The signals, images or volumes.
        size: The new length of each axis, or one for all.
        scale_factor: In place of `size`, what to multiply each length by.
        mode: "nearest" takes the pixel at `floor(i * old / new)`, along one to three axes, and
            keeps any dtype. "bilinear" resizes two axes.
        align_corners: Whether bilinear samples run from the first pixel to the last. Otherwise they
            lie at the centres of pixels.

    >>> xt.nn.interpolate(xt.asarray([[[[0.0, 4.0]]]]), (1, 4), mode="bilinear")
    array([[[[0., 1., 3., 4.]]]])
    """
    return _interpolate("interpolate", input, size, scale_factor, mode, align_corners)


@planned(TENSOR, reads=SHAPES)
def _interpolate(
    call: Call, x: Operand, size: Any, scale_factor: Any, mode: str, align_corners: bool | None
) -> Plan:
    adapter = call.adapter
    if choice("mode", mode, ("nearest", "bilinear")) == "nearest":
        if align_corners is not None:
            raise ValueError('mode="nearest" has no corners to align; leave out align_corners')
        call.promote(STANDARD, x)
        dims = dims_of("input", x, "(batch, channels, one to three more)", 3, 5)
    else:
        align_corners = align_corners is not None and flag("align_corners", align_corners)
        floats(call, x)
        dims = dims_of("input", x, "(batch, channels, rows, columns)", 4, 4)
    if 0 in dims[2:]:
        raise ShapeError(f"an input of shape {dims} has no pixels; give it at least one")
    if (size is None) == (scale_factor is None):
        raise ValueError("interpolate takes either size or scale_factor; give exactly one")

    (batch, channels, *lengths), scales = x.lengths, None
    if size is None:
        scales = [_factor(given) for given in per_axis("scale_factor", scale_factor, len(lengths))]
        size = [_scaled(adapter, n, scale) for n, scale in zip(lengths, scales, strict=True)]
    size = read_size(adapter, per_axis("size", read_shape(size, adapter).given, len(lengths)))
    if x.is_empty:
        return call.blank(x, [batch, channels, *size])
    kernel = call.layer("nearest" if align_corners is None else "bilinear", x.dtype)
    options = (size, scales) if align_corners is None else (size, scales, align_corners)
    return call.fused(lambda x: kernel(x, *options))


def _factor(given: float) -> float:
    scale = real_number("scale_factor", given)
    if not 0 < scale < math.inf:
        raise ValueError(f"scale_factor cannot be {scale}; give a finite number above 0")
    return scale


def _scaled(adapter: Adapter, length: Dimension, scale: float) -> Dimension:
    if scale == int(scale):
        return length * int(scale)
    if not adapter.owns(length):
        return math.floor(length * scale)
    given = adapter.layers.term(length)
    exact = given.cast(adapter.inventory.nearest(dtypes.float64)) * scale
    return t.floor(exact).cast(given.dtype).tensor
