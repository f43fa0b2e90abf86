"""A module's arguments and results: nests, which may hold objects such as a decoder's cache."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import crosstensor as xt
from crosstensor._base.typing import Tensor
from crosstensor._trees.trees import flatten

_DEEPEST = 4
"""Through how many objects, one inside the other, tensors are looked for."""

_TENSOR = object()


class Layout:
    """A value without its tensors."""

    def __init__(self, value: Any, tensors: list[Tensor], depth: int = 0) -> None:
        """Take a value apart, and append its tensors to `tensors`."""
        leaves, self._tree = flatten(value)
        self.leaves: list[Any] = []
        first = len(tensors)
        for leaf in leaves:
            if xt.is_tensor(leaf):
                tensors.append(leaf)
                leaf = _TENSOR
            elif depth < _DEEPEST and hasattr(leaf, "__dict__") and not callable(leaf):
                fields = Layout(dict(vars(leaf)), tensors, depth + 1)
                leaf = _Object(type(leaf), fields) if fields.count else leaf
            self.leaves.append(leaf)
        self.count: int = len(tensors) - first

    def fill(self, tensors: Iterator[Tensor]) -> Any:
        """Return the value around the next tensors."""
        return self._tree.rebuild([_filled(leaf, tensors) for leaf in self.leaves])

    def names(self, root: str) -> list[str]:
        """Name each tensor by the way to it, as in `root.layers.0.keys`."""
        names: list[str] = []
        for path, index in self._tree.paths():
            leaf, name = self.leaves[index], ".".join(map(str, (root, *path) if root else path))
            if isinstance(leaf, _Object):
                names += leaf.fields.names(name)
            elif leaf is _TENSOR:
                names.append(name)
        return names

    def options(self) -> list[Any]:
        """List the plain values among the leaves, and None for each other leaf."""
        return [x if isinstance(x, bool | int | float | str) else None for x in self.leaves]


class _Object:
    def __init__(self, cls: type, fields: Layout) -> None:
        self.cls, self.fields = cls, fields


def _filled(leaf: Any, tensors: Iterator[Tensor]) -> Any:
    if leaf is _TENSOR:
        return next(tensors)
    if not isinstance(leaf, _Object):
        return leaf
    made: Any = object.__new__(leaf.cls)
    for name, value in leaf.fields.fill(tensors).items():
        object.__setattr__(made, name, value)
    return made
