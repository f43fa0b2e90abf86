"""The `mxnet` package, for Gluon code and its checkpoints, on any backend.

>>> from crosstensor.shims import mxnet as mx
>>> net = mx.gluon.nn.Dense(2)
>>> net.initialize(mx.init.Constant(0.5))
>>> net(mx.nd.array([[1, 2, 3]])).asnumpy()
array([[3., 3.]], dtype=float32)
"""

from typing import TYPE_CHECKING

from crosstensor.shims._missing import missing
from crosstensor.shims.mxnet import (
    autograd,
    base,
    context,
    contrib,
    gluon,
    image,
    initializer,
    model,
    ndarray,
    random,
    symbol,
    util,
)
from crosstensor.shims.mxnet._paths import TO_LOAD_DATA, leave_out
from crosstensor.shims.mxnet.base import MXNetError
from crosstensor.shims.mxnet.context import Context, cpu, cpu_pinned, current_context, gpu

nd, sym, init, img = ndarray, symbol, initializer, image
leave_out(__name__, autograd.HOW_TO_TRAIN, "callback", "kvstore", "lr_scheduler", "optimizer")
leave_out(__name__, "run a symbol with gluon.SymbolBlock", "executor", "mod", "module")
leave_out(__name__, TO_LOAD_DATA, "io", "recordio")
leave_out(__name__, "write the operator with nd, or with xt.custom_vjp", "operator")
leave_out(__name__, "work on x.asnumpy() with NumPy", "metric", "test_utils")
leave_out(__name__, "use your backend's tools", "profiler", "visualization", "viz")

__version__ = "1.9.1"
__all__ = [
    "Context",
    "MXNetError",
    "autograd",
    "base",
    "context",
    "contrib",
    "cpu",
    "cpu_pinned",
    "current_context",
    "gluon",
    "gpu",
    "image",
    "img",
    "init",
    "initializer",
    "model",
    "nd",
    "ndarray",
    "random",
    "sym",
    "symbol",
    "util",
]


if not TYPE_CHECKING:

    def __getattr__(name):
        raise missing(__name__, name, __all__)
