"""Python ints as the operands of TensorFlow's ops."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow import Tensor

from crosstensor.capabilities import Dimension


def shape_operand(dims: Sequence[Dimension]) -> Any:
    """Return dimensions as one operand. Run-time scalars of different dtypes do not pack."""
    for dim in dims:
        if type(dim) is not int:
            return tf.stack([n if type(n) is int else tf.cast(n, tf.int64) for n in dims])
    return ints(tuple(dims))


def ints(values: int | tuple[Any, ...]) -> Tensor:
    """Return a constant. To convert Python ints takes TensorFlow longer than a small op does."""
    if tf.executing_eagerly():
        return _cached_ints(values)
    return _new_ints(values)  # A constant belongs to the graph that made it.


def _new_ints(values: int | tuple[Any, ...]) -> Tensor:
    fits_int32 = np.max(np.abs(values), initial=0) < 2**31
    return tf.constant(values, tf.int32 if fits_int32 else tf.int64)


_cached_ints = lru_cache(1024)(_new_ints)
