"""The one walker of nests. It parts a nest into its leaves and a tree of its containers.

`flatten({"w": x, "layers": [y, z]})` gives the leaves `[x, y, z]`, and a tree that has the index of
each leaf in its place: `{"w": 0, "layers": [1, 2]}`. The tree can rebuild the nest around other
leaves, and its signature tells whether two nests have the same structure.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any, TypeAlias

from crosstensor._base.errors import ConversionError, a_type
from crosstensor._runtime.owners import find_adapter, known_owner
from crosstensor._runtime.wrappers import Maker, Wrapper
from crosstensor._trees.containers import children, kind_of, open_container

MAX_DEPTH = 100

# A list that holds one list twice, which holds another twice, and so on, is small but has a vast
# number of places. A nest may have so many places, and so many more for each entry that it has.
_FREE_PLACES = 100_000
_MOST_GROWTH = 1000

_SCALARS = (int, float, bool, str, type(None))

Path: TypeAlias = tuple[Hashable, ...]
"""The keys that lead from the root of a nest to one place in it."""


def flatten(
    x: object,
    *,
    keep_ties: bool = False,
    is_leaf: Callable[[Any], object] | None = None,
    keep_wrappers: bool = False,
) -> tuple[list[Any], "Tree"]:
    """Take a nest apart. Whatever is no container is a leaf.

    Args:
        x: The nest.
        keep_ties: Whether an object that occurs several times is one leaf, or one container, and
            is one again in the rebuilt nest. Otherwise each place is a leaf of its own.
        is_leaf: Picks what is a leaf at once, with no attempt to open it.
        keep_wrappers: Whether an `xt.Array` is a leaf. Otherwise its tensor is, and a tensor that
            is put in its place is wrapped again.
    """
    if is_leaf is None and known_owner(id(type(x))) is not None:
        return [x], _LeafTree(0)
    walk = _Flattening(keep_ties, is_leaf, keep_wrappers)
    root = walk.visit(x, ())
    return walk.leaves, _as_tree(root)


def subscripts(path: Path) -> str:
    """Write a path as Python would follow it: `[0]['w']`."""
    return "".join([f"[{key!r}]" for key in path])


class StructureError(Exception):
    """At `path`, a nest holds `found`, which is no container like the root of `expected`."""

    def __init__(self, found: object, expected: "_ContainerTree") -> None:
        super().__init__()
        self.found = found
        self.expected = expected
        self.path: Path = ()

    def described(self) -> str:
        """Say where the nests part, to follow the words "differs from"."""
        given = children(self.found)
        found = a_type(self.found)
        if given is not None:
            found += f" with the keys {list(given)}"
        wanted = f"{self.expected.cls.__name__} with {list(self.expected.keys)}"
        place = f" at {subscripts(self.path)}" if self.path else ""
        return f"{place}: it has {found:.200} in place of the {wanted:.200}"


class Tree:
    """The containers of a nest, without its leaves."""

    __slots__ = ()

    keys: Sequence[Hashable] = ()
    slots: Sequence["_Slot"] = ()

    @property
    def branches(self) -> list["Tree"]:
        """The tree at each key."""
        return [_as_tree(slot) for slot in self.slots]

    @property
    def is_leaf(self) -> bool:
        return isinstance(self, _LeafTree)

    def has_wrappers(self) -> bool:
        """Tell whether a leaf was taken out of an `xt.Array`."""
        return False

    def rebuild(self, leaves: Sequence[Any]) -> Any:
        """Return the same nest around other leaves."""
        raise NotImplementedError

    def leaves_of(self, x: Any) -> list[Any]:
        """List what another nest holds where this has its leaves, or raise StructureError."""
        raise NotImplementedError

    def signature(self) -> Hashable:
        """Return a value that is equal for trees without ties that rebuild equal nests."""
        raise NotImplementedError

    def size(self) -> int:
        """Count the places at which there is a leaf."""
        if self.is_leaf:
            return 1
        return sum([1 if isinstance(s, int) else s.size() for s in self.slots])

    def paths(self, start: Path = ()) -> Iterator[tuple[Path, int]]:
        """Yield the path to each occurrence of a leaf, with the leaf's index."""
        raise NotImplementedError

    def names(self, root: str) -> list[str]:
        """Name the place of each leaf, as in `root[0]['w']`."""
        return [root + subscripts(path) for path, _ in self.paths()]

    def broadcast(self, prefix: object, name: str) -> list[Any]:
        """Give each leaf the value that another nest has at its place, or at a place above it."""
        given = children(prefix)
        if given is None:
            return [prefix] * self.size()
        if self.is_leaf or set(given) != set(self.keys):
            wanted = "a single value" if self.is_leaf else f"the keys {list(self.keys)}"
            raise ValueError(
                f"{name} is {a_type(prefix)} with the keys {list(given)}, which does not match "
                f"what it stands for; give {wanted}"
            )
        pairs = zip(self.keys, self.branches, strict=True)
        return [x for key, tree in pairs for x in tree.broadcast(given[key], f"{name}[{key!r}]")]


class _LeafTree(Tree):
    """The tree of a nest that is a single leaf."""

    __slots__ = ("index",)

    def __init__(self, index: int) -> None:
        self.index = index

    def rebuild(self, leaves: Sequence[Any]) -> Any:
        return leaves[self.index]

    def leaves_of(self, x: Any) -> list[Any]:
        return [x]

    def paths(self, start: Path = ()) -> Iterator[tuple[Path, int]]:
        yield start, self.index

    def signature(self) -> Hashable:
        return None


class _WrapperTree(_LeafTree):
    """A leaf that was taken out of an `xt.Array`. A tensor in its place is wrapped again."""

    __slots__ = ("maker",)

    def __init__(self, index: int, maker: Maker) -> None:
        self.index = index
        self.maker = maker

    def has_wrappers(self) -> bool:
        return True

    def rebuild(self, leaves: Sequence[Any]) -> Any:
        x = leaves[self.index]
        return x if find_adapter(x) is None else self.maker._around(x)

    def _fill(self, leaves: Sequence[Any], tied: dict[Tree, Any]) -> Any:
        if self not in tied:
            tied[self] = self.rebuild(leaves)
        return tied[self]

    def leaves_of(self, x: Any) -> list[Any]:
        return [x._value() if isinstance(x, Wrapper) else x]

    def signature(self) -> Any:
        return self.maker


class _ContainerTree(Tree):
    """A container.

    Attributes:
        slots: The child at each of its `keys`.
        make: Builds such a container from a list of children. A tuple, list or dict needs none.
        kind: Its class, with what it holds beside its children.
        is_flat: Whether all its children are plain leaves.
        is_tied: Whether it occurs several times in the nest, and must be rebuilt only once.
    """

    __slots__ = ("cls", "is_flat", "is_tied", "keys", "kind", "make", "slots")

    def __init__(
        self,
        x: object,
        keys: Sequence[Hashable],
        slots: list["_Slot"],
        make: Callable[[list[Any]], Any] | None,
        is_flat: bool,
    ) -> None:
        self.cls = type(x)
        self.kind = self.cls if make is None else kind_of(x, make)
        self.keys = keys
        self.slots = slots
        self.make = make
        self.is_flat = is_flat
        self.is_tied = False

    def has_wrappers(self) -> bool:
        if self.is_flat:
            return False
        return any([slot.has_wrappers() for slot in self.slots if not isinstance(slot, int)])

    def rebuild(self, leaves: Sequence[Any]) -> Any:
        return self._fill(leaves, {})

    def _fill(self, leaves: Sequence[Any], tied: dict[Tree, Any]) -> Any:
        if self.is_tied and self in tied:
            return tied[self]
        values = []
        for slot in self.slots:  # A comprehension would be a call of its own.
            values.append(leaves[slot] if isinstance(slot, int) else slot._fill(leaves, tied))
        built: Any = values
        if self.make is not None:
            built = self.make(values)
        elif self.cls is dict:
            built = dict(zip(self.keys, values))  # noqa: B905 (the keyword would double the time)
        elif self.cls is tuple:
            built = tuple(values)
        if self.is_tied:
            tied[self] = built
        return built

    def leaves_of(self, x: Any) -> list[Any]:
        values = self._children_of(x)
        if values is None:
            raise StructureError(x, self)
        if self.is_flat:
            return values
        leaves = []
        for i, slot in enumerate(self.slots):
            if isinstance(slot, int):
                leaves.append(values[i])
                continue
            try:
                leaves += slot.leaves_of(values[i])
            except StructureError as mismatch:
                mismatch.path = self.keys[i], *mismatch.path
                raise
        return leaves

    def _children_of(self, x: Any) -> list[Any] | None:
        """Return the children of a container like this one, in this one's order."""
        cls = type(x)
        keys = self.keys
        if cls is not self.cls:
            return None
        if cls is tuple or cls is list:
            return list(x) if len(x) == len(keys) else None
        given = children(x)
        if given is None or len(given) != len(keys):
            return None
        try:
            return [given[key] for key in keys]
        except KeyError:
            return None

    def signature(self) -> Hashable:
        below = [None if isinstance(slot, int) else slot.signature() for slot in self.slots]
        return self.kind, tuple(self.keys), tuple(below)

    def paths(self, start: Path = ()) -> Iterator[tuple[Path, int]]:
        for key, branch in zip(self.keys, self.branches, strict=True):
            yield from branch.paths((*start, key))


_Slot: TypeAlias = int | _ContainerTree | _WrapperTree
"""A child of a container. A leaf is its bare index there, which spares an object for each."""


def _as_tree(slot: _Slot) -> Tree:
    return _LeafTree(slot) if isinstance(slot, int) else slot


class _Flattening:
    """One pass over a nest."""

    __slots__ = ("is_leaf", "leaves", "next_check", "opened", "places", "seen", "unwraps")

    def __init__(
        self, keep_ties: bool, is_leaf: Callable[[Any], object] | None, keep_wrappers: bool
    ) -> None:
        self.leaves: list[Any] = []
        self.is_leaf = is_leaf
        self.unwraps = not keep_wrappers
        self.seen: dict[int, _Slot] | None = {} if keep_ties else None
        """By id, each object that has been met, if ties are kept."""
        # The containers are kept alive, with their sizes. One may make its children anew when it
        # is opened, and the id of a freed child would be used again.
        self.opened: list[tuple[object, int]] = []
        self.places = 0
        self.next_check = _FREE_PLACES

    def _check_growth(self) -> None:
        """Refuse a nest whose shared containers, spelled out, far outgrow the nest itself."""
        distinct = {id(x): size for x, size in self.opened}
        if self.places > _FREE_PLACES + _MOST_GROWTH * sum(distinct.values()):
            raise ConversionError(
                f"this nest holds the same containers so often that it has over {self.places:,} "
                "places; pass each container once"
            )
        self.next_check = 2 * self.places

    def visit(self, x: Any, ancestors: tuple[object, ...]) -> _Slot:
        """Collect the leaves of `x`, which lies inside some containers, and return its tree."""
        seen = self.seen
        if seen is not None and id(x) in seen:
            earlier = seen[id(x)]
            if isinstance(earlier, _ContainerTree):
                earlier.is_tied = True
            return earlier
        cls = type(x)
        slot: _Slot
        if self.is_leaf is not None and self.is_leaf(x):
            slot = self._leaf(x)
        elif cls is tuple or cls is list:
            slot = self._container(x, range(len(x)), x, None, ancestors)
        elif cls is dict:
            slot = self._container(x, list(x), x.values(), None, ancestors)
        else:
            container = None if cls in _SCALARS else open_container(x)
            slot = self._leaf(x) if container is None else self._container(x, *container, ancestors)
        if seen is not None:
            seen[id(x)] = slot
        return slot

    def _leaf(self, x: object) -> _Slot:
        index = len(self.leaves)
        if self.unwraps and isinstance(x, Wrapper):
            slot = _WrapperTree(index, x._maker())
            self.leaves.append(x._value())
            return slot
        self.leaves.append(x)
        return index

    def _container(
        self,
        x: object,
        keys: Sequence[Hashable],
        children: Iterable[object],
        make: Callable[[list[Any]], Any] | None,
        ancestors: tuple[object, ...],
    ) -> _ContainerTree:
        self.opened.append((x, len(keys)))
        self.places += len(keys)
        if self.places > self.next_check:
            self._check_growth()
        ancestors = *ancestors, x
        if len(ancestors) > MAX_DEPTH:
            raise _too_deep(ancestors)

        leaves = self.leaves
        takes_tensors_as_they_come = self.seen is None and self.is_leaf is None
        slots: list[_Slot] = []
        is_flat = True
        for child in children:
            if takes_tensors_as_they_come and known_owner(id(type(child))) is not None:
                slots.append(len(leaves))
                leaves.append(child)
            else:
                slot = self.visit(child, ancestors)
                slots.append(slot)
                is_flat = is_flat and type(slot) is int
        return _ContainerTree(x, keys, slots, make, is_flat)


def _too_deep(containers: Sequence[object]) -> ConversionError:
    if len({id(x) for x in containers}) < len(containers):
        return ConversionError("this nest contains itself; break the cycle")
    return ConversionError(f"this nest is more than {MAX_DEPTH} deep; flatten it")
