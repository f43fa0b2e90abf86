"""`mxnet.gluon.contrib.rnn.rnn_cell`, from which old code imports the other cells."""

from crosstensor.shims.mxnet.gluon.contrib.rnn._cells import *
