"""Keras takes numbers, lists and NumPy arrays wherever it takes a tensor.

Those are called data here, and Python's own numbers and lists plain data. Among the operands of one
call, the first tensor leads: the data go to its backend, and take its dtype if their kind allows.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

import crosstensor as xt
from crosstensor._base.typing import Tensor
from crosstensor._functions.creation import creator
from crosstensor.shims._counting import python_dtype

_NUMBERS = (bool, int, float, complex)
_DATA = (*_NUMBERS, list, tuple, range, np.ndarray, np.generic)
_PRECEDENCE = (xt.float32, xt.int64, xt.int32, xt.bool)
_INTEGERS = ("int", "uint")


def tensor(value: Any, like: Tensor = None) -> Tensor:
    """Put data on the backend of `like`, or on the selected one.

    Python's floats become float32, and its ints int32 unless one of them needs int64.
    """
    if not isinstance(value, _DATA):
        return value
    if not _is_plain(value):
        return xt.asarray(value, like=like)
    dtypes = _dtypes_in(value)
    if xt.complex128 in dtypes:
        return xt.asarray(value, dtype=creator(like).inventory.nearest(xt.complex128), like=like)
    dtype = next((each for each in _PRECEDENCE if each in dtypes), xt.float32)
    return xt.asarray(value, dtype=dtype, like=like)


def _dtypes_in(value: Any) -> list[xt.DType]:
    """List the dtypes that TensorFlow gives the numbers in some data, each once."""
    if not isinstance(value, (list, tuple, range)):
        return [python_dtype(value)]
    found: list[xt.DType] = []
    for item in value:
        found += [dtype for dtype in _dtypes_in(item) if dtype not in found]
    return found


def together(*values: Any) -> list[Tensor]:
    """Convert a call's operands. Data takes a tensor's backend, and if it can its dtype."""
    if not values:
        raise ValueError("there is no operand; give at least one tensor")
    precedences = [_precedence(value) for value in values]
    place_of_lead = precedences.index(min(precedences))
    lead = tensor(values[place_of_lead])
    return [lead if i == place_of_lead else _beside(lead, value) for i, value in enumerate(values)]


def pair(x: Any, y: Any) -> Sequence[Tensor]:
    """As `together`, for a function of `xt` that takes a number beside a tensor as it is."""
    if type(y) in _NUMBERS:
        return tensor(x), y
    if type(x) in _NUMBERS:
        return x, tensor(y)
    return together(x, y)


def _precedence(value: Any) -> int:
    """Rank a tensor before NumPy data, and that before Python's, which has no dtype."""
    if not isinstance(value, _DATA):
        return 0
    return 2 if _is_plain(value) else 1


def _beside(lead: Tensor, value: Any) -> Tensor:
    if not isinstance(value, _DATA):
        return value
    dtype = xt.dtype(lead)
    if _is_plain(value):
        kinds = [each.kind for each in _dtypes_in(value)]
    else:
        kinds = [xt.dtype(xt.asarray(value, like=lead)).kind]
    if all([_takes(dtype.kind, kind) for kind in kinds]):
        return xt.asarray(value, dtype=dtype, like=lead)
    return tensor(value, lead)


def _takes(lead_kind: str, data_kind: str) -> bool:
    """Tell whether data of one kind are converted to the dtype of a tensor of another."""
    if lead_kind in _INTEGERS:
        return data_kind in _INTEGERS
    if lead_kind == "float":
        return data_kind != "complex"
    return lead_kind in (data_kind, "complex")


def _is_plain(value: Any) -> bool:
    if isinstance(value, (list, tuple, range)):
        return all([_is_plain(item) for item in value])
    return type(value) in _NUMBERS
