"""The length of an axis, as TensorFlow 1 has it."""

import operator
from collections.abc import Callable
from typing import Any, SupportsIndex, TypeAlias

import crosstensor as xt

DimensionLike: TypeAlias = SupportsIndex | None


class Dimension:
    """A length that may be unknown. Arithmetic on an unknown one gives another.

    A comparison with an unknown one gives None, so that both `==` and `!=` are false.
    """

    __module__ = "crosstensor.shims.tensor_util"

    __slots__ = ("_value",)

    def __init__(self, value: DimensionLike) -> None:
        if isinstance(value, Dimension):
            value = value.value
        self._value: int | None = None if value is None else operator.index(value)
        if self._value is not None and self._value < 0:
            raise xt.ShapeError(f"a dimension cannot be {value}; give None, or a number from 0 up")

    @property
    def value(self) -> int | None:
        """The length, or None if it is unknown."""
        return self._value

    def is_compatible_with(self, other: DimensionLike) -> bool:
        """Tell whether both can be the same length."""
        are_known_to_differ = self._combine(operator.ne, Dimension(other))
        return not are_known_to_differ

    def assert_is_compatible_with(self, other: DimensionLike) -> None:
        """Raise ShapeError unless both can be the same length."""
        self.merge_with(other)

    def merge_with(self, other: DimensionLike) -> "Dimension":
        """Return whichever is known. Raise ShapeError if they differ."""
        if not self.is_compatible_with(other):
            raise xt.ShapeError(f"dimensions {self} and {other} differ; make them agree")
        return Dimension(other if self._value is None else self)

    def __add__(self, other: DimensionLike) -> "Dimension":
        return self._compute(operator.add, other)

    def __sub__(self, other: DimensionLike) -> "Dimension":
        return self._compute(operator.sub, other)

    def __mul__(self, other: DimensionLike) -> "Dimension":
        return self._compute(operator.mul, other)

    def __floordiv__(self, other: DimensionLike) -> "Dimension":
        return self._compute(operator.floordiv, other)

    def __mod__(self, other: DimensionLike) -> "Dimension":
        return self._compute(operator.mod, other)

    __radd__ = __add__
    __rmul__ = __mul__

    def __rsub__(self, other: DimensionLike) -> "Dimension":
        return Dimension(other) - self

    def __rfloordiv__(self, other: DimensionLike) -> "Dimension":
        return Dimension(other) // self

    def __rmod__(self, other: DimensionLike) -> "Dimension":
        return Dimension(other) % self

    def __eq__(self, other: object) -> Any:
        return self._combine(operator.eq, other)

    def __ne__(self, other: object) -> Any:
        return self._combine(operator.ne, other)

    def __lt__(self, other: DimensionLike) -> bool | None:
        return self._combine(operator.lt, other)

    def __le__(self, other: DimensionLike) -> bool | None:
        return self._combine(operator.le, other)

    def __gt__(self, other: DimensionLike) -> bool | None:
        return self._combine(operator.gt, other)

    def __ge__(self, other: DimensionLike) -> bool | None:
        return self._combine(operator.ge, other)

    def __bool__(self) -> bool:
        return bool(self._value)

    def __index__(self) -> int:
        if self._value is None:
            raise TypeError("an unknown dimension is no integer; take it from xt.shape(x)")
        return self._value

    def __str__(self) -> str:
        return "?" if self._value is None else str(self._value)

    def __repr__(self) -> str:
        return f"Dimension({self._value})"

    def _combine(self, function: Callable[[int, int], object], other: Any) -> Any:
        """Apply a function to both lengths, or return None if either is unknown."""
        try:
            value = Dimension(other).value
        except (TypeError, ValueError):
            return NotImplemented
        if self._value is None or value is None:
            return None
        return function(self._value, value)

    def _compute(self, function: Callable[[int, int], int], other: DimensionLike) -> Any:
        value = self._combine(function, other)
        return value if value is NotImplemented else Dimension(value)
