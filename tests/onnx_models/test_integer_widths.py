"""Values that do not fit the dtype that a model takes, or the one that a backend has instead."""

import numpy as np
import pytest

import crosstensor as xt
from natives import LACKS, check, framework, make, on, read
from onnx_text import in_onnxruntime, loaded, one_node, parsed

pytestmark = pytest.mark.needs("onnx")

LARGE = np.array([2_000_000_000, 2_000_000_000])
AXIS = np.array(0)

BEYOND_INT32 = [
    ("Mul(a, a)", LARGE),
    ("Add(a, a)", LARGE),
    ("Sub(a, b)", LARGE, -LARGE),
    ("Neg(a)", np.array([-(2**31)])),
    ("Pow(a, b)", np.array([3]), np.array([21])),
    ("Cast<to = 7>(a)", np.array([3e9], "float32")),
    ("ReduceSum(a)", LARGE),
    ("ReduceSumSquare(a)", np.array([100_000])),
    ("ReduceProd(a)", np.array([100_000, 100_000])),
    ("ReduceMean(a)", LARGE + 1),
    ("CumSum(a, b)", LARGE, AXIS),
    ("MatMul(a, a)", LARGE),
    ('Einsum<equation = "i,i">(a, a)', LARGE),
    ('ScatterElements<reduction = "add">(a, b, a)', LARGE, np.array([0, 1])),
]


@on("numpy", "torch", "jax")
@pytest.mark.parametrize("case", BEYOND_INT32, ids=lambda case: case[0])
def test_an_int64_result_is_right_or_the_error_names_x64(backend, case):
    text, inputs = one_node(*case)
    model = loaded(text)
    if backend == "jax":
        with pytest.raises(xt.ConversionError, match="x64"):
            model({}, **xt.to(inputs, backend))
    else:
        expected = in_onnxruntime(parsed(text), inputs)["y"]
        check(model({}, **xt.to(inputs, backend))["y"], backend, expected, "int64")


@on("jax")
def test_a_compiled_model_checks_its_int64_and_lets_its_int32_wrap(backend):
    square = "g ({0}[1] x) => ({0}[1] y) {{n = Identity(x) y = Mul(n, n)}}".format
    x = make(backend, [100_000], "int32")
    wide = xt.jit(loaded(square("int64")))
    check(wide({}, make(backend, [3], "int32"))["y"], backend, [9])
    with pytest.raises(xt.ConversionError, match="x64"):
        wide({}, x)
    check(xt.jit(loaded(square("int32")))({}, x)["y"], backend, [10**10 % 2**32])


@on("jax")
def test_large_integers_that_only_compute_a_shape_need_no_x64(backend):
    model = loaded("""g (float[N] x) => (float[M] y)
    <int64[1] large = {4000000000}, int64[1] one = {1}> {
        n = Shape(x)  vast = Mul(n, large)  y = Slice(x, one, vast)
    }""")
    check(xt.jit(model)({}, make(backend, [1, 2, 3], "float32"))["y"], backend, [2, 3])


@on("jax")
@pytest.mark.parametrize(
    ("number", "node"),
    [
        (2**32 + 5, "Add(x, c)"),
        (2**32 + 5, "CastLike(c, x)"),
        (2**63 - 1, "Sub(c, x)"),
        (2**63 - 1, "Max(x, c)"),
    ],
)
def test_a_constant_beyond_int32_is_not_cut(backend, number, node):
    model = loaded(f"g (int64[1] x) => (int64[1] y) <int64[1] c = {{{number}}}> {{y = {node}}}")
    with pytest.raises(xt.ConversionError, match="x64"):
        model({}, make(backend, [1], "int32"))
    with framework("jax").enable_x64(True):
        assert abs(int(model({}, make(backend, [1], "int64"))["y"][0]) - number) <= 1


@on("numpy", "mxnet", "paddle")
def test_a_dtype_that_the_backend_lacks_wraps_around_or_raises(backend):
    model = loaded("g (int32[1] x) => (uint16[1] y) {y = Cast<to = 4>(x)}")
    x = make(backend, [2**16 + 5], "int32")
    if "uint16" in LACKS.get(backend, ()):
        with pytest.raises(xt.ConversionError, match="wrap around in uint16"):
            model({}, x)
    else:
        check(model({}, x)["y"], backend, [5])


@on("numpy", "mxnet", "paddle")
def test_a_dtype_that_the_backend_lacks_saturates_at_its_own_ends(backend):
    model = loaded("""g (float[4] x, uint16[4] edge) => (uint16[4] levels, uint16[8] smooth)
    <float scale = {2}, uint16 zero = {10}, float[1] twice = {2}> {
        levels = QuantizeLinear(x, scale, zero)
        smooth = Resize<mode = "cubic">(edge, , twice)
    }""")
    x = make(backend, [-100, 4, 1e6, np.inf], "float32")
    found = model({}, x, np.array([0, 0, 65535, 65535], "uint16"))
    assert read(found["levels"]).tolist() == [0, 12, 65535, 65535]
    smooth = read(found["smooth"]).tolist()  # A cubic overshoots on both sides of the edge.
    assert (smooth[:3], smooth[5:]) == ([0] * 3, [65535] * 3)


@on("numpy", "mxnet", "paddle")
def test_a_bit_cast_reads_the_bits_of_a_dtype_that_the_backend_lacks(backend):
    model = loaded("g (uint32[2] x) => (float[2] y) {y = BitCast<to = 1>(x)}", opset=26)
    bits = np.array([1.5, -2], "float32").view("uint32")
    check(model({}, xt.to(bits, backend))["y"], backend, [1.5, -2], "float32")


@pytest.mark.parametrize(
    ("port", "value"), [("int32", 2**32 + 5), ("uint8", -1), ("float", 1e300), ("float16", 1e6)]
)
def test_an_input_that_does_not_fit_its_dtype_is_refused(backend, port, value):
    model = loaded(f"g ({port} x, float[1] z) => ({port} y) {{y = Identity(x)}}")
    beside = make(backend, [0], "float32")
    with pytest.raises(xt.ConversionError, match="input 'x' has a value that does not fit"):
        model({}, np.array(value), beside)
    check(model({}, np.array(type(value)(5)), beside)["y"], backend, 5)


def test_a_tensor_that_does_not_fit_is_refused_as_an_array_is(backend):
    model = loaded("g (uint8[1] x) => (uint8[1] y) {y = Identity(x)}")
    with pytest.raises(xt.ConversionError, match="does not fit uint8"):
        model({}, make(backend, [300], "int32"))


def test_weights_of_another_kind_are_refused():
    model = loaded("g (float[1] x) => (float[1] y) <float[1] w = {2}> {y = Mul(x, w)}")
    with pytest.raises(TypeError, match="weight 'w' is of int64"):
        model({"w": np.array([2])}, np.array([0.5]))


@on("jax")
def test_a_weight_that_float32_cannot_hold_is_refused(backend):
    model = loaded("g (double[1] x) => (double[1] y) <double[1] w = {1e300}> {y = Mul(x, w)}")
    with pytest.raises(xt.ConversionError, match="x64"):
        model(model.weights, make(backend, [1], "float32"))
