"""Reading nested Python sequences."""

from collections.abc import Collection
from itertools import chain
from typing import Any

import numpy as np

from crosstensor._base import dtypes
from crosstensor._base.compilers import disguises_arrays
from crosstensor._base.dtypes import INTEGRAL, DType
from crosstensor._base.errors import ConversionError, ShapeError
from crosstensor._base.memory import check_fits
from crosstensor._base.shape import MAX_RANK
from crosstensor._base.typing import HostArray
from crosstensor._calls.numbers import check_range
from crosstensor._runtime.adapter import Adapter
from crosstensor._transfer.dense import checked_cast

_SEQUENCES = (list, tuple, range)
_NUMBERS = frozenset((bool, int, float))
_WIDEST = {"complex": "complex128", "float": "float64", "int": "int64", "bool": "bool"}


def flatten(data: Any) -> tuple[list[int], list[Any]]:
    """Return the shape of nested sequences and their leaves, refusing ragged or endless ones."""
    if type(data) is list and not disguises_arrays() and _NUMBERS.issuperset(map(type, data)):
        return [len(data)], data
    shape: list[int] = []
    first = data
    while isinstance(first, _SEQUENCES):
        if len(shape) == MAX_RANK:
            raise ShapeError(
                f"this list contains itself or is nested more than {MAX_RANK} deep; flatten it"
            )
        shape.append(len(first))
        first = first[0] if len(first) else None
    check_fits([max(length, 1) for length in shape], itemsize=8)
    level = [data]
    for length in shape:
        if not all(issubclass(cls, _SEQUENCES) for cls in set(map(type, level))):
            raise _ragged()
        if set(map(len, level)) != {length}:
            raise _ragged()
        level = list(chain.from_iterable(level))
    if any(issubclass(cls, _SEQUENCES) for cls in set(map(type, level))):
        raise _ragged()
    return shape, level


def to_array(
    numbers: list[Any], kinds: Collection[str | None], dtype: DType | None, target: Adapter
) -> HostArray:
    """Put Python numbers in an array of `dtype`, or of the target's default for their kind."""
    present = [kind for kind in _WIDEST if kind in kinds]
    kind = present[0] if present else "float"
    dtype = dtype_for(numbers, kind, dtype, target)
    if dtype.kind in INTEGRAL and numbers:
        if kind == "float":
            numbers = [int(number) for number in numbers]
        check_range(min(numbers), max(numbers), dtype)
        if dtype is dtypes.uint64 and disguises_arrays():  # There every int is read as an int64.
            return np.array([n - (n >> 63 << 64) for n in numbers], "int64").astype("uint64")
        return np.array(numbers, dtype.dtype)
    exact = np.array(numbers, "complex128" if kind == "complex" else "float64")
    if disguises_arrays():  # There NumPy has no bfloat16, and `asarray` casts the tensor.
        return exact if dtype is dtypes.bfloat16 else exact.astype(dtype.name)
    with np.errstate(all="ignore"):  # Overflow is silent, as in the frameworks.
        return exact.astype(dtype.dtype, copy=False)


def dtype_for(numbers: list[Any], kind: str, asked: DType | None, target: Adapter) -> DType:
    """Return the dtype that Python numbers of a kind take on a backend."""
    if asked is not None:
        return checked_cast(target, dtypes.DTYPES[_WIDEST[kind]], asked)
    return _integer_dtype(numbers, target) if kind == "int" else target.inventory.default(kind)


def _integer_dtype(numbers: list[int], target: Adapter) -> DType:
    """Return the default integer dtype, or a wider one if the numbers need it."""
    inventory = target.inventory
    smallest, largest = min(numbers), max(numbers)
    for dtype in (inventory.default_int(), dtypes.int64, dtypes.uint64):
        least, greatest = dtypes.integer_range(dtype)
        if least <= smallest and largest <= greatest:
            if inventory.holds(dtype):
                return dtype
            raise ConversionError(
                f"these integers need {dtype}, which {target.name} cannot hold; {inventory.advice}"
            )
    raise OverflowError("these integers fit no integer dtype; ask for a floating one")


def _ragged() -> ShapeError:
    return ShapeError("the nested lists differ in length or depth; pad them to one shape")
