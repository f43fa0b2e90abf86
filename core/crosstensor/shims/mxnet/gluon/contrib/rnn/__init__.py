"""`mxnet.gluon.contrib.rnn`: cells with a projection, with convolutions, or with lasting masks."""

from typing import TYPE_CHECKING

from crosstensor.shims._exports import public_names
from crosstensor.shims._missing import lookup
from crosstensor.shims.mxnet.gluon.contrib.rnn import conv_rnn_cell, rnn_cell
from crosstensor.shims.mxnet.gluon.contrib.rnn._cells import *

if not TYPE_CHECKING:
    __all__ = public_names(globals())
    __getattr__ = lookup(__name__, __all__)
