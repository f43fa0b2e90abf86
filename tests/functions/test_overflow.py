"""Integer results that need more bits than their backend gives them."""

import numpy as np
import pytest

import crosstensor as xt
from crosstensor._functions.narrowed import exactly
from natives import DEFAULT_INT, check, make, on, read

TOP = 2**31 - 1
eagerly_and_compiled = pytest.mark.parametrize("run", [lambda f: f, xt.jit], ids=["eager", "jit"])

# A function of int32 data, data whose result just fits, and data whose result does not.
TOTALS = {
    "sum": (xt.sum, [TOP, TOP, -TOP], [TOP, TOP, 1 - TOP]),
    "sum below": (xt.sum, [-TOP, -1], [-TOP, -2]),
    "sum that comes round": (xt.sum, [TOP, -TOP, 2], [TOP, TOP, 2]),
    "nansum": (xt.nansum, [TOP, 0], [TOP, 1]),
    "prod": (xt.prod, [TOP, TOP, 0], [2**16, 2**15, 1]),
    "cumulative_sum": (xt.cumulative_sum, [TOP, -1, 1], [TOP, 1, -1]),
    "cumulative_prod": (xt.cumulative_prod, [2**16, -(2**15)], [2**16, 2**16]),
    "trace": (xt.linalg.trace, [[TOP, 9], [9, 0]], [[TOP, 9], [9, 1]]),
}


@pytest.mark.parametrize("name", TOTALS)
def test_a_total_is_right_or_refused(backend, name):
    check_total(backend, name, TOTALS[name][0])


@on("jax", "tensorflow")
@pytest.mark.parametrize("name", TOTALS)
def test_a_compiled_total_is_right_or_refused(backend, name):
    check_total(backend, name, xt.jit(lambda x: TOTALS[name][0](x)))


def check_total(backend, name, compute):
    function, fitting, beyond = TOTALS[name]
    check(compute(make(backend, fitting, "int32")), backend, function(np.array(fitting)))
    if DEFAULT_INT[backend] == "int64":
        check(compute(make(backend, beyond, "int32")), backend, function(np.array(beyond)))
    else:
        with pytest.raises(xt.ConversionError, match=r"x64|int64"):
            compute(make(backend, beyond, "int32"))


@on("numpy", "jax", "tensorflow")
def test_the_bytes_of_a_large_image_do_not_wrap_around(backend):
    image = make(backend, np.full((3000, 4000, 3), 200, "uint8"))
    if DEFAULT_INT[backend] == "int64":
        assert read(xt.sum(image)) == 7_200_000_000
    else:
        with pytest.raises(OverflowError, match="does not fit uint32"):
            xt.sum(image)


@on("numpy", "torch", "jax", "tensorflow")
def test_a_total_wraps_around_in_a_dtype_that_is_asked_for(backend):
    x = make(backend, [TOP, 1], "int32")
    check(xt.sum(x, dtype="int32"), backend, -(2**31), "int32")
    check(xt.cumulative_sum(x, dtype="int32"), backend, [TOP, -(2**31)], "int32")


@on("jax")
def test_a_total_that_cannot_overflow_is_not_checked(backend):
    import jax

    graphs = []
    total = xt.jit(lambda x: graphs.append(jax.make_jaxpr(lambda: xt.sum(x))()) or x)
    total(make(backend, np.ones((100, 100), "uint8")))
    assert "rem" not in str(graphs[0]).split()


@on("jax")
@eagerly_and_compiled
@pytest.mark.parametrize(
    "function", [xt.add, xt.maximum, xt.matmul, xt.vecdot, lambda *x: xt.concat(x)]
)
def test_a_promotion_beyond_the_widest_integers_is_right_or_refused(backend, run, function):
    compute = run(lambda a, b: function(a, b))
    signed = make(backend, [-1, 2], "int32")
    expected = function(np.array([5, 7]), np.array([-1, 2]))
    check(compute(make(backend, [5, 7], "uint32"), signed), backend, expected, "int32")
    with pytest.raises(xt.ConversionError, match="x64"):
        compute(make(backend, [5, 3_000_000_000], "uint32"), signed)


@on("jax")
@pytest.mark.parametrize("function", [xt.multiply, xt.matmul, xt.kron, xt.linalg.outer])
@pytest.mark.parametrize("dtype", ["uint32", "int64"])
def test_a_product_that_calls_for_int64_does_not_wrap_around(backend, function, dtype):
    with pytest.raises(xt.ConversionError, match="x64"):
        function(make(backend, [100_000], "int32"), np.array([100_000], dtype))


# A call on one tensor that stands in for int64, with data that just fits and data that does not.
NARROWED = {
    "add": (lambda x: exactly(xt.add, x, 1), [TOP - 1], [TOP]),
    "subtract": (lambda x: exactly(xt.subtract, -2, x), [TOP - 1], [TOP]),
    "multiply": (lambda x: exactly(xt.multiply, x, x), [46340], [46341]),
    "an array": (lambda x: exactly(xt.multiply, np.int32([2]), x), [2**30 - 1], [2**30]),
    "pow": (lambda x: exactly(xt.pow, x, 31), [-2], [2]),
    "negative": (lambda x: exactly(xt.negative, x), [-TOP], [-TOP - 1]),
    "abs": (lambda x: exactly(xt.abs, x), [-TOP], [-TOP - 1]),
    "square": (lambda x: exactly(xt.square, x), [46340], [2**16]),
    "floor_divide": (lambda x: exactly(xt.floor_divide, x, -1), [-TOP], [-TOP - 1]),
    "shift": (lambda x: exactly(xt.bitwise_left_shift, 1, x), [30], [31]),
    "diff": (lambda x: exactly(xt.diff, x, prepend=-1), [TOP - 1], [TOP]),
    "sum": (lambda x: exactly(xt.sum, x, dtype=xt.dtype(x)), [TOP, 0], [TOP, 1]),
    "matmul": (
        lambda x: exactly(xt.matmul, x[:2], x[2:]),
        [TOP, TOP, TOP, 1 - TOP],
        [TOP, TOP, TOP, 2 - TOP],
    ),
    "dot": (lambda x: exactly(xt.dot, x, 2), [2**30 - 1], [2**30]),
    "tensordot": (lambda x: exactly(xt.tensordot, x, x, axes=1), [46340, 296], [46340, 297]),
    "einsum": (lambda x: exactly(xt.einsum, "i,i,i", x, x, x), [1290, 92], [1290, 93]),
    "matrix_power": (lambda x: exactly(xt.linalg.matrix_power, x, 3), [[1290]], [[1291]]),
    "segment_sum": (lambda x: exactly(xt.segment_sum, x, [1, 1], 2), [TOP, 0], [TOP, 1]),
    "add_at": (lambda x: exactly(xt.add_at, x, [0, 0], 1), [TOP - 2], [TOP - 1]),
}


@on("jax")
@eagerly_and_compiled
@pytest.mark.parametrize("name", NARROWED)
def test_a_stand_in_for_int64_is_exact_up_to_its_limit(backend, run, name):
    function, fitting, beyond = NARROWED[name]
    compute = run(function)
    check(compute(make(backend, fitting, "int32")), backend, function(np.array(fitting)), "int32")
    with pytest.raises(xt.ConversionError, match="x64"):
        compute(make(backend, beyond, "int32"))


@on("jax")
@eagerly_and_compiled
@pytest.mark.parametrize(
    ("dtype", "fitting", "beyond"),
    [("float32", -(2**31), 2**31), ("float16", 65504, np.inf), ("uint32", TOP, TOP + 1)],
)
def test_a_cast_to_a_stand_in_keeps_the_value(backend, run, dtype, fitting, beyond):
    cast = run(lambda x: exactly(xt.astype, x, "int32"))
    check(cast(make(backend, [fitting], dtype)), backend, [fitting], "int32")
    with pytest.raises(xt.ConversionError, match="x64"):
        cast(make(backend, [beyond], dtype))


@on("jax")
def test_a_python_int_beyond_a_stand_in_is_refused_with_the_way_out(backend):
    with pytest.raises(OverflowError, match="x64"):
        exactly(xt.add, make(backend, [1], "int32"), 2**40)
