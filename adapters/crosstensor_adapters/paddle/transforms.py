"""Differentiation and compilation."""

from crosstensor.capabilities import Transforms


class PaddleTransforms(Transforms):
    pass
