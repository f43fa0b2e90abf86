"""Nests with gaps, for the transforms, which hand a framework some leaves and hold the rest."""

from collections.abc import Callable, Sequence
from typing import Any

from crosstensor._trees.trees import Tree, flatten


class Template:
    """A nest with the leaves at some places taken out, which it does not keep alive."""

    __slots__ = ("_is_whole", "leaves", "places", "tree")

    def __init__(self, tree: Tree, leaves: Sequence[Any], places: Sequence[int]) -> None:
        self.tree = tree
        self.places = places
        self._is_whole = len(places) == len(leaves) and list(places) == list(range(len(places)))
        gaps = [None] * len(places)
        self.leaves = gaps if self._is_whole else replaced(leaves, places, gaps)

    def fill(self, values: Sequence[Any]) -> Any:
        """Return the nest with these values at the places."""
        if self._is_whole and len(values) == len(self.places):
            return self.tree.rebuild(values)
        return self.tree.rebuild(replaced(self.leaves, self.places, values))

    def for_gradients(self) -> "Template":
        """Return the template that has None for each other leaf, as a gradient does."""
        return Template(self.tree, [None] * len(self.leaves), self.places)


def partition(nest: object, is_taken: Callable[[Any], bool]) -> tuple[list[Any], Template]:
    """Part a nest into some of its leaves, and all the rest."""
    leaves, tree = flatten(nest)
    places = [i for i, x in enumerate(leaves) if is_taken(x)]
    return [leaves[i] for i in places], Template(tree, leaves, places)


def replaced(leaves: Sequence[Any], places: Sequence[int], values: Sequence[Any]) -> list[Any]:
    """Return the leaves with other values at some places."""
    new = list(leaves)
    for place, value in zip(places, values, strict=True):
        new[place] = value
    return new
