"""A source with names of its own runs on the graph, by its operators' traits alone."""

import numpy as np
import pytest

import crosstensor as xt
from crosstensor._graph.conventions import FileConvention
from crosstensor._graph.graph import Graph, Node, Operator, Port
from crosstensor._graph.model import Model
from crosstensor._graph.ordering import order
from crosstensor._graph.weights import take_weights
from natives import check, make

X = np.array([[1, -2], [0.5, 3]], "float32")


class OtherSource:
    """A table of operators that notes each call."""

    def __init__(self):
        self.calls = []
        self.table = {
            "times": self._operator(xt.multiply, meaning="multiply"),
            "plus": self._operator(xt.add, meaning="add"),
            "dot": self._operator(xt.matmul, meaning="matmul"),
            "root": self._operator(xt.sqrt, meaning="sqrt"),
            "logistic": self._operator(xt.nn.sigmoid, meaning="sigmoid"),
            "size": self._operator(size, described=frozenset({0})),
            "view": self._operator(xt.reshape, static=frozenset({1})),
            "tick": self._operator(xt.negative, stateful=True),
        }

    def _operator(self, function, **traits):
        def call(*inputs):
            self.calls.append(function.__name__)
            return function(*inputs)

        return Operator(call, **traits)

    def model(self, lines, outputs="y", **stored):
        """Make a model of `x` from lines such as "y = times x x"."""
        graph = Graph([Port("x")], [Port(name) for name in outputs.split()])
        graph.constants = {name: np.asarray(x) for name, x in stored.items()}
        graph.declared = list(stored)
        for line in lines:
            result, _, name, *inputs = line.split()
            graph.nodes.append(Node(name, result, self.table[name], inputs, [result]))
        order(graph)
        return Model(graph, take_weights(graph), FileConvention(graph), dict)

    def take_calls(self):
        calls = list(self.calls)
        self.calls.clear()
        return calls


def size(x):
    return np.array([np.prod(xt.shape(x))])


@pytest.fixture
def other():
    return OtherSource()


def test_each_node_runs_only_as_often_as_its_inputs_can_change(backend, other):
    lines = ["one = times minus minus", "n = size x", "shape = dot n one", "y = view x shape"]
    model = other.model(lines, minus=[[-1]])
    assert other.take_calls() == ["multiply"]
    for expected in (["size", "matmul", "reshape"], ["reshape"]):
        check(model({}, make(backend, X))["y"], backend, X.ravel())
        assert other.take_calls() == expected
    check(model({}, make(backend, X[:1]))["y"], backend, X[0])
    assert other.take_calls() == ["size", "matmul", "reshape"]


def test_a_stateful_operator_runs_in_every_call(other):
    model = other.model(["y = tick n"], n=3)
    assert other.take_calls() == []
    for _ in range(2):
        check(model({}, X)["y"], "numpy", -3)
        assert other.take_calls() == ["negative"]


@pytest.mark.parametrize(("outputs", "calls"), [("y", []), ("y s", ["sigmoid", "multiply"])])
def test_a_layer_is_fused_unless_one_of_its_parts_is_used_elsewhere(other, outputs, calls):
    lines = ["p = dot x w", "h = plus b p", "s = logistic h", "y = times s h"]
    model = other.model(lines, outputs, w=X, b=X[0])
    h = X @ X + X[0]
    check(model(model.weights, X)["y"], "numpy", h / (1 + np.exp(-h)), rtol=1e-5)
    assert other.take_calls() == calls


def test_weights_are_told_from_settings_by_meanings(other):
    lines = ["h = times x gain", "safe = plus h epsilon", "y = root safe"]
    model = other.model(lines, gain=X[0], epsilon=np.float32(0.01))
    assert list(model.weights) == ["gain"]
