"""Differentiation and compilation."""

from crosstensor.capabilities import Transforms


class PyTensorTransforms(Transforms):
    pass
