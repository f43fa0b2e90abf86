"""Moves and functions on a GPU. Each test is skipped where a framework that it needs sees none."""

from functools import partial

import numpy as np
import pytest

import crosstensor as xt
from compilers import run_compiled, traceable_cases
from crosstensor._registry import adapter_named
from crosstensor.testing._suite import FUNCTIONS
from crosstensor.testing._suite.running import describe, fault_in
from natives import BACKENDS, check, framework, held, make, on, overwrite, read

pytestmark = pytest.mark.gpu

WITH_GPUS = BACKENDS[1:6]


def require_gpu(*backends):
    if not all("gpu:0" in adapter_named(name).inventory.devices() for name in backends):
        pytest.skip("no GPU")


@pytest.mark.parametrize("source", WITH_GPUS)
@pytest.mark.parametrize("target", WITH_GPUS)
def test_a_tensor_stays_on_the_gpu(source, target):
    require_gpu(source, target)
    for dtype in held(source, held(target)):
        values = (np.arange(24).reshape(4, 6) % 2).astype(getattr(xt, dtype).dtype)
        x = xt.to(values, source, "gpu")
        # The last starts inside its buffer, which JAX accepts and then fails on.
        for view in (x, xt.swapaxes(x, 0, 1), xt.split(xt.reshape(x, (-1,)), [1])[1]):
            y = xt.to(view, target)
            assert xt.device(y) == "gpu:0"
            check(xt.multiply(y, True), target, read(view), dtype)


@pytest.mark.needs("torch", "jax")
def test_a_write_does_not_reach_an_immutable_tensor():
    require_gpu("torch", "jax")
    x = xt.to(np.ones(1024, "float32"), "torch", "gpu")
    y = xt.to(x, "jax")
    overwrite(x, 7)
    overwrite(xt.to(y, "torch"), 7)
    assert read(y).max() == 1


@pytest.mark.needs("torch", "jax")
def test_narrowing_is_checked_on_the_gpu():
    require_gpu("torch", "jax")
    check(xt.to(make("torch", [5]).cuda(), "jax"), "jax", [5], "int32")
    with pytest.raises(xt.ConversionError, match="jax_enable_x64"):
        xt.to(make("torch", [2**33 + 5]).cuda(), "jax")


@pytest.mark.needs("torch")
@pytest.mark.parametrize("target", WITH_GPUS[1:])
def test_a_move_waits_for_the_current_stream(target):
    require_gpu("torch", target)
    torch = framework("torch")
    for _ in range(20):
        with torch.cuda.stream(torch.cuda.Stream()):
            x = torch.zeros(2**24, device="cuda")
            for _ in range(50):
                x += 1
            y = xt.to(x, target, copy=None if target == "mxnet" else False)
        assert read(y).min() == 50


@pytest.mark.parametrize("target", WITH_GPUS)
def test_nests_and_sparse_tensors_reach_the_gpu(target):
    require_gpu(target)
    nest = xt.to([np.full(1024, i, "float32") for i in range(500)], target, "gpu")
    assert [(xt.device(x), read(x).max()) for x in nest] == [("gpu:0", i) for i in range(500)]
    with xt.use(target):
        sparse = xt.sparse.coo([[0, 1], [0, 1]], [2.0, 5.0], (1, 2))
    dense = xt.to_dense(xt.to(sparse, "cpu"), device="gpu")
    assert xt.device(dense) == "gpu:0"
    check(dense, target, [[0, 7]])


@pytest.fixture
def on_the_gpu(backend):
    """Create tensors on the GPU, and multiply them there in full precision."""
    require_gpu(backend)
    module = framework(backend)
    with (
        module.device("cuda") if backend == "torch" else module.default_matmul_precision("highest")
    ):
        assert xt.device(xt.asarray([1])) == "gpu:0"
        yield


@on("torch", "jax")
@pytest.mark.usefixtures("on_the_gpu")
@pytest.mark.parametrize("part", range(32))
def test_results_on_the_gpu_are_numpys(backend, part):
    outcomes = xt.testing.conformance(backend, FUNCTIONS[part::32])
    assert [line for each in outcomes for line in each.failures + each.unsupported] == []


@on("torch", "jax")
@pytest.mark.usefixtures("on_the_gpu")
@pytest.mark.parametrize("part", range(32))
def test_compiled_results_on_the_gpu_are_numpys(backend, part):
    faults = [
        f"{describe(function, case)}: {fault}"
        for function in FUNCTIONS[part::32]
        for case in traceable_cases(function, backend)
        if (fault := fault_in(function, case, backend, partial(run_compiled, backend)))
    ]
    assert faults == []
