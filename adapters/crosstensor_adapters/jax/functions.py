"""JAX's kernels that make, move, reduce and sort tensors."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import jax
import jax.export
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.experimental.sparse import JAXSparse

from crosstensor import DType
from crosstensor.capabilities import Axes, Dimension, FastPath, Kernel, native, serves
from crosstensor.capabilities.dtypes import ALL, BOOL, FLOATS, HALVES
from crosstensor_adapters.jax import guards
from crosstensor_adapters.jax.inventory import has_x64, placement
from crosstensor_adapters.jax.linalg import JaxLinalg
from crosstensor_adapters.jax.sharding import spread_as

_ACCURATE = ALL - HALVES
_PARTS_AT_ONCE = 100
"""XLA compiles a kernel for each part of a split, so equal blocks of parts share one program."""


_ONE_BROADCAST = {"add", "subtract", "multiply", "divide", "maximum", "minimum", "where"}
"""These broadcast only as their caller asks, so JAX's rule on promoting ranks applies to them."""
_NEVER_BROADCASTING = {"negative", "abs"}


def _reduction(function: Callable[..., Array]) -> Callable[..., Array]:
    return lambda x, axes, keepdims: function(x, axes, keepdims=keepdims)


def _keeping_nan(extreme: Kernel) -> Kernel:
    """Correct a maximum or minimum, which may pass over NaN in a large array or between shards."""

    @partial(jax.jit, static_argnums=(1, 2))
    def reduce(x: Array, axes: Axes, keepdims: bool) -> Array:
        result = extreme(x, axes, keepdims=keepdims)
        is_small = type(x.size) is int and x.size < guards.LIBRARY_SIZE
        if (is_small and jax.device_count() == 1) or not jnp.issubdtype(x.dtype, jnp.floating):
            return result
        # Sizes cannot cancel, so their sum is NaN only if one of them is.
        total = jnp.sum(jnp.abs(lax.stop_gradient(x)), axes, keepdims=keepdims)
        return jnp.where(jnp.isnan(total), total, result)

    return reduce


@partial(jax.jit, static_argnums=(1, 2))
def _mean(x: Array, axes: Axes, keepdims: bool) -> Array:
    wide = jnp.promote_types(x.dtype, jnp.float32)
    total = jnp.sum(x, axes, wide, keepdims=keepdims)
    lengths = x.shape if axes is None else [x.shape[axis] for axis in axes]
    count = math.prod(lengths)
    if type(count) is int:
        divisor: Any = np.asarray(count, wide)
    else:  # A length is symbolic.
        divisor = jnp.asarray(count).astype(wide)
    return guards.divide(total, divisor).astype(x.dtype)


def _split(x: Array, sizes: Sequence[Dimension], axis: int) -> Sequence[Array]:
    if len(sizes) <= _PARTS_AT_ONCE:
        return lax.split(x, sizes, axis)
    parts: list[Array] = []
    start = 0
    for first in range(0, len(sizes), _PARTS_AT_ONCE):
        some = sizes[first : first + _PARTS_AT_ONCE]
        parts += lax.split(lax.dynamic_slice_in_dim(x, start, sum(some), axis), some, axis)
        start += sum(some)
    return parts


@jax.jit
def _put_rows(x: Array, ids: Array, rows: Array) -> Array:
    return x.at[ids].set(rows)


@partial(jax.jit, static_argnums=(3, 4))
def _linspace(start: float, step: float, stop: float, num: int, dtype: Any) -> Array:
    places = jnp.arange(num)
    return jnp.where(places == num - 1, stop, places * step + start).astype(dtype)


class JaxFunctions(JaxLinalg):
    smooth_orders = dict.fromkeys(("prod", "cumulative_prod"), 2)

    # An operand that the plan does not read still says on which devices the result lies.
    fused = staticmethod(partial(jax.jit, keep_unused=True))

    conform = staticmethod(spread_as)
    zeros_like = native(jnp.zeros_like)
    full_like = native(lambda x, value: jnp.full_like(x, np.asarray(value, x.dtype)))
    reshape = staticmethod(jnp.reshape)
    concat = native(jnp.concatenate)
    stack = native(jnp.stack)
    split = native(_split)
    tile = native(jnp.tile)
    expand_dims = native(jnp.expand_dims)
    squeeze = native(jnp.squeeze)
    permute_dims = native(jnp.permute_dims)
    broadcast_to = native(jnp.broadcast_to)
    flip = native(jnp.flip)
    roll = native(jnp.roll)
    tril = native(jnp.tril)
    triu = native(jnp.triu)
    take = native(jnp.take)
    take_along_axis = native(jnp.take_along_axis)
    segment_sum = native(jax.ops.segment_sum, _ACCURATE - BOOL)

    prod = native(_reduction(jnp.prod))
    max = native(_keeping_nan(jnp.max))
    min = native(_keeping_nan(jnp.min))
    any = native(_reduction(jnp.any))
    all = native(_reduction(jnp.all))
    mean = native(_mean, FLOATS)
    cumulative_sum = native(jnp.cumsum, _ACCURATE)
    cumulative_prod = native(jnp.cumprod, _ACCURATE)
    argmax = native(jnp.argmax)
    argmin = native(jnp.argmin)
    sort = native(jnp.sort)
    argsort = native(jnp.argsort)
    argsort_descending = native(partial(jnp.argsort, descending=True))

    def fast_path(self, cls: type) -> FastPath | None:
        if issubclass(cls, (JAXSparse, jax.core.Tracer)):
            return None
        return FastPath(
            traits=lambda x: (x.dtype, has_x64()),
            kernels={"swapaxes": jnp.swapaxes},
            basic_indexing=True,
        )

    def in_modes(self, name: str, plan: Kernel, uncast: Kernel | None) -> Kernel:
        if name in _ONE_BROADCAST or name in _NEVER_BROADCASTING:
            return plan

        def run(*operands: Any) -> Any:
            if jax.numpy_rank_promotion.value == "allow":
                return plan(*operands)
            with jax.numpy_rank_promotion("allow"):  # The mode is for the user's own broadcasts.
                return plan(*operands)

        return run

    def differentiated_as(self, kernel: Kernel, formula: Kernel) -> Kernel:
        function = jax.custom_jvp(lambda x: kernel(x))
        function.defjvp(lambda primals, tangents: jax.jvp(formula, primals, tangents))
        return function

    def full(
        self, shape: Sequence[Dimension], value: complex, dtype: DType, device: str | None
    ) -> Array:
        return jnp.full(shape, self.scalar(value, dtype, None), device=placement(device))

    def arange(self, length: Dimension, dtype: DType, device: str | None) -> Array:
        if isinstance(length, jax.core.Tracer):
            raise self.unsupported("a shape that depends on the data, while it compiles")
        return jnp.arange(length, dtype=dtype.dtype, device=placement(device))

    def pad(self, x: Array, widths: Sequence[Sequence[Dimension]], value: Any) -> Array:
        between = 0
        padding = [(before, after, between) for before, after in widths]
        return lax.pad(x, np.asarray(value, x.dtype), padding)

    def diagonal(self, x: Array, offset: int) -> Array:
        return jnp.diagonal(x, offset, -2, -1)

    def set_strided(self, x: Array, slices: Sequence[slice], block: Array) -> Array:
        return x.at[tuple(slices)].set(block)

    @serves(ALL)
    def put_rows(self, x: Array, ids: Array, rows: Array) -> Array:
        return _put_rows(x, ids, rows)

    @serves(_ACCURATE - BOOL)
    def add_rows(self, x: Array, ids: Array, rows: Array) -> Array:
        return x.at[ids].add(rows)

    @serves(FLOATS)
    def linspace(
        self, start: float, stop: float, num: int, dtype: DType, device: str | None
    ) -> Array:
        if device not in (None, self.adapter.inventory.default_device()):
            return super().linspace(start, stop, num, dtype, device)
        return _linspace(start, (stop - start) / (num - 1), stop, num, dtype.dtype)

    def nonzero(self, mask: Array) -> Array:
        if isinstance(mask, jax.core.Tracer):
            raise self.unsupported("a shape that depends on the data, while it compiles")
        return jnp.flatnonzero(mask)

    def searchsorted(self, ordered: Array, values: Array, right: bool) -> Array:
        return jnp.searchsorted(ordered, values, "right" if right else "left")

    def sum(self, x: Array, axes: Axes, keepdims: bool) -> Array:
        return jnp.sum(x, axes, keepdims=keepdims, promote_integers=False)
