"""`mxnet.gluon.nn`: the layers."""

from typing import TYPE_CHECKING

from crosstensor.shims._exports import public_names
from crosstensor.shims._missing import lookup
from crosstensor.shims.mxnet.gluon.block import *
from crosstensor.shims.mxnet.gluon.nn import activations, basic_layers, conv_layers
from crosstensor.shims.mxnet.gluon.nn._basic import *
from crosstensor.shims.mxnet.gluon.nn._norms import *
from crosstensor.shims.mxnet.gluon.nn._windows import *

if not TYPE_CHECKING:
    __all__ = public_names(globals())
    __getattr__ = lookup(__name__, __all__)
