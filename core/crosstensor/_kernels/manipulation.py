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
"""Declares a kernel that only moves elements, and so works in any dtype that holds them."""
WHOLE = slice(None)


def is_one(dim: Dimension) -> bool:
    """Tell whether a dimension is known to be 1, without asking a run-time scalar."""
    return type(dim) is int and dim == 1


def _is_zero(dim: Dimension) -> bool:
    return type(dim) is int and dim == 0


class Manipulation(Capability):
    """A dimension is an int, or a run-time scalar of the framework."""

    def dims(self: Functions, x: Tensor) -> list[Dimension]:
        """Return the shape, with a run-time scalar for each length that is not known."""
        return list(self.adapter.tracing.shape(x))

    def last_axis(self: Functions, x: Tensor) -> int:
        return len(self.dims(x)) - 1

    def index_dtype(self: Functions) -> DType:
        """Return the dtype of indices: int64, or int32 on a backend without it."""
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
        counted = np.arange(length, dtype=dtype.dtype)
        return self.adapter.exchange.load_all([counted], device or "cpu")[0]

    def positions(self: Functions, length: Dimension, beside: Tensor) -> Term:
        """Return the indices of an axis, on the device of another tensor."""
        device = self.adapter.inventory.device_beside(beside)
        counted = self.arange(length, self.index_dtype(), device)
        return Term(self, self.conform(counted, beside))

    def measure(self: Functions, length: Dimension, beside: Term) -> Term:
        """Return a dimension as a term of another's dtype."""
        if type(length) is not int and self.adapter.owns(length):
            return Term(self, length).cast(beside.dtype)
        return Term(self, beside.operand(length))

    def as_column(self: Functions, vector: Term) -> Term:
        """Turn a vector into a matrix of one column, which broadcasts against a row."""
        return Term(self, self.expand_dims(vector.tensor, 1))

    def filled(self: Functions, shape: Sequence[Dimension], value: complex, like: Tensor) -> Tensor:
        """Make a tensor with the dtype, the device and the class of another."""
        device = self.adapter.inventory.device_beside(like)
        return self.conform(self.full(shape, value, self.adapter.dtype(like), device), like)

    @kernel(STANDARD, "exact")
    def zeros_like(self: Functions, x: Tensor) -> Tensor:
        device = self.adapter.inventory.device_beside(x)
        return self.conform(self.zeros(self.dims(x), self.adapter.dtype(x), device), x)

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
        if k:
            columns = columns - k
        return (self.as_column(rows) == columns).cast(dtype).tensor

    @kernel({"float"}, "exact", ())
    def ramp(
        self: Functions, length: int, start: float, step: float, dtype: DType, device: str | None
    ) -> Tensor:
        """Return `start + step * arange(length)`, computed in the widest float and then cast."""
        counter = dtypes.int32 if length < 2**31 else self.index_dtype()
        places = Term(self, self.arange(length, counter, device))
        places = places.cast(self.adapter.inventory.nearest(dtypes.float64))
        if step != 1:
            places = places * step
        return (places + start).cast(dtype).tensor

    @kernel({"float"}, "exact", ())
    def linspace(
        self: Functions, start: float, stop: float, num: int, dtype: DType, device: str | None
    ) -> Tensor:
        """As `ramp`, up to `stop` itself. There are two points or more, and the dtype holds all."""
        step = (stop - start) / (num - 1)
        line = self.kernel_for("ramp", dtype)(num - 1, start, step, dtype, device)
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
        is_empty = dims is not None and 0 in dims  # Some frameworks cannot infer a length then.
        return self.reshape(x, [0] if is_empty else [-1])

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
        dims = [1] * (len(shape) - len(dims)) + dims
        multiples = [new if is_one(old) else 1 for old, new in zip(dims, shape, strict=True)]
        return self.tile(self.reshape(x, dims), multiples) if dims else x

    @moves
    def strided(self: Functions, x: Tensor, slices: Sequence[slice]) -> Tensor:
        """Slice the leading axes. Steps are positive.

        Where an axis has a known length and int bounds, 0 <= start <= stop <= length.
        """
        if not hasattr(x, "__getitem__"):
            raise self.unsupported("slicing, as it lacks the kernel strided")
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
        bounds = pairwise([0, *accumulate(sizes)])
        return [self.slice(x, axis, start, stop) for start, stop in bounds]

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
        """As `repeat`, with a count for each element.

        The counts are of the index dtype, and add up to `total`.
        """
        ends = self.cumulative_sum(counts, 0)
        sources = self.searchsorted(ends, self.positions(total, x).tensor, True)
        return self.take(x, self.cast(sources, self.index_dtype()), axis)

    @kernel(STANDARD, "exact")
    def pad(
        self: Functions, x: Tensor, widths: Sequence[Sequence[Dimension]], value: complex
    ) -> Tensor:
        """Put a number before and after each axis, as many times as its pair of widths says."""
        if all([_is_zero(before) and _is_zero(after) for before, after in widths]):
            return self.copy(x)
        for axis, (before, after) in enumerate(widths):
            if _is_zero(before) and _is_zero(after):
                continue
            dims = self.dims(x)
            head = self.filled([*dims[:axis], before, *dims[axis + 1 :]], value, x)
            tail = self.filled([*dims[:axis], after, *dims[axis + 1 :]], value, x)
            x = self.concat([head, x, tail], axis)
        return x

    @kernel(STANDARD, "linear")
    def pad_from_edges(
        self: Functions, x: Tensor, widths: Sequence[Sequence[Dimension]], mode: str
    ) -> Tensor:
        """As `pad`, in NumPy's mode "edge", "reflect", "symmetric" or "wrap". No axis is empty."""
        for axis, (before, after) in enumerate(widths):
            if _is_zero(before) and _is_zero(after):
                continue
            length = self.adapter.tracing.length(x, axis)
            if type(before) is int and type(after) is int:  # Only the margins need a gather.
                head = [self._continued(x, axis, -before, before, mode)] if before else []
                tail = [self._continued(x, axis, length, after, mode)] if after else []
                x = self.concat([*head, x, *tail], axis)
            else:
                x = self._continued(x, axis, -before, before + length + after, mode)
        return x

    def _continued(
        self: Functions, x: Tensor, axis: int, start: Dimension, count: Dimension, mode: str
    ) -> Tensor:
        """Take `count` elements from `start` on, of an axis that goes on to both sides."""
        places = self.positions(count, x)
        places = places + self.measure(start, places)
        length = self.measure(self.adapter.tracing.length(x, axis), places)
        return self.take(x, _sources(places, length, mode).tensor, axis)

    @moves
    def tril(self: Functions, x: Tensor, k: int) -> Tensor:
        return self.where((self._offsets(x) <= k).tensor, x, Term(self, x).operand(0))

    @moves
    def triu(self: Functions, x: Tensor, k: int) -> Tensor:
        return self.where((self._offsets(x) >= k).tensor, x, Term(self, x).operand(0))

    def _offsets(self: Functions, x: Tensor) -> Term:
        """Return the number of the diagonal on which each element of a matrix lies."""
        rows, columns = (self.positions(length, x) for length in self.dims(x)[-2:])
        return columns - self.as_column(rows)

    @kernel(STANDARD, "linear")
    def diag(self: Functions, x: Tensor, k: int) -> Tensor:
        """Make a square matrix with a vector that is not empty on one diagonal."""
        row = self.pad(x, [(max(k, 0), max(-k, 0))], 0) if k else x
        places = self.positions(self.dims(row)[0], x)
        is_on_diagonal = places - self.as_column(places) == k
        return t.where(is_on_diagonal, Term(self, row), 0).tensor

    @moves
    def diagonal(self: Functions, x: Tensor, offset: int) -> Tensor:
        """Return a diagonal of the last two axes."""
        last = self.last_axis(x)
        if offset > 0:
            x = self.slice(x, last, offset, None)
        else:
            x = self.slice(x, last - 1, -offset, None)
        # In a flattened square, the main diagonal is every (side + 1)th element.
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
    # A period is the axis and its mirror image. "symmetric" repeats the ends, and "reflect" not.
    period = length * 2 if mode == "symmetric" else length * 2 - 2
    places = t.call("remainder", places, period)
    mirrored = period - places
    if mode == "symmetric":
        mirrored = mirrored - 1
    return t.where(places < length, places, mirrored)
