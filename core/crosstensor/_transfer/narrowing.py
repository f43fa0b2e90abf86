"""Whether values fit a narrower dtype, and which to take where the target lacks their own."""

from collections.abc import Collection

import numpy as np

from crosstensor._base import dtypes
from crosstensor._base.dtypes import DType
from crosstensor._base.errors import ConversionError
from crosstensor._base.typing import HostArray, Tensor
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.owners import adapter_of

# In order of preference: a wider dtype is always exact, a narrower one depends on the values.
_SUBSTITUTES = {
    "bool": ("int8",),
    "int8": ("int16", "int32", "int64"),
    "int16": ("int32", "int64"),
    "int32": ("int64",),
    "int64": ("int32",),
    "uint8": ("int16", "int32", "int64"),
    "uint16": ("int32", "int64"),
    "uint32": ("int64", "int32"),
    "uint64": ("int64", "uint32"),
    "float16": ("float32", "float64"),
    "bfloat16": ("float32", "float64"),
    "float32": ("float64",),
    "float64": ("float32",),
    "complex64": ("complex128",),
    "complex128": ("complex64",),
}


def holding_dtype(
    source: Adapter, x: Tensor, target: Adapter, excluded: Collection[str] = ()
) -> DType:
    """Return the dtype in which `target` holds a dense tensor: integers exactly, floats rounded."""
    inventory = target.inventory
    dtype = source.dtype(x)
    for name in (dtype.name, *_SUBSTITUTES.get(dtype.name, ())):
        candidate = dtypes.named(name)
        if inventory.holds(candidate) and name not in excluded:
            break
    else:
        raise ConversionError(f"{target.name} cannot hold {dtype}; {inventory.advice}")
    if candidate is dtype or candidate.bits > dtype.bits or dtype.kind == "bool":
        return candidate
    if not fits(source, x, candidate):
        raise ConversionError(
            f"{target.name} cannot hold {dtype}, and these values do not fit {candidate}; "
            f"{inventory.advice}"
        )
    return candidate


def check_fits(name: str, x: Tensor, dtype: DType) -> None:
    """Raise if a cast of a weight would wrap an integer, or make a finite value infinite."""
    source = adapter_of(x)
    if source.is_sparse(x):
        x = source.sparse.values(x)
    if not _may_overflow(source.dtype(x), dtype):
        return
    if source.tracing.is_traced(x):
        try:
            x = source.to_numpy(x)  # A graph without free inputs is evaluated.
        except ConversionError:  # There are no values yet, as on the meta device.
            return
        source = adapter_of(x)
    if not fits(source, x, dtype):
        raise ConversionError(
            f"{name!r} has values that {dtype} cannot hold, so nothing was changed; "
            "use a wider dtype, or clip the values"
        )


def _may_overflow(present: DType, dtype: DType) -> bool:
    if "other" in (present.kind, dtype.kind):
        return False
    if present.kind in dtypes.INEXACT and dtype.kind not in dtypes.INEXACT:
        return True
    least, greatest = _range_of(present)
    lowest, highest = _range_of(dtype)
    return least < lowest or greatest > highest


def _range_of(dtype: DType) -> tuple[float, float]:
    if dtype.kind == "bool":
        return 0, 1
    if dtype.kind in dtypes.INTEGRAL:
        return dtypes.integer_range(dtype)
    _, _, greatest = dtypes.float_format(dtypes.real_part(dtype))
    return -greatest, greatest


def fits(source: Adapter, x: Tensor, dtype: DType) -> bool:
    """Tell whether each finite value of a tensor lies within the range of a dtype."""
    present = source.dtype(x)
    # Between signed and unsigned, a cast there and back would undo a wrap and so hide it.
    can_stay = present.kind == dtype.kind and source.inventory.holds(dtype)
    if can_stay and source.device(x) != "cpu":
        return fits_on_device(source, x, dtype)
    view = source.exchange.view(x)
    if can_stay and view is None and source.exchange.sharing == "mutable":
        return fits_on_device(source, x, dtype)  # It may be spread over several processes.
    return _fits_on_host(source.to_numpy(x) if view is None else view, dtype)


def fits_on_device(source: Adapter, x: Tensor, substitute: DType) -> bool:
    """Tell whether a tensor survives a cast, bringing only a count or two to the host."""
    functions = source.functions
    dtype = source.dtype(x)

    def count_nonzero(values: Tensor) -> int:
        flags = source.to(values, None, dtypes.bool_)
        total = functions.sum_as(flags, None, False, source.inventory.default_int())
        return int(total)

    restored = source.to(source.to(x, None, substitute), None, dtype)
    if dtype.kind in dtypes.INEXACT:  # x - x is NaN where x is not finite, and zero elsewhere.
        before = count_nonzero(functions.subtract(x, x))
        after = count_nonzero(functions.subtract(restored, restored))
        return before == after
    return count_nonzero(functions.subtract(restored, x)) == 0


def _fits_on_host(array: HostArray, dtype: DType) -> bool:
    if array.size == 0:
        return True
    if array.dtype.kind == "c":
        return _fits_on_host(array.real, dtype) and _fits_on_host(array.imag, dtype)
    lowest, highest = _range_of(dtype)
    with np.errstate(all="ignore"):
        read = int if array.dtype.kind in "iu" else float
        if lowest <= read(array.min()) and read(array.max()) <= highest:
            return True
        if dtype.kind not in dtypes.INEXACT:
            return False
        # Infinities and NaN are fine, and so is a value that rounds down into the range.
        cast = array.astype(dtypes.real_part(dtype).dtype)
        return bool(np.array_equal(np.isinf(cast), np.isinf(array)))
