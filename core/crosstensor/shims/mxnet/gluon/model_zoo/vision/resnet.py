"""ResNets. Version 1 normalises after each convolution, and version 2 before it."""

# ruff: noqa: N803

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from crosstensor.shims.mxnet.gluon import nn
from crosstensor.shims.mxnet.gluon.model_zoo.vision._parts import (
    Classifier,
    chain,
    conv,
    norm_relu,
    scoped,
    stem,
)

__all__ = [
    "BasicBlockV1", "BasicBlockV2", "BottleneckV1", "BottleneckV2", "ResNetV1", "ResNetV2",
    "get_resnet", "resnet18_v1", "resnet18_v2", "resnet34_v1", "resnet34_v2", "resnet50_v1",
    "resnet50_v2", "resnet101_v1", "resnet101_v2", "resnet152_v1", "resnet152_v2",
]  # fmt: skip

_UNITS = {
    18: (2, 2, 2, 2),
    34: (3, 4, 6, 3),
    50: (3, 4, 6, 3),
    101: (3, 4, 23, 3),
    152: (3, 8, 36, 3),
}


def _conv3x3(channels: int, stride: int, in_channels: int) -> nn.Conv2D:
    return conv(channels, 3, stride, in_channels=in_channels)


class _Unit(nn.HybridBlock):
    """Adds what some convolutions make of an input to that input, or to its `downsample`."""

    def __init__(
        self,
        channels: int,
        stride: int,
        downsample: bool = False,
        in_channels: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        convolutions = self._convolutions(channels, stride, in_channels)
        shortcut = conv(channels, 1, stride, in_channels=in_channels) if downsample else None
        self._arrange(convolutions, shortcut)

    def _convolutions(self, channels: int, stride: int, in_channels: int) -> list[nn.Block]:
        return [_conv3x3(channels, stride, in_channels), _conv3x3(channels, 1, channels)]

    def _arrange(self, convolutions: list[nn.Block], shortcut: nn.Block | None) -> None:
        raise NotImplementedError


class BasicBlockV1(_Unit):
    """Two 3 x 3 convolutions, each normalised afterwards."""

    def _arrange(self, convolutions: list[nn.Block], shortcut: nn.Block | None) -> None:
        layers = [layer for each in convolutions[:-1] for layer in (each, *norm_relu())]
        self.body = chain(*layers, convolutions[-1], nn.BatchNorm())
        self.downsample = None if shortcut is None else chain(shortcut, nn.BatchNorm())

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        residual = self.body(x)
        shortcut = x if self.downsample is None else self.downsample(x)
        return F.Activation(residual + shortcut, "relu")


class BottleneckV1(BasicBlockV1):
    """A 3 x 3 convolution of a quarter of the channels, between two of 1 x 1."""

    def _convolutions(self, channels: int, stride: int, in_channels: int) -> list[nn.Block]:
        inner = channels // 4
        return [nn.Conv2D(inner, 1, stride), _conv3x3(inner, 1, inner), nn.Conv2D(channels, 1)]


class BasicBlockV2(_Unit):
    """Two 3 x 3 convolutions, each normalised beforehand."""

    def _arrange(self, convolutions: list[nn.Block], shortcut: nn.Block | None) -> None:
        self._depth = len(convolutions)
        for i, convolution in enumerate(convolutions, 1):
            setattr(self, f"bn{i}", nn.BatchNorm())
            setattr(self, f"conv{i}", convolution)
        self.downsample = shortcut

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        y = x
        for i in range(1, self._depth + 1):
            y = F.Activation(self._children[f"bn{i}"](y), "relu")
            if i == 1 and self.downsample is not None:
                x = self.downsample(y)
            y = self._children[f"conv{i}"](y)
        return x + y


class BottleneckV2(BasicBlockV2):
    """A 3 x 3 convolution of a quarter of the channels, between two of 1 x 1."""

    def _convolutions(self, channels: int, stride: int, in_channels: int) -> list[nn.Block]:
        inner = channels // 4
        return [conv(inner, 1), _conv3x3(inner, stride, inner), conv(channels, 1)]


class ResNetV1(Classifier):
    """Stages of so many `layers` of a `block`. `channels` has the stem's width, then theirs."""

    def __init__(
        self,
        block: Callable[..., nn.Block],
        layers: Sequence[int],
        channels: Sequence[int],
        classes: int = 1000,
        thumbnail: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        with self.name_scope():
            self.features = chain(*self._head())
            if thumbnail:
                self.features.add(conv(channels[0], 3))
            else:
                self.features.add(*stem(channels[0]))
            for i, sizes in enumerate(zip(layers, channels[:-1], channels[1:], strict=True), 1):
                self.features.add(_stage(block, i, *sizes))
            self.features.add(*self._tail())
            self.output = nn.Dense(classes, in_units=channels[-1])

    def _head(self) -> list[nn.Block]:
        return []

    def _tail(self) -> list[nn.Block]:
        return [nn.GlobalAvgPool2D()]


class ResNetV2(ResNetV1):
    """As `ResNetV1`, with a normalisation at either end."""

    def _head(self) -> list[nn.Block]:
        return [nn.BatchNorm(scale=False, center=False)]

    def _tail(self) -> list[nn.Block]:
        return [*norm_relu(), nn.GlobalAvgPool2D(), nn.Flatten()]


def _stage(block: Callable[..., nn.Block], number: int, units: int, old: int, new: int) -> nn.Block:
    def blocks() -> Iterator[nn.Block]:
        first_stride = 1 if number == 1 else 2
        yield block(new, first_stride, old != new, in_channels=old, prefix="")
        for _ in range(units - 1):
            yield block(new, 1, False, in_channels=new, prefix="")

    return scoped(f"stage{number}_", blocks())


def get_resnet(
    version: int,
    num_layers: int,
    pretrained: bool = False,
    ctx: Any = None,
    root: str | None = None,
    **kwargs: Any,
) -> ResNetV1:
    """Make a ResNet of version 1 or 2, with 18, 34, 50, 101 or 152 layers."""
    if version not in (1, 2) or num_layers not in _UNITS:
        raise ValueError(
            f"there is no ResNet-{num_layers} of version {version}; give 1 or 2, and one of "
            f"{list(_UNITS)}"
        )
    block: Callable[..., nn.Block]
    if num_layers < 50:
        block = BasicBlockV1 if version == 1 else BasicBlockV2
        widths = [64, 64, 128, 256, 512]
    else:
        block = BottleneckV1 if version == 1 else BottleneckV2
        widths = [64, 256, 512, 1024, 2048]
    kind = ResNetV1 if version == 1 else ResNetV2
    net = kind(block, _UNITS[num_layers], widths, **kwargs)
    return net._with_weights(f"resnet{num_layers}_v{version}", pretrained, ctx, root)


resnet18_v1 = partial(get_resnet, 1, 18)
resnet18_v2 = partial(get_resnet, 2, 18)
resnet34_v1 = partial(get_resnet, 1, 34)
resnet34_v2 = partial(get_resnet, 2, 34)
resnet50_v1 = partial(get_resnet, 1, 50)
resnet50_v2 = partial(get_resnet, 2, 50)
resnet101_v1 = partial(get_resnet, 1, 101)
resnet101_v2 = partial(get_resnet, 2, 101)
resnet152_v1 = partial(get_resnet, 1, 152)
resnet152_v2 = partial(get_resnet, 2, 152)
