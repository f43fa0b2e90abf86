"""Gathering and scattering by coordinates, against torch's indexing in value and gradient."""

import numpy as np
import pytest

import crosstensor as xt
from crosstensor._functions.coordinates import gather_nd, scatter_nd
from natives import framework, gradients, make

X = np.random.default_rng(0).uniform(0.5, 2, (2, 3, 2)).astype("float32")
POINTS = np.array([[1, -1], [0, 1], [1, 2]], "int32")  # The first and the last are one point.
UPDATES = np.random.default_rng(1).uniform(0.5, 2, (3, 2)).astype("float32")


def assert_like_torch(backend, ours, theirs, *arrays):
    torch = framework("torch")
    sources = [torch.tensor(array, requires_grad=True) for array in arrays]
    expected = theirs(*sources)
    actual = xt.to(ours(*[make(backend, array) for array in arrays]), "numpy")
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected.detach(), rtol=1e-6)
    if backend == "numpy":
        return
    cotangent = np.random.default_rng(2).normal(size=actual.shape).astype("float32")
    slopes = torch.autograd.grad(expected, sources, torch.tensor(cotangent))
    weighed = lambda *tensors: xt.sum(xt.multiply(ours(*tensors), cotangent))
    for found, wanted in zip(gradients(backend, weighed, *arrays), slopes, strict=True):
        np.testing.assert_allclose(found, wanted, rtol=1e-5, atol=1e-6)


GATHERS = {
    "slices": (POINTS, {}, lambda x: x[[1, 0, 1], [2, 1, 2]]),
    "coordinates first": (POINTS.T.copy(), {"axis": 0}, lambda x: x[[1, 0, 1], [2, 1, 2]]),
    "by example": (POINTS[:2], {"batch_dims": 1}, lambda x: x[[0, 1], [1, 0], [1, 1]]),
    "no coordinates": (POINTS[:, :0], {}, lambda x: x.expand(3, *x.shape)),
}


@pytest.mark.needs("torch")
@pytest.mark.parametrize("case", GATHERS)
def test_gathering_is_indexing(backend, case):
    indices, options, theirs = GATHERS[case]
    assert_like_torch(backend, lambda x: gather_nd(x, make(backend, indices), **options), theirs, X)


@pytest.mark.needs("torch")
@pytest.mark.parametrize(
    ("reduction", "in_torch"),
    [("add", "sum"), ("mean", "mean"), ("mul", "prod"), ("max", "amax"), ("min", "amin")],
)
def test_scattering_combines_an_element_with_all_its_updates(backend, reduction, in_torch):
    def theirs(x, updates):
        rows = framework("torch").tensor([[5, 5], [1, 1], [5, 5]])
        return x.reshape(6, 2).scatter_reduce(0, rows, updates, in_torch).reshape(x.shape)

    ours = lambda x, updates: scatter_nd(x, make(backend, POINTS), updates, reduction=reduction)
    assert_like_torch(backend, ours, theirs, X, UPDATES)


@pytest.mark.needs("torch")
def test_the_last_update_of_a_point_replaces_it(backend):
    def theirs(x, updates):
        index = framework("torch").tensor([[0, 1], [1, 2]])
        return x.index_put(tuple(index), updates[1:])

    ours = lambda x, updates: scatter_nd(x, make(backend, POINTS), updates)
    assert_like_torch(backend, ours, theirs, X, UPDATES)


@pytest.mark.parametrize(
    ("indices", "options", "error"),
    [
        (POINTS, {"counts_back": False}, IndexError),
        (POINTS + 1, {}, IndexError),
        (POINTS, {"batch_dims": 1}, xt.ShapeError),
        (np.zeros((1, 4), "int32"), {}, xt.ShapeError),
        (UPDATES, {}, TypeError),
    ],
)
def test_bad_coordinates_are_refused(indices, options, error):
    with pytest.raises(error):
        gather_nd(X, indices, **options)
