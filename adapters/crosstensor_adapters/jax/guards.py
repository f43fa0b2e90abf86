"""Operations that XLA does not merge with their neighbours.

Each is a primitive, so that it takes its final form only after every transform has had its turn,
and when the device is known. On the CPU that form is a barrier, which XLA removes before it fuses
loops. Elsewhere a barrier would end a loop, so it is a selection that always chooses the tensor.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from crosstensor_adapters.jax.inventory import with_x64

LIBRARY_SIZE = 4096
"""From so many elements on, XLA may hand a reduction to a library whose maximum passes over NaN."""

_barrier: Callable[[Any], Any] = lax.optimization_barrier


def _selected(x: Array) -> Array:
    return lax.select(_barrier(np.True_), x, lax.full_like(x, 0))


def _selected_by_value(x: Array) -> Array:
    """The code generator sees through a barrier, and through a condition that is constant."""
    return lax.select(lax.eq(x, x), x, lax.full_like(x, np.nan))


def _divided(hide: Callable[[Array], Array], x1: Array, x2: Array) -> Array:
    dividend, divisor = jnp.broadcast_arrays(x1, x2)
    return lax.div(hide(dividend), hide(divisor))


def _primitive(name: str, on_cpu: Callable[..., Array], elsewhere: Callable[..., Array]) -> Any:
    primitive: Any = Primitive(name)
    compiled = jax.jit(primitive.bind)

    def run_eagerly(*operands: Array) -> Array:
        with jax.disable_jit(False):  # Only a compiler can run a primitive.
            return compiled(*operands)

    primitive.def_impl(run_eagerly)
    mlir.register_lowering(primitive, mlir.lower_fun(on_cpu, multiple_results=False), "cpu")
    mlir.register_lowering(primitive, mlir.lower_fun(elsewhere, multiple_results=False))
    return primitive


def _identity(
    name: str, on_cpu: Callable[[Array], Array], elsewhere: Callable[[Array], Array]
) -> Callable[[Array], Array]:
    """Define a primitive that returns its operand, and that its derivatives pass through too."""
    primitive = _primitive(name, on_cpu, elsewhere)
    primitive.def_abstract_eval(lambda x: x)
    ad.deflinear2(primitive, lambda cotangent, x: [primitive.bind(cotangent)])  # type: ignore[no-untyped-call]
    batching.defvectorized(primitive)  # type: ignore[no-untyped-call]
    return primitive.bind


kept_apart = _identity("crosstensor_kept_apart", _barrier, _selected)
"""Return a tensor in a form that is no constant, and is not regrouped with what takes it."""

rounded = _identity("crosstensor_rounded", _selected_by_value, _selected_by_value)
"""Return a product in a form that is rounded before a sum takes it."""


quotient_p = _primitive(
    "crosstensor_quotient", partial(_divided, _barrier), partial(_divided, _selected)
)
"""As `lax.div_p`, but never a product with the reciprocal of a constant or broadcast divisor."""
quotient_p.def_abstract_eval(lambda x1, x2: jax.make_jaxpr(lax.div)(x1, x2).out_avals[0])
ad.defjvp2(  # type: ignore[no-untyped-call]
    quotient_p,
    lambda tangent, quotient, x1, x2: lax.div(tangent, x2),
    lambda tangent, quotient, x1, x2: lax.mul(tangent, lax.neg(lax.div(quotient, x2))),
)
ad.primitive_transposes[quotient_p] = ad.primitive_transposes[lax.div_p]
batching.defbroadcasting(quotient_p)  # type: ignore[no-untyped-call]


def _divided_in_doubles(x1: Array, x2: Array) -> Array:
    if not jnp.issubdtype(x1.dtype, jnp.floating) or x1.dtype == np.float64:
        return _divided(_selected, x1, x2)
    # Without a factor that it cannot see, the code generator would take the casts out again.
    dividend = lax.mul(x1.astype(np.float64), _barrier(np.float64(1)))
    return lax.div(dividend, x2.astype(np.float64)).astype(x1.dtype)


def _lower_quotient_for_cuda(*arguments: Any) -> Any:
    """XLA's division of float32 on a GPU may be two units out, so that `x / x` need not be 1."""
    with with_x64():
        return mlir.lower_fun(_divided_in_doubles, multiple_results=False)(*arguments)


mlir.register_lowering(quotient_p, _lower_quotient_for_cuda, "cuda")


@jax.jit
def divide(x1: Array, x2: Array) -> Array:
    """Divide tensors of one dtype. With JAX's own, `[41, 82] / 41` begins with less than 1."""
    rank = max(x1.ndim, x2.ndim)
    return quotient_p.bind(lax.broadcast_to_rank(x1, rank), lax.broadcast_to_rank(x2, rank))
