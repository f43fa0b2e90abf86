"""Differentiation and compilation."""

from crosstensor.capabilities import Transforms


class TensorFlowTransforms(Transforms):
    pass
