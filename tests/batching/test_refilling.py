"""Rows are right when `fn` or the iterator fills one buffer again and again."""

import io
import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import crosstensor as xt
from natives import MUTABLE, framework, make, on, overwrite, read

COUNT = 24
NUMBERS = list(range(COUNT))


class OtherExecutor(ThreadPoolExecutor):
    """An executor with threads, as a Dask worker is, that gets its tasks as a cluster does."""


@pytest.fixture(params=["default", "serial", "threads", "pool", "cluster"])
def workers(request):
    if request.param in ("pool", "cluster"):
        with (ThreadPoolExecutor if request.param == "pool" else OtherExecutor)(3) as pool:
            yield {"executor": pool}
    else:
        yield {"num_parallel_batches": {"default": None, "serial": 0, "threads": 3}[request.param]}


def pause(x):
    time.sleep(0.001)
    return x


def firsts(fn, items=NUMBERS, size=4, **options):
    """Return the first number of each row, after all batches have been made and kept."""
    batches = list(xt.map_and_batch(fn, items, size, **options))
    leaves = [read(xt.to_dense(xt.tree.leaves(xt.unwrap(batch))[0])) for batch in batches]
    return [row.ravel()[0] for leaf in leaves for row in leaf]


def filled(buffer, n):
    buffer[...] = n
    return pause(buffer)


SHAPES_OF_RESULTS = {
    "itself": lambda buffers, n: filled(buffers[0], n),
    "a view": lambda buffers, n: filled(buffers[0], n)[:2],
    "in a nest": lambda buffers, n: {"x": [filled(buffers[0], n)], "y": n},
    "in turn": lambda buffers, n: filled(buffers[n % 2], n),
    "from later on": lambda buffers, n: filled(buffers[0] if n > 4 else np.zeros(3), n),
    "a copy": lambda buffers, n: filled(buffers[0], n).copy(),
    "a number": lambda buffers, n: float(filled(buffers[0], n)[0]),
    "an Array": lambda buffers, n: xt.Array(filled(buffers[0], n)),
}


@pytest.mark.parametrize("result", SHAPES_OF_RESULTS.values(), ids=SHAPES_OF_RESULTS)
def test_fn_may_refill_a_buffer(result, workers):
    buffers = [np.zeros(3), np.zeros(3)]
    assert firsts(lambda n: result(buffers, n), **workers) == NUMBERS


@pytest.mark.parametrize("size", [1, 4])
def test_a_buffer_is_noticed_while_it_keeps_its_values(size):
    buffer = np.zeros(3)
    items = [0] * 15 + [1] + [0] * 8
    assert firsts(lambda n: filled(buffer, n), items, size, num_parallel_batches=3) == items


def test_a_function_that_refills_a_buffer_gets_each_item_once():
    buffer = np.zeros(3)
    calls = []
    firsts(lambda n: calls.append(n) or filled(buffer, n))
    assert sorted(calls) == NUMBERS


def test_fn_may_work_in_a_buffer_of_its_class(workers):
    class Doubler:
        buffer = np.zeros(3)

        def __call__(self, n):
            return filled(self.buffer, n / 2) * 2

    assert firsts(Doubler(), **workers) == NUMBERS


def test_fn_may_refill_a_dict(workers):
    record = {}

    def fn(n):
        record["n"] = n
        return pause(record)

    assert firsts(fn, **workers) == NUMBERS


def test_fn_may_seek_in_one_file(workers):
    file = io.BytesIO(bytes(NUMBERS))
    assert firsts(lambda n: pause(file.seek(n)) * 0 + file.read(1)[0], **workers) == NUMBERS


@on(*MUTABLE)
def test_fn_may_refill_a_frameworks_tensor(backend, workers):
    buffer = make(backend, [0, 0], "float32")
    assert firsts(lambda n: overwrite(buffer, n) or pause(buffer), **workers) == NUMBERS


@on("tensorflow")
def test_fn_may_refill_a_variable(backend, workers):
    variable = framework(backend).Variable([0.0])
    assert firsts(lambda n: (variable.assign([n]), pause(variable))[1], **workers) == NUMBERS


@pytest.mark.needs("scipy")
def test_fn_may_refill_a_sparse_tensor(workers):
    matrix = xt.sparse.from_dense(np.eye(2), "csr")
    assert firsts(lambda n: (filled(matrix.data, n), matrix)[1], **workers) == NUMBERS


@on("torch")
def test_fn_may_refill_a_tensor_that_carries_a_gradient(backend):
    weight = make(backend, [1.0]).requires_grad_()
    buffer = make(backend, [0.0])
    (batch,) = xt.map_and_batch(lambda n: buffer.copy_(weight * n), range(4), 4)
    batch.sum().backward()
    assert (batch.tolist(), weight.grad.tolist()) == ([[0], [1], [2], [3]], [6])


def test_fn_may_refill_an_array_of_strings():
    buffer = np.array(["a"])
    (batch,) = xt.map_and_batch(lambda word: filled(buffer, word), "abc", 3)
    assert np.concatenate(batch).tolist() == ["a", "b", "c"]


@on("torch")
def test_the_tensors_that_fn_holds_are_left_as_they_were(backend):
    torch = framework(backend)
    held = [torch.zeros(1), torch.nn.UninitializedParameter(), torch.zeros(1).bfloat16()]
    assert firsts(lambda n: n * len(held) // 3, num_parallel_batches=2) == NUMBERS
    assert held[0].resize_(100).shape == (100,)


@on(*MUTABLE)
def test_the_iterator_may_refill_a_frameworks_tensor(backend):
    buffer = make(backend, [0, 0], "float32")
    items = (overwrite(buffer, n) or buffer for n in NUMBERS)
    assert firsts(pause, items, num_parallel_batches=2) == NUMBERS


TABLE = np.eye(2)
OWN = threading.local()
ORDINARY = {
    "a new array": lambda n: np.full(3, n),
    "a row of a table": lambda n: TABLE[0],
    "a read-only constant": lambda n: np.broadcast_to(TABLE, (2, 2)),
    "a buffer for each thread": lambda n: filled(vars(OWN).setdefault("buffer", np.zeros(3)), n),
}


@pytest.mark.parametrize("result", ORDINARY.values(), ids=ORDINARY)
def test_other_functions_still_run_at_once(result):
    meeting = threading.Barrier(2, timeout=60)
    calls = []

    def fn(n):
        calls.append(n)
        if n in (18, 22):
            meeting.wait()
        return result(n)

    firsts(fn, num_parallel_batches=2)
    assert sorted(calls) == NUMBERS


def refilling(buffers, numbers=NUMBERS):
    for n, buffer in zip(numbers, itertools.cycle(buffers)):
        buffer[0] = n
        yield buffer


SOURCES = {
    "one array": lambda: refilling([np.zeros(3)]),
    "three arrays": lambda: refilling(np.zeros((3, 3))),
    "a large array": lambda: refilling([np.zeros(2**14)]),
    "a list": lambda: refilling([[0]]),
    "a bytearray": lambda: refilling([bytearray(1)]),
    "from later on": lambda: itertools.chain(
        np.arange(13.0)[:, None], refilling([np.zeros(1)], NUMBERS[13:])
    ),
}


@pytest.mark.parametrize("size", [1, 4])
@pytest.mark.parametrize("source_of_items", SOURCES.values(), ids=SOURCES)
def test_the_iterator_may_refill_a_buffer(source_of_items, size, workers):
    pairs = enumerate(source_of_items())
    assert firsts(lambda pair: pause(pair)[1][0], pairs, size, **workers) == NUMBERS


def test_an_item_that_was_overwritten_and_has_no_copy_is_an_error():
    fresh = (np.zeros(2**14) for _ in range(13))
    items = itertools.chain(fresh, refilling([np.zeros(2**14)]))
    with pytest.raises(xt.ConversionError, match="wrote over item 13"):
        firsts(lambda x: x[0], items, num_parallel_batches=2)


def test_fn_may_write_to_its_items():
    table = np.zeros((COUNT, 2))
    firsts(lambda pair: filled(pair[1], pair[0]), enumerate(table), num_parallel_batches=3)
    assert table[:, 0].tolist() == NUMBERS
