"""Integers keep their digits, also where 32 bits stand in for 64."""

import pickle

import numpy as np
import pytest

import crosstensor as xt
from arrays import array, assert_same
from natives import make, on

LARGE = np.array([100_000, 3], "int32")

OVERFLOWING = [
    "a.astype(np.int64) ** 2",
    "a.astype(int) * a",
    "a * a.astype('int64')[::-1][::-1].copy()",
    "np.square(a.astype(np.int64) + 1)",
    "a.astype(np.int64) @ a",
    "a.astype(np.int64)[[0]] << 20",
    "a.astype(np.int64)[0] * 100_000",
    "xt.concat([a, a.astype(np.int64)]).max() ** 2",
    "xt.einsum('i,i', a, a.astype(np.int64))",
    "a.astype(a.astype(np.int64).dtype) ** 2",
    "a.astype(np.int64) % 2**40",
    "a.sum() ** 2",
    "a.cumsum() ** 2",
    "(a * 20_000).repeat(2).sum(dtype=np.int64)",
    "(a.argmin() + 100_000) ** 2",
    "a * np.array([100_000, 1])",
    "a * [100_000, 1]",
    "(a * 32768.0).astype(np.int64)",
    "pickle.loads(pickle.dumps(a.astype(np.int64))) ** 2",
]


@on("jax", "torch")
@pytest.mark.parametrize("expression", OVERFLOWING)
def test_int64_gives_the_value_or_an_error_that_names_x64(backend, expression):
    def run(a):
        return eval(expression, {"a": a, "np": np, "xt": xt, "pickle": pickle})

    if backend == "jax":
        with pytest.raises(OverflowError, match="x64"):
            run(array(backend, LARGE))
    else:
        assert run(array(backend, LARGE)).tolist() == run(LARGE).tolist()


@on("jax")
def test_a_stand_in_for_int64_is_checked_across_calls_and_in_writes(backend):
    a = array(backend, LARGE).astype(np.int64)
    for overflow in (
        lambda: xt.fori_loop(0, 2, lambda i, x: x * x, a),
        lambda: xt.vmap(lambda x: x * x)(a),
        lambda: xt.jit(lambda x: x * x)(a),
        lambda: xt.jit(xt.portable(np.multiply))(make(backend, LARGE), LARGE.astype("int64")),
        lambda: a.fill(2**40),
        lambda: xt.jit(lambda x: x + 1)(a) ** 2,
        lambda: xt.portable(lambda x, n: x * n)(make(backend, LARGE), LARGE.astype("int64")),
        lambda: a.__imul__(100_000),
        lambda: a.fill(array(backend, 3e9, "float32")),
    ):
        with pytest.raises(OverflowError, match="x64"):
            overflow()
    assert a.tolist() == LARGE.tolist()


def test_int64_serves_as_an_index_and_int32_wraps_around(backend):
    def run(a):
        places = (a > 5).astype(np.int64) * 2 - 1
        return a[places] ** 2, a.take(places) ** 2, a.astype(np.int64).astype(np.int32) ** 2

    assert_same(run(array(backend, LARGE)), run(LARGE), backend, rtol=0)


def test_a_scalar_that_does_not_fit_is_not_written(backend):
    a = array(backend, [1, 2], "int8")
    for scalar in (array(backend, LARGE)[0], LARGE[0]):
        with pytest.raises(OverflowError):
            a[0] = scalar
    a[1] = array(backend, LARGE)[1]
    assert a.tolist() == [1, 3]


@pytest.mark.parametrize("decimals", [-1, -2, -9, -12])
def test_integers_are_rounded_exactly(backend, decimals):
    values = [123456789, -123456785, 15, 25, -15, 250, 0]
    rounded = array(backend, values, "int32").round(decimals)
    assert rounded.dtype == np.int32
    assert rounded.tolist() == [round(value, decimals) for value in values]


@pytest.mark.parametrize("decimals", [2, 10, 40, 400, -2, -37, -40, -400])
def test_floats_are_rounded_without_overflow(backend, decimals):
    values = np.array([3.14e38, -1e30, 1.2345678, 1e-30, 0, np.inf, np.nan], "float32")
    rounded = array(backend, values).round(decimals)
    assert rounded.dtype == np.float32
    expected = [round(value, decimals) for value in values.tolist()]
    np.testing.assert_allclose(rounded.tolist(), expected, rtol=1e-6)


def test_a_difference_of_wide_integers_takes_edges(backend):
    wide = array(backend, np.array([1, 4, 9], "int32")).astype(np.int64)
    assert np.diff(wide, append=2).tolist() == [3, 5, -7]
    assert np.diff(wide, prepend=0, append=wide[:1]).tolist() == [1, 3, 5, -8]


def test_a_variance_in_doubles_does_not_round_its_integers(backend):
    times = array(backend, np.array([1700000000, 1700000002], "int32"))
    assert times.var(dtype="float64").item() == 1
