"""Resize, one axis at a time. The host works out which samples count, and how much."""

import math
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

import crosstensor as xt
from crosstensor._base.memory import check_fits
from crosstensor._base.typing import HostArray, Tensor
from crosstensor._graph.tensors import (
    Ints,
    axis_in,
    cast_like,
    chosen,
    constant,
    dims,
    on_axis,
    widened,
)
from crosstensor._readers.onnx.operators.table import operator

_TIE = 1e-6
"""How near to the middle between two pixels a position counts as being there."""

_ROUNDINGS = {
    "round_prefer_floor": lambda at: np.ceil(at - _TIE - 0.5),
    "round_prefer_ceil": lambda at: np.floor(at + _TIE + 0.5),
    "floor": np.floor,
    "ceil": np.ceil,
}


def cubic(distance: Any, a: float) -> Any:
    """Return the weight of a sample at some distance, for Keys's kernel with parameter `a`."""
    square = xt.square(distance)
    near = xt.add(xt.multiply(xt.subtract(xt.multiply(distance, a + 2), a + 3), square), 1)
    far = xt.multiply(xt.multiply(xt.subtract(distance, 1), xt.square(xt.subtract(distance, 2))), a)
    return xt.where(xt.less_equal(distance, 1), near, xt.where(xt.less(distance, 2), far, 0))


def _sources(mode: str, old: int, at: HostArray, scale: float, roi: Sequence[float]) -> HostArray:
    """Return where in the input each position of the output lies, in the positions' dtype."""
    new = len(at)
    centred = (at + 0.5) / scale - 0.5
    start, extent = roi[0] * (old - 1), (roi[1] - roi[0]) * (old - 1)
    options = {
        "half_pixel": lambda: centred,
        "half_pixel_symmetric": lambda: _centred_on_both(old, new, scale),
        "pytorch_half_pixel": lambda: centred if new > 1 else at * 0,
        "align_corners": lambda: at * (old - 1) / max(new - 1, 1),
        "asymmetric": lambda: at / scale,
        "tf_half_pixel_for_nn": lambda: (at + 0.5) / scale,
        "tf_crop_and_resize": lambda: (
            start + (at * extent / (new - 1) if new > 1 else at + extent / 2)
        ),
    }
    return chosen("coordinate_transformation_mode", mode, options)()


def _centred_on_both(old: int, new: int, scale: float) -> HostArray:
    """Return the sources where the middle of the output lies on the middle of the input."""
    single = np.float32(scale)
    covered = np.float32(new) / (single * np.float32(old))
    offset = np.float32(old / 2) * (1 - covered)
    return float(offset) + (np.arange(new) + 0.5) / float(single) - 0.5


def _interpolated(
    x: Tensor, axis: int, at: HostArray, mode: str, stretch: float, a: float, excludes: int
) -> Tensor:
    length, reach = (
        dims(x)[axis],
        math.ceil(chosen("mode", mode, {"linear": 1, "cubic": 2}) * stretch),
    )
    taps = np.floor(at) + np.arange(1 - reach, reach + 1)[:, None]
    distances = abs(taps - at) / stretch
    shares = np.maximum(1 - distances, 0) if mode == "linear" else cubic(distances, a)
    shares = shares * ((taps >= 0) & (taps < length)) if excludes else shares
    totals = shares.sum(0)
    shares, taps = shares / np.where(totals == 0, 1, totals), taps.clip(0, length - 1).astype(int)
    terms = [
        xt.multiply(
            xt.take(x, constant(tap, x), axis=axis), on_axis(constant(share, x), axis, len(dims(x)))
        )
        for tap, share in zip(taps, shares, strict=True)
    ]
    return reduce(xt.add, terms)


@operator("Resize", static="roi scales sizes")
def resize(
    x: Tensor,
    roi: Sequence[float] | None = None,
    scales: Sequence[float] | None = None,
    sizes: Ints | None = None,
    *,
    mode: str,
    coordinate_transformation_mode: str,
    nearest_mode: str | None,
    follows_torch: bool = False,
    antialias: int = 0,
    axes: Ints | None = None,
    cubic_coeff_a: float = -0.75,
    exclude_outside: int = 0,
    extrapolation_value: float = 0.0,
    keep_aspect_ratio_policy: str = "stretch",
) -> Tensor:
    shape = dims(x)
    axes = [axis_in(axis, len(shape)) for axis in axes or range(len(shape))]
    # Rounding decides which pixel is the nearest, and onnxruntime finds that in float32.
    precision = np.float32 if mode == "nearest" and not follows_torch else np.float64
    sizes, scales = _extents([shape[i] for i in axes], sizes, scales, keep_aspect_ratio_policy)
    check_fits((math.prod(sizes),), 1)
    crops = coordinate_transformation_mode == "tf_crop_and_resize"
    y, outside = x if mode == "nearest" else widened(x), []
    for i, (axis, new, scale) in enumerate(zip(axes, sizes, scales, strict=True)):
        old, span = shape[axis], roi[i :: len(axes)] if roi and crops else (0, 1)
        if new == old and scale == 1 and tuple(span) == (0, 1):
            continue
        at = _sources(
            coordinate_transformation_mode, old, np.arange(new, dtype=precision), scale, span
        )
        if mode == "nearest":
            rounding = nearest_mode or ("ceil" if scale < 1 else "floor")
            at = at.astype(np.float32).astype(np.float64)
            nearest = chosen("nearest_mode", rounding, _ROUNDINGS)(at)
            y = xt.take(y, constant(nearest.clip(0, old - 1).astype(int), y), axis=axis)
        else:
            stretch = max(1 / scale, 1) if antialias else 1
            y = _interpolated(y, axis, at, mode, stretch, cubic_coeff_a, exclude_outside)
        if crops:
            outside.append(on_axis(constant((at < 0) | (at > old - 1), y), axis, len(shape)))
    for is_outside in outside:
        y = xt.where(is_outside, extrapolation_value, y)
    if mode != "nearest" and xt.dtype(x).kind != "float":
        y = xt.clip(xt.round(y), xt.iinfo(xt.dtype(x)).min, xt.iinfo(xt.dtype(x)).max)
    return cast_like(y, x)


def _extents(
    old: Ints, sizes: Ints | None, scales: Sequence[float] | None, policy: str
) -> tuple[Ints, Sequence[float]]:
    """Return the new lengths and the scales, from whichever are given."""
    if len(sizes or scales or ()) != len(old):
        raise xt.ShapeError(f"it needs {len(old)} scales or sizes; check the inputs' ranks")
    if not sizes and min(scales or (), default=1) <= 0:
        raise ValueError(f"its scales are {scales}; give positive ones")
    if not sizes:
        return [
            int(np.float32(n) * np.float32(s)) for n, s in zip(old, scales or (), strict=True)
        ], scales or ()
    scales = [new / n if n else 1.0 for new, n in zip(sizes, old, strict=True)]
    options = {"stretch": None, "not_larger": min, "not_smaller": max}
    pick = chosen("keep_aspect_ratio_policy", policy, options)
    if pick is None:
        return sizes, scales
    return [int(pick(scales) * n + 0.5) for n in old], [pick(scales)] * len(old)


@operator("Upsample", static="scales")
def upsample(x: Tensor, scales: Sequence[float], *, mode: str) -> Tensor:
    """This is also the Resize of opset 10, which rounds up where it shrinks and else down."""
    return resize(
        x, None, scales, mode=mode, coordinate_transformation_mode="asymmetric", nearest_mode=None
    )
