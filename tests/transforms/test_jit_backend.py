"""`jit(backend=...)` takes and gives the caller's tensors, whichever framework compiles."""

import numpy as np
import pytest

import crosstensor as xt
from compilers import without_machine_code
from natives import BACKENDS, check, framework, gradients, make, on, read

COMPILING = ("jax", "torch", "tensorflow", "paddle", "pytensor")

pytestmark = pytest.mark.filterwarnings("error::crosstensor.CompilationWarning")


def compiling(name):
    if name == "torch":
        pytest.importorskip("torch", "2.11", "older releases are not compiled")
    return without_machine_code(name)


def mixed(x, counts, rate):
    return {"y": xt.multiply(xt.exp(x), rate), "at": xt.argmax(x), "half": xt.divide(counts, 2)}


@pytest.mark.parametrize("target", COMPILING)
def test_every_pair_gives_the_eager_result(backend, target):
    x = make(backend, [0, 2, 1], "float32")
    counts = make(backend, [1, 4], "int32")
    compiled = xt.jit(mixed, backend=target)
    with compiling(target):
        for rate in (0.5, 3.0):
            found = compiled(x, counts, rate)
            check(found["y"], backend, np.exp([0, 2, 1]) * rate, "float32", rtol=1e-6)
            check(found["at"], backend, 1, xt.dtype(xt.argmax(x)).name)
            check(found["half"], backend, [0.5, 2], xt.dtype(xt.divide(counts, 2)).name)


@pytest.mark.needs("jax")
@on("numpy", "torch", "tensorflow")
def test_doubles_keep_their_digits_and_jax_its_setting(backend):
    x = make(backend, [1 + 1e-12], "float64")
    check(xt.jit(lambda x: x - 1, backend="jax")(x), backend, [(1 + 1e-12) - 1], "float64")
    assert not framework("jax").config.jax_enable_x64


@pytest.mark.needs("jax")
@on("numpy", "torch")
def test_a_large_tensor_is_read_wherever_it_starts_and_shares_nothing_with_a_result(backend):
    def both(x):
        doubled = x * 2
        return x, doubled, doubled

    compiled = xt.jit(both, backend="jax")
    length = 2**17
    values = np.arange(2.0 * length + 512)
    source = make(backend, values)
    kept = {}
    # Among these are an aligned start, and an end so close to a page's that the tensor is copied.
    for part in [*[slice(i, i + length) for i in range(0, 512, 7)], slice(0, 2 * length, 2)]:
        same, doubled, again = compiled(source[part])
        same += 1
        doubled += 1
        assert np.array_equal(read(same), values[part] + 1)
        assert np.array_equal(read(again), values[part] * 2)
        kept[part.start] = doubled[:1]  # Only the memory of a result with no view is used again.
    assert np.array_equal(read(source), np.arange(len(values)))
    assert all(first.item() == 2 * start + 1 for start, first in kept.items())

    table = np.ones(length)
    constant = xt.jit(lambda x: xt.asarray(table, like=x), backend="jax")
    constant(source)[0] = 5
    assert constant(source)[0] == 1


def recurrence(decay, xs):
    def step(h, x):
        h = xt.add(xt.multiply(h, decay), x)
        return h, h

    return xt.scan(step, xt.zeros_like(decay), xs)[0]


@pytest.mark.parametrize(
    ("backend", "target"),
    [
        *[(name, "jax") for name in ("torch", "tensorflow", "paddle", "mxnet")],
        *[("jax", "torch"), ("torch", "tensorflow"), ("torch", "paddle"), ("torch", "pytensor")],
    ],
)
def test_the_callers_autograd_gets_its_gradients(backend, target):
    with compiling(target):
        compiled = xt.jit(recurrence, backend=target)
        of_decay, of_xs = gradients(backend, compiled, np.float32(2), np.float32([1, 3, 5]))
    assert of_decay == 7
    assert of_xs.tolist() == [4, 2, 1]


@pytest.mark.needs("jax")
@on("torch")
def test_second_and_complex_derivatives_are_the_callers_own(backend):
    cube = xt.jit(lambda x: x * x * x, backend="jax")
    check(xt.grad(xt.grad(cube))(make(backend, 2, "float32")), backend, 12)
    torch = framework(backend)
    z = torch.tensor(1 + 2j, requires_grad=True)
    (found,) = torch.autograd.grad(cube(z).imag, z)
    (expected,) = torch.autograd.grad((z * z * z).imag, z)
    assert found == expected


@pytest.mark.needs("jax")
@on("numpy", "torch")
def test_a_bad_value_raises(backend):
    pick = xt.jit(xt.take, backend="jax")
    x = make(backend, [1, 2], "float32")
    check(pick(x, make(backend, [1])), backend, [2])
    with pytest.raises(IndexError):
        pick(x, make(backend, [2]))


@pytest.mark.needs("jax")
@on("torch")
def test_what_cannot_cross_runs_on_the_callers_backend_with_a_warning(backend):
    weight = make(backend, [3], "float32")
    compiled = xt.jit(lambda x: xt.multiply(x, weight), backend="jax")
    with pytest.warns(xt.CompilationWarning, match="without jax's compiler"):
        check(compiled(weight), backend, [9])
    check(compiled(weight), backend, [9])


@pytest.mark.needs(*BACKENDS)
@on("torch")
def test_a_backend_must_have_a_compiler(backend):
    with pytest.raises(xt.BackendError, match="did you mean"):
        xt.jit(xt.exp, backend="jaxx")
    with pytest.raises(xt.UnsupportedError, match="numpy has no compiler"):
        xt.jit(xt.exp, backend="numpy")(xt.ones(1))
