"""A shape that may be only partly known, as TensorFlow 1 has it."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias, overload

import crosstensor as xt
from crosstensor.shims.tensor_util._dimension import Dimension, DimensionLike

ShapeLike: TypeAlias = Iterable[DimensionLike] | DimensionLike


class TensorShape:
    """An `xt.Shape` under TensorFlow 1's names, whose items are `Dimension`s.

    It equals any list, tuple or shape with the same entries. `TensorShape(None)` has unknown rank.
    """

    __module__ = "crosstensor.shims.tensor_util"

    __slots__ = ("_shape",)

    def __init__(self, dims: ShapeLike) -> None:
        if dims is None or getattr(dims, "rank", 0) is None:
            self._shape = xt.Shape(None)
        else:
            listed = dims if isinstance(dims, Iterable) else [dims]
            self._shape = xt.Shape([Dimension(dim).value for dim in listed])

    @property
    def ndims(self) -> int | None:
        """The number of dimensions, or None if that is unknown."""
        return self._shape.rank

    @property
    def rank(self) -> int | None:
        """The same as `ndims`."""
        return self._shape.rank

    @property
    def dims(self) -> list[Dimension] | None:
        """The dimensions, or None if their number is unknown."""
        return None if self.rank is None else list(self)

    def as_list(self) -> list[int | None]:
        """List the dimensions as ints and None. Raise ShapeError if the rank is unknown."""
        return list(self._shape)

    def is_fully_defined(self) -> bool:
        """Tell whether the rank and every dimension are known."""
        return self._shape.is_known

    def num_elements(self) -> int | None:
        """Return the product of the dimensions, or None if any is unknown."""
        return self._shape.size if self._shape.is_known else None

    def with_rank(self, rank: int | None) -> "TensorShape":
        """Return this shape, known to have that rank. Raise ShapeError if it has another."""
        return self if rank is None else TensorShape(self._shape.with_rank(rank))

    def with_rank_at_least(self, rank: int) -> "TensorShape":
        """Return this shape. Raise ShapeError if it is known to have a lower rank."""
        if self.rank is not None and self.rank < rank:
            raise xt.ShapeError(f"shape {self} has rank {self.rank}; give one of at least {rank}")
        return self

    def with_rank_at_most(self, rank: int) -> "TensorShape":
        """Return this shape. Raise ShapeError if it is known to have a higher rank."""
        if self.rank is not None and self.rank > rank:
            raise xt.ShapeError(f"shape {self} has rank {self.rank}; give one of at most {rank}")
        return self

    def merge_with(self, other: ShapeLike) -> "TensorShape":
        """Return all that two descriptions of one shape know. Raise ShapeError if they differ."""
        return TensorShape(self._shape.merge(TensorShape(other)._shape))

    def is_compatible_with(self, other: ShapeLike) -> bool:
        """Tell whether both can describe one shape."""
        other = TensorShape(other)
        try:
            self.merge_with(other)
        except xt.ShapeError:
            return False
        return True

    def assert_is_compatible_with(self, other: ShapeLike) -> None:
        """Raise ShapeError unless both can describe one shape."""
        self.merge_with(other)

    def concatenate(self, other: ShapeLike) -> "TensorShape":
        """Append another shape's dimensions. If either rank is unknown, so is the result's."""
        return TensorShape(self._shape + TensorShape(other)._shape)

    __add__ = concatenate

    def __radd__(self, other: ShapeLike) -> "TensorShape":
        return TensorShape(other).concatenate(self)

    @overload
    def __getitem__(self, key: int) -> Dimension: ...
    @overload
    def __getitem__(self, key: slice) -> "TensorShape": ...
    def __getitem__(self, key: int | slice) -> "Dimension | TensorShape":
        if not isinstance(key, slice):
            return Dimension(self._shape[key])
        if self.rank is not None:
            return TensorShape(self._shape[key])
        if key.step is not None:
            raise xt.ShapeError("a shape of unknown rank takes no step in a slice; use with_rank")
        start = key.start or 0
        if key.stop is None or start < 0 or key.stop < 0:
            return self
        # TensorFlow takes the shape to be long enough for bounds that count from the front.
        return self.with_rank(max(key.stop - start, 0))

    def __len__(self) -> int:
        return len(self._shape)

    def __iter__(self) -> Iterator[Dimension]:
        return iter([Dimension(dim) for dim in self._shape])

    def __bool__(self) -> bool:
        return self.rank is not None

    def __eq__(self, other: Any) -> bool:
        try:
            return self._shape == TensorShape(other)._shape
        except TypeError:
            return NotImplemented

    def __hash__(self) -> int:
        return hash(self._shape)

    def __str__(self) -> str:
        if self.rank is None:
            return "<unknown>"
        listed = ", ".join(map(str, self))
        return f"({listed},)" if self.rank == 1 else f"({listed})"

    def __repr__(self) -> str:
        return f"TensorShape({self.dims})"
