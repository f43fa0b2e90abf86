"""From the results of `fn` to a batch."""

from collections.abc import Callable, Iterator, Sequence
from itertools import repeat
from operator import call
from typing import Any

import numpy as np

from crosstensor._batching.buffers import Slab
from crosstensor._batching.leaves import Column, Leaf, leaf_like
from crosstensor._batching.plan import Plan
from crosstensor._batching.structure import Place, Structure


class Layout:
    """What all the items of a pass have in common. The first result fixes it."""

    structure: Structure
    leaves: list[Leaf]

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.is_fixed = False

    def take_apart(self, result: object, item: int) -> list[Any]:
        """Return the leaves of a result, or raise if it does not fit the first."""
        if not self.is_fixed:
            self._fix(result, item)
        leaves = self.structure.flatten(result, item)
        for position, leaf in enumerate(self.leaves):
            leaves[position] = leaf.accept(leaves[position], item)
        return leaves

    def spec(self) -> Any:
        size = self.plan.batch_size if self.plan.drop_remainder else None
        return self.structure.rebuild(leaf.spec(size) for leaf in self.leaves)

    def carries_gradient(self) -> bool:
        return self.is_fixed and any(leaf.carries_gradient() for leaf in self.leaves)

    def _fix(self, result: object, item: int) -> None:
        plan, structure = self.plan, Structure(result, Place(item))
        self.leaves = [
            leaf_like(tip.example, tip.place, padding, plan.target, plan.selected)
            for tip, padding in zip(
                structure.tips(), plan.paddings.of_leaves(structure), strict=True
            )
        ]
        self.structure, self.is_fixed = structure, True


class Rows:
    """A batch in the making: a row for each item, and a column for each leaf."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._columns: list[Column] = []
        self._appended = 0
        self._joined: list[Callable[[], Any]] | None = None
        self.shortcut: Callable[[object], bool] = _declined
        """Adds a result as it is, if that is safe. For light work, this halves the time taken."""

    @property
    def count(self) -> int:
        return len(self._columns[-1]) if self._columns else self._appended

    @property
    def is_full(self) -> bool:
        return self.count == self._layout.plan.batch_size

    def append(self, row: Sequence[Any]) -> None:
        if not self._appended:
            self._open_columns()
        for position, column in enumerate(self._columns):
            column.append(row[position])
        self._appended += 1

    def __iter__(self) -> Iterator[Sequence[Any]]:
        return zip(*self._columns, strict=False) if self._columns else repeat((), self.count)

    def join(self) -> list[Callable[[], Any]]:
        """Do what any thread can towards the batch, such as starting its transfer to a GPU."""
        pairs = zip(self._layout.leaves, self._columns, strict=True)
        self._joined = [leaf.join(column) for leaf, column in pairs]
        return self._joined

    def batch(self) -> Any:
        """Return the batch. This belongs in the thread that will use it."""
        return self._layout.structure.rebuild(map(call, self._joined or self.join()))

    def _open_columns(self) -> None:
        layout = self._layout
        self._columns = [leaf.column(layout.plan.batch_size) for leaf in layout.leaves]
        if type(layout.structure.example) is np.ndarray and isinstance(self._columns[0], Slab):
            self.shortcut = self._columns[0].shortcut()


def _declined(result: object) -> bool:
    return False
