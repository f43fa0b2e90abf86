"""Sums of so many floats that to add them in sequence would cost most of their digits."""

import numpy as np
import pytest

import crosstensor as xt
from natives import BACKENDS, check, held, make, on

TERM = float(np.float32(1.1))
ROWS = 1_000_003  # In sequence, so many terms are off by 1%. No block divides this length.
DIGITS = 2e-5


def terms(backend, *shape, dtype="float32"):
    return make(backend, np.full(shape, TERM, "float32"), dtype)


def test_the_mean_of_twenty_million_ones_is_one(backend):
    ones = make(backend, np.ones((20_000_000, 2), "float32"))
    check(xt.mean(ones, axis=0), backend, [1, 1], "float32")


def _alternating(x):
    signs = np.resize(np.float32([1, -1]), (ROWS, 1))
    return xt.multiply(x, signs)


def _zeros(x):
    return xt.zeros(ROWS, dtype="int32", like=x)


def _column(x):
    return xt.getitem(x, np.s_[:, 0])


# A function of ROWS rows of two terms, and each element of its result.
CALLS = {
    "sum": (lambda x: xt.sum(x, axis=0), ROWS * TERM),
    "sum of a transpose": (lambda x: xt.sum(xt.matrix_transpose(x), axis=1), ROWS * TERM),
    "sum of a slice": (
        lambda x: xt.sum(xt.getitem(xt.concat([x, x], axis=1), np.s_[:, :2])),
        2 * ROWS * TERM,
    ),
    "sum over two axes": (
        lambda x: xt.sum(xt.stack([x, x], axis=1), axis=(0, 2)),
        2 * ROWS * TERM,
    ),
    "sum in a dtype": (lambda x: xt.sum(xt.greater(x, 0), axis=0, dtype="float32"), ROWS),
    "mean of all": (xt.mean, TERM),
    "nanmean": (lambda x: xt.nanmean(x, axis=0), TERM),
    "std": (lambda x: xt.std(_alternating(x), axis=0), TERM),
    "vector_norm": (lambda x: xt.linalg.vector_norm(x, axis=0), TERM * ROWS**0.5),
    "matrix_norm": (xt.linalg.matrix_norm, TERM * (2 * ROWS) ** 0.5),
    "cumulative_sum": (lambda x: xt.getitem(xt.cumulative_sum(x, axis=0), -1), ROWS * TERM),
    "segment_sum": (lambda x: xt.segment_sum(x, _zeros(x), 1), ROWS * TERM),
    "one of many segments": (
        lambda x: xt.getitem(xt.segment_sum(x, _zeros(x), 100_000), 0),
        ROWS * TERM,
    ),
    "bincount": (lambda x: xt.bincount(_zeros(x), _column(x)), ROWS * TERM),
    "add_at": (lambda x: xt.add_at(xt.zeros((1, 2), like=x), _zeros(x), x), ROWS * TERM),
    "matmul": (lambda x: xt.matmul(xt.matrix_transpose(x), x), ROWS * TERM**2),
    "vector by matrix": (lambda x: xt.matmul(_column(x), x), ROWS * TERM**2),
    "dot": (lambda x: xt.dot(_column(x), _column(x)), ROWS * TERM**2),
    "vecdot": (lambda x: xt.vecdot(x, x, axis=-2), ROWS * TERM**2),
    "einsum": (lambda x: xt.einsum("ij,ik->jk", x, x), ROWS * TERM**2),
    "einsum of one": (lambda x: xt.einsum("ij->j", x), ROWS * TERM),
    "cov": (lambda x: xt.cov(_alternating(x), rowvar=False), TERM**2),
    "softmax": (
        lambda x: xt.max(xt.nn.softmax(_alternating(x), 0), axis=0),
        2 / ROWS / (1 + np.exp(-2 * TERM)),
    ),
    "avg_pool2d": (lambda x: xt.nn.avg_pool2d(xt.reshape(x, (1, 1, ROWS, 2)), (ROWS, 1)), TERM),
    "adaptive_avg_pool2d": (
        lambda x: xt.nn.adaptive_avg_pool2d(xt.reshape(x, (1, 1, ROWS, 2)), (1, 2)),
        TERM,
    ),
    "mse_loss": (lambda x: xt.nn.mse_loss(x, xt.zeros_like(x)), TERM**2),
}


@on(*[name for name in BACKENDS if name != "pytensor"], "dask")
@pytest.mark.parametrize("name", CALLS)
def test_a_million_terms_keep_their_digits(backend, name):
    function, expected = CALLS[name]
    result = function(xt.to(np.full((ROWS, 2), TERM, "float32"), backend))
    np.testing.assert_allclose(xt.to(result, "numpy"), expected, rtol=5e-5)


@on("jax", "tensorflow", "paddle")
@pytest.mark.parametrize("name", ["sum", "segment_sum", "vector by matrix"])
def test_a_million_terms_keep_their_digits_when_compiled(backend, name):
    function, expected = CALLS[name]
    result = xt.jit(function)(terms(backend, ROWS, 2))
    np.testing.assert_allclose(xt.to(result, "numpy"), expected, rtol=5e-5)


@pytest.mark.parametrize(("dtype", "rtol"), [("float16", 1e-3), ("complex64", DIGITS)])
def test_a_long_mean_keeps_its_dtype(backend, dtype, rtol):
    for name in held(backend, [dtype]):
        mean = xt.mean(terms(backend, 300_000, 2, dtype=name), axis=0)
        check(mean, backend, [TERM, TERM], name, rtol=rtol)


@pytest.mark.parametrize(
    ("shape", "axis"),
    [((5003, 3), 0), ((2, 40_001, 1), (1, 2)), ((70, 2, 71), (0, 2)), ((2, 1, 1, 1, 5003, 2), 4)],
)
def test_blocks_take_each_term_once(backend, shape, axis):
    values = np.random.default_rng(0).integers(0, 9, shape).astype("float32")
    total = xt.sum(make(backend, values), axis=axis, keepdims=True)
    check(total, backend, values.sum(axis, keepdims=True), "float32")


@pytest.mark.parametrize(("left", "right"), [((2, 1, 2), (3,)), ((1,), (1,))])
def test_blocks_of_a_product_take_each_term_once(backend, left, right):
    generator = np.random.default_rng(0)
    a = generator.integers(0, 4, (*left, 270_001)).astype("float32")
    b = generator.integers(0, 4, (2, 270_001, *right)).astype("float32")
    check(xt.matmul(make(backend, a), make(backend, b)), backend, a @ b, "float32")


@pytest.mark.parametrize("count", [3, 5000])
def test_blocks_of_segments_take_each_row_once(backend, count):
    generator = np.random.default_rng(0)
    ids = np.minimum(generator.integers(0, 3 * count, 20_011, "int32"), count - 1)
    values = generator.integers(0, 9, len(ids)).astype("float32")
    sums = xt.segment_sum(make(backend, values), make(backend, ids), count)
    check(sums, backend, np.bincount(ids, values, count), "float32")


@on("torch", "jax", "tensorflow", "paddle")
@pytest.mark.parametrize(
    "spread", [lambda w, x: xt.add(x, w), lambda w, x: xt.broadcast_to(w, (ROWS, 2))]
)
def test_the_gradient_of_a_long_broadcast_keeps_its_digits(backend, spread):
    x = terms(backend, ROWS, 2)
    gradient = xt.grad(lambda w: xt.sum(xt.multiply(spread(w, x), x)))(terms(backend, 2))
    check(gradient, backend, [ROWS * TERM] * 2, "float32", rtol=DIGITS)


@on("torch")
def test_a_sum_keeps_its_digits_once_the_compiler_leaves_its_length_open(backend):
    import torch

    def sums(x, ids):
        return xt.segment_sum(x, ids, 1), xt.matmul(xt.matrix_transpose(x), x)

    compiled = torch.compile(sums, backend="eager", fullgraph=True)
    for rows in (10, ROWS):
        by_index, product = compiled(terms(backend, rows, 2), torch.zeros(rows, dtype=torch.int64))
    check(by_index, backend, np.full((1, 2), ROWS * TERM), "float32", rtol=DIGITS)
    check(product, backend, np.full((2, 2), ROWS * TERM**2), "float32", rtol=DIGITS)
