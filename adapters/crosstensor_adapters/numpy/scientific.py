"""NumPy's kernels beyond the array standard."""

import math

import numpy as np

from crosstensor.capabilities import HostArray, native, serves, threefry
from crosstensor.capabilities.dtypes import INTS, WIDE_FLOATS
from crosstensor_adapters.numpy.elementwise import NumPyElementwise


class NumPyScientific(NumPyElementwise):
    threefry = native(threefry)
    diag = native(np.diag)
    tally = native(lambda ids, count: np.bincount(ids, minlength=count))

    @serves(INTS | WIDE_FLOATS)
    def largest_places(self, x: HostArray, k: int) -> HostArray:
        places = np.argpartition(x, -k)[..., -k:]
        descending = np.take_along_axis(x, places, -1).argsort()[..., ::-1]
        return np.take_along_axis(places, descending, -1)

    @serves(INTS | WIDE_FLOATS)
    def segment_max(self, x: HostArray, ids: HostArray, count: int) -> HostArray:
        least = -math.inf if x.dtype.kind == "f" else np.iinfo(x.dtype).min
        found = np.full((count, *x.shape[1:]), least, x.dtype)
        np.maximum.at(found, ids, x)
        return found
