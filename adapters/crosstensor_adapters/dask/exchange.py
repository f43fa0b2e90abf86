"""Dask's arrays are recipes. Only one that was made from a small NumPy array has memory."""

import dask.array as da
import numpy as np

from crosstensor.capabilities import Exchange, HostArray


class DaskExchange(Exchange):
    def view(self, x: da.Array) -> HostArray | None:
        graph = x.__dask_graph__()
        if len(graph.layers) != 1 or x.npartitions != 1:
            return None
        only_chunk = graph.get(
            (x.name, *[0] * x.ndim)
        )  # An array, or else a task that would make one.
        if type(only_chunk) is np.ndarray or isinstance(only_chunk, np.generic):
            return np.asarray(only_chunk)
        return None

    def copy(self, x: da.Array) -> da.Array:
        return x.copy()  # An assignment changes the object's recipe, and no chunk.
