"""Sharing memory with JAX."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from crosstensor._memory import is_packed, private_copy
from crosstensor._typing import Array, Tensor
from crosstensor.capabilities import Exchange
from crosstensor_adapters.jax.inventory import native_device, put


class JaxExchange(Exchange):
    sharing = "immutable"
    has_dlpack = True

    def view(self, x: jax.Array) -> Array | None:
        # Off the CPU this is the host copy that JAX keeps, which is as immutable as the array.
        return None if isinstance(x, jax.core.Tracer) else np.asarray(x)

    def wrap(self, array: Array) -> Tensor | None:
        return put(array) if is_packed(array) else None

    def load_all(self, arrays: Sequence[Array], device: str) -> list[Tensor]:
        # JAX may read an array after the call returns, so it gets copies. For a small one, its own
        # second copy costs less than aligning ours. One call for all halves the time.
        copies = [a.copy() if a.nbytes < 2**14 else private_copy(a) for a in arrays]
        return list(put(copies, device))

    def copy(self, x: jax.Array) -> jax.Array:
        return jnp.copy(x)

    def to_dlpack(self, x: jax.Array) -> jax.Array:
        first = native_device(self.adapter.device(x))
        return x if len(x.devices()) == 1 else jax.device_put(x, first)

    def from_dlpack(self, exported: Any, wait: Callable[[], None]) -> jax.Array:
        return jnp.from_dlpack(exported)

    def wait(self, x: jax.Array) -> None:
        x.block_until_ready()
