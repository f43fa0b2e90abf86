"""Moves on a GPU. Each test is skipped where a framework that it needs sees none."""

import numpy as np
import pytest

import crosstensor as xt
from crosstensor._registry import adapter_named
from natives import BACKENDS, check, framework, held, make, overwrite, read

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
