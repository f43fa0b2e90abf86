"""A write to an argument reaches the caller, or raises."""

import numpy as np
import pytest

import crosstensor as xt
from arrays import array, assert_same
from compilers import compiled
from natives import DIFFERENTIABLE, check, make, on

W = np.array([3, 1, 2], "float32")
LOST = r"wrote to an argument, w.*return it, pass an Array.*\.copy\(\)"


def subtracts(w):
    w -= 1


def sets_through_a_view(w):
    w[::-1][0] = 0


def takes_out(w):
    np.negative(w, out=w)


WRITES = [subtracts, sets_through_a_view, takes_out, lambda w: w.sort(), lambda w: w.fill(2)]


@pytest.mark.parametrize("write", WRITES)
def test_a_portable_function_must_return_what_it_writes_to(backend, write):
    def step(w, result):
        write(w)
        return result(w)

    x = make(backend, W)
    for result in (lambda w: None, np.sum, lambda w: w[:2], lambda w: w * 1):
        with pytest.raises(xt.UnsupportedError, match=LOST):
            xt.portable(step)(x, result)

    expected = step(W.copy(), np.copy)
    check(
        xt.portable(step)(x, lambda w: {"new": [w], "loss": w.sum()})["new"][0], backend, expected
    )
    check(xt.portable(step)(x, xt.unwrap), backend, expected)
    check(xt.portable(lambda w: step(w.copy(), np.sum))(x), backend, expected.sum())
    a = xt.wrap(x)
    xt.portable(step)(a, np.sum)
    assert_same(a, expected, backend)
    check(x, backend, W)


def test_the_error_names_the_leaf_that_is_lost(backend):
    @xt.portable
    def step(log, params, rate):
        log.append("ran")
        for name in params:
            params[name] -= rate
        return params["w"]

    log = []
    with pytest.raises(xt.UnsupportedError, match=r"step wrote to an argument, params\['b'\],"):
        step(log, {"w": make(backend, W), "b": make(backend, 1, "float32")}, 1)
    own = array(backend, W)
    step(log, params={"w": make(backend, W), "b": own}, rate=1)
    assert (log, own.tolist()) == (["ran", "ran"], [2, 0, 1])


def test_what_is_put_into_a_copy_of_a_container_must_be_returned(backend):
    def replaces(cache):
        cache["k"] = cache["k"] + 1
        return cache["k"].sum()

    def appends(cache):
        cache.append(cache[-1] + 1)
        return cache[-1].sum()

    x = make(backend, W)
    for fun, cache in ((replaces, {"k": x}), (appends, [x])):
        with pytest.raises(xt.UnsupportedError, match=r"argument, cache\["):
            xt.portable(fun)(cache)
    check(xt.portable(lambda cache: (appends(cache), cache)[1])([x])[1], backend, W + 1)
    check(xt.portable(lambda batch: batch.pop("x") + 1)({"x": x}), backend, W + 1)


def test_a_tensor_that_is_given_twice_is_one_array(backend):
    @xt.portable
    def step(w, tied):
        w -= 1
        return tied

    x = make(backend, W)
    check(step(x, x), backend, W - 1)


def test_a_write_in_an_inner_portable_function_counts_for_the_outer(backend):
    outer = xt.portable(lambda w: xt.portable(subtracts)(w) or w.sum())
    with pytest.raises(xt.UnsupportedError, match=LOST):
        outer(make(backend, W))


@on(*DIFFERENTIABLE)
def test_a_loss_may_write_to_its_own_argument(backend):
    def loss(w):
        w *= 2
        return (w * w).sum()

    a = array(backend, W)
    assert_same([xt.grad(loss)(a), a], [8 * W, W], backend)


@on("jax", "tensorflow", "torch")
def test_writes_are_checked_under_a_frameworks_compiler(backend):
    @xt.portable
    def step(params, g, returned):
        params["w"] -= g
        return params[returned]

    def run(returned):
        function = compiled(backend, lambda w, g: step({"w": w, "g": g}, g, returned))
        return function(make(backend, W), make(backend, W / 2))

    check(run("w"), backend, W / 2)
    with pytest.raises(Exception, match="wrote to an argument"):
        run("g")


def test_jit_and_portable_refuse_a_lost_write_in_either_order(backend):
    def step(w):
        w -= 1
        return w.sum()

    x = make(backend, W)
    for call in (
        lambda: xt.jit(xt.portable(step))(x),
        lambda: xt.jit(xt.portable(step))(xt.wrap(x)),
        lambda: xt.portable(xt.jit(step))(x),
        lambda: xt.jit(step)(array(backend, 1, "float32")),
    ):
        with pytest.raises(xt.UnsupportedError, match=LOST):
            call()


def test_jit_makes_a_write_to_an_array_that_it_closes_over_on_each_call(backend):
    total = array(backend, [0, 0, 0], "float32")

    @xt.jit
    def add(x):
        total[...] += x
        return total.sum()

    x = array(backend, W)
    assert_same([add(x), add(x), total], [W.sum(), 2 * W.sum(), 2 * W], backend)


def test_under_jit_a_write_to_a_tensor_that_is_given_twice_is_seen_or_raises(backend):
    def step(w, tied):
        w -= 1
        return w, tied * 1

    x = make(backend, W)
    compiled_step = xt.jit(xt.portable(step))
    check(compiled_step(x, make(backend, W))[1], backend, W)
    check(compiled_step(x, x)[1], backend, W - 1)
    with pytest.raises(xt.UnsupportedError, match="given twice"):
        xt.jit(step)(*xt.wrap([x, x]))


ON_COPIES = {
    "jit": xt.jit,
    "vmap": xt.vmap,
    "cond": lambda f: lambda x, y: xt.cond(x.sum() > 0, f, f, x, y),
}


@pytest.mark.parametrize("name", ON_COPIES)
def test_a_write_to_an_argument_that_overlaps_another_raises(backend, name):
    def step(x, y):
        x += 1
        return x, y * 1

    values = np.arange(8, dtype="float32").reshape(4, 2)
    a = array(backend, values)
    stepped = ON_COPIES[name](step)
    assert_same(list(stepped(a[::2], a[1::2])), [values[::2] + 1, values[1::2]], backend)
    with pytest.raises(xt.UnsupportedError, match="x, that may share elements"):
        stepped(a[:2], a[1:3])
    with pytest.raises(xt.UnsupportedError, match="x, that may share elements"):
        stepped(a, a[:, 0])
    added = ON_COPIES[name](lambda x, y: x + y)
    assert_same(added(a[:2], a[1:3]), values[:2] + values[1:3], backend)


CONTROL = {
    "cond": lambda f, x: xt.cond(x[0] > 0, f, f, x),
    "vmap": lambda f, x: xt.vmap(f)(x[None]),
    "scan": lambda f, x: xt.scan(lambda total, w: (total + f(w).sum(), None), 0, x[None]),
    "fori_loop": lambda f, x: xt.fori_loop(0, 2, lambda i, w: f(w), x),
    "while_loop": lambda f, x: xt.while_loop(lambda w: w[0] > 0, f, x),
}


@pytest.mark.parametrize("name", CONTROL)
def test_a_loop_or_a_branch_refuses_a_write_to_an_array_from_outside(backend, name):
    out = xt.vmap(lambda e: e * 1)(array(backend, W))

    def counts(w):
        out[1:][0] += 1
        return w - 2

    def writes_to_its_own(w):
        own = w * 1
        own -= 2
        return own

    with pytest.raises(xt.UnsupportedError, match=f"xt.{name} writes to an Array from outside"):
        CONTROL[name](counts, array(backend, W))
    CONTROL[name](writes_to_its_own, array(backend, W))
    assert_same(out, W, backend)


@pytest.mark.parametrize("name", ["cond", "vmap", "scan"])
def test_a_branch_or_a_map_refuses_to_lose_a_write_to_its_argument(backend, name):
    def step(w):
        w -= 1
        return w * 2

    with pytest.raises(xt.UnsupportedError, match=LOST):
        CONTROL[name](step, array(backend, W))


def test_a_loop_may_write_to_its_carry(backend):
    def step(i, w):
        w[i] = 0
        return w + 1

    assert_same(xt.fori_loop(0, 2, step, array(backend, W)), np.array([2.0, 1, 4]), backend)
