"""`mxnet.contrib.amp.amp`. Models ask it whether mixed precision is on, which here it never is."""

from crosstensor.shims.mxnet._left_out import all_left_out

_ADVICE = "cast the block with xt.to"

_amp_initialized = False

__getattr__ = all_left_out(__name__, _ADVICE)
