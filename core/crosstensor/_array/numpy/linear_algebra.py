"""The norms, solvers and decompositions of `numpy.linalg`."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import crosstensor as xt
from crosstensor import Array
from crosstensor._array.numpy.arguments import ArrayLike, array, floating, operand
from crosstensor._array.numpy.checks import check_rank, lengths_differ
from crosstensor._array.numpy.precision import has_doubles, in_doubles, refuse_rounding, unrounded
from crosstensor._array.numpy.table import OWN, as_fresh, offered
from crosstensor._array.operands import Axes
from crosstensor._base.shape import normalize_axes
from crosstensor._calls.options import choice
from crosstensor._runtime.owners import adapter_of


def _on_matrices(function: Callable[..., Any], *given: ArrayLike) -> Any:
    """Call a solver or a decomposition, which may magnify the rounding of integers without end."""
    refuse_rounding("linalg", *[array(x) for x in given])
    return unrounded(function, *given)


@offered("linalg.norm", order=OWN)
def norm(x: ArrayLike, ord: Any = None, axis: Axes = None, keepdims: bool = False) -> Array:
    x = array(x)
    if ord is None and axis is None:
        return xt.linalg.vector_norm(floating(x), keepdims=keepdims)
    axes = normalize_axes(tuple(range(x.ndim)) if axis is None else axis, x.ndim)
    if len(axes) not in (1, 2):
        raise xt.ShapeError(f"there is no norm over {len(axes)} axes; name one or two")
    if ord is None or len(axes) == 1:
        degree = 2 if ord is None else ord
        return xt.linalg.vector_norm(floating(x), axis=axes, keepdims=keepdims, ord=degree)
    result = matrix_norm(xt.moveaxis(x, axes, (-2, -1)), ord=ord)
    return as_fresh(xt.expand_dims(result, axes) if keepdims else result, [x])


@offered("linalg.matrix_norm")
def matrix_norm(x: ArrayLike, /, *, keepdims: bool = False, ord: Any = "fro") -> Array:
    return unrounded(partial(xt.linalg.matrix_norm, keepdims=keepdims, ord=ord), x)


@offered("linalg.svdvals", order="C")
def svdvals(x: ArrayLike, /) -> Array:
    return _on_matrices(xt.linalg.svdvals, x)


@offered("linalg.cond")
def cond(x: ArrayLike, p: Any = None) -> Array:
    if 0 in xt.static_shape(array(x))[-2:]:
        raise np.linalg.LinAlgError("an empty matrix has no condition number; give another")
    return _on_matrices(partial(_condition, p=p), x)


def _condition(given: Array, p: Any) -> Array:
    x = floating(given)
    if p in (None, 2, -2):
        values = xt.linalg.svdvals(x)
        greatest = values[..., 0]
        least = values[..., -1]
        ratio = least / greatest if p == -2 else greatest / least
        return xt.where(greatest == 0, math.inf, ratio)
    _check_square("cond", x)
    # The identity stands in for a matrix that has no inverse.
    identity = xt.eye(x.shape[-1], dtype=xt.dtype(x), like=x)
    is_finite = xt.isfinite(x).all((-2, -1))
    finite = xt.where(is_finite[..., None, None], x, identity)
    is_regular = is_finite & (xt.linalg.slogdet(xt.stop_gradient(finite))[0] != 0)
    regular = xt.where(is_regular[..., None, None], x, identity)
    ratio = matrix_norm(regular, ord=p) * matrix_norm(xt.linalg.inv(regular), ord=p)
    return xt.where(xt.isnan(x).any((-2, -1)), math.nan, xt.where(is_regular, ratio, math.inf))


def _check_square(name: str, x: Array) -> None:
    if x.ndim < 2 or lengths_differ(x.shape[-1], x.shape[-2]):
        raise np.linalg.LinAlgError(f"{name} cannot take shape {x.shape}; give square matrices")


@offered("linalg.det")
def det(a: ArrayLike) -> Array:
    return _on_matrices(xt.linalg.det, a)


@offered("linalg.slogdet")
def slogdet(a: ArrayLike) -> Any:
    return _on_matrices(xt.linalg.slogdet, a)


@offered("linalg.inv")
def inv(a: ArrayLike) -> Array:
    return _on_matrices(xt.linalg.inv, a)


@offered("linalg.pinv")
def pinv(a: ArrayLike, rcond: Any = None, hermitian: bool = False, *, rtol: Any = ...) -> Array:
    if rcond is not None and rtol is not ...:
        raise ValueError("pinv got both rcond and rtol; give one of them")
    x = _mirrored(array(a)) if hermitian else array(a)
    if rcond is None and rtol is ... and has_doubles(x):
        # NumPy drops only what is noise in doubles, in which it works whatever the dtype.
        return in_doubles(partial(xt.linalg.pinv, rtol=1e-15), x)
    given = rcond if rtol is ... else rtol
    return _on_matrices(partial(xt.linalg.pinv, rtol=operand(given)), x)


def _mirrored(x: Array) -> Array:
    """Return the Hermitian matrices that have the lower triangles of `x`."""
    _check_square("pinv with hermitian=True", x)
    rows, columns = np.indices(x.shape[-2:])
    return xt.where(rows == columns, x.real, xt.where(rows > columns, x, x.mT.conj()))


@offered("linalg.solve")
def solve(a: ArrayLike, b: ArrayLike) -> Array:
    return _on_matrices(xt.linalg.solve, a, b)


@offered("linalg.lstsq")
def lstsq(a: ArrayLike, b: ArrayLike, rcond: float | None = None) -> Any:
    check_rank("the matrix of lstsq", array(a), [2])
    check_rank("the right side of lstsq", array(b), [1, 2])
    refuse_rounding("lstsq", array(a), array(b))
    # NumPy tells the rank in doubles, whatever the dtype.
    solution, residuals, rank, values = in_doubles(partial(xt.linalg.lstsq, rcond=rcond), a, b)
    # NumPy gives no residuals for a deficient rank. Under a compiler that is not known.
    known_rank = xt.constant_value(rank)
    if known_rank is not None and known_rank < solution.shape[0]:
        residuals = residuals[:0]
    elif known_rank is None and adapter_of(rank._value()).functions.is_lazy:
        residuals = residuals[xt.broadcast_to(rank == solution.shape[0], residuals.shape)]
    return solution, residuals, rank, values


@offered("linalg.matrix_power", order=OWN)
def matrix_power(a: ArrayLike, n: int) -> Array:
    x = array(a)
    n = operator.index(n)
    if n < 0:
        return as_fresh(_on_matrices(lambda x: xt.linalg.matrix_power(x, n), x), [x])
    result = xt.linalg.matrix_power(x, n)
    return x if n == 1 else as_fresh(result, [x])


@offered("linalg.matrix_rank")
def matrix_rank(A: ArrayLike, tol: Any = None, *, rtol: Any = None) -> Array:  # noqa: N803
    if tol is not None and rtol is not None:
        raise ValueError("matrix_rank got both tol and rtol; give one of them")
    x = array(A)
    if x.ndim < 2:
        return x.any().astype(int)
    if tol is None:
        return _on_matrices(partial(xt.linalg.matrix_rank, rtol=operand(rtol)), x)
    return _on_matrices(lambda x: (xt.linalg.svdvals(x) > array(tol)[..., None]).sum(-1), x)


@offered("linalg.cholesky")
def cholesky(a: ArrayLike, /, *, upper: bool = False) -> Array:
    return _on_matrices(partial(xt.linalg.cholesky, upper=upper), a)


@offered("linalg.qr")
def qr(a: ArrayLike, mode: Any = "reduced") -> Any:
    if mode == "r":
        return _on_matrices(xt.linalg.qr, a)[1]
    return _on_matrices(partial(xt.linalg.qr, mode=mode), a)


@offered("linalg.svd")
def svd(a: ArrayLike, full_matrices: bool = True, compute_uv: bool = True) -> Any:
    if not compute_uv:
        return svdvals(a)
    return _on_matrices(partial(xt.linalg.svd, full_matrices=bool(full_matrices)), a)


def _lower(a: ArrayLike, triangle: str) -> Array:
    """Return matrices whose lower triangles say what the named triangles of `a` say."""
    is_lower = choice("UPLO", triangle, ("l", "u")) == "l"
    return array(a) if is_lower else array(a).mT.conj()


@offered("linalg.eigh")
def eigh(a: ArrayLike, UPLO: str = "L") -> Any:  # noqa: N803
    return _on_matrices(xt.linalg.eigh, _lower(a, UPLO))


@offered("linalg.eigvalsh")
def eigvalsh(a: ArrayLike, UPLO: str = "L") -> Array:  # noqa: N803
    return _on_matrices(xt.linalg.eigvalsh, _lower(a, UPLO))


def _are_real(a: ArrayLike, eigenvalues: Array) -> bool:
    """Tell whether NumPy would give a real result. Under a compiler that is not known."""
    imaginary = xt.constant_value(xt.any(xt.stop_gradient(eigenvalues).imag))
    return xt.dtype(array(a)).kind != "complex" and imaginary is not None and not imaginary


@offered("linalg.eig", order=None)
def eig(a: ArrayLike) -> Any:
    result = _on_matrices(xt.linalg.eig, a)
    if not _are_real(a, result.eigenvalues):
        return result
    return type(result)(*[x.real.copy() for x in result])


@offered("linalg.eigvals", order=None)
def eigvals(a: ArrayLike) -> Array:
    values = _on_matrices(xt.linalg.eigvals, a)
    return values.real.copy() if _are_real(a, values) else values
