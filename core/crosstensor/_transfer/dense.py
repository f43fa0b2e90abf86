"""Moving one dense tensor, within its backend or to another.

Within a backend, the framework moves and casts, and gradients flow. To another backend there are
two ways. From GPU to GPU the memory is handed over by DLPack. Otherwise the source shows the tensor
as a NumPy array, which the target wraps if the two may share memory, and copies if not.
"""

import numpy as np

from crosstensor._base import devices
from crosstensor._base.compilers import disguises_arrays
from crosstensor._base.dtypes import DType, bool_, uint8
from crosstensor._base.errors import ConversionError
from crosstensor._base.memory import private_copy
from crosstensor._base.typing import HostArray, Tensor
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.reads import check_read
from crosstensor._transfer.loads import Loads
from crosstensor._transfer.narrowing import holding_dtype
from crosstensor._transfer.targets import Target


def move_dense(source: Adapter, x: Tensor, target: Target, copy: bool | None = None) -> Tensor:
    """Return `x`, a dense tensor of `source`, as the target describes it."""
    loads = Loads()
    return loads.finish([start_move(source, x, target, copy, loads)])[0]


def start_move(
    source: Adapter, x: Tensor, target: Target, copy: bool | None, loads: Loads
) -> Tensor:
    """As `move_dense`, but leave a copy to another backend to `loads`."""
    adapter, device, dtype = target
    if adapter is None or adapter is source:
        return move_within(source, x, device, dtype, copy)
    if source.exchange.is_host and disguises_arrays():
        # There a NumPy array is a torch tensor in disguise, whose dtype and flags cannot be read.
        return move_within(adapter, adapter.from_numpy(x), device, dtype)
    return _move_across(source, x, adapter, device, dtype, copy, loads)


def move_within(
    adapter: Adapter, x: Tensor, device: str | None, dtype: DType | None, copy: bool | None = None
) -> Tensor:
    """Move and cast a tensor on its own backend. With nothing to do, return it as it is."""
    if device is not None:
        origin = adapter.device(x)
        if devices.matches(adapter.inventory.resolved(device), origin):
            new = move_within(adapter, x, None, dtype, copy)
            if new is x or adapter.device(new) == origin:
                return new
            # The cast or the copy has followed an open scope, away from the device asked for.
            return adapter.to(new, origin, None)
        device = adapter.inventory.find_device(device)
    if dtype is not None:
        present = adapter.dtype(x)
        dtype = None if dtype.name == present.name else checked_cast(adapter, present, dtype)
    if device is None and dtype is None:
        if not copy:
            return x
        return adapter.sparse.copy(x) if adapter.is_sparse(x) else adapter.exchange.copy(x)
    if copy is False:
        changed = "dtype" if device is None else "device"
        raise needs_copy(f"a change of {changed} makes a copy")
    if dtype is not None and adapter.functions.casts_saturate:
        x = adapter.functions.cast(x, dtype)  # This wraps around, as NumPy's does.
        return x if device is None else adapter.to(x, device, None)
    return adapter.to(x, device, dtype)


def _move_across(
    source: Adapter,
    x: Tensor,
    adapter: Adapter,
    device: str | None,
    dtype: DType | None,
    copy: bool | None,
    loads: Loads,
) -> Tensor:
    present = source.dtype(x)
    if present.kind == "other":
        raise cannot_leave(source, present)
    if not source.exchange.is_host:
        check_read(x, f"a move to {adapter.name}")
    if dtype is not None:
        checked_cast(adapter, present, dtype)
    elif adapter.inventory.holds(present):
        dtype = present
    else:
        dtype = holding_dtype(source, x, adapter)
    origin = source.device(x)
    device = destination(adapter, origin, device)
    if copy is False and (device != origin or dtype is not present):
        raise needs_copy(f"{adapter.name} takes this tensor as {dtype} on {device}")
    if origin != "cpu" and device != "cpu" and _can_hand_over(source, adapter, origin, present):
        return move_within(adapter, hand_over(source, x, adapter, dtype, copy), device, None)

    view = source.exchange.view(x)
    array = source.to_numpy(x) if view is None else view
    if dtype is not present or not array.dtype.isnative:
        array = cast_on_host(array, dtype)
        reusable = copy is not False
    elif view is None:  # On a backend that shares, such an array is a new one.
        reusable = copy is not False and source.exchange.sharing != "never"
    else:
        # The view of an immutable tensor is read-only, so a target that could write refuses it.
        reusable = _may_share(source, adapter, copy)
    if reusable and device == "cpu":
        wrapped = adapter.exchange.wrap(array)
        if wrapped is not None:
            return wrapped
    if copy is False and array.size:
        raise _cannot_share(source, adapter)
    return loads.add(adapter, device, array)


def destination(target: Adapter, origin: str, wanted: str | None) -> str:
    """Choose the device: the one asked for, else the tensor's own if in reach, else the CPU."""
    inventory = target.inventory
    if wanted is None:
        can_stay = origin != "cpu" and origin in inventory.devices()
        return origin if can_stay else inventory.home()
    is_own = origin != "cpu" and devices.matches(inventory.resolved(wanted), origin)
    return origin if is_own and origin in inventory.devices() else inventory.find_device(wanted)


def _can_hand_over(source: Adapter, target: Adapter, origin: str, dtype: DType) -> bool:
    sides = source.exchange, target.exchange
    both = all([side.has_dlpack and dtype.name not in side.kept_on_host for side in sides])
    return both and origin.startswith("gpu") and origin in target.inventory.devices()


def hand_over(
    source: Adapter, x: Tensor, target: Adapter, dtype: DType, copy: bool | None
) -> Tensor:
    """Give a tensor to another framework on the device where it lies, by DLPack."""
    giver, taker = source.exchange, target.exchange
    if source.tracing.is_traced(x):
        raise source.tracing.no_value()
    present = source.dtype(x)
    if 0 in (source.static_shape(x) or ()):  # There is no memory to hand over.
        return taker.load_all([cast_on_host(source.to_numpy(x), dtype)], source.device(x))[0]

    # The source casts if it can. `crossing` is the dtype in which the memory changes hands.
    is_on_device = dtype.name not in (*giver.kept_on_host, *taker.kept_on_host)
    crossing = dtype if source.inventory.holds(dtype) and is_on_device else present
    if crossing is bool_ and not (giver.has_dlpack_bool and taker.has_dlpack_bool):
        x = move_within(source, x, None, bool_)
        crossing = uint8

    # DLPack has no read-only flag that every framework honours.
    is_safe = giver.sharing == taker.sharing or taker.sharing == "immutable"
    is_ready = crossing is present and giver.is_packed(x)
    shares = is_ready and is_safe and _may_share(source, target, copy)
    if copy is False and not shares:
        raise _cannot_share(source, target)
    x = move_within(source, x, None, crossing)
    if not shares and (crossing is present or not giver.is_packed(x)):
        x = giver.copy(x)  # A cast has made a copy already, though not always a packed one.

    result = taker.from_dlpack(giver.to_dlpack(x), lambda: giver.wait(x))
    cast = move_within(target, result, None, dtype)
    if cast is not result:
        # The exporter frees its memory with no regard for the importer's stream.
        taker.wait(cast)
    return cast


def _may_share(source: Adapter, target: Adapter, copy: bool | None) -> bool:
    """Tell whether the target may keep the source's memory, if its layout allows."""
    giver = source.exchange.sharing
    taker = target.exchange.sharing
    if copy or giver == "never" or taker == "never":
        return False
    if giver == "mutable" and taker == "immutable":
        return copy is False  # With that, the caller promises not to write to the source.
    return True


def _cannot_share(source: Adapter, target: Adapter) -> ConversionError:
    return needs_copy(f"{target.name} cannot safely use the memory of this {source.name} tensor")


def cannot_leave(source: Adapter, dtype: DType) -> ConversionError:
    """Return the error for a tensor whose dtype no other framework has."""
    return ConversionError(
        f"a tensor of {dtype} cannot leave {source.name}; convert it there to a standard dtype"
    )


def cast_on_host(array: HostArray, dtype: DType) -> HostArray:
    """Return a private copy of `array` in a dtype. Overflow is silent, as in the frameworks."""
    with np.errstate(all="ignore"):
        return private_copy(array, dtype.dtype)


def checked_cast(target: Adapter, present: DType, dtype: DType) -> DType:
    """Return a dtype that was asked for, refusing a cast that the target cannot deliver."""
    if present.kind == "other":
        raise ConversionError(f"cannot cast {present} to {dtype}; use its framework's own cast")
    if present.kind == "complex" and dtype.kind not in ("complex", "bool"):
        raise ConversionError(
            f"a cast from {present} to {dtype} would drop the imaginary part; "
            "take the real part or the magnitude first"
        )
    return target.inventory.require(dtype)


def needs_copy(reason: str) -> ConversionError:
    """Return the error for a `copy=False` that cannot be kept."""
    return ConversionError(f"copy=False was asked for, but {reason}; pass copy=None to allow one")
