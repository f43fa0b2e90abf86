"""A function's arguments and results: nests, which may hold objects such as a decoder's cache."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import crosstensor as xt
from crosstensor._base.typing import Tensor
from crosstensor._trees.trees import flatten

_DEEPEST = 4
"""Through how many objects, one inside the other, tensors are looked for."""

_TENSOR = object()
"""Stands among a skeleton's leaves where a tensor was."""


class Skeleton:
    """A value without its tensors.

    Args:
        value: The value to take apart.
        tensors: A list to which its tensors are appended.
        depth: How many objects the value is inside of.

    Attributes:
        count: The number of tensors that it had.
        is_tensor: Whether it had one tensor, and no other leaf.
    """

    def __init__(self, value: Any, tensors: list[Tensor], depth: int = 0) -> None:
        leaves, self._tree = flatten(value)
        count_before = len(tensors)
        self._leaves = [_emptied(leaf, tensors, depth) for leaf in leaves]
        self.count: int = len(tensors) - count_before
        self.is_tensor: bool = self.count == len(leaves) == 1

    def fill(self, tensors: Iterator[Tensor]) -> Any:
        """Return the value around the next tensors."""
        return self._tree.rebuild([_filled(leaf, tensors) for leaf in self._leaves])

    def names(self, prefix: str) -> list[str]:
        """Name each tensor by the way to it, as in `prefix.layers.0.keys`."""
        start = [prefix] if prefix else []
        names: list[str] = []
        for path, index in self._tree.paths():
            name = ".".join(map(str, [*start, *path]))
            leaf = self._leaves[index]
            if isinstance(leaf, _EmptiedObject):
                names += leaf.fields.names(name)
            elif leaf is _TENSOR:
                names.append(name)
        return names

    def options(self) -> list[Any]:
        """List the plain values among the leaves, and None for each other leaf."""
        return [x if isinstance(x, bool | int | float | str) else None for x in self._leaves]


class _EmptiedObject:
    """Stands among a skeleton's leaves for an object whose attributes hold tensors."""

    def __init__(self, cls: type, fields: Skeleton) -> None:
        self.cls = cls
        self.fields = fields


def _emptied(leaf: Any, tensors: list[Tensor], depth: int) -> Any:
    """Append a leaf's tensors to `tensors`, and return what stands for the leaf without them."""
    if xt.is_tensor(leaf):
        tensors.append(leaf)
        return _TENSOR
    if depth < _DEEPEST and hasattr(leaf, "__dict__") and not callable(leaf):
        fields = Skeleton(dict(vars(leaf)), tensors, depth + 1)
        if fields.count:
            return _EmptiedObject(type(leaf), fields)
    return leaf


def _filled(leaf: Any, tensors: Iterator[Tensor]) -> Any:
    if leaf is _TENSOR:
        return next(tensors)
    if not isinstance(leaf, _EmptiedObject):
        return leaf
    made: Any = object.__new__(leaf.cls)
    for name, value in leaf.fields.fill(tensors).items():
        object.__setattr__(made, name, value)
    return made
