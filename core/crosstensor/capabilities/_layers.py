"""The kernels behind `xt.nn`."""

from crosstensor.capabilities._base import Capability


class Layers(Capability):
    """The kernels behind `xt.nn`."""
