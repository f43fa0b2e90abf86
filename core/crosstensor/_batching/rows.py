"""From the results of `fn` to a batch."""

from collections.abc import Callable, Iterator, Sequence
from itertools import repeat
from typing import Any

import numpy as np

from crosstensor._batching.buffers import Slab
from crosstensor._batching.leaves import Column, Leaf, leaf_like
from crosstensor._batching.locations import Location
from crosstensor._batching.options import BatchOptions
from crosstensor._trees.trees import StructureError, Tree, flatten


class Schema:
    """What all the results of an epoch have in common: a nest of leaves. The first fixes it."""

    tree: Tree
    leaves: list[Leaf]

    def __init__(self, options: BatchOptions) -> None:
        self.options = options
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
            location = Location(self._first_item, mismatch.path)
            raise location.other_structure(item, mismatch.found, expected) from None
        for position, leaf in enumerate(self.leaves):
            leaves[position] = leaf.accept(leaves[position], item)
        return leaves

    def spec(self) -> Any:
        size = self.options.batch_size if self.options.drop_remainder else None
        return self.tree.rebuild([leaf.spec(size) for leaf in self.leaves])

    def carries_gradient(self) -> bool:
        return self.is_fixed and any(leaf.carries_gradient() for leaf in self.leaves)

    def _fix(self, result: object, item: int) -> None:
        options = self.options
        leaves, tree = flatten(result)
        paddings = options.paddings.of_leaves(tree, Location(item))
        self.leaves = [
            leaf_like(
                leaves[i], Location(item, path), paddings[i], options.target, options.selected
            )
            for path, i in tree.paths()
        ]
        self.tree = tree
        self._first_item = item
        self.is_bare = type(result) is np.ndarray
        self.first_result = result
        self.is_fixed = True


class Rows:
    """A batch in the making: a row for each item, and a column for each leaf."""

    def __init__(self, schema: Schema) -> None:
        self.count = 0
        self._schema = schema
        self._columns: list[Column] = []
        self._joined: list[Callable[[], Any]] = []

    @property
    def is_full(self) -> bool:
        return self.count == self._schema.options.batch_size

    def append(self, row: Sequence[Any]) -> None:
        columns = self._columns or self._open()
        for position, column in enumerate(columns):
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
        """Return a quick way to append a result, if each is a bare NumPy array.

        It tells whether it has taken the result, and its caller then adds one to `count`.
        """
        if not self._schema.is_bare:
            return None
        (column,) = self._columns or self._open()
        return column.shortcut() if isinstance(column, Slab) else None

    def __iter__(self) -> Iterator[Sequence[Any]]:
        if not self._columns:  # A result without leaves still makes a row.
            return repeat((), self.count)
        return zip(*self._columns, strict=True)

    def join(self) -> list[Callable[[], Any]]:
        """Do what any thread can towards the batch, such as starting its transfer to a GPU."""
        self._joined = [leaf.join(self._columns[i]) for i, leaf in enumerate(self._schema.leaves)]
        return self._joined

    def batch(self) -> Any:
        """Return the batch. This belongs in the thread that will use it."""
        finishers = self._joined or self.join()
        return self._schema.tree.rebuild([finish() for finish in finishers])

    def _open(self) -> list[Column]:
        size = self._schema.options.batch_size
        self._columns = [leaf.column(size) for leaf in self._schema.leaves]
        return self._columns
