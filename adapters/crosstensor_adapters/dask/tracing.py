"""What is known of a Dask array without computing it."""

import dask.array as da
import numpy as np

from crosstensor.capabilities import HostArray, Tracing
from crosstensor_adapters.dask.tasks import empty_chunk


class DaskTracing(Tracing):
    def is_traced(self, x: da.Array) -> bool:
        return self.adapter.exchange.view(x) is None

    def partial_value(self, x: da.Array) -> HostArray | None:
        return self.adapter.exchange.view(x)

    def dimension(self, x: da.Array, axis: int) -> da.Array:
        line = x.blocks[tuple(slice(None) if i == axis else 0 for i in range(x.ndim))]
        ones = [(1,) * count for count in line.numblocks]
        return line.map_blocks(_length, axis, chunks=ones, meta=empty_chunk(x.ndim, "int64")).sum()


def _length(chunk: HostArray, axis: int) -> HostArray:
    return np.full([1] * chunk.ndim, chunk.shape[axis], "int64")
