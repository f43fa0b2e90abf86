"""The kernels that reduce or accumulate along axes."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeAlias

from crosstensor._base import dtypes
from crosstensor._base.compilers import disguises_lengths
from crosstensor._base.dtypes import INEXACT, NUMERIC, ORDERED, STANDARD, DType
from crosstensor._base.typing import Dimension, Tensor
from crosstensor._kernels import summation
from crosstensor._kernels import terms as t
from crosstensor._kernels.capability import Capability
from crosstensor._kernels.declarations import Kernel, kernel, required
from crosstensor._kernels.terms import Term

if TYPE_CHECKING:
    from crosstensor.capabilities import Functions

Axes: TypeAlias = tuple[int, ...] | None
"""At least one axis, or None for all."""


class Statistical(Capability):
    """A tensor here has at least one axis. Only `sum` is given one that is known to be empty."""

    sums_gradients_in_sequence: Callable[[Tensor, Tensor], bool] | None = None
    """Given by a framework that adds up the gradient of a broadcast term after term. It tells
    quickly whether a gradient may be asked for one of two operands."""

    def count(self: Functions, x: Tensor, axes: Axes) -> Dimension:
        """Return the number of elements that each result is made of."""
        if axes is None:
            return math.prod(self.dims(x))
        return math.prod([self.adapter.tracing.length(x, axis) for axis in axes])

    @required()
    @kernel(NUMERIC, "linear")
    def sum(self: Functions, x: Tensor, axes: Axes, keepdims: bool) -> Tensor:
        """The result may have a wider integer dtype."""
        raise self.unsupported("sum")

    sums_by_product = False
    """Whether a product with ones adds rows sooner than `sum` does, and loses no digits."""

    blocks_matrices = False
    """Whether `matmul` cuts a long axis of two matrices into blocks itself, and reads by rows."""

    def terms_in_tree(self: Functions, x: Tensor, axes: tuple[int, ...]) -> int:
        """Say how many terms of a long sum the kernel adds in a tree, before it adds in sequence.

        It is asked where `adds_in_sequence` names `sum`.
        """
        return 1

    def spread_for_gradient(self: Functions, x: Tensor, shape: Sequence[Dimension]) -> Tensor:
        """Broadcast `x` now if its gradient would else be a very long sum in sequence."""
        return summation.spread_for_gradient(self, x, shape)

    def sum_as(self: Functions, x: Tensor, axes: Axes, keepdims: bool, dtype: DType) -> Tensor:
        """Sum in another dtype."""
        return self.sum(self.cast(x, dtype), axes, keepdims)

    @kernel(NUMERIC, "modular")
    def prod(self: Functions, x: Tensor, axes: Axes, keepdims: bool) -> Tensor:
        """The result may have a wider integer dtype."""
        return self._fold(self.multiply, x, axes, keepdims)

    @kernel(ORDERED, "ordinal")
    def max(self: Functions, x: Tensor, axes: Axes, keepdims: bool) -> Tensor:
        return self._fold(self.maximum, x, axes, keepdims)

    @kernel(ORDERED, "ordinal")
    def min(self: Functions, x: Tensor, axes: Axes, keepdims: bool) -> Tensor:
        return self._fold(self.minimum, x, axes, keepdims)

    @kernel({"bool"})
    def any(self: Functions, x: Tensor, axes: Axes, keepdims: bool) -> Tensor:
        return self.cast(self.sum_as(x, axes, keepdims, self.index_dtype()), dtypes.bool_)

    @kernel({"bool"})
    def all(self: Functions, x: Tensor, axes: Axes, keepdims: bool) -> Tensor:
        return self.logical_not(self.any(self.logical_not(x), axes, keepdims))

    @kernel(STANDARD, "exact", keeps_dtype=False)
    def count_nonzero(self: Functions, x: Tensor, axes: Axes, keepdims: bool) -> Tensor:
        """Any integer dtype will do."""
        return self.sum_as(self.cast(x, dtypes.bool_), axes, keepdims, self.index_dtype())

    @kernel(INEXACT)
    def mean(self: Functions, x: Tensor, axes: Axes, keepdims: bool) -> Tensor:
        total = Term(self, self.sum(x, axes, keepdims))
        return self.scaled_down(total, self.count(x, axes)).tensor

    def scaled_down(self: Functions, x: Term, count: Dimension) -> Term:
        """Divide by a real number. A complex division would spread an infinity to both parts."""
        if x.dtype.kind != "complex":
            return x / self.measure(count, x)
        parts = [self.scaled_down(t.call(part, x), count) for part in ("real", "imag")]
        return t.call("complex", *parts)

    @kernel({"float"})
    def var(self: Functions, x: Tensor, axes: Axes, keepdims: bool, correction: float) -> Tensor:
        """Where the number of elements is known, it exceeds the correction."""
        squares = self.square(self.subtract(x, self.mean(x, axes, True)))
        if not correction:
            return self.mean(squares, axes, keepdims)
        total = Term(self, self.sum(squares, axes, keepdims))
        count = self.count(x, axes)
        if type(count) is int and not disguises_lengths():
            return (total / (count - correction)).tensor
        freedom = self.measure(count, total) - correction
        return (total / t.where(freedom > 0, freedom, math.nan)).tensor

    @kernel({"float"})
    def std(self: Functions, x: Tensor, axes: Axes, keepdims: bool, correction: float) -> Tensor:
        return self.root(Term(self, self.var(x, axes, keepdims, correction))).tensor

    def root(self: Functions, squares: Term) -> Term:
        """Take the root of a sum of squares. At zero its gradient is zero, and not NaN."""
        if not self.adapter.tracing.carries_gradient(squares.tensor):
            return t.sqrt(squares)
        return t.where(squares == 0, 0, t.sqrt(t.where(squares == 0, 1, squares)))

    @kernel({"float"})
    def logsumexp(self: Functions, x: Tensor, axes: Axes, keepdims: bool) -> Tensor:
        peak = Term(self, self.max(self.detach(x), axes, True))
        if not self.is_known_finite(peak.tensor):
            peak = t.where(t.isfinite(peak), peak, 0)  # To subtract an infinity would give NaN.
        total = self.sum(t.exp(Term(self, x) - peak).tensor, axes, True)
        result = (t.log(Term(self, total)) + peak).tensor
        return result if keepdims else self.squeeze(result, self._listed(x, axes))

    @kernel(NUMERIC, "linear")
    def cumulative_sum(self: Functions, x: Tensor, axis: int) -> Tensor:
        return self._scan(self.add, x, axis)

    @kernel(NUMERIC, "modular")
    def cumulative_prod(self: Functions, x: Tensor, axis: int) -> Tensor:
        return self._scan(self.multiply, x, axis)

    @kernel(ORDERED, "ordinal", keeps_dtype=False)
    def argmax(self: Functions, x: Tensor, axis: int) -> Tensor:
        """Find the first NaN, or else the first greatest element. Any integer dtype will do."""
        return self._first_equal(x, self.max(x, (axis,), True), axis)

    @kernel(ORDERED, "ordinal", keeps_dtype=False)
    def argmin(self: Functions, x: Tensor, axis: int) -> Tensor:
        return self._first_equal(x, self.min(x, (axis,), True), axis)

    @kernel(ORDERED, "exact", keeps_dtype=False)
    def flat_argmax(self: Functions, x: Tensor) -> Tensor:
        """As `argmax`, of a tensor of any rank in row-major order. It gives the index dtype."""
        return self.cast(self.argmax(self.flatten(x), 0), self.index_dtype())

    @kernel(ORDERED, "exact", keeps_dtype=False)
    def flat_argmin(self: Functions, x: Tensor) -> Tensor:
        return self.cast(self.argmin(self.flatten(x), 0), self.index_dtype())

    def _first_equal(self: Functions, x: Tensor, extreme: Tensor, axis: int) -> Tensor:
        """Find the first element that is NaN or the extreme, as the least of their places."""
        is_hit = self.logical_or(self.equal(x, extreme), self.isnan(x))
        is_hit = self.moveaxis(is_hit, axis, -1)
        length = self.adapter.tracing.length(x, axis)
        places = self.positions(length, x)
        places = t.where(Term(self, is_hit), places, self.measure(length, places))
        return self.min(places.tensor, (self.last_axis(x),), False)

    def _listed(self: Functions, x: Tensor, axes: Axes) -> tuple[int, ...]:
        return tuple(range(len(self.dims(x)))) if axes is None else axes

    def known_length(self: Functions, x: Tensor, axis: int) -> int:
        """Return the length of an axis over which a derivation loops."""
        dims = self.adapter.static_shape(x)
        length = dims[axis] if dims else None
        if length is None:
            raise self.unsupported("this function along an axis of unknown length")
        return length

    def _fold(self: Functions, combine: Kernel, x: Tensor, axes: Axes, keepdims: bool) -> Tensor:
        """Reduce by combining the halves of each axis until one element is left."""
        axes = self._listed(x, axes)
        if all([self.known_length(x, axis) == 1 for axis in axes]):
            x = self.copy(x)  # Nothing is combined, and the result must still be new.
        for axis in axes:
            length = self.known_length(x, axis)
            while length > 1:
                half = length // 2
                sizes = [half, half, 1] if length % 2 else [half, half]
                first, second, *odd_one = self.split(x, sizes, axis)
                x = self.concat([combine(first, second), *odd_one], axis)
                length -= half
        return x if keepdims else self.squeeze(x, axes)

    def _scan(self: Functions, combine: Kernel, x: Tensor, axis: int) -> Tensor:
        """Accumulate by combining each element with the one 1, 2, 4 and so on places before it."""
        length = self.known_length(x, axis)
        if length == 1:
            return self.copy(x)
        reach = 1
        while reach < length:
            tail = combine(self.slice(x, axis, 0, -reach), self.slice(x, axis, reach, None))
            x = self.concat([self.slice(x, axis, 0, reach), tail], axis)
            reach *= 2
        return x
