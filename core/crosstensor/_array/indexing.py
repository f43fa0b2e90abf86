"""`a[index]` and `a[index] = value`.

A basic index holds only Python's ints, slices of those, None and `...`. Where the tensor's class
reads one as NumPy does, it is handed to the framework as it is. Any other index goes through
`xt`'s functions, and so does one that the framework refuses, which they then explain.
"""

from __future__ import annotations

from collections.abc import Callable
from sys import modules
from typing import Any, TypeVar

import numpy as np

from crosstensor import _functions as xt
from crosstensor._array import calls, shuffles
from crosstensor._array.base import ArrayBase
from crosstensor._array.buffers import Buffer, writable_path
from crosstensor._array.operands import assigned
from crosstensor._array.views import ViewCall, getitem
from crosstensor._base.compilers import forbids_caches
from crosstensor._base.typing import Tensor
from crosstensor._calls.signatures import tensor_class
from crosstensor._functions.subscripts import REFUSALS
from crosstensor._kernels.summation import known_size
from crosstensor._runtime import owners
from crosstensor._runtime.wrappers import opened

_ArrayT = TypeVar("_ArrayT", bound=ArrayBase)

_BOUNDS = frozenset((int, type(None)))

_SMALL = 2**14
"""Up to so many elements, a copy of the whole takes less time than to write in place by picks."""


class _OwnIndexes(dict[type, "Callable[[Tensor, Any], Any] | None"]):
    """The `own_index` of each class of tensors that has been met."""

    def learn(self, x: Tensor) -> Any:
        path = tensor_class(owners.adapter_of(x), type(x)).path
        self[type(x)] = None if path is None else path.own_index
        return self[type(x)]


_own_indexes = _OwnIndexes()
owners.ON_REGISTER.append(_own_indexes.clear)


def _is_basic(entries: tuple[Any, ...]) -> bool:
    for entry in entries:
        cls = type(entry)
        if cls is slice:
            are_ints = (
                type(entry.start) in _BOUNDS
                and type(entry.stop) in _BOUNDS
                and type(entry.step) in _BOUNDS
            )
            if not are_ints:
                return False
        elif cls is not int and entry is not None and entry is not ...:
            return False
    return True


def read(x: _ArrayT, index: Any, /) -> _ArrayT:
    """Serve as `Array.__getitem__`."""
    entries = index if type(index) is tuple else (index,)
    if "torch._dynamo" in modules and forbids_caches():
        return calls.index(x, entries)
    tensor = x._tensor if x._is_ordinary else x._borrowed()
    try:
        own_index = _own_indexes[type(tensor)]
    except KeyError:
        own_index = _own_indexes.learn(tensor)
    if own_index is None or not (type(index) is int or _is_basic(entries)) or not tensor.ndim:
        return calls.index(x, entries)
    try:
        picked = own_index(tensor, index)
    except REFUSALS:
        picked = None

    if isinstance(picked, type(tensor)) and (picked.ndim or ... in entries):
        view = x._around(picked)
        x._link(view, ViewCall(x, "getitem", getitem, entries, None, picked.shape))
        return view
    if isinstance(picked, np.generic):
        return x._around(np.asarray(picked))
    if isinstance(picked, type(tensor)):
        return x._element(picked)
    return calls.index(x, entries)


def write(x: ArrayBase, index: Any, value: Any, /) -> None:
    """Serve as `Array.__setitem__`."""
    if isinstance(value, ArrayBase):
        value._note_operand(x)
        if type(index) is int and value._view is not None and not forbids_caches():
            source = shuffles.row_of(x, value)
            if source is not None and source != index:
                shuffles.copy_row(x, source, index, value, write_any)
                return
    write_any(x, index, value)


def write_any(x: ArrayBase, index: Any, value: Any) -> None:
    entries = index if type(index) is tuple else (index,)
    is_basic = type(index) is int or _is_basic(entries)
    if not is_basic:
        index = opened(index)
    buffer = x._writable() if is_basic or _takes_as_it_is(x, index) else None
    if buffer is not None and buffer.has_own_index:
        if is_basic and isinstance(value, ArrayBase) and _is_view_at(x, entries, value):
            return
        native = _as_native_value(x, buffer, value)
        if native is not None:
            try:
                x._tensor[index] = native
            except REFUSALS:
                pass
            else:
                x._note_write()
                return
    update(x, "set_at", index, assigned(value, x._borrowed(), is_wide=x._is_wide))


def _takes_as_it_is(x: ArrayBase, index: Any) -> bool:
    """Tell whether the framework can be left to write by an index that is not basic."""
    path = None if forbids_caches() else writable_path(x._tensor)
    if path is None or path.writing is None or not path.writing.takes_any_index:
        return False
    for entry in index if type(index) is tuple else (index,):
        is_own = type(entry) is type(x._tensor) or isinstance(entry, np.integer)
        if not (entry.dtype != np.uint64 if is_own else _is_basic((entry,))):
            return False
    return True


def _as_native_value(x: ArrayBase, buffer: Buffer, value: Any) -> Any:
    """Return a number or a tensor that needs no cast and no further check, or else None."""
    fit = buffer.fitters.get(type(value))
    if fit is not None:
        return None if x._is_wide else fit(value)
    tensor = value._borrowed() if isinstance(value, ArrayBase) else value
    writing = buffer.writing
    if not writing.is_plain(tensor) or tensor.dtype != x._tensor.dtype:
        return None
    if tensor.ndim and buffer.size_of(tensor) == 1:  # NumPy may refuse it for one element.
        tensor = tensor.reshape(()) if tensor.ndim == 1 else None
    elif writing.shares(tensor, x._root._tensor):
        tensor = xt.asarray(tensor, copy=True, like=tensor)
    return tensor


def _is_view_at(x: ArrayBase, entries: tuple[Any, ...], value: ArrayBase) -> bool:
    """Tell whether `value` is the view `x[entries]`, as it is at the end of `x[entries] += y`."""
    call = value._view
    if call is None or call.root is not x._root or call.parent is not x._view:
        return False
    return call.name == "getitem" and _is_basic(call.arguments) and call.arguments == entries


def update(x: ArrayBase, name: str, index: Any, value: Any) -> None:
    """Make an Array what `set_at` or `add_at` gives. The index and the value hold no Arrays."""
    is_large = known_size(x._dims()) > _SMALL
    buffer = x._writable() if is_large and not _is_whole_mask(x, index) else None
    if buffer is None or not x._overwrite(buffer, name, index, value):
        x._store(getattr(xt, name)(x._borrowed(), index, value))


def _is_whole_mask(x: ArrayBase, index: Any) -> bool:
    """Such a mask has to be read whole, so a copy of the Array is in proportion, and is quicker."""
    owner = owners.find_adapter(index)
    if owner is None or owner.dtype(index).kind != "bool":
        return False
    return owner.static_shape(index) == x._dims()
