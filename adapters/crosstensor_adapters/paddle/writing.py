"""Writing into Paddle's tensors."""

from typing import Any

import paddle
from paddle import Tensor

from crosstensor.capabilities import Writing

_MOST_AXES = 6
_WRITABLE = (paddle.bool, paddle.int32, paddle.int64, paddle.float32, paddle.float64)
"""The dtypes for which every form of index has a kernel."""


class PaddleWriting(Writing):
    def is_plain(self, x: Any) -> bool:
        if type(x) is not Tensor or not paddle.in_dynamic_mode():
            return False
        return x.stop_gradient and x.is_dense() and x.dtype in _WRITABLE

    def shares(self, x: Tensor, whole: Tensor) -> bool:
        return x is whole or x._is_shared_buffer_with(whole)

    def put(self, x: Tensor, index: tuple[Any, ...], values: Tensor) -> bool:
        has_picks = any([isinstance(entry, Tensor) for entry in index])
        # With picks, the kernel takes any tensor for a contiguous one.
        if not 0 < x.ndim <= _MOST_AXES or (has_picks and not x.is_contiguous()):
            return False
        x[index] = values.contiguous()
        return True
