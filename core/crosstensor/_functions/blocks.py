"""Reading and replacing a block of a fixed size, at a place that may be known only at run time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from crosstensor._base.dtypes import INTEGRAL, STANDARD
from crosstensor._base.errors import ShapeError, a_type
from crosstensor._base.shape import Shape
from crosstensor._base.typing import Dimension, Tensor, TensorT
from crosstensor._calls.call import Call, Plan, unchanged
from crosstensor._calls.dimensions import owner_of_dimension, read_shape, static_part
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.operands import INDEX, TENSOR, Operand
from crosstensor._calls.signatures import SHAPES
from crosstensor._functions.creation import asarray
from crosstensor._functions.joining import unstack
from crosstensor._kernels import terms as t
from crosstensor._kernels.manipulation import WHOLE
from crosstensor._kernels.terms import Term
from crosstensor._runtime.owners import find_adapter, unwrapped


def dynamic_slice(
    operand: TensorT,
    start_indices: Sequence[Tensor | int] | Tensor,
    slice_sizes: Sequence[Dimension],
) -> TensorT:
    """Take a block of a given shape, from starts that may be tensors, as `jax.lax` does.

    A negative start counts back, and each is then moved so that the block fits.

    >>> xt.dynamic_slice(xt.arange(5), [xt.asarray(4)], [2])
    array([3, 4])
    """
    return _slice("dynamic_slice", (operand, *_starts(start_indices)), slice_sizes)


def dynamic_update_slice(
    operand: TensorT, update: Tensor, start_indices: Sequence[Tensor | int] | Tensor
) -> TensorT:
    """Return `operand` with the block that `dynamic_slice` would take replaced by `update`.

    >>> xt.dynamic_update_slice(xt.arange(5), xt.asarray([9, 9]), [xt.asarray(1)])
    array([0, 9, 9, 3, 4])
    """
    return _update("dynamic_update_slice", (operand, update, *_starts(start_indices)))


def _starts(given: Any) -> Sequence[Any]:
    if isinstance(given, (tuple, list)):
        return given
    if find_adapter(unwrapped(given)) is None:
        raise TypeError(f"start_indices cannot be {a_type(given)}; list a start for each axis")
    return unstack(given)


@planned(TENSOR, INDEX, reads=SHAPES, variadic=True)
def _slice(call: Call, x: Operand, starts: list[Operand], slice_sizes: Sequence[Dimension]) -> Plan:
    functions = call.functions
    dtype = call.promote(STANDARD, x)
    sizes = read_shape(slice_sizes, call.adapter).given
    locate = _locator(call, "take_block", x, starts, sizes)
    take_block = call.kernel("take_block", dtype)
    if static_part(sizes).size == 0:
        return call.blank(x, sizes)
    if not sizes:
        return functions.copy

    def plan(x: Tensor, *starts: Any) -> Tensor:
        slices, start_tensors = locate(x, starts)
        if start_tensors:
            return take_block(x, start_tensors, sizes)
        return functions.copy(functions.strided(x, slices))

    return call.annotated(call.never_scalar(plan, len(sizes)), static_part(sizes))


@planned(TENSOR, TENSOR, INDEX, reads=SHAPES, variadic=True)
def _update(call: Call, x: Operand, block: Operand, starts: list[Operand]) -> Plan:
    functions = call.functions
    dtype = x.dtype
    if call.common_dtype(STANDARD, x, block).kind != dtype.kind:
        raise TypeError(f"a tensor of {dtype} cannot hold {block.dtype}; cast it with xt.astype")
    call.cast(dtype, block)
    locate = _locator(call, "put_block", x, starts, block.lengths)
    put_block = call.kernel("put_block", dtype)
    if None not in x.dims and x.dims == block.dims:
        return lambda x, block, *starts: functions.copy(block)
    if block.is_empty:
        return lambda x, block, *starts: functions.copy(x)

    def plan(x: Tensor, block: Tensor, *starts: Any) -> Tensor:
        slices, start_tensors = locate(x, starts)
        if start_tensors:
            return put_block(x, start_tensors, block)
        return functions.set_strided(x, slices, block)

    return plan


def _check_block(call: Call, x: Operand, starts: list[Operand], block: Shape) -> None:
    if not len(starts) == len(block) == len(x.dims):
        raise ShapeError(
            f"{call.name} got {len(starts)} starts and a block of rank {len(block)} for shape "
            f"{x.dims}; give a start and a length for each axis"
        )
    for size, length in zip(block, x.dims, strict=True):
        if size is not None and (size < 0 or (length is not None and size > length)):
            raise ShapeError(
                f"a block of shape {tuple(block)} does not fit {x.dims}; give a smaller one"
            )
    if not all([_is_integer(start) for start in starts]):
        raise TypeError(f"{call.name} takes one integer for each start; cast it with xt.astype")


def _locator(
    call: Call, kernel: str, x: Operand, starts: list[Operand], sizes: Sequence[Dimension]
) -> Plan:
    """Return the function that moves the starts so that the block lies inside the tensor.

    That function returns two lists, of which one is empty. The first has a slice for each axis, if
    all starts are known. Otherwise the second has a 0-d tensor, or None for an axis taken whole.
    """
    functions = call.functions
    block = static_part(sizes)
    _check_block(call, x, starts, block)
    index = functions.index_dtype()
    lengths = x.lengths
    cut_axes = [axis for axis, n in enumerate(x.dims) if n is None or block[axis] != n]
    are_lengths_known = block.is_known and None not in x.dims
    has_own_kernel = functions.is_native(kernel, x.dtype)
    readers = [functions.host_values if start.is_tensor else unchanged for start in starts]

    def as_tensors(x: Tensor, starts: Sequence[Any]) -> list[Tensor | None]:
        tensors: list[Tensor | None] = [None] * len(starts)
        for axis in cut_axes:
            given = asarray(starts[axis], dtype=index, like=x)
            first = Term(functions, functions.from_front(given, lengths[axis]))
            latest = functions.measure(lengths[axis] - sizes[axis], first)
            tensors[axis] = t.minimum(t.maximum(first, 0), latest).tensor
        return tensors

    def locate(x: Tensor, starts: Sequence[Any]) -> tuple[list[slice], list[Tensor | None]]:
        slices = [WHOLE] * len(starts)
        for axis in cut_axes:
            start = readers[axis](starts[axis])
            if not are_lengths_known or start is None or owner_of_dimension(start) is not None:
                return [], as_tensors(x, starts)
            first = int(start) + lengths[axis] if start < 0 else int(start)
            first = min(max(first, 0), lengths[axis] - sizes[axis])
            slices[axis] = slice(first, first + sizes[axis])
        if has_own_kernel and cut_axes:  # One compiled kernel then serves every start.
            return [], [functions.scalar(each.start or 0, index, x) for each in slices]
        return slices, []

    return locate


def _is_integer(start: Operand) -> bool:
    if start.is_tensor:
        return start.dtype.kind in INTEGRAL and start.static == ()
    return hasattr(start.cls, "__index__")
