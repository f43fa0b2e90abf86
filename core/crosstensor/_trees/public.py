"""The functions of `xt.tree`. As in JAX, None is no leaf, but a place where there is none."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from crosstensor._base.errors import a_type
from crosstensor._trees import trees
from crosstensor._trees.templates import Template

IsLeaf = Callable[[Any], object] | None


class Structure:
    """The containers of a nest. Two are equal if they would rebuild the same nest."""

    __module__ = "crosstensor.tree"

    def __init__(self, template: Template) -> None:
        self._template = template

    @property
    def num_leaves(self) -> int:
        return len(self._template.places)

    def _key(self) -> object:
        return self._template.tree.signature(), tuple(self._template.places)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Structure) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __getstate__(self) -> dict[str, Any]:
        return {"nest": self._template.fill([0] * self.num_leaves)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        _, structure = flatten(state["nest"])
        self._template = structure._template

    def __repr__(self) -> str:
        nest = self._template.fill([...] * self.num_leaves)
        return f"Structure({nest!r})".replace("Ellipsis", "*")


def flatten(tree: Any, /, is_leaf: IsLeaf = None) -> tuple[list[Any], Structure]:
    """Part a nest into its leaves and its structure. A dict gives its values in its own order.

    Args:
        tree: The nest.
        is_leaf: Picks what is to count as a leaf, though it is a container or None.

    >>> xt.tree.flatten({"w": 1, "layers": [2, None]})
    ([1, 2], Structure({'w': *, 'layers': [*, None]}))
    """
    found, containers = trees.flatten(tree, is_leaf=is_leaf, keep_wrappers=True)
    keeps_none = is_leaf is not None and any([x is None for x in found]) and is_leaf(None)
    places = [i for i, x in enumerate(found) if keeps_none or x is not None]
    structure = Structure(Template(containers, found, places))
    return (found if len(places) == len(found) else [found[i] for i in places]), structure


def unflatten(structure: Structure, leaves: Iterable[Any], /) -> Any:
    """Put leaves into a structure that `flatten` has given.

    >>> xt.tree.unflatten(xt.tree.flatten({"w": 1, "b": (2, 3)})[1], "xyz")
    {'w': 'x', 'b': ('y', 'z')}
    """
    if not isinstance(structure, Structure):
        raise TypeError(f"unflatten got {a_type(structure)} first; give the structure from flatten")
    given = list(leaves)
    if len(given) != structure.num_leaves:
        raise ValueError(
            f"this structure holds {structure.num_leaves} leaves, not {len(given)}; "
            "give one for each"
        )
    return structure._template.fill(given)


def leaves(tree: Any, /, is_leaf: IsLeaf = None) -> list[Any]:
    """List the leaves of a nest, as `flatten` does.

    >>> xt.tree.leaves({"w": 1, "layers": [2, None]})
    [1, 2]
    """
    if is_leaf is not None:
        return flatten(tree, is_leaf)[0]
    return [x for x in trees.flatten(tree, keep_wrappers=True)[0] if x is not None]


def map(f: Callable[..., Any], tree: Any, /, *rest: Any, is_leaf: IsLeaf = None) -> Any:
    """Apply a function to each leaf of a nest, and to what other nests hold in the same place.

    >>> xt.tree.map(lambda w, g: w - 0.5 * g, {"w": 1.0, "b": 2.0}, {"b": 2.0, "w": 1.0})
    {'w': 0.5, 'b': 1.0}
    """
    found, structure = flatten(tree, is_leaf)
    template = structure._template
    columns = [found]
    for number, other in enumerate(rest, start=2):
        try:
            theirs = template.tree.leaves_of(other)
        except trees.StructureError as mismatch:
            raise ValueError(
                f"nest {number} differs from the first{mismatch.described()}; "
                "give nests of one structure"
            ) from None
        columns.append([theirs[i] for i in template.places])
    if not rest:
        return template.fill([f(x) for x in found])
    return template.fill([f(*row) for row in zip(*columns, strict=True)])
