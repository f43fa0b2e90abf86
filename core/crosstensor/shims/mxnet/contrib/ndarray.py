"""`mxnet.contrib.ndarray`, the older name of `mxnet.ndarray.contrib`."""

from typing import TYPE_CHECKING

from crosstensor.shims._missing import lookup
from crosstensor.shims.mxnet._left_out import left_out
from crosstensor.shims.mxnet.ndarray import contrib as _contrib
from crosstensor.shims.mxnet.ndarray.contrib import *

MultiBoxTarget = left_out(f"{__name__}.MultiBoxTarget", "match the boxes with box_iou")

if not TYPE_CHECKING:
    __all__ = _contrib.__all__
    __getattr__ = lookup(__name__, __all__)
