"""Functions that select elements. No index counts from the end."""

import builtins
from collections.abc import Sequence
from itertools import pairwise

import crosstensor as xt
from crosstensor._base.shape import normalize_axis
from crosstensor._base.typing import Dimension, DTypeLike, Tensor
from crosstensor._functions import coordinates
from crosstensor._runtime.owners import adapter_of
from crosstensor.shims._arithmetic import in_int64
from crosstensor.shims._axes import flat, known_ints, leading, rank
from crosstensor.shims._indices import as_indices, one_hot_mask, strictly
from crosstensor.shims.keras_backend._operands import tensor as as_tensor
from crosstensor.shims.keras_backend._operands import together
from crosstensor.shims.tensorflow._operation import operation

__all__ = ["boolean_mask", "gather", "gather_nd", "one_hot", "sequence_mask", "slice", "where"]


@operation
def where(condition: Tensor, x: Tensor = None, y: Tensor = None) -> Tensor:
    """Choose between `x` and `y`, which broadcast. Without them, list the true places as rows."""
    if (x is None) != (y is None):
        raise ValueError("where takes x and y together; give both or neither")
    if x is None:
        return in_int64(xt.stack(xt.nonzero(as_tensor(condition)), axis=1))
    condition = as_tensor(condition)
    x, y = [xt.asarray(each, like=condition) for each in together(x, y)]
    return xt.where(condition, x, y)


@operation
def slice(input_: Tensor, begin: Sequence[Dimension], size: Sequence[Dimension]) -> Tensor:
    """Cut out a block. A size of -1 takes the rest of an axis."""
    x = as_tensor(input_)
    starts = known_ints(begin)
    counts = known_ints(size)
    if not rank(x) == len(starts) == len(counts):
        raise xt.ShapeError(f"a tensor of rank {rank(x)} needs as many starts and sizes; give them")
    spans = []
    for axis, (length, start, count) in enumerate(zip(xt.shape(x), starts, counts, strict=True)):
        stop = _end_of_span(length, start, count)
        _check_span(length, start, stop)
        if xt.is_tensor(start) and type(count) is int and count >= 0:
            # A compiler may not know where the block lies, but it knows how long it is.
            places = xt.add(xt.arange(count, dtype=xt.dtype(start), like=x), start)
            x = xt.take(x, places, axis=axis)
            spans.append(builtins.slice(None))
        else:
            spans.append(builtins.slice(start, stop))
    return xt.getitem(x, tuple(spans))


def _end_of_span(length: Dimension, start: Dimension, count: Dimension) -> Dimension:
    if xt.is_tensor(count):
        return xt.where(xt.equal(count, -1), length, xt.add(start, count))
    if type(count) is int and count == -1:
        return length
    return start + count


def _check_span(length: Dimension, start: Dimension, stop: Dimension) -> None:
    edges = [0, start, stop, length]
    error = xt.ShapeError("a block reaches outside the tensor; give one that lies inside")
    for low, high in pairwise(edges):
        if xt.is_tensor(low) or xt.is_tensor(high):
            is_reversed = xt.greater(low, high)
            adapter_of(is_reversed).functions.refuse_if(is_reversed, error)
        elif type(low) is int and type(high) is int and low > high:
            raise xt.ShapeError(
                f"an axis of length {length} has no elements from {start} to {stop}; "
                "give a block that lies inside"
            )


@operation
def gather(
    params: Tensor,
    indices: Tensor,
    validate_indices: None = None,
    axis: int | None = None,
    batch_dims: int = 0,
) -> Tensor:
    """Take slices along an axis, by default `batch_dims`. So many first axes are a batch."""
    x = as_tensor(params)
    indices = as_tensor(indices, x)
    shared = batch_dims + rank(indices) if batch_dims < 0 else batch_dims
    named = batch_dims if axis is None else known_ints(axis)
    axis = normalize_axis(named, rank(x))
    if not shared or named == 0:  # TensorFlow ignores `batch_dims` along axis 0.
        return strictly(xt.take, x, indices, axis)
    if not 0 <= shared <= min(axis, rank(indices)):
        raise xt.ShapeError(
            f"batch_dims is {batch_dims}; give at most the axis, and the rank of the indices"
        )
    xt.static_shape(x)[:shared].merge(xt.static_shape(indices)[:shared])

    # Each item's indices are laid in one line along `axis`, and broadcast over the other axes.
    dims = xt.shape(x)
    batch = xt.shape(indices)[:shared]
    picks = xt.shape(indices)[shared:]
    between = [1] * (axis - shared)
    lines = leading(xt.reshape(indices, (*batch, *between, -1)), len(dims))
    taken = strictly(xt.take_along_axis, x, lines, axis)
    return xt.reshape(taken, (*dims[:axis], *picks, *dims[axis + 1 :]))


@operation
def gather_nd(params: Tensor, indices: Tensor) -> Tensor:
    """Take the elements or slices whose leading indices lie along the last axis of `indices`."""
    x = as_tensor(params)
    return coordinates.gather_nd(x, as_indices(as_tensor(indices, x)), counts_back=False)


@operation
def boolean_mask(tensor: Tensor, mask: Tensor, axis: int | None = None) -> Tensor:
    """Keep the slices that a mask marks. It spans some axes from `axis` on, which become one."""
    x = as_tensor(tensor)
    mask = as_tensor(mask, x)
    dims = xt.shape(x)
    start = axis or 0
    stop = start + rank(mask)
    xt.static_shape(mask).merge(xt.static_shape(x)[start:stop])
    marks = flat(mask)
    merged = xt.reshape(x, (*dims[:start], *xt.shape(marks), *dims[stop:]))
    (places,) = xt.nonzero(marks)
    return xt.take(merged, places, axis=start)


@operation
def one_hot(
    indices: Tensor,
    depth: Dimension,
    on_value: Tensor = None,
    off_value: Tensor = None,
    axis: int | None = None,
    dtype: DTypeLike = None,
) -> Tensor:
    """Mark each index along a new axis, by default the last. One out of range marks nothing."""
    mask = one_hot_mask(as_tensor(indices), depth)
    if axis is not None:
        mask = xt.moveaxis(mask, -1, axis)
    if dtype is None:
        given = [x for x in (on_value, off_value) if x is not None]
        dtype = xt.dtype(as_tensor(given[0])) if given else xt.float32
    on = xt.asarray(1 if on_value is None else on_value, dtype=dtype, like=mask)
    off = xt.asarray(0 if off_value is None else off_value, dtype=dtype, like=mask)
    return xt.where(mask, on, off)


@operation
def sequence_mask(lengths: Tensor, maxlen: Dimension = None, dtype: DTypeLike = "bool") -> Tensor:
    """Mark the first so many places along a new last axis, by default as long as the longest."""
    lengths = as_tensor(lengths)
    if maxlen is None:
        maxlen = 0 if 0 in xt.static_shape(lengths) else xt.max(lengths)
    # The lengths take the dtype of `maxlen`, so an integer one cuts off their fractions.
    if _is_float(lengths) and not _is_float(maxlen):
        lengths = xt.trunc(lengths)
    places = xt.arange(maxlen, like=lengths)
    is_within = xt.less(places, xt.expand_dims(lengths, -1))
    return xt.astype(is_within, dtype)


def _is_float(x: Tensor) -> bool:
    return isinstance(x, float) or (xt.is_tensor(x) and xt.dtype(x).kind == "float")
