"""JAX's elementwise kernels, and its quick ways to look at values."""

from collections.abc import Callable
from typing import Any

import jax
import jax.export
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from crosstensor import DType
from crosstensor.capabilities import Functions, native
from crosstensor.capabilities.dtypes import ALL, COMPLEX, FLOATS, INTS
from crosstensor_adapters.jax import guards

_REAL = ALL - COMPLEX


def _ufunc(function: Callable[..., Array]) -> Callable[..., Array]:
    """Skip the Python that a ufunc's call runs before it reaches compiled code."""

    def call(*operands: Array) -> Array:
        return function(*operands)

    call.__name__ = function.__name__
    return jax.jit(call, inline=True)


@jax.jit
def _log2(x: Array) -> Array:
    """Correct JAX's `log2`, which falls short at some powers of two, such as 8192."""
    rough = jnp.log2(x)
    bits = lax.bitcast_convert_type(lax.stop_gradient(x), f"uint{x.dtype.itemsize * 8}")
    fraction_mask = np.asarray(2 ** jnp.finfo(x.dtype).nmant - 1, bits.dtype)
    is_power_of_two = (bits & fraction_mask) == 0
    shortfall = jnp.where(is_power_of_two & jnp.isfinite(rough), jnp.rint(rough) - rough, 0)
    return rough + lax.stop_gradient(shortfall)


@jax.jit
def _reciprocal(x: Array) -> Array:
    if jnp.iscomplexobj(x):
        return jnp.reciprocal(x)
    return guards.divide(np.ones((), x.dtype), x)


class JaxElementwise(Functions):
    casts_saturate = True
    detach = staticmethod(lax.stop_gradient)
    where = native(jnp.where)
    add = native(_ufunc(jnp.add))
    subtract = native(_ufunc(jnp.subtract))
    multiply = native(_ufunc(jnp.multiply))
    divide = native(guards.divide, _REAL)
    negative = native(_ufunc(jnp.negative))
    square = native(jnp.square)
    abs = native(jnp.abs, _REAL)
    copysign = native(jnp.copysign)
    nextafter = native(jnp.nextafter)
    maximum = native(_ufunc(jnp.maximum))
    minimum = native(_ufunc(jnp.minimum))
    fmod = native(jnp.fmod)
    hypot = native(jnp.hypot)
    logaddexp = native(_ufunc(jnp.logaddexp))
    atan2 = native(jnp.atan2)
    isnan = native(jnp.isnan)
    # For other dtypes these give a constant, which lies on the default device.
    isinf = native(jnp.isinf, FLOATS | COMPLEX)
    isfinite = native(jnp.isfinite, FLOATS | COMPLEX)
    signbit = native(jnp.signbit)
    reciprocal = native(_reciprocal)
    sign = native(jnp.sign, INTS)
    conj = native(jnp.conj)
    real = native(jnp.real)
    imag = native(jnp.imag)
    equal = native(jnp.equal)
    not_equal = native(jnp.not_equal)
    less = native(jnp.less)
    less_equal = native(jnp.less_equal)
    greater = native(jnp.greater)
    greater_equal = native(jnp.greater_equal)
    logical_and = native(_ufunc(jnp.logical_and))
    logical_or = native(_ufunc(jnp.logical_or))
    logical_xor = native(_ufunc(jnp.logical_xor))
    logical_not = native(jnp.logical_not)
    bitwise_and = native(_ufunc(jnp.bitwise_and))
    bitwise_or = native(_ufunc(jnp.bitwise_or))
    bitwise_xor = native(_ufunc(jnp.bitwise_xor))
    bitwise_invert = native(jnp.bitwise_invert)
    bitwise_left_shift = native(jnp.bitwise_left_shift)
    bitwise_right_shift = native(jnp.bitwise_right_shift)
    sqrt = native(jnp.sqrt, _REAL)
    exp = native(jnp.exp, _REAL)
    expm1 = native(jnp.expm1, _REAL)
    log = native(jnp.log, _REAL)
    log1p = native(jnp.log1p, _REAL)
    log2 = native(_log2, _REAL)
    log10 = native(jnp.log10, _REAL)
    sin = native(jnp.sin, _REAL)
    cos = native(jnp.cos, _REAL)
    tan = native(jnp.tan, _REAL)
    sinh = native(jnp.sinh, _REAL)
    cosh = native(jnp.cosh, _REAL)
    tanh = native(jnp.tanh, _REAL)
    asin = native(jnp.asin, _REAL)
    acos = native(jnp.acos, _REAL)
    atan = native(jnp.atan, _REAL)
    asinh = native(jnp.asinh, _REAL)
    acosh = native(jnp.acosh, _REAL)
    atanh = native(jnp.atanh, _REAL)
    clip = native(jnp.clip)
    clip_between = native(jnp.clip)
    pow = native(jnp.pow, FLOATS)
    floor = native(jnp.floor, FLOATS)
    ceil = native(jnp.ceil, FLOATS)
    trunc = native(jnp.trunc, FLOATS)
    round = native(jnp.rint, FLOATS)
    quotient = native(jnp.floor_divide)
    modulo = native(jnp.remainder)
    erf = native(lax.erf)

    def stands_for_number(self, x: Any) -> bool:
        return isinstance(x, jax.core.Tracer) and x.ndim == 0 and x.weak_type

    def scalar(self, value: Any, dtype: DType, beside: Array | None) -> Any:
        if not isinstance(value, (int, float)) and jax.export.is_symbolic_dim(value):
            return jnp.asarray(value).astype(dtype.dtype)
        # A NumPy operand joins the other on its device, and is a literal under jit.
        return np.asarray(value, dtype.dtype)

    def is_readable(self, x: Any) -> bool:
        return isinstance(x, Array) and super().is_readable(x) and x.is_fully_addressable

    def host_values(self, x: Any) -> Any:
        if isinstance(x, np.ndarray):  # `scalar` gives such operands.
            return x
        return np.asarray(x) if self.is_readable(x) else None

    def complex(self, real: Array, imag: Array) -> Array:
        return lax.complex(*jnp.broadcast_arrays(real, imag))
