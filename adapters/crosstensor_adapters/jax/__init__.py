"""The JAX backend."""

from crosstensor import Adapter
from crosstensor_adapters.jax.protocol import JaxAdapter

adapter: Adapter = JaxAdapter()
