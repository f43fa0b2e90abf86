"""Under `jit`, a changed argument gives a changed result, and a number behaves as one."""

import math
import numbers
import pickle
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

import crosstensor as xt
from compilers import without_machine_code
from crosstensor.shims.mxnet import autograd, gluon
from literals import floats, ints
from natives import check, framework, on, read

TRACING = ("jax", "tensorflow", "paddle", "pytensor")


@pytest.fixture(autouse=True)
def quick_compiler(backend):
    with without_machine_code(backend):
        yield


def test_a_number_beyond_a_dtype_is_not_wrapped(backend):
    less, add = xt.jit(xt.less), xt.jit(xt.add)
    for n, expected in [(100, False), (201, True), (256, True), (-1, False), (2**40, True)]:
        check(less(ints(200, dtype="uint8"), n), backend, [expected])
    check(add(ints(1, dtype="uint8"), 200), backend, [201], "uint8")
    for n in (300, -1, 2**40):
        with pytest.raises(OverflowError):
            add(ints(1, dtype="uint8"), n)


def test_a_number_may_be_a_bad_index_or_power(backend):
    pick, power = xt.jit(xt.getitem), xt.jit(xt.pow)
    check(pick(floats(1, 2, 3), -1), backend, 3)
    check(power(ints(2), 3), backend, [8])
    with pytest.raises(IndexError):
        pick(floats(1, 2, 3), 5)
    with pytest.raises(ValueError, match="negative integer power"):
        power(ints(2), -1)


def tried(n):
    try:
        return 1 / n
    except ZeroDivisionError:
        return -1.0


def swallowed(n):
    try:
        return math.floor(n)
    except TypeError:
        return -1


QUESTIONS = {
    "isinstance": lambda n: isinstance(n, int) + 2 * isinstance(n, float),
    "numbers": lambda n: isinstance(n, numbers.Integral) + 2 * isinstance(n, numbers.Real),
    "isscalar": np.isscalar,
    "type": lambda n: type(n) is int,
    "str": lambda n: len(str(n)) + len(f"{n}") + len(repr(n)),
    "a range": lambda n: 1 if 0 <= n < 5 else 2,
    "a dict": lambda n: {0: 3, 2.5: 4}.get(n, 5),
    "an attribute": lambda n: hasattr(n, "bit_length") + n.real,
    "asarray": lambda n: np.asarray(n).dtype.kind == "f",
    "an error that is caught": tried,
    "a conversion that is tried": swallowed,
}


@pytest.mark.parametrize("ask", QUESTIONS.values(), ids=QUESTIONS)
def test_a_number_answers_as_it_does_eagerly(backend, ask):
    compiled = xt.jit(lambda x, n: xt.multiply(x, ask(n)))
    for n in (2, 0, 100, 2.5):
        check(compiled(floats(1), n), backend, [float(ask(n))], rtol=1e-6)


def test_an_axis_may_be_asked_for_its_class(backend):
    total = xt.jit(lambda x, k: xt.sum(x, axis=k if isinstance(k, int) else None))
    check(total(xt.ones((1, 2)), 0), backend, [1, 1])
    check(total(xt.ones((1, 2)), 1), backend, [2])


def test_a_number_that_is_returned_is_a_number(backend):
    step = xt.jit(lambda x, count, rate: (xt.multiply(x, rate), count + 1, rate / 3))
    for count, rate in [(1, 0.5), (2**40, 0.1)]:
        assert step(floats(1), count, rate)[1:] == (count + 1, rate / 3)


@on("jax")
def test_only_a_number_whose_value_is_needed_is_compiled_in(backend):
    traces = []

    @xt.jit
    def function(x, axis, rate, count):
        traces.append(None)
        total = xt.sum(x, axis=axis) * (rate if 0 < rate < 1 and isinstance(rate, float) else 0)
        return xt.fori_loop(0, count, lambda _, y: y + 1, total)

    check(function(floats(4, 4), 0, 0.5, 1), backend, 5)
    before = len(traces)
    check(function(floats(4, 4), 0, 0.25, 2), backend, 4)
    assert len(traces) == before
    check(function(floats(4, 4), 0, 2.0, 3), backend, 3)


@on("jax")
def test_an_index_is_not_held_to_the_range_of_the_data(backend):
    traces = []
    pick = xt.jit(lambda x, n: traces.append(None) or xt.getitem(x, n))
    data = xt.astype(xt.arange(400) // 2, "uint8")
    for n in (2, 300, 398):
        check(pick(data, n), backend, n // 2)
    assert len(traces) == 1


@on("jax", "tensorflow", "pytensor")
@pytest.mark.parametrize("kind", [float, np.float32, np.float64])
def test_a_frameworks_own_operators_and_functions_take_any_rate(backend, kind):
    traces, module = [], framework(backend)
    multiply = {"jax": "numpy", "tensorflow": "math"}.get(backend)
    multiply = xt.multiply if multiply is None else getattr(module, multiply).multiply

    @xt.jit
    def function(x, rate):
        traces.append(None)
        return multiply(x * rate + rate, 1 - rate)

    check(function(floats(3), kind(0.5)), backend, [1], "float32")
    before = len(traces)
    check(function(floats(3), kind(0.25)), backend, [0.75], "float32")
    assert len(traces) == before


class Plain:
    def __init__(self, **attributes):
        vars(self).update(attributes)

    def scaled(self, x):
        return xt.multiply(x, self.scale)

    compiled = xt.jit(scaled)
    __call__ = scaled


class Slotted:
    __slots__ = ("scale",)


def test_an_object_is_read_anew_at_each_call(backend):
    c, slotted = Plain(), Slotted()
    calls = [
        partial(xt.jit(Plain.scaled), c),
        partial(xt.jit(Plain.scaled), slotted),
        partial(xt.jit(Plain.scaled, static_argnums=0), c),
        c.compiled,
        xt.jit(c.scaled),
        xt.jit(c),
    ]
    for scale, expected in [(2, 2), (3, 3), (floats(4), 4), (floats(5), 5), (2, 2)]:
        c.scale = slotted.scale = scale
        for call in calls:
            check(call(floats(1)), backend, [expected])


@pytest.mark.filterwarnings("error:.*it changes an object")
def test_what_lies_deep_in_an_object_is_read_anew(backend):
    array, wrapped = np.float32([1]), xt.wrap(floats(1))
    c = Plain(parts=[{"inner": SimpleNamespace(n=1)}], array=array, wrapped=wrapped)
    c.itself = c

    @xt.jit
    def product(c, x):
        scaled = xt.multiply(xt.multiply(x, c.array), c.itself.parts[0]["inner"].n)
        return xt.multiply(scaled, xt.unwrap(c.wrapped))

    check(product(c, floats(1)), backend, [1])
    c.parts[0]["inner"].n = 2
    check(product(c, floats(1)), backend, [2])
    array[0] = 3
    check(product(c, floats(1)), backend, [6])
    wrapped[0] = 5
    check(product(c, floats(1)), backend, [30])


@on(*TRACING)
def test_objects_that_hold_the_same_share_a_graph(backend):
    traces = []

    @xt.jit
    def apply(c, x):
        traces.append(None)
        return c.scaled(x), c

    apply(Plain(scale=2), floats(1))
    before, other = len(traces), Plain(scale=2)
    assert apply(other, floats(1))[1] is other
    assert len(traces) == before


def test_a_cache_that_the_function_updates_is_updated_once_a_call(backend):
    @xt.jit
    def step(cache, x):
        cache.keys.append(xt.multiply(x, 2))
        cache.total = xt.add(cache.total, x)
        cache.count += 1
        cache.visits[0] += 1
        return xt.sum(xt.concat(cache.keys))

    cache = Plain(keys=[], total=floats(0), count=0, visits=np.zeros(1))
    for count in range(1, 6):
        check(step(cache, floats(1)), backend, 2 * count)
        check(cache.total, backend, [count])
        assert len(cache.keys) == cache.count == cache.visits[0] == count


def test_a_write_that_is_not_returned_raises(backend):
    def step(w, g):
        w -= g
        return w.sum()

    def remember(cache, x):
        cache["keys"] = xt.add(cache["keys"], x)
        return xt.sum(x)

    with pytest.raises(xt.UnsupportedError, match="wrote to an argument, w"):
        xt.jit(step)(xt.wrap(floats(1)), xt.wrap(floats(1)))
    with pytest.raises(xt.UnsupportedError, match=r"cache\['keys'\]"):
        xt.jit(remember)({"keys": floats(1)}, floats(1))


def test_a_gluon_block_never_goes_stale(backend):
    net = gluon.nn.HybridSequential()
    net.add(gluon.nn.Dense(1, use_bias=False, in_units=1), gluon.nn.BatchNorm(in_channels=1))
    net.initialize("ones")
    x = xt.reshape(floats(1, 3), (2, 1))
    inner = xt.jit(net)
    forms = [inner, xt.jit(lambda x: net(x)), xt.jit(lambda x: inner(x))]
    for weight in (1, 2):
        xt.load_parameters(net, xt.parameters(net) | {"0.weight": xt.full((1, 1), weight * 1.0)})
        for compiled in forms:
            check(compiled(x), backend, [[weight], [3 * weight]], rtol=1e-4)
    mean = 0
    for compiled in forms * 2:
        with autograd.train_mode():
            check(compiled(x), backend, [[-1], [1]], rtol=1e-4)
        mean = 0.9 * mean + 0.1 * 4
        np.testing.assert_allclose(read(xt.parameters(net)["1.running_mean"]), mean, 1e-5)
    for compiled in forms:
        check(compiled(x), backend, read(net(x)), rtol=1e-4)


@pytest.mark.needs("dask")  # It brings cloudpickle.
@on("numpy", "jax")
def test_a_transformed_function_goes_to_another_process(backend):
    import cloudpickle

    for transform in (xt.jit, xt.vmap, xt.portable):
        function = transform(lambda x, n=2: xt.multiply(x, n))
        function(floats(1))
        copy = pickle.loads(cloudpickle.dumps(function))
        for values in ([3], [3], [3, 4]):
            check(copy(floats(*values)), backend, [2 * x for x in values])


@on("torch")
def test_an_assignment_after_a_compiled_branch_or_loop_is_kept(backend):
    @xt.jit
    def step(c):
        c.total = xt.add(c.total, 1)
        c.total = xt.cond(xt.sum(c.total) > 0, xt.square, xt.negative, c.total)
        c.total = xt.while_loop(lambda x: xt.sum(x) < 10, lambda x: x * 3, c.total)
        return xt.add(c.total, 0)

    c = Plain(total=floats(1))
    check(step(c), backend, [12])
    check(c.total, backend, [12])
