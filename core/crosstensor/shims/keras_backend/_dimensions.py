"""Shapes as values.

In Keras a shape is an int32 tensor, with which code computes and then sizes other tensors. Under
`jax.jit` or `torch.compile` a tensor cannot size another, as its values are hidden. There the shape
is a `ShapeVector`: a tuple of the lengths, with a tensor's arithmetic.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import crosstensor as xt
from crosstensor._base.compilers import disguises_lengths
from crosstensor._base.typing import Dimension, Tensor


def shape_vector(dims: Sequence[Dimension], like: Tensor = None) -> Tensor:
    """Return lengths as an int32 tensor, or as a `ShapeVector` if a compiler would hide them."""
    if disguises_lengths():
        return ShapeVector(dims)
    vector = xt.asarray(list(dims), dtype=xt.int32, like=like)
    are_known = all([isinstance(dim, int) for dim in dims])
    # A constant may be readable where what is computed from it is not, so one step is taken.
    if are_known and xt.constant_value(xt.positive(vector)) is None:
        return ShapeVector(dims)
    return vector


def as_shape(shape: Any) -> Any:
    """Read a shape argument. `torch.compile` hands no subclass of tuple to a kernel."""
    return list(shape) if isinstance(shape, ShapeVector) else shape


class ShapeVector(tuple[Dimension, ...]):
    """Stands in for a shape tensor. `+`, `-`, `*` and `//` work on each length."""

    def __getitem__(self, index: Any) -> Any:
        item = tuple(self)[index]
        return ShapeVector(item) if isinstance(index, slice) else item

    def __add__(self, other: Any) -> Any:
        return self._each(operator.add, other)

    def __sub__(self, other: Any) -> Any:
        return self._each(operator.sub, other)

    def __mul__(self, other: Any) -> Any:
        return self._each(operator.mul, other)

    def __floordiv__(self, other: Any) -> Any:
        return self._each(operator.floordiv, other)

    __radd__ = __add__
    __rmul__ = __mul__

    def __rsub__(self, other: Any) -> Any:
        return self._each(lambda dim, value: value - dim, other)

    def _each(self, function: Callable[[Any, Any], Any], other: Any) -> Any:
        if isinstance(other, int):
            return ShapeVector([function(dim, other) for dim in self])
        if isinstance(other, (list, tuple)):
            return ShapeVector([function(*both) for both in zip(self, other, strict=True)])
        return function(xt.asarray(list(self), like=other), other)
