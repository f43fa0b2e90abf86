"""The one walker of nests. It parts a nest into its leaves and a tree of its containers."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, TypeAlias

from crosstensor._base.errors import ConversionError, a_type
from crosstensor._runtime.owners import find_adapter
from crosstensor._runtime.wrappers import Maker, Wrapper
from crosstensor._trees.containers import children, kind_of, open_container

MAX_DEPTH = 100
_FREE_PLACES, _MOST_GROWTH = 100_000, 1000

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
    walk = _Walk(keep_ties, is_leaf, keep_wrappers)
    root = walk.visit(x, ())
    return walk.leaves, _as_tree(root)


def subscripts(path: Path) -> str:
    """Write a path as Python would follow it: `[0]['w']`."""
    return "".join([f"[{key!r}]" for key in path])


class StructureError(Exception):
    """At `path`, a nest holds `found`, which is no container like the root of `expected`."""

    def __init__(self, found: object, expected: "Tree") -> None:
        super().__init__()
        self.found, self.expected = found, expected
        self.path: Path = ()

    def described(self) -> str:
        """Say where the nests part, to follow the words "differs from"."""
        given = children(self.found)
        found = a_type(self.found) + ("" if given is None else f" with the keys {list(given)}")
        wanted = f"{getattr(self.expected, 'cls', object).__name__} with {list(self.expected.keys)}"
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
        return isinstance(self, _Leaf)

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


class _Leaf(Tree):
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


class _Wrapped(_Leaf):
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


class _Node(Tree):
    __slots__ = ("cls", "is_flat", "is_tied", "keys", "kind", "make", "slots")

    def __init__(
        self,
        x: object,
        keys: Sequence[Hashable],
        slots: list["_Slot"],
        make: Callable[[list[Any]], Any],
    ) -> None:
        self.cls, self.kind = type(x), kind_of(x, make)
        self.keys, self.slots, self.make = keys, slots, make
        self.is_flat = all([type(slot) is int for slot in slots])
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
        built = self.make(
            [leaves[s] if isinstance(s, int) else s._fill(leaves, tied) for s in self.slots]
        )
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
            try:
                leaves += [values[i]] if isinstance(slot, int) else slot.leaves_of(values[i])
            except StructureError as mismatch:
                mismatch.path = self.keys[i], *mismatch.path
                raise
        return leaves

    def _children_of(self, x: Any) -> list[Any] | None:
        """Return the children of a container like this one, in this one's order."""
        cls, keys = type(x), self.keys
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


_Slot: TypeAlias = int | _Node | _Wrapped
"""A child of a container. A leaf is its bare index there, which spares an object for each."""


def _as_tree(slot: _Slot) -> Tree:
    return _Leaf(slot) if isinstance(slot, int) else slot


class _Walk:
    """One pass over a nest."""

    __slots__ = ("is_leaf", "leaves", "next_look", "opened", "places", "seen", "sizes", "unwraps")

    def __init__(
        self, keep_ties: bool, is_leaf: Callable[[Any], object] | None, keep_wrappers: bool
    ) -> None:
        self.leaves: list[Any] = []
        self.is_leaf, self.unwraps = is_leaf, not keep_wrappers
        self.seen: dict[int, _Slot] | None = {} if keep_ties else None
        # A container may make its children anew when it is opened, and a freed one's id is reused.
        self.opened: list[object] = []
        self.sizes: list[int] = []
        self.places, self.next_look = 0, _FREE_PLACES

    def _check_growth(self) -> None:
        """Refuse a nest whose shared containers, spelled out, far outgrow the nest itself."""
        distinct = dict(zip(map(id, self.opened), self.sizes, strict=True))
        if self.places > _FREE_PLACES + _MOST_GROWTH * sum(distinct.values()):
            raise ConversionError(
                f"this nest holds the same containers so often that it has over {self.places:,} "
                "places; pass each container once"
            )
        self.next_look = 2 * self.places

    def visit(self, x: object, ancestors: tuple[object, ...]) -> _Slot:
        seen = self.seen
        if seen is not None and id(x) in seen:
            slot = seen[id(x)]
            if isinstance(slot, _Node):
                slot.is_tied = True
            return slot
        container = None if self.is_leaf is not None and self.is_leaf(x) else open_container(x)
        if container is None and self.unwraps and isinstance(x, Wrapper):
            slot = _Wrapped(len(self.leaves), x._maker())
            self.leaves.append(x._value())
        elif container is None:
            slot = len(self.leaves)
            self.leaves.append(x)
        else:
            self.opened.append(x)
            self.sizes.append(len(container.keys))
            self.places += len(container.keys)
            if self.places > self.next_look:
                self._check_growth()
            ancestors = *ancestors, x
            if len(ancestors) > MAX_DEPTH:
                raise _too_deep(ancestors)
            slots = [self.visit(child, ancestors) for child in container.children]
            slot = _Node(x, container.keys, slots, container.rebuild)
        if seen is not None:
            seen[id(x)] = slot
        return slot


def _too_deep(containers: Sequence[object]) -> ConversionError:
    if len({id(x) for x in containers}) < len(containers):
        return ConversionError("this nest contains itself; break the cycle")
    return ConversionError(f"this nest is more than {MAX_DEPTH} deep; flatten it")
