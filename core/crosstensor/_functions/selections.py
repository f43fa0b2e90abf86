"""Reading an index by NumPy's rules."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from crosstensor._base import dtypes
from crosstensor._base.errors import ShapeError, type_name
from crosstensor._base.shape import MAX_RANK, differ
from crosstensor._base.typing import Dimension, Tensor
from crosstensor._calls.adoption import colocate, dense
from crosstensor._calls.dimensions import owner_of_dimension, read_shape, static_part
from crosstensor._calls.results import as_tensor, is_empty, known_dims
from crosstensor._functions.creation import asarray
from crosstensor._functions.gathering import from_front, listed
from crosstensor._functions.searching import nonzero
from crosstensor._functions.shaping import (
    broadcast_to,
    common_dims,
    moveaxis,
    permute_dims,
    reshape,
)
from crosstensor._kernels.manipulation import WHOLE
from crosstensor._kernels.terms import Term
from crosstensor._runtime.owners import find_adapter


class Selection:
    """An index, read as a slice of each axis and then a pick from some of them.

    The slices give a block. With its picked axes merged in front, that is a table of rows, of which
    the picks name some. A new axis is one of length 1 that has been added to `x`.
    """

    def __init__(
        self, function: str, x: Tensor, index: Any, *, through_where: bool = False
    ) -> None:
        given = list(index) if isinstance(index, tuple) else [index]
        if len(given) > 2 * MAX_RANK:
            raise IndexError(f"an index has at most {2 * MAX_RANK} entries; give a shorter one")
        tensors = [entry for entry in given if find_adapter(entry) is not None]
        self.adapter, (self.x, *_) = colocate(function, (x, *tensors))
        self.functions = self.adapter.functions
        self.expanded = self.x
        """The tensor with an axis of length 1 for each None in the index."""
        self.slices: list[slice] = []
        """One for each axis of `expanded`, with a positive step."""
        self.flipped_before: list[int] = []
        """The axes to reverse before slicing."""
        self.flipped_after: list[int] = []
        """The axes to reverse after slicing."""
        self.picks: dict[int, Tensor] = {}
        """The indices into each axis that has any."""
        self.dropped: list[int] = []
        """The axes that an int took, in an index without tensors."""
        self.mask: Tensor | None = None
        """With `through_where`, an index that is one mask. Nothing else is then worked out."""

        entries = [self._read(entry) for entry in given]
        if through_where and len(entries) == 1 and self._is_mask(entries[0]):
            self.mask = self._broadcastable(entries[0])
            if self.mask is not None:
                return
        picking = [i for i, entry in enumerate(entries) if not _is_slicing(entry)]
        self.is_scattered = bool(picking) and picking[-1] - picking[0] >= len(picking)
        """Whether a slice stands between two picks, as in `x[i, :, j]`."""
        has_tensors = any([type(entries[i]) is not int for i in picking])
        for entry in self._spelled_out(entries):
            self._add(entry, has_tensors)
        shapes = [self.functions.dims(indices) for indices in self.picks.values()]
        try:
            self.picked = common_dims(self.adapter, shapes)
            """The shape to which the picks broadcast."""
        except ShapeError as error:
            raise IndexError(f"as indices, {error}") from None

    def _broadcastable(self, mask: Tensor) -> Tensor | None:
        """Give a mask of the leading axes the rank of the tensor. An empty one gives None."""
        self._check_mask(mask, 0)
        dims = known_dims(self.adapter, mask)
        if 0 in dims:
            return None
        trailing = [1] * (len(known_dims(self.adapter, self.x)) - len(dims))
        return reshape(mask, [*self.functions.dims(mask), *trailing])

    def _read(self, entry: Any) -> Any:
        """Return None, `...`, a slice, an int, or an integer or bool tensor on this backend."""
        if _is_slicing(entry):
            return entry
        if owner_of_dimension(entry) is not None:
            device = self.adapter.inventory.device_beside(self.x)
            return self.functions.full((), entry, self.functions.index_dtype(), device)
        if type(entry) is int or isinstance(entry, np.integer):
            return int(entry)
        tensor = None
        if find_adapter(entry) is not None:
            _, indices = dense("an index", entry)
            tensor = asarray(indices, like=self.x)
        elif isinstance(entry, (list, tuple, range, bool)):
            tensor = listed(entry, self.x)
        if tensor is None or self.adapter.dtype(tensor).kind not in ("bool", *dtypes.INTEGRAL):
            raise IndexError(
                f"this {type_name(entry)} is no index; "
                "give ints, slices, None, ..., or integer or bool tensors"
            )
        return tensor

    def _is_mask(self, entry: Any) -> bool:
        return self.adapter.owns(entry) and self.adapter.dtype(entry).kind == "bool"

    def _spelled_out(self, entries: list[Any]) -> list[Any]:
        """Replace `...`, or the missing end, by whole slices."""
        rank = len(known_dims(self.adapter, self.x))
        used = sum([self._axes_used_by(entry) for entry in entries])
        dots = [i for i, entry in enumerate(entries) if entry is ...]
        if used > rank or len(dots) > 1:
            raise IndexError(
                f"this index does not fit a tensor of rank {rank}; "
                "give at most one entry per axis, and one ..."
            )
        at = dots[0] if dots else len(entries)
        return [*entries[:at], *[WHOLE] * (rank - used), *entries[at + 1 :]]

    def _axes_used_by(self, entry: Any) -> int:
        if entry is None or entry is ...:
            return 0
        return len(known_dims(self.adapter, entry)) if self._is_mask(entry) else 1

    def _add(self, entry: Any, has_tensors: bool) -> None:
        axis = len(self.slices)
        functions = self.functions
        is_mask = self._is_mask(entry)
        if entry is None or (is_mask and self.adapter.rank(entry) == 0):
            self.expanded = functions.expand_dims(self.expanded, axis)
            entry = WHOLE if entry is None else functions.flatten(entry)
        length = known_dims(self.adapter, self.expanded)[axis]
        if isinstance(entry, slice):
            self.slices.append(self._forwards(entry, axis, length))
        elif is_mask:
            self._check_mask(entry, axis)
            for indices in self._true_places(entry):
                self.picks[len(self.slices)] = indices
                self.slices.append(WHOLE)
        elif type(entry) is int and length is not None and not -length <= entry < length:
            raise IndexError(
                f"index {entry} is out of range for an axis of length {length}; "
                f"give one from {-length} to {length - 1}"
            )
        elif type(entry) is int and not has_tensors:
            self.dropped.append(axis)
            self.slices.append(self._forwards(slice(entry, entry + 1 or None), axis, length))
        else:
            indices = listed(entry, self.x) if type(entry) is int else entry
            self.picks[axis] = from_front(self.adapter, indices, self.expanded, axis, length)
            self.slices.append(WHOLE)

    def _true_places(self, mask: Tensor) -> Sequence[Tensor]:
        """Find a mask's true elements. A graph cannot count them, so a constant is read now."""
        known = self.functions.host_values(mask) if self.adapter.tracing.is_compiling() else None
        if known is None:
            return nonzero(mask)
        index = self.functions.index_dtype()
        return [asarray(places, dtype=index, like=self.x) for places in np.nonzero(known)]

    def _check_mask(self, mask: Tensor, axis: int) -> None:
        own = known_dims(self.adapter, mask)
        covered = known_dims(self.adapter, self.expanded)[axis : axis + len(own)]
        misfits = [a != 0 and differ(a, b) for a, b in zip(own, covered, strict=False)]
        if len(covered) < len(own) or any(misfits):
            raise IndexError(
                f"a mask of shape {own} does not fit axes of lengths {covered}; make them equal"
            )

    def _forwards(self, given: slice, axis: int, length: int | None) -> slice:
        """Return a slice with a positive step, and note if the axis must be reversed for that."""
        start, stop, step = [
            None if bound is None else read_shape([bound], self.adapter).given[0]
            for bound in (given.start, given.stop, given.step)
        ]
        if step is None:
            step = 1
        if type(step) is not int or step == 0:
            raise ValueError("a step is a constant, and not zero; give another")

        are_bounds_known = all([bound is None or type(bound) is int for bound in (start, stop)])
        if length is not None and are_bounds_known:
            places = range(length)[start:stop:step]
            if step < 0:
                self.flipped_after.append(axis)
                places = places[::-1]
            return _slice_of(places, length)
        if step == 1 and start is None and stop is None:
            return WHOLE
        if step > 0:
            return slice(start, stop, step)
        # The first element depends on the length, so turn the axis round and count from its end.
        self.flipped_before.append(axis)
        start, stop = [None if bound is None else -1 - bound for bound in (start, stop)]
        return slice(start, stop, -step)

    def block(self) -> Tensor:
        """Apply the slices."""
        block = self._flipped(self.expanded, self.flipped_before)
        if any([each is not WHOLE for each in self.slices]):
            block = self.functions.strided(block, self.slices)
        return self._flipped(block, self.flipped_after)

    def replaced(self, block: Tensor) -> Tensor:
        """Return `x` with another block."""
        block = self._flipped(block, self.flipped_after)
        if any([each is not WHOLE for each in self.slices]):
            block = self.functions.set_strided(
                self._flipped(self.expanded, self.flipped_before), self.slices, block
            )
        return reshape(self._flipped(block, self.flipped_before), self.functions.dims(self.x))

    def _flipped(self, x: Tensor, axes: list[int]) -> Tensor:
        return self.functions.flip(x, tuple(axes)) if axes and not is_empty(self.adapter, x) else x

    def is_empty(self, block: Tensor) -> bool:
        return is_empty(self.adapter, block) or static_part(self.picked).size == 0

    def _rest(self, block: Tensor) -> list[Dimension]:
        """Return the lengths of the axes that are only sliced."""
        dims = enumerate(self.functions.dims(block))
        return [n for axis, n in dims if axis not in self.picks and axis not in self.dropped]

    def _place(self) -> int:
        """Say where the picks' shape stands in the result: in front, if they are not adjacent."""
        return 0 if self.is_scattered or not self.picks else min(self.picks)

    def shape(self, block: Tensor) -> list[Dimension]:
        """Return the shape of `x[index]`."""
        rest = self._rest(block)
        place = self._place()
        return [*rest[:place], *self.picked, *rest[place:]]

    def picks_first(self) -> list[int]:
        """List the axes of a block, with the picked ones in front."""
        return [*self.picks, *[axis for axis in range(len(self.slices)) if axis not in self.picks]]

    def as_rows(self, block: Tensor) -> Tensor:
        """Merge the picked axes of a block into its first."""
        dims = self.functions.dims(block)
        count = math.prod([dims[axis] for axis in self.picks])
        return reshape(permute_dims(block, self.picks_first()), [count, *self._rest(block)])

    def as_block(self, rows: Tensor, block: Tensor) -> Tensor:
        """Undo `as_rows`, for new rows in place of those of a block."""
        dims = self.functions.dims(block)
        order = self.picks_first()
        apart = reshape(rows, [dims[axis] for axis in order])
        return permute_dims(apart, [order.index(axis) for axis in range(len(order))])

    def row_ids(self, block: Tensor) -> Tensor:
        """List the rows of `as_rows` that the picks name."""
        functions = self.functions
        dims = functions.dims(block)
        first_axis, *later_axes = self.picks
        ids = Term(functions, self.picks[first_axis]).cast(functions.index_dtype())
        for axis in later_axes:
            indices = Term(functions, self.picks[axis]).cast(functions.index_dtype())
            ids = ids * functions.measure(dims[axis], indices) + indices
        return functions.flatten(as_tensor(ids.tensor))

    def gathered(self, block: Tensor) -> Tensor:
        """Apply the picks. Only the elements that they name are read."""
        functions = self.functions
        if len(self.picks) == 1 and not self.is_scattered:
            ((axis, indices),) = self.picks.items()
            taken = functions.take(block, functions.flatten(indices), axis)
            return reshape(taken, self.shape(block))
        points = [broadcast_to(indices, self.picked) for indices in self.picks.values()]
        result = as_tensor(functions.take_points(permute_dims(block, self.picks_first()), points))
        if self._place() == 0:
            return result
        leading = list(range(len(self.picked)))
        return moveaxis(result, leading, [self._place() + axis for axis in leading])

    def to_rows(self, value: Tensor, block: Tensor) -> Tensor:
        """Arrange a value of the shape of `x[index]` as one row for each of `row_ids`."""
        leading = list(range(len(self.picked)))
        value = moveaxis(value, [self._place() + axis for axis in leading], leading)
        return reshape(value, [math.prod(self.picked), *self._rest(block)])


def _is_slicing(entry: Any) -> bool:
    return entry is None or entry is ... or isinstance(entry, slice)


def _slice_of(places: range, length: int) -> slice:
    """Spell rising places in an axis as the plainest slice."""
    if len(places) == length:
        return WHOLE
    if not places:
        return slice(0, 0)
    step = places.step if len(places) > 1 else 1
    return slice(places[0], places[-1] + 1, step)
