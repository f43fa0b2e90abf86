"""`tensorflow.keras`, of which there is only the backend."""

from crosstensor.shims import keras_backend as backend
from crosstensor.shims._missing import lookup

__all__ = ["backend"]
__getattr__ = lookup(__name__, __all__)
