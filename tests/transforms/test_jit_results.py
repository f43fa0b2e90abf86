"""`jit`, with each framework's real compiler, gives what the plain function does."""

import dataclasses

import numpy as np
import pytest

import crosstensor as xt
from literals import floats, ints
from natives import BACKENDS, check, framework, in_fresh_process, make, on, read

pytestmark = pytest.mark.slow

COMPILING = [name for name in BACKENDS if name not in ("numpy", "mxnet")]
TINY = np.full(32, 1e-8, "float32")
REWRITTEN = {
    "min of bytes": (xt.min, np.arange(30, 10, -1, "uint8"), 11),
    "argmin of bytes": (xt.argmin, np.arange(30, 10, -1, "int8"), 19),
    "squared difference": (lambda x: xt.square(xt.subtract(x, 3)), np.int16([1, 7]), [4, 16]),
    "bytes from 0": (lambda x: xt.subtract(0, x), np.uint8([0, 1]), [0, 255]),
    "a part twice": (
        lambda x: xt.stack([xt.split(x, 2)[1]] * 2),
        np.int32([1, 2]),
        [[2], [2]],
    ),
    "a half that overflows": (xt.square, np.float16([300]), [np.inf]),
    "expm1": (xt.expm1, TINY, TINY),
    "erf": (xt.erf, TINY, TINY * 1.1283792),
    "atanh": (xt.atanh, TINY, TINY),
    "max of roots": (lambda x: xt.max(xt.sqrt(x)), np.float32([-1, 4]), np.nan),
    "min with NaN": (xt.min, np.float32([1, np.nan, 4]), np.nan),
    "infinity times 0": (lambda x: xt.isnan(xt.multiply(x, 0)), np.float32([np.inf]), [True]),
    "NaN is not itself": (lambda x: xt.equal(x, x), np.float32([np.nan]), [False]),
    "stable order": (xt.argsort, np.arange(40, dtype="int32") % 2, np.r_[0:40:2, 1:40:2]),
    "overflow": (lambda x: xt.bitwise_right_shift(xt.add(x, x), 1), np.int32([2**30]), [-(2**30)]),
}


@on(*COMPILING)
def test_no_rewrite_or_vector_kernel_changes_a_result(backend):
    every = xt.jit(lambda given: {name: REWRITTEN[name][0](x) for name, x in given.items()})
    results = every({name: xt.asarray(row[1]) for name, row in REWRITTEN.items()})
    for name, (_, _, expected) in REWRITTEN.items():
        np.testing.assert_allclose(read(results[name]), expected, 1e-6, err_msg=name)


@on(*COMPILING)
def test_parts_that_share_a_gradient_get_their_own(backend):
    def loss(x):
        first, second = xt.unstack(x)
        return xt.sum(xt.square(xt.stack([xt.zeros(2, dtype="float32"), xt.add(first, second)])))

    x = xt.asarray(np.float32([[1, 2], [3, 4]]))
    check(xt.jit(xt.grad(loss))(x), backend, [[8, 12], [8, 12]])


@on(*COMPILING)
def test_a_cast_to_a_half_and_back_rounds(backend):
    there_and_back = xt.jit(lambda x: xt.astype(xt.astype(x, "float16"), "float32"))
    check(there_and_back(floats(1.0001, 70000)), backend, [1, np.inf])


@on("torch", "jax", "tensorflow")
@pytest.mark.parametrize(("dtype", "below"), [("float16", 1 - 2**-11), ("bfloat16", 1 - 2**-8)])
def test_the_next_half_is_one_step_of_its_own_away(backend, dtype, below):
    below_one = xt.jit(lambda x: xt.nextafter(x, 0))(xt.ones(40, dtype=dtype))
    check(xt.astype(below_one, "float32"), backend, [below] * 40)


@on("torch", "paddle", "pytensor")
def test_a_sum_is_not_regrouped(backend):
    check(xt.jit(lambda x: x / ((x - 1) + 1e-8))(floats(1)), backend, [1e8], rtol=1e-6)


def test_python_numbers_keep_their_range_and_digits(backend):
    check(xt.jit(lambda v, n: v / (n * n))(floats(1e10), 100_000), backend, [1], rtol=1e-6)
    scaled = xt.jit(lambda v, a, b: v * (a - b))
    check(scaled(floats(3), 1700000001.0, 1700000000.0), backend, [3])
    check(scaled(floats(3), 1700000002.0, 1700000000.0), backend, [6])


@on("jax", "tensorflow", "pytensor")
def test_numbers_that_only_python_combines_need_no_new_program(backend):
    traces = []

    @xt.jit
    def step(v, rate, decay):
        traces.append(None)
        return v - rate * (1 - decay) * v

    check(step(floats(8), 0.5, 0.5), backend, [6])
    before = len(traces)
    check(step(floats(8), 0.25, 0.5), backend, [7])
    assert len(traces) == before


def test_a_numpy_argument_is_not_cut_to_a_half(backend):
    scaled = xt.jit(lambda v, w: xt.multiply(xt.astype(v, "float32"), w))
    check(scaled(xt.ones(1, dtype="float16"), np.float32([1e5])), backend, [1e5], "float32")


@dataclasses.dataclass
class Scaled:
    x: object
    factor: dataclasses.InitVar[int] = 1

    def __post_init__(self, factor):
        self.scale = factor


def test_an_attribute_that_is_no_field_is_read_anew(backend):
    apply = xt.jit(lambda s: xt.multiply(s.x, s.scale))
    check(apply(Scaled(floats(1), 2)), backend, [2])
    check(apply(Scaled(floats(1), 3)), backend, [3])


@on("pytensor")
def test_an_index_far_out_of_range_raises(backend):
    in_fresh_process(
        """
        import pytest, crosstensor as xt
        with pytest.raises(IndexError):
            xt.jit(lambda x, i: xt.add_at(x, i, 1))(xt.ones(2), xt.asarray([10**9]))
        """,
        CROSSTENSOR_BACKEND=backend,
    )
    check(xt.jit(lambda x, i: xt.add_at(x, i, 1))(floats(1, 1), ints(1)), backend, [1, 2])


@on("torch", "jax", "tensorflow", "paddle")  # PyTensor merges constants that compare equal.
@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_a_constant_zero_keeps_its_sign(backend, dtype):
    def signed(x):
        zeros = [xt.full((1,), -0.0, dtype=x.dtype), xt.full((1,), 0.0, dtype=x.dtype)]
        return [*zeros, xt.multiply(x, -0.0), xt.negative(xt.subtract(x, x))]

    results = xt.jit(signed)(xt.ones(1, dtype=dtype))
    assert [np.signbit(read(y)).item() for y in results] == [True, False, True, True]


@on("paddle")
@pytest.mark.parametrize("first", ["0.0", "-0.0"])
def test_the_zeros_of_an_earlier_graph_change_no_sign(backend, first, tmp_path):
    (tmp_path / "earlier.py").write_text(  # Paddle reads the source of what it compiles.
        f"import paddle\ndef run(x): return paddle.full([1], {first}), paddle.scale(x, 2, {first})"
    )
    in_fresh_process(
        f"""
        import sys, numpy as np, paddle, crosstensor as xt
        sys.path.append({str(tmp_path)!r})
        import earlier
        paddle.jit.to_static(earlier.run, full_graph=True)(xt.ones(1))
        signed = xt.jit(lambda x: [xt.negative(x), xt.full((1,), 0.0), xt.full((1,), -0.0)])
        signs = [np.signbit(y.numpy()).item() for y in signed(xt.zeros(1))]
        assert signs == [True, False, True], signs
        """,
        CROSSTENSOR_BACKEND=backend,
    )


@on(*COMPILING)
def test_compiled_products_of_large_integers_are_exact(backend):
    def products(x, y):
        return [
            xt.matmul(x, y),
            xt.matmul(x[None], y[None])[0],
            xt.tensordot(x, y, axes=1),
            xt.einsum("ij,jk->ik", x, y),
        ]

    x, y = np.array([[1, 1], [1, -1]], "int32"), np.array([[2**29 + 1, 3], [7, 2**28 + 5]], "int32")
    for result in xt.jit(products)(xt.asarray(x), xt.asarray(y)):
        np.testing.assert_array_equal(read(result), x @ y)


@on(*COMPILING)
def test_a_compiled_write_may_read_from_its_own_target(backend):
    def writes(x, ids, places):
        a, b, c, d, e = (xt.multiply(x, factor) for factor in range(2, 7))
        order = xt.subtract(2, places)
        return [
            xt.add_at(a, ids, a),
            xt.set_at(b, places, b),
            xt.set_at(c, places, xt.matrix_transpose(c)),
            xt.add_at(d, (slice(None), ids), d),
            xt.set_at(e, slice(1, None), xt.getitem(e, slice(None, -1))),
            xt.set_at(order, order, order),
            xt.set_at(xt.add(places, 0), places, ids),
        ]

    arrays = (
        np.arange(1, 10, dtype="float32").reshape(3, 3),
        np.array([2, 0, 2]),
        np.array([1, 2, 0]),
    )
    results = xt.jit(writes)(*map(xt.asarray, arrays))
    for result, expected in zip(results, writes(*arrays), strict=True):
        np.testing.assert_array_equal(read(result), expected)


@on("paddle")
def test_two_equal_chains_compile_though_they_have_countless_paths(backend):
    def chain(x):
        for _ in range(60):
            x = xt.add(xt.sin(x), xt.cos(x))
        return x

    paddle, flag = framework("paddle"), "FLAGS_enable_cse_in_dy2st"
    before = paddle.get_flags(flag)
    x = np.float32([0.5, 2])
    for result in xt.jit(lambda x: (chain(x), chain(x)))(make(backend, x)):
        check(result, backend, chain(x), rtol=1e-6)
    assert paddle.get_flags(flag) == before


@on(*[name for name in COMPILING if name != "jax"])
def test_a_constant_keeps_all_its_digits(backend):
    constants = [2**63 - 1, [-(2**63) + 1, 2**53 + 1, -1], [0.1, 1e300]]
    dtypes = ["int64", "int64", "float64"]

    def plus_constants(zero):
        pairs = zip(constants, dtypes, strict=True)
        return [xt.add(zero, xt.asarray(values, dtype=dtype)) for values, dtype in pairs]

    results = xt.jit(plus_constants)(xt.zeros((), dtype="int8"))
    for result, values, dtype in zip(results, constants, dtypes, strict=True):
        check(result, backend, values, dtype)
