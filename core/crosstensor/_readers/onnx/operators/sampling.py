"""Reading an image at places that are themselves tensors."""

import numpy as np

import crosstensor as xt
from crosstensor._base.typing import Tensor
from crosstensor._functions.nn.sampling import deform_conv
from crosstensor._graph.tensors import Ints, cast_like, chosen, constant, widened
from crosstensor._readers.onnx.operators.table import operator
from crosstensor._readers.onnx.operators.windows import read_pads

# Opset 20 renamed two of the modes.
_MODES = {
    "nearest": "nearest",
    "linear": "bilinear",
    "bilinear": "bilinear",
    "cubic": "bicubic",
    "bicubic": "bicubic",
}


@operator("GridSample")
def grid_sample(
    x: Tensor, grid: Tensor, *, align_corners: int, mode: str, padding_mode: str
) -> Tensor:
    mode = chosen("mode", mode, _MODES)
    return cast_like(
        xt.nn.grid_sample(x, widened(grid), mode, padding_mode, bool(align_corners)), x
    )


@operator("AffineGrid", static="size")
def affine_grid(theta: Tensor, size: Ints, *, align_corners: int) -> Tensor:
    batch, _, *lengths = size
    lines = [np.linspace(-1, 1, length) for length in lengths]
    if not align_corners:
        lines = [line * ((len(line) - 1) / len(line)) for line in lines]
    coordinates = np.meshgrid(*lines, indexing="ij")[::-1]
    points = np.stack([*coordinates, np.ones(lengths)], axis=-1).reshape(-1, len(lengths) + 1)
    moved = xt.matmul(constant(points, theta), xt.matrix_transpose(theta))
    return xt.reshape(moved, (batch, *lengths, len(lengths)))


@operator("DeformConv")
def convolve_deformed(
    x: Tensor,
    weight: Tensor,
    offset: Tensor,
    bias: Tensor = None,
    mask: Tensor = None,
    *,
    group: int,
    offset_group: int,
    dilations: Ints | None = None,
    kernel_shape: Ints | None = None,
    pads: Ints | None = None,
    strides: Ints | None = None,
) -> Tensor:
    return deform_conv(
        x,
        offset,
        weight,
        bias,
        mask,
        stride=strides or 1,
        padding=read_pads(pads) or 0,
        dilation=dilations or 1,
        groups=group,
        offset_groups=offset_group,
    )
