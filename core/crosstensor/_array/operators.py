"""Making an Array's operators from `xt`'s functions."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from crosstensor._array.calls import call, is_ordinary_tensor
from crosstensor._array.holder import Holder
from crosstensor._array.operands import in_place, operand
from crosstensor._base.errors import ShapeError, a_type
from crosstensor._base.typing import Tensor
from crosstensor._functions import matmul
from crosstensor._runtime.stamps import RUNNING

if TYPE_CHECKING:
    from crosstensor._array.array import Array

Unary: TypeAlias = "Callable[[Array], Array]"
Binary: TypeAlias = "Callable[[Array, Any], Array]"

_NUMBERS = (float, int, bool, complex)
_UFUNCS = {"bitwise_left_shift": "left_shift", "bitwise_right_shift": "right_shift", "pow": "power"}
"""NumPy's names for the functions, where they differ."""
_new = object.__new__


# These two spell out `_value` and `_around`, whose calls would double what a wrapper costs.


def unary(function: Callable[[Tensor], Tensor]) -> Unary:
    name = function.__name__

    def apply(self: Array) -> Array:
        if self._is_plain:
            x = self._tensor
        elif self._is_usual:
            x = self._value()
        else:
            return call(self, name, function, (self,))
        result = _new(type(self))
        result._tensor = function(x)
        if RUNNING:
            result._stamp = len(RUNNING)
        return result

    return apply


def binary(function: Callable[[Any, Any], Tensor], *, is_reflected: bool = False) -> Binary:
    name = function.__name__

    def apply(self: Array, other: Any) -> Array:
        cls = type(self)
        if type(other) is cls:
            if other._is_plain:
                y = other._tensor
            elif other._is_usual:
                y = other._value()
            else:
                return carefully(self, other)
        elif type(other) in _NUMBERS or is_ordinary_tensor(other):
            y = other
        else:
            return carefully(self, other)
        if self._is_plain:
            x = self._tensor
        elif self._is_usual:
            x = self._value()
        else:
            return carefully(self, other)
        result = _new(cls)
        result._tensor = function(y, x) if is_reflected else function(x, y)
        if RUNNING:
            result._stamp = len(RUNNING)
        return result

    def carefully(self: Array, other: Any) -> Any:
        given = _other_operand(self, other)
        if given is NotImplemented:
            return _by_its_protocol(name, self, other, is_reflected)
        lead: Holder = self
        if isinstance(given, Holder) and given._precedence > self._precedence:
            lead = given
        return call(lead, name, function, (given, self) if is_reflected else (self, given))

    return apply


def _other_operand(x: Holder, other: Any) -> Any:
    """As `operand`, but an Array stays one."""
    if not isinstance(other, Holder):
        return operand(other)
    if type(other) is not type(x):
        x._meet(other)
        other._meet(x)
    return other


def _by_its_protocol(name: str, x: Array, other: Any, is_reflected: bool) -> Any:
    """Leave an operator to a stranger: through NumPy's ufunc if it takes those, or by deferring."""
    if getattr(type(other), "__array_ufunc__", None) is None:
        return NotImplemented
    ufunc = getattr(np, _UFUNCS.get(name, name))
    operands = (other, x) if is_reflected else (x, other)
    return other.__array_ufunc__(ufunc, "__call__", *operands)


def augmented(function: Callable[[Any, Any], Tensor]) -> Binary:
    plain = binary(function)

    def apply(self: Array, other: Any) -> Array:
        result = plain(self, other)
        if self._is_scalar():
            return result
        if not isinstance(result, Holder):  # To defer would bind the name anew, and write nothing.
            raise TypeError(
                f"an Array cannot be updated in place with {a_type(other)}; make that an Array, "
                "or assign the result to the name, as in x = x + y"
            )
        if function is matmul and result._dims() != self._dims():
            raise ShapeError(
                f"a product of shape {result._dims()} cannot replace an Array of shape "
                f"{self._dims()}; assign it to the name instead, as in x = x @ y"
            )
        self._store(in_place(result._tensor, self._value()))
        return self

    return apply


def all_three(function: Callable[[Any, Any], Tensor]) -> tuple[Binary, Binary, Binary]:
    return binary(function), binary(function, is_reflected=True), augmented(function)
