"""NumPy's arithmetic that is no ufunc: rounding, parts and closeness."""

from __future__ import annotations

import math

import numpy as np

import crosstensor as xt
from crosstensor import Array
from crosstensor._array.numpy.arguments import ArrayLike, array, floating, kind, operand
from crosstensor._array.numpy.checks import check_real
from crosstensor._array.numpy.shortcuts import with_shortcut
from crosstensor._array.numpy.table import OWN, missing, offered, stored
from crosstensor._array.results import as_scalar
from crosstensor._calls.numbers import number_kind


@offered(order=OWN)
def clip(
    a: ArrayLike,
    a_min: ArrayLike = None,
    a_max: ArrayLike = None,
    *,
    min: ArrayLike = None,
    max: ArrayLike = None,
) -> Array:
    has_old_names = a_min is not None or a_max is not None
    has_new_names = min is not None or max is not None
    if has_old_names and has_new_names:
        raise ValueError("clip got its bounds twice; give a_min and a_max, or min and max")
    return array(a).clip(a_min, a_max) if has_old_names else array(a).clip(min, max)


@offered("round", "around", "round_", order=OWN)
def round(a: ArrayLike, decimals: int = 0) -> Array:
    return array(a).round(decimals)


@offered(order=OWN)
def fix(x: ArrayLike) -> Array:
    return xt.trunc(array(x))


@offered(order=OWN)
def real(val: ArrayLike) -> Array:
    return array(val).real


@offered(order=OWN)
def imag(val: ArrayLike) -> Array:
    return array(val).imag


_radians = with_shortcut("angle", lambda z: xt.atan2(z.imag, z.real))


@offered()
def angle(z: ArrayLike, deg: bool = False) -> Array:
    radians = _radians(array(z))
    return radians * (180 / math.pi) if deg else radians


@offered(order=OWN)
def isreal(x: ArrayLike) -> Array:
    return array(x).imag == 0


@offered()
def iscomplex(x: ArrayLike) -> Array:
    z = array(x)
    return z.imag != 0 if kind(z) == "complex" else xt.zeros_like(z, dtype=bool)


@offered(order=OWN)
def isposinf(x: ArrayLike) -> Array:
    check_real("isposinf", x)
    return array(x) == math.inf


@offered(order=OWN)
def isneginf(x: ArrayLike) -> Array:
    check_real("isneginf", x)
    return array(x) == -math.inf


@offered(order=OWN)
def nan_to_num(
    x: ArrayLike,
    copy: bool = True,
    nan: ArrayLike = 0.0,
    posinf: ArrayLike = None,
    neginf: ArrayLike = None,
) -> Array:
    values = array(x)
    if all([each is None or number_kind(each) for each in (nan, posinf, neginf)]):
        result = xt.nan_to_num(values, nan=nan, posinf=posinf, neginf=neginf)
    elif kind(values) == "complex":
        raise missing("nan_to_num of complex numbers, with arrays to fill in,")
    else:
        result = _filled(values, nan, posinf, neginf)
    if not copy and isinstance(x, (Array, np.ndarray)):
        stored(result, x)
        result = values
    return result if values.ndim else as_scalar(result.copy())


def _filled(x: Array, nan: ArrayLike, posinf: ArrayLike, neginf: ArrayLike) -> Array:
    """Replace by arrays, which broadcast and keep their gradients."""
    if kind(x) != "float":
        return x.copy("K")
    result = xt.nan_to_num(x)
    for places, value in ((xt.isnan(x), nan), (x == math.inf, posinf), (x == -math.inf, neginf)):
        if value is not None:
            filling = xt.broadcast_to(array(value).astype(x.dtype), x.shape)
            result = xt.where(places, filling, result)
    return result


@offered(order=OWN)
def isclose(
    a: ArrayLike, b: ArrayLike, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Array:
    return xt.isclose(operand(a), operand(b), rtol, atol, equal_nan)


@offered(order=OWN)
def allclose(
    a: ArrayLike, b: ArrayLike, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Array:
    return isclose(a, b, rtol, atol, equal_nan).all()


@offered(order=OWN)
def array_equal(a1: ArrayLike, a2: ArrayLike, equal_nan: bool = False) -> Array:
    return xt.array_equal(array(a1), array(a2), equal_nan)


@offered()
def sinc(x: ArrayLike) -> Array:
    x = floating(x)
    turned = math.pi * xt.where(x == 0, 1, x)
    return xt.where(x == 0, 1, xt.sin(turned) / turned)
