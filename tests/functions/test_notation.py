"""A formula's operators are `xt`'s functions."""

import operator

import numpy as np
import pytest

import crosstensor as xt
from crosstensor._functions.notation import formula
from natives import owner, read

X = np.array([[1.0, -2.0], [3.0, 4.5]], "float32")
Y = np.array([[2.0, 4.0], [3.0, 2.0]], "float32")
BINARY = [
    "add",
    "sub",
    "mul",
    "truediv",
    "floordiv",
    "mod",
    "pow",
    "matmul",
    "lt",
    "le",
    "gt",
    "ge",
    "eq",
    "ne",
]


def test_each_operator_gives_numpys_result_as_a_native_tensor(backend):
    x, y = xt.to((X, Y), backend)
    for name in BINARY:
        function = getattr(operator, name)
        result = formula(function)(x, y)
        assert owner(result) == backend
        np.testing.assert_allclose(read(result), function(X, Y), rtol=1e-6, err_msg=name)


def test_functions_numbers_and_other_formulas_mix(backend):
    @formula
    def halved(x):
        return x / 2

    @formula
    def both(x, *, shift, scale):
        assert xt.shape(x) == (2, 2)
        moved = xt.where((x > 0) & (x < 4), 1 - halved(x), -abs(x)) + shift
        return moved * scale, xt.sum(x[:, :1] + xt.ones_like(x), axis=0)

    first, second = both(xt.to(X, backend), shift=xt.to(Y, backend), scale=2)
    np.testing.assert_array_equal(read(first), [[5, 4], [5, -5]])
    np.testing.assert_array_equal(read(second), [6, 6])


def test_an_array_comes_back_as_an_array():
    result = formula(lambda x, y: xt.exp(y * 0) + xt.ones(xt.shape(x), like=x))(xt.Array(X), Y)
    assert isinstance(result, xt.Array)
    assert result.tolist() == [[2, 2], [2, 2]]


def test_a_branch_on_a_tensor_raises():
    with pytest.raises(TypeError, match=r"use xt\.where"):
        formula(lambda x: x if x > 0 else -x)(X)
