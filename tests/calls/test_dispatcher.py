"""A stored plan gives what the rules would give, whatever was called before."""

import gc
import sys
import warnings
import weakref
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import crosstensor as xt
from crosstensor._calls import memo
from crosstensor._calls.signatures import tensor_class
from crosstensor._runtime.owners import adapter_of
from natives import check, framework, held, make, on, owner, read

# Options that are equal, or hash alike, and still mean different things.
AXES = st.sampled_from([0, 1, -1, 2, True, False, 1.0, None, (0, 1), (False, True), [0], "1"])
NUMBERS = st.sampled_from([0, 1, 2, -1, True, False, 1.0, 0.0, -0.0, 0.5, 300, 2**40, 1e39])
SHAPES = st.sampled_from([(), (0,), (3,), (2,), (2, 3), (3, 2), (1, 3), (0, 3), (2, 2)])
TARGETS = SHAPES | st.sampled_from([(-1,), (-1, 2), (True, 6), (1.0, 6), (-2, 3), 6])
TENSORS = st.tuples(st.just("tensor"), st.sampled_from(["float32", "int32", "bool"]), SHAPES)
ARRAYS = st.tuples(st.just("array"), st.sampled_from(["float64", "int32"]), SHAPES)
OPERANDS = TENSORS | NUMBERS | ARRAYS
ENTRIES = st.sampled_from([0, 2, -3, True, None, ..., slice(1), slice(None, None, -1)]) | TENSORS

CALLS = {
    "add": (xt.add, TENSORS, OPERANDS),
    "copysign": (xt.copysign, TENSORS, NUMBERS),
    "remainder": (xt.remainder, OPERANDS, OPERANDS),
    "less": (xt.less, OPERANDS, TENSORS),
    "where": (xt.where, TENSORS, OPERANDS, OPERANDS),
    "clip": (xt.clip, TENSORS, NUMBERS, NUMBERS),
    "matmul": (xt.matmul, TENSORS, TENSORS),
    "swapaxes": (xt.swapaxes, TENSORS, AXES, AXES),
    "reshape": (xt.reshape, TENSORS, TARGETS),
    "broadcast_to": (xt.broadcast_to, TENSORS, TARGETS),
    "tile": (xt.tile, TENSORS, TARGETS),
    "full_like": (xt.full_like, TENSORS, NUMBERS),
    "sum": (lambda x, axis: xt.sum(x, axis=axis), TENSORS, AXES),
    "max": (lambda x, axis: xt.max(x, axis=axis), TENSORS, AXES),
    "concat": (lambda x, y, axis: xt.concat([x, y], axis=axis), TENSORS, TENSORS | ARRAYS, AXES),
    "pad": (lambda x, value: xt.pad(x, 1, constant_values=value), TENSORS, NUMBERS),
    "take": (lambda x, i, axis: xt.take(x, i, axis=axis), TENSORS, TENSORS, AXES),
    "getitem": (lambda x, *index: xt.getitem(x, index), TENSORS, ENTRIES, ENTRIES),
    "set_at": (xt.set_at, TENSORS, ENTRIES, OPERANDS),
    "softmax": (xt.nn.softmax, TENSORS, AXES),
}


def argument(backend, drawn):
    if not (isinstance(drawn, tuple) and drawn[:1] in [("tensor",), ("array",)]):
        return drawn
    kind, dtype, shape = drawn
    values = (np.arange(np.prod(shape, dtype=int)).reshape(shape) - 1).astype(dtype)
    return make(backend, values) if kind == "tensor" else values


def outcome(function, arguments):
    """Return all that a caller can see of a result or an error. A repr shows the sign of a zero."""
    try:
        with np.errstate(all="ignore"):
            result = function(*arguments)
    except Exception as error:
        return type(error), str(error)
    values = read(result)
    return owner(result), values.dtype, values.shape, repr(values.tolist())


@on("numpy", "torch", "jax", "tensorflow", "mxnet", "paddle")
@pytest.mark.parametrize("name", CALLS)
def test_no_outcome_depends_on_earlier_calls(backend, name):
    function, *strategies = CALLS[name]

    @given(st.tuples(*strategies), st.data())
    def compare(first, data):
        # Neighbours, which differ in one argument, are the calls that might share a plan.
        calls = [first]
        for place, strategy in enumerate(strategies):
            calls.append((*first[:place], data.draw(strategy), *first[place + 1 :]))
        calls = [[argument(backend, each) for each in call] for call in calls]
        cold = []
        for call in calls:
            memo.forget()
            cold.append(outcome(function, call))
        for _ in range(2):
            assert [outcome(function, call) for call in calls] == cold

    compare()


def test_bools_are_no_axes_before_or_after_ints(backend):
    x = make(backend, [[1, 2]], "int32")
    for _ in range(2):
        with pytest.raises(TypeError, match="bool"):
            xt.swapaxes(x, True, False)
        check(xt.swapaxes(x, 1, 0), backend, [[1], [2]])


@pytest.mark.parametrize("order", permutations([True, 1, 1.0]))
def test_numbers_that_hash_alike_keep_their_kinds(order):
    memo.forget()
    dtypes = {type(number): xt.add(np.array([False]), number).dtype.name for number in order}
    assert dtypes == {bool: "bool", int: "int64", float: "float64"}


def test_a_zero_keeps_its_sign_after_the_other_zero(backend):
    x = make(backend, [1], "float32")
    for zero in (0.0, -0.0, 0.0):
        results = xt.multiply(x, zero), xt.full_like(x, zero), xt.pad(x, 1, constant_values=zero)
        assert [np.signbit(read(each)[0]) for each in results] == [np.signbit(zero)] * 3


def test_a_list_of_axes_may_change_after_the_call():
    x, axes = np.ones((2, 3)), [0]
    assert xt.sum(x, axis=axes).shape == (3,)
    axes[0] = 1
    assert (xt.sum(x, axis=axes).shape, xt.sum(x, axis=[0]).shape) == ((2,), (3,))


@pytest.mark.parametrize("mode", ["raise", "warn"])
def test_a_kernel_that_fails_or_warns_runs_once(mode):
    runs = []

    def noted(kind, flag):
        runs.append(kind)
        if mode == "raise":
            raise FloatingPointError(kind)
        warnings.warn(kind, RuntimeWarning, stacklevel=1)

    zeros = np.zeros(3)
    for call in (lambda: xt.log(zeros), lambda: xt.divide(zeros + 1, zeros)) * 2:
        runs.clear()
        with (
            np.errstate(divide="call", call=noted),
            warnings.catch_warnings(action="error"),
            pytest.raises((FloatingPointError, RuntimeWarning)),
        ):
            call()
        assert runs == ["divide by zero"]


@on("torch", "paddle")
def test_a_plan_follows_the_default_dtype(backend):
    module, ints = framework(backend), make(backend, [1, 2], "int32")
    try:
        for name in ("float32", "float64", "float32"):
            module.set_default_dtype(getattr(module, name) if backend == "torch" else name)
            results = xt.exp(ints), xt.multiply(ints, 0.5), xt.ones((2,), like=ints), xt.mean(ints)
            assert {xt.dtype(each).name for each in results} == {name}
    finally:
        module.set_default_dtype(module.float32 if backend == "torch" else "float32")


@on("jax")
def test_a_plan_follows_x64(backend):
    ints = make(backend, [1, 2], "int32")
    for bits in (32, 64, 32):
        with framework(backend).enable_x64(bits == 64):
            results = xt.exp(ints), xt.sum(ints), xt.argmax(ints), xt.arange(3, like=ints)
            assert {xt.dtype(each).bits for each in results} == {bits}


@on("numpy", "torch", "jax", "tensorflow", "paddle")  # MXNet's arrays take no weak reference.
def test_a_plan_holds_no_tensor(backend):
    memo.forget()
    x = make(backend, [[1, 2], [3, 4]], "float32")
    i = make(backend, [1, 0], held(backend, ("int64", "int32"))[0])
    xt.add(x, 1), xt.take(x, i, axis=0), xt.set_at(x, i, x), xt.zeros((2,), like=x)
    xt.getitem(x, i), xt.nn.linear(x, x), xt.full_like(x, 2.0), xt.repeat(x, i, axis=0)
    references = [weakref.ref(x), weakref.ref(i)]
    del x, i
    gc.collect()
    assert [reference() for reference in references] == [None, None]


def test_the_memo_is_bounded_and_spares_other_functions(monkeypatch):
    def plans(node):
        node = node[1] if isinstance(node, tuple) else getattr(node, "_branches", node)
        return sum(map(plans, node.values())) if isinstance(node, dict) else 1

    memo.forget()
    monkeypatch.setattr(memo, "CAPACITY", 256)
    xt.exp(np.ones(2))
    for length in range(1, 1000):
        assert xt.squeeze(np.ones((1, length)), axis=0).shape == (length,)
    assert 1 < sum(map(plans, memo._trees.values())) <= 256
    assert any("exp" in tree for tree in memo._trees.values())


@on("numpy", "torch", "tensorflow", "paddle")
def test_eight_threads_get_right_answers_while_plans_come_and_go(backend, monkeypatch):
    def work(seed):
        for length in np.random.default_rng(seed).integers(1, 30, 60).tolist():
            values = np.arange(2 * length, dtype=["float32", "int32"][length % 2]).reshape(2, -1)
            x = make(backend, values)
            check(xt.subtract(x, seed), backend, values - seed, values.dtype.name)
            check(xt.roll(x, seed, axis=1), backend, np.roll(values, seed, 1))
            check(xt.max(x, axis=seed % 2), backend, values.max(seed % 2))

    monkeypatch.setattr(memo, "CAPACITY", 64)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(work, range(8)))
    finally:
        sys.setswitchinterval(interval)


@on("numpy", "torch")
def test_kernels_that_are_trusted_with_empty_tensors_give_what_the_rules_would(
    backend, monkeypatch
):
    def calls(name):
        function = getattr(xt, name, None) or getattr(xt.nn, name)
        if name == "matmul":
            return [lambda x: function(x, xt.matrix_transpose(x)), lambda x: function(x, x)]
        if "softmax" in name:
            return [partial(function, dim=axis) for axis in (0, 1)]
        axes = [{"axis": axis} for axis in (0, 1, (0, 1))] if hasattr(xt, name) else []
        return [partial(function, **options) for options in [{}, *axes]]

    def outcomes():
        memo.forget()
        tensors = [
            make(backend, np.zeros(shape), dtype)
            for dtype in held(backend)
            for shape in [(0, 2), (2, 0)]
        ]
        return [outcome(call, [x]) for name in names for call in calls(name) for x in tensors]

    x = make(backend, [1.0])
    path = tensor_class(adapter_of(x), type(x)).path
    names = path.takes_empty
    trusted = outcomes()
    monkeypatch.setattr(path, "takes_empty", ())
    assert trusted
    assert trusted == outcomes()
    memo.forget()
