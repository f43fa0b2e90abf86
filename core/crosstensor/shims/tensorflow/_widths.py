"""Dtypes of 64 bits, on a backend that may lack them."""

import crosstensor as xt
from crosstensor._base.typing import Tensor
from crosstensor._functions.narrowed import exactly
from crosstensor._runtime.owners import adapter_of


def in_widest(x: Tensor, dtype: xt.DType) -> Tensor:
    """Cast a tensor. A backend without int64 or float64 gives 32 bits, if the integers fit."""
    if dtype in (xt.int64, xt.float64):
        held = adapter_of(x).inventory.nearest(dtype)
        if held is not dtype:
            return exactly(xt.astype, x, held, copy=False)
    return xt.astype(x, dtype, copy=False)
