"""`mxnet.gluon.rnn.rnn_layer`, from which old code imports the layers."""

from crosstensor.shims.mxnet.gluon.rnn._layers import *
