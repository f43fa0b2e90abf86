"""`mxnet.ndarray.contrib`."""

# ruff: noqa: N802

import math
from typing import TYPE_CHECKING

import crosstensor as xt
from crosstensor._base.compilers import exempt_from_rewriting
from crosstensor._base.shape import normalize_axis
from crosstensor._base.typing import DeviceLike, Tensor
from crosstensor.shims._arithmetic import in_int64
from crosstensor.shims._axes import Ints, as_tuple
from crosstensor.shims._indices import as_indices
from crosstensor.shims._missing import missing
from crosstensor.shims.mxnet_nd._attention import (
    interleaved_matmul_encdec_qk,
    interleaved_matmul_encdec_valatt,
    interleaved_matmul_selfatt_qk,
    interleaved_matmul_selfatt_valatt,
)
from crosstensor.shims.mxnet_nd._boxes import (
    MultiBoxDetection,
    MultiBoxPrior,
    box_decode,
    box_iou,
    box_nms,
)
from crosstensor.shims.mxnet_nd._conventions import keeping_dtype, numeric, operator
from crosstensor.shims.mxnet_nd._creation import ramp
from crosstensor.shims.mxnet_nd._deformable import (
    DeformableConvolution,
    ModulatedDeformableConvolution,
)
from crosstensor.shims.mxnet_nd._losses import CTCLoss
from crosstensor.shims.mxnet_nd._regions import ROIAlign
from crosstensor.shims.mxnet_nd._resizing import BilinearResize2D

__all__ = [
    "AdaptiveAvgPooling2D",
    "BilinearResize2D",
    "CTCLoss",
    "DeformableConvolution",
    "ModulatedDeformableConvolution",
    "MultiBoxDetection",
    "MultiBoxPrior",
    "ROIAlign",
    "arange_like",
    "boolean_mask",
    "box_decode",
    "box_iou",
    "box_nms",
    "box_non_maximum_suppression",
    "ctc_loss",
    "div_sqrt_dim",
    "index_array",
    "index_copy",
    "interleaved_matmul_encdec_qk",
    "interleaved_matmul_encdec_valatt",
    "interleaved_matmul_selfatt_qk",
    "interleaved_matmul_selfatt_valatt",
    "isfinite",
    "isinf",
    "isnan",
]


@operator
def AdaptiveAvgPooling2D(data: Tensor, output_size: Ints = ()) -> Tensor:
    """Average images down to a size, by default 1 x 1."""
    size = as_tuple(output_size) or (1,)
    return xt.nn.adaptive_avg_pool2d(data, (size[0], size[-1]))


@operator
def arange_like(
    data: Tensor,
    start: float = 0,
    step: float = 1,
    repeat: int = 1,
    ctx: DeviceLike = None,
    axis: int | None = None,
) -> Tensor:
    """Make a range with the dtype and shape of an array, or with the length of one of its axes."""
    dims = xt.shape(data)
    if axis is not None:
        dims = (dims[normalize_axis(axis, len(dims))],)
    places = xt.reshape(xt.arange(math.prod(dims), device=ctx, like=data), dims)
    return ramp(places, start, step, repeat, xt.dtype(numeric(data)))


@operator
def div_sqrt_dim(data: Tensor) -> Tensor:
    """Divide by the square root of the length of the last axis."""
    length = xt.asarray(xt.shape(data)[-1], dtype=xt.dtype(data), like=data)
    return xt.divide(data, xt.sqrt(length))


@operator
def isnan(data: Tensor) -> Tensor:
    """Return 1 for each NaN, and 0 for all else."""
    return keeping_dtype(xt.isnan, data)


@operator
def isinf(data: Tensor) -> Tensor:
    """Return 1 for each infinity, and 0 for all else."""
    return keeping_dtype(xt.isinf, data)


@operator
def isfinite(data: Tensor) -> Tensor:
    """Return 0 for each infinity and NaN, and 1 for all else."""
    return keeping_dtype(xt.isfinite, data)


@operator
def boolean_mask(data: Tensor, index: Tensor, axis: int = 0) -> Tensor:
    """Keep the slices along an axis where `index` is not zero."""
    return xt.take(data, xt.nonzero(index)[0], axis=axis)


@operator
def index_copy(old_tensor: Tensor, index_vector: Tensor, new_tensor: Tensor) -> Tensor:
    """Replace some rows."""
    return xt.set_at(old_tensor, as_indices(index_vector), new_tensor)


@operator
def index_array(data: Tensor, axes: Ints | None = None) -> Tensor:
    """Give the index of each element along some axes, by default all, on a new last axis."""
    grids = xt.meshgrid(*[xt.arange(n, like=data) for n in xt.shape(data)], indexing="ij")
    chosen = grids if axes is None else [grids[axis] for axis in as_tuple(axes)]
    return in_int64(xt.stack(chosen, axis=-1))


box_non_maximum_suppression = box_nms
ctc_loss = CTCLoss


if not TYPE_CHECKING:

    def __getattr__(name):
        raise missing(__name__, name, __all__)


exempt_from_rewriting(list(globals().values()))
