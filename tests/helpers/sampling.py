"""Which cases run, where there are too many for every run.

`SAMPLE=3` chooses another share of them, and `THOROUGH=1` runs them all. Consecutive numbers take
consecutive shares. CI counts the days, so no case is left out for long.
"""

import os
import zlib

import numpy as np

THOROUGH = bool(os.environ.get("THOROUGH"))
SAMPLE = int(os.environ.get("SAMPLE", "0"))


def one_in(step, cases):
    """Return every `step`th case."""
    cases = list(cases)
    if THOROUGH or not cases:
        return cases
    return cases[SAMPLE % min(step, len(cases)) :: step]


def sampled(cases, count, *seed, step=1):
    """Return `count` cases, or all for None, in an order that the seed shuffles.

    A function that `one_in(step, ...)` chose runs only on every `step`th day. Given that `step`,
    each of those days takes the next share of its cases.
    """
    if THOROUGH or count is None or count >= len(cases):
        return cases
    order = np.random.default_rng(zlib.crc32(repr(seed).encode())).permutation(len(cases))
    return [cases[i] for i in np.roll(order, -(SAMPLE // step) * count)[:count]]


def is_among_one_in(step, text):
    """Tell whether a case runs, from its own text, so that adding a case moves no other."""
    return THOROUGH or zlib.crc32(text.encode()) % step == SAMPLE % step
