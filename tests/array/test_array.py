"""What an Array is, how it is made, and how its values are read."""

import copy
import pickle

import numpy as np
import pytest

import crosstensor as xt
from arrays import array, assert_same, everywhere
from crosstensor.shims import keras_backend, mxnet_nd
from crosstensor.testing._suite.cases import GENERATORS
from crosstensor.testing._suite.running import cases_of, fault_in
from natives import DIFFERENTIABLE, check, make, on

X = np.arange(6, dtype="float32").reshape(2, 3)


def test_wrapping_copies_nothing_and_leaves_other_leaves(backend):
    x = make(backend, X)
    nest = xt.wrap({"a": x, "b": [x, "name", 2, np.float32(1), np.array(["text"])]})
    assert nest["a"] is nest["b"][0] is xt.wrap(nest)["a"]
    assert [type(leaf) for leaf in nest["b"][1:]] == [str, int, np.float32, np.ndarray]
    assert xt.unwrap(nest)["a"] is x is xt.unwrap(xt.Array(nest["a"]))
    assert xt.tree.leaves(nest)[0] is nest["a"]
    with pytest.raises(TypeError, match=r"xt\.asarray"):
        xt.Array([1, 2])


@everywhere
def test_it_tells_its_shape_dtype_and_device_in_plain_terms(backend):
    a = array(backend, X)
    assert (type(a.shape), a.shape, a.ndim, a.size, len(a), a.nbytes) == (
        tuple,
        (2, 3),
        2,
        6,
        2,
        24,
    )
    assert a.dtype == np.float32 == xt.dtype(a)
    assert (a.device, xt.backend_of(a), xt.is_tensor(a)) == ("cpu", backend, True)
    assert repr(array(backend, [1, 2], "int32")) == (
        f"Array([1, 2], backend={backend!r}, dtype=int32, device='cpu')"
    )


@everywhere
def test_its_values_can_be_read(backend):
    a = array(backend, X)
    one = a.astype("int32")[0, 1]
    assert (a.tolist(), float(a[1, 2]), bool(a[0, 0]), "ab"[one]) == (X.tolist(), 5.0, False, "b")
    assert ({1: "found"}[one], f"{a[0, 2]:.1f}", 4 in a, round(a.mean())) == (
        "found",
        "2.0",
        True,
        2,
    )
    assert [row.tolist() for row in a] == np.asarray(a).tolist() == np.from_dlpack(a).tolist()
    assert (a == "auto") is False
    assert a.flatten("F").tobytes() == X.tobytes("F")
    with pytest.raises(ValueError, match=r"any\(\)"):
        bool(a)
    with pytest.raises(ValueError, match="read-only"):
        np.asarray(a)[0] = 1
    with pytest.raises(TypeError, match="hashable"):
        hash(a)


@everywhere
def test_a_pickle_and_a_copy_are_independent(backend):
    a = array(backend, X)
    twins = [pickle.loads(pickle.dumps(a.T)).T, copy.copy(a), copy.deepcopy(a)]
    a[0] = 9
    assert_same(twins, [X] * 3, backend)
    xp = a.__array_namespace__()
    assert pickle.loads(pickle.dumps(xp)) is xp is xt.namespace(a)


@on("numpy", "torch")
def test_every_function_takes_arrays_and_returns_them(backend):
    def run(apply, tensors):
        result = apply(*xt.wrap(tensors))
        natives = [x for x in xt.tree.leaves(result) if xt.is_tensor(x) and type(x) is not xt.Array]
        assert not (tensors and natives)
        return xt.unwrap(result)

    faults = {
        (name, fault_in(name, case, backend, run))
        for name in GENERATORS
        if backend != "numpy" or not name.startswith("sparse")  # Those need SciPy.
        for case in cases_of(name, backend)[:: 3 if backend == "numpy" else 7]
        if case.through is None
    }
    assert {(name, fault) for name, fault in faults if fault} == set()


@on("torch")
def test_sparse_tensors_and_random_keys_can_be_arrays(backend):
    a = array(backend, X)
    assert_same(xt.to_dense(xt.sparse.from_dense(a)), X, backend)
    key = xt.random.key(0)
    assert_same(
        xt.random.normal(xt.wrap(key), 2), xt.to(xt.random.normal(key, 2), "numpy"), backend
    )


def test_to_moves_an_array_and_a_nest_of_them(source, target):
    a = array(source, X)
    assert_same([xt.to(a, target), *xt.to([a], target)], [X, X], target)
    assert xt.to(a, source) is a is xt.asarray(a, like=a)


def test_a_scalar_is_replaced_and_an_array_without_axes_is_written(backend):
    total = first = array(backend, [1, 2], "int32").sum()
    total += 0.5
    cell = same = array(backend, 1, "int32")
    cell += 1
    first[None][0] = 9
    assert (int(first), float(total), int(same)) == (3, 3.5, 2)


def test_a_write_that_cannot_be_made_changes_nothing(backend):
    a = array(backend, [1, 2], "int32")
    with pytest.raises(TypeError, match="cannot be stored"):
        a += 0.5
    with pytest.raises(xt.ShapeError):
        a += np.ones((2, 2), "int32")
    with pytest.raises(xt.ShapeError):
        a @= a
    with pytest.raises(IndexError):
        a[2] = 0
    with pytest.raises(ValueError, match="read-only"):
        np.broadcast_to(a, (2, 2))[0] = 0
    assert a.tolist() == [1, 2]


def test_a_write_passes_through_each_kind_of_view(backend):
    def write(a):
        a.flat[::4] = -1
        np.einsum("ii->i", a[:, :2])[:] *= 3
        xt.unstack(a, axis=1)[2][0] = 7
        a.T.reshape(-1)[0] = 99  # This is a copy.
        for row in a:
            row += 1
        return a

    assert_same(write(array(backend, X)), write(X.copy()), backend)


def test_a_long_chain_of_views_is_followed_without_recursion():
    a = rest = xt.wrap(np.zeros(3000))
    for _ in range(2999):
        rest = rest[1:]
    rest += 1
    assert (a[-2:].tolist(), a.sum().item()) == ([0, 1], 1)


def test_the_shims_take_arrays_and_return_them(backend):
    a = array(backend, X)
    assert_same(keras_backend.sum(keras_backend.square(a), axis=1), (X**2).sum(1), backend)
    assert_same(mxnet_nd.broadcast_add(mxnet_nd.transpose(a), a.T), 2 * X.T, backend)
    np.testing.assert_array_equal(keras_backend.get_value(a), X)


@xt.portable
def standardize(x):
    x -= x.mean(axis=0)
    x /= np.sqrt((x**2).mean(axis=0) + 1e-6)
    return x, xt.get_backend()


def test_portable_unwraps_selects_and_leaves_the_argument_alone(backend):
    x, expected = make(backend, X), [[-1.0] * 3, [1.0] * 3]
    with xt.use("numpy"):
        result, selected = standardize(x)
    check(result, backend, expected, "float32", rtol=1e-5)
    check(x, backend, X)
    a = xt.wrap(x)
    assert_same(standardize(a)[0], expected, selected)
    assert_same(a, expected, backend)


def store_row(a):
    np.zeros((2, 3))[0] = a[0]


def add_in_place(a):
    host = np.zeros((2, 3))
    host += a


LEAKS = [np.asarray, lambda a: np.array([a[0, 0]]), store_row, add_in_place]


def assert_refused(call):
    with pytest.raises(ValueError) as raised:  # noqa: PT011 (NumPy may wrap it in one of its own)
        call()
    assert "shims.numpy" in f"{raised.value} {raised.value.__cause__} {raised.value.__context__}"


@pytest.mark.parametrize("leak", LEAKS)
@on(*DIFFERENTIABLE)
def test_numpy_takes_no_array_off_its_backend_unseen(backend, leak):
    leak(array(backend, X))
    xt.portable(leak)(X)
    assert_refused(lambda: xt.portable(leak)(make(backend, X)))
    assert_refused(lambda: xt.grad(lambda a: [leak(a), a.sum()][1])(array(backend, X)))


class Deferring:
    __array_ufunc__ = None

    def __radd__(self, other):
        return "reflected"


class Outranking:
    __array_priority__ = 10

    def __array__(self, dtype=None, copy=None):
        return np.ones(3)

    def __radd__(self, other):
        return "reflected"


class TakingUfuncs:
    def __array_ufunc__(self, ufunc, method, *inputs):
        return ufunc.__name__


class Converting:
    def __array__(self, dtype=None, copy=None):
        return np.ones(3, "float32")


def test_an_operator_gives_a_stranger_its_turn_as_numpy_does(backend):
    a = array(backend, X)
    for other in (Deferring(), Outranking(), TakingUfuncs()):
        assert a + other == X + other
    assert (a == TakingUfuncs(), TakingUfuncs() ** a) == ("equal", "power")
    assert_same(a == Converting(), Converting() == X, backend)
    with pytest.raises(TypeError, match="in place"):
        a += Deferring()


def test_a_method_refuses_an_argument_that_it_cannot_honour():
    a = array("numpy", X)
    for error, call in [
        (ValueError, lambda: a.argpartition(3)),
        (TypeError, lambda: a.argpartition(1.5)),
        (TypeError, lambda: a.round(1.5)),
        (ValueError, lambda: a.sort(kind="bad")),
        (ValueError, lambda: a.copy("bad")),
        (xt.UnsupportedError, lambda: a.mean(dtype=int)),
    ]:
        with pytest.raises(error):
            call()
