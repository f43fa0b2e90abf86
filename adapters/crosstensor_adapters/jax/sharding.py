"""Where the shards of an array lie: those of a new one, and those that a convolution reads."""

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


def may_count_replicas(*operands: jax.Array) -> bool:
    """Tell whether XLA may add up each replica of the partial sums of a sharded convolution.

    Older releases do so where both operands are sharded along an axis that is summed: a spatial
    one, or the batch in the gradient of a grouped weight. A mesh of one axis has no replicas.
    """
    if jax.__version_info__ >= (0, 12, 2):
        return False
    meshes = [jax.typeof(x).sharding.mesh for x in operands]
    return any(mesh.auto_axes and len(mesh.axis_names) > 1 for mesh in meshes)


def with_whole_windows(operand: jax.Array) -> jax.Array:
    """Gather the spatial axes of a convolution's operand, where XLA may count replicas."""
    if not may_count_replicas(operand):
        return operand
    mesh = jax.typeof(operand).sharding.mesh
    free = PartitionSpec.UNCONSTRAINED
    by_channels = PartitionSpec(free, free)  # type: ignore[no-untyped-call]
    return _constrained(operand, NamedSharding(mesh, by_channels))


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
