"""VGG."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from crosstensor.shims.mxnet import initializer
from crosstensor.shims.mxnet.gluon import nn
from crosstensor.shims.mxnet.gluon.model_zoo.vision._parts import (
    Classifier,
    chain,
    dense_pair,
)

__all__ = [
    "VGG", "get_vgg", "vgg11", "vgg11_bn", "vgg13", "vgg13_bn", "vgg16", "vgg16_bn", "vgg19",
    "vgg19_bn",
]  # fmt: skip

_DEPTHS = {11: (1, 1, 2, 2, 2), 13: (2, 2, 2, 2, 2), 16: (2, 2, 3, 3, 3), 19: (2, 2, 4, 4, 4)}


class VGG(Classifier):
    """Stages of so many `layers` with so many `filters`, each of which halves the image."""

    def __init__(
        self,
        layers: Sequence[int],
        filters: Sequence[int],
        classes: int = 1000,
        batch_norm: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        init = initializer.Xavier("gaussian", "out", 2)
        with self.name_scope():
            self.features = chain()
            for depth, width in zip(layers, filters, strict=True):
                for _ in range(depth):
                    self.features.add(nn.Conv2D(width, 3, padding=1, weight_initializer=init))
                    if batch_norm:
                        self.features.add(nn.BatchNorm())
                    self.features.add(nn.Activation("relu"))
                self.features.add(nn.MaxPool2D())
            self.features.add(*dense_pair(weight_initializer="normal"))
            self.output = nn.Dense(classes, weight_initializer="normal")


def get_vgg(
    num_layers: int,
    pretrained: bool = False,
    ctx: Any = None,
    root: str | None = None,
    **kwargs: Any,
) -> VGG:
    """Make a VGG of 11, 13, 16 or 19 layers."""
    net = VGG(_DEPTHS[num_layers], (64, 128, 256, 512, 512), **kwargs)
    name = f"vgg{num_layers}_bn" if kwargs.get("batch_norm") else f"vgg{num_layers}"
    return net._with_weights(name, pretrained, ctx, root)


vgg11 = partial(get_vgg, 11)
vgg11_bn = partial(get_vgg, 11, batch_norm=True)
vgg13 = partial(get_vgg, 13)
vgg13_bn = partial(get_vgg, 13, batch_norm=True)
vgg16 = partial(get_vgg, 16)
vgg16_bn = partial(get_vgg, 16, batch_norm=True)
vgg19 = partial(get_vgg, 19)
vgg19_bn = partial(get_vgg, 19, batch_norm=True)
