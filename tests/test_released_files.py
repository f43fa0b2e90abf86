"""What a released version wrote still reads the same. Never make `released/` anew."""

import json
import pickle

import numpy as np
import pytest

import crosstensor as xt
from crosstensor.shims.mxnet import gluon, nd
from natives import ROOT, check, make, read

RELEASED = ROOT / "tests" / "released"
VALUES = np.arange(6).reshape(2, 3)
DRAWS = {
    "bernoulli": lambda key: xt.random.bernoulli(key, 0.3, (8,)),
    "bits": lambda key: xt.random.bits(key, 4),
    "categorical": lambda key: xt.random.categorical(key, xt.zeros(5, dtype="float32"), shape=4),
    "choice": lambda key: xt.random.choice(key, 9, 4, replace=False),
    "exponential": lambda key: xt.random.exponential(key, 4),
    "fold_in": lambda key: xt.random.fold_in(key, 3),
    "gumbel": lambda key: xt.random.gumbel(key, 4),
    "normal": lambda key: xt.random.normal(key, 4),
    "permutation": lambda key: xt.random.permutation(key, 4),
    "randint": lambda key: xt.random.randint(key, 4, -5, 100),
    "split": lambda key: xt.random.split(key, 2),
    "truncated_normal": lambda key: xt.random.truncated_normal(key, -1, 2, (4,)),
    "uniform": lambda key: xt.random.uniform(key, 4),
    "Generator.integers": lambda key: xt.random.default_rng(7).integers(0, 100, 4),
    "Generator.normal": lambda key: xt.random.default_rng(7).normal(size=4),
}


def test_a_file_of_arrays_is_read_and_saved_again_byte_for_byte(backend, tmp_path):
    arrays = nd.load(RELEASED / "arrays.params")
    assert list(arrays) == ["float32", "float64", "float16", "uint8", "int8", "int32", "int64"]
    for x in arrays.values():
        check(xt.unwrap(x), backend, VALUES)
    nd.save(tmp_path / "again", arrays)
    assert (tmp_path / "again").read_bytes() == (RELEASED / "arrays.params").read_bytes()


def test_a_block_loads_its_parameters(backend):
    net = gluon.nn.HybridSequential()
    net.add(gluon.nn.Dense(2))
    net.load_parameters(RELEASED / "dense.params")
    check(net(make(backend, [[1, 1, 1]], "float32")), backend, [[3.5, 11.5]])


def test_pickled_arrays_are_read():
    arrays = pickle.loads((RELEASED / "numpy.pickle").read_bytes())
    assert [type(x) for x in arrays.values()] == [xt.Array] * 4 + [nd.NDArray]
    check(xt.unwrap(arrays["whole"]), "numpy", VALUES, "float32")
    check(xt.unwrap(arrays["view"]), "numpy", VALUES.T[1:], "float32")
    check(xt.unwrap(arrays["scalar"]), "numpy", 15, "float32")
    check(xt.unwrap(arrays["integers"]), "numpy", VALUES, "int32")
    check(xt.unwrap(arrays["mxnet"]), "numpy", VALUES, "float32")


@pytest.mark.needs("torch")
def test_a_pickled_array_comes_back_on_its_backend():
    array = pickle.loads((RELEASED / "torch.pickle").read_bytes())
    check(xt.unwrap(array), "torch", VALUES, "float32")


def test_pickled_batches_are_read():
    batches = pickle.loads((RELEASED / "batches.pickle").read_bytes())
    assert len(batches) == 2
    first, second = batches
    check(first, "numpy", [[0, 9, 9], [0, 1, 2]], "int16")
    check(second, "numpy", [[0, 1]], "int16")


@pytest.mark.parametrize("name", DRAWS)
def test_a_seed_gives_the_same_numbers(name):
    expected = json.loads((RELEASED / "random.json").read_text())[name]
    actual = read(DRAWS[name](xt.random.key(7)))
    tolerance = 1e-5 if actual.dtype.kind == "f" else 0
    np.testing.assert_allclose(actual, expected, rtol=tolerance)
