"""Reading arguments as NumPy does, where it is more lenient than `xt`'s functions."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from crosstensor import _functions as xt
from crosstensor._array.base import ArrayBase
from crosstensor._array.wide import check_numbers
from crosstensor._base.dtypes import INTEGRAL, DType, integer_range
from crosstensor._base.typing import DTypeLike, Tensor
from crosstensor._calls.numbers import number_kind
from crosstensor._functions.constants import shape
from crosstensor._functions.narrowed import exactly
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.owners import adapter_of, find_adapter, unwrapped
from crosstensor._runtime.stand_ins import StandIn
from crosstensor._transfer.targets import read_dtype

Axes: TypeAlias = int | Sequence[int] | None

_KIND_RANKS = {"bool": 0, "uint": 1, "int": 2, "float": 3, "complex": 4}


def holds_tensor(x: object, depth: int = 8) -> bool:
    """Tell whether `x` is, or its lists hold, an Array or a tensor that is not NumPy's."""
    if isinstance(x, ArrayBase):
        return True
    if isinstance(x, (list, tuple)):
        return depth > 0 and any([holds_tensor(each, depth - 1) for each in x])
    tensor = unwrapped(x)
    owner = find_adapter(tensor)
    return tensor is not x or (owner is not None and not owner.exchange.is_host)


def from_lists(data: Any) -> Tensor:
    """Return nested lists as a tensor. Those of numbers alone wait on the host for adoption."""
    return unwrapped(xt.asarray(data)) if holds_tensor(data) else np.asarray(data)


def operand(x: Any) -> Any:
    """Return the other operand of an operator as `xt`'s functions take it, or NotImplemented."""
    x = unwrapped(x)
    if isinstance(x, (list, tuple, range)):
        return from_lists(x)
    if isinstance(x, np.ndarray) and type(x).__array_ufunc__ is None:
        return NotImplemented
    is_known = find_adapter(x) is not None or number_kind(x) is not None
    if is_known or isinstance(x, StandIn):
        return x
    return np.asarray(x) if _only_converts(x) else NotImplemented


def _only_converts(x: object) -> bool:
    """Tell whether an object offers NumPy its values, and does not ask to run operators itself."""
    cls = type(x)
    asks_for_turn = hasattr(cls, "__array_ufunc__") or getattr(cls, "__array_priority__", 0) > 0
    return hasattr(cls, "__array__") and not asks_for_turn and not isinstance(x, np.generic)


def nearest(adapter: Adapter, dtype: DTypeLike) -> DType | None:
    """Read a dtype. NumPy code names the 64-bit ones by habit, so a backend's widest serves."""
    read = read_dtype(dtype)
    if read is not None and read.name in ("int64", "float64", "complex128"):
        return adapter.inventory.nearest(read)
    return read


def assigned(value: Any, x: Tensor, *, is_wide: bool = False) -> Any:
    """Return a value that is written into `x`. A float is cut to an integer, as NumPy cuts it."""
    dtype = adapter_of(x).dtype(x)
    if dtype.kind == "float" and type(value) in (float, int):
        return value
    if dtype.kind == "int" and isinstance(value, np.integer):
        value = int(value)
    elif dtype.kind == "int" and isinstance(value, ArrayBase) and value._is_scalar():
        _check_fits(value._value(), dtype)
    value = operand(value)
    if value is NotImplemented:
        raise TypeError("only numbers, lists of them and tensors can be written into an Array")
    if dtype.kind not in ("bool", *INTEGRAL):
        return value
    return _cut_to(dtype, value, x, is_wide)


def _cut_to(dtype: DType, value: Any, x: Tensor, is_wide: bool) -> Any:
    """Cast a value to the integers or bools of `x`, which `xt.set_at` would refuse to do."""
    if type(value) in (int, float):
        if is_wide and dtype.kind == "int":
            check_numbers([x, int(value)])
        return bool(value) if dtype.kind == "bool" else int(value)
    owner = find_adapter(value)
    if owner is None or owner.dtype(value).kind in ("bool", dtype.kind):
        return value
    if is_wide:
        return exactly(xt.astype, xt.asarray(value, like=x), dtype)
    return xt.astype(value, dtype)


def _check_fits(scalar: Tensor, dtype: DType) -> None:
    """NumPy writes an integer scalar into signed integers as it does an int, or raises."""
    adapter = adapter_of(scalar)
    own = adapter.dtype(scalar)
    if own.kind not in INTEGRAL or own is dtype or own.bits < dtype.bits:
        return
    if adapter.functions.can_check(scalar):
        least, greatest = integer_range(dtype)
        is_outside = xt.logical_or(xt.less(scalar, least), xt.greater(scalar, greatest))
        error = OverflowError(f"this integer is out of range for {dtype}; use a wider dtype")
        adapter.functions.refuse_if(is_outside, error)


def in_place(result: Tensor, x: Tensor) -> Tensor:
    """Return a result as it is stored in `x`, by NumPy's rule for `+=` and `out=`."""
    adapter = adapter_of(x)
    found = adapter_of(result).dtype(result)
    dtype = adapter.dtype(x)
    if _KIND_RANKS[found.kind] > _KIND_RANKS[dtype.kind]:
        raise TypeError(
            f"a result of {found} cannot be stored in an Array of {dtype}; "
            "assign it to the name instead, as in x = x + y"
        )
    if found is not dtype:
        result = xt.astype(result, dtype)
    if adapter_of(result).static_shape(result) == adapter.static_shape(x):
        return result
    return xt.broadcast_to(result, adapter.tracing.shape(x))


def cycled(values: Tensor, dims: tuple[Any, ...]) -> Tensor:
    """Repeat or cut some values, so that they fill a shape."""
    line = xt.reshape(values, (-1,))
    count = shape(line)[0]
    needed = math.prod(dims)
    if type(count) is int and type(needed) is int and count != needed:
        if not count:
            raise ValueError("there are no values to write; give at least one")
        line = xt.getitem(xt.tile(line, (needed // count + 1,)), slice(needed))
    return line if len(dims) == 1 else xt.reshape(line, dims)
