"""A function that only hands its arguments on is published as its own dispatcher."""

import ast
import inspect
import pickle
import textwrap
import traceback

import numpy as np
import pytest

import crosstensor as xt


def shortened():
    for module in (xt, xt.linalg, xt.fft, xt.nn, xt.special):
        members = [getattr(module, name) for name in module.__all__]
        yield from (f for f in members if "_planner" in getattr(f, "__globals__", ()))


def test_none_has_a_branch_that_its_dispatcher_would_miss():
    functions = list(shortened())
    assert {xt.add, xt.sum, xt.nn.conv2d} <= set(functions)
    choices = (ast.If, ast.IfExp, ast.BoolOp, ast.Compare, ast.For, ast.While, ast.Try, ast.Match)
    for function in functions:
        (definition,) = ast.parse(textwrap.dedent(inspect.getsource(function))).body
        nodes = [node for statement in definition.body for node in ast.walk(statement)]
        assert not any(isinstance(node, choices) for node in nodes), function.__name__


def test_it_looks_like_the_typed_def():
    assert list(inspect.signature(xt.sum).parameters) == ["x", "axis", "dtype", "keepdims"]
    assert xt.sum.__doc__.startswith("Sum over some axes")
    assert pickle.loads(pickle.dumps(xt.sum)) is xt.sum is xt.namespace("numpy").sum
    assert xt.matmul is xt.linalg.matmul
    with pytest.raises(TypeError, match=r"^sum\(\) takes 1 positional"):
        xt.sum(np.ones(2), 0)


def test_a_traceback_shows_the_line_of_the_typed_def():
    with pytest.raises(xt.ShapeError) as caught:
        xt.sum(np.ones(2), axis=3)
    frame = traceback.extract_tb(caught.tb)[1]
    assert (frame.name, frame.line) == ("sum", 'return _sum("sum", x, axis, dtype, keepdims)')
