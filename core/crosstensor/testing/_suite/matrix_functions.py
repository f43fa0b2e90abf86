"""The cases of least squares, triangular systems, and functions of a matrix."""

from collections.abc import Callable, Iterator

import numpy as np

from crosstensor._base import dtypes
from crosstensor._base.dtypes import INEXACT, DType
from crosstensor._base.typing import HostArray
from crosstensor.testing._suite.cases import Case, Draw, cases, rounded, wide

_SQUARE = np.eye(2, dtype="float32")


def _dtypes(draw: Draw) -> list[DType]:
    return [*draw.dtypes(INEXACT), *[dtypes.float32] * 4]


def _dominant(draw: Draw, shape: tuple[int, ...], dtype: DType) -> HostArray:
    return (wide(draw.tame(shape, dtype)) / 2 + 3 * np.eye(shape[-2], shape[-1])).astype(
        dtype.dtype
    )


def _adjoint(x: HostArray) -> HostArray:
    return x.swapaxes(-1, -2).conj()


def _of_eigenvalues(function: Callable[[HostArray], HostArray], x: HostArray) -> HostArray:
    values, vectors = np.linalg.eig(wide(x))
    result = (vectors * function(values)[..., None, :]) @ np.linalg.inv(vectors)
    return result if x.dtype.kind == "c" else result.real


@cases("linalg.lstsq")
def _lstsq(name: str, draw: Draw) -> Iterator[Case]:
    for dtype in _dtypes(draw):
        a = _dominant(draw, draw.pick([(5, 3), (4, 2), (3, 3), (2, 4)]), dtype)
        b = draw.tame((len(a), *draw.pick([(), (2,)])), dtype)
        x, residuals, rank, values = np.linalg.lstsq(wide(a), wide(b), rcond=None)
        found = rounded(x, dtype), rounded(residuals, dtype), rounded(rank, draw.index)
        yield Case((a, b), (*found, rounded(values, dtype)))
    a = np.ones((3, 2), "float32")
    b = np.array([1, 2, 3], "float32")
    yield Case((a, b), (np.ones(2, "float32"), b[1:2]), view=lambda result: result[:2])
    yield Case((_SQUARE, b), ValueError)


@cases("linalg.solve_triangular")
def _solve_triangular(name: str, draw: Draw) -> Iterator[Case]:
    for dtype in _dtypes(draw):
        a = _dominant(draw, (*draw.pick([(), (2,)]), 3, 3), dtype)
        b = draw.tame(draw.pick([(3,), (3, 2), (2, 3, 1)]), dtype)
        lower = draw.pick([False, True])
        unit = draw.integer(0, 2) == 0
        trans = draw.integer(0, 2)
        read = np.tril(wide(a), -unit) if lower else np.triu(wide(a), +unit)
        read = read + unit * np.eye(3)
        x = np.linalg.inv([read, read.swapaxes(-1, -2), _adjoint(read)][trans]) @ wide(b)
        options = {"trans": draw.pick([trans, "NTC"[trans]]), "lower": lower, "unit_diagonal": unit}
        yield Case((a, b), rounded(x, dtype), options)
    yield Case((_SQUARE, _SQUARE[:, :0]), _SQUARE[:, :0])
    yield Case((_SQUARE[None], np.ones(3, "float32")), ValueError)


@cases("linalg.expm")
def _expm(name: str, draw: Draw) -> Iterator[Case]:
    for dtype in _dtypes(draw):
        x = draw.tame((*draw.pick([(), (2,)]), 3, 3), dtype)
        yield Case((x,), rounded(_of_eigenvalues(np.exp, x), dtype))
    turns = np.array([[[0, a], [-a, 0]] for a in (0, 0.01, 20)], "float32")
    yield Case((turns,), rounded(_of_eigenvalues(np.exp, turns), dtypes.float32))
    unfit = np.stack([0 * _SQUARE, _SQUARE * np.nan])
    yield Case((unfit,), np.stack([_SQUARE, _SQUARE * np.nan]))
    yield Case((_SQUARE[:0, :0],), _SQUARE[:0, :0])
    yield Case((_SQUARE[:1],), ValueError)


@cases("linalg.sqrtm")
def _sqrtm(name: str, draw: Draw) -> Iterator[Case]:
    for dtype in _dtypes(draw):
        root = wide(_dominant(draw, (*draw.pick([(), (2,)]), 3, 3), dtype))
        x = (root @ _adjoint(root)).astype(dtype.dtype)
        yield Case((x,), rounded(_of_eigenvalues(np.sqrt, x), dtype))
    yield Case((np.diag([4, 0]).astype("float32"),), np.diag([2, 0]).astype("float32"))
    yield Case((_SQUARE[:0, :0],), _SQUARE[:0, :0])
    yield Case((_SQUARE[:1],), ValueError)
