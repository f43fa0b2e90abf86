"""Batches on a GPU. Each test is skipped where its framework sees none."""

import numpy as np
import pytest

import crosstensor as xt
from gpus import require_gpu
from natives import BACKENDS, check, framework, read

pytestmark = pytest.mark.gpu


def plane(n):
    return np.full(2**20, n, "float32")


@pytest.mark.parametrize("target", BACKENDS[1:6])
@pytest.mark.parametrize("width", [0, 2])
def test_batches_reach_the_gpu_while_their_buffers_are_used_again(target, width):
    require_gpu(target)
    batches = xt.map_and_batch(
        lambda n: (plane(n), n), range(62), 4, to=(target, "gpu"), num_parallel_batches=width
    )
    for start, (planes, labels) in zip(range(0, 62, 4), list(batches), strict=True):
        numbers = range(start, min(start + 4, 62))
        assert xt.device(planes) == xt.device(labels) == "gpu:0"
        check(labels, target, numbers)
        assert (read(planes) == np.array(numbers)[:, None]).all()


@pytest.mark.parametrize("source", ["torch", "jax"])
def test_results_on_the_gpu_are_padded_and_stacked_there(source):
    require_gpu(source)
    items = [xt.to(np.ones(n, "float32"), source, "gpu") for n in (1, 2)]
    (batch,) = xt.map_and_batch(lambda x: x, items, 2, padded_shapes=[None])
    assert xt.device(batch) == "gpu:0"
    check(batch, source, [[1, 0], [1, 1]])


def keep_busy(torch):
    """Queue far more work on the current stream than the host has to do in a test."""
    x = torch.ones(8192, 8192, device="cuda")
    for _ in range(200):
        torch.mm(x, x)
    return torch.cuda.current_stream().record_event()


@pytest.mark.needs("torch")
def test_a_transfer_passes_the_kernels_that_are_queued():
    require_gpu("torch")
    torch = framework("torch")

    def first_batch(start):
        items = range(start, start + 4)
        return next(iter(xt.map_and_batch(plane, items, 4, to=("torch", "gpu"))))

    # Allocating memory or loading a kernel can wait for the whole device, but only the first time.
    first_batch(10)[-1, -1].item()
    kernels = keep_busy(torch)
    batch = first_batch(0)
    # A stream that waits for nothing sees the batch arrive while those kernels still run.
    with torch.cuda.stream(torch.cuda.Stream()):
        has_arrived = any(batch[-1, -1].item() == 3 for _ in range(1000))
    assert has_arrived
    assert not kernels.query()


@pytest.mark.needs("torch")
def test_a_batch_is_not_overwritten_while_queued_kernels_need_it():
    require_gpu("torch")
    torch = framework("torch")
    batches = xt.map_and_batch(plane, range(64), 4, to=("torch", "gpu"), num_parallel_batches=2)
    keep_busy(torch)
    extremes = [torch.stack([batch.min(), batch.max()]) for batch in batches]
    assert [x.tolist() for x in extremes] == [[n, n + 3] for n in range(0, 64, 4)]
