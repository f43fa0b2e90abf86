"""Weights that go to another framework are turned as it needs."""

import numpy as np
import pytest

import crosstensor as xt
from natives import check, framework, make, on, read

WITH_MODELS = ("torch", "paddle", "mxnet")
INPUT = np.linspace(-1, 1, 12, dtype="float32").reshape(4, 3)
SQUARE = np.arange(9, dtype="float32").reshape(3, 3)


def network(backend):
    """A square linear layer, a batch normalisation, and a linear layer that is not square."""
    module = framework(backend)
    if backend == "mxnet":
        nn = module.gluon.nn
        net = nn.HybridSequential()
        net.add(nn.Dense(3, in_units=3), nn.BatchNorm(in_channels=3), nn.Dense(2, in_units=3))
        net.initialize()
    else:
        nn = module.nn
        norm = nn.BatchNorm1d(3) if backend == "torch" else nn.BatchNorm1D(3)
        net = nn.Sequential(nn.Linear(3, 3), norm, nn.Linear(3, 2))
        net.eval()
    generator = np.random.default_rng(WITH_MODELS.index(backend))
    drawn = {
        name: generator.uniform(0.5, 2, x.shape).astype(read(x).dtype)
        for name, x in xt.parameters(net).items()
    }
    return xt.load_parameters(net, drawn)


def linear(backend):
    module = framework(backend)
    if backend != "mxnet":
        return module.nn.Linear(3, 3)
    layer = module.gluon.nn.Dense(3, in_units=3)
    layer.initialize()
    return layer


@on(*WITH_MODELS)
@pytest.mark.parametrize("source", WITH_MODELS)
def test_a_model_that_is_loaded_from_another_computes_the_same(backend, source):
    old = network(source)
    new = xt.load_parameters(network(backend), old)
    check(new(make(backend, INPUT)), backend, read(old(make(source, INPUT))), rtol=1e-4)


@on(*WITH_MODELS)
@pytest.mark.parametrize(
    ("layout", "product"),
    [("PyTorch", INPUT @ SQUARE.T), ("gluon", INPUT @ SQUARE.T), ("paddle", INPUT @ SQUARE)],
)
def test_a_dict_is_read_in_the_layout_that_is_named(backend, layout, product):
    named = {"weight": SQUARE, "bias": np.zeros(3)}
    layer = xt.load_parameters(linear(backend), named, layout=layout)
    check(layer(make(backend, INPUT)), backend, product, rtol=1e-5)


@pytest.mark.parametrize(
    ("source", "target"),
    [("torch", "paddle"), ("paddle", "torch"), ("mxnet", "paddle"), ("tensorflow", "torch")],
)
def test_a_square_weight_from_the_other_convention_is_refused(source, target):
    layer = linear(target)
    before = read(xt.parameters(layer)["weight"])
    with pytest.raises(xt.ConversionError, match=f"the model itself.*layout='{source}'"):
        xt.load_parameters(layer, {"weight": make(source, SQUARE), "bias": np.zeros(3)})
    check(xt.parameters(layer)["weight"], target, before)


@on("numpy", "jax", "mxnet", "torch")
@pytest.mark.needs("torch")
def test_other_square_weights_are_taken_as_they_are(backend):
    named = {"weight": make(backend, SQUARE), "bias": np.zeros(3)}
    check(xt.load_parameters(linear("torch"), named).weight, "torch", SQUARE)


@pytest.mark.needs("torch", "paddle")
def test_a_square_weight_of_another_kind_of_layer_is_not_turned():
    old = framework("torch").nn.Embedding(3, 3)
    for source_of_weights in (old, xt.parameters(old)):
        new = xt.load_parameters(framework("paddle").nn.Embedding(3, 3), source_of_weights)
        check(new.weight, "paddle", read(old.weight))
    with pytest.raises(xt.ConversionError, match="in only one of these models"):
        xt.load_parameters(framework("paddle").nn.Linear(3, 3, bias_attr=False), old)


@on("torch")
def test_a_layout_that_cannot_be_followed_is_refused(backend):
    layer = linear(backend)
    named = xt.parameters(layer)
    with pytest.raises(xt.BackendError, match="flax"):
        xt.load_parameters(layer, named, layout="jax")
    with pytest.raises(TypeError, match="only with a dict"):
        xt.load_parameters(layer, layer, layout="torch")
    with pytest.raises(TypeError, match="transpose them yourself"):
        xt.load_parameters(named, named, layout="paddle")
