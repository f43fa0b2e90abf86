"""The cases of the functions that NumPy has beyond the standard."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from crosstensor._base import dtypes
from crosstensor._base.dtypes import INEXACT, INTEGRAL, ORDERED, REAL, STANDARD
from crosstensor._base.typing import HostArray
from crosstensor.testing._suite.cases import (
    Case,
    Draw,
    cases,
    dtype_of,
    rounded,
    unless_wrapped,
    wide,
)
from crosstensor.testing._suite.reductions import reduction_options, total_dtype

_SQUARE = np.ones((2, 2), "float32")


def _doubles(x: HostArray) -> HostArray:
    return x.astype("complex128" if x.dtype.kind == "c" else "float64")


def _modest(draw: Draw, shape: tuple[int, ...], dtype: dtypes.DType) -> HostArray:
    """Draw floats near 1, or integers that do not overflow."""
    if dtype.kind in INEXACT:
        return draw.tame(shape, dtype)
    return np.asarray(draw.random.integers(0, 4, shape)).astype(dtype.dtype)


@cases("top_k")
def _top_k(name: str, draw: Draw) -> Iterator[Case]:
    distinct = draw.random.permutation(120).reshape(3, 40)
    long = [distinct.astype("float32"), distinct.astype("int32"), (distinct // 9).astype("float32")]
    for x in [*draw.tensors(ORDERED, 1), *long]:
        axis = -1 if x.size > 100 else draw.axis(x)
        k = draw.integer(min(x.shape[axis], 1), min(x.shape[axis], 5))
        backwards = np.flip(wide(x), axis).argsort(axis, "stable")
        places = (x.shape[axis] - 1 - np.flip(backwards, axis)).take(range(k), axis)
        expected = np.take_along_axis(x, places, axis), places.astype(draw.index.dtype)
        yield Case((x, k), expected, {"axis": axis})
    yield Case((_SQUARE, 0), (_SQUARE[:, :0], np.ones((2, 0), draw.index.dtype)))
    yield Case((_SQUARE, 3), ValueError)


@cases("logsumexp")
def _logsumexp(name: str, draw: Draw) -> Iterator[Case]:
    far = np.array([[1000, 1001], [-1000, -1001], [-np.inf, -np.inf], [np.inf, 1]], "float32")
    for x in [*draw.tensors({"float"}), far, np.arange(4, dtype="int32")]:
        options = {"axis": 1} if x is far else reduction_options(draw, x)
        if x.ndim == 0:
            yield Case((x,), x, options)
            continue
        expected = np.logaddexp.reduce(_doubles(x), **options, initial=-np.inf)
        yield Case((x,), rounded(expected, draw.floating(dtype_of(x))), options)


@cases("median quantile")
def _quantiles(name: str, draw: Draw) -> Iterator[Case]:
    methods = ["linear", "linear", "lower", "higher", "midpoint", "nearest"]
    holed = np.array([[3, np.nan, 1], [4, 9, 2]], "float32")
    given = [_modest(draw, draw.shape(), d) for d in [*draw.dtypes(REAL), *[dtypes.float32] * 8]]
    for x in [*given, holed, np.ones((), "float32")]:
        options: dict[str, Any] = {"axis": 1} if x is holed else reduction_options(draw, x)
        options["axis"] = options["axis"] if options["axis"] != () else None
        shares = draw.pick([0.3, 1, [0, 0.5, 0.8], np.array([0.125, 0.75], "float32")])
        args = (x,) if name == "median" else (x, shares)
        options |= {} if name == "median" else {"method": draw.pick(methods)}
        keeps_dtype = options.get("method") in ("lower", "higher", "nearest")
        expected = getattr(np, name)(_doubles(x), *args[1:], **options)
        yield Case(
            args,
            rounded(expected, dtype_of(x) if keeps_dtype else draw.floating(dtype_of(x))),
            options,
        )
    half = () if name == "median" else (0.5,)
    ends = np.array([[np.inf, np.inf], [1, np.inf], [-3e38, 3e38]], "float32")
    yield Case((ends, *half), np.array([np.inf, np.inf, 0], "float32"), {"axis": 1})
    yield Case((_SQUARE[:0], *half), np.full(2, np.nan, "float32"), {"axis": 0})
    if name == "quantile":
        yield Case((_SQUARE, 1.5), ValueError)


@cases("nansum nanmean nanmax nanmin")
def _without_nan(name: str, draw: Draw) -> Iterator[Case]:
    void = np.array([[np.nan, np.nan], [np.nan, 2], [-np.inf, np.nan]], "float32")
    kinds = {"nansum": STANDARD - {"complex"}, "nanmean": {"float", "bool"}}.get(name, ORDERED)
    for x in [*draw.tensors(kinds), void]:
        options = {"axis": 1} if x is void else reduction_options(draw, x)
        dtype = {"nansum": total_dtype(draw, x), "nanmean": draw.floating(dtype_of(x))}.get(name)
        dtype = dtype or dtype_of(x)
        try:
            expected = getattr(np, name)(wide(x.astype(dtype.dtype)), **options)
        except ValueError:
            yield Case((x,), ValueError, options)
        else:
            case = Case((x,), np.asarray(expected).astype(dtype.dtype), options)
            yield unless_wrapped(case, getattr(np, name)(x.astype("float64"), **options))
    if name in ("nansum", "nanmean") and draw.dtypes({"complex"}):
        z = np.array([1 + 2j, complex(0, np.nan), 3], "complex64")
        yield Case((z,), np.asarray(getattr(np, name)(z), "complex64"))


@cases("nan_to_num")
def _nan_to_num(name: str, draw: Draw) -> Iterator[Case]:
    for x in draw.tensors():
        dtype = dtype_of(x)
        options = draw.pick([{}, {"nan": 2.0, "posinf": 3, "neginf": -4.5}])
        top = dtypes.float_format(dtypes.real_part(dtype))[2] if dtype.kind in INEXACT else 0
        expected = np.nan_to_num(wide(x), **{"posinf": top, "neginf": -top} | options)
        yield Case((x,), np.asarray(expected).astype(x.dtype), options)


@cases("isclose allclose array_equal")
def _closeness(name: str, draw: Draw) -> Iterator[Case]:
    for x in draw.tensors():
        changed = np.where(draw.random.random(x.shape) < 0.3, np.ones_like(x), x)
        for y in (x.copy(), changed):
            options = {"equal_nan": draw.pick([False, True])}
            yield Case((x, y), np.asarray(getattr(np, name)(wide(x), wide(y), **options)), options)
    x = np.array([1, 1.05, 1.2, 0], "float32")
    y = np.array([[1], [1.125]], "float32")
    options = {} if name == "array_equal" else {"rtol": 0.1, "atol": 0.01}
    yield Case((x, y), np.asarray(getattr(np, name)(x, y, **options)), options)
    if name != "array_equal":
        yield Case((x, 1.0), np.asarray(getattr(np, name)(x, 1.0)))


@cases("bincount")
def _bincount(name: str, draw: Draw) -> Iterator[Case]:
    for dtype in draw.dtypes(INTEGRAL):
        x = draw.random.integers(0, 6, 9).astype(dtype.dtype)
        least = draw.pick([0, 8])
        counts = np.bincount(x.astype("int64"), minlength=least).astype(draw.index.dtype)
        yield Case((x,), counts, {"minlength": least}, is_traceable=False)
        yield Case((x,), np.pad(counts, (0, 4))[:4], {"length": 4})
    for dtype in draw.dtypes({"float"}):
        x = draw.random.integers(0, 4, 9).astype("int32")
        weights = draw.tame((9,), dtype)
        yield Case((x, weights), rounded(np.bincount(x, wide(weights), 5), dtype), {"length": 5})
    yield Case((np.ones(0, "int32"),), np.zeros(2, draw.index.dtype), {"minlength": 2})
    yield Case((_SQUARE[0],), TypeError)


@cases("segment_max segment_min")
def _segment_extremes(name: str, draw: Draw) -> Iterator[Case]:
    for x in draw.tensors(REAL, 1):
        dtype = dtype_of(x)
        ids = draw.random.integers(0, 3, len(x)).astype("int32")
        ends = (-np.inf, np.inf) if dtype.kind == "float" else dtypes.integer_range(dtype)
        of_no_rows = max(ends) if name == "segment_min" else min(ends)
        found = np.full((4, *x.shape[1:]), of_no_rows, wide(x).dtype)
        (np.maximum if name == "segment_max" else np.minimum).at(found, ids, wide(x))
        yield Case((x, ids, 4), found.astype(x.dtype))
    yield Case((_SQUARE, np.array([0, 2], "int32"), 2), IndexError, is_traceable=False)


@cases("interp")
def _interp(name: str, draw: Draw) -> Iterator[Case]:
    ends: list[dict[str, Any]] = [{}, {"left": -5.0, "right": 7}, {"period": 2.75}]
    for dtype in [*draw.dtypes({"float"}), *[dtypes.float32] * 4]:
        xp = np.sort(draw.random.permutation(7)[: draw.integer(1, 5)] / 2 - 1.5).astype(dtype.dtype)
        x = draw.tame(draw.shape(), dtype)
        fp = draw.tame(xp.shape, dtype)
        options = draw.pick(ends)
        x.flat[0] = xp[-1]
        expected = np.interp(wide(x), wide(xp), wide(fp), **options)
        yield Case((x, xp, fp), rounded(expected, dtype), options)
    x = np.array([np.nan, np.inf, -np.inf, 1, 0.5], "float32")
    xp = np.arange(3, dtype="float32")
    fp = np.array([1, 2, np.inf], "float32")
    yield Case((x, xp, fp), np.array([np.nan, np.inf, 1, 2, 1.5], "float32"))
    yield Case((0.5, xp, xp), np.array(0.5, "float32"))
    yield Case((x[:0], xp, xp), x[:0])
    yield Case((x, xp, fp[:2]), ValueError)


@cases("cov")
def _cov(name: str, draw: Draw) -> Iterator[Case]:
    counts = np.array([1, 2, 1, 3, 1], "int32")
    weights = np.linspace(1, 2, 5, dtype="float32")
    variants: list[dict[str, Any]] = [
        *({}, {"bias": True}, {"ddof": 2}, {"fweights": counts}, {"aweights": weights}),
        {"fweights": counts, "aweights": weights},
    ]
    for dtype in [*draw.dtypes({"float", "complex", "int"}), *[dtypes.float32] * 6]:
        by_rows = draw.pick([True, False])
        options = draw.pick(variants)
        shapes = [
            draw.pick([(5,), (3, 5) if by_rows else (5, 3)]) for _ in range(draw.integer(1, 2))
        ]
        tables = [_modest(draw, s, dtype) for s in shapes]
        options = {"rowvar": by_rows} | options
        expected = np.cov(_doubles(tables[0]), *map(_doubles, tables[1:]), **options)  # type: ignore[call-overload]
        yield Case(tuple(tables), rounded(expected, draw.floating(dtype)), options)
    yield Case((_SQUARE[None],), ValueError)


@cases("dot kron")
def _products(name: str, draw: Draw) -> Iterator[Case]:
    shapes = [((3,), (3,)), ((2, 3), (3,)), ((2, 3), (3, 2)), ((2, 2, 3), (2, 3, 2)), ((), (2,))]
    for dtype in [*draw.dtypes(), *[dtypes.float32] * 5]:
        a, b = [_modest(draw, shape, dtype) for shape in draw.pick(shapes)]
        yield Case((a, b), np.asarray(getattr(np, name)(wide(a), wide(b))).astype(dtype.dtype))
    yield Case((_SQUARE[:0], _SQUARE), getattr(np, name)(_SQUARE[:0], _SQUARE))


@cases("diag")
def _diag(name: str, draw: Draw) -> Iterator[Case]:
    for dtype in draw.dtypes():
        for shape in ((draw.integer(0, 3),), (3, 4)):
            x = draw.wild(shape, dtype)
            k = draw.integer(-2, 2)
            yield Case((x, k), np.diag(x, k))
    yield Case((_SQUARE[None],), ValueError)


@cases("dynamic_slice dynamic_update_slice")
def _blocks(name: str, draw: Draw) -> Iterator[Case]:
    for x in draw.tensors():
        sizes = [draw.integer(min(n, 1), n) for n in x.shape]
        asked = [draw.integer(-n - 1, n + 1) for n in x.shape]
        firsts = [
            min(max(at + n * (at < 0), 0), n - size)
            for at, n, size in zip(asked, x.shape, sizes, strict=True)
        ]
        index: Any = (*[slice(at, at + size) for at, size in zip(firsts, sizes, strict=True)], ...)
        starts = [draw.pick([at, np.array(at, "int32"), np.array(at, "int32")]) for at in asked]
        if name == "dynamic_slice":
            yield Case((x, starts, sizes), x[index])
        else:
            block = draw.wild(tuple(sizes), dtype_of(x))
            expected = x.copy()
            expected[index] = block
            yield Case((x, block, starts), expected)
    wrong = ([0, 0], [3, 1]) if name == "dynamic_slice" else (np.ones((3, 1), "float32"), [0, 0])
    yield Case((_SQUARE, *wrong), ValueError)
