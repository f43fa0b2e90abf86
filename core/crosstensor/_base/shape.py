"""A shape that may be only partly known."""

import operator
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import Any, TypeAlias, overload

from crosstensor._base.compilers import exempt_from_rewriting
from crosstensor._base.errors import AxisError, ShapeError, a_type
from crosstensor._base.typing import Dims

MAX_RANK = 64

ShapeLike: TypeAlias = Iterable[int | None] | None


class Shape:
    """A tensor's dimensions, with None for each that is not known until run time.

    It is immutable, hashable, and equal to the tuple of its dimensions. `Shape(None)` has
    unknown rank.

    >>> shape = xt.Shape([16, None, 48])
    >>> shape == (16, None, 48), shape.rank, shape.is_known
    (True, 3, False)
    >>> shape.merge((None, 37, 48))[1:] + (2,)
    Shape([37, 48, 2])
    """

    __module__ = "crosstensor"
    __slots__ = ("_dims",)

    def __init__(self, dims: ShapeLike) -> None:
        self._dims = read_entries(dims, "a shape", least=0)

    @property
    def rank(self) -> int | None:
        """The number of dimensions, or None if that is not known."""
        return None if self._dims is None else len(self._dims)

    @property
    def is_known(self) -> bool:
        """Whether the rank and every dimension are known."""
        return self._dims is not None and None not in self._dims

    @property
    def size(self) -> int | None:
        """The number of elements, or None if that is not known."""
        if self._dims is None:
            return None
        size = known_product(self._dims)
        return size if size == 0 or self.is_known else None

    def merge(self, other: ShapeLike) -> "Shape":
        """Return all that two descriptions of one shape know. Raise ShapeError if they differ."""
        other = Shape(other)
        if self._dims is None:
            return other
        if other._dims is None:
            return self
        pairs = list(zip(self._dims, other._dims, strict=False))
        if self.rank != other.rank or any(differ(a, b) for a, b in pairs):
            raise ShapeError(f"{self} and {other} cannot be the same shape; make them agree")
        return Shape([b if a is None else a for a, b in pairs])

    def with_rank(self, rank: int) -> "Shape":
        """Return this shape, known to have `rank` dimensions. Raise ShapeError if it has not."""
        rank = operator.index(rank)
        if not 0 <= rank <= MAX_RANK:
            raise ShapeError(f"a rank cannot be {rank}; give one from 0 to {MAX_RANK}")
        if self._dims is None:
            return Shape([None] * rank)
        if self.rank != rank:
            raise ShapeError(f"shape {self} has rank {self.rank}; give one of rank {rank}")
        return self

    @overload
    def __getitem__(self, index: int) -> int | None: ...
    @overload
    def __getitem__(self, index: slice) -> "Shape": ...
    def __getitem__(self, index: int | slice) -> "int | Shape | None":
        if isinstance(index, slice):
            return self if self._dims is None else Shape(self._dims[index])
        axis = normalize_axis(index, self.rank)
        return None if self._dims is None else self._dims[axis]

    def __add__(self, other: ShapeLike) -> "Shape":
        tail = Shape(other)._dims
        if self._dims is None or tail is None:
            return Shape(None)
        return Shape(self._dims + tail)

    def __radd__(self, other: ShapeLike) -> "Shape":
        return Shape(other) + self

    def __len__(self) -> int:
        return len(self._listed())

    def __iter__(self) -> Iterator[int | None]:
        return iter(self._listed())

    def __bool__(self) -> bool:
        return self._dims != ()

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Shape):
            return self._dims == other._dims
        return self._dims == other if isinstance(other, tuple) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._dims)

    def __reduce__(self) -> tuple[Any, ...]:
        return Shape, (self._dims,)

    def __str__(self) -> str:
        return "(...)" if self._dims is None else str(self._dims)

    def __repr__(self) -> str:
        return f"Shape({None if self._dims is None else list(self._dims)})"

    def _listed(self) -> Dims:
        if self._dims is None:
            raise ShapeError("a shape of unknown rank has no dimensions to list; use with_rank")
        return self._dims


def read_entries(entries: ShapeLike, what: str, *, least: int) -> Dims | None:
    """Check a list with one entry per axis, each None or an integer no less than `least`."""
    if isinstance(entries, Shape):
        return entries._dims
    if entries is None:
        return None
    if not isinstance(entries, (tuple, list)):
        if getattr(entries, "rank", 0) is None:  # TensorFlow's own shape of unknown rank.
            return None
        if isinstance(entries, (str, bytes)) or not hasattr(entries, "__iter__"):
            raise TypeError(f"{what} cannot be {a_type(entries)}; give a sequence of integers")
        entries = list(islice(entries, MAX_RANK + 1))
    check_rank(len(entries))
    for entry in entries:
        if type(entry) is not int or entry < least:
            break
    else:
        return tuple(entries)
    dims = tuple([entry if entry is None else as_int(entry, what) for entry in entries])
    for dim in dims:
        if dim is not None and dim < least:
            raise ShapeError(f"{what} cannot hold {dim}; give numbers from {least} up")
    return dims


def as_int(entry: Any, what: str) -> int:
    """Return an entry of `what` as a Python int, refusing floats and bools."""
    if type(entry) is int:
        return entry
    if not isinstance(entry, bool):
        try:
            return operator.index(entry)
        except TypeError:
            pass
    raise ShapeError(f"{what} cannot hold {a_type(entry)}; give integers")


def check_rank(rank: int) -> None:
    """Refuse a shape that is longer than the limit."""
    if rank > MAX_RANK:
        raise ShapeError(f"a shape has at most {MAX_RANK} dimensions; give a shorter one")


def differ(one: int | None, other: int | None) -> bool:
    """Tell whether two lengths are known to differ."""
    return one is not None and other is not None and one != other


def known_product(dims: Iterable[int | None]) -> int:
    """Multiply the dimensions that are known."""
    product = 1
    for dim in dims:
        if dim is not None:
            product *= dim
    return product


def normalize_axis(axis: int, rank: int | None) -> int:
    """Return `axis` counted from the front. It stays as it is where the rank is not known."""
    if type(axis) is not int and (isinstance(axis, bool) or not hasattr(axis, "__index__")):
        raise TypeError(f"an axis cannot be {a_type(axis)}; give an integer")
    # Under torch.compile a symbol passes for an int, and `in` misses it. This fixes its value.
    axis = operator.index(axis)
    if rank is None:
        return axis
    if not -rank <= axis < rank:
        advice = f"give one from {-rank} to {rank - 1}" if rank else "reshape it to have one"
        raise AxisError(f"a tensor of rank {rank} has no axis {axis}; {advice}")
    return axis + rank if axis < 0 else axis


def normalize_axes(axes: int | Iterable[int], rank: int | None) -> tuple[int, ...]:
    """Return one axis or several, counted from the front, refusing any that is named twice."""
    listed: Any = axes if isinstance(axes, (tuple, list, range)) else (axes,)
    normalized = tuple([normalize_axis(axis, rank) for axis in listed])
    if len(set(normalized)) != len(normalized):
        raise ShapeError(f"axes {axes} name one axis twice; give each once")
    return normalized


exempt_from_rewriting(vars(Shape).values())


def reduced_shape(dims: Iterable[Any], axes: Collection[int], keepdims: bool) -> list[Any]:
    """Return the dimensions that a reduction over some axes leaves."""
    if keepdims:
        return [1 if axis in axes else n for axis, n in enumerate(dims)]
    return [n for axis, n in enumerate(dims) if axis not in axes]
