"""The cases of the functions that reduce, search and sort."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from crosstensor._base import dtypes
from crosstensor._base.dtypes import INEXACT, ORDERED, DType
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


def total_dtype(draw: Draw, x: HostArray) -> DType:
    """Return the dtype of a sum."""
    dtype = dtype_of(x)
    if dtype.kind in INEXACT:
        return dtype
    bits = max(dtype.bits, draw.inventory.default_int().bits)
    return draw.inventory.nearest(dtypes.sized("uint" if dtype.kind == "uint" else "int", bits))


def reduction_options(draw: Draw, x: HostArray) -> dict[str, Any]:
    axis = draw.pick([None, draw.axes(x), *[draw.axis(x) for _ in x.shape[:2]]])
    return {"axis": axis, "keepdims": draw.pick([False, True])}


def finite_if_complex(x: HostArray) -> HostArray:
    """Which part of a complex product is infinite, and which NaN, depends on the order of steps."""
    return np.where(np.isfinite(x), x, 1).astype(x.dtype) if x.dtype.kind == "c" else x


def _bad_axes(x: HostArray) -> Iterator[Case]:
    yield Case((x,), IndexError, {"axis": x.ndim})
    yield Case((x,), IndexError, {"axis": -x.ndim - 1})


_SQUARE = np.ones((2, 2), "float32")


@cases("sum prod")
def _totals(name: str, draw: Draw) -> Iterator[Case]:
    for x in draw.tensors():
        x, options = x if name == "sum" else finite_if_complex(x), reduction_options(draw, x)
        dtype = total_dtype(draw, x)
        expected = getattr(np, name)(wide(x.astype(dtype.dtype)), **options)
        case = Case((x,), np.asarray(expected).astype(dtype.dtype), options)
        yield unless_wrapped(case, getattr(np, name)(x.real.astype("float64"), **options))
    if draw.inventory.holds(dtypes.uint8):
        x = np.array([200, 101], "uint8")
        yield Case((x,), np.asarray(getattr(np, name)(x, dtype="uint8")), {"dtype": "uint8"})
    yield Case((_SQUARE,), ValueError, {"axis": (0, -2)})
    yield from _bad_axes(_SQUARE)


@cases("max min all any count_nonzero")
def _exact_reductions(name: str, draw: Draw) -> Iterator[Case]:
    for x in draw.tensors(ORDERED) if name in ("max", "min") else draw.tensors():
        options = reduction_options(draw, x)
        try:
            expected = np.asarray(getattr(np, name)(wide(x), **options))
        except ValueError:
            yield Case((x,), ValueError, options)
        else:
            is_count = name == "count_nonzero"
            kept = expected.astype(x.dtype) if name in ("max", "min") else expected
            yield Case((x,), rounded(expected, draw.index) if is_count else kept, options)
    yield from _bad_axes(_SQUARE)


@cases("mean std var")
def _moments(name: str, draw: Draw) -> Iterator[Case]:
    for x in draw.tensors():
        x = finite_if_complex(x) if dtype_of(x).kind in (*INEXACT, "bool") else np.asarray(x % 100)
        options = reduction_options(draw, x)
        dtype = draw.floating(dtype_of(x))
        exact = wide(x.astype(dtype.dtype))
        if name == "mean":
            yield Case((x,), rounded(exact.mean(**options), dtype), options)
            continue
        correction = draw.pick([0, 0, 1, 1.5])
        counts = np.ones(x.shape).sum(**options)
        spread = np.where(
            counts > correction, getattr(np, name)(exact, **options, ddof=correction), np.nan
        )
        yield Case((x,), rounded(spread, dtype), {**options, "correction": correction})
    yield from _bad_axes(_SQUARE)


@cases("cumulative_sum cumulative_prod")
def _running_totals(name: str, draw: Draw) -> Iterator[Case]:
    function, first = (np.cumsum, 0) if name == "cumulative_sum" else (np.cumprod, 1)
    for x in draw.tensors(least_rank=1):
        x, axis, dtype = finite_if_complex(x) if first else x, draw.axis(x), total_dtype(draw, x)
        options = {"axis": axis, "include_initial": draw.pick([False, True])}
        expected = function(wide(x.astype(dtype.dtype)), axis)
        if options["include_initial"]:
            expected = np.insert(expected, 0, first, axis)
        case = Case((x,), expected.astype(dtype.dtype), options)
        yield unless_wrapped(case, function(x.real.astype("float64"), axis))
    yield Case((_SQUARE,), ValueError)
    yield from _bad_axes(_SQUARE)


@cases("diff")
def _diff(name: str, draw: Draw) -> Iterator[Case]:
    for x in draw.tensors(least_rank=1):
        options = {"axis": draw.axis(x), "n": draw.pick([1, 1, 2, 3])}
        edges = draw.pick([{}, {"prepend": x}, {"append": draw.tame((), dtype_of(x))}])
        exact: dict[str, Any] = {key: wide(edge) for key, edge in edges.items()}
        expected = np.diff(wide(x), **options, **exact)
        yield Case((x,), expected.astype(x.dtype), {**options, **edges})
    yield Case((_SQUARE,), ValueError, {"n": -1})


@cases("argmax argmin")
def _places_of_extremes(name: str, draw: Draw) -> Iterator[Case]:
    for x in draw.tensors(ORDERED):
        axis = draw.pick([None, *[draw.axis(x) for _ in x.shape]])
        options = {"axis": axis, "keepdims": draw.pick([False, True])}
        try:
            yield Case((x,), rounded(getattr(np, name)(wide(x), **options), draw.index), options)
        except ValueError:
            yield Case((x,), ValueError, options)
    for row in ([1, np.nan, 3, np.nan], [np.inf, -np.inf, np.nan], [np.inf] * 2, [-np.inf] * 2):
        yield Case((np.array(row, "float32"),), rounded(getattr(np, name)(row), draw.index))
    yield from _bad_axes(_SQUARE)


@cases("sort argsort")
def _sorts(name: str, draw: Draw) -> Iterator[Case]:
    for x in draw.tensors(ORDERED, 1):
        axis = draw.axis(x)
        descending = draw.pick([False, True])
        ranks = np.unique(wide(x), return_inverse=True)[1].reshape(x.shape)
        order = np.argsort(-ranks if descending else ranks, axis, "stable")
        expected = (
            np.take_along_axis(x, order, axis) if name == "sort" else rounded(order, draw.index)
        )
        yield Case((x,), expected, {"axis": axis, "descending": descending})
    yield from _bad_axes(_SQUARE)


@cases("searchsorted")
def _searchsorted(name: str, draw: Draw) -> Iterator[Case]:
    for x in draw.tensors(ORDERED):
        among = draw.wild((draw.pick([0, 1, 9, 9, 9]),), dtype_of(x))
        side = draw.pick(["left", "right"])
        order = rounded(np.argsort(wide(among)), draw.index)
        expected = rounded(np.searchsorted(wide(among[order]), wide(x), side), draw.index)
        yield draw.pick(
            [
                Case((among[order], x), expected, {"side": side}),
                Case((among, x), expected, {"side": side, "sorter": order}),
            ]
        )
    yield Case((np.arange(4, dtype="int32"), 1.5), rounded(2, draw.index))
    yield Case((_SQUARE, _SQUARE), ValueError)


@cases("nonzero")
def _nonzero(name: str, draw: Draw) -> Iterator[Case]:
    for x in [*draw.tensors(least_rank=1), _SQUARE * 0]:
        yield Case((x,), [rounded(i, draw.index) for i in np.nonzero(wide(x))], is_traceable=False)
    yield Case((np.ones((), "float32"),), ValueError)


@cases("isin")
def _isin(name: str, draw: Draw) -> Iterator[Case]:
    for x in draw.tensors():
        among = draw.wild(draw.pick([(0,), (), (5,), (2, 3)]), dtype_of(x))
        invert = draw.pick([False, True])
        found = (wide(x)[..., None] == wide(among).reshape(-1)).any(-1)
        yield Case((x, among), np.asarray(found != invert), {"invert": invert})
    yield Case((2, np.arange(3, dtype="int32")), np.array(True))


@cases("unique_all unique_counts unique_inverse unique_values")
def _unique(name: str, draw: Draw) -> Iterator[Case]:
    for x in draw.tensors():
        flat = wide(x).reshape(-1)
        if x.dtype.kind == "c":
            order = np.lexsort([flat.imag, flat.real])
        else:
            order = flat.argsort(kind="stable")
        starts = np.append(True, flat[order][1:] != flat[order][:-1])[: flat.size]
        inverse = np.empty(flat.shape, int)
        inverse[order] = np.cumsum(starts) - 1
        values = x.reshape(-1)[order[starts]]
        indices, inverse, counts = (
            rounded(part, draw.index)
            for part in (order[starts], inverse.reshape(x.shape), np.bincount(inverse))
        )
        expected = {
            "unique_all": (values, indices, inverse, counts),
            "unique_counts": (values, counts),
            "unique_inverse": (values, inverse),
            "unique_values": values,
        }
        yield Case((x,), expected[name], is_traceable=False)
