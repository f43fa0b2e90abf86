"""What each of NumPy's ufuncs computes: a function of `xt`, or a formula of several."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import crosstensor as xt
from crosstensor import Array
from crosstensor._array.numpy.arguments import alike, array, floating, kind
from crosstensor._array.numpy.checks import check_integers, check_real, host_values, is_known_finite
from crosstensor._array.numpy.shortcuts import with_shortcut
from crosstensor._base.dtypes import INEXACT


def _of_reals(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    def apply(*operands: Any) -> Any:
        check_real(name, *operands)
        return function(*operands)

    return apply


def _numeric(x: Array) -> Array:
    """NumPy has some ufuncs for no bools, and takes those as its least integers."""
    return x.astype("int8") if kind(x) == "bool" else x


def _conjugate(x: Array) -> Array:
    return xt.conj(x) if kind(x) == "complex" else xt.positive(_numeric(x))


def _reciprocal(x: Array) -> Array:
    result = xt.reciprocal(x)
    return result if kind(x) in INEXACT else result.astype(_numeric(x).dtype)


def _cube_root(x: Array) -> Array:
    x = floating(x)
    root = xt.sign(x) * abs(x) ** (1 / 3)
    is_regular = xt.isfinite(x) & (x != 0)
    root = xt.where(is_regular, root, 1)
    cube = xt.where(is_regular, x, 1)
    # A third is not exact, and one step of Newton's method restores the last digits.
    refined = root - (root - cube / (root * root)) / 3
    return xt.where(is_regular, refined, x)


def _truncated_remainder(x: Any, y: Any) -> Array:
    if kind(x) == "float" or kind(y) == "float":
        size = xt.remainder(_magnitude(x), _magnitude(y))
        return xt.copysign(size, x)
    # The least integer has no absolute value, so the floored remainder is corrected instead.
    x, y = [_numeric(each) for each in alike(x, y)]
    rest = xt.remainder(x, y)
    return xt.where((rest != 0) & ((x < 0) != (y < 0)), rest - y, rest)


def _magnitude(x: Any) -> Any:
    is_small_integer = isinstance(x, Array) and kind(x) == "int" and xt.dtype(x).bits < 32
    return abs(x.astype("int32") if is_small_integer else x)


def _log_of_powers_of_two(x: Any, y: Any) -> Array:
    x, y, _ = alike(x, y, 1.0)
    # Only the gap is scaled, so that large operands keep their digits.
    is_first = x > y
    gap = xt.where(x == y, 0, xt.where(is_first, y - x, x - y))
    greater = xt.where(x == y, x / 2 + y / 2, xt.where(is_first, x, y))
    return greater + xt.log1p(2.0**gap) / math.log(2)


def _ignoring_nan(function: Callable[..., Array]) -> Callable[..., Array]:
    def apply(x: Any, y: Any) -> Array:
        both = function(x, y)
        if both.ndim and is_known_finite(both):
            return both
        return xt.where(xt.isnan(array(x)), y, xt.where(xt.isnan(array(y)), x, both))

    return apply


def _heaviside(x: Any, at_zero: Any) -> Array:
    x, at_zero, _ = alike(x, at_zero, 1.0)
    return xt.where(x == 0, at_zero, xt.maximum(xt.sign(x), 0))


def _as_doubles(x: Any) -> Any:
    if not xt.is_tensor(x):
        return x
    return x.astype(complex if xt.dtype(x).kind == "complex" else float)


_exp2 = with_shortcut("exp2", lambda x: 2.0**x)


def _ldexp(x: Any, n: Any) -> Array:
    check_integers("the exponents of ldexp", array(n))
    x = floating(x)
    reach = math.frexp(xt.finfo(x.dtype).max)[1] - 2
    exponents = host_values(array(n))
    if (
        exponents is not None
        and exponents.size
        and -reach <= exponents.min() <= exponents.max() <= reach
    ):
        return x * _exp2(array(n).astype(x.dtype))

    # Scale in three steps, as `2**n` itself may overflow where the result does not.
    n = xt.clip(floating(n).astype(x.dtype), -3 * reach, 3 * reach)
    third = xt.trunc(n / 3)
    return x * 2.0**third * 2.0**third * 2.0 ** (n - 2 * third)


def _spacing(x: Array) -> Array:
    x = floating(x)
    return xt.nextafter(x, xt.copysign(xt.full_like(x, math.inf), x)) - x


def _fraction_and_whole(x: Array) -> tuple[Array, Array]:
    x = floating(x)
    whole = xt.trunc(x)
    fraction = xt.where(xt.isinf(x), 0, x - whole)
    return xt.copysign(fraction, x), whole


_SAME_UNARY = (
    "ceil cos cosh exp expm1 floor isfinite isinf isnan log log10 log1p log2 logical_not negative "
    "positive sign signbit sin sinh sqrt square tan tanh trunc"
)
_SAME_BINARY = (
    "add bitwise_and bitwise_or bitwise_xor copysign divide equal floor_divide greater "
    "greater_equal hypot less less_equal logaddexp logical_and logical_or logical_xor matmul "
    "maximum minimum multiply nextafter not_equal remainder subtract vecdot"
)
UNARY: dict[str, Callable[..., Any]] = {
    **{name: getattr(xt, name) for name in _SAME_UNARY.split()},
    **{
        f"{prefix}{name}": getattr(xt, f"a{name}")
        for prefix in ("a", "arc")
        for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")
    },
    **dict.fromkeys(("abs", "absolute"), xt.abs),
    **dict.fromkeys(("conj", "conjugate"), _conjugate),
    **dict.fromkeys(("invert", "bitwise_invert", "bitwise_not"), xt.bitwise_invert),
    **dict.fromkeys(("deg2rad", "radians"), _of_reals("deg2rad", lambda x: x * (math.pi / 180))),
    **dict.fromkeys(("rad2deg", "degrees"), _of_reals("rad2deg", lambda x: x * (180 / math.pi))),
    "cbrt": _of_reals("cbrt", _cube_root),
    "exp2": _exp2,
    "fabs": _of_reals("fabs", lambda x: abs(floating(x))),
    "modf": _fraction_and_whole,
    "reciprocal": _reciprocal,
    "rint": lambda x: xt.round(floating(x)),
    "spacing": _spacing,
}
BINARY: dict[str, Callable[..., Any]] = {
    **{name: getattr(xt, name) for name in _SAME_BINARY.split()},
    **dict.fromkeys(("pow", "power"), xt.pow),
    **dict.fromkeys(("atan2", "arctan2"), xt.atan2),
    "divmod": lambda x, y: (xt.floor_divide(x, y), xt.remainder(x, y)),
    "float_power": lambda x, y: xt.pow(_as_doubles(x), _as_doubles(y)),
    "fmax": with_shortcut("fmax", _ignoring_nan(xt.maximum)),
    "fmin": with_shortcut("fmin", _ignoring_nan(xt.minimum)),
    "fmod": _of_reals("fmod", with_shortcut("fmod", _truncated_remainder)),
    "heaviside": _of_reals("heaviside", with_shortcut("heaviside", _heaviside)),
    "ldexp": _of_reals("ldexp", _ldexp),
    "left_shift": xt.bitwise_left_shift,
    "logaddexp2": _of_reals("logaddexp2", with_shortcut("logaddexp2", _log_of_powers_of_two)),
    "mod": xt.remainder,
    "right_shift": xt.bitwise_right_shift,
    "true_divide": xt.divide,
}
