"""`theano_sparse` gives what `pytensor.sparse` does."""

from functools import cache
from importlib import import_module

import numpy as np
import pytest

import crosstensor as xt
from crosstensor.shims import theano_sparse
from natives import DIFFERENTIABLE, check, gradients, make, on, run_graph
from shim_calls import arrays_in, as_function, for_each, run
from shim_cases import ARRAYS, expand

pytestmark = pytest.mark.needs("scipy")

CALLS = expand("""
    S.{csr|csc}_from_dense({ties|v|xt.sum(v)|grid|S.csr_from_dense(sure)})
    S.dense_from_sparse(x=S.{csr|csc}_from_dense(x=ties))
    S.transpose(x=S.{csr|csc}_from_dense(ties))
    S.{dot|structured_dot}(x=S.{csr|csc}_from_dense(square), y={m|S.csr_from_dense(ties)})
    S.{dot|structured_dot}(square, S.{csr|csc}_from_dense(ties))
    S.dot({S.csr_from_dense(ties), v|labels, S.csc_from_dense(ties)|S.csr_from_dense(grid), v})
""")


@cache
def in_pytensor(call):
    value = run_graph(
        [], run(call, "pytensor", {"S": import_module("pytensor.sparse"), "xt": xt})
    )()
    is_sparse = hasattr(value, "toarray")
    return is_sparse, value.toarray() if is_sparse else value


@pytest.mark.needs("pytensor")
def test_each_call_gives_what_pytensor_gives(backend):
    def compare(call):
        is_sparse, values = in_pytensor(call)
        result = run(call, backend, {"S": theano_sparse, "xt": xt})
        assert xt.is_sparse(result) == is_sparse
        # PyTensor widens int32 with float32 to float64, where crosstensor keeps the float.
        dtype = "float32" if values.dtype == "float64" else values.dtype.name
        check(xt.to_dense(result), backend, values, dtype, rtol=1e-6)

    for_each(CALLS, compare)


@on(*DIFFERENTIABLE)
@pytest.mark.needs("pytensor")
@pytest.mark.parametrize(
    "call",
    [
        "S.structured_dot(S.csr_from_dense(ties), xt.swapaxes(w, 0, 1))",
        "S.dot(S.csr_from_dense(ties), xt.swapaxes(w, 0, 1))",
    ],
)
def test_the_gradients_of_a_product_are_pytensors(backend, call):
    def differentiated(owner, module):
        product = as_function(call, {"S": module, "xt": xt})
        arrays = [ARRAYS[name] for name in arrays_in(call)]
        return gradients(owner, lambda *xs: xt.sum(xt.square(product(*xs))), *arrays)

    wanted = differentiated("pytensor", import_module("pytensor.sparse"))
    for ours, theirs in zip(differentiated(backend, theano_sparse), wanted, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-5)


@on("torch", "jax")
def test_the_gradient_of_dot_reaches_the_zeros_of_a_transposed_matrix(backend):
    def total(x):
        matrix = theano_sparse.transpose(theano_sparse.csr_from_dense(x))
        return xt.sum(theano_sparse.dot(make(backend, [[1, 2]], "float32"), matrix))

    (slopes,) = gradients(backend, total, np.eye(2, dtype="float32"))
    assert slopes.tolist() == [[1, 2], [1, 2]]


def test_a_matrix_of_zeros_survives(backend):
    sparse = theano_sparse.csr_from_dense(make(backend, np.zeros((2, 3), "float32")))
    check(theano_sparse.dense_from_sparse(sparse), backend, np.zeros((2, 3)), "float32")


def test_the_format_is_the_one_asked_for_where_the_backend_has_it():
    x = ARRAYS["ties"]
    assert theano_sparse.csr_from_dense(x).format == "csr"
    assert theano_sparse.csc_from_dense(x).format == "csc"


def test_what_theano_refuses_is_refused(backend):
    with pytest.raises(TypeError, match=r"with xt\.matmul$"):
        theano_sparse.dot(make(backend, ARRAYS["square"]), make(backend, ARRAYS["m"]))
    with pytest.raises(TypeError, match=r"use xt\.sparse\.from_dense$"):
        theano_sparse.csr_from_dense(make(backend, ARRAYS["t"]))
