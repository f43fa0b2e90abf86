"""vmap."""

import numpy as np
import pytest

import crosstensor as xt
from custom_rules import double
from natives import DIFFERENTIABLE, check, framework, gradients, make, on, run_graph

BLOCK = np.arange(24, dtype="float32").reshape(2, 3, 4)
ROWS = BLOCK[0]


def dot(x, y):
    return xt.sum(xt.multiply(x, y))


@pytest.mark.parametrize(("in_axis", "out_axis"), [(0, 0), (1, 2), (-1, -2)])
def test_any_axis_goes_in_and_comes_out(backend, in_axis, out_axis):
    found = xt.vmap(xt.matrix_transpose, in_axis, out_axis)(make(backend, BLOCK))
    expected = np.stack([example.T for example in np.moveaxis(BLOCK, in_axis, 0)], out_axis)
    check(found, backend, expected, "float32")


def test_axes_may_be_nests(backend):
    def function(nest, scale, *, shift):
        y = xt.add(xt.multiply(nest["rows"][0], nest["columns"]), shift)
        return {"y": y, "shared": xt.multiply(nest["bias"], scale), "name": nest["rows"][1]}

    rows, bias = make(backend, ROWS), make(backend, [1], "float32")
    mapped = xt.vmap(
        function,
        in_axes=({"bias": None, "columns": 1, "rows": 0}, None),
        out_axes={"name": 0, "y": 1, "shared": None},
    )
    nest = {"rows": (rows, "name"), "columns": ROWS.T, "bias": bias}
    found = mapped(nest, 3, shift=make(backend, [1, 2, 3], "float32"))
    check(found["y"], backend, (ROWS * ROWS).T + np.array([1, 2, 3]), "float32")
    check(found["shared"], backend, [3])
    assert found["name"] == "name"


def test_a_result_that_ignores_the_example_is_repeated(backend):
    shared = make(backend, [1, 2], "int32")
    tensor, number = xt.vmap(lambda _: (shared, 0.5))(make(backend, ROWS))
    check(tensor, backend, [[1, 2]] * 3, "int32")
    check(number, backend, [0.5] * 3, "float32")


def test_maps_can_be_nested(backend):
    table = xt.vmap(xt.vmap(dot, (None, 0)), (0, None))
    check(table(make(backend, ROWS), make(backend, ROWS[:2])), backend, ROWS @ ROWS[:2].T)


def test_an_empty_batch_gives_an_empty_result(backend):
    found = xt.vmap(lambda x: xt.sum(x, axis=0))(make(backend, BLOCK[:0]))
    check(found, backend, np.zeros((0, 4)), "float32")


def test_an_empty_batch_passes_through_a_layer(backend):
    found = xt.vmap(xt.nn.normalize)(make(backend, BLOCK[:0]))
    check(found, backend, np.zeros((0, 3, 4)), "float32")


def test_examples_without_elements_can_be_reshaped(backend):
    found = xt.vmap(lambda x: xt.reshape(x, (0, 1)))(make(backend, ROWS[:, :0]))
    check(found, backend, np.zeros((3, 0, 1)), "float32")


def test_the_result_keeps_its_static_shape(backend):
    found = xt.vmap(lambda x: xt.cumulative_sum(x, include_initial=True))(make(backend, ROWS))
    assert xt.shape(found) == (3, 5)


@on(*DIFFERENTIABLE)
def test_it_composes_with_gradients(backend):
    weights, rows = make(backend, [1, 2, 3, 4], "float32"), make(backend, ROWS)
    check(xt.vmap(xt.grad(dot), (None, 0))(weights, rows), backend, ROWS)

    def loss(weights):
        return xt.sum(xt.vmap(lambda row: dot(row, weights))(rows))

    check(xt.grad(loss)(weights), backend, ROWS.sum(0))
    np.testing.assert_array_equal(gradients(backend, loss, ROWS[0])[0], ROWS.sum(0))
    _, pullback = xt.vjp(xt.square, weights)
    check(xt.vmap(pullback)(xt.eye(4, dtype="float32"))[0], backend, np.diag([2, 4, 6, 8]))


@on(*DIFFERENTIABLE)
def test_a_custom_rule_survives_it(backend):
    x = make(backend, [1, 2, 3], "float32")
    check(xt.vmap(double)(x), backend, [2, 4, 6])
    check(xt.vmap(xt.grad(double))(x), backend, [2, 4, 6])
    check(xt.grad(lambda x: xt.sum(xt.vmap(double)(x)))(x), backend, [2, 4, 6])


@on("torch", "jax", "tensorflow", "pytensor")
def test_a_framework_that_can_vectorise_runs_the_function_once(backend, caplog):
    calls = []
    for _ in range(6):
        xt.vmap(lambda x: calls.append(1) or xt.sum(x))(make(backend, ROWS))
    assert len(calls) == 6
    assert "retracing" not in caplog.text


@on("tensorflow", "pytensor")
def test_the_number_of_examples_may_be_unknown(backend):
    module, mapped = framework(backend), xt.vmap(lambda x: dot(x, x), 1)
    if backend == "tensorflow":
        traced = module.function(mapped, [module.TensorSpec([3, None])])
    else:
        symbol = module.tensor.tensor(dtype="float32", shape=(3, None))
        traced = run_graph([symbol], mapped(symbol))
    np.testing.assert_array_equal(traced(ROWS), (ROWS * ROWS).sum(0))


def test_mistakes_get_the_same_error_everywhere(backend):
    x = make(backend, ROWS)
    mistakes = [
        (lambda: xt.vmap(dot, (0, 1))(x, x), xt.ShapeError, r"3 examples in args\[0\] and 4 in"),
        (lambda: xt.vmap(dot, (0, 2))(x, x), IndexError, r"axis 2 of args\[1\]"),
        (lambda: xt.vmap(dot)(x, 2.0), IndexError, "a float; give another axis, or None"),
        (lambda: xt.vmap(dot, (0,))(x, x), ValueError, "in_axes is a tuple"),
        (lambda: xt.vmap(dot, None)(x, x), ValueError, "no tensor to map over"),
        (lambda: xt.vmap(dot, 0, 1)(x, x), IndexError, "no axis 1"),
        (lambda: xt.vmap(dot, 0, (0, 0))(x, x), ValueError, "give a single value"),
        (lambda: xt.vmap(dot, 0, None)(x, x), ValueError, "out_axes is None"),
        (lambda: xt.vmap(dot, "0"), TypeError, "give ints and None"),
    ]
    for mistake, error, message in mistakes:
        with pytest.raises(error, match=message):
            mistake()


def test_the_product_of_no_integers_is_one_for_each_example(backend):
    check(xt.vmap(xt.prod)(xt.zeros((2, 0), dtype="int32")), backend, [1, 1])
