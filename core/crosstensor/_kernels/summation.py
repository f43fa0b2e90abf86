"""Long sums, for kernels that add their terms one after another.

Such a kernel loses digits as its total grows: in float32, 2**24 + 1 is 2**24. So a long axis is cut
into blocks, the kernel sums each block, and those sums are summed in their turn. A table of kernels
names those that need this in `adds_in_sequence`. Each gets a guard, which passes short sums on.

A length that is known only at run time cannot be cut, and counts as short. But `torch.compile`
makes a length unknown by itself, once it has seen it change. A result should not get worse for
that, so products and sums by index go through float64 there.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from crosstensor._base import dtypes
from crosstensor._base.compilers import disguises_lengths
from crosstensor._base.shape import reduced_shape
from crosstensor._base.typing import HostArray, Tensor
from crosstensor._kernels.declarations import HALVES, Kernel
from crosstensor._kernels.terms import Term

if TYPE_CHECKING:
    from crosstensor._kernels.nn.window import Window
    from crosstensor._kernels.statistical import Axes
    from crosstensor._runtime.adapter import Adapter
    from crosstensor.capabilities import Functions

LONG = 2**12
"""The most terms that are added in sequence. At worst, that costs float32 three of its digits."""

LONG_PRODUCT = 2**18
"""The most terms in one sum of a matrix product, whose kernels keep several totals."""

_WIDE = 16
"""With so many rows and columns, the kernel of a product is taken to have blocks already."""

_TILE = 8
"""A result with fewer rows and columns than this may be made by a plain loop."""

_LONG_ROWS = 2**20
"""The most terms for a matrix by a vector, where vector instructions share each row out."""

_LONG_SOFTMAX = 2**18
"""The most terms for a softmax along the last axis, which vector instructions share out."""

_LONG_WINDOW = 2**14
"""The most terms in a pool's window, whose derivation takes much longer than its kernel."""

_LONG_BROADCAST = 2**18
"""The most copies of an element whose gradients are left to the framework to add in sequence."""

_BLOCKS = (256, 250, 200, 192, 160, 128, 125, 100, 96, 80, 64)
"""The lengths of a block, the best first."""

_ROW = 40
"""The width from which a kernel adds rows at its full speed."""

_SHORTEST_SET = 512
"""The fewest rows that get their own set of segments, in a sum by index."""

_SAMPLE_STEP = 251
"""One id in so many is looked at. As a prime, it does not fall in step with a regular pattern."""


class Remedy(NamedTuple):
    """What a guard runs in place of a kernel, once an operand has more than `short` elements."""

    short: int
    run: Callable[..., Tensor]
    """It takes the backend's functions, the kernel, its derivation, and the kernel's arguments."""
    place: int = 0
    """The place of that operand among the arguments."""


def guarded(
    adapter: Adapter,
    name: str,
    kernel: Kernel,
    derivation: Kernel,
    size: Callable[[Tensor], int] | None,
) -> Kernel:
    """Return a kernel of floating tensors that is right for long sums too.

    `size` counts the elements of a tensor, if it is of a class whose lengths are all known.
    """
    short, remedy, place = REMEDIES[name]

    def guard_of_any_class(*args: Any) -> Tensor:
        if disguises_lengths() and _is_of_open_length(adapter, name, args):
            return _in_doubles(adapter.functions, kernel, args)
        if known_size(adapter.static_shape(args[place])) <= short:
            return kernel(*args)
        return remedy(adapter.functions, kernel, derivation, *args)

    if size is None:
        return guard_of_any_class

    def guard(*args: Any) -> Tensor:
        if size(args[place]) <= short:
            return kernel(*args)
        return remedy(adapter.functions, kernel, derivation, *args)

    return guard


def _is_of_open_length(adapter: Adapter, name: str, args: Sequence[Any]) -> bool:
    """Tell whether a compiler has left open the length of a sum that it may add in sequence."""
    if adapter.dtype(args[0]) is not dtypes.float32:
        return False
    if name in ("segment_sum", "add_rows"):
        return None in (adapter.static_shape(args[1]) or ())
    if name != "matmul":
        return False
    *_, rows, length = adapter.static_shape(args[0]) or ()
    *_, columns = adapter.static_shape(args[1]) or ()
    if length is not None or rows is None or columns is None:
        return False
    return min(rows, columns) < _WIDE


def _in_doubles(functions: Functions, kernel: Kernel, args: Sequence[Any]) -> Tensor:
    adapter = functions.adapter
    if not _is_on_host(functions, args[0]):
        return kernel(*args)

    def widened(x: Any) -> Any:
        is_float = adapter.owns(x) and adapter.dtype(x) is dtypes.float32
        return functions.cast(x, dtypes.float64) if is_float else x

    return functions.cast(kernel(*[widened(x) for x in args]), dtypes.float32)


def known_size(dims: Sequence[int | None] | None) -> int:
    """Multiply the lengths of a static shape that are known."""
    return math.prod([n for n in dims or () if n is not None])


def _lengths(functions: Functions, x: Tensor) -> list[int]:
    """Return the static shape, with 1 for each length that is not known."""
    return [1 if n is None else n for n in functions.adapter.static_shape(x) or ()]


def _is_on_host(functions: Functions, x: Tensor) -> bool:
    """Tell whether a tensor is on a CPU. An accelerator's kernels add in a tree already."""
    return functions.adapter.device(x).startswith("cpu")


def _is_single(functions: Functions, x: Tensor) -> bool:
    """Tell whether a tensor's floats have at most 32 bits. Doubles have digits to spare."""
    return dtypes.real_part(functions.adapter.dtype(x)).bits <= 32


def _without_halves(functions: Functions, x: Tensor) -> Tensor:
    """Cast 16-bit floats to float32, so that the sums of the blocks are not rounded."""
    is_half = functions.adapter.dtype(x).name in HALVES
    return functions.cast(x, dtypes.float32) if is_half else x


def _cut(functions: Functions, x: Tensor, axis: int, *lengths: int) -> Tensor:
    """Turn the start of an axis into several axes of these lengths."""
    if math.prod(lengths) < _lengths(functions, x)[axis]:
        x = functions.slice(x, axis, 0, math.prod(lengths))
    dims = functions.dims(x)
    return functions.reshape(x, [*dims[:axis], *lengths, *dims[axis + 1 :]])


def _block_of(length: int, scale: int = 1) -> int:
    """Choose a block's length. One that leaves no rest saves a slice, which may be a copy."""
    for block in _BLOCKS:
        if length % (block * scale) == 0:
            return block * scale
    return _BLOCKS[0] * scale


# Sums and means.


def _is_long(functions: Functions, x: Tensor, axes: Axes) -> bool:
    lengths = _lengths(functions, x)
    axes = tuple(range(len(lengths))) if axes is None else axes
    count = math.prod([lengths[axis] for axis in axes])
    if count <= LONG or count // functions.terms_in_tree(x, axes) <= LONG:
        return False
    return _is_on_host(functions, x)


def _sum(
    functions: Functions, kernel: Kernel, _: Kernel, x: Tensor, axes: Axes, keepdims: bool
) -> Tensor:
    if not _is_long(functions, x, axes):
        return kernel(x, axes, keepdims)
    dtype = functions.adapter.dtype(x)
    lengths = _lengths(functions, x)
    axes = tuple(range(len(lengths))) if axes is None else axes
    dims = functions.dims(x)
    x = _without_halves(functions, x)
    first = min(axes)
    are_neighbours = max(axes) - first == len(axes) - 1
    if len(axes) > 1 and are_neighbours:  # They are summed as one long axis.
        merged = math.prod([dims[axis] for axis in axes])
        x = functions.reshape(x, [*dims[:first], merged, *dims[first + len(axes) :]])
        x = _sum_along(functions, kernel, x, first)
    else:
        for axis in sorted(axes, key=lambda axis: -lengths[axis]):
            x = _sum_along(functions, kernel, x, axis)
    shape = reduced_shape(dims, axes, keepdims)
    return functions.cast(functions.reshape(x, shape), dtype)


def _sum_along(functions: Functions, kernel: Kernel, x: Tensor, axis: int) -> Tensor:
    """Sum along one axis, and keep it."""
    length = _lengths(functions, x)[axis]
    if length <= 4 * _BLOCKS[0]:
        return kernel(x, (axis,), True)
    is_real = functions.adapter.dtype(x).kind == "float"
    if functions.sums_by_product and is_real and axis == 0 and _has_known_shape(functions, x):
        sums, end = _sums_by_product(functions, x)
    else:
        sums, end = _sums_of_blocks(functions, kernel, x, axis)
    if end < length:
        rest = _sum_along(functions, kernel, functions.slice(x, axis, end, length), axis)
        sums = functions.concat([sums, rest], axis)
    return _sum_along(functions, kernel, sums, axis)


def _sums_of_blocks(
    functions: Functions, kernel: Kernel, x: Tensor, axis: int
) -> tuple[Tensor, int]:
    """Return partial sums along an axis, and how many of its elements they have taken."""
    length, *trailing = _lengths(functions, x)[axis:]
    # Narrow rows are laid side by side, as a kernel is quickest when it adds long rows.
    lanes = 1
    width = math.prod(trailing)
    if 1 < width < _ROW and length > 4 * LONG:
        lanes = _ROW // width
    block = _block_of(length, scale=lanes) // lanes
    count = length // (block * lanes)
    dims = functions.dims(x)
    sums = kernel(_cut(functions, x, axis, count, block, lanes), (axis + 1,), False)
    sums = functions.reshape(sums, [*dims[:axis], count * lanes, *dims[axis + 1 :]])
    return sums, count * block * lanes


def _sums_by_product(functions: Functions, x: Tensor) -> tuple[Tensor, int]:
    """As `_sums_of_blocks` along the first axis, by a product with a row of ones."""
    length, *trailing = _lengths(functions, x)
    block = _block_of(length)
    count = length // block
    blocks = _cut(functions, x, 0, block, count)
    rows = functions.reshape(blocks, [block, count * math.prod(trailing)])
    sums = functions.matmul(functions.filled((1, block), 1, x), rows)
    return functions.reshape(sums, [count, *trailing]), block * count


def _has_known_shape(functions: Functions, x: Tensor) -> bool:
    return None not in (functions.adapter.static_shape(x) or (None,))


def _mean(
    functions: Functions, kernel: Kernel, derived: Kernel, x: Tensor, axes: Axes, keepdims: bool
) -> Tensor:
    if not _is_long(functions, x, axes):
        return kernel(x, axes, keepdims)
    mean = derived(_without_halves(functions, x), axes, keepdims)
    return functions.cast(mean, functions.adapter.dtype(x))


def _cumulative_sum(
    functions: Functions, kernel: Kernel, _: Kernel, x: Tensor, axis: int
) -> Tensor:
    """Add in float64. With blocks, a running sum of positive terms could fall at a seam."""
    dtype = functions.adapter.dtype(x)
    wide = dtypes.promote(dtype, dtypes.float64)
    is_long = _lengths(functions, x)[axis] > LONG and _is_on_host(functions, x)
    if not (is_long and functions.adapter.inventory.holds(wide)):
        return kernel(x, axis)
    return functions.cast(kernel(functions.cast(x, wide), axis), dtype)


def _softmax(functions: Functions, kernel: Kernel, derived: Kernel, x: Tensor, axis: int) -> Tensor:
    lengths = _lengths(functions, x)
    limit = _LONG_SOFTMAX if axis == len(lengths) - 1 else LONG
    if lengths[axis] <= limit or not _is_on_host(functions, x):
        return kernel(x, axis)
    return functions.cast(derived(_without_halves(functions, x), axis), functions.adapter.dtype(x))


def _average_pool(
    functions: Functions, kernel: Kernel, derived: Kernel, x: Tensor, window: Window
) -> Tensor:
    area = math.prod(window.size)
    if area <= _LONG_WINDOW or not _is_on_host(functions, x):
        return kernel(x, window)
    # The derivation gathers every window, which takes too much memory if they overlap by far.
    lengths = _lengths(functions, x)[2:]
    gathered = area * math.prod(window.output_lengths(lengths))
    is_affordable = 0 < gathered <= 4 * math.prod(lengths)
    return derived(x, window) if is_affordable else kernel(x, window)


def _adaptive_pool(
    functions: Functions, kernel: Kernel, derived: Kernel, x: Tensor, size: Sequence[Any]
) -> Tensor:
    if not all([type(n) is int for n in size]):
        return kernel(x, size)
    area = math.prod(_lengths(functions, x)[2:]) // max(math.prod(size), 1)
    is_long = area > _LONG_WINDOW and _is_on_host(functions, x)
    return derived(x, size) if is_long else kernel(x, size)


# Products.


def is_long_product(functions: Functions, x: Tensor, count: int) -> bool:
    """Tell whether sums of `count` products with the elements of a tensor need blocks."""
    return count > LONG_PRODUCT and _is_single(functions, x) and _is_on_host(functions, x)


def _matmul(
    functions: Functions, kernel: Kernel, derived: Kernel, x1: Tensor, x2: Tensor
) -> Tensor:
    *batch, rows, length = _lengths(functions, x1)
    *other_batch, other_length, columns = _lengths(functions, x2)
    if length != other_length or not is_long_product(functions, x1, length):
        return kernel(x1, x2)
    if functions.blocks_matrices and rows > 1:
        is_blocked = columns > 1 and max(rows, columns) >= _TILE
        has_short_rows = columns <= 1 and length <= _LONG_ROWS
        if is_blocked or has_short_rows:
            return kernel(x1, x2)
    if rows == columns == 1:  # A stack of such products is slow on most backends.
        column = functions.reshape(x2, [*functions.dims(x2)[:-2], 1, length])
        dots = functions.vecdot(functions.conjugated(x1), column)
        return functions.expand_dims(dots, max(len(batch), len(other_batch)) + 1)
    if columns == 1:  # A stack of rows by matrices is quicker than one of matrices by columns.
        turned = [functions.moveaxis(x, -1, -2) for x in (x2, x1)]
        return functions.moveaxis(_matmul(functions, kernel, derived, *turned), -1, -2)
    # The products of all blocks together take a fraction of the larger operand's memory.
    block = _block_of(length, scale=max(4, min(rows, columns) // 8))
    count = length // block
    if count < 2:
        return kernel(x1, x2)

    dtype = functions.adapter.dtype(x1)
    x1 = _without_halves(functions, x1)
    x2 = _without_halves(functions, x2)
    left_axis = len(batch) + 1
    right_axis = len(other_batch)
    left = functions.moveaxis(_cut(functions, x1, left_axis, count, block), -2, -3)
    products = kernel(left, _cut(functions, x2, right_axis, count, block))
    total = functions.sum(products, (max(len(batch), len(other_batch)),), False)
    if count * block < length:
        left_rest = functions.slice(x1, left_axis, count * block, length)
        right_rest = functions.slice(x2, right_axis, count * block, length)
        total = functions.add(total, kernel(left_rest, right_rest))
    # Under a mode of mixed precision, the kernel has chosen another dtype, which stays.
    return functions.cast(total, dtype) if dtype.name in HALVES else total


def _dot(functions: Functions, _: Kernel, derived: Kernel, x1: Tensor, x2: Tensor) -> Tensor:
    return derived(x1, x2)  # It calls `matmul`, which has a guard of its own.


def _vecdot(functions: Functions, kernel: Kernel, _: Kernel, x1: Tensor, x2: Tensor) -> Tensor:
    length = _lengths(functions, x1)[-1]
    if length != _lengths(functions, x2)[-1] or not is_long_product(functions, x1, length):
        return kernel(x1, x2)
    block = _block_of(length, scale=4)
    count = length // block
    operands = [(x, len(_lengths(functions, x)) - 1) for x in (x1, x2)]
    products = kernel(*[_cut(functions, x, last, count, block) for x, last in operands])
    total = functions.sum(products, (len(_lengths(functions, products)) - 1,), False)
    if count * block == length:
        return total
    rests = [functions.slice(x, last, count * block, length) for x, last in operands]
    return functions.add(total, kernel(*rests))


# Sums by index.


def is_short_by_index(rows: int | None) -> bool:
    """Tell whether a sum by index has too few rows to need a look at its ids."""
    return rows is None or rows <= REMEDIES["segment_sum"].short


def _segment_sum(
    functions: Functions, kernel: Kernel, _: Kernel, x: Tensor, ids: Tensor, count: Any
) -> Tensor:
    """Give each block of rows a set of segments of its own, and then add the sets."""
    rows = _lengths(functions, ids)[0]
    if type(count) is not int or not _may_be_crowded(functions, x, ids):
        return kernel(x, ids, count)
    if _are_single_numbers(functions, x):
        return _in_doubles(functions, kernel, (x, ids, count))
    blocks = rows // max(8 * count, _SHORTEST_SET)  # The sets take an eighth of the rows' memory.
    known = functions.readable_values(ids)
    if blocks < rows // LONG and known is not None:
        return _by_pairs(functions, kernel, x, ids, known, count)
    if blocks < 2:
        return kernel(x, ids, count)
    starts = functions.positions(blocks, ids) * count
    repeated = functions.repeat(starts.tensor, rows // blocks + 1, 0)
    start_of_row = functions.slice(repeated, 0, 0, rows)
    own_ids = Term(functions, start_of_row) + Term(functions, ids).cast(starts.dtype)
    sums = kernel(x, own_ids.tensor, blocks * count)
    sets = functions.reshape(sums, [blocks, count, *functions.dims(x)[1:]])
    return functions.sum(sets, (0,), False)


def _are_single_numbers(functions: Functions, x: Tensor) -> bool:
    """Tell whether the rows are lone float32, which take less time to widen than their ids do."""
    adapter = functions.adapter
    is_vector = adapter.rank(x) == 1 and adapter.dtype(x) is dtypes.float32
    return is_vector and functions.is_readable(x) and adapter.inventory.holds(dtypes.float64)


def _may_be_crowded(functions: Functions, x: Tensor, ids: Tensor) -> bool:
    """Tell whether some id may name very many rows. Such an id shows in a sample of them."""
    if not _is_single(functions, x):
        return False
    known = functions.readable_values(ids)
    if known is None:
        return True
    counts = np.unique(known[::_SAMPLE_STEP], return_counts=True)[1]
    return int(counts.max()) * _SAMPLE_STEP > LONG


def _by_pairs(
    functions: Functions, kernel: Kernel, x: Tensor, ids: Tensor, known: HostArray, count: int
) -> Tensor:
    """With many segments, keep a sum only for each pair of a block and an id that occurs in it."""
    blocks = np.arange(len(known)) // LONG
    pairs, pair_of_row = np.unique(blocks * count + known, return_inverse=True)

    def loaded(values: HostArray) -> Tensor:
        return functions.conform(functions.adapter.exchange.load(values.astype(known.dtype)), ids)

    sums = kernel(x, loaded(pair_of_row), len(pairs))
    return kernel(sums, loaded(pairs % count), count)


def _add_rows(
    functions: Functions, kernel: Kernel, derived: Kernel, x: Tensor, ids: Tensor, rows: Tensor
) -> Tensor:
    if not _may_be_crowded(functions, x, ids):
        return kernel(x, ids, rows)
    return derived(x, ids, rows)


# The gradient of a broadcast.


def spread_for_gradient(functions: Functions, x: Tensor, shape: Sequence[Any]) -> Tensor:
    """Return `x`, or if the framework would sum its gradient in a long sequence, its broadcast.

    That is made in float64, so that the sum is too.
    """
    if not all([type(n) is int for n in shape]) or math.prod(shape) <= _LONG_BROADCAST:
        return x
    dims = functions.adapter.static_shape(x)
    if dims is None or None in dims or len(dims) > len(shape):
        return x
    size = known_size(dims)
    # The gradient of a single element is the sum of a whole tensor, which is made in a tree.
    if size <= 1 or math.prod(shape) // size <= _LONG_BROADCAST:
        return x
    dtype = functions.adapter.dtype(x)
    is_needed = dtype is dtypes.float32 and functions.adapter.tracing.carries_gradient(x)
    if not (is_needed and _is_on_host(functions, x)):
        return x
    return functions.cast(functions.broadcast_to(functions.cast(x, dtypes.float64), shape), dtype)


REMEDIES = {
    "sum": Remedy(LONG, _sum),
    "mean": Remedy(LONG, _mean),
    "cumulative_sum": Remedy(LONG, _cumulative_sum),
    "softmax": Remedy(LONG, _softmax),
    "log_softmax": Remedy(LONG, _softmax),
    "zero_padded_avg_pool": Remedy(_LONG_WINDOW, _average_pool),
    "adaptive_avg_pool": Remedy(_LONG_WINDOW, _adaptive_pool),
    "matmul": Remedy(LONG_PRODUCT, _matmul),
    "dot": Remedy(LONG_PRODUCT, _dot),
    "vecdot": Remedy(LONG_PRODUCT, _vecdot),
    "segment_sum": Remedy(2 * LONG, _segment_sum, place=1),
    "add_rows": Remedy(2 * LONG, _add_rows, place=1),
}

USUALLY_IN_SEQUENCE = frozenset(REMEDIES) - {"sum", "mean", "cumulative_sum"}
"""The kernels that add in sequence in nearly every framework."""
