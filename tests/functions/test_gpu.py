"""What the conformance suite does not reach on a GPU, which has other kernels for large tensors."""

import numpy as np
import pytest

import crosstensor as xt
from call_table.agreement import UP_TO, arrays_of
from call_table.operands import LARGE, Operands
from call_table.rows import CALLS, DTYPES_AND_SHAPES, function_of
from call_table.spelling import CROSSTENSOR, operands_in
from gpus import require_gpu
from natives import check, framework, read

pytestmark = [pytest.mark.gpu, pytest.mark.parametrize("target", ["torch", "jax", "cupy"])]


# The vectors of close eigenvalues change with the rounding. The values have rows of their own.
UNCOMPARED = ("empty", "empty_like", "linalg.eig", "linalg.eigh", "linalg.svd")


@pytest.fixture
def on_gpu(target):
    require_gpu(target)
    return lambda nest: xt.to(nest, target, "gpu")


def assert_has_five_digits(actual, expected):
    """TF32 has three. An error is measured against the whole result, as sums may cancel."""
    actual, expected = (np.asarray(x, "complex128") for x in (actual, expected))
    assert actual.shape == expected.shape
    assert np.linalg.norm(actual - expected) <= 3e-5 * np.linalg.norm(expected)


@pytest.mark.parametrize("part", range(4))
def test_calls_on_a_million_elements_agree_with_the_cpu(on_gpu, part, subtests):
    host = Operands("numpy", LARGE)
    for call in CALLS[part::4]:
        if call in DTYPES_AND_SHAPES or function_of(call) in UNCOMPARED:
            continue
        with subtests.test(call):
            moved = on_gpu({name: host[name] for name in operands_in(call)})
            results = (arrays_of(CROSSTENSOR.form(call, each)()) for each in (moved, host))
            canonical = UP_TO.get(function_of(call), np.asarray)
            for actual, expected in zip(*results, strict=True):
                assert_has_five_digits(canonical(actual), canonical(expected))


@pytest.mark.parametrize("length", [3, 2**20])
@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_extremes_among_infinities_and_nan_are_numpys(on_gpu, target, length, dtype):
    with_nan = np.zeros(length, dtype)
    with_nan[[length // 2, -1]] = np.nan
    for values in (np.full(length, np.inf, dtype), np.full(length, -np.inf, dtype), with_nan):
        for array, axis in [(values, None), (np.stack([values, values]), 1)]:
            for name in ("argmax", "argmin", "max", "min"):
                expected = getattr(np, name)(array, axis=axis)
                check(getattr(xt, name)(on_gpu(array), axis=axis), target, expected)
        check(xt.argsort(on_gpu(values)), target, np.argsort(values, kind="stable"))


def test_a_zero_keeps_its_sign(on_gpu):
    one = on_gpu(np.ones(2, "float32"))
    zeros = [on_gpu(np.array(-0.0, "float32")), xt.full_like(one, -0.0), xt.multiply(one, -0.0)]
    assert all(np.signbit(read(zero)).all() for zero in zeros)


@pytest.mark.parametrize("transform", [lambda f: f, xt.jit], ids=["eager", "jit"])
def test_quotients_are_correctly_rounded(on_gpu, target, transform):
    a, b = np.random.default_rng(0).uniform(1, 99, (2, 2**16)).astype("float32")
    divide = transform(lambda a, b: (xt.divide(a, b), xt.divide(a, 41.0)))
    by_tensor, by_number = divide(on_gpu(a), on_gpu(b))
    check(by_tensor, target, a / b)
    check(by_number, target, a / np.float32(41))


@pytest.mark.parametrize("layer", [xt.nn.conv2d, xt.nn.conv_transpose2d])
@pytest.mark.parametrize("transform", [lambda f: f, xt.jit], ids=["eager", "jit"])
def test_a_convolution_and_its_gradients_have_the_digits_of_float32(
    on_gpu, target, layer, transform
):
    random = np.random.default_rng(0)
    host = [
        random.normal(size=shape).astype("float32") for shape in [(8, 64, 16, 16), (64, 64, 3, 3)]
    ]
    assert_has_five_digits(read(transform(layer)(*on_gpu(host))), layer(*host))
    if target == "cupy":  # It has no gradients.
        return
    gradients = xt.grad(lambda pair: xt.sum(xt.square(layer(*pair))))
    expected = gradients(xt.to(host, target, "cpu"))
    for ours, theirs in zip(transform(gradients)(on_gpu(host)), expected, strict=True):
        assert_has_five_digits(read(ours), read(theirs))
    if target == "torch":
        assert framework("torch").backends.cudnn.allow_tf32
