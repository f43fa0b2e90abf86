"""Branches and loops give the same values and gradients, eagerly and compiled."""

from contextlib import nullcontext
from functools import partial

import numpy as np
import pytest

import crosstensor as xt
from natives import BACKENDS, DIFFERENTIABLE, framework, make, on, owner, read
from sampling import THOROUGH

close = partial(np.testing.assert_allclose, rtol=2e-5, atol=1e-6)
ways = pytest.mark.parametrize(
    "way", [lambda f: f, pytest.param(xt.jit, marks=pytest.mark.slow)], ids=["eager", "jit"]
)


@pytest.fixture(autouse=True)
def quick_compiler(request):
    """Leave out the many seconds in which machine code is made, unless all is to be tried."""
    name, setting = "" if THOROUGH else request.node.name, nullcontext()
    if "torch" in name and hasattr(framework("torch").compiler, "set_stance"):
        setting = framework("torch").compiler.set_stance(force_backend="aot_eager")
    elif "pytensor" in name and "own_trace" not in name:
        setting = framework("pytensor").config.change_flags(mode="FAST_COMPILE")
    with setting:
        yield
    if "torch" in request.node.name:
        framework("torch").compiler.reset()  # What it could not compile stays marked.


def floats(backend, values):
    return make(backend, np.array(values, "float32"))


def double(x):
    return xt.multiply(x, 2)


def doubling(x):
    return xt.while_loop(lambda x: xt.less(x, 10), double, x)


def root_or_double(x):
    return xt.cond(xt.greater(x, 0), xt.sqrt, double, x)


@on(*DIFFERENTIABLE)
@ways
def test_a_gradient_reaches_what_a_scan_closes_over(backend, way):
    def total(w, xs):
        # MXNet's own operators take no tensor of rank 0.
        step = lambda c, x: xt.add(xt.multiply(w, c), x) if backend == "mxnet" else w * c + x
        return xt.sum(xt.scan(lambda c, x: (step(c, x),) * 2, 0, xs)[1])

    assert read(way(xt.grad(total))(floats(backend, 0.5), floats(backend, [1, 2, 3]))) == 4


@on(*BACKENDS, "dask")
@ways
def test_a_while_loop_tests_first_and_leaves_its_input_alone(backend, way):
    loop = way(doubling)
    for start, end in ((20, 20), (1, 16)):
        x = xt.to(np.array(start, "float32"), backend)
        assert xt.to(loop(x), "numpy") == end
        assert xt.to(x, "numpy") == start


@on(*DIFFERENTIABLE)
@ways
def test_the_gradient_of_a_while_loop_is_right(backend, way):
    slope = way(xt.grad(doubling))
    assert [read(slope(floats(backend, x))) for x in (20, 1)] == [1, 16]


@on("jax")
def test_jax_refuses_a_gradient_from_outside_a_compiled_while_loop(backend):
    with pytest.raises(xt.UnsupportedError, match=r"xt\.scan"):
        xt.grad(xt.jit(doubling))(floats(backend, 1))


@on(*DIFFERENTIABLE)
@ways
def test_the_branch_that_is_not_taken_adds_nothing_to_a_gradient(backend, way):
    closing = lambda x: xt.cond(xt.greater(x, 0), lambda: xt.sqrt(x), lambda: double(x))
    both = way(lambda x: (xt.grad(root_or_double)(x), xt.grad(closing)(x)))
    assert [read(g) for x in (-1, 4) for g in both(floats(backend, x))] == [2, 2, 0.25, 0.25]


@ways
def test_results_may_be_shared_transposed_or_absent(backend, way):
    def program(x):
        same, copies = xt.scan(lambda c, _: (c, c), x, length=2)
        turned, nothing = xt.scan(lambda c, _: (xt.matrix_transpose(c), None), x, length=3)
        assert nothing is None
        assert xt.shape(copies) == (2, 2, 2)
        twins = xt.while_loop(
            lambda c: xt.less(xt.sum(c[0]), 50),
            lambda c: (xt.matrix_transpose(c[0] + c[1]),) * 2,
            (x, x),
        )
        return same, copies, turned, twins[1], xt.cond(xt.any(x), lambda x: x, xt.exp, x)

    x = np.array([[1, 2], [3, 4]], "float32")
    for actual, expected in zip(
        way(program)(make(backend, x)), [x, [x, x], x.T, 8 * x.T, x], strict=True
    ):
        close(read(actual), expected)


@ways
def test_no_steps_and_python_numbers_as_the_carry(backend, way):
    def program(xs):
        step = lambda c, x: (
            {"n": xt.add(c["n"], 1), "total": xt.add(c["total"], x)},
            xt.stack([x, x]),
        )
        return xt.scan(step, {"total": 0, "n": 0}, xs), xt.scan(
            step, {"total": 0.0, "n": 0}, xt.getitem(xs, slice(0))
        )

    (full, _), (unchanged, none) = way(program)(floats(backend, [0.5, 2]))
    assert [read(x).item() for x in (*full.values(), *unchanged.values())] == [2.5, 2, 0, 0]
    assert [xt.dtype(x).kind for x in full.values()] == ["float", "int"]
    assert (read(none).shape, read(none).dtype) == ((0, 2), "float32")


def test_a_loop_moves_to_the_backend_of_what_it_closes_over(backend):
    w = floats(backend, 2)
    result = xt.fori_loop(0, 3, lambda i, c: xt.multiply(c, w), np.ones(2, "float32"))
    assert (owner(result), read(result).tolist()) == (backend, [8, 8])


@ways
@pytest.mark.parametrize(
    ("body", "message"),
    [
        (lambda c: xt.concat([c, c]), r"shape \(2,\) to .* shape \(4,\)"),
        (lambda c: xt.astype(c, "int32"), "float32 .* to a tensor of int32"),
        (lambda c: (c, c), "to a tuple"),
        (lambda c: None, "to None"),
    ],
)
def test_a_carry_that_changes_is_refused(backend, way, body, message):
    loops = [
        lambda x: xt.scan(lambda c, _: (body(c), None), x, length=1),
        lambda x: xt.while_loop(lambda c: xt.less(xt.sum(c), 9), body, x),
    ]
    for loop in loops:
        with pytest.raises(TypeError, match=f"the carry changes .*{message}"):
            way(loop)(floats(backend, [1, 2]))


def test_a_scan_checks_its_lengths():
    step = lambda c, x: (c, x)
    for xs, length in [
        ((np.ones(2), np.ones(3)), None),
        (np.ones(2), 3),
        (None, None),
        (1.0, None),
    ]:
        with pytest.raises(xt.ShapeError, match="scan"):
            xt.scan(step, 0, xs, length)


def test_each_example_of_a_batch_takes_its_own_way(backend):
    x = floats(backend, [-1, 4, 20])
    close(read(xt.vmap(root_or_double)(x)), [-2, 2, 20**0.5])
    close(read(xt.vmap(doubling)(xt.abs(x))), [16, 16, 20])


@on("jax", "tensorflow", "torch", "paddle", "pytensor")
def test_a_frameworks_own_trace_keeps_both_ways(backend):
    def program(x):
        return doubling(root_or_double(x) + 3)

    module = framework(backend)
    if backend == "pytensor":
        symbol = module.tensor.fscalar()
        compiled = module.function([symbol], program(symbol))
    elif backend == "paddle":
        compiled = module.jit.to_static(program, full_graph=True, backend=None)
    elif backend == "torch":
        compiled = module.compile(
            program, fullgraph=module.__version__ >= "2.11", backend="aot_eager"
        )
    else:
        compiled = (module.jit if backend == "jax" else module.function)(program)
    given = np.float32 if backend == "pytensor" else partial(floats, backend)
    assert [float(compiled(given(x))) for x in (-1, 4, 400)] == [16, 10, 23]


@on("jax", "tensorflow", "pytensor")
def test_a_long_scan_is_traced_as_seldom_as_a_short_one(backend):
    def traces(length):
        calls = []
        step = lambda c, x: (calls.append(1) or c + x, c)
        total, _ = xt.jit(lambda xs: xt.scan(step, 0.0, xs))(floats(backend, np.ones(length)))
        assert read(total) == length
        return len(calls)

    assert traces(3000) == traces(3)


def lstm_loss(weights, xs):
    def cell(state, x):
        h, c = state
        i, f, g, o = xt.split(
            xt.matmul(xt.concat([x, h], axis=1), weights["w"]) + weights["b"], 4, 1
        )
        c = xt.nn.sigmoid(f) * c + xt.nn.sigmoid(i) * xt.tanh(g)
        h = xt.nn.sigmoid(o) * xt.tanh(c)
        return (h, c), h

    start = xt.zeros((2, 4), dtype=xt.dtype(xs), like=xs)
    return xt.sum(xt.square(xt.scan(cell, (start, start), xs)[1]))


@ways
def test_an_lstm_has_the_same_value_and_gradient_everywhere(backend, way):
    rng = np.random.default_rng(0)
    weights, xs = (
        {"w": rng.normal(size=(7, 16)), "b": rng.normal(size=16)},
        rng.normal(size=(3, 2, 3)),
    )
    given = xt.to((weights, xs), backend, "float32")
    if backend == "numpy":
        close(way(lstm_loss)(*given), lstm_loss(weights, xs))
        return
    value, gradient = way(xt.value_and_grad(lstm_loss))(*given)
    close(read(value), lstm_loss(weights, xs))
    for name, w in weights.items():
        along = rng.normal(size=w.shape)
        ends = [lstm_loss(weights | {name: w + s * along}, xs) for s in (1e-6, -1e-6)]
        close((read(gradient[name]) * along).sum(), (ends[0] - ends[1]) / 2e-6, rtol=2e-4)


def sinkhorn(cost, a, b):
    kernel = xt.exp(xt.divide(cost, -0.2))

    def step(state):
        count, u, _, _ = state
        v = b / xt.matmul(u, kernel)
        u = a / xt.matmul(kernel, v)
        return xt.add(count, 1), u, v, xt.max(xt.abs(v * xt.matmul(u, kernel) - b))

    count, u, v, _ = xt.while_loop(lambda state: xt.greater(state[3], 1e-4), step, (0, a, b, 1.0))
    return count, xt.multiply(xt.expand_dims(u, 1), xt.multiply(kernel, v))


@ways
def test_a_solver_with_a_stopping_rule_takes_the_same_steps_everywhere(backend, way):
    problem = np.random.default_rng(1).uniform(size=(4, 5)), np.full(4, 0.25), np.full(5, 0.2)
    count, plan = way(sinkhorn)(*xt.to(problem, backend, "float32"))
    steps, expected = sinkhorn(*problem)
    assert read(count) == steps > 3
    close(read(plan), expected)
    close(expected.sum(0), problem[2], atol=1e-4)


@pytest.mark.slow
def test_a_step_that_its_own_trace_does_not_take_may_index_past_the_end(backend):
    @xt.jit
    def run(table, count):
        zero = xt.zeros_like(count)
        step = lambda state: (xt.add(state[0], 1), xt.add(state[1], xt.take(table, state[0])))
        place, total = xt.while_loop(lambda state: xt.less(state[0], count), step, (zero, zero))
        following = xt.cond(xt.less(place, 3), lambda: xt.take(table, place), lambda: zero)
        return xt.stack([total, following])

    for count, expected in [(0, [0, 1]), (2, [3, 4]), (3, [7, 0])]:
        given = make(backend, np.int32([1, 2, 4])), make(backend, np.array(count, "int32"))
        assert read(run(*given)).tolist() == expected
