"""Moving the channels of a batch to the last axis, where TensorFlow wants them, and back.

`rank` is the number of spatial axes.
"""

import tensorflow as tf
from tensorflow import Tensor

from crosstensor_adapters.tensorflow.constants import ints


def channels_last(x: Tensor, rank: int = 2) -> Tensor:
    return tf.transpose(x, ints((0, *range(2, rank + 2), 1)))


def channels_first(x: Tensor, rank: int = 2) -> Tensor:
    return tf.transpose(x, ints((0, rank + 1, *range(1, rank + 1))))
