"""What the networks share.

Checkpoints know a parameter by its place among the blocks, or by the order in which layers of its
kind were made in a name scope. So neither the nesting nor that order is free to change.
"""

# ruff: noqa: N803

from collections.abc import Iterable
from typing import Any

from crosstensor.shims.mxnet.gluon import nn
from crosstensor.shims.mxnet.gluon.contrib.nn import HybridConcurrent
from crosstensor.shims.mxnet.gluon.model_zoo.model_store import get_model_file


class Classifier(nn.HybridBlock):
    """A network whose `output` reads its `features`."""

    features: Any
    output: Any

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return self.output(self.features(x))

    def _with_weights(self, name: str, pretrained: bool, ctx: Any, root: str | None) -> Any:
        if pretrained:
            self.load_parameters(get_model_file(name, root), ctx)
        return self


def chain(*blocks: nn.Block) -> nn.HybridSequential:
    """Run blocks one after another, under no prefix."""
    return scoped("", blocks)


def scoped(prefix: str | None, blocks: Iterable[nn.Block]) -> nn.HybridSequential:
    """As `chain`, under a prefix. Give a generator, so that the blocks are made in its scope."""
    return filled(nn.HybridSequential(prefix), blocks)


def branches(prefix: str, blocks: Iterable[nn.Block]) -> HybridConcurrent:
    """As `scoped`, but run the blocks side by side and join their channels."""
    return filled(HybridConcurrent(1, prefix), blocks)


def filled(container: Any, blocks: Iterable[nn.Block]) -> Any:
    with container.name_scope():
        container.add(*blocks)
    return container


def conv(channels: int, kernel: int, stride: int = 1, **options: Any) -> nn.Conv2D:
    """Make a convolution without a bias, padded to keep the size."""
    return nn.Conv2D(channels, kernel, stride, kernel // 2, use_bias=False, **options)


def norm_relu() -> list[nn.Block]:
    return [nn.BatchNorm(), nn.Activation("relu")]


def stem(channels: int) -> list[nn.Block]:
    """Make the layers with which ResNet and DenseNet shrink an image four times."""
    return [conv(channels, 7, 2), *norm_relu(), nn.MaxPool2D(3, 2, 1)]


def dense_pair(**options: Any) -> list[nn.Block]:
    """Make the hidden layers of AlexNet and VGG."""
    layers: list[nn.Block] = []
    for _ in range(2):
        layers += [nn.Dense(4096, "relu", **options), nn.Dropout(0.5)]
    return layers
