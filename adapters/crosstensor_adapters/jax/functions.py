"""JAX's kernels."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from inspect import signature
from typing import Any

import jax
import jax.export
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.experimental.sparse import JAXSparse

from crosstensor import DType
from crosstensor.capabilities import (
    Axes,
    Dimension,
    FastPath,
    Functions,
    Kernel,
    native,
    serves,
    without_gradient,
)
from crosstensor.capabilities.dtypes import (
    ALL,
    BOOL,
    COMPLEX,
    FLOATS,
    HALVES,
    INTS,
    WIDE_FLOATS,
)
from crosstensor_adapters.jax import guards
from crosstensor_adapters.jax.inventory import has_x64, placement
from crosstensor_adapters.jax.scientific import JaxScientific
from crosstensor_adapters.jax.sharding import spread_as

_REAL = ALL - COMPLEX
_ACCURATE = ALL - HALVES
_LAPACK = WIDE_FLOATS | COMPLEX


_ONE_BROADCAST = {"add", "subtract", "multiply", "divide", "maximum", "minimum", "where"}
"""These broadcast only as their caller asks, so JAX's rule on promoting ranks applies to them."""
_NEVER_BROADCASTING = {"negative", "abs"}

# Only newer releases differentiate eigenvectors, and only if they are asked to.
_DERIVES_EIGENVECTORS = "enable_eigvec_derivs" in signature(lax.linalg.eig).parameters
_EIG_OPTIONS: dict[str, Any] = {"enable_eigvec_derivs": True} if _DERIVES_EIGENVECTORS else {}


def _eigvals(functions: Functions, x: Array) -> Array:
    if _DERIVES_EIGENVECTORS:
        return functions.eig(x)[0]
    return jnp.linalg.eigvals(x)


def _ufunc(function: Callable[..., Array]) -> Callable[..., Array]:
    """Skip the Python that a ufunc's call runs before it reaches compiled code."""

    def call(*operands: Array) -> Array:
        return function(*operands)

    call.__name__ = function.__name__
    return jax.jit(call, inline=True)


def _reduction(function: Callable[..., Array]) -> Callable[..., Array]:
    return lambda x, axes, keepdims: function(x, axes, keepdims=keepdims)


def _keeping_nan(extreme: Kernel) -> Kernel:
    """Correct a maximum or minimum, which for a large array may pass over NaN."""

    @partial(jax.jit, static_argnums=(1, 2))
    def reduce(x: Array, axes: Axes, keepdims: bool) -> Array:
        result = extreme(x, axes, keepdims=keepdims)
        is_small = type(x.size) is int and x.size < guards.LIBRARY_SIZE
        if is_small or not jnp.issubdtype(x.dtype, jnp.floating):
            return result
        # Sizes cannot cancel, so their sum is NaN only if one of them is.
        total = jnp.sum(jnp.abs(lax.stop_gradient(x)), axes, keepdims=keepdims)
        return jnp.where(jnp.isnan(total), total, result)

    return reduce


@jax.jit
def _log2(x: Array) -> Array:
    """Correct JAX's `log2`, which falls short at some powers of two, such as 8192."""
    rough = jnp.log2(x)
    bits = lax.bitcast_convert_type(lax.stop_gradient(x), f"uint{x.dtype.itemsize * 8}")
    fraction_mask = np.asarray(2 ** jnp.finfo(x.dtype).nmant - 1, bits.dtype)
    is_power_of_two = (bits & fraction_mask) == 0
    shortfall = jnp.where(is_power_of_two & jnp.isfinite(rough), jnp.rint(rough) - rough, 0)
    return rough + lax.stop_gradient(shortfall)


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


@jax.jit
def _put_rows(x: Array, ids: Array, rows: Array) -> Array:
    return x.at[ids].set(rows)


@partial(jax.jit, static_argnums=(3, 4))
def _linspace(start: float, step: float, stop: float, num: int, dtype: Any) -> Array:
    places = jnp.arange(num)
    return jnp.where(places == num - 1, stop, places * step + start).astype(dtype)


class JaxFunctions(JaxScientific):
    casts_saturate = True
    blocks_matrices = True
    smooth_orders = dict.fromkeys(("prod", "cumulative_prod"), 2)

    fused = staticmethod(jax.jit)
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
    isinf = native(jnp.isinf)
    isfinite = native(jnp.isfinite)
    signbit = native(jnp.signbit)
    reciprocal = native(jnp.reciprocal)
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

    conform = staticmethod(spread_as)
    zeros_like = native(jnp.zeros_like)
    full_like = native(lambda x, value: jnp.full_like(x, np.asarray(value, x.dtype)))
    reshape = staticmethod(jnp.reshape)
    concat = native(jnp.concatenate)
    stack = native(jnp.stack)
    split = native(lax.split)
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
    matmul = native(jnp.matmul)
    cholesky = native(jnp.linalg.cholesky, _LAPACK)
    solve = native(jnp.linalg.solve, _LAPACK)
    inv = native(jnp.linalg.inv, _LAPACK)
    det = native(jnp.linalg.det, _LAPACK)
    slogdet = native(jnp.linalg.slogdet, _LAPACK)
    svd = native(jnp.linalg.svd, _LAPACK)
    svdvals = native(jnp.linalg.svdvals, _LAPACK)
    eigh = native(jnp.linalg.eigh, _LAPACK)
    eigvalsh = native(jnp.linalg.eigvalsh, _LAPACK)
    # The second derivative needs that of the vectors, which this kernel does not allow.
    eigvals = without_gradient(jnp.linalg.eigvals, _eigvals, _LAPACK)
    fftn = native(jnp.fft.fftn)
    ifftn = native(jnp.fft.ifftn)
    rfftn = native(jnp.fft.rfftn)
    irfftn = native(jnp.fft.irfftn)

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

    def stands_for_number(self, x: Any) -> bool:
        return isinstance(x, jax.core.Tracer) and x.ndim == 0 and x.weak_type

    def full(
        self, shape: Sequence[Dimension], value: complex, dtype: DType, device: str | None
    ) -> Array:
        return jnp.full(shape, self.scalar(value, dtype, None), device=placement(device))

    def arange(self, length: Dimension, dtype: DType, device: str | None) -> Array:
        if isinstance(length, jax.core.Tracer):
            raise self.unsupported("a shape that depends on the data, while it compiles")
        return jnp.arange(length, dtype=dtype.dtype, device=placement(device))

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

    @serves(FLOATS | COMPLEX)
    def einsum(self, equation: str, operands: Sequence[Array]) -> Array:
        return jnp.einsum(equation, *operands)

    @serves(_LAPACK)
    def qr(self, x: Array, complete: bool) -> Sequence[Array]:
        return jnp.linalg.qr(x, "complete" if complete else "reduced")

    @serves(_LAPACK)
    def eig(self, x: Array) -> Sequence[Array]:
        return lax.linalg.eig(x, compute_left_eigenvectors=False, **_EIG_OPTIONS)
