"""Calls on which some framework's own function gives another result, each with the right one."""

import numpy as np
import pytest

import crosstensor as xt
from natives import DEFAULT_FLOAT, INTEGERS, check, held, make, read

nan, inf = np.nan, np.inf


def ints(*values, dtype="int32"):
    return xt.asarray(values, dtype=dtype)


def floats(*values):
    return xt.asarray(values, dtype="float32")


CALLS = {
    "a 0-d tensor widens": (lambda: xt.add(ints(100, dtype="int8"), xt.asarray(100)), [200]),
    "an int beside a fraction": (lambda: xt.less(ints(2), 2.5), [True]),
    "a fraction beside an int": (lambda: xt.greater_equal(2.5, ints(3)), [False]),
    "ints times a fraction": (lambda: xt.multiply(ints(1, 2), 0.5), [0.5, 1]),
    "an int beyond the dtype": (lambda: xt.less(ints(5, dtype="uint8"), 300), [True]),
    "a sum of bytes": (lambda: xt.sum(ints(200, 100, dtype="uint8")), 300),
    "a product of bytes": (lambda: xt.prod(ints(200, 100, dtype="uint8")), 20000),
    "a running sum of bytes": (
        lambda: xt.cumulative_sum(ints(200, 100, dtype="uint8")),
        [200, 300],
    ),
    "a mean of ints": (lambda: xt.mean(ints(1, 2)), 1.5),
    "a quotient of ints": (lambda: xt.divide(ints(3), ints(2)), [1.5]),
    "a deviation": (lambda: xt.std(floats(1, 2, 3, 4)), 1.25**0.5),
    "a variance": (lambda: xt.var(floats(1, 2, 3, 4)), 1.25),
    "sorting NaN": (lambda: xt.sort(floats(3, nan, 1, 2)), [1, 2, 3, nan]),
    "sorting NaN downwards": (lambda: xt.argsort(floats(3, nan, 1), descending=True), [1, 0, 2]),
    "sorting equal elements": (lambda: xt.argsort(xt.zeros(40)), range(40)),
    "argmax of NaN": (lambda: xt.argmax(floats(1, nan, 3)), 1),
    "argmin of NaN": (lambda: xt.argmin(floats(1, nan, 0)), 1),
    "max of NaN": (lambda: xt.max(floats(1, nan, 3)), nan),
    "min of the least int": (lambda: xt.min(ints(0, -(2**31))), -(2**31)),
    "argmin of the least int": (lambda: xt.argmin(ints(0, -(2**31))), 1),
    "searching for -inf": (lambda: xt.searchsorted(floats(1, 2), floats(-inf)), [0]),
    "nearly equal floats": (lambda: xt.equal(floats(0), floats(1e-9)), [False]),
    "a huge divisor": (lambda: xt.divide(floats(3e38, 0), floats(3e38)), [1, 0]),
    "dividing ints by zero": (lambda: xt.floor_divide(ints(7, -7), 0), [0, 0]),
    "a negative remainder": (lambda: xt.remainder(ints(-7), 3), [2]),
    "rounding halves": (lambda: xt.round(floats(0.5, 1.5, 2.5)), [0, 2, 2]),
    "taking from the end": (lambda: xt.take(ints(10, 20, 30), [-1]), [30]),
    "reshaping to 0": (lambda: xt.reshape(xt.zeros((3, 0)), (0, 3)), np.zeros((0, 3))),
    "reversing": (lambda: xt.getitem(ints(1, 2, 3), np.s_[::-1]), [3, 2, 1]),
    "comparing tensors": (lambda: xt.equal(ints(1, 2), ints(1, 3)), [True, False]),
    "writing": (lambda: xt.set_at(ints(1, 2), 0, 7), [7, 2]),
    "writing twice to a place": (lambda: xt.set_at(ints(1, 2), [0, 0], [5, 6]), [6, 2]),
    "a number less a mask": (lambda: xt.subtract(1, xt.greater(floats(0, 2), 1)), [1, 0]),
    "a mask times floats": (lambda: xt.multiply(xt.greater(floats(0, 2), 1), floats(5, 6)), [0, 6]),
    "an array times a tensor": (lambda: xt.multiply(np.array([1.0, 2.0]), floats(3, 4)), [3, 8]),
}


@pytest.mark.parametrize("call", CALLS)
def test_a_result_is_right_in_value_kind_and_shape(backend, call):
    function, expected = CALLS[call]
    result, kind = function(), np.asarray(expected).dtype.kind
    check(result, backend, expected, rtol=1e-6 * (kind == "f"))
    assert (xt.dtype(result) == xt.bool) == (kind == "b")


def test_indices_are_integers(backend):
    x = floats(1, 3, 2)
    results = [xt.argmax(x), xt.argsort(x), xt.count_nonzero(x), *xt.nonzero(x)]
    assert {xt.dtype(result).kind for result in results} == {"int"}


def test_integers_that_become_floats_take_the_default(backend):
    for dtype in held(backend, INTEGERS):
        x = make(backend, [1, 4], dtype)
        assert {xt.dtype(f(x)).name for f in (xt.mean, xt.sqrt, xt.std)} == {DEFAULT_FLOAT[backend]}


def test_roots_of_squares_are_whole(backend):
    roots = np.arange(4000, dtype="float32")
    check(xt.sqrt(make(backend, roots**2)), backend, roots)


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (IndexError, lambda: xt.take(ints(10, 20, 30), [5])),
        (IndexError, lambda: xt.getitem(ints(10, 20, 30), [5])),
        (IndexError, lambda: xt.set_at(ints(10, 20, 30), -4, 0)),
        (IndexError, lambda: xt.swapaxes(xt.zeros((2, 3)), 0, 5)),
        (IndexError, lambda: xt.moveaxis(xt.zeros((2, 3)), 0, 5)),
        (ValueError, lambda: xt.reshape(xt.zeros((2, 3)), (0, 3))),
        (ValueError, lambda: xt.squeeze(xt.zeros((2, 3)), 0)),
    ],
)
def test_a_mistake_that_some_framework_lets_pass_is_refused(backend, error, call):
    with pytest.raises(error, match="; "):
        call()


def test_writing_leaves_the_input_alone(backend):
    x = floats(1, 2)
    for write in (xt.set_at, xt.add_at):
        write(x, 0, 7)
        write(x, [1], 7)
    assert read(x).tolist() == [1, 2]
