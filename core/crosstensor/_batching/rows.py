"""From the results of `fn` to a batch."""

from collections.abc import Callable, Iterator, Sequence
from itertools import repeat
from typing import Any

import numpy as np

from crosstensor._batching.buffers import Slab
from crosstensor._batching.leaves import Column, Leaf, leaf_like
from crosstensor._batching.places import Place
from crosstensor._batching.plan import Plan
from crosstensor._trees.trees import StructureError, Tree, flatten


class Layout:
    """What all the items of a pass have in common. The first result fixes it."""

    tree: Tree
    leaves: list[Leaf]

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.is_fixed = False
        self.first_result: object = None
        self.is_bare = False
        """Whether each result is a NumPy array with no container around it."""

    def take_apart(self, result: object, item: int) -> list[Any]:
        """Return the leaves of a result, or raise if it does not fit the first."""
        if not self.is_fixed:
            self._fix(result, item)
        try:
            leaves = self.tree.leaves_of(result)
        except StructureError as mismatch:
            expected = mismatch.expected.rebuild([leaf.first for leaf in self.leaves])
            place = Place(self._first_item, mismatch.path)
            raise place.other_structure(item, mismatch.found, expected) from None
        for position, leaf in enumerate(self.leaves):
            leaves[position] = leaf.accept(leaves[position], item)
        return leaves

    def spec(self) -> Any:
        size = self.plan.batch_size if self.plan.drop_remainder else None
        return self.tree.rebuild([leaf.spec(size) for leaf in self.leaves])

    def carries_gradient(self) -> bool:
        return self.is_fixed and any(leaf.carries_gradient() for leaf in self.leaves)

    def _fix(self, result: object, item: int) -> None:
        plan, (leaves, tree) = self.plan, flatten(result)
        paddings = plan.paddings.of_leaves(tree, Place(item))
        self.leaves = [
            leaf_like(leaves[i], Place(item, path), paddings[i], plan.target, plan.selected)
            for path, i in tree.paths()
        ]
        self.tree, self._first_item, self.is_bare = tree, item, type(result) is np.ndarray
        self.first_result = result
        self.is_fixed = True


class Rows:
    """A batch in the making: a row for each item, and a column for each leaf."""

    def __init__(self, layout: Layout) -> None:
        self.count = 0
        self._layout = layout
        self._columns: list[Column] = []
        self._joined: list[Callable[[], Any]] = []

    @property
    def is_full(self) -> bool:
        return self.count == self._layout.plan.batch_size

    def append(self, row: Sequence[Any]) -> None:
        for position, column in enumerate(self._columns or self._open()):
            column.append(row[position])
        self.count += 1

    def truncate(self, count: int) -> None:
        """Keep only the first rows."""
        for column in self._columns:
            if isinstance(column, Slab):
                column.truncate(count)
            else:
                del column[count:]
        self.count = count
        self._joined = []

    def shortcut(self) -> Callable[[object], bool] | None:
        """Return the slab's quick way in, if the results are bare arrays. Its caller counts."""
        if not self._layout.is_bare:
            return None
        (column,) = self._columns or self._open()
        return column.shortcut() if isinstance(column, Slab) else None

    def __iter__(self) -> Iterator[Sequence[Any]]:
        return zip(*self._columns, strict=True) if self._columns else repeat((), self.count)

    def join(self) -> list[Callable[[], Any]]:
        """Do what any thread can towards the batch, such as starting its transfer to a GPU."""
        self._joined = [leaf.join(self._columns[i]) for i, leaf in enumerate(self._layout.leaves)]
        return self._joined

    def batch(self) -> Any:
        """Return the batch. This belongs in the thread that will use it."""
        return self._layout.tree.rebuild([finish() for finish in self._joined or self.join()])

    def _open(self) -> list[Column]:
        size = self._layout.plan.batch_size
        self._columns = [leaf.column(size) for leaf in self._layout.leaves]
        return self._columns
