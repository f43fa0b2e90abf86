"""What MXNet records for gradients."""

import mxnet as mx
from mxnet.ndarray import NDArray

from crosstensor.capabilities import Tracing


class MXNetTracing(Tracing):
    def carries_gradient(self, x: NDArray) -> bool:
        # An array does not show whether it is part of a recording.
        return bool(mx.autograd.is_recording())
