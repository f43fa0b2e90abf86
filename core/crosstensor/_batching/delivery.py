"""Bringing one leaf of each batch to its backend, device and dtype."""

from collections.abc import Callable
from functools import partial

import numpy as np

from crosstensor._base.dtypes import DType
from crosstensor._base.typing import HostArray, Tensor
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.owners import adapter_of
from crosstensor._transfer.dense import cannot_leave, cast_on_host, checked_cast
from crosstensor._transfer.narrowing import holding_dtype
from crosstensor._transfer.targets import Target
from crosstensor._transfer.to import move


class Delivery:
    """The way from what `fn` returns in one place to what the consumer gets there."""

    def __init__(
        self, owner: Adapter, example: Tensor, asked: Target, selected: Adapter, *, is_number: bool
    ) -> None:
        self.owner = owner
        self.example = example
        self.given = owner.dtype(example)

        device = asked.device
        if asked.adapter is not None:
            self.adapter = asked.adapter
        elif owner.exchange.is_host:  # As in xt.asarray.
            self.adapter = selected
            device = device or selected.inventory.default_device()
        else:
            self.adapter = owner
        self._device = None if device is None else self.adapter.inventory.find_device(device)

        self._asked: DType | None = None
        if asked.dtype is not None:
            self._asked = checked_cast(self.adapter, self.given, asked.dtype)
        elif is_number:
            self._asked = self.adapter.inventory.default(self.given.kind)
        self.dtype = self._asked or self._held_dtype()
        self._needs_cast = self.dtype != self.given and not is_number

    def from_host(self, array: HostArray) -> Callable[[], Tensor]:
        """Give away an array. The function returned gives the tensor, in the consumer's thread."""
        if self._needs_cast:
            dtype = self._asked or holding_dtype(adapter_of(array), array, self.adapter)
            array = cast_on_host(array, dtype)
        if self._device is None or self._device == self.adapter.inventory.home():
            claim: Callable[[], Tensor] = partial(self.adapter.from_numpy, array)
        else:
            claim = self.adapter.exchange.send(array, self._device)
        if self.adapter is not self.owner:
            return claim
        return lambda: self.adapter.functions.conform(claim(), self.example)

    def from_framework(self, batch: Tensor) -> Tensor:
        """Move a batch that its framework has stacked."""
        return move(adapter_of(batch), batch, Target(self.adapter, self._device, self._asked))

    def _held_dtype(self) -> DType:
        """Return the dtype that stands for the given one, provided that the values fit."""
        if self.adapter is self.owner:
            return self.given
        if self.given.kind == "other":
            raise cannot_leave(self.owner, self.given)
        lacking = self.adapter.sparse.missing_dtypes if self.owner.is_sparse(self.example) else ()
        nothing = np.empty(0, self.given.dtype)
        return holding_dtype(adapter_of(nothing), nothing, self.adapter, lacking)
