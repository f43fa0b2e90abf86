"""Published architectures give torch's outputs and gradients on the other backends.

With THOROUGH set, every architecture runs on every backend. Otherwise a sample does.
"""

import copy

import numpy as np
import pytest

import crosstensor as xt
from architectures import ARCHITECTURES, exported, loss_of, scores
from natives import BACKENDS, owner, read
from sampling import THOROUGH

pytestmark = [pytest.mark.needs("torch", "onnx"), pytest.mark.slow]

LEARNERS = ("jax", "tensorflow", "paddle")
SAMPLE = {
    "resnet": ("numpy", "torch", "mxnet", "paddle"),
    "bert": BACKENDS,
    "llama": ("numpy", "torch", "tensorflow"),
}
CHOSEN = dict.fromkeys(ARCHITECTURES, BACKENDS) if THOROUGH else SAMPLE


def in_torch(module, inputs):
    return module(**copy.deepcopy(inputs))  # A decoder adds to its cache.


def moved(inputs, backend):
    inputs = xt.to(copy.deepcopy(inputs), backend)
    for layer in getattr(inputs.get("cache"), "layers", ()):
        layer.keys, layer.values = xt.to((layer.keys, layer.values), backend)
    return inputs


def assert_same_scores(found, expected, backend):
    assert type(found) is type(expected) or xt.is_tensor(expected)
    for x, y in zip(scores(found), scores(expected), strict=True):
        assert owner(x) == backend
        np.testing.assert_allclose(read(x), read(y), rtol=0, atol=1e-4)


def assert_trains_as_torch(name, backend):
    module, inputs, model = exported(name)
    module, given = copy.deepcopy(module), moved(inputs, backend)
    weights = xt.to(model.weights, backend)
    gradients = xt.grad(lambda weights: loss_of(model(weights, **given)))(weights)
    loss_of(in_torch(module.requires_grad_(), inputs)).backward()
    for key, parameter in module.named_parameters():
        expected = np.zeros(parameter.shape) if parameter.grad is None else read(parameter.grad)
        # Most gradients are far below 1, where an absolute tolerance of 1e-4 would show little.
        tolerance = 1e-4 * min(abs(expected).max() + 1e-2, 1)
        np.testing.assert_allclose(read(gradients[key]), expected, 0, tolerance, err_msg=key)
    weights = xt.tree.map(lambda w, g: xt.subtract(w, xt.multiply(g, 0.1)), weights, gradients)
    before = read(scores(in_torch(module, inputs))[0])
    module.load_state_dict(model.state_dict(weights))
    after = in_torch(module, inputs)
    assert abs(read(scores(after)[0]) - before).max() > 1e-4
    assert_same_scores(model(weights, **given), after, backend)


@pytest.mark.parametrize("name", CHOSEN)
def test_an_architecture_runs_and_trains_as_in_torch(name, subtests):
    module, inputs, model = exported(name)
    shapes = {key: tuple(x.shape) for key, x in module.named_parameters()}
    assert {key: x.shape for key, x in model.weights.items()} == shapes
    for backend in CHOSEN[name]:
        with subtests.test(backend):
            found = model(xt.to(model.weights, backend), **moved(inputs, backend))
            assert_same_scores(found, in_torch(module, inputs), backend)
            if backend in LEARNERS:
                assert_trains_as_torch(name, backend)
