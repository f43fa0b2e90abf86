"""NumPy's own functions, where the core would compose them of several kernels."""

import numpy as np

from crosstensor.capabilities import native
from crosstensor.capabilities.dtypes import COMPLEX, INTS, WIDE_FLOATS

_REAL = WIDE_FLOATS | INTS

SHORTCUTS = {
    "convolve": native(np.convolve, _REAL | COMPLEX),
    "exp2": native(np.exp2, WIDE_FLOATS),
    "fmod": native(np.fmod, _REAL),
    "logaddexp2": native(np.logaddexp2, WIDE_FLOATS),
    "maximum.accumulate": native(np.maximum.accumulate, _REAL),
    "minimum.accumulate": native(np.minimum.accumulate, _REAL),
    "partition": native(np.partition, _REAL),
    "sliding_window_view": native(np.lib.stride_tricks.sliding_window_view),
}
