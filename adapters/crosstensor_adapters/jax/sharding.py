"""Spreading a new array over the devices of another."""

from typing import Any

import jax
import jax.numpy as jnp
from jax.sharding import NamedSharding, PartitionSpec

_NOT_SPREAD: tuple[Any, ...] = (frozenset(), ())
"""What `_spread_of` gives for an array that is the same on every device."""


def spread_as(new: Any, like: Any) -> Any:
    """Shard an array as another of its shape, or else replicate it on the other's devices."""
    if not (isinstance(new, jax.Array) and isinstance(like, jax.Array)):
        return new
    if isinstance(like, jax.core.Tracer):
        if new.shape != like.shape or _spread_of(like) in (_spread_of(new), _NOT_SPREAD):
            return new
        # Whatever is computed from `like` is spread as it is. This selects `new` everywhere.
        return jnp.where(jnp.ones_like(like, bool), new, jnp.zeros_like(like, new.dtype))
    if isinstance(new, jax.core.Tracer) or not like.committed or new.sharding == like.sharding:
        return new
    sharding = like.sharding
    if isinstance(sharding, NamedSharding) and new.shape != like.shape:
        sharding = NamedSharding(sharding.mesh, PartitionSpec())  # type: ignore[no-untyped-call]
    return jax.device_put(new, sharding)


def with_whole_windows(weight: jax.Array) -> jax.Array:
    """Keep XLA from sharding a convolution's weight along its window.

    If the input is sharded along the same axis, XLA adds up each replica of the partial sums.
    """
    mesh = jax.typeof(weight).sharding.mesh
    if len(mesh.auto_axes) < 2 or mesh.manual_axes or mesh.explicit_axes:
        return weight
    free = PartitionSpec.UNCONSTRAINED
    by_channels = PartitionSpec(free, free)  # type: ignore[no-untyped-call]
    return _constrained(weight, NamedSharding(mesh, by_channels))


# Only a compiled function may leave an axis unconstrained.
_constrained = jax.jit(jax.lax.with_sharding_constraint, static_argnums=1)


def _spread_of(x: jax.Array) -> tuple[Any, ...]:
    """Return what a traced type holds: the axes of a `shard_map`, and an explicit sharding."""
    traced_type = jax.typeof(x)
    manual = getattr(traced_type, "manual_axis_type", None)
    # Older releases keep these axes under another name.
    varying = getattr(traced_type, "vma", ()) if manual is None else manual.varying
    sharding = getattr(traced_type, "sharding", None)
    spec = tuple(getattr(sharding, "spec", ()))
    return frozenset(varying), spec if any(spec) else ()
