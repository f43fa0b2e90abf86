"""The cases of the elementwise functions."""

import math
from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import Any

import numpy as np

from crosstensor._base import dtypes as _dtypes
from crosstensor._base.dtypes import INEXACT, INTEGRAL, NUMERIC, ORDERED, REAL, STANDARD, DType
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

_BITS = INTEGRAL | {"bool"}
_MOST_PAIRS = 1600


def _floor_divide(x: HostArray, y: HostArray) -> HostArray:
    if x.dtype.kind != "f":
        return x // y
    return np.where(np.isinf(x) | np.isinf(y), np.floor(x / y), x // y)


def _sign(x: HostArray) -> HostArray:
    if x.dtype.kind != "c":
        return np.sign(x)
    real, imag = (np.where(np.isinf(part), np.sign(part), 0) for part in (x.real, x.imag))
    at_infinity = np.where(real * imag == 0, real + 1j * imag, np.nan * (1 + 1j))
    unit = np.where(np.isinf(x), at_infinity, np.where(x == 0, 0, x / np.abs(x)))
    return np.where(np.isnan(x), np.nan * (1 + 1j), unit)


def _expm1(x: HostArray) -> HostArray:
    if x.dtype.kind != "c":
        return np.expm1(x)
    return np.where(np.abs(x.real) < 1, np.expm1(x), np.exp(x) - 1)


def _pow(x: HostArray, y: HostArray) -> HostArray:
    if x.dtype.kind != "c":
        return np.power(x, y)
    return np.where((x == 0) & (y.real > 0), 0, np.power(x, y))  # Older NumPy gives NaN there.


def _tanh(x: HostArray) -> HostArray:
    result = np.array(np.tanh(x))
    if x.dtype.kind == "c":  # Older C libraries give NaN in both parts.
        result.real = np.where(x.real == 0, x.real, result.real)
    return result


def _rounding(function: Callable[[HostArray], HostArray]) -> Callable[[HostArray], HostArray]:
    return lambda x: function(x) if x.dtype.kind in "fc" else x


def _comparison(
    function: Callable[[HostArray, HostArray], HostArray],
) -> Callable[[HostArray, HostArray], HostArray]:
    def compare(x: HostArray, y: HostArray) -> HostArray:
        are_exact = x.dtype.kind in "iu" and y.dtype.kind in "iu"
        return function(x.astype(object), y.astype(object)) if are_exact else function(x, y)

    return compare


def _acosh(x: HostArray) -> HostArray:
    is_open = (x.real == 0) & np.isnan(x.imag)
    if not is_open.any():
        return np.arccosh(x)
    return np.where(is_open, complex(np.nan, np.pi / 2), np.arccosh(x))


_COMPARISONS = ("equal", "not_equal", "less", "less_equal", "greater", "greater_equal")

_OVERFLOWING: dict[str, Callable[..., Any]] = {
    "add": np.add,
    "subtract": np.subtract,
    "multiply": np.multiply,
    "floor_divide": lambda x, y: np.where(y == -1, -x, 0),
    "bitwise_left_shift": lambda x, count: np.where(count < 0, 0, x * 2**count),
}

# Where NumPy's function has another name, departs from the standard, or differs between versions.
_REFERENCES: dict[str, Callable[..., Any]] = {
    **{
        name: getattr(np, f"arc{name[1:]}")
        for name in ["acos", "asin", "asinh", "atan", "atan2", "atanh"]
    },
    **{name: _rounding(getattr(np, name)) for name in ("ceil", "floor", "trunc", "round")},
    **{name: _comparison(getattr(np, name)) for name in _COMPARISONS},
    "acosh": _acosh,
    "bitwise_invert": np.invert,
    "bitwise_left_shift": np.left_shift,
    "bitwise_right_shift": np.right_shift,
    "conj": _rounding(np.conj),
    "erf": np.vectorize(math.erf, otypes="d"),
    "expm1": _expm1,
    "floor_divide": _floor_divide,
    "nextafter": lambda x, y: np.where(x == y, y, np.nextafter(x, y)),
    "pow": _pow,
    "reciprocal": lambda x: 1 / x,
    "sign": _sign,
    "tan": lambda x: np.tan(x) if x.dtype.kind != "c" else _mirrored(_tanh(_mirrored(x))),
    "tanh": _tanh,
}


def _mirrored(z: HostArray) -> HostArray:
    result = np.empty_like(z)
    result.real = z.imag
    result.imag = z.real
    return result


def _case(name: str, operands: list[Any], dtype: DType) -> Case:
    """Compute a function whose operands have been brought to one dtype."""
    reference = _REFERENCES.get(name) or getattr(np, name)
    common = [np.asarray(x).astype(dtype.dtype) for x in operands]
    if name in ("sin", "cos", "tan"):  # These would magnify the rounding of a large integer.
        common = [x.astype(np.promote_types(wide(x).dtype, "float64")) for x in operands]
    result = np.asarray(reference(*(common if name == "nextafter" else map(wide, common))))
    is_truth = result.dtype.kind in "bO"
    expected = result.astype(bool) if is_truth else rounded(result, dtype)
    return Case(tuple(operands), expected, is_pointwise=True)


def _computed_in(draw: Draw, dtype: DType, kinds: Collection[str]) -> DType | None:
    if dtype.kind in kinds:
        return dtype
    is_lifted = "float" in kinds and "int" not in kinds and dtype.kind != "complex"
    return draw.inventory.default_float() if is_lifted else None


def _unary(kinds: Collection[str], name: str, draw: Draw) -> Iterator[Case]:
    for given in draw.dtypes():
        x = draw.edges(given)
        dtype = _computed_in(draw, given, kinds)
        if dtype is None:
            yield Case((x,), TypeError)
        elif given.kind == "complex" and name in ("square", "reciprocal"):
            yield _case(name, [x[np.abs(x) < 100]], dtype)
        else:
            yield _case(name, [np.concatenate([x, draw.tame((16,), given)])], dtype)
    for shape in [(), (2, 0)]:
        dtype = draw.pick(draw.dtypes(kinds))
        yield _case(name, [draw.tame(shape, dtype)], dtype)


def _binary(kinds: Collection[str], name: str, draw: Draw) -> Iterator[Case]:
    for given in draw.dtypes():
        edges = draw.edges(given)
        dtype = _computed_in(draw, given, kinds)
        if dtype is None:
            yield Case((edges, edges), TypeError)
            continue
        if given.kind == "complex":
            edges = edges[np.abs(edges) < 3] if name in ("multiply", "divide", "pow") else edges
            edges = np.append(draw.random.choice(edges, int(_MOST_PAIRS**0.5)), edges[:1])
        others = edges[edges >= 0] if name == "pow" and given.kind == "int" else edges
        yield _case(name, [edges[:, None], others], dtype)
    dtypes = draw.dtypes(kinds)
    for shapes in [((), ()), ((2, 0), (1,)), ((2, 1, 3), (4, 1))]:
        dtype = draw.pick([_dtypes.float32] if "float" in kinds and shapes[1] == (4, 1) else dtypes)
        x, y = (draw.tame(shape, dtype) for shape in shapes)
        yield _case(
            name, [x, np.asarray(y % 5) if name == "pow" and dtype.kind == "int" else y], dtype
        )
    for flip in (1, -1):
        dtype = draw.pick([d for d in dtypes if d.kind != "bool" or len(dtypes) == 1])
        x = draw.tame((3,), dtype)
        yield _case(name, [x % 5 if dtype.kind == "int" else x, 3][::flip], dtype)
    one, other = (
        draw.tame((8,), draw.pick(draw.dtypes(set(kinds) - INEXACT or kinds))) for _ in "12"
    )
    promoted = _dtypes.promote(dtype_of(one), dtype_of(other))
    dtype = draw.inventory.nearest(promoted)
    if name in _COMPARISONS:
        yield Case((one, other), np.asarray(_REFERENCES[name](one, other), bool))
    elif name != "pow" and dtype.kind in kinds:
        case = _case(name, [one, other], dtype)
        if dtype.bits < promoted.bits and case.expected.dtype.kind == "i":
            floats = one.astype("float64"), other.astype("float64")
            estimate = _OVERFLOWING[name](*floats) if name in _OVERFLOWING else 0
            case = unless_wrapped(case, *floats, estimate)
        yield case
    yield Case((draw.tame((2,), dtypes[-1]), draw.tame((3,), dtypes[-1])), ValueError)


for _generator, _kinds, _names in [
    (_unary, INEXACT, "acos acosh asin asinh atan atanh cos cosh sin sinh tan tanh"),
    (_unary, INEXACT, "exp expm1 log log1p log2 log10 reciprocal sqrt"),
    (_unary, {"float"}, "erf signbit"),
    (_unary, NUMERIC, "negative positive round sign square"),
    (_unary, ORDERED, "ceil floor trunc"),
    (_unary, STANDARD, "abs conj imag real isfinite isinf isnan logical_not"),
    (_unary, _BITS, "bitwise_invert"),
    (_binary, STANDARD, "add multiply equal not_equal logical_and logical_or logical_xor"),
    (_binary, NUMERIC, "pow subtract"),
    (_binary, INEXACT, "divide"),
    (_binary, REAL, "floor_divide remainder"),
    (_binary, {"float"}, "atan2 copysign hypot logaddexp nextafter"),
    (_binary, ORDERED, "greater greater_equal less less_equal maximum minimum"),
    (_binary, _BITS, "bitwise_and bitwise_or bitwise_xor"),
    (_binary, INTEGRAL, "bitwise_left_shift bitwise_right_shift"),
]:
    cases(_names)(partial(_generator, _kinds))


@cases("clip")
def _clip(name: str, draw: Draw) -> Iterator[Case]:
    for x in draw.tensors(REAL):
        low, high = (draw.wild(shape, dtype_of(x)) for shape in (x.shape[-1:], ()))
        low, high = draw.pick([(low, high), (low, high), (None, high), (low, None), (1, 2), (2, 1)])
        clipped = wide(x) if low is None else np.maximum(wide(x), wide(np.asarray(low, x.dtype)))
        clipped = clipped if high is None else np.minimum(clipped, wide(np.asarray(high, x.dtype)))
        yield Case((x, low, high), np.asarray(clipped).astype(x.dtype))
    if draw.inventory.holds(_dtypes.uint8):
        x = draw.edges(_dtypes.uint8)
        yield Case((x,), x)
        yield Case((x, -1, 300), x)
    x = draw.edges(_dtypes.float32)
    yield Case((x, -1.0, 2), np.clip(x, -1, 2))
    yield Case((x, math.nan, 2), x * np.nan)
    yield Case((x, np.zeros(1, x.dtype), np.array(np.nan, x.dtype)), x * np.nan)


@cases("where")
def _where(name: str, draw: Draw) -> Iterator[Case]:
    for x in draw.tensors():
        mask = draw.tame(x.shape[1:], _dtypes.bool_)
        y = draw.wild(x.shape[-1:], dtype_of(x))
        yield Case((mask, x, y), np.where(mask, x, y))
    mask = draw.edges(_dtypes.float32)
    x = np.array([[1], [2]], draw.small_int.dtype)
    yield Case((mask, x, 3), np.where(mask, x, 3).astype(x.dtype))
    yield Case((mask, 0.5, 3), rounded(np.where(mask, 0.5, 3), draw.inventory.default_float()))
    yield Case((mask > 0, x[:, 0], x[:, 0]), ValueError)
