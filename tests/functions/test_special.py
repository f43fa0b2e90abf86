"""The NumPy backend, by which the suite judges the others, gives SciPy's results."""

from importlib import import_module

import numpy as np
import pytest

import crosstensor as xt

SIZES = np.concatenate([np.logspace(-300, 300, 61), np.linspace(0, 40, 1601), [np.inf, np.nan]])
NEAR = np.concatenate(
    [root + np.logspace(-15, -1, 29) * side for root in (0.5, 1, 2) for side in (1, -1)]
)
POINTS = np.concatenate([SIZES, -SIZES, NEAR, np.linspace(0, 1, 501)])

pytestmark = pytest.mark.needs("scipy")


@pytest.mark.parametrize("name", sorted(set(xt.special.__all__) - {"xlogy", "kl_div"}))
def test_functions_of_one_argument_are_scipys(name):
    # Releases of SciPy differ at the poles of gamma and at minus infinity.
    x = POINTS[~((POINTS < 0) & (np.floor(POINTS) == POINTS))] if "gamma" in name else POINTS
    x = x[abs(x - 0.5) > 1e-4] if name == "logit" else x
    with np.errstate(all="ignore"):
        expected = getattr(import_module("scipy.special"), name)(x)
    near_roots = 1e-14 if name in ("digamma", "gammaln") else 1e-305
    np.testing.assert_allclose(getattr(xt.special, name)(x), expected, 2e-11, near_roots)


@pytest.mark.parametrize("name", ["xlogy", "kl_div"])
def test_functions_of_two_arguments_are_scipys(name):
    x, y = np.meshgrid(*[[-1, 0, 1e-9, 0.3, 1, 7, np.inf, np.nan]] * 2)
    with np.errstate(all="ignore"):
        expected = getattr(import_module("scipy.special"), name)(x, y)
    np.testing.assert_allclose(getattr(xt.special, name)(x, y), expected, 1e-14)


@pytest.mark.parametrize("name", xt.special.__all__)
def test_a_result_lies_in_memory_as_scipys_does(name):
    def written_through_a_reshape(module, x):
        result = getattr(module, name)(*[x.T] * (2 if name in ("xlogy", "kl_div") else 1))
        result.reshape(-1)[0] = 9  # Columns are read as rows, so this is a copy.
        result.T.reshape(-1)[1] = 7
        return np.asarray(result)

    x = np.linspace(0.1, 0.9, 6).reshape(2, 3)
    expected = written_through_a_reshape(import_module("scipy.special"), x)
    actual = written_through_a_reshape(xt.special, xt.Array(x))
    np.testing.assert_allclose(actual, expected, 1e-11, 1e-15)


def test_the_poles_of_gamma():
    x = np.array([0.0, -0.0, -1, -2])
    np.testing.assert_array_equal(xt.special.gamma(x), [np.inf, -np.inf, np.nan, np.nan])
    np.testing.assert_array_equal(xt.special.gammaln(x), [np.inf] * 4)
    np.testing.assert_array_equal(xt.special.digamma(x), [-np.inf, np.inf, np.nan, np.nan])


def test_digamma_keeps_its_digits_next_to_its_positive_root(backend):
    x = np.float32([1.4616321, 1.4616323, 1.46, 1.34, 1.58])
    result = xt.special.digamma(xt.to(x, backend))
    expected = import_module("scipy.special").digamma(x.astype("float64"))
    np.testing.assert_allclose(xt.to(result, "numpy"), expected, 1e-6)
