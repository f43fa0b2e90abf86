"""Differentiation and compilation."""

from crosstensor.capabilities import Transforms


class MXNetTransforms(Transforms):
    pass
