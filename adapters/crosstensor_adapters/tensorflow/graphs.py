"""Corrections in a graph, where XLA can lose a NaN and the optimiser can rewrite too much."""

import math
from collections.abc import Sequence
from typing import Any

import tensorflow as tf
from tensorflow import Tensor

from crosstensor.capabilities import Kernel
from crosstensor_adapters.tensorflow.private import xla_context

_LACKING_KERNELS = frozenset({tf.int8, tf.int16, tf.uint8, tf.uint16, tf.uint32, tf.uint64})


def keeping_nan(kernel: Kernel) -> Kernel:
    """Make an elementwise kernel give NaN wherever an operand has one."""

    def run(*operands: Any) -> Tensor:
        result = kernel(*operands)
        if _may_have_lost_nan(result):
            for x in operands:
                result = _nan_where(tf.not_equal(x, x), result)
        return result

    return run


def reducing_to_nan(kernel: Kernel) -> Kernel:
    """Make `reduce_max` or `reduce_min` give NaN wherever it has reduced one."""

    def run(x: Tensor, axes: Any, keepdims: bool) -> Tensor:
        result = kernel(unmoved(x), axes, keepdims)
        if _may_have_lost_nan(result):
            return _nan_where(tf.reduce_any(tf.math.is_nan(x), axes, keepdims), result)
        return result

    return run


def unmoved(x: Tensor) -> Tensor:
    """Keep the optimiser from turning `max(sqrt(x))` into `sqrt(max(x))`, and the like."""
    return tf.ensure_shape(x, x.shape) if tf.is_symbolic_tensor(x) and x.dtype.is_floating else x


def difference(x1: Tensor, x2: Tensor) -> Tensor:
    """Subtract. In a graph, some integers take `~(~x1 + x2)`, which is the same.

    The optimiser turns `0 - x` and `(x - y)**2` into kernels that those dtypes lack.
    """
    if x1.dtype in _LACKING_KERNELS and not tf.executing_eagerly():
        return tf.bitwise.invert(tf.raw_ops.AddV2(x=tf.bitwise.invert(x1), y=x2))
    return tf.raw_ops.Sub(x=x1, y=x2)


def stack(arrays: Sequence[Tensor], axis: int) -> Tensor:
    """Stack tensors, in a graph by joining them.

    Given a stack of copies of an op's second output, the optimiser would repeat its first.
    """
    if tf.executing_eagerly() or arrays[0].shape.rank == 0:
        return tf.stack(arrays, axis)
    return tf.concat([tf.expand_dims(x, axis) for x in arrays], axis)


def unstack(x: Tensor, axis: int) -> list[Tensor]:
    """Unstack a tensor, in a graph by splitting it, as the kernel's gradient is such a stack."""
    if tf.executing_eagerly() or x.shape.rank == 1 or not x.shape[axis]:
        return list(tf.unstack(x, axis=axis))
    return [tf.squeeze(part, axis) for part in tf.split(x, x.shape[axis], axis)]


def absolute(x: Tensor) -> Tensor:
    """A complex number's size is NaN if one part is, unless the other is infinite."""
    if not x.dtype.is_complex:
        return tf.raw_ops.Abs(x=x)
    size = tf.math.abs(x)
    if _may_have_lost_nan(size):
        is_infinite = tf.math.is_inf(tf.math.real(x)) | tf.math.is_inf(tf.math.imag(x))
        size = _nan_where(tf.not_equal(x, x), size)
        return tf.where(is_infinite, tf.constant(math.inf, size.dtype), size)
    return size


def _may_have_lost_nan(result: Tensor) -> bool:
    return not tf.executing_eagerly() and result.dtype.is_floating and xla_context() is not None


def _nan_where(mask: Tensor, x: Tensor) -> Tensor:
    return tf.where(mask, tf.constant(math.nan, x.dtype), x)
