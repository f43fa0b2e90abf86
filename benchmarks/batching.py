"""map_and_batch beside torch's DataLoader and tf.data, and its peak memory.

python benchmarks/batching.py [speed] [memory]
"""

import io
import itertools
import sys
import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
from PIL import Image

import crosstensor as xt
from timing import in_own_process, interleaved, peak_of, print_table

BATCH_SIZE = 64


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


# Each has its function, one batch of items, the number of batches in a pass, and that of passes.
WORK = {
    "decode and resize a JPEG": (decode, jpegs, 16, 11),
    "scale an image": (scale, images, 128, 5),
    "double a row": (double, rows, 100, 15),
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


def drain(results: Iterable[Any]) -> None:
    for _ in results:
        pass


def rates_of(work: str) -> dict[str, float]:
    """Return the items a second of each contender, and of the function in a bare loop."""
    fn, make_items, batch_count, rounds = WORK[work]
    batch = make_items()
    items = batch * batch_count
    loaders = contenders(fn, items)
    for loader in loaders.values():
        np.testing.assert_array_equal(next(iter(loader)), np.stack([fn(item) for item in batch]))
    calls = {name: partial(drain, loader) for name, loader in loaders.items()}
    calls["fn alone, on one core"] = lambda: drain(map(fn, items))
    times = interleaved(calls, rounds, warm_up=0)
    return {name: len(items) / seconds for name, seconds in times.items()}


def speed() -> None:
    table = []
    for work in WORK:
        rates = rates_of(work)
        ours, *peers, _ = rates.values()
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
