"""Functions that repeat, shift and pad elements."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from crosstensor import shapes
from crosstensor._base.compilers import disguises_arrays
from crosstensor._base.dtypes import INTEGRAL, STANDARD, bool_
from crosstensor._base.errors import ShapeError, a_type
from crosstensor._base.shape import Shape, as_int, differ, normalize_axes, normalize_axis
from crosstensor._base.typing import Dimension, Tensor, TensorT
from crosstensor._calls.call import Call, Plan, unchanged
from crosstensor._calls.dimensions import read_shape, static_part
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.numbers import fitted, is_given_as_tensor, number_kind
from crosstensor._calls.operands import INDEX, TENSOR, Operand
from crosstensor._calls.options import choice
from crosstensor._calls.results import blank
from crosstensor._calls.signatures import EMPTINESS, RANKS, SHAPES
from crosstensor._functions.creation import number_beside, ones_like
from crosstensor._functions.gathering import listed
from crosstensor._functions.searching import where
from crosstensor._functions.shaping import broadcasting, reshape
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.owners import find_adapter, unwrapped

_MODES = ("constant", "edge", "reflect", "symmetric", "wrap")


def tile(x: TensorT, repetitions: Dimension | Sequence[Dimension], /) -> TensorT:
    """Repeat a tensor along each axis. The shorter of its shape and `repetitions` gets leading 1s.

    >>> xt.tile(xt.asarray([1, 2]), (2, 2))
    array([[1, 2, 1, 2],
           [1, 2, 1, 2]])
    """
    return _tile("tile", x, repetitions)


@planned(TENSOR, reads=RANKS)
def _tile(call: Call, x: Operand, repetitions: Dimension | Sequence[Dimension]) -> Plan:
    adapter = call.adapter
    counts = read_shape(repetitions, adapter)
    # The shorter of the shape and the counts gets ones in front.
    new_axes = [1] * (len(counts.given) - len(x.dims))
    untiled_axes = [1] * (len(x.dims) - len(counts.given))
    known = shapes.tile([*new_axes, *x.dims], [*untiled_axes, *counts.known])
    if known.rank == 0:
        return adapter.exchange.copy
    kernel = call.kernel("tile", x.dtype)
    multiples = (*untiled_axes, *counts.given)
    if not new_axes:
        return call.annotated(call.fused(lambda x: kernel(x, multiples)), known)

    def plan(x: Tensor) -> Tensor:
        return kernel(reshape(x, (*new_axes, *adapter.tracing.shape(x))), multiples)

    return call.annotated(plan, known)


def repeat(x: TensorT, repeats: int | Tensor, /, *, axis: int | None = None) -> TensorT:
    """Repeat each element along an axis, by default of the flattened tensor.

    `repeats` is one count, or a 1-D tensor with a count for each element.

    >>> xt.repeat(xt.asarray([1, 2, 3]), [2, 0, 1])
    array([1, 1, 3])
    """
    owner = None if type(repeats) is int else find_adapter(unwrapped(repeats))
    is_vector = owner is not None and owner.rank(unwrapped(repeats)) != 0
    if is_vector or isinstance(repeats, (list, tuple)):
        return _repeat_each("repeat", x, repeats, axis)
    return _repeat("repeat", x, repeats, axis)


@planned(TENSOR, reads=EMPTINESS)
def _repeat(call: Call, x: Operand, repeats: Dimension, axis: int | None) -> Plan:
    adapter = call.adapter
    functions = call.functions
    dims = (Shape(x.static).size,) if axis is None else x.dims
    along = normalize_axis(axis or 0, len(dims))
    read = read_shape([repeats], adapter)
    known = shapes.tile(dims, [read.known[0] if i == along else 1 for i in range(len(dims))])
    kernel = call.kernel("repeat", x.dtype)
    (count,) = read.given
    flat = functions.flatten if axis is None else unchanged
    if known.size != 0:
        return call.annotated(call.fused(lambda x: kernel(flat(x), count, along)), known)

    def of_nothing(x: Tensor) -> Tensor:
        shape = functions.dims(flat(x))
        shape[along] = shape[along] * count
        return blank(adapter, x, shape)

    return of_nothing


@planned(TENSOR, INDEX, reads=SHAPES)
def _repeat_each(call: Call, x: Operand, repeats: Operand, axis: int | None) -> Plan:
    adapter = call.adapter
    functions = call.functions
    if not repeats.is_tensor:
        return lambda x, repeats: repeat(x, listed(repeats, x), axis=axis)
    if axis is None:
        return lambda x, repeats: repeat(functions.flatten(x), repeats, axis=0)
    along = normalize_axis(axis, len(x.dims))
    given = repeats.dims
    length = x.dims[along]
    if repeats.dtype.kind not in INTEGRAL:
        raise TypeError(f"counts are integers, not {repeats.dtype}; cast them with xt.to")
    if len(given) != 1 or (differ(given[0], length) and given[0] != 1):
        raise ShapeError(f"counts of shape {given} do not fit {length} elements; give one for each")
    if length == 0:
        return lambda x, repeats: functions.copy(x)
    call.cast(functions.index_dtype(), repeats)
    shape = x.lengths
    is_empty = x.is_empty
    for_each = broadcasting(call, repeats, [shape[along]])
    kernel = call.kernel("repeat_each", x.dtype)

    def plan(x: Tensor, repeats: Tensor) -> Tensor:
        counts = for_each(repeats)
        values = None if disguises_arrays() else adapter.tracing.value(counts)
        if values is None:
            return kernel(x, counts, functions.sum(counts, None, False), along)
        if values.min() < 0:
            raise ShapeError(
                f"cannot repeat an element {values.min()} times; give counts from 0 up"
            )
        total = int(values.sum())
        if total == 0 or is_empty:
            return blank(adapter, x, [*shape[:along], total, *shape[along + 1 :]])
        return kernel(x, counts, total, along)

    return plan


def flip(x: TensorT, /, *, axis: int | Sequence[int] | None = None) -> TensorT:
    """Reverse the elements along some axes, by default all.

    >>> xt.flip(xt.asarray([[1, 2], [3, 4]]), axis=-1)
    array([[2, 1],
           [4, 3]])
    """
    return _flip("flip", x, axis)


@planned(TENSOR, reads=EMPTINESS)
def _flip(call: Call, x: Operand, axis: int | Sequence[int] | None) -> Plan:
    axes = normalize_axes(range(len(x.dims)) if axis is None else axis, x.rank)
    kernel = call.kernel("flip", x.dtype)
    return call.fused(lambda x: kernel(x, axes)) if axes and not x.is_empty else unchanged


def roll(
    x: TensorT, /, shift: int | Sequence[int], *, axis: int | Sequence[int] | None = None
) -> TensorT:
    """Shift elements along axes, or in row-major order. Those that fall off come back in front.

    >>> xt.roll(xt.asarray([1, 2, 3]), 1)
    array([3, 1, 2])
    """
    return _roll("roll", x, shift, axis)


@planned(TENSOR, reads=SHAPES)
def _roll(
    call: Call, x: Operand, shift: int | Sequence[int], axis: int | Sequence[int] | None
) -> Plan:
    functions = call.functions
    rank = len(x.dims)
    listed_shifts = shift if isinstance(shift, (tuple, list)) else [shift]
    shifts = [as_int(n, "a shift") for n in listed_shifts]
    if axis is None:
        total = sum(shifts)
        shape = x.lengths
        return lambda x: functions.reshape(roll(functions.flatten(x), total, axis=0), shape)

    listed_axes = axis if isinstance(axis, Sequence) else [axis]
    axes = [normalize_axis(each, rank) for each in listed_axes]
    if len(shifts) == 1:
        shifts = shifts * len(axes)
    elif len(axes) == 1:
        axes = axes * len(shifts)
    elif len(shifts) != len(axes):
        raise ShapeError(f"cannot shift axes {axis} by {shift}; give one shift, or one for each")
    if not axes or x.is_empty:
        return functions.copy
    lengths = [x.dims[each] for each in axes]
    shifts = [
        n if length is None else n % length for n, length in zip(shifts, lengths, strict=True)
    ]
    return rolling(call, x, shifts, axes)


def rolling(call: Call, x: Operand, shifts: Sequence[Dimension], axes: Sequence[int]) -> Plan:
    """Plan to shift each of some axes."""
    kernel = call.kernel("roll", x.dtype)
    steps = list(zip(shifts, axes, strict=True))

    def plan(x: Tensor) -> Tensor:
        for shift, axis in steps:
            x = kernel(x, shift, axis)
        return x

    return call.fused(plan)


def pad(
    x: TensorT,
    pad_width: Dimension | Sequence[Dimension] | Sequence[Sequence[Dimension]],
    mode: str = "constant",
    *,
    constant_values: complex | Tensor = 0,
) -> TensorT:
    """Extend each axis, as NumPy does.

    Args:
        x: A tensor of any rank.
        pad_width: One width, one pair (before, after), or a pair for each axis.
        mode: "constant", "edge", "reflect" (about the last element), "symmetric" (repeating it) or
            "wrap".
        constant_values: What mode "constant" pads with: a number, or a 0-d tensor, which gets its
            gradient.

    >>> xt.pad(xt.asarray([1, 2, 3]), (2, 1))
    array([0, 0, 1, 2, 3, 0])
    >>> xt.pad(xt.asarray([1, 2, 3]), 2, "reflect")
    array([3, 2, 1, 2, 3, 2, 1])
    """
    if type(constant_values) is not int and is_given_as_tensor(constant_values):
        return _padded_with_tensor(x, pad_width, mode, constant_values)
    return _pad("pad", x, pad_width, mode, constant_values)


def _padded_with_tensor(x: Tensor, pad_width: Any, mode: str, value: Tensor) -> Tensor:
    if choice("mode", mode, _MODES) != "constant":
        raise _no_use_for_constant(mode)
    filler = number_beside("constant_values", value, x)
    is_original = pad(ones_like(x, dtype=bool_), pad_width)
    return where(is_original, pad(x, pad_width), filler)


def _no_use_for_constant(mode: str) -> ValueError:
    return ValueError(
        f'mode {mode!r} has no use for constant_values; leave it out, or use "constant"'
    )


@planned(TENSOR, reads=SHAPES)
def _pad(call: Call, x: Operand, pad_width: Any, mode: str, constant_values: complex) -> Plan:
    functions = call.functions
    dtype = call.promote(STANDARD, x)
    mode = choice("mode", mode, _MODES)
    dims = x.lengths
    widths = _read_widths(call.adapter, pad_width, len(dims))
    if number_kind(constant_values) is None:
        raise TypeError(f"cannot pad with {a_type(constant_values)}; give a number or a 0-d tensor")
    if mode != "constant" and constant_values != 0:
        raise _no_use_for_constant(mode)
    value = fitted(constant_values, dtype)
    padded = [before + n + after for n, (before, after) in zip(dims, widths, strict=True)]
    if x.is_empty:
        grown = zip(x.dims, static_part(padded), strict=True)
        if mode != "constant" and any([old == 0 and new != 0 for old, new in grown]):
            raise ShapeError(
                f'an empty axis has nothing to pad with in mode {mode!r}; use "constant"'
            )
        return call.blank(x, padded, value=value)
    if mode == "constant" and dims:
        kernel = call.kernel("pad", dtype)
        return call.annotated(call.fused(lambda x: kernel(x, widths, value)), static_part(padded))
    if all([static_part(pair) == (0, 0) for pair in widths]):
        return functions.copy
    kernel = call.kernel("pad_from_edges", dtype)
    return call.fused(lambda x: kernel(x, widths, mode))


def _read_widths(adapter: Adapter, given: Any, rank: int) -> list[list[Dimension]]:
    """Return a width before and after each axis. One width, or one pair, stands for all."""
    owner = find_adapter(given)
    if owner is not None and owner.rank(given):
        given = owner.to_numpy(given).tolist()
    if not isinstance(given, (tuple, list)):
        given = [given]
    is_by_axis = not given or isinstance(given[0], (tuple, list))
    pairs = [read_shape(pair, adapter) for pair in (given if is_by_axis else [given])]
    are_pairs = all([len(shapes.fill(pair.known)) in (1, 2) for pair in pairs])
    if len(pairs) not in (1, rank) or not are_pairs:
        raise ShapeError(f"cannot pad {rank} axes by {given}; give a pair of widths for each")
    widths = [[pair.given[0], pair.given[-1]] for pair in pairs]
    return widths * rank if len(widths) == 1 else widths
