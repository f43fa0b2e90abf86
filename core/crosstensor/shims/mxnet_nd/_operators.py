"""All operators at the top of `mxnet.ndarray`."""

from typing import TYPE_CHECKING

from crosstensor.shims._exports import public_names
from crosstensor.shims.mxnet_nd._activations import *
from crosstensor.shims.mxnet_nd._arranging import *
from crosstensor.shims.mxnet_nd._binary import *
from crosstensor.shims.mxnet_nd._creation import *
from crosstensor.shims.mxnet_nd._indexing import *
from crosstensor.shims.mxnet_nd._layers import *
from crosstensor.shims.mxnet_nd._losses import *
from crosstensor.shims.mxnet_nd._matrices import *
from crosstensor.shims.mxnet_nd._norms import *
from crosstensor.shims.mxnet_nd._ordering import *
from crosstensor.shims.mxnet_nd._products import *
from crosstensor.shims.mxnet_nd._recurrent import *
from crosstensor.shims.mxnet_nd._reductions import *
from crosstensor.shims.mxnet_nd._regions import *
from crosstensor.shims.mxnet_nd._reshaping import *
from crosstensor.shims.mxnet_nd._resizing import *
from crosstensor.shims.mxnet_nd._sampling import *
from crosstensor.shims.mxnet_nd._sequences import *
from crosstensor.shims.mxnet_nd._unary import *
from crosstensor.shims.mxnet_nd._windows import *

if not TYPE_CHECKING:
    __all__ = public_names(globals())
