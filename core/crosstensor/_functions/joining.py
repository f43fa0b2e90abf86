"""Functions that join tensors, and cut them apart."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from crosstensor import shapes
from crosstensor._base.dtypes import STANDARD, DType
from crosstensor._base.errors import ShapeError, a_type
from crosstensor._base.shape import Shape, as_int, normalize_axis
from crosstensor._base.typing import Tensor, TensorT
from crosstensor._calls.call import Call, Plan
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.operands import TENSOR, Operand
from crosstensor._calls.results import as_tensor
from crosstensor._calls.signatures import RANKS, SHAPES
from crosstensor._functions.shaping import reshape
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.owners import find_adapter

MAX_SECTIONS = 1_000_000


def concat(arrays: Sequence[TensorT], /, *, axis: int | None = 0) -> TensorT:
    """Join tensors along an axis that they have. With `axis=None`, flatten them first.

    >>> xt.concat([xt.asarray([1, 2]), xt.asarray([3.5])])
    array([1. , 2. , 3.5])
    """
    if type(arrays) is not list or not arrays:
        _check_listed("concat", arrays)
    return _concat("concat", arrays, axis)


@planned(TENSOR, reads=RANKS, variadic=True)
def _concat(call: Call, arrays: list[Operand], axis: int | None) -> Plan:
    dtype = call.promote(STANDARD, *arrays)
    if axis is None:
        return lambda *arrays: concat([reshape(x, (-1,)) for x in arrays])
    rank = shapes.concat([x.static for x in arrays], axis).rank
    return _joining(call, dtype, normalize_axis(axis, rank))


def stack(arrays: Sequence[TensorT], /, *, axis: int = 0) -> TensorT:
    """Join tensors of one shape along a new axis.

    >>> xt.stack([xt.asarray([1, 2]), xt.asarray([3, 4])], axis=-1)
    array([[1, 3],
           [2, 4]])
    """
    if type(arrays) is not list or not arrays:
        _check_listed("stack", arrays)
    return _stack("stack", arrays, axis)


@planned(TENSOR, reads=RANKS, variadic=True)
def _stack(call: Call, arrays: list[Operand], axis: int) -> Plan:
    dtype = call.promote(STANDARD, *arrays)
    common = Shape(None)
    for x in arrays:
        try:
            common = common if common == x.static else common.merge(x.static)
        except ShapeError:
            raise ShapeError(
                f"cannot stack shapes {common} and {x.static}; make them equal"
            ) from None
    rank = None if common.rank is None else common.rank + 1
    return _joining(call, dtype, normalize_axis(axis, rank))


def _joining(call: Call, dtype: DType, axis: int) -> Plan:
    kernel = call.kernel(call.name, dtype)
    return lambda *arrays: kernel(arrays, axis)


def _check_listed(name: str, arrays: object) -> None:
    if not isinstance(arrays, (list, tuple)):
        raise TypeError(f"{name} takes a list of tensors, not {a_type(arrays)}; wrap it")
    if not arrays:
        raise ShapeError(f"there is nothing to {name}; give at least one tensor")


def unstack(x: TensorT, /, *, axis: int = 0) -> tuple[TensorT, ...]:
    """Take a tensor apart along an axis: the inverse of `stack`.

    >>> xt.unstack(xt.asarray([[1, 2], [3, 4]]), axis=1)
    (array([1, 3]), array([2, 4]))
    """
    return _unstack("unstack", x, axis)


@planned(TENSOR, reads=SHAPES)
def _unstack(call: Call, x: Operand, axis: int) -> Plan:
    kernel = call.kernel("unstack", x.dtype)
    axis = normalize_axis(axis, len(x.dims))
    if x.dims[axis] is None:
        raise ShapeError(f"cannot unstack axis {axis} of shape {x.dims}; give it a fixed length")
    if x.dims[axis] == 0:
        return lambda x: ()
    if x.rank == 1:
        return lambda x: tuple([as_tensor(part) for part in kernel(x, axis)])
    return lambda x: tuple(kernel(x, axis))


def split(x: TensorT, sections_or_indices: int | Sequence[int], axis: int = 0) -> list[TensorT]:
    """Cut an axis into a number of equal parts, or at each of a list of indices, as NumPy does.

    >>> xt.split(xt.asarray([0, 1, 2, 3, 4, 5]), 3)
    [array([0, 1]), array([2, 3]), array([4, 5])]
    >>> xt.split(xt.asarray([0, 1, 2, 3, 4, 5]), [2, 5])
    [array([0, 1]), array([2, 3, 4]), array([5])]
    """
    return _split("split", x, sections_or_indices, axis)


@planned(TENSOR, reads=SHAPES)
def _split(call: Call, x: Operand, sections_or_indices: Any, axis: int) -> Plan:
    adapter = call.adapter
    axis = normalize_axis(axis, x.rank)
    cuts = _read_cuts(sections_or_indices)
    length = None if x.static is None else x.static[axis]
    kernel = call.kernel("split", x.dtype)
    if isinstance(cuts, int):
        if length is None:
            return lambda x: _split_evenly(adapter, x, cuts, axis)
        if length % cuts:
            raise ShapeError(
                f"an axis of length {length} does not split into {cuts} equal parts; "
                "give a list of the indices to cut at"
            )
        sizes = (length // cuts,) * cuts
    elif length is None:
        if axis < 0:
            raise ShapeError("a tensor of unknown rank has no last axis; count from the front")
        return _slicing(call, axis, [0, *cuts, None])
    else:
        from_front = [min(cut, length) if cut >= 0 else max(cut + length, 0) for cut in cuts]
        edges = [0, *from_front, length]
        sizes = tuple([stop - start for start, stop in pairwise(edges)])
        if min(sizes) < 0:  # The cuts go backwards, so parts overlap.
            return _slicing(call, axis, edges)
    return lambda x: list(kernel(x, sizes, axis))


def _slicing(call: Call, axis: int, edges: Sequence[int | None]) -> Plan:
    """Plan to take the part between each two edges on its own."""
    take_slice = call.functions.slice
    bounds = list(pairwise(edges))
    return lambda x: [take_slice(x, axis, start, stop) for start, stop in bounds]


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


def _split_evenly(adapter: Adapter, x: Tensor, sections: int, axis: int) -> list[Tensor]:
    """Split an axis whose length is known only at run time."""
    sizes = [adapter.tracing.dimension(x, axis) // sections] * sections
    known = adapter.static_shape(x)
    parts = adapter.functions.split(x, sizes, axis)
    return [adapter.tracing.annotate(part, Shape(known)) for part in parts]
