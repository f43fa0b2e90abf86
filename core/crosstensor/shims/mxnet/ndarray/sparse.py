"""`mxnet.ndarray.sparse`: the arrays that a file holds in a sparse format.

Such an array keeps its parts, and becomes dense when an operator first reads it.
"""

import math
from typing import Any, NoReturn

import crosstensor as xt
from crosstensor._base.typing import Tensor
from crosstensor.shims._missing import lookup
from crosstensor.shims.mxnet.ndarray.ndarray import NDArray

__all__ = ["BaseSparseNDArray", "CSRNDArray", "RowSparseNDArray"]

MOST_DENSE_ELEMENTS = 2**30


class BaseSparseNDArray(NDArray):
    """An array of which only `data` is stored, at some `indices`."""

    _holds_tensor = False

    def __init__(self, shape: tuple[int, ...], data: Tensor, *places: Tensor) -> None:
        self._shape = shape
        self._places = places
        self.data = NDArray(data)
        self.indices = NDArray(places[-1])

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def dtype(self) -> Any:
        return self.data.dtype

    @property
    def device(self) -> str:
        return self.data.device

    def __repr__(self) -> str:
        return f"{type(self).__name__}(shape={self.shape}, stored={self.data.size})"

    def __getattr__(self, name: str) -> Any:
        # `_tensor` is missing until it is first read, which brings Python here.
        if name != "_tensor":
            raise AttributeError(f"a {type(self).__name__} has no attribute {name!r}")
        if math.prod(self.shape) > MOST_DENSE_ELEMENTS:
            raise xt.UnsupportedError(
                f"a sparse array of shape {self.shape} has over {MOST_DENSE_ELEMENTS:,} elements, "
                "too many to make dense; give its .data and .indices to xt.sparse.coo"
            )
        values = self.data._value()
        zeros = xt.zeros(self.shape, dtype=xt.dtype(values), like=values)
        self._tensor = xt.add_at(zeros, self._index(), values)
        return self._tensor

    def _index(self) -> tuple[Tensor, ...]:
        return self._places

    def _store(self, new: Tensor) -> NoReturn:
        raise xt.UnsupportedError('a sparse array is read-only; write to its .tostype("default")')

    def _tie(self, *view: Any) -> None:
        """Give no views, through which it could be written to."""


class RowSparseNDArray(BaseSparseNDArray):
    """An array that stores some of its rows."""

    stype = "row_sparse"


class CSRNDArray(BaseSparseNDArray):
    """A matrix that stores some elements of each row, from `indptr[i]` up to `indptr[i + 1]`."""

    stype = "csr"

    @property
    def indptr(self) -> NDArray:
        return NDArray(self._places[0])

    def _index(self) -> tuple[Tensor, ...]:
        starts, columns = self._places
        stored = xt.arange(xt.shape(columns)[0], dtype=xt.dtype(starts), like=starts)
        rows_begun = xt.searchsorted(starts, stored, side="right")
        return xt.subtract(rows_begun, 1), columns


__getattr__ = lookup(__name__, __all__)
