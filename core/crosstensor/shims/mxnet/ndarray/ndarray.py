"""MXNet's array class. Its methods are the functions of `mxnet_nd`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn

import crosstensor as xt
from crosstensor._base.compilers import exempt_from_rewriting
from crosstensor._base.typing import DTypeLike, HostArray, Tensor
from crosstensor._runtime.owners import unwrapped
from crosstensor.shims import mxnet_nd
from crosstensor.shims._arithmetic import in_dtype
from crosstensor.shims._modes import modes
from crosstensor.shims.mxnet import autograd
from crosstensor.shims.mxnet.context import Context, context_of, device_of
from crosstensor.shims.mxnet.ndarray._subscripts import entries_of, is_contiguous
from crosstensor.shims.mxnet.ndarray._wide import checked_call, widened
from crosstensor.shims.mxnet_nd._conventions import is_number, never_scalar

__all__ = ["NDArray"]

Operator = Callable[[Any, Any], Any]


def _operator(function: Operator, *, is_reflected: bool = False) -> Operator:
    def apply(self: NDArray, other: Any) -> Any:
        if not (is_number(other) or xt.is_tensor(other)):
            return NotImplemented
        if self._is_wide or (isinstance(other, xt.Array) and other._is_wide):
            operands = (other, self) if is_reflected else (self, other)
            return widened(self._result(checked_call(function, operands, {})))
        if is_reflected:
            return self._result(function(unwrapped(other), self._value()))
        return self._result(function(self._value(), unwrapped(other)))

    return apply


def _operators(function: Operator) -> tuple[Operator, Operator, Operator]:
    """Make the plain, the reflected and the in-place form of an operator."""
    plain = _operator(function)

    def in_place(self: NDArray, other: Any) -> Any:
        result = plain(self, other)
        if result is NotImplemented:
            return result
        xt.static_shape(result).merge(xt.static_shape(self))
        self._store(in_dtype(result._value(), xt.dtype(self)))
        return self

    return plain, _operator(function, is_reflected=True), in_place


class NDArray(xt.Array):
    """An `xt.Array` with MXNet's methods and quirks.

    A comparison gives 0 and 1 in the operands' dtype, and a lone element has the shape (1,). Only
    `reshape` and an index that picks a contiguous block give a view.
    """

    stype = "default"
    _guards_outer_writes = False  # A block updates its own parameters under the transforms.
    _in_file: NDArray | None = None
    """What `nd.load` read, where the backend lacks its dtype. `nd.save` writes that again."""

    @classmethod
    def _around(cls, tensor: Tensor) -> Any:
        # A result is a plain NDArray, even if `cls` is that of a sparse array or of a stand-in.
        new = object.__new__(NDArray)
        new._tensor = tensor
        return new

    @classmethod
    def _result(cls, result: Any) -> Any:
        """Wrap what an operator gives."""
        if modes.is_paused:
            result = xt.tree.map(lambda x: xt.stop_gradient(x) if xt.is_tensor(x) else x, result)
        return cls._rewrapped(result)

    @property
    def dtype(self) -> Any:
        """NumPy's scalar type, such as `np.float32`."""
        return xt.dtype(self).dtype.type

    @property
    def itemsize(self) -> int:
        return xt.dtype(self).dtype.itemsize

    @property
    def context(self) -> Context:
        return context_of(self.device)

    ctx = context

    def __hash__(self) -> int:
        return id(self)

    __add__, __radd__, __iadd__ = _operators(mxnet_nd.add)
    __sub__, __rsub__, __isub__ = _operators(mxnet_nd.subtract)
    __mul__, __rmul__, __imul__ = _operators(mxnet_nd.multiply)
    __truediv__, __rtruediv__, __itruediv__ = _operators(mxnet_nd.divide)
    __div__ = __truediv__
    __rdiv__ = __rtruediv__
    __idiv__ = __itruediv__
    __mod__, __rmod__, __imod__ = _operators(mxnet_nd.modulo)
    __pow__ = _operator(mxnet_nd.power)
    __rpow__ = _operator(mxnet_nd.power, is_reflected=True)
    __ipow__ = __pow__  # MXNet has none, so `x **= 2` makes a new array.
    __lt__ = _operator(mxnet_nd.lesser)
    __le__ = _operator(mxnet_nd.lesser_equal)
    __gt__ = _operator(mxnet_nd.greater)
    __ge__ = _operator(mxnet_nd.greater_equal)
    __eq__ = _operator(mxnet_nd.equal)
    __ne__ = _operator(mxnet_nd.not_equal)

    # NumPy's functions would expect NumPy's methods, and its scalars would decide the dtype.
    __array_ufunc__ = None  # type: ignore[assignment]

    def __array_function__(self, function: Any, *call: Any) -> NoReturn:
        raise TypeError(
            f"np.{function.__name__} takes no NDArray; use nd's function, or give it x.asnumpy()"
        )

    def __getitem__(self, index: Any, /) -> Any:
        x = self._value()
        entries = entries_of(index, x)
        result = self._result(never_scalar(xt.getitem(x, entries)))
        if is_contiguous(entries, xt.shape(x)):
            self._add_view(result, "getitem", lambda x, *entries: xt.getitem(x, entries), entries)
        return widened(result) if self._is_wide else result

    def __setitem__(self, index: Any, value: Any, /) -> None:
        x = self._borrowed()
        if not is_number(value):
            value = xt.asarray(unwrapped(value), like=None if xt.is_tensor(value) else x)
            value = in_dtype(self._result(value)._value(), xt.dtype(x))
        super().__setitem__(entries_of(index, x), value)

    def reshape(self, *shape: Any, **options: Any) -> Any:
        """Return a view in a new shape, which may have the codes of `nd.reshape`."""
        if len(shape) == 1:
            (codes,) = shape
        else:
            codes = shape or options.pop("shape")
        result = self._result(mxnet_nd.reshape(self._value(), codes, **options))
        self._add_view(result, "flat", xt.reshape, (result.shape,))
        return result

    def transpose(self, *axes: Any, **options: Any) -> Any:
        if len(axes) > 1:  # `x.transpose(1, 0)` stands for `x.transpose((1, 0))`.
            axes = (axes,)
        result = self._result(mxnet_nd.transpose(self._value(), *axes, **options))
        return widened(result) if self._is_wide else result

    T = property(transpose)  # An Array's is a view.

    def asnumpy(self) -> HostArray:
        """Copy the values into a NumPy array."""
        return xt.to(self._value(), "numpy", copy=True)

    def asscalar(self) -> Any:
        """Return the only element, as NumPy's scalar."""
        if self.size != 1:
            raise ValueError(f"an array of shape {self.shape} is no scalar; use asnumpy")
        return self.asnumpy().reshape(())[()]

    def astype(self, dtype: DTypeLike, copy: bool = True) -> Any:  # type: ignore[override]
        return super().astype(dtype, copy=copy)

    def as_in_context(self, context: Context) -> Any:
        """Return the array on a device, which is the array itself if it is there."""
        return xt.to(self, device=device_of(context))

    as_in_ctx = as_in_context

    def copyto(self, other: NDArray | Context) -> Any:
        """Copy into another array, or to a device."""
        if isinstance(other, Context):
            return self.as_in_context(other).copy()
        xt.static_shape(other).merge(xt.static_shape(self))
        other[...] = self.as_in_context(other.context)
        return other

    def detach(self) -> Any:
        """Return the values, through which no gradient flows."""
        result = self._around(xt.stop_gradient(self._value()))
        self._add_view(result, "flat", lambda x: xt.stop_gradient(x), ())
        return result

    def tostype(self, stype: str) -> Any:
        """Return a dense copy, for the stype "default"."""
        if stype != "default":
            raise xt.UnsupportedError(f"cannot make an array of stype {stype!r}; use xt.sparse")
        return self._around(self._value())

    def as_nd_ndarray(self) -> Any:
        return self

    def wait_to_read(self) -> None:
        """Return at once: on every backend, reading a tensor waits for it."""

    attach_grad = backward = autograd.record


exempt_from_rewriting(vars(NDArray).values())
