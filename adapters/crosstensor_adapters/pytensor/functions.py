"""PyTensor's kernels."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pytensor.gradient import DisconnectedType, ZeroGrad, disconnected_grad, zero_grad
from pytensor.raise_op import CheckAndRaise
from pytensor.tensor import TensorVariable, fft
from pytensor.tensor.blockwise import Blockwise
from pytensor.tensor.linalg.decomposition.eigen import Eigh

from crosstensor import DType
from crosstensor.capabilities import Axes, Dimension, native, serves
from crosstensor.capabilities.dtypes import ALL, BOOL, COMPLEX, HALVES, WIDE_FLOATS, WIDE_UINTS
from crosstensor_adapters.pytensor.control import if_taken
from crosstensor_adapters.pytensor.evaluation import is_constant
from crosstensor_adapters.pytensor.scientific import PyTensorScientific

# PyTensor stores float16, and its compilers have no kernel for it.
_MOST = ALL - HALVES
_NUMBERS = _MOST - BOOL
_REAL = _NUMBERS - COMPLEX
_NARROW_INTS = frozenset({"int8", "int16", "int32", "uint8", "uint16", "uint32"})
_LAPACK = WIDE_FLOATS | COMPLEX


def _reduction(function: Callable[..., TensorVariable]) -> Callable[..., TensorVariable]:
    return lambda x, axes, keepdims: function(x, axes, keepdims=keepdims)


_check_range = CheckAndRaise(IndexError, "an index is out of range")


def _in_range(indices: TensorVariable, length: Dimension) -> TensorVariable:
    """Have a graph check its indices. Compiled, it would write or read past the end of memory."""
    if is_constant([indices]):  # The core has checked these.
        return indices
    indices = if_taken(indices)
    return _check_range(indices, pt.all((indices >= 0) & (indices < length)))


def _max(x: TensorVariable, axes: Axes, keepdims: bool) -> TensorVariable:
    greatest = pt.max(x, axes, keepdims)
    if x.dtype not in WIDE_FLOATS:
        return greatest
    # Compiled, the kernel passes over NaN.
    return pt.switch(pt.any(pt.isnan(x), axes, keepdims), np.asarray(np.nan, x.dtype), greatest)


def _power(x1: TensorVariable, x2: TensorVariable) -> TensorVariable:
    """For one exponent of 0.5, NumPy takes a root, which differs from the power at -0 and -inf."""
    is_never_half = isinstance(x2, pt.TensorConstant) and not np.any(x2.data == 0.5)
    if is_never_half:
        return pt.pow(x1, x2)
    unsigned = pt.switch(pt.eq(x1, -np.inf), -x1, x1 + np.zeros((), x1.dtype))
    return pt.pow(pt.switch(pt.eq(x2, 0.5), unsigned, x1), x2)


def _in_reverse_order(x: TensorVariable) -> TensorVariable:
    """Map the values to others that sort the opposite way. To do so twice gives them back."""
    return -x if x.dtype in WIDE_FLOATS else ~x


class _Eigh(Eigh):  # type: ignore[misc]
    """The op's own gradient divides by the zeros on a diagonal, so that its derivative is NaN."""

    def pullback(self, inputs: Any, outputs: Any, cotangents: Any) -> list[TensorVariable]:
        values, vectors = outputs
        by_values, by_vectors = cotangents
        inner = pt.zeros_like(vectors)
        if not isinstance(by_values.type, DisconnectedType):
            inner += pt.diag(by_values)
        if not isinstance(by_vectors.type, DisconnectedType):
            eye = pt.eye(values.shape[0], dtype=values.dtype)
            gaps = values - values[:, None] + eye  # Its diagonal has ones, which the mask drops.
            inner += (vectors.T @ by_vectors) * (1 - eye) / gaps
        whole = vectors @ inner @ vectors.T
        return [pt.tril(whole) + pt.triu(whole, 1).T]  # The kernel reads the lower triangle.


class PyTensorFunctions(PyTensorScientific):
    casts_saturate = True
    smooth_orders = {}
    adds_in_sequence = {*PyTensorScientific.adds_in_sequence, "cumulative_sum"}

    detach = staticmethod(zero_grad)
    where = native(pt.switch)
    add = native(pt.add, _NUMBERS)
    subtract = native(pt.sub, _NUMBERS)
    multiply = native(pt.mul, _NUMBERS)
    square = native(pt.sqr, _NUMBERS)
    negative = native(pt.neg, _NUMBERS - WIDE_UINTS - {"uint8"})
    abs = native(pt.abs, _NUMBERS)
    equal = native(pt.eq, _NUMBERS)
    not_equal = native(pt.neq, _NUMBERS)
    less = native(pt.lt, _NUMBERS)
    less_equal = native(pt.le, _NUMBERS)
    greater = native(pt.gt, _NUMBERS)
    greater_equal = native(pt.ge, _NUMBERS)
    maximum = native(pt.maximum, _NUMBERS)
    minimum = native(pt.minimum, _NUMBERS)
    divide = native(pt.true_div, WIDE_FLOATS)
    pow = native(_power, WIDE_FLOATS)
    floor = native(pt.floor, WIDE_FLOATS)
    ceil = native(pt.ceil, WIDE_FLOATS)
    round = native(pt.round_half_to_even, WIDE_FLOATS)
    atan2 = native(pt.arctan2, WIDE_FLOATS)
    erf = native(pt.erf, WIDE_FLOATS)
    isnan = native(pt.isnan, WIDE_FLOATS)
    isinf = native(pt.isinf, WIDE_FLOATS)
    sqrt = native(pt.sqrt, WIDE_FLOATS)
    exp = native(pt.exp, WIDE_FLOATS)
    expm1 = native(pt.expm1, WIDE_FLOATS)
    log = native(pt.log, WIDE_FLOATS)
    log1p = native(pt.log1p, WIDE_FLOATS)
    log2 = native(pt.log2, WIDE_FLOATS)
    log10 = native(pt.log10, WIDE_FLOATS)
    sin = native(pt.sin, WIDE_FLOATS)
    cos = native(pt.cos, WIDE_FLOATS)
    tan = native(pt.tan, WIDE_FLOATS)
    sinh = native(pt.sinh, WIDE_FLOATS)
    cosh = native(pt.cosh, WIDE_FLOATS)
    tanh = native(pt.tanh, WIDE_FLOATS)
    asin = native(pt.arcsin, WIDE_FLOATS)
    acos = native(pt.arccos, WIDE_FLOATS)
    atan = native(pt.arctan, WIDE_FLOATS)
    asinh = native(pt.arcsinh, WIDE_FLOATS)
    acosh = native(pt.arccosh, WIDE_FLOATS)
    atanh = native(pt.arctanh, WIDE_FLOATS)
    quotient = native(pt.int_div)
    modulo = native(pt.mod)
    conj = native(pt.conj)
    real = native(pt.real)
    imag = native(pt.imag)
    complex = native(pt.complex)
    logical_and = native(pt.and_)
    logical_or = native(pt.or_)
    logical_xor = native(pt.xor)
    logical_not = native(pt.invert)
    bitwise_and = native(pt.and_)
    bitwise_or = native(pt.or_)
    bitwise_xor = native(pt.xor)
    bitwise_invert = native(pt.invert)

    reshape = staticmethod(pt.reshape)
    concat = native(pt.concatenate)
    stack = native(pt.stack)
    tile = native(pt.tile)
    expand_dims = native(pt.expand_dims)
    squeeze = native(pt.squeeze)
    permute_dims = native(pt.transpose)
    broadcast_to = native(pt.broadcast_to)
    flip = native(pt.flip)

    max = native(_max, _REAL)
    any = native(_reduction(pt.any))
    all = native(_reduction(pt.all))
    # Whatever type they declare, these two give 64 bits for any integer.
    cumulative_sum = native(pt.cumsum, _NUMBERS - _NARROW_INTS)
    cumulative_prod = native(pt.cumprod, _NUMBERS - _NARROW_INTS)
    argmax = native(pt.argmax, _REAL)
    nonzero = staticmethod(pt.flatnonzero)

    # Compiled by Numba, the kernel takes integers through floats.
    matmul = native(pt.matmul, _LAPACK)
    cholesky = native(pt.linalg.cholesky, _LAPACK)
    inv = native(pt.linalg.inv, _LAPACK)
    slogdet = native(pt.linalg.slogdet, WIDE_FLOATS)
    eigh = native(Blockwise(_Eigh(lower=True), signature="(m,m)->(m),(m,m)"), WIDE_FLOATS)
    eig = native(pt.linalg.eig, _LAPACK)

    def full(
        self, shape: Sequence[Dimension], value: Any, dtype: DType, device: str | None
    ) -> TensorVariable:
        scalar = pt.constant(np.asarray(value, dtype.dtype))
        if shape and dtype.kind == "float" and repr(value) == "-0.0":  # It would fill in +0.
            return -self.zeros(shape, dtype, device)
        return pt.alloc(scalar, *shape) if shape else scalar

    def cast(self, x: TensorVariable, dtype: DType) -> TensorVariable:
        is_wider_int = x.dtype.startswith("int") and np.dtype(x.dtype).itemsize * 8 > dtype.bits
        if is_wider_int and dtype.name in _NARROW_INTS:
            # Run in Python, the op raises for a value that compiled code wraps around.
            least = np.asarray(np.iinfo(dtype.name).min, x.dtype)
            low_bits = np.asarray(2**dtype.bits - 1, x.dtype)
            x = (((x & low_bits) - least) & low_bits) + least
        return super().cast(x, dtype)

    def take(self, x: TensorVariable, indices: TensorVariable, axis: int) -> TensorVariable:
        return pt.take(x, _in_range(indices, x.shape[axis]), axis)

    def arange(self, length: Dimension, dtype: DType, device: str | None) -> TensorVariable:
        return pt.arange(length, dtype=dtype.name)

    @serves(WIDE_FLOATS)
    def fmod(self, x1: TensorVariable, x2: TensorVariable) -> TensorVariable:
        return self.copysign(pt.mod(pt.abs(x1), pt.abs(x2)), x1)

    def split(
        self, x: TensorVariable, sizes: Sequence[Dimension], axis: int
    ) -> list[TensorVariable]:
        if all(type(size) is int for size in sizes):
            return list(super().split(x, sizes, axis))  # Slices keep their static shapes.
        parts = pt.split(x, pt.stack(sizes), n_splits=len(sizes), axis=axis)
        return parts if isinstance(parts, list) else [parts]

    @serves(_NUMBERS)
    def sum(self, x: TensorVariable, axes: Axes, keepdims: bool) -> TensorVariable:
        return pt.sum(x, axes, x.dtype, keepdims)

    @serves(_NUMBERS)
    def prod(self, x: TensorVariable, axes: Axes, keepdims: bool) -> TensorVariable:
        return pt.prod(x, axes, x.dtype, keepdims)

    @serves(_NUMBERS)
    def segment_sum(
        self, x: TensorVariable, ids: TensorVariable, count: Dimension
    ) -> TensorVariable:
        sums = pt.zeros((count, *self.dims(x)[1:]), x.dtype)
        return pt.inc_subtensor(sums[_in_range(ids, count)], x)

    def set_strided(
        self, x: TensorVariable, slices: Sequence[slice], block: TensorVariable
    ) -> TensorVariable:
        return pt.set_subtensor(x[tuple(slices)], block)

    @serves(_REAL)
    def argsort(self, x: TensorVariable, axis: int) -> TensorVariable:
        return pt.argsort(x, axis, "mergesort")  # Numba takes "stable" for its unstable default.

    @serves(_REAL)
    def searchsorted(
        self, ordered: TensorVariable, values: TensorVariable, right: bool
    ) -> TensorVariable:
        return pt.searchsorted(ordered, values, "right" if right else "left")

    @serves(_LAPACK)
    def det(self, x: TensorVariable) -> TensorVariable:
        # Even a gradient that is then dropped would invert the matrix, and fail on a singular one.
        is_detached = x.owner is not None and isinstance(x.owner.op, ZeroGrad)
        return pt.linalg.det(disconnected_grad(x) if is_detached else x)

    @serves(_LAPACK)
    def solve(self, x1: TensorVariable, x2: TensorVariable) -> TensorVariable:
        return pt.linalg.solve(x1, x2, b_ndim=2)

    @serves(_LAPACK)
    def qr(self, x: TensorVariable, complete: bool) -> Sequence[TensorVariable]:
        return pt.linalg.qr(x, "full" if complete else "economic")

    def real_dft(self, x: TensorVariable) -> TensorVariable:
        # The kernel transforms rows, and gives the two parts along a new last axis.
        *batch, length = self.dims(x)
        parts = fft.rfft(pt.reshape(x, (math.prod(batch), length)))
        return pt.reshape(pt.complex(parts[..., 0], parts[..., 1]), (*batch, length // 2 + 1))

    @serves(_REAL)
    def min(self, x: TensorVariable, axes: Axes, keepdims: bool) -> TensorVariable:
        # PyTensor's own `min` and `argmin` negate the tensor, which overflows on the least integer.
        return _in_reverse_order(_max(_in_reverse_order(x), axes, keepdims))

    @serves(_REAL)
    def argmin(self, x: TensorVariable, axis: int) -> TensorVariable:
        return pt.argmax(_in_reverse_order(x), axis)

    @serves(_LAPACK)
    def svd(self, x: TensorVariable, full: bool) -> Sequence[TensorVariable]:
        # The factors come with no static shape.
        *batch, rows, columns = x.type.shape
        count = None if None in (rows, columns) else min(rows, columns)
        u, values, vh = pt.linalg.svd(x, full)
        return [
            pt.specify_shape(u, (*batch, rows, rows if full else count)),
            pt.specify_shape(values, (*batch, count)),
            pt.specify_shape(vh, (*batch, columns if full else count, columns)),
        ]
