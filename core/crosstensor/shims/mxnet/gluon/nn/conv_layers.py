"""`mxnet.gluon.nn.conv_layers`, from which old code imports convolutions and pools."""

from crosstensor.shims.mxnet.gluon.block import *
from crosstensor.shims.mxnet.gluon.nn._basic import *
from crosstensor.shims.mxnet.gluon.nn._windows import *
