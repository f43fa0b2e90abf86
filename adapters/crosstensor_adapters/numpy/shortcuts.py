"""NumPy's own functions, where the core would compose them of several kernels."""

from typing import Any

import numpy as np

from crosstensor.capabilities import HostArray, Kernel, native
from crosstensor.capabilities.dtypes import COMPLEX, INTS, WIDE_FLOATS

_REAL = WIDE_FLOATS | INTS
_HAS_VECTOR_SORTS = np.lib.NumpyVersion(np.__version__) >= "2.0.0"
_LONG_LINE = 2**8


def _argsort(x: HostArray, axis: int) -> HostArray | None:
    """Sort by the default algorithm, which is quicker than the stable one, and then settle ties."""
    length = x.shape[axis]
    if not _HAS_VECTOR_SORTS or x.itemsize < 4 or not _LONG_LINE <= length < 2**31:
        return None
    lines = x.swapaxes(axis, -1)
    order = lines.argsort()
    ordered = np.take_along_axis(lines, order, -1)
    earlier = ordered[..., :-1]
    starts_run = (ordered[..., 1:] != earlier) & (earlier == earlier)  # All NaN are one run.
    if not starts_run.all():
        # With the number of its run in the upper half, each index sorts within that run.
        order[..., 1:] |= starts_run.cumsum(-1) << 32
        order.sort()
        order &= 2**32 - 1
    return order.swapaxes(axis, -1)


def _reduction(ufunc: np.ufunc) -> Kernel:
    def reduce(x: HostArray, axis: Any, keepdims: bool) -> HostArray:
        axes = None if axis is None else tuple(np.atleast_1d(axis))
        return np.asarray(ufunc.reduce(x, axes, keepdims=bool(keepdims)))

    return reduce


SHORTCUTS = {
    "argsort": native(_argsort, _REAL),
    "fmax": native(np.fmax, WIDE_FLOATS),
    "fmin": native(np.fmin, WIDE_FLOATS),
    "nanmax": native(_reduction(np.fmax), WIDE_FLOATS),
    "nanmin": native(_reduction(np.fmin), WIDE_FLOATS),
    "convolve": native(np.convolve, _REAL | COMPLEX),
    "exp2": native(np.exp2, WIDE_FLOATS),
    "fmod": native(np.fmod, _REAL),
    "logaddexp2": native(np.logaddexp2, WIDE_FLOATS),
    "maximum.accumulate": native(np.maximum.accumulate, _REAL),
    "minimum.accumulate": native(np.minimum.accumulate, _REAL),
    "partition": native(np.partition, _REAL),
    "sliding_window_view": native(np.lib.stride_tricks.sliding_window_view),
}
