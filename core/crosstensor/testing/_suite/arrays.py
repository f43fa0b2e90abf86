"""The cases of the functions that create, rearrange and index tensors."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from crosstensor._base import dtypes as _dtypes
from crosstensor._base.dtypes import INEXACT, INTEGRAL, NUMERIC
from crosstensor._base.typing import HostArray
from crosstensor.testing._suite.cases import Case, Dims, Draw, cases, dtype_of, rounded, wide

_X = np.arange(6, dtype="float32").reshape(2, 3)


def _shape_only(x: HostArray) -> HostArray:
    return np.zeros_like(x)


@cases("zeros ones empty full zeros_like ones_like empty_like full_like")
def _filled(name: str, draw: Draw) -> Iterator[Case]:
    view = _shape_only if "empty" in name else None
    for x in draw.tensors():
        if "full" in name:
            value = wide(draw.pick(draw.edges(dtype_of(x))[-3:])).item()
        else:
            value = 1 if "ones" in name else 0
        extra = (value,) if "full" in name else ()
        expected = np.full(x.shape, value, x.dtype)
        if name.endswith("_like"):
            yield Case((x, *extra), expected, view=view)
        else:
            yield Case((x.shape, *extra), expected, {"dtype": x.dtype}, view)
    if not name.endswith("_like"):
        extra = (1.0,) if name == "full" else ()
        expected = rounded(np.full(2, name in ("full", "ones")), draw.inventory.default_float())
        yield Case((2, *extra), expected, view=view)
        yield Case(((2, -1), *extra), ValueError)


@cases("asarray from_dlpack")
def _conversions(name: str, draw: Draw) -> Iterator[Case]:
    for x in draw.tensors():
        yield Case((x,), x, {"copy": draw.pick([None, True])})
        if name == "asarray" and x.size:
            yield Case((wide(x).tolist(),), x, {"dtype": x.dtype})
    yield Case(("1",), TypeError)


@cases("astype")
def _astype(name: str, draw: Draw) -> Iterator[Case]:
    for x in draw.tensors(is_tame=True):
        dtype = draw.pick(
            draw.dtypes({"complex", "bool"}) if x.dtype.kind == "c" else draw.dtypes()
        )
        x = np.asarray(np.abs(x)) if dtype.kind == "uint" and dtype_of(x).kind == "float" else x
        yield Case((x, dtype), wide(x).astype(dtype.dtype))


@cases("arange")
def _arange(name: str, draw: Draw) -> Iterator[Case]:
    for dtype in draw.dtypes(NUMERIC):
        bounds = draw.pick([(5,), (0,), (3, 100, 7), (100, 2, -9), (5, 1)])
        yield Case(bounds, np.arange(*bounds).astype(dtype.dtype), {"dtype": dtype})
    for dtype in draw.dtypes(INTEGRAL):
        _, top = _dtypes.integer_range(dtype)
        yield Case(
            (top, top - 3, -1), np.array([top, top - 1, top - 2], dtype.dtype), {"dtype": dtype}
        )
    yield Case((4,), rounded(np.arange(4), draw.inventory.default_int()))
    yield Case((-1, 1.05, 0.1), rounded(np.arange(-1, 1.05, 0.1), draw.inventory.default_float()))
    yield Case((0, 5, 0), ValueError)


@cases("linspace")
def _linspace(name: str, draw: Draw) -> Iterator[Case]:
    for dtype in draw.dtypes(INEXACT):
        for count in (0, 1, 7):
            stop = 3 - 2j if dtype.kind == "complex" else 3
            endpoint = draw.pick([False, True])
            expected = np.linspace(-0.1, stop, count, endpoint).astype(dtype.dtype)
            yield Case((-0.1, stop, count), expected, {"dtype": dtype, "endpoint": endpoint})
    yield Case((0, 1, -1), ValueError)


@cases("eye")
def _eye(name: str, draw: Draw) -> Iterator[Case]:
    for dtype in draw.dtypes():
        rows = draw.integer(0, 4)
        columns = draw.pick([None, 0, 2, 5])
        k = draw.integer(-3, 3)
        yield Case(
            (rows, columns), np.eye(rows, columns, k).astype(dtype.dtype), {"k": k, "dtype": dtype}
        )


@cases("meshgrid broadcast_arrays")
def _grids(name: str, draw: Draw) -> Iterator[Case]:
    for dtype in draw.dtypes():
        lengths = [draw.integer(0, 3) for _ in range(draw.integer(1, 3))]
        shapes = [(n,) if name == "meshgrid" else (n, *[1] * i) for i, n in enumerate(lengths)]
        arrays = tuple(draw.wild(shape, dtype) for shape in shapes)
        options = {"indexing": draw.pick(["xy", "ij"])} if name == "meshgrid" else {}
        yield Case(arrays, getattr(np, name)(*arrays, **options), options)


def _rearranging(
    names: str,
    least_rank: int,
    arguments: Callable[[Draw, HostArray], tuple[tuple[Any, ...], dict[str, Any]]],
    *mistakes: Case,
    reference: Callable[..., Any] | None = None,
) -> None:
    """Register functions of one tensor whose results are NumPy's, bit for bit."""

    @cases(names)
    def generate(name: str, draw: Draw) -> Iterator[Case]:
        for x in draw.tensors(least_rank=least_rank):
            args, options = arguments(draw, x)
            yield Case((x, *args), (reference or getattr(np, name))(x, *args, **options), options)
        yield from mistakes


def _order(draw: Draw, x: HostArray) -> Dims:
    return tuple(draw.random.permutation(x.ndim).tolist())


def _moves(draw: Draw, x: HostArray) -> tuple[tuple[Any, ...], dict[str, Any]]:
    source = draw.axes(x)
    return (source, _order(draw, x)[: len(source)]), {}


def _repeats(draw: Draw, x: HostArray) -> tuple[tuple[Any, ...], dict[str, Any]]:
    return (draw.integer(0, 3),), {"axis": draw.pick([None, *[draw.axis(x) for _ in x.shape]])}


def _shifts(draw: Draw, x: HostArray) -> tuple[tuple[Any, ...], dict[str, Any]]:
    axes = draw.axes(x) or None
    return (tuple(draw.integer(-9, 9) for _ in axes) if axes else draw.integer(-9, 9),), {
        "axis": axes
    }


def _padding(draw: Draw, x: HostArray) -> tuple[tuple[Any, ...], dict[str, Any]]:
    mode = draw.pick(["constant", "edge", "reflect", "symmetric", "wrap"]) if x.size else "constant"
    widths = [(draw.integer(0, n), draw.integer(0, n)) for n in x.shape]
    options = {"constant_values": 1} if mode == "constant" else {}
    return (draw.pick([widths, widths, 1, (0, 1)]), mode), options


def _cuts(draw: Draw, x: HostArray) -> tuple[tuple[Any, ...], dict[str, Any]]:
    axis = draw.axis(x)
    return (draw.pick([max(x.shape[axis], 1), [1], [1, 3], [2, 1], [-1, 9]]), axis), {}


def _mistake(error: type[Exception], *args: Any, **options: Any) -> Case:
    return Case((_X, *args), error, options)


_rearranging(
    "reshape",
    0,
    lambda draw, x: ((draw.pick([x.shape[::-1], (x.size, 1), (1, -1)]),), {}),
    *[_mistake(ValueError, shape) for shape in [(0, 3), (2, 2), (-1, -1), (-2, 3)]],
)
_rearranging(
    "swapaxes", 1, lambda draw, x: ((draw.axis(x), draw.axis(x)), {}), _mistake(IndexError, 0, 5)
)
_rearranging(
    "permute_dims",
    0,
    lambda draw, x: ((_order(draw, x),), {}),
    _mistake(ValueError, (0, 0)),
    reference=np.transpose,
)
_rearranging("moveaxis", 0, _moves, _mistake(IndexError, 0, 2), _mistake(ValueError, (0, 1), 0))
_rearranging(
    "matrix_transpose linalg.matrix_transpose",
    2,
    lambda draw, x: ((), {}),
    reference=lambda x: x.swapaxes(-1, -2),
)
_rearranging(
    "expand_dims",
    0,
    lambda draw, x: ((draw.pick([0, -1, x.ndim, (-1, 0)]),), {}),
    _mistake(IndexError, 3),
)
_rearranging(
    "squeeze",
    0,
    lambda draw, x: ((tuple(axis for axis, n in enumerate(x.shape) if n == 1),), {}),
    _mistake(ValueError, 0),
    _mistake(IndexError, 2),
)
_rearranging(
    "broadcast_to",
    0,
    lambda draw, x: (((draw.integer(0, 2), *[3 if n == 1 else n for n in x.shape]),), {}),
    _mistake(ValueError, (3,)),
    _mistake(ValueError, (1, 3)),
)
_rearranging(
    "tile",
    0,
    lambda draw, x: ((tuple(draw.pick([0, 1, 2, 2]) for _ in range(draw.integer(0, 3))),), {}),
    _mistake(ValueError, (1, -1)),
)
_rearranging(
    "repeat",
    0,
    _repeats,
    _mistake(ValueError, -1),
    Case(
        (_X, np.array([2, 0, 1], "int32")), _X.repeat([2, 0, 1], 1), {"axis": 1}, is_traceable=False
    ),
    _mistake(ValueError, [1, 2]),
)
_rearranging(
    "flip",
    0,
    lambda draw, x: ((), {"axis": draw.pick([None, draw.axes(x)])}),
    _mistake(IndexError, axis=2),
)
_rearranging("roll", 0, _shifts, _mistake(IndexError, 1, axis=2))
_rearranging("pad", 1, _padding, _mistake(ValueError, -1), _mistake(ValueError, 1, "mirror"))
_rearranging("split", 1, _cuts, _mistake(ValueError, 2, 1), _mistake(IndexError, 1, 2))
_rearranging(
    "tril triu", 2, lambda draw, x: ((), {"k": draw.integer(-4, 4)}), Case((_X[0],), ValueError)
)
_rearranging(
    "unstack",
    1,
    lambda draw, x: ((), {"axis": draw.axis(x)}),
    _mistake(IndexError, axis=2),
    reference=lambda x, axis: [np.asarray(part, x.dtype) for part in np.moveaxis(x, axis, 0)],
)
_rearranging(
    "linalg.diagonal",
    2,
    lambda draw, x: ((), {"offset": draw.integer(-3, 3)}),
    reference=lambda x, offset: x.diagonal(offset, -2, -1),
)
for _name in ("fftshift", "ifftshift"):
    _rearranging(
        f"fft.{_name}",
        1,
        lambda draw, x: ((), {"axes": draw.axes(x) or None}),
        reference=getattr(np.fft, _name),
    )


@cases("concat stack")
def _joins(name: str, draw: Draw) -> Iterator[Case]:
    for x in draw.tensors(least_rank=int(name == "concat")):
        arrays = [x, draw.wild(x.shape, dtype_of(x))]
        if name == "stack":
            axis = draw.integer(-x.ndim - 1, x.ndim)
            yield Case((arrays,), np.stack(arrays, axis), {"axis": axis})
        else:
            axis = draw.pick([None, draw.axis(x), draw.axis(x)])
            arrays.append(x.take([], axis or 0))
            yield Case((arrays,), np.concatenate(arrays, axis), {"axis": axis})
    yield Case(([_X, _X.T],), ValueError)
    yield Case(([_X, _X],), IndexError, {"axis": 3})


def _indices(draw: Draw, length: int, shape: Dims) -> HostArray:
    dtype = draw.pick(draw.dtypes({"int"}))
    return draw.random.integers(-length, max(length, 1), shape).astype(dtype.dtype)


@cases("take take_along_axis")
def _takes(name: str, draw: Draw) -> Iterator[Case]:
    for x in draw.tensors(least_rank=1):
        axis = draw.axis(x)
        shape = draw.pick([(3,), (3,), (2, 2), ()]) if x.shape[axis] else (0,)
        if name == "take_along_axis":
            shape = [draw.pick([n, n, 1]) for n in x.shape]
            shape[axis] = 3 if x.shape[axis] else 0
        indices = _indices(draw, x.shape[axis], tuple(shape))
        yield Case(
            (x, indices), np.asarray(getattr(np, name)(x, indices, axis), x.dtype), {"axis": axis}
        )
    for index in (3, -4):
        yield Case((_X[0], np.array([index], "int32")), IndexError, is_traceable=False)
    yield Case((_X[0], _X[0]), TypeError)


@cases("segment_sum")
def _segment_sum(name: str, draw: Draw) -> Iterator[Case]:
    for x in draw.tensors(NUMERIC, 1):
        ids = draw.random.integers(0, 3, len(x), "int32")
        sums = wide(np.zeros((4, *x.shape[1:]), x.dtype))
        np.add.at(sums, ids, wide(x))
        yield Case((x, ids, 4), sums.astype(x.dtype))
    yield Case((_X, np.array([0, 2], "int32"), 2), IndexError, is_traceable=False)


def _subscript(draw: Draw, shape: Dims, has_tensors: bool) -> tuple[Any, ...]:
    entries: list[Any] = []
    for length in shape:
        start, stop = (draw.pick([None, None, draw.integer(-5, 5)]) for _ in "12")
        options: list[Any] = [
            slice(None),
            slice(start, stop),
            slice(start, stop, draw.pick([-2, -1, 2])),
        ]
        if length:
            options.append(draw.integer(-length, length - 1))
        if length and has_tensors:
            options += [_indices(draw, length, draw.pick([(3,), (2, 1), ()])) for _ in "123"]
        entries.append(draw.pick(options))
        if draw.integer(0, 5) == 0:
            entries.append(None)
    return tuple(draw.pick([entries, entries, [*entries[:1], ...]]))


@cases("getitem set_at add_at")
def _subscripts(name: str, draw: Draw) -> Iterator[Case]:
    for x in draw.tensors():
        mask = draw.tame(x.shape[: draw.integer(0, x.ndim)], _dtypes.bool_)
        tensors = draw.pick(
            [mask, _subscript(draw, x.shape, True), _subscript(draw, x.shape, True)]
        )
        for index in (_subscript(draw, x.shape, False), tensors):
            picked = np.asarray(x[index], x.dtype)
            written = wide(x)
            if name == "getitem":
                yield Case((x, index), picked, is_traceable=index is not mask)
                continue
            value = draw.tame(picked.shape[draw.integer(0, picked.ndim) :], dtype_of(x))
            if name == "set_at":
                written[index] = wide(value)
            else:
                places = np.arange(x.size).reshape(x.shape)[index].reshape(-1)
                np.add.at(
                    written.reshape(-1),
                    places,
                    np.broadcast_to(wide(value), picked.shape).reshape(-1),
                )
            yield Case(
                (x, index, value),
                written.astype(x.dtype),
                is_traceable=index is not mask or not value.ndim,
            )
    rest = () if name == "getitem" else (1,)
    for index in [
        2,
        (0, -4),
        (0, 0, 0),
        1.0,
        [0, 2],
        (..., ...),
        np.ones(3, bool),
        ([0, 1], [0, 1, 2]),
    ]:
        yield Case((_X, index, *rest), IndexError, is_traceable=False)


@cases("broadcast_shapes")
def _broadcast_shapes(name: str, draw: Draw) -> Iterator[Case]:
    yield Case(((2, 1, 0), (3, 1), ()), (2, 3, 0))
    yield Case(((None, 1), (4,)), (None, 4))
    yield Case(((2,), (3,)), ValueError)


@cases("finfo iinfo")
def _limits(name: str, draw: Draw) -> Iterator[Case]:
    fields = ["bits", "min", "max"]
    if name == "finfo":
        fields += ["eps", "smallest_normal"]
    for dtype in draw.dtypes(INEXACT if name == "finfo" else INTEGRAL):
        if dtype is not _dtypes.bfloat16:
            info = getattr(np, name)(dtype.dtype)
            expected = [np.asarray(getattr(info, field)).item() for field in fields]
            yield Case(
                (draw.tame((1,), dtype),),
                expected,
                view=lambda info: [getattr(info, f) for f in fields],
            )
    yield Case((_dtypes.bool_,), TypeError)


@cases("can_cast isdtype result_type")
def _dtype_rules(name: str, draw: Draw) -> Iterator[Case]:
    dtypes = [dtype for dtype in draw.dtypes() if dtype is not _dtypes.bfloat16]
    for one in dtypes:
        if name == "isdtype":
            for kind, letters in {
                "integral": "iu",
                "real floating": "f",
                "numeric": "iufc",
            }.items():
                yield Case((one, kind), one.dtype.kind in letters)
            continue
        for other in dtypes:
            if name == "can_cast":
                yield Case((one, other), bool(np.can_cast(one.dtype, other.dtype)))
            elif (one.kind in INEXACT) == (other.kind in INEXACT):
                common = _dtypes.of_numpy(np.promote_types(one.dtype, other.dtype))
                yield Case((draw.tame((1,), one), other), draw.inventory.nearest(common))


@cases("__array_namespace_info__")
def _info(name: str, draw: Draw) -> Iterator[Case]:
    names = [dtype.name for dtype in draw.dtypes(INTEGRAL)]
    yield Case((), names, view=lambda info: list(info.dtypes(kind="integral")))
    yield Case((), True, view=lambda info: info.default_device() in info.devices())
