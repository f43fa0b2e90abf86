"""Convolutions whose taps are shifted. `offset` has (y, x) for each tap of each group."""

# ruff: noqa: N802

import crosstensor as xt
from crosstensor._base.typing import Tensor
from crosstensor._calls.options import choice
from crosstensor._functions.nn.sampling import deform_conv
from crosstensor.shims._axes import Ints
from crosstensor.shims.mxnet_nd._conventions import operator
from crosstensor.shims.mxnet_nd._layers import check_bias
from crosstensor.shims.mxnet_nd._windows import per_axis


@operator
def DeformableConvolution(
    data: Tensor,
    offset: Tensor,
    weight: Tensor,
    bias: Tensor = None,
    kernel: Ints = (),
    stride: Ints = (),
    dilate: Ints = (),
    pad: Ints = (),
    num_filter: int | None = None,
    num_group: int = 1,
    num_deformable_group: int = 1,
    workspace: int = 1024,
    no_bias: bool = False,
    layout: str | None = None,
) -> Tensor:
    """Convolve bilinear samples. One that lies before the first pixel is 0."""
    window = kernel, stride, dilate, pad, num_filter, num_group, num_deformable_group
    return ModulatedDeformableConvolution(
        data, offset, None, weight, bias, *window, no_bias=no_bias, layout=layout
    )


@operator
def ModulatedDeformableConvolution(
    data: Tensor,
    offset: Tensor,
    mask: Tensor,
    weight: Tensor,
    bias: Tensor = None,
    kernel: Ints = (),
    stride: Ints = (),
    dilate: Ints = (),
    pad: Ints = (),
    num_filter: int | None = None,
    num_group: int = 1,
    num_deformable_group: int = 1,
    workspace: int = 1024,
    no_bias: bool = False,
    im2col_step: int = 64,
    layout: str | None = None,
) -> Tensor:
    """Convolve bilinear samples, each scaled by `mask`. Around the image lie zeros."""
    check_bias(bias, no_bias)
    choice("layout", layout or "nchw", ["nchw"])
    inputs = xt.shape(data)[1] // num_group
    xt.static_shape(weight).merge((num_filter, inputs, *per_axis(kernel, 2, 0)))
    return deform_conv(
        data,
        offset,
        weight,
        bias,
        mask,
        stride=per_axis(stride, 2, 1),
        padding=per_axis(pad, 2, 0),
        dilation=per_axis(dilate, 2, 1),
        groups=num_group,
        offset_groups=num_deformable_group,
        ends_sharply=mask is None,  # This is how DeformableConvolution calls.
    )
