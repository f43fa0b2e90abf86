"""Resize, one axis at a time. The host works out where in the input each new element lies."""

import math
from collections.abc import Sequence

import numpy as np

import crosstensor as xt
from crosstensor._base.memory import check_fits
from crosstensor._base.typing import HostArray, Tensor
from crosstensor._functions.nn.resizing import resample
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
"""How near to the middle between two pixels a place counts as being there."""

_ROUNDINGS = {
    "round_prefer_floor": lambda places: np.ceil(places - _TIE - 0.5),
    "round_prefer_ceil": lambda places: np.floor(places + _TIE + 0.5),
    "floor": np.floor,
    "ceil": np.ceil,
}

_WHOLE = (0, 1)
"""The span of an axis that is not cropped."""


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
    lengths = [shape[axis] for axis in axes]
    sizes, scales = _sizes_and_scales(lengths, sizes, scales, keep_aspect_ratio_policy)
    check_fits((math.prod(sizes),), 1)
    is_nearest = chosen("mode", mode, {"nearest": True, "linear": False, "cubic": False})
    crops = coordinate_transformation_mode == "tf_crop_and_resize"
    # Rounding decides which pixel is the nearest, and onnxruntime finds that in float32.
    precision = np.float32 if is_nearest and not follows_torch else np.float64

    y = x if is_nearest else widened(x)
    beyond_the_image = []
    for i, (axis, old, new, scale) in enumerate(zip(axes, lengths, sizes, scales, strict=True)):
        span = tuple(roi[i :: len(axes)]) if roi and crops else _WHOLE
        if new == old and scale == 1 and span == _WHOLE:
            continue
        counted = np.arange(new, dtype=precision)
        places = _places(coordinate_transformation_mode, counted, old, scale, span)
        if is_nearest:
            places = places.astype(np.float32).astype(np.float64)
            y = _nearest(y, places, axis, nearest_mode or ("ceil" if scale < 1 else "floor"))
        else:
            y = resample(
                y,
                places,
                axis,
                mode,
                stretch=max(1 / scale, 1) if antialias else 1,
                cubic_a=cubic_coeff_a,
                excludes_outside=bool(exclude_outside),
            )
        if crops:
            is_outside = constant((places < 0) | (places > old - 1), y)
            beyond_the_image.append(on_axis(is_outside, axis, len(shape)))

    for is_outside in beyond_the_image:
        y = xt.where(is_outside, extrapolation_value, y)
    if not is_nearest and xt.dtype(x).kind != "float":
        limits = xt.iinfo(xt.dtype(x))
        y = xt.clip(xt.round(y), limits.min, limits.max)
    return cast_like(y, x)


@operator("Upsample", static="scales")
def upsample(x: Tensor, scales: Sequence[float], *, mode: str) -> Tensor:
    """This is also the Resize of opset 10, which rounds up where it shrinks and else down."""
    return resize(
        x, None, scales, mode=mode, coordinate_transformation_mode="asymmetric", nearest_mode=None
    )


def _sizes_and_scales(
    lengths: Ints, sizes: Ints | None, scales: Sequence[float] | None, policy: str
) -> tuple[Ints, Sequence[float]]:
    """Return the new lengths and the scales, from whichever are given."""
    scales = scales or ()
    if len(sizes or scales) != len(lengths):
        raise xt.ShapeError(f"it needs {len(lengths)} scales or sizes; check the inputs' ranks")
    if not sizes:
        if min(scales, default=1) <= 0:
            raise ValueError(f"its scales are {scales}; give positive ones")
        pairs = zip(lengths, scales, strict=True)
        return [int(np.float32(old) * np.float32(scale)) for old, scale in pairs], scales

    scales = [new / old if old else 1.0 for new, old in zip(sizes, lengths, strict=True)]
    options = {"stretch": None, "not_larger": min, "not_smaller": max}
    pick = chosen("keep_aspect_ratio_policy", policy, options)
    if pick is None:
        return sizes, scales
    common = pick(scales)
    return [int(common * old + 0.5) for old in lengths], [common] * len(lengths)


def _places(
    mode: str, counted: HostArray, old: int, scale: float, span: Sequence[float]
) -> HostArray:
    """Return where in the input the new elements 0, 1, 2, ... lie, in the dtype of `counted`."""
    new = len(counted)
    centres = (counted + 0.5) / scale - 0.5
    options = {
        "half_pixel": lambda: centres,
        "half_pixel_symmetric": lambda: _centred_on_both(old, new, scale),
        "pytorch_half_pixel": lambda: centres if new > 1 else counted,
        "align_corners": lambda: counted * (old - 1) / max(new - 1, 1),
        "asymmetric": lambda: counted / scale,
        "tf_half_pixel_for_nn": lambda: (counted + 0.5) / scale,
        "tf_crop_and_resize": lambda: _across_span(counted, old, span),
    }
    return chosen("coordinate_transformation_mode", mode, options)()


def _centred_on_both(old: int, new: int, scale: float) -> HostArray:
    """Return the places where the middle of the output lies on the middle of the input."""
    single = np.float32(scale)
    covered = np.float32(new) / (single * np.float32(old))
    offset = np.float32(old / 2) * (1 - covered)
    return float(offset) + (np.arange(new) + 0.5) / float(single) - 0.5


def _across_span(counted: HostArray, old: int, span: Sequence[float]) -> HostArray:
    """Spread places between two fractions of an axis. A lone one lies in the middle."""
    start = span[0] * (old - 1)
    extent = (span[1] - span[0]) * (old - 1)
    if len(counted) == 1:
        return start + (counted + extent / 2)
    return start + counted * extent / (len(counted) - 1)


def _nearest(x: Tensor, places: HostArray, axis: int, rounding: str) -> Tensor:
    pixels = chosen("nearest_mode", rounding, _ROUNDINGS)(places)
    indices = pixels.clip(0, dims(x)[axis] - 1).astype(int)
    return xt.take(x, constant(indices, x), axis=axis)
