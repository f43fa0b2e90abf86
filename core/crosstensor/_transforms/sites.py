"""Where a transformed call runs, and how its numbers and NumPy arrays get there."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

from crosstensor._base import dtypes as _dtypes
from crosstensor._base.dtypes import INEXACT, DType
from crosstensor._base.errors import BackendError
from crosstensor._calls.adoption import lead_operand
from crosstensor._calls.numbers import fitted, number_kind
from crosstensor._calls.promotion import beside
from crosstensor._runtime.owners import find_adapter
from crosstensor._runtime.selection import selected_adapter
from crosstensor._transfer.targets import Target
from crosstensor._transfer.to import move
from crosstensor._trees.trees import flatten


class Site:
    """The backend of a call's tensors, or the selected one if it has none.

    Attributes:
        name: That of the transform, for error messages.
        adapter: The backend's.
        tensors: The leaves of the call that are tensors of that backend.
    """

    def __init__(self, name: str, leaves: Sequence[Any]) -> None:
        self.name = name
        found = list(map(find_adapter, leaves))
        first = found[0] if found else None
        if first is not None and found.count(first) == len(found):
            self.adapter = first
            self.tensors = list(leaves)
            self._has_arrays_to_adopt = False
            return
        owners = {i: owner for i, owner in enumerate(found) if owner is not None}
        self.adapter = owners[lead_operand(name, owners)] if owners else selected_adapter()
        self.tensors = [leaves[i] for i, owner in owners.items() if owner is self.adapter]
        self._has_arrays_to_adopt = len(self.tensors) < len(owners)

    def owns(self, x: object) -> bool:
        return find_adapter(x) is self.adapter

    def dtypes(self) -> list[DType]:
        return [self.adapter.dtype(x) for x in self.tensors]

    def adopt(self, x: Any) -> Any:
        """Make a NumPy array or a Python number a tensor here, as the array functions do."""
        adapter = self.adapter
        owner = find_adapter(x)
        if owner is adapter:
            return x
        kind = number_kind(x)
        if kind is not None:
            dtype = self._floating_dtype(kind) or adapter.inventory.default(kind)
            x = adapter.functions.full((), fitted(x, dtype), dtype, self._device())
        elif owner is not None:
            x = move(owner, x, Target(adapter, self._device()))
            own = adapter.dtype(x)
            x = move(adapter, x, Target(dtype=self._floating_dtype(own.kind) or own))
        else:
            return x
        return adapter.functions.conform(x, self.tensors[0]) if self.tensors else x

    def adopt_arrays(self, leaves: Sequence[Any]) -> list[Any]:
        """Adopt the NumPy arrays among some leaves, and leave numbers as they are."""
        if not self._has_arrays_to_adopt:
            return list(leaves)
        return [x if number_kind(x) else self.adopt(x) for x in leaves]

    def _device(self) -> str | None:
        return self.adapter.inventory.device_beside(self.tensors[0]) if self.tensors else None

    def _floating_dtype(self, kind: str) -> DType | None:
        """Return the dtype that a real or complex value takes from the floating tensors here."""
        widest = widest_float(self.dtypes()) if kind in INEXACT else None
        if widest is None:
            return None
        return self.adapter.inventory.nearest(beside(self.adapter, widest, kind))

    def check_results(self, results: object) -> None:
        """Refuse results that have left the backend, and so the sight of its transforms."""
        for x in [results] if self.owns(results) else flatten(results)[0]:
            owner = find_adapter(x)
            if owner is not None and owner is not self.adapter:
                raise BackendError(
                    f"{self.name} got {self.adapter.name} tensors, but the function returned a "
                    f"{owner.name} tensor; keep to one backend, or cross with xt.bridge"
                )


def widest_float(dtypes: Sequence[DType]) -> DType | None:
    """Return the real floating dtype to which some dtypes promote, if any of them is floating."""
    floats = [dtype for dtype in dtypes if dtype.kind in INEXACT]
    return _dtypes.real_part(reduce(_dtypes.promote, floats)) if floats else None
