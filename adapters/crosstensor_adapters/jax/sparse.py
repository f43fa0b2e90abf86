"""JAX's sparse arrays: BCOO and BCSR, and the older COO, CSR and CSC."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental.sparse import BCOO, BCSR, COO, CSC, CSR

from crosstensor import int64
from crosstensor.capabilities import Dimension, HostArray, SparseStorage, Tensor
from crosstensor.capabilities.positions import Offsets, Positions, check_range


def _stored(x: Tensor) -> tuple[jax.Array, jax.Array]:
    """Return an index row and a value for each stored element, padding included."""
    if isinstance(x, COO):
        return jnp.stack([x.row, x.col], 1), x.data
    if isinstance(x, CSC):
        indices, values = _stored(x.T)
        return indices[:, ::-1], values
    if isinstance(x, CSR):
        x = BCSR((x.data, x.indices, x.indptr), shape=x.shape)
    if isinstance(x, BCSR):
        x = x.to_bcoo()
    if x.n_batch or x.n_dense:
        x = x.update_layout(n_batch=0, n_dense=0)
    return x.indices, x.data


def _host_indices(x: Tensor) -> HostArray | None:
    """Return the indices of `_stored` if they are known, also where `x` is a constant under jit."""
    with jax.ensure_compile_time_eval():
        indices = _stored(x)[0]
    return None if isinstance(indices, jax.core.Tracer) else np.asarray(indices)


def _rows_of_entries(indices: HostArray, shape: tuple[int, ...]) -> HostArray | None:
    """Return the rows that are entries, or None if all are. Padding has a length as its index."""
    padding = np.zeros(len(indices), bool)
    for column, length in zip(indices.T, shape, strict=True):
        padding |= column == length
    return np.flatnonzero(~padding) if padding.any() else None


def _check_offsets(x: Tensor) -> int:
    """Check a compressed matrix's offsets, and return how many entries precede its padding."""
    starts = np.asarray(x.indptr)
    count = min(int(starts[-1]), len(x.indices))
    Offsets(starts).check(len(starts) - 1, count)
    return count


class JaxSparse(SparseStorage):
    formats = ("coo", "csr")

    def format(self, x: Tensor) -> str:
        return "csr" if isinstance(x, (BCSR, CSR)) else "coo"

    def positions(self, x: Tensor) -> Positions | None:
        indices = _host_indices(x)
        if indices is None:
            return None
        if isinstance(x, (BCSR, CSR, CSC)) and x.indptr.ndim == 1:
            _check_offsets(x)
        kept = _rows_of_entries(indices, x.shape)
        if kept is not None:
            indices = indices[kept]
        return list(indices.T)

    def values(self, x: Tensor) -> jax.Array:
        indices = _host_indices(x)
        kept = None if indices is None else _rows_of_entries(indices, x.shape)
        values = _stored(x)[1]
        return values if kept is None else values[kept]

    def known_values(self, x: Tensor) -> HostArray | None:
        with jax.ensure_compile_time_eval():
            return super().known_values(x)

    def coo(self, indices: HostArray, values: jax.Array, shape: tuple[int, ...]) -> BCOO:
        parts = values, self.index_tensor(indices, values)
        return BCOO(parts, shape=shape, indices_sorted=True, unique_indices=True)

    def compressed(
        self,
        format: str,
        starts: HostArray,
        indices: HostArray,
        values: jax.Array,
        shape: tuple[int, ...],
    ) -> BCSR:
        parts = values, self.index_tensor(indices, values), self.index_tensor(starts, values)
        return BCSR(parts, shape=shape, indices_sorted=True, unique_indices=True)

    def index_tensor(self, indices: HostArray, beside: Tensor) -> Any:
        if indices.size and indices.max() > np.iinfo(self.index_dtype().dtype).max:
            self.adapter.inventory.require(int64)
        return super().index_tensor(indices, beside)

    def traced_parts(self, x: Tensor) -> tuple[jax.Array, jax.Array]:
        # Padding cannot be dropped from a static shape, so it becomes zeros at the origin.
        indices, values = _stored(x)
        self.check_traced(indices, [length + 1 for length in x.shape])  # Padding is at a length.
        inside = (indices < jnp.asarray(x.shape)).all(1)
        indices = jnp.where(inside[:, None], indices, 0)
        values = jnp.where(inside, values, jnp.zeros_like(values))
        return indices, values

    def traced(
        self, indices: jax.Array, values: jax.Array, shape: Sequence[Dimension], format: str
    ) -> Tensor:
        x = BCOO((values, indices), shape=tuple(shape))
        if format == "csr" and len(shape) == 2:
            return BCSR.from_bcoo(x.sort_indices())
        return x

    def densify(self, x: Tensor) -> Any:
        if not isinstance(x, (BCOO, BCSR)) or x.dtype in ("bool", "float16", "bfloat16"):
            return super().densify(x)
        # These checks spare the search for padding, which the kernel drops by itself.
        if x.n_batch or isinstance(x.indices, jax.core.Tracer):
            self.checked(x)
        elif isinstance(x, BCSR):
            count = _check_offsets(x)
            check_range(np.asarray(x.indices)[:count], x.shape[1] + 1, "axis 1")
        else:
            for axis, column in enumerate(np.asarray(x.indices).T):
                check_range(column, x.shape[axis] + 1, f"axis {axis}")
        return x.todense()
