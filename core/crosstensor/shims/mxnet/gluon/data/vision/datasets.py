"""`mxnet.gluon.data.vision.datasets` is left out. Its names import, and raise when called."""

from crosstensor.shims.mxnet._left_out import TO_LOAD_DATA, all_left_out

__getattr__ = all_left_out(__name__, TO_LOAD_DATA)
