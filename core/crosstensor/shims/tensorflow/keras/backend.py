"""`tensorflow.keras.backend`, for code that imports from it. Its names are the Keras shim's."""

from crosstensor.shims import keras_backend
from crosstensor.shims._missing import lookup
from crosstensor.shims.keras_backend import *

__getattr__ = lookup(__name__, keras_backend.__all__)  # type: ignore[attr-defined]
