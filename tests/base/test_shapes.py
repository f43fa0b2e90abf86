"""Shape, and the rules in xt.shapes."""

import itertools
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import crosstensor as xt
from crosstensor import Shape, shapes


def test_a_shape_is_a_value_equal_to_its_tuple():
    shape = Shape([2, None, np.int64(3)])
    assert shape == (2, None, 3) == Shape(shape) == pickle.loads(pickle.dumps(shape))
    assert {(2, None, 3): "found"}[shape] == "found"
    assert shape != (2, 5, 3)
    assert Shape(None) == Shape(None) != Shape([])
    assert (list(shape), len(shape), shape[-1], shape[1:]) == ([2, None, 3], 3, 3, (None, 3))
    assert (1,) + shape + [4] == (1, 2, None, 3, 4)
    assert eval(repr(shape)) == shape
    for change in (lambda: setattr(shape, "rank", 1), lambda: setattr(shape, "extra", 1)):
        with pytest.raises(AttributeError):
            change()


@pytest.mark.parametrize(
    ("dims", "rank", "size", "is_known"),
    [
        ((), 0, 1, True),
        ((2, 3), 2, 6, True),
        ((2, None), 2, None, False),
        ((0, None), 2, 0, False),
        (None, None, None, False),
    ],
)
def test_rank_size_and_is_known(dims, rank, size, is_known):
    shape = Shape(dims)
    assert (shape.rank, shape.size, shape.is_known) == (rank, size, is_known)


def test_a_shape_of_unknown_rank():
    unknown = Shape(None)
    assert unknown[3] is None
    assert unknown[1:] == unknown + Shape([2]) == unknown
    assert unknown.merge((2, None)) == Shape((2, None)).merge(None) == (2, None)
    assert unknown.with_rank(2) == (None, None)


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        (lambda: shapes.tile((None, 3, None), (2, None, 0)), (None, None, 0)),
        (lambda: shapes.tile(None, (2, 0)), (None, 0)),
        (lambda: shapes.untile((6, None, 0, 0), (2, 2, 3, 0)), (3, None, 0, None)),
        (lambda: shapes.slice((None, 5, 5), (1, None, 2), (-1, -1, None)), (None, None, None)),
        (lambda: shapes.slice(None, None, (2, -1)), (2, None)),
        (lambda: shapes.reshape((None, 2, 7), (-1, 14)), (None, 14)),
        (lambda: shapes.reshape((2, 6), (None, 4)), (3, 4)),
        (lambda: shapes.reshape((2, 6), (None, -1, 2)), (None, None, 2)),
        (lambda: shapes.reshape((None, 0), (-1, 4)), (0, 4)),
        (lambda: shapes.batch((3, -1), 8), (8, 3, None)),
        (lambda: shapes.broadcast((None, None, 1), (1, 4, None)), (None, 4, None)),
        (lambda: shapes.broadcast(), ()),
        (lambda: shapes.concat([None, (2, 3)], -1), (2, None)),
    ],
)
def test_rules_on_partly_known_shapes(result, expected):
    assert result() == expected


@pytest.mark.parametrize(
    "call",
    [
        lambda: Shape([-1]),
        lambda: Shape([1.0]),
        lambda: Shape(itertools.count()),
        lambda: len(Shape(None)),
        lambda: Shape([2, None]).merge([3, None]),
        lambda: Shape([2]).merge([2, None]),
        lambda: Shape([2]).with_rank(2),
        lambda: Shape(None).with_rank(10**9),
        lambda: shapes.fill([2, -1]),
        lambda: shapes.tile((2, 3), (2,)),
        lambda: shapes.untile((5, None), (2, 2)),
        lambda: shapes.untile((5,), (0,)),
        lambda: shapes.slice((5,), (None,), (6,)),
        lambda: shapes.reshape((None, 2, 7), (5, 3)),
        lambda: shapes.reshape((2, 3), (None, 4)),
        lambda: shapes.unbatch(()),
        lambda: shapes.broadcast((2,), None, (3,)),
        lambda: shapes.concat([(2, None), (None, 3), (4, 4)], 0),
        lambda: shapes.concat([(2,)], 1),
    ],
)
def test_what_cannot_be_is_a_shape_error(call):
    with pytest.raises(xt.ShapeError, match="; "):
        call()


def lists(least, size=None):
    return st.lists(st.integers(least, 4), min_size=size or 0, max_size=3 if size is None else size)


def block(shape, begin, size):
    """NumPy's slice, for the arguments that TensorFlow accepts."""
    ends = [n if k == -1 else a + k for n, a, k in zip(shape, begin, size, strict=True)]
    if not all(0 <= a <= b <= n for a, b, n in zip(begin, ends, shape, strict=True)):
        raise ValueError
    return np.empty(shape)[tuple(map(slice, begin, ends))]


PER_AXIS = lists(0).flatmap(lambda s: st.tuples(st.just(s), lists(-1, len(s)), lists(-1, len(s))))
RULES = {
    "fill": (st.tuples(lists(-1)), shapes.fill, np.empty),
    "tile": (
        PER_AXIS.map(lambda t: t[:2]),
        shapes.tile,
        lambda s, m: np.tile(np.empty(s), m) if min([0, *m]) == 0 else np.empty(-1),
    ),
    "slice": (PER_AXIS, shapes.slice, block),
    "reshape": (
        st.tuples(lists(0), lists(-1)),
        shapes.reshape,
        lambda s, new: np.empty(s).reshape(new),
    ),
    "batch": (
        st.tuples(lists(0)),
        lambda s: shapes.batch(s, 2),
        lambda s: np.stack([np.empty(s)] * 2),
    ),
    "unbatch": (st.tuples(lists(1)), shapes.unbatch, lambda s: np.empty(s)[0, ...]),
    "broadcast": (
        st.tuples(lists(0), lists(0)),
        shapes.broadcast,
        lambda a, b: np.zeros(a) + np.zeros(b),
    ),
    "concat": (
        st.tuples(lists(1), lists(1)),
        lambda a, b: shapes.concat([a, b], -1),
        lambda a, b: np.concatenate([np.empty(a), np.empty(b)], -1),
    ),
}


@pytest.mark.parametrize("name", RULES)
@settings(max_examples=300)
@given(data=st.data())
def test_each_rule_agrees_with_numpy_and_hiding_entries_makes_none_wrong(name, data):
    strategy, rule, reference = RULES[name]
    arguments = data.draw(strategy)
    try:
        expected = reference(*arguments).shape
    except (ValueError, IndexError):
        with pytest.raises(xt.ShapeError):
            rule(*arguments)
        return
    assert rule(*arguments) == expected
    hidden = [
        data.draw(st.none() | st.tuples(*[st.sampled_from([n, None]) for n in entries]))
        for entries in arguments
    ]
    assert rule(*hidden).merge(expected) == expected


@given(data=st.data())
def test_untile_undoes_tile(data):
    shape = data.draw(lists(0))
    multiples = data.draw(lists(1, len(shape)))
    assert shapes.untile(np.tile(np.empty(shape), multiples).shape, multiples) == tuple(shape)


@pytest.mark.needs("torch")
@pytest.mark.slow
def test_a_dynamic_length_broadcasts_with_an_equal_static_one_under_torch_compile():
    import torch

    def size(x, row):
        return x.sum() * xt.shapes.broadcast(x.shape, row.shape, x.shape).size

    x = torch.ones(2, 5)
    torch._dynamo.maybe_mark_dynamic(x, 1)
    assert torch.compile(size, fullgraph=True, backend="eager")(x, torch.ones(5)) == 100
