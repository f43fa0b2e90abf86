"""Making an Array's operators from `xt`'s functions.

An operator whose operands give ordinary results takes their tensors, calls the function, and wraps
what it gives. Any other goes through `calls.call`, as a function does.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from crosstensor._array.base import ArrayBase
from crosstensor._array.calls import call, is_ordinary_tensor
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
        if self._is_ordinary:
            x = self._tensor
        elif self._gives_ordinary:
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
            if other._is_ordinary:
                y = other._tensor
            elif other._gives_ordinary:
                y = other._value()
            else:
                return apply_in_general(self, other)
        elif type(other) in _NUMBERS or is_ordinary_tensor(other):
            y = other
        else:
            return apply_in_general(self, other)
        if self._is_ordinary:
            x = self._tensor
        elif self._gives_ordinary:
            x = self._value()
        else:
            return apply_in_general(self, other)
        result = _new(cls)
        result._tensor = function(y, x) if is_reflected else function(x, y)
        if RUNNING:
            result._stamp = len(RUNNING)
        return result

    def apply_in_general(self: Array, other: Any) -> Any:
        given = _other_operand(self, other)
        if given is NotImplemented:
            return _by_its_protocol(name, self, other, is_reflected)
        lead: ArrayBase = self
        if isinstance(given, ArrayBase) and given._precedence > self._precedence:
            lead = given
        return call(lead, name, function, (given, self) if is_reflected else (self, given))

    return apply


def _other_operand(x: ArrayBase, other: Any) -> Any:
    """Read the other operand of an operator of `x`. Return NotImplemented for an unknown class."""
    if not isinstance(other, ArrayBase):
        return operand(other)
    if type(other) is not type(x):
        x._note_operand(other)
        other._note_operand(x)
    return other


def _by_its_protocol(name: str, x: Array, other: Any, is_reflected: bool) -> Any:
    """Leave an operator to an unknown class: as a ufunc if it takes those, or else by deferring."""
    if getattr(type(other), "__array_ufunc__", None) is None:
        return NotImplemented
    ufunc = getattr(np, _UFUNCS.get(name, name))
    operands = (other, x) if is_reflected else (x, other)
    return other.__array_ufunc__(ufunc, "__call__", *operands)


def augmented(function: Callable[[Any, Any], Tensor]) -> Binary:
    """Make an operator such as `+=`, which writes. On a scalar it gives a new one, as in NumPy."""
    compute = binary(function)

    def apply(self: Array, other: Any) -> Array:
        result = compute(self, other)
        if self._is_scalar():
            return result
        if not isinstance(
            result, ArrayBase
        ):  # To defer would bind the name anew, and write nothing.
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
    """Make the three forms of an operator, as in `a + b`, `b + a` and `a += b`."""
    return binary(function), binary(function, is_reflected=True), augmented(function)
