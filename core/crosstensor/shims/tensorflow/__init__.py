"""The `tf.` calls that stand among the `K.` calls of Keras code, on any backend.

>>> from crosstensor.shims import tensorflow as tf
>>> tf.reduce_sum(tf.where(tf.range(4) > 1, 0.5, 0.0))
array(1., dtype=float32)
"""

from typing import TYPE_CHECKING

import crosstensor as _xt
from crosstensor.shims._exports import public_names
from crosstensor.shims._missing import lookup
from crosstensor.shims.keras_backend._settings import name_scope as name_scope
from crosstensor.shims.tensorflow import keras, linalg, math, nn
from crosstensor.shims.tensorflow._activations import sigmoid as sigmoid
from crosstensor.shims.tensorflow._activations import tanh as tanh
from crosstensor.shims.tensorflow._arranging import *
from crosstensor.shims.tensorflow._control import *
from crosstensor.shims.tensorflow._creation import *
from crosstensor.shims.tensorflow._elementwise import *
from crosstensor.shims.tensorflow._elementwise import clip_by_value as clip_by_value
from crosstensor.shims.tensorflow._indexing import *
from crosstensor.shims.tensorflow._products import *
from crosstensor.shims.tensorflow._reductions import *
from crosstensor.shims.tensorflow._reductions import argsort as argsort
from crosstensor.shims.tensorflow._reductions import sort as sort

bool = _xt.bool
float16 = _xt.float16
float32 = _xt.float32
float64 = _xt.float64
int8 = _xt.int8
int16 = _xt.int16
int32 = _xt.int32
int64 = _xt.int64
uint8 = _xt.uint8
newaxis = None

if not TYPE_CHECKING:
    __all__ = public_names(globals(), with_modules=True)
    __getattr__ = lookup(__name__, __all__)
