"""What an adapter gets from the protocol alone, from one kernel, and from a fast path."""

import numpy as np
import pytest

import crosstensor as xt
from box_kernels import BoxFunctions, boxed
from boxes import Box, box_backend
from crosstensor.capabilities import FastPath, Functions, native, serves

X = np.array([[1, 0, 3], [4, 5, 0]], "float32")


def check(result, expected):
    assert isinstance(result, Box)
    np.testing.assert_allclose(result.data, expected, rtol=1e-6)
    assert result.shape == np.shape(expected)


def test_the_protocol_alone_moves_and_swaps():
    with box_backend():
        swapped = xt.swapaxes(xt.to(X, "box", "float64"), 0, -1)
        check(swapped, X.T)
        assert xt.to(swapped, "numpy").dtype == np.float64


def test_one_kernel_serves_the_dtypes_that_it_does_not_name():
    class OnlyExp(Functions):
        @serves({"float32", "float64"})
        def exp(self, x):
            return Box(np.exp(x.data))

    with box_backend(functions=OnlyExp):
        check(xt.exp(xt.to(np.arange(3), "box")), np.exp([0, 1, 2]))
        assert xt.dtype(xt.exp(xt.to(X, "box", "float16"))) == xt.float16


class Strided(Box):
    """A class of tensors that can be sliced."""

    @property
    def ndim(self):
        return self.data.ndim

    def __getitem__(self, key):
        return Box(np.asarray(self.data[key]))


class WithEveryOption(BoxFunctions):
    def fast_path(self, cls):
        if cls is not Strided:
            return None
        return FastPath(
            traits=("dtype",),
            kernels={
                "reshape": boxed(np.reshape),
                "swapaxes": boxed(np.swapaxes),
                "concat": native(boxed(np.concatenate), {"float32"}),
            },
            basic_indexing=True,
        )


class WithNoOption(BoxFunctions):
    def fast_path(self, cls):
        return FastPath()


CALLS = {
    "add": (lambda x: xt.add(x, x), X + X),
    "multiply by a number": (lambda x: xt.multiply(x, 2.0), X * 2),
    "subtract from a number": (lambda x: xt.subtract(1, x), 1 - X),
    "exp": (xt.exp, np.exp(X)),
    "square, which is derived": (xt.square, X * X),
    "sum": (xt.sum, 13),
    "sum along an axis": (lambda x: xt.sum(x, axis=-1), [4, 9]),
    "max": (xt.max, 5),
    "reshape": (lambda x: xt.reshape(x, (-1, 2)), X.reshape(3, 2)),
    "swapaxes": (lambda x: xt.swapaxes(x, 0, -1), X.T),
    "concat": (lambda x: xt.concat([x, x]), np.concatenate([X, X])),
    "getitem": (lambda x: xt.getitem(x, np.s_[1, 1:]), [5, 0]),
}


@pytest.mark.parametrize("functions", [BoxFunctions, WithEveryOption, WithNoOption])
@pytest.mark.parametrize(("call", "expected"), CALLS.values(), ids=CALLS)
def test_a_fast_path_changes_no_answer(functions, call, expected):
    with box_backend(functions=functions):
        for _ in range(3):
            check(call(Strided(X.copy())), expected)


@pytest.mark.parametrize("functions", [WithEveryOption, WithNoOption])
def test_a_fast_path_changes_no_error(functions):
    with box_backend(functions=functions):
        x = Strided(X.copy())
        check(xt.add(x, x), X + X)
        check(xt.reshape(x, (3, 2)), X.reshape(3, 2))
        with pytest.raises(xt.ShapeError):
            xt.add(x, Strided(X.T))
        with pytest.raises(xt.ShapeError):
            xt.reshape(x, (4, 2))


@pytest.mark.parametrize(
    "call", [xt.exp, lambda x: xt.add(x, x), lambda x: xt.reshape(x, (3, 2))], ids=range(3)
)
def test_a_fast_path_without_traits_keeps_sparse_tensors_out(call):
    with box_backend(functions=WithNoOption):
        dense, sparse = Box(X), Box(X)
        sparse.is_sparse = True
        for _ in range(3):
            call(dense)
        with pytest.raises(xt.UnsupportedError, match="to_dense"):
            call(sparse)


def test_a_quicker_kernel_runs_only_for_its_class_and_its_dtypes():
    seen = []

    def exp(x):
        seen.append((type(x), x.dtype.name))
        return Box(np.exp(x.data))

    class WithQuickExp(BoxFunctions):
        def fast_path(self, cls):
            return FastPath(kernels={"exp": native(exp, {"float32"})}) if cls is Strided else None

    with box_backend(functions=WithQuickExp):
        for x in (Box(X), Strided(X.astype("float64")), Strided(X)):
            check(xt.exp(x), np.exp(X))
    assert seen == [(Strided, "float32")]
