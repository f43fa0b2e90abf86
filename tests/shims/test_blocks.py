"""What a block promises beyond Gluon: native tensors, other backends, and its pure form."""

from importlib import import_module

import numpy as np
import pytest

import crosstensor as xt
from crosstensor.shims import mxnet as mx
from crosstensor.shims.mxnet import autograd, gluon, nd
from crosstensor.shims.mxnet.gluon import nn
from natives import DIFFERENTIABLE, check, make, on, read
from sampling import THOROUGH

POINTS = np.random.default_rng(0).normal(size=(16, 2)).astype("float32")
LABELS = (POINTS[:, 0] > 0).astype("float32")


def classifier():
    mx.random.seed(0)
    net = nn.HybridSequential()
    net.add(nn.Dense(8), nn.BatchNorm(), nn.Activation("relu"), nn.Dropout(0.1), nn.Dense(2))
    net.initialize(mx.init.Xavier())
    net(xt.asarray(POINTS))
    return net


class Quirky(gluon.HybridBlock):
    def __init__(self):
        super().__init__()
        self.scale = self.params.get_constant("scale", [2])
        self.weight = self.params.get("weight", init="ones", allow_deferred_init=True)

    def hybrid_forward(self, F, x, scale, weight):  # noqa: N803
        x *= scale
        total = F.FullyConnected(x, weight, no_bias=True, num_hidden=1)
        return [x.flatten().round().take(F.zeros(1) - 1), total]


def test_a_block_gives_native_tensors_mxnets_methods(backend):
    net, x = Quirky(), make(backend, [[[0.25], [1.25]], [[3], [4]]], "float32")
    with xt.use("numpy"):
        net.initialize()
        rounded, total = net(x)
    check(rounded, backend, [[1, 3]], "float32")
    check(total, backend, [[3], [14]], "float32")
    assert read(x)[1, 1, 0] == 4
    assert type(net(nd.NDArray(x))[0]) is nd.NDArray


@on("torch", "jax", "tensorflow", "paddle")
def test_a_block_changes_backend_and_dtype(backend):
    with xt.use("numpy"):
        net = classifier()
    wanted, twin = net(POINTS), xt.to(net, backend, copy=True)
    assert [{xt.backend_of(x) for x in xt.parameters(n).values()} for n in (net, twin)] == [
        {"numpy"},
        {backend},
    ]
    check(twin(make(backend, POINTS)), backend, wanted, "float32", rtol=1e-4)
    assert xt.to(twin, "numpy", "float16") is twin
    assert [xt.parameters(twin)[name].dtype for name in ("0.bias", "1.gamma")] == [
        "float16",
        "float32",
    ]
    with pytest.raises(xt.DeviceError):
        xt.to(net, backend, "gpu:9")
    check(net(POINTS), "numpy", wanted)


def test_weights_are_loaded_by_name_into_deferred_parameters(backend):
    net = nn.Dense(1)
    with pytest.raises(xt.ShapeError, match="'bias' has shape"):
        xt.load_parameters(net, {"weight": np.ones((1, 2)), "bias": np.ones(2)})
    with pytest.raises(RuntimeError, match=r"load_parameters\(\) on its block$"):
        xt.parameters(net)
    with pytest.raises(ValueError, match="has no value"):
        net.weight.reset_ctx(mx.cpu())
    xt.load_parameters(net, {"weight": np.ones((1, 2)), "bias": np.ones(1)})
    check(net(make(backend, [[1, 2]], "float32")), backend, [[4]], "float32")


@pytest.mark.slow
@on(*DIFFERENTIABLE if THOROUGH else ("jax", "tensorflow"))
def test_a_compiled_step_trains_a_block(backend):
    net, cross_entropy = classifier(), gluon.loss.SoftmaxCELoss()
    x, y = xt.to((POINTS, LABELS), backend)

    def loss(weights, key):
        output, statistics = net.apply_weights(weights, x, key=key, training=True)
        return xt.mean(cross_entropy(output, y)), statistics

    @xt.jit
    def step(weights, key):
        grads, statistics = xt.grad(loss, has_aux=True)(weights, key)
        return xt.tree.map(lambda w, g: w - 0.5 * g, weights, grads) | statistics

    before = xt.to(xt.parameters(net), "numpy", copy=True)
    weights = xt.parameters(net)
    for i in range(25):
        weights = step(weights, xt.random.key(i))
        weights = xt.to(xt.to(weights, "numpy"), backend)  # PyTensor's graph is not to grow.
    np.testing.assert_equal(xt.to(xt.parameters(net), "numpy"), before)
    assert not np.allclose(read(weights["1.running_var"]), 1)
    assert (read(xt.load_parameters(net, weights)(x)).argmax(1) == LABELS).mean() > 0.9


@pytest.mark.slow
@on("torch")
def test_torch_compiles_a_block_whole(backend):
    import torch

    net, x = classifier(), make(backend, POINTS)
    compiled = torch.compile(net.apply_weights, fullgraph=True, backend="eager")
    check(compiled(xt.parameters(net), x), backend, read(net(x)), rtol=1e-5)
    options = {"key": xt.random.key(0), "training": True}
    results = [f(xt.parameters(net), x, **options) for f in (compiled, net.apply_weights)]
    xt.testing.assert_close(*results)


@on("torch", "jax")
def test_each_name_of_a_tied_weight_gets_the_whole_gradient(backend):
    net, first = nn.Sequential(), nn.Dense(1, use_bias=False, in_units=1)
    net.add(first, nn.Dense(1, use_bias=False, params=first.params))
    net.initialize(mx.init.Constant(3))
    slope = xt.grad(lambda weights: xt.sum(net.apply_weights(weights, xt.ones((1, 1)))))
    tied = xt.parameters(net)
    for weights in (tied, {name: x + 0 for name, x in tied.items()}):
        assert [read(x).item() for x in slope(weights).values()] == [6, 6]


@on("torch")
def test_no_gradient_passes_a_pause_or_a_frozen_parameter(backend):
    class Paused(gluon.Block):
        def forward(self, x):
            with autograd.pause():
                factor = x * 2
            return x * factor + x.detach()

    check(xt.grad(lambda x: xt.sum(Paused()(x)))(xt.ones(1)), backend, [2])
    net = classifier()
    net.collect_params(".*bias").setattr("grad_req", "null")
    grads = xt.grad(lambda weights: xt.sum(net.apply_weights(weights, POINTS)))(xt.parameters(net))
    assert (bool(grads["4.bias"].any()), bool(grads["4.weight"].any())) == (False, True)


def test_the_pure_form_says_what_it_lacks():
    net = classifier()
    weights = xt.parameters(net)
    with pytest.raises(TypeError, match=r"from xt\.random\.key$"):
        net.apply_weights(weights, POINTS, training=True)
    assert not autograd.is_training()
    weights["0.bais"] = weights.pop("0.bias")
    with pytest.raises(
        xt.ConversionError, match=r"'0\.bais' is not in the block, '0\.bias' is missing"
    ):
        net.apply_weights(weights, POINTS)


@on("jax")
def test_a_deferred_parameter_is_not_made_under_a_compiler(backend):
    net = nn.Dense(2)
    net.initialize()
    with pytest.raises(gluon.DeferredInitializationError, match="outside any transform"):
        xt.jit(net)(make(backend, POINTS))
    assert net(make(backend, POINTS)).shape == (16, 2)


def test_train_mode_updates_the_running_statistics():
    norm = nn.BatchNorm(momentum=0.5)
    norm.initialize()
    with autograd.train_mode():
        check(norm(np.array([[1], [5]], "float32")), "numpy", [[-1], [1]], rtol=1e-5)
    assert [norm.running_mean.data().asscalar(), norm.running_var.data().asscalar()] == [1.5, 2.5]


def test_hooks_see_each_call_until_they_are_detached():
    net, seen = nn.Flatten(), []
    net.register_forward_pre_hook(lambda block, inputs: seen.append(inputs[0].shape))
    with net.register_forward_hook(lambda block, inputs, output: seen.append(output.shape)):
        net(nd.ones((1, 2, 3)))
    net(nd.ones(2))
    assert seen == [(1, 2, 3), (1, 6), (2,)]


@pytest.mark.parametrize("call", [autograd.record, gluon.Trainer, nd.ones(1).backward])
def test_mxnets_training_loop_shows_the_new_one(call):
    with pytest.raises(xt.UnsupportedError, match=r"xt\.grad\(loss, has_aux=True\)"):
        call()


@pytest.mark.parametrize(
    ("path", "name", "advice"),
    [
        ("gluon.data", "DataLoader", "nd.array"),
        ("gluon.data.dataset", "Dataset", "nd.array"),
        ("gluon.data.vision", "MNIST", "nd.array"),
        ("gluon.utils", "download", "give its path"),
        ("metric", "EvalMetric", "with NumPy"),
        ("optimizer", "Adam", "xt.grad"),
        ("operator", "CustomOp", "xt.custom_vjp"),
        ("contrib.amp", "init", "xt.to"),
    ],
)
def test_what_is_left_out_is_imported_and_subclassed_but_not_called(path, name, advice):
    base = getattr(import_module(f"{mx.__name__}.{path}"), name)
    for kind in (base, type("Own", (base,), {})):
        with pytest.raises(xt.UnsupportedError, match=f"(?s){path}.{name} is left out.*{advice}"):
            kind(1, size=2)


@pytest.mark.parametrize(
    ("package", "module", "name"),
    [
        ("gluon.nn", "activations", "PReLU"),
        ("gluon.nn", "basic_layers", "BatchNorm"),
        ("gluon.nn", "conv_layers", "Conv2D"),
        ("gluon.rnn", "rnn_cell", "ZoneoutCell"),
        ("gluon.rnn", "rnn_layer", "LSTM"),
        ("gluon.contrib.nn", "basic_layers", "Identity"),
        ("gluon.contrib.cnn", "conv_layers", "DeformableConvolution"),
        ("gluon.contrib.rnn", "conv_rnn_cell", "Conv2DLSTMCell"),
        ("gluon.contrib.rnn", "rnn_cell", "LSTMPCell"),
        ("gluon", "trainer", "Trainer"),
        ("contrib.amp", "amp", "_amp_initialized"),
        ("image", "image", "imread"),
        ("ndarray", "op", "relu"),
        ("symbol", "op", "relu"),
        ("symbol", "symbol", "Symbol"),
    ],
)
def test_a_name_is_found_in_the_module_where_mxnet_defines_it(package, module, name):
    outer = import_module(f"{mx.__name__}.{package}")
    inner = getattr(outer, module)
    assert inner is import_module(f"{outer.__name__}.{module}")
    assert inner.__spec__.name.endswith(f".{package}.{module}")
    assert getattr(inner, name) is getattr(outer, name)


def test_variational_dropout_keeps_its_masks_for_a_sequence():
    cell = gluon.contrib.rnn.VariationalDropoutCell(gluon.rnn.DropoutCell(0), 0.5, 0, 0.5)
    with autograd.train_mode():
        first, second = [cell.unroll(3, nd.ones((1, 3, 400)))[0].asnumpy()[0] for _ in range(2)]
    assert (first == first[0]).all()
    assert set(first[0]) == {0, 4}
    assert (first != second).any()


def test_pretrained_weights_are_found_on_disk(tmp_path):
    with pytest.raises(FileNotFoundError, match="nothing is downloaded"):
        gluon.model_zoo.model_store.get_model_file("vgg11", tmp_path)
    for name in ("vgg11-0123abcd.params", "vgg11_bn-0123abcd.params"):
        (tmp_path / name).touch()
    assert gluon.model_zoo.model_store.get_model_file("vgg11", tmp_path).endswith(
        "1-0123abcd.params"
    )
