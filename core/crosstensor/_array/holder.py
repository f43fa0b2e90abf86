"""The state of an Array: its tensor, and what NumPy would know of the array that it stands for.

That is the Array of which it is a view, its layout in memory, whether it is a scalar, and whether
its integers stand for wider ones. An ordinary Array has only a tensor, and takes all the rest from
the defaults of the class. Two flags sum them up, so that an operator asks one question.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from crosstensor._array import layouts
from crosstensor._array.layouts import PACKED, Layout, Strides
from crosstensor._array.views import KEEPING_ORDER, Doubt, View, known, overlapping
from crosstensor._base import dtypes
from crosstensor._base.compilers import disguises_arrays
from crosstensor._base.dtypes import INTEGRAL, DType
from crosstensor._base.typing import Dims, Tensor
from crosstensor._runtime.owners import adapter_of, find_adapter, not_a_tensor, unwrapped
from crosstensor._runtime.stamps import RUNNING, check_write
from crosstensor._runtime.wrappers import Maker, Wrapper


class Holder(Wrapper):
    # After a branch or a loop in its graph, torch.compile drops an assignment that replaces an
    # entry of an object's `__dict__`. It keeps one to a slot.
    __slots__ = ("_doubt", "_seen", "_tensor")

    _tensor: Tensor
    _view: View | None = None
    _seen: Tensor
    """What the root held when a view's own tensor was made."""
    _strides: Strides | None = PACKED
    """Those that NumPy would give a root, or None if they are not known."""
    _doubt: Doubt | None
    """What joins a root to others that may share its memory. A plain root has no such entry."""
    _is_result = True
    """Whether a function has made it. Without axes it then stands for one of NumPy's scalars."""
    _is_given = False
    """Whether the caller has wrapped its tensor, whose dtype then stands for no other."""
    _is_wide = False
    """Whether its integers of 32 bits stand for 64, which the backend lacks."""
    _is_in_c_order = True
    """Whether its axes are sure to lie in C order, with or without gaps."""

    _is_usual = True
    """It is in C order and not wide, so that what is computed from it is ordinary."""
    _is_plain = True
    """It is usual, and `_tensor` is always up to date."""

    _guards_outer_writes = True
    """Whether a write from inside a transform is checked, if the Array was made outside it."""
    _shim_meetings = 0
    """How often a root has met the Keras shim, which would have read `+=` otherwise."""
    _precedence = 0
    """Of two operands, the result has the class of the higher, or else of the first."""

    def __init__(self, tensor: Tensor, /) -> None:
        given = tensor
        tensor = unwrapped(given)
        adapter = find_adapter(tensor)
        if adapter is None:
            raise not_a_tensor(tensor)
        self._tensor = np.asarray(tensor) if isinstance(tensor, np.generic) else tensor
        if RUNNING:
            self._stamp = len(RUNNING)
        if not adapter.rank(tensor):
            self._is_result = False
        if not isinstance(given, Holder):
            self._is_given = True
            strides = layouts.host_strides(tensor)
            if strides != PACKED:
                self._set_strides(strides)
            return
        if not given._is_scalar():
            given._tie(self, "getitem", lambda x, whole: x, (...,))
        elif given._is_wide:
            self._widen()

    @classmethod
    def _around(cls, tensor: Tensor) -> Self:
        new = object.__new__(cls)
        new._tensor = tensor
        if RUNNING:
            new._stamp = len(RUNNING)
        return new

    @classmethod
    def _rewrapped(cls, result: Any) -> Any:
        if find_adapter(result) is not None:
            return cls._around(result)
        if not isinstance(result, (tuple, list)):
            return result
        parts = [cls._rewrapped(part) for part in result]
        return type(result)(*parts) if hasattr(result, "_fields") else type(result)(parts)

    def _maker(self) -> Maker:
        is_array_without_axes = not self._is_result or (self._view is not None and not self._dims())
        is_packed = self._is_packed()
        if is_packed and not is_array_without_axes and not self._is_wide:
            return type(self)
        return _Traits(type(self), is_packed, is_array_without_axes, self._is_wide)

    def _converted(self, tensor: Tensor, dtype: DType | None = None) -> Self:
        new = self._around(tensor)
        if not self._is_scalar():
            new._be_array()
        if not self._is_in_c_order:
            layout = self._layout()
            new._set_order(None if layout is None else layouts.kept_order(layout))
        if dtype is None and (self._is_wide or has_wide_dtype(self._tensor)):
            new._widen()
        return new

    def _made_beside(self, tensor: Tensor, source: object = None) -> Self:
        new = self._around(tensor)
        new._be_array()
        if source is not None and has_wide_dtype(source):
            new._widen()
        return new

    # Reading and writing.

    @property
    def _root(self) -> Holder:
        return self if self._view is None else self._view.root

    def _value(self) -> Tensor:
        if self._is_plain:
            return self._tensor
        view = self._view
        root = self if view is None else view.root
        if not root._is_plain and root._doubt is not None:
            root._doubt.check()
        if view is not None and root._tensor is not self._seen:
            self._tensor = view.read(root._tensor)
            self._seen = root._tensor
        return self._tensor

    def _store(self, new: Tensor) -> None:
        """Replace the tensor by one of its shape and dtype."""
        view = self._view
        root = self if view is None else view.root
        doubt = None if root._is_plain else root._doubt
        if doubt is not None:
            doubt.check()
        if RUNNING and root._guards_outer_writes:
            check_write(root, root._stamp)
        if view is not None:
            root._tensor = view.written(root._tensor, new)
            self._seen = root._tensor
        self._tensor = new
        if doubt is not None:
            doubt.is_written = True
            root._doubt = None

    def _meet(self, other: Holder) -> None:
        """Take note that an Array of another class is the other operand of an operator."""

    # What NumPy would know.

    def _dims(self) -> Dims | None:
        return adapter_of(self._tensor).static_shape(self._tensor)

    def _is_scalar(self) -> bool:
        is_own = self._is_result and self._view is None
        return is_own and adapter_of(self._tensor).rank(self._tensor) == 0

    def _be_array(self) -> None:
        """Stand for an array, and not for a scalar, even without axes."""
        if not self._dims():
            self._is_result = False

    def _widen(self) -> None:
        """Stand for integers of 64 bits, if these have 32 and the backend has no wider."""
        adapter = adapter_of(self._tensor)
        if adapter.exchange.is_host:
            return
        dtype = adapter.dtype(self._tensor)
        is_narrow = dtype.kind in INTEGRAL and dtype.bits == 32
        if is_narrow and not adapter.inventory.holds(dtypes.int64):
            self._is_wide = True
            self._is_usual = False
            self._cease_plain()

    def _layout(self) -> Layout | None:
        """Return where NumPy would have the elements, or None if that cannot be told."""
        view = self._view
        if view is not None and view.layout is not None:
            return view.layout
        root = self._root
        dims = known(root._dims())
        if dims is None or root._strides is None:
            return None
        layout = layouts.packed(dims) if root._strides == PACKED else Layout(dims, root._strides)
        return layout if view is None else view.laid_out(layout)

    def _is_packed(self) -> bool:
        """Tell whether it is sure to be C-contiguous, without a look at the lengths."""
        view = self._view
        if view is None:
            return self._strides == PACKED
        return view.root._strides == PACKED and view.is_packed()

    def _set_order(self, order: Sequence[int] | None) -> None:
        """Give a new root the order of its axes in memory, or None for an unknown one."""
        dims = self._dims()
        if dims is not None and (0 in dims or len(dims) - dims.count(1) < 2):
            return
        lengths = known(dims)
        if order is None or lengths is None:
            self._set_strides(None)
            return
        long_axes = [axis for axis in order if lengths[axis] != 1]
        if long_axes != sorted(long_axes):
            self._set_strides(layouts.strides_in(order, lengths))

    def _set_strides(self, strides: Strides | None) -> None:
        self._strides = strides
        self._is_in_c_order = False
        self._is_usual = False
        self._cease_plain()

    def _cease_plain(self) -> None:
        if self._is_plain:
            self._is_plain = False
            self._doubt = None

    # Sharing memory.

    def _tie(
        self,
        result: Holder,
        name: str,
        function: Callable[..., Any],
        arguments: Sequence[Any],
        part: int | None = None,
    ) -> None:
        """Make the result of a call a view of this Array."""
        earlier = self._view
        root = self if earlier is None else earlier.root
        result._view = View(root, earlier, name, function, arguments, part, result._dims())
        result._seen = root._tensor
        result._is_plain = False
        if not (self._is_in_c_order and name in KEEPING_ORDER):
            result._is_in_c_order = False
            result._is_usual = False
        if self._is_wide:
            result._widen()

    def _overlapping(self, views: Sequence[Holder]) -> list[bool]:
        return overlapping(known(self._dims()), [x._view for x in views])

    def _doubt_with(self, other: Holder) -> None:
        """Note that NumPy's arrays might share memory, so that a write to one spoils the other."""
        root = self._root
        root._cease_plain()
        other._cease_plain()
        if root._doubt is None:
            root._doubt = Doubt()
        other._doubt = root._doubt


class _Traits(NamedTuple):
    """What an Array that is not ordinary keeps when a transform gives it another tensor."""

    cls: type[Holder]
    is_packed: bool
    is_array_without_axes: bool
    is_wide: bool

    def _around(self, tensor: Tensor) -> Holder:
        new = self.cls._around(tensor)
        if not self.is_packed:
            new._set_strides(None)
        if self.is_array_without_axes:
            new._be_array()
        if self.is_wide:
            new._widen()
        return new


def has_wide_dtype(x: Any) -> bool:
    """Tell whether `x` is a tensor of 64-bit integers."""
    owner = find_adapter(x)
    if owner is None or disguises_arrays():
        return False
    dtype = owner.dtype(x)
    return dtype.kind in INTEGRAL and dtype.bits == 64
