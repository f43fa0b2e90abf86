"""Operators at the edges that ONNX's own tests leave out, against onnxruntime."""

import numpy as np
import pytest

import crosstensor as xt
from natives import on
from onnx_text import assert_like_onnxruntime, loaded, one_node

pytestmark = pytest.mark.needs("onnx")


def floats(values):
    return np.array(values, "float32")


def drawn(*shape):
    return np.random.default_rng(0).normal(size=shape).astype("float32")


LINE = floats([-2.5, 0, 0.5, 3])
IMAGE = drawn(1, 1, 5, 6)
FIRST = np.array([0])

CASES = {
    "celu with a negative alpha": (21, "Celu<alpha = -1.5>(a)", LINE),
    "shrink with a negative lambda": (21, "Shrink<lambd = -1.0, bias = 1.5>(a)", LINE),
    "clip of infinity": (21, "Clip(a, b)", floats([np.inf, -1]), floats(0)),
    "negative powers of integers": (21, "Pow(a, b)", np.array([2, -1, 3]), np.array([-1, -3, 2])),
    "large odd powers": (21, "Pow(a, b)", floats([-1, -1, -2]), np.array([2**24 + 1, 2**24, 3])),
    "log_softmax of nothing": (21, "LogSoftmax(a)", drawn(2, 0)),
    "hardmax of nothing": (21, "Hardmax(a)", drawn(2, 0)),
    "an axis reduced twice": (21, "ReduceSum(a, b)", drawn(2, 3), np.array([1, -1])),
    "the length of a range": (21, "Range(a, b, c)", floats(0), floats(0.3), floats(0.1)),
    "layer norm before its opset": (11, "LayerNormalization(a, b, b)", drawn(2, 4), LINE),
    "batch norm by element": (
        7,
        "BatchNormalization<spatial = 0>(a, b, b, b, b)",
        drawn(2, 3, 2),
        abs(drawn(3, 2)),
    ),
    "old resize, nearest": (10, "Resize(a, b)", IMAGE, floats([1, 1, 0.6, 1.5])),
    "old resize, linear": (10, 'Resize<mode = "linear">(a, b)', IMAGE, floats([1, 1, 0.6, 1.5])),
    "resize on a pixel's edge": (
        21,
        'Resize<nearest_mode = "floor">(a, , b)',
        IMAGE,
        floats([1, 1, 0.6, 1]),
    ),
    "boxes without width": (
        21,
        "RoiAlign(a, b, c)",
        IMAGE,
        floats([[2, 1, 2, 4], [4, 4, 1, 1]]),
        np.array([0, 0]),
    ),
    "the greatest of samples, with boxes of several sizes": (
        21,
        'RoiAlign<mode = "max", output_height = 2, output_width = 2>(a, b, c)',
        IMAGE,
        floats([[0.5, 1, 2, 2], [-3, 0.2, 9, 4.4]]),
        np.array([0, 0]),
    ),
    "a box at minus a half": (
        21,
        "MaxRoiPool<pooled_shape = [2, 2]>(a, b)",
        IMAGE,
        floats([[0, -0.5, -0.5, 2.5, 3]]),
    ),
    "a backward slice without end": (
        21,
        "Slice(a, b, c, d, b)",
        LINE,
        np.array([-1]),
        np.array([2**31 - 1]),
        FIRST,
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_an_operator_gives_the_values_of_onnxruntime(backend, case):
    opset, node, *arrays = CASES[case]
    text, inputs = one_node(node, *arrays)
    assert_like_onnxruntime(text, backend, inputs, opset)


# Each gives the node, its gates, and its inputs after the bias. Twenty steps reach fused kernels.
RECURRENCES = {
    "lstm": ("LSTM<{}>(a, b, c, d)", 4, []),
    "packed lstm": ("LSTM<{}>(a, b, c, d, e)", 4, [np.array([4, 20], "int32")]),
    "peepholes": ("LSTM<{}, clip = 0.8>(a, b, c, d, , , , e)", 4, [drawn(2, 6)]),
    "gru": ("GRU<{}, linear_before_reset = 1>(a, b, c, d, , e)", 3, [drawn(2, 2, 2)]),
    "activations": (
        'RNN<{}, activations = ["Relu", "ScaledTanh"], activation_alpha = [0.5], '
        "activation_beta = [2.0]>(a, b, c, d)",
        1,
        [],
    ),
}


@on("numpy", "torch")
@pytest.mark.parametrize("case", RECURRENCES)
def test_a_recurrent_layer_gives_the_values_of_onnxruntime_in_both_directions(backend, case):
    node, gates, rest = RECURRENCES[case]
    node = node.format('hidden_size = 2, direction = "bidirectional"')
    weights = drawn(2, 2 * gates, 3), drawn(2, 2 * gates, 2) / 2, drawn(2, 4 * gates)
    text, inputs = one_node(node, drawn(20, 2, 3), *weights, *rest, outputs="y, h")
    assert_like_onnxruntime(text, backend, inputs)


def test_a_sequence_without_steps_ends_in_zeros(backend):
    node = 'GRU<hidden_size = 2, activations = ["sigmoid", "tanh"]>(a, b, b, , c, d)'
    arrays = drawn(3, 2, 2), drawn(1, 6, 2), np.array([2, 0], "int32"), drawn(1, 2, 2)
    text, inputs = one_node(node, *arrays, outputs="y, h")
    assert_like_onnxruntime(text, backend, inputs)


@pytest.mark.parametrize(
    ("node", "arrays", "error"),
    [
        ("Div(a, b)", (FIRST + 1, FIRST), ZeroDivisionError),
        ("Mod(a, b)", (FIRST + 1, FIRST), ZeroDivisionError),
        ("ReverseSequence(a, b)", (drawn(3, 1), FIRST - 1), IndexError),
        ("RoiAlign(a, b, c)", (IMAGE, floats([[1, 1, 3, 3]]), FIRST - 1), IndexError),
        ("RNN<hidden_size = 1>(a, a, a, , b)", (drawn(1, 1, 1), FIRST + 2), IndexError),
        ("Flatten<axis = 2>(a)", (LINE,), IndexError),
        ("Tile(a, b)", (drawn(2, 2), FIRST + 2), xt.ShapeError),
        ("Pad(a, b)", (LINE, np.array([-3, -3])), xt.ShapeError),
        ("GatherElements(a, b)", (drawn(3, 1), np.array([[1, 0]])), xt.ShapeError),
        ("ScatterND(a, b, c)", (LINE, np.array([[1], [0]]), floats([1])), xt.ShapeError),
        ("Resize(a, , b)", (LINE, floats([-1])), ValueError),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@on("numpy", "torch")
def test_what_onnxruntime_refuses_is_refused(backend, node, arrays, error):
    text, _ = one_node(node, *arrays)
    with pytest.raises(error, match="node 'y'"):
        loaded(text)({}, *xt.to(arrays, backend))
