"""JAX's kernels beyond the array standard."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.extend.random import threefry2x32_p
from jax.scipy import special

from crosstensor.capabilities import Dimension, native, serves
from crosstensor.capabilities.dtypes import ALL, COMPLEX, FLOATS, INTS, WIDE_FLOATS
from crosstensor_adapters.jax.elementwise import JaxElementwise


def _start_indices(starts: Sequence[Array | None]) -> list[Any]:
    """Put a zero for each None. JAX wants all starts to have one dtype."""
    given = next(start for start in starts if start is not None)
    zero = np.zeros((), given.dtype)
    return [zero if start is None else start for start in starts]


@partial(jax.jit, static_argnums=2)
def _segment_max(x: Array, ids: Array, count: Dimension) -> Array:
    greatest = jax.ops.segment_max(x, ids, count)
    if jax.device_count() == 1 or not jnp.issubdtype(x.dtype, jnp.floating):
        return greatest
    # The maximum between shards passes over NaN.
    has_nan = jax.ops.segment_sum(jnp.isnan(x).astype("int32"), ids, count) > 0
    return jnp.where(has_nan, jnp.nan, greatest)


class JaxScientific(JaxElementwise):
    draws_on_host = False

    diag = native(jnp.diag)
    key_words = native(jax.random.key_data)
    erfc = native(lax.erfc, WIDE_FLOATS)
    ndtri = native(jax.jit(special.ndtri), WIDE_FLOATS)
    segment_max = native(_segment_max, FLOATS | INTS)

    @serves({"int32"})
    def threefry(self, key: Array, counters: Array) -> Sequence[Array]:
        first, second = key.astype("uint32")
        low = counters.astype("uint32")
        words = threefry2x32_p.bind(first, second, jnp.zeros_like(low), low)  # type: ignore[no-untyped-call]
        return [word.astype("int32") for word in words]

    @serves(FLOATS | INTS)
    def top_places(self, x: Array, k: int) -> Array:
        if jnp.issubdtype(x.dtype, jnp.floating):  # The kernel ranks zeros and NaN by their sign.
            x = jnp.where(jnp.isnan(x), jnp.nan, jnp.where(x == 0, 0, x))
        return lax.top_k(lax.stop_gradient(x), k)[1]

    @serves(ALL)
    def take_block(
        self, x: Array, starts: Sequence[Array | None], sizes: Sequence[Dimension]
    ) -> Array:
        return lax.dynamic_slice(x, _start_indices(starts), sizes)

    @serves(ALL)
    def put_block(self, x: Array, starts: Sequence[Array | None], block: Array) -> Array:
        return lax.dynamic_update_slice(x, block, _start_indices(starts))

    @serves(WIDE_FLOATS | COMPLEX)
    def solve_triangular(self, x1: Array, x2: Array, lower: bool) -> Array:
        return lax.linalg.triangular_solve(x1, x2, left_side=True, lower=lower)
