"""map_and_batch beside torch's DataLoader and tf.data, and its peak memory.

python benchmarks/batching.py [speed] [memory]
"""

import io
import itertools
import statistics
import sys
import time
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from PIL import Image

import crosstensor as xt
from timing import in_own_process, peak_of, print_table

BATCH_SIZE = 64
ROUNDS = 5


def decode(jpeg: bytes) -> np.ndarray[Any, Any]:
    with Image.open(io.BytesIO(jpeg)) as photo:
        return np.array(photo.resize((224, 224), Image.Resampling.BILINEAR))


def scale(image: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
    return image.astype(np.float32) / 255


def double(row: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
    return row * 2


def jpegs() -> list[bytes]:
    from matplotlib.cbook import get_sample_data

    with get_sample_data("grace_hopper.jpg") as file:
        return [file.read()] * BATCH_SIZE


def images() -> list[np.ndarray[Any, Any]]:
    return list(np.random.default_rng(0).integers(0, 256, (BATCH_SIZE, 3, 224, 224), np.uint8))


def rows() -> list[np.ndarray[Any, Any]]:
    return list(np.random.default_rng(0).random((BATCH_SIZE, 64), np.float32))


# Each has its function, one batch of items, and the number of batches in a pass.
WORK = {
    "decode and resize a JPEG": (decode, jpegs, 16),
    "scale an image": (scale, images, 32),
    "double a row": (double, rows, 200),
}


class Mapped:
    """A map-style dataset."""

    def __init__(self, fn: Callable[[Any], Any], items: list[Any]) -> None:
        self.fn, self.items = fn, items

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, index: int) -> Any:
        return self.fn(self.items[index])


def contenders(fn: Callable[[Any], Any], items: list[Any]) -> dict[str, Iterable[Any]]:
    import tensorflow as tf
    from torch.utils.data import DataLoader

    # tf.data gets indices, which spares it a copy of each item.
    dataset, dtype = Mapped(fn, items), fn(items[0]).dtype
    mapped = tf.data.Dataset.range(len(items)).map(
        lambda index: tf.numpy_function(dataset.__getitem__, [index], dtype, stateful=False),
        num_parallel_calls=tf.data.AUTOTUNE,
    )
    return {
        "crosstensor": xt.map_and_batch(fn, items, BATCH_SIZE, to="torch"),
        "DataLoader, 0 workers": DataLoader(dataset, BATCH_SIZE),
        "DataLoader, 2 workers": DataLoader(dataset, BATCH_SIZE, num_workers=2),
        "tf.data": mapped.batch(BATCH_SIZE).prefetch(tf.data.AUTOTUNE),
    }


def items_per_second(batches: Iterable[Any]) -> float:
    start = time.perf_counter()
    count = sum(batch.shape[0] for batch in batches)
    return count / (time.perf_counter() - start)


def speed_of(work: str) -> dict[str, float]:
    """Return each contender's median rate. Each round starts with a different one."""
    fn, make_items, batch_count = WORK[work]
    items = make_items()
    loaders = contenders(fn, items * batch_count)
    expected = np.stack([fn(item) for item in items])
    for loader in loaders.values():
        np.testing.assert_array_equal(next(iter(loader)), expected)
    names = list(loaders)
    rates: dict[str, list[float]] = {name: [] for name in names}
    for turn in range(ROUNDS):
        for name in names[turn % len(names) :] + names[: turn % len(names)]:
            rates[name].append(items_per_second(loaders[name]))
    return {name: statistics.median(samples) for name, samples in rates.items()}


def speed() -> None:
    results = {work: speed_of(work) for work in WORK}
    table = []
    for work, rates in results.items():
        ours, *peers = rates.values()
        table.append([work, *(f"{r:,.0f}" for r in rates.values()), f"{ours / max(peers):.2f}"])
    print_table(["items a second", *rates, "times the best peer"], table)


def peak_in_batches(batch_count: str, pause: str) -> None:
    """Print how far a pass raises the memory of this process, which has done nothing else."""
    items = itertools.islice(itertools.cycle(images()), int(batch_count) * BATCH_SIZE)
    batches = xt.map_and_batch(scale, items, BATCH_SIZE, to="torch")

    def consume() -> None:
        for _ in batches:
            time.sleep(float(pause))

    print(f"{peak_of(consume) / (BATCH_SIZE * 3 * 224 * 224 * 4):.1f}")


def memory() -> None:
    cases = {"40 batches": ("40", "0"), "400 batches": ("400", "0"), "40, slowly": ("40", "0.1")}
    peaks = [in_own_process("peak", *arguments).strip() for arguments in cases.values()]
    print_table(["", *cases], [["peak memory, in batches", *peaks]])


if __name__ == "__main__":
    if sys.argv[1:2] == ["peak"]:
        peak_in_batches(*sys.argv[2:])
    else:
        for part in sys.argv[1:] or ["speed", "memory"]:
            {"speed": speed, "memory": memory}[part]()
