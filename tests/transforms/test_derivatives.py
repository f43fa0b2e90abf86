"""Gradients where a framework's own formula breaks down, or its backward pass does."""

import math

import numpy as np
import pytest

import crosstensor as xt
from literals import floats
from natives import (
    DIFFERENTIABLE,
    MUTABLE,
    check,
    held,
    in_fresh_process,
    make,
    on,
    overwrite,
    read,
)

IDENTITY, SINGULAR = np.eye(2), [[1, 2], [2, 4]]
SMOOTH = {
    "pinv at the identity": (xt.linalg.pinv, IDENTITY, -np.ones((2, 2))),
    # The inverse of the upper block changes as it would alone. The dropped value of 1 turns the
    # kept vectors, by 1 / (2 * (2 - 1)) for each element that joins the blocks.
    "pinv that keeps equal values, and drops another": (
        lambda x: xt.linalg.pinv(x, rtol=0.75),
        np.diag([2, 2, 1]),
        [[-0.25, -0.25, 0.5], [-0.25, -0.25, 0.5], [0.5, 0.5, 0]],
    ),
    "det of a singular matrix": (xt.linalg.det, SINGULAR, [[4, -2], [-2, 1]]),
    "det of one singular member": (
        xt.linalg.det,
        [SINGULAR, [[2, 0], [0, 3]]],
        [[[4, -2], [-2, 1]], [[3, 0], [0, 2]]],
    ),
    "eigvalsh at the identity": (xt.linalg.eigvalsh, IDENTITY, IDENTITY),
    "svdvals at the identity": (xt.linalg.svdvals, IDENTITY, IDENTITY),
    "prod with a zero": (xt.prod, [2, 0, 3], [0, 6, 0]),
    "cumulative_prod with a zero": (xt.cumulative_prod, [2, 0, 3], [1, 8, 0]),
    "powers of zero": (lambda v: xt.pow(v, floats(0, 1, 2)), [0], [1]),
    "a cast through integers": (
        lambda v: xt.subtract(v, xt.astype(xt.astype(v, "int32"), "float32")),
        [1.5],
        [1],
    ),
    "linspace up to a tensor": (lambda t: xt.linspace(0.0, t, 3), 2, 1.5),
}


@on(*DIFFERENTIABLE)
@pytest.mark.parametrize(("function", "point", "expected"), SMOOTH.values(), ids=SMOOTH)
def test_a_smooth_function_has_its_gradient(backend, function, point, expected):
    gradient = xt.grad(lambda x: xt.sum(function(x)))(xt.asarray(point, dtype="float32"))
    np.testing.assert_allclose(read(gradient), expected, atol=1e-5)


UNUSED = {
    "a constant layer": (
        "xt.multiply(x, xt.stop_gradient(xt.nn.linear(x, np.array([[1.0, 2.0]]))))",
        [1.5, 2.5],
        [6.5, 6.5],
    ),
    "a rounded layer": (
        "xt.multiply(x, xt.ceil(xt.nn.linear(x, np.array([[1.0, 2.0]]))))",
        [1.5, 2.5],
        [7, 7],
    ),
    "a mask": ("xt.multiply(xt.round(xt.where(xt.less(x, x), 0, x)), x)", [1.25, 2.75], [1, 3]),
    "one factor of qr": ("xt.square(xt.linalg.qr(x).R)", [[2, 1], [1, 3]], [[4, 2], [2, 6]]),
    "one part of unstack": ("xt.unstack(x)[1]", [[2, 1], [1, 3]], [[0, 0], [1, 1]]),
    "a constant right side": ("xt.linalg.solve(x, np.ones((1, 1)))", [[2]], [[-0.25]]),
    "a constant matrix": ("xt.linalg.solve(np.full((1, 1), 2.0), x)", [[2]], [[0.5]]),
}


@on(*DIFFERENTIABLE)
@pytest.mark.slow
def test_a_backward_pass_survives_what_is_unused_or_constant(backend):
    lines = [
        f"gradient = xt.grad(lambda x: xt.sum({term}))(xt.asarray({point}, dtype='float32'))\n"
        f"xt.testing.assert_close(gradient, {expected})"
        for term, point, expected in UNUSED.values()
    ]
    code = "\n".join(["import numpy as np, crosstensor as xt", *lines])
    in_fresh_process(code, CROSSTENSOR_BACKEND=backend)


@on(*DIFFERENTIABLE)
@pytest.mark.parametrize(
    "gather", [xt.nn.embedding, lambda ids, rows: xt.take(rows, ids, axis=0)], ids=["embed", "take"]
)
def test_the_gradient_of_halves_is_summed_in_float32(backend, gather):
    ids = xt.zeros(4096, dtype="int32")
    for dtype in held(backend, ["float16", "bfloat16"]):
        total = lambda rows: xt.sum(xt.astype(gather(ids, rows), "float32"))
        check(xt.grad(total)(xt.ones((2, 1), dtype=dtype)), backend, [[4096], [0]], dtype)


@on(*DIFFERENTIABLE)
@pytest.mark.parametrize(
    ("name", "slope"), [("pow", -math.log(2) / 2), ("atan2", -0.4), ("hypot", 1.25**-0.5)]
)
def test_the_gradient_of_a_broadcast_half_is_summed_in_float32(backend, name, slope):
    for dtype in held(backend, ["float16", "bfloat16"]):
        x = xt.full((8192, 2), 0.5, dtype=dtype)
        total = lambda y: xt.sum(xt.astype(getattr(xt, name)(x, y), "float32"))  # noqa: B023
        check(xt.grad(total)(xt.ones(2, dtype=dtype)), backend, [8192 * slope] * 2, dtype, 1e-2)


@on(*DIFFERENTIABLE)
@pytest.mark.parametrize("name", ["std", "var"])
def test_the_gradient_of_a_spread_of_halves_has_an_unrounded_mean(backend, name):
    for dtype in held(backend, ["float16", "bfloat16"]):
        step = 2**-7 if dtype == "bfloat16" else 2**-10  # No half lies between 1 and 1 + step.
        x = xt.asarray([1, 1 + step], dtype=dtype)
        wanted = 0.5 if name == "std" else step / 2
        check(xt.grad(getattr(xt, name))(x), backend, [-wanted, wanted], dtype, 1e-2)


@on(*MUTABLE[1:])
def test_gradients_share_no_memory(backend):
    by_u, by_v = xt.grad(lambda u, v: xt.sum(xt.add(u, v)), (0, 1))(floats(1, 2), floats(3, 4))
    overwrite(by_u, 5)
    check(by_v, backend, [1, 1])


def attended(x):
    x = xt.reshape(x, (1, 1, 2, 1))
    return xt.nn.scaled_dot_product_attention(xt.zeros_like(x), x, x)


@on("torch", "jax", "tensorflow", "paddle", "pytensor")
@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (attended, [2, 2]),
        (lambda x: xt.pad(x, 1), [2, 2]),
        (lambda x: xt.nn.softmax(xt.multiply(x, 0), 0), [0, 0]),
        (lambda x: xt.linalg.slogdet(xt.multiply(xt.eye(2, dtype="float32"), x))[1], [4, 4]),
    ],
    ids=["attention", "pad", "softmax", "slogdet"],
)
def test_there_is_a_second_derivative(backend, function, expected):
    first = xt.grad(lambda x: xt.sum(xt.square(function(x))))
    second = xt.grad(lambda x: xt.sum(first(x)))(floats(1, 1))
    np.testing.assert_allclose(read(second), expected, atol=1e-5)


@on(*DIFFERENTIABLE)
def test_a_custom_rule_takes_a_sparse_argument_that_needs_no_gradient(backend):
    product = xt.custom_vjp(xt.sparse.matmul)
    product.defvjp(
        lambda a, x: (xt.sparse.matmul(a, x), a),
        lambda a, g: (None, xt.sparse.matmul(xt.swapaxes(a, 0, 1), xt.multiply(g, 10))),
    )
    a = xt.sparse.coo(np.array([[0, 1]]), floats(3), (2, 2))
    gradient = xt.grad(lambda x: xt.sum(product(a, x)))(xt.ones((2, 1), dtype="float32"))
    check(gradient, backend, [[0], [30]])


@on(*DIFFERENTIABLE)
@pytest.mark.parametrize("name", ["max", "min"])
@pytest.mark.parametrize("keepdims", [False, True])
@pytest.mark.parametrize(
    ("rank", "axes"),
    [(5, (2, 3, 4)), (5, (3, 0)), (5, (1,)), (5, None), (6, (0, 2, 5)), (6, (-1, -2)), (6, (4,))],
)
def test_the_extreme_over_several_of_many_axes(backend, name, keepdims, rank, axes):
    x = np.random.default_rng(0).normal(size=(2, 3, 2, 4, 3, 2)[:rank]).astype("float32")
    reduce, expected = getattr(xt, name), getattr(np, name)
    check(
        reduce(xt.asarray(x), axis=axes, keepdims=keepdims),
        backend,
        expected(x, axes, keepdims=keepdims),
    )
    gradient = xt.grad(lambda v: xt.sum(reduce(v, axis=axes, keepdims=keepdims)))(xt.asarray(x))
    check(gradient, backend, x == expected(x, axes, keepdims=True), "float32")


@on(*DIFFERENTIABLE)
def test_a_product_of_integers_on_the_way_passes_on_no_gradient(backend):
    def loss(x):
        signs = xt.reshape(xt.astype(xt.greater(x, 0), "int32"), (1, 2))
        count = xt.matmul(signs, xt.ones((2, 1), dtype="int32"))
        return xt.sum(xt.multiply(x, xt.astype(count, "float32")))

    check(xt.grad(loss)(floats(1, 2)), backend, [2, 2])


LEVELLING = {
    "sigmoid": (xt.nn.sigmoid, lambda x: 0.25 / np.cosh(x / 2) ** 2),
    "tanh": (xt.tanh, lambda x: 1 / np.cosh(x) ** 2),
    "expm1": (xt.expm1, np.exp),
    "elu": (xt.nn.elu, lambda x: np.exp(np.minimum(x, 0))),
}


@on(*DIFFERENTIABLE)
def test_a_slope_keeps_its_digits_where_a_function_levels_off(backend):
    def slopes(x):
        return [xt.grad(lambda v, f=f: xt.sum(f(v)))(x) for f, _ in LEVELLING.values()]

    points = np.array([-40, -12, 0, 0.5, 12, 38])
    expected = [slope(points) for _, slope in LEVELLING.values()]
    ways = [slopes, xt.jit(slopes)] if backend in ("jax", "tensorflow") else [slopes]
    for way in ways:
        np.testing.assert_allclose([read(g) for g in way(floats(*points))], expected, 1e-5)


@on("paddle")
def test_a_reshape_to_several_zeros_stays_in_the_graph(backend):
    x = xt.zeros((0, 2))
    x.stop_gradient = False
    xt.sum(xt.reshape(x, (0, 3, 0))).backward()
    assert x.grad.shape == [0, 2]


@on("torch", "jax", "tensorflow", "paddle", "pytensor")
def test_hypot_curves_where_one_side_is_zero(backend):
    slope = xt.grad(lambda x: xt.hypot(x, 4))
    check(xt.grad(slope)(make(backend, 0, "float32")), backend, 0.25, rtol=1e-6)


@on("torch", "jax", "tensorflow", "paddle", "pytensor")
def test_a_scan_that_gives_out_its_carry_has_a_second_derivative(backend):
    def total(w):  # It is 3 * (1 + w + w**2).
        step = lambda carry, x: (xt.add(xt.multiply(w, carry), x), carry)
        _, carries = xt.scan(step, xt.asarray([1.0, 2.0]), xt.zeros((3, 2)))
        return xt.sum(carries)

    curvature = xt.grad(xt.grad(total))(xt.asarray(0.5))
    # PyTensor's Python linker, with which `check` reads, cannot run the gradient's own scan.
    check(xt.to(curvature, "numpy"), "numpy", 6)
