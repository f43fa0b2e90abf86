"""The checks by name, and the trials that they make of a function."""

import zlib
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from crosstensor._runtime.registry import adapter_named
from crosstensor.capabilities import Transforms
from crosstensor.testing._arrays import running as arrays
from crosstensor.testing._checks import gradients, lengths, memory, transformed
from crosstensor.testing._programs import running as programs
from crosstensor.testing._suite.running import cases_of, describe, fault_in
from crosstensor.testing._trials import Trial, quietly_on


def _values(function: str, backend: str, random: np.random.Generator, seed: int) -> Iterator[Trial]:
    for case in cases_of(function, backend, seed):
        yield Trial(describe(function, case), partial(fault_in, function, case, backend))


_OF_FUNCTIONS = {
    "values": _values,
    "gradients": gradients.trials,
    "jit": transformed.compiled,
    "vmap": transformed.mapped,
    "lengths": lengths.trials,
    "memory": memory.trials,
}
PROGRAMS = "programs"
ARRAYS = "arrays"
OF_PROGRAMS = (PROGRAMS, ARRAYS)
"""The checks that are of no one function. In an outcome, their name stands for the function."""
CHECKS = (*_OF_FUNCTIONS, *OF_PROGRAMS)


def trials_of(
    function: str, backend: str, checks: Sequence[str], seed: int, count: int
) -> Iterator[Trial]:
    """Yield a function's trials, or for one in `OF_PROGRAMS` those of `count` programs.

    The same arguments give the same trials, so a new process can go on where one has died.
    """
    transforms = type(adapter_named(backend).transforms)
    differentiates = transforms.vjp is not Transforms.vjp
    compiles = transforms.compile is not Transforms.compile
    if function == PROGRAMS:
        yield from programs.trials(
            backend, seed, count, differentiates=differentiates, compiles=compiles
        )
        return
    if function == ARRAYS:
        yield from arrays.trials(backend, seed, count)
        return
    for check in checks:
        is_moot = (check == "jit" and not compiles) or (check == "gradients" and not differentiates)
        if check in OF_PROGRAMS or is_moot:
            continue
        random = np.random.default_rng([seed, zlib.crc32(f"{check} {function}".encode())])
        for trial in _made_on_numpy(_OF_FUNCTIONS[check](function, backend, random, seed)):
            if differentiates or not trial.needs_gradients:
                yield trial


def _made_on_numpy(trials: Iterator[Trial]) -> Iterator[Trial]:
    """Have NumPy selected while each trial works out what it expects, and not while it runs."""
    while True:
        with quietly_on("numpy"):
            trial = next(trials, None)
        if trial is None:
            return
        yield trial
