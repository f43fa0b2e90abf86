"""`tensorflow.linalg`."""

from typing import TYPE_CHECKING

from crosstensor.shims._exports import public_names
from crosstensor.shims._missing import lookup
from crosstensor.shims.tensorflow._products import *
from crosstensor.shims.tensorflow._products import diag_part as diag_part
from crosstensor.shims.tensorflow._products import l2_normalize as l2_normalize
from crosstensor.shims.tensorflow._products import trace as trace

if not TYPE_CHECKING:
    __all__ = public_names(globals())
    __getattr__ = lookup(__name__, __all__)
