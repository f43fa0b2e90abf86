"""Resizing images: `interpolate`, and `resample` for the conventions of other frameworks."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from crosstensor._base import dtypes
from crosstensor._base.dtypes import STANDARD
from crosstensor._base.errors import ShapeError
from crosstensor._base.shape import normalize_axis
from crosstensor._base.typing import Dimension, Tensor, TensorT
from crosstensor._calls.call import Call, Plan
from crosstensor._calls.dimensions import read_shape
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.operands import TENSOR, Operand
from crosstensor._calls.options import choice
from crosstensor._calls.signatures import SHAPES
from crosstensor._functions.creation import asarray
from crosstensor._functions.elementwise.arithmetic import floor, subtract
from crosstensor._functions.nn.adaptive import adaptive_avg_kernel
from crosstensor._functions.nn.arguments import (
    check_shape,
    dims_of,
    flag,
    floats,
    per_axis,
    read_size,
    real_number,
)
from crosstensor._kernels import terms as t
from crosstensor._kernels.nn.filters import RADII, Filter
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.queries import dtype as dtype_of

__all__ = ["interpolate"]

# The modes that take any number of axes, and have no corners to align.
_UNALIGNED = ("nearest", "nearest-exact", "area")

# The other modes, with the axes that each takes after the channels.
_AXES = {
    "linear": ("length",),
    "bilinear": ("rows", "columns"),
    "bicubic": ("rows", "columns"),
    "trilinear": ("depth", "rows", "columns"),
}

_ANTIALIASED = {"bilinear": "linear", "bicubic": "cubic"}


def interpolate(
    input: TensorT,
    size: Dimension | Sequence[Dimension] | None = None,
    scale_factor: float | Sequence[float] | None = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> TensorT:
    """Resize the one to three axes after (batch, channels), to a size or by a factor.

    Args:
        input: The signals, images or volumes.
        size: The new length of each axis, or one for all.
        scale_factor: In place of `size`, what to multiply each length by.
        mode: "nearest" takes the pixel at `floor(i * old / new)`, and "nearest-exact" the one under
            the new pixel's centre. Both keep any dtype. "area" is an adaptive average pool.
            "linear" resizes one axis, "bilinear" and "bicubic" two, and "trilinear" three.
        align_corners: Whether the samples of those last four modes run from the first pixel to the
            last. Otherwise they lie at the centres of pixels.
        recompute_scale_factor: Whether `scale_factor` only decides the size. Otherwise it also
            spaces the samples, which differs where the size is rounded down.
        antialias: Whether "bilinear" or "bicubic" averages over more pixels where an axis shrinks.

    >>> xt.nn.interpolate(xt.asarray([[[0.0, 4.0]]]), 4, mode="linear")
    array([[[0., 1., 3., 4.]]])
    """
    options = size, scale_factor, mode, align_corners, recompute_scale_factor, antialias
    return _interpolate("interpolate", input, *options)


def resample(
    x: Tensor,
    places: Tensor,
    axis: int,
    kind: str,
    *,
    stretch: float = 1.0,
    cubic_a: float = -0.75,
    excludes_outside: bool = False,
) -> Tensor:
    """Interpolate along one axis of a tensor of any rank, at a vector of places.

    Args:
        x: A floating tensor.
        places: Where each new element lies, if the old ones lie at 0, 1, 2, ... A NumPy array of
            float64 keeps its precision on every backend.
        axis: The axis whose length becomes that of `places`.
        kind: "linear", "cubic", "lanczos" (over 8 elements) or "area".
        stretch: How many times wider the filter is, at least 1. To shrink an axis with no
            aliasing, give the distance between two places.
        cubic_a: The free parameter of Keys's cubic.
        excludes_outside: Whether what lies beyond the ends has no weight. Otherwise they repeat.
    """
    if isinstance(places, np.ndarray):
        # Split on the host, since the backend may have no float64.
        whole = np.floor(places)
        below = asarray(whole.astype(np.int32), dtype=dtypes.int32, like=x)
        fraction = asarray(places - whole, dtype=dtype_of(x), like=x)
    else:
        below = floor(places)
        fraction = subtract(places, below)
    operands = x, below, fraction
    return _resample("resample", operands, axis, kind, stretch, cubic_a, excludes_outside)


@planned(TENSOR, reads=SHAPES)
def _interpolate(
    call: Call,
    x: Operand,
    size: Any,
    scale_factor: Any,
    mode: str,
    align_corners: bool | None,
    recompute_scale_factor: bool | None,
    antialias: bool,
) -> Plan:
    mode = choice("mode", mode, (*_UNALIGNED, *_AXES))
    _check_input(call, x, mode)
    if mode in _UNALIGNED and align_corners is not None:
        raise ValueError(f'mode="{mode}" has no corners to align; leave out align_corners')
    if flag("antialias", antialias) and mode not in _ANTIALIASED:
        raise ValueError(f'mode="{mode}" has no antialiasing; use "bilinear" or "bicubic"')
    is_aligned = align_corners is not None and flag("align_corners", align_corners)

    batch, channels, *lengths = x.lengths
    size, scales = _size_and_scales(call.adapter, lengths, size, scale_factor)
    if recompute_scale_factor is not None and flag(
        "recompute_scale_factor", recompute_scale_factor
    ):
        if scales is None:
            raise ValueError("a size has no factor to recompute; leave out recompute_scale_factor")
        scales = None
    if x.is_empty:
        return call.blank(x, [batch, channels, *size])

    options: tuple[Any, ...]
    if mode == "area":
        kernel = adaptive_avg_kernel(call, x.dtype, len(size))
        options = (size,)
    elif mode in _UNALIGNED:
        kernel = call.layer("nearest" if mode == "nearest" else "nearest_exact", x.dtype)
        options = size, scales
    elif antialias:
        kernel = call.layer("antialiased", x.dtype)
        options = size, scales, is_aligned, _ANTIALIASED[mode]
    else:
        kernel = call.layer("bicubic" if mode == "bicubic" else "multilinear", x.dtype)
        options = size, scales, is_aligned
    return call.fused(lambda x: kernel(x, *options))


@planned(TENSOR, TENSOR, TENSOR, reads=SHAPES)
def _resample(
    call: Call,
    x: Operand,
    below: Operand,
    fraction: Operand,
    axis: int,
    kind: str,
    stretch: float,
    cubic_a: float,
    excludes_outside: bool,
) -> Plan:
    dtype = x.dtype
    if dtype.kind != "float":
        raise TypeError(f"resample cannot interpolate {dtype.name}; cast it to a float")
    call.cast(dtype, fraction)
    call.cast(call.functions.index_dtype(), below)
    check_shape("places", below, (None,))
    axis = normalize_axis(axis, len(x.dims))
    filter = Filter(choice("kind", kind, tuple(RADII)), cubic_a, excludes_outside)
    stretch = real_number("stretch", stretch, 1)
    if x.is_empty or below.is_empty:
        shape = x.lengths
        shape[axis] = below.lengths[0]
        return call.blank(x, shape)
    kernel = call.layer("resample", dtype)
    return call.fused(lambda x, below, fraction: kernel(x, axis, below, fraction, filter, stretch))


def _check_input(call: Call, x: Operand, mode: str) -> None:
    """Bring the input to a dtype that a mode takes, and refuse a shape that it does not."""
    if mode in ("nearest", "nearest-exact"):
        call.promote(STANDARD, x)
    else:
        floats(call, x)
    if mode in _UNALIGNED:
        dims = dims_of("input", x, "(batch, channels, one to three more)", 3, 5)
    else:
        rank = 2 + len(_AXES[mode])
        dims = dims_of("input", x, f"(batch, channels, {', '.join(_AXES[mode])})", rank, rank)
    if 0 in dims[2:]:
        raise ShapeError(f"an input of shape {dims} has no pixels; give it at least one")


def _size_and_scales(
    adapter: Adapter, lengths: Sequence[Dimension], size: Any, scale_factor: Any
) -> tuple[list[Dimension], list[float] | None]:
    """Return the new lengths, and a factor for each if that is how they were given."""
    if (size is None) == (scale_factor is None):
        raise ValueError("interpolate takes either size or scale_factor; give exactly one")
    scales = None
    if size is None:
        scales = [_factor(given) for given in per_axis("scale_factor", scale_factor, len(lengths))]
        size = [_scaled(adapter, n, scale) for n, scale in zip(lengths, scales, strict=True)]
    listed = per_axis("size", read_shape(size, adapter).given, len(lengths))
    return read_size(adapter, listed), scales


def _factor(given: float) -> float:
    scale = real_number("scale_factor", given)
    if not 0 < scale < math.inf:
        raise ValueError(f"scale_factor cannot be {scale}; give a finite number above 0")
    return scale


def _scaled(adapter: Adapter, length: Dimension, scale: float) -> Dimension:
    """Multiply a length, which may be a run-time scalar, and round it down."""
    if scale == int(scale):
        return length * int(scale)
    if not adapter.owns(length):
        return math.floor(length * scale)
    given = adapter.layers.term(length)
    exact = given.cast(adapter.inventory.nearest(dtypes.float64)) * scale
    return t.floor(exact).cast(given.dtype).tensor
