"""The array class: NumPy's operators, indexing and methods, each a call of an `xt` function.

Such a function takes Arrays as they are, and `calls` makes its result a view where NumPy's is one.
`base` explains how a write reaches the views.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Collection, Iterator
from typing import Any, ClassVar, Self

import numpy as np

from crosstensor import _functions as xt
from crosstensor._array import (
    calls,
    dlpack,
    indexing,
    layouts,
    orders,
    plans,
    results,
    rounding,
    shuffles,
    values,
    wide,
)
from crosstensor._array.base import ArrayBase
from crosstensor._array.ddof import with_ddof
from crosstensor._array.operands import Axes, assigned, cycled, from_lists, nearest
from crosstensor._array.operators import all_three, binary, unary
from crosstensor._base.compilers import exempt_from_rewriting, forbids_caches
from crosstensor._base.dtypes import INEXACT, INTEGRAL, DType, int64
from crosstensor._base.errors import UnsupportedError
from crosstensor._base.typing import DeviceLike, DTypeLike, HostArray, Tensor
from crosstensor._calls.options import choice
from crosstensor._functions.constants import shape as shape_of
from crosstensor._functions.narrowed import exactly
from crosstensor._runtime.owners import adapter_of, find_adapter
from crosstensor._runtime.stamps import RUNNING
from crosstensor._runtime.wrappers import opened
from crosstensor._transfer.dense import move_within
from crosstensor._transfer.targets import read_dtype
from crosstensor._transfer.to import to


class Array(ArrayBase):
    """A tensor of any backend, with the operators, the indexing and the methods of NumPy's array.

    `xt`'s functions and NumPy's own take it, and run on its backend. A write changes no tensor
    that it was given or has handed out. `xt.unwrap` gives the tensor back.

    >>> a = xt.Array(np.arange(4))
    >>> a[::-1] * 0.5 + (a > 1)
    Array([1.5, 1. , 1.5, 1. ], backend='numpy', dtype=float64, device='cpu')
    """

    __module__ = "crosstensor"

    _call = calls.call
    _shortened = classmethod(plans.shortened)  # type: ignore[assignment]
    _last_row_copy: shuffles.RowCopy | None = None
    _protocols: ClassVar[Any] = None
    """The package that serves NumPy's protocols, once imported, as `import` takes a microsecond."""

    # What it is.

    @property
    def dtype(self) -> np.dtype[Any]:
        """The dtype, as NumPy's. It equals `xt`'s of the same name."""
        dtype = adapter_of(self._tensor).dtype(self._tensor).dtype
        return wide.marked(dtype) if self._is_wide else dtype

    @property
    def _own_dtype(self) -> DType:
        return adapter_of(self._tensor).dtype(self._tensor)

    @property
    def device(self) -> str:
        """The name of the device, such as "cpu" or "gpu:0"."""
        return adapter_of(self._tensor).device(self._tensor)

    @property
    def shape(self) -> tuple[Any, ...]:
        """The length of each axis. One that is not known until run time is a scalar."""
        adapter = adapter_of(self._tensor)
        dims = adapter.static_shape(self._tensor)
        if dims is not None and None not in dims:
            return dims
        dims = adapter.tracing.shape(self._tensor)
        return tuple([n if type(n) is int else self._rewrapped(n) for n in dims])

    @property
    def ndim(self) -> int:
        rank = adapter_of(self._tensor).rank(self._tensor)
        return len(self.shape) if rank is None else rank

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def itemsize(self) -> int:
        return self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        return self.size * self.itemsize

    def __len__(self) -> int:
        shape = self.shape
        if not shape:
            raise TypeError("an Array without axes has no length")
        return int(shape[0])

    def __repr__(self) -> str:
        return values.shown(type(self).__name__, self._borrowed())

    # Operators.

    __add__, __radd__, __iadd__ = all_three(xt.add)
    __sub__, __rsub__, __isub__ = all_three(xt.subtract)
    __mul__, __rmul__, __imul__ = all_three(xt.multiply)
    __truediv__, __rtruediv__, __itruediv__ = all_three(xt.divide)
    __floordiv__, __rfloordiv__, __ifloordiv__ = all_three(xt.floor_divide)
    __mod__, __rmod__, __imod__ = all_three(xt.remainder)
    __pow__, __rpow__, __ipow__ = all_three(xt.pow)
    __matmul__, __rmatmul__, __imatmul__ = all_three(xt.matmul)
    __and__, __rand__, __iand__ = all_three(xt.bitwise_and)
    __or__, __ror__, __ior__ = all_three(xt.bitwise_or)
    __xor__, __rxor__, __ixor__ = all_three(xt.bitwise_xor)
    __lshift__, __rlshift__, __ilshift__ = all_three(xt.bitwise_left_shift)
    __rshift__, __rrshift__, __irshift__ = all_three(xt.bitwise_right_shift)
    __lt__ = binary(xt.less)
    __le__ = binary(xt.less_equal)
    __gt__ = binary(xt.greater)
    __ge__ = binary(xt.greater_equal)
    __eq__, __ne__ = binary(xt.equal), binary(xt.not_equal)  # type: ignore[assignment]
    __neg__ = unary(xt.negative)
    __pos__ = unary(xt.positive)
    __abs__ = unary(xt.abs)
    __invert__ = unary(xt.bitwise_invert)

    def __divmod__(self, other: Any) -> tuple[Array, Array]:
        return self // other, self % other

    def __rdivmod__(self, other: Any) -> tuple[Array, Array]:
        return other // self, other % self

    def __contains__(self, value: Any) -> bool:
        return bool((self == value).any())

    # Indexing.

    __getitem__ = indexing.read
    __setitem__ = indexing.write

    def __iter__(self) -> Iterator[Self]:
        return (self[i] for i in range(len(self)))

    def fill(self, value: Any) -> None:
        self[...] = value

    # Reading the values.

    def __bool__(self) -> bool:
        return values.number(self._borrowed(), bool)

    def __int__(self) -> int:
        return values.number(self._borrowed(), int)

    def __float__(self) -> float:
        return values.number(self._borrowed(), float)

    def __complex__(self) -> complex:
        return values.number(self._borrowed(), complex)

    def __index__(self) -> int:
        if self.shape or self._own_dtype.kind not in INTEGRAL:
            raise TypeError("only an integer Array without axes can stand for an int")
        return self.item()

    def __round__(self, ndigits: int | None = None) -> Any:
        return int(self.round()) if ndigits is None else self.round(ndigits)

    def __hash__(self) -> int:
        if not self._is_scalar():
            raise TypeError("an Array is not hashable, unless it stands for a scalar")
        return hash(self.item())

    def __format__(self, specification: str) -> str:
        if not specification:
            return str(self)
        return format(values.peek(self._borrowed()).item(), specification)

    def __str__(self) -> str:
        known = None if self.shape else values.known(self._borrowed())
        return repr(self) if known is None else str(known)

    def item(self, *index: Any) -> Any:
        """Return the only element, or the one at an index, as a Python number."""
        return values.read(self._borrowed()).item(*index)

    def tolist(self) -> Any:
        """Return the values as nested lists of Python numbers."""
        return values.read(self._borrowed()).tolist()

    def tobytes(self) -> bytes:
        return values.read(self._borrowed()).tobytes()

    # Copies.

    def copy(self, order: str | None = None) -> Self:
        """Return an Array that shares nothing with this one. No `order` changes a value."""
        new = self._converted(self._copied())
        if order is None and self._is_in_c_order:
            return new
        order = orders.read_order(order, "C")
        keeps_order = order == "K" or (order == "C" and self._is_in_c_order)
        if keeps_order or self._is_scalar():
            return new
        return results.as_new(new, order, [self])

    def _copied(self) -> Tensor:
        x = self._borrowed()
        return move_within(adapter_of(x), x, None, None, copy=True)

    def __copy__(self) -> Self:
        return self.copy("K")

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self.copy("K")

    def __getstate__(self) -> dict[str, Any]:
        x = self._value()
        adapter = adapter_of(x)
        return {
            "values": values.pickled(x),
            "backend": adapter.name,
            "device": adapter.device(x),
            "order": orders.own_order(self),
            "is_wide": self._is_wide,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._tensor = to(state["values"], state["backend"], state["device"])
        self._stamp = len(RUNNING)
        self._mark_as_array()
        if state["order"] == "F":
            self._set_order(range(self.ndim)[::-1])
        elif state["order"] is None:
            self._set_order(None)
        if state["is_wide"]:
            self._mark_as_wide()

    def astype(self, dtype: DTypeLike, order: str | None = None, *, copy: bool = True) -> Self:
        cast = self._cast(dtype, copy)
        if order is None:
            return cast
        return results.cast_in_order(self, cast, orders.read_order(order, "K"))

    def _cast(self, dtype: DTypeLike, copy: bool) -> Self:
        held = nearest(adapter_of(self._tensor), dtype)
        if self._lacks_integers(dtype):
            if self._is_wide and held is self._own_dtype and not copy:
                return self
            narrow = exactly(xt.astype, self._value(), held)
            return results.as_wide(self._converted(narrow, held))

        cast = xt.astype(self, held, copy=copy)
        if cast is not self or held is read_dtype(dtype) or self._is_scalar():
            return cast
        # These floats stand in for the doubles that were asked for, to which NumPy would copy.
        new = self.copy("K")
        if not self._root._wraps_callers_tensor:  # In NumPy they may have been doubles already.
            self._may_share_with(new)
        return new

    def to_device(self, device: DeviceLike, /, *, stream: None = None) -> Self:
        if stream is not None:
            raise ValueError("to_device takes no stream; it follows the framework's current one")
        return to(self, device=device)

    # Shapes.

    @property
    def T(self) -> Self:  # noqa: N802
        return xt.swapaxes(self, 0, 1) if self.ndim == 2 else self.transpose()

    @property
    def mT(self) -> Self:  # noqa: N802
        return xt.matrix_transpose(self)

    @property
    def flat(self) -> Array:
        """The elements in one line. Unlike NumPy's, this is an Array, and no iterator."""
        return Flat.of(self)

    @flat.setter
    def flat(self, value: Any) -> None:
        self.flat[:] = value

    def reshape(self, *shape: Any, order: str | None = None, copy: bool | None = None) -> Self:
        dims = _as_one_argument(shape)
        if order is None:
            return xt.reshape(self, dims, copy=copy)
        if orders.read_order(order, "C") == "K" and self.ndim > 1:
            raise ValueError("reshape does not take order='K', as in NumPy; give 'C' or 'F'")
        if orders.reads_by_columns(self, order):
            reversed_dims = dims if type(dims) is int else dims[::-1]
            return xt.reshape(self.T, reversed_dims, copy=copy).T
        return xt.reshape(self, dims, copy=copy)

    def ravel(self, order: str | None = None) -> Self:
        source = self if order is None else self._read_in(order)
        if source._is_packed() and source._dims():
            return xt.reshape(source, -1)
        return source._call("ravel", xt.reshape, (source, (-1,)))

    def flatten(self, order: str | None = None) -> Self:
        source = self if order is None else self._read_in(order)
        line = source._around(xt.reshape(source._copied(), (-1,)))
        return results.as_wide(line) if self._is_wide else line

    def _read_in(self, order: str) -> Self:
        """Return the view that has in C order the elements that this Array has in `order`."""
        follows_memory = orders.read_order(order, "C") == "K"
        if not follows_memory or self._is_in_c_order or self.ndim < 2:
            return self.T if orders.reads_by_columns(self, order) else self
        layout = self._layout()
        if layout is None:
            raise orders.unknown_layout(order)
        return self.transpose(layouts.walking_order(layout))

    def transpose(self, *axes: Any) -> Self:
        order = _as_one_argument(axes) if axes else None
        if order is None:
            order = tuple(range(self.ndim))[::-1]
        return xt.permute_dims(self, order)

    def swapaxes(self, axis1: int, axis2: int) -> Self:
        return xt.swapaxes(self, axis1, axis2)

    def squeeze(self, axis: Axes = None) -> Self:
        if axis is None:
            axis = [i for i, length in enumerate(self.shape) if length == 1]
        return xt.squeeze(self, axis)

    def repeat(self, repeats: Any, axis: int | None = None) -> Self:
        return xt.repeat(self if self.shape else self.ravel(), repeats, axis=axis)

    def take(self, indices: Any, axis: int | None = None) -> Self:
        source = self.ravel() if axis is None else self
        return xt.take(source, indices, axis=axis)

    def diagonal(self, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Self:
        is_matrix = type(axis1) is type(axis2) is int and (axis1, axis2, self.ndim) == (0, 1, 2)
        source = self if is_matrix else xt.moveaxis(self, (axis1, axis2), (-2, -1))
        return xt.diagonal(source, offset=offset)

    # Reductions.

    def sum(self, axis: Axes = None, dtype: DTypeLike = None, *, keepdims: bool = False) -> Self:
        if dtype is None:
            return xt.sum(self, axis=axis, keepdims=keepdims)
        return self._total(xt.sum, dtype, axis=axis, keepdims=keepdims)

    def prod(self, axis: Axes = None, dtype: DTypeLike = None, *, keepdims: bool = False) -> Self:
        if dtype is None:
            return xt.prod(self, axis=axis, keepdims=keepdims)
        return self._total(xt.prod, dtype, axis=axis, keepdims=keepdims)

    def mean(self, axis: Axes = None, dtype: DTypeLike = None, *, keepdims: bool = False) -> Self:
        return xt.mean(self._for_mean(dtype), axis=axis, keepdims=keepdims)

    def var(
        self, axis: Axes = None, dtype: DTypeLike = None, *, ddof: float = 0, keepdims: bool = False
    ) -> Self:
        x = self._for_mean(dtype)
        return with_ddof(lambda n: xt.var(x, axis=axis, correction=n, keepdims=keepdims), ddof)

    def std(
        self, axis: Axes = None, dtype: DTypeLike = None, *, ddof: float = 0, keepdims: bool = False
    ) -> Self:
        x = self._for_mean(dtype)
        return with_ddof(lambda n: xt.std(x, axis=axis, correction=n, keepdims=keepdims), ddof)

    def max(self, axis: Axes = None, *, keepdims: bool = False) -> Self:
        return xt.max(self, axis=axis, keepdims=keepdims)

    def min(self, axis: Axes = None, *, keepdims: bool = False) -> Self:
        return xt.min(self, axis=axis, keepdims=keepdims)

    def argmax(self, axis: int | None = None, *, keepdims: bool = False) -> Self:
        return xt.argmax(self, axis=axis, keepdims=keepdims)

    def argmin(self, axis: int | None = None, *, keepdims: bool = False) -> Self:
        return xt.argmin(self, axis=axis, keepdims=keepdims)

    def any(self, axis: Axes = None, *, keepdims: bool = False) -> Self:
        return xt.any(self, axis=axis, keepdims=keepdims)

    def all(self, axis: Axes = None, *, keepdims: bool = False) -> Self:
        return xt.all(self, axis=axis, keepdims=keepdims)

    def cumsum(self, axis: int | None = None, dtype: DTypeLike = None) -> Self:
        source = self.ravel() if axis is None else self
        return source._total(xt.cumulative_sum, dtype, axis=axis)

    def cumprod(self, axis: int | None = None, dtype: DTypeLike = None) -> Self:
        source = self.ravel() if axis is None else self
        return source._total(xt.cumulative_prod, dtype, axis=axis)

    def trace(self, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Self:
        return self.diagonal(offset, axis1, axis2).sum(-1)

    # Elements.

    @property
    def real(self) -> Self:
        return xt.real(self)

    @property
    def imag(self) -> Self:
        part = xt.imag(self)
        if self._own_dtype.kind == "complex" or self._is_scalar():
            return part
        return results.read_only(results.as_new(part, "A", [self]))  # NumPy makes new zeros.

    def conj(self) -> Self:
        return xt.conj(self) if self._own_dtype.kind == "complex" else self

    conjugate = conj

    def clip(self, min: Any = None, max: Any = None) -> Self:
        return xt.clip(self, _as_operand(min), _as_operand(max))

    def round(self, decimals: int = 0) -> Self:
        decimals = operator.index(decimals)
        is_integral = self._own_dtype.kind in INTEGRAL
        if decimals == 0 or (is_integral and decimals > 0):
            return xt.round(self)
        if is_integral:
            result = rounding.rounded_integers(self, decimals)
        elif self._own_dtype.kind in INEXACT:
            result = rounding.rounded_floats(self, decimals)
        else:
            raise TypeError(f"an Array of {self.dtype} has no decimals; cast it with astype")
        return results.as_scalar(results.as_new(result, "A", [self]))

    def dot(self, other: Any) -> Self:
        return xt.dot(self, _as_operand(other))

    # Order.

    def sort(self, axis: int = -1, kind: str | None = None, *, stable: bool | None = None) -> None:
        """Sort in place. Every sort is stable, whatever `kind` says."""
        _check_kind(kind)
        self._store(xt.sort(self._value(), axis=axis))

    def argsort(
        self, axis: int | None = -1, kind: str | None = None, *, stable: bool | None = None
    ) -> Self:
        _check_kind(kind)
        return xt.argsort(self.ravel()) if axis is None else xt.argsort(self, axis=axis)

    def argpartition(self, kth: Any, axis: int | None = -1) -> Self:
        """Sort, which is a partition at every place."""
        order = self.argsort(axis)
        length = order.shape[-1 if axis is None else axis]
        places = kth if np.ndim(kth) else [kth]
        for given in places:
            place = operator.index(given)
            if type(length) is int and not -length <= place < length:
                raise ValueError(f"kth is {place}, among {length} elements; give a place of one")
        return order

    def searchsorted(self, v: Any, side: Any = "left", sorter: Any = None) -> Self:
        return xt.searchsorted(self, _as_operand(v), side=side, sorter=sorter)

    def nonzero(self) -> tuple[Self, ...]:
        return xt.nonzero(self)

    # Reading `dtype=`.

    def _dtype(self, dtype: DTypeLike) -> DTypeLike:
        """Return the dtype that serves on this backend for one that is asked for."""
        return None if dtype is None else nearest(adapter_of(self._tensor), dtype)

    def _for_mean(self, dtype: DTypeLike) -> Self:
        """Cast the Array to the dtype in which a mean or a deviation is asked for."""
        if dtype is None:
            return self
        if not xt.isdtype(self._dtype(dtype), ("real floating", "complex floating")):
            raise UnsupportedError(
                f"a mean or a deviation cannot be taken in {self._dtype(dtype)}; "
                "leave dtype out, and cast the result"
            )
        default = adapter_of(self._tensor).inventory.default_float()
        if self._own_dtype.kind in INTEGRAL and self._dtype(dtype) is default:
            return self  # The result has that dtype anyway, and a cast would round the integers.
        return self.astype(dtype, copy=False)

    def _lacks_integers(self, dtype: DTypeLike) -> bool:
        """Tell whether a dtype names 64-bit integers, and the backend has none."""
        return not adapter_of(self._tensor).inventory.holds(int64) and wide.names_wide_dtype(dtype)

    def _total(self, function: Callable[..., Self], dtype: DTypeLike, **options: Any) -> Self:
        """Call a sum or a product, cumulative or not, in a dtype."""
        if dtype is None:
            return function(self, **options)
        if self._lacks_integers(dtype):  # A total checks for overflow, unless it is told its dtype.
            return function(self.astype(dtype, copy=False), **options)
        return function(self, dtype=self._dtype(dtype), **options)

    # Protocols. What serves the first three is large, and is imported on first use.

    def __array_namespace__(self, /, *, api_version: str | None = None) -> Any:
        from crosstensor._array.namespace import namespace_for_arrays

        return namespace_for_arrays(Array, adapter_of(self._tensor), api_version)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        protocols = Array._protocols or _imported_protocols()
        return protocols.run_ufunc(ufunc, method, inputs, options)

    def __array_function__(
        self,
        function: Callable[..., Any],
        types: Collection[type],
        args: tuple[Any, ...],
        options: dict[str, Any],
    ) -> Any:
        protocols = Array._protocols or _imported_protocols()
        return protocols.run_function(self, function, types, args, options)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> HostArray:
        return values.as_array(self._value(), dtype, copy, is_in_c_order=self._is_in_c_order)

    def __dlpack__(
        self,
        /,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        options = {
            "stream": stream,
            "max_version": max_version,
            "dl_device": dl_device,
            "copy": copy,
        }
        given = {name: value for name, value in options.items() if value is not None}
        return dlpack.exported(self._value(), given)

    def __dlpack_device__(self) -> tuple[int, int]:
        return dlpack.device(self._tensor)


class Flat(Array):
    """The elements of an Array in one line. As with NumPy's `flatiter`, an index gives a copy."""

    @classmethod
    def of(cls, x: Array) -> Flat:
        line = object.__new__(cls)
        line._tensor = xt.reshape(x._borrowed(), (-1,))
        x._add_view(line, "flat", xt.reshape, ((-1,),))
        line._gives_ordinary = False  # So an operator asks `_around` for the class of its result.
        return line

    @classmethod
    def _around(cls, tensor: Tensor) -> Any:
        return Array._around(tensor)

    def __getitem__(self, index: Any, /) -> Any:
        picked = super().__getitem__(index)
        return picked if picked._view is None else results.as_new(picked)

    def __setitem__(self, index: Any, value: Any, /) -> None:
        """Write values in their flat order, and start again with the first if there are too few."""
        x = self._borrowed()
        value = assigned(value, x, is_wide=self._is_wide)
        index = opened(index)
        if find_adapter(value) is not None and adapter_of(value).rank(value):
            value = cycled(value, shape_of(xt.getitem(x, index)))
        indexing.update(self, "set_at", index, value)

    def __reduce__(self) -> str | tuple[Any, ...]:
        return self.copy().__reduce__()


exempt_from_rewriting([*vars(Array).values(), *vars(Flat).values()])


def _imported_protocols() -> Any:
    from crosstensor._array import numpy as protocols

    if not forbids_caches():
        Array._protocols = protocols
    return protocols


def _check_kind(kind: str | None) -> None:
    if kind is not None:
        choice("kind", kind, ("quicksort", "mergesort", "heapsort", "stable"))


def _as_one_argument(given: tuple[Any, ...]) -> Any:
    """Read `f(2, 3)` as `f((2, 3))`."""
    return given[0] if len(given) == 1 and type(given[0]) is not int else given


def _as_operand(x: Any) -> Any:
    """Turn a list into a tensor, as `xt`'s functions take none."""
    return from_lists(x) if isinstance(x, (list, tuple, range)) else x


def _unpickled(cls: type[Array], data: Tensor, backend: str, device: str) -> Array:
    """Rebuild an Array that version 0.1 has pickled, whose files name this function."""
    return results.as_new(cls._around(to(data, backend, device)))
