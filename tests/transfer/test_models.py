"""Casting models, and carrying their weights by name."""

import numpy as np
import pytest

import crosstensor as xt
from natives import ROOT, check, framework, in_fresh_process, make, on, read, run_python

IN_PLACE = ("torch", "paddle", "mxnet")
INPUT = np.linspace(-1, 1, 12, dtype="float32").reshape(4, 3)


class Model:
    """Three 3 x 3 layers: the first two tied, the last frozen. Also a counter of dtype int64."""

    def __init__(self, backend, seed=0):
        self.backend, module = backend, framework(backend)
        if backend == "mxnet":
            module.random.seed(seed)
            nn = module.gluon.nn
            first = nn.Dense(3, in_units=3)
            layers = [first, nn.Dense(3, in_units=3, params=first.params), nn.Dense(3, in_units=3)]
            self.net = nn.HybridSequential()
            self.net.add(*layers)
            self.net.initialize()
            layers[2].weight.grad_req = "null"
            layers[2].steps = module.gluon.Parameter("steps", "null", (1,), "int64")
            layers[2].steps.initialize("zeros")
            layers[2].steps.set_data(make(backend, [2049], "int64"))
            self.counter = layers[2]._reg_params.pop("steps")
            layers[2].params.update({"steps": self.counter})
        else:
            (module.manual_seed if backend == "torch" else module.seed)(seed)
            layers = [module.nn.Linear(3, 3) for _ in range(3)]
            layers[1].weight = layers[0].weight
            self.net = module.nn.Sequential(*layers)
            self.net.register_buffer("steps", make(backend, [2049], "int64"))
            if backend == "torch":
                layers[2].weight.requires_grad = False
            else:
                layers[2].weight.stop_gradient = True
        self.layers = layers

    def optimizer(self):
        """Return a function that takes one step of gradient descent."""
        module, net = framework(self.backend), self.net
        if self.backend == "mxnet":
            trainer = module.gluon.Trainer(net.collect_params(), "sgd", {"learning_rate": 0.1})

            def step(x):
                with module.autograd.record():
                    loss = net(x).sum()
                loss.backward()
                trainer.step(1)

            return step
        if self.backend == "torch":
            optimizer = module.optim.SGD(net.parameters(), 0.1)
        else:
            optimizer = module.optimizer.SGD(0.1, parameters=net.parameters())
        return lambda x: (net(x).sum().backward(), optimizer.step())


def snapshot(model):
    return {name: read(value) for name, value in xt.parameters(model).items()}


def assert_unchanged(model, before):
    after = snapshot(model)
    assert list(after) == list(before)
    for name, value in before.items():
        check(after[name], "numpy", value, value.dtype.name)


@on(*IN_PLACE)
def test_a_cast_is_in_place_and_spares_integers(backend):
    model = Model(backend)
    before, weights = snapshot(model.net), [layer.weight for layer in model.layers]
    assert xt.to(model.net, "float16") is model.net
    assert all(layer.weight is weight for layer, weight in zip(model.layers, weights, strict=True))
    assert weights[0] is weights[1]
    named = xt.parameters(model.net)
    assert named["0.weight"] is named["1.weight"]
    check(named.pop("steps"), backend, [2049], "int64")
    for name, value in named.items():
        check(value, backend, before[name].astype("float16"), "float16")


@on(*IN_PLACE)
@pytest.mark.parametrize("has_gradients", [False, True])
def test_an_optimizer_made_earlier_still_trains_what_is_not_frozen(backend, has_gradients):
    model = Model(backend)
    step = model.optimizer()
    if has_gradients:
        model.optimizer()(make(backend, INPUT))
    xt.to(model.net, "float64")
    before = snapshot(model.net)
    step(make(backend, INPUT, "float64"))
    after = snapshot(model.net)
    assert after["0.weight"].dtype == np.float64
    assert (after["0.weight"] != before["0.weight"]).any()
    np.testing.assert_array_equal(after["2.weight"], before["2.weight"])


@on(*IN_PLACE)
def test_a_copy_leaves_the_original(backend):
    model = Model(backend)
    before = snapshot(model.net)
    copied = xt.to(model.net, "float64", copy=True)
    assert_unchanged(model.net, before)
    named = xt.parameters(copied)
    assert named["0.weight"] is named["1.weight"]
    check(
        copied(make(backend, INPUT, "float64")),
        backend,
        read(model.net(make(backend, INPUT))),
        "float64",
        1e-3,
    )


@on(*IN_PLACE)
def test_a_cast_that_is_refused_changes_nothing(backend):
    net = Model(backend).net
    before = snapshot(net)
    for targets, options, error in [
        (("float16", "gpu:99"), {}, xt.DeviceError),
        (("float16", "numpy"), {}, xt.BackendError),
        (("float16",), {"copy": False}, xt.ConversionError),
    ]:
        with pytest.raises(error):
            xt.to(net, *targets, **options)
    assert_unchanged(net, before)


@on("torch")
@pytest.mark.parametrize("failing", ["to", "__set__"], ids=["casting", "replacing"])
def test_a_cast_that_fails_half_way_changes_nothing(backend, failing):
    torch = framework("torch")

    class Brittle(torch.Tensor):
        @classmethod
        def __torch_function__(cls, function, types, args=(), kwargs=None):
            if function.__name__ == failing:
                raise MemoryError
            return super().__torch_function__(function, types, args, kwargs)

    net = Model(backend).net
    net(make(backend, INPUT)).sum().backward()
    before, gradient = snapshot(net), read(net[0].weight.grad)
    net[2].register_buffer("last", torch.ones(1).as_subclass(Brittle))
    with pytest.raises(MemoryError):
        xt.to(net, "float16")
    del net[2].last
    assert_unchanged(net, before)
    check(net[0].weight.grad, backend, gradient, "float32")


@on("mxnet", "paddle")
def test_batch_norm_keeps_the_precision_that_its_kernel_needs(backend):
    module = framework(backend)
    if backend == "mxnet":
        net = module.gluon.nn.BatchNorm(in_channels=3)
        net.initialize()
        net.hybridize()
    else:
        net = module.nn.BatchNorm1D(3)
        net.eval()
    expected = read(net(make(backend, INPUT)))
    net = xt.to(net, "float64", copy=True)
    check(net(make(backend, INPUT, "float64")), backend, expected, "float64", 1e-5)
    xt.to(net, "float16")
    assert {xt.dtype(value) for value in xt.parameters(net).values()} == {xt.float32}
    # On the CPU, only MXNet has this kernel in half precision.
    dtype = "float16" if backend == "mxnet" else "float32"
    check(net(make(backend, INPUT, dtype)), backend, expected, dtype, 2e-3)


@on("torch", "mxnet")
def test_a_model_without_values_is_refused(backend):
    module = framework(backend)
    lazy = module.nn.LazyLinear(2) if backend == "torch" else module.gluon.nn.Dense(2)
    with pytest.raises(xt.ConversionError, match="call it once"):
        xt.to(lazy, "float16")


@on(*IN_PLACE)
def test_weights_load_from_any_backend(backend, source):
    net, donor = Model(backend).net, Model(backend, seed=1).net
    expected = snapshot(donor)
    named = xt.to(xt.parameters(donor), source)
    del named["1.weight"]  # A tied weight needs one name.
    assert xt.load_parameters(net, named, layout=backend) is net
    xt.load_parameters(donor, {name: value * 0 for name, value in expected.items()})
    assert_unchanged(net, expected)


@on(*IN_PLACE)
def test_weights_that_do_not_fit_change_nothing(backend):
    net = Model(backend).net
    before = snapshot(net)
    ones = {name: np.ones_like(value) for name, value in before.items()}
    for named, error, message in [
        (ones | {"extra": np.ones(1)}, xt.ConversionError, r"unexpected \['extra'\]"),
        (
            {k: v for k, v in ones.items() if k != "2.bias"},
            xt.ConversionError,
            r"missing \['2.bias'\]",
        ),
        (ones | {"2.bias": np.ones((1, 3))}, xt.ShapeError, r"'2.bias' has shape \(1, 3\)"),
        (ones | {"2.bias": [1, 1, 1]}, TypeError, "'2.bias' is a list"),
        (ones | {"steps": np.array([0.5])}, xt.ConversionError, "'steps' is float64"),
        (ones | {"steps": np.array([2**63], "uint64")}, xt.ConversionError, "cannot hold"),
        (ones | {"1.weight": np.zeros((3, 3))}, xt.ConversionError, "are tied, but differ"),
    ]:
        with pytest.raises(error, match=message):
            xt.load_parameters(net, named)
        assert_unchanged(net, before)


@on(*IN_PLACE)
def test_a_weight_that_would_overflow_changes_nothing(backend):
    net = xt.to(Model(backend).net, "float16")
    before = snapshot(net)
    ones = {name: np.ones_like(value) for name, value in before.items()}
    for bias in ([0, 1e6, np.nan], [-np.inf, -1e6, 0], [0, 0, 70_000]):
        with pytest.raises(xt.ConversionError, match=r"'2\.bias' has values that float16 cannot"):
            xt.load_parameters(net, ones | {"2.bias": make(backend, bias)})
        assert_unchanged(net, before)
    xt.load_parameters(net, ones | {"2.bias": np.array([65_510, -np.inf, np.nan])})
    check(xt.parameters(net)["2.bias"], backend, [65_504, -np.inf, np.nan], "float16")


@on(*IN_PLACE)
@pytest.mark.parametrize(("dtype", "name"), [("float16", "2.bias"), ("int8", "steps")])
def test_a_cast_that_would_overflow_changes_nothing(backend, dtype, name):
    net = Model(backend).net
    before = snapshot(net) | {"2.bias": np.float32([0, 1e6, 0])}
    xt.load_parameters(net, before)
    with pytest.raises(xt.ConversionError, match=f"'{name}' has values that {dtype} cannot"):
        xt.to(net, dtype)
    assert_unchanged(net, before)


@pytest.mark.parametrize(
    ("dtype", "value"),
    [("float16", 1e6), ("float32", 1e300), ("int8", 128), ("uint8", -1), ("bool", 2)],
)
def test_a_nest_takes_no_value_that_its_dtype_lacks(backend, dtype, value):
    with pytest.raises(xt.ConversionError, match="cannot hold"):
        xt.load_parameters({"w": make(backend, [0], dtype)}, {"w": np.array([value])})


def test_a_masked_weight_is_refused():
    with pytest.raises(xt.ConversionError, match="masked"):
        xt.load_parameters({"w": np.zeros(2)}, {"w": np.ma.masked_equal([0.0, 1.0], 0)})


@on("torch")
def test_weights_that_are_being_differentiated_are_not_loaded(backend):
    net = framework(backend).nn.Linear(3, 1, bias=False)

    def loss(weight):
        return xt.load_parameters(net, {"weight": weight})(make(backend, INPUT)).sum()

    with pytest.raises(xt.ConversionError, match="would cut the gradient"):
        xt.grad(loss)(make(backend, INPUT[:1]))
    nest = {"w": make(backend, INPUT)}
    slope = xt.grad(lambda w: xt.load_parameters(nest, {"w": w})["w"].sum())
    check(slope(make(backend, INPUT)), backend, np.ones((4, 3)))


def test_a_file_of_arrays_moves_as_a_dict(backend, tmp_path):
    np.savez(tmp_path / "weights.npz", w=INPUT)
    with np.load(tmp_path / "weights.npz") as file:
        moved = xt.to(file, backend)
    assert type(moved) is dict
    check(moved["w"], backend, INPUT)


def test_a_nest_is_a_model_too(backend):
    nest = {"layers": [{"w": make(backend, [0], "float16")}], "name": "tiny"}
    assert list(xt.parameters(nest)) == ["layers.0.w"]
    loaded = xt.load_parameters(nest, {"layers.0.w": np.array([2.0])})
    check(loaded["layers"][0]["w"], backend, [2], "float16")
    check(nest["layers"][0]["w"], backend, [0])
    assert loaded["name"] == "tiny"


def test_names_in_a_nest_must_be_distinct():
    with pytest.raises(xt.ConversionError, match="two tensors"):
        xt.parameters({"a.b": np.ones(1), "a": {"b": np.ones(1)}})
    with pytest.raises(TypeError, match="no model or nest"):
        xt.parameters(np.ones(1))


@pytest.mark.needs("tensorflow")
@pytest.mark.parametrize("target", ["tensorflow", "jax", "torch"])
def test_a_keras_model_comes_back_rebuilt(target):
    in_fresh_process(f"import keras_checks; keras_checks.run('{target}')", KERAS_BACKEND=target)


@pytest.mark.needs("mxnet", "torch")
def test_the_example_carries_a_gluon_model_to_torch():
    result = run_python(ROOT / "examples" / "gluon_to_torch.py")
    assert result.returncode == 0, result.stderr
    report = dict(map(str.strip, line.split(":")) for line in result.stdout.splitlines())
    assert float(report["largest difference"]) < 1e-4
    assert report["accuracy in MXNet"] == report["accuracy in torch"]
    assert float(report["accuracy in torch"]) > 0.9
