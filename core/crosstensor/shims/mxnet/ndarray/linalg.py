"""`mxnet.ndarray.linalg`: the operators of `mxnet_nd.linalg`, on `NDArray`s."""

from typing import TYPE_CHECKING

from crosstensor.shims import mxnet_nd
from crosstensor.shims._missing import lookup
from crosstensor.shims.mxnet.ndarray._lifting import lifted_members

if TYPE_CHECKING:
    from crosstensor.shims.mxnet_nd.linalg import *
else:
    _operators = lifted_members(mxnet_nd.linalg)
    globals().update(_operators)
    __all__ = list(_operators)
    __getattr__ = lookup(__name__, __all__)
