"""`mxnet.gluon.rnn`: recurrent layers, and cells that take one step."""

from typing import TYPE_CHECKING

from crosstensor.shims._exports import public_names
from crosstensor.shims._missing import lookup
from crosstensor.shims.mxnet.gluon.rnn import rnn_cell, rnn_layer
from crosstensor.shims.mxnet.gluon.rnn._cells import *
from crosstensor.shims.mxnet.gluon.rnn._layers import *
from crosstensor.shims.mxnet.gluon.rnn._stacks import *

if not TYPE_CHECKING:
    __all__ = public_names(globals())
    __getattr__ = lookup(__name__, __all__)
