"""The kernels that make tensors and rearrange their elements."""

from __future__ import annotations

import builtins
import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

import numpy as np

from crosstensor._base import dtypes
from crosstensor._base.dtypes import STANDARD, DType
from crosstensor._base.typing import Dimension, Tensor
from crosstensor._kernels import terms as t
from crosstensor._kernels.capability import Capability
from crosstensor._kernels.declarations import kernel, required
from crosstensor._kernels.terms import Term

if TYPE_CHECKING:
    from crosstensor.capabilities import Functions

moves = kernel(STANDARD, "linear")
WHOLE = slice(None)


def is_one(dim: Dimension) -> bool:
    """Tell whether a dimension is known to be 1, without asking a run-time scalar."""
    return type(dim) is int and dim == 1


class Manipulation(Capability):
    """A dimension is an int, or a run-time scalar of the framework."""

    def dims(self: Functions, x: Tensor) -> list[Dimension]:
        return list(self.adapter.tracing.shape(x))

    def index_dtype(self: Functions) -> DType:
        return self.adapter.inventory.nearest(dtypes.int64)

    def conform(self: Functions, new: Tensor, like: Tensor) -> Tensor:
        """Give a new tensor the class of `like`, where a framework has several that do not mix.

        Where `like` is spread over several devices, spread the new tensor over them too.
        """
        return new

    def distributed(self: Functions, new: Tensor, beside: Tensor) -> Tensor:
        """Make an adopted operand fit to meet a tensor, if that is spread over several devices."""
        return new

    def zeros(
        self: Functions, shape: Sequence[Dimension], dtype: DType, device: str | None
    ) -> Tensor:
        return self.full(shape, False if dtype.kind == "bool" else 0, dtype, device)

    def arange(self: Functions, length: Dimension, dtype: DType, device: str | None) -> Tensor:
        """Count from 0, in int32 or int64."""
        loaded = self.adapter.exchange.load_all(
            [np.arange(length, dtype=dtype.dtype)], device or "cpu"
        )
        return loaded[0]

    def positions(self: Functions, length: Dimension, beside: Tensor) -> Term:
        """Return the indices of an axis, on the device of another tensor."""
        counted = self.arange(
            length, self.index_dtype(), self.adapter.inventory.device_beside(beside)
        )
        return Term(self, self.conform(counted, beside))

    def measure(self: Functions, length: Dimension, beside: Term) -> Term:
        """Return a dimension as a term of another's dtype."""
        if type(length) is not int and self.adapter.owns(length):
            return Term(self, length).cast(beside.dtype)
        return Term(self, beside.operand(length))

    def filled(self: Functions, shape: Sequence[Dimension], value: complex, like: Tensor) -> Tensor:
        """Make a tensor with the dtype, the device and the class of another."""
        adapter = self.adapter
        return self.conform(
            self.full(shape, value, adapter.dtype(like), adapter.inventory.device_beside(like)),
            like,
        )

    @kernel(STANDARD, "exact")
    def zeros_like(self: Functions, x: Tensor) -> Tensor:
        adapter = self.adapter
        return self.conform(
            self.zeros(self.dims(x), adapter.dtype(x), adapter.inventory.device_beside(x)), x
        )

    @kernel(STANDARD, "exact")
    def full_like(self: Functions, x: Tensor, value: complex) -> Tensor:
        """The value is a Python number that the dtype holds."""
        return self.filled(self.dims(x), value, x)

    @kernel(STANDARD, "exact", ())
    def eye(
        self: Functions, shape: Sequence[Dimension], k: int, dtype: DType, device: str | None
    ) -> Tensor:
        """Make a matrix that is not empty, with ones on the diagonal `k` above the main one."""
        rows, columns = (Term(self, self.arange(n, dtypes.int32, device)) for n in shape)
        ones = Term(self, self.expand_dims(rows.tensor, 1)) == (columns - k if k else columns)
        return ones.cast(dtype).tensor

    @kernel({"float"}, "exact", ())
    def ramp(
        self: Functions, length: int, start: float, step: float, dtype: DType, device: str | None
    ) -> Tensor:
        """Return `start + step * arange(length)`, computed in the widest float and then cast."""
        counter = dtypes.int32 if length < 2**31 else self.index_dtype()
        places = Term(self, self.arange(length, counter, device))
        places = places.cast(self.adapter.inventory.nearest(dtypes.float64))
        return ((places if step == 1 else places * step) + start).cast(dtype).tensor

    @kernel({"float"}, "exact", ())
    def linspace(
        self: Functions, start: float, stop: float, num: int, dtype: DType, device: str | None
    ) -> Tensor:
        """As `ramp`, up to `stop` itself. There are two points or more, and the dtype holds all."""
        line = self.kernel_for("ramp", dtype)(
            num - 1, start, (stop - start) / (num - 1), dtype, device
        )
        return self.concat([line, self.full([1], stop, dtype, device)], 0)

    @required()
    def reshape(self: Functions, x: Tensor, shape: Sequence[Dimension]) -> Tensor:
        """Reshape. One dimension may be -1, and 0 means a length of zero."""
        raise self.unsupported("reshape")

    def reshape_in_place(self: Functions, x: Tensor, shape: Sequence[Dimension]) -> Tensor | None:
        """Reshape without a copy that a write could reveal, or return None if that takes one."""
        return self.reshape(x, shape) if self.adapter.exchange.sharing == "immutable" else None

    def flatten(self: Functions, x: Tensor) -> Tensor:
        dims = self.adapter.static_shape(x)
        if dims is not None and len(dims) == 1:
            return x
        return self.reshape(x, [0 if dims is not None and 0 in dims else -1])

    @moves
    def expand_dims(self: Functions, x: Tensor, axis: int) -> Tensor:
        dims = self.dims(x)
        return self.reshape(x, [*dims[:axis], 1, *dims[axis:]])

    @moves
    def squeeze(self: Functions, x: Tensor, axes: tuple[int, ...]) -> Tensor:
        return self.reshape(x, [n for axis, n in enumerate(self.dims(x)) if axis not in axes])

    @moves
    def permute_dims(self: Functions, x: Tensor, axes: Sequence[int]) -> Tensor:
        order = list(range(len(axes)))
        for place, axis in enumerate(axes):
            other = order.index(axis)
            if other != place:
                x = self.adapter.swapaxes(x, place, other)
                order[place], order[other] = axis, order[place]
        return x

    def swapaxes(self: Functions, x: Tensor, axis1: int, axis2: int) -> Tensor:
        return self.adapter.swapaxes(x, axis1, axis2)

    def moveaxis(self: Functions, x: Tensor, source: int, destination: int) -> Tensor:
        """Move one axis. Both places may count from the end."""
        rank = len(self.adapter.static_shape(x) or ())
        source = source % rank
        destination = destination % rank
        order = [axis for axis in range(rank) if axis != source]
        order.insert(destination, source)
        return x if source == destination else self.permute_dims(x, order)

    @moves
    def broadcast_to(self: Functions, x: Tensor, shape: Sequence[Dimension]) -> Tensor:
        dims = self.dims(x)
        dims = [*[1] * (len(shape) - len(dims)), *dims]
        multiples = [new if is_one(old) else 1 for old, new in zip(dims, shape, strict=True)]
        return self.tile(self.reshape(x, dims), multiples) if dims else x

    @moves
    def strided(self: Functions, x: Tensor, slices: Sequence[slice]) -> Tensor:
        """Slice the leading axes. Steps are positive.

        Where an axis has a known length and int bounds, 0 <= start <= stop <= length.
        """
        if not hasattr(x, "__getitem__"):
            raise self.unsupported("slicing")
        return x[tuple(slices)]

    def strided_by_axis(self: Functions, x: Tensor, slices: Sequence[builtins.slice]) -> Tensor:
        """As `strided`, for a tensor with more axes than that kernel takes."""
        dims = list(self.dims(x))
        for axis, each in enumerate(slices):
            if each != WHOLE:
                folded = [math.prod(dims[:axis]), dims[axis], math.prod(dims[axis + 1 :])]
                x = self.strided(self.reshape(x, folded), [WHOLE, each])
                dims[axis] = self.dims(x)[1]
        return self.reshape(x, dims)

    def slice(self: Functions, x: Tensor, axis: int, start: Dimension, stop: Dimension) -> Tensor:
        """Return `x[start:stop]` along an axis."""
        dims = self.adapter.static_shape(x)
        length = None if dims is None else dims[axis]
        if length is not None and all(b is None or type(b) is int for b in (start, stop)):
            start, stop, _ = builtins.slice(start, stop).indices(length)
            stop = max(start, stop)
        return self.strided(x, [*[WHOLE] * axis, builtins.slice(start, stop)])

    @moves
    def split(
        self: Functions, x: Tensor, sizes: Sequence[Dimension], axis: int
    ) -> Sequence[Tensor]:
        """Cut an axis into parts whose sizes add up to its length."""
        return [self.slice(x, axis, a, b) for a, b in pairwise([0, *accumulate(sizes)])]

    @moves
    def unstack(self: Functions, x: Tensor, axis: int) -> Sequence[Tensor]:
        """The axis has a known length."""
        parts = self.split(x, [1] * self.adapter.tracing.length(x, axis), axis)
        return [self.squeeze(part, (axis,)) for part in parts]

    @required()
    @moves
    def concat(self: Functions, arrays: Sequence[Tensor], axis: int) -> Tensor:
        raise self.unsupported("concat")

    @moves
    def stack(self: Functions, arrays: Sequence[Tensor], axis: int) -> Tensor:
        return self.concat([self.expand_dims(x, axis) for x in arrays], axis)

    @required()
    @moves
    def tile(self: Functions, x: Tensor, multiples: Sequence[Dimension]) -> Tensor:
        """Repeat a tensor. There is one multiple per axis, and at least one axis."""
        raise self.unsupported("tile")

    @required()
    @moves
    def take(self: Functions, x: Tensor, indices: Tensor, axis: int) -> Tensor:
        """Gather along an axis. `indices` is 1-D, and int32 or int64."""
        raise self.unsupported("take")

    @moves
    def flip(self: Functions, x: Tensor, axes: tuple[int, ...]) -> Tensor:
        for axis in axes:
            length = self.adapter.tracing.length(x, axis)
            forwards = self.positions(length, x)
            x = self.take(x, (self.measure(length - 1, forwards) - forwards).tensor, axis)
        return x

    @moves
    def roll(self: Functions, x: Tensor, shift: int, axis: int) -> Tensor:
        length = self.adapter.tracing.length(x, axis)
        cut = -shift % length
        return self.concat([self.slice(x, axis, cut, None), self.slice(x, axis, 0, cut)], axis)

    @moves
    def repeat(self: Functions, x: Tensor, count: Dimension, axis: int) -> Tensor:
        """Repeat each element along an axis the same number of times."""
        dims = self.dims(x)
        before = dims[: axis + 1]
        after = dims[axis + 1 :]
        spread = self.broadcast_to(self.expand_dims(x, axis + 1), [*before, count, *after])
        return self.copy(self.reshape(spread, [*before[:-1], dims[axis] * count, *after]))

    @kernel(STANDARD, "linear")
    def repeat_each(
        self: Functions, x: Tensor, counts: Tensor, total: Dimension, axis: int
    ) -> Tensor:
        """As `repeat`, with a count for each element. They are of the index dtype, and add up to
        `total`."""
        ends = self.cumulative_sum(counts, 0)
        places = self.positions(total, x).tensor
        return self.take(
            x, self.cast(self.searchsorted(ends, places, True), self.index_dtype()), axis
        )

    @kernel(STANDARD, "exact")
    def pad(
        self: Functions, x: Tensor, widths: Sequence[Sequence[Dimension]], value: complex
    ) -> Tensor:
        """Put a number before and after each axis, as many times as its pair of widths says."""
        if all([type(width) is int and width == 0 for pair in widths for width in pair]):
            return self.copy(x)
        for axis, pair in enumerate(widths):
            if any(type(width) is not int or width for width in pair):
                dims = self.dims(x)
                before, after = (
                    self.filled([*dims[:axis], width, *dims[axis + 1 :]], value, x)
                    for width in pair
                )
                x = self.concat([before, x, after], axis)
        return x

    @kernel(STANDARD, "linear")
    def pad_from_edges(
        self: Functions, x: Tensor, widths: Sequence[Sequence[Dimension]], mode: str
    ) -> Tensor:
        """As `pad`, in NumPy's mode "edge", "reflect", "symmetric" or "wrap". No axis is empty."""
        for axis, (before, after) in enumerate(widths):
            if any([type(width) is not int or width != 0 for width in (before, after)]):
                length = self.adapter.tracing.length(x, axis)
                places = self.positions(before + length + after, x)
                places = places - self.measure(before, places)
                x = self.take(x, _sources(places, self.measure(length, places), mode).tensor, axis)
        return x

    @moves
    def tril(self: Functions, x: Tensor, k: int) -> Tensor:
        return self.where((self._offsets(x) <= k).tensor, x, Term(self, x).operand(0))

    @moves
    def triu(self: Functions, x: Tensor, k: int) -> Tensor:
        return self.where((self._offsets(x) >= k).tensor, x, Term(self, x).operand(0))

    def _offsets(self: Functions, x: Tensor) -> Term:
        """Return the number of the diagonal on which each element of a matrix lies."""
        rows, columns = (self.positions(length, x) for length in self.dims(x)[-2:])
        return columns - Term(self, self.expand_dims(rows.tensor, 1))

    @kernel(STANDARD, "linear")
    def diag(self: Functions, x: Tensor, k: int) -> Tensor:
        """Make a square matrix with a vector that is not empty on one diagonal."""
        row = self.pad(x, [(max(k, 0), max(-k, 0))], 0) if k else x
        places = self.positions(self.dims(row)[0], x)
        is_on = places - Term(self, self.expand_dims(places.tensor, 1)) == k
        return t.where(is_on, Term(self, row), 0).tensor

    @moves
    def diagonal(self: Functions, x: Tensor, offset: int) -> Tensor:
        """Return a diagonal of the last two axes."""
        last = len(self.dims(x)) - 1
        x = (
            self.slice(x, last, offset, None)
            if offset > 0
            else self.slice(x, last - 1, -offset, None)
        )
        x = self.slice(x, last, 0, self.dims(x)[-2])
        *batch, _, side = self.dims(x)
        flat = self.reshape(self.slice(x, last - 1, 0, side), [*batch, side * side])
        steps = self.positions(side, x)
        return self.take(flat, (steps * self.measure(side + 1, steps)).tensor, last - 1)


def _sources(places: Term, length: Term, mode: str) -> Term:
    """Return the element that belongs at each place of an axis that goes on to both sides."""
    if mode == "edge":
        return t.minimum(t.maximum(places, 0), length - 1)
    if mode == "wrap":
        return t.call("remainder", places, length)
    period = length * 2 if mode == "symmetric" else length * 2 - 2
    places = t.call("remainder", places, period)
    return t.where(places < length, places, period - places - int(mode == "symmetric"))
