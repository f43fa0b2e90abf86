"""`mxnet.optimizer` is left out. Its names import, and raise when called."""

from crosstensor.shims.mxnet._left_out import all_left_out
from crosstensor.shims.mxnet.autograd import HOW_TO_TRAIN

__getattr__ = all_left_out(__name__, HOW_TO_TRAIN)
