"""AlexNet."""

from typing import Any

from crosstensor.shims.mxnet.gluon import nn
from crosstensor.shims.mxnet.gluon.model_zoo.vision._parts import Classifier, chain, dense_pair

__all__ = ["AlexNet", "alexnet"]

# The convolutions before each pooling: channels, kernel, stride and padding.
_STAGES = ([(64, 11, 4, 2)], [(192, 5, 1, 2)], [(384, 3, 1, 1), (256, 3, 1, 1), (256, 3, 1, 1)])


class AlexNet(Classifier):
    """Five convolutions and three dense layers."""

    def __init__(self, classes: int = 1000, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        with self.name_scope():
            self.features = chain()
            for stage in _STAGES:
                self.features.add(*[nn.Conv2D(*sizes, activation="relu") for sizes in stage])
                self.features.add(nn.MaxPool2D(3, 2))
            self.features.add(nn.Flatten(), *dense_pair())
            self.output = nn.Dense(classes)


def alexnet(
    pretrained: bool = False, ctx: Any = None, root: str | None = None, **kwargs: Any
) -> AlexNet:
    """Make an AlexNet."""
    return AlexNet(**kwargs)._with_weights("alexnet", pretrained, ctx, root)
