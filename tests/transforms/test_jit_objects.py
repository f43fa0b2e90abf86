"""`jit` with the objects of ordinary programs: models, generators and containers of their own."""

import random
from collections import OrderedDict, defaultdict

import numpy as np
import pytest

import crosstensor as xt
from compilers import without_machine_code
from literals import floats
from natives import check, framework, on

TRACING = ("jax", "tensorflow", "paddle", "pytensor")


@pytest.fixture(autouse=True)
def quick_compiler(backend):
    with without_machine_code(backend):
        yield


class Plain:
    def __init__(self, **attributes):
        vars(self).update(attributes)

    def scaled(self, x):
        return xt.multiply(x, self.scale)


@on(*TRACING)
def test_a_method_that_is_an_argument_reads_its_object_anew(backend):
    apply = xt.jit(lambda method, x: method(x))
    c = Plain()
    for c.scale in (2, 3):
        check(apply(c.scaled, floats(1)), backend, [c.scale])


@pytest.mark.parametrize("make", [random.Random, np.random.RandomState, np.random.default_rng])
@on(*TRACING)
def test_a_generator_draws_once_a_call(backend, make):
    given = xt.jit(lambda generator, x: xt.multiply(x, generator.random()))
    held = xt.jit(lambda c, x: xt.multiply(x, c.generator.random()))
    c = Plain(generator=make(0))
    twin = make(0)
    for _ in range(2):
        check(given(c.generator, floats(1)), backend, [twin.random()], rtol=1e-6)
        check(held(c, floats(1)), backend, [twin.random()], rtol=1e-6)


@on(*TRACING)
def test_draws_between_calls_leave_a_function_compiled(backend):
    traces = []
    apply = xt.jit(lambda c, x: traces.append(None) or c.scaled(x))
    c = Plain(scale=2, generator=np.random.default_rng(0))
    apply(c, floats(1))
    before = len(traces)
    c.generator.random()
    check(apply(c, floats(1)), backend, [2])
    assert len(traces) == before


@on("jax")
def test_a_masked_array_and_a_buffer_are_no_obstacle(backend):
    c = Plain(scale=2, data=np.ma.array([1, 2], mask=[0, 1]), buffer=memoryview(bytearray(1)))
    check(xt.jit(c.scaled)(floats(1)), backend, [2])


@on("jax")
def test_a_change_is_seen_that_keeps_the_same_values(backend):
    c = Plain(left=[2], right=[], names={"a": 1})

    @xt.jit
    def apply(c, x):
        return xt.multiply(x, sum(c.left) + c.names.get("a", 0) + 10)

    check(apply(c, floats(1)), backend, [13])
    c.right.append(c.left.pop())
    check(apply(c, floats(1)), backend, [11])
    c.names["b"] = c.names.pop("a")
    check(apply(c, floats(1)), backend, [10])


class AppendOnly(list):
    def clear(self):
        raise RuntimeError("entries stay")

    def extend(self, entries):
        raise RuntimeError("one at a time")


@on(*TRACING)
def test_containers_of_any_class_are_changed_once_a_call(backend):
    @xt.jit
    def step(c, x):
        c.log.append(len(c.log))
        c.ordered[len(c.ordered)] = None
        c.counts["calls"] += 1
        return xt.add(x, 1)

    c = Plain(log=AppendOnly(), kept=AppendOnly([7]), ordered=OrderedDict())
    c.counts = defaultdict(int)
    for _ in range(2):
        check(step(c, floats(1)), backend, [2])
    assert c.log == list(c.ordered) == [0, 1]
    assert c.counts == {"calls": 2}
    assert c.kept == [7]


@on("tensorflow")
def test_a_module_of_tensorflow_is_changed_once_a_call(backend):
    @xt.jit
    def step(module, x):
        module.counts["calls"] += 1
        module.log.append(1)
        return xt.add(x, 1)

    module = framework(backend).Module()
    module.counts = {"calls": 0}
    module.log = []
    check(step(module, floats(1)), backend, [2])
    assert module.counts == {"calls": 1}
    assert module.log == [1]


@on(*TRACING)
def test_a_new_object_that_is_returned_holds_the_results(backend):
    step = xt.jit(lambda x, rate: Plain(keys=xt.multiply(x, rate), rate=rate))
    for rate in (2.0, 3.0):
        cache = step(floats(rate), rate)
        check(cache.keys, backend, [rate * rate])
        assert repr(cache.rate) == repr(rate)


def counting_traces(function):
    """Compile a function whose last argument is a JAX tensor. Also return a list of its traces."""
    traces = []

    def noted(*args):
        if isinstance(args[-1], framework("jax").core.Tracer):
            traces.append(None)
        return function(*args)

    return xt.jit(noted), traces


@on("jax")
def test_an_object_that_changes_before_each_call_is_not_compiled_for_each(backend):
    apply, traces = counting_traces(Plain.scaled)
    c = Plain()
    for c.scale in range(8):
        check(apply(c, floats(1)), backend, [c.scale])
    assert len(traces) == 3
    check(apply(c, floats(1)), backend, [7])
    assert len(traces) == 4


@on("jax")
def test_each_of_many_layers_is_compiled_once(backend):
    apply, traces = counting_traces(Plain.scaled)
    layers = [Plain(scale=floats(i)) for i in range(10)]
    for layer in layers * 2:
        check(apply(layer, floats(1)), backend, [layers.index(layer)])
    assert len(traces) == 10


@on("jax")
def test_a_count_of_steps_in_a_state_need_not_be_used(backend):
    predict, traces = counting_traces(lambda state, x: xt.multiply(x, state["w"]))
    for step in range(3):
        check(predict({"w": floats(2), "step": step}, floats(1)), backend, [2])
    assert len(traces) == 1
