"""Convolutions and pooling. A `layout` of None has the channels first."""

# ruff: noqa: N803

from typing import Any

import crosstensor as xt
from crosstensor.shims._axes import Ints, as_tuple
from crosstensor.shims.mxnet.gluon._blocks import HybridBlock
from crosstensor.shims.mxnet.gluon.nn._basic import Affine
from crosstensor.shims.mxnet.ndarray._deferred import convolution_weight

__all__ = [
    "AvgPool1D", "AvgPool2D", "AvgPool3D", "Conv1D", "Conv1DTranspose", "Conv2D", "Conv2DTranspose",
    "Conv3D", "Conv3DTranspose", "GlobalAvgPool1D", "GlobalAvgPool2D", "GlobalAvgPool3D",
    "GlobalMaxPool1D", "GlobalMaxPool2D", "GlobalMaxPool3D", "MaxPool1D", "MaxPool2D", "MaxPool3D",
    "ReflectionPad2D",
]  # fmt: skip


def _layout(given: str | None, axes: int) -> str:
    spatial = "DHW"[-axes:]
    if given not in (None, f"NC{spatial}", f"N{spatial}C"):
        raise ValueError(f"this layer has no layout {given!r}; give NC{spatial} or N{spatial}C")
    return given or f"NC{spatial}"


def _lengths(name: str, given: Ints, axes: int) -> tuple[int, ...]:
    lengths = tuple([int(n) for n in as_tuple(given, axes)])
    if len(lengths) != axes:
        raise xt.ShapeError(f"{name} cannot be {given}; give one int, or {axes} of them")
    return lengths


class _Conv(Affine):
    _axes: int
    _op_name = "Convolution"

    def __init__(
        self,
        channels: int,
        kernel_size: Ints,
        strides: Ints = 1,
        padding: Ints = 0,
        dilation: Ints = 1,
        groups: int = 1,
        layout: str | None = None,
        activation: str | None = None,
        use_bias: bool = True,
        weight_initializer: Any = None,
        bias_initializer: Any = "zeros",
        in_channels: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._channels = channels
        self._in_channels = in_channels
        kernel = _lengths("kernel_size", kernel_size, self._axes)
        layout = _layout(layout, self._axes)
        self._kwargs = {
            "kernel": kernel,
            "stride": _lengths("strides", strides, self._axes),
            "dilate": _lengths("dilation", dilation, self._axes),
            "pad": _lengths("padding", padding, self._axes),
            "num_filter": channels,
            "num_group": groups,
            "no_bias": not use_bias,
            "layout": layout,
        }
        is_transposed = self._op_name == "Deconvolution"
        shape = convolution_weight(in_channels, channels, groups, kernel, layout, is_transposed)
        self._build(shape, channels, use_bias, activation, (weight_initializer, bias_initializer))

    def _alias(self) -> str:
        return "conv"

    def hybrid_forward(self, F: Any, x: Any, weight: Any, bias: Any = None) -> Any:
        convolve = getattr(F, self._op_name)
        return self._activated(convolve(x, weight, bias, name="fwd", **self._kwargs))


class _ConvTranspose(_Conv):
    _op_name = "Deconvolution"

    def __init__(
        self,
        channels: int,
        kernel_size: Ints,
        strides: Ints = 1,
        padding: Ints = 0,
        output_padding: Ints = 0,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        super().__init__(channels, kernel_size, strides, padding, *args, **kwargs)
        self._kwargs["adj"] = _lengths("output_padding", output_padding, self._axes)


class _Pooling(HybridBlock):
    _axes: int
    _kind: str
    _kwargs: dict[str, Any]

    def _alias(self) -> str:
        return "pool"

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return F.Pooling(x, pool_type=self._kind, name="fwd", **self._kwargs)


class _WindowPooling(_Pooling):
    _options: tuple[str, ...]
    """The arguments that follow `padding`. Their order differs between Gluon's layers."""

    def __init__(
        self,
        pool_size: Ints = 2,
        strides: Ints | None = None,
        padding: Ints = 0,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        names = self._options
        given = dict(zip(names[: len(args)], args, strict=True))
        given |= {name: kwargs.pop(name) for name in names[len(args) :] if name in kwargs}
        super().__init__(**kwargs)
        self._kwargs = {
            "kernel": _lengths("pool_size", pool_size, self._axes),
            "stride": _lengths("strides", pool_size if strides is None else strides, self._axes),
            "pad": _lengths("padding", padding, self._axes),
            "layout": _layout(given.get("layout"), self._axes),
            "pooling_convention": "full" if given.get("ceil_mode") else "valid",
            "count_include_pad": given.get("count_include_pad"),
        }


class _GlobalPooling(_Pooling):
    def __init__(self, layout: str | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._kwargs = {"global_pool": True, "layout": _layout(layout, self._axes)}


class ReflectionPad2D(HybridBlock):
    """Pads images with their mirror image. `padding` is one width, or the eight of `nd.pad`."""

    def __init__(self, padding: Ints = 0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        widths = as_tuple(padding)
        self._padding = (0,) * 4 + widths * 4 if len(widths) == 1 else widths

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return F.pad(x, "reflect", self._padding)


class Conv1D(_Conv):
    """A convolution along one axis."""

    _axes = 1


class Conv2D(_Conv):
    """A convolution along two axes."""

    _axes = 2


class Conv3D(_Conv):
    """A convolution along three axes."""

    _axes = 3


class Conv1DTranspose(_ConvTranspose):
    """A transposed convolution along one axis."""

    _axes = 1


class Conv2DTranspose(_ConvTranspose):
    """A transposed convolution along two axes."""

    _axes = 2


class Conv3DTranspose(_ConvTranspose):
    """A transposed convolution along three axes."""

    _axes = 3


class MaxPool1D(_WindowPooling):
    """Takes the greatest element of each window along one axis."""

    _axes = 1
    _kind = "max"
    _options = ("layout", "ceil_mode")


class MaxPool2D(_WindowPooling):
    """Takes the greatest element of each window along two axes."""

    _axes = 2
    _kind = "max"
    _options = ("layout", "ceil_mode")


class MaxPool3D(_WindowPooling):
    """Takes the greatest element of each window along three axes."""

    _axes = 3
    _kind = "max"
    _options = ("ceil_mode", "layout")


class GlobalMaxPool1D(_GlobalPooling):
    """Takes the greatest element over one axis."""

    _axes = 1
    _kind = "max"


class GlobalMaxPool2D(_GlobalPooling):
    """Takes the greatest element over two axes."""

    _axes = 2
    _kind = "max"


class GlobalMaxPool3D(_GlobalPooling):
    """Takes the greatest element over three axes."""

    _axes = 3
    _kind = "max"


class AvgPool1D(_WindowPooling):
    """Takes the mean of each window along one axis."""

    _axes = 1
    _kind = "avg"
    _options = ("layout", "ceil_mode", "count_include_pad")


class AvgPool2D(_WindowPooling):
    """Takes the mean of each window along two axes."""

    _axes = 2
    _kind = "avg"
    _options = ("ceil_mode", "layout", "count_include_pad")


class AvgPool3D(_WindowPooling):
    """Takes the mean of each window along three axes."""

    _axes = 3
    _kind = "avg"
    _options = ("ceil_mode", "layout", "count_include_pad")


class GlobalAvgPool1D(_GlobalPooling):
    """Takes the mean over one axis."""

    _axes = 1
    _kind = "avg"


class GlobalAvgPool2D(_GlobalPooling):
    """Takes the mean over two axes."""

    _axes = 2
    _kind = "avg"


class GlobalAvgPool3D(_GlobalPooling):
    """Takes the mean over three axes."""

    _axes = 3
    _kind = "avg"
