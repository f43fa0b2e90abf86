"""Integers that float32 cannot tell apart, on their way to a floating or a bool result."""

import numpy as np
import pytest

import crosstensor as xt
from natives import BACKENDS, DEFAULT_FLOAT, check, make, on

T = 1_700_000_000  # The floats beside it are 128 apart.
TIMES = [T, T + 10, T + 50]
FLOATS = [T - 128, T, T + 128]

# Functions of a namespace, of TIMES as int32, and of FLOATS as float32.
CALLS = {
    "std": lambda xp, t, f: xp.std(t),
    "var along an axis": lambda xp, t, f: xp.var(xp.stack([t, t - T]), axis=1),
    "cov": lambda xp, t, f: xp.cov(t, xp.flip(t)),
    "mean": lambda xp, t, f: xp.mean(xp.stack([t, xp.full_like(t, -T)])),
    "median": lambda xp, t, f: xp.median(xp.stack([t + 10, -t])),
    "quantile": lambda xp, t, f: xp.quantile(t - T, [0.25, 1]),
    "diff": lambda xp, t, f: xp.diff(t, prepend=T - 0.5),
    "searchsorted of a number": lambda xp, t, f: xp.searchsorted(t, T + 20.0),
    "searchsorted of NaN": lambda xp, t, f: xp.searchsorted(t, np.nan),
    "searchsorted of floats": lambda xp, t, f: xp.searchsorted(t, f, side="right"),
    "searchsorted among floats": lambda xp, t, f: xp.searchsorted(f, t),
    "greater": lambda xp, t, f: xp.greater(t, T + 9.5),
    "less_equal": lambda xp, t, f: xp.less_equal(T + 10.5, t),
    "less than floats": lambda xp, t, f: xp.less(xp.roll(f, -1), t + 1),
    "equal": lambda xp, t, f: xp.equal(t, T + 10.0),
    "equal to floats": lambda xp, t, f: xp.equal(t, f),
    "not_equal": lambda xp, t, f: xp.not_equal(t, T + 0.5),
    "isin": lambda xp, t, f: xp.isin(t, f),
    "isin of a number": lambda xp, t, f: xp.isin(T + 20.0, t),
    "isclose": lambda xp, t, f: xp.isclose(t, T + 12.0, rtol=0, atol=5),
    "isclose of integers": lambda xp, t, f: xp.isclose(t, xp.flip(t), rtol=0),
    "subtract": lambda xp, t, f: xp.subtract(t, T + 0.25),
    "subtract from floats": lambda xp, t, f: xp.subtract(f, t),
    "add": lambda xp, t, f: xp.add(-1.0 * T, t),
    "remainder": lambda xp, t, f: xp.remainder(t, 60.5),
    "remainder by a large number": lambda xp, t, f: xp.remainder(t, T + 1.0),
    "floor_divide": lambda xp, t, f: xp.floor_divide(t, T + 1.0),
    "pow": lambda xp, t, f: (np.power if xp is np else xp.pow)(-1.0, t + 1),
    "sin": lambda xp, t, f: xp.sin(t),
    "cos": lambda xp, t, f: xp.cos(t),
    "tan": lambda xp, t, f: xp.tan(t),
    "interp": lambda xp, t, f: xp.interp(t + 5, t, t - T, right=-1),
    "interp at a number": lambda xp, t, f: xp.interp(T + 20.0, t, t - T),
    "interp with a period": lambda xp, t, f: xp.interp(t + 65, t, t - T, period=60),
}


def check_call(backend, name, function):
    result = function(make(backend, TIMES, "int32"), make(backend, FLOATS, "float32"))
    expected = CALLS[name](np, np.array(TIMES), np.array(FLOATS, "float64"))
    check(result, backend, expected, rtol=1e-5 if expected.dtype == float else 0)


@pytest.mark.parametrize("name", CALLS)
def test_integers_are_not_rounded_on_the_way_to_a_result(backend, name):
    check_call(backend, name, lambda t, f: CALLS[name](xt, t, f))


@on("jax", "tensorflow")
@pytest.mark.parametrize("name", ["std", "searchsorted of floats", "subtract", "remainder", "sin"])
def test_integers_are_not_rounded_when_compiled(backend, name):
    check_call(backend, name, xt.jit(lambda t, f: CALLS[name](xt, t, f)))


ENDS = [-(2**31), -3, 0, 2, T, T + 10, 2**31 - 1]
DOUBLES = [-np.inf, -1e300, -(2.0**31), -3, -1e-60, 2 + 1e-9, T + 9.5, T + 10, T + 10 + 3e-7]
DOUBLES += [2.0**31 - 1, 2.0**31 - 0.5, 2.0**31, np.inf, np.nan]
COMPARING = {
    **{
        name: lambda xp, a, b, name=name: getattr(xp, name)(xp.reshape(a, (-1, 1)), b)
        for name in ("equal", "not_equal", "less", "less_equal", "greater", "greater_equal")
    },
    "isin": lambda xp, a, b: xp.isin(a, b),
    "not isin": lambda xp, a, b: xp.isin(a, b, invert=True),
    "searchsorted left": lambda xp, a, b: xp.searchsorted(a, b),
    "searchsorted right": lambda xp, a, b: xp.searchsorted(a, b, side="right"),
}


@pytest.mark.parametrize("name", COMPARING)
def test_numpys_doubles_are_not_rounded_to_be_compared_with_integers(backend, name):
    call, doubles = COMPARING[name], np.array(DOUBLES)
    ends = make(backend, ENDS, "int32")
    check(call(xt, ends, doubles), backend, call(np, np.array(ENDS), doubles))
    check(call(xt, doubles, ends), backend, call(np, doubles, np.array(ENDS)))


@on("jax")
@pytest.mark.parametrize("name", ["equal", "isin", "searchsorted left"])
@pytest.mark.parametrize("doubles", [T + 10.0, [], [[2.0, 2.5]]], ids=str)
def test_doubles_of_any_shape_are_compared_under_jit(backend, name, doubles):
    compare, doubles = COMPARING[name], np.array(doubles)
    result = xt.jit(lambda ends: compare(xt, ends, doubles))(make(backend, ENDS, "int32"))
    check(result, backend, compare(np, np.array(ENDS), doubles))


def test_the_result_keeps_its_dtype(backend):
    t = make(backend, TIMES, "int32")
    for result in (xt.std(t), xt.subtract(t, 0.5), xt.sin(t), xt.median(t), xt.cov(t)):
        assert xt.dtype(result) == DEFAULT_FLOAT[backend]
    assert xt.dtype(xt.add(t, make(backend, FLOATS, "float32"))) == "float32"


def test_a_large_integer_times_a_half_is_finite(backend):
    product = xt.multiply(make(backend, [131072], "int32"), make(backend, [2**-10], "float16"))
    check(product, backend, [128], "float16")


def test_a_small_negative_float_divided_by_a_large_integer_leaves_nearly_all_of_it(backend):
    x = make(backend, [-2, 2], "float32")
    divisor = make(backend, [2021225475], "int32")
    check(xt.remainder(x, divisor), backend, [2021225473, 2], "float32", rtol=1e-6)
    check(xt.floor_divide(x, divisor), backend, [-1, 0], "float32")


def test_the_ends_of_the_integers_are_kept_apart(backend):
    ends = make(backend, [-(2**31), 2**31 - 1], "int32")
    check(xt.subtract(ends, 2.0**31), backend, [-(2**32), -1])
    check(xt.less(ends, make(backend, [-np.inf, 2**31], "float32")), backend, [False, True])
    check(xt.mean(ends), backend, -0.5)


@on(*[name for name in BACKENDS if name != "jax"])
def test_integers_beyond_the_digits_of_doubles_keep_their_deviation(backend):
    t = make(backend, np.array([0, 10, 50]) + 2**60, "int64")
    check(xt.std(t), backend, np.std([0, 10, 50]), rtol=1e-6)
    check(xt.cov(t), backend, np.cov([0, 10, 50]), rtol=1e-6)
    check(xt.searchsorted(t, 2.0**60, side="right"), backend, 1)


@on(*[name for name in BACKENDS if name != "jax"])
def test_large_integers_cancel_in_a_product(backend):
    weights = make(backend, [0, -1, 1], "float32")
    check(xt.matmul(make(backend, TIMES, "int32"), weights), backend, 40, "float32")


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (xt.linalg.det, 10),
        (lambda a: xt.linalg.solve(a, xt.getitem(a, np.s_[:, 1])), [0, 1]),
        (xt.linalg.matrix_rank, 2),
    ],
)
def test_a_matrix_of_large_integers_is_right_or_refused(backend, function, expected):
    matrix = make(backend, [[1, 2**26 + 1], [1, 2**26 + 11]], "int32")
    if backend == "jax":
        with pytest.raises(xt.ConversionError, match="x64"):
            function(matrix)
    else:
        check(function(matrix), backend, expected, rtol=1e-6)
