"""The shape that each operation gives, as pure functions over partly known shapes.

Every argument may hold None for an entry that is not known until run time, or be None itself
where even its length is not. A dimension in a result is known only if it is certain, and what is
certain to fail raises `ShapeError`.
"""

from collections.abc import Iterable

from crosstensor._base.compilers import exempt_from_rewriting
from crosstensor._base.errors import ShapeError
from crosstensor._base.shape import Shape, ShapeLike, known_product, normalize_axis, read_entries
from crosstensor._base.typing import Dims

__all__ = ["batch", "broadcast", "concat", "fill", "reshape", "slice", "tile", "unbatch", "untile"]


def fill(dims: ShapeLike) -> Shape:
    """Return the shape of a new tensor with these dimensions, none of them negative.

    >>> xt.shapes.fill([2, None])
    Shape([2, None])
    """
    return Shape(dims)


def tile(shape: ShapeLike, multiples: ShapeLike) -> Shape:
    """Multiply each dimension by its multiple.

    >>> xt.shapes.tile((None, 3), (None, 2))
    Shape([None, 6])
    """
    axes = _per_axis(Shape(shape), multiples=read_entries(multiples, "multiples", least=0))
    if axes is None:
        return Shape(None)
    return Shape([Shape(pair).size for pair in axes])  # A size is 0 if either factor is.


def untile(shape: ShapeLike, multiples: ShapeLike) -> Shape:
    """Divide each dimension by its multiple: the shape that `tile` started from.

    >>> xt.shapes.untile((None, 6), (5, 2))
    Shape([None, 3])
    """
    shape = Shape(shape)
    multiples = read_entries(multiples, "multiples", least=0)
    axes = _per_axis(shape, multiples=multiples)
    if axes is None:
        return shape
    dims: list[int | None] = []
    for dim, multiple in axes:
        if dim is None or multiple is None or dim == multiple == 0:  # Any length times 0 is 0.
            dims.append(None)
        elif multiple != 0 and dim % multiple == 0:
            dims.append(dim // multiple)
        else:
            raise ShapeError(
                f"shape {shape} is not {multiples} times any shape; give multiples that divide it"
            )
    return Shape(dims)


def slice(shape: ShapeLike, begin: ShapeLike, size: ShapeLike) -> Shape:
    """Return the shape of the block that starts at `begin`. A size of -1 takes the rest.

    >>> xt.shapes.slice((10, None, 8), (2, 0, 3), (-1, 4, 5))
    Shape([8, 4, 5])
    """
    shape = Shape(shape)
    begin = read_entries(begin, "begin", least=0)
    size = read_entries(size, "size", least=-1)
    axes = _per_axis(shape, begin=begin, size=size)
    if axes is None:
        return shape
    dims: list[int | None] = []
    for dim, start, length in axes:
        if dim is not None and (start or 0) + max(length or 0, 0) > dim:
            raise ShapeError(
                f"a block of size {size} at {begin} does not lie within shape {shape}; "
                "give a smaller one, or -1 for the rest of an axis"
            )
        if length == -1:
            dims.append(None if dim is None or start is None else dim - start)
        else:
            dims.append(length)
    return Shape(dims)


def reshape(shape: ShapeLike, new: ShapeLike) -> Shape:
    """Return `new`, with a missing dimension (-1 or None) inferred from the size of `shape`.

    >>> xt.shapes.reshape((2, 3, 4), (-1, 6))
    Shape([4, 6])
    """
    shape = Shape(shape)
    new = read_entries(new, "a new shape", least=-1)
    if new is None:
        return Shape(None)
    dims = [None if dim == -1 else dim for dim in new]
    missing = len([dim for dim in dims if dim is None])
    given = known_product(dims)
    if new.count(-1) > 1 or (-1 in new and given == 0):
        raise ShapeError(
            f"cannot reshape {shape} to {new}: -1 could stand for any length; spell it out"
        )
    size = shape.size
    if size is None:
        fits = missing > 0 or shape.rank is None or given % known_product(shape) == 0
    elif missing and given:
        fits = size % given == 0
    else:
        fits = size == given
    if not fits:
        raise ShapeError(
            f"cannot reshape {shape} to {new}: the numbers of elements differ; "
            "give a shape of the same size, with -1 for a dimension to infer"
        )
    if size is not None and given and (missing == 1 or size == given):
        return Shape([size // given if dim is None else dim for dim in dims])
    return Shape(dims)


def batch(shape: ShapeLike, size: int | None = None) -> Shape:
    """Put a batch dimension before a padded shape, in which -1 means the same as None.

    >>> xt.shapes.batch((-1, 3))
    Shape([None, None, 3])
    """
    dims = read_entries(shape, "a padded shape", least=-1)
    if dims is not None:
        dims = tuple([None if dim == -1 else dim for dim in dims])
    return Shape([size]) + dims


def unbatch(shape: ShapeLike) -> Shape:
    """Remove the batch dimension.

    >>> xt.shapes.unbatch((64, None, 3))
    Shape([None, 3])
    """
    shape = Shape(shape)
    if shape.rank == 0:
        raise ShapeError("shape () has no batch dimension to remove; give one of rank 1 or more")
    return shape[1:]


def broadcast(*shapes: ShapeLike) -> Shape:
    """Return the shape to which all of `shapes` broadcast.

    >>> xt.shapes.broadcast((None, 1, 3), (5, None))
    Shape([None, 5, 3])
    """
    given = [Shape(shape) for shape in shapes]
    ranked = [tuple(shape) for shape in given if shape.rank is not None]
    dims: list[int | None] = [1] * max([0] + [len(shape) for shape in ranked])
    for shape in ranked:
        for axis, dim in enumerate(shape, len(dims) - len(shape)):
            if dims[axis] == 1 or (dims[axis] is None and dim != 1):
                dims[axis] = dim
            # Not `in`, by which torch.compile takes a dynamic length for unlike any other.
            elif dim is not None and dim != 1 and dim != dims[axis]:
                raise ShapeError(
                    f"shapes {_listing(given)} do not broadcast; "
                    "counted from the last axis, their dimensions must be equal or 1"
                )
    return Shape(dims if len(ranked) == len(given) else None)


def concat(shapes: Iterable[ShapeLike], axis: int) -> Shape:
    """Return the shape of tensors joined along an axis that they have.

    >>> xt.shapes.concat([(2, None), (3, 7)], 0)
    Shape([5, 7])
    """
    given = [Shape(shape) for shape in shapes]
    if not given:
        raise ShapeError("there is nothing to concatenate; give at least one shape")
    ranked = [shape for shape in given if shape.rank is not None]
    if not ranked:
        return Shape(None)
    dims = list(ranked[0])
    if not dims:
        raise ShapeError("tensors of shape () have no axis to concatenate along; use xt.stack")
    axis = normalize_axis(axis, len(dims))
    for shape in ranked[1:]:
        if shape.rank != len(dims) or not _absorb(dims, shape, except_axis=axis):
            raise ShapeError(
                f"cannot concatenate shapes {_listing(given)} along axis {axis}; "
                "make their other dimensions equal"
            )
    lengths = [shape[axis] for shape in given]
    dims[axis] = None if None in lengths else sum([length or 0 for length in lengths])
    return Shape(dims)


def _absorb(dims: list[int | None], shape: Shape, except_axis: int) -> bool:
    """Add to `dims` what `shape` knows, and tell whether the two agree."""
    for axis, dim in enumerate(shape):
        if dims[axis] is None:
            dims[axis] = dim
        elif axis != except_axis and dim is not None and dim != dims[axis]:
            return False
    return True


def _per_axis(shape: Shape, **lists: Dims | None) -> list[Dims] | None:
    """Pair each dimension with its entry in each list, or return None if no length is known."""
    for name, entries in lists.items():
        if entries is not None:
            if shape.rank not in (None, len(entries)):
                raise ShapeError(f"{name} {entries} does not fit {shape}; give one entry per axis")
            shape = shape.with_rank(len(entries))
    if shape.rank is None:
        return None
    unknown = (None,) * shape.rank
    columns = [unknown if entries is None else entries for entries in lists.values()]
    return list(zip(tuple(shape), *columns, strict=True))


def _listing(shapes: list[Shape]) -> str:
    distinct = list(dict.fromkeys([str(shape) for shape in shapes]))
    return ", ".join(distinct[:8]) + (", ..." if len(distinct) > 8 else "")


exempt_from_rewriting(globals().values())
