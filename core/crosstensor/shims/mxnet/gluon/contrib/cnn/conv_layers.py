"""`mxnet.gluon.contrib.cnn`: convolutions that learn where to sample."""

# ruff: noqa: N803

import math
from typing import Any

from crosstensor._calls.options import choice
from crosstensor.shims._axes import Ints, as_tuple
from crosstensor.shims._missing import lookup
from crosstensor.shims.mxnet.gluon.nn import Activation, HybridBlock

__all__ = ["DeformableConvolution", "ModulatedDeformableConvolution"]


class DeformableConvolution(HybridBlock):
    """A convolution whose taps are shifted by the output of another."""

    _kind = "deformable_conv"
    _numbers_per_tap = 2

    def __init__(
        self,
        channels: int,
        kernel_size: Ints = 1,
        strides: Ints = 1,
        padding: Ints = 0,
        dilation: Ints = 1,
        groups: int = 1,
        num_deformable_group: int = 1,
        layout: str = "NCHW",
        use_bias: bool = True,
        in_channels: int = 0,
        activation: str | None = None,
        weight_initializer: Any = None,
        bias_initializer: Any = "zeros",
        offset_weight_initializer: Any = "zeros",
        offset_bias_initializer: Any = "zeros",
        offset_use_bias: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        choice("layout", layout, ["nchw"])
        kernel = as_tuple(kernel_size, 2)
        self._window = {
            "kernel": kernel,
            "stride": strides,
            "pad": padding,
            "dilate": dilation,
            "num_group": groups,
        }
        self._channels = channels
        self._deformable_groups = num_deformable_group
        self._taps = math.prod(kernel) * num_deformable_group
        offsets = self._numbers_per_tap * self._taps
        self._add(
            "offset_weight", (offsets, in_channels // groups, *kernel), offset_weight_initializer
        )
        self._add("offset_bias", (offsets,), offset_bias_initializer, offset_use_bias)
        self._add("deformable_conv_weight", (channels, 0, *kernel), weight_initializer)
        self._add("deformable_conv_bias", (channels,), bias_initializer, use_bias)
        with self.name_scope():
            self.act = Activation(activation, prefix=f"{activation}_") if activation else None

    def _add(self, name: str, shape: tuple[int, ...], init: Any, is_used: bool = True) -> None:
        options = {"shape": shape, "init": init, "allow_deferred_init": True}
        setattr(self, name, self.params.get(name, **options) if is_used else None)

    def _alias(self) -> str:
        return self._kind

    def hybrid_forward(
        self,
        F: Any,
        x: Any,
        offset_weight: Any,
        deformable_conv_weight: Any,
        offset_bias: Any = None,
        deformable_conv_bias: Any = None,
    ) -> Any:
        options = self._window | _filters(self._numbers_per_tap * self._taps, offset_bias)
        offset = F.Convolution(x, offset_weight, **options)
        options = self._window | _filters(self._channels, deformable_conv_bias)
        options |= {
            "weight": deformable_conv_weight,
            "num_deformable_group": self._deformable_groups,
        }
        y = self._convolved(F, x, offset, options)
        return y if self.act is None else self.act(y)

    def _convolved(self, F: Any, x: Any, offset: Any, options: dict[str, Any]) -> Any:
        return F.contrib.DeformableConvolution(x, offset, **options)


class ModulatedDeformableConvolution(DeformableConvolution):
    """As `DeformableConvolution`, and each tap is also scaled by a factor from 0 to 2."""

    _kind = "modulated_deformable_conv"
    _numbers_per_tap = 3

    def _convolved(self, F: Any, x: Any, offset: Any, options: dict[str, Any]) -> Any:
        offset, logits = F.split_v2(offset, (2 * self._taps,), 1)
        return F.contrib.ModulatedDeformableConvolution(x, offset, 2 * F.sigmoid(logits), **options)


def _filters(count: int, bias: Any) -> dict[str, Any]:
    return {"num_filter": count, "bias": bias, "no_bias": bias is None}


__getattr__ = lookup(__name__, __all__)
