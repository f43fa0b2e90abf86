"""`mxnet.gluon`: blocks, their parameters, layers and losses."""

from typing import TYPE_CHECKING

from crosstensor.shims._exports import public_names
from crosstensor.shims._missing import lookup
from crosstensor.shims.mxnet.gluon import (
    block,
    contrib,
    data,
    loss,
    model_zoo,
    nn,
    parameter,
    rnn,
    utils,
)
from crosstensor.shims.mxnet.gluon.block import *
from crosstensor.shims.mxnet.gluon.parameter import *
from crosstensor.shims.mxnet.gluon.trainer import Trainer as Trainer

if not TYPE_CHECKING:
    __all__ = public_names(globals(), with_modules=True)
    __getattr__ = lookup(__name__, __all__)
