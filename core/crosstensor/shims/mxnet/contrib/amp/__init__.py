"""`mxnet.contrib.amp` is left out. Its names import, and raise when called."""

from crosstensor.shims.mxnet._left_out import all_left_out
from crosstensor.shims.mxnet.contrib.amp import amp

__all__: list[str] = []

_amp_initialized = amp._amp_initialized

__getattr__ = all_left_out(__name__, amp._ADVICE)
