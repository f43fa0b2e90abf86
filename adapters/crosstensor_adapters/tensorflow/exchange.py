"""Sharing memory with TensorFlow."""

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

import crosstensor as xt
from crosstensor.capabilities import Exchange, HostArray, Tensor
from crosstensor.capabilities.memory import Exported, is_packed, unlocked
from crosstensor_adapters.tensorflow.inventory import staying_with


class TensorFlowExchange(Exchange):
    sharing = "immutable"
    has_dlpack = True
    kept_on_host = ("int32",)

    def view(self, x: Tensor) -> HostArray | None:
        if self.adapter.tracing.is_traced(x) or self.adapter.device(x) != "cpu":
            return None
        # A variable is read as a tensor; an assignment then leaves that tensor's memory alone.
        x = x.read_value() if isinstance(x, tf.Variable) else x
        if x.dtype == tf.bfloat16:
            with tf.init_scope():
                return np.asarray(memoryview(tf.bitcast(x, tf.int16))).view(xt.bfloat16.dtype)
        return np.asarray(memoryview(x))

    def wrap(self, array: HostArray) -> tf.Tensor | None:
        # In a graph, `from_numpy` makes a constant, which TensorFlow can fold.
        if not is_packed(array) or not tf.executing_eagerly():
            return None
        if array.dtype.kind == "V":
            return tf.bitcast(self.wrap(array.view(np.int16)), tf.bfloat16)
        return tf.experimental.dlpack.from_dlpack(unlocked(array).__dlpack__())

    def copy(self, x: Tensor) -> tf.Tensor:
        # tf.identity shares the buffer, which copy=False may have lent from a mutable array.
        with staying_with(x):
            return tf.gather(tf.expand_dims(x, 0), 0)

    def to_dlpack(self, x: Tensor) -> Exported:
        # TensorFlow's export takes no stream, so the work has to be done by then.
        self.wait(x)
        capsule = tf.experimental.dlpack.to_dlpack(tf.convert_to_tensor(x))
        return Exported(capsule, self.adapter.device(x), is_rocm=tf.test.is_built_with_rocm())

    def from_dlpack(self, exported: Any, wait: Callable[[], None]) -> tf.Tensor:
        wait()
        return tf.experimental.dlpack.from_dlpack(exported.__dlpack__())

    def wait(self, x: Tensor) -> None:
        tf.test.experimental.sync_devices()
