"""The `mxnet` package, for Gluon code and its checkpoints, on any backend.

>>> from crosstensor.shims import mxnet as mx
>>> net = mx.gluon.nn.Dense(2)
>>> net.initialize(mx.init.Constant(0.5))
>>> net(mx.nd.array([[1, 2, 3]])).asnumpy()
array([[3., 3.]], dtype=float32)
"""

from typing import TYPE_CHECKING

from crosstensor.shims._exports import public_names
from crosstensor.shims._missing import lookup
from crosstensor.shims.mxnet import (
    autograd,
    base,
    callback,
    context,
    contrib,
    executor,
    gluon,
    image,
    initializer,
    io,
    kvstore,
    lr_scheduler,
    metric,
    model,
    module,
    ndarray,
    operator,
    optimizer,
    profiler,
    random,
    recordio,
    symbol,
    test_utils,
    util,
    visualization,
)
from crosstensor.shims.mxnet.base import MXNetError as MXNetError
from crosstensor.shims.mxnet.context import Context as Context
from crosstensor.shims.mxnet.context import cpu as cpu
from crosstensor.shims.mxnet.context import cpu_pinned as cpu_pinned
from crosstensor.shims.mxnet.context import current_context as current_context
from crosstensor.shims.mxnet.context import gpu as gpu

__version__ = "1.9.1"

img = image
init = initializer
mod = module
nd = ndarray
sym = symbol
viz = visualization

if not TYPE_CHECKING:
    __all__ = public_names(globals(), with_modules=True)
    __getattr__ = lookup(__name__, __all__)
