"""`mxnet.gluon.contrib.rnn.conv_rnn_cell`, from which old code imports the convolving cells."""

from crosstensor.shims.mxnet.gluon.contrib.rnn._cells import *
