"""Making, reading and multiplying sparse tensors, as each framework's own.

A tensor made here has its entries sorted and its duplicates summed, and memory of its own. Where
the indices are known only at run time, they stay as they are given, and only `xt.jit` checks them.
"""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np

from crosstensor import shapes
from crosstensor._base import dtypes as _dtypes
from crosstensor._base import positions
from crosstensor._base.compilers import exempt_from_rewriting
from crosstensor._base.errors import ConversionError, ShapeError, UnsupportedError, suggestion
from crosstensor._base.shape import Shape, differ, normalize_axis
from crosstensor._base.typing import Dimension, Tensor
from crosstensor._calls.adoption import dense, lead_operand
from crosstensor._calls.dimensions import read_shape
from crosstensor._calls.promotion import combined
from crosstensor._functions import (
    argsort,
    asarray,
    astype,
    concat,
    equal,
    full,
    not_equal,
    reshape,
    split,
    swapaxes,
    take,
)
from crosstensor._functions.joining import MAX_SECTIONS
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.owners import adapter_of, find_adapter
from crosstensor._runtime.registry import adapter_named
from crosstensor._runtime.selection import use
from crosstensor._runtime.wrappers import rewrapping
from crosstensor._transfer.targets import Target
from crosstensor._transfer.to import move

__all__ = ["coo", "from_dense", "matmul", "parts", "stack", "unstack"]

_FORMATS = ("coo", "csr", "csc")


@rewrapping
def coo(
    indices: Tensor, values: Tensor, shape: Sequence[Dimension], *, like: Tensor = None
) -> Tensor:
    """Make a sparse tensor from indices of shape (nnz, rank) and nnz values.

    The backend is that of `like` or of the arguments, and for Python data and NumPy arrays the
    selected one. MXNet and PyTensor have no COO format, and give CSR.

    >>> xt.to_dense(xt.sparse.coo([[0, 1], [1, 0]], [2.0, 7.0], (2, 2)))
    array([[0., 2.],
           [7., 0.]])
    """
    dims = read_shape(shape)
    known = shapes.fill(dims.known)
    operands = (values, indices)
    found = [find_adapter(x) for x in operands]
    owners = {i: owner for i, owner in enumerate(found) if owner is not None}
    if like is None and any(not owner.exchange.is_host for owner in owners.values()):
        like = operands[lead_operand("sparse.coo", owners)]
    selection = use(dims.owner.name) if dims.owner else nullcontext()
    with selection:
        adapter, values = dense("sparse.coo", asarray(values, like=like))
    storage = adapter.sparse
    format = storage.choose_format(dims.known, "coo")
    owner, indices = _read_indices(indices, values, len(dims.known))
    host = owner.tracing.value(indices) if known.is_known else None
    if host is not None:
        positions.check(list(host.T), dims.given)
        return storage.build(positions.expand(list(host.T), dims.given), values, dims.given, format)
    indices = asarray(indices, like=values)
    storage.check_traced(indices, dims.given)
    return storage.traced(indices, values, dims.given, format)


@rewrapping
def from_dense(x: Tensor, /, format: str | None = None) -> Tensor:
    """Make a sparse tensor of the nonzero elements of a dense one, differentiably.

    `format` is "coo", "csr" or "csc", and by default the backend's usual one.

    >>> xt.sparse.from_dense(xt.asarray([[0, 2], [7, 0]]), "csr").format
    'csr'
    """
    adapter, x = dense("sparse.from_dense", x)
    storage = adapter.sparse
    shape = adapter.tracing.shape(x)
    wanted = None if format is None else _read_format(format)
    chosen = storage.choose_format(tuple(Shape(adapter.static_shape(x))), wanted)
    if wanted not in (None, chosen):
        raise ConversionError(
            f"{adapter.name} has no {wanted} format at rank {len(shape)}; ask for {chosen!r}"
        )
    mask = adapter.tracing.value(adapter.to(x, None, _dtypes.bool_))
    if mask is None:
        return storage.traced(*storage.traced_nonzero(x), shape, chosen)
    places = np.flatnonzero(mask)
    values = adapter.functions.take(reshape(x, (mask.size,)), storage.index_tensor(places, x), 0)
    return storage.build(list(np.nonzero(mask)), values, mask.shape, chosen)


@rewrapping
def parts(x: Tensor, /) -> tuple[Tensor, Tensor, tuple[Dimension, ...]]:
    """Return the indices, values and shape from which `coo` makes the same tensor.

    The entries come in row-major order, with duplicates summed. Gradients reach the values.

    >>> xt.sparse.parts(xt.sparse.from_dense(xt.asarray([[0, 2], [7, 0]])))
    (array([[0, 1],
           [1, 0]]), array([2, 7]), (2, 2))
    """
    adapter = _sparse("parts", x)
    indices, values, shape, is_ordered = _parts(adapter, x)
    if not is_ordered:
        indices, values = _ordered_at_run_time(adapter, indices, values, len(shape))
    return indices, values, shape


def _parts(adapter: Adapter, x: Tensor) -> tuple[Tensor, Tensor, tuple[Dimension, ...], bool]:
    """Return the indices, values and shape, and whether the entries are in order.

    They are, unless their positions are known only at run time.
    """
    storage = adapter.sparse
    shape = adapter.tracing.shape(x)
    entries = storage.entries(x)
    if entries is None:
        return (*storage.traced_parts(x), shape, False)
    columns, values = storage.ordered(*entries, shape)
    return storage.index_tensor(np.stack(columns, 1), values), values, shape, True


def _ordered_at_run_time(
    adapter: Adapter, indices: Tensor, values: Tensor, rank: int
) -> tuple[Tensor, Tensor]:
    """Sort entries in row-major order. Duplicates cannot be merged, as the count is fixed."""
    # Stable sorts, from the least important key. Zeros go last, since JAX's padding becomes zeros.
    order = argsort(astype(equal(values, 0), _dtypes.int32))
    for axis in reversed(range(rank)):
        order = take(order, argsort(take(indices[:, axis], order)))
    indices = take(indices, order, axis=0)
    values = take(values, order)
    functions = adapter.functions
    if functions.carries_checks():
        is_repeated = functions.all(equal(indices[1:], indices[:-1]), (1,), False)
        error = UnsupportedError(
            "sparse.parts cannot sum duplicate entries in a compiled function; sum them before it"
        )
        functions.refuse_if(functions.logical_and(is_repeated, not_equal(values[1:], 0)), error)
    return indices, values


@rewrapping
def matmul(x1: Tensor, x2: Tensor, /) -> Tensor:
    """Multiply a sparse matrix and a dense matrix or vector, in either order.

    The result is dense, and gradients reach both operands.

    >>> xt.sparse.matmul(xt.sparse.coo([[0, 1], [1, 0]], [2, 7], (2, 2)), xt.asarray([1, 10]))
    array([20,  7])
    """
    owners = {0: adapter_of(x1), 1: adapter_of(x2)}
    if owners[0].is_sparse(x1) == owners[1].is_sparse(x2):
        raise UnsupportedError(
            "sparse.matmul takes one sparse and one dense tensor; "
            "convert one with xt.to_dense or xt.sparse.from_dense"
        )
    is_flipped = owners[1].is_sparse(x2)
    first = Shape(owners[0].static_shape(x1))
    second = Shape(owners[1].static_shape(x2))
    matrix_shape, dense_shape = (second, first) if is_flipped else (first, second)
    ranks_fit = matrix_shape.rank == 2 and dense_shape.rank in (1, 2)
    if not ranks_fit or differ(first[-1], second[0]):
        raise ShapeError(
            f"cannot multiply shapes {first} and {second}; give a sparse matrix, "
            "and a dense matrix or vector whose inner dimension is the same"
        )
    adapter, (x1, x2) = _together("sparse.matmul", [x1, x2])
    if is_flipped:  # The sparse operand must come first, and x1 @ x2 is (x2.T @ x1.T).T.
        matrix = swapaxes(x2, 0, 1)
        other = swapaxes(x1, 0, -1)
    else:
        matrix = x1
        other = x2
    _, other = dense("sparse.matmul", other)
    if dense_shape.rank == 2:
        product = adapter.sparse.matmul(matrix, other)
        return swapaxes(product, 0, 1) if is_flipped else product
    product = adapter.sparse.matmul(matrix, reshape(other, (*adapter.tracing.shape(other), 1)))
    return reshape(product, adapter.tracing.shape(product)[:1])


@rewrapping
def stack(arrays: Sequence[Tensor], /, *, axis: int = 0) -> Tensor:
    """Join sparse tensors of one shape along a new axis.

    >>> rows = [xt.sparse.coo([[0]], [5], (3,)), xt.sparse.coo([[1], [2]], [6, 7], (3,))]
    >>> xt.to_dense(xt.sparse.stack(rows))
    array([[5, 0, 0],
           [0, 6, 7]])
    """
    if not isinstance(arrays, (list, tuple)) or not arrays:
        raise ShapeError("there is nothing to stack; give a list of at least one sparse tensor")
    common = Shape(None)
    for x in arrays:
        common = common.merge(_sparse("stack", x).static_shape(x))
    axis = normalize_axis(axis, len(common) + 1)
    adapter, arrays = _together("sparse.stack", arrays)
    adapter.sparse.choose_format((*common, len(arrays)), None)
    indices, values, each_shape, _ = zip(*[_parts(adapter, x) for x in arrays], strict=True)
    shape = each_shape[0]
    labelled = []
    for label, rows in enumerate(indices):
        count = adapter.tracing.length(rows, 0)
        column = full((count, 1), label, dtype=adapter.dtype(rows), like=rows)
        before, after = split(rows, [axis], 1)
        labelled.append(concat([before, column, after], axis=1))
    new_shape = (*shape[:axis], len(arrays), *shape[axis:])
    joined = concat(values)
    return coo(concat(labelled), joined, new_shape, like=joined)


@rewrapping
def unstack(x: Tensor, /, *, axis: int = 0) -> tuple[Tensor, ...]:
    """Split a sparse tensor along an axis, into sparse tensors of one rank less.

    >>> [xt.to_dense(row) for row in xt.sparse.unstack(xt.sparse.coo([[1, 0]], [5], (2, 2)))]
    [array([0, 0]), array([5, 0])]
    """
    adapter = _sparse("unstack", x)
    storage = adapter.sparse
    known = list(Shape(adapter.static_shape(x)))
    axis = normalize_axis(axis, len(known))
    count = known.pop(axis)
    format = storage.choose_format(known, storage.format(x))
    if count is None or count > MAX_SECTIONS:
        raise ShapeError(
            f"cannot unstack an axis of length {count}; give one of at most {MAX_SECTIONS:,}"
        )
    entries = storage.entries(x)
    if entries is None:
        return tuple(storage.traced_unstack(x, axis, count))
    columns, values = entries
    shape: Any = known
    columns, values = storage.ordered([columns.pop(axis), *columns], values, [count, *shape])
    starts = positions.compress(columns[0], count).tolist()
    pieces = split(values, starts[1:-1]) if count else []
    return tuple(
        storage.build([column[a:b] for column in columns[1:]], piece, shape, format)
        for a, b, piece in zip(starts, starts[1:], pieces, strict=False)
    )


def _sparse(function: str, x: Tensor) -> Adapter:
    adapter = adapter_of(x)
    if not adapter.is_sparse(x):
        raise TypeError(
            f"sparse.{function} got a dense tensor; convert it with xt.sparse.from_dense"
        )
    return adapter


def _together(function: str, values: Sequence[Tensor]) -> tuple[Adapter, list[Tensor]]:
    """Bring dense and sparse tensors to one backend and dtype, by the array functions' rules."""
    owners = [adapter_of(x) for x in values]
    lead = lead_operand(function, dict(enumerate(owners)))
    adapter = owners[lead]
    dtypes = [(owner is adapter, owner.dtype(x)) for owner, x in zip(owners, values, strict=True)]
    own = [dtype for is_own, dtype in dtypes if is_own]
    adopted = [dtype for is_own, dtype in dtypes if not is_own]
    dtype = combined(adapter, own, adopted, ())
    place = Target(adapter, adapter.inventory.device_beside(values[lead]))
    cast = Target(dtype=adapter.inventory.nearest(dtype))
    return adapter, [
        move(adapter, x if owner is adapter else move(owner, x, place), cast)
        for owner, x in zip(owners, values, strict=True)
    ]


def _read_indices(indices: Any, values: Tensor, rank: int) -> tuple[Adapter, Tensor]:
    """Check that indices are integers of shape (nnz, rank), and return them with their owner."""
    if find_adapter(indices) is None:
        with use("numpy"):
            indices = asarray(indices)
    owner, indices = dense("sparse.coo", indices)
    shape = Shape(owner.static_shape(indices))
    count = Shape(adapter_of(values).static_shape(values))
    if shape in ((0,), (0, rank)) and count == (0,):
        return adapter_named("numpy"), np.zeros((0, rank), np.int64)
    if owner.dtype(indices).kind not in _dtypes.INTEGRAL:
        raise TypeError(f"indices are integers, not {owner.dtype(indices)}; cast them with xt.to")
    try:
        shape.merge((*count.with_rank(1), rank))
    except ShapeError:
        raise ShapeError(
            f"indices of shape {shape} and values of shape {count} make no tensor of rank {rank}; "
            f"give shapes (nnz, {rank}) and (nnz,)"
        ) from None
    return owner, indices


def _read_format(format: str) -> str:
    name = str(format).strip().lower()
    if name not in _FORMATS:
        raise ConversionError(
            f"unknown sparse format {name[:64]!r}{suggestion(name, _FORMATS)}; "
            f"use one of: {', '.join(_FORMATS)}"
        )
    return name


exempt_from_rewriting(globals().values())
