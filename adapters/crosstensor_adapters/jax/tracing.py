"""What is known under jax.jit and jax.export, whose tracers show no graph."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

import jax

from crosstensor._typing import Dimension
from crosstensor.capabilities import Tracing
from crosstensor_adapters.jax.inventory import has_x64


class JaxTracing(Tracing):
    def is_dimension(self, value: Any) -> bool:
        return bool(jax.export.is_symbolic_dim(value))

    def dimension(self, x: jax.Array, axis: int) -> Dimension:
        return x.shape[axis]

    def is_traced(self, x: jax.Array) -> bool:
        return isinstance(x, jax.core.Tracer)

    def thread_settings(self) -> Callable[[], AbstractContextManager[Any]]:
        return partial(jax.enable_x64, has_x64())
