"""Writes cost what they write, and still change no tensor that anybody else holds."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import crosstensor as xt
from crosstensor._array import indexing, views
from natives import check, framework, make, on

IN_PLACE = ("numpy", "torch", "paddle")
SHAPE = (3, 4, 5)


def peak_of(call):
    """Count the bytes that NumPy and Python allocate at once."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def address(a):
    x = a._root._tensor
    return x.ctypes.data if isinstance(x, np.ndarray) else x.data_ptr()


WRITES = [
    "a[1, 2] = 3",
    "a[1] = a[2]",
    "a[np.int64(1), ::-2] = 5",
    "a[1:3, 1:3] += 1",
    "a[2][1] = a[0, 0] + a[1, 1]",
    "a.T[3, 1:3] = [7, 8]",
    "a.reshape(-1)[9] = 2",
    "a.flat[[4, 6]] = 1",
    "a[[1, 1, 5], [2, 2, 0]] = [1, 2, 3]",
    "np.add.at(a, ([1, 1], [0, 0]), 2)",
    "a[3, 3] = float(a[1, 1]) + len(a) + xt.unwrap(a[5]).shape[0]",
    "a[:2, [3, 1]] = np.sum(a[0, :4])",
]


@on(*IN_PLACE)
def test_after_the_first_write_none_copies_the_whole(backend):
    expected = np.arange(2**16, dtype="float32").reshape(256, 256)
    a = xt.wrap(make(backend, expected))
    a[0, 0] = expected[0, 0] = 1
    buffer = address(a)
    for write in WRITES:
        exec(write, {"np": np, "xt": xt, "a": a})
        exec(write, {"np": np, "xt": xt, "a": expected})
        is_copied = backend == "paddle" and "[:2, [" in write  # It picks only along the first axes.
        assert is_copied or address(a) == buffer, write
    check(xt.unwrap(a), backend, expected)


HAND_OUTS = [
    "xt.unwrap(a)",
    "xt.unwrap(a[0])",
    "xt.unwrap(a[:3])",
    "xt.unwrap(xt.to(a, 'numpy'))",
    "np.asarray(a.T)",
    "a[0, 0]",
    "a[0, np.int64(0)]",
    "+a",
    "a.flatten()",
    "a.T.ravel()",
    "np.resize(a, 2)",
    "xt.dynamic_slice(a, (0, 0), (1, 1))",
    "xt.meshgrid(a[0])[0]",
]


@on(*IN_PLACE)
@pytest.mark.parametrize("hand_out", HAND_OUTS)
def test_what_was_handed_out_stays_as_it_was(backend, hand_out):
    given = make(backend, np.ones((4, 2**13), "float32"))
    a = xt.wrap(given)
    a[1, 1] = 1
    kept = eval(hand_out, {"np": np, "xt": xt, "a": a})
    a[0, 0] = 7
    a += 1
    assert np.all(xt.to(xt.unwrap(kept), "numpy") == 1)
    assert np.all(xt.to(given, "numpy") == 1)


@on("torch", "paddle")
@pytest.mark.parametrize("use", ["a * w", "a[:2] * w", "xt.multiply(w, a)", "np.dot(a, a * w)"])
def test_a_write_does_not_reach_what_a_gradient_needs(backend, use):
    a = xt.wrap(make(backend, np.ones(2**15, "float32")))
    a[0] = 1

    def loss(w):
        total = eval(use, {"np": np, "xt": xt, "a": a, "w": w}).sum()
        a[0] = 9
        return total

    expected = 2 if ":2" in use else 2**15
    assert float(xt.grad(loss)(xt.wrap(make(backend, 1, "float32")))) == expected


@pytest.mark.needs("torch")
def test_a_buffer_from_inference_mode_can_be_written_to_outside_it():
    torch = framework("torch")
    a = xt.wrap(torch.zeros(2))
    with torch.inference_mode():
        a[0] = 1
    a[1] = 2
    assert a.tolist() == [1, 2]


@pytest.mark.parametrize("write", ["a[i] = i", "a += 1", "a[i] = i; xt.unwrap(a)"])
def test_kept_rows_keep_no_old_copies_alive(write):
    scope = {"xt": xt, "a": xt.wrap(np.zeros((256, 512)))}
    loop = f"kept = []\nfor i in range(100): {write}; kept += [a[i], a[i, 0]]"
    assert peak_of(lambda: exec(loop, scope)) < 5 * scope["a"].nbytes


@pytest.mark.parametrize("backend", ["numpy", "tensorflow"], indirect=True)
@pytest.mark.parametrize("step", ["v[0] = i; v = v[1:]", "v = v.T.reshape(-1); v[i] = i"])
def test_a_loop_of_views_repeats_no_long_chain(backend, step, monkeypatch):
    applied = []
    apply = views.ViewCall.apply
    monkeypatch.setattr(views.ViewCall, "apply", lambda *args: applied.append(1) or apply(*args))
    expected = np.zeros(120, "float32")
    a = xt.wrap(make(backend, expected))
    for v in (a, expected):
        exec(f"for i in range(100): {step}", {"v": v})
    check(xt.unwrap(a), backend, expected)
    assert len(applied) < 100 * 2 * views.LONGEST


# The shape of a root, and its view of `SHAPE`.
VIEWS = [
    (SHAPE, lambda a: a),
    (SHAPE[::-1], lambda a: a.T),
    ((2, *SHAPE), lambda a: a[1]),
    ((3, 8, 6), lambda a: a[:, ::2, 1:]),
    ((3, 4, 5), lambda a: a[::-1]),
]

picks = hnp.integer_array_indices(SHAPE, result_shape=hnp.array_shapes(max_dims=2, max_side=3))


@st.composite
def indices(draw):
    basic = draw(hnp.basic_indices(SHAPE, allow_newaxis=True))
    if draw(st.booleans()):
        return basic
    entries = [
        draw(st.just(each) | st.slices(n)) for each, n in zip(draw(picks), SHAPE, strict=True)
    ]
    return tuple(entries[: draw(st.integers(1, 3))])


@on(*IN_PLACE)
@pytest.mark.parametrize("dtype", ["float32", "int64"])
def test_a_write_in_place_is_numpys(backend, dtype, monkeypatch):
    monkeypatch.setattr(indexing, "_SMALL", 0)

    @settings(max_examples=max(120, settings().max_examples))
    @given(indices(), st.booleans(), st.sampled_from(VIEWS))
    def agree(index, adds, view):
        shape, take_view = view
        expected = np.arange(np.prod(shape), dtype=dtype).reshape(shape)
        a = xt.wrap(make(backend, expected))
        for root in (a, expected):
            x = take_view(root)
            values = -np.arange(x[index].size, dtype=dtype).reshape(x[index].shape)
            if adds:
                np.add.at(x, index, values)
            else:
                x[index] = values
        check(xt.unwrap(a), backend, expected)

    agree()
