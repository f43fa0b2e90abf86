"""CuPy's kernels."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from operator import attrgetter
from typing import Any

import cupy as cp
import numpy as np
from cupy import ndarray
from cupyx.scipy import special

from crosstensor import DType
from crosstensor.capabilities import Dimension, FastPath, Functions, Kernel, native, serves
from crosstensor.capabilities.dtypes import (
    ALL,
    COMPLEX,
    FLOATS,
    HALVES,
    INTS,
    WIDE_FLOATS,
    WIDE_INTS,
)
from crosstensor_adapters.cupy.inventory import native_device, on_operands_device
from crosstensor_adapters.cupy.writing import CuPyWriting

_MOST = ALL - {"bfloat16"}  # Few kernels take it.
_REAL = _MOST - COMPLEX
_ACCURATE = ALL - HALVES
_LAPACK = WIDE_FLOATS | COMPLEX


def _native(function: Callable[..., Any], dtypes: Collection[str] = ALL) -> Any:
    """As `native`, on the GPU of the operands.

    `in_modes` sees to that within a plan, but moves and sparse tensors call kernels outside any.
    """
    return native(on_operands_device(function), dtypes)


def _reduction(function: Callable[..., ndarray]) -> Callable[..., ndarray]:
    return lambda x, axes, keepdims: function(x, axes, keepdims=keepdims)


class CuPyFunctions(Functions):
    casts_saturate = True

    where = _native(cp.where, _MOST)
    add = _native(cp.add, _MOST)
    subtract = _native(cp.subtract, _MOST)
    multiply = _native(cp.multiply, _MOST)
    negative = _native(cp.negative, _MOST)
    equal = _native(cp.equal, _MOST)
    not_equal = _native(cp.not_equal, _MOST)
    less = _native(cp.less, _MOST)
    less_equal = _native(cp.less_equal, _MOST)
    greater = _native(cp.greater, _MOST)
    greater_equal = _native(cp.greater_equal, _MOST)
    logical_and = _native(cp.logical_and, _MOST)
    logical_or = _native(cp.logical_or, _MOST)
    logical_xor = _native(cp.logical_xor, _MOST)
    logical_not = _native(cp.logical_not, _MOST)
    bitwise_and = _native(cp.bitwise_and, _MOST)
    bitwise_or = _native(cp.bitwise_or, _MOST)
    bitwise_xor = _native(cp.bitwise_xor, _MOST)
    bitwise_invert = _native(cp.invert, _MOST)
    conj = _native(cp.conj, _MOST)
    real = _native(cp.real, _MOST)
    imag = _native(cp.imag, _MOST)
    divide = _native(cp.divide, _REAL)
    square = _native(cp.square, _MOST)
    abs = _native(cp.abs, _REAL)
    copysign = _native(cp.copysign, _MOST)
    nextafter = _native(cp.nextafter, WIDE_FLOATS)
    maximum = _native(cp.maximum, _MOST)
    minimum = _native(cp.minimum, _MOST)
    fmod = _native(cp.fmod, _MOST)
    hypot = _native(cp.hypot, _MOST - {"float64"})  # It rounds the greatest double up to infinity.
    logaddexp = _native(cp.logaddexp, _MOST)
    atan2 = _native(cp.arctan2, _MOST)
    isnan = _native(cp.isnan, _MOST)
    isinf = _native(cp.isinf, _MOST)
    isfinite = _native(cp.isfinite, _MOST)
    signbit = _native(cp.signbit, _MOST)
    sqrt = _native(cp.sqrt, _REAL)
    exp = _native(cp.exp, _REAL)
    log = _native(cp.log, _REAL)
    log2 = _native(cp.log2, _REAL)
    log10 = _native(cp.log10, _REAL)
    sin = _native(cp.sin, _REAL)
    cos = _native(cp.cos, _REAL)
    sinh = _native(cp.sinh, _REAL)
    cosh = _native(cp.cosh, _REAL)
    asin = _native(cp.arcsin, _REAL)
    acos = _native(cp.arccos, _REAL)
    atan = _native(cp.arctan, _REAL)
    asinh = _native(cp.arcsinh, _REAL)
    acosh = _native(cp.arccosh, _REAL)
    atanh = _native(cp.arctanh, _REAL)
    erf = _native(special.erf, WIDE_FLOATS)
    quotient = _native(cp.floor_divide, _MOST)
    shift_left = _native(cp.left_shift, _MOST)
    shift_right = _native(cp.right_shift, _MOST)
    pow = _native(cp.power, FLOATS & _MOST)
    reciprocal = _native(cp.reciprocal, _REAL)
    sign = _native(cp.sign, INTS)
    expm1 = _native(cp.expm1, _REAL)
    log1p = _native(cp.log1p, _REAL)
    tan = _native(cp.tan, _REAL)
    tanh = _native(cp.tanh, _REAL)
    floor = _native(cp.floor, FLOATS & _MOST)
    ceil = _native(cp.ceil, FLOATS & _MOST)
    trunc = _native(cp.trunc, FLOATS & _MOST)
    round = _native(cp.rint, FLOATS & _MOST)

    zeros_like = _native(partial(cp.zeros_like, order="C"), _MOST)
    concat = _native(cp.concatenate, _MOST)
    stack = _native(cp.stack, _MOST)
    tile = _native(cp.tile, _MOST)
    flip = _native(cp.flip, _MOST)
    roll = _native(cp.roll, _MOST)
    tril = _native(cp.tril, _MOST)
    triu = _native(cp.triu, _MOST)
    broadcast_to = _native(cp.broadcast_to, _MOST)
    permute_dims = _native(cp.transpose, _MOST)
    take = _native(cp.take, _MOST)
    nonzero = staticmethod(on_operands_device(cp.flatnonzero))
    reshape = staticmethod(on_operands_device(cp.reshape))
    take_along_axis = _native(cp.take_along_axis, _MOST)

    cumulative_sum = _native(cp.cumsum, _ACCURATE)
    cumulative_prod = _native(cp.cumprod, _ACCURATE)
    argmax = _native(cp.argmax, _REAL)
    argmin = _native(cp.argmin, _REAL)
    mean = _native(_reduction(cp.mean), WIDE_FLOATS)
    sum = _native(_reduction(cp.sum), _ACCURATE)
    prod = _native(_reduction(cp.prod), _ACCURATE)
    max = _native(_reduction(cp.max), _MOST)
    min = _native(_reduction(cp.min), _MOST)
    any = _native(_reduction(cp.any), _MOST)
    all = _native(_reduction(cp.all), _MOST)
    sort = _native(cp.sort, _MOST)

    matmul = _native(cp.matmul, _LAPACK)
    cholesky = _native(cp.linalg.cholesky, _LAPACK)
    solve = _native(cp.linalg.solve, _LAPACK)
    inv = _native(cp.linalg.inv, _LAPACK)
    det = _native(cp.linalg.det, _LAPACK)
    slogdet = _native(cp.linalg.slogdet, _LAPACK)
    svd = _native(cp.linalg.svd, _LAPACK)
    eigh = _native(cp.linalg.eigh, _LAPACK)
    eigvalsh = _native(cp.linalg.eigvalsh, _LAPACK)
    fftn = _native(cp.fft.fftn)
    ifftn = _native(cp.fft.ifftn)
    rfftn = _native(cp.fft.rfftn)
    irfftn = _native(cp.fft.irfftn)

    def in_modes(
        self, name: str, plan: Callable[..., Any], uncast: Callable[..., Any] | None
    ) -> Callable[..., Any]:
        return on_operands_device(plan)

    def fast_path(self, cls: type) -> FastPath | None:
        if cls is not ndarray:
            return None
        return FastPath(
            traits=("dtype",),
            size=attrgetter("size"),
            kernels={"swapaxes": cp.ndarray.swapaxes},
            with_number=self._with_number,
            basic_indexing=True,
            writing=CuPyWriting(),
        )

    def _with_number(self, name: str, dtype: DType, place: int) -> Kernel | None:
        """CuPy passes a NumPy scalar to a kernel as an argument, and launches nothing for it."""
        if name == "where" or dtype.name not in _MOST or not self.is_native(name, dtype):
            return None
        kernel = self.kernel_for(name, dtype)
        scalar = dtype.dtype.type
        if place == 0:
            return lambda number, x: kernel(scalar(number), x)
        return lambda x, number: kernel(x, scalar(number))

    @serves(WIDE_FLOATS)
    def clip_between(self, x: ndarray, low: float, high: float) -> ndarray:
        return x.clip(x.dtype.type(low), x.dtype.type(high))

    def full(self, shape: Sequence[int], value: Any, dtype: DType, device: str | None) -> ndarray:
        with native_device(device):
            return cp.full(shape, dtype.dtype.type(value), dtype.dtype)

    def arange(self, length: int, dtype: DType, device: str | None) -> ndarray:
        with native_device(device):
            return cp.arange(length, dtype=dtype.dtype)

    def complex(self, real: ndarray, imag: ndarray) -> ndarray:
        shape = np.broadcast_shapes(real.shape, imag.shape)
        with real.device:
            joined = cp.empty(shape, np.promote_types(real.dtype, np.complex64))
            joined.real = real
            joined.imag = imag
        return joined

    def reshape_in_place(self, x: ndarray, shape: Sequence[int]) -> ndarray | None:
        with x.device:
            result = x.reshape(shape)
        return result if not x.size or result.data.ptr == x.data.ptr else None

    @serves(WIDE_FLOATS | WIDE_INTS)
    def segment_sum(self, x: ndarray, ids: ndarray, count: Dimension) -> ndarray:
        with x.device:
            sums = cp.zeros((int(count), *x.shape[1:]), x.dtype)
            cp.add.at(sums, ids, x)
        return sums

    def set_strided(self, x: ndarray, slices: Sequence[slice], block: ndarray) -> ndarray:
        with x.device:
            x = x.copy()
            x[tuple(slices)] = block
        return x

    @serves(_MOST)
    def argsort(self, x: ndarray, axis: int) -> ndarray:
        return cp.argsort(x, axis, kind="stable")

    @serves(_MOST)
    def search(self, ordered: ndarray, values: ndarray, right: bool) -> ndarray:
        return cp.searchsorted(ordered, values, "right" if right else "left")

    @serves(_LAPACK)
    def qr(self, x: ndarray, complete: bool) -> Sequence[ndarray]:
        return cp.linalg.qr(x, "complete" if complete else "reduced")

    @serves(_LAPACK)
    def eig(self, x: ndarray) -> Sequence[ndarray]:
        if x.ndim == 2:
            return cp.linalg.eig(x)
        return [cp.stack(factors) for factors in zip(*map(self.eig, x), strict=True)]
