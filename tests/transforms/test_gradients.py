"""grad, value_and_grad, vjp and stop_gradient."""

import gc
import weakref
from collections import OrderedDict, namedtuple
from dataclasses import dataclass

import numpy as np
import pytest

import crosstensor as xt
from natives import DIFFERENTIABLE, check, framework, gradients, make, on, read

differentiable = on(*DIFFERENTIABLE)
Pair = namedtuple("Pair", "first second")


@dataclass
class Layer:
    weight: object
    name: str


def floats(backend, *values):
    return make(backend, values, "float32")


def cube(x):
    return xt.sum(xt.multiply(xt.multiply(x, x), x))


def dot(x, y):
    return xt.sum(xt.multiply(x, y))


@differentiable
def test_value_and_gradient(backend):
    value, gradient = xt.value_and_grad(cube)(floats(backend, 1, 2))
    check(value, backend, 9, "float32")
    check(gradient, backend, [3, 12], "float32")


@differentiable
def test_a_gradient_has_the_structure_of_its_argument(backend):
    x = floats(backend, 1, 2)
    steps = make(backend, [4], "int32")
    nest = OrderedDict(z=Pair(x, 3.0), a=[Layer(x, "out"), steps, None, 7, abs])

    def loss(nest):
        assert nest["a"][0].name == "out"
        assert nest["a"][1:] == [steps, None, 7, abs]
        return xt.multiply(dot(nest["z"].first, nest["a"][0].weight), nest["z"].second)

    found = xt.grad(loss)(nest)
    assert (type(found), list(found)) == (OrderedDict, ["z", "a"])
    check(found["z"].first, backend, [3, 6])
    check(found["z"].second, backend, 5, "float32")
    check(found["a"][0].weight, backend, [3, 6])
    assert [found["a"][0].name, *found["a"][1:]] == [None] * 5


@differentiable
def test_each_place_of_a_tied_tensor_has_its_own_gradient(backend):
    x = floats(backend, 1, 2)

    def loss(a, b):
        return xt.add(xt.add(cube(a), xt.sum(b)), dot(x, x))

    check(xt.grad(loss)(x, x), backend, [3, 12])
    last, first = xt.grad(loss, (-1, 0))(x, x)
    check(first, backend, [3, 12])
    check(last, backend, [1, 1])


@differentiable
def test_what_is_unused_gets_zeros(backend):
    x, unused, empty = floats(backend, 1, 2), make(backend, [[5]], "float16"), floats(backend)
    _, found, nothing = xt.grad(lambda nest: cube(nest[0]))([x, unused, empty])
    check(found, backend, [[0]], "float16")
    check(nothing, backend, [], "float32")
    check(xt.grad(lambda _: cube(x))(x), backend, [0, 0], "float32")
    check(xt.grad(lambda x: xt.sum(xt.astype(xt.greater(x, 1), "float32")))(x), backend, [0, 0])


@differentiable
def test_the_gradient_of_a_gather_is_dense(backend):
    indices = make(backend, [2, 2], "int32")
    found = xt.grad(lambda x, at: xt.sum(xt.take(x, at)))(floats(backend, 1, 2, 3), at=indices)
    assert not xt.is_sparse(found)
    check(found, backend, [0, 0, 2])


@differentiable
def test_auxiliary_data_is_handed_through(backend):
    def loss(x):
        return cube(x), {"twice": xt.add(x, x), "best": xt.argmax(x), "note": "fine"}

    (value, aux), gradient = xt.value_and_grad(loss, has_aux=True)(floats(backend, 1, 2))
    check(value, backend, 9)
    check(gradient, backend, [3, 12])
    check(aux["twice"], backend, [2, 4])
    check(aux["best"], backend, 1)
    assert aux["note"] == "fine"
    assert xt.grad(loss, has_aux=True)(floats(backend, 1, 2))[1]["note"] == "fine"


@differentiable
def test_arrays_and_numbers_are_adopted(backend):
    x = floats(backend, 1, 2)
    with xt.use("numpy"):
        check(xt.grad(dot)(np.array([5.0, 6.0]), x), backend, [1, 2], "float32")
        check(xt.grad(dot)(np.float64(5), x), backend, 3, "float32")
    check(xt.grad(cube)(2.0), backend, 12)


@differentiable
def test_a_pullback_can_be_called_again(backend):
    def outputs(x, y):
        product = xt.multiply(x, y)
        return {"product": product, "again": product, "x": x, "sum": xt.sum(product), "n": 3}

    found, pullback, aux = xt.vjp(
        lambda x, y: (outputs(x, y), "aux"), floats(backend, 1, 2), 3.0, has_aux=True
    )
    assert (found["n"], aux) == (3, "aux")
    check(found["again"], backend, [3, 6])
    for scale in (1, 2, 1):
        row = floats(backend, scale, 0)
        cotangent = {"n": None, "sum": 10.0, "x": row, "again": np.ones(2), "product": row}
        for_x, for_y = pullback(cotangent)
        check(for_x, backend, [33 + 4 * scale, 33], "float32")
        check(for_y, backend, 33 + scale, "float32")
    check(pullback(None)[0], backend, [0, 0])


@differentiable
def test_no_gradient_passes_stop_gradient(backend):
    def loss(x):
        held = xt.stop_gradient({"x": x, "name": "held"})
        return dot(x, held["x"])

    check(xt.grad(loss)(floats(backend, 1, 2)), backend, [1, 2])
    assert gradients(backend, loss, np.float32([1, 2]))[0].tolist() == [1, 2]


@differentiable
def test_a_sparse_tensor_is_differentiated_through_its_values(backend):
    x = floats(backend, 1, 10)

    def matrix(values):
        return xt.sparse.coo([[0, 1], [1, 0]], values, (2, 2))

    def loss(adjacency, x):
        return xt.sum(xt.sparse.matmul(adjacency, x))

    values = floats(backend, 2, 7)
    check(xt.grad(loss, 1)(matrix(values), x), backend, [7, 2])
    check(xt.grad(lambda v: loss(matrix(v), x))(values), backend, [10, 1])
    check(xt.grad(lambda v: loss(xt.stop_gradient(matrix(v)), v))(values), backend, [7, 2])
    with pytest.raises(xt.UnsupportedError, match="pass its values"):
        xt.grad(loss)(matrix(values), x)


@on("torch", "jax", "tensorflow", "paddle")
def test_complex_gradients_are_those_of_jax(backend):
    z = make(backend, [3 + 4j], "complex64")
    check(xt.grad(lambda z: xt.sum(xt.real(xt.multiply(z, z))))(z), backend, [6 + 8j])
    _, pullback = xt.vjp(lambda z: xt.multiply(z, z), z)
    check(pullback(make(backend, [1j], "complex64"))[0], backend, [-8 + 6j])
    _, pullback = xt.vjp(lambda x: xt.multiply(x, z), floats(backend, 2))
    check(pullback(make(backend, [1j], "complex64"))[0], backend, [-4], "float32")


@on("pytensor")
def test_pytensor_refuses_a_gradient_through_complex_numbers(backend):
    with pytest.raises(xt.UnsupportedError, match="complex"):
        xt.grad(lambda x: xt.sum(xt.real(xt.multiply(x, 1 + 2j))))(floats(backend, 2))


@on("torch", "jax", "tensorflow", "paddle", "pytensor")
def test_gradients_of_gradients(backend):
    x = make(backend, 2, "float32")
    check(xt.grad(xt.grad(cube))(x), backend, 12)
    check(xt.grad(xt.grad(xt.grad(cube)))(x), backend, 6)
    # The inner gradient is 1 whatever x is, and here x reaches it by closure alone.
    check(xt.grad(lambda x: dot(x, xt.grad(lambda y: xt.add(x, y))(x)))(x), backend, 1)
    check(xt.grad(lambda x: xt.grad(lambda y: cube(dot(x, y)))(1.0))(x), backend, 36)
    _, pullback = xt.vjp(cube, x)
    check(xt.grad(lambda cotangent: pullback(cotangent)[0])(x), backend, 12)


@on("torch", "jax", "tensorflow", "paddle", "pytensor")
def test_the_frameworks_own_gradient_goes_through_grad(backend):
    def penalised(x):
        value, gradient = xt.value_and_grad(cube)(x)
        return xt.add(value, xt.sum(gradient))

    assert gradients(backend, penalised, np.float32([1, 2]))[0].tolist() == [9, 24]


@on("mxnet")
def test_mxnet_gives_the_second_derivatives_that_it_has(backend):
    x = floats(backend, 1, 2)
    (found,) = gradients(backend, lambda x: xt.value_and_grad(cube)(x)[0], read(x))
    assert found.tolist() == [3, 12]
    sine = framework(backend).nd.sin
    _, pullback = xt.vjp(lambda x: xt.vjp(sine, x)[1](np.ones(2))[0], x)
    check(pullback(np.ones(2))[0], backend, -np.sin([1, 2]), rtol=1e-6)
    with pytest.raises(xt.UnsupportedError, match="second derivatives"):
        xt.grad(lambda x: xt.sum(xt.grad(cube)(x)))(x)


@on("paddle")
def test_an_op_without_a_second_derivative_still_has_its_first(backend, capfd):
    paddle = framework(backend)
    x = paddle.to_tensor([2.0, 3.0], stop_gradient=False)
    first = xt.grad(lambda x: paddle.cumprod(x, 0).sum())
    check(first(x), backend, [4, 2])
    capfd.readouterr()
    with pytest.raises(xt.UnsupportedError, match="cumprod_grad"):
        xt.grad(lambda x: first(x).sum())(x)
    assert capfd.readouterr() == ("", "")


@on("torch", "paddle")
@pytest.mark.parametrize("is_enabled", [True, False])
def test_no_trace_is_left(backend, is_enabled):
    module = framework(backend)
    x, weight = floats(backend, 1, 2), floats(backend, 3, 4).requires_grad_()
    with module.set_grad_enabled(is_enabled):
        (value, aux), gradient = xt.value_and_grad(lambda x: (cube(x), x * 2), has_aux=True)(x)
        with_closure = xt.grad(lambda x: dot(x, weight))(x)
        second = xt.grad(lambda x: xt.grad(lambda y: cube(x * y))(1.0))(x)
        of_weight = xt.grad(cube)(weight)
        assert module.is_grad_enabled() == is_enabled
    check(gradient, backend, [3, 12])
    check(with_closure, backend, [3, 4])
    check(of_weight, backend, [27, 48])
    assert not any(y.requires_grad for y in (x, value, aux, gradient, second))
    assert with_closure.requires_grad == of_weight.requires_grad == is_enabled
    assert x.grad is weight.grad is None


@on("torch")
def test_grad_works_in_each_of_torchs_modes(backend):
    torch = framework(backend)
    x, gradient = floats(backend, 1, 2), xt.grad(cube)
    with torch.inference_mode():
        check(gradient(x + 0), backend, [3, 12])
    check(torch.func.jacfwd(gradient)(x), backend, [[6, 0], [0, 12]])
    check(torch.vmap(lambda s: xt.grad(lambda x: s * cube(x))(x))(x), backend, [[3, 12], [6, 24]])
    forward = torch.autograd.forward_ad
    with forward.dual_level():
        tangent = forward.unpack_dual(gradient(forward.make_dual(x, torch.ones(2)))).tangent
    check(tangent, backend, [6, 12])
    torch.compiler.reset()  # Else a graph break in another test leaves the code marked.
    is_whole = torch.__version__ >= "2.11"  # Older compilers follow less Python.
    check(torch.compile(gradient, fullgraph=is_whole, backend="eager")(x), backend, [3, 12])
    sparse = xt.sparse.coo([[0, 1], [1, 0]], x, (2, 2))  # This breaks the graph.
    broken = xt.grad(lambda x: xt.sum(xt.sparse.matmul(sparse, x)))
    check(torch.compile(broken, backend="eager")(x), backend, [2, 1])


@on("tensorflow")
def test_a_variable_is_differentiated_eagerly_and_in_a_graph(backend):
    tf = framework(backend)
    weight = tf.Variable([1.0, 2.0])
    check(xt.grad(lambda x: dot(x, weight))(weight), backend, [1, 2])
    check(tf.function(xt.grad(cube))(weight), backend, [3, 12])


@on("mxnet")
@pytest.mark.parametrize("is_training", [False, True])
def test_mxnet_keeps_its_mode_its_gradient_buffers_and_its_class(backend, is_training):
    mx = framework(backend)
    x = floats(backend, 1, 2).as_np_ndarray()
    x.attach_grad()

    def loss(x):
        assert mx.autograd.is_training() == is_training
        return cube(x)

    with mx.autograd.pause(is_training):
        gradient = xt.grad(loss)(x)
    assert isinstance(gradient, mx.np.ndarray)
    check(gradient, backend, [3, 12])
    check(x.grad, backend, [0, 0])


@differentiable
def test_an_error_half_way_changes_nothing(backend):
    def broken(x):
        cube(x)
        raise KeyError("half way")

    x = floats(backend, 1, 2)
    with pytest.raises(KeyError, match="half way"):
        xt.grad(broken)(x)
    assert backend != "mxnet" or not framework(backend).autograd.is_recording()
    check(xt.grad(cube)(x), backend, [3, 12])


@differentiable
def test_mistakes_get_the_same_error_everywhere(backend):
    x = floats(backend, 1, 2)
    _, pullback = xt.vjp(lambda x: {"a": x, "b": x}, x)
    mistakes = [
        (lambda: xt.grad(xt.square)(x), TypeError, r"shape \(2,\); reduce it"),
        (lambda: xt.grad(xt.argmax)(x), TypeError, "real floating scalar"),
        (lambda: xt.grad(lambda x: 1.0)(x), TypeError, "a float; compute it with tensors"),
        (lambda: xt.grad(lambda x: (cube(x), 1))(x), TypeError, "has_aux=True"),
        (lambda: xt.grad(cube, has_aux=True)(x), TypeError, "return a pair"),
        (lambda: xt.grad(cube)(make(backend, [1], "int32")), TypeError, "tensor of int32"),
        (lambda: xt.grad(dot, (0, 1))(x, 2), TypeError, "argument 1 holds an int"),
        (lambda: xt.grad(dot, 1)(x, y=x), TypeError, "pass it by position"),
        (lambda: xt.grad(dot, (0, -2))(x, x), ValueError, "twice"),
        (lambda: xt.grad(lambda x: np.ones(()))(x), xt.BackendError, "returned a numpy tensor"),
        (lambda: xt.vjp(xt.argmax, x), TypeError, "floating tensor among the results"),
        (lambda: pullback({"a": x}), ValueError, r"give the keys \['a', 'b'\]"),
        (lambda: pullback(x), ValueError, "where a container belongs"),
        (lambda: pullback({"a": x, "b": 1.0}), xt.ShapeError, r"cotangent\['b'\] is a float"),
        (lambda: pullback({"a": x, "b": "x"}), TypeError, "give a tensor, or None"),
    ]
    for mistake, error, message in mistakes:
        with pytest.raises(error, match=message):
            mistake()


def test_numpy_has_no_gradients():
    with pytest.raises(xt.UnsupportedError, match="numpy backend does not support gradients"):
        xt.grad(cube)(np.ones(2))
    assert xt.stop_gradient([np.ones(1), "name"]) == [1, "name"]


def test_bad_options_and_nests_are_refused():
    with pytest.raises(TypeError, match="without calling it"):
        xt.grad(np.ones(2))
    with pytest.raises(TypeError, match="argnums cannot be True"):
        xt.grad(cube, True)
    endless = []
    endless.append(endless)
    with pytest.raises(xt.ConversionError, match="contains itself"):
        xt.grad(cube)(endless)


@pytest.mark.needs("torch", "jax")
def test_two_frameworks_in_one_call_are_refused():
    with pytest.raises(xt.BackendError, match=r"xt\.to"):
        xt.grad(dot)(floats("torch", 1), floats("jax", 1))


@pytest.mark.needs("torch")
@on("tensorflow", "mxnet", "paddle", "pytensor")
def test_a_float64_gradient_has_float64_precision(backend):
    names = "erf exp expm1 log log1p log2 log10 sqrt sin cos tan sinh cosh tanh asin acos atan"
    functions = [getattr(xt, name) for name in [*names.split(), "asinh", "atanh", "reciprocal"]]
    functions += [lambda x: xt.acosh(xt.add(x, 1)), lambda x: xt.pow(0.1, x)]
    for name in ("pow", "atan2", "hypot", "logaddexp"):
        functions.append(lambda x, name=name: getattr(xt, name)(x, 0.3))

    def loss(rows):
        return xt.sum(xt.stack([f(x) for f, x in zip(functions, xt.unstack(rows), strict=True)]))

    rows = np.tile([0.1, 0.45, 0.9], (len(functions), 1))
    found, expected = (read(xt.grad(loss)(xt.to(rows, name))) for name in (backend, "torch"))
    np.testing.assert_allclose(found, expected, rtol=1e-13)


@on("torch", "paddle")
def test_the_recorded_graph_is_let_go(backend):
    weight = floats(backend, 3, 4)
    weight.requires_grad = True
    hooks = weakref.WeakSet()

    def loss(x):
        def hook(gradient):
            return gradient

        hooks.add(hook)
        square = xt.square(x)
        square.register_hook(hook)  # It lives for as long as its node of the graph does.
        xt.constant_value(xt.square(weight))  # To allow this read, the graph is walked.
        return xt.sum(square)

    for _ in range(3):
        check(xt.grad(loss)(floats(backend, 1, 2)), backend, [2, 4])
    gc.collect()
    assert not hooks
