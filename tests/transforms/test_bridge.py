"""bridge: one framework's function, with another's tensors and gradients."""

from itertools import permutations

import numpy as np
import pytest

import crosstensor as xt
from natives import check, framework, gradients, in_fresh_process, make, on, owner, read

EAGER = ("torch", "jax", "tensorflow", "paddle", "mxnet")
RANDOM = np.random.default_rng(0)
X, W = (RANDOM.normal(size=shape).astype("float32") for shape in [(4, 3), (3, 2)])


def native_layer(backend):
    """Return sin(x @ w), in a framework's own functions."""
    module = framework(backend)
    if backend == "mxnet":
        return lambda x, w: module.nd.sin(module.nd.dot(x, w))
    return lambda x, w: (module.numpy if backend == "jax" else module).sin(x @ w)


def other_than(backend):
    return "jax" if backend == "torch" else "torch"


@pytest.mark.parametrize(("source", "target"), list(permutations(EAGER, 2)))
def test_gradients_cross_between_every_pair(source, target):
    layer = xt.bridge(native_layer(target), target)

    def loss(x, w):
        return xt.sum(xt.square(layer(xt.multiply(x, 2), w)))

    angle = 2 * X.astype("float64") @ W
    y, inner = np.sin(angle), np.sin(2 * angle)
    expected = 2 * inner @ W.T, 2 * X.T @ inner
    x, w = make(source, X), make(source, W)
    check(loss(x, w), source, (y * y).sum(), "float32", rtol=1e-6)
    ours = xt.grad(loss, (0, 1))(x, w)
    assert [owner(gradient) for gradient in ours] == [source, source]
    for found in (gradients(source, loss, X, W), map(read, ours)):
        for gradient, right in zip(found, expected, strict=True):
            np.testing.assert_allclose(gradient, right, rtol=0, atol=1e-6 * np.abs(right).max())


@pytest.mark.needs("torch", "jax")
def test_a_torch_model_with_a_jax_layer_trains_as_its_twin_does():
    torch, jax = framework("torch"), framework("jax")

    class Layer(torch.nn.Module):
        def __init__(self, function):
            super().__init__()
            self.function, self.weight = function, torch.nn.Parameter(torch.randn(8, 8) / 3)

        def forward(self, x):
            return self.function(x, self.weight)

    def losses(function):
        torch.manual_seed(0)
        x = torch.randn(32, 2)
        first, last = torch.nn.Linear(2, 8), torch.nn.Linear(8, 1)
        model = torch.nn.Sequential(first, Layer(function), torch.nn.ReLU(inplace=True), last)
        optimiser = torch.optim.SGD(model.parameters(), lr=0.03, momentum=0.9)
        for _ in range(80):
            optimiser.zero_grad()
            loss = torch.nn.functional.mse_loss(model(x)[:, 0], x[:, 0] * x[:, 1])
            loss.backward()
            optimiser.step()
            yield loss.item()

    with torch.random.fork_rng([]):
        bridged = list(losses(xt.bridge(jax.jit(native_layer("jax")), "jax")))
        twin = list(losses(lambda x, w: torch.sin(x @ w).clone()))
    np.testing.assert_allclose(bridged, twin, atol=1e-4)
    assert bridged[-1] < bridged[0] / 10


@pytest.mark.needs("torch", "jax")
@on(*EAGER)
def test_nests_integers_and_keywords_cross(backend):
    far = other_than(backend)

    def function(nest, *, at):
        assert owner(nest["x"]) == owner(at) == xt.get_backend() == far
        assert type(nest["scale"]) is float
        picked = xt.multiply(xt.take(nest["x"], at), nest["scale"])
        return {"picked": picked, "best": xt.argmax(nest["x"]), "name": "done"}

    def loss(x, unused):
        nest = {"x": x, "scale": 3.0, "unused": unused}
        result = xt.bridge(function, far)(nest, at=make(backend, [1, 1], "int32"))
        assert result["name"] == "done"
        return xt.sum(result["picked"]), result["best"]

    x = make(backend, [1, 2], "float32")
    found, best = xt.grad(loss, (0, 1), has_aux=True)(x, x)
    check(xt.stack(found), backend, [[0, 6], [0, 0]], "float32")
    check(best, backend, 1)


@pytest.mark.needs("torch", "jax")
@pytest.mark.parametrize(("source", "target"), [("torch", "jax"), ("jax", "torch")])
def test_complex_gradients_keep_the_callers_convention(source, target):
    square = xt.bridge(lambda z: z * z, target)
    (found,) = gradients(source, lambda z: xt.sum(xt.real(square(z))), np.complex64([3 + 4j]))
    assert found.tolist() == [6 + 8j if source == "jax" else 6 - 8j]


@pytest.mark.needs("torch", "jax")
@on(*EAGER)
def test_compilation_vmap_and_second_derivatives_are_refused(backend):
    sine, x = xt.bridge(xt.sin, other_than(backend)), make(backend, [1, 2], "float32")
    for transformed in (xt.jit(sine), xt.vmap(sine)):
        with pytest.raises(xt.UnsupportedError, match="bridge needs values"):
            transformed(x)
    with pytest.raises(xt.UnsupportedError, match="second derivative"):
        xt.grad(xt.grad(sine))(make(backend, 1, "float32"))
    check(sine(x), backend, np.sin([1, 2]), rtol=1e-6)


@pytest.mark.needs("torch", "jax")
def test_torchs_compiler_breaks_its_graph_at_a_bridge():
    torch = framework("torch")
    sigmoid = xt.bridge(framework("jax").nn.sigmoid, "jax")
    compiled = torch.compile(lambda x: sigmoid(x * 2) * 3, backend="eager")
    x = torch.zeros(1, requires_grad=True)
    y = compiled(x)
    y.backward()
    assert (y.item(), x.grad.item()) == (1.5, 1.5)


@pytest.mark.needs("torch", "jax", "tensorflow", "paddle")
def test_the_frameworks_own_transforms_are_refused_too():
    torch, jax, tf, paddle = map(framework, EAGER[:4])

    def to_static(function):
        def entry(x):
            return function(x)

        return paddle.jit.to_static(entry, full_graph=True, backend=None)

    transforms = [
        ("torch", torch.vmap),
        ("torch", lambda f: lambda x: torch.autograd.functional.hessian(f, x)),
        ("jax", jax.jit),
        ("jax", jax.vmap),
        ("jax", jax.hessian),
        ("tensorflow", tf.function),
        ("paddle", to_static),
    ]
    is_kept_out = torch.__version__ < "2.11"  # Such a compiler does not see the library.
    for backend, transform in transforms[is_kept_out:]:
        total = xt.bridge(lambda x: xt.sum(xt.sin(x)), other_than(backend))
        with pytest.raises(xt.UnsupportedError, match="bridge"):
            transform(total)(make(backend, [1, 2], "float32"))


@pytest.mark.needs("torch")
def test_numpy_and_the_callers_own_backend():
    x = make("torch", [1, 2], "float32")
    check(xt.bridge(np.square, "numpy")(x), "torch", [1, 4])
    check(xt.bridge(lambda x: x.pow(2), "torch")(read(x)), "numpy", [1, 4])
    check(xt.grad(xt.grad(xt.bridge(lambda x: x**3, "torch")))(x[1]), "torch", 12)
    with pytest.raises(xt.UnsupportedError, match="numpy backend does not support gradients"):
        xt.grad(xt.bridge(np.sum, "numpy"))(x)


def test_a_misspelt_backend_is_refused_at_once():
    with pytest.raises(xt.BackendError, match="did you mean 'torch'"):
        xt.bridge(abs, "troch")


@pytest.mark.needs(*EAGER)
def test_going_back_into_the_callers_framework_never_crashes():
    printed = in_fresh_process(
        f"""
        import numpy as np
        import crosstensor as xt
        from natives import framework, gradients, make, read

        for near in {EAGER}:
            inner = xt.bridge(lambda x: xt.multiply(x, x), near)
            outer = xt.bridge(lambda x: inner(3 * x), "jax" if near == "torch" else "torch")
            loss = lambda x: xt.sum(outer(xt.add(x, x)))
            x = np.float32([1, 2])
            assert gradients(near, loss, x)[0].tolist() == [72, 144], near
            assert read(xt.grad(loss)(make(near, x))).tolist() == [72, 144], near

        x_paddle = make("paddle", x).requires_grad_()
        loss = xt.bridge(xt.square, "torch")(x_paddle).sum()
        for _ in range(2):
            loss.backward(retain_graph=True)
        assert x_paddle.grad.tolist() == [4, 8]

        weight = framework("paddle").to_tensor(2.0, stop_gradient=False)
        outer = xt.bridge(xt.bridge(lambda x: (x * weight).sum(), "paddle"), "torch")
        broken = xt.custom_vjp(xt.sum)
        broken.defvjp(lambda x: (xt.sum(x), None), lambda _, g: 1 / 0)
        for backend, function in (("paddle", outer), ("mxnet", broken)):
            try:
                gradients(backend, function, x)
            except Exception as error:
                print(backend, "raises")
        """
    )
    assert [line for line in printed.splitlines() if line.endswith("raises")] == [
        "paddle raises",
        "mxnet raises",
    ]


def assigned(variable, x):
    variable.assign(x)
    return variable


def loaded(torch, x):
    weight = torch.nn.Parameter(torch.zeros(2))
    with torch.no_grad():
        weight.copy_(x)
    return weight


INTO_A_VARIABLE = [
    ("tensorflow", lambda tf, x: tf.Variable(x) * 3),
    ("tensorflow", lambda tf, x: tf.Variable(x * 2) * x),
    ("tensorflow", lambda tf, x: tf.Variable(x, trainable=False) * 3),
    ("tensorflow", lambda tf, x: assigned(tf.Variable([0.0, 0.0]), x) * 3),
    ("torch", lambda torch, x: torch.nn.Parameter(x) * x),
    ("torch", lambda torch, x: torch.nn.Parameter(x.clone()) * 3),
    ("torch", lambda torch, x: loaded(torch, x) * 3),
]


@pytest.mark.needs("jax", "torch")
@pytest.mark.parametrize(("target", "function"), INTO_A_VARIABLE)
def test_an_argument_that_is_put_into_a_variable_raises(target, function):
    source = other_than(target)
    bridged = xt.bridge(lambda x: function(framework(target), x), target)
    x = make(source, [1, 2], "float32")
    bridged(x)  # Without a gradient, nothing is lost.
    with pytest.raises(xt.ConversionError, match="variable"):
        xt.grad(lambda x: xt.sum(bridged(x)))(x)


@pytest.mark.needs("torch", "tensorflow")
def test_a_variable_that_cuts_no_gradient_is_allowed():
    tf = framework("tensorflow")
    twin, log = tf.Variable([1.0, 2.0]), tf.Variable([0.0, 0.0])

    def function(x, data):
        log.assign(x)
        return x * twin + tf.Variable(tf.zeros_like(x)) + tf.Variable(data)

    x, data = make("torch", [[1, 2], [5, 6]], "float32")
    check(xt.grad(lambda x: xt.bridge(function, "tensorflow")(x, data).sum())(x), "torch", [1, 2])


@pytest.mark.needs("jax", "torch")
@on(*EAGER)
def test_a_bridged_function_reads_only_the_arguments_that_need_no_gradient(backend):
    bridged = xt.bridge(lambda x, y: xt.multiply(x, float(xt.wrap(y))), backend)
    two = make(other_than(backend), 2, "float32")
    for function in (bridged, xt.portable(bridged)):
        check(xt.grad(function)(two, two), other_than(backend), 2)
    with pytest.raises(xt.ConversionError, match="stop_gradient"):
        xt.grad(bridged, 1)(two, two)
