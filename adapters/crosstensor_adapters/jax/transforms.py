"""Differentiation and compilation."""

from crosstensor.capabilities import Transforms


class JaxTransforms(Transforms):
    pass
