"""PyTorch's sparse layouts."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import torch
from torch import Tensor

from crosstensor.capabilities import HostArray, SparseStorage
from crosstensor.capabilities.positions import (
    Offsets,
    Positions,
    expand_batched,
    expand_blocks,
    is_ordered,
)

LAYOUTS = {
    torch.sparse_coo: "coo",
    torch.sparse_csr: "csr",
    torch.sparse_csc: "csc",
    torch.sparse_bsr: "bsr",
    torch.sparse_bsc: "bsc",
}
_WITH_KERNELS = (torch.float32, torch.float64, torch.complex64, torch.complex128)
_DENSIFIED = (*_WITH_KERNELS, torch.int32, torch.int64)


@contextmanager
def _without_notices() -> Iterator[None]:
    """Silence what torch says once of its constructors. The indices have been checked here."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sparse CS. tensor support is in beta")
        warnings.filterwarnings("ignore", "Sparse invariant checks are implicitly disabled")
        yield


class TorchSparse(SparseStorage):
    formats = ("coo", "csr", "csc")

    def format(self, x: Tensor) -> str:
        return LAYOUTS[x.layout]

    def positions(self, x: Tensor) -> Positions | None:
        if x.is_meta:
            return None
        if x.layout is torch.sparse_coo:
            # Tensor.indices wants the entries merged first, by a kernel that trusts them.
            rows = x._indices()
            return None if self.adapter.tracing.is_traced(rows) else list(rows.numpy(force=True))
        return self._compressed_positions(x)

    def _compressed_positions(self, x: Tensor) -> Positions | None:
        by_rows = x.layout in (torch.sparse_csr, torch.sparse_bsr)
        if by_rows:
            parts = x.crow_indices(), x.col_indices()
        else:
            parts = x.ccol_indices(), x.row_indices()
        if self.adapter.tracing.is_traced(parts[0]):
            return None
        starts, indices = (part.numpy(force=True) for part in parts)
        batch_rank = indices.ndim - 1
        is_blocked = x.layout in (torch.sparse_bsr, torch.sparse_bsc)
        if not (batch_rank or is_blocked):
            return (Offsets(starts), indices) if by_rows else (indices, Offsets(starts))

        # The values have the axes of the batch, then one for the blocks, then the two of a block.
        block = x.values().shape[batch_rank + 1 : batch_rank + 3] if is_blocked else (1, 1)
        compressed_axis = 0 if by_rows else 1
        length = x.shape[batch_rank + compressed_axis] // block[compressed_axis]
        *batch, outer, inner = expand_batched(starts, indices, length)
        rows, columns = (outer, inner) if by_rows else (inner, outer)
        return expand_blocks([*batch, rows, columns], [*[1] * batch_rank, *block])

    def values(self, x: Tensor) -> Tensor:
        if x.layout is torch.sparse_coo:
            return x.values() if x.is_coalesced() else x._values()
        if x.grad_fn is not None and x.grad_fn.name() == "SparseCompressedTensorBackward0":
            # The constructor's backward pass takes the entries to be sorted and distinct, and
            # swaps their gradients if they are not. So go back to the values that it was given.
            with suppress(RuntimeError):  # They are gone, and no backward pass can follow.
                return x.grad_fn._saved_values.to(x.device, x.dtype)  # type: ignore[attr-defined]
        return x.values()

    def entries(self, x: Tensor) -> tuple[list[HostArray], Tensor] | None:
        if x.layout is torch.sparse_coo and x.requires_grad and self.checked(x) is not None:
            x = x.coalesce()  # Only merged values carry a gradient.
        return super().entries(x)

    def coo(self, indices: HostArray, values: Tensor, shape: tuple[int, ...]) -> Tensor:
        rows = self.index_tensor(indices.T, values)
        with _without_notices():
            return torch.sparse_coo_tensor(
                rows, values, shape, device=values.device, check_invariants=False, is_coalesced=True
            )

    def compressed(
        self,
        format: str,
        starts: HostArray,
        indices: HostArray,
        values: Tensor,
        shape: tuple[int, ...],
    ) -> Tensor:
        layout = torch.sparse_csr if format == "csr" else torch.sparse_csc
        parts = self.index_tensor(starts, values), self.index_tensor(indices, values), values
        with _without_notices():
            return torch.sparse_compressed_tensor(
                *parts,
                shape,
                dtype=values.dtype,
                layout=layout,
                device=values.device,
                check_invariants=False,
            )

    def densify(self, x: Tensor) -> Tensor:
        if not self._has_kernels(x, _DENSIFIED if x.layout is torch.sparse_coo else _WITH_KERNELS):
            return super().densify(x)
        self.checked(x)
        return x.to_dense()

    def matmul(self, x: Tensor, dense: Tensor) -> Tensor:
        if self._has_kernels(x) and not x.dense_dim() and x.layout is not torch.sparse_csc:
            positions = self.checked(x)
            if x.layout is torch.sparse_coo or (positions and is_ordered(positions, x.shape)):
                return torch.mm(x, dense)
        return super().matmul(x, dense)

    def _has_kernels(self, x: Tensor, dtypes: tuple[torch.dtype, ...] = _WITH_KERNELS) -> bool:
        """Tell whether torch's own kernels serve. Their backward passes make dense temporaries."""
        is_plain_matrix = LAYOUTS[x.layout] in self.formats and x.ndim == 2
        is_plain = x.layout is torch.sparse_coo or is_plain_matrix
        is_recorded = x.requires_grad and torch.is_grad_enabled()
        return is_plain and x.dtype in dtypes and not is_recorded
