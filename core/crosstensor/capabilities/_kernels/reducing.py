"""The kernels that reduce or accumulate along axes."""

import math
from collections.abc import Collection
from typing import Any, TypeAlias

from crosstensor import _dtypes
from crosstensor._dtypes import INEXACT, NUMERIC, ORDERED, DType
from crosstensor._formulas import terms as t
from crosstensor._formulas.terms import Term
from crosstensor._typing import Dimension, Tensor
from crosstensor.capabilities._kernels.arranging import Arranging
from crosstensor.capabilities._kernels.coverage import Kernel, ruled, serves

Axes: TypeAlias = tuple[int, ...] | None
"""At least one axis, or None for all."""


class Reducing(Arranging):
    """A tensor here has at least one axis, and only that of `sum` can be known to be empty."""

    def count(self, x: Tensor, axes: Axes) -> Dimension:
        """Return the number of elements that each result is made of."""
        length = self.adapter.tracing.length
        return math.prod(self.dims(x) if axes is None else [length(x, axis) for axis in axes])

    @ruled(NUMERIC, "linear")
    def sum(self, x: Tensor, axes: Axes, keepdims: bool) -> Tensor:
        """The result may have a wider integer dtype."""
        raise self.unsupported("sum")

    def sum_as(self, x: Tensor, axes: Axes, keepdims: bool, dtype: DType) -> Tensor:
        """Sum in another dtype."""
        return self.sum(self.cast(x, dtype), axes, keepdims)

    @ruled(NUMERIC, "modular")
    def prod(self, x: Tensor, axes: Axes, keepdims: bool) -> Tensor:
        """The result may have a wider integer dtype."""
        return self._fold(self.multiply, x, axes, keepdims)

    @ruled(ORDERED, "ordinal")
    def max(self, x: Tensor, axes: Axes, keepdims: bool) -> Tensor:
        return self._fold(self.maximum, x, axes, keepdims)

    @ruled(ORDERED, "ordinal")
    def min(self, x: Tensor, axes: Axes, keepdims: bool) -> Tensor:
        return self._fold(self.minimum, x, axes, keepdims)

    @ruled({"bool"})
    def any(self, x: Tensor, axes: Axes, keepdims: bool) -> Tensor:
        return self.cast(self.sum_as(x, axes, keepdims, self.index_dtype()), _dtypes.bool_)

    @ruled({"bool"})
    def all(self, x: Tensor, axes: Axes, keepdims: bool) -> Tensor:
        return self.logical_not(self.any(self.logical_not(x), axes, keepdims))

    @ruled(INEXACT)
    def mean(self, x: Tensor, axes: Axes, keepdims: bool) -> Tensor:
        total = Term(self, self.sum(x, axes, keepdims))
        return self.scaled_down(total, self.count(x, axes)).tensor

    def scaled_down(self, x: Term, count: Dimension) -> Term:
        """Divide by a real number. A complex division would spread an infinity to both parts."""
        if x.dtype.kind != "complex":
            return x / self.measure(count, x)
        parts = [self.scaled_down(t.call(part, x), count) for part in ("real", "imag")]
        return t.call("complex", *parts)

    @ruled({"float"})
    def var(self, x: Tensor, axes: Axes, keepdims: bool, correction: float) -> Tensor:
        """Where the number of elements is known, it exceeds the correction."""
        deviations = self.subtract(x, self.mean(x, axes, True))
        total = Term(self, self.sum(self.square(deviations), axes, keepdims))
        freedom = self.measure(self.count(x, axes), total) - correction
        return (total / t.where(freedom > 0, freedom, math.nan)).tensor

    @ruled({"float"})
    def std(self, x: Tensor, axes: Axes, keepdims: bool, correction: float) -> Tensor:
        return self.root(Term(self, self.var(x, axes, keepdims, correction))).tensor

    def root(self, squares: Term) -> Term:
        """Take the root of a sum of squares. At zero its gradient is zero, and not NaN."""
        return t.where(squares == 0, 0, t.sqrt(t.where(squares == 0, 1, squares)))

    @ruled(NUMERIC, "linear")
    def cumulative_sum(self, x: Tensor, axis: int) -> Tensor:
        return self._scan(self.add, x, axis)

    @ruled(NUMERIC, "modular")
    def cumulative_prod(self, x: Tensor, axis: int) -> Tensor:
        return self._scan(self.multiply, x, axis)

    @ruled(ORDERED, "ordinal", keeps_dtype=False)
    def argmax(self, x: Tensor, axis: int) -> Tensor:
        """Find the first NaN, or else the first greatest element. Any integer dtype will do."""
        return self._first_equal(x, self.max(x, (axis,), True), axis)

    @ruled(ORDERED, "ordinal", keeps_dtype=False)
    def argmin(self, x: Tensor, axis: int) -> Tensor:
        return self._first_equal(x, self.min(x, (axis,), True), axis)

    def _first_equal(self, x: Tensor, extreme: Tensor, axis: int) -> Tensor:
        hits = self.logical_or(self.equal(x, extreme), self.isnan(x))
        hits, length = self.moveaxis(hits, axis, -1), self.adapter.tracing.length(x, axis)
        places = self.positions(length, x)
        places = t.where(Term(self, hits), places, self.measure(length, places))
        return self.min(places.tensor, (len(self.dims(x)) - 1,), False)

    def known_length(self, x: Tensor, axis: int) -> int:
        """Return the length of an axis over which a derivation loops."""
        length = (self.adapter.static_shape(x) or [None] * (axis + 1))[axis]
        if length is None:
            raise self.unsupported("this function along an axis of unknown length")
        return length

    def _fold(self, combine: Kernel, x: Tensor, axes: Axes, keepdims: bool) -> Tensor:
        """Reduce by combining the halves of each axis until one element is left."""
        axes = tuple(range(len(self.dims(x)))) if axes is None else axes
        x = self.copy(x) if [self.known_length(x, axis) for axis in axes] == [1] * len(axes) else x
        for axis in axes:
            length = self.known_length(x, axis)
            while length > 1:
                half, odd = length // 2, length % 2
                first, second, *rest = self.split(x, [half, half, *[1] * odd], axis)
                x = self.concat([combine(first, second), *rest], axis)
                length = half + odd
        return x if keepdims else self.squeeze(x, axes)

    def _scan(self, combine: Kernel, x: Tensor, axis: int) -> Tensor:
        """Accumulate by combining each element with the one 1, 2, 4 and so on places before it."""
        length, reach = self.known_length(x, axis), 1
        while reach < length:
            tail = combine(self.slice(x, axis, 0, -reach), self.slice(x, axis, reach, None))
            x, reach = self.concat([self.slice(x, axis, 0, reach), tail], axis), reach * 2
        return self.copy(x) if length == 1 else x


def where_finite(kernel: Kernel, otherwise: Kernel, dtypes: Collection[str]) -> Any:
    """As `native`, for an `argmax` or `argmin` that is right only among finite numbers.

    One quick sum rules out the others, where reading it waits for no device and no graph.
    """

    @serves(dtypes)
    def find(self: Reducing, x: Tensor, axis: int) -> Tensor:
        adapter, is_traced = self.adapter, self.adapter.tracing.is_traced
        if adapter.dtype(x).kind != "float":
            return kernel(x, axis)
        if not is_traced(x) and adapter.device(x) == "cpu":
            total = self.sum(x, None, False)
            if not is_traced(total) and math.isfinite(adapter.to_numpy(total)):
                return kernel(x, axis)
        return otherwise(self, x, axis)

    return find
