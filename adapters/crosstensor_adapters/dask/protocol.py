"""The protocol on Dask. Nothing but `to_numpy` computes."""

import math

import dask.array as da
import numpy as np

import crosstensor as xt
from crosstensor.capabilities import Dims, HostArray
from crosstensor.capabilities.dtypes import of_numpy
from crosstensor_adapters.dask.exchange import DaskExchange
from crosstensor_adapters.dask.functions import DaskFunctions
from crosstensor_adapters.dask.inventory import DaskInventory
from crosstensor_adapters.dask.sparse import DaskSparse
from crosstensor_adapters.dask.tasks import chunk_type, empty_chunk, with_chunk_type
from crosstensor_adapters.dask.tracing import DaskTracing


class DaskAdapter(xt.Adapter):
    name = "dask"

    def __init__(self) -> None:
        super().__init__()
        self.inventory = DaskInventory(self)
        self.functions = DaskFunctions(self)
        self.exchange = DaskExchange(self)
        self.sparse = DaskSparse(self)
        self.tracing = DaskTracing(self)

    def owns(self, x: object) -> bool:
        return isinstance(x, da.Array)

    def to_dense(self, x: da.Array) -> da.Array:
        return x.map_blocks(xt.to_dense, meta=empty_chunk(x.ndim, x.dtype))

    def swapaxes(self, x: da.Array, axis1: int, axis2: int) -> da.Array:
        axes = tuple(range(x.ndim))
        order = list(axes)
        order[axis1], order[axis2] = axis2, axis1
        like = chunk_type(x)
        swapped = da.blockwise(xt.swapaxes, order, x, axes, axis1, None, axis2, None, meta=like)
        return with_chunk_type(swapped, like)

    def constant_shape(self, x: da.Array) -> list[int | None]:
        return self.tracing.entries(x)

    def to(self, x: da.Array, device: str | None, dtype: xt.DType | None) -> da.Array:
        if dtype is None:
            return x
        if not self.tracing.is_traced(x) and x.npartitions == 1 and not self.is_sparse(x):
            return self.from_numpy(xt.to(self.to_numpy(x), dtype))  # Its values stay known.
        like = xt.to(chunk_type(x), dtype)
        return with_chunk_type(x.map_blocks(xt.to, dtype.name, meta=like), like)

    def to_numpy(self, x: da.Array) -> HostArray:
        held = self.exchange.view(x)
        return np.asarray(x.compute() if held is None else held)

    def from_numpy(self, array: HostArray) -> da.Array:
        return da.from_array(array, chunks="auto" if array.size else -1, name=False)

    def dtype(self, x: da.Array) -> xt.DType:
        return of_numpy(x.dtype)

    def device(self, x: da.Array) -> str:
        return "cpu"

    def static_shape(self, x: da.Array) -> Dims:
        return tuple([None if math.isnan(n) else n for n in x.shape])

    def is_sparse(self, x: da.Array) -> bool:
        chunk = chunk_type(x)
        if isinstance(chunk, np.ma.MaskedArray):
            raise xt.ConversionError("this array's mask would be lost; fill it with da.ma.filled")
        return xt.is_sparse(chunk)
