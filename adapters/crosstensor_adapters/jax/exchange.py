"""Sharing memory with JAX."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from crosstensor.capabilities import Exchange, HostArray, Tensor
from crosstensor.capabilities.memory import is_packed, private_copy
from crosstensor_adapters.jax.inventory import native_device, placement, put

_SMALL_BYTES = 2**14
"""Below this size, it takes longer to hand an array to JAX than to copy it."""

# A compiled function takes an array in a third of the time that device_put does. Compiling it, once
# for each shape and dtype, is repaid by about this many arrays.
_WORTH_COMPILING = 500
_identity = jax.jit(lambda array: array)


class JaxExchange(Exchange):
    sharing = "immutable"
    has_dlpack = True

    def view(self, x: jax.Array) -> HostArray | None:
        # Off the CPU this is the host copy that JAX keeps, which is as immutable as the array.
        return None if isinstance(x, jax.core.Tracer) else np.asarray(x)

    def wrap(self, array: HostArray) -> Tensor | None:
        return put(array, "cpu") if is_packed(array) else None

    def load_all(self, arrays: Sequence[HostArray], device: str) -> list[Tensor]:
        # JAX may read an array after the call returns, so it gets copies. For a small one, its own
        # second copy costs less than aligning ours.
        copies = [a.copy() if a.nbytes < _SMALL_BYTES else private_copy(a) for a in arrays]
        signatures = {(array.shape, array.dtype) for array in arrays}
        if len(arrays) >= _WORTH_COMPILING * len(signatures) and placement(device) is None:
            with jax.ensure_compile_time_eval():
                return [_identity(a) if a.nbytes < _SMALL_BYTES else put(a, device) for a in copies]
        return list(put(copies, device))  # One call for all takes half the time of one for each.

    def send(self, array: HostArray, device: str) -> Callable[[], Tensor]:
        tensor = put(array, device)  # JAX transfers on a stream of its own, and holds the array.
        return lambda: tensor

    def copy(self, x: jax.Array) -> jax.Array:
        return jnp.copy(x)

    def to_dlpack(self, x: jax.Array) -> jax.Array:
        first = native_device(self.adapter.device(x))
        return x if len(x.devices()) == 1 else jax.device_put(x, first)

    def from_dlpack(self, exported: Any, wait: Callable[[], None]) -> jax.Array:
        return jnp.from_dlpack(exported)

    def wait(self, x: jax.Array) -> None:
        x.block_until_ready()
