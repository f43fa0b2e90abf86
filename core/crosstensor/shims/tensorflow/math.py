"""`tensorflow.math`."""

from typing import TYPE_CHECKING

from crosstensor.shims._exports import public_names
from crosstensor.shims._missing import lookup
from crosstensor.shims.tensorflow._activations import log_softmax as log_softmax
from crosstensor.shims.tensorflow._activations import sigmoid as sigmoid
from crosstensor.shims.tensorflow._activations import softmax as softmax
from crosstensor.shims.tensorflow._activations import softplus as softplus
from crosstensor.shims.tensorflow._activations import tanh as tanh
from crosstensor.shims.tensorflow._elementwise import *
from crosstensor.shims.tensorflow._elementwise import divide_no_nan as divide_no_nan
from crosstensor.shims.tensorflow._products import l2_normalize as l2_normalize
from crosstensor.shims.tensorflow._reductions import *
from crosstensor.shims.tensorflow._reductions import reduce_std as reduce_std
from crosstensor.shims.tensorflow._reductions import reduce_variance as reduce_variance
from crosstensor.shims.tensorflow._reductions import top_k as top_k

mod = floormod

if not TYPE_CHECKING:
    __all__ = public_names(globals())
    __getattr__ = lookup(__name__, __all__)
