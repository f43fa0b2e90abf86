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
from crosstensor._base.compilers import is_interpreted
from crosstensor._base.errors import ShapeError, a_type
from crosstensor._base.typing import Tensor
from crosstensor._functions import asarray
from crosstensor._functions.subscripts import REFUSALS
from crosstensor._loading import in_one_step
from crosstensor._runtime.stamps import RUNNING

if TYPE_CHECKING:
    from crosstensor._array.array import Array

Unary: TypeAlias = "Callable[[Array], Array]"
Binary: TypeAlias = "Callable[[Array, Any], Array]"

NUMBERS = frozenset((float, int, bool, complex, np.float64, np.float32))
_UFUNCS = {"bitwise_left_shift": "left_shift", "bitwise_right_shift": "right_shift", "pow": "power"}
"""NumPy's names for the functions, where they differ."""
_new = object.__new__


# These two spell out `_value` and `_around`, whose calls would double what a wrapper costs.


def unary(function: Callable[[Tensor], Tensor]) -> Unary:
    name = function.__name__
    function = in_one_step(function)

    def apply(self: Array) -> Array:
        result = _new(type(self))
        if self._is_ordinary:
            result._tensor = function(self._tensor)
        elif self._gives_ordinary:
            result._tensor = function(self._borrowed())
            self._lent_for(result._tensor)
        else:
            return call(self, name, function, (self,))
        if RUNNING:
            result._stamp = len(RUNNING)
        return result

    return apply


def binary(function: Callable[[Any, Any], Tensor], *, is_reflected: bool = False) -> Binary:
    name = function.__name__
    function = in_one_step(function)

    def apply(self: Array, other: Any) -> Array:
        cls = type(self)
        has_borrowed = False
        if type(other) is cls:
            if other._is_ordinary:
                y = other._tensor
            elif other._gives_ordinary:
                y = other._borrowed()
                has_borrowed = True
            else:
                return apply_in_general(self, other)
        elif type(other) in NUMBERS or is_ordinary_tensor(other):
            y = other
        else:
            return apply_in_general(self, other)
        result = _new(cls)
        if self._is_ordinary:
            x = self._tensor
            result._tensor = function(y, x) if is_reflected else function(x, y)
        elif self._gives_ordinary:
            x = self._borrowed()
            result._tensor = function(y, x) if is_reflected else function(x, y)
            self._lent_for(result._tensor)
        else:
            return apply_in_general(self, other)
        if has_borrowed:
            other._lent_for(result._tensor)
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
    name = function.__name__
    compute = binary(function)

    def apply(self: Array, other: Any) -> Array:
        if not self._is_ordinary and _update_in_place(self, name, other):
            return self
        result = compute(self, other)
        if self._is_scalar():
            return result
        # To defer would bind the name anew, and write nothing.
        if not isinstance(result, ArrayBase):
            raise TypeError(
                f"an Array cannot be updated in place with {a_type(other)}; make that an Array, "
                "or assign the result to the name, as in x = x + y"
            )
        if name == "matmul" and result._dims() != self._dims():
            raise ShapeError(
                f"a product of shape {result._dims()} cannot replace an Array of shape "
                f"{self._dims()}; assign it to the name instead, as in x = x @ y"
            )
        self._store(in_place(result._tensor, self._tensor))
        if self._view is None and self._holds_tensor and not is_interpreted():
            self._take_as_buffer()
        return self

    return apply


def _update_in_place(x: Array, name: str, other: Any) -> bool:
    """Run an operator such as `+=` in the buffer of `x`. Return False if that cannot be done."""
    is_array = type(other) is type(x)
    if not (is_array or type(other) in (float, int)):
        return False
    if x._view is None and x._buffer is None:  # The result will serve as its buffer.
        return False
    buffer = x._writable()
    if buffer is None or name not in buffer.updates or x._is_scalar():
        return False
    y = other._borrowed() if is_array else buffer.fitters[type(other)](other)  # type: ignore[misc]
    if is_array and (not buffer.writing.is_plain(y) or y.dtype != x._tensor.dtype):
        return False
    if is_array and x._lies_in_buffer(y):
        y = asarray(y, copy=True, like=y)
    try:
        buffer.updates[name](x._tensor, y)
    except REFUSALS:
        return False
    x._note_write()
    return True


def all_three(function: Callable[[Any, Any], Tensor]) -> tuple[Binary, Binary, Binary]:
    """Make the three forms of an operator, as in `a + b`, `b + a` and `a += b`."""
    return binary(function), binary(function, is_reflected=True), augmented(function)
