"""The kernels that gather, scatter, sort and search."""

import math
from collections.abc import Sequence

from crosstensor._dtypes import ORDERED, STANDARD, bool_
from crosstensor._formulas import terms as t
from crosstensor._formulas.terms import Term
from crosstensor._typing import Dimension, Tensor
from crosstensor.capabilities._kernels.arranging import moves
from crosstensor.capabilities._kernels.coverage import ruled
from crosstensor.capabilities._kernels.reducing import Reducing

_finds = ruled(ORDERED, "ordinal", keeps_dtype=False)


class Indexing(Reducing):
    """Indices that come in are in range, and int32 or int64. Any integer dtype may go out."""

    def from_front(self, indices: Tensor, length: Dimension) -> Tensor:
        """Count from the front the indices that count from the end."""
        given = Term(self, indices)
        return t.where(given < 0, given + self.measure(length, given), given).tensor

    @moves
    def take_along_axis(self, x: Tensor, indices: Tensor, axis: int) -> Tensor:
        """The indices are of the index dtype, and have the shape of `x` but along the axis."""
        x, indices = self.moveaxis(x, axis, -1), self.moveaxis(indices, axis, -1)
        *batch, length = self.dims(x)
        rows = self.positions(math.prod(batch), x)
        starts = self.reshape((rows * self.measure(length, rows)).tensor, [*batch, 1])
        taken = self.take(self.flatten(x), self.flatten(self.add(starts, indices)), 0)
        return self.moveaxis(self.reshape(taken, self.dims(indices)), -1, axis)

    @ruled(STANDARD, "linear")
    def segment_sum(self, x: Tensor, ids: Tensor, count: Dimension) -> Tensor:
        """Add each row of `x` to the one of `count` rows that its entry in `ids` names."""
        raise self.unsupported("segment_sum")

    @ruled(STANDARD, "modular", (0, 2))
    def add_rows(self, x: Tensor, ids: Tensor, rows: Tensor) -> Tensor:
        """Return `x` with each of `rows` added to the row that its entry in `ids` names."""
        return self.add(x, self.segment_sum(rows, ids, self.adapter.tracing.length(x, 0)))

    @ruled(STANDARD, "linear", (0, 2))
    def set_rows(self, x: Tensor, ids: Tensor, rows: Tensor) -> Tensor:
        """As `add_rows`, but replace. Of the rows for one place, the last is kept."""
        order = self.cast(self.argsort(ids, 0), self.index_dtype())
        ids = self.take(ids, order, 0)
        following = self.slice(self.concat([ids, self.filled([1], -1, ids)], 0), 0, 1, None)
        numbers = t.where(Term(self, ids) != Term(self, following), Term(self, order) + 1, 0)
        return self._overlaid(x, ids, numbers, rows)

    @ruled(STANDARD, "linear", (0, 2))
    def set_strided(self, x: Tensor, slices: Sequence[slice], block: Tensor) -> Tensor:
        """Return `x` with what `strided` would give replaced by a block of that shape."""
        places = self.reshape(self.positions(self.count(x, None), x).tensor, self.dims(x))
        places = self.flatten(self.strided(places, slices))
        numbers = self.positions(self.count(block, None), x) + 1
        flat = self._overlaid(self.flatten(x), places, numbers, self.flatten(block))
        return self.reshape(flat, self.dims(x))

    def _overlaid(self, x: Tensor, places: Tensor, numbers: Term, rows: Tensor) -> Tensor:
        """Put in each place the row with its number, counted from 1. A number of 0 does nothing."""
        length = self.adapter.tracing.length(x, 0)
        found = Term(self, self.segment_sum(numbers.tensor, places, length))
        sources = t.where(
            found > 0, found + self.measure(length - 1, found), self.positions(length, x)
        )
        return self.take(self.concat([x, rows], 0), sources.tensor, 0)

    def nonzero(self, mask: Tensor) -> Tensor:
        """List the places at which a 1-D bool tensor is true."""
        raise self.unsupported("nonzero")

    @_finds
    def order(self, x: Tensor, axis: int) -> Tensor:
        """As `argsort`, of a tensor without NaN."""
        raise self.unsupported("sorting")

    @_finds
    def argsort(self, x: Tensor, axis: int) -> Tensor:
        """Sort upwards, with NaN last. Equal elements keep their order."""
        if self.adapter.dtype(x).kind != "float":
            return self.order(x, axis)
        values = Term(self, self.detach(x))
        is_nan = t.isnan(values)
        order = self.order(t.where(is_nan, math.inf, values).tensor, axis)
        return self.then_by(self.cast(order, self.index_dtype()), is_nan.tensor, axis)

    def then_by(self, order: Tensor, key: Tensor, axis: int) -> Tensor:
        """Sort an order again by a key that ranks higher."""
        again = self.argsort(self.take_along_axis(key, order, axis), axis)
        return self.take_along_axis(order, self.cast(again, self.index_dtype()), axis)

    @ruled(ORDERED, "ordinal")
    def sort(self, x: Tensor, axis: int) -> Tensor:
        return self.take_along_axis(x, self.cast(self.argsort(x, axis), self.index_dtype()), axis)

    @ruled(ORDERED, "ordinal", (0, 1), False)
    def search(self, ordered: Tensor, values: Tensor, right: bool) -> Tensor:
        """As `searchsorted`, of tensors without NaN."""
        length, wanted = self.known_length(ordered, 0), Term(self, values)
        device = self.adapter.device(values)
        found = Term(self, self.zeros(self.dims(values), self.index_dtype(), device))
        for bit in reversed(range(length.bit_length())):
            further = t.minimum(found + (1 << bit), length)
            met = Term(self, self.take(ordered, (further - 1).tensor, 0))
            found = t.where(met <= wanted if right else met < wanted, further, found)
        return found.tensor

    @ruled(ORDERED, "ordinal", (0, 1), False)
    def searchsorted(self, ordered: Tensor, values: Tensor, right: bool) -> Tensor:
        """Both tensors are 1-D. NaN is above every number."""
        if self.adapter.dtype(values).kind != "float":
            return self.search(ordered, values, right)
        among, wanted, dtype = Term(self, ordered), Term(self, values), self.index_dtype()
        clean = [t.where(t.isnan(x), math.inf, x).tensor for x in (among, wanted)]
        found = Term(self, self.search(clean[0], clean[1], right)).cast(dtype)
        numbers = Term(self, self.sum_as(t.invert(t.isnan(among)).tensor, None, False, dtype))
        of_nan = self.measure(self.count(ordered, None), found) if right else numbers
        return t.where(t.isnan(wanted), of_nan, t.minimum(found, numbers)).tensor

    def total_order(self, x: Tensor) -> Tensor:
        """Sort a 1-D tensor of any dtype: a complex one by its real part first."""
        dtype = self.index_dtype()
        if self.adapter.dtype(x).kind != "complex":
            return self.cast(self.argsort(x, 0), dtype)
        return self.then_by(self.cast(self.argsort(self.imag(x), 0), dtype), self.real(x), 0)

    def run_starts(self, ordered: Tensor) -> Tensor:
        """Mark each element of a 1-D tensor that differs from the one before it, and the first."""
        first = self.slice(ordered, 0, 0, 1)
        later = self.not_equal(self.slice(ordered, 0, 1, None), self.slice(ordered, 0, 0, -1))
        return self.concat([self.filled(self.dims(first), True, later), later], 0)

    def run_numbers(self, starts: Tensor, order: Tensor) -> Tensor:
        """Return, for each element in its place before sorting, the number of its run."""
        numbers = Term(self, self.cumulative_sum(self.cast(starts, self.index_dtype()), 0)) - 1
        return self.segment_sum(numbers.tensor, order, self.count(order, None))

    @ruled(STANDARD, "modular", (0, 1), False)
    def isin(self, x: Tensor, among: Tensor) -> Tensor:
        """Both tensors are 1-D."""
        both, length = self.detach(self.concat([x, among], 0)), self.count(x, None)
        order = self.total_order(both)
        runs = self.run_numbers(self.run_starts(self.take(both, order, 0)), order)
        theirs = self.slice(runs, 0, length, None)
        hits = self.segment_sum(
            self.filled(self.dims(theirs), 1, theirs), theirs, self.count(both, None)
        )
        return self.cast(self.take(hits, self.slice(runs, 0, 0, length), 0), bool_)
