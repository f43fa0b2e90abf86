"""JAX's layers."""

import math

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from crosstensor.capabilities import Layers, Window, native, serves
from crosstensor.capabilities.dtypes import FLOATS, WIDE_FLOATS
from crosstensor_adapters.jax.guards import LIBRARY_SIZE
from crosstensor_adapters.jax.inventory import product_precision
from crosstensor_adapters.jax.sharding import may_count_replicas, with_whole_windows


def _over_all_axes(
    window: Window,
) -> tuple[tuple[int, ...], tuple[int, ...], list[tuple[int, int]]]:
    """Return a window's size, stride and padding along the batch and the channels too."""
    return (1, 1, *window.size), (1, 1, *window.stride), [(0, 0), (0, 0), *window.padding]


class JaxLayers(Layers):
    """Signals and volumes go by images, which on a CPU is up to six times as fast as XLA's way."""

    # leaky_relu and elu are left to the core. In jax.nn, the first has another gradient at 0, and
    # the gradient of the second rounds to 0 far below that.
    relu = native(jax.nn.relu, FLOATS)
    silu = native(jax.nn.silu)
    sigmoid = native(jax.nn.sigmoid)
    gelu = native(jax.nn.gelu, WIDE_FLOATS)
    log1p_exp = native(jax.nn.softplus, WIDE_FLOATS)
    log_softmax = native(jax.nn.log_softmax, WIDE_FLOATS)

    @serves(WIDE_FLOATS)
    def softmax(self, x: Array, axis: int) -> Array:
        # Under xt.jit, JAX's own would divide each element, which takes longer than a product.
        powers = jnp.exp(x - lax.stop_gradient(jnp.max(x, axis, keepdims=True)))
        return powers * (1 / jnp.sum(powers, axis, keepdims=True))

    def project(self, rows: Array, weight: Array) -> Array:
        return lax.dot_general(rows, weight, (((1,), (1,)), ((), ())), product_precision())

    def conv(
        self, x: Array, weight: Array, bias: Array | None, window: Window, groups: int
    ) -> Array:
        if groups > 1 and may_count_replicas(x, weight):
            return super().conv(x, weight, bias, window, groups)
        y = lax.conv_general_dilated(
            with_whole_windows(x),
            with_whole_windows(weight),
            window.stride,
            window.padding,
            rhs_dilation=window.dilation,
            feature_group_count=groups,
            precision=product_precision(),
        )
        return self.biased(y, bias)

    def unpadded_conv_transpose(
        self, x: Array, weight: Array, window: Window, groups: int
    ) -> Array:
        if groups > 1 and may_count_replicas(x, weight):
            return super().unpadded_conv_transpose(x, weight, window, groups)
        # lax.conv_transpose has no groups.
        batch, _, *steps = x.shape
        shape = (batch, weight.shape[1] * groups, *window.span(steps))
        transposed = jax.linear_transpose(
            lambda source: self.conv(source, weight, None, window, groups),
            jax.ShapeDtypeStruct(shape, x.dtype),  # type: ignore[no-untyped-call]
        )
        return transposed(with_whole_windows(x))[0]

    @serves(FLOATS)
    def max_pool(self, x: Array, window: Window) -> Array:
        if window.is_dilated():  # The kernel has no gradient then.
            return super().max_pool(x, window)
        placement = _over_all_axes(window)
        greatest = lax.reduce_window(x, np.asarray(-math.inf, x.dtype), lax.max, *placement)
        if type(x.size) is int and x.size < LIBRARY_SIZE:
            return greatest

        # On a large input the kernel skips NaN. A sum tells whether there is one to put back.
        def with_nan() -> Array:
            has_nan = lax.reduce_window(jnp.isnan(x), False, lax.bitwise_or, *placement)
            return jnp.where(has_nan, math.nan, greatest)

        may_have_nan = jnp.isnan(jnp.sum(lax.stop_gradient(x)))
        return lax.cond(may_have_nan, with_nan, lambda: greatest)

    @serves(WIDE_FLOATS)
    def zero_padded_avg_pool(self, x: Array, window: Window) -> Array:
        totals = lax.reduce_window(x, 0.0, lax.add, *_over_all_axes(window))
        return (self.term(totals) / math.prod(window.size)).tensor
