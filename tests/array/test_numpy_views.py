"""Which of NumPy's functions give a view of an Array, and which a copy."""

import numpy as np
import pytest

import crosstensor as xt
from arrays import array, assert_same
from crosstensor.shims import numpy as shim
from natives import on

X = np.array([[0, 1, 2], [3, 4, 5], [6, 7, 9]], "float32")

READ_ONLY = ["np.diag(a)", "np.diag(a, 1)", "np.lib.stride_tricks.sliding_window_view(a, 2, 0)"]
SHARED = [
    *("np.diff(a, 0)", "np.asarray(a)", "np.ascontiguousarray(a)", "np.asarray(a.T, order='F')"),
    *("np.atleast_2d(a[0])", "np.real(a)", "np.trim_zeros(a[0])", "np.rot90(a)", "np.ix_(a[0])[0]"),
    *("np.meshgrid(a[0], a[1], copy=False, sparse=True)[1]", "np.einsum('ij->ji', a)"),
    *("np.nan_to_num(a, copy=False)", "np.add(a, 0, out=a)", "np.linalg.matrix_power(a, 1)"),
    *("np.array(a.T, copy=False, ndmin=3)", "np.array_split(a, 2)[1]", "np.polyder(a[0], 0)"),
]
COPIED = [
    *("np.ascontiguousarray(a.T)", "np.asarray(a, order='F')", "np.array(a)", "np.conj(a)"),
    *("np.meshgrid(a[0])[0]", "np.block(a)", "np.pad(a, 0)", "np.tile(a, 1)", "np.roll(a, 0)"),
    *("np.resize(a, (3, 3))", "np.nan_to_num(a)", "np.ravel(a.T)", "np.delete(a, [], 0)"),
    *("np.maximum.accumulate(a[:1])", "np.choose(0, [a])", "np.hstack([a])", "np.sum(a, ())"),
]
# Each is made from a transposed array, so that its order decides whether its ravel is a view.
ORDERED = [
    *("np.copy(a.T)", "np.array(a.T, order='C')", "np.zeros_like(a.T)", "np.sort(a.T)"),
    *("np.pad(a.T, 1)", "np.insert(a.T, 0, 1, 0)", "np.gradient(a.T)[0]", "np.exp(a.T)"),
    *("np.ones((2, 2), order='F')", "np.take(a.T, [0, 1], 0)", "np.argwhere(a.T)"),
]


def both(backend, call):
    """Return the source and the result of a call, in NumPy and then on the backend."""
    theirs, ours = X.copy(), array(backend, X)
    return (
        (theirs, eval(call, {"np": np, "a": theirs})),
        (ours, eval(call, {"np": shim, "a": ours})),
    )


@pytest.mark.parametrize("calls", [READ_ONLY, SHARED, COPIED], ids=["read-only", "view", "copy"])
def test_a_result_follows_a_write_to_its_source_where_numpys_does(backend, calls):
    for call in calls if backend in ("numpy", "torch") else calls[:3]:
        (theirs, expected), (ours, actual) = both(backend, call)
        assert np.shares_memory(theirs, expected) == (calls is not COPIED), call
        theirs += 1
        ours += 1
        assert actual.tolist() == expected.tolist(), call


@on("numpy", "torch")
def test_a_write_to_a_result_reaches_its_source_where_numpys_does(backend):
    for call in SHARED + COPIED:
        (theirs, expected), (ours, actual) = both(backend, call)
        expected[...] = -1
        actual[...] = -1
        assert ours.tolist() == theirs.tolist(), call
    for call in READ_ONLY:
        with pytest.raises(ValueError, match="read-only"):
            both(backend, call)[1][1][...] = -1


@on("numpy", "torch")
def test_a_result_has_numpys_order_in_memory(backend):
    for call in ORDERED:
        (_, expected), (_, actual) = both(backend, call)
        expected.ravel()[1] = -1
        actual.ravel()[1] = -1
        assert_same(actual, expected, backend)


def test_an_array_without_axes_can_be_written_to(backend):
    a = array(backend, 1, "float32")
    np.put(a, 0, 5)
    assert a.item() == 5
    for made in (np.copy(a + 1), np.zeros_like(a), shim.asarray(a + 1), np.where(a > 0, a, 0)):
        alias = made
        made += 100
        assert alias.item() >= 100


@on("numpy", "torch")
def test_a_copy_that_is_needed_and_forbidden_is_refused(backend):
    a = array(backend, X)
    for options in ({"dtype": "float64"}, {"order": "F"}):
        with pytest.raises(ValueError, match="without a copy"):
            shim.asarray(a, copy=False, **options)


@on("torch")
def test_out_on_another_backend_is_refused(backend):
    with pytest.raises(xt.BackendError):
        np.exp(array(backend, X), out=array("numpy", X))


def test_the_imaginary_part_of_reals_is_read_only(backend):
    with pytest.raises(ValueError, match="read-only"):
        array(backend, X).imag[0] = 1


@on("numpy", "jax")
@pytest.mark.parametrize(
    "call",
    [
        *("a.imag.reshape(-1)", "np.imag(a).ravel()", "a[:, ::2].imag.ravel()", "a.imag.T[1]"),
        *("a.T.imag.ravel()", "a.T.imag.T.reshape(9)", "a.imag[:2].reshape(3, 2)", "a.imag.copy()"),
    ],
)
def test_a_view_of_the_imaginary_part_of_reals_is_read_only_and_a_copy_is_not(backend, call):
    (_, theirs), (_, ours) = both(backend, call)
    if theirs.flags.writeable:
        ours[0] = 1
        assert ours[0].all()
    else:
        with pytest.raises(ValueError, match="read-only"):
            ours[0] = 1


def test_numpys_own_contiguous_copy_of_a_transpose_takes_a_write(backend):
    a = xt.wrap(xt.zeros((2, 3)))
    copy = np.ascontiguousarray(a.T)
    copy[0] = 9
    assert copy.sum() == 18
    assert a.sum() == 0
