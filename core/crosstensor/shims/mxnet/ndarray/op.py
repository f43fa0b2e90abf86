"""`mxnet.ndarray.op`: the operators of `mxnet_nd`, on `NDArray`s.

Each is lifted under its own name, so that no second list of them is kept. Editors and type checkers
see the function of `mxnet_nd`, which has the same arguments.
"""

from typing import TYPE_CHECKING

from crosstensor.shims import mxnet_nd
from crosstensor.shims._missing import lookup
from crosstensor.shims.mxnet.ndarray._lifting import lifted_members

if TYPE_CHECKING:
    from crosstensor.shims.mxnet_nd._operators import *
else:
    _operators = lifted_members(mxnet_nd)
    globals().update(_operators)
    __all__ = list(_operators)
    __getattr__ = lookup(__name__, __all__)
