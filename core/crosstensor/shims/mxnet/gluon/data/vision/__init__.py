"""`mxnet.gluon.data.vision`, without data sets."""

from crosstensor.shims.mxnet._left_out import TO_LOAD_DATA, all_left_out
from crosstensor.shims.mxnet.gluon.data.vision import datasets, transforms

__all__ = ["transforms"]

__getattr__ = all_left_out(__name__, TO_LOAD_DATA)
