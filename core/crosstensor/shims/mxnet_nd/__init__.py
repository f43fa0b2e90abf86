"""`mxnet.ndarray`, on the native tensors of any backend. `shims.mxnet` is built on it.

Arguments have MXNet's names, order and defaults. Every operator takes `name=`, and refuses `out=`.

>>> from crosstensor.shims import mxnet_nd as F
>>> r, g, b = F.split(F.array([[10, 20, 30]]), num_outputs=3)
>>> F.concat(b, g, r)
array([[30., 20., 10.]], dtype=float32)
"""

from typing import TYPE_CHECKING

from crosstensor._base.compilers import exempt_from_rewriting
from crosstensor.shims._exports import public_names
from crosstensor.shims._missing import lookup
from crosstensor.shims.mxnet_nd import contrib, image, linalg, ndarray, random
from crosstensor.shims.mxnet_nd._operators import *
from crosstensor.shims.mxnet_nd.ndarray import *

if not TYPE_CHECKING:
    __all__ = public_names(globals(), with_modules=True)
    __getattr__ = lookup(__name__, __all__)

exempt_from_rewriting(list(globals().values()))
