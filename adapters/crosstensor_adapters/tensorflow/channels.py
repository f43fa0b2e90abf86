"""Moving the channels of an image to the last axis, where TensorFlow wants them, and back."""

import tensorflow as tf
from tensorflow import Tensor

from crosstensor_adapters.tensorflow.constants import ints


def channels_last(x: Tensor) -> Tensor:
    return tf.transpose(x, ints((0, 2, 3, 1)))


def channels_first(x: Tensor) -> Tensor:
    return tf.transpose(x, ints((0, 3, 1, 2)))
