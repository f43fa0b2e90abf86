"""Operators that sample images. A region is a row of an image's index and two corners (x, y)."""

# ruff: noqa: N802

import functools
from collections.abc import Callable, Sequence

import crosstensor as xt
from crosstensor._base.typing import Tensor
from crosstensor._calls.options import choice
from crosstensor.shims._axes import Ints, as_tuple, leading
from crosstensor.shims._indices import as_indices, one_hot_mask
from crosstensor.shims.mxnet_nd import _unary
from crosstensor.shims.mxnet_nd._conventions import operator

__all__ = ["BilinearSampler", "GridGenerator", "ROIPooling"]

_REGIONS = 32  # So many are pooled at once, which bounds the memory.


@operator
def ROIAlign(
    data: Tensor,
    rois: Tensor,
    pooled_size: Ints,
    spatial_scale: float,
    sample_ratio: int = -1,
    position_sensitive: bool = False,
    aligned: bool = False,
) -> Tensor:
    """Average bilinear samples over each bin of each region, by default about one per pixel."""
    count, channels, height, width = xt.shape(data)
    rows, columns = as_tuple(pooled_size, 2)
    lines = xt.reshape(xt.moveaxis(data, 2, 1), (count * height, channels * width))

    def pool(image: Tensor, corners: Sequence[Tensor]) -> Tensor:
        left, top, right, bottom = [xt.subtract(x, 0.5 if aligned else 0) for x in corners]
        down = _bin_weights(top, bottom, rows, height, sample_ratio, aligned)
        across = _bin_weights(left, right, columns, width, sample_ratio, aligned)
        is_own = xt.reshape(one_hot_mask(image, count), (-1, 1, count, 1))
        down = xt.reshape(xt.where(is_own, xt.expand_dims(down, 2), 0), (-1, count * height))
        strips = xt.reshape(xt.matmul(down, lines), (-1, rows * channels, width))
        bins = xt.matmul(strips, xt.matrix_transpose(across))
        return xt.moveaxis(xt.reshape(bins, (-1, rows, channels, columns)), 2, 1)

    pooled = _by_regions(pool, xt.astype(rois, xt.dtype(data)), spatial_scale)
    if not position_sensitive:
        return pooled
    cells, kept = rows * columns, channels // (rows * columns)
    own = xt.linalg.diagonal(xt.reshape(pooled, (-1, kept, cells, cells)))
    return xt.reshape(own, (-1, kept, rows, columns))


@operator
def ROIPooling(data: Tensor, rois: Tensor, pooled_size: Ints, spatial_scale: float) -> Tensor:
    """Take the greatest pixel in each bin of each region, or 0 where the bin is empty."""
    count, channels, height, width = xt.shape(data)
    rows, columns = as_tuple(pooled_size, 2)
    lines = xt.reshape(xt.moveaxis(data, 1, 3), (count * height, width, channels))

    def pool(image: Tensor, corners: Sequence[Tensor]) -> Tensor:
        left, top, right, bottom = [_unary.round(x) for x in corners]
        ys, has_rows = _bin_pixels(top, bottom, rows, height)
        xs, has_columns = _bin_pixels(left, right, columns, width)
        image = leading(as_indices(image), 2)
        first = xt.multiply(xt.clip(image, 0, count - 1), height)
        strips = functools.reduce(
            xt.maximum, (xt.take(lines, xt.add(first, y), axis=0) for y in ys)
        )
        picks = (xt.take_along_axis(strips, xt.reshape(x, (-1, 1, columns, 1)), axis=2) for x in xs)
        has_rows = xt.logical_and(has_rows, xt.equal(xt.clip(image, 0, count - 1), image))
        is_filled = xt.logical_and(xt.expand_dims(has_rows, 2), xt.expand_dims(has_columns, 1))
        bins = xt.where(xt.expand_dims(is_filled, 3), functools.reduce(xt.maximum, picks), 0)
        return xt.moveaxis(bins, 3, 1)

    return _by_regions(pool, rois, spatial_scale)


@operator
def BilinearSampler(data: Tensor, grid: Tensor, cudnn_off: bool = False) -> Tensor:
    """Sample images at the places (x, y) along axis 1 of a grid, from -1 to 1. Outside is 0."""
    count, channels, height, width = xt.shape(data)
    x, y = xt.split(xt.add(xt.reshape(grid, (count, 2, -1)), 1), 2, 1)
    samples = sampled(data, xt.multiply(y, (height - 1) / 2), xt.multiply(x, (width - 1) / 2))
    return xt.reshape(samples, (count, channels, *xt.shape(grid)[2:]))


def sampled(data: Tensor, y: Tensor, x: Tensor) -> Tensor:
    """Interpolate each channel at places in pixels, given as (images, 1, places). Outside is 0."""
    count, channels, height, width = xt.shape(data)
    pixels = xt.reshape(data, (count, channels, height * width))
    samples = []
    for row, row_weight in _neighbours(y, height):
        for column, weight in _neighbours(x, width):
            taken = xt.take_along_axis(pixels, xt.add(xt.multiply(row, width), column), axis=2)
            samples.append(xt.multiply(taken, xt.multiply(row_weight, weight)))
    return functools.reduce(xt.add, samples)


@operator
def GridGenerator(
    data: Tensor, transform_type: str, target_shape: Sequence[int] = (0, 0)
) -> Tensor:
    """Make a grid for `BilinearSampler`, from "affine" matrices or a "warp" in pixels."""
    is_affine = choice("transform_type", transform_type, ("affine", "warp")) == "affine"
    height, width = target_shape if is_affine else xt.shape(data)[2:]
    ramps = [xt.linspace(-1, 1, n, dtype=xt.dtype(data), like=data) for n in (width, height)]
    x, y = xt.meshgrid(*ramps)
    if is_affine:
        places = xt.reshape(xt.stack([x, y, xt.ones_like(x)]), (3, -1))
        return xt.reshape(xt.matmul(xt.reshape(data, (-1, 2, 3)), places), (-1, 2, height, width))
    halves = xt.asarray([(width - 1) / 2, (height - 1) / 2], dtype=xt.dtype(data), like=data)
    return xt.add(xt.stack([x, y]), xt.divide(data, leading(halves, 3)))


def _by_regions(
    pool: Callable[[Tensor, Sequence[Tensor]], Tensor], rois: Tensor, scale: float
) -> Tensor:
    xt.static_shape(rois).merge((None, 5))
    parts = []
    for start in range(0, xt.shape(rois)[0], _REGIONS):
        some = xt.getitem(xt.stop_gradient(rois), slice(start, start + _REGIONS))
        image, *corners = xt.unstack(some, axis=1)
        parts.append(pool(image, [xt.multiply(x, scale) for x in corners]))
    return xt.concat(parts)


def _longest(counts: Tensor, bound: int) -> int:
    """Return the greatest of some counts, or the bound on it where they are not known yet."""
    known = xt.constant_value(xt.max(counts))
    return max(int(known), 1) if known is not None and known < bound else bound


def _bin_weights(
    start: Tensor, end: Tensor, bins: int, length: int, ratio: int, aligned: bool
) -> Tensor:
    """Return the weight of each pixel along an axis in each bin: (regions, bins, length)."""
    dtype, extent = xt.dtype(start), xt.subtract(end, start)
    size = leading(xt.divide(extent if aligned else xt.maximum(extent, 1), bins), 3)
    samples = xt.full_like(size, ratio) if ratio > 0 else xt.maximum(xt.ceil(size), 1)
    gap = xt.divide(size, samples)
    steps = xt.expand_dims(xt.arange(bins, dtype=dtype, like=start), 1)
    origin = xt.add(leading(start, 3), xt.multiply(steps, size))
    # Unless their number is given, samples lie over half a pixel apart, so few are in the image.
    most = ratio if ratio > 0 else _longest(samples, 2 * length + 5)
    which = xt.arange(most, dtype=dtype, like=start)
    if ratio <= 0:
        outside = xt.floor(xt.divide(xt.subtract(-1.5, origin), xt.maximum(gap, 0.5)))
        which = xt.add(which, xt.where(xt.greater(samples, 1), xt.maximum(outside, 0), 0))
    places = xt.add(origin, xt.multiply(xt.add(which, 0.5), gap))
    counts = xt.logical_and(xt.equal(xt.clip(places, -1, length), places), xt.less(which, samples))
    pixels = xt.arange(length, dtype=dtype, like=start)
    distances = xt.abs(xt.subtract(xt.expand_dims(xt.clip(places, 0, length - 1), 3), pixels))
    weights = xt.where(xt.expand_dims(counts, 3), xt.maximum(xt.subtract(1, distances), 0), 0)
    return xt.divide(xt.sum(weights, axis=2), samples)


def _bin_pixels(start: Tensor, end: Tensor, bins: int, length: int) -> tuple[list[Tensor], Tensor]:
    """List the first, second and later pixels of each bin, and tell which bins have any.

    A bin that has run out of pixels repeats its last.
    """
    size = xt.divide(xt.maximum(xt.add(xt.subtract(end, start), 1), 1), bins)
    edges = xt.multiply(leading(size, 2), xt.arange(bins + 1, dtype=xt.dtype(size), like=size))
    low = xt.floor(xt.getitem(edges, (..., slice(-1))))
    high = xt.ceil(xt.getitem(edges, (..., slice(1, None))))
    low, high = [as_indices(xt.clip(xt.add(x, leading(start, 2)), 0, length)) for x in (low, high)]
    last = xt.maximum(xt.subtract(high, 1), 0)
    most = _longest(xt.subtract(high, low), length)
    return [xt.minimum(xt.add(low, i), last) for i in range(most)], xt.less(low, high)


def _neighbours(places: Tensor, length: int) -> list[tuple[Tensor, Tensor]]:
    """Return the index and the weight of the pixel on either side of each place."""
    low = xt.floor(xt.stop_gradient(places))
    share, found = xt.subtract(places, low), []
    for index, weight in ((low, xt.subtract(1, share)), (xt.add(low, 1), share)):
        within = xt.clip(index, 0, length - 1)
        found.append((as_indices(within), xt.where(xt.equal(within, index), weight, 0)))
    return found
