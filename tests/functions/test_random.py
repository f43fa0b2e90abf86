"""`xt.random` gives the numbers of `jax.random`, wherever it runs."""

from functools import cache, partial

import numpy as np
import pytest

import crosstensor as xt
from natives import BACKENDS, DIFFERENTIABLE, framework, make, on, owner, read
from sampling import sampled

LOGITS = np.log(np.arange(1, 13, dtype="float32")).reshape(3, 4)
WEIGHTS = np.array([0.1, 0.0, 0.4, 0.2, 0.3], "float32")
LOWS = np.array([-7, 0, 2**31 - 9], "int32")

# Each takes `jax.random` or `xt.random`, and a key.
DRAWS = {
    "split": lambda r, key: r.split(key, (2, 3)),
    "fold_in": lambda r, key: r.fold_in(key, 2**31 + 5),
    "bits": lambda r, key: r.bits(key, (3, 50)),
    "uniform": lambda r, key: r.uniform(key, (3, 500)),
    "uniform between": lambda r, key: r.uniform(key, (500,), minval=-70.3, maxval=101.7),
    "normal": lambda r, key: r.normal(key, (4000,)),
    "one normal": lambda r, key: r.normal(key),
    "truncated_normal": lambda r, key: r.truncated_normal(key, -2, 2, (500,)),
    "exponential": lambda r, key: r.exponential(key, (500,)),
    "gumbel": lambda r, key: r.gumbel(key, (500,)),
    "randint": lambda r, key: r.randint(key, (500,), 0, 100_000),
    "randint of wide ranges": lambda r, key: r.randint(key, (50, 3), LOWS, 2**31 - 1),
    "bernoulli": lambda r, key: r.bernoulli(key, WEIGHTS, (9, 5)),
    "categorical": lambda r, key: r.categorical(key, LOGITS, 0, (5, 4)),
    "choice": lambda r, key: r.choice(key, LOGITS, (2, 3), axis=1),
    "choice by weights": lambda r, key: r.choice(key, 5, (40,), p=WEIGHTS),
    "choice without repeats": lambda r, key: r.choice(key, 5, (3,), False, WEIGHTS),
    "permutation": lambda r, key: r.permutation(key, 2000),
    "permutation of each row": lambda r, key: r.permutation(key, LOGITS, 1, True),
}
EVERYWHERE = on(*BACKENDS, "dask")


@cache
def by_jax(seed):
    jax = framework("jax")
    every = jax.jit(lambda key: {name: draw(jax.random, key) for name, draw in DRAWS.items()})
    return {name: np.asarray(x) for name, x in every(jax.random.PRNGKey(seed)).items()}


def every_draw(key):
    return {name: draw(xt.random, key) for name, draw in DRAWS.items()}


def assert_same(actual, expected, name=""):
    actual, expected = xt.to(actual, "numpy"), np.asarray(expected)
    assert actual.shape == expected.shape, name
    if expected.dtype.kind == "f":
        assert actual.dtype == expected.dtype, name
        assert (abs(actual - expected) <= 1e-6 * np.maximum(1, abs(expected))).all(), name
    else:
        signed = expected.view("int32") if expected.dtype == "uint32" else expected
        assert actual.dtype == signed.dtype, name
        np.testing.assert_array_equal(actual, signed, name)


def key_on(backend, seed):
    with xt.use(backend):
        return xt.random.key(np.int64(seed))


def test_the_stream_never_changes(backend):
    key = key_on(backend, 0)
    assert read(xt.random.split(key)).tolist() == [
        [1797259609, -1715843330],
        [928981903, -841280227],
    ]
    assert read(xt.random.bits(key, 2)).tolist() == [-224768089, -91998574]
    assert (read(xt.random.uniform(key, 2)) * 2**23).tolist() == [7949607, 8208923]
    assert read(xt.random.randint(key, 5, 1, 7)).tolist() == [2, 1, 3, 2, 6]
    assert read(xt.random.permutation(key, 5)).tolist() == [0, 1, 4, 3, 2]
    np.testing.assert_allclose(read(xt.random.normal(key, 2)), [1.6226422, 2.0252647], 1e-6)


@EVERYWHERE
@pytest.mark.needs("jax")
def test_every_draw_is_that_of_jax(backend):
    for name, actual in every_draw(key_on(backend, 7)).items():
        assert xt.backend_of(actual) == backend
        assert_same(actual, by_jax(7)[name], name)


@EVERYWHERE
@pytest.mark.needs("jax")
@pytest.mark.slow
def test_every_draw_is_that_of_jax_under_jit(backend):
    count = 2 if backend in ("torch", "paddle", "pytensor") else None
    names = sampled(list(DRAWS), count, backend)
    some = xt.jit(lambda key: {name: DRAWS[name](xt.random, key) for name in names})
    for name, actual in some(key_on(backend, 7)).items():
        assert_same(actual, by_jax(7)[name], name)


@EVERYWHERE
@pytest.mark.needs("jax")
@pytest.mark.slow
def test_every_draw_is_that_of_jax_under_vmap(backend):
    keys = xt.stack([key_on(backend, 7), key_on(backend, -3)])
    count = 4 if backend in ("jax", "tensorflow", "pytensor") else None
    names = sampled(list(DRAWS), count, backend)
    some = xt.vmap(lambda key: {name: DRAWS[name](xt.random, key) for name in names})
    for name, actual in some(keys).items():
        assert_same(actual, np.stack([by_jax(7)[name], by_jax(-3)[name]]), name)


@pytest.mark.needs("jax")
@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16", "uint16", "uint32", "int64", "uint64"])
def test_integers_of_other_widths_are_those_of_jax(dtype):
    jax, key, info = framework("jax"), xt.random.key(3), np.iinfo(dtype)
    with jax.enable_x64(info.bits == 64):
        theirs = jax.random.key(3)
        bits = jax.random.bits(theirs, (99,), f"uint{info.bits}")
        np.testing.assert_array_equal(xt.random.bits(key, 99, dtype), np.asarray(bits).view(dtype))
        for low, high in [
            (3, 100),
            (5, 5),
            (9, 2),
            (info.min, min(info.max + 1, 2 ** (max(info.bits, 32) - 1) - 1)),
        ]:
            expected = jax.random.randint(theirs, (99,), low, high, dtype)
            actual = xt.random.randint(key, 99, low, high, dtype)
            np.testing.assert_array_equal(actual, np.asarray(expected), strict=True)


@pytest.mark.needs("jax")
@pytest.mark.parametrize("name", ["uniform", "normal", "exponential", "gumbel"])
@pytest.mark.parametrize(
    ("dtype", "rtol"), [("float16", 2e-3), ("bfloat16", 2e-2), ("float64", 1e-11)]
)
def test_floats_of_other_widths_are_those_of_jax(name, dtype, rtol):
    jax = framework("jax")
    with jax.enable_x64(dtype == "float64"):
        expected = np.asarray(getattr(jax.random, name)(jax.random.key(3), (999,), dtype))
    actual = getattr(xt.random, name)(xt.random.key(3), 999, dtype)
    assert actual.dtype == expected.dtype
    np.testing.assert_allclose(actual.astype("float64"), expected.astype("float64"), rtol, rtol)


@on("jax")
def test_the_keys_of_jax_are_taken(backend):
    jax = framework("jax")
    expected = jax.random.normal(jax.random.key(5), (3,))
    for key in (jax.random.key(5), jax.random.PRNGKey(5)):
        assert_same(xt.random.normal(key, 3), expected)
        assert_same(jax.jit(partial(xt.random.normal, shape=3))(key), expected)


def test_a_tensor_operand_adopts_a_numpy_key(backend):
    key, chances = key_on("numpy", 1), make(backend, WEIGHTS)
    for draw in (xt.random.bernoulli, xt.random.categorical, xt.random.permutation):
        assert owner(draw(key, chances)) == backend
        assert_same(draw(key, chances), draw(key, WEIGHTS))


@on(*DIFFERENTIABLE)
def test_a_gradient_flows_to_the_bounds(backend):
    key = key_on("numpy", 1)
    total = lambda high: xt.sum(xt.random.uniform(key, 5, maxval=high))
    gradient = xt.grad(total)(make(backend, np.array(3, "float32")))
    np.testing.assert_allclose(read(gradient), xt.random.uniform(key, 5).sum(), 1e-6)


@on("dask")
def test_dask_draws_each_chunk_apart(backend):
    with framework("dask").config.set({"array.chunk-size": "1KiB"}):
        lazy = xt.random.normal(key_on("dask", 2), (40, 50))
    assert lazy.npartitions > 4
    assert_same(lazy, xt.random.normal(key_on("numpy", 2), (40, 50)))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda key: xt.random.normal(0), TypeError, r"xt.random.key\(seed\)"),
        (lambda key: xt.random.normal(xt.random.split(key)), xt.ShapeError, "xt.vmap"),
        (lambda key: xt.random.normal(key, (2**16, 2**16)), xt.ShapeError, "split the key"),
        (lambda key: xt.random.normal(key, -1), xt.ShapeError, "-1"),
        (lambda key: xt.random.normal(key, 2, "int32"), TypeError, "cannot draw int32"),
        (lambda key: xt.random.uniform(key, 2, minval=WEIGHTS), xt.ShapeError, "broadcast"),
        (lambda key: xt.random.choice(key, 3, 4, False), ValueError, "without repeats"),
        (lambda key: xt.random.choice(key, 0), ValueError, "nothing to draw"),
        (lambda key: xt.random.choice(key, 2, p=[1, -1]), ValueError, "no chances"),
        (lambda key: xt.random.choice(key, 2, p=WEIGHTS), xt.ShapeError, "for each of 2"),
    ],
)
def test_bad_arguments_are_refused(call, error, message):
    with pytest.raises(error, match=message):
        call(xt.random.key(0))


def session(rng):
    return [
        *(rng.random(), rng.random((2, 3)), rng.uniform(-1, [1, 2]), rng.normal(3, 0.5, 4)),
        *(
            rng.standard_normal(2),
            rng.exponential(2, 2),
            rng.gumbel(size=2),
            rng.integers(9, size=5),
        ),
        *(rng.integers(1, 2, 5, endpoint=True), rng.choice(7, 2), rng.permutation(5)),
    ]


def test_a_generator_gives_the_same_numbers_on_every_backend(backend):
    with xt.use("numpy"):
        expected = session(xt.random.default_rng(4))
    with xt.use(backend):
        for actual, wanted in zip(session(xt.random.default_rng(4)), expected, strict=True):
            assert owner(actual) == backend
            assert_same(actual, wanted)


def test_a_generator_follows_the_arguments_of_numpys():
    rng = xt.random.default_rng(0)
    shapes = [x.shape for x in session(rng)]
    assert shapes == [np.shape(x) for x in session(np.random.default_rng(0))]
    x = rng.normal(3, 0.5, 10_000)
    np.testing.assert_allclose([x.mean(), x.std()], [3, 0.5], atol=0.02)
    assert set(rng.integers(1, 3, 99, endpoint=True)) == {1, 2, 3}
    assert rng.random() != rng.random()
    assert xt.random.default_rng(rng) is rng


def test_a_draw_that_fails_leaves_a_generator_as_it_was():
    rng = xt.random.default_rng(0)
    with pytest.raises(ValueError, match="without repeats"):
        rng.choice(2, 3, replace=False)
    assert rng.random() == xt.random.default_rng(0).random()


def test_a_generator_refuses_to_be_frozen(backend):
    rng, x = xt.random.default_rng(0), make(backend, WEIGHTS)
    noisy = lambda x: rng.normal(x)
    for transformed in (
        xt.jit(noisy),
        xt.vmap(noisy),
        partial(xt.fori_loop, 0, 2, lambda _, x: noisy(x)),
    ):
        with pytest.raises(xt.UnsupportedError, match="pass in a key"):
            transformed(x)


@on("jax", "tensorflow")
def test_a_generator_refuses_a_frameworks_own_compiler(backend):
    rng, module = xt.random.default_rng(0), framework(backend)
    compiled = (module.jit if backend == "jax" else module.function)(lambda x: x + rng.random())
    with pytest.raises(xt.UnsupportedError, match="pass in a key"):
        compiled(make(backend, WEIGHTS))


def test_only_pythons_own_types_stand_for_the_default_dtypes():
    key = xt.random.key(0)
    assert [xt.random.normal(key, 1, each).dtype for each in (float, xt.float64)] == ["f4", "f8"]
    assert [xt.random.bits(key, 1, each).dtype for each in (int, xt.int64)] == ["i4", "i8"]
