"""Which of a file's tensors are its weights."""

import numpy as np
import pytest

import crosstensor as xt
from natives import DIFFERENTIABLE, check, on, read
from onnx_text import assert_like_onnxruntime, loaded

pytestmark = pytest.mark.needs("onnx")

X = np.array([[1, -2], [0.5, 3]], "float32")


def around_a_layer(stored, nodes):
    """Return a model in which some nodes make `y` from `h`, the result of a linear layer."""
    return f"""g (float[2, 2] x) => (float[2, 2] y)
    <float[2, 2] w = {{1, 2, 3, 5}}, float[2] b = {{0, 1}}, {stored}> {{
        product = MatMul(x, w)  h = Add(product, b)  {nodes}
    }}"""


LAYER_NORM = around_a_layer(
    "float two = {2}, float eps = {1e-5}, float[2] gamma = {1, 1}",
    """mean = ReduceMean<axes = [0]>(h)  centred = Sub(h, mean)  square = Pow(centred, two)
    var = ReduceMean<axes = [0]>(square)  safe = Add(var, eps)  std = Sqrt(safe)
    normal = Div(centred, std)  y = Mul(normal, gamma)""",
)
BATCH_NORM = around_a_layer(
    "float[2] mu = {1, 2}, float[2] var = {3, 4}, float eps = {0.001}, float[2] gamma = {1, 1}",
    """safe = Add(var, eps)  std = Sqrt(safe)  factor = Div(gamma, std)
    centred = Sub(h, mu)  y = Mul(centred, factor)""",
)
ATTENTION = around_a_layer(
    """float scale = {0.7}, float root = {1.2}, float[2, 2] mask = {0, -1e9, 0, 0},
    float[2, 2] relative = {0.1, 0.2, 0.3, 0.4}""",
    """q = Mul(h, scale)  k = Transpose(h)  raw = MatMul(q, k)  scores = Div(raw, root)
    near = Add(scores, relative)  seen = Add(near, mask)  p = Softmax(seen)  y = MatMul(p, h)""",
)
GELU = around_a_layer(
    "float root = {1.4142135}, float one = {1}, float half = {0.5}, float[1] gain = {3}",
    """a = Div(h, root)  e = Erf(a)  c = Add(e, one)  d = Mul(h, c)  g = Mul(d, half)
    skip = Add(g, x)  y = Mul(skip, gain)""",
)
HARD_SWISH = around_a_layer(
    "float three = {3}, float low = {0}, float high = {6}, float sixth = {0.17}",
    """g = Gemm(h, w)  a = Add(g, three)  c = Clip(a, low, high)  d = Mul(g, c)
    y = Mul(d, sixth)""",
)
BOUNDS = around_a_layer(
    "float low = {0}, float high = {6}, float fill = {2}, float[2, 2] keep = {1, 0, 1, 1}",
    "c = Clip(h, low, high)  is = Less(h, low)  f = Where(is, fill, c)  y = Mul(f, keep)",
)
ROTARY = around_a_layer(
    "float[2] cos = {1, 0.6}, float[2] sin = {0, 0.8}",
    "turned = Neg(h)  a = Mul(h, cos)  c = Mul(turned, sin)  y = Add(a, c)",
)
TEMPERATURE = around_a_layer("float warmth = {2}", "s = Div(h, warmth)  y = Softmax(s)")


@pytest.mark.parametrize(
    ("text", "others"),
    [
        (LAYER_NORM, ["gamma"]),
        (BATCH_NORM, ["gamma"]),
        (ATTENTION, ["relative"]),
        (GELU, ["gain"]),
        (HARD_SWISH, []),
        (BOUNDS, []),
        (ROTARY, []),
        (TEMPERATURE, ["warmth"]),
    ],
    ids=[
        "layer norm",
        "batch norm",
        "attention",
        "gelu",
        "hard swish",
        "bounds",
        "rotary",
        "temperature",
    ],
)
def test_the_numbers_of_a_formula_are_no_weights(text, others):
    assert list(loaded(text, 13).weights) == ["w", "b", *others]
    assert_like_onnxruntime(text, "numpy", {"x": X}, 13)


@on(*DIFFERENTIABLE)
def test_a_file_with_an_exponent_among_its_initialisers_trains(backend):
    model = loaded(LAYER_NORM, 13)
    loss = lambda weights: xt.sum(xt.square(xt.subtract(model(weights, X)["y"], X)))
    before = xt.to(model.weights, backend)
    step = lambda w, slope: xt.subtract(w, xt.multiply(slope, 0.01))
    after = xt.tree.map(step, before, xt.grad(loss)(before))
    assert read(loss(after)) < read(loss(before))


@on("numpy", "torch")
def test_weights_in_half_precision_take_the_masks_and_scales_with_them(backend):
    model = loaded(ATTENTION, 13)
    half = model(xt.to(model.weights, backend, "float16"), X)["y"]
    check(half, backend, model(model.weights, X)["y"], "float16", rtol=0.01)


def test_a_setting_among_the_weights_is_named_as_one():
    model = loaded(LAYER_NORM, 13)
    with pytest.raises(ValueError, match="'eps' is a constant"):
        model(model.weights | {"eps": np.float32(1)}, X)


def test_constant_nodes_are_the_weights_of_a_file_without_others(backend):
    model = loaded("""g (float[2, 2] x) => (float[2, 1] y) {
        w = Constant<value = float[2, 1] {1, 2}>()  b = Constant<value = float[1] {1}>()
        half = Constant<value = float {0.5}>()
        product = MatMul(x, w)  h = Add(product, b)  y = Mul(h, half)
    }""")
    assert list(model.weights) == ["w", "b"]
    changed = xt.to(model.weights | {"b": np.array([5], "float32")}, backend)
    check(model(changed, X)["y"], backend, [[1], [5.75]])


def test_constant_nodes_beside_weights_stay_constant():
    text = around_a_layer("int64 n = {1}", "t = Constant<value = float[2] {3, 4}>()  y = Add(h, t)")
    assert list(loaded(text).weights) == ["w", "b"]


def test_the_branches_of_a_model_may_hold_its_weights():
    model = loaded("""g (float[2, 2] x, bool c) => (float[2] y) {
        y = If(c) <then_branch = t () => (float[2] r) <float[2] w = {1, 2}> {r = MatMul(x, w)},
                   else_branch = e () => (float[2] r) <float[2] w = {3, 4}> {r = MatMul(x, w)}>
    }""")
    assert {name: x.tolist() for name, x in model.weights.items()} == {"w": [1, 2], "w.1": [3, 4]}
    doubled = {name: 2 * x for name, x in model.weights.items()}
    check(model(doubled, X, True)["y"], "numpy", X @ [2, 4])
    check(model(doubled, X, False)["y"], "numpy", X @ [6, 8])


@pytest.mark.slow
@pytest.mark.needs("torch")
@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_the_buffers_and_numbers_of_a_torch_export_are_no_weights():
    import torch

    class Scaled(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.gain = torch.nn.Parameter(torch.tensor(0.7))
            self.register_buffer("places", torch.tensor([0.1, 0.2]))

        def forward(self, x):
            return (x * 3.3 + self.places) * self.gain

    exported = torch.onnx.export(Scaled().eval(), (torch.ones(2),), dynamo=True, verbose=False)
    assert list(xt.onnx.load(exported.model_proto).weights) == ["gain"]
