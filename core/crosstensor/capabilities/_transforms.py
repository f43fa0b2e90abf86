"""Differentiation and compilation."""

from crosstensor.capabilities._base import Capability


class Transforms(Capability):
    """Differentiation and compilation."""
