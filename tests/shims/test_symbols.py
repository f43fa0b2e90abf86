"""A graph that is built from blocks and operators has the names and the values of MXNet's."""

import numpy as np
import pytest

import crosstensor as xt
from crosstensor.shims import mxnet as shim
from natives import framework, on
from shim_blocks import assert_same_arrays, randomise

IMAGES = np.random.default_rng(0).normal(size=(2, 3, 32, 32))


def pyramid(mx):
    """Cut a network at an inner layer, and grow a head on it, as GluonCV's detectors do."""
    sym, vision, data = mx.sym, mx.gluon.model_zoo.vision, mx.sym.var("data")
    with mx.gluon.Block(prefix="net_").name_scope():
        base = vision.ResNetV1(vision.BasicBlockV1, [2, 1], [4, 4, 8], classes=2)
        internals = base(data).get_internals()
        inner = internals["net_resnetv10_stage1_activation1_output"]
        y = sym.Convolution(inner, num_filter=4, kernel=(3, 3), name="grow")
        y = sym.LeakyReLU(sym.BatchNorm(data=y), act_type="prelu")
        left, right = sym.split(y, num_outputs=2)
        y = sym.concat(1 - left, -(right**2) / 3, sym.maximum(0.1, left) * (right > 0), dim=1)
        y = sym.FullyConnected(sym.contrib.AdaptiveAvgPooling2D(y, 2).flatten(), num_hidden=3)
        outputs = [inner, *sym.topk(y, k=2, ret_typ="both")]
        return mx.gluon.SymbolBlock(outputs, data, base.collect_params()), internals


@pytest.mark.needs("mxnet")
@on("numpy", "torch")
def test_a_built_graph_loads_and_runs_as_mxnets(backend, tmp_path):
    mx, path = framework("mxnet"), str(tmp_path / "net.params")
    (theirs, their_internals), (ours, internals) = pyramid(mx), pyramid(shim)
    assert sorted(internals.list_outputs()) == sorted(their_internals.list_outputs())
    assert sorted(ours.collect_params()) == sorted(theirs.collect_params().keys())
    randomise(theirs, mx.nd.array(IMAGES))
    theirs.save_parameters(path)
    ours.load_parameters(path)
    assert_same_arrays(ours(shim.nd.array(IMAGES)), theirs(mx.nd.array(IMAGES)), 1e-4)


def test_the_weights_of_a_built_graph_take_their_shapes_from_the_input():
    data = shim.sym.var("data")
    block = shim.gluon.SymbolBlock(shim.sym.FullyConnected(data, num_hidden=2, name="fc"), data)
    block.initialize(shim.init.One())
    assert block(shim.nd.ones((1, 3))).tolist() == [[4, 4]]
    assert block.params["fc_weight"].shape == (2, 3)


def test_an_error_keeps_its_class_and_names_its_node_in_a_note():
    x = shim.sym.var("x")
    block = shim.gluon.SymbolBlock(shim.sym.reshape(x, shape=(5,), name="flat"), x)
    with pytest.raises(xt.ShapeError) as caught:
        block(shim.nd.ones((2, 2)))
    assert caught.value.__notes__ == ["in node 'flat' (reshape)"]


def test_a_node_without_inputs_draws_anew_in_each_call():
    x = shim.sym.var("x")
    block = shim.gluon.SymbolBlock(x + shim.sym.random_uniform(shape=(4,)), x)
    zeros = shim.nd.zeros(4)
    assert block(zeros).tolist() != block(zeros).tolist()


def test_a_symbol_is_no_condition():
    with pytest.raises(TypeError, match="no value to branch on"):
        bool(shim.sym.var("x") > 0)


def open_state(sym, columns=2):
    return sym.zeros((0, columns))


GRAPHS = {
    "cumsum": lambda sym, x: sym.cumsum(x, axis=1),
    "flat cumsum": lambda sym, x: sym.cumsum(x),
    "target_shape": lambda sym, x: sym.Reshape(x, target_shape=(2, 0)),
    "keep_highest": lambda sym, x: sym.Reshape(x, target_shape=(7, 2, 0), keep_highest=True),
    "shape first": lambda sym, x: sym.Reshape(x, shape=(0, 2, 2), target_shape=(2, 0)),
    "open zeros": lambda sym, x: sym.concat(open_state(sym), x, dim=1),
    "open full": lambda sym, x: sym.concat(x, sym.full((0, 1), 5)),
    "from open zeros": lambda sym, x: sym.concat(sym.exp(open_state(sym)), x),
    "open where": lambda sym, x: sym.where(x > 5, x, open_state(sym, 4)),
    "open add_n": lambda sym, x: sym.add_n(sym.ones((0, 0)), x),
}
ROWS = np.arange(12).reshape(3, 4)


@pytest.mark.needs("mxnet")
@pytest.mark.parametrize("build", GRAPHS.values(), ids=GRAPHS)
def test_a_graph_gives_mxnets_values_whether_read_or_built(backend, build):
    mx = framework("mxnet")
    theirs = build(mx.sym, mx.sym.var("x"))
    (expected,) = theirs.eval(x=mx.nd.array(ROWS))
    for ours in (shim.sym.load_json(theirs.tojson()), build(shim.sym, shim.sym.var("x"))):
        block = shim.gluon.SymbolBlock(ours, shim.sym.var("x"))
        assert_same_arrays(block(shim.nd.array(ROWS)), expected)


@pytest.mark.needs("mxnet")
def test_a_length_of_zero_is_empty_in_a_graph_with_numpys_shapes():
    mx = framework("mxnet")
    with mx.util.np_shape(True):
        text = mx.sym.concat(open_state(mx.sym, 4), mx.sym.var("x"), dim=0).tojson()
    block = shim.gluon.SymbolBlock(shim.sym.load_json(text), shim.sym.var("x"))
    assert block(shim.nd.array(ROWS)).tolist() == ROWS.tolist()


def test_an_open_length_is_not_guessed_along_the_axis_that_is_joined():
    x = shim.sym.var("x")
    block = shim.gluon.SymbolBlock(shim.sym.concat(open_state(shim.sym, 4), x, dim=0), x)
    with pytest.raises(xt.UnsupportedError, match="left open"):
        block(shim.nd.array(ROWS))
