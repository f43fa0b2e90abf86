"""What is known under jax.jit and jax.export, whose tracers show no graph."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import partial
from importlib import import_module
from typing import Any

import jax
import jax.export

from crosstensor.capabilities import Dimension, Tracing
from crosstensor_adapters.jax.inventory import has_x64

_enable_x64 = (jax if hasattr(jax, "enable_x64") else import_module("jax.experimental")).enable_x64


class JaxTracing(Tracing):
    def broadcast(self, lengths: Sequence[Dimension]) -> Dimension:
        return jax.numpy.broadcast_shapes(*[(length,) for length in lengths])[0]

    def at_least_zero(self, length: Dimension) -> Dimension:
        if self.is_dimension(length):
            return jax.core.max_dim(length, 0)
        return super().at_least_zero(length)

    def is_dimension(self, value: Any) -> bool:
        return bool(jax.export.is_symbolic_dim(value))

    def dimension(self, x: jax.Array, axis: int) -> Dimension:
        return x.shape[axis]

    def is_compiling(self) -> bool:
        # There is no public way to ask. But under jit alone, an op on a constant gives a tracer.
        return isinstance(jax.lax.neg(0), jax.core.Tracer)

    def is_traced(self, x: jax.Array) -> bool:
        return isinstance(x, jax.core.Tracer)

    carries_gradient = is_traced

    def is_recorded(self, x: jax.Array) -> bool:
        # Of all tracers, only those of a gradient end at `stop_gradient`.
        return self.is_traced(x) and not self.is_traced(jax.lax.stop_gradient(x))

    def thread_settings(self) -> Callable[[], AbstractContextManager[Any]]:
        return partial(_enable_x64, has_x64())
