"""`tensorflow.keras.initializers` is left out. This module says so to whoever imports from it."""

from crosstensor.shims._missing import left_out_of_keras

__getattr__ = left_out_of_keras(__name__)
