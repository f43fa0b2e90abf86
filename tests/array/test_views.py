"""An Array is a view or a copy where NumPy's array is, or else it raises."""

import copy
import operator
import pickle
import random

import numpy as np
import pytest

import crosstensor as xt
from arrays import array, assert_same
from compilers import compiled
from natives import check, make, on

CUBE = np.arange(24, dtype="float32").reshape(2, 3, 4)
ROWS = np.arange(12, dtype="int32").reshape(6, 2)

DERIVED = [
    *("a.T * 2", "-a.T", "a.T + a.T", "a.T + a.T.copy()", "np.sin(a.T)"),
    "a.swapaxes(1, 2) * a[0, 0, :3]",
    *("a * np.ones((2, 3, 4), 'float32', order='F')", "np.where(a.T > 3, a.T, 0)", "a.T.round(1)"),
    *(
        "a.T.astype('int32')",
        "a.astype('int32', 'F')",
        "a.T.copy()",
        "a.copy('F')",
        "a.T.copy('K')",
    ),
    *("copy.copy(a.T)", "pickle.loads(pickle.dumps(a.T))", "a.T.sum(1)", "a.T.cumsum(0)"),
    *("a.T.max(0, keepdims=True)", "a.T.argmax(0).astype('int32')", "a.T[[0, 1]]", "a[:, [0, 2]]"),
    *("a[..., [0, 2]]", "a[[0, 1], :, [1, 2]]", "a[:, a[0] > 3]", "a[0].T @ a[1]", "a[:, ::2]"),
    *("a[..., ::2]", "a[::-1]", "a[::-1] * 2", "np.broadcast_to(a[0, 0], (3, 4)).astype('int32')"),
]


@on("numpy", "torch")
@pytest.mark.parametrize("line", ["b.ravel()", "b.reshape(-1)", "b.ravel('F')", "b.ravel('K')"])
def test_a_reshape_shares_writes_as_the_order_in_memory_allows(backend, line):
    def run(a, expression):
        scope = {"a": a, "np": np, "copy": copy, "pickle": pickle}
        exec(f"b = {expression}; c = {line}; c[1] = -7; b[...] += 1", scope)
        return [scope[name] for name in "abc"]

    for expression in DERIVED:
        assert_same(run(array(backend, CUBE), expression), run(CUBE.copy(), expression), backend)


@pytest.mark.parametrize("lay_out", [np.asfortranarray, lambda x: x.copy()[:, ::2]])
def test_a_wrapped_numpy_array_keeps_its_layout(lay_out):
    def run(a):
        a.ravel()[0] = -1
        a.T.reshape(-1)[1] = -2
        return a

    assert_same(run(xt.wrap(lay_out(CUBE))), run(lay_out(CUBE)), "numpy")


def test_where_the_order_is_unknown_only_the_other_side_of_a_write_raises(backend):
    a = array(backend, CUBE[0])
    product = np.einsum("ij,kj->ki", a, a)
    line = product.reshape(-1)
    line -= 1
    assert_same(line, (CUBE[0] @ CUBE[0].T).ravel() - 1, backend)
    with pytest.raises(xt.UnsupportedError, match="view or a copy"):
        product + 1
    product = np.einsum("ij,kj->ki", a, a)
    part = product.ravel()[:2]
    product += 1
    with pytest.raises(xt.UnsupportedError, match="view or a copy"):
        part.tolist()


@on("jax", "torch")
def test_the_order_is_known_under_a_compiler(backend):
    def run(x):
        doubled = x.T * 2
        doubled.ravel()[0] = -1
        doubled.T.reshape(-1)[1] = -2
        return doubled

    check(compiled(backend, xt.portable(run))(make(backend, CUBE)), backend, run(CUBE))


def test_the_conjugate_of_reals_is_the_array_itself(backend):
    a = array(backend, [1, 2], "float32")
    same = a.conj()
    a += 1
    assert same.tolist() == [2, 3]


def test_flat_gives_copies_and_takes_writes(backend):
    def run(a):
        first = a.flat[:2]
        first[0] = 50
        kept = a.flat[1:]
        a.T.flat[1:6] = [-1, -2]
        a.flat[-2:] += 1
        other = a.copy()
        other.flat = [1, 2, 3, 4, 5]
        return a, first, kept, other

    assert_same(run(array(backend, ROWS)), run(ROWS.copy()), backend)
    assert type(array(backend, ROWS).flat + 1) is xt.Array


@pytest.mark.parametrize(
    "derive",
    [
        lambda a: a,
        lambda a: a.copy(),
        lambda a: a.astype("int32"),
        lambda a: xt.zeros_like(a),
        lambda a: xt.where(a > 0, a, 0),
        lambda a: a.sum()[...],
        xt.jit(lambda a: a),
    ],
)
@on("numpy", "torch")
def test_a_write_to_an_array_without_axes_is_seen(backend, derive):
    cell = derive(array(backend, 1, "float32"))
    cell.reshape(1)[0] = 5
    assert cell.item() == 5
    np.put(cell, 0, 6)
    assert cell.item() == 6


def test_a_scalar_shares_nothing_with_its_broadcast(backend):
    total = array(backend, [1, 2], "int32").sum()
    xt.broadcast_arrays(total, total)[0][...] = 0
    with pytest.raises(ValueError, match="read-only"):
        xt.broadcast_to(total, (2,))[0] = 0
    assert total.item() == 3


def test_an_index_that_is_an_array_gives_a_copy_and_a_scalar_gives_a_view(backend):
    def run(a, wrap):
        a[np.array(0)][...] = -1
        a[wrap(np.array(1, "int32"))][...] = -2
        a[wrap(np.array([2], "int32"))[0]][...] = -3
        return a

    expected = run(ROWS.copy(), lambda x: x)
    assert_same(run(array(backend, ROWS), lambda x: array(backend, x)), expected, backend)


@on("numpy", "torch")
def test_a_view_keeps_the_arguments_that_it_was_taken_with(backend):
    a = array(backend, ROWS)
    start = make(backend, 1, "int64")
    dims = [3, 4]
    axes = [1, 0]
    views = [a[start:], a.reshape(dims), a.transpose(axes)]
    start += 2
    dims.reverse()
    axes.reverse()
    a += 1
    assert_same(views, [ROWS[1:] + 1, ROWS.reshape(3, 4) + 1, ROWS.T + 1], backend)


def by_statement(a, index, value):
    a[index] = value


@pytest.mark.parametrize("write", [by_statement, operator.setitem])
def test_a_row_that_is_written_has_the_values_of_now(backend, write):
    def run(a):
        row = a[0]
        a += 10
        write(a, 1, row)
        a[2], a[3] = a[3], a[2]  # The second is a view of the row that the first overwrites.
        return a

    assert_same(run(array(backend, ROWS)), run(ROWS.copy()), backend)


@pytest.mark.filterwarnings("ignore:you are shuffling")
@pytest.mark.parametrize("generator", [np.random.RandomState, np.random.default_rng, random.Random])
@on("numpy", "torch")
def test_a_shuffle_mixes_elements_and_refuses_to_duplicate_rows(backend, generator):
    line = array(backend, ROWS[:, 0])
    expected = ROWS[:, 0].copy()
    generator(0).shuffle(line)
    generator(0).shuffle(expected)
    assert_same(line, expected, backend)

    for seed in range(5):
        a = array(backend, ROWS)
        with pytest.raises(xt.UnsupportedError, match="permutation"):
            generator(seed).shuffle(a)
        assert_same(a, ROWS, backend)


@on("numpy", "torch", "jax")
def test_a_cast_to_doubles_is_a_copy_even_where_there_are_none(backend):
    a = xt.wrap(xt.ones(2, dtype="float32"))
    doubles = a.astype("float64", copy=False)
    doubles[...] = 3
    assert a.tolist() == [1, 1]


@on("jax")
def test_a_result_that_may_stand_for_doubles_is_not_read_after_a_write_to_its_cast(backend):
    doubles = xt.wrap(xt.ones(2)).astype("float64")
    again = doubles.astype("float64", copy=False)
    again[...] = 3
    assert again.tolist() == [3, 3]
    with pytest.raises(xt.UnsupportedError, match="view or a copy"):
        doubles.tolist()
