"""Kernels that take a quick way for ordinary input are as right on both sides of its limits."""

import math
from importlib import import_module

import numpy as np
import pytest

import crosstensor as xt
from natives import check, held, make, on, read

NEAR_ONE = 1 - np.logspace(-7, -1, 200)
CHANCES = np.float32([*np.logspace(-30, 0, 200), *np.linspace(0, 1, 999), *NEAR_ONE, -0.0, -1, 2])


@pytest.mark.needs("scipy")
@pytest.mark.parametrize("name", ["erfinv", "logit"])
def test_inverses_keep_their_digits_at_both_ends_and_in_the_middle(backend, name):
    x = np.float32([*CHANCES, *(NEAR_ONE / 2), *(1 - NEAR_ONE / 2), np.inf, np.nan])
    with np.errstate(all="ignore"):
        expected = getattr(import_module("scipy.special"), name)(x.astype("float64"))
        result = getattr(xt.special, name)(make(backend, x))
    np.testing.assert_allclose(read(result), expected, 1e-5 if backend == "jax" else 1e-6)


@on("numpy", "torch", "tensorflow", "paddle", "mxnet")
def test_factorials_are_exact_where_there_are_doubles(backend):
    factorials = np.float32([math.factorial(n) for n in range(11)])
    check(xt.special.gamma(make(backend, np.arange(1, 12), "float32")), backend, factorials)


def test_the_roots_of_many_squares_are_whole(backend):
    roots = np.float32([*range(4096), np.inf, 0]).reshape(2, -1)
    squares = xt.matrix_transpose(make(backend, roots * roots))
    check(xt.sqrt(squares), backend, roots.T, "float32")


@pytest.mark.parametrize("largest", [4097, 2**26 - 1, 2**26 + 1, 2**31 - 1])
def test_products_of_integers_are_exact_or_wrap_around(backend, largest):
    for dtype in held(backend, ["int32", "int64"]):
        x = np.array([[largest, -largest], [largest, largest - 1]], dtype)
        check(xt.matmul(make(backend, x), make(backend, x.T)), backend, x @ x.T, dtype)


def test_a_long_tensor_meets_a_number_in_its_own_precision(backend):
    for dtype in held(backend, ["float32", "float64"]):
        x = np.resize(np.array([0, 1, np.nan], dtype), 2**15)
        check(xt.maximum(make(backend, x), 0.1), backend, np.maximum(x, x.dtype.type(0.1)), dtype)


@on("numpy", "torch", "paddle")
@pytest.mark.parametrize("divisor", [-0.25, 3.0, 2.0**-120])
def test_a_long_tensor_is_divided_exactly(backend, divisor):
    x = np.arange(2**15, dtype="float32") / 1024
    quotients = read(xt.divide(make(backend, x), divisor))
    assert quotients.tobytes() == (x / np.float32(divisor)).tobytes()


@on("numpy", "torch", "paddle", "mxnet")
def test_the_norm_of_a_long_tensor_keeps_its_digits(backend):
    x = make(backend, np.full((1, 1_000_003), 1.1, "float32"))
    norm = 1.1 * math.sqrt(1_000_003)
    check(xt.linalg.vector_norm(x), backend, norm, "float32", 2e-5)
    check(xt.linalg.vector_norm(x, axis=1), backend, [norm], "float32", 2e-5)
    check(xt.linalg.vector_norm(x, keepdims=True), backend, [[norm]], "float32", 2e-5)
