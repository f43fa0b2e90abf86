"""The draws of the NumPy shim, where their parameters are Arrays."""

import numpy as np
import pytest

import crosstensor as xt
from arrays import array, assert_same
from crosstensor.shims import numpy as shim
from natives import DIFFERENTIABLE, check, make, on

DRAWS = {
    "normal": lambda rng, p: rng.normal(p, p, 3),
    "lognormal": lambda rng, p: rng.lognormal(p, p / 4, 3),
    "laplace": lambda rng, p: rng.laplace(1, p, 3),
    "logistic": lambda rng, p: rng.logistic(p, size=3),
    "gumbel": lambda rng, p: rng.gumbel(p, p, 3),
    "exponential": lambda rng, p: rng.exponential(p, 3),
    "gamma": lambda rng, p: rng.gamma([1, 2], p),
    "uniform": lambda rng, p: rng.uniform(-p, 5, 3),
    "multivariate_normal": lambda rng, p: rng.multivariate_normal([p, 1], np.eye(2), 3),
}


@pytest.mark.parametrize("generator", ["default_rng", "RandomState"])
@on(*DIFFERENTIABLE)
def test_a_location_or_a_scale_keeps_its_gradient(backend, generator):
    def total(module, p):
        return sum([draw(getattr(module.random, generator)(0), p).sum() for draw in DRAWS.values()])

    value, slope = xt.value_and_grad(lambda p: total(shim, p))(array(backend, 2, "float32"))
    expected = (total(np, 2 + 1e-6) - total(np, 2 - 1e-6)) / 2e-6
    assert_same([value, slope], [total(np, 2.0), expected], backend)


@on("torch", "tensorflow")
def test_another_parameter_with_a_gradient_is_refused(backend):
    p = array(backend, 2, "float32")
    with pytest.raises(xt.ConversionError, match="stop_gradient"):
        xt.grad(lambda p: p * shim.random.default_rng(0).beta(p, 1))(p)
    counted = xt.grad(lambda p: p * shim.random.default_rng(0).poisson(p))(p)
    assert counted.item() == np.random.default_rng(0).poisson(2)


def test_chances_must_add_up_to_one(backend):
    rng = shim.random.default_rng(0)
    for chances in (np.array([1, 1, 0.5]), array(backend, [1, 1, 0.5], "float32")):
        with pytest.raises(ValueError, match="sum to 1"):
            rng.choice(3, p=chances)
    thirds = array(backend, [1 / 3] * 3, "float32")
    assert (
        rng.choice(3, 4, p=thirds).tolist()
        == np.random.default_rng(0).choice(3, 4, p=[1 / 3] * 3).tolist()
    )


@on("numpy", "torch")
def test_parameters_that_numpy_refuses_are_refused(backend):
    rng, p = shim.random.default_rng(0), array(backend, [1, 2], "float32")
    for draw in (lambda: rng.normal(0, -p), lambda: rng.normal(p, 1, 1), lambda: rng.uniform(p, 0)):
        with pytest.raises(ValueError, match=r"negative|fit|below"):
            draw()


@on("torch")
def test_a_native_tensor_is_not_shuffled(backend):
    x = make(backend, [1.0, 2.0, 3.0])
    with pytest.raises(TypeError, match="never a native tensor"):
        shim.random.shuffle(x)
    check(x, backend, [1, 2, 3])
