"""Dtypes of 64 bits, on a backend that may lack them."""

import crosstensor as xt
from crosstensor._base.typing import Tensor
from crosstensor._functions.narrowed import exactly
from crosstensor._runtime.owners import adapter_of


def in_widest(x: Tensor, dtype: xt.DType) -> Tensor:
    """Cast a tensor. Its backend's widest stands for int64 and float64, if the integers fit it."""
    held = adapter_of(x).inventory.nearest(dtype) if dtype in (xt.int64, xt.float64) else dtype
    if held is dtype:
        return xt.astype(x, dtype, copy=False)
    return exactly(xt.astype, x, held, copy=False)
