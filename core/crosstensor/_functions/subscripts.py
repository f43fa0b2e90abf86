"""NumPy's indexing, as functions: reading, and writing into a new tensor."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from types import EllipsisType, NoneType
from typing import Any

from crosstensor._base.dtypes import INTEGRAL, DType
from crosstensor._base.shape import MAX_RANK, Shape
from crosstensor._base.typing import Dims, Tensor, TensorT
from crosstensor._calls.call import Call, Plan
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.numbers import number_kind
from crosstensor._calls.operands import DATA, INDEX, TENSOR, Operand
from crosstensor._calls.results import as_tensor, blank, is_empty, known_dims
from crosstensor._calls.signatures import EMPTINESS, SHAPES
from crosstensor._functions.creation import asarray
from crosstensor._functions.gathering import axis_check, checking
from crosstensor._functions.indexing import taking
from crosstensor._functions.selections import Selection
from crosstensor._functions.shaping import broadcast_to, reshape
from crosstensor._kernels.summation import is_short_by_index
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.owners import find_adapter

REFUSALS = IndexError, ValueError, TypeError, RuntimeError
"""What a framework raises for a basic index that it does not take."""

_BASIC = (int, slice, NoneType, EllipsisType)
_FAR = 2**31 - 1
_KIND_ORDER = {"bool": 0, "int": 1, "uint": 1, "float": 2, "complex": 3}


def getitem(x: TensorT, index: Any, /) -> TensorT:
    """Return `x[index]` by NumPy's rules: ints, slices, None, `...`, integer tensors and masks.

    >>> x = xt.reshape(xt.arange(6), (2, 3))
    >>> xt.getitem(x, np.s_[-1, ::-1])
    array([5, 4, 3])
    >>> xt.getitem(x, xt.greater(x, 3))
    array([4, 5])
    """
    return _getitem("getitem", (x, *index) if isinstance(index, tuple) else (x, index))


@planned(TENSOR, INDEX, reads=EMPTINESS, variadic=True)
def _getitem(call: Call, x: Operand, entries: list[Operand]) -> Plan:
    """The common forms of an index have plans of their own. `Selection` reads any."""
    axes = _axes_of(x, entries)
    if axes is None:
        return _selected
    if _is_basic(call, entries) and len(x.dims) <= 6:  # Some frameworks slice no more axes.
        rank = len(x.dims) - [entry.cls for entry in entries].count(int)
        return call.never_scalar(_indexing_natively(call, x, entries, axes), rank)
    if call.may_fuse and x.rank and not x.is_empty and all([e.cls in _BASIC for e in entries]):
        return _getting_block(call, x)
    tensors = [i for i, entry in enumerate(entries) if entry.cls not in (slice, EllipsisType)]
    if x.is_empty or not tensors or any([entries[i].is_empty for i in tensors]):
        return _selected
    place = tensors[0]
    first = entries[tensors[0]]
    if len(tensors) == 1 and first.dtype.kind in INTEGRAL:
        gather = taking(call, x, first, axes[place])
        return lambda x, *entries: (
            gather(x, entries[place]) if _are_whole(entries) else _selected(x, *entries)
        )
    if len(entries) == 1 and _is_mask(first):
        fits_mask = _mask_check(call, first)
        masked = call.kernel("take_masked", x.dtype)
        return lambda x, mask: masked(x, mask) if fits_mask(x, mask) else _selected(x, mask)
    if all([entry.dtype.kind in INTEGRAL for entry in entries]):
        return _taking_points(call, x, entries)
    return _selected


def _taking_points(call: Call, x: Operand, entries: list[Operand]) -> Plan:
    kernel = call.kernel("take_points", x.dtype)
    shape_of = call.shape_reader
    checks = [axis_check(call, x, axis) for axis in range(len(entries))]
    points = call.fused(kernel)
    is_readable = call.functions.is_readable
    is_trusted = (
        call.path is not None
        and "take_points" in call.path.checks_indices
        and call.functions.is_native("take_points", x.dtype)
        and all([each.dtype is call.functions.index_dtype() and each.rank for each in entries])
    )

    def plan(x: Tensor, *indices: Tensor) -> Tensor:
        shape = shape_of(indices[0])
        for each in indices:
            if shape is None or None in shape or shape_of(each) != shape:
                return _selected(x, *indices)
        if is_trusted and all(map(is_readable, indices)):
            with suppress(IndexError):  # The check raises the same error on every backend.
                return points(x, indices)
        return points(x, [checks[axis](x, each) for axis, each in enumerate(indices)])

    return call.never_scalar(plan)


def _selected(x: Tensor, *entries: Any) -> Tensor:
    selection = Selection("getitem", x, entries)
    block = selection.block()
    if selection.is_empty(block):
        return blank(selection.adapter, selection.x, selection.shape(block))
    return selection.gathered(block) if selection.picks else reshape(block, selection.shape(block))


def set_at(x: TensorT, index: Any, value: Tensor | complex, /) -> TensorT:
    """Return a new tensor that is `x` after `x[index] = value`. Of repeated indices, the last wins.

    Args:
        x: The tensor, which is left as it is.
        index: Any that `getitem` takes.
        value: A number or a tensor. It broadcasts, and takes the dtype of `x`. One of a higher kind
            is refused.

    >>> xt.set_at(xt.zeros(4), np.s_[1::2], 7)
    array([0., 7., 0., 7.])
    """
    return _write("set_at", (x, value, *index) if isinstance(index, tuple) else (x, value, index))


def add_at(x: TensorT, index: Any, value: Tensor | complex, /) -> TensorT:
    """As `set_at`, but add the value, as many times as an index is repeated.

    >>> xt.add_at(xt.zeros(3), [0, 2, 0], 1)
    array([2., 0., 1.])
    """
    return _write("add_at", (x, value, *index) if isinstance(index, tuple) else (x, value, index))


@planned(TENSOR, DATA, INDEX, reads=SHAPES, variadic=True)
def _write(call: Call, x: Operand, value: Operand, entries: list[Operand]) -> Plan:
    """The common forms of a write have plans of their own. `_written` does any."""
    name = call.name

    def general(x: Tensor, value: Any, *entries: Any) -> Tensor:
        return _written(name, x, entries, value)

    kind = value.kind or (value.dtype.kind if value.is_tensor else "other")
    is_odd_number = value.kind is not None and value.cls not in (bool, int, float)
    have_elements = all([Shape(each.static).size for each in (x, value, *entries)])
    if is_odd_number or not have_elements or not _can_hold(x.dtype, kind):
        return general
    if _axes_of(x, entries) is None:
        return general

    call.cast(x.dtype, value)
    if len(entries) == 1 and _is_mask(entries[0]) and value.rank == 0:
        return _writing_where(call, x, value) if entries[0].dims == x.dims else general
    if len(entries) == 1 and entries[0].dtype.kind in INTEGRAL and entries[0].rank == 1:
        shape = (*entries[0].dims, *x.dims[1:])
        if value.kind is None and value.dims != shape:
            return general
        return _writing_rows(call, x, value, entries[0], shape)
    is_basic = all([entry.cls in _BASIC for entry in entries])
    if name == "set_at" and entries and x.rank and is_basic:
        return _setting_block(call, x, value, general)
    return general


def _can_hold(dtype: DType, kind: str) -> bool:
    """Tell whether values of a kind may be written to a tensor: floats may not go into ints."""
    if kind not in _KIND_ORDER or dtype.kind not in _KIND_ORDER:
        return False
    return _KIND_ORDER[kind] <= _KIND_ORDER[dtype.kind]


def _writing_where(call: Call, x: Operand, value: Operand) -> Plan:
    """Plan to write one value where a mask of the whole tensor is true."""
    is_set = call.name == "set_at"
    is_number = value.kind is not None
    scalar = call.scalar_maker(x.dtype, value)
    where = call.kernel("where", x.dtype)
    add = call.kernel("add", x.dtype)

    def plan(x: Tensor, value: Any, mask: Tensor) -> Tensor:
        if is_number:
            value = scalar(value, x)
        return where(mask, value if is_set else add(x, value), x)

    return plan


def _writing_rows(call: Call, x: Operand, value: Operand, ids: Operand, shape: Dims) -> Plan:
    """Plan to write rows of some shape, or one number, to the rows that a vector names."""
    functions = call.functions
    is_number = value.kind is not None
    if call.name != "set_at":
        name = "add_rows"
        reads_ids = not is_short_by_index(shape[0])
    elif is_number and functions.is_native("put_rows", x.dtype):
        name = "put_rows"  # Among equal numbers it does not matter which is written last.
        reads_ids = False
    else:
        name = "set_rows"
        reads_ids = True
    kernel = call.kernel(name, x.dtype)
    if not reads_ids:
        kernel = call.fused(kernel)
    write = checking(call, name, ids, axis_check(call, x, 0), kernel)
    if is_number:
        fit = call.fitter(x.dtype, value)
        return lambda x, n, ids: write(x, ids, functions.filled(shape, fit(n), x))
    return lambda x, value, ids: write(x, ids, value)


def _setting_block(call: Call, x: Operand, value: Operand, general: Plan) -> Plan:
    functions = call.functions
    dims = x.lengths
    given = list(value.dims)
    kernel = call.kernel("set_strided", x.dtype)
    fit = call.fitter(x.dtype, value)
    is_number = value.kind is not None

    def plan(x: Tensor, value: Any, *entries: Any) -> Tensor:
        slices, block, shape = _read_block(entries, dims)
        if slices is None or not (is_number or given == shape):
            return general(x, value, *entries)
        if is_number:
            return kernel(x, slices, functions.filled(block, fit(value), x))
        return kernel(x, slices, value if block == shape else functions.reshape(value, block))

    return general if call.path is None else plan


def _getting_block(call: Call, x: Operand) -> Plan:
    """Plan a basic index for a class whose own indexing is not NumPy's."""
    kernel = call.kernel("strided", x.dtype)
    reshape = call.functions.reshape
    shape_of = call.shape_reader

    def plan(x: Tensor, *entries: Any) -> Tensor:
        dims = list(shape_of(x))
        slices, block, shape = _read_block(entries, dims)
        if slices is None:
            return _selected(x, *entries)
        x = x if block == dims else kernel(x, slices)
        return x if block == shape else reshape(x, shape)

    return plan


def _read_block(
    entries: Sequence[Any], dims: Sequence[int]
) -> tuple[list[slice] | None, list[int], list[int]]:
    """Read a basic index as slices, the shape of the block that they cut, and that of the result.

    There are no slices for an index that is wrong, goes backwards or names no element.
    """
    slices: list[slice] = []
    block: list[int] = []
    shape = []
    for i, entry in enumerate(entries):
        if entry is None:
            shape.append(1)
        elif entry is ...:
            later = len([each for each in entries[i + 1 :] if each is not None])
            whole = dims[len(slices) : len(dims) - later]
            slices += [slice(0, length, 1) for length in whole]
            block += whole
            shape += whole
        elif type(entry) is int and -dims[len(slices)] <= entry < dims[len(slices)]:
            start = entry % dims[len(slices)]
            slices.append(slice(start, start + 1, 1))
            block.append(1)
        elif type(entry) is slice and _is_forwards(entry) and range(dims[len(slices)])[entry]:
            places = range(dims[len(slices)])[entry]
            slices.append(slice(places.start, places.stop, places.step))
            block.append(len(places))
            shape.append(len(places))
        else:
            return None, [], []
    rest = dims[len(slices) :]
    return slices, [*block, *rest], [*shape, *rest]


def _axes_of(x: Operand, entries: list[Operand]) -> list[int] | None:
    """Return the axis at which each entry starts, or None for an index that is odd or wrong."""
    counts = []
    for entry in entries:
        if _is_mask(entry) and entry.rank:
            counts.append(entry.rank)
        elif entry.cls in (NoneType, EllipsisType):
            counts.append(0)
        elif entry.cls in _BASIC or (entry.dtype.kind in INTEGRAL and entry.rank is not None):
            counts.append(1)
        else:
            return None
    dots = [i for i, entry in enumerate(entries) if entry.cls is EllipsisType]
    if x.rank is None or sum(counts) > x.rank or len(dots) > 1 or len(entries) > MAX_RANK:
        return None
    if dots:
        counts[dots[0]] = x.rank - sum(counts)
    return [sum(counts[:i]) for i in range(len(entries))]


def _is_mask(entry: Operand) -> bool:
    return entry.is_tensor and entry.dtype.kind == "bool"


def _is_basic(call: Call, entries: list[Operand]) -> bool:
    """Tell whether the tensor's class reads an index of these entries as NumPy does."""
    if call.path is None or not (call.path.basic_indexing and entries):
        return False
    classes = [entry.cls for entry in entries]
    has_int_after_none = NoneType in classes and int in classes[classes.index(NoneType) :]
    if has_int_after_none and call.path.own_index is None:  # Paddle misplaces such a new axis.
        return False
    return all([cls in _BASIC for cls in classes])


def _indexing_natively(call: Call, x: Operand, entries: list[Operand], axes: list[int]) -> Plan:
    """Plan `x[entries]`, where each int is in range and each slice is one that the class reads."""
    ints = [(i, axes[i]) for i, entry in enumerate(entries) if entry.cls is int]
    slices = [i for i, entry in enumerate(entries) if entry.cls is slice]
    shape_of = call.shape_reader
    own_index = None if call.path is None else call.path.own_index
    flip = call.functions.flip
    has_only_slices = len(slices) == len(entries) and not x.is_empty

    def backwards(x: Tensor, *entries: Any) -> Tensor:
        """Take an index such as `[:, ::-1]`, which only reverses axes, in one step."""
        reversed_axes = [i for i in slices if _is_reversal(entries[i])]
        others = [entries[i] for i in slices if i not in reversed_axes]
        if has_only_slices and reversed_axes and _are_whole(others):
            return flip(x, tuple(reversed_axes))
        return _selected(x, *entries)

    def unchecked(x: Tensor, *entries: Any) -> Tensor:
        assert own_index is not None
        try:
            return own_index(x, entries)
        except REFUSALS:
            pass
        return backwards(x, *entries)

    def plan(x: Tensor, *entries: Any) -> Tensor:
        for i in slices:
            if not _is_forwards(entries[i]):
                return backwards(x, *entries)
        for i, axis in ints:
            length = shape_of(x)[axis]
            if not -length <= entries[i] < length:
                return _selected(x, *entries)
        return x[entries]

    return plan if own_index is None else unchecked


def _mask_check(call: Call, mask: Operand) -> Callable[..., bool]:
    shape_of = call.shape_reader
    rank = mask.rank
    return lambda x, mask: shape_of(x)[:rank] == shape_of(mask) and None not in shape_of(mask)


def _is_forwards(entry: slice) -> bool:
    """Tell whether a slice has a positive step, and Python ints that no framework overflows on."""
    start = entry.start
    stop = entry.stop
    step = entry.step
    return (
        (start is None or (type(start) is int and -_FAR < start < _FAR))
        and (stop is None or (type(stop) is int and -_FAR < stop < _FAR))
        and (step is None or (type(step) is int and 0 < step < _FAR))
    )


def _is_reversal(entry: slice) -> bool:
    return entry.start is entry.stop is None and type(entry.step) is int and entry.step == -1


def _are_whole(entries: Sequence[Any]) -> bool:
    for entry in entries:
        if type(entry) is slice and not (entry.start is entry.stop is entry.step is None):
            return False
    return True


def _written(name: str, x: Tensor, index: Any, value: Any) -> Tensor:
    selection = Selection(name, x, index, through_where=_is_lone(value))
    adapter = selection.adapter
    functions = selection.functions
    x = selection.x
    value = as_value(name, adapter, x, value)
    if selection.mask is not None:  # With no shape that depends on the data, this compiles.
        new = value if name == "set_at" else functions.add(x, value)
        return as_tensor(functions.where(selection.mask, new, x))
    block = selection.block()
    value = spread_over(selection, value, block)
    if selection.is_empty(block):
        return functions.copy(x)
    if selection.picks:
        write = functions.set_rows if name == "set_at" else functions.add_rows
        rows = write(
            selection.as_rows(block), selection.row_ids(block), selection.to_rows(value, block)
        )
        new = selection.as_block(rows, block)
    else:
        value = reshape(value, functions.dims(block))
        new = functions.copy(value) if name == "set_at" else functions.add(block, value)
    return as_tensor(selection.replaced(new))


def spread_over(selection: Selection, value: Tensor, block: Tensor) -> Tensor:
    """Give a value the shape of `x[index]`. As in NumPy, it may have more axes, of length 1."""
    shape = selection.shape(block)
    dims = known_dims(selection.adapter, value)
    while len(dims) > len(shape) and dims[0] == 1:
        value = selection.functions.squeeze(value, (0,))
        dims = dims[1:]
    return broadcast_to(value, shape)


def _is_lone(value: Any) -> bool:
    owner = find_adapter(value)
    return number_kind(value) is not None or (owner is not None and owner.rank(value) == 0)


def as_value(name: str, adapter: Adapter, x: Tensor, value: Any) -> Tensor:
    """Make a value that is to be written into `x` a tensor of its dtype."""
    dtype = adapter.dtype(x)
    kind = number_kind(value)
    if kind is None:
        value = asarray(value, like=x)
        kind = "bool" if is_empty(adapter, value) else adapter.dtype(value).kind
    if not _can_hold(dtype, kind):
        raise TypeError(f"{name} cannot put {kind} values in a tensor of {dtype}; cast one of them")
    return asarray(value, dtype=dtype, like=x)
