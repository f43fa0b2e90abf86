"""The cases on a long axis that is not the last, along which a framework may add in sequence.

The inputs hold only two values. Each step of a sum in sequence then rounds the same way, and the
errors add up where those of random values would cancel.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from crosstensor._base.typing import HostArray
from crosstensor.testing._checks.reference import (
    as_tensors,
    exactly,
    first_difference,
    is_float,
    on_host,
)
from crosstensor.testing._suite.cases import Case
from crosstensor.testing._suite.running import as_function_of_tensors, describe
from crosstensor.testing._trials import Trial

LENGTH = 300_001
_TERMS = np.array([1.1, 0.3], "float32")
_TOLERANCE = 1e-4
"""A sum in sequence is off by ten times this, and one in blocks by a tenth of it."""
_MOST_ELEMENTS = 12 * LENGTH
_STRETCHED_CASES = 2


def trials(function: str, cases: Sequence[Case], random: np.random.Generator) -> Iterator[Trial]:
    """Yield a function's call along axis 0 if it takes an axis, or else some stretched cases."""
    if function == "unstack":  # It would give a tensor for each row.
        return
    cases = [case for case in cases if not case.is_pointwise]
    along_axis = [case for case in cases if "axis" in case.options and len(case.args) == 1]
    if along_axis:
        options = {**along_axis[0].options, "axis": 0}
        case = Case((random.choice(_TERMS, (LENGTH, 2)),), None, options)
        yield from _trial(describe(function, case), *as_function_of_tensors(function, case))
        return
    count = 0
    for index in random.permutation(len(cases)):
        apply, given = as_function_of_tensors(function, cases[index])
        if count == _STRETCHED_CASES or not _can_stretch(apply, given, random):
            continue
        count += 1
        arrays = _stretched(given, LENGTH, random)
        shapes = ", ".join(f"{x.dtype}{list(x.shape)}" for x in arrays)
        yield from _trial(f"{describe(function, cases[index])}, on {shapes}", apply, arrays)


def _trial(text: str, apply: Callable[..., Any], arrays: Sequence[HostArray]) -> Iterator[Trial]:
    expected = exactly(apply, arrays)
    if expected and all(is_float(x) for x in expected):
        yield Trial(text, partial(_difference, apply, arrays, expected))


def _difference(
    apply: Callable[..., Any], arrays: Sequence[HostArray], expected: Sequence[HostArray]
) -> str | None:
    return first_difference(on_host(apply(*as_tensors(arrays))), expected, _TOLERANCE)


def _can_stretch(
    apply: Callable[..., Any], given: Sequence[HostArray], random: np.random.Generator
) -> bool:
    """Tell whether the first axis can grow by itself, while the arrays and results stay small."""
    first = given[0]
    if first.ndim < 2 or first.dtype != "float32" or first.shape.count(len(first)) > 1:
        return False
    if any(x.shape.count(len(first)) > 1 for x in given):
        return False
    sizes = []
    for length in (8, 16):
        arrays = _stretched(given, length, random)
        results = exactly(apply, arrays)
        if not results:
            return False
        sizes.append(max(x.size for x in [*arrays, *results]))
    degree = math.log2(sizes[1] / sizes[0])
    return bool(sizes[1] * (LENGTH / 16) ** degree <= _MOST_ELEMENTS)


def _stretched(
    given: Sequence[HostArray], length: int, random: np.random.Generator
) -> list[HostArray]:
    """Lengthen the first axis of the first array, and each other axis that is as long."""
    old = len(given[0])
    arrays = []
    for x in given:
        if is_float(x):
            shape = [length if n == old else n for n in x.shape]
            x = np.asarray(random.choice(_TERMS, shape))
        elif old in x.shape:  # These may be indices, which have to stay in range.
            x = x.take(random.integers(0, old, length), x.shape.index(old))
        arrays.append(x)
    return arrays
