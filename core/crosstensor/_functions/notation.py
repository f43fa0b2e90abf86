"""Operators for the formulas of the readers and the shims.

A native tensor's operators are its framework's, and differ in promotion and in what they accept.
Inside a function marked `@formula`, each tensor is an `Infix`, whose operators are `xt`'s:

    @formula
    def softsign(x):
        return x / (1 + abs(x))  # xt.divide(x, xt.add(1, xt.abs(x)))

`xt`'s functions take an `Infix` and return one. It has none of an `Array`'s views, writes or
methods, so it costs little and changes no result.

`torch.compile` cannot follow an operator between an `Infix` and a native tensor. So a tensor that
a formula makes from nothing, as with `xt.arange`, goes through `infix` before it meets one.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, ParamSpec, Self, TypeVar

from crosstensor._base.dtypes import DType
from crosstensor._base.typing import Tensor
from crosstensor._functions.elementwise import arithmetic, logic
from crosstensor._functions.products import matmul
from crosstensor._functions.subscripts import getitem
from crosstensor._runtime.owners import find_adapter
from crosstensor._runtime.wrappers import Maker, Wrapper, opened, wrapper_among

_P = ParamSpec("_P")
_ResultT = TypeVar("_ResultT")

_NO_TENSORS = (type(None), int, float, bool, str, tuple, list)

_Unary = Callable[["Infix"], "Infix"]
_Binary = Callable[["Infix", Any], "Infix"]


def formula(function: Callable[_P, _ResultT]) -> Callable[_P, _ResultT]:
    """Give a function an `Infix` for each argument that is a tensor, and return its tensors.

    Its result is a tensor, or a tuple or a list of them. If it is given an `Infix` or an Array,
    all its tensors take that class, and its result keeps it.
    """

    @functools.wraps(function)
    def call(*args: Any, **options: Any) -> Any:
        wrapper = wrapper_among((*args, *options.values()), depth=0)
        wrap = Infix if wrapper is None else wrapper._around
        positional: Any = [wrap(x) if _is_native(x) else x for x in args]
        named: Any = {name: wrap(x) if _is_native(x) else x for name, x in options.items()}
        result = function(*positional, **named)
        return plain(result) if wrapper is None else result

    return call


def infix(x: Any) -> Any:
    """Give a native tensor `xt`'s operators. Anything else, an Array too, is returned as it is."""
    return Infix(x) if _is_native(x) else x


def _is_native(x: Any) -> bool:
    return type(x) not in _NO_TENSORS and find_adapter(x) is not None


def plain(result: Any) -> Any:
    """Return the tensor of an `Infix`, or those of a tuple or a list. The rest stays as it is."""
    if type(result) is Infix:
        return result.tensor
    if type(result) is tuple or type(result) is list:
        return type(result)([plain(part) for part in result])
    return result


def _unary(function: Callable[[Tensor], Tensor]) -> _Unary:
    return lambda self: Infix(function(self.tensor))


def _binary(function: Callable[[Any, Any], Tensor]) -> _Binary:
    def apply(self: Infix, other: Any) -> Infix:
        return Infix(function(self.tensor, other.tensor if type(other) is Infix else other))

    return apply


def _reflected(function: Callable[[Any, Any], Tensor]) -> _Binary:
    return lambda self, other: Infix(function(other, self.tensor))


class Infix(Wrapper):
    """A tensor whose operators are `xt`'s functions."""

    __array_ufunc__ = None  # NumPy then leaves `array * infix` to this class.

    def __init__(self, tensor: Tensor) -> None:
        self.tensor = tensor

    __add__ = _binary(arithmetic.add)
    __sub__ = _binary(arithmetic.subtract)
    __mul__ = _binary(arithmetic.multiply)
    __truediv__ = _binary(arithmetic.divide)
    __floordiv__ = _binary(arithmetic.floor_divide)
    __mod__ = _binary(arithmetic.remainder)
    __pow__ = _binary(arithmetic.pow)
    __matmul__ = _binary(matmul)

    __radd__ = _reflected(arithmetic.add)
    __rsub__ = _reflected(arithmetic.subtract)
    __rmul__ = _reflected(arithmetic.multiply)
    __rtruediv__ = _reflected(arithmetic.divide)
    __rpow__ = _reflected(arithmetic.pow)

    __neg__ = _unary(arithmetic.negative)
    __abs__ = _unary(arithmetic.abs)

    __lt__ = _binary(logic.less)
    __le__ = _binary(logic.less_equal)
    __gt__ = _binary(logic.greater)
    __ge__ = _binary(logic.greater_equal)
    __eq__ = _binary(logic.equal)  # type: ignore[assignment]
    __ne__ = _binary(logic.not_equal)  # type: ignore[assignment]
    __and__ = _binary(logic.bitwise_and)
    __or__ = _binary(logic.bitwise_or)

    def __getitem__(self, index: Any) -> Infix:
        return Infix(getitem(self.tensor, plain(index)))

    def __bool__(self) -> bool:
        raise TypeError("a formula cannot branch on a tensor; use xt.where")

    # What `xt`'s functions ask of a wrapper.

    def _value(self) -> Tensor:
        return self.tensor

    @classmethod
    def _around(cls, tensor: Tensor) -> Self:
        return cls(tensor)

    @classmethod
    def _rewrapped(cls, result: Any) -> Any:
        if not isinstance(result, (tuple, list)):
            return infix(result)
        parts = [cls._rewrapped(part) for part in result]
        return type(result)(*parts) if hasattr(result, "_fields") else type(result)(parts)

    def _maker(self) -> Maker:
        return type(self)

    def _converted(self, tensor: Tensor, dtype: DType | None = None) -> Self:
        return self._around(tensor)

    def _made_beside(self, tensor: Tensor, source: object = None) -> Self:
        return self._around(tensor)

    def _call(self, name: str, function: Callable[..., Any], arguments: Sequence[Any]) -> Any:
        return self._rewrapped(function(*[opened(x) for x in arguments]))
