"""Where a call runs, and how values on the host get there."""

from __future__ import annotations

from typing import Any

import numpy as np

import crosstensor as xt
from crosstensor._base import dtypes
from crosstensor._base.typing import HostArray, Tensor
from crosstensor._runtime.owners import adapter_of
from crosstensor._transfer.narrowing import fits


def is_host(x: object) -> bool:
    """Tell whether a value is NumPy's, as constants are and all that is computed from them."""
    return isinstance(x, (np.ndarray, np.generic))  # torch.compile cannot make their union.


def nearest(dtype: xt.DType, like: Tensor) -> xt.DType:
    """Return the dtype that stands for `dtype` on a tensor's backend, as int32 does without x64."""
    return adapter_of(like).inventory.nearest(dtype)


def is_unbounded(array: HostArray) -> HostArray:
    """Tell where int64 values are so near its ends that an exporter meant "no bound" by them."""
    return np.asarray(abs(array // 2) >= 2**61)  # The least int64 has no absolute value.


def beside(array: HostArray, like: Tensor) -> Tensor:
    """Move an array to the backend and device of a tensor, unless that would change a value."""
    own = dtypes.of_numpy(array.dtype)
    dtype = nearest(own, like)
    if own is xt.int64 and dtype is not own:
        bounds = np.iinfo(dtype.name)  # The narrower ends mean "no bound" as well.
        array = np.where(is_unbounded(array), np.clip(array, bounds.min, bounds.max), array)

    may_lose_values = dtype is not own and dtype.bits <= own.bits
    if may_lose_values and not fits(adapter_of(array), array, dtype):
        adapter = adapter_of(like)
        raise xt.ConversionError(
            f"{adapter.name} lacks {own.name}, and a value does not fit {dtype.name}; "
            f"{adapter.inventory.advice}"
        )
    return xt.asarray(array, dtype=dtype, like=like)


class Place:
    """The backend and device of one call.

    Args:
        like: A tensor that is there.
        is_rehearsal: Whether the call's tensors are real, although a compiler is at work.

    Attributes:
        name: Tells places apart in a cache. JAX with x64 and JAX without it are two places.
    """

    def __init__(self, like: Tensor, *, is_rehearsal: bool = False) -> None:
        self.like = like
        self.adapter = adapter_of(like)
        self._is_rehearsal = is_rehearsal
        widest_integer = self.adapter.inventory.nearest(xt.int64).name
        self.name = f"{self.adapter.name} {self.adapter.device(like)} {widest_integer}"

    def put(self, value: Any) -> Any:
        """Bring here whatever part of a tensor or a sequence is on the host."""
        if isinstance(value, list):
            return [self.put(each) for each in value]
        if self.adapter.exchange.is_host or not is_host(value):
            return value
        return beside(value, self.like)

    def put_for_good(self, value: Any) -> Any:
        """Bring a value here for later calls too, and so outside the framework's current modes."""
        with self.adapter.tracing.outside_modes():
            return self.put(value)

    def is_compiling(self) -> bool:
        """Tell whether the call's operations go into a compiler's graph."""
        return not self._is_rehearsal and self.adapter.tracing.is_compiling()

    def can_keep(self, value: Any) -> bool:
        """Tell whether a result of `put_for_good` will still mean something after this call."""
        if isinstance(value, list):
            return all(self.can_keep(each) for each in value)
        if self._is_rehearsal or is_host(value) or not xt.is_tensor(value):
            return True
        return not (self.adapter.tracing.is_traced(value) or self.is_compiling())
