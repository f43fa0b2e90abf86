"""Working with nests: tuples, lists, dicts and dataclasses of tensors, to any depth."""

from typing import TYPE_CHECKING

from crosstensor._loading import on_first_use

if TYPE_CHECKING:
    from crosstensor._trees.public import *
else:
    __getattr__, __dir__ = on_first_use(__name__, ["_trees.public"])

__all__ = [
    "Structure",
    "flatten",
    "leaves",
    "map",
    "unflatten",
]
