"""Functions that rearrange elements."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

from crosstensor import shapes
from crosstensor._dimensions import Dimensions, read_shape
from crosstensor._dispatch import FAST_PATHS, adapter_of, find_adapter
from crosstensor._errors import ConversionError, ShapeError, a_type
from crosstensor._functions.operands import dense, unify
from crosstensor._graphs.steps import Length
from crosstensor._protocol import Adapter
from crosstensor._shape import Shape, as_int, normalize_axis
from crosstensor._typing import Dimension, Tensor, TensorT

MAX_SECTIONS = 1_000_000


def swapaxes(x: TensorT, axis1: int, axis2: int, /) -> TensorT:
    """Exchange two axes. A sparse tensor stays sparse.

    >>> xt.swapaxes(xt.zeros((2, 3, 4)), 0, -1).shape
    (4, 3, 2)
    """
    tensor: Tensor = x
    try:
        path = FAST_PATHS[id(type(x))]
        # torch swaps the axes 0 and -1 even of a tensor that has none.
        if (path.layout is None or tensor.layout is path.layout) and path.swapaxes and tensor.ndim:
            return path.swapaxes(x, axis1, axis2)
    except Exception:
        pass
    adapter = adapter_of(x)
    rank = adapter.rank(x)
    return adapter.swapaxes(x, normalize_axis(axis1, rank), normalize_axis(axis2, rank))


def reshape(
    x: TensorT, /, shape: Dimension | Sequence[Dimension], *, copy: bool | None = None
) -> TensorT:
    """Give the elements, in row-major order, a new shape. One dimension may be -1, to infer it.

    With `copy=True` the result has memory of its own; with `copy=False` it must not need any.

    >>> xt.reshape(xt.zeros((2, 3, 4)), (-1, 4)).shape
    (6, 4)
    """
    tensor: Tensor = x
    try:
        path = FAST_PATHS[id(type(x))]
        if copy is None and (path.layout is None or tensor.layout is path.layout):
            return path.reshape(x, shape)
    except Exception:
        pass
    adapter, x = dense("reshape", x)
    functions, new = adapter.functions, read_shape(shape, adapter)
    known = _reshaped(adapter, x, new)
    # A run-time scalar stays, even where its value follows, so that a wrong one still fails.
    dims = [
        static if asked == -1 and static is not None else dim
        for dim, asked, static in zip(new.given, new.known, known, strict=True)
    ]
    if copy is False:
        result = functions.reshape_in_place(x, dims)
        if result is None:
            raise ConversionError(
                f"this {adapter.name} tensor cannot take shape {known} without a copy; "
                "pass copy=None to allow one"
            )
        return result
    result = functions.reshape(adapter.exchange.copy(x) if copy else x, dims)
    return adapter.tracing.annotate(result, known)


def _reshaped(adapter: Adapter, x: Tensor, new: Dimensions) -> Shape:
    """Return the shape after a reshape. A dimension that is one of the input's own cancels out."""
    old = adapter.static_shape(x)
    result = shapes.reshape(old, new.known)
    if old is None or not any(new.lengths):
        return result
    node, rest, kept = adapter.tracing.identity(x), list(old), []
    for i, length in enumerate(new.lengths):
        if isinstance(length, Length) and length.node == node and rest[length.axis] is None:
            rest[length.axis] = 1
            kept.append(i)
    cancelled = [1 if i in kept else dim for i, dim in enumerate(new.known)]
    # With a length of 0 anything fits, so only a -1, which needs a length above 0, may be inferred.
    if -1 not in cancelled or None in cancelled or None in rest:
        return result
    return Shape(
        [None if i in kept else dim for i, dim in enumerate(shapes.reshape(rest, cancelled))]
    )


def tile(x: TensorT, repetitions: Dimension | Sequence[Dimension], /) -> TensorT:
    """Repeat a tensor along each axis. The shorter of its shape and `repetitions` gets leading 1s.

    >>> xt.tile(xt.asarray([1, 2]), (2, 2))
    array([[1, 2, 1, 2],
           [1, 2, 1, 2]])
    """
    adapter, x = dense("tile", x)
    counts, rank = read_shape(repetitions, adapter), len(Shape(adapter.static_shape(x)))
    if len(counts.given) > rank:
        x = reshape(x, (*[1] * (len(counts.given) - rank), *adapter.tracing.shape(x)))
    ones = [1] * (rank - len(counts.given))
    known = shapes.tile(adapter.static_shape(x), [*ones, *counts.known])
    if known.rank == 0:
        return adapter.exchange.copy(x)
    return adapter.tracing.annotate(adapter.functions.tile(x, [*ones, *counts.given]), known)


def concat(arrays: Sequence[TensorT], /, *, axis: int | None = 0) -> TensorT:
    """Join tensors along an axis that they have. With `axis=None`, flatten them first.

    >>> xt.concat([xt.asarray([1, 2]), xt.asarray([3.5])])
    array([1. , 2. , 3.5])
    """
    kernel, rank = _direct_join("concat", arrays)
    if kernel is not None and axis is not None:
        try:
            return kernel(arrays, normalize_axis(axis, rank))
        except Exception:
            pass
    adapter, arrays = unify("concat", arrays)
    if axis is None:
        arrays, axis = [reshape(x, (-1,)) for x in arrays], 0
    joined = shapes.concat([adapter.static_shape(x) for x in arrays], axis)
    return adapter.functions.concat(arrays, normalize_axis(axis, joined.rank))


def stack(arrays: Sequence[TensorT], /, *, axis: int = 0) -> TensorT:
    """Join tensors of one shape along a new axis.

    >>> xt.stack([xt.asarray([1, 2]), xt.asarray([3, 4])], axis=-1)
    array([[1, 3],
           [2, 4]])
    """
    kernel, rank = _direct_join("stack", arrays)
    if kernel is not None:
        try:
            return kernel(arrays, _new_axis(axis, rank))
        except Exception:
            pass
    adapter, arrays = unify("stack", arrays)
    common = Shape(None)
    for x in arrays:
        try:
            common = common.merge(adapter.static_shape(x))
        except ShapeError:
            raise ShapeError(
                f"cannot stack shapes {common} and {adapter.static_shape(x)}; make them equal"
            ) from None
    return adapter.functions.stack(arrays, _new_axis(axis, common.rank))


def split(x: TensorT, sections_or_indices: int | Sequence[int], axis: int = 0) -> list[TensorT]:
    """Cut an axis into a number of equal parts, or at each of a list of indices, as NumPy does.

    >>> xt.split(xt.asarray([0, 1, 2, 3, 4, 5]), 3)
    [array([0, 1]), array([2, 3]), array([4, 5])]
    >>> xt.split(xt.asarray([0, 1, 2, 3, 4, 5]), [2, 5])
    [array([0, 1]), array([2, 3, 4]), array([5])]
    """
    adapter, x = dense("split", x)
    dims = adapter.static_shape(x)
    axis = normalize_axis(axis, None if dims is None else len(dims))
    length = None if dims is None else dims[axis]
    cuts = _read_cuts(sections_or_indices)
    if isinstance(cuts, int):
        return _split_evenly(adapter, x, cuts, axis, length)
    functions = adapter.functions
    if length is None:
        if axis < 0:
            raise ShapeError("a tensor of unknown rank has no last axis; count from the front")
        return [
            functions.slice(x, axis, a, b) for a, b in zip([0, *cuts], [*cuts, None], strict=True)
        ]
    edges = [min(cut, length) if cut >= 0 else max(cut + length, 0) for cut in cuts]
    bounds = list(pairwise([0, *edges, length]))
    if all(a <= b for a, b in bounds):
        return list(functions.split(x, [b - a for a, b in bounds], axis))
    return [functions.slice(x, axis, a, max(a, b)) for a, b in bounds]


def _read_cuts(sections_or_indices: Any) -> int | list[int]:
    cuts = sections_or_indices
    owner = find_adapter(cuts)
    if owner is not None:
        cuts = owner.to_numpy(cuts).tolist()
    if isinstance(cuts, (list, tuple, range)):
        return [as_int(cut, "the indices of a split") for cut in cuts]
    sections = as_int(cuts, "the number of sections")
    if not 0 < sections <= MAX_SECTIONS:
        raise ShapeError(f"cannot split into {sections} parts; ask for 1 to {MAX_SECTIONS:,}")
    return sections


def _split_evenly(
    adapter: Adapter, x: Tensor, sections: int, axis: int, length: int | None
) -> list[Tensor]:
    if length is None:
        sizes = [adapter.tracing.dimension(x, axis) // sections] * sections
        known = Shape(adapter.static_shape(x))
        return [
            adapter.tracing.annotate(part, known)
            for part in adapter.functions.split(x, sizes, axis)
        ]
    if length % sections:
        raise ShapeError(
            f"an axis of length {length} does not split into {sections} equal parts; "
            "give a list of the indices to cut at"
        )
    return list(adapter.functions.split(x, [length // sections] * sections, axis))


def _new_axis(axis: int, rank: int | None) -> int:
    return normalize_axis(axis, None if rank is None else rank + 1)


def _direct_join(
    name: str, arrays: Sequence[Tensor]
) -> tuple[Callable[..., Any] | None, int | None]:
    """Return the kernel that may join some tensors as they are, if there is one, and their rank."""
    if not isinstance(arrays, (list, tuple)):
        raise TypeError(f"{name} takes a list of tensors, not {a_type(arrays)}; wrap it")
    if not arrays:
        raise ShapeError(f"there is nothing to {name}; give at least one tensor")
    first = arrays[0]
    path = FAST_PATHS.get(id(type(first)))
    if path is None or any(type(x) is not type(first) for x in arrays):
        return None, None
    rank_of = path.functions.adapter.rank
    dtype, rank = first.dtype, rank_of(first)
    for x in arrays:
        # Ranks are compared here because torch joins an empty 1-D tensor to any other.
        if (
            x.dtype != dtype
            or rank_of(x) != rank
            or not (path.layout is None or x.layout is path.layout)
        ):
            return None, None
    return path.kernels[name].get(dtype), rank
