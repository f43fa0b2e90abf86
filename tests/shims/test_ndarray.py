"""The shim's NDArray has the methods, operators and writes of MXNet's."""

import copy
import pickle

import numpy as np
import pytest

import crosstensor as xt
from crosstensor.shims import mxnet as shim
from crosstensor.shims import mxnet_nd
from crosstensor.shims.mxnet import nd
from natives import DIFFERENTIABLE, check, framework, make, on
from shim_blocks import assert_same_arrays
from shim_calls import for_each
from shim_cases import ARRAYS, expand

EXPRESSIONS = expand("""
    {m|i} {+|-|*|/|%|<|<=|==|!=} {2.5|nd.cast(j, m.dtype).astype("@")}
    {2.5|np.float64(2)} {+|-|*|/|**|>} m
    {-m|abs(m)|p ** m|m ** 2|(m > 0) * (n > 0) + (m > 0)|m % 0|i * 0.5|m + row}
    t[{0|-1, 2|1, 2, -1|1:|::-1|:, 0|..., 1|None|0, :, None|:, ::2, 1:3|[1, 0]|np.int64(1)}]
    {m[labels - 1]|m[ids - 1, ids]|m[m > 9]|v[0]|m[0][1]|m[:, np.array([2, 0])]|list(v)}
    t.reshape({-1|0, -1|(0, -3)|shape=(-4, 1, 2, -2)|(-1, 0), reverse=True|[4, 6]})
    t.transpose({|(1, 0, 2)|axes=(0, 2, 1)})
    t.{T|flatten()|round()|sum()|mean(1)|max(axis=1, keepdims=True)|argmax(1)|norm()|copy()|detach()}
    t.{expand_dims(1)|swapaxes(0, 1)|split(3)|slice_axis(2, 1, None)|clip(0, 1)|softmax()|sort()|tile(2)}
    t.{take(labels)|repeat(2, 1)|topk(k=2)|flip(1)|astype("int32")|zeros_like()|tostype("default")}
    {halves.round()|row.broadcast_to((2, 3))|row.squeeze()|labels.one_hot(3)|m.pick(labels)}
    {m.as_in_context(mx.cpu())|m.copyto(mx.cpu())|m.copyto(n)|nd.exp(m, out=n)|nd.zeros(2, m.context)}
    nd.contrib.foreach(lambda x, s: (x + s, x * s), m, v)
    nd._internal.{_plus(m, n, name="sum")|_rminus_scalar(m, scalar=2)}
    {nd.from_numpy(np.arange(3, dtype="int32"))|mx.contrib.nd.div_sqrt_dim(m)}
    nd.contrib.cond(v[0] > v[1], lambda: m, lambda: n)
    mx.gluon.utils.split_and_load(t, [mx.cpu()] * 3, 1)
    mx.gluon.utils.split_data(w, 3, even_split=False)
""")  # noqa: E501
EXPRESSIONS = [e.replace('"@"', f"{e[0]}.dtype") for e in EXPRESSIONS]

WRITES = expand("""
    m[{0|:, 1|1, 2|...|::-1, 1:|labels - 1}] = 7
    m[{0] = v|0] = [1, 2, 3]|:] = np.ones(3)|0, 0] = v[1]|1] = row|:, 0] = ids|ids - 1, ids] = labels}
    m{|[0]|[:, 1:]} {+|-|*|/}= 2
    i[0] = 1.7
    i /= 2
    y = m; y {+= row|**= 2}
    y = {m[0]|m[1:]|m[0, 1:]|m[1, 1]|m[:]|m.reshape(3, 2)|m.detach()|m[0][1:]}; y[:] = 0; m += 1; n = y
    y = {m[:, 0]|m[:, :1]|m[::-1]|m.T|m.flatten()|m.expand_dims(0)|nd.reshape(m, -1)}; y[:] = 0; m += 1; n = y
""")  # noqa: E501


def scope(mx):
    names = ("m", "n", "v", "w", "t", "p", "i", "j", "row", "ids", "labels", "halves")
    arrays = {name: mx.nd.array(ARRAYS[name], dtype=ARRAYS[name].dtype) for name in names}
    return {"mx": mx, "nd": mx.nd, "np": np, **arrays}


@pytest.mark.needs("mxnet")
@pytest.mark.filterwarnings("ignore")
@on("numpy", "torch", "tensorflow", "paddle")
def test_expressions_and_writes_are_mxnets(backend):
    def evaluate(text):
        assert_same_arrays(*[eval(text, scope(mx)) for mx in (shim, framework("mxnet"))])

    def write(text):
        scopes = scope(shim), scope(framework("mxnet"))
        for each in scopes:
            exec(text, each)
        assert_same_arrays(*[[each[name] for name in "mni"] for each in scopes])

    for_each(EXPRESSIONS, evaluate)
    for_each(WRITES, write)


@pytest.mark.needs("mxnet")
def test_it_has_the_methods_of_mxnets():
    lacking = {
        name for name in dir(framework("mxnet").nd.NDArray) if not hasattr(shim.nd.NDArray, name)
    }
    internal = {"handle", "writable", "to_dlpack_for_read", "to_dlpack_for_write", "as_np_ndarray"}
    assert {name for name in lacking if name[0] != "_"} == internal | {
        "grad",
        "slice_assign",
        "slice_assign_scalar",
    }


def test_it_describes_itself_as_mxnets_does(backend):
    x = shim.nd.array([[1, 2, 3]])
    assert isinstance(x, xt.Array)
    assert shim.nd.ndarray.NDArray is type(x)
    assert (x.shape, x.size, x.ndim, x.dtype, x.stype) == ((1, 3), 3, 2, np.float32, "default")
    assert x.context == x.ctx == shim.cpu() == shim.current_context()
    assert x.sum().asscalar() == 6
    assert x in {x}
    for twin in (copy.deepcopy(x), pickle.loads(pickle.dumps(x))):
        check(xt.unwrap(twin.round()), backend, [[1, 2, 3]], "float32")


def test_a_write_changes_no_native_tensor(backend):
    native = make(backend, [1, 2], "float32")
    x = shim.nd.NDArray(native)
    x += 1
    x[0] = 9
    x.asnumpy()[1] = 0
    check(xt.unwrap(x), backend, [9, 3], "float32")
    check(native, backend, [1, 2])


def test_what_mxnet_would_refuse_is_not_given_numpys_meaning():
    x = shim.nd.ones((2, 2))
    with pytest.raises(TypeError, match=r"give it x\.asnumpy\(\)$"):
        np.sum(x)
    with pytest.raises(xt.ShapeError):
        x += shim.nd.ones((3, 2, 2))
    with pytest.raises(IndexError):
        x[0, 2]
    with pytest.raises(xt.DeviceError), shim.gpu(7):
        shim.nd.zeros(2)


@on("jax")
def test_int64_is_the_widest_integer_that_the_backend_has(backend):
    with xt.use(backend):
        x = shim.nd.array([3, 1, 2])
        results = [
            x.topk(dtype="int64"),
            shim.nd.cast(x, "int64")[1],
            shim.nd.ones(1, dtype="int64"),
        ]
    for result, expected in zip(results, (0, 1, 1), strict=True):
        check(xt.unwrap(result), backend, [expected], "int32")


@pytest.mark.parametrize(("narrow", "dtype"), [(False, "float32"), (True, "float16")])
def test_amp_multicast_gives_one_dtype(narrow, dtype):
    # MXNet's own kernel fails on the CPU, in a thread of its engine, which can then hang.
    given = shim.nd.ones(1), shim.nd.ones(1, dtype="float16")
    for x in shim.nd.amp_multicast(*given, num_outputs=2, cast_narrow=narrow):
        check(xt.unwrap(x), "numpy", [1], dtype)


def test_rint_leaves_whole_numbers_alone(backend):
    x = nd.array([-0.49999997, 8388609, -8388609, 2.5, -2.5])
    assert nd.rint(x).tolist() == [0, 8388609, -8388609, 2, -3]


def test_the_hypotenuse_of_integers_is_an_integer(backend):
    length = nd.broadcast_hypot(nd.array([3, 1], dtype="int32"), nd.array([4, 1], dtype="int32"))
    assert (length.tolist(), length.dtype) == ([5, 1], np.int32)


@on(*DIFFERENTIABLE)
def test_a_bound_that_is_a_tensor_keeps_its_gradient(backend):
    x = xt.asarray([0.0, 3.0, 4.0], dtype="float32")
    slope = xt.grad(lambda high: xt.sum(mxnet_nd.clip(x, -1, high)))
    assert xt.to(slope(xt.asarray(2.0, dtype="float32")), "numpy") == 2


LONG_RESULTS = {
    "x * x": 10**10,
    "x**2": 10**10,
    "100_000 * x[0]": 10**10,
    "nd.square(x.reshape(1, 1))": 10**10,
    "nd.dot(x, x)": 10**10,
    "nd.concat(x, x, dim=0).prod()": 10**10,
    "(x + 1) * nd.full(1, 100_000, dtype='int64')": 10**10 + 10**5,
    "nd.cast(nd.array([3e9]), 'int64')": 3 * 10**9,
    "nd.array(np.array([2**33]), dtype='int64')": 2**33,
}


@on("numpy", "torch", "jax")
@pytest.mark.parametrize(("expression", "expected"), LONG_RESULTS.items())
def test_int64_gives_its_value_or_names_x64(backend, expression, expected):
    names = {"nd": nd, "np": np, "x": nd.array([100_000], dtype="int64")}
    if backend == "jax":
        with pytest.raises(xt.ConversionError, match="x64"):
            eval(expression, names)
    else:
        assert eval(expression, names).asscalar() == expected


def test_small_values_of_int64_compute_and_index_on_every_backend(backend):
    places = nd.array([1, 2], dtype="int64")
    assert nd.arange(9)[(2 * places + 1) / 2].tolist() == [1, 2]
    assert nd.take(nd.arange(9), nd.sum(places * places)).tolist() == [5]
    assert nd.clip(-places, -1, 0).mean().tolist() == [-1]


@on("torch", "jax")
@pytest.mark.parametrize(
    "call",
    [
        lambda x, number: mxnet_nd.random.uniform_like(x, 0, number),
        lambda x, number: mxnet_nd.random.normal_like(x, number),
        lambda x, number: mxnet_nd.contrib.box_decode(x, x, std0=number),
    ],
)
def test_a_tensor_that_is_read_as_a_number_does_not_lose_its_gradient_unseen(backend, call):
    x = xt.ones((1, 1, 4))
    with pytest.raises(xt.ConversionError, match="would cut the gradient"):
        xt.grad(lambda number: xt.sum(call(x, number)))(xt.asarray(2.0))
