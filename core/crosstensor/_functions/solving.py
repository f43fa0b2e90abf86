"""Inverses, determinants and powers of matrices."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, Generic, NamedTuple

from crosstensor._base import dtypes
from crosstensor._base.dtypes import INEXACT, STANDARD, real_part
from crosstensor._base.errors import ShapeError
from crosstensor._base.pickling import in_types
from crosstensor._base.shape import as_int, differ
from crosstensor._base.typing import Tensor, TensorT
from crosstensor._calls.call import Call, Plan
from crosstensor._calls.dimensions import static_part
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.numbers import number_kind
from crosstensor._calls.operands import TENSOR, VALUE, Operand
from crosstensor._calls.results import as_tensor
from crosstensor._calls.signatures import SHAPES
from crosstensor._functions.data_types import astype
from crosstensor._functions.decompositions import real_caster, svd, svdvals
from crosstensor._functions.elementwise.arithmetic import multiply, reciprocal
from crosstensor._functions.elementwise.logic import greater
from crosstensor._functions.matrices import check_finite, checked, matrices
from crosstensor._functions.products import matmul
from crosstensor._functions.searching import count_nonzero, where
from crosstensor._functions.shaping import broadcast_to, broadcasting, common_dims, expand_dims
from crosstensor._kernels import terms as t
from crosstensor._kernels.formulas import spectral
from crosstensor._kernels.terms import Term
from crosstensor._runtime.adapter import Adapter

_NOISE = 1e-5
_SINGULAR = "this matrix is singular; use xt.linalg.pinv"


@in_types
class LogDeterminant(NamedTuple, Generic[TensorT]):
    sign: TensorT
    logabsdet: TensorT


def det(x: TensorT, /) -> TensorT:
    """Return the determinant of square matrices.

    >>> xt.linalg.det(xt.asarray([[2, 0], [0, 1]]))
    array(2.)
    """
    return _det("det", x)


@planned(TENSOR, reads=SHAPES)
def _det(call: Call, x: Operand) -> Plan:
    kernel = call.kernel("det", matrices(call, x, square=True))
    if x.is_empty:
        return call.blank(x, x.lengths[:-2], value=1)
    return call.never_scalar(kernel, len(x.dims) - 2)


def slogdet(x: TensorT, /) -> LogDeterminant[TensorT]:
    """Return the sign of the determinant and the logarithm of its size, which does not overflow.

    >>> xt.linalg.slogdet(xt.asarray([[0, 1], [1, 0]]))
    LogDeterminant(sign=array(-1.), logabsdet=array(0.))
    """
    return _slogdet("slogdet", x)


@planned(TENSOR, reads=SHAPES)
def _slogdet(call: Call, x: Operand) -> Plan:
    dtype = matrices(call, x, square=True)
    if x.is_empty:
        zeros = call.blank(x, x.lengths[:-2], real_part(dtype))
        return lambda x: LogDeterminant(det(x), zeros(x))
    kernel = call.kernel("slogdet", dtype)
    as_real = real_caster(call, dtype)

    def plan(x: Tensor) -> LogDeterminant[Tensor]:
        sign, size = kernel(x)
        return LogDeterminant(as_tensor(sign), as_tensor(as_real(size)))

    return plan


def inv(x: TensorT, /) -> TensorT:
    """Invert square matrices. A singular one raises NumPy's `LinAlgError`.

    >>> xt.linalg.inv(xt.asarray([[2, 0], [0, 4]]))
    array([[0.5 , 0.  ],
           [0.  , 0.25]])
    """
    return _inv("inv", x)


@planned(TENSOR, reads=SHAPES)
def _inv(call: Call, x: Operand) -> Plan:
    adapter = call.adapter
    kernel = call.kernel("inv", matrices(call, x, square=True))

    def plan(x: Tensor) -> Tensor:
        check_finite("inv", adapter, x)
        return checked(adapter, lambda: kernel(x), lambda: _is_singular(adapter, x), _SINGULAR)

    return call.functions.copy if x.is_empty else plan


def solve(x1: TensorT, x2: Tensor, /) -> TensorT:
    """Find the y for which `matmul(x1, y)` is `x2`: a 1-D vector, or matrices that broadcast.

    >>> xt.linalg.solve(xt.asarray([[2, 0], [0, 4]]), xt.asarray([1, 1]))
    array([0.5 , 0.25])
    """
    return _solve("solve", x1, x2)


@planned(TENSOR, TENSOR, reads=SHAPES)
def _solve(call: Call, a: Operand, b: Operand) -> Plan:
    adapter = call.adapter
    functions = call.functions
    dtype = call.promote(INEXACT, a, b)
    matrices(call, a, square=True)
    is_vector = b.rank == 1
    if not b.dims or differ(a.dims[-1], b.dims[0 if is_vector else -2]):
        raise ShapeError(
            f"cannot solve shape {a.dims} for {b.dims}; give one row for each equation"
        )

    right_side = [*b.lengths, 1] if is_vector else b.lengths
    batch = common_dims(adapter, [a.lengths[:-2], right_side[:-2]])
    shape = [*batch, *right_side[-2:]]
    is_empty = static_part(shape).size == 0
    kernel = call.kernel("solve", dtype)
    broadcast_a = broadcasting(call, a, [*batch, *a.lengths[-2:]])

    def as_column(b: Tensor) -> Tensor:
        return broadcast_to(functions.expand_dims(b, 1), shape)

    broadcast_b = as_column if is_vector else broadcasting(call, b, shape)

    def plan(a: Tensor, b: Tensor) -> Tensor:
        if is_empty:
            result = functions.copy(broadcast_b(b))
        else:
            check_finite("solve", adapter, a)
            result = checked(
                adapter,
                lambda: kernel(broadcast_a(a), broadcast_b(b)),
                lambda: _is_singular(adapter, a),
                _SINGULAR,
            )
        return functions.squeeze(result, (len(batch) + 1,)) if is_vector else result

    return plan


def _is_singular(adapter: Adapter, x: Tensor) -> Tensor:
    functions = adapter.functions
    signs = Term(functions, slogdet(functions.detach(x)).sign)
    return functions.any((signs == 0).tensor, None, False)


def matrix_power(x: TensorT, n: int, /) -> TensorT:
    """Multiply square matrices by themselves `n` times, or their inverses if `n` is negative.

    >>> xt.linalg.matrix_power(xt.asarray([[1, 1], [1, 0]]), 10)
    array([[89, 55],
           [55, 34]])
    """
    return _matrix_power("matrix_power", x, n)


@planned(TENSOR, reads=SHAPES)
def _matrix_power(call: Call, x: Operand, n: int) -> Plan:
    functions = call.functions
    dtype = matrices(call, x, STANDARD, square=True)
    n = as_int(n, "a power")
    if n < 0:
        return lambda x: matrix_power(inv(x), -n)
    if x.is_empty or n == 1:
        return functions.copy
    if n == 0:
        return lambda x: functions.copy(broadcast_to(functions.identity_like(x), functions.dims(x)))
    product = call.kernel("matmul", dtype)
    later_bits = f"{operator.index(n):b}"[1:]  # torch.compile may hold `n` as a symbol.

    def plan(x: Tensor) -> Tensor:
        result = x
        for bit in later_bits:  # Square for each binary digit of n, and multiply for each 1.
            result = product(result, result)
            if bit == "1":
                result = product(result, x)
        return result

    return call.fused(plan)


def matrix_rank(x: TensorT, /, *, rtol: Tensor | float | None = None) -> TensorT:
    """Count the singular values above `rtol` times the greatest.

    `rtol` broadcasts over the matrices. By default it is their longer side times the dtype's `eps`.

    >>> xt.linalg.matrix_rank(xt.asarray([[1, 2], [2, 4]]))
    array(1)
    """
    return _matrix_rank("matrix_rank", x, rtol)


@planned(TENSOR, VALUE, reads=SHAPES)
def _matrix_rank(call: Call, x: Operand, rtol: Operand) -> Plan:
    matrices(call, x)
    if x.is_empty:
        return call.blank(x, x.lengths[:-2], call.functions.index_dtype())
    significant = significance(call, x)
    return lambda x, rtol: count_nonzero(significant(svdvals(x), rtol), axis=-1)


def pinv(x: TensorT, /, *, rtol: Tensor | float | None = None) -> TensorT:
    """Return the pseudo-inverse, from the singular values that `matrix_rank` counts.

    >>> xt.linalg.pinv(xt.asarray([[2, 0], [0, 0]]))
    array([[0.5, 0. ],
           [0. , 0. ]])
    """
    return _pinv("pinv", x, rtol)


@planned(TENSOR, VALUE, reads=SHAPES)
def _pinv(call: Call, x: Operand, rtol: Operand) -> Plan:
    adapter = call.adapter
    functions = call.functions
    dtype = matrices(call, x)
    if x.is_empty:
        return lambda x, rtol: functions.copy(functions.moveaxis(x, -1, -2))
    significant = significance(call, x)

    @call.fused
    def inverted(u: Tensor, values: Tensor, vh: Tensor, kept: Tensor) -> Tensor:
        safe = where(kept, values, 1)
        inverses = astype(where(kept, reciprocal(safe), 0), dtype, copy=False)
        scaled = multiply(expand_dims(inverses, -1), functions.adjoint(u))
        return matmul(functions.adjoint(vh), scaled)

    def drops_only_noise(x: Tensor, rtol: Any) -> bool:
        """With a wide tolerance, what is dropped may still move the result."""
        if rtol is None or (number_kind(rtol) is not None and rtol <= _NOISE):
            return True
        values = svd(functions.detach(x), full_matrices=False)[1]
        same = functions.equal(significant(values, rtol), significant(values, _NOISE))
        known = functions.host_values(same)
        return known is not None and bool(known.all())

    def plan(x: Tensor, rtol: Any) -> Tensor:
        def plain(x: Tensor) -> Tensor:
            u, values, vh = svd(x, full_matrices=False)
            return inverted(u, values, vh, significant(values, rtol))

        # The derivatives of the factors divide by the gaps between singular values.
        def smooth(x: Tensor) -> Tensor:
            factors = [
                functions.detach(each) for each in svd(functions.detach(x), full_matrices=False)
            ]
            kept = significant(factors[1], rtol)
            moving = expansion(functions, x, factors, kept)
            change = functions.subtract(moving, functions.detach(moving))
            return functions.add(inverted(*factors, kept), change)

        if functions.smooth_orders is None or not adapter.tracing.carries_gradient(x):
            return plain(x)
        is_noise = drops_only_noise(x, rtol)
        expansion = spectral.pseudo_inverse if is_noise else spectral.truncated_inverse
        return functions.differentiated_as(plain, smooth)(x)

    return plan


def significance(call: Call, x: Operand) -> Callable[[Tensor, Any], Tensor]:
    """Return the function that marks the singular values above `rtol` times the greatest."""
    functions = call.functions
    last = len(x.dims) - 2
    sides = x.lengths[-2:]
    eps, _, _ = dtypes.float_format(real_part(x.dtype))
    is_static = None not in x.dims[-2:]

    def significant(values: Tensor, rtol: Any) -> Tensor:
        greatest = Term(functions, functions.max(values, (last,), True))
        if rtol is None and is_static:
            rtol = max(sides) * eps
        elif rtol is None:
            rtol = (t.maximum(*[functions.measure(n, greatest) for n in sides]) * eps).tensor
        elif number_kind(rtol) is None:
            rtol = expand_dims(rtol, -1)
        return greater(values, multiply(greatest.tensor, rtol))

    return significant
