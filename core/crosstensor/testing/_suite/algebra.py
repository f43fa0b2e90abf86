"""The cases of linear algebra and the Fourier transforms. Factors are compared by their product."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from crosstensor._base import dtypes
from crosstensor._base.dtypes import INEXACT, NUMERIC, DType
from crosstensor._base.typing import HostArray
from crosstensor.testing._suite.cases import (
    Case,
    Dims,
    Draw,
    cases,
    dtype_of,
    rounded,
    unless_wrapped,
    wide,
)
from crosstensor.testing._suite.reductions import finite_if_complex, reduction_options, total_dtype

_WIDE = np.ones((2, 3), "float32")
_SINGULAR = np.array([[1, 2], [2, 4]], "float32")
_UNDEFINED = np.array([[1, 0], [np.nan, np.inf]], "float32")


def _products(
    draw: Draw, layouts: list[tuple[Any, ...]], reference: Any, kinds: Any = dtypes.STANDARD
) -> Iterator[Case]:
    """Yield each dtype in one layout (two shapes, and options), and each layout in float32."""
    pairs = [(dtype, layouts[i % 2]) for i, dtype in enumerate(draw.dtypes(kinds))]
    for dtype, (one, other, options) in pairs + [(dtypes.float32, layout) for layout in layouts]:
        x = draw.tame(one, dtype)
        y = finite_if_complex(draw.pick([draw.tame, draw.wild])(other, dtype))
        yield Case(
            (x, y), np.asarray(reference(wide(x), wide(y), **options)).astype(dtype.dtype), options
        )


@cases("matmul linalg.matmul")
def _matmul(name: str, draw: Draw) -> Iterator[Case]:
    shapes = [((3, 20), (20, 2)), ((2, 1, 3, 4), (3, 4, 2)), ((3,), (3,)), ((3,), (2, 3, 4))]
    shapes += [((2, 3, 4), (4, 2)), ((3, 4), (2, 4, 2)), ((2, 3, 4), (1, 4, 2))]
    shapes += [((2, 2, 3), (3,)), ((2, 0), (0, 3)), ((0, 2, 3), (3, 1))]
    yield from _products(draw, [(*pair, {}) for pair in shapes], np.matmul)
    for other in (_WIDE, _WIDE[0, :1], _WIDE[0, 0, ...]):
        yield Case((_WIDE, other), ValueError)


@cases("tensordot linalg.tensordot")
def _tensordot(name: str, draw: Draw) -> Iterator[Case]:
    layouts = [((2, 3, 4), (4, 5, 3), {"axes": ([1, -1], [2, 0])}), ((2, 3), (3,), {"axes": 1})]
    layouts += [((2, 3), (2, 3), {}), ((2,), (), {"axes": 0}), ((2, 0), (0, 3), {"axes": 1})]
    yield from _products(draw, layouts, np.tensordot)
    yield Case((_WIDE, _WIDE), ValueError, {"axes": 1})


@cases("vecdot linalg.vecdot")
def _vecdot(name: str, draw: Draw) -> Iterator[Case]:
    def vecdot(x: HostArray, y: HostArray, axis: int = -1) -> HostArray:
        return np.sum((x.conj() if x.dtype.kind == "c" else x) * y, axis, x.dtype)

    layouts = [
        ((2, 1, 3), (4, 3), {}),
        ((3, 2), (3, 1), {"axis": -2}),
        ((3,), (3,), {}),
        ((2, 0), (0,), {}),
    ]
    yield from _products(draw, layouts, vecdot)
    yield Case((_WIDE, _WIDE[:, :1]), ValueError)


@cases("linalg.outer")
def _outer(name: str, draw: Draw) -> Iterator[Case]:
    yield from _products(draw, [((2,), (3,), {}), ((1,), (4,), {}), ((0,), (2,), {})], np.outer)
    yield Case((_WIDE, _WIDE), ValueError)


@cases("linalg.cross")
def _cross(name: str, draw: Draw) -> Iterator[Case]:
    layouts = [
        ((2, 1, 3), (4, 3), {}),
        ((3, 2), (3, 1), {"axis": -2}),
        ((3,), (3,), {}),
        ((0, 3), (3,), {}),
    ]
    yield from _products(draw, layouts, np.cross, NUMERIC)
    yield Case((_WIDE.T, _WIDE.T), ValueError)


@cases("einsum")
def _einsum(name: str, draw: Draw) -> Iterator[Case]:
    layouts: list[tuple[str, list[Dims]]] = [
        ("bij,bjk->bki", [(2, 3, 4), (2, 4, 2)]),
        ("ij, jk, kl", [(2, 3), (3, 4), (4, 2)]),
        ("...ii->...i", [(2, 3, 3)]),
        ("iji,k->kj", [(3, 2, 3), (2,)]),
        ("...j,...j", [(2, 1, 3), (4, 3)]),
        ("ij,ij->j", [(1, 3), (2, 3)]),
        ("ba", [(2, 3)]),
        ("i,->", [(3,), ()]),
        ("ij,jk", [(2, 0), (0, 3)]),
    ]
    pairs = [(dtype, draw.pick(layouts[:5])) for dtype in draw.dtypes()]
    for dtype, (subscripts, shapes) in pairs + [(dtypes.float32, layout) for layout in layouts]:
        arrays = [draw.tame(shape, dtype) for shape in shapes]
        expected = np.asarray(np.einsum(subscripts, *map(wide, arrays)))
        yield Case((subscripts, *arrays), expected.astype(dtype.dtype))
    for subscripts in ("ii", "i", "ij->k", "ij,jk", "i1"):
        yield Case((subscripts, _WIDE), ValueError)


def _matrices(draw: Draw, *, square: bool) -> Iterator[tuple[HostArray, HostArray, DType]]:
    """Yield well-conditioned matrices, their exact values, and the dtype of their factors."""
    shapes = [(2, 3, 3), (4, 4)] if square else [(2, 4, 3), (2, 4), (3, 3)]
    pairs = [(dtype, draw.pick(shapes)) for dtype in (*draw.dtypes(INEXACT), draw.small_int)]
    shapes += [(1, 1), (0, 0), (0, 2, 2)] if square else [(1, 1), (2, 0), (0, 3, 2)]
    shapes.append((2, 1, 2, 2))
    for dtype, shape in pairs + [(dtypes.float32, shape) for shape in shapes]:
        noise = wide(draw.tame(shape, dtype if dtype.kind in INEXACT else dtypes.float32))
        x = (noise + np.eye(*shape[-2:]) * 7 * np.arange(1, shape[-1] + 1)).astype(dtype.dtype)
        yield x, wide(x.astype(draw.floating(dtype).dtype)), draw.floating(dtype)


def _adjoint(x: HostArray) -> HostArray:
    return x.conj().swapaxes(-1, -2)


def _from_lower(x: HostArray) -> HostArray:
    return np.tril(x, -1) + _adjoint(np.tril(x, -1)) + x.real * np.eye(x.shape[-1])


def _gram(columns: HostArray) -> HostArray:
    return (_adjoint(wide(columns)) @ wide(columns)).astype(columns.dtype)


def _identity(like: HostArray, side: int) -> HostArray:
    return np.broadcast_to(np.eye(side), (*like.shape[:-2], side, side)).astype(like.dtype)


def _refusals(*matrices: HostArray) -> Iterator[Case]:
    yield Case((_WIDE[0],), ValueError)
    for x in matrices:
        yield Case((x,), ValueError if x is _WIDE else np.linalg.LinAlgError, is_traceable=False)


@cases("linalg.det linalg.slogdet linalg.inv")
def _of_squares(name: str, draw: Draw) -> Iterator[Case]:
    reference = getattr(np.linalg, name.removeprefix("linalg."))
    pivoting = [
        np.array(x, "float32") for x in ([[0, 2], [3, 1]], [[0, 0, 1], [2, 0, 0], [1, 4, 0]])
    ]
    pivoting += [] if name == "linalg.inv" else [_SINGULAR, _SINGULAR * 0]
    for x, exact, dtype in [
        *_matrices(draw, square=True),
        *[(x, wide(x), dtype_of(x)) for x in pivoting],
    ]:
        result = reference(exact)
        yield Case(
            (x,),
            [rounded(part, dtype) for part in result] if "slog" in name else rounded(result, dtype),
        )
    yield from _refusals(_WIDE)
    if name == "linalg.inv":
        yield from _refusals(_SINGULAR, _UNDEFINED)


@cases("linalg.solve")
def _solve(name: str, draw: Draw) -> Iterator[Case]:
    for x, exact, dtype in _matrices(draw, square=True):
        side = x.shape[-1]
        y = draw.tame(draw.pick([(side,), (side, 2), (2, 1, side, side)]), dtype_of(x))
        yield Case((x, y), rounded(np.linalg.inv(exact) @ wide(y), dtype))
    yield Case((_SINGULAR, _WIDE), np.linalg.LinAlgError, is_traceable=False)
    yield Case((_SINGULAR, _WIDE.T), ValueError)


@cases("linalg.matrix_power")
def _matrix_power(name: str, draw: Draw) -> Iterator[Case]:
    for x, exact, dtype in _matrices(draw, square=True):
        n = draw.pick([-2, -1, 0, 1, 3])
        power = np.linalg.matrix_power(exact if n < 0 else wide(x), n)
        yield Case((x, n), power.astype(dtype.dtype if n < 0 else x.dtype))
    yield Case((_WIDE, 2), ValueError)


@cases("linalg.cholesky")
def _cholesky(name: str, draw: Draw) -> Iterator[Case]:
    for x, exact, dtype in _matrices(draw, square=True):
        upper = draw.pick([False, True])
        lower = np.linalg.cholesky(_from_lower(_adjoint(exact) if upper else exact))
        yield Case((x,), rounded(_adjoint(lower) if upper else lower, dtype), {"upper": upper})
    yield from _refusals(_WIDE, -_SINGULAR, _UNDEFINED)


def _rebuilt(values: HostArray, vectors: HostArray) -> HostArray:
    scaled = wide(vectors) * wide(values)[..., None, :]
    return (scaled @ np.linalg.inv(wide(vectors))).astype(vectors.dtype)


@cases("linalg.eigh linalg.eigvalsh")
def _hermitian_eigenpairs(name: str, draw: Draw) -> Iterator[Case]:
    for x, exact, dtype in _matrices(draw, square=True):
        values = rounded(np.linalg.eigvalsh(exact), dtype)
        whole = rounded(_from_lower(exact), dtype)
        if name == "linalg.eigvalsh":
            yield Case((x,), values)
        else:
            expected = values, whole, _identity(whole, x.shape[-1])
            yield Case((x,), expected, view=lambda pair: (pair[0], _rebuilt(*pair), _gram(pair[1])))
    yield from _refusals(_WIDE, _UNDEFINED)


@cases("linalg.eig linalg.eigvals")
def _eigenpairs(name: str, draw: Draw) -> Iterator[Case]:
    def rising(values: HostArray) -> HostArray:
        return np.take_along_axis(values, np.argsort(values.real + values.imag / 8), -1)

    turn = np.array([[1, -2], [2, 1]], "float32")
    for x, exact, real in [*_matrices(draw, square=True), (turn, wide(turn), dtypes.float32)]:
        dtype = dtypes.promote(real, dtypes.complex64).dtype
        values = rising(np.linalg.eigvals(exact).astype(dtype))
        if name == "linalg.eigvals":
            yield Case((x,), values, view=rising)
        else:
            yield Case(
                (x,),
                (values, exact.astype(dtype)),
                view=lambda pair: (rising(pair[0]), _rebuilt(*pair)),
            )
    yield from _refusals(_WIDE)


@cases("linalg.qr")
def _qr(name: str, draw: Draw) -> Iterator[Case]:
    def view(factors: Any) -> tuple[HostArray, ...]:
        q, r = factors
        return (wide(q) @ wide(r)).astype(r.dtype), _gram(q), np.tril(r, -1)

    for x, exact, dtype in _matrices(draw, square=False):
        mode = draw.pick(["reduced", "complete"])
        whole = rounded(exact, dtype)
        side = x.shape[-2] if mode == "complete" else min(x.shape[-2:])
        below = np.zeros((*x.shape[:-2], side, x.shape[-1]), dtype.dtype)
        yield Case((x,), (whole, _identity(whole, side), below), {"mode": mode}, view)
    yield from _refusals(_UNDEFINED)


@cases("linalg.svd linalg.svdvals")
def _svd(name: str, draw: Draw) -> Iterator[Case]:
    def view(factors: Any) -> tuple[HostArray, ...]:
        u, s, vh = factors
        product = (
            wide(u[..., : s.shape[-1]]) * wide(s)[..., None, :] @ wide(vh[..., : s.shape[-1], :])
        )
        return s, product.astype(u.dtype), _gram(u), _gram(vh.swapaxes(-1, -2))

    for x, exact, dtype in _matrices(draw, square=False):
        values = rounded(np.linalg.svd(exact, compute_uv=False), dtype)
        whole = rounded(exact, dtype)
        if name == "linalg.svdvals":
            yield Case((x,), values)
        else:
            full = draw.pick([False, True])
            grams = [_identity(whole, side if full else min(x.shape[-2:])) for side in x.shape[-2:]]
            yield Case((x,), (values, whole, *grams), {"full_matrices": full}, view)
    yield from _refusals(_UNDEFINED)


@cases("linalg.pinv linalg.matrix_rank")
def _truncations(name: str, draw: Draw) -> Iterator[Case]:
    def expected(exact: HostArray, dtype: DType, rtol: Any) -> HostArray:
        if name == "linalg.pinv":
            return rounded(np.linalg.pinv(exact, rtol), dtype)
        values = np.linalg.svd(exact, compute_uv=False)
        return rounded((values > values[..., :1] * np.asarray(rtol)[..., None]).sum(-1), draw.index)

    for x, exact, dtype in _matrices(draw, square=False):
        yield Case((x,), expected(exact, dtype, 1e-9))
    yield Case((_SINGULAR,), expected(wide(_SINGULAR), dtypes.float32, 1e-9))
    x = np.stack([np.diag([4, 2, 1])] * 2).astype("float32")
    for rtol in (0.3, np.array([0.1, 0.6], "float32")):
        yield Case((x,), expected(wide(x), dtypes.float32, rtol), {"rtol": rtol})
    yield from _refusals(_UNDEFINED)


@cases("linalg.matrix_norm")
def _matrix_norm(name: str, draw: Draw) -> Iterator[Case]:
    orders = ["fro", "nuc", 1, -1, 2, -2, np.inf, -np.inf]
    for i, (x, exact, dtype) in enumerate(_matrices(draw, square=False)):
        order = orders[i % len(orders)] if 0 not in x.shape[-2:] else "fro"
        options = {"ord": order, "keepdims": draw.pick([False, True])}
        yield Case((x,), rounded(np.linalg.norm(exact, axis=(-2, -1), **options), dtype), options)
    yield Case((_WIDE,), ValueError, {"ord": 3})


@cases("linalg.vector_norm")
def _vector_norm(name: str, draw: Draw) -> Iterator[Case]:
    for x in draw.tensors():
        x = x if dtype_of(x).kind in (*INEXACT, "bool") else np.asarray(x % 100)
        options = reduction_options(draw, x)
        dtype = draw.floating(dtype_of(x))
        order = draw.pick([2, 2, 1, 0, 3, 0.5, -1, np.inf, -np.inf])
        sizes = np.abs(wide(x.astype(dtype.dtype)))
        norm = {
            0: partial(np.sum, sizes != 0),
            np.inf: partial(np.max, sizes, initial=0),
            -np.inf: partial(np.min, sizes, initial=np.inf),
        }.get(order)
        expected = norm(**options) if norm else np.sum(sizes**order, **options) ** (1 / order)
        yield Case((x,), rounded(expected, dtype), {**options, "ord": order})


@cases("linalg.trace")
def _trace(name: str, draw: Draw) -> Iterator[Case]:
    for x in draw.tensors(least_rank=2):
        offset = draw.integer(-2, 2)
        dtype = total_dtype(draw, x).dtype
        expected = np.asarray(wide(x.astype(dtype)).trace(offset, -2, -1))
        case = Case((x,), expected.astype(dtype), {"offset": offset})
        yield unless_wrapped(case, x.real.astype("float64").trace(offset, -2, -1))


@cases("fft.fft fft.ifft fft.rfft fft.irfft fft.hfft fft.ihfft")
@cases("fft.fftn fft.ifftn fft.rfftn fft.irfftn")
def _transforms(name: str, draw: Draw) -> Iterator[Case]:
    name = name.removeprefix("fft.")
    kinds = {"float"} if name in ("rfft", "ihfft", "rfftn") else INEXACT
    pairs = [(dtype, (3, 4, 5)) for dtype in (*draw.dtypes(kinds), draw.small_int)]
    for given, shape in pairs + [
        (dtypes.float32, shape) for shape in [(2,), (5, 6), (2, 3, 2, 4), (0, 4)]
    ]:
        x = draw.tame(shape, given)
        options = {"norm": draw.pick(["backward", "ortho", "forward"])}
        axes = (draw.axes(x) or (-1,)) if x.size else (-1,)
        sizes = draw.pick([None, tuple(draw.integer(1, 7) for _ in axes)])
        if name.endswith("n"):
            options |= {"s": sizes, "axes": axes}
        else:
            options |= {"n": sizes and sizes[0], "axis": axes[0]}
        dtype = dtypes.promote(draw.floating(given), dtypes.complex64)
        yield Case((x,), rounded(getattr(np.fft, name)(wide(x), **options), dtype), options)
    if draw.dtypes({"complex"}):
        yield Case((_WIDE,), ValueError, {"s": (0,)} if name.endswith("n") else {"n": 0})


@cases("fft.fftfreq fft.rfftfreq")
def _frequencies(name: str, draw: Draw) -> Iterator[Case]:
    for dtype in (None, *draw.dtypes({"float"})):
        n = draw.integer(1, 9)
        expected = getattr(np.fft, name.removeprefix("fft."))(n, 0.3)
        yield Case(
            (n,),
            rounded(expected, dtype or draw.inventory.default_float()),
            {"d": 0.3, "dtype": dtype},
        )
    yield Case((0,), ValueError)
