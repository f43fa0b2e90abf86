"""Turning functions of chunks, which are as a rule crosstensor's own, into tasks.

There are two ways. `on_chunks` runs an elementwise function on each chunk. `over_axes` runs any
function on blocks that are whole along the axes that it needs, and chunked along the others. That
also serves where Dask's own functions would need a length that is not known yet, which Dask gives
as NaN.
"""

import math
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import dask.array as da
import numpy as np
from dask.utils import funcname

import crosstensor as xt
from crosstensor.capabilities import Dimension, HostArray, native

ChunkFunction: TypeAlias = Callable[..., Any]


class _Slot(NamedTuple):
    """Stands among the arguments for an array, until a task is given its block."""

    place: int


class Whole(NamedTuple):
    """An argument that every task sees all of."""

    array: da.Array


class Output(NamedTuple):
    """What a kernel gives. A length that is no int is not known yet."""

    shape: Sequence[Dimension]
    dtype: np.dtype[Any]


def chunk_type(x: da.Array) -> Any:
    """Return an empty array of the class of the chunks."""
    meta = getattr(x, "_meta", None)  # There is no public way to the class of the chunks.
    return np.empty((0,) * x.ndim, x.dtype) if meta is None else meta


def with_chunk_type(x: da.Array, example: Any) -> da.Array:
    """Tell a new array the class of its chunks, which Dask forgets if it cannot slice them."""
    if type(chunk_type(x)) is not type(example):
        x._meta = example
    return x


def run(function: ChunkFunction, *args: Any) -> Any:
    """Call a function as a task does: on NumPy, whatever the worker has selected, and quietly."""
    args = tuple(np.asarray(x) if isinstance(x, np.generic) else x for x in args)
    with xt.use("numpy"), np.errstate(all="ignore"):
        return function(*args)


def on_chunks(function: ChunkFunction) -> Any:
    """Make the kernel that runs an elementwise function on each chunk."""
    return native(partial(_elementwise, function))


def _elementwise(function: ChunkFunction, *operands: da.Array | None) -> da.Array:
    arrays = [x for x in operands if x is not None]
    rank = max(x.ndim for x in arrays)
    examples = [None if x is None else np.ones(1, x.dtype) for x in operands]
    dtype = run(function, *examples).dtype

    # For each axis, counted from the end, the chunks of each operand that does not broadcast there.
    chunkings = {
        axis: [x.chunks[axis] for x in arrays if x.ndim >= -axis and x.chunks[axis] != (1,)]
        for axis in range(-rank, 0)
    }
    unknown = [axis for axis, each in chunkings.items() if math.isnan(sum(map(sum, each)))]
    if not all(_may_match(chunkings[axis]) for axis in unknown):
        shape = [_known_length(each) for each in chunkings.values()]
        return over_axes(function, operands, (), Output(shape, dtype))

    # Chunks of unknown size are paired as they come, and each task checks that its own match.
    axes_to_check: list[list[int]] = []
    labelled: list[Any] = []
    for x in operands:
        if x is None:
            axes_to_check.append([])
            labelled += [None, None]
        else:
            axes_to_check.append(
                [axis for axis in unknown if x.ndim >= -axis and x.shape[axis] != 1]
            )
            labelled += [x, range(rank - x.ndim, rank)]
    task = partial(_run_on_chunks, function, axes_to_check)
    return da.blockwise(
        task, range(rank), *labelled, token=funcname(function), meta=empty_chunk(rank, dtype)
    )


def _may_match(chunkings: Sequence[Sequence[float]]) -> bool:
    """Tell whether all operands have the same number of chunks along an axis, of unknown sizes."""
    count = len(chunkings[0])
    return all(len(chunks) == count and math.isnan(sum(chunks)) for chunks in chunkings)


def _known_length(chunkings: Sequence[Sequence[float]]) -> int | None:
    """Return the length of an axis if any operand knows it. It is 1 if all of them broadcast."""
    lengths = [sum(chunks) for chunks in chunkings] or [1]
    return next((int(n) for n in lengths if not math.isnan(n)), None)


def _run_on_chunks(
    function: ChunkFunction, axes_to_check: Sequence[Sequence[int]], *chunks: Any
) -> HostArray:
    sizes: dict[int, int] = {}
    for chunk, axes in zip(chunks, axes_to_check, strict=True):
        if any(sizes.setdefault(axis, chunk.shape[axis]) != chunk.shape[axis] for axis in axes):
            raise xt.ShapeError(
                f"{funcname(function)} got arrays whose unknown chunk sizes turn out to differ; "
                "call compute_chunk_sizes() on them first"
            )
    return run(function, *chunks)


def over_axes(
    function: ChunkFunction, args: Sequence[Any], kept: Collection[int], result: Output
) -> da.Array:
    """Run a function in tasks that each see all of every axis but those `kept`, which stay chunked.

    A kept axis has one place and one length in every result, and in every array among the
    arguments themselves. Those within `Whole`, a list or a slice are seen whole.
    """
    return several_over_axes(function, args, kept, [result])[0]


def several_over_axes(
    function: ChunkFunction, args: Sequence[Any], kept: Collection[int], results: Sequence[Output]
) -> list[da.Array]:
    """As `over_axes`, for a function that may give several arrays."""
    pairs: list[Any] = []  # Each array, and after it the labels of its axes.

    def slot(x: Any, kept: Collection[int] = ()) -> Any:
        if isinstance(x, Whole):
            return slot(x.array)
        if not isinstance(x, da.Array):
            return _map_parts(x, slot)
        place = len(pairs) // 2
        pairs.extend([x, _labels(x.ndim, kept, f"in{place}")])
        return _Slot(place)

    task = partial(_run_with_slots, function, [slot(arg, kept) for arg in args])
    chunked = [str(axis) for axis in sorted(kept)]
    joint = da.blockwise(
        task,
        chunked,
        *pairs,
        concatenate=True,
        token=funcname(function),
        meta=empty_chunk(len(kept), object),
    )
    return [_unpacked(joint, i, result, kept) for i, result in enumerate(results)]


def _unpacked(joint: da.Array, i: int, result: Output, kept: Collection[int]) -> da.Array:
    """Make an array of one of the results that the tasks of `over_axes` give together."""
    shape, dtype = result
    lengths = [n if type(n) is int else math.nan for n in shape]
    units = tuple([axis for axis, n in enumerate(lengths) if n == 1 and axis not in kept])
    axes = [axis for axis in range(len(shape)) if axis not in units]
    part = da.blockwise(
        partial(_pick_result, i, dtype, units),
        axes,
        joint,
        sorted(kept),
        new_axes={axis: lengths[axis] for axis in axes if axis not in kept},
        meta=empty_chunk(len(axes), dtype),
    )
    return with_unit_axes(part, units)


def with_unit_axes(x: da.Array, axes: Collection[int]) -> da.Array:
    """Insert axes of length 1, at these places of the result."""
    # Dask fuses the `new_axes` of a blockwise into the next one, which then cannot broadcast them.
    return x[tuple([None if i in axes else slice(None) for i in range(x.ndim + len(axes))])]


def _map_parts(x: Any, convert: Callable[[Any], Any]) -> Any:
    """Convert the bounds of a slice, or the items of a list or tuple. Leave anything else."""
    if isinstance(x, slice):
        return slice(convert(x.start), convert(x.stop), x.step)
    return type(x)(map(convert, x)) if type(x) in (list, tuple) else x


def _run_with_slots(function: ChunkFunction, args: Sequence[Any], *arrays: HostArray) -> Any:
    def filled(x: Any) -> Any:
        return arrays[x.place] if isinstance(x, _Slot) else _map_parts(x, filled)

    return run(function, *map(filled, args))


def _labels(rank: int, kept: Collection[int], own: str) -> list[str]:
    """Label an array's axes. A task sees all of an axis whose label the result lacks."""
    return [str(axis) if axis in kept else f"{own}.{axis}" for axis in range(rank)]


def _pick_result(i: int, dtype: np.dtype[Any], units: tuple[int, ...], result: Any) -> HostArray:
    part = result[i] if isinstance(result, (tuple, list)) else result
    return np.asarray(part, dtype).squeeze(units)


def empty_chunk(rank: int, dtype: Any) -> HostArray:
    """Return the empty array by which Dask is told what the chunks of a result are like."""
    return np.empty((0,) * rank, dtype)
