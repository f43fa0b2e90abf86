"""A backend's sparse tensors."""

import math
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from crosstensor._base import dtypes
from crosstensor._base import positions as _indices
from crosstensor._base.dtypes import DType
from crosstensor._base.errors import ConversionError
from crosstensor._base.memory import private_copy
from crosstensor._base.positions import Positions
from crosstensor._base.shape import MAX_RANK, Shape
from crosstensor._base.typing import Dimension, Dims, HostArray, Tensor
from crosstensor._kernels.capability import Capability

_LINK = "_crosstensor_values"


class SparseStorage(Capability):
    """Taking sparse tensors apart and putting them together.

    Where the positions of the entries are known, they are checked and sorted on the host, so that
    no kernel meets an index that it mishandles. Values stay in their framework, with gradients.
    """

    formats: Sequence[str] = ()
    """Which of "coo", "csr" and "csc" the backend can build, its usual one first."""

    ranks = range(1, MAX_RANK + 1)
    missing_dtypes: Collection[str] = ()
    """The dtypes that only the backend's dense tensors can have."""

    def format(self, x: Tensor) -> str:
        """Name the format of a sparse tensor. Names other than the three above are not kept."""
        raise self.unsupported("sparse storage")

    def positions(self, x: Tensor) -> Positions | None:
        """Return where the entries lie, unchecked, or None if that is not known until run time."""
        raise self.unsupported("sparse storage")

    def values(self, x: Tensor) -> Tensor:
        """Return the values of the entries, differentiably, in the order of their positions."""
        raise self.unsupported("sparse storage")

    def coo(self, indices: HostArray, values: Tensor, shape: tuple[int, ...]) -> Tensor:
        """Build a COO tensor from distinct, sorted indices of shape (nnz, rank)."""
        raise self.unsupported("sparse storage")

    def compressed(
        self,
        format: str,
        starts: HostArray,
        indices: HostArray,
        values: Tensor,
        shape: tuple[int, ...],
    ) -> Tensor:
        """Build a CSR or CSC matrix from distinct, sorted entries."""
        raise self.unsupported("compressed sparse storage")

    def traced_parts(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """Return the (nnz, rank) indices and the values of a tensor whose positions are unknown."""
        raise self.adapter.tracing.no_value()

    def traced(
        self, indices: Tensor, values: Tensor, shape: Sequence[Dimension], format: str
    ) -> Tensor:
        """Build a tensor from indices or a shape that are not known until run time."""
        raise self.unsupported("sparse tensors whose indices are known only at run time")

    def traced_nonzero(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """Return the indices and values of a dense tensor's nonzero elements, in a graph."""
        raise self.unsupported("shapes that depend on the data while it traces")

    def traced_unstack(self, x: Tensor, axis: int, count: int) -> Sequence[Tensor]:
        """Split a tensor whose positions are unknown into `count` tensors of one rank less."""
        raise self.unsupported("shapes that depend on the data while it traces")

    def static_shape(self, x: Tensor) -> Dims | None:
        """Return what is known of the shape, where that takes more than reading an attribute."""
        return tuple(x.shape)

    def settled(self, x: Tensor) -> Tensor:
        """Return a tensor ready to leave its backend. A lazy backend computes it here."""
        return x

    def index_dtype(self) -> DType:
        """Return the dtype of the indices in the backend's sparse tensors."""
        return self.adapter.inventory.nearest(dtypes.int64)

    # The rest follows from the above. An adapter overrides where its framework's kernel is sound.

    def choose_format(self, shape: Sequence[int | None], wanted: str | None) -> str:
        """Return `wanted` if this backend can store a shape so, and else its usual format."""
        name = self.adapter.name
        if not self.formats:
            raise self.unsupported("sparse storage")
        if len(shape) not in self.ranks:
            raise ConversionError(
                f"{name} has no sparse tensor of rank {len(shape)}; densify it with xt.to_dense"
            )
        if max([dim or 0 for dim in shape]) > dtypes.integer_range(self.index_dtype())[1]:
            raise ConversionError(
                f"{name} cannot index shape {tuple(shape)} with {self.index_dtype()}; "
                f"{self.adapter.inventory.advice}"
            )
        if wanted is not None and wanted in self.formats and len(shape) == 2:
            return wanted
        return self.formats[0]

    def checked(self, x: Tensor) -> Positions | None:
        """Return the positions of the entries, having raised IndexError for any out of range."""
        shape = self._known_shape(x)
        positions = None if shape is None else self.positions(x)
        if shape is not None and positions is not None:
            _indices.check(positions, shape)
        elif self.adapter.functions.carries_checks():
            self.check_traced(self.traced_parts(x)[0], self.adapter.tracing.shape(x))
        return positions

    def check_traced(self, indices: Tensor, shape: Sequence[Dimension]) -> None:
        """Have IndexError raised after the run, for any of the (nnz, rank) indices out of range."""
        functions = self.adapter.functions
        if not functions.carries_checks():
            return
        for axis, length in enumerate(shape):
            column = indices[:, axis]
            error = IndexError(
                f"a sparse index is out of range for axis {axis}; give one from 0 up to its length"
            )
            functions.refuse_if(functions.logical_or(column < 0, column >= length), error)

    def entries(self, x: Tensor) -> tuple[list[HostArray], Tensor] | None:
        """Return an index per axis and a value for each stored element, if positions are known."""
        positions = self.checked(x)
        shape = self._known_shape(x)
        if positions is None or shape is None:
            return None
        columns = _indices.expand(positions, shape)
        values = self.linked_values(x)
        if self.adapter.rank(values) != 1:
            values = self.adapter.functions.reshape(values, [len(columns[0])])
        return columns, values

    def ordered(
        self, columns: list[HostArray], values: Tensor, shape: Sequence[int]
    ) -> tuple[list[HostArray], Tensor]:
        """Sort entries in row-major order, and sum those at one position."""
        columns, places = _indices.order(columns, shape)
        if places is None:
            return columns, values
        ids = self.index_tensor(places, values)
        return columns, self.adapter.functions.segment_sum(values, ids, len(columns[0]))

    def build(
        self, columns: list[HostArray], values: Tensor, shape: Sequence[int], wanted: str | None
    ) -> Tensor:
        """Build a tensor, in memory of its own, from entries that lie within `shape`."""
        shape, format = tuple(shape), self.choose_format(shape, wanted)
        dtype = self.adapter.dtype(values)
        if dtype.name in self.missing_dtypes:
            raise ConversionError(
                f"{self.adapter.name} has no sparse tensor of {dtype}; choose a wider dtype"
            )
        stored_shape = shape
        if format == "csc":  # It is stored as the CSR form of its transpose.
            columns = columns[::-1]
            stored_shape = shape[::-1]
        columns, summed = self.ordered(columns, values, stored_shape)
        values = self.adapter.exchange.copy(values) if summed is values else summed
        if format == "coo":
            return self.coo(np.stack(columns, 1), values, shape)
        starts = _indices.compress(columns[0], stored_shape[0])
        return self.compressed(format, starts, columns[1].copy(), values, shape)

    def densify(self, x: Tensor) -> Tensor:
        """Return the dense form of a tensor, having checked its indices."""
        adapter = self.adapter
        entries = self.entries(x)
        shape = adapter.tracing.shape(x)
        if entries is None:
            indices, values = self.traced_parts(x)
            places = indices[:, 0]
            for axis in range(1, len(shape)):
                places = places * shape[axis] + indices[:, axis]
        else:
            columns, values = entries
            places = self.index_tensor(_indices.flat(columns, shape), values)
        sums = adapter.functions.segment_sum(values, places, math.prod(shape))
        return adapter.functions.reshape(sums, shape)

    def swapaxes(self, x: Tensor, axis1: int, axis2: int) -> Tensor:
        """Exchange two axes, keeping the format."""
        shape = self.adapter.tracing.shape(x)
        axes = list(range(len(shape)))
        axes[axis1], axes[axis2] = axes[axis2], axes[axis1]
        shape = tuple([shape[axis] for axis in axes])
        entries = self.entries(x)
        if entries is not None:
            columns, values = entries
            return self.build([columns[axis] for axis in axes], values, shape, self.format(x))
        indices, values = self.traced_parts(x)
        indices = self.adapter.functions.stack([indices[:, axis] for axis in axes], 1)
        return self.traced(indices, values, shape, self.format(x))

    def to(self, x: Tensor, device: str | None, dtype: DType | None) -> Tensor:
        """Rebuild a tensor on a device or in a dtype. Duplicates are summed before the cast."""
        adapter = self.adapter
        shape = adapter.tracing.shape(x)
        entries = self.entries(x)
        if entries is None:
            indices, values = self.traced_parts(x)
            return self.traced(indices, adapter.to(values, device, dtype), shape, self.format(x))
        columns, values = self.ordered(*entries, shape)
        if device is not None or dtype is not None:
            values = adapter.to(values, device, dtype)
        return self.build(columns, values, shape, self.format(x))

    def copy(self, x: Tensor) -> Tensor:
        """Return an equal tensor in memory of its own."""
        return self.to(x, None, None)

    def matmul(self, x: Tensor, dense: Tensor) -> Tensor:
        """Multiply a sparse matrix by a dense one of its dtype: gather rows, scale, and sum."""
        adapter = self.adapter
        entries = self.entries(x)
        if entries is None:
            indices, values = self.traced_parts(x)
            rows, columns = indices[:, 0], indices[:, 1]
        else:
            (host_rows, host_columns), values = entries
            rows = self.index_tensor(host_rows, values)
            columns = self.index_tensor(host_columns, values)
        functions = adapter.functions
        scales = functions.reshape(values, [adapter.tracing.length(values, 0), 1])
        if adapter.static_shape(values) == (0,):  # Some gathers of nothing have no gradient.
            taken = functions.slice(dense, 0, 0, 0)
        else:
            taken = functions.take(dense, columns, 0)
        terms = functions.multiply(scales, taken)
        return functions.segment_sum(terms, rows, adapter.tracing.length(x, 0))

    def index_tensor(self, indices: HostArray, beside: Tensor) -> Tensor:
        """Put host indices on the backend, on the device of another tensor."""
        adapter = self.adapter
        dtype = self.adapter.inventory.nearest(dtypes.int64)
        tensor = adapter.from_numpy(private_copy(indices, dtype.dtype))
        device = adapter.inventory.device_beside(beside)
        return tensor if device == adapter.inventory.home() else adapter.to(tensor, device, None)

    def known_values(self, x: Tensor) -> HostArray | None:
        """Return the values of the entries if they are known, adding nothing to a graph."""
        return self.adapter.tracing.value(self.values(x))

    def link(self, x: Tensor, values: Tensor) -> Tensor:
        """Remember the values behind a new tensor whose constructor drops their gradient."""
        setattr(x, _LINK, values)
        return x

    def linked_values(self, x: Tensor) -> Tensor:
        """Return the values of the entries: those remembered, unless `x` has been written since."""
        stored = self.values(x)
        linked = getattr(x, _LINK, None)
        if linked is None:
            return stored
        now = self.adapter.to_numpy(stored)
        then = self.adapter.to_numpy(linked)
        return linked if now.tobytes() == then.tobytes() else stored

    def needs_gradient(self, x: Tensor) -> bool:
        """Tell whether a tensor is known to be differentiated. Any other counts as a constant."""
        if self.entries(x) is None:
            return False
        values = self.linked_values(x)
        tracing = self.adapter.tracing
        if tracing.is_traced(values):
            return False
        return self.adapter.transforms.is_recording([values]) and tracing.carries_gradient(values)

    def is_linked(self, x: Tensor) -> bool:
        return hasattr(x, _LINK)

    def _known_shape(self, x: Tensor) -> tuple[int, ...] | None:
        dims: Any = self.adapter.static_shape(x)
        return dims if Shape(dims).is_known else None
