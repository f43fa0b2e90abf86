"""No function wraps around where int32 stands for int64.

`_array/wide.py` lists the functions that it checks. This finds one that is missing there.
"""

import numpy as np
import pytest

import crosstensor as xt
from crosstensor.testing._suite import FUNCTIONS
from crosstensor.testing._suite.running import as_function_of_tensors, cases_of

LOWEST = -(2**31)
HIGHEST = 2**31 - 1
EXTREMES = ([HIGHEST], [LOWEST], [HIGHEST, LOWEST, LOWEST], [LOWEST, HIGHEST])
# Their integers say how long the result is.
COUNTING_OUT = ("bincount", "constant_shape", "repeat")


def largest_case_of_integers(function):
    calls = [
        as_function_of_tensors(function, case)
        for case in cases_of(function, "numpy")
        if case.through is None and not isinstance(case.expected, type)
    ]
    calls = [(apply, arrays) for apply, arrays in calls if arrays and arrays[0].dtype.kind == "i"]
    return max(calls, key=lambda call: min(x.size for x in call[1]), default=None)


def extreme_arguments(arrays):
    """Yield the arrays with the ends of int32's range in the first, in all, or in opposition."""
    first, *others = arrays
    for values in EXTREMES:
        extreme = np.resize(values, first.shape)
        yield [extreme, *others]
        yield [np.resize(values, x.shape) for x in arrays]
        yield [extreme, *[-1 - np.resize(values, x.shape) for x in others]]


def needs_64_bits(apply, arrays):
    try:
        with np.errstate(all="ignore"):
            results = xt.tree.leaves(apply(*arrays))
    except (ValueError, IndexError, TypeError):  # One of the others holds indices, or is a mask.
        return False
    integers = [x for x in results if isinstance(x, np.ndarray) and x.dtype == "int64"]
    # An empty segment's extreme is the end of the dtype's range, whichever dtype that is.
    ends = np.iinfo("int64").min, np.iinfo("int64").max
    return any(((x.astype("int32") != x) & ~np.isin(x, ends)).any() for x in integers)


@pytest.mark.needs("jax")
def test_each_function_whose_result_outgrows_32_bits_raises():
    raised = []
    wrapped_around = []
    for function in FUNCTIONS:
        case = None if function in COUNTING_OUT else largest_case_of_integers(function)
        if case is None:
            continue
        apply, arrays = case
        given = next((x for x in extreme_arguments(arrays) if needs_64_bits(apply, x)), None)
        if given is None:
            continue
        try:
            apply(*[xt.to(xt.Array(x), "jax") for x in given])
        except OverflowError:
            raised.append(function)
        else:
            wrapped_around.append(function)
    assert wrapped_around == []
    assert {"add", "subtract", "negative", "sum", "diff", "matmul"} <= set(raised)
