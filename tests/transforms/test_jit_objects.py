"""`jit` with the objects of ordinary programs: models, generators and containers of their own."""

import random
from collections import OrderedDict, defaultdict
from contextlib import nullcontext

import numpy as np
import pytest

import crosstensor as xt
from literals import floats
from natives import check, framework, on

TRACING = ("jax", "tensorflow", "paddle", "pytensor")


@pytest.fixture(autouse=True)
def quick_compiler(backend):
    setting = nullcontext()
    if backend == "pytensor":
        setting = framework(backend).config.change_flags(mode="FAST_COMPILE")
    with setting:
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
