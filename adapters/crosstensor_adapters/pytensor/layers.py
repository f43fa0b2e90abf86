"""The kernels behind `xt.nn`."""

from crosstensor.capabilities import Layers


class PyTensorLayers(Layers):
    pass
