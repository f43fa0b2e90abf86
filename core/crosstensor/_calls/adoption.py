"""Bringing operands to one backend: a NumPy array joins the other tensors, on their device."""

from collections.abc import Mapping, Sequence

from crosstensor._base import dtypes
from crosstensor._base.compilers import disguises_arrays
from crosstensor._base.errors import BackendError, UnsupportedError
from crosstensor._base.typing import Tensor
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.owners import adapter_of
from crosstensor._transfer.dense import move_dense
from crosstensor._transfer.targets import Target

_SINGLE = {"float64": dtypes.float32, "complex128": dtypes.complex64}


def lead_operand(function: str, owners: Mapping[int, Adapter]) -> int:
    """Pick the operand whose backend and device the others join: the first that is not NumPy's."""
    places = [place for place, adapter in owners.items() if not adapter.exchange.is_host]
    if not places:
        return min(owners)
    first = owners[places[0]]
    for place in places:
        if owners[place] is not first:
            raise BackendError(
                f"{function} got a {first.name} tensor and a {owners[place].name} tensor; "
                f'move one with xt.to(x, "{first.name}")'
            )
    return places[0]


def check_dense(function: str, adapter: Adapter, x: Tensor) -> None:
    """Refuse a sparse operand."""
    if adapter.is_sparse(x):
        raise UnsupportedError(
            f"{function} does not take a sparse {adapter.name} tensor; densify it with xt.to_dense"
        )


def adopted(owner: Adapter, x: Tensor, adapter: Adapter, lead: Tensor) -> Tensor:
    """Return a dense operand as the kernels of `adapter` take it."""
    if owner.exchange.is_host and not disguises_arrays():
        # Scalars and subclasses become plain arrays. One with a mask or a unit is refused.
        x = owner.to_numpy(x)
    if owner is adapter:
        return x
    device = adapter.inventory.device_beside(lead)
    dtype = None
    if adapter.inventory.lacks_doubles(device):
        dtype = _SINGLE.get(owner.dtype(x).name)
    moved = move_dense(owner, x, Target(adapter, device, dtype))
    return adapter.functions.distributed(moved, lead)


def dense(function: str, x: Tensor) -> tuple[Adapter, Tensor]:
    """Return a dense operand's adapter, and the operand as its kernels take it."""
    adapter = adapter_of(x)
    check_dense(function, adapter, x)
    return adapter, adopted(adapter, x, adapter, x)


def colocate(function: str, values: Sequence[Tensor]) -> tuple[Adapter, list[Tensor]]:
    """Return the backend that a call runs on, and its dense operands there."""
    owners = [adapter_of(x) for x in values]
    for owner, x in zip(owners, values, strict=True):
        check_dense(function, owner, x)
    lead = lead_operand(function, dict(enumerate(owners)))
    adapter = owners[lead]
    pairs = zip(owners, values, strict=True)
    return adapter, [adopted(owner, x, adapter, values[lead]) for owner, x in pairs]
