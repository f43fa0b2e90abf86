"""DenseNet."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from crosstensor.shims.mxnet.gluon import nn
from crosstensor.shims.mxnet.gluon.contrib.nn import Identity
from crosstensor.shims.mxnet.gluon.model_zoo.vision._parts import (
    Classifier,
    branches,
    chain,
    conv,
    norm_relu,
    scoped,
    stem,
)

__all__ = ["DenseNet", "densenet121", "densenet161", "densenet169", "densenet201"]

# The growth rate, and the layers of the last two stages.
_SIZES = {121: (32, 24, 16), 161: (48, 36, 24), 169: (32, 32, 32), 201: (32, 48, 32)}


class DenseNet(Classifier):
    """Stages in which each layer appends `growth_rate` channels to all those before."""

    def __init__(
        self,
        num_init_features: int,
        growth_rate: int,
        block_config: Sequence[int],
        bn_size: int = 4,
        dropout: float = 0,
        classes: int = 1000,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        width = num_init_features
        with self.name_scope():
            self.features = chain(*stem(width))
            for i, depth in enumerate(block_config, 1):
                if i > 1:
                    width //= 2
                    self.features.add(chain(*norm_relu(), conv(width, 1), nn.AvgPool2D()))
                layers = (_layer(growth_rate, bn_size, dropout) for _ in range(depth))
                self.features.add(scoped(f"stage{i}_", layers))
                width += depth * growth_rate
            self.features.add(*norm_relu(), nn.AvgPool2D(7), nn.Flatten())
            self.output = nn.Dense(classes)


def _layer(growth: int, widening: int, dropout: float) -> nn.Block:
    new = chain(*norm_relu(), conv(widening * growth, 1), *norm_relu(), conv(growth, 3))
    if dropout:
        new.add(nn.Dropout(dropout))
    return branches("", [Identity(), new])


def get_densenet(
    num_layers: int,
    pretrained: bool = False,
    ctx: Any = None,
    root: str | None = None,
    **kwargs: Any,
) -> DenseNet:
    """Make a DenseNet of 121, 161, 169 or 201 layers."""
    growth, *depths = _SIZES[num_layers]
    net = DenseNet(2 * growth, growth, (6, 12, *depths), **kwargs)
    return net._with_weights(f"densenet{num_layers}", pretrained, ctx, root)


densenet121 = partial(get_densenet, 121)
densenet161 = partial(get_densenet, 161)
densenet169 = partial(get_densenet, 169)
densenet201 = partial(get_densenet, 201)
