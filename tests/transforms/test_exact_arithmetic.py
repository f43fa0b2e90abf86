"""Compiled arithmetic gives what its operations give one by one, whatever a compiler may prefer."""

import numpy as np
import pytest

import crosstensor as xt
from crosstensor import nn
from natives import make, on, read

INF, NAN = np.inf, np.nan
COMPILING = ("jax", "tensorflow", "torch", "paddle", "pytensor")
LOGITS = [1e10, 1.001e10, 1.002e10, 1.003e10]

# Each formula, with the values that a rewrite would get wrong.
FORMULAS = {
    "log of a gap": (lambda p: -xt.log(1 - p + 1e-8), [1]),
    "division by a gap": (lambda x: x / ((x - 1) + 1e-8), [1]),
    "gap across a reshape": (lambda p: xt.reshape(1 - p, (-1, 2)) + 1e-8, [1]),
    "gap of filled tensors": (lambda p: xt.ones_like(p) - p + xt.full_like(p, 1e-8), [1]),
    "gap of an Array": (xt.portable(lambda p: 1 - p + 1e-8), [1]),
    "huge factors": (lambda x: x * 1e30 * 1e30, [1e-30]),
    "tiny factors": (lambda x: (x * 1e-30) * (x * 2e-30), [1e30]),
    "two divisions": (lambda x: x / (x + 1) / (x + 2), [1e30]),
    "whole quotients": (lambda x: xt.floor(xt.divide(x, 41.0)), [41, 82]),
    "log of an overflow": (lambda x: xt.log(xt.exp(x)), [100, -200]),
    "log of an underflow": (lambda x: xt.log(nn.softmax(x, 0)), [100, -200]),
    "product with zero": (lambda x: x * 0, [INF, NAN, -1, 1]),
    "product with a mask": (lambda x: x * xt.astype(x > 0, "float32"), [-INF, NAN]),
    "sum with zero": (lambda x: 1 / xt.add(x, 0.0), [-0.0]),
    "both zeros": (lambda x: xt.copysign(x, -0.0) - xt.copysign(x, 0.0), [1]),
    "power of a half": (lambda x: 1 / xt.pow(x, 0.5), [-INF, -0.0]),
    "power of minus a half": (lambda x: xt.pow(x, -0.5), [-INF, -0.0]),
    "negated ordering": (lambda x: xt.logical_not(x < 1), [NAN]),
    "gap to the greatest product": (lambda x: x * 0.3 - xt.max(x * 0.3), LOGITS),
    "softmax of products": (lambda x: nn.softmax(x * 0.3, 0), LOGITS),
    "logsumexp of products": (lambda x: xt.logsumexp(x * 0.3), LOGITS),
}

# These compile slowly, and so get only what their compilers would rewrite.
AT_RISK = {
    "torch": ["log of a gap", "huge factors", "product with zero", "whole quotients"],
    "pytensor": ["log of a gap", "log of an underflow", "both zeros", "power of a half"],
}


def vector(values):
    """Repeat some values, so that a vectorised loop meets them."""
    return np.resize(np.float32(values), 32)


def all_formulas(inputs):
    return {name: FORMULAS[name][0](x) for name, x in inputs.items()}


def surprise(p):
    return xt.sum(-xt.log(1 - p + 1e-8))


def assert_all_close(results, expected):
    for name, values in expected.items():
        np.testing.assert_allclose(read(results[name]), values, 1e-5, err_msg=name)


@on(*COMPILING)
def test_a_compiler_rewrites_no_arithmetic(backend):
    arrays = {name: vector(FORMULAS[name][1]) for name in AT_RISK.get(backend, FORMULAS)}
    with np.errstate(all="ignore"):
        expected = all_formulas(arrays)
    assert expected["log of a gap"][0] == pytest.approx(18.420681)
    tensors = {name: make(backend, array) for name, array in arrays.items()}
    assert_all_close(xt.jit(all_formulas)(tensors), expected)


@on("jax", "tensorflow")
def test_gradients_inside_and_outside_a_compiled_function_are_as_written(backend):
    def product(x):
        return xt.sum(x * 1e30 * 1e30 * 1e-30 * 1e-30)

    for function, value, slope in [(surprise, 1, 1e8), (product, 1e-30, 0)]:
        x = make(backend, vector([value]))
        for gradient in (xt.jit(xt.grad(function)), xt.grad(xt.jit(function))):
            np.testing.assert_allclose(read(gradient(x)), slope, 1e-5)


@on("jax", "tensorflow")
def test_branches_and_loops_are_as_written(backend):
    def blocks(p):
        chosen = xt.cond(p[0] > 0, surprise, xt.sum, p[:1])
        _, scanned = xt.scan(lambda carry, row: (carry, surprise(row)), p[0], p[:1])
        _, repeated = xt.while_loop(
            lambda state: state[1] < 1, lambda state: (state[0], surprise(state[0])), (p[:1], -p[0])
        )
        return xt.stack([chosen, scanned[0], repeated])

    p = make(backend, vector([1]))
    for function in (blocks, xt.jit(blocks)):
        np.testing.assert_allclose(read(function(p)), 18.420681, 1e-6)


def test_a_whole_quotient_is_whole(backend):
    x = make(backend, np.float32([41, 82]))
    divisor = make(backend, np.float32([41]))
    ones = make(backend, np.ones((1, 1, 1, 41), "float32"))
    assert read(xt.divide(x, 41.0)).tolist() == [1, 2]
    assert read(xt.divide(x, divisor)).tolist() == [1, 2]
    assert read(xt.vmap(lambda each: xt.divide(each, 41.0))(x)).tolist() == [1, 2]
    assert read(xt.mean(ones)) == 1
    assert read(xt.mean(xt.concat([ones, ones]), axis=-1)).ravel().tolist() == [1, 1]


def test_log2_of_a_power_of_two_is_whole(backend):
    exponents = np.arange(-100, 100)
    powers = make(backend, np.float32(2.0**exponents))
    np.testing.assert_array_equal(read(xt.log2(powers)), exponents)


@on("tensorflow")
def test_a_compiled_function_is_saved_with_its_values_and_gradients(backend, tmp_path):
    import tensorflow as tf

    module = tf.Module()
    compiled = xt.jit(lambda p: surprise(p) + xt.sum(xt.tanh(p - 1)))
    module.run = tf.function(compiled, input_signature=[tf.TensorSpec([1])])
    tf.saved_model.save(module, str(tmp_path))
    run = tf.saved_model.load(str(tmp_path)).run
    p = tf.constant([1.0])
    assert float(run(p)) == pytest.approx(18.420681)
    assert float(xt.grad(run)(p)[0]) == pytest.approx(1e8)


@on("jax")
def test_an_exact_division_goes_through_all_of_jax(backend):
    import jax

    x = make(backend, np.float32([41, 82]))
    with jax.disable_jit():
        assert xt.divide(x, 41.0).tolist() == [1, 2]
    (transposed,) = jax.linear_transpose(xt.mean, x)(np.float32(1))
    assert transposed.tolist() == [0.5, 0.5]
    assert jax.hessian(lambda y: xt.divide(4.0, y))(np.float32(2)) == 1
    exported = jax.export.export(jax.jit(xt.mean), platforms=["cpu", "cuda"])(x)
    assert exported.call(x) == 61.5


@on("tensorflow")
def test_a_compiled_matrix_exponential_refuses_a_norm_that_it_has_no_room_for(backend):
    x = make(backend, np.float32([[-1e9, 0], [0, 0]]))
    np.testing.assert_allclose(read(xt.linalg.expm(x)), [[0, 0], [0, 1]])
    with pytest.raises(xt.UnsupportedError, match=r"outside xt\.jit"):
        xt.jit(xt.linalg.expm)(x)
