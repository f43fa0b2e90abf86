"""TensorFlow's kernels beyond the array standard."""

import math
from functools import cache

import numpy as np
import tensorflow as tf
from tensorflow import Tensor

from crosstensor.capabilities import Dimension, Functions, native, serves, where_finite
from crosstensor.capabilities.dtypes import COMPLEX, WIDE_FLOATS, WIDE_INTS
from crosstensor.capabilities.terms import Term, patched
from crosstensor_adapters.tensorflow.elementwise import TensorFlowElementwise

# The grades of `segment_max`. That of minus infinity is 0.
_ABOVE_MINUS_INFINITY = 1
_NAN = 2

_ERFINV_TAIL = 0.99
"""Beyond this, the kernel of `erfinv` loses digits."""


@cache
def _keeps_small_erfinv() -> bool:
    """Tell whether this build's kernel for float32 is not one that adds 1 to its argument."""
    with tf.device("CPU"):
        return bool(tf.math.erfinv(tf.constant(1e-20)) > 0)


def _top_places(x: Tensor, k: int) -> Tensor:
    return tf.math.top_k(x, k).indices


class TensorFlowScientific(TensorFlowElementwise):
    erfc = native(tf.math.erfc, WIDE_FLOATS)
    ndtri = native(tf.math.ndtri, WIDE_FLOATS)
    gammaln = native(tf.math.lgamma, WIDE_FLOATS)
    top_places = where_finite(_top_places, Functions.top_places, WIDE_FLOATS | WIDE_INTS)
    diag = native(lambda x, k: tf.linalg.diag(x, k=k), WIDE_FLOATS | WIDE_INTS)

    @serves({"float32"})
    def erfinv(self, x: Tensor) -> Tensor:
        derived = super().erfinv
        values = self.readable_values(x)
        if values is None or self.adapter.tracing.carries_gradient(x) or not _keeps_small_erfinv():
            return derived(x)
        roots = tf.math.erfinv(x)
        tail = np.flatnonzero(np.abs(values) > _ERFINV_TAIL)
        if not tail.size:
            return roots

        def exact(few: Term) -> Term:
            return Term(self, derived(few.tensor))

        return patched(Term(self, roots), tail, exact, Term(self, x)).tensor

    @serves({"float64"})
    def digamma(self, x: Tensor) -> Tensor:
        is_pole = x == 0  # The kernel gives NaN there.
        return tf.where(is_pole, -1 / tf.where(is_pole, x, 1), tf.math.digamma(x))

    @serves({"int64"})
    def tally(self, ids: Tensor, count: Dimension) -> Tensor:
        size = tf.cast(count, tf.int64)
        no_weights = tf.zeros([0], tf.int64)
        return tf.raw_ops.DenseBincount(input=ids, size=size, weights=no_weights)

    @serves(WIDE_FLOATS | WIDE_INTS)
    def segment_max(self, x: Tensor, ids: Tensor, count: Dimension) -> Tensor:
        found = tf.math.unsorted_segment_max(x, ids, count)
        if x.dtype.is_integer:
            return found
        if self.is_known_finite(x) and not tf.reduce_any(found == x.dtype.min):
            return found
        # The kernel passes over NaN, and starts from the least finite number.
        # So grade each element, and see which is the highest grade in each segment.
        grades = tf.where(tf.math.is_nan(x), _NAN, tf.cast(x > -math.inf, tf.int32))
        grade = tf.math.unsorted_segment_max(grades, ids, count)
        found = tf.where(grade == _ABOVE_MINUS_INFINITY, found, tf.constant(-math.inf, x.dtype))
        return tf.where(grade == _NAN, tf.constant(math.nan, x.dtype), found)

    @serves(WIDE_FLOATS | COMPLEX)
    def solve_triangular(self, x1: Tensor, x2: Tensor, lower: bool) -> Tensor:
        return tf.linalg.triangular_solve(x1, x2, lower)
