"""Each of Gluon's layers and losses gives what MXNet's does, from the files that MXNet saves."""

import os
import re
from functools import cache

import numpy as np
import pytest

import crosstensor as xt
from crosstensor.shims import mxnet as shim
from natives import framework, on
from sampling import THOROUGH, one_in
from shim_blocks import BLOCKS, assert_same_arrays, build, flattened, inputs_of, randomise
from shim_calls import for_each

pytestmark = [pytest.mark.needs("mxnet"), pytest.mark.filterwarnings("ignore")]
chapters = pytest.mark.parametrize("texts", BLOCKS.values(), ids=BLOCKS)
NO_REFERENCE = {
    r"SELU|AvgPool1D\(3": "MXNet's gradient is not the derivative of its value",
    r"compute_full|CosineEmbedding|Modulated": "MXNet's gradient raises",
}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """Return, for a text, MXNet's block, its inputs, and the file of its parameters."""
    mx, folder = framework("mxnet"), tmp_path_factory.mktemp("blocks")

    @cache
    def save(text):
        block, inputs = build(text, mx), [mx.nd.array(x) for x in inputs_of(text)]
        randomise(block, *inputs)
        path = str(folder / str(len(os.listdir(folder))))
        block.save_parameters(path)
        return block, inputs, path

    return save


def loaded(text, path):
    block = build(text, shim)
    block.load_parameters(path)
    return block, [shim.nd.array(x) for x in inputs_of(text)]


@chapters
def test_values_are_mxnets(backend, texts, saved):
    def check(text):
        original, inputs, path = saved(text)
        block, arrays = loaded(text, path)
        result = block(*arrays)
        assert_same_arrays(result, original(*inputs))
        assert xt.backend_of(flattened(result)[0]) == backend

    # JAX compiles each function anew for each shape, and PyTensor each graph.
    for_each(one_in(4, texts) if backend in ("jax", "pytensor") else texts, check)


@chapters
def test_names_and_deferred_shapes_are_mxnets(texts, saved):
    def described(parameters):
        return [(name, p.shape, p.grad_req) for name, p in parameters.items()]

    def check(text):
        original, block = saved(text)[0], build(text, shim)
        block.initialize()
        block(*inputs_of(text))
        assert (block.name, block.prefix) == (original.name, original.prefix)
        assert sorted(described(block.collect_params())) == sorted(
            described(original.collect_params())
        )
        assert (
            block._collect_params_with_prefix().keys()
            == original._collect_params_with_prefix().keys()
        )

    for_each(texts, check)


def weighted_sum(result):
    line = xt.concat([xt.reshape(x, (-1,)) for x in flattened(result)])
    return xt.sum(xt.multiply(line, np.cos(np.arange(line.shape[0], dtype="float32"))))


@on(*("torch", "jax", "tensorflow", "paddle") if THOROUGH else ("torch",))
@chapters
def test_gradients_and_running_statistics_are_mxnets(backend, texts, saved):
    mx = framework("mxnet")

    def check(text):
        _, (first, *others), path = saved(text)
        original, first = build(text, mx), first.copy()
        original.load_parameters(path)
        if "Embedding" not in text:
            first.attach_grad()
        with mx.autograd.record():
            total = weighted_sum(original(first, *others))
        with mx.util.np_shape(True):
            total.backward()
        block, arrays = loaded(text, path)
        x, *rest = xt.unwrap(arrays)
        key = xt.random.key(0)

        def loss(both):
            weights, x = both
            output, statistics = block.apply_weights(weights, x, *rest, key=key, training=True)
            return weighted_sum(output), statistics

        (grads, slope), statistics = xt.grad(loss, has_aux=True)((xt.parameters(block), x))
        close = lambda a, b: np.testing.assert_allclose(xt.to(a, "numpy"), b, 1e-3, 1e-4)
        close(slope, 0 if first.grad is None else first.grad.asnumpy())
        named = shim.gluon._weights.named_parameters(block)
        for name, before in xt.parameters(block).items():
            theirs = original.collect_params()[named[name].name]
            close(grads[name], 0 if theirs.grad_req == "null" else theirs.grad().asnumpy())
            if "running" in name:
                close(statistics.get(name, before), theirs.data().asnumpy())

    for_each([text for text in texts if not re.search("|".join(NO_REFERENCE), text)], check)


@chapters
def test_an_exported_symbol_gives_the_same(texts, saved, tmp_path):
    mx = framework("mxnet")

    def check(text):
        _, inputs, path = saved(text)
        original = build(text, mx)
        original.load_parameters(path)
        if text.startswith("rnn"):  # Alone, a layer would export its first states as inputs.
            layer, original = original, mx.gluon.nn.HybridSequential()
            original.add(layer)
        original.hybridize()
        wanted = original(*inputs)
        original.export(str(tmp_path / "net"))
        names = ["data"] if len(inputs) == 1 else [f"data{i}" for i in range(len(inputs))]
        files = tmp_path / "net-symbol.json", names, tmp_path / "net-0000.params"
        block = shim.gluon.SymbolBlock.imports(*files)
        assert_same_arrays(block(*[shim.nd.array(x) for x in inputs_of(text)]), wanted)

    is_hybrid = lambda text: isinstance(saved(text)[0], mx.gluon.HybridBlock)
    exportable = [text for text in texts if not re.search("SDML|compute_full", text)]
    for_each(list(filter(is_hybrid, exportable)), check)


def test_every_layer_and_loss_is_among_the_cases():
    texts = " ".join(text for chapter in BLOCKS.values() for text in chapter)
    modules = shim.gluon.nn, shim.gluon.rnn, shim.gluon.loss, shim.gluon.contrib.nn
    modules += (shim.gluon.contrib.cnn, shim.gluon.contrib.rnn)
    unused = {name for module in modules for name in module.__all__ if f".{name}(" not in texts}
    bases = {"Block", "HybridBlock", "Loss", "RecurrentCell", "HybridRecurrentCell", "ModifierCell"}
    assert unused == bases | {"SymbolBlock", "SparseEmbedding"}
