"""Reading an index by NumPy's rules."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from crosstensor._base import dtypes
from crosstensor._base.errors import ShapeError, type_name
from crosstensor._base.shape import MAX_RANK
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
        self.slices: list[slice] = []
        self.turned: list[int] = []
        """The axes to reverse before slicing."""
        self.reversed: list[int] = []
        """The axes to reverse after it."""
        self.picks: dict[int, Tensor] = {}
        self.dropped: list[int] = []
        """The axes that an int took, in an index without tensors."""
        self.mask: Tensor | None = None
        entries = [self._read(entry) for entry in given]
        if through_where and len(entries) == 1 and self._is_mask(entries[0]):
            self._check_mask(entries[0], 0)
            own = known_dims(self.adapter, entries[0])
            if 0 not in own:
                rest = len(known_dims(self.adapter, self.x)) - len(own)
                self.mask = reshape(entries[0], [*self.functions.dims(entries[0]), *[1] * rest])
                return
        picking = [
            i
            for i, entry in enumerate(entries)
            if not (entry is None or entry is ... or isinstance(entry, slice))
        ]
        self.is_scattered = bool(picking) and picking[-1] - picking[0] >= len(picking)
        has_tensors = any([type(entries[i]) is not int for i in picking])
        for entry in self._spelled_out(entries):
            self._add(entry, has_tensors)
        try:
            self.picked = common_dims(
                self.adapter, [self.functions.dims(p) for p in self.picks.values()]
            )
        except ShapeError as error:
            raise IndexError(f"as indices, {error}") from None

    def _read(self, entry: Any) -> Any:
        """Return None, `...`, a slice, an int, or an integer or bool tensor on this backend."""
        if entry is None or entry is ... or isinstance(entry, slice):
            return entry
        if owner_of_dimension(entry) is not None:
            return self.functions.full(
                (),
                entry,
                self.functions.index_dtype(),
                self.adapter.inventory.device_beside(self.x),
            )
        if type(entry) is int:
            return entry
        if isinstance(entry, np.integer):
            return int(entry)
        if find_adapter(entry) is not None or isinstance(entry, (list, tuple, range, bool)):
            is_tensor = find_adapter(entry) is not None
            tensor = (
                asarray(dense("an index", entry)[1], like=self.x)
                if is_tensor
                else listed(entry, self.x)
            )
            if self.adapter.dtype(tensor).kind in ("bool", *dtypes.INTEGRAL):
                return tensor
        raise IndexError(
            f"this {type_name(entry)} is no index; "
            "give ints, slices, None, ..., or integer or bool tensors"
        )

    def _is_mask(self, entry: Any) -> bool:
        return self.adapter.owns(entry) and self.adapter.dtype(entry).kind == "bool"

    def _spelled_out(self, entries: list[Any]) -> list[Any]:
        """Replace `...`, or the missing end, by whole slices."""
        rank = len(known_dims(self.adapter, self.x))
        used = sum(
            [
                len(known_dims(self.adapter, e))
                if self._is_mask(e)
                else e is not None and e is not ...
                for e in entries
            ]
        )
        dots = [i for i, entry in enumerate(entries) if entry is ...]
        if used > rank or len(dots) > 1:
            raise IndexError(
                f"this index does not fit a tensor of rank {rank}; "
                "give at most one entry per axis, and one ..."
            )
        at = dots[0] if dots else len(entries)
        return [*entries[:at], *[WHOLE] * (rank - used), *entries[at + 1 :]]

    def _add(self, entry: Any, has_tensors: bool) -> None:
        axis, functions = len(self.slices), self.functions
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
        """As `nonzero`. A graph could not tell their number, so a constant is read on the host."""
        known = self.functions.host_values(mask) if self.adapter.tracing.is_compiling() else None
        if known is None:
            return nonzero(mask)
        index = self.functions.index_dtype()
        return [asarray(places, dtype=index, like=self.x) for places in np.nonzero(known)]

    def _check_mask(self, mask: Tensor, axis: int) -> None:
        own = known_dims(self.adapter, mask)
        dims = known_dims(self.adapter, self.expanded)
        covered = dims[axis : axis + len(own)]
        if len(covered) < len(own) or any(
            [None not in (a, b) and a not in (0, b) for a, b in zip(own, covered, strict=True)]
        ):
            raise IndexError(
                f"a mask of shape {own} does not fit axes of lengths {covered}; make them equal"
            )

    def _forwards(self, given: slice, axis: int, length: int | None) -> slice:
        """Return a slice with a positive step, and note if its elements must then be reversed."""
        start, stop, step = [
            None if bound is None else read_shape([bound], self.adapter).given[0]
            for bound in (given.start, given.stop, given.step)
        ]
        step = 1 if step is None else step
        if type(step) is not int or step == 0:
            raise ValueError("a step is a constant, and not zero; give another")
        if length is not None and all(
            [bound is None or type(bound) is int for bound in (start, stop)]
        ):
            places = range(length)[start:stop:step]
            if step < 0:
                self.reversed.append(axis)
                places = places[::-1]
            if len(places) == length:
                return WHOLE
            return (
                slice(places[0], places[-1] + 1, places.step if len(places) > 1 else 1)
                if places
                else slice(0, 0)
            )
        if step > 0:
            return (
                WHOLE if start is None and stop is None and step == 1 else slice(start, stop, step)
            )
        # The first element depends on the length, so turn the axis round and count from its end.
        self.turned.append(axis)
        return slice(
            None if start is None else -1 - start, None if stop is None else -1 - stop, -step
        )

    def block(self) -> Tensor:
        """Apply the slices."""
        block = self._flipped(self.expanded, self.turned)
        if any([each is not WHOLE for each in self.slices]):
            block = self.functions.strided(block, self.slices)
        return self._flipped(block, self.reversed)

    def replaced(self, block: Tensor) -> Tensor:
        """Return `x` with another block."""
        block = self._flipped(block, self.reversed)
        if any([each is not WHOLE for each in self.slices]):
            block = self.functions.set_strided(
                self._flipped(self.expanded, self.turned), self.slices, block
            )
        return reshape(self._flipped(block, self.turned), self.functions.dims(self.x))

    def _flipped(self, x: Tensor, axes: list[int]) -> Tensor:
        return self.functions.flip(x, tuple(axes)) if axes and not is_empty(self.adapter, x) else x

    def is_empty(self, block: Tensor) -> bool:
        return is_empty(self.adapter, block) or static_part(self.picked).size == 0

    def _rest(self, block: Tensor) -> list[Dimension]:
        dims = enumerate(self.functions.dims(block))
        return [n for axis, n in dims if axis not in self.picks and axis not in self.dropped]

    def _place(self) -> int:
        """Say where the picks' shape stands in the result: in front, if they are not adjacent."""
        return 0 if self.is_scattered or not self.picks else min(self.picks)

    def shape(self, block: Tensor) -> list[Dimension]:
        """Return the shape of `x[index]`."""
        rest, place = self._rest(block), self._place()
        return [*rest[:place], *self.picked, *rest[place:]]

    def _picks_first(self) -> list[int]:
        return [*self.picks, *[axis for axis in range(len(self.slices)) if axis not in self.picks]]

    def as_rows(self, block: Tensor) -> Tensor:
        dims = self.functions.dims(block)
        count = math.prod([dims[axis] for axis in self.picks])
        return reshape(permute_dims(block, self._picks_first()), [count, *self._rest(block)])

    def as_block(self, rows: Tensor, block: Tensor) -> Tensor:
        dims, order = self.functions.dims(block), self._picks_first()
        apart = reshape(rows, [dims[axis] for axis in order])
        return permute_dims(apart, [order.index(axis) for axis in range(len(order))])

    def row_ids(self, block: Tensor) -> Tensor:
        functions, dims, ids = self.functions, self.functions.dims(block), None
        for axis, indices in self.picks.items():
            term = Term(functions, indices).cast(functions.index_dtype())
            ids = term if ids is None else ids * functions.measure(dims[axis], term) + term
        return functions.flatten(as_tensor(ids.tensor))  # type: ignore[union-attr]

    def gathered(self, block: Tensor) -> Tensor:
        """Apply the picks. Only the elements that they name are read."""
        functions, picked = self.functions, range(len(self.picked))
        if len(self.picks) == 1 and not self.is_scattered:
            ((axis, indices),) = self.picks.items()
            return reshape(
                functions.take(block, functions.flatten(indices), axis), self.shape(block)
            )
        points = [broadcast_to(indices, self.picked) for indices in self.picks.values()]
        result = as_tensor(functions.take_points(permute_dims(block, self._picks_first()), points))
        places = [self._place() + axis for axis in picked]
        return moveaxis(result, list(picked), places) if self._place() else result

    def to_rows(self, value: Tensor, block: Tensor) -> Tensor:
        picked = range(len(self.picked))
        value = moveaxis(value, [self._place() + axis for axis in picked], list(picked))
        return reshape(value, [math.prod(self.picked), *self._rest(block)])
