"""Factors of matrices. Integers give the backend's default float."""

from __future__ import annotations

from typing import Any, Generic, NamedTuple

from crosstensor._base import dtypes
from crosstensor._base.dtypes import DType, real_part
from crosstensor._base.pickling import in_types
from crosstensor._base.typing import Dimension, Tensor, TensorT
from crosstensor._calls.call import Call, Plan
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.operands import TENSOR, Operand
from crosstensor._calls.options import choice
from crosstensor._calls.signatures import SHAPES
from crosstensor._functions.matrices import check_finite, checked, is_finite, matrices
from crosstensor._functions.ranges import eye
from crosstensor._functions.shaping import broadcast_to
from crosstensor._kernels import terms as t
from crosstensor._kernels.terms import Term
from crosstensor._runtime.adapter import Adapter


@in_types
class Eigenpairs(NamedTuple, Generic[TensorT]):
    eigenvalues: TensorT
    eigenvectors: TensorT


@in_types
class QR(NamedTuple, Generic[TensorT]):
    Q: TensorT
    R: TensorT


@in_types
class SVD(NamedTuple, Generic[TensorT]):
    U: TensorT
    S: TensorT
    Vh: TensorT


def cholesky(x: TensorT, /, *, upper: bool = False) -> TensorT:
    """Factor positive definite matrices as L times its adjoint, or with `upper` give that adjoint.

    Only the triangle that the result has is read.

    >>> xt.linalg.cholesky(xt.asarray([[4, 2], [2, 10]]))
    array([[2., 0.],
           [1., 3.]])
    """
    return _cholesky("cholesky", x, upper)


@planned(TENSOR, reads=SHAPES)
def _cholesky(call: Call, x: Operand, upper: bool) -> Plan:
    adapter = call.adapter
    kernel = call.kernel("cholesky", matrices(call, x, square=True))
    if x.is_empty:
        return call.functions.copy
    hermitian = _hermitian(call, x)
    adjoint = call.functions.adjoint
    message = "this matrix is not positive definite; add a small multiple of the identity"

    def lower_factor(x: Tensor) -> Tensor:
        x = hermitian(x)
        return checked(adapter, lambda: kernel(x), None, message)

    if upper:
        return lambda x: adjoint(lower_factor(adjoint(x)))
    return lower_factor


def eigh(x: TensorT, /) -> Eigenpairs[TensorT]:
    """Return the rising eigenvalues of Hermitian matrices, and their eigenvectors as columns.

    Only the lower triangle is read. An eigenvector's sign or phase is the framework's.

    >>> xt.linalg.eigh(xt.asarray([[2, 1], [1, 2]])).eigenvalues
    array([1., 3.])
    """
    return _eigh("eigh", x)


def eigvalsh(x: TensorT, /) -> TensorT:
    """Return the eigenvalues that `eigh` does.

    >>> xt.linalg.eigvalsh(xt.asarray([[2, 1], [1, 2]]))
    array([1., 3.])
    """
    return _eigh("eigvalsh", x)


@planned(TENSOR, reads=SHAPES)
def _eigh(call: Call, x: Operand) -> Plan:
    dtype = matrices(call, x, square=True)
    has_vectors = call.name == "eigh"
    if x.is_empty:
        no_values = call.blank(x, x.lengths[:-1], real_part(dtype))
        if has_vectors:
            return lambda x: Eigenpairs(no_values(x), call.functions.copy(x))
        return no_values

    kernel = call.kernel(call.name, dtype)
    hermitian = _hermitian(call, x)
    as_real = real_caster(call, dtype)
    if not has_vectors:
        return lambda x: as_real(kernel(hermitian(x)))

    def plan(x: Tensor) -> Eigenpairs[Tensor]:
        values, vectors = kernel(hermitian(x))
        return Eigenpairs(as_real(values), vectors)

    return plan


def eig(x: TensorT, /) -> Eigenpairs[TensorT]:
    """Return the eigenvalues of square matrices, and their eigenvectors as columns, all complex.

    Their order, and an eigenvector's phase, are the framework's.

    >>> xt.linalg.eig(xt.asarray([[0, -1], [1, 0]])).eigenvalues
    array([0.+1.j, 0.-1.j])
    """
    return _eig("eig", x)


def eigvals(x: TensorT, /) -> TensorT:
    """Return the eigenvalues that `eig` does.

    >>> xt.linalg.eigvals(xt.asarray([[2, 5], [0, 3]]))
    array([2.+0.j, 3.+0.j])
    """
    return _eig("eigvals", x)


@planned(TENSOR, reads=SHAPES)
def _eig(call: Call, x: Operand) -> Plan:
    adapter = call.adapter
    name = call.name
    cast = call.functions.cast
    kernel = call.kernel(name, matrices(call, x, square=True))
    dtype = complex_dtype(f"linalg.{name}", adapter, x.dtype)
    if x.is_empty:
        no_values = call.blank(x, x.lengths[:-1], dtype)
        no_vectors = call.blank(x, x.lengths, dtype)
        if name == "eigvals":
            return no_values
        return lambda x: Eigenpairs(no_values(x), no_vectors(x))

    def plan(x: Tensor) -> Any:
        check_finite(name, adapter, x)
        if name == "eigvals":
            return cast(kernel(x), dtype)
        values, vectors = kernel(x)
        return Eigenpairs(cast(values, dtype), cast(vectors, dtype))

    return plan


def qr(x: TensorT, /, *, mode: str = "reduced") -> QR[TensorT]:
    """Factor matrices as orthonormal columns Q times an upper triangle R.

    With `mode="complete"`, Q is square. The sign of each of its columns is the framework's.

    >>> [factor.shape for factor in xt.linalg.qr(xt.ones((3, 2)))]
    [(3, 2), (2, 2)]
    """
    return _qr("qr", x, mode)


@planned(TENSOR, reads=SHAPES)
def _qr(call: Call, x: Operand, mode: str) -> Plan:
    is_complete = choice("mode", mode, ("reduced", "complete")) == "complete"
    adapter = call.adapter
    kernel = call.kernel("qr", matrices(call, x))
    if x.is_empty:
        *batch, rows, columns = x.lengths
        inner = rows if is_complete else _lesser(adapter, x)
        q = _identities(call, x, rows, inner)
        r = call.blank(x, [*batch, inner, columns])
        return lambda x: QR(q(x), r(x))

    def plan(x: Tensor) -> QR[Tensor]:
        check_finite("qr", adapter, x)
        return QR(*kernel(x, is_complete))

    return plan


def svd(x: TensorT, /, *, full_matrices: bool = True) -> SVD[TensorT]:
    """Factor matrices as U times the falling singular values S times Vh.

    With `full_matrices`, U and Vh are square. A singular vector's sign is the framework's.

    >>> [factor.shape for factor in xt.linalg.svd(xt.ones((3, 2)), full_matrices=False)]
    [(3, 2), (2,), (2, 2)]
    """
    return _svd("svd", x, full_matrices)


@planned(TENSOR, reads=SHAPES)
def _svd(call: Call, x: Operand, full_matrices: bool) -> Plan:
    adapter = call.adapter
    dtype = matrices(call, x)
    is_full = bool(full_matrices)
    if x.is_empty:
        rows, columns = x.lengths[-2:]
        left, right = (rows, columns) if is_full else [_lesser(adapter, x)] * 2
        u = _identities(call, x, rows, left)
        vh = _identities(call, x, right, columns)
        return lambda x: SVD(u(x), svdvals(x), vh(x))
    kernel = call.kernel("svd", dtype)
    as_real = real_caster(call, dtype)

    def plan(x: Tensor) -> SVD[Tensor]:
        check_finite("svd", adapter, x)
        u, s, vh = kernel(x, is_full)
        return SVD(u, as_real(s), vh)

    return plan


def svdvals(x: TensorT, /) -> TensorT:
    """Return the singular values of matrices, from the greatest down.

    >>> xt.linalg.svdvals(xt.asarray([[3, 0], [0, -4]]))
    array([4., 3.])
    """
    return _svdvals("svdvals", x)


@planned(TENSOR, reads=SHAPES)
def _svdvals(call: Call, x: Operand) -> Plan:
    adapter = call.adapter
    dtype = matrices(call, x)
    if x.is_empty:
        return call.blank(x, [*x.lengths[:-2], _lesser(adapter, x)], real_part(dtype))
    kernel = call.kernel("svdvals", dtype)
    as_real = real_caster(call, dtype)

    def plan(x: Tensor) -> Tensor:
        check_finite("svdvals", adapter, x)
        return as_real(kernel(x))

    return plan


def complex_dtype(name: str, adapter: Adapter, real: DType) -> DType:
    """Return the complex dtype of some precision, for a function that has no other result."""
    dtype = dtypes.promote(real, dtypes.complex64)
    if not adapter.inventory.holds(dtype):
        raise adapter.functions.unsupported(f"{name}, as it has no complex dtype")
    return dtype


def real_caster(call: Call, dtype: DType) -> Plan:
    """Plan to give real values, which a kernel may return as complex ones, their real dtype."""
    functions = call.functions
    dtype_of = call.adapter.dtype
    real = real_part(dtype)

    def as_real(x: Tensor) -> Tensor:
        if dtype_of(x).kind == "complex":
            x = functions.real(x)
        return functions.cast(x, real)

    return as_real


def _hermitian(call: Call, x: Operand) -> Plan:
    """Plan to mirror the lower triangle, and to refuse it if it is not finite.

    Frameworks differ in what they read, and so in their gradients.
    """
    adapter = call.adapter
    functions = call.functions
    name = call.name
    dtype = x.dtype
    may_skip = functions.reads_lower_triangle and dtype.kind == "float"

    @call.fused
    def mirrored(x: Tensor) -> Tensor:
        below = functions.tril(x, -1)
        diagonal = functions.cast(functions.real(x), dtype) if dtype.kind == "complex" else x
        is_diagonal = Term(functions, functions.identity_like(x)) != 0
        both = Term(functions, functions.add(below, functions.adjoint(below)))
        return t.where(is_diagonal, Term(functions, diagonal), both).tensor

    def plan(x: Tensor) -> Tensor:
        if may_skip and not adapter.tracing.carries_gradient(x) and is_finite(adapter, x):
            return x
        x = mirrored(x)
        check_finite(name, adapter, x)
        return x

    return plan


def _lesser(adapter: Adapter, x: Operand) -> Dimension:
    """Return the shorter side of the matrices in an empty tensor."""
    rows, columns = x.lengths[-2:]
    if None not in x.dims[-2:]:
        return min(rows, columns)
    if 0 in x.dims[-2:]:
        return 0
    return rows - adapter.tracing.at_least_zero(rows - columns)


def _identities(call: Call, x: Operand, rows: Dimension, columns: Dimension) -> Plan:
    shape = [*x.lengths[:-2], rows, columns]
    dtype = x.dtype
    copy = call.functions.copy
    return lambda x: copy(broadcast_to(eye(rows, columns, dtype=dtype, like=x), shape))
