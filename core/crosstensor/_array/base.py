"""What an Array holds, and how it is read and written.

An Array holds a tensor, and never changes one that anybody else has seen. A write puts a new tensor
in the place of the old, unless the Array has a buffer of its own, which `buffers` explains.

So a view need not share memory with its root, the Array that it was taken from. It holds a tensor
of its own, and a `ViewCall` that records the calls from the root to it. Take `row = a[0]; row += 1`
on a backend whose tensors cannot be written to:

1. `row` gets the tensor `getitem(a's tensor, 0)`, and a `ViewCall` of that call.
2. `+=` computes the new row and stores it. The `ViewCall` undoes its call, with `set_at`, and the
   result becomes the tensor of `a`, which is then in a new state.
3. Any other view of `a` finds, at its next read, that it was made in another state. It repeats its
   calls on the new tensor.

An Array also keeps what NumPy would know of the array that it stands for: its layout in memory,
which decides whether a reshape is a view; whether it is a scalar; and whether its integers stand
for wider ones. Most Arrays are ordinary. They set only `_tensor`, and take all the rest from the
defaults of the class.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from sys import modules
from typing import Any, NamedTuple, Self

import numpy as np

from crosstensor._array import layouts, view_layouts
from crosstensor._array.buffers import Buffer, LiveViews, writable_path
from crosstensor._array.layouts import PACKED, Layout, Strides, all_known
from crosstensor._array.overlaps import overlapping
from crosstensor._array.views import KEEPING_ORDER, LONGEST, ViewCall, frozen
from crosstensor._base import dtypes
from crosstensor._base.compilers import disguises_arrays, is_interpreted
from crosstensor._base.dtypes import INTEGRAL, DType
from crosstensor._base.errors import UnsupportedError
from crosstensor._base.typing import Dims, Tensor
from crosstensor._functions.overwriting import overwrite
from crosstensor._runtime.owners import adapter_of, find_adapter, known_owner, unwrapped
from crosstensor._runtime.stamps import RUNNING, check_write
from crosstensor._runtime.wrappers import Maker, Wrapper


class ArrayBase(Wrapper):
    """The state of an `Array`, without its operators and methods."""

    # After a branch or a loop in its graph, torch.compile drops an assignment that replaces an
    # entry of an object's `__dict__`. It keeps one to a slot, so all that a write changes is here.
    __slots__ = ("_buffer", "_maybe_shared", "_state", "_tensor")

    _tensor: Tensor
    _state: object
    """A root with views gets a new one at each write. A view has that in which it was last read."""

    # Of a view.
    _view: ViewCall | None = None

    # Of a root.
    _has_views = False
    _live_views: LiveViews | None = None
    """Its views, from its first write on. Those made before keep only its first tensor alive."""
    _buffer: Buffer | None
    """Whether it has its tensor to itself. An ordinary root leaves this slot unset."""
    _strides: Strides | None = PACKED
    """The strides that NumPy would give it, or None if they are not known."""
    _maybe_shared: MaybeShared | None
    """The group of roots that may share its memory. An ordinary root leaves this slot unset."""
    _wraps_callers_tensor = False
    """Whether the caller has wrapped the tensor, whose dtype then stands for no wider one."""
    _objection = ""
    """Why `xt.portable` should refuse a write, by the latest call of `_object_to_writes`."""
    _objection_count = 0

    # Of both.
    _may_be_scalar = True
    """Whether it stands for one of NumPy's scalars, if it has no axes and is no view."""
    _is_wide = False
    """Whether its integers of 32 bits stand for 64, which the backend lacks."""
    _is_in_c_order = True
    """Whether its axes are sure to lie in C order, with or without gaps."""

    # These two sum up the others, so that an operator reads one attribute of each operand.
    _gives_ordinary = True
    """It is in C order and not wide, so that what is computed from it is ordinary."""
    _is_ordinary = True
    """It gives ordinary results, and shares nothing, so that `_tensor` is always up to date."""

    # What a subclass may set.
    _guards_outer_writes = True
    """Whether a write from inside a transform is checked, if the Array was made outside it."""
    _holds_tensor = True
    """Whether `_tensor` is the Array's own attribute, for which a write may put in a buffer."""
    _precedence = 0
    """Of two operands, the result has the class of the higher, or else of the first."""

    def __init__(self, tensor: Tensor, /) -> None:
        given = tensor
        adapter = known_owner(id(type(tensor)))
        if adapter is None:
            tensor = unwrapped(given)
            adapter = adapter_of(tensor)
        self._tensor = np.asarray(tensor) if isinstance(tensor, np.generic) else tensor
        if RUNNING:
            self._stamp = len(RUNNING)
        if not adapter.rank(tensor):
            self._may_be_scalar = False

        if not isinstance(given, ArrayBase):
            self._wraps_callers_tensor = True
            strides = layouts.host_strides(tensor)
            if strides != PACKED:
                self._set_strides(strides)
        elif not given._is_scalar():  # Wrapping an Array gives a view of all of it, as `a[...]`.
            given._add_view(self, "getitem", lambda x, whole: x, (...,))
        elif given._is_wide:
            self._mark_as_wide()

    # Reading and writing.

    @property
    def _root(self) -> ArrayBase:
        return self if self._view is None else self._view.root

    def _value(self) -> Tensor:
        if self._is_ordinary:
            return self._tensor
        x = self._borrowed()
        root = self._root
        buffer = None if root._is_ordinary else root._buffer
        if buffer is None:
            return x
        if root is not self and not is_interpreted():
            if buffer.writing.is_plain(x) and not buffer.writing.shares(x, root._tensor):
                return x
            if 2 * buffer.size_of(x) <= buffer.size:  # The next write need not copy the whole.
                self._tensor = adapter_of(x).exchange.copy(x)
                return self._tensor
        root._buffer = None
        return x

    def _borrowed(self) -> Tensor:
        """Return the tensor, for a use that keeps none of its memory. See `_lent_for`."""
        if self._is_ordinary:
            return self._tensor
        view = self._view
        root = self if view is None else view.root
        if not root._is_ordinary and root._maybe_shared is not None:
            root._maybe_shared.refuse_if_written()
        if view is not None and self._state is not root._state:
            self._catch_up(root)
        return self._tensor

    def _lent_for(self, result: Any) -> None:
        """Give up the buffer, if the call that has borrowed the tensor may have kept it."""
        root = self if self._view is None else self._view.root
        buffer = None if root._is_ordinary else root._buffer
        if buffer is not None and not buffer.writing.is_plain(result):
            root._buffer = None

    def _lies_in_buffer(self, x: Tensor) -> bool:
        root = self._root
        buffer = None if root._is_ordinary else root._buffer
        if buffer is None or not buffer.writing.is_plain(x):
            return False
        return buffer.writing.shares(x, root._tensor)

    def _catch_up(self, root: ArrayBase) -> None:
        """Make a view's tensor anew, unless it lies in the buffer and so has seen every write."""
        if not self._lies_in_buffer(self._tensor):
            self._tensor = self._short_view().read(root._tensor)
            if root._live_views is not None and not is_interpreted():
                root._live_views.add(self)
        self._state = root._state

    def _short_view(self) -> ViewCall:
        """Return a view's calls. In a loop such as `v = v[1:]`, they must not grow without end."""
        view = self._view
        assert view is not None
        root = view.root
        has_buffer = not root._is_ordinary and root._buffer is not None
        if view.count <= LONGEST or has_buffer or is_interpreted():
            return view
        dims = all_known(root._dims())
        if dims is not None:
            self._layout()  # These two are kept in the call, and could not be told afterwards.
            self._is_packed()
            view = self._view = view.in_one_call(dims)
        return view

    def _store(self, new: Tensor) -> None:
        """Take the values of a tensor of the same shape and dtype. A view passes them on."""
        root = self._root
        group = None if root._is_ordinary else root._maybe_shared
        if group is not None:
            group.refuse_if_written()
        if RUNNING and root._guards_outer_writes:
            check_write(root, root._stamp)

        if self._view is None:
            self._replace(new)
        else:
            self._store_through_view(new)

        if group is not None:  # This root's values are known, and those of the others are not.
            group.is_written = True
            root._maybe_shared = None

    def _store_through_view(self, new: Tensor) -> None:
        root = self._root
        is_plain = not is_interpreted() and writable_path(new) is not None
        buffer = self._writable() if is_plain else None
        if buffer is not None and self._overwrite(buffer, "set_at", ..., new):
            return
        first, part = self._short_view().written_back(root._tensor, new)
        buffer = root._writable() if is_plain and first.name == "getitem" else None
        if buffer is None or not root._overwrite(buffer, "set_at", first.arguments, part):
            root._replace(first.undo(root._tensor, part))
        self._tensor = new
        self._state = root._state

    def _replace(self, new: Tensor) -> None:
        """Give a root another tensor."""
        if not self._is_ordinary:
            self._buffer = None
        if is_interpreted():  # That compiler tells tensors apart, and no other objects.
            self._state = new
        elif self._live_views is None:
            self._live_views = LiveViews()
            self._state = object()
        else:
            self._live_views.part_from(self._tensor)
            self._state = object()
        self._tensor = new

    # Writing in place.

    def _writable(self) -> Buffer | None:
        """Prepare for a write into `_tensor`, and return the buffer in which that then lies.

        Return None if the write has to go through `_store`.
        """
        view = self._view
        root = self if view is None else view.root
        if "torch._dynamo" in modules and is_interpreted():
            return None
        if (RUNNING and root._stamp < len(RUNNING)) or not (view is None or view.is_writable):
            return None
        if root._is_ordinary:
            buffer = root._copy_into_buffer()
        elif root._maybe_shared is not None:
            return None
        else:
            buffer = root._buffer or root._copy_into_buffer()
        if buffer is None or not buffer.writing.is_plain(root._tensor):
            return None
        if view is None or self._lies_in_buffer(self._tensor):
            return buffer
        self._catch_up(root)
        return buffer if self._lies_in_buffer(self._tensor) else None

    def _copy_into_buffer(self) -> Buffer | None:
        x = self._tensor
        if not self._holds_tensor or writable_path(x) is None:
            return None
        self._replace(adapter_of(x).exchange.copy(x))
        return self._take_as_buffer()

    def _take_as_buffer(self) -> Buffer | None:
        """Let a root write into its tensor, which is new and has been shown to nobody."""
        path = writable_path(self._tensor)
        if path is None:
            return None
        self._cease_to_be_ordinary()
        self._buffer = Buffer(self._tensor, path)
        return self._buffer

    def _overwrite(self, buffer: Buffer, name: str, index: Any, value: Any) -> bool:
        """After `_writable`, do `set_at` or `add_at` in place. Return False if that cannot be."""
        is_done = overwrite(name, buffer.writing, self._tensor, index, value)
        if is_done:
            self._note_write()
        return is_done

    def _note_write(self) -> None:
        """Start a new state, after a write into `_tensor`."""
        self._state = object()
        if self._view is not None:
            self._view.root._state = self._state

    # Sharing memory.

    def _add_view(
        self,
        result: ArrayBase,
        name: str,
        function: Callable[..., Any],
        arguments: Sequence[Any],
        part: int | None = None,
    ) -> None:
        """Make a new Array a view of this one. It holds `function(this tensor, *arguments)`."""
        self._link(result, ViewCall(self, name, function, frozen(arguments), part, result._dims()))

    def _link(self, result: ArrayBase, view: ViewCall) -> None:
        root = view.root
        if not root._has_views:
            root._has_views = True
            root._state = None
        result._view = view
        result._state = root._state
        result._is_ordinary = False
        if root._live_views is not None and not is_interpreted():
            root._live_views.add(result)
        if not (self._is_in_c_order and view.name in KEEPING_ORDER):
            result._is_in_c_order = False
            result._gives_ordinary = False
        if self._is_wide:
            result._mark_as_wide()

    def _element(self, picked: Tensor) -> Self:
        """Wrap one element, which must neither follow a write nor keep an old tensor alive."""
        if self._root._live_views is not None:
            picked = adapter_of(picked).exchange.copy(picked)
        return self._around(picked)

    def _may_share_with(self, new: ArrayBase) -> None:
        """Note that NumPy may have made a new Array a view of this one, or else a copy."""
        root = self._root
        root._cease_to_be_ordinary()
        new._cease_to_be_ordinary()
        if root._maybe_shared is None:
            root._maybe_shared = MaybeShared()
        new._maybe_shared = root._maybe_shared

    def _overlapping(self, views: Sequence[ArrayBase]) -> list[bool]:
        return overlapping(all_known(self._dims()), [x._view for x in views])

    def _cease_to_be_ordinary(self) -> None:
        if self._is_ordinary:
            self._is_ordinary = False
            self._maybe_shared = None
            self._buffer = None

    # Scalars and wide integers.

    def _dims(self) -> Dims | None:
        return adapter_of(self._tensor).static_shape(self._tensor)

    def _is_scalar(self) -> bool:
        if not self._may_be_scalar or self._view is not None:
            return False
        return adapter_of(self._tensor).rank(self._tensor) == 0

    def _mark_as_array(self) -> None:
        """Stand for an array, and not for a scalar, even without axes."""
        if not self._dims():
            self._may_be_scalar = False

    def _mark_as_wide(self) -> None:
        """Stand for integers of 64 bits, if these have 32 and the backend has no wider."""
        adapter = adapter_of(self._tensor)
        if adapter.exchange.is_host:
            return
        dtype = adapter.dtype(self._tensor)
        is_narrow = dtype.kind in INTEGRAL and dtype.bits == 32
        if is_narrow and not adapter.inventory.holds(dtypes.int64):
            self._is_wide = True
            self._gives_ordinary = False
            self._cease_to_be_ordinary()

    # The layout in memory.

    def _layout(self) -> Layout | None:
        """Return where NumPy would have the elements, or None if that cannot be told."""
        view = self._view
        if view is not None and view.layout is not None:
            return view.layout
        root = self._root
        dims = all_known(root._dims())
        if dims is None or root._strides is None:
            return None
        of_root = layouts.packed(dims) if root._strides == PACKED else Layout(dims, root._strides)
        return of_root if view is None else view_layouts.layout_of(view, of_root)

    def _is_packed(self) -> bool:
        """Tell whether it is sure to be C-contiguous, without a look at the lengths."""
        view = self._view
        if view is None:
            return self._strides == PACKED
        return view.root._strides == PACKED and view_layouts.stays_packed(view)

    def _set_order(self, order: Sequence[int] | None) -> None:
        """Give a new root the order of its axes in memory, or None for an unknown one."""
        dims = self._dims()
        if dims is not None and (0 in dims or len(dims) - dims.count(1) < 2):
            return  # Every order is the same for no elements, or for one line of them.
        lengths = all_known(dims)
        if order is None or lengths is None:
            self._set_strides(None)
            return
        long_axes = [axis for axis in order if lengths[axis] != 1]
        if long_axes != sorted(long_axes):
            self._set_strides(layouts.strides_in(order, lengths))

    def _set_strides(self, strides: Strides | None) -> None:
        self._strides = strides
        self._is_in_c_order = False
        self._gives_ordinary = False
        self._cease_to_be_ordinary()

    # Hooks for a shim whose class gives operators other meanings than NumPy's.

    def _note_operand(self, other: ArrayBase) -> None:
        """Called when an Array of another class is the other operand of an operator."""

    def _object_to_writes(self, reason: str) -> None:
        """Have the running portable functions raise, if this is an argument that they write to.

        `reason` completes the error's sentence, which begins "f wrote to an argument, x, ".
        """
        root = self._root
        root._objection = reason
        root._objection_count += 1

    # Making new Arrays, as `Wrapper` asks.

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

    def _converted(self, tensor: Tensor, dtype: DType | None = None) -> Self:
        new = self._around(tensor)
        if not new._dims() and not self._is_scalar():
            new._may_be_scalar = False
        if not self._is_in_c_order:
            layout = self._layout()
            new._set_order(None if layout is None else layouts.kept_order(layout))
        if dtype is None and (self._is_wide or has_64_bit_ints(self._tensor)):
            new._mark_as_wide()
        return new

    def _made_beside(self, tensor: Tensor, source: object = None) -> Self:
        new = self._around(tensor)
        new._mark_as_array()
        if source is not None and has_64_bit_ints(source):
            new._mark_as_wide()
        return new

    def _maker(self) -> Maker:
        is_view_without_axes = self._view is not None and not self._dims()
        is_array_without_axes = is_view_without_axes or not self._may_be_scalar
        is_packed = self._is_packed()
        if is_packed and not is_array_without_axes and not self._is_wide:
            return type(self)
        return _ArrayMaker(type(self), is_packed, is_array_without_axes, self._is_wide)


class _ArrayMaker(NamedTuple):
    """Wraps a transform's tensor so that it acts as the Array whose place it takes."""

    cls: type[ArrayBase]
    is_packed: bool
    is_array_without_axes: bool
    is_wide: bool

    def _around(self, tensor: Tensor) -> ArrayBase:
        new = self.cls._around(tensor)
        if not self.is_packed:
            new._set_strides(None)
        if self.is_array_without_axes:
            new._mark_as_array()
        if self.is_wide:
            new._mark_as_wide()
        return new


class MaybeShared:
    """A group of roots of which it cannot be told whether NumPy would let them share memory.

    An example is an Array of unknown layout and its reshape. A view and a copy act alike until one
    of the group is written to. That one then leaves the group, and any use of the others raises.
    """

    __slots__ = ("is_written",)  # As in `ArrayBase`, for torch.compile.

    def __init__(self) -> None:
        self.is_written = False

    def refuse_if_written(self) -> None:
        if self.is_written:
            raise UnsupportedError(
                "this Array cannot be used after a write to another that may share its memory, "
                "as it is not known here whether NumPy would have made a view or a copy; take a "
                ".copy() after the reshape or the cast to part them, or before it to join them"
            )


def has_64_bit_ints(x: Any) -> bool:
    """Tell whether `x` is a tensor of 64-bit integers."""
    owner = find_adapter(x)
    if owner is None or disguises_arrays():
        return False
    dtype = owner.dtype(x)
    return dtype.kind in INTEGRAL and dtype.bits == 64
