"""jit, with each framework's quickest way to compile."""

import operator
from collections import defaultdict

import numpy as np
import pytest

import crosstensor as xt
from compilers import without_machine_code
from custom_rules import double
from natives import BACKENDS, DIFFERENTIABLE, check, framework, gradients, make, on, run_graph

RUNS_TO_COMPILE = {"torch": 1, "jax": 1, "tensorflow": 1, "paddle": 2, "pytensor": 1}
TRACING = ("jax", "tensorflow", "paddle", "pytensor")


@pytest.fixture(autouse=True)
def quick_compiler(backend):
    with without_machine_code(backend):
        yield


def floats(backend, *values):
    return make(backend, values, "float32")


def cube(x):
    return xt.sum(xt.multiply(xt.multiply(x, x), x))


def counted(function):
    def wrapper(*args, **kwargs):
        wrapper.calls += 1
        return function(*args, **kwargs)

    wrapper.calls = 0
    return wrapper


def test_nests_go_in_and_come_out(backend):
    @xt.jit
    def step(params, x, *, name):
        """A step."""
        y = params["activation"](xt.multiply(params["w"], x))
        return {"y": y, "rest": (xt.argmax(y), name, None, x)}

    params = {"w": floats(backend, -3, 2), "activation": xt.abs}
    for name in ("first", "second"):
        found = step(params, np.array([1, 2], "float32"), name=name)
        check(found["y"], backend, [3, 4], "float32")
        check(found["rest"][0], backend, 1)
        check(found["rest"][3], backend, [1, 2])
        assert found["rest"][1:3] == (name, None)
    assert (step.__name__, step.__doc__) == ("step", "A step.")


@on(*TRACING)
def test_it_is_traced_once_for_each_shape_and_static_value(backend):
    function = counted(lambda x, rate, sign: xt.multiply(xt.multiply(x, rate), sign))
    compiled = xt.jit(function, static_argnums=2)
    for rate in (0.5, 1.5, np.float64(2.5)):
        check(
            compiled(floats(backend, rate, 2), rate, 1.0), backend, [rate**2, 2 * rate], "float32"
        )
    assert function.calls == RUNS_TO_COMPILE[backend]
    check(compiled(floats(backend, 1, 2), 3.0, -1.0), backend, [-3, -6])
    check(compiled(floats(backend, 1), 3.0, -1.0), backend, [-3])
    assert function.calls == 3 * RUNS_TO_COMPILE[backend]


@pytest.fixture
def graphs(backend):
    """Collect the inputs of each graph that torch compiles, and run the graph as it is."""
    torch = pytest.importorskip("torch", "2.11", "older releases are not compiled")
    found = []

    def compiler(graph, inputs):
        found.append(inputs)
        return graph

    cube(floats(backend, 1))
    with torch.compiler.set_stance(force_backend=compiler):
        yield found


@on("torch")
def test_torch_compiles_each_function_once_however_many_there_are(backend, graphs):
    for power in range(10):
        compiled = xt.jit(lambda x, power=power: x**power)
        for value in (2, 3):
            check(compiled(floats(backend, value)), backend, [value**power])
    assert len(graphs) == 10
    gradient = xt.jit(xt.grad(lambda nest: cube(nest["x"])))
    for value in (2, 3):
        check(gradient({"x": floats(backend, value)})["x"], backend, [3 * value**2])
    assert len(graphs) == 11


@on("torch")
def test_torch_takes_no_length_for_dynamic_because_another_function_had_another(backend, graphs):
    torch = framework(backend)
    for length in (2, 3, 4):
        xt.jit(lambda x: x * 2)(torch.ones(length))
    assert [type(x) for inputs in graphs for x in inputs] == [torch.Tensor] * 3


def test_a_mask_that_is_a_list_compiles(backend):
    write = xt.jit(lambda x, v: xt.set_at(x, [True, False, True], v))
    check(write(floats(backend, 0, 0, 0), floats(backend, 1, 2)), backend, [1, 0, 2])


def test_a_number_works_as_it_does_eagerly(backend):
    @xt.jit
    def function(x, count, rate):
        head = xt.getitem(x, slice(count))
        return xt.multiply(head, rate) if rate > 0 and count == 2 else head

    x = floats(backend, 1, 2, 3)
    check(function(x, 2, 2.0), backend, [2, 4], "float32")
    check(function(x, 2, -2.0), backend, [1, 2])
    check(function(x, 1, 2.0), backend, [1])
    equals = xt.jit(lambda x, rate: x if rate == 0.0 else xt.negative(x))
    check(equals(x, 0.0), backend, [1, 2, 3])
    check(equals(x, 1.0), backend, [-1, -2, -3])
    check(xt.jit(xt.multiply)(make(backend, [3], "int8"), 2), backend, [6], "int8")


@on(*TRACING)
def test_arguments_that_are_equal_but_not_the_same_are_told_apart(backend):
    x = floats(backend, 1)
    describe = xt.jit(lambda x, value: (xt.abs(x), repr(value)), static_argnames="value")
    values = [1, True, 1.0, 0.0, -0.0, [1], (1,), {"a": 1}, defaultdict(int), defaultdict(list)]
    assert [describe(x, value)[1] for value in values] == [repr(value) for value in values]


@on("jax")
def test_the_static_fields_of_a_jax_container_are_told_apart(backend):
    jax = framework(backend)
    apply = xt.jit(lambda function, x: function(x))
    x = floats(backend, 3)
    check(apply(jax.tree_util.Partial(xt.add, x), x), backend, [6])
    check(apply(jax.tree_util.Partial(xt.multiply, x), x), backend, [9])


@on(*DIFFERENTIABLE)
def test_it_composes_with_gradients(backend):
    x = floats(backend, 1, 2)
    for function in (xt.jit(xt.grad(cube)), xt.grad(xt.jit(cube)), xt.jit(xt.grad(xt.jit(cube)))):
        check(function(x), backend, [3, 12])
    assert gradients(backend, xt.jit(cube), np.float32([1, 2]))[0].tolist() == [3, 12]
    check(xt.jit(xt.grad(lambda x: xt.sum(double(x))))(x), backend, [2, 4])
    check(xt.jit(xt.vmap(xt.grad(cube)))(x), backend, [3, 12])
    ruled = xt.jit(lambda x: xt.sum(double(x)))
    check(ruled(x), backend, 6)
    assert gradients(backend, ruled, np.float32([1, 2]))[0].tolist() == [2, 4]


@on("torch", "jax", "tensorflow", "paddle", "pytensor")
def test_second_derivatives_go_through_it(backend):
    x = make(backend, 2, "float32")
    check(xt.grad(xt.grad(xt.jit(cube)))(x), backend, 12)
    sine = xt.jit(xt.grad(xt.grad(lambda x: xt.sin(xt.reciprocal(x)))))
    check(sine(x), backend, np.cos(0.5) / 4 - np.sin(0.5) / 16, rtol=1e-5)


@on("jax", "tensorflow", "paddle", "pytensor")
@pytest.mark.parametrize("multiply", [xt.multiply, operator.mul])
def test_a_gradient_reaches_a_tensor_that_is_closed_over(backend, multiply):
    def loss(weight):
        return xt.jit(lambda x: xt.sum(multiply(x, weight)))(floats(backend, 1, 2))

    assert gradients(backend, loss, np.float32(5))[0] == 3


@on("pytensor")
def test_a_compiled_rule_keeps_its_second_derivative(backend):
    square = xt.custom_vjp(xt.square)
    square.defvjp(lambda x: (xt.square(x), x), xt.jit(lambda x, g: (2 * x * g,)))
    check(xt.grad(xt.grad(square))(make(backend, 3, "float32")), backend, 2)


@on(*DIFFERENTIABLE)
def test_a_sparse_tensor_may_be_an_argument_or_closed_over(backend):
    x, product = floats(backend, 1, 10), xt.jit(xt.sparse.matmul)
    for value in (2, 3):
        matrix = xt.sparse.coo([[0, 1], [1, 0]], floats(backend, value, 7), (2, 2))
        check(product(matrix, x), backend, [10 * value, 7])
    check(xt.jit(lambda x: xt.sparse.matmul(matrix, x))(x), backend, [30, 7])


@on("pytensor")
def test_pytensor_turns_constants_into_constants_and_keeps_other_graphs(backend):
    pytensor, compiled = framework(backend), xt.jit(cube)
    result = compiled(xt.add(floats(backend, 0, 1), 1))
    assert result.data == 9
    free, shared = pytensor.tensor.vector(dtype="float32"), pytensor.shared(np.float32(1))
    assert run_graph([free], compiled(free))(np.float32([1, 2])) == 9
    scaled = xt.jit(lambda x: x * shared)(result)
    shared.set_value(np.float32(2))
    check(scaled, backend, 18)


def test_an_error_half_way_is_the_functions_own_and_is_not_remembered(backend):
    is_broken = [True]

    @counted
    def function(x, rate):
        if is_broken[0]:
            raise KeyError("half way")
        return xt.multiply(x, rate)

    compiled = xt.jit(function)
    with pytest.raises(KeyError, match="half way"):
        compiled(floats(backend, 1), 2.0)
    is_broken[0], function.calls = False, 0
    for rate in (2.0, 3.0):
        check(compiled(floats(backend, 1), rate), backend, [rate])
    is_old_torch = backend == "torch" and framework(backend).__version__ < "2.11"
    assert function.calls == (2 if is_old_torch else RUNS_TO_COMPILE.get(backend, 2))


@on("jax")
def test_a_switch_to_64_bits_is_seen_after_many_calls(backend):
    from crosstensor_adapters.jax.inventory import with_x64

    ones = xt.jit(lambda x: xt.ones(1))
    x = floats(backend, 1)
    for _ in range(3):
        check(ones(x), backend, [1], "float32")
    with with_x64():
        check(ones(x), backend, [1], "float64")


@on("torch", "jax", "tensorflow")
def test_a_call_that_differs_from_many_equal_ones_gets_its_own_result(backend):
    @xt.jit
    def function(nest, rate, *, name="a"):
        first, second = nest.values()
        total = xt.multiply(xt.subtract(first, second), rate if rate > 0 else 1)
        return {name: [total, xt.zeros(1)], "rate": rate}

    x, y = floats(backend, 5), floats(backend, 2)
    others = [
        lambda f: f({"q": x, "p": y}, 3.0),
        lambda f: f({"p": x, "q": x}, 3.0),
        lambda f: f({"p": x, "q": y}, -3.0),
        lambda f: f({"p": x, "q": y}, 3.0, name="b"),
        lambda f: f({"p": floats(backend, 1, 2), "q": y}, 3.0),
        lambda f: f({"p": make(backend, [1], "int32"), "q": make(backend, [3], "int32")}, 3.0),
    ]
    usual = lambda f: f({"p": x, "q": y}, 2.0)
    for call in [each for other in others for each in (usual, usual, other, other, other)]:
        xt.testing.assert_close(call(function), call(function.__wrapped__))
    usual(function)
    with xt.use("numpy"):
        check(usual(function)["a"][1], "numpy", [0])


def test_mistakes_get_the_same_error_everywhere(backend):
    def scale(x, factor):
        return x

    x = floats(backend, 1)
    mistakes = [
        (lambda: xt.jit(scale)(x, {1}), TypeError, r"args\[1\], as it is a set, which is not hash"),
        (lambda: xt.jit(scale, static_argnums=1)(x, factor=x), TypeError, "tensor in a static"),
        (lambda: xt.jit(scale, static_argnums=2), TypeError, "names argument 2"),
        (lambda: xt.jit(scale, static_argnames="factr"), ValueError, "did you mean 'factor'"),
        (lambda: xt.jit(scale, static_argnames=1), TypeError, "give a name"),
        (lambda: xt.jit(x), TypeError, "takes a function"),
    ]
    for mistake, error, message in mistakes:
        with pytest.raises(error, match=message):
            mistake()


@pytest.mark.needs(*BACKENDS)
@on("numpy")
def test_one_compiled_function_serves_every_backend(backend):
    negative = xt.jit(xt.negative)
    for name in ("numpy", "jax", "tensorflow", "mxnet", "paddle"):
        check(negative(floats(name, 1)), name, [-1])
