"""Moving and densifying, beside a plain copy, the frameworks' own calls and autoray.

python benchmarks/transfer.py [large] [leaves] [densify] [growth] [leaks]
"""

import gc
import itertools
import sys

import autoray
import numpy as np

import crosstensor as xt
from timing import finished, interleaved, peak_of, print_table, resident

MIB = 2**20
EAGER = ("numpy", "torch", "jax", "tensorflow", "mxnet", "paddle")


def made_by(backend: str, size: int):
    """Make a float32 tensor in memory that the framework allocated itself."""
    with xt.use(backend):
        return finished(xt.add(xt.zeros(size // 4, dtype="float32"), 1.0))


def large(size: int = 256 * MIB, pairs=None) -> None:
    def row(source: str, target: str) -> list[str]:
        x, array = made_by(source, size), made_by("numpy", size)
        calls = {"ours": lambda: finished(xt.to(x, target)), "copy": array.copy}
        if (source, target) in AUTORAY_PAIRS:
            calls["autoray"] = lambda: finished(autoray.to(x, target))
        # Page faults make single runs vary severalfold, and only ever upwards.
        times = interleaved(calls, rounds=7, pick=min)
        ratios = [
            f"{times[name] / times['copy']:.4f}" if name in times else ""
            for name in ("ours", "autoray")
        ]
        return [f"{source} to {target}", *ratios, f"{peak_of(calls['ours']) / size:.2f}"]

    header = [f"{size // MIB} MiB", "time / one copy", "autoray.to", "peak memory / one copy"]
    print_table(header, itertools.starmap(row, pairs or itertools.permutations(EAGER, 2)))


AUTORAY_PAIRS = set(itertools.permutations(EAGER[:4], 2))


def leaves(count: int = 1000) -> None:
    import jax
    import tensorflow as tf
    import torch

    nest = {f"weight{i}": torch.rand(256) for i in range(count)}
    natives = {
        "numpy": lambda x: x.numpy(),
        "jax": lambda x: jax.numpy.array(x.numpy()),
        "tensorflow": lambda x: tf.constant(x.numpy()),
    }

    def row(target: str) -> list[str]:
        calls = {
            "ours": lambda: xt.to(nest, target),
            "autoray": lambda: autoray.to(nest, target),
            "native": lambda: {name: natives[target](x) for name, x in nest.items()},
        }
        times = interleaved(
            {name: (lambda f=f: finished(f()[f"weight{count - 1}"])) for name, f in calls.items()},
            rounds=max(41_000 // count, 9),
        )
        return [
            target,
            *[f"{times[name] * 1e3:.1f}" for name in calls],
            f"{times['autoray'] / times['ours']:.2f}",
        ]

    print_table(
        [
            f"{count:,} torch leaves to",
            "ms",
            "autoray.to",
            "a native loop",
            "times as fast as autoray",
        ],
        map(row, natives),
    )


def densify(side: int = 4096, count: int = 10**6, rounds: int = 11, backends=EAGER) -> None:
    import scipy.sparse
    import tensorflow as tf

    places = np.random.default_rng(0).choice(side * side, count, replace=False)
    coo = scipy.sparse.coo_array((np.ones(count, "float32"), np.divmod(places, side)), (side, side))
    natives = {
        "numpy": lambda x: x.toarray(),
        "torch": lambda x: x.to_dense(),
        "jax": lambda x: x.todense(),
        "tensorflow": lambda x: tf.scatter_nd(x.indices, x.values, x.dense_shape),
        "mxnet": lambda x: x.tostype("default"),
        "paddle": lambda x: x.to_dense(),
    }

    def row(backend: str) -> list[str]:
        cells = [backend]
        for matrix in (coo, coo.tocsr()):
            x = xt.to(matrix, backend)
            calls = {
                "ours": lambda x=x: finished(xt.to_dense(x)),
                "native": lambda x=x: finished(natives[backend](x)),
            }
            times = interleaved(calls, rounds=rounds)
            # An allocator that keeps freed memory shows no rise at all.
            ours, native = (max(peak_of(call), side * side * 4) for call in calls.values())
            memory = ours / native
            cells += [
                f"{times['native'] * 1e3:.0f}",
                f"{times['ours'] / times['native']:.2f}",
                f"{memory:.2f}",
            ]
        return cells

    columns = [
        f"{name}: {what}" for name in ("COO", "CSR") for what in ("native ms", "time", "memory")
    ]
    print_table([f"to_dense, {side} x {side}, {count:,} entries", *columns], map(row, backends))


def growth() -> None:
    """Run at ten times each size. A ratio that stays as it was means growth like the peer's."""
    large(
        2560 * MIB,
        [
            ("numpy", "torch"),
            ("jax", "numpy"),
            ("torch", "jax"),
            ("jax", "torch"),
            ("torch", "tensorflow"),
        ],
    )
    leaves(10_000)
    densify(12_952, 10**7, rounds=3)


def leaks(trips: int = 10_000) -> None:
    def row(backend: str) -> list[str]:
        def travel(count: int) -> int:
            for _ in range(count):
                xt.to(xt.to(np.ones(2**14, "float32"), backend), "numpy")
            gc.collect()
            return resident()

        before = travel(1000)
        return [backend, f"{(travel(trips) - before) / MIB:.1f}"]

    print_table(
        [f"{trips:,} round trips of 64 KiB through", "growth in MiB"],
        map(row, (*EAGER[1:], "pytensor")),
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (large, leaves, densify, growth, leaks)}
    for name in sys.argv[1:] or parts:
        parts[name]()
