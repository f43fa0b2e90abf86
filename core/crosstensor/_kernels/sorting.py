"""The kernels that sort and search."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from crosstensor._base.dtypes import ORDERED, STANDARD, bool_
from crosstensor._base.typing import Tensor
from crosstensor._kernels import terms as t
from crosstensor._kernels.capability import Capability
from crosstensor._kernels.corrections import are_finite
from crosstensor._kernels.declarations import kernel, required
from crosstensor._kernels.terms import Term

if TYPE_CHECKING:
    from crosstensor.capabilities import Functions

_FEW = 32
"""To compare each element with so many others takes less time than to sort."""

_finds = kernel(ORDERED, "ordinal", keeps_dtype=False)


class Sorting(Capability):
    """Indices may go out in any integer dtype."""

    @required()
    @_finds
    def order(self: Functions, x: Tensor, axis: int) -> Tensor:
        """As `argsort`, of a tensor without NaN."""
        raise self.unsupported("sorting")

    @_finds
    def argsort(self: Functions, x: Tensor, axis: int) -> Tensor:
        """Sort upwards, with NaN last. Equal elements keep their order."""
        if self.adapter.dtype(x).kind != "float" or self.is_known_finite(x):
            return self.order(x, axis)
        values = Term(self, self.detach(x))
        is_nan = t.isnan(values)
        order = self.order(t.where(is_nan, math.inf, values).tensor, axis)
        return self.then_by(self.cast(order, self.index_dtype()), is_nan.tensor, axis)

    @_finds
    def argsort_descending(self: Functions, x: Tensor, axis: int) -> Tensor:
        """Sort downwards, with NaN first. Equal elements keep their order here too."""
        if self.adapter.dtype(x).kind != "float":
            return self.argsort(self.bitwise_invert(x), axis)
        if self.is_known_finite(x):
            return self.argsort(self.negative(self.detach(x)), axis)
        # Sorting the reversed axis upwards, and reversing again, keeps equal elements in order.
        backwards = self.cast(self.argsort(self.flip(x, (axis,)), axis), self.index_dtype())
        order = Term(self, self.flip(backwards, (axis,)))
        return (self.measure(self.count(x, (axis,)) - 1, order) - order).tensor

    @_finds
    def largest_places(self: Functions, x: Tensor, k: int) -> Tensor:
        """As `top_places`, of finite values. Equal ones may come in any order."""
        return self.top_places(x, k)

    @_finds
    def top_places(self: Functions, x: Tensor, k: int) -> Tensor:
        """Return the first `k` of what `argsort_descending` gives along the last axis."""
        dtype = self.adapter.dtype(x)
        dims = self.dims(x)
        last = len(dims) - 1
        is_finite = self.is_known_finite(x) if dtype.kind == "float" else self.is_readable(x)
        if not (is_finite and k < dims[-1] and self.is_native("largest_places", dtype)):
            return self.slice(self.argsort_descending(x, last), last, 0, k)
        # With one more than is wanted, a tie for the last place shows too.
        found = self.largest_places(self.detach(x), k + 1)
        values: Any = self.readable_values(self.detach(x))
        places: Any = self.readable_values(found)
        best = np.take_along_axis(values, places, last)
        ties = best[..., 1:] == best[..., :-1]
        if not ties.any():
            return self.slice(found, last, 0, k)
        # Lines with ties are sorted in full, reversed, so that the first of equal values wins.
        has_tie = ties.any(last)
        rising = values[has_tie][:, ::-1].argsort(1, "stable")
        settled = places[..., :k].copy()
        settled[has_tie] = dims[-1] - 1 - rising[:, ::-1][:, :k]
        return self.conform(self.adapter.exchange.load(settled), x)

    def then_by(self: Functions, order: Tensor, key: Tensor, axis: int) -> Tensor:
        """Sort an order again by a key that ranks higher."""
        again = self.argsort(self.take_along_axis(key, order, axis), axis)
        return self.take_along_axis(order, self.cast(again, self.index_dtype()), axis)

    @kernel(ORDERED, "ordinal")
    def sort(self: Functions, x: Tensor, axis: int) -> Tensor:
        return self.take_along_axis(x, self.cast(self.argsort(x, axis), self.index_dtype()), axis)

    @kernel(ORDERED, "ordinal", (0, 1), keeps_dtype=False)
    def search(self: Functions, ordered: Tensor, values: Tensor, right: bool) -> Tensor:
        """As `searchsorted`, of tensors without NaN."""
        length = self.known_length(ordered, 0)
        wanted = Term(self, values)
        device = self.adapter.inventory.device_beside(values)
        found = Term(self, self.zeros(self.dims(values), self.index_dtype(), device))
        # A binary search, which settles one bit of every result in each step.
        for bit in reversed(range(length.bit_length())):
            further = t.minimum(found + (1 << bit), length)
            met = Term(self, self.take(ordered, (further - 1).tensor, 0))
            is_passed = met <= wanted if right else met < wanted
            found = t.where(is_passed, further, found)
        return found.tensor

    @kernel(ORDERED, "ordinal", (0, 1), keeps_dtype=False)
    def searchsorted(self: Functions, ordered: Tensor, values: Tensor, right: bool) -> Tensor:
        """Both tensors are 1-D. NaN is above every number."""
        if self.adapter.dtype(values).kind != "float":
            return self.search(ordered, values, right)
        known = self.readable_values(ordered)
        if known is not None and are_finite(known[-1:]) and self.is_known_finite(values):
            return self.search(ordered, values, right)
        among = Term(self, ordered)
        wanted = Term(self, values)
        dtype = self.index_dtype()
        # NaN is searched for as an infinity, and the results are then put right.
        among_inf, wanted_inf = [t.where(t.isnan(x), math.inf, x).tensor for x in (among, wanted)]
        found = Term(self, self.search(among_inf, wanted_inf, right)).cast(dtype)
        is_number = t.invert(t.isnan(among))
        first_nan = Term(self, self.sum_as(is_number.tensor, None, False, dtype))
        of_nan = self.measure(self.count(ordered, None), found) if right else first_nan
        return t.where(t.isnan(wanted), of_nan, t.minimum(found, first_nan)).tensor

    def total_order(self: Functions, x: Tensor) -> Tensor:
        """Sort a 1-D tensor of any dtype: a complex one by its real part first."""
        dtype = self.index_dtype()
        if self.adapter.dtype(x).kind != "complex":
            return self.cast(self.argsort(x, 0), dtype)
        by_imag = self.cast(self.argsort(self.imag(x), 0), dtype)
        return self.then_by(by_imag, self.real(x), 0)

    def run_starts(self: Functions, ordered: Tensor) -> Tensor:
        """Mark each element of a 1-D tensor that differs from the one before it, and the first."""
        first = self.slice(ordered, 0, 0, 1)
        later = self.not_equal(self.slice(ordered, 0, 1, None), self.slice(ordered, 0, 0, -1))
        return self.concat([self.filled(self.dims(first), True, later), later], 0)

    def run_numbers(self: Functions, starts: Tensor, order: Tensor) -> Tensor:
        """Return, for each element in its place before sorting, the number of its run."""
        numbers = Term(self, self.cumulative_sum(self.cast(starts, self.index_dtype()), 0)) - 1
        return self.segment_sum(numbers.tensor, order, self.count(order, None))

    @kernel(STANDARD, "exact", keeps_dtype=False)
    def unique(
        self: Functions, x: Tensor, with_indices: bool, with_inverse: bool, with_counts: bool
    ) -> Sequence[Tensor]:
        """List the sorted values of a 1-D tensor, and what else is asked for, in NumPy's order.

        Each NaN is distinct.
        """
        if with_indices or with_inverse or self.adapter.dtype(x).kind == "complex":
            order = self.total_order(x)
            ordered = self.take(x, order, 0)
        else:
            ordered = self.sort(x, 0)
        starts = self.run_starts(ordered)
        index = self.index_dtype()
        firsts = self.cast(self.nonzero(starts), index)
        results = [self.take(ordered, firsts, 0)]
        if with_indices:
            results.append(self.take(order, firsts, 0))
        if with_inverse:
            results.append(self.run_numbers(starts, order))
        if with_counts:
            bounds = self.nonzero(self.concat([starts, self.filled([1], True, starts)], 0))
            ends = self.slice(self.cast(bounds, index), 0, 1, None)
            results.append(self.subtract(ends, firsts))
        return results

    @kernel(STANDARD, "modular", (0, 1), keeps_dtype=False)
    def isin(self: Functions, x: Tensor, among: Tensor) -> Tensor:
        """Both tensors are 1-D."""
        if self._has_few(among):
            return self.any(self.equal(self.expand_dims(among, 1), x), (0,), False)
        if self._has_few(x):
            return self.any(self.equal(self.expand_dims(x, 1), among), (1,), False)

        # Sorted together, equal elements form a run. An element is found if `among` has its run.
        both = self.detach(self.concat([x, among], 0))
        length = self.count(x, None)
        order = self.total_order(both)
        runs = self.run_numbers(self.run_starts(self.take(both, order, 0)), order)
        runs_among = self.slice(runs, 0, length, None)
        ones = self.filled(self.dims(runs_among), 1, runs_among)
        hits = self.segment_sum(ones, runs_among, self.count(both, None))
        return self.cast(self.take(hits, self.slice(runs, 0, 0, length), 0), bool_)

    def _has_few(self: Functions, vector: Tensor) -> bool:
        (length,) = self.adapter.static_shape(vector) or (None,)
        return length is not None and length <= _FEW
