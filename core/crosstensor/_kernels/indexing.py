"""The kernels that gather and scatter."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from crosstensor._base.compilers import disguises_lengths
from crosstensor._base.dtypes import REAL, STANDARD, integer_range
from crosstensor._base.positions import last_occurrences
from crosstensor._base.typing import Dimension, Tensor
from crosstensor._kernels import terms as t
from crosstensor._kernels.capability import Capability
from crosstensor._kernels.declarations import kernel, required
from crosstensor._kernels.manipulation import moves
from crosstensor._kernels.terms import Term

if TYPE_CHECKING:
    from crosstensor.capabilities import Functions


class Indexing(Capability):
    """Indices that come in are in range, and int32 or int64. Any integer dtype may go out."""

    def from_front(self: Functions, indices: Tensor, length: Dimension) -> Tensor:
        """Count from the front the indices that count from the end."""
        given = Term(self, indices)
        return t.where(given < 0, given + self.measure(length, given), given).tensor

    @moves
    def take_along_axis(self: Functions, x: Tensor, indices: Tensor, axis: int) -> Tensor:
        """The indices are of the index dtype, and have the shape of `x` but along the axis."""
        x = self.moveaxis(x, axis, -1)
        indices = self.moveaxis(indices, axis, -1)
        *batch, length = self.dims(x)
        # Each index is counted from the start of its own row in the flattened tensor.
        rows = self.positions(math.prod(batch), x)
        starts = self.reshape((rows * self.measure(length, rows)).tensor, [*batch, 1])
        taken = self.take(self.flatten(x), self.flatten(self.add(starts, indices)), 0)
        return self.moveaxis(self.reshape(taken, self.dims(indices)), -1, axis)

    @required()
    @kernel(STANDARD, "linear")
    def segment_sum(self: Functions, x: Tensor, ids: Tensor, count: Dimension) -> Tensor:
        """Add each row of `x` to the one of `count` rows that its entry in `ids` names."""
        raise self.unsupported("segment_sum")

    @kernel({"int"}, "exact")
    def tally(self: Functions, ids: Tensor, count: Dimension) -> Tensor:
        """Count how often each of `count` ids occurs. They are of the index dtype, or int32."""
        return self.segment_sum(self.filled(self.dims(ids), 1, ids), ids, count)

    @kernel(REAL, "exact")
    def segment_max(self: Functions, x: Tensor, ids: Tensor, count: Dimension) -> Tensor:
        """As `segment_sum`, with no gradient. A row that no id names has the least value."""
        dtype = self.adapter.dtype(x)
        index = self.index_dtype()
        _, *rest = self.dims(x)
        width = math.prod(rest)
        flat = self.flatten(x)
        rows = self.as_column(Term(self, ids)).cast(index)
        places = self.flatten((rows * self.measure(width, rows) + self.positions(width, x)).tensor)
        # The values are written in rising order, so that the greatest one stays.
        order = self.cast(self.argsort(flat, 0), index)
        least = -math.inf if dtype.kind == "float" else integer_range(dtype)[0]
        blank = self.filled([count * width], least, x)
        found = self.set_rows(blank, self.take(places, order, 0), self.take(flat, order, 0))
        return self.reshape(found, [count, *rest])

    @kernel(STANDARD, "linear")
    def take_block(
        self: Functions, x: Tensor, starts: Sequence[Tensor | None], sizes: Sequence[Dimension]
    ) -> Tensor:
        """Slice from 0-d starts of the index dtype. None stands for an axis that is kept whole."""
        for axis, start in enumerate(starts):
            if start is not None:
                places = self.positions(sizes[axis], x) + Term(self, start)
                x = self.take(x, places.tensor, axis)
        return x

    @kernel(STANDARD, "linear", (0, 2))
    def put_block(
        self: Functions, x: Tensor, starts: Sequence[Tensor | None], block: Tensor
    ) -> Tensor:
        """Return `x` with what `take_block` would give replaced. At least one start is given."""
        dims = self.dims(x)
        sizes = self.dims(block)
        # The block is stretched to the shape of `x`, and a mask for each axis marks where it lies.
        masks = []
        for axis, start in enumerate(starts):
            if start is not None:
                places = self.positions(dims[axis], x) - Term(self, start)
                nearest = t.minimum(t.maximum(places, 0), self.measure(sizes[axis] - 1, places))
                block = self.take(block, nearest.tensor, axis)
                trailing = [1] * (len(dims) - axis - 1)
                masks.append(self.reshape((places == nearest).tensor, [dims[axis], *trailing]))
        is_inside, *others = masks
        for mask in others:
            is_inside = self.logical_and(is_inside, mask)
        return self.where(is_inside, block, x)

    @kernel(STANDARD, "modular", (0, 2))
    def add_rows(self: Functions, x: Tensor, ids: Tensor, rows: Tensor) -> Tensor:
        """Return `x` with each of `rows` added to the row that its entry in `ids` names."""
        return self.add(x, self.segment_sum(rows, ids, self.adapter.tracing.length(x, 0)))

    @kernel(STANDARD, "linear")
    def take_points(self: Functions, x: Tensor, indices: Sequence[Tensor]) -> Tensor:
        """Return `x[i, j, ...]`, for indices into the leading axes that have one shape."""
        dims = self.dims(x)
        count = len(indices)
        ids = Term(self, indices[0]).cast(self.index_dtype())
        for length, each in zip(dims[1:], indices[1:], strict=False):
            ids = ids * self.measure(length, ids) + Term(self, each).cast(ids.dtype)
        rows = self.reshape(x, [math.prod(dims[:count]), *dims[count:]])
        taken = self.take(rows, self.flatten(ids.tensor), 0)
        return self.reshape(taken, [*self.dims(indices[0]), *dims[count:]])

    @kernel(STANDARD, "exact")
    def take_masked(self: Functions, x: Tensor, mask: Tensor) -> Tensor:
        """Return `x[mask]`, for a mask with the shape of some leading axes. Neither is empty."""
        dims = self.dims(x)
        count = len(self.dims(mask))
        places = self.cast(self.nonzero(self.flatten(mask)), self.index_dtype())
        if count > 1:
            x = self.reshape(x, [math.prod(dims[:count]), *dims[count:]])
        if self.adapter.static_shape(places) == (0,):
            return self.slice(x, 0, 0, 0)
        return self.take(x, places, 0)

    @kernel(STANDARD, "linear", (0, 2))
    def put_rows(self: Functions, x: Tensor, ids: Tensor, rows: Tensor) -> Tensor:
        """As `set_rows`, where no place is named twice."""
        return self._overlaid(x, ids, self.positions(self.count(ids, None), ids) + 1, rows)

    @kernel(STANDARD, "linear", (0, 2))
    def set_rows(self: Functions, x: Tensor, ids: Tensor, rows: Tensor) -> Tensor:
        """As `add_rows`, but replace. Of the rows for one place, the last is kept."""
        known = self.host_values(ids)
        if known is not None and self.is_readable(ids):
            lasts = last_occurrences(known)
            if lasts is not None:
                kept = self.conform(self.adapter.exchange.load(lasts.astype(known.dtype)), ids)
                ids = self.take(ids, kept, 0)
                rows = self.take(rows, kept, 0)
            return self.put_rows(x, ids, rows)

        # After a stable sort, the last row for a place is the one that another id follows.
        order = self.cast(self.argsort(ids, 0), self.index_dtype())
        ids = self.take(ids, order, 0)
        following = self.slice(self.concat([ids, self.filled([1], -1, ids)], 0), 0, 1, None)
        numbers = t.where(Term(self, ids) != Term(self, following), Term(self, order) + 1, 0)
        return self._overlaid(x, ids, numbers, rows)

    @kernel(STANDARD, "linear", (0, 2))
    def set_strided(self: Functions, x: Tensor, slices: Sequence[slice], block: Tensor) -> Tensor:
        """Return `x` with what `strided` would give replaced by a block of that shape."""
        dims = self.dims(x)
        bounds = [n for each in slices for n in (each.start, each.stop) if n is not None]
        if all([type(n) is int for n in [*dims, *bounds]]) and not disguises_lengths():
            spans = [range(n)[each] for n, each in zip(dims, slices, strict=False)]
            cuts = [(axis, span) for axis, span in enumerate(spans) if len(span) != dims[axis]]
            if cuts and all([span.step == 1 for _, span in cuts]):
                return self._spliced(x, cuts, block)

        # Slicing a tensor of each element's own place tells which places are written to.
        places = self.reshape(self.positions(self.count(x, None), x).tensor, dims)
        places = self.flatten(self.strided(places, slices))
        numbers = self.positions(self.count(block, None), x) + 1
        flat = self._overlaid(self.flatten(x), places, numbers, self.flatten(block))
        return self.reshape(flat, dims)

    def _spliced(
        self: Functions, x: Tensor, cuts: Sequence[tuple[int, range]], block: Tensor
    ) -> Tensor:
        """Join a block to what lies before and after it, along each of some axes."""
        (axis, span), *others = cuts
        if others:
            block = self._spliced(self.slice(x, axis, span.start, span.stop), others, block)
        before = [self.slice(x, axis, 0, span.start)] if span.start else []
        after = [self.slice(x, axis, span.stop, None)] if span.stop < self.dims(x)[axis] else []
        return self.concat([*before, block, *after], axis)

    def _overlaid(
        self: Functions, x: Tensor, places: Tensor, numbers: Term, rows: Tensor
    ) -> Tensor:
        """Put in each place the row with its number, counted from 1. A number of 0 does nothing."""
        length = self.adapter.tracing.length(x, 0)
        found = Term(self, self.segment_sum(numbers.tensor, places, length))
        # The new rows are put after those of `x`, so number 1 lies at `length`.
        new_rows = found + self.measure(length - 1, found)
        sources = t.where(found > 0, new_rows, self.positions(length, x))
        return self.take(self.concat([x, rows], 0), sources.tensor, 0)

    @required()
    def nonzero(self: Functions, mask: Tensor) -> Tensor:
        """List the places at which a 1-D bool tensor is true."""
        raise self.unsupported("nonzero")

    @kernel({"bool"}, "exact", keeps_dtype=False)
    def nonzero_indices(self: Functions, mask: Tensor) -> Sequence[Tensor]:
        """As `nonzero`, for each axis of a mask that is not empty, in the index dtype."""
        places = Term(self, self.nonzero(self.flatten(mask))).cast(self.index_dtype())
        indices = []
        # A length that comes at run time may be 0, which `quotient` does not take.
        divide = "quotient" if self.is_readable(mask) else "floor_divide"
        for length in self.dims(mask)[:0:-1]:
            length = self.measure(length, places)
            rows = t.call(divide, places, length)
            indices.append((places - rows * length).tensor)
            places = rows
        return [places.tensor, *indices[::-1]]
