"""`mxnet.gluon.nn.basic_layers`, from which old code imports the basic layers."""

from crosstensor.shims.mxnet.gluon.block import *
from crosstensor.shims.mxnet.gluon.nn._basic import *
from crosstensor.shims.mxnet.gluon.nn._norms import *
