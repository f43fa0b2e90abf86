"""The plans for calls on Arrays that need none of the care in `calls`.

The dispatcher keeps a plan for each function, each class of Arrays and each set of options. What
those decide is settled here, once. A plan then asks each Array one question, and leaves any that
is not ordinary to the general one.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from crosstensor._array import wide
from crosstensor._array.base import ArrayBase
from crosstensor._array.calls import SPECIAL
from crosstensor._array.views import PERMUTING, ViewCall, frozen
from crosstensor._base.dtypes import int64
from crosstensor._base.typing import Tensor
from crosstensor._runtime.owners import adapter_of
from crosstensor._runtime.wrappers import Redispatch

Plan = Callable[..., Any]

_CONSTANTS = (int, float, bool, type(None), np.float64, np.float32)
_ALWAYS_VIEWS = (*PERMUTING, "squeeze", "expand_dims", "flip", "diagonal")


def shortened(cls: type[ArrayBase], call: Redispatch, general: Plan) -> Plan:
    """Serve as `Array._shortened`."""
    name = call.name
    is_alone = call.classes == (cls,) and not call.takes_sequence
    if name in _ALWAYS_VIEWS and is_alone:
        return _viewing(call, general)
    if name == "reshape" and call.classes[1] in (int, tuple) and call.options == (None,):
        return _reshaping(call, general)
    if name in SPECIAL and name != "where":
        return general
    if not all([each is cls or each in _CONSTANTS for each in call.classes]):
        return general
    return _of_one(cls, call, general) if is_alone else _of_several(cls, call, general)


def _has_int64(x: Tensor) -> bool:
    adapter = adapter_of(x)
    return adapter.exchange.is_host or adapter.inventory.holds(int64)


def _of_one(cls: type[ArrayBase], call: Redispatch, general: Plan) -> Plan:
    name, dispatch, options, *_ = call
    may_widen = name in wide.WIDENING

    def plan(x: ArrayBase) -> Any:
        tensor = x._tensor
        if not x._is_ordinary or (may_widen and not _has_int64(tensor)):
            return general(x)
        result = dispatch(name, tensor, *options)
        return cls._around(result) if type(result) is type(tensor) else cls._rewrapped(result)

    return plan


def _of_several(cls: type[ArrayBase], call: Redispatch, general: Plan) -> Plan:
    name, dispatch, options, *_ = call
    takes_sequence = call.takes_sequence
    may_widen = name in wide.WIDENING
    places = [place for place, each in enumerate(call.classes) if each is cls]

    def plan(*operands: Any) -> Any:
        natives = list(operands)
        for place in places:
            x = operands[place]
            tensor = natives[place] = x._tensor
            if not x._is_ordinary or (may_widen and not _has_int64(tensor)):
                return general(*operands)
        if takes_sequence:
            result = dispatch(name, natives, *options)
        else:
            result = dispatch(name, *natives, *options)
        if type(result) is not type(tensor):
            return cls._rewrapped(result)
        new = cls._around(result)
        if name == "where":
            new._mark_as_array()
        return new

    return plan


def _viewing(call: Redispatch, general: Plan) -> Plan:
    name, dispatch, options, again, *_ = call
    options = frozen(options)

    def plan(x: ArrayBase) -> Any:
        if x._is_wide or not x._dims():
            return general(x)
        return _view(x, dispatch(name, x._borrowed(), *options), name, again, options)

    return plan


def _reshaping(call: Redispatch, general: Plan) -> Plan:
    name, dispatch, _, again, *_ = call

    def plan(x: ArrayBase, shape: Any) -> Any:
        dims = (shape,) if type(shape) is int else shape
        if x._is_wide or not (_are_ints(dims) and x._is_packed() and x._dims()):
            return general(x, shape)
        return _view(x, dispatch(name, x._borrowed(), dims, None), name, again, (dims, None))

    return plan


def _are_ints(entries: Sequence[Any]) -> bool:
    for entry in entries:  # noqa: SIM110 (a generator is slower)
        if type(entry) is not int:
            return False
    return True


def _view(
    x: ArrayBase, tensor: Tensor, name: str, function: Plan, arguments: tuple[Any, ...]
) -> ArrayBase:
    result = x._around(tensor)
    x._link(result, ViewCall(x, name, function, arguments, None, result._dims()))
    if not x._is_ordinary:
        x._lent_for(tensor)
    return result
