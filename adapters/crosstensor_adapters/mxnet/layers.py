"""The kernels behind `xt.nn`."""

from crosstensor.capabilities import Layers


class MXNetLayers(Layers):
    pass
