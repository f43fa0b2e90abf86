"""Reading and writing by index, where some framework's own function gives another result."""

import numpy as np
import pytest

import crosstensor as xt
from literals import check_value_kind_and_shape, each_call, floats, ints
from natives import check, make, read

CALLS = {
    "taking from the end": (lambda: xt.take(ints(10, 20, 30), [-1]), [30]),
    "reversing": (lambda: xt.getitem(ints(1, 2, 3), np.s_[::-1]), [3, 2, 1]),
    "writing": (lambda: xt.set_at(ints(1, 2), 0, 7), [7, 2]),
    "writing twice to a place": (lambda: xt.set_at(ints(1, 2), [0, 0], [5, 6]), [6, 2]),
}


@each_call(CALLS)
def test_a_result_is_right_in_value_kind_and_shape(backend, call, expected):
    check_value_kind_and_shape(call(), backend, expected)


def test_taking_beyond_the_end_is_refused(backend):
    with pytest.raises(IndexError, match="; "):
        xt.take(ints(10, 20, 30), [5])


def test_indexing_beyond_the_end_is_refused(backend):
    with pytest.raises(IndexError, match="; "):
        xt.getitem(ints(10, 20, 30), [5])


def test_writing_before_the_start_is_refused(backend):
    with pytest.raises(IndexError, match="; "):
        xt.set_at(ints(10, 20, 30), -4, 0)


def test_writing_leaves_the_input_alone(backend):
    x = floats(1, 2)
    for write in (xt.set_at, xt.add_at):
        write(x, 0, 7)
        write(x, [1], 7)
    assert read(x).tolist() == [1, 2]


def test_a_new_axis_keeps_its_place_before_an_int(backend):
    values = np.arange(24, dtype="float32").reshape(2, 3, 4)
    index = None, slice(2), None, 0
    check(xt.getitem(make(backend, values), index), backend, values[index])
