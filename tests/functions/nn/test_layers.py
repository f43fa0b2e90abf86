"""Each layer against torch's, in value and gradient, and "same" against TensorFlow's."""

import os
from functools import partial
from itertools import product

import numpy as np
import pytest

import crosstensor as xt
from crosstensor.testing._suite.layer_calls import Draws
from layer_cases import CASES, Call, calls, in_one_program
from natives import framework, gradients, held, make, np_dtype, on, owner, read

# The calls of each case. JAX and PyTensor compile each one. EXAMPLES=200 sets them all.
COUNTS = {"numpy": 30, "torch": 12, "tensorflow": 10, "mxnet": 10, "paddle": 12}
close = partial(np.testing.assert_allclose, rtol=2e-5, atol=2e-5)


def count(backend):
    return int(os.environ.get("EXAMPLES", COUNTS.get(backend, 4)))


def cotangent(shape, dtype):
    return np.asarray(np.random.default_rng(0).normal(size=shape), dtype)


def by_torch(call):
    """Return the result of torch's own function, and the gradient for each floating array."""
    torch = framework("torch")
    inputs = [torch.tensor(array, requires_grad=True) for array in call.arrays.values()]
    with torch.backends.mkldnn.flags(enabled=False):  # Some of its releases refuse a huge stride.
        result = call.run(torch.nn.functional, torch.tensor, inputs)
        values = read(result)
        if not inputs:
            return [values]
        weights = torch.tensor(cotangent(values.shape, values.dtype))
        return [values, *map(read, torch.autograd.grad(result, inputs, weights))]


def values_of(backend, call):
    if backend == "jax" and call.arrays:
        result = in_one_program(lambda *inputs: call.on(np.asarray, inputs), *call.arrays.values())
    else:
        result = call.on(partial(make, backend))
    assert owner(result) == backend
    return xt.to(result, "numpy")


def by_crosstensor(backend, call):
    """As `by_torch`, with no gradients on NumPy."""

    def with_vjp(*inputs):
        result, pull = framework("jax").vjp(lambda *inputs: call.on(np.asarray, inputs), *inputs)
        return result, *pull(cotangent(result.shape, result.dtype))

    def weighed(*inputs):
        result = call.on(partial(make, backend), inputs)
        return xt.sum(xt.multiply(result, cotangent(values.shape, values.dtype)))

    if backend == "jax" and call.arrays:
        return list(map(read, in_one_program(with_vjp, *call.arrays.values())))
    values = values_of(backend, call)
    if backend == "numpy" or not call.arrays:
        return [values]
    return [values, *gradients(backend, weighed, *call.arrays.values())]


def compare(backend, call, expected, **tolerance):
    actual, dtype = by_crosstensor(backend, call), expected[0].dtype
    assert actual[0].dtype == ("int32" if (backend, dtype) == ("jax", "int64") else dtype), call
    for ours, theirs in zip(actual, expected[:1] if backend == "numpy" else expected, strict=True):
        assert ours.shape == theirs.shape, call
        close(ours, theirs, err_msg=repr(call), **tolerance)


@pytest.mark.needs("torch")
@pytest.mark.parametrize("case", CASES)
def test_values_and_gradients_equal_those_of_torch(backend, case):
    for call in calls(case, count(backend)):
        compare(backend, call, by_torch(call))


def test_every_function_has_a_case():
    unlike_torchs = {"dropout", "batch_norm_training"}  # The suite has cases of its own for these.
    unlike_torchs |= {"lstm", "gru", "rnn"}
    assert {next(calls(case, 1)).name for case in CASES} | unlike_torchs == set(xt.nn.__all__)


@pytest.mark.needs("torch")
@on("numpy", "torch", "tensorflow", "mxnet", "paddle", "pytensor")
def test_float64_keeps_its_precision(backend):
    for case in CASES:
        for call in calls(case, max(1, count(backend) // 10)):
            wide = call.cast("float64")
            compare(backend, wide, by_torch(wide), rtol=1e-11, atol=1e-11)


def test_a_half_gives_a_half_near_the_float32_result(backend):
    halves = held(backend, ["float16", "bfloat16"])
    for dtype, case in product(halves[-1:] if backend == "jax" else halves, CASES):
        call = next(calls(case, 1)).cast(dtype)
        if call.arrays:
            result = values_of(backend, call)
            assert result.dtype == np_dtype(dtype), call
            expected = call.cast("float32").on(np.asarray)
            close(result.astype("float32"), expected, rtol=0.02, atol=0.02, err_msg=repr(call))


def with_same_padding(name, d):
    """Draw a call, and compute it by TensorFlow's own functions."""
    tf = framework("tensorflow")
    size, stride = d.ints(1, 4), d.ints(1, 3)
    x, options = d.normal(2, 3, *d.ints(1, 7)), {"stride": stride, "padding": "same"}
    image = x.transpose(0, 2, 3, 1)
    if name in ("max_pool2d", "avg_pool2d"):
        arrays, options["kernel_size"] = {"input": x}, size
        if name == "max_pool2d" and d.integer(0, 1):  # TensorFlow's dilated pool pads with zeros.
            options["dilation"] = gaps = d.ints(1, 3)
            flat = np.zeros((*size, 3), "float32")
            y = tf.nn.dilation2d(image, flat, [1, *stride, 1], "SAME", "NHWC", [1, *gaps, 1])
            y = np.where(y == np.finfo("float32").min, -np.float32("inf"), y)
        else:
            y = getattr(tf.nn, name)(image, size, stride, "SAME")
    elif name == "conv_transpose2d":
        arrays = {"input": x, "weight": d.normal(3, 2, *size)}
        shape = [2, x.shape[2] * stride[0], x.shape[3] * stride[1], 2]
        filters = arrays["weight"].transpose(2, 3, 1, 0)
        y = tf.nn.conv2d_transpose(image, filters, shape, stride, "SAME")
    elif name == "conv2d":
        arrays, options["dilation"] = {"input": x, "weight": d.normal(2, 3, *size)}, d.ints(1, 2)
        filters = arrays["weight"].transpose(2, 3, 1, 0)
        y = tf.nn.conv2d(image, filters, stride, "SAME", dilations=options["dilation"])
    else:
        arrays, options["stride"] = (
            {"input": x[:, :, 0], "weight": d.normal(2, 3, size[1])},
            stride[1],
        )
        y = tf.nn.conv1d(image[:, 0], arrays["weight"].transpose(2, 1, 0), stride[1], "SAME")
    return Call(name, arrays, options), np.moveaxis(np.asarray(y), -1, 1)


@pytest.mark.needs("tensorflow")
@pytest.mark.parametrize(
    "name", ["conv1d", "conv2d", "conv_transpose2d", "max_pool2d", "avg_pool2d"]
)
def test_same_padding_is_that_of_tensorflow(backend, name):
    for seed in range(count(backend)):
        call, expected = with_same_padding(name, Draws(seed))
        actual = values_of(backend, call)
        assert actual.shape == expected.shape, call
        close(actual, expected, err_msg=repr(call))
