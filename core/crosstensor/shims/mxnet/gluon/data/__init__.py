"""`mxnet.gluon.data`, without data sets and loaders."""

from crosstensor.shims.mxnet._left_out import TO_LOAD_DATA, all_left_out
from crosstensor.shims.mxnet.gluon.data import dataloader, dataset, sampler, vision

__all__ = ["vision"]

__getattr__ = all_left_out(__name__, TO_LOAD_DATA)
