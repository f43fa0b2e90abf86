"""`mxnet.gluon.nn.activations`, from which old code imports the activations."""

from crosstensor.shims.mxnet.gluon.block import *
from crosstensor.shims.mxnet.gluon.nn._basic import *
