"""JAX's kernels."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.experimental.sparse import JAXSparse

from crosstensor import DType
from crosstensor._dtypes import BY_NUMPY_DTYPE, bfloat16
from crosstensor._typing import Dimension
from crosstensor.capabilities import FastPath, Functions
from crosstensor_adapters.jax.inventory import placement

_NEUTRAL = {**BY_NUMPY_DTYPE, bfloat16.dtype: bfloat16}


class JaxFunctions(Functions):
    casts_saturate = True
    gaps = {"segment_sum": ("bool", "float16", "bfloat16")}

    add = staticmethod(jnp.add)
    subtract = staticmethod(jnp.subtract)
    multiply = staticmethod(jnp.multiply)
    exp = staticmethod(jnp.exp)
    sum_all = staticmethod(jnp.sum)
    reshape = staticmethod(jnp.reshape)
    concat = staticmethod(jnp.concatenate)
    stack = staticmethod(jnp.stack)
    split = staticmethod(jax.lax.split)
    tile = staticmethod(jnp.tile)
    segment_sum = staticmethod(jax.ops.segment_sum)

    def fast_path(self, cls: type) -> FastPath | None:
        return (
            None if issubclass(cls, JAXSparse) else FastPath(self, _NEUTRAL, swapaxes=jnp.swapaxes)
        )

    def stands_for_number(self, x: Any) -> bool:
        return isinstance(x, jax.core.Tracer) and x.ndim == 0 and x.weak_type

    def full(
        self, shape: Sequence[Dimension], value: complex, dtype: DType, device: str | None
    ) -> Array:
        return jnp.full(shape, self.scalar(value, dtype, None), device=placement(device))

    def scalar(self, value: Any, dtype: DType, beside: Array | None) -> Any:
        # A NumPy operand joins the other on its device, and is a literal under jit.
        is_traced = jax.export.is_symbolic_dim(value)
        return (
            jnp.asarray(value).astype(dtype.dtype) if is_traced else np.asarray(value, dtype.dtype)
        )

    def take(self, x: Array, indices: Array, axis: int) -> Array:
        return jnp.take(x, indices, axis)

    def sum(self, x: Array, axes: tuple[int, ...] | None, keepdims: bool) -> Array:
        return jnp.sum(x, axes, keepdims=keepdims, promote_integers=False)
