"""The Threefry-2x32 cipher of Salmon and others (2011), from which all random bits come."""

import numpy as np

from crosstensor._base.memory import aligned_empty
from crosstensor._base.typing import HostArray

PARITY = 0x1BD11BDA
"""With the two words of a key, this gives its third."""

ROTATIONS = ((13, 15, 26, 6), (17, 29, 16, 24)) * 2 + ((13, 15, 26, 6),)
"""The twenty rounds. After each group of four, the key is added again."""

_BLOCK = 2**15
"""So many words, three times over, stay in the processor's cache through all the rounds."""

_SHIFTS = [
    [(np.array(bits, "uint32"), np.array(32 - bits, "uint32")) for bits in group]
    for group in ROTATIONS
]
"""For each rotation, the shift to the left and the shift to the right that make it up."""


def threefry(key: HostArray, counters: HostArray) -> HostArray:
    """Encrypt the pair (0, c) for each int32 counter. The result has a first axis of length 2."""
    first, second = [word % 2**32 for word in key.tolist()]
    words = (first, second, first ^ second ^ PARITY) * 3
    # The pair of words that is added before the first round, and after each group of rounds.
    added = np.array([(words[i], (words[i + 1] + i) % 2**32) for i in range(6)], "uint32")
    flat = counters.reshape(-1)
    # Rows that start on a cache line take a fifth less time.
    width = (flat.size + 15) // 16 * 16
    both = aligned_empty((2, width), np.dtype("uint32"))
    spare = aligned_empty((min(width, _BLOCK),), np.dtype("uint32"))
    both[0] = added[0, 0]
    both[1, : flat.size] = flat
    for start in range(0, width, _BLOCK):
        a, b = both[:, start : start + _BLOCK]
        high = spare[: len(a)]
        np.add(b, added[0, 1, ...], b)
        for i, shifts in enumerate(_SHIFTS, 1):
            for left, right in shifts:
                np.add(a, b, a)
                np.right_shift(b, right, high)
                np.left_shift(b, left, b)
                np.bitwise_or(b, high, b)
                np.bitwise_xor(b, a, b)
            np.add(a, added[i, 0, ...], a)
            np.add(b, added[i, 1, ...], b)
    return np.ascontiguousarray(both[:, : flat.size]).view("int32").reshape(2, *counters.shape)
