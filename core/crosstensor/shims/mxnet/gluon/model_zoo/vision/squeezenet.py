"""SqueezeNet."""

from functools import partial
from typing import Any

from crosstensor._calls.options import choice
from crosstensor.shims.mxnet.gluon import nn
from crosstensor.shims.mxnet.gluon.model_zoo.vision._parts import Classifier, branches, chain

__all__ = ["SqueezeNet", "squeezenet1_0", "squeezenet1_1"]

# The first convolution's channels and kernel, and the width of the fire modules after each pooling.
_VERSIONS = {
    "1.0": (96, 7, [(16, 16, 32), (32, 48, 48, 64), (64,)]),
    "1.1": (64, 3, [(16, 16), (32, 32), (48, 48, 64, 64)]),
}


class SqueezeNet(Classifier):
    """Fire modules, each of which narrows the channels and widens them again."""

    def __init__(self, version: str, classes: int = 1000, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        channels, kernel, stages = _VERSIONS[choice("version", version, list(_VERSIONS))]
        with self.name_scope():
            self.features = chain(*_rectified(channels, kernel, 2))
            for widths in stages:
                self.features.add(nn.MaxPool2D(3, 2, ceil_mode=True), *map(_fire, widths))
            self.features.add(nn.Dropout(0.5))
            self.output = chain(*_rectified(classes, 1), nn.AvgPool2D(13), nn.Flatten())


def _rectified(
    channels: int, kernel: int, stride: int = 1, padding: int = 0
) -> nn.HybridSequential:
    return chain(nn.Conv2D(channels, kernel, stride, padding), nn.Activation("relu"))


def _fire(width: int) -> nn.Block:
    widening = (_rectified(4 * width, kernel, 1, kernel // 2) for kernel in (1, 3))
    return chain(_rectified(width, 1), branches("", widening))


def get_squeezenet(
    version: str, pretrained: bool = False, ctx: Any = None, root: str | None = None, **kwargs: Any
) -> SqueezeNet:
    """Make a SqueezeNet of version "1.0" or "1.1"."""
    net = SqueezeNet(version, **kwargs)
    return net._with_weights(f"squeezenet{version}", pretrained, ctx, root)


squeezenet1_0 = partial(get_squeezenet, "1.0")
squeezenet1_1 = partial(get_squeezenet, "1.1")
