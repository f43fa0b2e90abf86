"""Dask's kernels beyond the array standard."""

from collections.abc import Sequence

import dask.array as da
from dask.array import Array

import crosstensor as xt
from crosstensor.capabilities import HostArray, serves, threefry
from crosstensor_adapters.dask.elementwise import DaskElementwise
from crosstensor_adapters.dask.tasks import chunk_type, empty_chunk, on_chunks
from crosstensor_adapters.dask.wholes import of_matrices


class DaskScientific(DaskElementwise):
    draws_on_host = False
    is_lazy = True

    erfc = on_chunks(xt.special.erfc)
    erfinv = on_chunks(xt.special.erfinv)
    ndtr = on_chunks(xt.special.ndtr)
    log_ndtr = on_chunks(xt.special.log_ndtr)
    ndtri = on_chunks(xt.special.ndtri)
    gamma = on_chunks(xt.special.gamma)
    gammaln = on_chunks(xt.special.gammaln)
    digamma = on_chunks(xt.special.digamma)
    logit = on_chunks(xt.special.logit)
    xlogy = on_chunks(xt.special.xlogy)
    kl_div = on_chunks(xt.special.kl_div)

    expm = of_matrices(xt.linalg.expm, lambda rows, columns: [(rows, columns)])

    def unless(self, is_wrong: Array, error: Exception, x: Array) -> Array:
        return x.map_blocks(_raise_if, is_wrong.any(), error, meta=chunk_type(x))

    @serves({"int32"})
    def threefry(self, key: Array, counters: Array) -> Sequence[Array]:
        axes = list(range(counters.ndim))
        # The label -1 is the axis of the two results, and -2 that of the key's two words.
        both = da.blockwise(
            threefry,
            [-1, *axes],
            *(key.rechunk(2), [-2], counters, axes),
            new_axes={-1: 2},
            concatenate=True,
            meta=empty_chunk(counters.ndim + 1, "int32"),
        )
        return both[0], both[1]


def _raise_if(chunk: HostArray, is_wrong: HostArray, error: Exception) -> HostArray:
    if is_wrong:
        raise error
    return chunk
