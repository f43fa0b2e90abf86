"""Casts, and what can be asked of a dtype."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from crosstensor._base import dtypes
from crosstensor._base.dtypes import INEXACT, INTEGRAL, NUMERIC, DType
from crosstensor._base.errors import a_type
from crosstensor._base.pickling import in_types
from crosstensor._base.typing import DeviceLike, DTypeLike, Tensor, TensorT
from crosstensor._calls.adoption import lead_operand
from crosstensor._calls.call import Call, Plan, unchanged
from crosstensor._calls.dispatcher import planned, remembered
from crosstensor._calls.numbers import number_kind
from crosstensor._calls.operands import ANY_TENSOR, Operand
from crosstensor._calls.options import choice
from crosstensor._calls.promotion import combined
from crosstensor._calls.results import as_tensor
from crosstensor._runtime.owners import adapter_of, described, find_adapter
from crosstensor._runtime.selection import selected_adapter
from crosstensor._transfer.dense import checked_cast
from crosstensor._transfer.targets import Target, read_device, read_dtype
from crosstensor._transfer.to import move

_KINDS: dict[str, Collection[str]] = {
    "bool": ("bool",),
    "signed integer": ("int",),
    "unsigned integer": ("uint",),
    "integral": INTEGRAL,
    "real floating": ("float",),
    "complex floating": ("complex",),
    "numeric": NUMERIC,
}


@in_types
class FloatInfo(NamedTuple):
    """The limits of a floating dtype."""

    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: Any


@in_types
class IntegerInfo(NamedTuple):
    """The limits of an integer dtype."""

    bits: int
    max: int
    min: int
    dtype: Any


def _float_info(dtype: DType) -> FloatInfo:
    eps, least_normal, greatest = dtypes.float_format(dtype)
    return FloatInfo(dtype.bits, eps, greatest, -greatest, least_normal, dtype)


def _integer_info(dtype: DType) -> IntegerInfo:
    least, greatest = dtypes.integer_range(dtype)
    return IntegerInfo(dtype.bits, greatest, least, dtype)


_FLOAT_INFO = {
    name: _float_info(dtypes.real_part(dtype))
    for name, dtype in dtypes.DTYPES.items()
    if dtype.kind in INEXACT
}
_INTEGER_INFO = {
    name: _integer_info(dtype) for name, dtype in dtypes.DTYPES.items() if dtype.kind in INTEGRAL
}


def astype(
    x: TensorT, dtype: DTypeLike, /, *, copy: bool = True, device: DeviceLike = None
) -> TensorT:
    """Cast a tensor, and move it if asked. Without `copy`, one that needs neither is returned.

    >>> xt.astype(xt.asarray([1.7, -1.7]), xt.int8)
    array([ 1, -1], dtype=int8)
    """
    return _astype("astype", x, dtype, copy, device)


@planned(ANY_TENSOR)
def _astype(call: Call, x: Operand, dtype: DTypeLike, copy: bool, device: DeviceLike) -> Plan:
    adapter = call.adapter
    target = Target(None, read_device(device), _required(dtype))
    if target.device is not None or target.dtype is None or x.is_sparse or call.path is None:
        return lambda x: move(adapter, as_tensor(x), target, True if copy else None)
    if target.dtype is x.dtype:
        return adapter.exchange.copy if copy else unchanged
    cast = call.functions.cast
    dtype = checked_cast(adapter, x.dtype, target.dtype)
    return lambda x: cast(x, dtype)


def can_cast(from_: DTypeLike | Tensor, to: DTypeLike, /) -> bool:
    """Tell whether a cast from a dtype, or from a tensor's, is one that NumPy calls safe.

    >>> xt.can_cast(xt.uint8, xt.int16), xt.can_cast(xt.int32, xt.float32)
    (True, False)
    """
    return _is_safe(from_, to)


@remembered
def _is_safe(from_: DTypeLike | Tensor, to: DTypeLike) -> bool:
    old, new = _dtype_of(from_), _required(to)
    if old.kind in INTEGRAL and new.kind in INEXACT:
        return dtypes.real_part(new).bits >= min(2 * old.bits, 64)
    return dtypes.promote(old, new) is new


def finfo(type: DTypeLike | Tensor, /) -> FloatInfo:
    """Describe a floating dtype or tensor, or the parts of a complex one, in Python numbers.

    >>> xt.finfo(xt.float16).max, xt.finfo(xt.complex64).dtype
    (65504.0, crosstensor.float32)
    """
    dtype = _dtype_of(type)
    if dtype.kind not in INEXACT:
        raise TypeError(f"{dtype} is no floating dtype; use xt.iinfo for an integer one")
    return _FLOAT_INFO[dtype.name]


def iinfo(type: DTypeLike | Tensor, /) -> IntegerInfo:
    """Describe an integer dtype or tensor, in Python numbers.

    >>> xt.iinfo(xt.int8)
    IntegerInfo(bits=8, max=127, min=-128, dtype=crosstensor.int8)
    """
    dtype = _dtype_of(type)
    if dtype.kind not in INTEGRAL:
        raise TypeError(f"{dtype} is no integer dtype; use xt.finfo for a floating one")
    return _INTEGER_INFO[dtype.name]


def isdtype(dtype: DTypeLike, kind: DTypeLike | str | tuple[DTypeLike | str, ...]) -> bool:
    """Tell whether a dtype is another, is of a kind, or matches any in a tuple of such.

    The kinds are "bool", "signed integer", "unsigned integer", "integral", "real floating",
    "complex floating" and "numeric".

    >>> xt.isdtype(xt.uint8, "integral"), xt.isdtype(xt.bool, ("numeric", xt.int8))
    (True, False)
    """
    return _is_of_kind(dtype, kind)


@remembered
def _is_of_kind(dtype: DTypeLike, kind: Any) -> bool:
    dtype = _required(dtype)
    if isinstance(kind, tuple):
        return any([isdtype(dtype, each) for each in kind])
    if isinstance(kind, str) and dtypes.name_of(kind) not in dtypes.DTYPES:
        return dtype.kind in _KINDS[choice("kind", kind, list(_KINDS))]
    return dtype is _required(kind)


def result_type(*arrays_and_dtypes: Tensor | DTypeLike | complex) -> DType:
    """Return the dtype in which tensors, dtypes and Python numbers are combined.

    The defaults are those of the tensors' backend, or without tensors of the selected one.

    >>> xt.result_type(xt.int8, xt.uint8), xt.result_type(xt.ones(1, dtype="float16"), 2.5)
    (crosstensor.int16, crosstensor.float16)
    """
    if len({type(x) for x in arrays_and_dtypes}) == 1 and find_adapter(arrays_and_dtypes[0]):
        return _result_type("result_type", arrays_and_dtypes)
    return _combined_dtype(*[described(x) for x in arrays_and_dtypes])


@planned(ANY_TENSOR, variadic=True)
def _result_type(call: Call, operands: list[Operand]) -> Plan:
    if issubclass(operands[0].cls, np.generic):
        return _combined_dtype
    own = [_required(x.dtype) for x in operands]
    dtype = call.adapter.inventory.nearest(combined(call.adapter, own, [], []))
    return lambda *tensors: dtype


def _combined_dtype(*arrays_and_dtypes: Any) -> DType:
    """Promote as a call would. Tensors of another backend than the call's are its guests."""
    kinds = [number_kind(x) for x in arrays_and_dtypes]
    number_kinds = [kind for kind in kinds if kind is not None]
    typed = [x for x, kind in zip(arrays_and_dtypes, kinds, strict=True) if kind is None]
    if not typed:  # With nothing else to go by, NumPy's scalars have a dtype.
        typed = [x for x in arrays_and_dtypes if isinstance(x, np.generic)]
    if not typed:
        raise ValueError("Python numbers alone have no dtype; give a tensor or a dtype too")

    owners = {i: adapter_of(x) for i, x in enumerate(typed) if find_adapter(x) is not None}
    adapter = owners[lead_operand("result_type", owners)] if owners else selected_adapter()
    own = [_dtype_of(x) for i, x in enumerate(typed) if owners.get(i, adapter) is adapter]
    guests = [_dtype_of(x) for i, x in enumerate(typed) if owners.get(i, adapter) is not adapter]
    return adapter.inventory.nearest(combined(adapter, own, guests, number_kinds))


def _dtype_of(x: Tensor | DTypeLike) -> DType:
    name = dtypes.name_of(x)
    if name in dtypes.DTYPES:
        return dtypes.DTYPES[name]
    x = described(x)
    owner = None if name is not None else find_adapter(x)
    return _required(x if owner is None else owner.dtype(x))


def _required(dtype: DTypeLike) -> DType:
    read = read_dtype(dtype)
    if read is None:
        raise TypeError(f"{a_type(dtype)} is no dtype; give a name such as 'float32'")
    return read
