"""The kernels behind `xt.nn`."""

from crosstensor.capabilities import Layers


class JaxLayers(Layers):
    pass
