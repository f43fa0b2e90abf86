"""The locations in a result, and how a difference between items is reported."""

from typing import Any, NamedTuple

import numpy as np

from crosstensor._base.errors import ShapeError, a_type
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.owners import find_adapter
from crosstensor._trees.containers import open_container
from crosstensor._trees.trees import Path, subscripts


class Location(NamedTuple):
    """A location in the result of one item, which prints as "item 0['tokens']"."""

    item: int
    path: Path = ()

    def __str__(self) -> str:
        return f"item {self.item}{subscripts(self.path)}"

    def contrast(self, item: int, found: str, expected: str) -> str:
        """Say how another item differs in this location."""
        return f"{Location(item, self.path)} {found}, but {self} {expected}"

    def other_structure(self, item: int, found: object, expected: object) -> ShapeError:
        advice = "return the same structure for every item"
        if isinstance(found, list) and isinstance(expected, list):
            advice += ", and a list of numbers as an array, which padded_shapes can pad"
        contrast = self.contrast(item, f"is {_describe(found)}", f"is {_describe(expected)}")
        return ShapeError(f"{contrast}; {advice}")


def tensor_owner(x: Any) -> Adapter | None:
    """Return the adapter of a tensor. One of strings, dates or objects counts as an object."""
    owner = find_adapter(x)
    if isinstance(x, (np.ndarray, np.generic)):
        return None if x.dtype.kind in "OSUTMm" or x.dtype.names else owner
    return None if owner is None or owner.dtype(x).name == "string" else owner


def _describe(x: object) -> str:
    owner = find_adapter(x)
    container = open_container(x)
    if owner is not None:
        return f"a {'sparse' if owner.is_sparse(x) else 'dense'} tensor of {owner.dtype(x)}"
    if container is None:
        return "None" if x is None else a_type(x)
    if isinstance(x, (list, tuple)):
        return f"{a_type(x)} of {len(x)}"
    return f"{a_type(x)} with the keys {list(container.keys)}"
