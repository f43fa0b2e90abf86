"""NumPy's products and diagonal matrices that the standard leaves out."""

from __future__ import annotations

from crosstensor._base.dtypes import STANDARD
from crosstensor._base.errors import ShapeError
from crosstensor._base.shape import as_int
from crosstensor._base.typing import Tensor, TensorT
from crosstensor._calls.call import Call, Plan
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.operands import NUMBER, TENSOR, Operand
from crosstensor._calls.signatures import SHAPES
from crosstensor._functions.elementwise.arithmetic import multiply
from crosstensor._functions.matrices import matrices
from crosstensor._functions.products import matmul, tensordot
from crosstensor._functions.shaping import permute_dims, reshape


def dot(a: TensorT | complex, b: Tensor | complex, /) -> TensorT:
    """Contract the last axis of `a` with the last but one of `b`, or with its only one.

    For vectors and matrices this is `matmul`, and with an operand of rank 0 it is `multiply`.

    >>> xt.dot(xt.asarray([1, 2]), xt.asarray([10, 1]))
    array(12)
    """
    return _dot("dot", a, b)


@planned(NUMBER, NUMBER, reads=SHAPES)
def _dot(call: Call, a: Operand, b: Operand) -> Plan:
    if not (a.dims and b.dims):
        return multiply
    if len(b.dims) <= 2:
        return matmul
    return lambda a, b: tensordot(a, b, axes=([-1], [-2]))


def kron(a: TensorT, b: Tensor, /) -> TensorT:
    """Return the Kronecker product: a block for each element of `a`, which is `b` times that.

    >>> xt.kron(xt.asarray([1, 10]), xt.asarray([[1, 2], [3, 4]]))
    array([[ 1,  2, 10, 20],
           [ 3,  4, 30, 40]])
    """
    return _kron("kron", a, b)


@planned(TENSOR, TENSOR, reads=SHAPES)
def _kron(call: Call, a: Operand, b: Operand) -> Plan:
    call.promote(STANDARD, a, b)
    rank = max(len(a.dims), len(b.dims))
    outer = [1] * (rank - len(a.dims)) + a.lengths
    inner = [1] * (rank - len(b.dims)) + b.lengths
    shape = [m * n for m, n in zip(outer, inner, strict=True)]

    def by_broadcasting(a: Tensor, b: Tensor) -> Tensor:
        # The shapes (m1, 1, m2, 1) and (1, n1, 1, n2) broadcast to (m1, n1, m2, n2).
        left = reshape(a, [length for m in outer for length in (m, 1)])
        right = reshape(b, [length for n in inner for length in (1, n)])
        return reshape(multiply(left, right), shape)

    def by_permuting(a: Tensor, b: Tensor) -> Tensor:
        products = reshape(multiply(reshape(a, [*outer, 1]), reshape(b, -1)), outer + inner)
        interleaved = [axis + half for axis in range(rank) for half in (0, rank)]
        return reshape(permute_dims(products, interleaved), shape)

    most_axes = call.functions.broadcast_axes
    if most_axes is not None and 2 * rank > most_axes:
        return by_permuting
    return call.unless_wrapped(call.fused(by_broadcasting), lambda *_: 1)


def diag(v: TensorT, /, k: int = 0) -> TensorT:
    """Make a matrix with a vector on the diagonal `k` above the main one, or read that of a matrix.

    >>> xt.diag(xt.asarray([1, 2]))
    array([[1, 0],
           [0, 2]])
    """
    return _diag("diag", v, k)


@planned(TENSOR, reads=SHAPES)
def _diag(call: Call, v: Operand, k: int) -> Plan:
    call.promote(STANDARD, v)
    k = as_int(k, "the number of a diagonal")
    if len(v.dims) == 2:
        return lambda v: call.functions.copy(diagonal(v, offset=k))
    if len(v.dims) != 1:
        raise ShapeError(f"diag cannot take shape {v.dims}; give a vector or a matrix")
    if v.is_empty:
        return call.blank(v, [abs(k), abs(k)])
    kernel = call.kernel("diag", v.dtype)
    return call.fused(lambda v: kernel(v, k))


def diagonal(x: TensorT, /, *, offset: int = 0) -> TensorT:
    """Return the diagonal of each matrix that lies `offset` above the main one.

    >>> xt.linalg.diagonal(xt.asarray([[1, 2], [3, 4]]))
    array([1, 4])
    """
    return _diagonal("diagonal", x, offset)


@planned(TENSOR, reads=SHAPES)
def _diagonal(call: Call, x: Operand, offset: int) -> Plan:
    kernel = call.kernel("diagonal", matrices(call, x, STANDARD))
    offset = as_int(offset, "the number of a diagonal")
    skipped = max(-offset, 0), max(offset, 0)  # Rows and columns, before the diagonal begins.
    room = [n - skip for n, skip in zip(x.dims[-2:], skipped, strict=True) if n is not None]
    lies_outside = any([n <= 0 for n in room])
    if lies_outside or (x.is_empty and len(room) == 2):
        return call.blank(x, [*x.lengths[:-2], max(min(room), 0)])
    return call.fused(lambda x: kernel(x, offset))
