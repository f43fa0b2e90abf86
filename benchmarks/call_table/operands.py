"""The arguments that the rows name, at each size."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

import crosstensor as xt


@dataclass(frozen=True)
class Size:
    side: int
    matrix_side: int
    images: tuple[int, int, int, int]  # Batch, channels, height and width.
    heads: tuple[int, int, int, int]  # Batch, heads, positions and features.


def small(side: int = 8) -> Size:
    return Size(side, side, images=(1, 4, side, side), heads=(1, 2, side, 8))


SMALL = small()
LARGE = Size(1024, 200, images=(4, 16, 128, 128), heads=(16, 8, 128, 64))
LOPSIDED = Size(1024, 100, LARGE.images, LARGE.heads)


def host_operands(size: Size) -> dict[str, Callable[[], object]]:
    """Return a maker for each operand. Each has its own seed, so none depends on the others."""
    n, m, channels = size.side, size.matrix_side, size.images[1]

    def uniform(seed, *shape):
        return np.random.default_rng(seed).random(shape, "float32")

    def normal(seed, *shape):
        return np.random.default_rng(seed).standard_normal(shape, "float32")

    def integers(seed, low, high, *shape, dtype="int64"):
        return np.random.default_rng(seed).integers(low, high, shape, dtype)

    def near_identity():
        return np.eye(m, dtype="float32") + normal(20, m, m) / (4 * m**0.5)

    def recurrent_weights(gates):
        width = size.heads[3]
        rows = gates * width
        return {
            "weight_ih_l0": normal(41, rows, width) / width,
            "weight_hh_l0": normal(42, rows, width) / width,
            "bias_ih_l0": normal(43, rows),
            "bias_hh_l0": normal(44, rows),
        }

    return {
        # Python values.
        "n": lambda: n,
        "count": lambda: n * n,
        "shape": lambda: (n, n),
        # Tensors of shape (n, n).
        "x": lambda: uniform(0, n, n),
        "y": lambda: uniform(1, n, n),
        "signed": lambda: 3 * normal(2, n, n),
        "above_one": lambda: 1 + uniform(3, n, n),
        "near_one": lambda: 1 + normal(4, n, n) / 100,
        "half": lambda: uniform(5, n, n).astype("float16"),
        "z": lambda: normal(6, n, n) + 1j * normal(7, n, n),
        "i": lambda: integers(8, -50, 50, n, n, dtype="int32"),
        "j": lambda: integers(9, 1, 8, n, n, dtype="int32"),
        "mask": lambda: uniform(0, n, n) < uniform(1, n, n),
        "other_mask": lambda: uniform(10, n, n) < 0.5,
        "zeros_and_ones": lambda: (uniform(0, n, n) < uniform(1, n, n)).astype("float32"),
        "order": lambda: np.argsort(uniform(11, n, n)),
        # As many elements, in other shapes.
        "flat": lambda: uniform(12, n * n),
        "ascending": lambda: np.sort(uniform(12, n * n)),
        "tokens": lambda: integers(13, 0, min(n, 64), n * n, dtype="int32"),
        "points": lambda: normal(14, n * n // 3, 3),
        "other_points": lambda: normal(15, n * n // 3, 3),
        "spectrum": lambda: np.fft.rfftn(uniform(0, n, n)).astype("complex64"),
        # One row's worth. `labels` repeats some positions, and `indices` none.
        "row": lambda: uniform(16, n),
        "first_row": lambda: uniform(16, 1, n),
        "column": lambda: uniform(16, n, 1),
        "edges": lambda: np.sort(uniform(17, n)),
        "labels": lambda: integers(18, 0, n, n),
        "indices": lambda: np.argsort(uniform(19, n)),
        # Four of each.
        "few": lambda: np.array([1, n - 1, n // 2, 0]),
        "few_integers": lambda: np.array([3, -7, 20, 5], "int32"),
        "few_values": lambda: np.array([0.1, 0.4, 0.5, 0.9], "float32"),
        "few_per_row": lambda: integers(21, 0, n, n, 4),
        # Well conditioned, and the second positive definite.
        "matrix": near_identity,
        "symmetric": lambda: near_identity() @ near_identity().T,
        # What layers take.
        "images": lambda: normal(22, *size.images),
        "signals": lambda: normal(22, *size.images).reshape(size.images[0], channels, -1),
        "filters": lambda: normal(23, channels, channels, 3, 3),
        "other_filters": lambda: normal(30, channels, channels, 3, 3),
        "volumes": lambda: normal(22, *size.images).reshape(
            *size.images[:2], -1, 2, size.images[3]
        ),
        "cubes": lambda: normal(31, channels, channels, 3, 3, 3),
        "grid": lambda: normal(41, size.images[0], *size.images[2:], 2) / 2,
        "taps": lambda: normal(24, channels, channels, 3),
        "scale": lambda: 1 + uniform(25, channels),
        "shift": lambda: normal(26, channels),
        "sequences": lambda: normal(40, size.heads[2], size.heads[0], size.heads[3]),
        "lstm_weights": lambda: recurrent_weights(4),
        "gru_weights": lambda: recurrent_weights(3),
        "rnn_weights": lambda: recurrent_weights(1),
        "query": lambda: normal(27, *size.heads),
        "key": lambda: normal(28, *size.heads),
        "value": lambda: normal(29, *size.heads),
    }


NAMES = frozenset(host_operands(SMALL))


class Operands(dict):
    """A backend's operands by name, each made when it is first asked for."""

    def __init__(self, backend: str, size: Size) -> None:
        self.backend, self.makers = backend, host_operands(size)

    def __missing__(self, name: str) -> object:
        operand = self.makers[name]()
        if isinstance(operand, np.ndarray):
            if self.backend == "jax" and operand.dtype == "int64":
                operand = operand.astype("int32")
            operand = xt.to(operand, self.backend, copy=True)
        elif isinstance(operand, dict):
            operand = xt.to(operand, self.backend, copy=True)
        self[name] = operand
        return operand
