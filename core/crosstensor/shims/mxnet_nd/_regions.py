"""Operators that sample images. A region is a row of an image's index and two corners (x, y)."""

# ruff: noqa: N802

from collections.abc import Sequence

import crosstensor as xt
from crosstensor._base.typing import Tensor
from crosstensor._calls.options import choice
from crosstensor._functions.nn.detection import roi_align, roi_pool
from crosstensor._functions.notation import infix, plain
from crosstensor.shims._axes import Ints, as_tuple, leading
from crosstensor.shims._indices import as_indices
from crosstensor.shims.mxnet_nd._conventions import operator

__all__ = ["BilinearSampler", "GridGenerator", "ROIPooling"]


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
    rows, columns = as_tuple(pooled_size, 2)
    boxes, images = _boxes_and_images(xt.astype(rois, xt.dtype(data)), spatial_scale)
    pooled = roi_align(data, boxes, images, (rows, columns), samples=sample_ratio, aligned=aligned)
    if not position_sensitive:
        return pooled
    # The channels come in groups of one for each bin, and each bin keeps only its own.
    bins = rows * columns
    groups = xt.shape(data)[1] // bins
    own = xt.linalg.diagonal(xt.reshape(pooled, (-1, groups, bins, bins)))
    return xt.reshape(own, (-1, groups, rows, columns))


@operator
def ROIPooling(data: Tensor, rois: Tensor, pooled_size: Ints, spatial_scale: float) -> Tensor:
    """Take the greatest pixel in each bin of each region, or 0 where the bin is empty."""
    boxes, images = _boxes_and_images(rois, spatial_scale)
    return roi_pool(data, boxes, images, as_tuple(pooled_size, 2))


@operator
def BilinearSampler(data: Tensor, grid: Tensor, cudnn_off: bool = False) -> Tensor:
    """Sample images at the places (x, y) along axis 1 of a grid, from -1 to 1. Outside is 0."""
    return xt.nn.grid_sample(data, xt.moveaxis(grid, 1, -1), align_corners=True)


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
        matrices = xt.reshape(data, (-1, 2, 3))
        places = xt.reshape(xt.stack([x, y, xt.ones_like(x)]), (3, -1))
        return xt.reshape(xt.matmul(matrices, places), (-1, 2, height, width))
    halves = xt.asarray([(width - 1) / 2, (height - 1) / 2], dtype=xt.dtype(data), like=data)
    shifts = xt.divide(data, leading(halves, 3))
    return xt.add(xt.stack([x, y]), shifts)


def _boxes_and_images(rois: Tensor, scale: float) -> tuple[Tensor, Tensor]:
    """Split regions into their scaled corners, which get no gradient, and their images' indices."""
    xt.static_shape(rois).merge((None, 5))
    rows = infix(xt.stop_gradient(rois))
    return plain(rows[:, 1:] * scale), as_indices(plain(rows[:, 0]))
