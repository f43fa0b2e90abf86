"""`tensorflow.nn`."""

from typing import TYPE_CHECKING

from crosstensor.shims._exports import public_names
from crosstensor.shims._missing import lookup
from crosstensor.shims.tensorflow._activations import *
from crosstensor.shims.tensorflow._products import l2_normalize as l2_normalize
from crosstensor.shims.tensorflow._reductions import top_k as top_k

swish = silu

if not TYPE_CHECKING:
    __all__ = public_names(globals())
    __getattr__ = lookup(__name__, __all__)
