"""`mxnet.gluon.rnn.rnn_cell`, from which old code imports the cells."""

from crosstensor.shims.mxnet.gluon.rnn._cells import *
from crosstensor.shims.mxnet.gluon.rnn._stacks import *
