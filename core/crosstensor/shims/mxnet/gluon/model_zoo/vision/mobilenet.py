"""MobileNets. A `multiplier` scales the number of channels."""

# ruff: noqa: N803

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import Any

from crosstensor.shims.mxnet.gluon import nn
from crosstensor.shims.mxnet.gluon.model_zoo.vision._parts import (
    Classifier,
    chain,
    conv,
    norm_relu,
    scoped,
)

__all__ = [
    "MobileNet", "MobileNetV2", "get_mobilenet", "get_mobilenet_v2", "mobilenet0_5",
    "mobilenet0_25", "mobilenet0_75", "mobilenet1_0", "mobilenet_v2_0_5", "mobilenet_v2_0_25",
    "mobilenet_v2_0_75", "mobilenet_v2_1_0",
]  # fmt: skip

# The channels, the number of units and the first stride of each stage.
_STAGES_V2 = ((16, 1, 1), (24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1))
_WIDTHS_V1 = (32, 64, 128, 128, 256, 256, *[512] * 6, 1024, 1024)


class RELU6(nn.HybridBlock):
    """Clips to the range from 0 to 6."""

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return F.clip(x, 0, 6, name="relu6")


def _clipped(channels: int, kernel: int, stride: int = 1, groups: int = 1) -> list[nn.Block]:
    return [conv(channels, kernel, stride, groups=groups), nn.BatchNorm(), RELU6()]


class LinearBottleneck(nn.HybridBlock):
    """Widens `t` times, convolves each channel alone, and narrows with no activation."""

    def __init__(self, in_channels: int, channels: int, t: int, stride: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.use_shortcut = (stride, in_channels) == (1, channels)
        wide = in_channels * t
        with self.name_scope():
            self.out = nn.HybridSequential()
            self.out.add(*_clipped(wide, 1), *_clipped(wide, 3, stride, wide))
            self.out.add(conv(channels, 1), nn.BatchNorm())

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return F.elemwise_add(self.out(x), x) if self.use_shortcut else self.out(x)


class MobileNet(Classifier):
    """Thirteen separable convolutions."""

    def __init__(self, multiplier: float = 1.0, classes: int = 1000, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        with self.name_scope():
            self.features = chain(conv(int(32 * multiplier), 3, 2), *norm_relu())
            for old, new in pairwise(_WIDTHS_V1):
                width = int(old * multiplier)
                stride = 2 if new > old > 32 else 1  # Each widening but the first halves the image.
                self.features.add(conv(width, 3, stride, groups=width), *norm_relu())
                self.features.add(conv(int(new * multiplier), 1), *norm_relu())
            self.features.add(nn.GlobalAvgPool2D(), nn.Flatten())
            self.output = nn.Dense(classes)


class MobileNetV2(Classifier):
    """Seventeen linear bottlenecks."""

    def __init__(self, multiplier: float = 1.0, classes: int = 1000, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        with self.name_scope():
            self.features = scoped("features_", _features_v2(multiplier))
            self.output = scoped("output_", _output_v2(classes))


def _features_v2(multiplier: float) -> Iterator[nn.Block]:
    width = int(32 * multiplier)
    widening = 1
    yield from _clipped(width, 3, 2)
    for channels, units, first_stride in _STAGES_V2:
        for stride in (first_stride, *[1] * (units - 1)):
            yield LinearBottleneck(width, int(channels * multiplier), widening, stride)
            width = int(channels * multiplier)
            widening = 6
    yield from _clipped(int(1280 * max(multiplier, 1)), 1)
    yield nn.GlobalAvgPool2D()


def _output_v2(classes: int) -> Iterator[nn.Block]:
    yield conv(classes, 1, prefix="pred_")
    yield nn.Flatten()


def get_mobilenet(
    multiplier: float,
    pretrained: bool = False,
    ctx: Any = None,
    root: str | None = None,
    **kwargs: Any,
) -> MobileNet:
    """Make a MobileNet."""
    net = MobileNet(multiplier, **kwargs)
    return net._with_weights(f"mobilenet{float(multiplier)}", pretrained, ctx, root)


def get_mobilenet_v2(
    multiplier: float,
    pretrained: bool = False,
    ctx: Any = None,
    root: str | None = None,
    **kwargs: Any,
) -> MobileNetV2:
    """Make a MobileNet of version 2."""
    net = MobileNetV2(multiplier, **kwargs)
    return net._with_weights(f"mobilenetv2_{float(multiplier)}", pretrained, ctx, root)


mobilenet1_0 = partial(get_mobilenet, 1.0)
mobilenet_v2_1_0 = partial(get_mobilenet_v2, 1.0)
mobilenet0_75 = partial(get_mobilenet, 0.75)
mobilenet_v2_0_75 = partial(get_mobilenet_v2, 0.75)
mobilenet0_5 = partial(get_mobilenet, 0.5)
mobilenet_v2_0_5 = partial(get_mobilenet_v2, 0.5)
mobilenet0_25 = partial(get_mobilenet, 0.25)
mobilenet_v2_0_25 = partial(get_mobilenet_v2, 0.25)
