"""Arrays under the library's transforms, and under the frameworks' compilers."""

import numpy as np
import pytest

import crosstensor as xt
from arrays import array, assert_same
from compilers import compiled
from crosstensor.shims import numpy as shim
from natives import DIFFERENTIABLE, check, framework, make, on

X = np.arange(6, dtype="float32").reshape(2, 3) / 4
W = np.array([1, -2, 3], "float32")


def model(w, x, np=shim):
    h = np.tanh(x * w + 1)
    h[:, 0] = 0.5
    row = h[1]
    row *= 2
    padded = np.hstack([h, np.ones((len(h), 1), x.dtype)])
    return (padded.T[::-1] ** 2).mean(axis=0).sum()


def slope(f, w, step=1e-6):
    w = w.astype("float64")
    return np.array([(f(w + d) - f(w - d)) / (2 * step) for d in np.eye(3) * step])


def test_jit_gives_an_array_where_the_function_does(backend):
    scaled = xt.jit(lambda w, x, rate: (rate * model(w, x), xt.unwrap(x)))
    result, native = scaled(array(backend, W), array(backend, X), 0.5)
    assert_same(result, model(W, X, np) / 2, backend)
    check(native, backend, X)


@on(*DIFFERENTIABLE)
def test_a_gradient_passes_through_writes_and_views(backend):
    expected = slope(lambda w: model(w, X, np), W)
    value, gradient = xt.value_and_grad(model)(array(backend, W), array(backend, X))
    assert_same([value, gradient], [model(W, X, np), expected], backend)
    native = xt.grad(xt.portable(model))(make(backend, W), make(backend, X))
    assert_same(xt.wrap(native), expected, backend)


@on(*DIFFERENTIABLE)
def test_the_other_derivatives_take_arrays(backend):
    w = array(backend, W)
    assert_same(xt.grad(lambda rate, w: (rate * w).sum())(2.0, w), W.sum(), backend)
    assert_same(xt.vjp(lambda w: w * w, w)[1](w), [2 * W * W], backend)
    assert_same(xt.jvp(lambda w: w * w, (w,), (w,)), [W * W, 2 * W * W], backend)
    assert_same(xt.jacobian(lambda w: w * w)(w), np.diag(2 * W), backend)
    flipped = xt.custom_vjp(lambda w: w[::-1])
    flipped.defvjp(lambda w: (w[::-1], w), lambda w, g: (g * w,))
    assert_same(xt.grad(lambda w: (flipped(w) * xt.stop_gradient(w)).sum())(w), W * W, backend)


def test_vmap_maps_arrays(backend):
    result = xt.vmap(lambda row, w: row[::-1] @ w, (0, None))(array(backend, X), array(backend, W))
    assert_same(result, X[:, ::-1] @ W, backend)


@pytest.mark.parametrize("transform", [lambda f: f, xt.jit], ids=["eager", "jit"])
def test_loops_carry_arrays_and_make_their_numbers_arrays(backend, transform):
    def loops(w):
        total, sums = xt.scan(lambda total, e: (total + e, total.clip(0)), 0, w)
        picked = xt.fori_loop(0, 3, lambda i, total: total + w[i] * i, 0.0)
        grown = xt.while_loop(lambda x: x.max() < 10, lambda x: x * 2, w)
        return total, sums, picked, grown, xt.cond(w[0] > 0, lambda x: -x, abs, w)

    expected = [2.0, np.array([0.0, 1, 0]), 4.0, W * 4, -W]
    assert_same(transform(loops)(array(backend, W)), expected, backend)


@on("jax", "tensorflow", "torch", "paddle")
def test_a_frameworks_compiler_takes_a_portable_function(backend):
    result = compiled(backend, xt.portable(model))(make(backend, W), make(backend, X))
    check(result, backend, model(W, X, np), rtol=1e-5)


@on("jax", "tensorflow", "torch")
def test_a_frameworks_compiler_takes_a_portable_training_step(backend):
    @xt.portable
    def step(state, x, *, names):
        weights, count = state
        gradients = xt.grad(xt.portable(lambda weights: x.dot(weights["w"]).sum()))(weights)
        return {name: weights[name] - gradients[name] for name in names}, count + 1

    run = compiled(backend, lambda w, x: step(({"w": w}, 0), x, names=["w"])[0]["w"])
    check(run(make(backend, W), make(backend, X)), backend, W - X.sum(0))


@on("jax", "tensorflow")
def test_numpys_own_functions_are_traced(backend):
    f = xt.portable(lambda x: np.linalg.norm(np.concatenate([np.exp(x), x]), axis=0))
    check(compiled(backend, f)(make(backend, X)), backend, f(X), rtol=1e-5)


@on("tensorflow")
def test_a_length_that_is_known_at_run_time_can_be_computed_with(backend):
    f = xt.portable(lambda x: x.reshape(x.shape[0], -1, 1).sum(0) / x.shape[0])
    signature = [framework(backend).TensorSpec([None, 3])]
    check(compiled(backend, f, input_signature=signature)(make(backend, X)), backend, f(X))


def graph_of(backend, function, x):
    module = framework(backend)
    if backend == "jax":
        return str(module.make_jaxpr(function)(x))
    if backend == "tensorflow":
        graph = module.function(function).get_concrete_function(x).graph
        return [op.type for op in graph.get_operations()]
    graphs = []
    module.compiler.reset()
    module.compile(function, fullgraph=True, backend=lambda g, _: graphs.append(g) or g)(x)
    return [node.target for node in graphs[0].graph.nodes if node.op.startswith("call")]


@on("jax", "tensorflow", "torch")
def test_the_wrapper_adds_nothing_to_a_graph(backend):
    def plain(x):
        return xt.sum(xt.subtract(1, xt.multiply(xt.getitem(x, slice(1, None)), x)), axis=0)

    wrapped, x = xt.portable(lambda x: (1 - x[1:] * x).sum(0)), make(backend, X)
    assert graph_of(backend, wrapped, x) == graph_of(backend, plain, x) != []


@on("torch")
def test_a_write_after_a_branch_in_torchs_graph_is_kept(backend):
    @xt.portable
    def f(x):
        row = x[0]
        row += 1
        x[...] = xt.cond(x.sum() > 0, lambda: x * 2, lambda: x * 3)
        row += 1
        return x, row

    x, row = compiled(backend, f)(make(backend, X))
    step = np.array([[1], [0]])
    expected = (X + step) * 2 + step
    check(x, backend, expected)
    check(row, backend, expected[0])


@on("tensorflow")
def test_a_write_raises_where_it_cannot_be_told_whether_numpy_would_share(backend):
    @xt.portable
    def f(x):
        x.T.reshape(-1)[0] = 1
        return x

    with pytest.raises(xt.UnsupportedError, match="view or a copy"):
        compiled(backend, f, input_signature=[framework(backend).TensorSpec([None, 3])])(X)


@on("torch")
def test_a_scalar_of_the_shim_keeps_a_tensors_dtype_under_torchs_compiler(backend):
    f = xt.portable(lambda x: shim.sqrt(4) * x)
    check(compiled(backend, f)(make(backend, X)), backend, 2 * X, "float32")


@on("torch")
def test_jit_runs_the_operators_that_torchs_compiler_cannot_follow(backend):
    f = xt.portable(lambda x: (x * ~(x > 1)) @ x.T)
    check(xt.jit(f)(make(backend, X)), backend, f(X))
