"""What is known of a tensor's shape and values before run time."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from crosstensor._base import positions as _indices
from crosstensor._base.errors import ShapeError
from crosstensor._base.memory import check_fits
from crosstensor._base.shape import Shape, check_rank, read_entries
from crosstensor._base.typing import Dimension, Dims, HostArray, Tensor
from crosstensor._calls.dimensions import check_integral, known_entries, owner_of_dimension
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.builtin import frontends_in_use
from crosstensor._runtime.owners import adapter_of, described, find_adapter, not_a_tensor, unwrapped
from crosstensor._runtime.reads import check_read
from crosstensor._transfer.densify import to_dense


def static_shape(x: Tensor, /) -> Shape:
    """Return the shape of a dense or sparse tensor, with None for what is not known until run time.

    >>> xt.static_shape(xt.zeros((2, 3)))
    Shape([2, 3])
    """
    x = described(x)
    adapter = find_adapter(x)
    if adapter is not None:
        return Shape(adapter.static_shape(x))
    for frontend in frontends_in_use():
        dims = frontend.symbolic_shape(x)
        if dims is not None:
            return Shape(dims)
    raise not_a_tensor(x)


def shape(x: Tensor, /) -> tuple[Dimension, ...]:
    """Return the shape of a tensor as ints and, where not known, its framework's run-time scalars.

    `reshape`, `zeros`, `full` and `tile` accept both.

    >>> xt.shape(xt.zeros((2, 3)))
    (2, 3)
    """
    x = described(x)
    return adapter_of(x).tracing.shape(x)


def constant_shape(s: Tensor | Sequence[Dimension], /) -> Shape:
    """Read the values of a 1-D integer tensor, or of a list of ints and scalars, as a shape.

    A value that is -1, or is not known until run time, gives None. The scalar -1 is a shape of
    unknown rank. This adds nothing to a graph.

    >>> xt.constant_shape(xt.asarray([16, -1, 48]))
    Shape([16, None, 48])
    """
    try:
        dims = read_entries(_entries(unwrapped(s)), "a shape", least=-1)
    except ShapeError as error:
        raise ShapeError(f"{error}. For the shape of a tensor, use xt.static_shape") from None
    if dims is None or -1 not in dims:
        return Shape(dims)
    return Shape([None if dim == -1 else dim for dim in dims])


def constant_value(x: Tensor, /) -> HostArray | None:
    """Return a tensor's values as a new NumPy array, or None if any is not known until run time.

    >>> xt.constant_value(xt.asarray([1.5, 2.5]))
    array([1.5, 2.5])
    """
    x = unwrapped(x)
    adapter = adapter_of(x)
    check_read(x, "constant_value")
    if adapter.is_sparse(x):
        return _sparse_value(adapter, x)
    value = adapter.tracing.value(x)
    return None if value is None else np.array(value)


def _sparse_value(adapter: Adapter, x: Tensor) -> HostArray | None:
    if not adapter.sparse.formats or adapter.exchange.is_host:
        return constant_value(to_dense(x))
    dims: Any = adapter.static_shape(x)
    positions = adapter.sparse.checked(x)
    values = None if positions is None else adapter.sparse.known_values(x)
    if positions is None or values is None:
        return None
    check_fits(dims, values.itemsize)
    dense = np.zeros(dims, values.dtype)
    np.add.at(dense, tuple(_indices.expand(positions, dims)), values.reshape(-1))
    return dense


def _entries(s: Any) -> Any:
    """List what is known of each dimension, or return None if even their number is not known."""
    adapter = find_adapter(s)
    dims = () if adapter is None else adapter.static_shape(s)
    if adapter is not None and dims != ():
        return _tensor_entries(adapter, s, dims)
    if isinstance(s, (list, tuple, range)):
        return known_entries(s)
    if adapter is None and not isinstance(s, (int, float)) and owner_of_dimension(s) is None:
        return s
    (scalar,) = known_entries([s])
    if scalar not in (-1, None):
        raise ShapeError(f"the scalar {scalar} is no shape; give a list, or -1 for an unknown rank")
    return None


def _tensor_entries(adapter: Adapter, s: Tensor, dims: Dims | None) -> Sequence[int | None] | None:
    if dims is not None and len(dims) > 1:
        raise ShapeError(f"a tensor of shape {dims} does not list dimensions; give a 1-D one")
    if dims == (0,):  # An empty list becomes a floating tensor in most frameworks.
        return ()
    check_integral(adapter, s)
    if dims is not None and dims[0] is not None:
        check_rank(dims[0])
        return adapter.constant_shape(to_dense(s) if adapter.is_sparse(s) else s)
    value = adapter.tracing.partial_value(s)  # A graph may prove a length that it does not show.
    if value is None or value.ndim != 1:
        return None
    check_rank(len(value))
    return adapter.constant_shape(s)
