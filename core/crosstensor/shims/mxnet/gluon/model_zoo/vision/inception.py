"""Inception, version 3."""

from collections.abc import Iterator
from typing import Any

from crosstensor.shims._axes import Ints, as_tuple
from crosstensor.shims.mxnet.gluon import nn
from crosstensor.shims.mxnet.gluon.model_zoo.vision._parts import Classifier, branches, chain

__all__ = ["Inception3", "inception_v3"]

_ROW = (1, 7)
_COLUMN = (7, 1)


class Inception3(Classifier):
    """Eleven modules, each of which joins branches with kernels of several sizes."""

    def __init__(self, classes: int = 1000, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        with self.name_scope():
            self.features = chain(_valid(32, 3, 2), _valid(32, 3), _same(64, 3), nn.MaxPool2D(3, 2))
            self.features.add(_valid(80, 1), _valid(192, 3), nn.MaxPool2D(3, 2))
            self.features.add(*[branches(prefix, each) for prefix, each in _modules().items()])
            self.features.add(nn.AvgPool2D(8), nn.Dropout(0.5))
            self.output = nn.Dense(classes)


def _modules() -> dict[str, Iterator[nn.Block]]:
    """Return each module's branches by its prefix. They are made only inside that scope."""
    return {
        "A1_": _squares(32),
        "A2_": _squares(64),
        "A3_": _squares(64),
        "B_": _first_reduction(),
        "C1_": _crosses(128),
        "C2_": _crosses(160),
        "C3_": _crosses(160),
        "C4_": _crosses(192),
        "D_": _second_reduction(),
        "E1_": _forks(),
        "E2_": _forks(),
    }


def _valid(channels: int, kernel: Ints, stride: int = 1, padding: Ints = 0) -> nn.Block:
    convolution = nn.Conv2D(channels, kernel, stride, padding, use_bias=False)
    return chain(convolution, nn.BatchNorm(epsilon=1e-3), nn.Activation("relu"))


def _same(channels: int, kernel: Ints) -> nn.Block:
    return _valid(channels, kernel, 1, tuple([n // 2 for n in as_tuple(kernel, 2)]))


def _pooled(channels: int) -> nn.Block:
    return chain(nn.AvgPool2D(3, 1, 1), _same(channels, 1))


def _squares(pooled: int) -> Iterator[nn.Block]:
    yield chain(_same(64, 1))
    yield chain(_same(48, 1), _same(64, 5))
    yield chain(_same(64, 1), _same(96, 3), _same(96, 3))
    yield _pooled(pooled)


def _first_reduction() -> Iterator[nn.Block]:
    yield chain(_valid(384, 3, 2))
    yield chain(_same(64, 1), _same(96, 3), _valid(96, 3, 2))
    yield chain(nn.MaxPool2D(3, 2))


def _crosses(width: int) -> Iterator[nn.Block]:
    def narrow(*kernels: Ints) -> list[nn.Block]:
        return [_same(width, kernel) for kernel in kernels]

    yield chain(_same(192, 1))
    yield chain(*narrow(1, _ROW), _same(192, _COLUMN))
    yield chain(*narrow(1, _COLUMN, _ROW, _COLUMN), _same(192, _ROW))
    yield _pooled(192)


def _second_reduction() -> Iterator[nn.Block]:
    yield chain(_same(192, 1), _valid(320, 3, 2))
    yield chain(_same(192, 1), _same(192, _ROW), _same(192, _COLUMN), _valid(192, 3, 2))
    yield chain(nn.MaxPool2D(3, 2))


def _fork() -> nn.Block:
    return branches("", [chain(_same(384, kernel)) for kernel in ((1, 3), (3, 1))])


def _forks() -> Iterator[nn.Block]:
    yield chain(_same(320, 1))
    yield chain(chain(_same(384, 1)), _fork())
    yield chain(chain(_same(448, 1), _same(384, 3)), _fork())
    yield _pooled(192)


def inception_v3(
    pretrained: bool = False, ctx: Any = None, root: str | None = None, **kwargs: Any
) -> Inception3:
    """Make an Inception, for images of 299 x 299."""
    return Inception3(**kwargs)._with_weights("inceptionv3", pretrained, ctx, root)
