"""Differentiation and compilation."""

from crosstensor.capabilities import Transforms


class TorchTransforms(Transforms):
    pass
