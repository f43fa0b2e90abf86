"""Moves on a GPU. Each test is skipped where a framework that it needs sees none."""

import numpy as np
import pytest

import crosstensor as xt
from gpus import require_gpu
from natives import BACKENDS, check, framework, held, make, overwrite, read

pytestmark = pytest.mark.gpu

WITH_GPUS = (*BACKENDS[1:6], "cupy")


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
    dense = xt.to_dense(sparse if target == "cupy" else xt.to(sparse, "cpu"), device="gpu")
    assert xt.device(dense) == "gpu:0"
    check(dense, target, [[0, 7]])


@pytest.mark.needs("cupy", "scipy")
@pytest.mark.parametrize("format", ["coo", "csr", "csc"])
def test_a_cupy_matrix_keeps_its_format_and_sums_its_duplicates(format):
    require_gpu("cupy")
    import cupy as cp
    from cupyx.scipy import sparse

    entries = cp.array([2.0, 7.0, 5.0]), (cp.array([0, 1, 0]), cp.array([2, 0, 2]))
    x, dense = sparse.coo_matrix(entries, (2, 3)).asformat(format), np.array([[0, 0, 7], [7, 0, 0]])
    check(xt.to_dense(x), "cupy", dense, "float64")
    check(xt.to_dense(xt.swapaxes(xt.to(x, "float32"), 0, 1)), "cupy", dense.T, "float32")
    check(xt.sparse.matmul(x, np.ones(3)), "cupy", [7, 7])
    on_host = xt.to(x, "numpy")
    assert on_host.format == xt.to(on_host, "cupy").format == format
    assert on_host.toarray().tolist() == dense.tolist()
    with pytest.raises(xt.DeviceError):
        xt.to(x, "cpu")
